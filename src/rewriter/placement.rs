//! Drops the old checks inside each function and puts the new blocks there.

use std::ops::{Range, RangeInclusive};

use super::layout::Layout;
use super::merge::Choice;
use super::table::Table;
use crate::plan::test::Test;
use crate::testfile::check_line::is_separator;
use crate::testfile::edit::Edit;
use crate::testfile::outline::{Form, Function};
use crate::testfile::{Style, yaml};
use regex::regex;

/// Drops the managed checks and separators among these lines.
pub fn drop_checks(test: &Test, lines: Range<usize>, edit: &mut Edit) {
    for index in lines.filter(|&index| test.enabled[index]) {
        let line = &test.source.lines[index];
        let ends_globals = test.style == Style::Asm && line.trim_ascii_start() == ";.";
        if is_separator(line) || ends_globals || test.managed_check(index).is_some() {
            edit.drop(index);
        }
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_ascii_start().starts_with(';')
}

/// The first line after the header that is enabled and that `is_leading` does not take.
fn after_leading(
    test: &Test,
    function: &Function,
    is_leading: impl Fn(usize) -> bool,
) -> Option<usize> {
    let end = function.lines.end;
    let found = (function.header + 1..end).find(|&index| test.enabled[index] && !is_leading(index));
    found.or(test.enabled[end - 1].then_some(end))
}

/// Assembly style keeps leading comments, lone `;` included, and drops leading blank lines.
fn clear_assembly(
    test: &Test,
    function: &Function,
    has_blocks: bool,
    edit: &mut Edit,
) -> Option<usize> {
    let lines = &test.source.lines;
    let is_text = |index: usize| lines[index].is_empty() || is_comment(&lines[index]);
    let place = after_leading(test, function, |index| {
        is_text(index) && test.managed_check(index).is_none()
    })?;
    // With no block to end them, the leading lines of the next update would reach further.
    let leading_end = if has_blocks {
        place
    } else {
        after_leading(test, function, is_text)?
    };
    for index in (function.header + 1..leading_end)
        .filter(|&index| test.enabled[index] && lines[index].is_empty())
    {
        edit.drop(index);
    }
    drop_checks(test, function.lines.start..function.header, edit);
    drop_checks(test, place..function.lines.end, edit);
    Some(place)
}

fn clear_mir(test: &Test, function: &Function, edit: &mut Edit) -> Option<usize> {
    drop_checks(test, function.lines.clone(), edit);
    after_leading(test, function, |index| {
        let line = &test.source.lines[index];
        let is_property = || regex!(r"^ +[a-z]+:( |$)").is_match(line);
        match function.form {
            Form::Yaml {
                single_block: false,
            } => false,
            _ if line.is_empty() || is_comment(line) => true,
            Form::Yaml { .. } => yaml::is_block_label(line) || is_property(),
            _ => false,
        }
    })
}

/// The indentations that keep YAML whole for checks before line `place`. `opening` is the line with the `|`.
fn yaml_indents(
    test: &Test,
    opening: usize,
    function: &Function,
    place: usize,
    edit: &Edit,
) -> RangeInclusive<usize> {
    let lines = &test.source.lines;
    let indent = |index: usize| yaml::indentation(&lines[index]);
    let stays = |&index: &usize| !edit.is_dropped(index) && !lines[index].is_empty();
    // The first line sets the least indentation of all others.
    match (opening + 1..place).find(stays) {
        Some(first) => indent(first)..=usize::MAX,
        None => {
            let text = (place..function.lines.end)
                .filter(stays)
                .map(indent)
                .take_while(|&indent| indent > 0);
            0..=text.min().unwrap_or(usize::MAX)
        }
    }
}

pub fn place(test: &Test, table: &Table, choices: &[Choice], layout: &mut Layout, edit: &mut Edit) {
    if test.only_function.is_none() && test.options.function.is_none() {
        test.outline
            .other_documents
            .iter()
            .for_each(|document| drop_checks(test, document.clone(), edit));
    }
    let modules: Vec<usize> = (0..test.source.len())
        .filter(|&index| test.source.is_mir && yaml::starts_module(&test.source.lines[index]))
        .collect();
    for (row_index, (row, choice)) in table.rows.iter().zip(choices).enumerate() {
        let Some(function) = row.function else {
            continue;
        };
        let place = match test.style {
            Style::Asm => clear_assembly(test, function, !choice.blocks.is_empty(), edit),
            _ => clear_mir(test, function, edit),
        };
        let Some(place) = place else { continue };
        let opening = match function.form {
            Form::Yaml { .. } => Some(function.header),
            _ => modules[..modules.partition_point(|&start| start < place)]
                .last()
                .copied(),
        };
        let indents = opening.map_or(0..=usize::MAX, |opening| {
            yaml_indents(test, opening, function, place, edit)
        });
        let mut lines = String::new();
        let mut previous = None;
        for &block in &choice.blocks {
            let lead = " ".repeat(
                layout
                    .indent(row_index, block)
                    .clamp(*indents.start(), *indents.end()),
            ) + ";";
            let is_mir = test.plan.runs[block.run].kind.is_mir_like();
            if let Some((previous_lead, _)) =
                previous.filter(|(_, was_mir): &(String, bool)| *was_mir == is_mir)
            {
                lines.extend([&previous_lead, "\n"]);
            }
            layout.write(row_index, block, &lead, &mut lines);
            previous = Some((lead, is_mir));
        }
        edit.insert_first(place, lines);
    }
}
