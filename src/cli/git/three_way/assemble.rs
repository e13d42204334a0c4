//! Puts the merged text and the chosen blocks together, laid out as an update would.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use indexmap::{IndexMap, IndexSet};

use super::Draft;
use super::blocks::{self, Choice, Version};
use super::pieces::{self, Blocks, Key, Pieces};
use crate::plan::test::Test;
use crate::support::diagnostic::Result;
use crate::support::ids::Lines;
use crate::testfile::check_line::CheckLine;
use crate::testfile::note;

/// Where each block of a merge comes from.
pub struct Choices<'a> {
    draft: &'a Draft,
    skeleton: &'a Test<'a>,
    merged: &'a Pieces,
    versions: [Version<'a>; 3],
    by_function: IndexMap<Key, Choice>,
}

impl<'a> Choices<'a> {
    /// `merged` is `skeleton`, taken apart.
    pub fn new(draft: &'a Draft, skeleton: &'a Test, merged: &'a Pieces) -> Self {
        let versions = draft.versions.each_ref();
        let versions = versions.map(|pieces| Version::new(pieces, &merged.runs));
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
        let sides = &draft.versions[1..];
        for key in sides.iter().flat_map(|side| side.blocks.keys()) {
            if skeleton.appends_blocks() && draft.is_generated_function(key) {
                let choice = blocks::choose(&versions, &merged.runs, key, b"");
                by_function.insert(key.clone(), choice);
            }
        }
        Choices {
            draft,
            skeleton,
            merged,
            versions,
            by_function,
        }
    }

    pub fn need_llc(&self) -> bool {
        let mut choices = self.by_function.values();
        choices.any(|choice| !choice.unserved.is_empty())
    }

    /// The text to regenerate. The functions that need llc keep their labels, so that the update
    /// refuses to lose their checks. What llc makes of the others does not matter.
    pub fn llc_input(&self) -> Vec<u8> {
        let mut labels: IndexMap<Key, Blocks> = IndexMap::new();
        for (key, choice) in &self.by_function {
            let is_due = |prefix: &str| {
                let mut unserved = choice.unserved.iter();
                unserved.any(|&run| self.merged.runs[run].lists(prefix))
            };
            for (prefix, block) in self.versions[1..].iter().flat_map(|side| side.blocks(key)) {
                let label = block.lines_with_terminator().next().unwrap_or_default();
                if is_due(&prefix) && !self.draft.is_generated_function(key) {
                    labels
                        .entry(key.clone())
                        .or_default()
                        .insert(prefix, label.to_vec());
                }
            }
        }
        self.write(&labels, None)
    }

    /// The merged test. `fresh` is the regenerated `llc_input`, if that was needed.
    pub fn finish(&self, fresh: Option<&Test>) -> Result<Vec<u8>> {
        let fresh = fresh.map(Pieces::of).transpose()?;
        let fresh_blocks = fresh.as_ref().map(|fresh| &fresh.blocks);
        let mut chosen: IndexMap<Key, Blocks> = IndexMap::new();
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
        let text = self.write(&chosen, fresh.as_ref());
        let list = self.unused_list(&text, &chosen, fresh.as_ref());
        Ok([text, list].concat())
    }

    /// The managed prefixes, in the order of the RUN lines and with their repeats.
    fn prefixes(&self) -> impl Iterator<Item = &String> {
        self.merged.runs.iter().flat_map(|run| &run.prefixes)
    }

    fn write(&self, chosen: &IndexMap<Key, Blocks>, fresh: Option<&Pieces>) -> Vec<u8> {
        let none = Blocks::new();
        if self.skeleton.appends_blocks() {
            let text = self.draft.skeleton();
            return [text, self.appended(chosen, fresh)].concat();
        }
        self.draft
            .text
            .fill(|key, text| self.function(key, text, chosen.get(key).unwrap_or(&none), fresh))
    }

    fn function(&self, key: &Key, text: &[u8], blocks: &Blocks, fresh: Option<&Pieces>) -> Vec<u8> {
        let bare = pieces::with_checks(text, b"");
        if blocks.is_empty() {
            return bare;
        }
        let mut text = text;
        for source in self.draft.versions[1..].iter().chain(fresh) {
            let Some(function) = source.functions.get(key) else {
                continue;
            };
            let has_text = pieces::with_checks(&function.text, b"") == bare;
            if has_text && source.blocks.get(key) == Some(blocks) {
                return function.whole.clone();
            }
        }
        if !pieces::has_place_for_checks(text) {
            let regenerated = fresh.and_then(|fresh| fresh.functions.get(key));
            text = regenerated.map_or(text, |function| &function.text);
        }
        let mut ordered: Vec<(&String, &Vec<u8>)> = blocks.iter().collect();
        let runs = &self.merged.runs;
        ordered.sort_by_key(|(prefix, _)| runs.iter().position(|run| run.lists(prefix)));
        let first = ordered[0].1;
        let indentation = &first[..first.len() - first.trim_ascii_start().len()];
        let separator = [indentation, b";", self.newline().as_bytes()].concat();
        let checks = bstr::join(separator, ordered.iter().map(|(_, block)| block));
        if pieces::has_place_for_checks(text) {
            return pieces::with_checks(text, &checks);
        }
        // The side whose text this is had no block. Anywhere in the function will do for FileCheck.
        let lines: Vec<&[u8]> = text.lines_with_terminator().collect();
        let (above, last) = lines.split_at(lines.len().saturating_sub(1));
        [above.concat(), checks, last.concat()].concat()
    }

    fn newline(&self) -> &'static str {
        self.draft.versions[1].newline
    }

    /// The functions in the order of llc's output. One that llc makes up stays ahead of the
    /// test's own function that it came before, or else comes last.
    fn in_output_order<'b>(
        &self,
        chosen: &'b IndexMap<Key, Blocks>,
        fresh: Option<&Pieces>,
    ) -> Vec<&'b Blocks> {
        let mut places: HashMap<&Key, (usize, bool, usize)> = HashMap::new();
        for source in self.draft.versions[1..].iter().chain(fresh) {
            let mut next_own = usize::MAX;
            for (index, key) in source.blocks.keys().enumerate().rev() {
                let own = self.merged.functions.get_index_of(key);
                next_own = own.unwrap_or(next_own);
                places.insert(key, (next_own, own.is_some(), index));
            }
        }
        let mut keys: Vec<&Key> = chosen.keys().collect();
        keys.sort_by_key(|key| places.get(key));
        keys.into_iter().map(|key| &chosen[key]).collect()
    }

    /// The blocks for the end of the file. See `rewriter::appended` for their order.
    fn appended(&self, chosen: &IndexMap<Key, Blocks>, fresh: Option<&Pieces>) -> Vec<u8> {
        let functions = self.in_output_order(chosen, fresh);
        let mut slots: Vec<Option<(usize, &String)>> = Vec::new();
        let mut written = HashSet::new();
        for prefix in self.prefixes() {
            for (index, blocks) in functions.iter().enumerate() {
                if !blocks.contains_key(prefix) {
                    slots.push(None);
                } else if written.insert((index, prefix)) {
                    slots.push(Some((index, prefix)));
                }
            }
        }
        let is_in_order = self.merged.runs.iter().all(|run| {
            let read = slots
                .iter()
                .flatten()
                .filter(|(_, prefix)| run.lists(prefix));
            read.map(|(index, _)| index).is_sorted()
        });
        if !is_in_order {
            slots.retain(Option::is_some);
            slots.sort_by_key(|slot| slot.map(|(index, _)| index));
        }
        let mut text = Vec::new();
        for slot in slots {
            if !text.is_empty() {
                text.extend(
                    [self.skeleton.source.comment, self.newline()]
                        .concat()
                        .bytes(),
                );
            }
            if let Some((index, prefix)) = slot {
                text.extend(&functions[index][prefix]);
            }
        }
        text
    }

    /// The list of unused prefixes that is to follow `text`.
    fn unused_list(
        &self,
        text: &[u8],
        chosen: &IndexMap<Key, Blocks>,
        fresh: Option<&Pieces>,
    ) -> Vec<u8> {
        let test = self.skeleton;
        if !pieces::has_one_check_file(test) {
            return Vec::new();
        }
        let with_blocks: HashSet<&str> = chosen
            .values()
            .flat_map(Blocks::keys)
            .map(String::as_str)
            .collect();
        let mut with_checks = IndexSet::new();
        for line in text.to_str_lossy().lines() {
            with_checks.extend(CheckLine::parse(line).map(|check| check.prefix.to_owned()));
        }
        let is_demanded = |prefix: &str| {
            let mut runs = test.plan.runs.iter();
            let is_demanded = runs.any(|run| {
                let always = run.style.habits().lists_unused_prefixes;
                run.file_check.lists(prefix)
                    && (always || !run.file_check.has_flag("allow-unused-prefixes"))
            });
            is_demanded && !test.options.no_unused_list && !with_checks.contains(prefix)
        };
        let was_listed = |prefix: &str| {
            self.versions[1..]
                .iter()
                .any(|side| side.lists_as_unused(prefix))
                || fresh.is_some_and(|fresh| fresh.unused.contains(prefix))
        };
        let listed: BTreeSet<&str> = test
            .all_prefixes()
            .filter(|prefix| !with_blocks.contains(prefix))
            .filter(|prefix| was_listed(prefix) || is_demanded(prefix))
            .collect();
        if listed.is_empty() {
            return Vec::new();
        }
        let (comment, newline) = (test.source.comment, self.newline());
        let mut list = format!("{comment}{comment} {}{newline}", note::UNUSED_LIST);
        for prefix in listed {
            list.extend([comment, " ", prefix, ": {{.*}}", newline]);
        }
        list.into_bytes()
    }
}
