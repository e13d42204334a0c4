//! Prefix lists as numbers, and what a choice of lists would cost.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};

use crate::plan::test::Test;
use crate::rewriter::merge::{Choice, Lists};
use crate::rewriter::table::{Table, View};
use crate::testfile::Style;

/// A set of runs.
pub type Runs = BTreeSet<usize>;

/// For each run, its prefixes in order. Numbers from [`Problem::old_prefixes`] on are new prefixes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scheme(pub Vec<Vec<usize>>);

impl Scheme {
    pub fn prefixes(&self) -> BTreeSet<usize> {
        self.0.iter().flatten().copied().collect()
    }

    pub fn listers(&self, prefix: usize) -> Runs {
        (0..self.0.len())
            .filter(|&run| self.0[run].contains(&prefix))
            .collect()
    }

    pub fn without(&self, prefix: usize) -> Self {
        Scheme(
            self.0
                .iter()
                .map(|list| {
                    list.iter()
                        .copied()
                        .filter(|&other| other != prefix)
                        .collect()
                })
                .collect(),
        )
    }

    fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.0.iter().flatten().max().map_or(0, |last| last + 1)];
        self.0
            .iter()
            .flatten()
            .for_each(|&prefix| sizes[prefix] += 1);
        sizes
    }
}

/// The functions on which the runs agree and differ in one and the same way.
#[derive(Clone)]
pub struct Pattern {
    pub views: Vec<View>,
    /// For each run, the lines that its blocks for these functions take.
    pub lines: Vec<usize>,
}

impl Pattern {
    /// The sets of runs that print the same body.
    pub fn classes(&self) -> Vec<Runs> {
        let mut classes: IndexMap<usize, Runs> = IndexMap::new();
        for (run, view) in self.views.iter().enumerate() {
            if let View::Body(body) = view {
                classes.entry(*body).or_default().insert(run);
            }
        }
        classes.into_values().collect()
    }
}

/// How a scheme fares under the rule of LLVM's scripts, which has no guard against a second block.
#[derive(Default)]
pub struct Score {
    /// Pairs of pattern and run that see two blocks.
    pub doubles: usize,
    /// Pairs that see none.
    pub gaps: usize,
    pub lines: usize,
    pub used: BTreeSet<usize>,
}

#[derive(Clone)]
pub struct Problem {
    pub patterns: Vec<Pattern>,
    pub style: Style,
    pub old_prefixes: usize,
    /// Prefixes that must stay on exactly their RUN lines.
    pub pinned: BTreeSet<usize>,
    pub is_editable: Vec<bool>,
    /// Runs whose blocks a FileCheck that we do not manage reads too, so that the blocks must not move.
    pub is_followed: Vec<bool>,
}

impl Problem {
    /// Also gives the present scheme, and the names of its prefixes.
    pub fn of(
        test: &Test,
        table: &Table,
        lists: &[Vec<String>],
        pinned: &HashSet<&str>,
        is_editable: Vec<bool>,
    ) -> (Self, Scheme, Vec<String>) {
        let mut names: IndexSet<String> = IndexSet::new();
        let scheme = Scheme(
            lists
                .iter()
                .map(|list| {
                    list.iter()
                        .map(|name| names.insert_full(name.clone()).0)
                        .collect()
                })
                .collect(),
        );
        let mut patterns: IndexMap<&[View], Vec<usize>> = IndexMap::new();
        for row in &table.rows {
            let lines = patterns
                .entry(&row.views)
                .or_insert_with(|| vec![0; lists.len()]);
            for run in (0..lists.len()).filter(|&run| matches!(row.views[run], View::Body(_))) {
                lines[run] += 1 + table.emitted(row, run).body.checks.len();
            }
        }
        let is_followed = |list: &Vec<String>| list.iter().any(|name| test.is_read_elsewhere(name));
        let problem = Problem {
            patterns: patterns
                .into_iter()
                .map(|(views, lines)| Pattern {
                    views: views.to_vec(),
                    lines,
                })
                .collect(),
            style: test.style,
            old_prefixes: names.len(),
            pinned: (0..names.len())
                .filter(|&prefix| pinned.contains(names[prefix].as_str()))
                .collect(),
            is_editable,
            is_followed: lists.iter().map(is_followed).collect(),
        };
        (problem, scheme, names.into_iter().collect())
    }

    fn lists(&self, scheme: &Scheme) -> Lists<'static> {
        Lists::numbered(scheme.0.clone(), self.style)
    }

    /// For each pattern, what LLVM's scripts would choose.
    pub fn choices(&self, scheme: &Scheme) -> Vec<Choice> {
        let lists = self.lists(scheme);
        self.patterns
            .iter()
            .map(|pattern| lists.choose_unguarded(&pattern.views))
            .collect()
    }

    pub fn score(&self, scheme: &Scheme) -> Score {
        let mut score = Score::default();
        for (pattern, choice) in self.patterns.iter().zip(self.choices(scheme)) {
            for (view, seen) in pattern.views.iter().zip(choice.seen) {
                score.doubles += usize::from(seen > 1);
                score.gaps += usize::from(seen == 0 && matches!(view, View::Body(_)));
            }
            score.lines += choice
                .blocks
                .iter()
                .map(|block| pattern.lines[block.run])
                .sum::<usize>();
            score
                .used
                .extend(choice.blocks.iter().map(|block| block.prefix));
        }
        score
    }

    /// The check lines that we would write.
    pub fn written_lines(&self, scheme: &Scheme) -> usize {
        let lists = self.lists(scheme);
        let lines = |pattern: &Pattern| {
            lists
                .choose(&pattern.views)
                .blocks
                .iter()
                .map(|block| pattern.lines[block.run])
                .sum::<usize>()
        };
        self.patterns.iter().map(lines).sum()
    }

    pub fn new_prefixes(&self, scheme: &Scheme) -> usize {
        scheme.prefixes().range(self.old_prefixes..).count()
    }

    pub fn can_drop(&self, scheme: &Scheme, prefix: usize) -> bool {
        !self.pinned.contains(&prefix)
            && scheme
                .listers(prefix)
                .iter()
                .all(|&run| self.is_editable[run] && scheme.0[run].len() > 1)
    }

    /// The scheme after `change` has had each list that may be edited.
    pub fn edited(
        &self,
        scheme: &Scheme,
        mut change: impl FnMut(usize, &mut Vec<usize>),
    ) -> Scheme {
        let mut scheme = scheme.clone();
        scheme
            .0
            .iter_mut()
            .enumerate()
            .filter(|&(run, _)| self.is_editable[run])
            .for_each(|(run, list)| change(run, list));
        scheme
    }

    pub fn unused_number(&self, scheme: &Scheme) -> usize {
        scheme.sizes().len().max(self.old_prefixes)
    }

    /// Each list from general to specific.
    pub fn sorted(&self, scheme: &Scheme) -> Scheme {
        let sizes = scheme.sizes();
        self.edited(scheme, |_, list| {
            list.sort_by_key(|&prefix| (Reverse(sizes[prefix]), prefix))
        })
    }

    /// With a new prefix for these runs, before the first one of each list that is more specific.
    pub fn with_shared(&self, scheme: &Scheme, runs: &Runs) -> Scheme {
        let (sizes, new) = (scheme.sizes(), self.unused_number(scheme));
        self.edited(scheme, |run, list| {
            if runs.contains(&run) {
                list.insert(
                    list.iter()
                        .position(|&prefix| sizes[prefix] < runs.len())
                        .unwrap_or(list.len()),
                    new,
                );
            }
        })
    }
}
