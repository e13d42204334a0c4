//! The order of blocks, and the separators between them. The merge driver uses it too, for blocks
//! that it takes from the two sides.

use std::collections::{BTreeMap, HashMap, HashSet};

use index_vec::IndexVec;
use indexmap::IndexSet;

use super::merge::Lists;
use crate::style::StyleRef;
use crate::support::ids::{PrefixId, RowId, RunId};

/// Outputs that disagree on the order of their functions would never settle.
pub const MOST_ORDERING_ROUNDS: usize = 8;

/// One function's blocks, with a lone `;` between those whose styles are of one group.
pub fn in_function<Text: AsRef<[u8]>>(mut blocks: Vec<(StyleRef, Text)>, newline: &str) -> Vec<u8> {
    let group = |(style, _): &(StyleRef, Text)| style.habits().block_group;
    blocks.sort_by_key(group);
    let mut text = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let lines = block.1.as_ref();
        text.extend(lines);
        if blocks.get(index + 1).map(group) == Some(group(block)) {
            text.extend(lines.iter().take_while(|byte| byte.is_ascii_whitespace()));
            text.extend([";", newline].concat().bytes());
        }
    }
    text
}

/// The blocks for the end of one check file.
pub struct AppendedBlocks<'a> {
    pub lists: &'a Lists<'a>,
    /// For each run, the functions in the order of its output.
    pub printed: IndexVec<RunId, IndexSet<RowId>>,
    /// The runs that read this check file.
    pub readers: HashSet<RunId>,
    /// For each function, the prefixes of its blocks.
    pub prefixes: BTreeMap<RowId, Vec<PrefixId>>,
}

/// A place for a block. LLVM's script writes a separator even for one that stays empty.
type BlockSlot = Option<(RowId, PrefixId)>;

impl AppendedBlocks<'_> {
    /// The order of LLVM's script: RUN line by RUN line, prefix by prefix, then by function.
    fn by_prefix(&self) -> Vec<BlockSlot> {
        let mut slots = Vec::new();
        let mut written = HashSet::new();
        for &prefix in self.lists.by_run.iter().flatten() {
            for &row in &self.printed[self.lists.listers[prefix][0]] {
                if !self.prefixes[&row].contains(&prefix) {
                    slots.push(None);
                } else if written.insert((row, prefix)) {
                    slots.push(Some((row, prefix)));
                }
            }
        }
        slots
    }

    /// Whether every run meets its blocks in the order of its output, as FileCheck demands.
    fn is_in_order(&self, slots: &[BlockSlot]) -> bool {
        let mut last_seen = HashMap::new();
        for &(row, prefix) in slots.iter().flatten() {
            let listers = self.lists.listers[prefix].iter();
            for &run in listers.filter(|run| self.readers.contains(run)) {
                let position = self.printed[run].get_index_of(&row);
                if position <= last_seen.insert(run, position).flatten() {
                    return false;
                }
            }
        }
        true
    }

    /// Function by function, each as early as all outputs allow.
    fn by_function(&self) -> Vec<BlockSlot> {
        // For each row, how many functions have to come before it.
        let mut depths: HashMap<RowId, usize> = HashMap::new();
        for _ in 0..self.printed.len().min(MOST_ORDERING_ROUNDS) {
            for rows in &self.printed {
                let mut least = 0;
                for &row in rows {
                    let depth = depths.entry(row).or_default();
                    *depth = least.max(*depth);
                    least = *depth + 1;
                }
            }
        }
        let mut slots = Vec::new();
        for (&row, prefixes) in &self.prefixes {
            slots.extend(prefixes.iter().map(|&prefix| Some((row, prefix))));
        }
        slots.sort_by_key(|slot| slot.map(|(row, _)| depths.get(&row)));
        slots
    }

    /// `separator` is a whole line, and `block` gives the lines of one block.
    pub fn text(
        &self,
        separator: &str,
        mut block: impl FnMut(RowId, PrefixId) -> Vec<u8>,
    ) -> Vec<u8> {
        let mut slots = self.by_prefix();
        if !self.is_in_order(&slots) {
            slots = self.by_function();
        }
        let mut text = Vec::new();
        for slot in slots {
            if !text.is_empty() {
                text.extend(separator.bytes());
            }
            if let Some((row, prefix)) = slot {
                text.extend(block(row, prefix));
            }
        }
        text
    }
}
