//! Whether lit would pass a test, and what is left for a person if not.

use crate::mend::LineEdit;
use crate::support::diagnostic::Diagnostic;

/// What `--mend` and `--failing` find out about one test.
#[derive(Default)]
pub struct Judgement {
    /// Of the file as it is left on disk. `None` if it was not judged.
    pub passes: Option<bool>,
    /// The hand-written checks that were repaired.
    pub repairs: Vec<LineEdit>,
    pub left: Option<Leftover>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    RejectsInput,
    Crashes,
    /// llc ignores a processor, feature or ABI of the RUN line.
    IgnoredRequest,
    /// A command under `not` succeeds.
    ErrorGone,
    /// A `-NOT` matches.
    ForbiddenText,
    Ambiguous,
    NoRepair,
    /// The checks are those of a script that is not at hand.
    OtherScript,
    /// The test passes although its `XFAIL:` holds.
    UnexpectedPass,
    NotJudged,
    Other,
}

/// Why a test still fails, and we cannot mend it.
#[derive(Clone)]
pub struct Leftover {
    pub cause: Cause,
    /// What equal causes share, such as llc's error without its place.
    pub gist: String,
    pub message: Diagnostic,
    /// For a check, the line of output that comes nearest to it.
    pub nearest: Option<String>,
}
