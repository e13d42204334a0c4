//! The checks that one FileCheck reads, each with its place in the test.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::line::Subject;
use super::refusal::{Reason, Refusal};
use super::selection::WantedChecks;
use crate::filecheck::{Check, MatchFlags};
use crate::plan::file_check::FileCheck;
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive, comment_text};

/// One check as it is written.
pub struct TestCheck<'a> {
    pub line: LineId,
    /// The whole line.
    pub whole: &'a str,
    pub written: CheckLine<'a>,
    pub check: Rc<Check>,
    /// The test's function that it stands for.
    pub function: Option<&'a str>,
    /// Whether it may be edited.
    pub is_wanted: bool,
}

impl TestCheck<'_> {
    pub fn directive(&self) -> Directive {
        self.check.directive
    }

    /// Its pattern, without the padding.
    pub fn text(&self) -> &str {
        self.written.pattern.trim_ascii()
    }

    /// Whether its line holds nothing else, such as code or prose.
    pub fn stands_alone(&self) -> bool {
        let lead = &self.whole[..self.written.column];
        comment_text(lead).is_some_and(|rest| rest.chars().all(|c| ";#/ \t".contains(c)))
    }

    pub fn subject(&self, options: &MatchFlags) -> Option<Subject> {
        Subject::new(self.written.pattern, self.check.origin, options)
    }
}

pub struct CheckList<'a> {
    pub options: MatchFlags,
    pub entries: Vec<TestCheck<'a>>,
    /// For each variable, the entries that name it, and whether they need its value.
    mentions: HashMap<String, Vec<(usize, bool)>>,
}

impl<'a> CheckList<'a> {
    /// `lines` are all those of the test, each with the original line that it stands for.
    pub fn read(
        file_check: &FileCheck,
        lines: impl Iterator<Item = (LineId, &'a str)>,
        selection: &WantedChecks<'a>,
    ) -> Result<Self, Refusal> {
        let options = MatchFlags::parse(file_check.arguments())
            .map_err(|problem| Refusal::unreadable(file_check.line, &problem))?;
        let mut entries = Vec::new();
        let seen = lines.filter(|&(line, _)| file_check.sees(line));
        for (index, (line, whole)) in seen.enumerate() {
            let is_comment = |prefix: &str| options.comment_prefixes.iter().any(|it| it == prefix);
            let found = CheckLine::find(whole, |it| file_check.lists(it) || is_comment(it));
            let Some(written) = found.filter(|found| !is_comment(found.prefix)) else {
                continue;
            };
            let check = Check::read(whole, written, index + 1, &options)
                .map_err(|problem| Refusal::unreadable(line, &problem))?;
            let function = selection.owners.function_at(line);
            entries.push(TestCheck {
                line,
                whole,
                written,
                check: Rc::new(check),
                function,
                is_wanted: (selection.wanted)(function),
            });
        }
        if entries.is_empty() {
            let message = "this RUN line has no checks in the test";
            return Err(Refusal::new(Reason::NoChecks, file_check.line, message));
        }
        Ok(CheckList {
            options,
            mentions: mentions_in(&entries),
            entries,
        })
    }

    /// The list without the checks on these lines.
    pub fn without(mut self, lines: &HashSet<LineId>) -> Self {
        if !lines.is_empty() {
            self.entries.retain(|entry| !lines.contains(&entry.line));
            self.mentions = mentions_in(&self.entries);
            // It would forbid the text that those checks allow.
            self.options.implicit_check_not.clear();
        }
        self
    }

    /// Whether the entry with this index, or a later one, needs the variable's present value.
    pub fn needs(&self, name: &str, from: usize) -> bool {
        let Some(mentions) = self.mentions.get(name) else {
            return false;
        };
        let next = mentions.partition_point(|&(index, _)| index < from);
        mentions.get(next).is_some_and(|&(_, is_use)| is_use)
    }

    /// Whether this entry is the last of a run of `-DAG`s.
    pub fn ends_group(&self, index: usize) -> bool {
        let is_dag = |entry: &TestCheck| entry.directive() == Directive::Dag;
        is_dag(&self.entries[index]) && !self.entries.get(index + 1).is_some_and(is_dag)
    }

    pub fn nots(&self) -> impl Iterator<Item = &TestCheck<'a>> {
        let entries = self.entries.iter();
        entries.filter(|entry| entry.directive() == Directive::Not)
    }
}

fn mentions_in(entries: &[TestCheck]) -> HashMap<String, Vec<(usize, bool)>> {
    let mut mentions: HashMap<String, Vec<(usize, bool)>> = HashMap::new();
    for (index, entry) in entries.iter().enumerate() {
        if entry.directive() == Directive::Not {
            continue;
        }
        let uses = entry.check.pattern.used_names().map(|name| (name, true));
        let definitions = entry.check.pattern.defined_names();
        for (name, is_use) in uses.chain(definitions.map(|name| (name, false))) {
            let places = mentions.entry(name.to_owned()).or_default();
            places.push((index, is_use));
        }
    }
    mentions
}
