//! Drops the old checks inside each function and puts the new blocks there.

use std::ops::RangeInclusive;

use super::layout::Layout;
use super::{Selection, arrangement, generated, keeping};
use crate::support::ids::{LineId, RowId};
use crate::testfile::edit::Edit;
use crate::testfile::outline::Function;
use crate::testfile::source::Source;
use crate::testfile::yaml;

const ANY_INDENT: RangeInclusive<usize> = 0..=usize::MAX;

/// The lines that open the IR of a MIR file. With `split-file` there can be several.
fn module_starts(source: &Source) -> Vec<LineId> {
    if !source.is_mir {
        return Vec::new();
    }
    source
        .all()
        .iter()
        .filter(|&line| yaml::starts_module(source.text(line)))
        .collect()
}

/// The line with the `|` of the YAML text that holds `place`, if there is one.
fn yaml_opening(function: &Function, place: LineId, modules: &[LineId]) -> Option<LineId> {
    if function.is_yaml() {
        return Some(function.header);
    }
    modules[..modules.partition_point(|&start| start < place)]
        .last()
        .copied()
}

/// The indentations that keep YAML whole for checks before `place`.
/// The first line of a YAML text sets the least indentation of all the others.
fn yaml_indents(
    source: &Source,
    opening: LineId,
    function: &Function,
    place: LineId,
    edit: &Edit,
) -> RangeInclusive<usize> {
    let indent = |line: LineId| yaml::indentation(source.text(line));
    let stays = |&line: &LineId| !edit.is_dropped(line) && !source.text(line).is_empty();
    if let Some(first) = (opening + 1).until(place).iter().find(stays) {
        return indent(first)..=usize::MAX;
    }
    // The checks come first, so they must not stand further right than the text below them.
    let below = place
        .until(function.lines.end)
        .iter()
        .filter(stays)
        .map(indent);
    0..=below
        .take_while(|&indent| indent > 0)
        .min()
        .unwrap_or(usize::MAX)
}

fn blocks_text(
    selection: &Selection,
    row: RowId,
    indents: RangeInclusive<usize>,
    layout: &mut Layout,
) -> Vec<u8> {
    let mut blocks = Vec::new();
    for block in selection.blocks_without_spot(row) {
        let indent = layout
            .indent(row, block)
            .clamp(*indents.start(), *indents.end());
        let lead = " ".repeat(indent) + ";";
        let mut lines = String::new();
        layout.write(row, block, &lead, &mut lines);
        blocks.push((selection.test.plan.runs[block.run].style, lines));
    }
    arrangement::in_function(blocks, "\n")
}

pub fn place(selection: &Selection, mut layout: Layout, edit: &mut Edit) {
    let test = selection.test;
    let old = test.old_text();
    let updates_all = test.scope.only_function.is_none() && test.options.function.is_none();
    if updates_all && !selection.keeping.is_on {
        for &document in &test.outline.other_documents {
            edit.drop_all(old.checks_in(document));
        }
    }
    let modules = module_starts(&test.source);
    for (id, row, choice) in selection.rows() {
        let Some(function) = row.function else {
            continue;
        };
        let room = test
            .style
            .make_room(&old, function, !choice.blocks.is_empty());
        if !selection.keeping.has_row(id) {
            let goes = |&line: &LineId| !selection.keeping.keeps(line);
            edit.drop_all(room.dropped.into_iter().filter(goes));
        }
        let Some(place) = room.place else { continue };
        let indents = match yaml_opening(function, place, &modules) {
            Some(opening) => yaml_indents(&test.source, opening, function, place, edit),
            None => ANY_INDENT,
        };
        edit.insert_first(place, blocks_text(selection, id, indents, &mut layout));
    }
    generated::place(selection, &mut layout, edit);
    keeping::in_place::replace(selection, &mut layout, edit);
}
