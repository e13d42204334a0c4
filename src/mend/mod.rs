//! Repairs hand-written checks: the smallest edit that lets them pass, or the reason for none.
#![allow(dead_code)]

mod line;

use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::support::diagnostic::Diagnostic;
use crate::support::ids::LineId;

/// One FileCheck that reads this test's checks, with the text that it gets.
pub struct Reading<'a> {
    pub file_check: &'a FileCheck,
    pub input: &'a [u8],
    pub passes: bool,
}

/// One whole line that is rewritten, inserted or removed.
pub struct LineEdit {
    /// Where it stands in the old text.
    pub line: LineId,
    pub old: Option<String>,
    pub new: Option<String>,
}

pub struct Repaired {
    pub bytes: Vec<u8>,
    pub edits: Vec<LineEdit>,
    /// What a reviewer should look at, such as the `-NOT`s of each edited section.
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NoPlacement,
    TooDifferent,
    Ambiguous,
    OtherInstruction,
    StaleNot,
    RunLinesDisagree,
    OrderMatters,
    NotMatches,
    LabelMissing,
    DisguisedRewrite,
    TooLarge,
    Unreadable,
}

pub struct Refusal {
    pub reason: Reason,
    /// The check.
    pub line: LineId,
    pub run_line: LineId,
    pub message: String,
    /// The line of output that comes nearest to the check.
    pub nearest: Option<String>,
}

pub fn repair(_test: &Test, _readings: &[Reading]) -> Result<Repaired, Refusal> {
    Err(Refusal {
        reason: Reason::NoPlacement,
        line: LineId::FIRST,
        run_line: LineId::FIRST,
        message: "no repair was found".to_owned(),
        nearest: None,
    })
}
