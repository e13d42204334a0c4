//! Turns a tool's output into the text of checks, function by function. No I/O happens here.

pub mod asm;
pub mod bodies;
pub mod escape;
pub mod filters;
pub mod labels;
pub mod line;
pub mod mir;
pub mod registers;
mod vregs;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexMap;

use crate::target::Catalog;
use crate::target::release::Release;
use crate::testfile::check_line::Directive;
use crate::testfile::options::Options;
use crate::testfile::outline::Function;

/// One line of a block, without its prefix.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BodyLine {
    pub directive: Directive,
    /// All that follows the colon, padding included.
    pub text: String,
}

impl BodyLine {
    pub fn new(directive: Directive, text: String) -> Self {
        BodyLine { directive, text }
    }
}

/// A block without its prefix. RUN lines can share a block if their bodies are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub label: String,
    pub indent: usize,
    pub checks: Vec<BodyLine>,
    /// Output that gets no check, but that still keeps bodies apart.
    pub unchecked: String,
}

/// Where a function stands in the output, in bytes.
#[derive(Clone, Debug, Default)]
pub struct OutputSpan {
    /// The first line that belongs to it.
    pub start: usize,
    pub label: usize,
    pub body: Range<usize>,
}

impl OutputSpan {
    /// For a function that starts with its label.
    pub fn below(label: &line::Line, body: &[line::Line]) -> Self {
        OutputSpan {
            start: label.at,
            label: label.at,
            body: line::span(body, label.end()),
        }
    }
}

/// One function of llc's output.
#[derive(Clone, Debug, Default)]
pub struct Emitted {
    pub body: Body,
    /// Stricter text for some checks, by index, to use if all RUN lines of a prefix agree on it.
    pub exact: Vec<(usize, String)>,
    pub place: OutputSpan,
    /// The label as the output spells it.
    pub raw_label: String,
    /// A regex for what stands before the label; `None` if it is the label's end that can mislead.
    pub label_lead: Option<String>,
    /// Whether only its last line is checked.
    pub is_cut_short: bool,
    /// Whether the filters left nothing, so that it gets no block.
    pub is_filtered_away: bool,
}

/// The functions of one output, by name and in order.
pub type Functions = IndexMap<String, Emitted>;

/// What scrubbing needs to know of the test.
pub struct Context<'a> {
    pub options: &'a Options,
    pub filters: &'a filters::Filters,
    pub release: Release,
    pub catalog: Catalog<'a>,
    pub functions: &'a HashMap<&'a str, &'a Function>,
    /// The prefixes of all RUN lines, which must not turn up as directives inside a check.
    pub prefixes: &'a HashSet<&'a str>,
    /// The RUN line's target.
    pub triple: &'a str,
    /// Whether the test as a whole has another style than this output.
    pub has_other_style: bool,
    pub is_mir_file: bool,
}
