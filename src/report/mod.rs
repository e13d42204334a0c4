//! Shows outcomes. Results go to stdout, messages to stderr.

mod github;
pub mod html;
mod json;
mod junit;
pub mod patch;
pub mod summary;
pub mod text;

use std::io::{self, Write};

use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::count;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Github,
}

/// A view of the outcomes, which arrive in input order.
pub trait Reporter {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()>;
    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()>;
}

/// `mend_command` is the invocation that would update the stale tests, without their paths.
pub fn reporter(format: Format, is_quiet: bool, mend_command: &str) -> Box<dyn Reporter> {
    match format {
        Format::Text => Box::new(text::Results { is_quiet }),
        Format::Json => Box::new(json::Json::default()),
        Format::Junit => Box::new(junit::Junit::new(mend_command)),
        Format::Github => Box::new(github::Annotations {
            mend_command: mend_command.to_owned(),
        }),
    }
}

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
    pub fn add(&mut self, outcome: &Outcome) {
        *match outcome.status {
            Status::Updated => &mut self.updated,
            Status::Stale => &mut self.stale,
            Status::Unchanged => &mut self.unchanged,
            Status::Skipped => &mut self.skipped,
            Status::Failed => &mut self.failed,
        } += 1;
        self.fail_verification += usize::from(outcome.fails_verification);
        if let Some(saved) = outcome.lines_saved {
            *self.lines_saved.get_or_insert(0) += saved;
        }
    }
}

impl std::fmt::Display for Totals {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let counts = [
            (self.updated, "updated"),
            (self.stale, "stale"),
            (
                self.unchanged,
                if self.is_review {
                    "reviewed"
                } else {
                    "unchanged"
                },
            ),
            (self.skipped, "skipped"),
            (self.failed, "failed"),
        ];
        let total = counts.iter().map(|(number, _)| number).sum();
        if total == 0 {
            return write!(formatter, "no tests selected");
        }
        let parts = counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, word)| format!("{number} {word}"));
        write!(
            formatter,
            "{}: {}",
            count(total, "test"),
            parts.collect::<Vec<_>>().join(", ")
        )?;
        if self.fail_verification > 0 {
            write!(formatter, "; FileCheck rejects {}", self.fail_verification)?;
        }
        self.lines_saved.map_or(Ok(()), |saved| {
            write!(formatter, "; {saved} check lines saved")
        })
    }
}

/// The sentence that says what is stale, and how to mend it.
fn stale_message(outcome: &Outcome, mend_command: &str) -> String {
    let names = crate::support::diagnostic::comma_list(
        outcome
            .stale_functions
            .iter()
            .map(|function| &function.name),
    );
    let place = if names.is_empty() {
        String::new()
    } else {
        format!(" in {names}")
    };
    format!(
        "stale checks{place}; to update them: {mend_command} {}",
        text::argument(&outcome.path)
    )
}
