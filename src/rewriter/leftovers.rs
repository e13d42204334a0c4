//! Warns of hand-written checks that an update drops, and of checks that nothing reads.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::table::Table;
use crate::lit::tokens;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, comma_list, count};
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::edit::Edit;

/// A pattern with single spaces between its words.
pub(super) fn words(pattern: &str) -> String {
    pattern
        .split_ascii_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Whether an updater could have written this line.
fn has_generated_form(test: &Test, check: &CheckLine) -> bool {
    let is_padded = check.pattern.starts_with("  ") || check.pattern.starts_with("{{");
    match check.directive {
        Directive::Not | Directive::Dag | Directive::Count => false,
        Directive::Label | Directive::Empty => true,
        Directive::Same => check.pattern.trim_ascii_start().starts_with("{{^}}"),
        Directive::Plain | Directive::Next => {
            !check.is_literal && (is_padded || !test.style.habits().pads_checks)
        }
    }
}

/// Whether this line may be someone's own work. Without our note, any line of code may.
pub fn looks_hand_written(test: &Test, check: &CheckLine) -> bool {
    let is_code = matches!(check.directive, Directive::Plain | Directive::Next);
    !has_generated_form(test, check) || (is_code && !test.ownership.is_ours())
}

/// The lines that any run's block for this function would have.
fn new_lines_of(table: &Table, function: &str) -> HashSet<String> {
    let mut lines = HashSet::new();
    for emitted in table
        .outputs
        .iter()
        .filter_map(|output| output.functions.get(function))
    {
        lines.extend(emitted.body.checks.iter().map(|check| words(&check.text)));
        lines.extend(emitted.exact.iter().map(|(_, text)| words(text)));
    }
    lines
}

/// The lines that `decided` drops were accounted for before the blocks were placed.
pub fn dropped_hand_written(
    test: &Test,
    table: &Table,
    edit: &Edit,
    decided: &Edit,
) -> Option<Diagnostic> {
    let source = &test.source;
    let mut is_generated = source.per_line(false);
    for line in test.generated_blocks().flat_map(|block| block.lines) {
        is_generated[line] = true;
    }
    let mut new_lines: HashMap<&str, HashSet<String>> = HashMap::new();
    let mut lost: Vec<LineId> = Vec::new();
    for line in source.all() {
        if !edit.is_dropped(line) || decided.is_dropped(line) || is_generated[line] {
            continue;
        }
        let Some(check) = source.check(line) else {
            continue;
        };
        if check.is_stub() || !looks_hand_written(test, &check) {
            continue;
        }
        // A line that comes back word for word is no loss.
        if matches!(check.directive, Directive::Plain | Directive::Next)
            && let Some(function) = test.outline.function_at(line)
        {
            let name = function.name.as_str();
            let written = new_lines
                .entry(name)
                .or_insert_with(|| new_lines_of(table, name));
            if written.contains(&words(check.pattern)) {
                continue;
            }
        }
        lost.push(line);
    }
    describe_dropped(test, &lost)
}

pub(super) fn describe_dropped(test: &Test, lost: &[LineId]) -> Option<Diagnostic> {
    let source = &test.source;
    let first = *lost.first()?;
    let quote = |&line: &LineId| format!("line {}: {}", line.number(), source.text(line).trim());
    // Without our note, a block in an updater's layout may be anyone's.
    let blocks = test
        .blocks
        .iter()
        .filter(|block| block.is_generated || block.starts_as_generated);
    let in_blocks: HashSet<LineId> = blocks.flat_map(|block| block.lines).collect();
    let may_be_generated = |&line: &LineId| {
        in_blocks.contains(&line)
            && source
                .check(line)
                .is_some_and(|check| has_generated_form(test, &check))
    };
    let noun = if lost.iter().any(may_be_generated) {
        "old check"
    } else {
        "hand-written check"
    };
    let message = format!("the update drops {}", count(lost.len(), noun));
    let help = "to keep such checks, put them between `UTC_ARGS: --disable` and `--enable` lines";
    Some(
        Diagnostic::warning(message)
            .at(first)
            .details(lost.iter().map(quote))
            .help(help),
    )
}

/// Checks whose prefix no RUN line uses.
pub fn unknown_prefixes(test: &Test, edit: &Edit) -> Option<Diagnostic> {
    let mentioned = tokens::names(&test.script.all_text);
    let mut known: HashSet<&str> = mentioned.iter().map(String::as_str).collect();
    known.extend(test.all_prefixes());
    let mut unknown: IndexMap<&str, LineId> = IndexMap::new();
    for line in test
        .source
        .all()
        .iter()
        .filter(|&line| !edit.is_dropped(line))
    {
        let Some(check) = test.source.check(line) else {
            continue;
        };
        // `PREFIX:` alone could be prose, so it takes a suffix to tell.
        let is_surely_check = check.directive != Directive::Plain || check.prefix == "CHECK";
        if is_surely_check && !known.contains(check.prefix) {
            unknown.entry(check.prefix).or_insert(line);
        }
    }
    let (_, &first) = unknown.first()?;
    let message = format!(
        "no RUN line uses the checks of {}",
        comma_list(unknown.keys())
    );
    let help = "delete them, or add the prefix to a RUN line";
    Some(Diagnostic::warning(message).at(first).help(help))
}
