//! Counts edits across the batch, and makes patterns of those that recur.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::example::GAP;
use super::{BlockPatterns, ChangedBlock, EditPattern, Example, Explanation, Standing};

/// So that a merged pattern's name can still list all its parts.
const MOST_PARTS: usize = 4;
/// How many patterns of one block are tried for a merger.
const MOST_CANDIDATES: usize = 32;

/// All the edits of one name.
#[derive(Default)]
struct EditCount {
    count: usize,
    /// Ascending.
    blocks: Vec<usize>,
    /// How many blocks have each wiring.
    wirings: HashMap<u64, usize>,
}

impl EditCount {
    fn recurs(&self) -> bool {
        self.blocks.len() > 1
    }

    /// Whether nine in ten of its blocks have the other too. The other must be no more common.
    fn goes_with(&self, other: &EditCount) -> bool {
        let is_most = |count: usize| count * 10 >= self.blocks.len() * 9;
        let is_shared = |block: &&usize| self.blocks.binary_search(block).is_ok();
        is_most(other.blocks.len()) && is_most(other.blocks.iter().filter(is_shared).count())
    }
}

type EditCounts<'a> = IndexMap<&'a str, EditCount>;

pub fn explain(blocks: &[ChangedBlock]) -> Explanation {
    let tallies = tally(blocks);
    let standings: Vec<Standing> = blocks.iter().map(|b| standing(b, &tallies)).collect();
    let mut findings: Vec<BlockPatterns> = standings
        .iter()
        .map(|&standing| BlockPatterns {
            standing,
            patterns: Vec::new(),
        })
        .collect();
    let mut patterns = Vec::new();
    let mut merged = merge(&tallies, blocks);
    // A pattern that explains no block spares the reader nothing.
    merged.retain(|(_, holders)| holders.iter().any(|&it| standings[it].is_explained()));
    for (place, (parts, holders)) in merged.into_iter().enumerate() {
        for &block in &holders {
            findings[block].patterns.push(place);
        }
        let counts = parts.iter().map(|part| tallies[part].count);
        patterns.push(EditPattern {
            name: parts.join("; "),
            count: counts.max().unwrap_or(0),
            blocks: holders.len(),
            example: example(parts[0], &tallies[parts[0]], blocks, &standings),
        });
    }
    Explanation { patterns, findings }
}

/// Those in most blocks come first.
fn tally<'a>(blocks: &[ChangedBlock<'a>]) -> EditCounts<'a> {
    let mut tallies = EditCounts::new();
    for (index, block) in blocks.iter().enumerate() {
        for (name, same) in &block.edits.by_name {
            let tally = tallies.entry(name).or_default();
            tally.count += same.count;
            tally.blocks.push(index);
            for &wiring in &same.wirings {
                *tally.wirings.entry(wiring).or_default() += 1;
            }
        }
    }
    tallies.sort_by_cached_key(|&name, tally| (Reverse((tally.blocks.len(), tally.count)), name));
    tallies
}

fn standing(block: &ChangedBlock, tallies: &EditCounts) -> Standing {
    let mut standing = block.edits.best_standing;
    for (name, same) in &block.edits.by_name {
        let tally = &tallies[name.as_str()];
        if !tally.recurs() {
            return Standing::UniqueEdit;
        }
        if same.wirings.iter().any(|wiring| tally.wirings[wiring] < 2) {
            standing = Standing::KnownEdits;
        }
    }
    standing
}

/// Edits that nearly always come together are one pattern. Returns each one's names and blocks.
fn merge<'a>(tallies: &EditCounts<'a>, blocks: &[ChangedBlock]) -> Vec<(Vec<&'a str>, Vec<usize>)> {
    let mut is_taken = vec![false; tallies.len()];
    let mut merged = Vec::new();
    for (rank, (&name, tally)) in tallies.iter().enumerate() {
        if is_taken[rank] || !tally.recurs() {
            continue;
        }
        is_taken[rank] = true;
        let mut parts = vec![name];
        let mut holders = tally.blocks.clone();
        // What is in nine blocks of ten is likely to be in one of these three.
        let samples = [0, holders.len() / 2, holders.len() - 1].map(|at| &blocks[holders[at]]);
        let names = samples.map(|block| block.edits.by_name.keys().take(MOST_CANDIDATES));
        for candidate in names.into_iter().flatten() {
            if let Some((rank, &name, other)) = tallies.get_full(candidate.as_str())
                && !is_taken[rank]
                && parts.len() < MOST_PARTS
                && tally.goes_with(other)
            {
                is_taken[rank] = true;
                parts.push(name);
                holders.extend(&other.blocks);
            }
        }
        holders.sort_unstable();
        holders.dedup();
        merged.push((parts, holders));
    }
    merged.sort_by_key(|(_, holders)| Reverse(holders.len()));
    merged
}

/// From an explained block if there is one, and from one with little else in it.
fn example(
    name: &str,
    tally: &EditCount,
    blocks: &[ChangedBlock],
    standings: &[Standing],
) -> Example {
    let clutter = |&index: &usize| {
        let edits = blocks[index].edits;
        let has_gap = edits.by_name[name].example.iter().any(|line| line == GAP);
        (
            !standings[index].is_explained(),
            has_gap,
            edits.by_name.len(),
        )
    };
    let block = &blocks[tally
        .blocks
        .iter()
        .copied()
        .min_by_key(clutter)
        .unwrap_or(0)];
    Example {
        path: block.path.to_owned(),
        function: block.function.to_owned(),
        line: block.line,
        diff: block.edits.by_name[name].example.clone(),
    }
}
