//! Finds the functions in assembly, and where each one's body starts and ends.
//!
//! ```text
//!     .globl  _twice      ## -- Begin function twice     <- start
//! _twice:                 ## @twice                      <- header; the label is `twice:`
//!     .cfi_startproc
//! ## %bb.0:                                              <- body
//!     leal    (%rdi,%rdi), %eax                          <- body
//!     retq                                               <- body
//!     .cfi_endproc
//!                         ## -- End function
//! ```
//!
//! One of three searches tells the functions apart, and names them:
//!
//! - [`by_comments`] follows `Begin function` and `End function`. This is the usual one.
//! - [`by_symbols`] follows the labels, in output that lacks those comments.
//! - [`by_op_names`] follows `OpName` lines, for a target that has no labels.
//!
//! The first two read labels with [`symbol`], and leave it to [`bounds`] to cut the body out of
//! the function's lines. Every position here is an index into the output's lines.

mod bounds;
mod by_comments;
mod by_op_names;
mod by_symbols;
mod symbol;

use std::ops::Range;

use super::Context;
use super::line::Line;
use crate::target::Target;
use regex::regex;
pub use symbol::undecorated;

/// A function in the output.
pub struct Found {
    /// Its name in the test, or else in the output.
    pub name: String,
    /// The first line that belongs to it.
    pub start: usize,
    /// The line that holds `label`.
    pub header: usize,
    /// The text for its `-LABEL` check.
    pub label: String,
    /// A regex for what stands before the label, if the label is a symbol.
    pub lead: Option<String>,
    /// The lines that get checks.
    pub body: Range<usize>,
}

/// One output, and what it takes to read it.
pub struct Finder<'a> {
    pub output: &'a str,
    pub lines: &'a [Line<'a>],
    pub target: &'a Target,
    /// The marker that starts a comment.
    pub comment: &'a str,
    pub is_mach_o: bool,
    pub context: &'a Context<'a>,
}

impl<'a> Finder<'a> {
    /// Every function in the output, in order.
    pub fn functions(&self) -> Vec<Found> {
        if self.target.has_op_names() {
            return by_op_names::find(self);
        }
        let commented = by_comments::find(self);
        if commented.is_empty() {
            return by_symbols::find(self);
        }
        commented
    }

    /// The text of a line.
    fn text(&self, line: usize) -> &'a str {
        self.lines[line].text
    }

    /// Whether the test has a function of this name.
    fn is_in_test(&self, name: &str) -> bool {
        self.context.functions.contains_key(name)
    }
}

/// The comment marker of a target that does not state one: the word before `-- Begin function`.
pub fn guess_comment(output: &str) -> &str {
    let found = regex!(r"([^ \t\n]+) -- Begin function").captures(output);
    let marker = found.and_then(|found| found.get(1));
    marker.map_or("#", |marker| marker.as_str())
}
