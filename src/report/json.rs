//! `--format json`. Files are written as they arrive, one a line.

use std::io::{self, Write};

use serde_json::json;

use super::{Reporter, Totals, stale_names};
use crate::pipeline::outcome::Outcome;

const OPENING: &str = r#"{"version": 1, "files": ["#;

#[derive(Default)]
pub struct Json {
    has_files: bool,
}

impl Reporter for Json {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let mut file = json!({
            "path": outcome.path.to_string_lossy(),
            "status": outcome.status,
            "fails_verification": outcome.fails_verification,
            "functions": stale_names(outcome),
            "messages": outcome.all_messages().collect::<Vec<_>>(),
            "changes": outcome.changes,
        });
        if outcome.failed_in_lit {
            file["still_fails_in_lit"] = json!(outcome.still_fails_in_lit());
        }
        let before = if self.has_files { "," } else { OPENING };
        self.has_files = true;
        write!(out, "{before}\n{file}")
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        if !self.has_files {
            write!(out, "{OPENING}")?;
        }
        writeln!(out, "\n], \"totals\": {}}}", json!(totals))
    }
}
