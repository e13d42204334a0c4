//! `--html`: one self-contained page. The changes go in as JSON, which its script shows as text.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::overview::Overview;
use crate::driver::replacement::Pending;
use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::names::may_be_test;

const OPENING: &str = concat!(
    include_str!("page/head.html"),
    "<style>\n",
    include_str!("page/style.css"),
    "</style>\n",
    include_str!("page/body.html"),
    r#"<script type="application/json" id="data">["#
);
const CLOSING: &str = concat!(
    "]</script>\n<script>\n",
    include_str!("page/script.js"),
    "</script>\n"
);

/// Tests are written as they arrive, so that memory does not grow with the batch.
pub struct Page {
    path: PathBuf,
    file: Pending,
    /// The first failure to write, which `save` reports.
    written: io::Result<()>,
    has_tests: bool,
}

impl Page {
    /// A bad path shows here, before any test is run. An earlier page stays until `save`.
    pub fn new(path: &Path) -> Result<Self> {
        // `--html a.ll b.ll` is a slip that would cost a test.
        if may_be_test(path) || dunce::canonicalize(path).is_ok_and(|real| may_be_test(&real)) {
            let path = path.display();
            let message = format!("--html would overwrite {path}, which is named like a test");
            return Err(Diagnostic::error(message).help("give the page a name such as review.html"));
        }
        let file = Pending::new(path).map_err(|error| cannot_write(path, error))?;
        let mut page = Page {
            path: path.to_owned(),
            file,
            written: Ok(()),
            has_tests: false,
        };
        page.write(OPENING);
        Ok(page)
    }

    /// Adds a test, if it has changes or a problem to show.
    fn add(&mut self, outcome: &Outcome) {
        let problem = problem(outcome);
        if outcome.changes.is_empty() && problem.is_none() {
            return;
        }
        let rows: Vec<_> = outcome.changes.iter().map(|change| &change.rows).collect();
        let test = json!({
            "path": outcome.path.to_string_lossy(),
            "problem": problem,
            "changes": outcome.changes,
            "rows": rows,
        });
        if self.has_tests {
            self.write(",\n");
        }
        self.has_tests = true;
        // Only `<` can end a script element or open a comment in it.
        self.write(&test.to_string().replace('<', r"\u003c"));
    }

    /// Completes the page. It is an error if any part of it could not be written.
    pub fn save(mut self, overview: &Overview) -> Result<()> {
        for outcome in &overview.outcomes {
            self.add(outcome);
        }
        self.write(CLOSING);
        let saved = self.written.and_then(|()| self.file.deliver());
        saved.map_err(|error| cannot_write(&self.path, error))
    }

    /// Appends text, unless an earlier write has failed.
    fn write(&mut self, text: &str) {
        if self.written.is_ok() {
            self.written = self.file.draft.write_all(text.as_bytes());
        }
    }
}

/// Why the test failed, or why FileCheck rejects it.
fn problem(outcome: &Outcome) -> Option<&str> {
    if outcome.status != Status::Failed && !outcome.fails_verification {
        return None;
    }
    Some(&outcome.messages.last()?.message)
}

fn cannot_write(path: &Path, error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
        .help("check the path given to --html")
}
