//! The parts of the comment that tell of changed blocks.

use std::cmp::Reverse;

use super::Share;
use super::document::{Document, List, code, code_block, row, table_head};
use crate::pipeline::outcome::Outcome;
use crate::report::digest::{Digest, ReviewedBlock, Trend, arrow};
use crate::report::place;
use crate::review::metrics::is_worse;
use crate::review::patterns::EditPattern;
use crate::review::side_by_side::DiffRow;
use crate::support::diagnostic::{comma_list, count};

/// The patterns that are not folded.
const LEADING_PATTERNS: usize = 3;
/// The names that one line or cell lists.
const MOST_FIGURES: usize = 16;

/// As in `` `f` (`CHECK`) at `a.ll:3` ``.
fn whereabouts(block: &ReviewedBlock) -> String {
    let (function, prefix) = (code(&block.change.function), code(&block.change.prefix));
    format!("{function} ({prefix}) at {}", code(&block.place()))
}

/// As in `` `loads` 5 → 10 ``. A config file can name a figure.
fn figure(name: &str, values: [u64; 2]) -> String {
    format!("{} {}", code(name), arrow(values))
}

fn worse_figures(block: &ReviewedBlock) -> String {
    let worse = block
        .change
        .figures()
        .filter(|&(name, values)| is_worse(name, values));
    comma_list(worse.map(|(name, values)| figure(name, values)))
}

pub fn figures(document: &mut Document, digest: &Digest) {
    let headings = [
        "Figure",
        "In all changed blocks",
        "Worse in",
        "Better in",
        "Most",
    ];
    let list = List {
        head: &format!("### What got worse\n\n{}", table_head(&headings)),
        noun: "more figure",
        share: Share::FIGURES,
        ..List::default()
    };
    document.list(list, &digest.worse, |trend| {
        let (block, values) = &trend.worse[0];
        row(&[
            code(trend.name),
            arrow(trend.total),
            count(trend.worse.len(), "block"),
            trend.better.to_string(),
            format!("{} in {}", arrow(*values), whereabouts(block)),
        ])
    });

    let mut worse = digest.blocks.clone();
    worse.retain(ReviewedBlock::is_worse);
    worse.sort_by_key(|block| Reverse(block.change.growth()));
    let list = List {
        fold: Some(&format!("{} that got worse", count(worse.len(), "block"))),
        noun: "more block",
        share: Share::WORSE_BLOCKS,
        ..List::default()
    };
    document.list(list, &worse, |block| {
        format!("- {}: {}\n", whereabouts(block), worse_figures(block))
    });

    let total = |trend: &Trend| figure(trend.name, trend.total);
    let better: Vec<String> = digest.better.iter().map(total).collect();
    let same: Vec<String> = digest.same.iter().map(|name| code(name)).collect();
    let mut lines = Vec::new();
    for (title, items) in [("Better", better), ("Same", same)] {
        let line = |some: &[String]| format!("{title}: {}.\n\n", comma_list(some));
        lines.extend(items.chunks(MOST_FIGURES).map(line));
    }
    let list = List {
        noun: "more line",
        share: Share::OTHER_FIGURES,
        ..List::default()
    };
    document.list(list, &lines, String::clone);
}

fn pattern(pattern: &EditPattern) -> String {
    let example = &pattern.example;
    format!(
        "Pattern {}: {}× in {}, as in {} at {}\n\n{}",
        code(&pattern.name),
        pattern.count,
        count(pattern.blocks, "block"),
        code(&example.function),
        code(&place(&example.path, Some(example.line))),
        code_block("diff", &example.diff)
    )
}

pub fn patterns(document: &mut Document, digest: &Digest) {
    if digest.blocks.is_empty() {
        return;
    }
    document.paragraph(&format!("### Patterns\n\n{}.", digest.coverage()));
    if digest.to_read.len() < digest.blocks.len() {
        document.paragraph("An explained block holds no other change; it can still be wrong.");
    }
    let patterns = &digest.overview.patterns;
    let (leading, others) = patterns.split_at(patterns.len().min(LEADING_PATTERNS));
    let fold = count(others.len(), "more pattern");
    for (fold, patterns) in [(None, leading), (Some(fold.as_str()), others)] {
        let list = List {
            fold,
            noun: "more pattern",
            share: Share::PATTERNS / 2,
            ..List::default()
        };
        document.list(list, patterns, pattern);
    }
}

/// A block's change as the lines of a unified diff.
fn diff_lines(rows: &[DiffRow]) -> Vec<String> {
    let (mut lines, mut added) = (Vec::new(), Vec::new());
    for row in rows {
        let unchanged = match row {
            DiffRow::Changed(old, new) => {
                lines.extend(old.iter().map(|line| format!("-{line}")));
                added.extend(new.iter().map(|line| format!("+{line}")));
                continue;
            }
            DiffRow::Same(line) => format!(" {line}"),
            DiffRow::Folded { .. } => " …".to_owned(),
        };
        lines.append(&mut added);
        lines.push(unchanged);
    }
    lines.append(&mut added);
    lines
}

pub fn left_to_read(document: &mut Document, digest: &Digest) {
    let blocks = &digest.to_read;
    if !blocks.is_empty() {
        let (number, reasons) = (count(blocks.len(), "block"), digest.reasons_to_read());
        document.paragraph(&format!(
            "### Left to read\n\n{number}: {}.",
            reasons.join("; ")
        ));
    }
    let list = List {
        fold: Some("Their changes, worst first"),
        noun: "more block",
        share: Share::TO_READ,
        ..List::default()
    };
    document.list(list, blocks, |block| {
        let diff = code_block("diff", &diff_lines(&block.change.rows));
        format!(
            "In {}: {}\n\n{diff}",
            whereabouts(block),
            block.change.kind.name()
        )
    });
}

/// A test with the counts of its blocks.
struct TestRow<'a> {
    test: &'a Outcome,
    worse: usize,
    to_read: usize,
    growth: i64,
}

pub fn tests(document: &mut Document, digest: &Digest) {
    let mut rows = Vec::new();
    for test in &digest.overview.outcomes {
        let state = super::problems::state_of(test);
        if state.is_some() || !test.changes.is_empty() {
            rows.push(TestRow {
                test,
                worse: ReviewedBlock::all_of(test)
                    .filter(ReviewedBlock::is_worse)
                    .count(),
                to_read: test
                    .changes
                    .iter()
                    .filter(|change| !change.explained)
                    .count(),
                growth: test.changes.iter().map(|change| change.growth()).sum(),
            });
        }
    }
    rows.sort_by_key(|row| Reverse((row.worse, row.to_read)));
    if !rows.is_empty() {
        document.paragraph("### Tests");
    }
    if !digest.blocks.is_empty() {
        document.paragraph(&format!("Changed blocks by kind: {}.", digest.kinds()));
    }
    let headings = [
        "Test",
        "State",
        "Changed blocks",
        "Worse",
        "Left to read",
        "Instructions",
    ];
    let fold = count(rows.len(), "test");
    let list = List {
        fold: (rows.len() > 10).then_some(&fold),
        head: &table_head(&headings),
        noun: "more test",
        share: Share::TESTS,
    };
    document.list(list, &rows, |one| {
        row(&[
            code(&one.test.path.to_string_lossy()),
            super::problems::state_of(one.test)
                .unwrap_or("changed")
                .to_owned(),
            one.test.changes.len().to_string(),
            one.worse.to_string(),
            one.to_read.to_string(),
            format!("{:+}", one.growth),
        ])
    });
}
