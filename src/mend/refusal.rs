//! Why a test is left to a person.

use crate::filecheck::Problem;
use crate::plan::file_check::FileCheck;
use crate::support::ids::LineId;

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
    NoChecks,
    /// FileCheck objects to something else, such as a prefix without checks.
    AllChecksMatch,
}

#[derive(Debug)]
pub struct Refusal {
    pub reason: Reason,
    /// The check.
    pub line: LineId,
    pub run_line: LineId,
    pub message: String,
    /// The line of output that comes nearest to the check.
    pub nearest: Option<String>,
}

impl Refusal {
    /// Its RUN line is set by [`Refusal::under`].
    pub(super) fn new(reason: Reason, line: LineId, message: impl Into<String>) -> Self {
        Refusal {
            reason,
            line,
            run_line: line,
            message: message.into(),
            nearest: None,
        }
    }

    pub(super) fn unreadable(line: LineId, problem: &Problem) -> Self {
        let message = match problem {
            Problem::Invalid(what) => format!("FileCheck rejects this line: it has {what}"),
            Problem::Unsupported(what) => format!("checks with {what} cannot be repaired"),
            Problem::NoValue => "this line uses a variable that has no value".to_owned(),
        };
        Self::new(Reason::Unreadable, line, message)
    }

    pub(super) fn near(self, nearest: Option<String>) -> Self {
        Refusal { nearest, ..self }
    }

    pub(super) fn under(mut self, file_check: &FileCheck) -> Self {
        self.run_line = file_check.line;
        self
    }
}
