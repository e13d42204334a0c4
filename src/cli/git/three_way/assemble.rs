//! Puts the merged text and the chosen blocks together, in the layout of the rewriter.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use indexmap::IndexMap;

use super::blocks::{self, BlockChoice, RenamedVersion};
use super::pieces::{self, APPENDED, BlocksByPrefix, FunctionKey, Pieces};
use super::text::conflict;
use super::{TextMerge, one_sided};
use crate::plan::test::Test;
use crate::rewriter::arrangement::{self, AppendedBlocks};
use crate::rewriter::merge::{Lists, NamedLists};
use crate::rewriter::unused;
use crate::support::diagnostic::Result;
use crate::support::ids::{Lines, RowId};
use crate::testfile::check_line::CheckLine;

/// Where each block of a merge comes from.
pub struct BlockMerge<'a> {
    text_merge: &'a TextMerge,
    skeleton: &'a Test<'a>,
    merged: &'a Pieces,
    versions: [RenamedVersion<'a>; 3],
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
    /// refuses to lose their checks. What llc makes of the others does not matter.
    pub fn llc_input(&self) -> Vec<u8> {
        let mut labels: IndexMap<FunctionKey, BlocksByPrefix> = IndexMap::new();
        for (key, choice) in &self.by_function {
            let is_due = |prefix: &str| {
                let mut unserved = choice.unserved.iter();
                unserved.any(|&run| self.merged.runs[run].lists(prefix))
            };
            for (prefix, block) in self.versions[1..].iter().flat_map(|side| side.blocks(key)) {
                let label = block.lines_with_terminator().next().unwrap_or_default();
                if is_due(&prefix) && !self.text_merge.is_generated_function(key) {
                    labels
                        .entry(key.clone())
                        .or_default()
                        .insert(prefix, label.to_vec());
                }
            }
        }
        let due = self.by_hand.iter().filter(|(_, area)| area.needs_llc);
        let areas = due.map(|(key, area)| (&key[..], &area.text[..])).collect();
        self.write(&labels, &areas, None)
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
        let text = self.write(&chosen, &areas, fresh.as_ref());
        let list = self.unused_list(&text, &chosen, fresh.as_ref());
        Ok([text, list.replace('\n', self.newline()).into_bytes()].concat())
    }

    /// The merged text with these finished check `areas`, and elsewhere the `chosen` blocks.
    fn write(
        &self,
        chosen: &IndexMap<FunctionKey, BlocksByPrefix>,
        areas: &HashMap<&[u8], &[u8]>,
        fresh: Option<&Pieces>,
    ) -> Vec<u8> {
        let finished = |key: &[u8]| areas.get(key).map(|area| area.to_vec());
        if self.skeleton.appends_blocks() {
            let area = finished(APPENDED).unwrap_or_else(|| self.appended(chosen, fresh));
            return [self.text_merge.skeleton(), area].concat();
        }
        self.text_merge.text.fill(|key, text| {
            let area = finished(key).or_else(|| Some(self.in_function(chosen.get(key)?)));
            self.function(key, text, &area.unwrap_or_default(), fresh)
        })
    }

    /// The function with this merged text and this check area.
    fn function(
        &self,
        key: &FunctionKey,
        text: &[u8],
        area: &[u8],
        fresh: Option<&Pieces>,
    ) -> Vec<u8> {
        let bare = pieces::with_checks(text, b"");
        if area.is_empty() {
            return bare;
        }
        let mut text = text;
        for source in self.text_merge.versions[1..].iter().chain(fresh) {
            if let Some(function) = source.functions.get(key)
                && pieces::with_checks(&function.text, b"") == bare
            {
                if source.areas.get(key).is_some_and(|own| own.whole == area) {
                    return function.whole.clone();
                } else if !pieces::has_place_for_checks(text) {
                    text = &function.text;
                }
            }
        }
        if pieces::has_place_for_checks(text) {
            return pieces::with_checks(text, area);
        }
        // The side whose text this is had no block. Anywhere in the function will do for FileCheck.
        let lines: Vec<&[u8]> = text.lines_with_terminator().collect();
        let (above, last) = lines.split_at(lines.len().saturating_sub(1));
        [&above.concat(), area, &last.concat()].concat()
    }

    fn newline(&self) -> &'static str {
        self.skeleton.source.newline
    }

    fn in_function(&self, blocks: &BlocksByPrefix) -> Vec<u8> {
        let mut left = blocks.clone();
        let mut ordered = Vec::new();
        for run in &self.skeleton.plan.runs {
            let read = left.extract_if(.., |prefix, _| run.file_check.lists(prefix));
            ordered.extend(read.map(|(_, block)| (run.style, block)));
        }
        arrangement::in_function(ordered, self.newline())
    }

    /// The functions in the order of llc's output. One that llc makes up stays ahead of the
    /// test's own function that it came before, or else comes last.
    fn in_output_order<'b>(
        &self,
        chosen: &'b IndexMap<FunctionKey, BlocksByPrefix>,
        fresh: Option<&Pieces>,
    ) -> Vec<&'b BlocksByPrefix> {
        let mut places: HashMap<&FunctionKey, (usize, bool, usize)> = HashMap::new();
        for source in self.text_merge.versions[1..].iter().chain(fresh) {
            let mut next_own = usize::MAX;
            for (index, key) in source.blocks.keys().enumerate().rev() {
                let own = self.merged.functions.get_index_of(key);
                next_own = own.unwrap_or(next_own);
                places.insert(key, (next_own, own.is_some(), index));
            }
        }
        let mut keys: Vec<&FunctionKey> = chosen.keys().collect();
        keys.sort_by_key(|key| places.get(key));
        keys.into_iter().map(|key| &chosen[key]).collect()
    }

    fn appended(
        &self,
        chosen: &IndexMap<FunctionKey, BlocksByPrefix>,
        fresh: Option<&Pieces>,
    ) -> Vec<u8> {
        let functions = self.in_output_order(chosen, fresh);
        let runs = &self.skeleton.plan.runs;
        let named: NamedLists = runs.iter().map(|run| run.prefixes().to_vec()).collect();
        let lists = Lists::new(&named, self.skeleton.style);
        let rows = (0..functions.len()).map(RowId::new);
        let with_prefixes = |row: RowId| {
            let names = functions[row.index()].keys();
            let prefixes = names.filter_map(|name| lists.names.position(|own| own == name));
            (row, prefixes.collect())
        };
        let blocks = AppendedBlocks {
            lists: &lists,
            printed: runs.iter().map(|_| rows.clone().collect()).collect(),
            readers: runs.indices().collect(),
            prefixes: rows.map(with_prefixes).collect(),
        };
        let separator = [self.skeleton.source.comment, self.newline()].concat();
        blocks.text(&separator, |row, prefix| {
            functions[row.index()][lists.names[prefix]].clone()
        })
    }

    /// The list that is to follow `text`: the prefixes without a block that a side or the update
    /// has listed, and those that FileCheck would reject for having no check.
    fn unused_list(
        &self,
        text: &[u8],
        chosen: &IndexMap<FunctionKey, BlocksByPrefix>,
        fresh: Option<&Pieces>,
    ) -> String {
        let test = self.skeleton;
        if !pieces::has_one_check_file(test) {
            return String::new();
        }
        let text = text.to_str_lossy();
        let checks = text.lines().filter_map(CheckLine::parse);
        let with_checks: HashSet<&str> = checks.map(|check| check.prefix).collect();
        let was_listed = |prefix: &str| {
            let sides = &self.versions[1..];
            sides.iter().any(|side| side.lists_as_unused(prefix))
                || fresh.is_some_and(|fresh| fresh.unused.contains(prefix))
        };
        let mut listed: BTreeSet<&str> = test.all_prefixes().filter(|p| was_listed(p)).collect();
        for run in &test.plan.runs {
            let lists_unused = run.style.habits().lists_unused_prefixes
                || !run.file_check.has_flag("allow-unused-prefixes");
            let is_needed = |prefix| {
                lists_unused && !test.options.no_unused_list && !with_checks.contains(prefix)
            };
            let prefixes = run.prefixes().iter().map(String::as_str);
            listed.extend(prefixes.filter(|prefix| is_needed(*prefix)));
        }
        for prefix in chosen.values().flat_map(BlocksByPrefix::keys) {
            listed.remove(prefix.as_str());
        }
        unused::list_text(test.source.comment, &listed, true)
    }
}
