//! `--format github`: workflow commands that annotate the files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::text::printable;
use super::{Reporter, STILL_FAILS, Totals};
use super::{messages_of, only_failed_in_lit, place, repairs, stale_message};
use crate::pipeline::outcome::Outcome;
use crate::support::diagnostic::Severity;

/// GitHub shows this many annotations of each level for a step, and drops the others.
const SHOWN: usize = 10;

pub struct Annotations {
    mend_command: String,
    kept: Vec<Annotation>,
}

struct Annotation {
    severity: Severity,
    path: PathBuf,
    line: Option<usize>,
    text: String,
    /// How many annotations of this level the test has before this one.
    repeat: usize,
    /// Whether running the tool mends it. What needs a person is shown first.
    is_routine: bool,
}

impl Annotations {
    pub fn new(mend_command: &str) -> Self {
        Annotations {
            mend_command: mend_command.to_owned(),
            kept: Vec::new(),
        }
    }

    /// Annotates as many tests as GitHub shows, and leaves the rest as lines of the log.
    fn write_level(&self, severity: Severity, out: &mut dyn Write) -> io::Result<()> {
        let level = match severity {
            Severity::Note => "notice",
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        let mut all: Vec<&Annotation> = self
            .kept
            .iter()
            .filter(|one| one.severity == severity)
            .collect();
        let mut rest = Vec::new();
        if all.len() > SHOWN {
            all.sort_by_key(|one| (one.repeat, one.is_routine));
            // The last place goes to the count of the rest.
            rest = all.split_off(SHOWN - 1);
        }
        for one in all {
            let mut properties = format!("file={}", escape_property(&path_from_root(&one.path)));
            if let Some(line) = one.line {
                properties += &format!(",line={line}");
            }
            writeln!(out, "::{level} {properties}::{}", escape_data(&one.text))?;
        }
        if !rest.is_empty() {
            writeln!(
                out,
                "::{level}::{} more {level}s are in this step's log",
                rest.len()
            )?;
        }
        for one in rest {
            let line = format!(
                "{level}: {}: {}",
                place(&path_from_root(&one.path), one.line),
                one.text
            );
            // The runner takes `##[` for a command anywhere in a plain line.
            writeln!(out, "{}", printable(&line).replace("##[", r"##\["))?;
        }
        Ok(())
    }
}

impl Reporter for Annotations {
    fn file(&mut self, outcome: &Outcome, _: &mut dyn Write) -> io::Result<()> {
        let mut entries = Vec::new();
        if outcome.is_stale() {
            let first_stale = outcome.stale_functions.first();
            let line = first_stale.map_or(1, |function| function.line);
            entries.push((
                Severity::Error,
                Some(line),
                stale_message(outcome, &self.mend_command),
            ));
        }
        if only_failed_in_lit(outcome) {
            entries.push((Severity::Warning, None, STILL_FAILS.to_owned()));
        }
        for message in [repairs::as_messages(outcome), messages_of(outcome)].concat() {
            entries.push((message.severity, message.line, message.full_text()));
        }
        let mut counts_by_severity = [0; 3];
        for (severity, line, text) in entries {
            self.kept.push(Annotation {
                severity,
                path: outcome.path.clone(),
                line,
                text,
                repeat: counts_by_severity[severity as usize],
                is_routine: outcome.is_stale() && !outcome.fails_when_updated(),
            });
            counts_by_severity[severity as usize] += 1;
        }
        Ok(())
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            self.write_level(severity, out)?;
        }
        writeln!(out, "{totals}")
    }
}

/// A path as GitHub reads it: from the root of the repository, with `/` on every system.
fn path_from_root(path: &Path) -> String {
    let as_given = || path.strip_prefix(".").unwrap_or(path).to_owned();
    let path = within_repository(path).unwrap_or_else(as_given);
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// A file's path in the repository of the current folder, or else in its own.
fn within_repository(path: &Path) -> Option<PathBuf> {
    let current = dunce::canonicalize(".").ok()?;
    let folder = dunce::canonicalize(Path::new(".").join(path.parent()?)).ok()?;
    for start in [&current, &folder] {
        if let Some(root) = start.ancestors().find(|root| root.join(".git").exists())
            && let Ok(inside) = folder.strip_prefix(root)
        {
            return Some(inside.join(path.file_name()?));
        }
    }
    None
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
