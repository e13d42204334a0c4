//! Puts the merged text and the chosen blocks together, in the layout of the rewriter.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use indexmap::IndexMap;

use super::BlockMerge;
use super::pieces::{self, APPENDED, BlocksByPrefix, FunctionKey, Pieces};
use crate::rewriter::arrangement::{self, AppendedBlocks};
use crate::rewriter::merge::{Lists, NamedLists};
use crate::rewriter::unused;
use crate::support::ids::RowId;
use crate::testfile::check_line::CheckLine;

pub struct Assembler<'a> {
    pub merge: &'a BlockMerge<'a>,
    pub blocks: IndexMap<FunctionKey, BlocksByPrefix>,
    /// The check areas that are finished. They take the place of `blocks`.
    pub areas: HashMap<&'a [u8], &'a [u8]>,
    /// The regenerated test, if there is one.
    pub fresh: Option<&'a Pieces>,
}

impl Assembler<'_> {
    pub fn text_with_unused_list(&self) -> Vec<u8> {
        let mut text = self.text();
        text.extend(
            self.unused_list(&text)
                .replace('\n', self.newline())
                .bytes(),
        );
        text
    }

    pub fn text(&self) -> Vec<u8> {
        let finished = |key: &[u8]| self.areas.get(key).map(|area| area.to_vec());
        if self.merge.skeleton.appends_blocks() {
            let area = finished(APPENDED).unwrap_or_else(|| self.appended());
            return [self.merge.text_merge.skeleton(), area].concat();
        }
        self.merge.text_merge.text.fill(|key, text| {
            let area = finished(key).or_else(|| Some(self.in_function(self.blocks.get(key)?)));
            self.function(key, text, &area.unwrap_or_default())
        })
    }

    /// Ours, theirs and the regenerated test.
    fn sources(&self) -> impl Iterator<Item = &Pieces> {
        self.merge.text_merge.versions[1..].iter().chain(self.fresh)
    }

    /// The function with this merged text and this check area.
    fn function(&self, key: &FunctionKey, text: &[u8], area: &[u8]) -> Vec<u8> {
        let bare = pieces::with_checks(text, b"");
        if area.is_empty() {
            return bare;
        }
        let mut text = text;
        for source in self.sources() {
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
        self.merge.skeleton.source.newline
    }

    fn in_function(&self, blocks: &BlocksByPrefix) -> Vec<u8> {
        let mut left = blocks.clone();
        let mut ordered = Vec::new();
        for run in &self.merge.skeleton.plan.runs {
            let read = left.extract_if(.., |prefix, _| run.file_check.lists(prefix));
            ordered.extend(read.map(|(_, block)| (run.style, block)));
        }
        arrangement::in_function(ordered, self.newline())
    }

    /// The functions in the order of llc's output. One that llc makes up stays ahead of the
    /// test's own function that it came before, or else comes last.
    fn in_output_order(&self) -> Vec<&BlocksByPrefix> {
        let mut places: HashMap<&FunctionKey, (usize, bool, usize)> = HashMap::new();
        for source in self.sources() {
            let mut next_own = usize::MAX;
            for (index, key) in source.blocks.keys().enumerate().rev() {
                let own = self.merge.merged.functions.get_index_of(key);
                next_own = own.unwrap_or(next_own);
                places.insert(key, (next_own, own.is_some(), index));
            }
        }
        let mut keys: Vec<&FunctionKey> = self.blocks.keys().collect();
        keys.sort_by_key(|key| places.get(key));
        keys.into_iter().map(|key| &self.blocks[key]).collect()
    }

    fn appended(&self) -> Vec<u8> {
        let functions = self.in_output_order();
        let runs = &self.merge.skeleton.plan.runs;
        let named: NamedLists = runs.iter().map(|run| run.prefixes().to_vec()).collect();
        let lists = Lists::new(&named, self.merge.skeleton.style);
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
        let separator = [self.merge.skeleton.source.comment, self.newline()].concat();
        blocks.text(&separator, |row, prefix| {
            functions[row.index()][lists.names[prefix]].clone()
        })
    }

    /// The list that is to follow `text`: the prefixes without a block that a side or the update
    /// has listed, and those that FileCheck would reject for having no check.
    fn unused_list(&self, text: &[u8]) -> String {
        let test = self.merge.skeleton;
        if !pieces::has_one_check_file(test) {
            return String::new();
        }
        let text = text.to_str_lossy();
        let checks = text.lines().filter_map(CheckLine::parse);
        let with_checks: HashSet<&str> = checks.map(|check| check.prefix).collect();
        let was_listed = |prefix: &str| {
            let sides = &self.merge.versions[1..];
            sides.iter().any(|side| side.lists_as_unused(prefix))
                || self
                    .fresh
                    .is_some_and(|fresh| fresh.unused.contains(prefix))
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
        for prefix in self.blocks.values().flat_map(BlocksByPrefix::keys) {
            listed.remove(prefix.as_str());
        }
        unused::list_text(test.source.comment, &listed, true)
    }
}
