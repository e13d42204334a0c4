//! Makes sure that a merge has people's checks and comments as the sides meant them.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::pieces::{self, RunSummary};
use super::{names, one_sided};
use crate::lit::directives;
use crate::plan::authors::Author;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result, count};
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive, comment_text};
use crate::testfile::note;

/// What a line says, and of what. A check's prefix may have been renamed.
#[derive(PartialEq, Eq, Hash)]
struct Content<'a> {
    /// A function, declaration or global. Empty if there is none.
    owner: String,
    /// `None` for prose.
    directive: Option<Directive>,
    text: &'a str,
}

/// The lines as they are written, by their content.
type ByContent<'a> = IndexMap<Content<'a>, Vec<&'a str>>;

/// The hand-written checks of our prefixes, each with the function that holds it.
fn managed_checks<'a>(test: &'a Test) -> ByContent<'a> {
    let mut checks = ByContent::new();
    for line in test.source.all() {
        let check = test.managed_check(line).filter(|check| !check.is_stub());
        if let Some(check) = check.filter(|_| test.author(line) == Author::HandWritten) {
            let function = test.outline.function_at(line);
            let content = Content {
                owner: function.map_or(String::new(), |f| f.name.clone()),
                directive: Some(check.directive),
                text: check.pattern.trim_ascii(),
            };
            let written = test.source.text(line).trim();
            checks.entry(content).or_default().push(written);
        }
    }
    checks
}

/// The functions, and the names that are defined between them, each with its last line.
fn definitions(test: &Test) -> Vec<(String, LineId)> {
    let mut found = Vec::new();
    let mut is_in_function = test.source.per_line(false);
    for function in pieces::find_functions(test).into_values() {
        if let Some(lines) = function.lines {
            lines.iter().for_each(|line| is_in_function[line] = true);
            found.push((function.name, lines.end.previous()));
        }
    }
    for line in test
        .source
        .all()
        .iter()
        .filter(|&line| !is_in_function[line])
    {
        let name = names::defined_name(test.source.code(line));
        found.extend(name.map(|name| (name, line)));
    }
    found.sort_by_key(|&(_, line)| line);
    found
}

/// People's checks and prose, each with the function that holds it, or else the next definition.
fn comments<'a>(test: &'a Test) -> ByContent<'a> {
    let definitions = definitions(test);
    let mut definitions = definitions.iter().peekable();
    let mut comments = ByContent::new();
    for line in test.source.all() {
        while definitions.next_if(|(_, last)| *last < line).is_some() {}
        let written = test.source.text(line).trim();
        let Some(prose) = comment_text(written).filter(|prose| !prose.is_empty()) else {
            continue;
        };
        let is_for_tools = note::is_note(written)
            || note::is_unused_list_header(written)
            || directives::keyword_in(written).is_some();
        if test.author(line) != Author::HandWritten || is_for_tools {
            continue;
        }
        let check = test.source.check(line);
        let content = Content {
            owner: definitions
                .peek()
                .map_or(String::new(), |(name, _)| name.clone()),
            directive: check.map(|check| check.directive),
            text: check.map_or(prose, |check| check.pattern.trim_ascii()),
        };
        comments.entry(content).or_default().push(written);
    }
    comments
}

fn times_in(lines: &ByContent, content: &Content) -> usize {
    lines.get(content).map_or(0, Vec::len)
}

/// How often a merge of the base, ours and theirs should have this content.
fn times_due(versions: &[ByContent; 3], content: &Content) -> usize {
    let times = versions.each_ref().map(|lines| times_in(lines, content));
    one_sided(times).unwrap_or(times[1].max(times[2]))
}

fn shown(content: &Content, line: &str) -> String {
    match content.owner.as_str() {
        "" => line.to_owned(),
        owner => format!("in `{owner}`: {line}"),
    }
}

fn lost(versions: &[Test; 3], merged: &Test) -> IndexSet<String> {
    let (versions, kept) = (
        versions.each_ref().map(managed_checks),
        managed_checks(merged),
    );
    let mut lost = IndexSet::new();
    for (content, lines) in versions[1..].iter().flatten() {
        if times_in(&kept, content) < times_due(&versions, content) {
            lost.extend(lines.iter().map(|line| shown(content, line)));
        }
    }
    lost
}

/// The lines that a function has more often than the sides gave it.
fn doubled_or_moved(versions: &[Test; 3], merged: &Test) -> IndexSet<String> {
    let versions = versions.each_ref().map(comments);
    let mut surplus = IndexSet::new();
    for (content, lines) in &comments(merged) {
        if lines.len() > times_due(&versions, content) {
            surplus.insert(shown(content, lines[0]));
        }
    }
    surplus
}

/// The prefixes of a side that a FileCheck of that side no longer reads in the merge.
fn prefixes_taken_away<'a>(side: &'a Test, merged: &Test) -> HashSet<&'a str> {
    let (own_runs, merged_runs) = (pieces::runs(side), pieces::runs(merged));
    let listed: HashSet<&str> = merged.all_prefixes().collect();
    let has_left = |run: &RunSummary, prefix: &str| {
        let same_command = merged_runs.iter().filter(|it| it.command == run.command);
        let mut same_command = same_command.peekable();
        run.lists(prefix)
            && same_command.peek().is_some()
            && !same_command.any(|it| it.lists(prefix))
    };
    let is_taken_away = |prefix: &&str| {
        let is_gone = !listed.contains(prefix) && !merged.is_read_elsewhere(prefix);
        is_gone || own_runs.iter().any(|run| has_left(run, prefix))
    };
    side.all_prefixes().filter(is_taken_away).collect()
}

/// The checks that one side added under a prefix which the other side took away.
fn unread([_, ours, theirs]: &[Test; 3], merged: &Test) -> IndexSet<String> {
    fn lines_of<'a>(test: &'a Test) -> HashSet<&'a str> {
        test.source.texts(test.source.all()).collect()
    }
    let mut unread = IndexSet::new();
    for (side, other) in [(ours, theirs), (theirs, ours)] {
        let taken_away = prefixes_taken_away(side, merged);
        if taken_away.is_empty() {
            continue;
        }
        let (in_other, in_merged) = (lines_of(other), lines_of(merged));
        for line in side.source.all() {
            let text = side.source.text(line);
            if side.author(line) == Author::HandWritten
                && CheckLine::find(text, |prefix| taken_away.contains(prefix)).is_some()
                && in_merged.contains(text)
                && !in_other.contains(text)
            {
                unread.insert(text.trim().to_owned());
            }
        }
    }
    unread
}

/// `versions` are the base, ours and theirs.
pub fn require_intact(versions: &[Test; 3], merged: &Test) -> Result<()> {
    let require_none = |lines: IndexSet<String>, verb: &str, noun: &str| {
        if lines.is_empty() {
            return Ok(());
        }
        let message = format!("the merge would {verb} {}", count(lines.len(), noun));
        Err(Diagnostic::error(message)
            .details(lines)
            .help("resolve the conflicts by hand"))
    };
    require_none(lost(versions, merged), "lose", "hand-written check")?;
    let surplus = doubled_or_moved(versions, merged);
    require_none(
        surplus,
        "double, or give to another definition,",
        "hand-written line",
    )?;
    require_none(
        unread(versions, merged),
        "keep a RUN line from reading",
        "hand-written check",
    )
}
