//! `--format github`: workflow commands that annotate the files.

use std::io::{self, Write};

use super::{Reporter, Totals, stale_message};
use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::Severity;

pub struct Annotations {
    pub mend_command: String,
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

impl Reporter for Annotations {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let path = outcome.path.strip_prefix(".").unwrap_or(&outcome.path);
        let file = escape_property(&path.to_string_lossy());
        let mut annotate = |level: &str, line: Option<usize>, text: &str| {
            let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
            writeln!(out, "::{level} file={file}{line}::{}", escape_data(text))
        };
        if outcome.status == Status::Stale {
            let line = outcome
                .stale_functions
                .first()
                .map_or(1, |function| function.line);
            annotate(
                "error",
                Some(line),
                &stale_message(outcome, &self.mend_command),
            )?;
        }
        outcome.messages.iter().try_for_each(|message| {
            let level = if message.severity == Severity::Note {
                "notice"
            } else {
                message.severity.name()
            };
            annotate(level, message.line, &message.full_text())
        })
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{totals}")
    }
}
