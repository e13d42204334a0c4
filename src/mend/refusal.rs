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

/// A refusal that does not know its RUN line yet.
pub struct Objection {
    reason: Reason,
    line: LineId,
    message: String,
    nearest: Option<String>,
}

impl Objection {
    pub fn new(reason: Reason, line: LineId, message: impl Into<String>) -> Self {
        Objection {
            reason,
            line,
            message: message.into(),
            nearest: None,
        }
    }

    pub fn unreadable(line: LineId, problem: &Problem) -> Self {
        let message = match problem {
            Problem::Invalid(what) => format!("FileCheck rejects this line: it has {what}"),
            Problem::Unsupported(what) => format!("checks with {what} cannot be repaired"),
            Problem::NoValue => "this line uses a variable that has no value".to_owned(),
        };
        Self::new(Reason::Unreadable, line, message)
    }

    pub fn near(self, nearest: Option<String>) -> Self {
        Objection { nearest, ..self }
    }

    pub fn under(self, file_check: &FileCheck) -> Refusal {
        Refusal {
            reason: self.reason,
            line: self.line,
            run_line: file_check.line,
            message: self.message,
            nearest: self.nearest,
        }
    }
}
