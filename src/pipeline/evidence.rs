//! What a person needs in order to judge a change, without opening the test.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use similar::DiffTag;

use super::runner::IgnoredRequest;
use crate::lit::directives::keyword_in;
use crate::mend::{CheckOwners, Code, Hold, LineEdit};
use crate::plan::test::Test;
use crate::review::BlockChange;
use crate::review::metrics::is_worse;
use crate::review::side_by_side::DiffRow;
use crate::support::diagnostic::Diagnostic;
use crate::support::diff::diff;
use crate::support::ids::LineId;
use crate::testfile::check_line::comment_text;
use crate::testfile::note;

/// How many checks are shown above and below an edited one.
const NEIGHBOURS: usize = 3;
/// How far from an edited check those may stand.
const NEIGHBOURHOOD: usize = 30;
const MOST_COMMENT_LINES: usize = 8;
const MOST_NAMED_EDITS: usize = 3;

/// The change of one function's checks.
#[derive(Clone, Default)]
pub struct Evidence {
    /// `None` for checks outside any function, and for the test as a whole.
    pub function: Option<String>,
    /// Whether the rest of the test cannot be written without it.
    pub is_all_or_nothing: bool,
    /// Counted from 1.
    pub line: usize,
    /// What the test's author wrote above the function.
    pub comment: Vec<String>,
    /// Why it needs a decision. Empty if it says the same about the code as before.
    pub holds: Vec<Hold>,
    /// The old and new lines among their neighbours. Each starts with `-`, `+` or a space.
    pub diff: Vec<String>,
    /// Such as the `-NOT`s nearby, which may no longer forbid anything.
    pub notes: Vec<String>,
    pub code: Code,
    pub input_repair: Option<InputRepair>,
}

/// An edit of a name that llc does not know. Many tests may need the very same.
#[derive(Clone)]
pub struct InputRepair {
    /// As in "drop `-old-option`".
    pub actions: Vec<String>,
    /// What joins the last action to a number of tests.
    pub preposition: &'static str,
    /// Whether the checks then pass as they are.
    pub is_enough: bool,
}

impl InputRepair {
    /// The actions, as far as they fit a line.
    pub fn summary(&self) -> String {
        match &self.actions[..] {
            [first, others @ ..] if others.len() >= MOST_NAMED_EDITS => {
                format!("{first} and make {} more edits", others.len())
            }
            all => all.join(" and "),
        }
    }
}

/// The prose directly above a function, which may stand above its checks.
fn comment_above(test: &Test, name: Option<&str>) -> Vec<String> {
    let mut functions = test.outline.functions.iter();
    let Some(function) = functions.find(|function| Some(&*function.name) == name) else {
        return Vec::new();
    };
    let mut comment = Vec::new();
    for line in LineId::FIRST.until(function.lines.start).iter().rev() {
        let text = test.source.text(line);
        let prose = comment_text(text);
        if keyword_in(text).is_some()
            || note::is_note(text)
            || (prose.is_none() && !text.is_empty())
        {
            break;
        }
        if prose.is_some_and(|prose| !prose.is_empty()) && !is_check(test, line) {
            comment.push(text.to_owned());
        }
    }
    comment.reverse();
    comment.truncate(MOST_COMMENT_LINES);
    comment
}

fn is_check(test: &Test, line: LineId) -> bool {
    let is_listed = |prefix| test.all_prefixes().any(|listed| listed == prefix);
    test.source
        .check(line)
        .is_some_and(|check| is_listed(check.prefix))
}

fn diff_with_neighbours(test: &Test, edits: &[&LineEdit]) -> Vec<String> {
    let mut shown = BTreeSet::new();
    let is_near = |line: &LineId| is_check(test, *line);
    for edit in edits {
        let above = LineId::FIRST.until(edit.line).iter().rev();
        shown.extend(above.take(NEIGHBOURHOOD).filter(is_near).take(NEIGHBOURS));
        let below = edit.line.until(test.source.end()).iter();
        shown.extend(
            below
                .take(NEIGHBOURHOOD)
                .filter(is_near)
                .take(NEIGHBOURS + 1),
        );
        shown.insert(edit.line);
    }
    let mut lines = Vec::new();
    let mut edits = edits.iter().peekable();
    let mut previous: Option<LineId> = None;
    for line in shown {
        let left_out = previous.map(|previous| (previous + 1).until(line));
        if left_out.is_some_and(|lines| lines.iter().any(|line| is_near(&line))) {
            lines.push(" ...".to_owned());
        }
        let mut stays = line < test.source.end();
        while let Some(edit) = edits.next_if(|edit| edit.line == line) {
            stays &= edit.old.is_none();
            lines.extend(edit.old.iter().map(|old| format!("-{old}")));
            lines.extend(edit.new.iter().map(|new| format!("+{new}")));
        }
        lines.extend(stays.then(|| format!(" {}", test.source.text(line))));
        previous = Some(line);
    }
    lines
}

fn distinct(holds: impl Iterator<Item = Hold>) -> Vec<Hold> {
    let by_reason: IndexMap<String, Hold> = holds.map(|hold| (hold.why.clone(), hold)).collect();
    by_reason.into_values().collect()
}

/// One for each function with repairs. `test` is the text before them, which `notes` are about.
pub fn of_repairs(test: &Test, repairs: &[LineEdit], notes: &[Diagnostic]) -> Vec<Evidence> {
    let mut by_function: IndexMap<Option<&str>, Vec<&LineEdit>> = IndexMap::new();
    for repair in repairs {
        let function = repair.function.as_deref();
        by_function.entry(function).or_default().push(repair);
    }
    let owners = CheckOwners::of(test);
    let mut evidence = Vec::new();
    for (function, edits) in by_function {
        let first = edits.iter().find(|edit| edit.hold.is_some());
        let first = first.unwrap_or(&edits[0]);
        let is_here = |note: &&Diagnostic| {
            let line = note.line.map(LineId::from_number);
            line.is_some_and(|line| is_check(test, line) && owners.function_at(line) == function)
        };
        evidence.push(Evidence {
            function: function.map(str::to_owned),
            is_all_or_nothing: false,
            line: first.line.number(),
            comment: comment_above(test, function),
            holds: distinct(edits.iter().filter_map(|edit| edit.hold.clone())),
            diff: diff_with_neighbours(test, &edits),
            notes: notes
                .iter()
                .filter(is_here)
                .map(|it| it.message.clone())
                .collect(),
            code: first.code.clone(),
            input_repair: None,
        });
    }
    evidence
}

pub fn of_ignored_request(test: &Test, ignored: IgnoredRequest) -> Evidence {
    Evidence {
        is_all_or_nothing: true,
        line: ignored.line.number(),
        diff: vec![format!(" {}", test.source.text(ignored.line))],
        notes: vec!["new checks would test the code without it".to_owned()],
        holds: vec![Hold {
            why: format!("llc says: {}", ignored.said),
            kind: ignored.said,
        }],
        ..Evidence::default()
    }
}

fn diff_of_block(change: &BlockChange) -> Vec<String> {
    let [mut old, mut new] = [Vec::new(), Vec::new()];
    for row in &change.rows {
        let (before, after) = match row {
            DiffRow::Folded { .. } => (Some("..."), Some("...")),
            DiffRow::Same(line) => (Some(&**line), Some(&**line)),
            DiffRow::Changed(before, after) => (before.as_deref(), after.as_deref()),
        };
        old.extend(before);
        new.extend(after);
    }
    let mut lines = vec![format!(" {}:", change.prefix)];
    for step in diff(&old, &new) {
        let sign = if step.tag() == DiffTag::Equal {
            ' '
        } else {
            '-'
        };
        lines.extend(
            old[step.old_range()]
                .iter()
                .map(|it| format!("{sign}  {it}")),
        );
        if sign == '-' {
            lines.extend(new[step.new_range()].iter().map(|it| format!("+  {it}")));
        }
    }
    lines
}

/// One for each regenerated function in which a figure got worse. `test` is the old text.
pub fn of_worse_blocks(test: &Test, changes: &[BlockChange]) -> Vec<Evidence> {
    let mut by_function: IndexMap<&str, Evidence> = IndexMap::new();
    for change in changes {
        let worse = change
            .figures()
            .filter(|&(name, values)| is_worse(name, values));
        let hold = |(name, [old, new]): (&str, [u64; 2])| Hold {
            why: format!("worse under {}: {name} {old} -> {new}", change.prefix),
            kind: format!("more {name}"),
        };
        let holds: Vec<Hold> = worse.map(hold).collect();
        if holds.is_empty() {
            continue;
        }
        let evidence = by_function
            .entry(&change.function)
            .or_insert_with(|| Evidence {
                function: Some(change.function.clone()),
                line: change.old_line,
                comment: comment_above(test, Some(&change.function)),
                ..Evidence::default()
            });
        evidence.holds.extend(holds);
        evidence.diff.extend(diff_of_block(change));
    }
    by_function.into_values().collect()
}
