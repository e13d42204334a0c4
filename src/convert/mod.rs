//! `--convert`: drops the hand-written checks that blocks replace, and moves the others to where
//! they still match. No I/O happens here: the pipeline brings FileCheck's traces.

mod fate;
mod matches;
mod moving;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use index_vec::IndexVec;
use regex::regex;

use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::rewriter::table::Table;
use crate::scrubber::filters::Filters;
use crate::support::diagnostic::{Diagnostic, Result, count};
use crate::support::ids::{LineId, RunId};
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::edit::Edit;
use crate::testfile::note;
use fate::{Fate, Landmarks};
use matches::Matches;

const APPENDING_KEEPS_NONE: Fate = Fate::Lost("--include-generated-funcs keeps no other checks");

/// A hand-written check, and what the runs that read it have found.
struct Finding<'a> {
    check: CheckLine<'a>,
    fate: Option<Fate>,
    /// For each such run, the check before it.
    predecessors: Vec<Option<LineId>>,
    values: Vec<(String, String)>,
}

/// The hand-written checks of a test, by their lines.
pub struct Conversion<'a> {
    test: &'a Test<'a>,
    findings: BTreeMap<LineId, Finding<'a>>,
}

pub struct Converted {
    pub edit: Edit,
    pub warnings: Vec<Diagnostic>,
}

fn variables_defined(pattern: &str) -> impl Iterator<Item = &str> {
    let definitions =
        regex!(r"\[\[(?:#(?:%[^,\]]*,)? *)?(\$?[A-Za-z_]\w*):").captures_iter(pattern);
    definitions.filter_map(|found| Some(found.get(1)?.as_str()))
}

impl Finding<'_> {
    /// The value of a variable or an expression, if all runs found the same.
    fn only_value(&self, expression: &str) -> Option<&str> {
        let mut values = self.values.iter().filter(|(name, _)| name == expression);
        let (_, first) = values.next()?;
        values.all(|(_, value)| value == first).then_some(first)
    }

    /// The pattern with values in place of the `orphans`, whose definitions are dropped.
    fn without_orphans(&self, orphans: &HashSet<&str>) -> Option<String> {
        let pattern = self.check.pattern;
        if self.check.is_literal {
            return Some(pattern.to_owned());
        }
        let own: HashSet<&str> = variables_defined(pattern).collect();
        let mut replaced = String::new();
        let mut done = 0;
        for found in regex!(r"\[\[(?:#(?:%[^,\]]*,)? *)?([^\[\]:]+)\]\]").captures_iter(pattern) {
            let (whole, expression) = (found.get(0)?, &found[1]);
            let mut names = regex!(r"\$?[A-Za-z_]\w*")
                .find_iter(expression)
                .map(|m| m.as_str());
            if names.any(|name| orphans.contains(name) && !own.contains(name)) {
                replaced.extend([&pattern[done..whole.start()], self.only_value(expression)?]);
                done = whole.end();
            }
        }
        Some(replaced + &pattern[done..])
    }

    /// The check, from its prefix on, as it must read without the dropped ones. `None` if it
    /// needs them.
    fn standalone(
        &self,
        text: &str,
        kept: &HashSet<LineId>,
        orphans: &HashSet<&str>,
    ) -> Option<String> {
        let check = self.check;
        let head = &text[check.column..text.len() - check.pattern.len()];
        let is_kept = |previous: &Option<LineId>| previous.is_some_and(|line| kept.contains(&line));
        let head = match check.directive {
            _ if self.predecessors.iter().all(is_kept) => head.to_owned(),
            Directive::Empty => return None,
            Directive::Next | Directive::Same => {
                let after_suffix = check.prefix.len() + check.directive.suffix().len();
                format!("{}{}", check.prefix, &head[after_suffix..])
            }
            _ => head.to_owned(),
        };
        Some(head + &self.without_orphans(orphans)?)
    }
}

fn reads(file_check: &FileCheck, line: LineId, check: &CheckLine) -> bool {
    file_check.sees(line) && file_check.lists(check.prefix)
}

/// The output that a `-NOT` on this line forbids its text in: up to the next match.
fn forbidden_span(line: LineId, matches: &Matches, test: &Test, output: &str) -> Range<usize> {
    let start = matches
        .range(..line)
        .next_back()
        .map_or(0, |(_, found)| found.span.end);
    // FileCheck reports the end of the file as one more match, below the last line.
    let next = matches.range(line..test.source.end()).next();
    start
        ..next
            .map_or(output.len(), |(_, found)| found.span.start)
            .max(start)
}

fn describe_lost(test: &Test, lost: &[(LineId, &str)]) -> Option<Diagnostic> {
    let &(first, _) = lost.first()?;
    let quote = |&(line, reason): &(LineId, &str)| {
        format!(
            "line {}: {} ({reason})",
            line.number(),
            test.source.text(line).trim()
        )
    };
    let message = format!(
        "the new blocks do not cover {}",
        count(lost.len(), "dropped check")
    );
    let help = "to keep such checks, give them a prefix and a RUN line of their own";
    Some(
        Diagnostic::warning(message)
            .at(first)
            .details(lost.iter().map(quote))
            .help(help),
    )
}

impl<'a> Conversion<'a> {
    /// `None` if the test has no hand-written check to convert.
    pub fn of(test: &'a Test) -> Result<Option<Self>> {
        let blocks = test.generated_blocks().map(|block| block.lines);
        let generated: HashSet<LineId> = blocks
            .chain(note::unused_lists(&test.source))
            .flatten()
            .collect();
        let mut findings = BTreeMap::new();
        for line in test.source.all() {
            if !test.scope.enabled[line] || generated.contains(&line) {
                continue;
            }
            let is_managed = |prefix: &str| test.manages(prefix, line);
            let Some(check) = CheckLine::find(test.source.text(line), is_managed) else {
                continue;
            };
            if let Some(other) = test
                .plan
                .others
                .iter()
                .find(|other| reads(other, line, &check))
            {
                let cause = "this RUN line shares its checks with llc's assembly or MIR, \
                             but reads something else";
                let help = "give it a prefix and checks of its own, then convert again";
                return Err(Diagnostic::error(cause).at(other.line).help(help));
            }
            moving::ensure_removable(test, line, &check)?;
            let finding = Finding {
                check,
                fate: None,
                predecessors: Vec::new(),
                values: Vec::new(),
            };
            findings.insert(line, finding);
        }
        Ok((!findings.is_empty()).then_some(Conversion { test, findings }))
    }

    /// Adds what one run's FileCheck found.
    fn record(&mut self, run: RunId, landmarks: &Landmarks, matches: &Matches) {
        let test = self.test;
        let mut previous = None;
        for (&line, finding) in &mut self.findings {
            let check = finding.check;
            if !reads(&test.plan.runs[run].file_check, line, &check) {
                continue;
            }
            let mut fate = if check.directive == Directive::Not {
                landmarks.fate(
                    &forbidden_span(line, matches, test, landmarks.output),
                    &check,
                )
            } else if let Some(found) = matches.get(&line) {
                finding.values.extend(found.values.iter().cloned());
                landmarks.fate(&found.span, &check)
            } else {
                Fate::Lost("it, or a check before it, does not match llc's output")
            };
            let needs_own_line = check.directive == Directive::Not || matches!(fate, Fate::Kept(_));
            if test.appends_blocks() && needs_own_line {
                fate = APPENDING_KEEPS_NONE;
            }
            finding.fate = Some(match finding.fate.take() {
                Some(known) => known.and(fate),
                None => fate,
            });
            finding.predecessors.push(previous.replace(line));
        }
    }

    /// Keeps or drops each check, in order, since a kept one may depend on those before it.
    fn carry_out(&self) -> Converted {
        let test = self.test;
        let mut edit = Edit::new(&test.source);
        let mut kept = HashSet::new();
        let mut orphans = HashSet::new();
        let mut lost = Vec::new();
        for (&line, finding) in &self.findings {
            let check = &finding.check;
            match finding.fate.as_ref().unwrap_or(&Fate::Covered) {
                Fate::Kept(room) => {
                    if let Some(text) = finding.standalone(test.source.text(line), &kept, &orphans)
                    {
                        let place = moving::place_in(test, line, room);
                        moving::keep(test, line, check, &text, place, &mut edit);
                        kept.insert(line);
                        for name in variables_defined(check.pattern) {
                            orphans.remove(name);
                        }
                        continue;
                    }
                    lost.push((line, "it depends on a dropped check"));
                }
                Fate::Lost(reason) => lost.push((line, reason)),
                Fate::Covered => {}
            }
            orphans.extend(variables_defined(check.pattern));
            moving::cut(test, line, check, &mut edit);
        }
        moving::close_holes(test, &mut edit);
        Converted {
            edit,
            warnings: Vec::from_iter(describe_lost(test, &lost)),
        }
    }

    /// `traces` has what each run's `FileCheck -v` printed for the old text.
    pub fn finish(mut self, table: &Table, traces: &IndexVec<RunId, Vec<u8>>) -> Result<Converted> {
        let filters = Filters::compile(&self.test.options.filters)?;
        for (run, trace) in traces.iter_enumerated() {
            let landmarks = Landmarks::of(self.test, table, run, &filters)?;
            self.record(run, &landmarks, &matches::read(trace, landmarks.output));
        }
        Ok(self.carry_out())
    }
}
