//! Turns a tool's output into the text of checks, function by function. No I/O happens here.

pub mod asm;
mod bodies;
pub mod escape;
pub mod filters;
mod isel;
mod known_bits;
pub mod labels;
pub mod line;
mod mir;
pub mod registers;
mod vregs;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexMap;

use crate::support::diagnostic::Result;
use crate::testfile::check_line::Directive;
use crate::testfile::options::Options;
use crate::testfile::outline::Function;

/// What a RUN line prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Asm,
    Isel,
    Mir,
    KnownBits,
}

impl Kind {
    /// Whether its blocks have MIR's layout rather than assembly's.
    pub fn is_mir_like(self) -> bool {
        matches!(self, Kind::Mir | Kind::KnownBits)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    pub directive: Directive,
    /// All that follows the colon, padding included.
    pub text: String,
}

/// A block without its prefix. RUN lines can share a block if their bodies are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub label: String,
    pub indent: usize,
    pub checks: Vec<Check>,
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

#[derive(Clone, Debug, Default)]
pub struct Emitted {
    pub body: Body,
    /// Stricter text for some checks, by index, to use if all RUN lines of a prefix agree on it.
    pub exact: Vec<(usize, String)>,
    pub place: OutputSpan,
    /// The label as the output spells it.
    pub raw_label: String,
    /// A regex for what stands before the label, or `None` if it is the label's end that can mislead.
    pub label_lead: Option<String>,
}

/// The functions of one output, by name and in order.
pub type Functions = IndexMap<String, Emitted>;

/// What scrubbing needs to know of the test.
pub struct Context<'a> {
    pub options: &'a Options,
    pub filters: &'a filters::Filters,
    pub release: crate::target::release::Release,
    pub catalog: crate::target::Catalog<'a>,
    pub functions: &'a HashMap<&'a str, &'a Function>,
    /// The prefixes of all RUN lines, which must not turn up as directives inside a check.
    pub prefixes: &'a HashSet<&'a str>,
    /// Whether MIR blocks stand beside assembly blocks.
    pub is_asm_style: bool,
    pub is_mir_file: bool,
}

pub fn scrub(kind: Kind, triple: &str, output: &str, context: &Context) -> Result<Functions> {
    match kind {
        Kind::Asm => asm::scrub(triple, output, context),
        Kind::Isel => isel::scrub(output, context),
        Kind::Mir => mir::scrub(output, context),
        Kind::KnownBits => known_bits::scrub(output, context),
    }
}
