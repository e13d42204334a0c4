//! The first lines of the comment, six at most. They have no heading, table or HTML, so that they
//! can go into a commit message.

use super::document::{Document, code};
use super::problems::needs_a_person;
use crate::report::digest::{Digest, Trend};
use crate::report::text::clipped;
use crate::support::diagnostic::{comma_list, count};

/// The items of one line.
const MOST_ITEMS: usize = 3;
const LONGEST_NAME: usize = 40;

fn name(text: &str) -> String {
    code(&clipped(text, LONGEST_NAME))
}

/// The verdict on the blocks, and what else a reader must not miss.
fn verdict(digest: &Digest) -> String {
    let tests = &digest.overview.outcomes;
    let failed = tests.iter().filter(|test| needs_a_person(test));
    let repaired = tests.iter().filter(|test| !test.repairs.is_empty());
    let mut verdict = digest.verdict();
    for (number, fate) in [
        (failed.count(), "failed"),
        (repaired.count(), "with repairs"),
        (digest.overview.deleted.len(), "deleted"),
    ] {
        if number > 0 {
            verdict += &format!("; {} {fate}", count(number, "test"));
        }
    }
    verdict
}

/// As in `- Title: a, b, c and 2 more`. `None` if there are no items.
fn line<T>(title: &str, items: &[T], describe: impl Fn(&T) -> String) -> Option<String> {
    let shown = comma_list(items.iter().take(MOST_ITEMS).map(describe));
    match items.len() {
        0 => None,
        1..=MOST_ITEMS => Some(format!("- {title}: {shown}")),
        all => Some(format!("- {title}: {shown} and {} more", all - MOST_ITEMS)),
    }
}

pub fn write(document: &mut Document, digest: &Digest) {
    document.paragraph(&verdict(digest));
    let figure = |trend: &Trend| format!("{} {}", name(trend.name), trend.sum());
    let patterns = &digest.overview.patterns;
    let lines = [
        line("Alarms", &digest.alarmed, |it| name(&it.change.function)),
        line("Worse", &digest.worse, figure),
        line("Better", &digest.better, figure),
        line("Patterns", patterns, |it| name(&it.name)),
    ];
    let lines = Vec::from_iter(lines.into_iter().flatten());
    if !lines.is_empty() {
        document.paragraph(&lines.join("\n"));
    }
}
