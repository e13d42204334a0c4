//! Decides, for one function, which blocks stay as a side wrote them and which llc must give.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use indexmap::IndexSet;

use super::one_sided;
use super::pieces::{self, Blocks, Key, Pieces, Run};

/// The base, ours or theirs, seen with the prefixes of the merged RUN lines.
pub struct Version<'a> {
    pub pieces: &'a Pieces,
    /// From its prefixes to what the other side has renamed them to.
    renames: HashMap<&'a str, &'a str>,
}

#[derive(Default)]
pub struct Choice {
    pub kept: Blocks,
    /// The merged runs that no kept block serves, by their index.
    pub unserved: BTreeSet<usize>,
}

impl Run {
    pub fn lists(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|listed| listed == prefix)
    }
}

/// The indices of the runs that read a prefix.
fn readers(runs: &[Run], prefix: &str) -> BTreeSet<usize> {
    (0..runs.len())
        .filter(|&run| runs[run].lists(prefix))
        .collect()
}

fn with_prefix(block: &[u8], old: &str, new: &str) -> Vec<u8> {
    let lines = block.lines_with_terminator();
    lines.flat_map(|line| line.replacen(old, new, 1)).collect()
}

impl<'a> Version<'a> {
    pub fn new(pieces: &'a Pieces, merged: &'a [Run]) -> Self {
        let only_in = |runs: &'a [Run], others: &[Run]| -> IndexSet<&'a str> {
            let prefixes = runs.iter().flat_map(|run| &run.prefixes);
            let is_own = |prefix: &&str| readers(others, prefix).is_empty();
            prefixes.map(String::as_str).filter(is_own).collect()
        };
        let commands = |runs: &'a [Run], prefix| -> BTreeSet<&'a str> {
            let readers = readers(runs, prefix).into_iter();
            readers.map(|run| runs[run].command.as_str()).collect()
        };
        // A prefix is renamed if it has gone, and a new one has the very same commands.
        let mut renames = HashMap::new();
        let mut arrived = only_in(merged, &pieces.runs);
        for old in only_in(&pieces.runs, merged) {
            let is_heir = |new: &&'a str| commands(merged, *new) == commands(&pieces.runs, old);
            if let Some(new) = arrived.iter().copied().find(is_heir) {
                arrived.shift_remove(new);
                renames.insert(old, new);
            }
        }
        Version { pieces, renames }
    }

    fn renamed<'b>(&'b self, prefix: &'b str) -> &'b str {
        self.renames.get(prefix).copied().unwrap_or(prefix)
    }

    pub fn blocks(&self, key: &Key) -> Blocks {
        let mut blocks = Blocks::new();
        for (old, block) in self.pieces.blocks.get(key).into_iter().flatten() {
            let new = self.renamed(old);
            blocks.insert(new.to_owned(), with_prefix(block, old, new));
        }
        blocks
    }

    pub fn lists_as_unused(&self, prefix: &str) -> bool {
        self.pieces
            .unused
            .iter()
            .any(|old| self.renamed(old) == prefix)
    }

    fn has_function(&self, key: &Key) -> bool {
        self.pieces.functions.contains_key(key) || self.pieces.blocks.contains_key(key)
    }

    fn has_command(&self, run: &Run) -> bool {
        self.pieces
            .runs
            .iter()
            .any(|own| own.command == run.command)
    }

    fn has_prefixes(&self, run: &Run) -> bool {
        let is_same = |own: &Run| {
            own.prefixes
                .iter()
                .map(|old| self.renamed(old))
                .eq(&run.prefixes)
        };
        self.pieces.runs.iter().any(is_same)
    }
}

/// The blocks of the function `key`, whose merged text is `text`, under the merged `runs`.
pub fn choose(versions: &[Version; 3], runs: &[Run], key: &Key, text: &[u8]) -> Choice {
    let blocks = versions.each_ref().map(|version| version.blocks(key));
    let mut choice = Choice::default();
    for prefix in blocks[1].keys().chain(blocks[2].keys()) {
        let readers = readers(runs, prefix);
        match one_sided(blocks.each_ref().map(|blocks| blocks.get(prefix))) {
            Some(Some(block)) if !readers.is_empty() => {
                choice.kept.insert(prefix.clone(), block.clone());
            }
            Some(_) => {}
            None => choice.unserved.extend(readers),
        }
    }
    let has_merged_code = versions.each_ref().map(|version| {
        let function = version.pieces.functions.get(key);
        function.is_none_or(|function| pieces::code(&function.text) == pieces::code(text))
    });
    for (index, run) in runs.iter().enumerate() {
        let read = |blocks: &Blocks| -> BTreeSet<String> {
            blocks
                .keys()
                .filter(|prefix| run.lists(prefix))
                .cloned()
                .collect()
        };
        let kept = read(&choice.kept);
        let is_new_run = !versions[1..].iter().all(|side| side.has_prefixes(run));
        // A side vouches for the choice if it has this run read the same prefixes of the function.
        let vouches = |side: usize| {
            versions[side].has_command(run)
                && versions[side].has_function(key)
                && read(&blocks[side]) == kept
                && (has_merged_code[side] || !is_new_run)
        };
        let never_had_block = kept.is_empty() && !versions[0].has_function(key);
        if never_had_block || !(vouches(1) || vouches(2)) {
            choice.unserved.insert(index);
        }
    }
    without_contested_blocks(choice, runs)
}

/// A run reads one block. So a kept block that an unserved run would read goes, and all the runs
/// that shared it need a new one.
fn without_contested_blocks(mut choice: Choice, runs: &[Run]) -> Choice {
    loop {
        let is_contested = |prefix: &String| !readers(runs, prefix).is_disjoint(&choice.unserved);
        let Some(prefix) = choice
            .kept
            .keys()
            .find(|prefix| is_contested(prefix))
            .cloned()
        else {
            return choice;
        };
        choice.kept.shift_remove(&prefix);
        choice.unserved.extend(readers(runs, &prefix));
    }
}

impl Choice {
    /// The kept blocks, and those of `fresh` for the other runs. If the prefixes cannot keep the
    /// two kinds apart, all blocks are the fresh ones.
    pub fn completed(&self, fresh: &Blocks, runs: &[Run]) -> Blocks {
        let mut blocks = self.kept.clone();
        for (prefix, block) in fresh {
            let mut waiting = &readers(runs, prefix) & &self.unserved;
            while let Some(&run) = waiting.first() {
                // llc may agree under runs that a kept block serves. Those must not read this one.
                let mut candidates = std::iter::once(prefix).chain(&runs[run].prefixes);
                let Some(own) = candidates.find(|own| readers(runs, own).is_subset(&waiting))
                else {
                    return fresh.clone();
                };
                waiting = &waiting - &readers(runs, own);
                blocks.insert(own.clone(), with_prefix(block, prefix, own));
            }
        }
        blocks
    }
}
