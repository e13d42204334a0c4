//! Settles where the checks of the whole test come from: a side, or an update.

use std::collections::HashMap;

use bstr::ByteSlice;
use indexmap::IndexMap;

use super::assemble::Assembler;
use super::blocks::{self, BlockChoice, RenamedVersion};
use super::pieces::{APPENDED, BlocksByPrefix, FunctionKey, Pieces};
use super::text::conflict;
use super::{TextMerge, one_sided};
use crate::plan::test::Test;
use crate::support::diagnostic::Result;
use crate::support::ids::Lines;

/// Where each block of a merge comes from.
pub struct BlockMerge<'a> {
    pub(super) text_merge: &'a TextMerge,
    pub(super) skeleton: &'a Test<'a>,
    pub(super) merged: &'a Pieces,
    pub(super) versions: [RenamedVersion<'a>; 3],
    by_function: IndexMap<FunctionKey, BlockChoice>,
    /// The check areas that hold a person's lines, each as one side wrote it. Only an update knows
    /// where those go among other blocks, so such an area is taken or regenerated as a whole.
    by_hand: HashMap<FunctionKey, HandWrittenArea>,
}

struct HandWrittenArea {
    text: Vec<u8>,
    needs_llc: bool,
}

impl<'a> BlockMerge<'a> {
    /// `merged` is `skeleton`, taken apart.
    pub fn new(text_merge: &'a TextMerge, skeleton: &'a Test, merged: &'a Pieces) -> Result<Self> {
        let versions = text_merge.versions.each_ref();
        let versions = versions.map(|pieces| RenamedVersion::new(pieces, &merged.runs));
        let mut by_function = IndexMap::new();
        for (key, function) in merged.functions.iter().filter(|(_, f)| f.takes_blocks) {
            let mut choice = blocks::choose(&versions, &merged.runs, key, &function.text);
            // A run of a split file compiles only its own part.
            let is_in = |part: Lines| {
                function
                    .lines
                    .is_some_and(|lines| part.contains(lines.start))
            };
            let runs = &skeleton.plan.runs.raw;
            choice
                .unserved
                .retain(|&run| is_in(runs[run].input_lines) || is_in(runs[run].check_lines()));
            by_function.insert(key.clone(), choice);
        }
        let sides = &text_merge.versions[1..];
        for key in sides.iter().flat_map(|side| side.blocks.keys()) {
            if skeleton.appends_blocks() && text_merge.is_generated_function(key) {
                let choice = blocks::choose(&versions, &merged.runs, key, b"");
                by_function.insert(key.clone(), choice);
            }
        }
        let mut choices = BlockMerge {
            text_merge,
            skeleton,
            merged,
            versions,
            by_function,
            by_hand: HashMap::new(),
        };
        for key in merged.functions.keys() {
            choices.choose_area(key, std::slice::from_ref(key))?;
        }
        let all: Vec<FunctionKey> = choices.by_function.keys().cloned().collect();
        choices.choose_area(APPENDED, &all)?;
        Ok(choices)
    }

    /// Settles the check area with the blocks of these functions, if it holds a person's lines.
    fn choose_area(&mut self, key: &[u8], functions: &[FunctionKey]) -> Result<()> {
        let by_hand = self.versions.each_ref().map(|version| {
            let area = version.pieces.areas.get(key);
            version.renamed_checks(area.map_or(b"", |area| area.by_hand()))
        });
        let Some(wanted) = one_sided(by_hand.each_ref()) else {
            let function = self.merged.functions.get(key);
            let place = function.map_or("at the end".to_owned(), |f| format!("of `{}`", f.name));
            return Err(conflict(format!(
                "both sides changed the hand-written checks {place}"
            )));
        };
        if wanted.is_empty() {
            return Ok(());
        }
        let has_chosen_blocks = |side: usize| {
            let is_as_chosen = |key: &FunctionKey| {
                self.by_function.get(key).is_none_or(|choice| {
                    choice.unserved.is_empty() && choice.kept == self.versions[side].blocks(key)
                })
            };
            let own_functions = self.versions[side].pieces.functions.keys();
            functions.iter().all(is_as_chosen)
                && (key != APPENDED || own_functions.eq(self.merged.functions.keys()))
        };
        let fitting = (1..=2).find(|&side| by_hand[side] == *wanted && has_chosen_blocks(side));
        let side = &self.versions[fitting.unwrap_or(if by_hand[1] == *wanted { 1 } else { 2 })];
        let area = HandWrittenArea {
            text: side.renamed_checks(&side.pieces.areas[key].whole),
            needs_llc: fitting.is_none(),
        };
        for function in functions.iter().filter(|_| area.needs_llc) {
            if let Some(choice) = self.by_function.get_mut(function) {
                choice.kept.clear();
                choice.unserved = (0..self.merged.runs.len()).collect();
            }
        }
        self.by_hand.insert(key.to_vec(), area);
        Ok(())
    }

    pub fn need_llc(&self) -> bool {
        let mut choices = self.by_function.values();
        choices.any(|choice| !choice.unserved.is_empty())
    }

    /// The text to regenerate. The functions that need llc keep their labels, so that the update
    /// refuses to lose their checks. What llc makes of the others does not matter, but their labels
    /// do to hand-written checks: a `-NOT` reaches as far as the next label.
    pub fn llc_input(&self) -> Vec<u8> {
        let has_hand_written = self.by_hand.values().any(|area| area.needs_llc);
        let mut labels: IndexMap<FunctionKey, BlocksByPrefix> = IndexMap::new();
        for (key, choice) in &self.by_function {
            let needs_label = |prefix: &str| {
                let mut unserved = choice.unserved.iter();
                unserved.any(|&run| self.merged.runs[run].lists(prefix))
                    || (has_hand_written && choice.kept.contains_key(prefix))
            };
            for (prefix, block) in self.versions[1..].iter().flat_map(|side| side.blocks(key)) {
                let label = block.lines_with_terminator().next().unwrap_or_default();
                if needs_label(&prefix) && !self.text_merge.is_generated_function(key) {
                    labels
                        .entry(key.clone())
                        .or_default()
                        .insert(prefix, label.to_vec());
                }
            }
        }
        let due = self.by_hand.iter().filter(|(_, area)| area.needs_llc);
        let areas = due.map(|(key, area)| (&key[..], &area.text[..])).collect();
        let assembler = Assembler {
            merge: self,
            blocks: labels,
            areas,
            fresh: None,
        };
        assembler.text()
    }

    /// The merged test. `fresh` is the regenerated `llc_input`, if that was needed.
    pub fn finish(&self, fresh: Option<&Test>) -> Result<Vec<u8>> {
        let fresh = fresh.map(Pieces::of).transpose()?;
        let fresh_blocks = fresh.as_ref().map(|fresh| &fresh.blocks);
        let mut chosen: IndexMap<FunctionKey, BlocksByPrefix> = IndexMap::new();
        for (key, choice) in &self.by_function {
            let blocks = match fresh_blocks.and_then(|blocks| blocks.get(key)) {
                Some(blocks) => choice.completed(blocks, &self.merged.runs),
                None => choice.kept.clone(),
            };
            chosen.insert(key.clone(), blocks);
        }
        // llc may have made up a function that neither side has.
        for (key, blocks) in fresh_blocks.into_iter().flatten() {
            chosen.entry(key.clone()).or_insert_with(|| blocks.clone());
        }
        chosen.retain(|_, blocks| !blocks.is_empty());
        let mut areas = HashMap::new();
        for (key, area) in &self.by_hand {
            let regenerated = fresh.as_ref().and_then(|fresh| fresh.areas.get(key));
            let text = match regenerated {
                _ if !area.needs_llc => &area.text[..],
                Some(regenerated) => &regenerated.whole,
                None => b"",
            };
            areas.insert(&key[..], text);
        }
        let assembler = Assembler {
            merge: self,
            blocks: chosen,
            areas,
            fresh: fresh.as_ref(),
        };
        Ok(assembler.text_with_unused_list())
    }
}
