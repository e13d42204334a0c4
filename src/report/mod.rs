//! Shows outcomes. Results go to stdout, messages to stderr.

mod digest;
pub mod evidence;
mod github;
pub mod html;
mod json;
mod junit;
mod leftovers;
mod markdown;
pub mod overview;
mod passes;
pub mod patch;
mod repairs;
pub mod summary;
pub mod text;
mod totals;

use std::io::{self, Write};

use crate::pipeline::outcome::{Conclusion, Outcome};
use crate::support::diagnostic::{Diagnostic, comma_list};
use overview::Overview;
pub use totals::Totals;

const STILL_FAILS: &str = "it failed in lit, and was not changed";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Github,
    Markdown,
}

impl Format {
    /// Whether it does not hold every message itself.
    pub fn leaves_messages_to_stderr(self) -> bool {
        matches!(self, Format::Text | Format::Markdown)
    }
}

/// A view of the outcomes, which arrive in input order.
pub trait Reporter {
    /// Shows one test, or keeps it for the end.
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()>;
    /// Whether it shows changed blocks, so that it must not see a test before they are explained.
    fn waits_for_patterns(&self) -> bool {
        false
    }
    /// Takes in the whole batch's review. A view that waits gets this before its first test.
    fn review(&mut self, _overview: &Overview) {}
    /// Ends the report, after the last test.
    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()>;
}

/// The view for a format.
///
/// `results` is the view for text. `mend_command` is the invocation that would update the stale
/// tests, without their paths.
pub fn reporter(format: Format, results: text::Results, mend_command: &str) -> Box<dyn Reporter> {
    match format {
        Format::Text => Box::new(results),
        Format::Json => Box::new(json::Json::default()),
        Format::Junit => Box::new(junit::Junit::new(mend_command)),
        Format::Github => Box::new(github::Annotations::new(mend_command)),
        Format::Markdown => Box::new(markdown::Markdown::new(mend_command)),
    }
}

/// Every message about a test. The one that explains its conclusion comes last.
fn messages_of(outcome: &Outcome) -> Vec<Diagnostic> {
    let closing = match &outcome.conclusion {
        Conclusion::Held(left) | Conclusion::StillFails(left) => &[leftovers::as_message(left)],
        conclusion => conclusion.messages(),
    };
    [&outcome.warnings, closing].concat()
}

/// The word for a conclusion in JSON.
fn status_of(outcome: &Outcome) -> &'static str {
    match &outcome.conclusion {
        Conclusion::Changed(new) if new.is_saved => "updated",
        Conclusion::Changed(_) => "stale",
        Conclusion::Skipped(_) => "skipped",
        Conclusion::Error(_) => "failed",
        Conclusion::UpToDate
        | Conclusion::Passes
        | Conclusion::Held(_)
        | Conclusion::StillFails(_)
        | Conclusion::Reviewed => "unchanged",
    }
}

/// How a test falls short, if it needs a person. Its messages have the cause.
fn problem_of(outcome: &Outcome) -> Option<&'static str> {
    match &outcome.conclusion {
        Conclusion::Error(_) => Some("failed, not updated"),
        Conclusion::Held(_) => Some("held"),
        Conclusion::StillFails(_) => Some("left to you"),
        Conclusion::Changed(new) if new.failure.is_none() => None,
        Conclusion::Changed(new) if new.is_saved => Some("updated, but it still fails"),
        Conclusion::Changed(_) => Some("would still fail with the new checks"),
        _ => outcome.still_fails_in_lit().then_some("still fails in lit"),
    }
}

/// Whether lit failed a test that has no update, and no verdict of ours says more.
fn only_failed_in_lit(outcome: &Outcome) -> bool {
    outcome.still_fails_in_lit() && outcome.leftover().is_none()
}

/// `a.ll:3`, or `a.ll` if the line is not known.
fn place(path: &str, line: Option<usize>) -> String {
    match line {
        Some(line) => format!("{path}:{line}"),
        None => path.to_owned(),
    }
}

/// The names of the functions whose checks are stale.
fn stale_names(outcome: &Outcome) -> Vec<&str> {
    let functions = outcome.stale_functions.iter();
    functions.map(|function| function.name.as_str()).collect()
}

/// The sentence that says what is stale, and how to mend it.
fn stale_message(outcome: &Outcome, mend_command: &str) -> String {
    let mut subject = String::from("stale checks");
    let names = comma_list(stale_names(outcome));
    if !names.is_empty() {
        subject += &format!(" in {names}");
    }
    let path = text::argument(&outcome.path);
    format!("{subject}; to update them: {mend_command} {path}")
}
