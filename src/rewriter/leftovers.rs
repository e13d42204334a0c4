//! Warns of hand-written checks that an update drops, and of checks that nothing reads.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::table::Table;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, comma_list, count};
use crate::testfile::Style;
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::edit::Edit;

fn words(pattern: &str) -> String {
    pattern
        .split_ascii_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Whether no updater would have written this line.
fn looks_hand_written(test: &Test, check: &CheckLine) -> bool {
    let is_padded = || check.pattern.starts_with("  ") || check.pattern.starts_with("{{");
    match check.directive {
        Directive::Not | Directive::Dag | Directive::Count => true,
        Directive::Label | Directive::Empty => false,
        Directive::Same => !check.pattern.trim_ascii_start().starts_with("{{^}}"),
        _ if check.is_literal || test.ownership.style().is_none() => true,
        _ => test.style == Style::Asm && !is_padded(),
    }
}

/// `earlier` marks the lines that were dropped, and accounted for, before the blocks were placed.
pub fn dropped_hand_written(
    test: &Test,
    table: &Table,
    edit: &Edit,
    earlier: &[bool],
) -> Option<Diagnostic> {
    let mut is_exempt = earlier.to_vec();
    // Without a note, even a block in our layout may be someone's own work.
    for block in test
        .blocks
        .iter()
        .filter(|block| block.is_generated && test.ownership.style().is_some())
    {
        is_exempt[block.lines.clone()].fill(true);
    }
    let candidates =
        (0..test.source.len()).filter(|&index| edit.is_dropped(index) && !is_exempt[index]);
    let candidates = candidates.filter_map(|index| Some((index, test.source.check(index)?)));
    let mut dropped: Vec<_> = candidates
        .filter(|(_, check)| !check.is_stub() && looks_hand_written(test, check))
        .collect();
    // A line that comes back word for word is no loss.
    let mut written: (Option<&str>, HashSet<String>) = (None, HashSet::new());
    dropped.retain(|(index, check)| {
        let Some(function) = test.outline.function_at(*index) else {
            return true;
        };
        if written.0 != Some(&function.name) {
            let emitted = table
                .outputs
                .iter()
                .filter_map(|output| output.functions.get(&function.name));
            let texts = emitted.flat_map(|emitted| {
                emitted
                    .body
                    .checks
                    .iter()
                    .map(|check| &check.text)
                    .chain(emitted.exact.iter().map(|(_, text)| text))
            });
            written = (
                Some(&function.name),
                texts.map(|text| words(text)).collect(),
            );
        }
        !matches!(check.directive, Directive::Plain | Directive::Next)
            || !written.1.contains(&words(check.pattern))
    });
    let first = dropped.first()?.0 + 1;
    let details = dropped
        .iter()
        .map(|(index, _)| format!("line {}: {}", index + 1, test.source.lines[*index].trim()));
    let warning = Diagnostic::warning(format!(
        "the update drops {}",
        count(dropped.len(), "hand-written check")
    ));
    Some(
        warning.at(first).details(details).help(
            "to keep such checks, put them between `UTC_ARGS: --disable` and `--enable` lines",
        ),
    )
}

/// Checks whose prefix no RUN line uses. `PREFIX:` alone could be prose, so it takes a suffix to tell.
pub fn unknown_prefixes(test: &Test, edit: &Edit) -> Option<Diagnostic> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let mut known: HashSet<&str> = test
        .script
        .all_text
        .split(|c| !is_word(c))
        .chain(test.managed_prefixes())
        .collect();
    known.extend(
        test.plan
            .others
            .iter()
            .flat_map(|file_check| &file_check.prefixes)
            .map(String::as_str),
    );
    let mut unknown: IndexMap<&str, usize> = IndexMap::new();
    for index in (0..test.source.len()).filter(|&index| !edit.is_dropped(index)) {
        let Some(check) = test.source.check(index) else {
            continue;
        };
        if (check.directive != Directive::Plain || check.prefix == "CHECK")
            && !known.contains(check.prefix)
        {
            unknown.entry(check.prefix).or_insert(index + 1);
        }
    }
    let line = *unknown.first()?.1;
    let warning = Diagnostic::warning(format!(
        "no RUN line uses the checks of {}",
        comma_list(unknown.keys())
    ));
    Some(
        warning
            .at(line)
            .help("delete them, or add the prefix to a RUN line"),
    )
}
