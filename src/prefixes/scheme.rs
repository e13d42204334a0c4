//! Prefix lists as numbers, and what a choice of lists would cost.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use index_vec::IndexVec;
use indexmap::IndexMap;

use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::merge::{Choice, Lists, NumberedLists};
use crate::rewriter::table::{Table, View, Views};
use crate::style::StyleRef;
use crate::support::ids::{PrefixId, RunId};

pub type Runs = BTreeSet<RunId>;

/// For each run, its prefixes in order. Those from [`PrefixProblem::first_new`] on are new.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scheme {
    pub lists: NumberedLists,
}

impl Scheme {
    pub fn prefixes(&self) -> BTreeSet<PrefixId> {
        self.lists.iter().flatten().copied().collect()
    }

    /// The runs that list a prefix.
    pub fn listers(&self, prefix: PrefixId) -> Runs {
        self.lists
            .indices()
            .filter(|&run| self.lists[run].contains(&prefix))
            .collect()
    }

    pub fn without(&self, prefix: PrefixId) -> Self {
        let mut scheme = self.clone();
        for list in &mut scheme.lists {
            list.retain(|&other| other != prefix);
        }
        scheme
    }

    /// For each prefix, how many runs list it.
    fn sizes(&self) -> IndexVec<PrefixId, usize> {
        let count = self
            .lists
            .iter()
            .flatten()
            .max()
            .map_or(0, |last| last.index() + 1);
        let mut sizes: IndexVec<PrefixId, usize> = vec![0; count].into();
        for &prefix in self.lists.iter().flatten() {
            sizes[prefix] += 1;
        }
        sizes
    }
}

/// The functions on which the runs agree and differ in one and the same way.
#[derive(Clone)]
pub struct Agreement {
    pub views: Views,
    /// For each run, the lines that its blocks for these functions take.
    pub lines: IndexVec<RunId, usize>,
}

impl Agreement {
    /// The sets of runs that print the same body.
    pub fn classes(&self) -> Vec<Runs> {
        let mut classes: IndexMap<RunId, Runs> = IndexMap::new();
        for (run, view) in self.views.iter_enumerated() {
            if let View::Body(first) = view {
                classes.entry(*first).or_default().insert(run);
            }
        }
        classes.into_values().collect()
    }

    fn lines_of(&self, choice: &Choice) -> usize {
        choice
            .blocks
            .iter()
            .map(|block| self.lines[block.run])
            .sum()
    }
}

fn agreements(table: &Table) -> Vec<Agreement> {
    let mut by_views: IndexMap<&Views, Agreement> = IndexMap::new();
    for row in &table.rows {
        let agreement = by_views.entry(&row.views).or_insert_with(|| Agreement {
            views: row.views.clone(),
            lines: vec![0; row.views.len()].into(),
        });
        for run in row.views.indices().filter(|&run| row.views[run].is_body()) {
            agreement.lines[run] += 1 + table.emitted(row, run).body.checks.len();
        }
    }
    by_views.into_values().collect()
}

/// How a scheme fares under the rule of LLVM's scripts, which has no guard against a second block.
#[derive(Default)]
pub struct Score {
    /// Pairs of agreement and run that see two blocks.
    pub doubles: usize,
    /// Pairs that see none.
    pub gaps: usize,
    pub lines: usize,
    pub used: BTreeSet<PrefixId>,
}

impl Score {
    pub fn is_as_sound_as(&self, other: &Score) -> bool {
        self.doubles <= other.doubles && self.gaps <= other.gaps
    }
}

#[derive(Clone)]
pub struct PrefixProblem {
    pub agreements: Vec<Agreement>,
    pub style: StyleRef,
    /// The first number that no prefix of the test has.
    pub first_new: PrefixId,
    /// Prefixes that must stay on exactly their RUN lines.
    pub pinned: BTreeSet<PrefixId>,
    pub is_editable: IndexVec<RunId, bool>,
    /// Runs whose blocks must not move, since a FileCheck that we do not manage reads them too.
    pub is_followed: IndexVec<RunId, bool>,
}

impl PrefixProblem {
    pub fn of(
        test: &Test,
        table: &Table,
        names: &IndexVec<PrefixId, &str>,
        pinned: &HashSet<&str>,
        is_editable: IndexVec<RunId, bool>,
    ) -> Self {
        let is_followed = |run: &ManagedRun| {
            run.prefixes()
                .iter()
                .any(|name| test.is_read_elsewhere(name))
        };
        PrefixProblem {
            agreements: agreements(table),
            style: test.style,
            first_new: names.next_idx(),
            pinned: names
                .indices()
                .filter(|&prefix| pinned.contains(names[prefix]))
                .collect(),
            is_editable,
            is_followed: test.plan.runs.iter().map(is_followed).collect(),
        }
    }

    /// Each agreement, with the blocks that LLVM's scripts would choose for it.
    pub fn choices(&self, scheme: &Scheme) -> Vec<(&Agreement, Choice)> {
        let lists = Lists::numbered(scheme.lists.clone(), self.style);
        let agreements = self.agreements.iter();
        agreements
            .map(|agreement| (agreement, lists.choose_unguarded(&agreement.views)))
            .collect()
    }

    pub fn score(&self, scheme: &Scheme) -> Score {
        let mut score = Score::default();
        for (agreement, choice) in self.choices(scheme) {
            for (view, &seen) in agreement.views.iter().zip(&choice.seen) {
                score.doubles += usize::from(seen > 1);
                score.gaps += usize::from(seen == 0 && view.is_body());
            }
            score.lines += agreement.lines_of(&choice);
            score
                .used
                .extend(choice.blocks.iter().map(|block| block.prefix));
        }
        score
    }

    /// The check lines that we would write.
    pub fn written_lines(&self, scheme: &Scheme) -> usize {
        let lists = Lists::numbered(scheme.lists.clone(), self.style);
        let lines = |agreement: &Agreement| agreement.lines_of(&lists.choose(&agreement.views));
        self.agreements.iter().map(lines).sum()
    }

    pub fn new_prefixes(&self, scheme: &Scheme) -> usize {
        scheme.prefixes().range(self.first_new..).count()
    }

    pub fn can_drop(&self, scheme: &Scheme, prefix: PrefixId) -> bool {
        let can_spare_it = |run: RunId| self.is_editable[run] && scheme.lists[run].len() > 1;
        !self.pinned.contains(&prefix) && scheme.listers(prefix).into_iter().all(can_spare_it)
    }

    /// The scheme after `change` has had each list that may be edited.
    pub fn edited(&self, scheme: &Scheme, change: impl Fn(RunId, &mut Vec<PrefixId>)) -> Scheme {
        let mut scheme = scheme.clone();
        for (run, list) in scheme.lists.iter_mut_enumerated() {
            if self.is_editable[run] {
                change(run, list);
            }
        }
        scheme
    }

    /// A number from which on all are free.
    pub fn unused_prefix(&self, scheme: &Scheme) -> PrefixId {
        scheme.sizes().next_idx().max(self.first_new)
    }

    /// Each list from general to specific.
    pub fn sorted(&self, scheme: &Scheme) -> Scheme {
        self.sorted_where(scheme, |_| true)
    }

    pub fn sorted_where(&self, scheme: &Scheme, is_sorted: impl Fn(RunId) -> bool) -> Scheme {
        let sizes = scheme.sizes();
        self.edited(scheme, |run, list| {
            if is_sorted(run) {
                list.sort_by_key(|&prefix| (Reverse(sizes[prefix]), prefix));
            }
        })
    }

    /// With a new prefix for these runs, before the first one of each list that is more specific.
    pub fn with_shared(&self, scheme: &Scheme, runs: &Runs) -> Scheme {
        let sizes = scheme.sizes();
        let new = self.unused_prefix(scheme);
        self.edited(scheme, |run, list| {
            if runs.contains(&run) {
                let place = list.iter().position(|&prefix| sizes[prefix] < runs.len());
                list.insert(place.unwrap_or(list.len()), new);
            }
        })
    }
}
