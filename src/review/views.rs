//! What each RUN line sees of each function, before and after, whatever prefix holds it.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::gather::{BlockChecks, BlockKey, Gathered};
use super::readers::{PrefixReader, RunPair};
use crate::plan::planner::ManagedRun;

/// A function's name, and how many functions of that name precede it.
type FunctionId<'a> = (&'a str, usize);
/// Places in a [`Gathered`]. A generated test gives a RUN line one for each function.
type BlockIndices = Vec<usize>;

/// One function under one RUN line, whose checks differ between the versions.
pub struct ChangedView<'a> {
    /// With the prefix that now holds the checks, or else the one that did.
    pub key: BlockKey<'a>,
    /// The prefix that held them, if it is another.
    pub old_prefix: Option<&'a str>,
    pub run: Option<&'a ManagedRun>,
    pub old: Option<BlockChecks<'a>>,
    pub new: Option<BlockChecks<'a>>,
}

/// The checks of one version of a test.
struct VersionChecks<'g, 'a> {
    gathered: &'g Gathered<'a>,
    by_prefix: HashMap<&'a str, BlockIndices>,
}

impl<'g, 'a> VersionChecks<'g, 'a> {
    fn new(gathered: &'g Gathered<'a>) -> Self {
        let mut by_prefix: HashMap<&str, BlockIndices> = HashMap::new();
        for (index, key) in gathered.keys().enumerate() {
            by_prefix.entry(key.prefix).or_default().push(index);
        }
        VersionChecks {
            gathered,
            by_prefix,
        }
    }

    fn key(&self, part: usize) -> BlockKey<'a> {
        *self.gathered.get_index(part).expect("it is a place here").0
    }

    /// The parts that a RUN line reads, in the order of the file.
    fn seen_by(&self, reader: &PrefixReader) -> BlockIndices {
        let prefixes = reader.file_check.prefixes.iter();
        let listed = prefixes.filter_map(|prefix| self.by_prefix.get(prefix.as_str()));
        let mut parts: BlockIndices = listed.flatten().copied().collect();
        parts.retain(|&part| reader.file_check.sees(self.gathered[part].first_line));
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    fn checks(&self, parts: &BlockIndices) -> Option<BlockChecks<'a>> {
        BlockChecks::joined(parts.iter().map(|&part| &self.gathered[part]))
    }

    /// The key of the first part that `other` does not have in the same form.
    fn first_edited(
        &self,
        parts: &BlockIndices,
        other: &VersionChecks<'_, 'a>,
    ) -> Option<BlockKey<'a>> {
        let is_edited = |part: &&usize| {
            let there = other.gathered.get(&self.key(**part));
            !there.is_some_and(|there| there.is_same_as(&self.gathered[**part]))
        };
        let part = parts.iter().find(is_edited).or(parts.first())?;
        Some(self.key(*part))
    }
}

/// What one RUN line sees of one function in the old and the new version.
struct RunView<'a> {
    function: FunctionId<'a>,
    parts: [BlockIndices; 2],
    run: Option<&'a ManagedRun>,
    is_in_both: bool,
}

/// Every view, once for all the RUN lines that share it.
fn distinct_views<'a>(
    versions: &[VersionChecks<'_, 'a>; 2],
    pairs: &[RunPair<'_, 'a>],
) -> Vec<RunView<'a>> {
    let mut views = Vec::new();
    let mut known = HashSet::new();
    for pair in pairs {
        let mut seen: IndexMap<FunctionId, [BlockIndices; 2]> = IndexMap::new();
        for (side, version) in versions.iter().enumerate() {
            for part in pair[side].iter().flat_map(|reader| version.seen_by(reader)) {
                let key = version.key(part);
                seen.entry((key.function, key.occurrence)).or_default()[side].push(part);
            }
        }
        let run = pair.iter().rev().flatten().find_map(|reader| reader.run);
        let is_in_both = pair.iter().all(Option::is_some);
        for (function, parts) in seen {
            if known.insert((parts.clone(), is_in_both)) {
                views.push(RunView {
                    function,
                    parts,
                    run,
                    is_in_both,
                });
            }
        }
    }
    views
}

/// Leaves out the views of RUN lines that came or went without bringing or taking any code: a
/// RUN line that stays sees the same, or one of the other version does.
fn without_shared<'a>(
    versions: &[VersionChecks<'_, 'a>; 2],
    mut views: Vec<RunView<'a>>,
) -> Vec<RunView<'a>> {
    if views.iter().all(|view| view.is_in_both) {
        return views;
    }
    let code = |view: &RunView<'a>, side: usize| {
        let checks = versions[side].checks(&view.parts[side])?;
        Some((view.function, checks.content().collect::<Vec<_>>()))
    };
    let mut accounted_for = [HashSet::new(), HashSet::new()];
    for view in &views {
        for (side, other_side) in [(0, 1), (1, 0)] {
            accounted_for[other_side].extend(code(view, side));
            if view.is_in_both {
                accounted_for[side].extend(code(view, side));
            }
        }
    }
    views.retain(|view| {
        let is_unique =
            |side| code(view, side).is_some_and(|it| !accounted_for[side].contains(&it));
        view.is_in_both || is_unique(0) || is_unique(1)
    });
    views
}

/// Each distinct (function, old, new), in the order of the new text. What is gone comes last.
pub fn changed<'a>(
    before: &Gathered<'a>,
    after: &Gathered<'a>,
    pairs: &[RunPair<'_, 'a>],
) -> Vec<ChangedView<'a>> {
    let versions = [before, after].map(VersionChecks::new);
    let mut views = without_shared(&versions, distinct_views(&versions, pairs));
    views.sort_by_key(|view| {
        let [old, new] = view.parts.each_ref().map(|parts| parts.first().copied());
        (new.is_none(), new, old)
    });

    let [before, after] = &versions;
    let mut counted = HashSet::new();
    let mut changed = Vec::new();
    for view in views {
        let [old_parts, new_parts] = &view.parts;
        let (old, new) = (before.checks(old_parts), after.checks(new_parts));
        let [old_content, new_content] =
            [&old, &new].map(|checks| Vec::from_iter(checks.iter().flat_map(BlockChecks::content)));
        if old_content == new_content || !counted.insert((view.function, old_content, new_content))
        {
            continue;
        }
        let old_key = before.first_edited(old_parts, after);
        if let Some(key) = after.first_edited(new_parts, before).or(old_key) {
            changed.push(ChangedView {
                key,
                old_prefix: old_key.map(|it| it.prefix).filter(|&it| it != key.prefix),
                run: view.run,
                old,
                new,
            });
        }
    }
    changed
}
