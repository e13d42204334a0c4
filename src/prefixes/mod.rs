//! Edits the prefixes of RUN lines, and copies such lines.
//!
//! `scheme` states the problem in numbers, `repair` and `share` solve it, `names` names the new
//! prefixes, and `run_line` writes them. `add_run` and `copies` put those to use for new lines.
//! `rename` and `prune` work on the text alone.

pub mod add_run;
pub mod copies;
mod names;
pub mod prune;
pub mod rename;
mod repair;
mod run_line;
mod scheme;
mod share;
mod terms;

use std::cell::LazyCell;
use std::collections::HashSet;

use index_vec::IndexVec;
use indexmap::IndexSet;

use crate::plan::test::Test;
use crate::rewriter::merge::{self, Lists, NamedLists};
use crate::rewriter::table::Table;
use crate::support::diagnostic::{Diagnostic, comma_list, count};
use crate::support::ids::RunId;
use crate::testfile::check_line::CheckLine;
use crate::testfile::edit::Edit;
use names::Namer;
use run_line::PrefixOptions;
use scheme::{PrefixProblem, Runs, Scheme};

#[derive(Clone, Copy, Default)]
pub struct PrefixFlags {
    pub fixes: bool,
    /// For `--convert`: whether prefixes that get no check come off the RUN lines.
    pub drops_unused: bool,
    /// For `--merge-prefixes`: how many prefixes it may add.
    pub most_merged: Option<usize>,
}

impl PrefixFlags {
    pub fn edits_run_lines(&self) -> bool {
        self.fixes || self.most_merged.is_some()
    }
}

pub struct Revised {
    pub lists: NamedLists,
    /// The changes so far, with the new RUN lines.
    pub edit: Edit,
    pub warnings: Vec<Diagnostic>,
    /// By `--merge-prefixes`.
    pub lines_saved: Option<i64>,
}

fn listed_prefixes(test: &Test) -> NamedLists {
    let runs = test.plan.runs.iter();
    runs.map(|run| run.prefixes().to_vec()).collect()
}

/// Whether a test has neither note nor checks, and its prefixes would leave a function unchecked.
pub fn is_new_and_needs_more(test: &Test, table: &Table) -> bool {
    if !test.ownership.is_new() {
        return false;
    }
    let prefixes: HashSet<&str> = test.all_prefixes().collect();
    let mut texts = test.source.texts(test.source.all());
    if texts.any(|text| CheckLine::find(text, |word| prefixes.contains(word)).is_some()) {
        return false;
    }
    let listed = listed_prefixes(test);
    let lists = Lists::new(&listed, test.style);
    table.rows.iter().any(|row| {
        let mut views = row.views.iter().zip(lists.choose(&row.views).seen);
        views.any(|(view, seen)| view.is_body() && seen == 0)
    })
}

/// Names the prefixes that these lists add to the test.
pub fn describe_added(test: &Test, lists: &NamedLists) -> Option<Diagnostic> {
    let old: HashSet<&str> = test.managed_prefixes().collect();
    let is_new = |name: &&String| !old.contains(name.as_str());
    let first = lists.position(|list| list.iter().any(|name| is_new(&name)))?;
    let added: IndexSet<&String> = lists.iter().flatten().filter(is_new).collect();
    let (prefixes, names) = (count(added.len(), "prefix"), comma_list(&added));
    let message = format!("adding {prefixes} for RUN lines that print different code: {names}");
    Some(Diagnostic::note(message).at(test.plan.runs[first].line()))
}

/// The prefixes that something other than our blocks relies on.
fn pinned<'a>(test: &'a Test, edit: &Edit) -> HashSet<&'a str> {
    let managed: HashSet<&str> = test.managed_prefixes().collect();
    let mut pinned = managed.clone();
    pinned.retain(|prefix| test.is_read_elsewhere(prefix));
    for line in test.source.all() {
        let is_replaced = test.regenerates(line) && test.managed_check(line).is_some();
        let stays = edit.is_kept(line) || !(edit.is_dropped(line) || is_replaced);
        if stays
            && let Some(check) =
                CheckLine::find(test.source.text(line), |word| managed.contains(word))
            && !check.is_stub()
        {
            pinned.insert(check.prefix);
        }
    }
    pinned
}

fn solve(
    request: &PrefixFlags,
    problem: &PrefixProblem,
    old: &Scheme,
    has_name: &dyn Fn(&Runs) -> bool,
) -> Scheme {
    let repaired = repair::repair(problem, old.clone());
    let Some(most) = request.most_merged else {
        return if request.drops_unused {
            share::drop_unused(problem, repaired)
        } else {
            repaired
        };
    };
    let spent = if request.fixes {
        0
    } else {
        problem.new_prefixes(&repaired)
    };
    share::share(problem, repaired, most.saturating_sub(spent), has_name)
}

/// Names the RUN lines that would get other prefixes, if only they could be edited.
fn hindered_lines(
    request: &PrefixFlags,
    test: &Test,
    problem: &PrefixProblem,
    old: &Scheme,
    has_name: &dyn Fn(&Runs) -> bool,
) -> Vec<Diagnostic> {
    if problem.is_editable.iter().all(|&is_editable| is_editable) {
        return Vec::new();
    }
    let is_editable = vec![true; problem.is_editable.len()].into();
    let wanted = solve(
        request,
        &PrefixProblem {
            is_editable,
            ..problem.clone()
        },
        old,
        has_name,
    );
    let mut warnings = Vec::new();
    for (id, run) in test.plan.runs.iter_enumerated() {
        if !problem.is_editable[id] && wanted.lists[id] != old.lists[id] {
            let message = "the prefixes of this RUN line cannot be edited safely, so they stay";
            let help = "spell its --check-prefixes out on the line itself";
            warnings.push(Diagnostic::warning(message).at(run.line()).help(help));
        }
    }
    warnings
}

/// Says how to choose a better name for the new prefixes whose names say nothing.
fn describe_neutral(
    test: &Test,
    mut neutral: Vec<(String, RunId)>,
    renames: &[rename::Rename],
) -> Option<Diagnostic> {
    neutral.retain(|(name, _)| !renames.iter().any(|rename| rename.old == *name));
    let (first, run) = neutral.first()?;
    let names = comma_list(neutral.iter().map(|(name, _)| name));
    let message = format!(
        "found no telling name for {}: {names}",
        count(neutral.len(), "new prefix")
    );
    let help = format!("to choose one, pass --rename-prefix {first}=NAME");
    Some(
        Diagnostic::note(message)
            .at(test.plan.runs[*run].line())
            .help(help),
    )
}

/// Each run's prefixes after the request. `edit` holds the changes that are already decided.
pub fn revise(
    request: &PrefixFlags,
    renames: &[rename::Rename],
    test: &Test,
    table: &Table,
    mut edit: Edit,
) -> Revised {
    let runs = &test.plan.runs;
    let old_lists = listed_prefixes(test);
    if !request.edits_run_lines() {
        return Revised {
            lists: old_lists,
            edit,
            warnings: Vec::new(),
            lines_saved: None,
        };
    }
    let options: IndexVec<RunId, Option<PrefixOptions>> = runs
        .iter()
        .map(|run| PrefixOptions::of(test, &run.file_check))
        .collect();
    let (numbered, old_names) = merge::number(&old_lists);
    let old = Scheme { lists: numbered };
    let is_editable = options.iter().map(Option::is_some).collect();
    let problem = PrefixProblem::of(test, table, &old_names, &pinned(test, &edit), is_editable);
    let namer = LazyCell::new(|| Namer::new(test, table));
    let has_name = |runs: &Runs| namer.has_telling_name(runs);
    let new = solve(request, &problem, &old, &has_name);

    let mut warnings = hindered_lines(request, test, &problem, &old, &has_name);
    let lists = if new == old {
        old_lists.clone()
    } else {
        let named = namer.assign(&old_names, &new);
        warnings.extend(describe_neutral(test, named.neutral, renames));
        named.lists
    };
    let changed = runs.indices().filter(|&run| lists[run] != old_lists[run]);
    let changed = changed.filter_map(|run| Some((options[run].as_ref()?, lists[run].as_slice())));
    run_line::rewrite(test, changed, &mut edit);
    let saved = |_| problem.written_lines(&old) as i64 - problem.written_lines(&new) as i64;
    Revised {
        warnings,
        lines_saved: request.most_merged.map(saved),
        lists,
        edit,
    }
}

#[cfg(test)]
mod tests;
