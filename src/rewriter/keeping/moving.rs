//! Takes hand-written checks out of their lines, and puts the kept ones between the functions.

use std::char::REPLACEMENT_CHARACTER;
use std::ops::RangeInclusive;

use bstr::{ByteSlice, ByteVec};

use super::finding::Finding;
use super::locate::Side;
use super::survey::Case;
use crate::plan::test::Test;
use crate::style::Fit;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive, is_separator};
use crate::testfile::edit::Edit;
use crate::testfile::lexing::Within;

/// The line before which a check goes: its own, if that lies in `room` and outside all functions.
pub fn place_in(test: &Test, line: LineId, room: &RangeInclusive<LineId>) -> LineId {
    let wanted = line.clamp(*room.start(), *room.end());
    let function = test
        .outline
        .function_at(wanted)
        .map(|function| function.lines);
    match function.or(test.outline.other_document_at(wanted)) {
        Some(around) if around.start < wanted => around.end.min(*room.end()),
        _ => wanted,
    }
}

/// The check from its prefix on, as it must read beside the others that stay, and with values
/// for the variables that are undefined. `None` if it needs a check that goes.
pub fn standalone(
    case: &Case,
    stays_above: impl Fn(LineId) -> bool,
    is_undefined: impl Fn(&str) -> bool,
) -> Option<String> {
    let Case { text, check, .. } = *case;
    let head = &text[check.column..text.len() - check.pattern.len()];
    let mut continued = case.located().filter_map(|located| located.continues);
    let mut new = match check.directive {
        _ if continued.all(stays_above) => head.to_owned(),
        Directive::Empty => return None,
        Directive::Next | Directive::Same if case.finding() == Finding::Fails => return None,
        Directive::Next | Directive::Same => {
            let after_suffix = check.prefix.len() + check.directive.suffix().len();
            [check.prefix, &head[after_suffix..]].concat()
        }
        _ => head.to_owned(),
    };
    let mut done = 0;
    for (index, used) in case.by_run[0].1.uses.iter().enumerate() {
        if !used.names.iter().any(|name| is_undefined(name)) {
            continue;
        }
        let runs_agree = case.located().all(|it| it.uses.get(index) == Some(used));
        let value = used.value.as_deref().filter(|_| runs_agree)?;
        new.extend([&check.pattern[done..used.span.start], value]);
        done = used.span.end;
    }
    Some(new + &check.pattern[done..])
}

/// The text of a check that moves next to a block, padded so that no later update takes it for a
/// line of that block. `None` if padding cannot tell them apart.
pub fn unlike_block(test: &Test, case: &Case, side: Side, text: String) -> Option<String> {
    let style = test.plan.runs[case.by_run[0].0].style;
    let fits = |is_first| style.fit(&case.check, is_first, &test.options) == Fit::Exact;
    let continues_kept = case.located().all(|located| located.continues.is_some());
    let is_tied = case.check.directive != Directive::Plain;
    if side == Side::Above || !(fits(side == Side::Head && !is_tied) || fits(false)) {
        return Some(text);
    }
    match text.split_once(':') {
        Some((head, pattern)) if style.habits().pads_checks && !pattern.is_empty() => {
            Some(format!("{head}: {}", pattern.trim_ascii_start()))
        }
        _ => (is_tied && continues_kept).then_some(text),
    }
}

/// Refuses a check that cannot be cut off its line, since the IR would change with it.
pub fn ensure_removable(test: &Test, line: LineId, check: &CheckLine) -> Result<()> {
    let function = test.outline.function_at(line);
    let is_in_ir = match test.source.within(line, check.column) {
        Within::String | Within::BlockComment => true,
        Within::Code => function.is_some_and(|function| !function.is_yaml()),
        Within::LineComment => test.source.is_data(line),
    };
    if !is_in_ir {
        return Ok(());
    }
    let cause = "--convert cannot take this check out of its line without changing the IR";
    let help = "move it to a `;` comment on a line of its own, then convert again";
    Err(Diagnostic::error(cause).at(line).help(help))
}

/// Takes the check in this column out of its line, and keeps any code or prose before it.
pub fn cut(test: &Test, line: LineId, column: usize, edit: &mut Edit) {
    let raw = test.source.raw(line);
    let check_start = test.source.raw_offset(line, column);
    let mut before = raw[..check_start].trim_end_with(|c| " \t;#/".contains(c));
    if raw[before.len().saturating_sub(1)..].starts_with(b"*/") {
        before = &raw[..before.len() + 1];
    }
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

/// Puts the bytes of a check that are not UTF-8 back, in order, where `text` has U+FFFD for them.
pub fn with_own_bytes(test: &Test, line: LineId, check: &CheckLine, text: &str) -> Vec<u8> {
    let raw = &test.source.raw(line)[test.source.raw_offset(line, check.column)..];
    let mut replaced = raw
        .char_indices()
        .filter(|&(_, _, c)| c == REPLACEMENT_CHARACTER);
    let mut bytes = Vec::new();
    for c in text.chars() {
        if c == REPLACEMENT_CHARACTER
            && let Some((start, end, _)) = replaced.next()
        {
            bytes.extend_from_slice(&raw[start..end]);
        } else {
            bytes.push_char(c);
        }
    }
    bytes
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
        edit.keep(line);
        return;
    }
    let is_embedded = place != line && is_in_embedded_ir(test, place);
    let lead = if is_embedded {
        "  ;"
    } else {
        test.source.comment
    };
    cut(test, line, check.column, edit);
    let bytes = with_own_bytes(test, line, check, text);
    edit.relocate(line, place, &[lead.as_bytes(), b" ", &bytes].concat());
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
