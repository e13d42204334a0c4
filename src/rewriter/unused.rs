//! The list of prefixes that got no block, which keeps FileCheck from rejecting them.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use indexmap::IndexMap;

use super::merge::{Choice, Lists};
use super::table::Table;
use crate::plan::test::Test;
use crate::scrubber::Kind;
use crate::testfile::check_line::CheckLine;
use crate::testfile::edit::Edit;
use crate::testfile::{Style, blocks, note};

/// The prefixes among `wanted` that have a check in the lines that stay.
fn surviving<'a>(
    test: &Test,
    edit: &Edit,
    lines: Range<usize>,
    wanted: &BTreeSet<&'a str>,
) -> HashSet<&'a str> {
    let kept = lines
        .filter(|&index| !wanted.is_empty() && (!edit.is_dropped(index) || edit.is_moved(index)));
    let checks = kept.filter_map(|index| {
        CheckLine::find(&test.source.lines[index], |prefix| wanted.contains(prefix))
    });
    checks
        .filter_map(|check| wanted.get(check.prefix).copied())
        .collect()
}

/// Assembly style writes the list afresh. MIR style keeps it, less the prefixes that left the RUN lines.
fn drop_old(test: &Test, lists: &Lists, list: Range<usize>, edit: &mut Edit) {
    for index in list.clone().skip(1) {
        let Some(stub) = test.source.check(index) else {
            continue;
        };
        let is_listed = lists.names.contains(stub.prefix);
        let serves_other = !is_listed
            && test
                .plan
                .others
                .iter()
                .any(|file_check| file_check.lists(stub.prefix));
        let is_retired = !is_listed && test.manages(stub.prefix, index);
        if !serves_other && (test.style == Style::Asm || is_retired) {
            edit.drop(index);
        }
    }
    if list.clone().skip(1).all(|index| edit.is_dropped(index)) {
        edit.drop(list.start);
        let rest = list.end..test.source.len();
        if test.style == Style::Asm
            && test.source.lines[rest.clone()]
                .iter()
                .all(|line| line.is_empty())
        {
            rest.for_each(|index| edit.drop(index));
        }
    }
}

pub fn update(test: &Test, table: &Table, lists: &Lists, choices: &[Choice], edit: &mut Edit) {
    let old_lists = blocks::unused_lists(&test.source);
    old_lists
        .iter()
        .for_each(|list| drop_old(test, lists, list.clone(), edit));
    if test.options.no_unused_list {
        return;
    }
    let mut has_block = HashSet::new();
    for (row, choice) in table.rows.iter().zip(choices) {
        for block in &choice.blocks {
            has_block.extend(
                lists
                    .viewers(block.prefix, &row.views)
                    .map(|run| (run, block.prefix)),
            );
        }
    }
    // For each check file: the prefixes to list in any case, and those to list if they have no check at all.
    let mut by_file: IndexMap<Range<usize>, [BTreeSet<&str>; 2]> = IndexMap::new();
    for (index, run) in test.plan.runs.iter().enumerate() {
        let [always, if_needed] = by_file.entry(run.check_lines()).or_default();
        let unused = lists.by_run[index]
            .iter()
            .filter(|&&prefix| !has_block.contains(&(index, prefix)));
        let unused = unused.map(|&prefix| lists.names[prefix]);
        if test.style == Style::Asm && run.kind != Kind::Mir && test.only_function.is_none() {
            always.extend(unused);
        } else if !run.file_check.has_flag("allow-unused-prefixes") {
            if_needed.extend(unused);
        }
    }
    let comment = test.source.comment;
    for (lines, [mut listed, if_needed]) in by_file {
        let has_checks = surviving(test, edit, lines.clone(), &if_needed);
        listed.extend(
            if_needed
                .iter()
                .filter(|prefix| !has_checks.contains(*prefix)),
        );
        if listed.is_empty() {
            continue;
        }
        let stubs: String = listed
            .iter()
            .map(|prefix| format!("{comment} {prefix}: {{{{.*}}}}\n"))
            .collect();
        match old_lists
            .iter()
            .rfind(|list| lines.contains(&list.start) && !edit.is_dropped(list.start))
        {
            Some(list) => edit.insert(list.end, stubs),
            None => edit.insert(
                lines.end,
                format!("{comment}{comment} {}\n{stubs}", note::UNUSED_LIST),
            ),
        }
    }
}
