//! Cuts a function's body out of its lines, by the patterns of its target.
//!
//! ```text
//! twice:                  the header
//!     .fnstart            `start-after`
//!     .cfi_startproc      `skip`
//! @ %bb.0:                the body's first line, which `start-at` could name too
//!     bx  lr              its last line, which `end-after` could name too
//!     .long   0           `trim-end`
//! .Lfunc_end0:            `end-before`
//! ```
//!
//! The built-in patterns give the bounds that LLVM's script has for each target.

use std::ops::Range;

use super::Finder;
use super::symbol::Symbol;
use crate::scrubber::line::{self, InlineAsm};
use crate::target::matches;

/// Whether llc's comments are in the output.
#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    Present,
    Absent,
}

/// The body among the lines of a function, the first of which is its header.
/// It neither starts nor ends with a blank line.
pub fn body(finder: &Finder, function: Range<usize>, comments: Comments) -> Range<usize> {
    let rest = first_line(finder, function.clone(), comments)..function.end;
    let end = match marked_end(finder, rest.clone()) {
        Some(end) if comments == Comments::Absent && finder.is_mach_o => {
            before_following_data(finder, rest.start..end)
        }
        Some(end) => end,
        // `End function` is the bound.
        None if comments == Comments::Present => rest.end,
        // The lines run up to the next function's label, and may hold data.
        None => after_last_instruction(finder, rest.clone()),
    };
    trim(finder, rest.start..end)
}

/// Where the body starts: below the header, then moved by `start-after`, `start-at` and `skip`.
fn first_line(finder: &Finder, function: Range<usize>, comments: Comments) -> usize {
    let target = finder.target;
    let limit = function.end;
    let mut start = (function.start + 1).min(limit);
    // This may match the header itself, as in PTX's `.func f()`.
    if let Some(pattern) = &target.start_after
        && let Some(line) = function
            .clone()
            .find(|&line| pattern.is_match(finder.text(line)))
    {
        start = line + 1;
    }
    if let Some(pattern) = &target.start_at {
        for line in start..limit {
            // Without comments, the first line that looks like a start could be deep in the code.
            if comments == Comments::Absent && is_instruction(finder, line) {
                break;
            }
            if pattern.is_match(finder.text(line)) {
                start = line;
                break;
            }
        }
    }
    while start < limit && matches(&target.skip, finder.text(start)) {
        start += 1;
    }
    start
}

/// Where `end-after` or `end-before` first ends the body, if either does.
///
/// Neither counts inside inline assembly, nor before the function's last section: both can hold
/// a directive such as `.section` that elsewhere means the end.
fn marked_end(finder: &Finder, lines: Range<usize>) -> Option<usize> {
    let last_section = lines.clone().rfind(|&line| opens_section(finder, line));
    let last_section = last_section.unwrap_or(lines.start);
    let mut inline_asm = InlineAsm::default();
    for line in lines {
        if inline_asm.holds(finder.text(line)) || line < last_section {
            continue;
        }
        if matches(&finder.target.end_after, finder.text(line)) {
            return Some(line + 1);
        }
        if finder
            .target
            .end_before
            .is_match(with_next_line(finder, line))
        {
            return Some(line);
        }
    }
    None
}

/// Whether the line is the label of a basic-block section: `f.__part.1:`, `f.cold:` or `f.eh:`.
fn opens_section(finder: &Finder, line: usize) -> bool {
    let Some(symbol) = Symbol::on_line(finder, line) else {
        return false;
    };
    let name = symbol.spelling();
    name.contains(".__part.") || name.ends_with(".cold") || name.ends_with(".eh")
}

/// A line and the one below, since an end may span both: x86's is a label followed by `.size`.
fn with_next_line<'a>(finder: &Finder<'a>, line: usize) -> &'a str {
    let first = &finder.lines[line];
    let last = finder.lines.get(line + 1).unwrap_or(first);
    &finder.output[first.at..last.end()]
}

/// Mach-O has no label at a function's end, so the first mark may lie in the data that follows.
/// The blank line that llc prints after each function gives that away.
fn before_following_data(finder: &Finder, lines: Range<usize>) -> usize {
    let code_end = after_last_instruction(finder, lines.clone());
    let has_left_function = (code_end..lines.end).any(|line| finder.text(line).is_empty());
    if has_left_function {
        code_end
    } else {
        lines.end
    }
}

/// The line below the last instruction, or the first line if there is no instruction.
fn after_last_instruction(finder: &Finder, lines: Range<usize>) -> usize {
    let last = lines.clone().rfind(|&line| is_instruction(finder, line));
    last.map_or(lines.start, |line| line + 1)
}

fn is_instruction(finder: &Finder, line: usize) -> bool {
    let (code, _) = line::split_comment(finder.text(line), finder.comment);
    // An alias, `_a = _b`, starts its line.
    let is_alias = !code.starts_with([' ', '\t']) && code.contains(" = ");
    line::is_instruction(code) && !is_alias
}

/// Leaves out blank lines at both ends, and `trim-end` lines at the end.
fn trim(finder: &Finder, mut body: Range<usize>) -> Range<usize> {
    while !body.is_empty() {
        let last = finder.text(body.end - 1);
        if !line::is_blank(last) && !matches(&finder.target.trim_end, last) {
            break;
        }
        body.end -= 1;
    }
    while !body.is_empty() && line::is_blank(finder.text(body.start)) {
        body.start += 1;
    }
    body
}
