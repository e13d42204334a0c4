//! `--format markdown`: the review as a comment for a pull request.

mod blocks;
mod document;
mod opening;
mod passes;
mod problems;

use std::io::{self, Write};

use super::digest::Digest;
use super::overview::Overview;
use super::{Reporter, Totals};
use crate::pipeline::outcome::Outcome;
use document::{Document, LARGEST_FIRST_ITEM, List, code};

/// GitHub's limit for a comment is in characters. Bytes are never fewer.
const MOST_BYTES: usize = 65_536;

/// The most bytes that each part takes.
struct Share;

impl Share {
    /// The opening, the headings and the sentences between the lists.
    const OWN_WORDS: usize = 5_000;
    const ALARMS: usize = 4_000;
    const FIGURES: usize = LARGEST_FIRST_ITEM;
    const FAILURES: usize = 10_000;
    const REPAIRS: usize = 7_000;
    const HAND_WRITTEN: usize = 6_000;
    const PATTERNS: usize = 5_000;
    const TO_READ: usize = 9_000;
    const TESTS: usize = LARGEST_FIRST_ITEM;
    const DELETED: usize = LARGEST_FIRST_ITEM;
    const WARNINGS: usize = LARGEST_FIRST_ITEM;
    const COMMAND: usize = LARGEST_FIRST_ITEM;

    /// A small change gets a short comment: a quarter of a share, and all of it from 40 tests on.
    fn scaled(share: usize, digest: &Digest) -> usize {
        share * digest.changed_tests().count().clamp(10, 40) / 40
    }
}

const _: () = assert!(
    Share::OWN_WORDS
        + Share::ALARMS
        + Share::FIGURES
        + Share::FAILURES
        + Share::REPAIRS
        + Share::HAND_WRITTEN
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

impl Reporter for Markdown {
    fn file(&mut self, _outcome: &Outcome, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    fn waits_for_patterns(&self) -> bool {
        true
    }

    fn review(&mut self, overview: &Overview) {
        let digest = Digest::of(overview);
        let body = &mut self.body;
        opening::write(body, &digest);
        blocks::alarms(body, &digest);
        blocks::figures(body, &digest);
        passes::write(body, &digest);
        problems::failures(body, overview);
        problems::repairs(body, overview);
        blocks::hand_written(body, &digest);
        blocks::patterns(body, &digest);
        blocks::left_to_read(body, &digest);
        blocks::tests(body, &digest);
        problems::deleted(body, overview);
        problems::warnings(body, overview);
        self.advise_update(overview);
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        // The empty line keeps it apart from a comment that is appended to it.
        writeln!(
            out,
            "{}\n\nllc checks, {totals}.\n",
            self.body.text.trim_end()
        )
    }
}
