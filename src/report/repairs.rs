//! Repairs of hand-written checks. One can accept a regression, so every report shows them all.

use std::collections::HashSet;

use regex::regex;
use similar::DiffTag;

use super::place;
use super::text::{GREEN, RED, YELLOW, printable};
use crate::mend::LineEdit;
use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::{Diagnostic, comma_list, count};
use crate::support::diff::diff;

/// The changes of each kind that the closing lines name.
const MOST_NAMED: usize = 4;

/// A word whose change deserves a second look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Opcode,
    Number,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Opcode => "opcode",
            Kind::Number => "number",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
struct Notable {
    kind: Kind,
    /// As in `32 -> 48`.
    change: String,
}

/// One edit, with what is notable in it.
struct Repair<'a> {
    edit: &'a LineEdit,
    notable: Vec<Notable>,
}

impl Repair<'_> {
    /// As in ` (number 32 -> 48)`, or nothing.
    fn remark(&self) -> String {
        if self.notable.is_empty() {
            return String::new();
        }
        let describe = |one: &Notable| format!("{} {}", one.kind.name(), one.change);
        format!(" ({})", comma_list(self.notable.iter().map(describe)))
    }
}

fn repairs_of(outcome: &Outcome) -> Vec<Repair<'_>> {
    let edits = &outcome.judgement.repairs;
    let old_lines = edits.iter().filter_map(|edit| edit.old.as_deref());
    let new_lines = edits.iter().filter_map(|edit| edit.new.as_deref());
    let old_texts: HashSet<&str> = old_lines.map(checked_text).collect();
    let new_texts: HashSet<&str> = new_lines.map(checked_text).collect();
    let mut repairs = Vec::new();
    for edit in edits {
        let mut notable = Vec::new();
        if let (Some(old), Some(new)) = (&edit.old, &edit.new) {
            let (old, new) = (checked_text(old), checked_text(new));
            let has_only_moved = new_texts.contains(old) && old_texts.contains(new);
            if !has_only_moved {
                notable = notable_changes(old, new);
            }
        }
        repairs.push(Repair { edit, notable });
    }
    repairs
}

/// What follows a check's directive.
fn checked_text(line: &str) -> &str {
    line.split_once(':').map_or(line, |(_, text)| text).trim()
}

/// The words of a check. Each pattern is one word, since a repair keeps it whole.
fn words(text: &str) -> Vec<&str> {
    let found = regex!(r"\{\{.*?\}\}+|\[\[.*?\]\]+|-?[\w.]+").find_iter(text);
    found.map(|word| word.as_str()).collect()
}

fn is_number(word: &str) -> bool {
    regex!(r"^-?(0[xX][[:xdigit:]]+|[0-9][0-9.]*(e-?[0-9]*)?)$").is_match(word)
}

/// The first word; in MIR, the first one in capitals after the `=`.
fn opcode(text: &str) -> Option<&str> {
    let found = regex!(r" = (?:[a-z-]+ )*([a-z0-9]*[A-Z]\w*)")
        .captures(text)
        .or_else(|| regex!(r"^([A-Za-z][\w.]*)(?:\s|$)").captures(text))?;
    Some(found.get(1)?.as_str())
}

/// The opcode and the numbers that differ between two texts of a check.
fn notable_changes(old: &str, new: &str) -> Vec<Notable> {
    let mut notable = Vec::new();
    let mut note = |kind, old: &str, new: &str| {
        let change = format!("{old} -> {new}");
        notable.push(Notable { kind, change });
    };
    if let (Some(old), Some(new)) = (opcode(old), opcode(new))
        && old != new
    {
        note(Kind::Opcode, old, new);
    }
    let (old, new) = (words(old), words(new));
    for step in diff(&old, &new) {
        if step.tag() != DiffTag::Replace {
            continue;
        }
        let old_numbers = old[step.old_range()].iter().filter(|word| is_number(word));
        let new_numbers = new[step.new_range()].iter().filter(|word| is_number(word));
        for (old, new) in old_numbers.zip(new_numbers) {
            note(Kind::Number, old, new);
        }
    }
    notable
}

/// Each repair of a test for a terminal: its place, then the old line and the new.
pub fn render(outcome: &Outcome) -> String {
    let mut text = String::new();
    let mut last_line = None;
    for repair in repairs_of(outcome) {
        let LineEdit { line, old, new } = repair.edit;
        // Lines that are inserted together stand under one place.
        if last_line.replace(line) != Some(line) || old.is_some() {
            let place = place(&outcome.path.to_string_lossy(), Some(line.number()));
            text += &format!("  {}\n", printable(&(place + &repair.remark())));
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
    let verb = match outcome.status {
        Status::Stale => "--mend would repair",
        _ => "repaired",
    };
    let mut messages = Vec::new();
    for repair in repairs_of(outcome) {
        let LineEdit { line, old, new } = repair.edit;
        let message = format!("{verb} a hand-written check{}", repair.remark());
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
        let repairs = repairs_of(outcome);
        self.tests += usize::from(!repairs.is_empty());
        self.lines += repairs.len();
        for repair in repairs {
            let line = repair.edit.line.number();
            for notable in repair.notable {
                let place = place(&outcome.path.to_string_lossy(), Some(line));
                self.notable.push((notable, place));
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
        for kind in [Kind::Opcode, Kind::Number] {
            if let Some(line) = self.changes_of(kind) {
                text += &format!("  {}\n", printable(&line));
            }
        }
        text
    }

    /// As in `9 numbers changed: 32 -> 48 (a.ll:3), ...`. Equal changes are named once.
    fn changes_of(&self, kind: Kind) -> Option<String> {
        let mut total = 0;
        let mut seen = HashSet::new();
        let mut named = Vec::new();
        for (notable, place) in self.notable.iter().filter(|(one, _)| one.kind == kind) {
            total += 1;
            if named.len() < MOST_NAMED && seen.insert(&notable.change) {
                named.push(format!("{} ({place})", notable.change));
            }
        }
        if total == 0 {
            return None;
        }
        if total > named.len() {
            named.push(format!("and {} more above", total - named.len()));
        }
        let total = count(total, kind.name());
        Some(format!("{total} changed: {}", comma_list(named)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(old: &str, new: &str) -> String {
        let describe = |one: Notable| format!("{} {}", one.kind.name(), one.change);
        comma_list(notable_changes(old, new).into_iter().map(describe))
    }

    #[test]
    fn numbers_and_opcodes_are_notable_and_registers_are_not() {
        for (old, new, expected) in [
            ("Spills: 0", "Spills: 9", "number 0 -> 9"),
            (".long 0x40", ".long 0xa0", "number 0x40 -> 0xa0"),
            ("add w0, w1, #-4", "add w2, w1, #4", "number -4 -> 4"),
            (
                "ld [[R:x[0-9]+]], 8",
                "ld [[R:x[0-9]+]], 9",
                "number 8 -> 9",
            ),
            ("ld.u8 r1", "ld.b8 r2", "opcode ld.u8 -> ld.b8"),
            ("%0 = nsw ADDW %1", "%0 = nsw ADD %1", "opcode ADDW -> ADD"),
            ("mov v0, v1", "mov v2, v3", ""),
        ] {
            assert_eq!(changes(old, new), expected);
        }
    }
}
