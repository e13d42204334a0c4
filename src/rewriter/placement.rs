//! Drops the old checks inside each function and puts the new blocks there.

use std::ops::RangeInclusive;

use super::layout::Layout;
use super::{Selection, arrangement, generated};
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
    for &block in &selection.choices[row].blocks {
        let indent = layout
            .indent(row, block)
            .clamp(*indents.start(), *indents.end());
        let lead = " ".repeat(indent) + ";";
        let mut lines = Vec::new();
        layout.write(row, block, &lead, &mut lines);
        blocks.push((selection.test.plan.runs[block.run].style, lines));
    }
    arrangement::in_function(blocks, "\n")
}

/// Drops these old lines, but for the kept checks. `--mend` also spares the separators and blank
/// lines that do not stand between two of our checks.
pub fn drop_old(selection: &Selection, lines: Vec<LineId>, edit: &mut Edit) {
    let test = selection.test;
    let is_ours = |line: LineId| line < test.source.end() && test.managed_check(line).is_some();
    for line in lines {
        let is_between_ours = || is_ours(line.previous()) && is_ours(line + 1);
        if !edit.is_kept(line) && (!selection.kept.mends || is_ours(line) || is_between_ours()) {
            edit.drop(line);
        }
    }
}

pub fn place(selection: &Selection, mut layout: Layout, edit: &mut Edit) {
    let test = selection.test;
    let old = test.old_text();
    let updates_all = !test.scope.is_partial && test.options.function.is_none();
    if updates_all && !selection.kept.mends {
        for &document in &test.outline.other_documents {
            let mut lines = old.checks_in(document);
            lines.retain(|&line| !test.has_hand_written_check(line));
            drop_old(selection, lines, edit);
        }
    }
    let modules = module_starts(&test.source);
    for (id, row, choice) in selection.rows() {
        let is_untouched = selection.kept.untouched.contains(&id);
        let Some(function) = row.function.filter(|_| !is_untouched) else {
            continue;
        };
        let room = test
            .style
            .make_room(&old, function, !choice.blocks.is_empty());
        drop_old(selection, room.dropped, edit);
        let old_place = layout.attachments.places.get(&id).copied();
        let Some(place) = old_place.or(room.place) else {
            continue;
        };
        let indents = match yaml_opening(function, place, &modules) {
            Some(opening) => yaml_indents(&test.source, opening, function, place, edit),
            None => ANY_INDENT,
        };
        edit.insert_first(place, blocks_text(selection, id, indents, &mut layout));
    }
    generated::place(selection, &mut layout, edit);
}
