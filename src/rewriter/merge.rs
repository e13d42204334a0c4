//! Picks the prefix under which each RUN line gets its block for a function.

use indexmap::IndexSet;

use super::table::View;
use crate::testfile::Style;

/// The prefix lists of all runs, by number.
pub struct Lists<'a> {
    pub names: IndexSet<&'a str>,
    /// In the order in which they are tried.
    pub by_run: Vec<Vec<usize>>,
    /// For each prefix, the runs that list it.
    pub listers: Vec<Vec<usize>>,
}

/// What the runs that list a prefix printed for one function.
#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    Present(usize),
    Absent,
    Conflicting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chosen {
    pub prefix: usize,
    /// The run whose body is written.
    pub run: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Choice {
    pub blocks: Vec<Chosen>,
    /// For each run, how many of the blocks its FileCheck reads.
    pub seen: Vec<usize>,
}

impl<'a> Lists<'a> {
    pub fn new(prefixes: &'a [Vec<String>], style: Style) -> Self {
        let names: IndexSet<&str> = prefixes.iter().flatten().map(String::as_str).collect();
        let number = |list: &Vec<String>| {
            list.iter()
                .filter_map(|name| names.get_index_of(name.as_str()))
                .collect()
        };
        let numbered = Lists::numbered(prefixes.iter().map(number).collect(), style);
        Lists { names, ..numbered }
    }

    /// For prefixes that have no names yet.
    pub fn numbered(mut by_run: Vec<Vec<usize>>, style: Style) -> Self {
        let mut listers =
            vec![Vec::new(); by_run.iter().flatten().max().map_or(0, |last| last + 1)];
        for (run, list) in by_run.iter().enumerate() {
            list.iter().for_each(|&prefix| listers[prefix].push(run));
        }
        if style != Style::Asm {
            by_run.iter_mut().for_each(|list| {
                list.sort_by_key(|&prefix| std::cmp::Reverse(listers[prefix].len()))
            });
        }
        Lists {
            names: IndexSet::new(),
            by_run,
            listers,
        }
    }

    /// The runs that would read a block of this prefix.
    pub fn viewers(&self, prefix: usize, views: &[View]) -> impl Iterator<Item = usize> {
        self.listers[prefix]
            .iter()
            .copied()
            .filter(|&run| views[run] != View::Unseen)
    }

    fn agreement(&self, prefix: usize, views: &[View]) -> Agreement {
        let mut agreement = Agreement::Absent;
        for run in self.viewers(prefix, views) {
            agreement = match (views[run], agreement) {
                (View::Body(body), Agreement::Present(agreed)) if body != agreed => {
                    return Agreement::Conflicting;
                }
                (View::Body(body), _) => Agreement::Present(body),
                _ => return Agreement::Absent,
            };
        }
        agreement
    }

    fn choose_by_rule(&self, views: &[View], is_guarded: bool) -> Choice {
        let is_usable = |prefix| matches!(self.agreement(prefix, views), Agreement::Present(_));
        let mut usable: Vec<bool> = (0..self.listers.len()).map(is_usable).collect();
        let mut written = vec![false; self.listers.len()];
        let mut choice = Choice {
            blocks: Vec::new(),
            seen: vec![0; views.len()],
        };
        for (run, list) in self
            .by_run
            .iter()
            .enumerate()
            .filter(|&(run, _)| views[run] != View::Unseen)
        {
            let first = list.iter().copied().find(|&prefix| usable[prefix]);
            let Some(prefix) = first.filter(|&prefix| !written[prefix]) else {
                continue;
            };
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

    /// Each run in turn takes its first usable prefix, unless that would show some run a second block.
    pub fn choose(&self, views: &[View]) -> Choice {
        self.choose_by_rule(views, true)
    }

    /// What LLVM's scripts choose. They have no guard against a second block.
    pub fn choose_unguarded(&self, views: &[View]) -> Choice {
        self.choose_by_rule(views, false)
    }
}
