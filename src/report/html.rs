//! `--html`: one self-contained page. The changes go in as JSON, which its script shows as text.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::{Diagnostic, Result};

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
    file: BufWriter<File>,
    written: io::Result<()>,
    separator: &'static str,
}

fn cannot_write(path: &Path, error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
        .help("check the path given to --html")
}

impl Page {
    pub fn new(path: &Path) -> Result<Self> {
        // `--html a.ll b.ll` is a slip that would cost a test.
        if crate::testfile::names::may_be_test(path) {
            let error = Diagnostic::error(format!(
                "--html would overwrite {}, which is named like a test",
                path.display()
            ));
            return Err(error.help("give the page a name such as review.html"));
        }
        let mut file =
            BufWriter::new(File::create(path).map_err(|error| cannot_write(path, error))?);
        Ok(Page {
            path: path.to_owned(),
            written: file.write_all(OPENING.as_bytes()),
            file,
            separator: "",
        })
    }

    pub fn add(&mut self, outcome: &Outcome) {
        let problem = outcome
            .messages
            .last()
            .filter(|_| outcome.status == Status::Failed || outcome.fails_verification);
        if self.written.is_err() || (outcome.changes.is_empty() && problem.is_none()) {
            return;
        }
        let test = json!({
            "path": outcome.path.to_string_lossy(),
            "problem": problem.map(|problem| &problem.message),
            "changes": outcome.changes,
            "rows": outcome.changes.iter().map(|change| &change.rows).collect::<Vec<_>>(),
        });
        // Only `<` can end a script element or open a comment in it.
        let escaped = test.to_string().replace('<', r"\u003c");
        self.written = write!(
            self.file,
            "{}{escaped}",
            std::mem::replace(&mut self.separator, ",\n")
        );
    }

    pub fn save(mut self) -> Result<()> {
        let written = self
            .written
            .and_then(|()| self.file.write_all(CLOSING.as_bytes()))
            .and_then(|()| self.file.flush());
        written.map_err(|error| cannot_write(&self.path, error))
    }
}
