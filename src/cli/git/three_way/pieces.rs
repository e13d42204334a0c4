//! One version of a test, taken apart into a frame, functions and blocks.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use index_vec::IndexVec;
use indexmap::IndexMap;

use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::leftovers::looks_hand_written;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::{Directive, comment_text, is_separator};
use crate::testfile::{ir, note};

/// Lines that stand for a function, and for its blocks. No test holds this control character.
pub const FUNCTION: &[u8] = b"\x01function ";
const CHECKS: &[u8] = b"\x01checks\n";

/// The line that stands for a function in the frame.
pub type Key = Vec<u8>;
/// The lines of each prefix of one function, in the order of the file.
pub type Blocks = IndexMap<String, Vec<u8>>;
/// Check lines, by their function's name, their directive and their pattern.
pub type ChecksByContent = IndexMap<(String, Directive, String), Vec<String>>;

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// With one `CHECKS` line in place of its blocks.
    pub text: Vec<u8>,
    /// With its blocks, as it was written.
    pub whole: Vec<u8>,
    pub lines: Option<Lines>,
    /// Whether an update writes blocks for it.
    pub takes_blocks: bool,
}

/// A managed run, in a form that can be compared between versions.
pub struct Run {
    /// All that decides its output, but for the functions.
    pub command: String,
    pub prefixes: Vec<String>,
}

#[derive(Default)]
pub struct Pieces {
    /// What stands outside functions, with a `FUNCTION` line for each.
    pub frame: Vec<u8>,
    pub functions: IndexMap<Key, Function>,
    /// With appended blocks, some are for functions that only llc's output has.
    pub blocks: IndexMap<Key, Blocks>,
    /// The prefixes in the list of unused ones, if that is not left in the frame.
    pub unused: BTreeSet<String>,
    pub runs: Vec<Run>,
    pub hand_written: ChecksByContent,
    pub newline: &'static str,
}

/// A function's text with these lines as its blocks.
pub fn with_checks(text: &[u8], checks: &[u8]) -> Vec<u8> {
    let Some((above, below)) = text.split_once_str(CHECKS) else {
        return text.to_vec();
    };
    [above, checks, &below.replace(CHECKS, "")].concat()
}

pub fn has_place_for_checks(text: &[u8]) -> bool {
    text.contains_str(CHECKS)
}

/// The lines of a function's text that llc reads.
pub fn code(text: &[u8]) -> Vec<&[u8]> {
    let is_code = |line: &&[u8]| {
        !line.is_empty()
            && !line.starts_with(b"\x01")
            && comment_text(&line.to_str_lossy()).is_none()
    };
    text.lines()
        .map(<[u8]>::trim_ascii)
        .filter(is_code)
        .collect()
}

/// Whether every FileCheck reads the whole file, rather than a part that `split-file` cuts out.
pub fn has_one_check_file(test: &Test) -> bool {
    let reads_all = |run: &ManagedRun| run.check_lines() == test.source.all();
    test.plan.runs.iter().all(reads_all)
}

fn key(kind: &str, name: &str, occurrence: usize) -> Key {
    [
        FUNCTION,
        format!("{kind} {name:?} {occurrence}\n").as_bytes(),
    ]
    .concat()
}

/// The managed checks on the lines that pass `is_wanted`, whatever their prefix.
pub fn checks_by_content(test: &Test, is_wanted: impl Fn(LineId) -> bool) -> ChecksByContent {
    let mut checks = ChecksByContent::new();
    let mut label = "";
    let mut blocks = test.blocks.iter().peekable();
    for line in test.source.all() {
        if let Some(block) = blocks.next_if(|block| block.lines.start == line) {
            label = &block.function;
        }
        if let Some(check) = test.managed_check(line).filter(|_| is_wanted(line)) {
            let name = test.outline.function_at(line).map_or(label, |f| &f.name);
            let pattern = check.pattern.trim_ascii().to_owned();
            let lines = checks.entry((name.to_owned(), check.directive, pattern));
            lines
                .or_default()
                .push(test.source.text(line).trim().to_owned());
        }
    }
    checks
}

/// The hand-written checks among those that `owners` gives to a block.
fn hand_written(test: &Test, owners: &IndexVec<LineId, Option<Key>>) -> ChecksByContent {
    let is_hand_written = |line: LineId| {
        let Some(check) = test.source.check(line).filter(|_| owners[line].is_some()) else {
            return false;
        };
        // Without padding to tell by, a generated block has one loose check, below its label.
        let above = test.source.check(line.previous());
        let is_loose = check.directive == Directive::Plain
            && !test.style.habits().pads_checks
            && above.is_none_or(|above| above.directive != Directive::Label);
        is_loose || looks_hand_written(test, &check)
    };
    checks_by_content(test, is_hand_written)
}

fn runs(test: &Test) -> Vec<Run> {
    let options = (test.options.utc_args(), test.options.own_args());
    let mut runs = Vec::new();
    for run in &test.plan.runs {
        let run_lines = &test.script.run_lines.raw;
        let begun = run_lines.partition_point(|line| line.lines.start <= run.line());
        let written = run_lines[..begun].last().map_or("", |line| &line.written);
        let feed = written.split("FileCheck").next().unwrap_or_default();
        let feed: Vec<&str> = feed.split_whitespace().collect();
        let args: Vec<&str> = run.llc.args.iter().map(|word| &*word.text).collect();
        runs.push(Run {
            command: format!("{:?}", (feed, args, &run.triple, &options)),
            prefixes: run.prefixes().to_vec(),
        });
    }
    runs
}

/// The functions without their text, in order. Those in a MIR test's IR count too.
fn find_functions(test: &Test) -> IndexMap<Key, Function> {
    let mut found = Vec::new();
    for function in &test.outline.functions {
        found.push(("own", function.clone(), test.scope.updates(function)));
    }
    for &document in &test.outline.other_documents {
        for function in ir::functions(&test.source, document) {
            found.push(("module", function, false));
        }
    }
    found.sort_by_key(|(_, function, _)| function.lines.start);
    let mut occurrences: HashMap<Key, usize> = HashMap::new();
    let mut functions = IndexMap::new();
    for (kind, function, takes_blocks) in found {
        let occurrence = occurrences.entry(key(kind, &function.name, 0)).or_default();
        let key = key(kind, &function.name, *occurrence);
        *occurrence += 1;
        let piece = Function {
            name: function.name,
            lines: Some(function.lines),
            takes_blocks,
            ..Function::default()
        };
        functions.insert(key, piece);
    }
    functions
}

/// For each line, the function whose block it belongs to. That takes in the separators.
fn block_owners(test: &Test, functions: &IndexMap<Key, Function>) -> IndexVec<LineId, Option<Key>> {
    let source = &test.source;
    let mut owners = source.per_line(None);
    let is_replaced = |line| test.managed_check(line).is_some() && test.regenerates(line);
    if test.appends_blocks() {
        let mut last_of_prefix = HashMap::new();
        let mut blocks = test.blocks.iter().peekable();
        for line in source.all() {
            if let Some(block) = blocks.next_if(|block| block.lines.start == line) {
                last_of_prefix.insert(&*block.prefix, key("own", &block.function, 0));
            }
            if let Some(check) = source.check(line).filter(|check| !check.is_stub())
                && is_replaced(line)
            {
                owners[line] = last_of_prefix.get(check.prefix).cloned();
            }
        }
    } else {
        for (key, function) in functions {
            for line in function.lines.into_iter().flatten() {
                owners[line] = is_replaced(line).then(|| key.clone());
            }
        }
        // The blocks of functions that only llc's MIR has are merged as text.
        for block in test.blocks.iter().filter(|block| block.is_added) {
            for line in block.lines {
                owners[line] = None;
            }
        }
    }
    let separates = |line| is_separator(source.text(line)) || source.text(line) == source.comment;
    for line in source.all().iter().filter(|&line| separates(line)) {
        owners[line] = owners[line.previous()].clone();
    }
    if test.appends_blocks() {
        for line in source.all().iter().rev().filter(|&line| separates(line)) {
            owners[line] = owners[line]
                .take()
                .or(owners.get(line + 1).cloned().flatten());
        }
    }
    owners
}

impl Pieces {
    pub fn of(test: &Test) -> Result<Self> {
        let source = &test.source;
        let mut pieces = Pieces {
            functions: find_functions(test),
            runs: runs(test),
            newline: source.newline,
            ..Pieces::default()
        };
        let mut listed = HashSet::new();
        if has_one_check_file(test) {
            listed.extend(note::unused_lists(source).into_iter().flatten());
        } else if test.appends_blocks() {
            let cause = "blocks that are appended to the parts of a split file cannot be merged";
            return Err(Diagnostic::error(cause).help("resolve the conflicts by hand"));
        }
        let owners = block_owners(test, &pieces.functions);
        pieces.hand_written = hand_written(test, &owners);
        let mut holders = source.per_line(None);
        for (index, function) in pieces.functions.values().enumerate() {
            for line in function.lines.into_iter().flatten() {
                holders[line] = Some(index);
            }
        }
        for (line, bytes) in source
            .all()
            .iter()
            .zip(source.bytes.lines_with_terminator())
        {
            let prefix = source.check(line).map(|check| check.prefix.to_owned());
            if listed.contains(&line) {
                pieces
                    .unused
                    .extend(prefix.filter(|_| !note::is_unused_list_header(source.text(line))));
                continue;
            }
            let mut bytes = bytes.to_vec();
            if !bytes.ends_with(b"\n") {
                bytes.extend(source.newline.bytes());
            }
            if let Some((key, prefix)) = owners[line].clone().zip(prefix) {
                let blocks = pieces.blocks.entry(key).or_default();
                blocks.entry(prefix).or_default().extend(&bytes);
            }
            let is_block = owners[line].is_some();
            if !(is_block && test.appends_blocks()) {
                pieces.push(holders[line], &bytes, is_block);
            }
        }
        Ok(pieces)
    }

    /// Adds a line to the function with this index, or to the frame.
    fn push(&mut self, holder: Option<usize>, line: &[u8], is_block: bool) {
        let Some((key, function)) = holder.and_then(|index| self.functions.get_index_mut(index))
        else {
            self.frame.extend(line);
            return;
        };
        if function.whole.is_empty() {
            self.frame.extend(key);
        }
        function.whole.extend(line);
        if !is_block {
            function.text.extend(line);
        } else if !has_place_for_checks(&function.text) {
            function.text.extend(CHECKS);
        }
    }
}
