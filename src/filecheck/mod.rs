//! A model of FileCheck's matching, to know without running it whether checks hold.
//!
//! ```text
//! arguments ──► Options      text ──► Pattern ──► Match      [Check] + Input ──► [Failure]
//! ```
//!
//! One search takes time linear in the text that it passes. As in FileCheck, each `-DAG` and `-NOT`
//! check searches its stretch of the input anew. What the model does not know, it does not guess:
//! it answers [`Problem::Unsupported`].

mod check;
mod input;
pub mod numeric;
mod options;
pub mod pattern;
mod posix;
mod program;
mod run;
mod search;
#[cfg(all(test, unix))]
mod tests;
pub mod variables;

pub use check::Check;
pub use input::CheckInput;
pub use options::MatchFlags;
pub use run::{FailedCheck, Mismatch, run};
pub use search::Match;

/// Why there is no answer to whether a pattern matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// FileCheck rejects this, whatever the input.
    Invalid(&'static str),
    /// A variable has no value, or one that its format cannot show. FileCheck fails the check.
    NoValue,
    /// FileCheck may well accept this, but the model cannot tell.
    Unsupported(&'static str),
}

pub type Result<T> = std::result::Result<T, Problem>;
