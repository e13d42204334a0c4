//! `--format github`: workflow commands that annotate the files.

use std::io::{self, Write};
use std::path::Path;

use super::{Reporter, Totals, stale_message};
use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::Severity;

pub struct Annotations {
    pub mend_command: String,
}

impl Reporter for Annotations {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let path = &outcome.path;
        if outcome.status == Status::Stale {
            let first_stale = outcome.stale_functions.first();
            let line = first_stale.map_or(1, |function| function.line);
            let text = stale_message(outcome, &self.mend_command);
            writeln!(
                out,
                "{}",
                annotation(Severity::Error, path, Some(line), &text)
            )?;
        }
        for message in &outcome.messages {
            let text = message.full_text();
            writeln!(
                out,
                "{}",
                annotation(message.severity, path, message.line, &text)
            )?;
        }
        Ok(())
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{totals}")
    }
}

/// One workflow command, as in `::error file=a.ll,line=3::text`.
fn annotation(severity: Severity, path: &Path, line: Option<usize>, text: &str) -> String {
    let level = match severity {
        Severity::Note => "notice",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    let path = path.strip_prefix(".").unwrap_or(path);
    let mut properties = format!("file={}", escape_property(&path.to_string_lossy()));
    if let Some(line) = line {
        properties += &format!(",line={line}");
    }
    format!("::{level} {properties}::{}", escape_data(text))
}

/// Keeps a text on one line, so that no part of it can be a command of its own.
fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Also hides the characters that would end a property.
fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
