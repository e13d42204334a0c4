//! Picks the prefix under which each RUN line gets its block for a function.

use std::cmp::Reverse;

use index_vec::IndexVec;
use indexmap::IndexSet;

use super::table::{View, Views};
use crate::style::StyleRef;
use crate::support::ids::{PrefixId, RunId};

/// For each run, its prefixes in the order of its RUN line.
pub type NamedLists = IndexVec<RunId, Vec<String>>;
pub type NumberedLists = IndexVec<RunId, Vec<PrefixId>>;

/// Numbers the prefixes in the order of their first mention, and gives their names.
pub fn number(lists: &NamedLists) -> (NumberedLists, IndexVec<PrefixId, &str>) {
    let mut names: IndexSet<&str> = IndexSet::new();
    let mut numbered = NumberedLists::new();
    for list in lists {
        numbered.push(
            list.iter()
                .map(|name| PrefixId::new(names.insert_full(name).0))
                .collect(),
        );
    }
    (numbered, names.into_iter().collect())
}

/// The prefix lists of all runs.
pub struct Lists<'a> {
    pub names: IndexVec<PrefixId, &'a str>,
    /// In the order in which they are tried.
    pub by_run: NumberedLists,
    /// For each prefix, the runs that list it.
    pub listers: IndexVec<PrefixId, Vec<RunId>>,
}

/// One block to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chosen {
    pub prefix: PrefixId,
    /// The run whose body is written.
    pub run: RunId,
}

/// The blocks of one function.
#[derive(Debug, PartialEq, Eq)]
pub struct Choice {
    pub blocks: Vec<Chosen>,
    /// For each run, how many of the blocks its FileCheck reads.
    pub seen: IndexVec<RunId, usize>,
}

impl<'a> Lists<'a> {
    pub fn new(prefixes: &'a NamedLists, style: StyleRef) -> Self {
        let (numbered, names) = number(prefixes);
        Lists {
            names,
            ..Lists::numbered(numbered, style)
        }
    }

    /// For prefixes that have no names yet.
    pub fn numbered(mut by_run: NumberedLists, style: StyleRef) -> Self {
        let count = by_run
            .iter()
            .flatten()
            .max()
            .map_or(0, |last| last.index() + 1);
        let mut listers: IndexVec<PrefixId, Vec<RunId>> = vec![Vec::new(); count].into();
        for (run, list) in by_run.iter_enumerated() {
            for &prefix in list {
                listers[prefix].push(run);
            }
        }
        if style.habits().tries_common_prefixes_first {
            for list in &mut by_run {
                list.sort_by_key(|&prefix| Reverse(listers[prefix].len()));
            }
        }
        Lists {
            names: IndexVec::new(),
            by_run,
            listers,
        }
    }

    /// The runs that would read a block of this prefix.
    pub fn viewers(&self, prefix: PrefixId, views: &Views) -> impl Iterator<Item = RunId> {
        self.listers[prefix]
            .iter()
            .copied()
            .filter(|&run| views[run] != View::Unseen)
    }

    /// Whether all who would read a block of this prefix printed one and the same body.
    fn is_usable(&self, prefix: PrefixId, views: &Views) -> bool {
        let mut printed = self.viewers(prefix, views).map(|run| views[run]);
        let Some(first) = printed.next() else {
            return false;
        };
        first.is_body() && printed.all(|view| view == first)
    }

    fn choose_by_rule(&self, views: &Views, barred: &[PrefixId], is_guarded: bool) -> Choice {
        let mut usable: IndexVec<PrefixId, bool> = self
            .listers
            .indices()
            .map(|prefix| self.is_usable(prefix, views) && !barred.contains(&prefix))
            .collect();
        let mut written: IndexVec<PrefixId, bool> = vec![false; usable.len()].into();
        let mut choice = Choice {
            blocks: Vec::new(),
            seen: vec![0; views.len()].into(),
        };
        for (run, list) in self.by_run.iter_enumerated() {
            let Some(&prefix) = list.iter().find(|&&prefix| usable[prefix]) else {
                continue;
            };
            if written[prefix] || views[run] == View::Unseen {
                continue;
            }
            written[prefix] = true;
            choice.blocks.push(Chosen { prefix, run });
            for viewer in self.viewers(prefix, views) {
                choice.seen[viewer] += 1;
                if is_guarded {
                    self.by_run[viewer]
                        .iter()
                        .for_each(|&other| usable[other] = false);
                }
            }
        }
        choice
    }

    /// Each run in turn takes its first usable prefix, unless some run would see a second block.
    pub fn choose(&self, views: &Views) -> Choice {
        self.choose_without(views, &[])
    }

    pub fn choose_without(&self, views: &Views, barred: &[PrefixId]) -> Choice {
        self.choose_by_rule(views, barred, true)
    }

    /// What LLVM's scripts choose. They have no guard against a second block.
    pub fn choose_unguarded(&self, views: &Views) -> Choice {
        self.choose_by_rule(views, &[], false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::style;

    /// The prefixes that get a block. Runs with the same number printed the same body.
    fn chosen(lists: &[&str], bodies: &[usize], is_guarded: bool) -> Vec<String> {
        let split = |list: &&str| list.split(',').map(str::to_owned).collect();
        let named: NamedLists = lists.iter().map(split).collect();
        let lists = Lists::new(&named, style::DEFAULT);
        let views = bodies
            .iter()
            .map(|&body| View::Body(RunId::new(body)))
            .collect();
        let blocks = lists.choose_by_rule(&views, &[], is_guarded).blocks;
        blocks
            .iter()
            .map(|block| lists.names[block.prefix].to_owned())
            .collect()
    }

    #[test]
    fn a_shared_prefix_serves_only_runs_that_agree() {
        assert_eq!(chosen(&["ALL,A", "ALL,B"], &[0, 0], true), ["ALL"]);
        assert_eq!(chosen(&["ALL,A", "ALL,B"], &[0, 1], true), ["A", "B"]);
    }

    #[test]
    fn the_guard_keeps_a_run_from_seeing_two_blocks() {
        assert_eq!(chosen(&["A,ALL", "ALL,B"], &[0, 0], false), ["A", "ALL"]);
        assert_eq!(chosen(&["A,ALL", "ALL,B"], &[0, 0], true), ["A", "B"]);
    }
}
