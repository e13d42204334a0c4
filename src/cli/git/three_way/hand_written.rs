//! Makes sure that a merge has people's checks and comments as the sides meant them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};

use super::pieces::{self, RunSummary};
use super::{names, one_sided};
use crate::lit::directives::{self, Keyword};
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

/// What each line is about: the function that holds it, a declaration or global directly below
/// it, or else the next function. Empty if there is none.
fn owners(test: &Test) -> IndexVec<LineId, Rc<str>> {
    let mut holders: IndexVec<LineId, Option<Rc<str>>> = test.source.per_line(None);
    for function in pieces::find_functions(test).into_values() {
        let name = Rc::from(function.name);
        for line in function.lines.into_iter().flatten() {
            holders[line] = Some(Rc::clone(&name));
        }
    }
    let mut next_function: Rc<str> = Rc::from("");
    let mut directly_below = None;
    let mut owners = test.source.per_line(Rc::clone(&next_function));
    for line in test.source.all().iter().rev() {
        if let Some(holder) = holders[line].take() {
            (next_function, directly_below) = (holder, None);
        } else if comment_text(test.source.text(line)).is_none() {
            let name = names::defined_name(test.source.code(line));
            // A comment above the triple is about the whole file.
            directly_below = name.filter(|it| !it.starts_with("target")).map(Rc::from);
        }
        owners[line] = Rc::clone(directly_below.as_ref().unwrap_or(&next_function));
    }
    owners
}

/// People's checks and prose.
fn comments<'a>(test: &'a Test) -> ByContent<'a> {
    let owners = owners(test);
    let mut comments = ByContent::new();
    for line in test.source.all() {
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
            owner: owners[line].to_string(),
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

/// What a line says, whatever it belongs to.
type CommentText<'a> = (Option<Directive>, &'a str);

fn times_by_text<'a>(comments: &ByContent<'a>) -> HashMap<CommentText<'a>, usize> {
    let mut times = HashMap::new();
    for (content, lines) in comments {
        *times.entry((content.directive, content.text)).or_default() += lines.len();
    }
    times
}

/// A side's new copies of a line, as opposed to old ones that only stand above something else.
fn additions<'a, 'c>(side: &'c ByContent<'a>, base: &ByContent<'a>) -> Vec<&'c Content<'a>> {
    let (own, old) = (times_by_text(side), times_by_text(base));
    let is_added = |content: &&Content| {
        let text = (content.directive, content.text);
        own.get(&text) > old.get(&text) && times_in(side, content) > times_in(base, content)
    };
    side.keys().filter(is_added).collect()
}

/// For each definition that a side has added, the next one that the base has too.
fn old_owners_below(side: &Test, old_names: &HashSet<Rc<str>>) -> HashMap<Rc<str>, Rc<str>> {
    let (mut found, mut old_one) = (HashMap::new(), Rc::from(""));
    for owner in owners(side).into_iter().rev() {
        if owner.is_empty() || old_names.contains(&owner) {
            old_one = owner;
        } else {
            found.insert(owner, Rc::clone(&old_one));
        }
    }
    found
}

/// The lines that both sides added in the same words, where it is in doubt whether they meant one
/// line or two. git takes one, so a definition may lack its line. Or one side has put a new
/// definition below it, and it comes twice.
fn added_by_both(tests: &[Test; 3], merged: &Test) -> IndexSet<String> {
    let (versions, kept) = (tests.each_ref().map(comments), comments(merged));
    let [base, ours, theirs] = &versions;
    let old_names: HashSet<Rc<str>> = owners(&tests[0]).into_iter().collect();
    let mut in_doubt = IndexSet::new();
    for (test, side, other) in [(&tests[1], ours, theirs), (&tests[2], theirs, ours)] {
        let old_one_below = old_owners_below(test, &old_names);
        let of_other: HashSet<&Content> = additions(other, base).into_iter().collect();
        for content in additions(side, base) {
            let Some(below) = old_one_below.get(&*content.owner) else {
                continue;
            };
            let at_same_place = Content {
                owner: below.to_string(),
                ..*content
            };
            let is_twice = of_other.contains(&at_same_place) && times_in(side, &at_same_place) == 0;
            if is_twice || times_in(&kept, content) < times_due(&versions, content) {
                in_doubt.insert(shown(content, side[content][0]));
            }
        }
    }
    in_doubt
}

/// RUN lines and the like that both sides added, at different places.
fn doubled_directives(versions: &[Test; 3], merged: &Test) -> IndexSet<String> {
    fn counted(test: &Test) -> BTreeMap<(Keyword, String), usize> {
        let mut times = BTreeMap::new();
        for directive in directives::scan(&test.source).unwrap_or_default() {
            // Two compilations may well share a line that only prepares or checks a file.
            let may_repeat = match directive.keyword {
                Keyword::Run => !directive.text.contains("llc "),
                keyword => keyword == Keyword::Redefine,
            };
            if may_repeat {
                continue;
            }
            let text = directive.text.trim().to_owned();
            *times.entry((directive.keyword, text)).or_default() += 1;
        }
        times
    }
    let sides = [&versions[1], &versions[2]].map(counted);
    let is_doubled = |(directive, times): &((Keyword, String), usize)| {
        sides
            .iter()
            .all(|side| times > side.get(directive).unwrap_or(&1))
    };
    let doubled = counted(merged).into_iter().filter(is_doubled);
    doubled.map(|((_, text), _)| text).collect()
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
    let in_doubt = added_by_both(versions, merged);
    require_none(in_doubt, "have to guess the place of", "hand-written line")?;
    require_none(
        doubled_directives(versions, merged),
        "double",
        "lit directive",
    )?;
    require_none(
        unread(versions, merged),
        "keep a RUN line from reading",
        "hand-written check",
    )
}
