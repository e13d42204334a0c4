//! Repairs of hand-written checks. One can accept a regression, so every report shows them all.

use super::place;
use super::text::{GREEN, RED, YELLOW, printable};
use crate::mend::LineEdit;
use crate::pipeline::outcome::Outcome;
use crate::support::diagnostic::{Diagnostic, count};

/// As in ` (the operation changes: ldar -> ldr)`, or nothing.
fn annotation(edit: &LineEdit) -> String {
    let hold = edit.hold.as_ref();
    hold.map_or(String::new(), |hold| format!(" ({})", hold.why))
}

/// Each repair of a test for a terminal: its place, then the old line and the new.
pub fn render(outcome: &Outcome) -> String {
    let mut text = String::new();
    let mut last_line = None;
    for repair in &outcome.repairs {
        let LineEdit { line, old, new, .. } = repair;
        // Lines that are inserted together stand under one place.
        if last_line.replace(line) != Some(line) || old.is_some() {
            let place = place(&outcome.path.to_string_lossy(), Some(line.number()));
            text += &format!("  {}\n", printable(&(place + &annotation(repair))));
        }
        for (colour, sign, line) in [(RED, '-', old), (GREEN, '+', new)] {
            if let Some(line) = line {
                text += &format!("    {colour}{sign}{colour:#} {}\n", printable(line));
            }
        }
    }
    text
}

/// Each repair of a test as a warning, for the formats that have only messages.
pub fn as_messages(outcome: &Outcome) -> Vec<Diagnostic> {
    let verb = if outcome.is_stale() {
        "--mend would repair"
    } else {
        "repaired"
    };
    let mut messages = Vec::new();
    for repair in &outcome.repairs {
        let LineEdit { line, old, new, .. } = repair;
        let message = format!("{verb} a hand-written check{}", annotation(repair));
        let warning = Diagnostic::warning(message)
            .at(*line)
            .details(old.iter().map(|line| format!("- {line}")))
            .details(new.iter().map(|line| format!("+ {line}")));
        messages.push(warning);
    }
    messages
}

/// The closing lines that ask for a review.
#[derive(Default)]
pub struct ToReview {
    tests: usize,
    lines: usize,
}

impl ToReview {
    pub fn add(&mut self, outcome: &Outcome) {
        let repairs = &outcome.repairs;
        self.tests += usize::from(!repairs.is_empty());
        self.lines += repairs.len();
    }

    /// Empty if nothing was repaired.
    pub fn render(&self) -> String {
        if self.lines == 0 {
            return String::new();
        }
        let (lines, tests) = (
            count(self.lines, "hand-written line"),
            count(self.tests, "test"),
        );
        format!("{YELLOW}review{YELLOW:#} {lines} in {tests}: a repair can hide a regression\n")
    }
}
