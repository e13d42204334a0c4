//! Repairs of hand-written checks. One can accept a regression, so every report shows them all.

use std::collections::HashSet;

use super::place;
use super::text::{GREEN, RED, YELLOW, printable};
use crate::mend::{LineEdit, Notable};
use crate::pipeline::outcome::Outcome;
use crate::support::diagnostic::{Diagnostic, comma_list, count};

/// The changes of each kind that the closing lines name.
const MOST_NAMED: usize = 4;

fn noun(is_opcode: bool) -> &'static str {
    if is_opcode { "opcode" } else { "number" }
}

/// As in ` (number 32 -> 48)`, or nothing.
fn annotation(edit: &LineEdit) -> String {
    if edit.notable.is_empty() {
        return String::new();
    }
    let describe = |one: &Notable| format!("{} {} -> {}", noun(one.is_opcode), one.old, one.new);
    format!(" ({})", comma_list(edit.notable.iter().map(describe)))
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
    /// Each notable change, with its place.
    notable: Vec<(Notable, String)>,
}

impl ToReview {
    pub fn add(&mut self, outcome: &Outcome) {
        let repairs = &outcome.repairs;
        self.tests += usize::from(!repairs.is_empty());
        self.lines += repairs.len();
        for repair in repairs {
            let line = repair.line.number();
            for notable in &repair.notable {
                let place = place(&outcome.path.to_string_lossy(), Some(line));
                self.notable.push((notable.clone(), place));
            }
        }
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
        let mut text = format!(
            "{YELLOW}review{YELLOW:#} {lines} in {tests}: a repair can hide a regression\n"
        );
        for is_opcode in [true, false] {
            if let Some(line) = self.changes_of(is_opcode) {
                text += &format!("  {}\n", printable(&line));
            }
        }
        text
    }

    /// As in `9 numbers changed: 32 -> 48 (a.ll:3), ...`. Equal changes are named once.
    fn changes_of(&self, is_opcode: bool) -> Option<String> {
        let mut total = 0;
        let mut seen = HashSet::new();
        let mut named = Vec::new();
        let of_kind = self
            .notable
            .iter()
            .filter(|(one, _)| one.is_opcode == is_opcode);
        for (Notable { old, new, .. }, place) in of_kind {
            total += 1;
            if named.len() < MOST_NAMED && seen.insert((old, new)) {
                named.push(format!("{old} -> {new} ({place})"));
            }
        }
        if total == 0 {
            return None;
        }
        if total > named.len() {
            named.push(format!("and {} more above", total - named.len()));
        }
        let total = count(total, noun(is_opcode));
        Some(format!("{total} changed: {}", comma_list(named)))
    }
}
