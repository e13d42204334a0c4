//! The counts that close a report.

use std::fmt;

use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::count;

/// What a run is for, which decides the words for its results.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Update,
    /// The tests are only compared with a revision.
    Review,
    /// `--failing`.
    UpdateFailing,
    Mend,
}

/// The names of the counts are keys of the JSON format.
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
    #[serde(flatten)]
    verdicts: Option<Verdicts>,
    #[serde(skip)]
    purpose: Purpose,
}

/// What `--mend` and `--failing` add.
#[derive(Clone, Copy, Default, serde::Serialize)]
struct Verdicts {
    /// Among the unchanged ones.
    already_pass: usize,
    /// Among the unchanged ones.
    left: usize,
    /// Tests with a repair of hand-written checks, among the updated and stale ones.
    repaired: usize,
    /// Tests of any status that fail as they are on disk.
    #[serde(skip)]
    failing: usize,
}

impl Totals {
    pub fn new(purpose: Purpose) -> Self {
        let judges = matches!(purpose, Purpose::UpdateFailing | Purpose::Mend);
        Totals {
            verdicts: judges.then(Verdicts::default),
            purpose,
            ..Totals::default()
        }
    }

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
        if let Some(verdicts) = &mut self.verdicts {
            verdicts.add(outcome);
        }
    }

    /// Whether a test is stale, or is known to fail after the run.
    pub fn needs_attention(&self) -> bool {
        let verdicts = self.verdicts.unwrap_or_default();
        let breaks_promise = self.purpose == Purpose::Mend && verdicts.failing > 0;
        breaks_promise || self.stale + self.fail_verification + verdicts.left > 0
    }

    /// Each count of tests, with its word. Every test is in one of them.
    fn parts(&self) -> [(usize, &'static str); 7] {
        let (updated, stale, unchanged) = match self.purpose {
            Purpose::Update | Purpose::UpdateFailing => ("updated", "stale", "unchanged"),
            Purpose::Review => ("updated", "stale", "reviewed"),
            Purpose::Mend => ("mended", "can be mended", "unchanged"),
        };
        let Verdicts {
            already_pass, left, ..
        } = self.verdicts.unwrap_or_default();
        let pass = if already_pass == 1 { "passes" } else { "pass" };
        [
            (already_pass, pass),
            (self.updated, updated),
            (self.stale, stale),
            (self.unchanged - already_pass - left, unchanged),
            (left, "left to you"),
            (self.skipped, "skipped"),
            (self.failed, "failed"),
        ]
    }
}

impl Verdicts {
    fn add(&mut self, outcome: &Outcome) {
        let judgement = &outcome.judgement;
        if outcome.status == Status::Unchanged {
            if judgement.left.is_some() {
                self.left += 1;
            } else if judgement.passes == Some(true) {
                self.already_pass += 1;
            }
        }
        if !judgement.repairs.is_empty() {
            self.repaired += 1;
        }
        if judgement.passes == Some(false) || judgement.left.is_some() {
            self.failing += 1;
        }
    }
}

/// What `--merge-prefixes` did to the length. It adds lines where RUN lines had lacked checks.
pub fn change_in_lines(saved: i64) -> Option<String> {
    let lines = count(saved.unsigned_abs() as usize, "check line");
    match saved {
        0 => None,
        1.. => Some(format!("{lines} saved")),
        _ => Some(format!("{lines} added for unchecked code")),
    }
}

/// As in `3 tests: 2 updated, 1 failed`.
impl fmt::Display for Totals {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut total = 0;
        let mut parts = Vec::new();
        for (number, word) in self.parts() {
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
            let verb = if self.fail_verification == 1 {
                "fails"
            } else {
                "fail"
            };
            write!(
                formatter,
                "; {} still {verb} with the new checks",
                count(self.fail_verification, "test")
            )?;
        }
        if let Some(change) = self.lines_saved.and_then(change_in_lines) {
            write!(formatter, "; {change}")?;
        }
        Ok(())
    }
}
