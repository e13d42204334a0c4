//! The tests that still fail and need a person, grouped by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use super::evidence::code_lines;
use super::place;
use super::text::{BOLD, RED, printable};
use crate::pipeline::leftover::{Cause, Leftover};
use crate::support::diagnostic::{Diagnostic, count};

/// The characters of a tool's line that the list shows without `-v`.
const WIDEST: usize = 160;
const MOST_UNJUDGED: usize = 5;

/// What the reports call a cause.
pub struct CauseWording {
    /// Part of the JSON format.
    pub key: &'static str,
    title: &'static str,
    next_step: &'static str,
}

pub fn wording(cause: Cause) -> CauseWording {
    let (key, title, next_step) = match cause {
        Cause::RejectsInput => (
            "rejects_input",
            "llc rejects the input",
            "correct the test's code or its RUN line, then mend it again",
        ),
        Cause::Crashes => (
            "crashes",
            "llc crashes",
            "fix the crash; -v shows the command and what llc printed",
        ),
        Cause::IgnoredRequest => (
            "ignored_request",
            "llc ignores a processor, feature or ABI",
            "correct the name; new checks would test something else",
        ),
        Cause::ErrorGone => (
            "error_gone",
            "An expected error is gone",
            "bring the error back, or drop the `not` and check the output",
        ),
        Cause::ForbiddenText => (
            "forbidden_text",
            "A -NOT check matches",
            "look for a regression; if the output is right, edit the -NOT by hand",
        ),
        Cause::Ambiguous => (
            "ambiguous",
            "A repair is ambiguous",
            "look for a regression; if the output is right, edit the check by hand",
        ),
        Cause::NoRepair => (
            "no_repair",
            "A hand-written check has no safe repair",
            "edit the check by hand, or have --convert generate the test's checks",
        ),
        Cause::OtherScript => (
            "other_script",
            "The checks are another script's",
            "run the script that the test's first line names",
        ),
        Cause::UnexpectedPass => (
            "unexpected_pass",
            "A test passes that is expected to fail",
            "remove or narrow its XFAIL line",
        ),
        Cause::NotJudged => (
            "not_judged",
            "It is not known whether lit would pass",
            "run the test with `lit -v`",
        ),
        Cause::NotChosen => (
            "not_chosen",
            "A function that was left out fails",
            "fix the code, or name that function too",
        ),
        Cause::Held => (
            "held",
            "A change is held",
            "if the new code is right, pass --accept; --interactive asks about each change",
        ),
        Cause::Other => (
            "other",
            "The test fails for another reason",
            "run the test with `lit -v`",
        ),
    };
    CauseWording {
        key,
        title,
        next_step,
    }
}

/// A leftover as one error that is complete by itself, for the formats that have no closing list.
pub fn as_message(left: &Leftover) -> Diagnostic {
    let mut message = left.message.clone().into_error();
    if let Some(check) = &left.check
        && !message.details.iter().any(|line| line.contains(check))
    {
        message.details.push(format!("the check: {check}"));
    }
    if let Some(nearest) = &left.nearest
        && !message.details.iter().any(|line| line.contains(nearest))
    {
        message.details.push(nearest_line(nearest));
    }
    let next_step = wording(left.cause).next_step;
    message.help.get_or_insert_with(|| next_step.to_owned());
    message
}

/// The cause and the gist in one line.
pub fn headline(left: &Leftover) -> String {
    if repeats_title(left) {
        return left.gist.clone();
    }
    format!("{}: {}", wording(left.cause).title, left.gist)
}

fn repeats_title(left: &Leftover) -> bool {
    left.gist.eq_ignore_ascii_case(wording(left.cause).title)
}

fn nearest_line(nearest: &str) -> String {
    format!("nearest output: {}", nearest.trim().replace('\t', " "))
}

struct LeftTest {
    /// As in `a.ll:3`.
    place: String,
    left: Leftover,
}

/// The list that ends a text report.
#[derive(Default)]
pub struct Leftovers {
    by_cause: BTreeMap<Cause, Vec<LeftTest>>,
}

impl Leftovers {
    pub fn add(&mut self, path: &Path, left: &Leftover) {
        self.by_cause.entry(left.cause).or_default().push(LeftTest {
            place: place(&path.to_string_lossy(), left.message.line),
            left: left.clone(),
        });
    }

    /// A paragraph for each cause, which names all its tests. Empty if no test is left.
    pub fn render(&self, is_verbose: bool) -> String {
        let mut text = String::new();
        for (&cause, entries) in &self.by_cause {
            let (title, tests) = (wording(cause).title, count(entries.len(), "test"));
            text += &format!("\n{RED}{title}{RED:#} ({tests} left to you)\n");
            for alike in by_gist(entries) {
                for line in lines_of(&alike, is_verbose) {
                    text += &format!("  {}\n", printable(&line));
                }
            }
            // For held changes, the commands follow.
            if cause != Cause::Held {
                let next_step = printable(next_step(cause, entries));
                text += &format!("  {BOLD}help:{BOLD:#} {next_step}\n");
            }
        }
        text
    }
}

/// The tests that share a gist, with the largest group first. Tests keep their order.
fn by_gist(entries: &[LeftTest]) -> Vec<Vec<&LeftTest>> {
    let mut groups: BTreeMap<&[String], Vec<&LeftTest>> = BTreeMap::new();
    for entry in entries {
        let shared = match &entry.left.input_repair {
            Some(repair) => &repair.actions,
            None => std::slice::from_ref(&entry.left.gist),
        };
        groups.entry(shared).or_default().push(entry);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse(group.len()));
    groups
}

/// A gist once, and each test that has it.
fn lines_of(alike: &[&LeftTest], is_verbose: bool) -> Vec<String> {
    let is_unjudged = alike[0].left.cause == Cause::NotJudged;
    let gist = shorten(&alike[0].left.gist, is_verbose || is_unjudged);
    let mut lines = Vec::new();
    let (indent, after_place) = if let Some(repair) = &alike[0].left.input_repair {
        let repairs = alike.iter().filter_map(|it| it.left.input_repair.as_ref());
        let passing = match repairs.filter(|it| it.is_enough).count() {
            1 => "1 then passes as it is".to_owned(),
            passing => format!("{passing} then pass as they are"),
        };
        let tests = count(alike.len(), "test");
        let (summary, preposition) = (repair.summary(), repair.preposition);
        lines.push(format!("{summary} {preposition} {tests}; {passing}"));
        ("  ", String::new())
    } else if repeats_title(&alike[0].left) {
        ("", String::new())
    } else if alike.len() == 1 {
        ("", format!(": {gist}"))
    } else {
        lines.push(format!("{} tests: {gist}", alike.len()));
        ("  ", String::new())
    };
    // Such a cause is the machine's, and may hit every test.
    let names_all = is_verbose || !is_unjudged;
    let (named, others) = alike.split_at(if names_all {
        alike.len()
    } else {
        alike.len().min(MOST_UNJUDGED)
    });
    for entry in named {
        lines.push(format!("{indent}{}{after_place}", entry.place));
        for line in evidence(&entry.left, is_verbose) {
            lines.push(format!("{indent}  | {line}"));
        }
    }
    if !others.is_empty() {
        lines.push(format!("{indent}and {} more; -v names all", others.len()));
    }
    lines
}

/// The nearest line of output; with `-v`, all that the message holds.
fn evidence(left: &Leftover, is_verbose: bool) -> Vec<String> {
    if !is_verbose {
        let nearest = left.nearest.iter();
        return nearest
            .map(|line| shorten(&nearest_line(line), false))
            .collect();
    }
    let message = as_message(left);
    let mut lines = Vec::new();
    if message.message != left.gist {
        lines.push(message.message);
    }
    lines.extend(message.details);
    if !left.code.lines.is_empty() {
        lines.push("llc now prints:".to_owned());
        lines.extend(code_lines(&left.code, usize::MAX));
    }
    lines.extend(left.message.help.clone());
    lines
}

/// For the broad causes, the tests' own help says more, if they agree on it.
fn next_step(cause: Cause, entries: &[LeftTest]) -> &str {
    let is_broad = matches!(cause, Cause::OtherScript | Cause::NotJudged | Cause::Other);
    let first = &entries[0].left.message.help;
    match first {
        Some(help) if is_broad && entries.iter().all(|one| one.left.message.help == *first) => help,
        _ => wording(cause).next_step,
    }
}

fn shorten(line: &str, is_verbose: bool) -> String {
    match line.char_indices().nth(WIDEST) {
        Some((end, _)) if !is_verbose => format!("{}...", &line[..end]),
        _ => line.to_owned(),
    }
}
