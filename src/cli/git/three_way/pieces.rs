//! One version of a test, taken apart into a frame, functions and blocks.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use index_vec::IndexVec;
use indexmap::IndexMap;

use crate::plan::authors::Author;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::{comment_text, is_separator};
use crate::testfile::{ir, note};

/// Lines that stand for a function, and for its blocks. No test holds this control character.
pub const FUNCTION: &[u8] = b"\x01function ";
const CHECKS: &[u8] = b"\x01checks\n";

/// The line that stands for a function in the frame.
pub type FunctionKey = Vec<u8>;
/// The lines of each prefix of one function, in the order of the file.
pub type BlocksByPrefix = IndexMap<String, Vec<u8>>;

/// The key of the checks at the end of the file, under `--include-generated-funcs`.
pub const APPENDED: &[u8] = b"\x01appended";

/// The blocks of a function, or all appended ones, and the hand-written checks that touch them.
#[derive(Default)]
pub struct CheckArea {
    /// As it was written.
    pub whole: Vec<u8>,
    /// Its hand-written and edited lines, with a `CHECKS` line wherever others stand between.
    by_hand: Vec<u8>,
}

impl CheckArea {
    fn push(&mut self, line: &[u8], is_by_hand: bool) {
        self.whole.extend(line);
        if is_by_hand {
            self.by_hand.extend(line);
        } else if !self.by_hand.ends_with(CHECKS) {
            self.by_hand.extend(CHECKS);
        }
    }

    /// What people wrote here, and where. It is empty if they wrote nothing.
    pub fn by_hand(&self) -> &[u8] {
        if self.by_hand == CHECKS {
            b""
        } else {
            &self.by_hand
        }
    }
}

#[derive(Default)]
pub struct FunctionText {
    pub name: String,
    /// With one `CHECKS` line in place of its check area.
    pub text: Vec<u8>,
    /// As it was written.
    pub whole: Vec<u8>,
    pub lines: Option<Lines>,
    /// Whether an update writes blocks for it.
    pub takes_blocks: bool,
}

/// A managed run, in a form that can be compared between versions.
pub struct RunSummary {
    /// All that decides its output, but for the functions.
    pub command: String,
    pub prefixes: Vec<String>,
}

#[derive(Default)]
pub struct Pieces {
    /// What stands outside functions, with a `FUNCTION` line for each.
    pub frame: Vec<u8>,
    pub functions: IndexMap<FunctionKey, FunctionText>,
    /// With appended blocks, some are for functions that only llc's output has.
    pub blocks: IndexMap<FunctionKey, BlocksByPrefix>,
    pub areas: IndexMap<FunctionKey, CheckArea>,
    /// The prefixes in the list of unused ones, if that is not left in the frame.
    pub unused: BTreeSet<String>,
    pub runs: Vec<RunSummary>,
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

fn key(kind: &str, name: &str, occurrence: usize) -> FunctionKey {
    [
        FUNCTION,
        format!("{kind} {name:?} {occurrence}\n").as_bytes(),
    ]
    .concat()
}

pub fn runs(test: &Test) -> Vec<RunSummary> {
    let options = (test.options.utc_args(), test.options.own_args());
    let mut runs = Vec::new();
    for run in &test.plan.runs {
        let run_lines = &test.script.run_lines.raw;
        let begun = run_lines.partition_point(|line| line.lines.start <= run.line());
        let written = run_lines[..begun].last().map_or("", |line| &line.written);
        let feed = written.split("FileCheck").next().unwrap_or_default();
        let feed: Vec<&str> = feed.split_whitespace().collect();
        let args: Vec<&str> = run.llc.args.iter().map(|word| &*word.text).collect();
        runs.push(RunSummary {
            command: format!("{:?}", (feed, args, &run.triple, &options)),
            prefixes: run.prefixes().to_vec(),
        });
    }
    runs
}

/// The functions without their text, in order. Those in a MIR test's IR count too.
pub fn find_functions(test: &Test) -> IndexMap<FunctionKey, FunctionText> {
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
    let mut occurrences: HashMap<FunctionKey, usize> = HashMap::new();
    let mut functions = IndexMap::new();
    for (kind, function, takes_blocks) in found {
        let occurrence = occurrences.entry(key(kind, &function.name, 0)).or_default();
        let key = key(kind, &function.name, *occurrence);
        *occurrence += 1;
        let piece = FunctionText {
            name: function.name,
            lines: Some(function.lines),
            takes_blocks,
            ..FunctionText::default()
        };
        functions.insert(key, piece);
    }
    functions
}

/// For each line, the function that it belongs to.
type Owners = IndexVec<LineId, Option<FunctionKey>>;

/// The checks that an update may replace or move.
fn is_updated_check(test: &Test, line: LineId) -> bool {
    let check = test.managed_check(line);
    check.is_some_and(|check| !check.is_stub()) && test.regenerates(line)
}

/// For each line of a block, the function that the block is for.
fn block_owners(test: &Test, holders: &Owners) -> Owners {
    let mut owners = test.source.per_line(None);
    let (mut blocks, mut owner) = (test.blocks.iter().peekable(), None);
    for line in test.source.all() {
        match blocks.next_if(|block| block.lines.start == line) {
            // The blocks of functions that only llc's MIR has are merged as text.
            Some(block) if block.is_added => owner = None,
            Some(block) if test.appends_blocks() => owner = Some(key("own", &block.function, 0)),
            Some(_) => owner = holders[line].clone(),
            None => {}
        }
        if is_updated_check(test, line) && test.author(line) != Author::HandWritten {
            owners[line] = owner.clone();
        }
    }
    owners
}

/// The lines of the check area among these lines, with the separators.
fn area_in(test: &Test, lines: Lines, owners: &Owners) -> Vec<LineId> {
    let source = &test.source;
    let mut in_blocks = lines.iter().filter(|&line| owners[line].is_some());
    let Some(first) = in_blocks.next() else {
        return Vec::new();
    };
    let last = in_blocks.next_back().unwrap_or(first);
    let separates = |line| is_separator(source.text(line)) || source.text(line) == source.comment;
    let is_check = |&line: &LineId| is_updated_check(test, line);
    let above = lines.start.until(first).iter().rev();
    let mut area: Vec<LineId> = above.take_while(is_check).collect();
    area.reverse();
    for line in first.until(lines.end) {
        let touches = area.last() == Some(&line.previous());
        // Appended blocks move to the end, so all checks below them must move along.
        let is_within = line <= last || test.appends_blocks();
        let leads_appended =
            test.appends_blocks() && owners.get(line + 1).is_some_and(Option::is_some);
        if (is_check(&line) && (is_within || touches))
            || (separates(line) && (touches || leads_appended))
        {
            area.push(line);
        }
    }
    area
}

impl Pieces {
    pub fn of(test: &Test) -> Result<Self> {
        let source = &test.source;
        let mut pieces = Pieces {
            functions: find_functions(test),
            runs: runs(test),
            ..Pieces::default()
        };
        let mut listed = HashSet::new();
        if has_one_check_file(test) {
            listed.extend(note::unused_lists(source).into_iter().flatten());
        } else if test.appends_blocks() {
            let cause = "blocks that are appended to the parts of a split file cannot be merged";
            return Err(Diagnostic::error(cause).help("resolve the conflicts by hand"));
        }
        let mut holders = source.per_line(None);
        for (key, function) in &pieces.functions {
            for line in function.lines.into_iter().flatten() {
                holders[line] = Some(key.clone());
            }
        }
        let owners = block_owners(test, &holders);
        let mut is_in_area = source.per_line(false);
        let places = match test.appends_blocks() {
            true => vec![source.all()],
            false => pieces.functions.values().filter_map(|f| f.lines).collect(),
        };
        for line in places
            .iter()
            .flat_map(|&lines| area_in(test, lines, &owners))
        {
            is_in_area[line] = true;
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
            let is_by_hand = prefix.is_some() && test.author(line) != Author::Generated;
            if let Some((key, prefix)) = owners[line].clone().zip(prefix) {
                let blocks = pieces.blocks.entry(key).or_default();
                blocks.entry(prefix).or_default().extend(&bytes);
            }
            if is_in_area[line] && test.appends_blocks() {
                let area = pieces.areas.entry(APPENDED.to_vec()).or_default();
                area.push(&bytes, is_by_hand);
            } else if let Some(key) = &holders[line] {
                if is_in_area[line] {
                    let area = pieces.areas.entry(key.clone()).or_default();
                    area.push(&bytes, is_by_hand);
                }
                pieces.push_to_function(key, &bytes, is_in_area[line]);
            } else {
                pieces.frame.extend(bytes);
            }
        }
        Ok(pieces)
    }

    fn push_to_function(&mut self, key: &FunctionKey, line: &[u8], is_in_area: bool) {
        let function = &mut self.functions[key];
        if function.whole.is_empty() {
            self.frame.extend(key);
        }
        function.whole.extend(line);
        if !is_in_area {
            function.text.extend(line);
        } else if !has_place_for_checks(&function.text) {
            function.text.extend(CHECKS);
        }
    }
}
