//! `--add-run`: gives each copied RUN line the prefixes whose blocks fit it, and new ones for the
//! functions that are left. The other lines, and their blocks, stay as they are.

use std::collections::BTreeSet;

use index_vec::IndexVec;

use super::add_run::AddRun;
use super::names::Namer;
use super::rename::Rename;
use super::run_line::{self, PrefixOptions};
use super::scheme::{PrefixProblem, Runs, Scheme};
use super::{describe_neutral, listed_prefixes, pinned, repair, share};
use crate::plan::test::Test;
use crate::rewriter::merge;
use crate::rewriter::table::Table;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{PrefixId, RunId};
use crate::testfile::edit::Edit;

/// How many prefixes the copies may get for the code that they have in common.
const MOST_SHARED_AMONG_COPIES: usize = 3;

/// Which old prefixes a copy may list, if their blocks fit it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OldPrefixes {
    /// Also those of its original that have hand-written checks, which only FileCheck can judge.
    WithHandWritten,
    OnlyBlocks,
    Nothing,
}

/// The search for the old prefixes of the copies.
struct Fitting<'a> {
    problem: &'a PrefixProblem,
    sharing: OldPrefixes,
    /// Each copy has its original's list.
    as_copied: &'a Scheme,
    /// Each copy has an empty list.
    before: &'a Scheme,
    blocks_before: Blocks,
}

/// For each agreement the prefixes of its blocks, and how often a run sees two of them.
type Blocks = (Vec<Vec<PrefixId>>, usize);

fn blocks_of(problem: &PrefixProblem, scheme: &Scheme) -> Blocks {
    let (mut prefixes, mut doubles) = (Vec::new(), 0);
    for (_, choice) in problem.choices(scheme) {
        prefixes.push(choice.blocks.iter().map(|block| block.prefix).collect());
        doubles += choice.seen.iter().filter(|&&seen| seen > 1).count();
    }
    (prefixes, doubles)
}

impl Fitting<'_> {
    /// The lines of the blocks that the copy still lacks.
    fn missing_lines(&self, scheme: &Scheme, copy: RunId) -> usize {
        let choices = self.problem.choices(scheme).into_iter();
        let lacking = choices.filter(|(_, choice)| choice.seen[copy] == 0);
        lacking.map(|(agreement, _)| agreement.lines[copy]).sum()
    }

    fn may_list(&self, copy: RunId, prefix: PrefixId) -> bool {
        let is_pinned = self.problem.pinned.contains(&prefix);
        match self.sharing {
            OldPrefixes::WithHandWritten => {
                !is_pinned || self.as_copied.lists[copy].contains(&prefix)
            }
            OldPrefixes::OnlyBlocks => !is_pinned,
            OldPrefixes::Nothing => false,
        }
    }

    /// Whether a prefix is worth listing even if it has no block.
    fn belongs_on_copies(&self, prefix: PrefixId) -> bool {
        let mut lists = self.as_copied.lists.iter();
        self.problem.pinned.contains(&prefix) || lists.all(|list| list.contains(&prefix))
    }

    /// Adds to the copy's list each of these prefixes that serves it and changes no block.
    fn with_fitting(&self, mut scheme: Scheme, copy: RunId, prefixes: &[PrefixId]) -> Scheme {
        for &prefix in prefixes {
            if scheme.lists[copy].contains(&prefix) || !self.may_list(copy, prefix) {
                continue;
            }
            let mut longer = scheme.clone();
            longer.lists[copy].push(prefix);
            if blocks_of(self.problem, &longer) == self.blocks_before
                && (self.belongs_on_copies(prefix)
                    || self.missing_lines(&longer, copy) < self.missing_lines(&scheme, copy))
            {
                scheme = longer;
            }
        }
        scheme
    }

    /// Starts from the list of the line that the copy is most like, its original's on a tie.
    fn with_old_prefixes(&self, scheme: &Scheme, copy: RunId) -> Scheme {
        let old_prefixes = Vec::from_iter(self.before.prefixes());
        let mut originals = self.as_copied.lists[copy].clone();
        originals.retain(|prefix| old_prefixes.contains(prefix));
        let others: BTreeSet<&Vec<PrefixId>> = self.before.lists.iter().collect();
        let starts = std::iter::once(&originals).chain(others);
        let best = starts
            .map(|list| self.with_fitting(scheme.clone(), copy, list))
            .min_by_key(|started| self.missing_lines(started, copy));
        self.with_fitting(best.unwrap_or_else(|| scheme.clone()), copy, &old_prefixes)
    }
}

/// A test with copied RUN lines, and what llc prints for it.
pub struct Copies<'a> {
    pub test: &'a Test<'a>,
    pub table: &'a Table<'a>,
    pub runs: &'a Runs,
    pub requests: &'a [AddRun],
    pub renames: &'a [Rename],
}

impl Copies<'_> {
    fn problem(&self, names: &IndexVec<PrefixId, &str>) -> PrefixProblem {
        let test = self.test;
        let mut edit = Edit::new(&test.source);
        for line in test.source.all() {
            if test.has_hand_written_check(line) {
                edit.keep(line);
            }
        }
        let is_copy = test.plan.runs.indices().map(|it| self.runs.contains(&it));
        let pinned = pinned(test, &edit);
        PrefixProblem::of(test, self.table, names, &pinned, is_copy.collect())
    }

    /// The text in which the copies have their prefixes, and a note on names that say nothing.
    pub fn with_prefixes(&self, sharing: OldPrefixes) -> Result<(Vec<u8>, Option<Diagnostic>)> {
        let test = self.test;
        let listed = listed_prefixes(test);
        let (numbered, names) = merge::number(&listed);
        let (problem, as_copied) = (self.problem(&names), Scheme { lists: numbered });
        let before = problem.edited(&as_copied, |_, list| list.clear());
        let fitting = Fitting {
            problem: &problem,
            sharing,
            as_copied: &as_copied,
            before: &before,
            blocks_before: blocks_of(&problem, &before),
        };
        let mut scheme = before.clone();
        for &copy in self.runs {
            scheme = fitting.with_old_prefixes(&scheme, copy);
        }

        let extends = self.requests.iter().all(AddRun::extends);
        let namer = Namer::for_copies(test, self.table, self.runs, extends);
        let has_name = |runs: &Runs| namer.has_telling_name(runs);
        let scheme = repair::fill_gaps(&problem, scheme);
        let scheme = share::share(&problem, scheme, MOST_SHARED_AMONG_COPIES, &has_name);
        let named = namer.assign(&names, &scheme);

        let mut changed = Vec::new();
        for &copy in self.runs {
            let (run, list) = (&test.plan.runs[copy], &named.lists[copy]);
            if list.is_empty() || *list == listed[copy] {
                continue;
            }
            let Some(options) = PrefixOptions::of(test, &run.file_check) else {
                let cause = "the copy of this RUN line needs other prefixes, and cannot be edited";
                let help = "spell its --check-prefixes out on the line itself";
                return Err(Diagnostic::error(cause).at(run.line()).help(help));
            };
            changed.push((options, list));
        }
        let mut edit = Edit::new(&test.source);
        let lists = changed.iter().map(|(options, list)| (options, &list[..]));
        run_line::rewrite(test, lists, &mut edit);
        let note = describe_neutral(test, named.neutral, self.renames);
        Ok((edit.apply(&test.source), note))
    }
}
