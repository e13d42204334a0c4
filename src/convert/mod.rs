//! `--convert`: drops the hand-written checks that blocks replace, and moves the others to where
//! they still match. No I/O happens here: the pipeline brings FileCheck's traces.

mod fate;
mod matches;
mod moving;
mod stale;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use index_vec::IndexVec;
use indexmap::IndexMap;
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
pub use matches::failing_lines;
use stale::Openers;

const APPENDING_KEEPS_NONE: Fate =
    Fate::Homeless("--include-generated-funcs keeps no other checks");
const OUT_OF_DATE: &str = "it, or a check before it, does not match llc's output";

/// For each run, what its `FileCheck -v` printed.
pub type Traces = IndexVec<RunId, Vec<u8>>;

/// A hand-written check, and what the runs that read it have found.
struct Finding<'a> {
    /// Its line, as repaired.
    text: &'a str,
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

/// The checks that do not match.
#[derive(Default)]
pub struct Unmatched {
    /// Those that blocks replace.
    pub about_code: HashSet<LineId>,
    pub others: HashSet<LineId>,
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
    fn standalone(&self, kept: &HashSet<LineId>, orphans: &HashSet<&str>) -> Option<String> {
        let Finding { text, check, .. } = *self;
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

/// Checks, each with the reason why it cannot stay.
type Reasons = Vec<(LineId, &'static str)>;

/// Gives each reason once, above its checks.
fn quoted(test: &Test, message: Diagnostic, checks: &Reasons) -> Option<Diagnostic> {
    let mut by_reason: IndexMap<&str, Vec<String>> = IndexMap::new();
    for &(line, reason) in checks {
        let quote = format!(
            "  line {}: {}",
            line.number(),
            test.source.text(line).trim()
        );
        by_reason
            .entry(reason)
            .or_insert_with(|| vec![format!("{reason}:")])
            .push(quote);
    }
    Some(
        message
            .at(checks.first()?.0)
            .details(by_reason.into_values().flatten()),
    )
}

fn describe_dropped(test: &Test, dropped: &Reasons) -> Option<Diagnostic> {
    let checks = count(dropped.len(), "check");
    let message = Diagnostic::warning(format!(
        "the conversion drops {checks} that no block repeats"
    ))
    .help("make sure that the new blocks show what the test is for");
    quoted(test, message, dropped)
}

fn describe_homeless(test: &Test, homeless: &Reasons) -> Option<Diagnostic> {
    let checks = count(homeless.len(), "check");
    let message = Diagnostic::error(format!(
        "the conversion would lose {checks} that no block covers"
    ))
    .help("leave the test hand-written, or pass --allow-lost-checks to convert it without them");
    quoted(test, message, homeless)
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
                text: test.source.text(line),
                check,
                fate: None,
                predecessors: Vec::new(),
                values: Vec::new(),
            };
            findings.insert(line, finding);
        }
        Ok((!findings.is_empty()).then_some(Conversion { test, findings }))
    }

    /// Refuses a test that has found what it forbids, since the blocks would accept that.
    pub fn ensure_nothing_forbidden(&self, traces: &Traces) -> Result<()> {
        for line in traces
            .iter()
            .flat_map(|trace| matches::failing_lines(trace))
        {
            let finding = self.findings.get(&line);
            if let Some(finding) = finding.filter(|it| it.check.directive == Directive::Not) {
                return Err(
                    Diagnostic::error("llc's output has what this check forbids")
                        .at(line)
                        .details([finding.text.trim()])
                        .help("look for a regression; if the output is right, delete the check"),
                );
            }
        }
        Ok(())
    }

    /// The checks that some run finds no match for, less those that are set `aside`.
    pub fn unmatched(
        &self,
        table: &Table,
        traces: &Traces,
        aside: &HashSet<LineId>,
    ) -> Result<Unmatched> {
        let filters = Filters::compile(&self.test.options.filters)?;
        let mut unmatched = Unmatched::default();
        for (run, trace) in traces.iter_enumerated() {
            let landmarks = Landmarks::of(self.test, table, run, &filters)?;
            let matches = matches::read(trace, landmarks.output);
            let openers = LazyCell::new(|| Openers::of(&landmarks));
            for (&line, Finding { check, .. }) in &self.findings {
                let has_to_match = check.directive != Directive::Not
                    && !aside.contains(&line)
                    && reads(&self.test.plan.runs[run].file_check, line, check);
                if !has_to_match || matches.contains_key(&line) {
                    continue;
                }
                if openers.is_about_code(check) {
                    unmatched.about_code.insert(line);
                } else {
                    unmatched.others.insert(line);
                }
            }
        }
        unmatched
            .about_code
            .retain(|line| !unmatched.others.contains(line));
        Ok(unmatched)
    }

    /// The test with the same line numbers, but without these checks and the `-NOT`s, whose
    /// reach would grow without them.
    pub fn text_without(&self, aside: &HashSet<LineId>) -> Vec<u8> {
        let source = &self.test.source;
        let mut edit = Edit::new(source);
        for (&line, Finding { check, .. }) in &self.findings {
            if aside.contains(&line) || check.directive == Directive::Not {
                let before = &source.raw(line)[..source.raw_offset(line, check.column)];
                edit.replace(line, before.to_vec());
            }
        }
        edit.apply(source)
    }

    /// Has a check read as it does in this repaired line.
    pub fn amend(&mut self, line: LineId, text: &'a str) {
        if let Some(finding) = self.findings.get_mut(&line)
            && let Some(check) = CheckLine::find(text, |word| word == finding.check.prefix)
        {
            (finding.text, finding.check) = (text, check);
        }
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
                Fate::Dropped(OUT_OF_DATE)
            };
            if test.appends_blocks() && matches!(fate, Fate::Kept(_)) {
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
    fn carry_out(&self, allows_loss: bool) -> Result<Converted> {
        let test = self.test;
        let mut edit = Edit::new(&test.source);
        let mut kept = HashSet::new();
        let mut orphans = HashSet::new();
        let mut dropped = Reasons::new();
        let mut homeless = Reasons::new();
        for (&line, finding) in &self.findings {
            let check = &finding.check;
            match finding.fate.as_ref().unwrap_or(&Fate::Covered) {
                Fate::Kept(room) => {
                    if let Some(text) = finding.standalone(&kept, &orphans) {
                        let place = moving::place_in(test, line, room);
                        moving::keep(test, line, check, &text, place, &mut edit);
                        kept.insert(line);
                        for name in variables_defined(check.pattern) {
                            orphans.remove(name);
                        }
                        continue;
                    }
                    homeless.push((
                        line,
                        "it needs a variable or a position from a check that a block replaces",
                    ));
                }
                Fate::Dropped(reason) => dropped.push((line, reason)),
                Fate::Homeless(reason) => homeless.push((line, reason)),
                Fate::Covered => {}
            }
            orphans.extend(variables_defined(check.pattern));
            moving::cut(test, line, check, &mut edit);
        }
        moving::close_holes(test, &mut edit);
        if !allows_loss && let Some(error) = describe_homeless(test, &homeless) {
            return Err(error);
        }
        dropped.append(&mut homeless);
        Ok(Converted {
            edit,
            warnings: Vec::from_iter(describe_dropped(test, &dropped)),
        })
    }

    /// The edit, given where each check matches. One that matches nowhere is dropped.
    pub fn finish(
        mut self,
        table: &Table,
        traces: &Traces,
        allows_loss: bool,
    ) -> Result<Converted> {
        let filters = Filters::compile(&self.test.options.filters)?;
        for (run, trace) in traces.iter_enumerated() {
            let landmarks = Landmarks::of(self.test, table, run, &filters)?;
            self.record(run, &landmarks, &matches::read(trace, landmarks.output));
        }
        self.carry_out(allows_loss)
    }
}
