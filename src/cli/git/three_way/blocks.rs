//! Decides, for one function, which blocks stay as a side wrote them and which llc must give.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use indexmap::IndexSet;

use super::one_sided;
use super::pieces::{self, BlocksByPrefix, FunctionKey, Pieces, RunSummary};
use crate::testfile::check_line::CheckLine;

/// The base, ours or theirs, seen with the prefixes of the merged RUN lines.
pub struct RenamedVersion<'a> {
    pub pieces: &'a Pieces,
    /// From its prefixes to what the other side has renamed them to.
    renames: HashMap<&'a str, &'a str>,
}

#[derive(Default)]
pub struct BlockChoice {
    pub kept: BlocksByPrefix,
    /// The merged runs that no kept block serves, by their index.
    pub unserved: BTreeSet<usize>,
}

impl RunSummary {
    pub fn lists(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|listed| listed == prefix)
    }
}

/// The indices of the runs that read a prefix.
fn readers(runs: &[RunSummary], prefix: &str) -> BTreeSet<usize> {
    (0..runs.len())
        .filter(|&run| runs[run].lists(prefix))
        .collect()
}

/// These lines, with each check under the prefix that `rename` gives for its own.
fn with_prefixes<'a>(lines: &[u8], rename: impl Fn(&str) -> Option<&'a str>) -> Vec<u8> {
    let mut renamed = Vec::new();
    for line in lines.lines_with_terminator() {
        let text = line.to_str_lossy();
        let old = CheckLine::parse(text.trim_end()).map(|check| check.prefix);
        match old.and_then(|old| Some((old, rename(old)?))) {
            Some((old, new)) => renamed.extend(line.replacen(old, new, 1)),
            None => renamed.extend(line),
        }
    }
    renamed
}

/// From the prefixes of a version's `own` runs to their new names in the `merged` ones.
fn renames<'a>(own: &'a [RunSummary], merged: &'a [RunSummary]) -> HashMap<&'a str, &'a str> {
    let only_in = |runs: &'a [RunSummary], others: &[RunSummary]| -> IndexSet<&'a str> {
        let prefixes = runs.iter().flat_map(|run| &run.prefixes);
        let is_own = |prefix: &&str| readers(others, prefix).is_empty();
        prefixes.map(String::as_str).filter(is_own).collect()
    };
    let commands = |runs: &'a [RunSummary], prefix| -> BTreeSet<&'a str> {
        let readers = readers(runs, prefix).into_iter();
        readers.map(|run| runs[run].command.as_str()).collect()
    };
    // A prefix is renamed if it has gone, and a new one has the very same commands.
    let mut renames = HashMap::new();
    let mut arrived = only_in(merged, own);
    for old in only_in(own, merged) {
        let is_same = |new: &&'a str| commands(merged, *new) == commands(own, old);
        if let Some(new) = arrived.iter().copied().find(is_same) {
            arrived.shift_remove(new);
            renames.insert(old, new);
        }
    }
    renames
}

impl<'a> RenamedVersion<'a> {
    pub fn new(pieces: &'a Pieces, merged: &'a [RunSummary]) -> Self {
        let renames = renames(&pieces.runs, merged);
        RenamedVersion { pieces, renames }
    }

    fn renamed<'b>(&'b self, prefix: &'b str) -> &'b str {
        self.renames.get(prefix).copied().unwrap_or(prefix)
    }

    pub fn renamed_checks(&self, lines: &[u8]) -> Vec<u8> {
        with_prefixes(lines, |old| self.renames.get(old).copied())
    }

    pub fn blocks(&self, key: &FunctionKey) -> BlocksByPrefix {
        let mut blocks = BlocksByPrefix::new();
        for (old, block) in self.pieces.blocks.get(key).into_iter().flatten() {
            blocks.insert(self.renamed(old).to_owned(), self.renamed_checks(block));
        }
        blocks
    }

    pub fn lists_as_unused(&self, prefix: &str) -> bool {
        self.pieces
            .unused
            .iter()
            .any(|old| self.renamed(old) == prefix)
    }

    fn has_function(&self, key: &FunctionKey) -> bool {
        self.pieces.functions.contains_key(key) || self.pieces.blocks.contains_key(key)
    }

    fn has_command(&self, run: &RunSummary) -> bool {
        self.pieces
            .runs
            .iter()
            .any(|own| own.command == run.command)
    }

    fn has_prefixes(&self, run: &RunSummary) -> bool {
        let is_same = |own: &RunSummary| {
            own.prefixes
                .iter()
                .map(|old| self.renamed(old))
                .eq(&run.prefixes)
        };
        self.pieces.runs.iter().any(is_same)
    }
}

/// The blocks of the function `key`, whose merged text is `text`, under the merged `runs`.
pub fn choose(
    versions: &[RenamedVersion; 3],
    runs: &[RunSummary],
    key: &FunctionKey,
    text: &[u8],
) -> BlockChoice {
    let blocks = versions.each_ref().map(|version| version.blocks(key));
    let mut choice = BlockChoice::default();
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
        let read = |blocks: &BlocksByPrefix| -> BTreeSet<String> {
            blocks
                .keys()
                .filter(|prefix| run.lists(prefix))
                .cloned()
                .collect()
        };
        let kept = read(&choice.kept);
        let is_new_run = !versions[1..].iter().all(|side| side.has_prefixes(run));
        // Skip llc if one branch has this RUN line and function under the same prefixes.
        let is_settled_by = |side: usize| {
            versions[side].has_command(run)
                && versions[side].has_function(key)
                && read(&blocks[side]) == kept
                && (has_merged_code[side] || !is_new_run)
        };
        let never_had_block = kept.is_empty() && !versions[0].has_function(key);
        if never_had_block || !(is_settled_by(1) || is_settled_by(2)) {
            choice.unserved.insert(index);
        }
    }
    without_shared_blocks(choice, runs)
}

/// A run reads one block. So a kept block that an unserved run would read goes, and all the runs
/// that shared it need a new one.
fn without_shared_blocks(mut choice: BlockChoice, runs: &[RunSummary]) -> BlockChoice {
    loop {
        let is_shared = |prefix: &String| !readers(runs, prefix).is_disjoint(&choice.unserved);
        let Some(prefix) = choice.kept.keys().find(|prefix| is_shared(prefix)).cloned() else {
            return choice;
        };
        choice.kept.shift_remove(&prefix);
        choice.unserved.extend(readers(runs, &prefix));
    }
}

impl BlockChoice {
    /// The kept blocks, and those of `fresh` for the other runs. If the prefixes cannot keep the
    /// two kinds apart, all blocks are the fresh ones.
    pub fn completed(&self, fresh: &BlocksByPrefix, runs: &[RunSummary]) -> BlocksByPrefix {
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
                blocks.insert(own.clone(), with_prefixes(block, |_| Some(own)));
            }
        }
        blocks
    }
}
