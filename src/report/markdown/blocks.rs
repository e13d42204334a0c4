//! The parts of the comment that tell of changed blocks.

use super::Share;
use super::document::{Document, List, code, row, short_code_block, table_head};
use super::problems::state_of;
use crate::report::digest::{Digest, ReviewedBlock, arrow};
use crate::report::place;
use crate::review::patterns::EditPattern;
use crate::review::side_by_side::DiffRow;
use crate::support::diagnostic::count;

const MOST_DIFF_LINES: usize = 16;
const CONTEXT_LINES: usize = 2;

/// As in `` `a.ll:3`: `f` (`CHECK`) ``.
fn whereabouts(block: &ReviewedBlock) -> String {
    let (function, prefix) = (code(&block.change.function), code(&block.change.prefix));
    format!("{}: {function} ({prefix})", code(&block.place()))
}

/// A config file can word an alarm, so that is set as code.
fn heading(block: &ReviewedBlock) -> String {
    let gist = if block.has_alarm() {
        code(&block.gist())
    } else {
        block.gist()
    };
    format!("{}: {gist}", whereabouts(block))
}

pub fn alarms(document: &mut Document, digest: &Digest) {
    let list = List {
        head: "### Alarms\n\nCode has vanished here. That may be right or wrong.\n\n",
        noun: "more alarm",
        share: Share::ALARMS,
        ..List::default()
    };
    document.list(list, &digest.alarmed, |block| {
        format!("- {}\n", heading(block))
    });
}

pub fn figures(document: &mut Document, digest: &Digest) {
    let headings = ["Figure", "Sum", "Worse in", "Better in", "Worst"];
    let list = List {
        head: &format!("### Figures\n\n{}", table_head(&headings)),
        noun: "more figure",
        share: Share::FIGURES,
        ..List::default()
    };
    let moved = Vec::from_iter(digest.worse.iter().chain(&digest.better));
    document.list(list, &moved, |trend| {
        let worst = trend.worse.first();
        let worst = worst.map(|(block, it)| format!("{}: {}", whereabouts(block), arrow(*it)));
        row(&[
            code(trend.name),
            arrow(trend.total),
            count(trend.worse.len(), "block"),
            count(trend.better, "block"),
            worst.unwrap_or_default(),
        ])
    });
}

fn pattern(pattern: &EditPattern) -> String {
    let example = &pattern.example;
    format!(
        "{}: {}: {}× in {}, as in {}\n\n{}",
        code(&place(&example.path, Some(example.line))),
        code(&pattern.name),
        pattern.count,
        count(pattern.blocks, "block"),
        code(&example.function),
        short_code_block("diff", &example.diff, MOST_DIFF_LINES)
    )
}

pub fn patterns(document: &mut Document, digest: &Digest) {
    let caveat = "An explained block holds no other change; it can still be wrong.";
    let list = List {
        head: &format!("### Patterns\n\n{}. {caveat}\n\n", digest.coverage()),
        noun: "more pattern",
        share: Share::scaled(Share::PATTERNS, digest),
        ..List::default()
    };
    document.list(list, &digest.overview.patterns, pattern);
}

/// A block's change as the lines of a unified diff.
fn diff_lines(rows: &[DiffRow]) -> Vec<String> {
    let is_changed = |row: &DiffRow| matches!(row, DiffRow::Changed(..));
    let is_near_change = |index: usize| {
        let end = rows.len().min(index + CONTEXT_LINES + 1);
        rows[index.saturating_sub(CONTEXT_LINES)..end]
            .iter()
            .any(is_changed)
    };
    let (mut lines, mut added) = (Vec::new(), Vec::new());
    let mut has_gap = false;
    for (index, row) in rows.iter().enumerate() {
        if !is_near_change(index) {
            has_gap = !lines.is_empty();
            continue;
        }
        if std::mem::take(&mut has_gap) {
            lines.push(" …".to_owned());
        }
        match row {
            DiffRow::Changed(old, new) => {
                lines.extend(old.iter().map(|line| format!("-{line}")));
                added.extend(new.iter().map(|line| format!("+{line}")));
            }
            DiffRow::Same(line) => {
                lines.append(&mut added);
                lines.push(format!(" {line}"));
            }
            DiffRow::Folded { .. } => {}
        }
    }
    lines.append(&mut added);
    lines
}

fn with_diff(block: &ReviewedBlock) -> String {
    let diff = short_code_block("diff", &diff_lines(&block.change.rows), MOST_DIFF_LINES);
    format!("{}\n\n{diff}", heading(block))
}

pub fn hand_written(document: &mut Document, digest: &Digest) {
    let mut blocks = digest.blocks.clone();
    blocks.retain(ReviewedBlock::edits_hand_written);
    let list = List {
        head: "### Hand-written checks\n\n",
        noun: "more block",
        share: Share::HAND_WRITTEN,
        ..List::default()
    };
    document.list(list, &blocks, with_diff);
}

pub fn left_to_read(document: &mut Document, digest: &Digest) {
    // A pattern does not excuse an alarm.
    let mut blocks = digest.alarmed.clone();
    let is_shown = |block: &&ReviewedBlock| block.has_alarm() || block.edits_hand_written();
    blocks.extend(digest.to_read.iter().filter(|block| !is_shown(block)));
    if blocks.is_empty() {
        return;
    }
    document.paragraph("### Left to read");
    if !digest.to_read.is_empty() {
        document.paragraph(&format!("{}.", digest.reasons_to_read().join("; ")));
    }
    let list = List {
        fold: Some("The changes, worst first"),
        noun: "more block",
        share: Share::scaled(Share::TO_READ, digest),
        ..List::default()
    };
    document.list(list, &blocks, with_diff);
}

pub fn tests(document: &mut Document, digest: &Digest) {
    let mut tests = Vec::from_iter(&digest.overview.outcomes);
    tests.retain(|test| state_of(test).is_some() || !test.changes.is_empty());
    let list = List {
        fold: Some(&count(tests.len(), "test")),
        noun: "more test",
        share: Share::TESTS,
        ..List::default()
    };
    document.list(list, &tests, |test| {
        let path = code(&test.path.to_string_lossy());
        format!("- {path}: {}\n", state_of(test).unwrap_or("changed"))
    });
}
