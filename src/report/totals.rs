//! The counts that close a report.

use std::fmt;

use crate::pipeline::outcome::{Conclusion, Exit, Outcome};
use crate::pipeline::task::Task;
use crate::support::diagnostic::count;

/// The names of the counts are keys of the JSON format.
#[derive(Default, serde::Serialize)]
pub struct Totals {
    pub updated: usize,
    pub stale: usize,
    pub unchanged: usize,
    pub skipped: usize,
    pub failed: usize,
    /// Among the unchanged ones.
    pub held: usize,
    /// Among the updated and stale ones.
    pub fail_verification: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines_saved: Option<i64>,
    #[serde(flatten)]
    verdicts: Option<Verdicts>,
    #[serde(skip)]
    words: Words,
    #[serde(skip)]
    pub exit: Exit,
}

/// What a task calls its updated, stale and unchanged tests.
type Words = [&'static str; 3];

/// What `--mend` and `--failing` add.
#[derive(Clone, Copy, Default, serde::Serialize)]
struct Verdicts {
    /// Among the unchanged ones.
    already_pass: usize,
    /// Among the unchanged ones, with the held ones.
    left: usize,
    /// Tests with a repair of hand-written checks, among the updated and stale ones.
    repaired: usize,
}

impl Totals {
    pub fn new(task: &Task) -> Self {
        Totals {
            verdicts: task.judges_first().then(Verdicts::default),
            words: match task {
                Task::Update(_) => ["updated", "stale", "unchanged"],
                Task::Mend => ["mended", "can be mended", "unchanged"],
                Task::Review(_) => ["updated", "stale", "reviewed"],
            },
            ..Totals::default()
        }
    }

    /// Counts one test.
    pub fn add(&mut self, outcome: &Outcome) {
        let conclusion = &outcome.conclusion;
        self.exit = self.exit.max(conclusion.exit());
        match conclusion {
            Conclusion::Changed(new) if new.is_saved => self.updated += 1,
            Conclusion::Changed(_) => self.stale += 1,
            Conclusion::Skipped(_) => self.skipped += 1,
            Conclusion::Error(_) => self.failed += 1,
            Conclusion::UpToDate
            | Conclusion::Passes
            | Conclusion::Held(_)
            | Conclusion::StillFails(_)
            | Conclusion::Reviewed => self.unchanged += 1,
        }
        self.held += usize::from(outcome.is_held());
        self.fail_verification += usize::from(outcome.fails_when_updated());
        if let Some(saved) = outcome.lines_saved {
            self.lines_saved = Some(self.lines_saved.unwrap_or(0) + saved);
        }
        if let Some(verdicts) = &mut self.verdicts {
            verdicts.already_pass += usize::from(matches!(conclusion, Conclusion::Passes));
            verdicts.left += usize::from(outcome.leftover().is_some());
            verdicts.repaired += usize::from(!outcome.repairs.is_empty() && !outcome.is_held());
        }
    }

    /// Each count of tests, with its word. Every test is in one of them.
    fn parts(&self) -> [(usize, &'static str); 8] {
        let [updated, stale, unchanged] = self.words;
        let Verdicts {
            already_pass, left, ..
        } = self.verdicts.unwrap_or_default();
        let left = left.saturating_sub(self.held);
        let pass = if already_pass == 1 { "passes" } else { "pass" };
        [
            (already_pass, pass),
            (self.updated, updated),
            (self.stale, stale),
            (self.unchanged - already_pass - self.held - left, unchanged),
            (self.held, "held"),
            (left, "left to you"),
            (self.skipped, "skipped"),
            (self.failed, "failed"),
        ]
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
                "; {} still {verb}",
                count(self.fail_verification, "test")
            )?;
        }
        if let Some(change) = self.lines_saved.and_then(change_in_lines) {
            write!(formatter, "; {change}")?;
        }
        Ok(())
    }
}
