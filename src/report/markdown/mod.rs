//! `--format markdown`: the review as a comment for a pull request.

mod blocks;
mod document;
mod problems;

use std::io::{self, Write};

use super::digest::Digest;
use super::overview::Overview;
use super::{Reporter, Totals};
use crate::pipeline::outcome::Outcome;
use crate::support::diagnostic::count;
use document::{Document, List, code};

/// GitHub's limit for a comment is in characters. Bytes are never fewer.
const MOST_BYTES: usize = 65_536;

/// The bytes that each part can count on. What it leaves over goes to the later ones.
struct Share;

impl Share {
    /// The verdict, the headings and the sentences between the lists.
    const OWN_WORDS: usize = 2_000;
    const FIGURES: usize = 5_000;
    const WORSE_BLOCKS: usize = 6_000;
    const OTHER_FIGURES: usize = 1_000;
    const FAILURES: usize = 10_000;
    const REPAIRS: usize = 7_000;
    const PATTERNS: usize = 10_000;
    const TO_READ: usize = 10_000;
    const TESTS: usize = 9_000;
    const DELETED: usize = 2_000;
    const WARNINGS: usize = 2_000;
    const COMMAND: usize = 1_200;
}

const _: () = assert!(
    Share::OWN_WORDS
        + Share::FIGURES
        + Share::WORSE_BLOCKS
        + Share::OTHER_FIGURES
        + Share::FAILURES
        + Share::REPAIRS
        + Share::PATTERNS
        + Share::TO_READ
        + Share::TESTS
        + Share::DELETED
        + Share::WARNINGS
        + Share::COMMAND
        <= MOST_BYTES
);

#[derive(Default)]
pub struct Markdown {
    mend_command: String,
    verdict: String,
    body: Document,
}

impl Markdown {
    pub fn new(mend_command: &str) -> Self {
        Markdown {
            mend_command: mend_command.to_owned(),
            ..Markdown::default()
        }
    }

    fn advise_update(&mut self, overview: &Overview) {
        if overview.outcomes.iter().any(Outcome::is_stale) {
            let list = List {
                noun: "line",
                share: Share::COMMAND,
                ..List::default()
            };
            self.body.list(list, &[&self.mend_command], |command| {
                format!("To update the tests, run {} on them.\n", code(command))
            });
        }
    }
}

/// The verdict on the blocks, and what else a reader must not miss.
fn verdict(digest: &Digest) -> String {
    let tests = &digest.overview.outcomes;
    let failed = tests.iter().filter(|test| problems::needs_a_person(test));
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

impl Reporter for Markdown {
    fn file(&mut self, _outcome: &Outcome, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    fn waits_for_patterns(&self) -> bool {
        true
    }

    fn review(&mut self, overview: &Overview) {
        let digest = Digest::of(overview);
        self.verdict = verdict(&digest);
        let body = &mut self.body;
        blocks::figures(body, &digest);
        problems::failures(body, overview);
        problems::repairs(body, overview);
        blocks::patterns(body, &digest);
        blocks::left_to_read(body, &digest);
        blocks::tests(body, &digest);
        problems::deleted(body, overview);
        problems::warnings(body, overview);
        self.advise_update(overview);
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        let comment = format!(
            "## {}\n\nllc checks, {totals}.\n\n{}",
            self.verdict, self.body.text
        );
        // The empty line keeps it apart from a comment that is appended to it.
        writeln!(out, "{}\n", comment.trim_end())
    }
}
