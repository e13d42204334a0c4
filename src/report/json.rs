//! `--format json`. Files are written as they arrive, one a line.

use std::io::{self, Write};

use serde_json::json;

use super::{Reporter, Totals};
use crate::pipeline::outcome::Outcome;

const OPENING: &str = r#"{"version": 1, "files": ["#;

#[derive(Default)]
pub struct Json {
    has_files: bool,
}

impl Reporter for Json {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let file = json!({
            "path": outcome.path.to_string_lossy(),
            "status": outcome.status,
            "fails_verification": outcome.fails_verification,
            "functions": outcome.stale_functions.iter().map(|function| &function.name).collect::<Vec<_>>(),
            "messages": outcome.all_messages().collect::<Vec<_>>(),
            "changes": outcome.changes,
        });
        let before = if std::mem::replace(&mut self.has_files, true) {
            ","
        } else {
            OPENING
        };
        write!(out, "{before}\n{file}")
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{}\n], \"totals\": {}}}",
            if self.has_files { "" } else { OPENING },
            json!(totals)
        )
    }
}
