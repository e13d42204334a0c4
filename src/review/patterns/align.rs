//! Pairs the equal items of two sequences, in close to linear time.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use similar::DiffOp;

use crate::support::diff::diff;

/// A place in the old sequence, and one in the new.
pub type Pair = (usize, usize);

/// Up to this many items, the shortest diff is cheap enough.
const SMALL: usize = 200;
/// How often a gap between anchors is searched for anchors of its own.
const DEEPEST: usize = 8;

/// A patience diff: the pairs ascend on both sides.
pub fn in_order(old: &[u64], new: &[u64]) -> Vec<Pair> {
    align(old, new, 0)
}

fn align(old: &[u64], new: &[u64], depth: usize) -> Vec<Pair> {
    if old.is_empty() || new.is_empty() || depth > DEEPEST {
        return Vec::new();
    }
    if old.len() + new.len() <= SMALL {
        return shortest(old, new);
    }
    let anchors = longest_ascending(&anchors(old, new));
    if anchors.is_empty() {
        return anchors;
    }
    let mut pairs = anchors.clone();
    for (before, after) in gaps(&anchors, old.len(), new.len()) {
        let inner = align(&old[before.clone()], &new[after.clone()], depth + 1);
        pairs.extend(
            inner
                .iter()
                .map(|(o, n)| (before.start + o, after.start + n)),
        );
    }
    pairs.sort_unstable();
    pairs
}

fn shortest(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for step in diff(old, new) {
        if let DiffOp::Equal { .. } = step {
            pairs.extend(step.old_range().zip(step.new_range()));
        }
    }
    pairs
}

/// The surest pairs: of unique items, or else of those that both sides have equally often.
fn anchors(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let mut counts: HashMap<u64, [usize; 2]> = HashMap::new();
    for (side, items) in [old, new].into_iter().enumerate() {
        for &item in items {
            counts.entry(item).or_default()[side] += 1;
        }
    }
    let doubt = |&(at, _): &Pair| match counts[&old[at]] {
        [1, 1] => 0,
        [before, after] if before == after => 1,
        _ => 2,
    };
    let mut pairs = in_any_order(old, new);
    let least = pairs.iter().map(doubt).min();
    pairs.retain(|pair| Some(doubt(pair)) == least);
    pairs
}

/// Pairs each item's first occurrences, then its second ones, and so on.
pub fn in_any_order(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let mut places: HashMap<u64, VecDeque<usize>> = HashMap::new();
    for (at, &item) in new.iter().enumerate() {
        places.entry(item).or_default().push_back(at);
    }
    let pair = |(at, item)| Some((at, places.get_mut(item)?.pop_front()?));
    old.iter().enumerate().filter_map(pair).collect()
}

/// Of pairs that ascend on the old side, the most that also ascend on the new.
pub fn longest_ascending(pairs: &[Pair]) -> Vec<Pair> {
    // For each length, the pair that ends the lowest run of that length.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < pair.1);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut run: Vec<Pair> = backwards.map(|index| pairs[index]).collect();
    run.reverse();
    run
}

/// What lies between ascending pairs, where either side has something.
pub fn gaps(pairs: &[Pair], old_end: usize, new_end: usize) -> Vec<(Range<usize>, Range<usize>)> {
    let mut gaps = Vec::new();
    let mut next = (0, 0);
    for &(old, new) in pairs.iter().chain([&(old_end, new_end)]) {
        if next != (old, new) {
            gaps.push((next.0..old, next.1..new));
        }
        next = (old + 1, new + 1);
    }
    gaps
}
