//! Takes hand-written checks out of their lines, and puts the kept ones between the functions.

use std::ops::RangeInclusive;

use bstr::ByteSlice;

use crate::plan::test::Test;
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, is_separator};
use crate::testfile::edit::Edit;

/// The line before which a check goes: its own, if that lies in `room` and outside all functions.
pub fn place_in(test: &Test, line: LineId, room: &RangeInclusive<LineId>) -> LineId {
    let wanted = line.clamp(*room.start(), *room.end());
    let function = test
        .outline
        .function_at(wanted)
        .map(|function| function.lines);
    let document = test
        .outline
        .other_documents
        .iter()
        .find(|lines| lines.contains(wanted));
    match function.or(document.copied()) {
        Some(around) if around.start < wanted => around.end.min(*room.end()),
        _ => wanted,
    }
}

/// Takes the check out of its line, and keeps any code or prose before it.
pub fn cut(test: &Test, line: LineId, check: &CheckLine, edit: &mut Edit) {
    let raw = test.source.raw(line);
    let check_start = raw
        .find(&test.source.text(line)[check.column..])
        .unwrap_or(0);
    let before = raw[..check_start].trim_end_with(|c| " \t;#/".contains(c));
    edit.drop(line);
    if !before.is_empty() {
        edit.insert(line, [before, b"\n"].concat());
    }
}

/// Whether a place is among the IR functions of a MIR file, where comments are the IR's.
fn is_in_embedded_ir(test: &Test, place: LineId) -> bool {
    let functions = &test.outline.functions;
    let next = functions.get(functions.partition_point(|function| function.lines.start < place));
    test.source.is_mir
        && next
            .or(functions.last())
            .is_some_and(|function| !function.is_yaml())
}

/// Has the check of this line stand before `place`, and read `text` from its prefix on.
pub fn keep(
    test: &Test,
    line: LineId,
    check: &CheckLine,
    text: &str,
    place: LineId,
    edit: &mut Edit,
) {
    let is_as_it_was = place == line && test.source.text(line)[check.column..] == *text;
    if is_as_it_was && test.outline.function_at(line).is_none() {
        return;
    }
    let is_embedded = place != line && is_in_embedded_ir(test, place);
    let lead = if is_embedded {
        "  ;"
    } else {
        test.source.comment
    };
    cut(test, line, check, edit);
    edit.relocate(line, place, format!("{lead} {text}").as_bytes());
}

/// Drops the lone `;` and the doubled blank lines that the dropped checks leave outside functions.
pub fn close_holes(test: &Test, edit: &mut Edit) {
    let mut follows_hole = false;
    let mut follows_blank = false;
    for line in test.source.all() {
        let text = test.source.text(line);
        let is_left_over = is_separator(text) || (text.is_empty() && follows_blank);
        if follows_hole && is_left_over && test.outline.function_at(line).is_none() {
            edit.drop(line);
        }
        follows_hole = edit.is_dropped(line);
        if !follows_hole {
            follows_blank = text.is_empty();
        } else if edit.inserts_before(line) {
            follows_blank = false;
        }
    }
}
