//! Finds functions by the comments that llc puts around each.
//!
//! ```text
//!     .globl  twice       # -- Begin function twice   \
//!     .type   twice,@function                          | the opening
//! twice:                  # @twice                    /
//! # %bb.0:
//!     retq
//!                         # -- End function
//! ```

use std::ops::Range;

use super::bounds::{self, Comments};
use super::symbol::{Symbol, commented_name};
use super::{Finder, Found};

const BEGIN: &str = "-- Begin function ";
const END: &str = "-- End function";

/// The functions in order; none if the output has no such comments.
pub fn find(finder: &Finder) -> Vec<Found> {
    let mut begins = lines_with(finder, BEGIN).peekable();
    let mut ends = lines_with(finder, END).peekable();
    let mut functions = Vec::new();
    let mut previous_end = 0;
    while let Some(begin) = begins.next() {
        while ends.next_if(|&end| end <= begin).is_some() {}
        // With no `End function` left, it runs up to the next function or the end of the output.
        let next_mark = ends.peek().or(begins.peek()).copied();
        let end = next_mark.unwrap_or(finder.lines.len()).max(begin + 1);
        // A `Begin function` inside a function starts no other.
        while begins.next_if(|&inner| inner < end).is_some() {}
        functions.push(read_function(finder, previous_end, begin..end));
        previous_end = end;
    }
    functions
}

/// The line of each occurrence of `text`. One search of the whole output beats one in each line.
fn lines_with(finder: &Finder, text: &'static str) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(finder.output.as_bytes(), text)
        .map(|offset| finder.lines.partition_point(|line| line.at <= offset) - 1)
}

/// Reads the function that has these lines, the first of which says `Begin function`.
fn read_function(finder: &Finder, previous_end: usize, lines: Range<usize>) -> Found {
    let begin = finder.text(lines.start).split_once(BEGIN);
    let announced = begin.map_or("", |(_, name)| name.trim_ascii_end());

    // The `@name` comment spells the name as the IR does, so it goes before the announced one.
    let commented = opening(finder, &lines).find_map(|line| {
        let name = commented_name(finder, line)?;
        Some((line, name))
    });
    let (commented_line, name) = commented.unzip();
    let name = name_in_test(finder, name.unwrap_or_else(|| announced.to_owned()));

    let symbol = header(finder, &lines, &name, commented_line)
        .or_else(|| header_above(finder, previous_end..lines.start, &name));
    match symbol {
        Some(symbol) => {
            let start = lines.start.min(symbol.line);
            let body = bounds::body(finder, symbol.line..lines.end, Comments::Present);
            symbol.into_function(name, start, body)
        }
        // No symbol can be the label, so the comment is.
        None => Found {
            name,
            start: lines.start,
            header: lines.start,
            label: format!("{BEGIN}{announced}"),
            lead: None,
            body: bounds::body(finder, lines, Comments::Present),
        },
    }
}

/// The lines of a function that come before its first basic block.
fn opening(finder: &Finder, lines: &Range<usize>) -> impl Iterator<Item = usize> {
    lines
        .clone()
        .take_while(|&line| !finder.text(line).contains("%bb."))
}

/// Undoes a renaming, if that gives a function of the test: Arm64EC calls `f` `#f`, and PTX
/// calls `f.1` `f_$_1`.
fn name_in_test(finder: &Finder, name: String) -> String {
    if finder.is_in_test(&name) {
        return name;
    }
    let originals = [
        name.trim_start_matches('#').to_owned(),
        name.replace("_$_", "."),
    ];
    let known = originals
        .into_iter()
        .find(|original| finder.is_in_test(original));
    known.unwrap_or(name)
}

/// The symbol that opens the function `name`. `commented_line` has its `@name` comment.
fn header<'a>(
    finder: &Finder<'a>,
    lines: &Range<usize>,
    name: &str,
    commented_line: Option<usize>,
) -> Option<Symbol<'a>> {
    let is_own = |symbol: &Symbol| symbol.possible_names().iter().any(|own| own == name);
    let symbols = || opening(finder, lines).filter_map(|line| Symbol::on_line(finder, line));

    let commented = commented_line.and_then(|line| Symbol::on_line(finder, line));
    if commented.as_ref().is_some_and(is_own) {
        return commented;
    }
    // The comment can land on a helper's label, such as PowerPC's `.L0$poff:`.
    if let Some(own) = symbols().find(is_own) {
        return Some(own);
    }
    if commented.is_some() {
        return commented;
    }
    // Any label could be a helper's, but a `header` pattern matches functions only.
    if finder.target.header.is_some() {
        return symbols().next();
    }
    None
}

/// The last header in these lines, if it is that of `name`. PTX has no `.globl` line for an
/// internal function, so `Begin function` lands at the end of its parameter list.
fn header_above<'a>(finder: &Finder<'a>, lines: Range<usize>, name: &str) -> Option<Symbol<'a>> {
    finder.target.header.as_ref()?;
    let last = lines.rev().find_map(|line| Symbol::on_line(finder, line))?;
    let is_own = |own: &str| name_in_test(finder, own.to_owned()) == name;
    last.possible_names()
        .iter()
        .any(|own| is_own(own))
        .then_some(last)
}
