//! `--html`: one self-contained page. The review goes in as JSON, which its script shows as text.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::evidence::code_lines;
use super::overview::Overview;
use super::{leftovers, messages_of, problem_of, status_of};
use crate::driver::replacement::Pending;
use crate::pipeline::evidence::Evidence;
use crate::pipeline::leftover::gist_of;
use crate::pipeline::outcome::Outcome;
use crate::review::BlockChange;
use crate::review::metrics::is_worse;
use crate::support::diagnostic::{Diagnostic, Result, Severity};
use crate::testfile::names::may_be_test;

/// Of the new code beside a repair.
const MOST_CODE_LINES: usize = 200;

const OPENING: &str = concat!(
    include_str!("page/head.html"),
    "<style>\n",
    include_str!("page/theme.css"),
    include_str!("page/layout.css"),
    include_str!("page/diff.css"),
    "</style>\n",
    include_str!("page/body.html"),
);

/// The JavaScript modules, by the names under which they import each other.
const MODULES: [(&str, &str); 15] = [
    ("#blocks", include_str!("page/blocks.js")),
    ("#causes", include_str!("page/causes.js")),
    ("#controls", include_str!("page/controls.js")),
    ("#diff", include_str!("page/diff.js")),
    ("#elements", include_str!("page/elements.js")),
    ("#filters", include_str!("page/filters.js")),
    ("#keys", include_str!("page/keys.js")),
    ("#layout", include_str!("page/layout.js")),
    ("#main", include_str!("page/main.js")),
    ("#navigation", include_str!("page/navigation.js")),
    ("#overview", include_str!("page/overview.js")),
    ("#pager", include_str!("page/pager.js")),
    ("#review", include_str!("page/review.js")),
    ("#search", include_str!("page/search.js")),
    ("#tests", include_str!("page/tests.js")),
];

pub struct Page {
    path: PathBuf,
    file: Pending,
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
        let path = path.to_owned();
        Ok(Page { path, file })
    }

    /// Writes the page. It is an error if any part of it could not be written.
    pub fn save(mut self, overview: &Overview) -> Result<()> {
        let written = write_page(BufWriter::new(&mut self.file.draft), overview);
        let saved = written.and_then(|()| self.file.deliver());
        saved.map_err(|error| cannot_write(&self.path, error))
    }
}

fn write_page(mut out: impl Write, overview: &Overview) -> io::Result<()> {
    out.write_all(OPENING.as_bytes())?;
    write_list(&mut out, "pattern-data", &overview.patterns)?;
    let tests = overview.outcomes.iter().filter_map(test_data);
    write_list(&mut out, "test-data", tests)?;
    let deleted = overview.deleted.iter().map(|path| path.to_string_lossy());
    write_list(&mut out, "deleted-data", deleted)?;
    write_scripts(&mut out)?;
    out.flush()
}

/// The import map holds each module's text in a `data:` URL, so the page needs no other file.
fn write_scripts(out: &mut impl Write) -> io::Result<()> {
    let mut imports = BTreeMap::new();
    for (name, text) in MODULES {
        let encoded = utf8_percent_encode(text, NON_ALPHANUMERIC);
        imports.insert(name, format!("data:text/javascript,{encoded}"));
    }
    let map = json!({ "imports": imports });
    writeln!(out, r#"<script type="importmap">{map}</script>"#)?;
    writeln!(out, r##"<script type="module">import "#main";</script>"##)
}

/// Writes an element that holds a JSON list, one item at a time.
fn write_list(
    out: &mut impl Write,
    id: &str,
    items: impl IntoIterator<Item = impl Serialize>,
) -> io::Result<()> {
    write!(out, r#"<script type="application/json" id="{id}">["#)?;
    let mut separator = "";
    for item in items {
        // Only `<` can end a script element or open a comment in it.
        let text = serde_json::to_string(&item)?.replace('<', r"\u003c");
        write!(out, "{separator}\n{text}")?;
        separator = ",";
    }
    writeln!(out, "]</script>")
}

/// `None` if the test has nothing to show.
fn test_data(outcome: &Outcome) -> Option<Value> {
    let (problem, repairs) = (problem_of(outcome), &outcome.repairs);
    let messages = messages_of(outcome);
    let is_warning = |message: &Diagnostic| message.severity != Severity::Note;
    let has_warning = messages.iter().any(is_warning);
    if outcome.changes.is_empty() && repairs.is_empty() && problem.is_none() && !has_warning {
        return None;
    }
    Some(json!({
        "path": outcome.path.to_string_lossy(),
        "status": status_of(outcome),
        "problem": problem,
        "cause": problem.map(|problem| cause_of(outcome, &messages).unwrap_or(problem.into())),
        "check": outcome.leftover().and_then(|left| left.check.as_ref()),
        "has_warning": has_warning,
        "messages": messages,
        "repairs": outcome.evidence.iter().map(evidence_data).collect::<Vec<_>>(),
        "is_held": outcome.is_held(),
        "blocks": outcome.changes.iter().map(block_data).collect::<Vec<_>>(),
    }))
}

/// Why a test needs a person, in words that tests with an equal cause share.
fn cause_of(outcome: &Outcome, messages: &[Diagnostic]) -> Option<String> {
    if let Some(left) = outcome.leftover() {
        return Some(leftovers::headline(left));
    }
    let error = messages.iter().rfind(|it| it.severity == Severity::Error)?;
    Some(gist_of(&error.details).unwrap_or_else(|| error.message.clone()))
}

fn evidence_data(evidence: &Evidence) -> Value {
    json!({
        "line": evidence.line,
        "function": evidence.function,
        "comment": evidence.comment,
        "holds": evidence.holds.iter().map(|hold| &hold.why).collect::<Vec<_>>(),
        "diff": evidence.diff,
        "notes": evidence.notes,
        "code": code_lines(&evidence.code, MOST_CODE_LINES),
    })
}

fn block_data(change: &BlockChange) -> Value {
    let values: BTreeMap<_, _> = change.figures().collect();
    let figure = |(name, pair): (&str, [u64; 2])| json!([name, pair, is_worse(name, pair)]);
    let mut block = json!(change);
    block["figures"] = values.into_iter().map(figure).collect();
    block["rows"] = json!(change.rows);
    // The page numbers the rows from these lines on.
    let [old_line, line] = change
        .first_row_lines
        .unwrap_or([change.old_line, change.line]);
    block["start_line"] = json!(change.line);
    block["old_line"] = json!(old_line);
    block["line"] = json!(line);
    block["rows_are_lines"] = json!(change.first_row_lines.is_some());
    block
}

fn cannot_write(path: &Path, error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
        .help("check the path given to --html")
}
