//! `--format json`. Each file stands on a line of its own.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::overview::Overview;
use super::{Reporter, Totals, leftovers, messages_of, stale_names, status_of};
use crate::mend::LineEdit;
use crate::pipeline::leftover::Leftover;
use crate::pipeline::outcome::Outcome;

const OPENING: &str = r#"{"version": 1, "files": ["#;

#[derive(Default)]
pub struct Json {
    has_files: bool,
    patterns: Value,
    deleted: Value,
}

impl Reporter for Json {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let mut file = json!({
            "path": outcome.path.to_string_lossy(),
            "status": status_of(outcome),
            "fails_verification": outcome.fails_when_updated(),
            "functions": stale_names(outcome),
            "messages": ([outcome.machine_warnings.clone(), messages_of(outcome)].concat()),
            "changes": outcome.changes,
            "passes": outcome.passes(),
            "repairs": outcome.repairs.iter().map(repair).collect::<Vec<_>>(),
            "left": outcome.leftover().map(leftover),
        });
        if outcome.failed_in_lit {
            file["still_fails_in_lit"] = json!(outcome.still_fails_in_lit());
        }
        let before = if self.has_files { "," } else { OPENING };
        self.has_files = true;
        write!(out, "{before}\n{file}")
    }

    fn waits_for_patterns(&self) -> bool {
        true
    }

    fn review(&mut self, overview: &Overview) {
        self.patterns = json!(overview.patterns);
        let deleted = overview.deleted.iter().map(|path| path.to_string_lossy());
        self.deleted = json!(deleted.collect::<Vec<_>>());
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        if !self.has_files {
            write!(out, "{OPENING}")?;
        }
        let (patterns, deleted, totals) = (&self.patterns, &self.deleted, json!(totals));
        writeln!(
            out,
            "\n], \"patterns\": {patterns}, \"deleted\": {deleted}, \"totals\": {totals}}}"
        )
    }
}

fn repair(edit: &LineEdit) -> Value {
    json!({
        "line": edit.line.number(),
        "old": edit.old,
        "new": edit.new,
        "function": edit.function,
        "held": edit.hold.as_ref().map(|hold| &hold.why),
    })
}

fn leftover(left: &Leftover) -> Value {
    json!({
        "cause": leftovers::wording(left.cause).key,
        "gist": left.gist,
        "line": left.message.line,
        "nearest": left.nearest,
        "check": left.check,
        "code": left.code.lines[..],
    })
}
