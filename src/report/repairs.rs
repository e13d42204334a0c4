//! Repairs of hand-written checks. Every report shows them all.

use indexmap::IndexMap;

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
    let verb = if outcome.is_held() {
        "--accept would repair"
    } else if outcome.is_stale() {
        "--mend would repair"
    } else {
        "repaired"
    };
    let mut messages = Vec::new();
    for repair in &outcome.repairs {
        let LineEdit { line, old, new, .. } = repair;
        let message = format!("{verb} a hand-written line{}", annotation(repair));
        let warning = Diagnostic::warning(message)
            .at(*line)
            .details(old.iter().map(|line| format!("- {line}")))
            .details(new.iter().map(|line| format!("+ {line}")));
        messages.push(warning);
    }
    messages
}

/// The closing lines that name what was accepted, as `--accept` writes it unseen.
#[derive(Default)]
pub struct Accepted {
    /// For each reason, the places.
    places: IndexMap<String, Vec<String>>,
}

impl Accepted {
    pub fn add(&mut self, outcome: &Outcome) {
        if !outcome.new_text().is_some_and(|new| new.is_saved) {
            return;
        }
        for repair in &outcome.repairs {
            if let Some(hold) = &repair.hold {
                let place = place(&outcome.path.to_string_lossy(), Some(repair.line.number()));
                self.places.entry(hold.why.clone()).or_default().push(place);
            }
        }
    }

    /// Empty if nothing was accepted.
    pub fn render(&self) -> String {
        let changes = self.places.values().map(Vec::len).sum();
        if changes == 0 {
            return String::new();
        }
        let changes = count(changes, "change");
        let mut text = format!("{YELLOW}accepted{YELLOW:#} {changes} that needed a decision:\n");
        for (why, places) in &self.places {
            let more = match places.len() - 1 {
                0 => String::new(),
                others => format!(" and {others} more"),
            };
            text += &format!("  {}\n", printable(&format!("{why} ({}{more})", places[0])));
        }
        text
    }
}
