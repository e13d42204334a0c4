//! Shows outcomes. Results go to stdout, messages to stderr.

mod github;
pub mod html;
mod json;
mod junit;
pub mod patch;
pub mod summary;
pub mod text;

use std::fmt;
use std::io::{self, Write};

use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::{comma_list, count};

const STILL_FAILS: &str = "it failed in lit, and was not changed";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Github,
}

/// A view of the outcomes, which arrive in input order.
pub trait Reporter {
    /// Shows one test, or keeps it for the end.
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()>;
    /// Ends the report, after the last test.
    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()>;
}

/// The view for a format.
///
/// `mend_command` is the invocation that would update the stale tests, without their paths.
pub fn reporter(format: Format, is_quiet: bool, mend_command: &str) -> Box<dyn Reporter> {
    match format {
        Format::Text => Box::new(text::Results { is_quiet }),
        Format::Json => Box::new(json::Json::default()),
        Format::Junit => Box::new(junit::Junit::new(mend_command)),
        Format::Github => Box::new(github::Annotations::new(mend_command)),
    }
}

/// The counts that close a report. Their names are keys of the JSON format.
#[derive(Default, serde::Serialize)]
pub struct Totals {
    pub updated: usize,
    pub stale: usize,
    pub unchanged: usize,
    pub skipped: usize,
    pub failed: usize,
    /// Among the updated and stale ones.
    pub fail_verification: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines_saved: Option<i64>,
    /// Whether the tests were only compared with a revision.
    #[serde(skip)]
    pub is_review: bool,
}

impl Totals {
    /// Counts one test.
    pub fn add(&mut self, outcome: &Outcome) {
        match outcome.status {
            Status::Updated => self.updated += 1,
            Status::Stale => self.stale += 1,
            Status::Unchanged => self.unchanged += 1,
            Status::Skipped => self.skipped += 1,
            Status::Failed => self.failed += 1,
        }
        if outcome.fails_verification {
            self.fail_verification += 1;
        }
        if let Some(saved) = outcome.lines_saved {
            self.lines_saved = Some(self.lines_saved.unwrap_or(0) + saved);
        }
    }

    /// Each count of tests, with its word.
    fn by_status(&self) -> [(usize, &'static str); 5] {
        let unchanged = if self.is_review {
            "reviewed"
        } else {
            "unchanged"
        };
        [
            (self.updated, "updated"),
            (self.stale, "stale"),
            (self.unchanged, unchanged),
            (self.skipped, "skipped"),
            (self.failed, "failed"),
        ]
    }
}

/// As in `3 tests: 2 updated, 1 failed`.
impl fmt::Display for Totals {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut total = 0;
        let mut parts = Vec::new();
        for (number, word) in self.by_status() {
            if number > 0 {
                total += number;
                parts.push(format!("{number} {word}"));
            }
        }
        if total == 0 {
            return write!(formatter, "no tests selected");
        }
        write!(formatter, "{}: {}", count(total, "test"), parts.join(", "))?;
        if self.fail_verification > 0 {
            write!(formatter, "; FileCheck rejects {}", self.fail_verification)?;
        }
        if let Some(saved) = self.lines_saved {
            write!(formatter, "; {saved} check lines saved")?;
        }
        Ok(())
    }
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
