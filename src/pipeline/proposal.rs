//! What the pipeline returns for one test.

use std::sync::Arc;

use super::verdict::Judgement;
use crate::driver::tools::Toolchain;
use crate::review::Comparison;
use crate::support::diagnostic::{Diagnostic, Severity};

/// A test's fresh text, which nobody has saved yet.
#[derive(Default)]
pub struct Proposal {
    pub bytes: Vec<u8>,
    /// With the line numbers of the old text.
    pub warnings: Vec<Diagnostic>,
    pub verification: Verification,
    pub comparison: Comparison,
    /// By `--merge-prefixes`.
    pub lines_saved: Option<i64>,
    pub judgement: Judgement,
}

/// What FileCheck makes of a proposal.
#[derive(Default)]
pub enum Verification {
    /// The text is as it was, the test is expected to fail, or `--no-verify` was given.
    #[default]
    NotNeeded,
    NoFileCheck,
    /// With a note on the RUN lines that only lit runs, if there are any.
    Passed(Option<Diagnostic>),
    /// With the line numbers of the new text.
    Rejected(Diagnostic),
}

/// Why a test is left as it is.
#[derive(Clone)]
pub enum Stop {
    /// It is not ours to update, or not with this llc.
    Skipped(Diagnostic),
    /// The messages, of which the last is the reason.
    Failed(Vec<Diagnostic>),
}

impl Stop {
    pub fn skip(reason: impl Into<String>) -> Self {
        Stop::Skipped(Diagnostic::note(reason))
    }

    /// The message that says why.
    pub fn into_reason(self) -> Diagnostic {
        match self {
            Stop::Skipped(reason) => reason,
            Stop::Failed(mut errors) => errors.pop().expect("a failure has a reason"),
        }
    }

    pub fn map(self, change: impl Fn(Diagnostic) -> Diagnostic) -> Self {
        match self {
            Stop::Skipped(reason) => Stop::Skipped(change(reason)),
            Stop::Failed(errors) => Stop::Failed(errors.into_iter().map(change).collect()),
        }
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Stop::Failed(vec![error])
    }
}

/// How a test was handled, which is worth telling even if that came to nothing.
#[derive(Default)]
pub struct Circumstances {
    pub toolchain: Option<Arc<Toolchain>>,
    /// For `-v`.
    pub commands: Vec<String>,
    /// Warnings about the machine rather than the test, which a batch shows once.
    pub machine_warnings: Vec<Diagnostic>,
    /// Whether lit would pass the test as it was, if that was judged.
    pub passed: Option<bool>,
}

pub struct Attempt {
    pub circumstances: Circumstances,
    pub result: Result<Proposal, Stop>,
}

impl Attempt {
    /// An attempt that ended before any command ran.
    pub fn stopped(stop: impl Into<Stop>) -> Self {
        Attempt {
            circumstances: Circumstances::default(),
            result: Err(stop.into()),
        }
    }

    /// `--strict`: a proposal with any warning is a failure.
    pub fn with_warnings_as_errors(self) -> Self {
        let Attempt {
            mut circumstances,
            result,
        } = self;
        let is_warning = |message: &Diagnostic| message.severity == Severity::Warning;
        let proposal = match result {
            Ok(proposal)
                if proposal.warnings.iter().any(is_warning)
                    || !circumstances.machine_warnings.is_empty() =>
            {
                proposal
            }
            result => {
                return Attempt {
                    circumstances,
                    result,
                };
            }
        };
        let mut messages: Vec<_> = proposal.warnings.into_iter().filter(is_warning).collect();
        if let Verification::Rejected(complaint) = proposal.verification {
            messages.push(complaint);
        }
        messages.append(&mut circumstances.machine_warnings);
        let reason = "--strict makes warnings errors, so the file is left as it was";
        messages.push(Diagnostic::error(reason));
        let errors = messages.into_iter().map(Diagnostic::into_error).collect();
        Attempt {
            circumstances,
            result: Err(Stop::Failed(errors)),
        }
    }
}
