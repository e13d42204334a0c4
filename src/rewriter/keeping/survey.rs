//! Locates the checks that an update would otherwise drop, under every run that reads them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::finding::{Finding, Spot};
use super::landmarks::Landmarks;
use super::locate::{Located, Side, Written, locate};
use super::{Policy, moving};
use crate::filecheck::{Check, CheckInput};
use crate::plan::authors::Author;
use crate::plan::test::Test;
use crate::rewriter::table::Table;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, RowId, RunId};
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::segments::replace_blocks;

/// The new text of each line that has been repaired.
pub type Repairs<'a> = HashMap<LineId, &'a str>;

/// A check whose fate is open.
pub struct Case<'a> {
    pub text: &'a str,
    pub check: CheckLine<'a>,
    pub author: Author,
    /// Never empty.
    pub by_run: Vec<(RunId, Located)>,
}

impl Case<'_> {
    pub fn located(&self) -> impl Iterator<Item = &Located> {
        self.by_run.iter().map(|(_, located)| located)
    }

    pub fn finding(&self) -> Finding {
        let findings = self.located().map(|located| located.finding);
        findings.reduce(Finding::and).unwrap_or(Finding::Fails)
    }

    /// The sides of new blocks that a `-NOT` reaches under all its runs, apart from its own place.
    pub fn further_reach(&self) -> Vec<(RowId, Side)> {
        let beside = |spot: &Spot| match *spot {
            Spot::Head(row) => Some((row, Side::Head)),
            Spot::Between { above, .. } => Some((above?, Side::Below)),
        };
        let first = &self.by_run[0].1;
        let own = match self.finding() {
            Finding::RuledOut(spot) | Finding::At(spot) => beside(&spot),
            _ => return Vec::new(),
        };
        let reaches = |located: &Located, place| located.reach.iter().any(|it| beside(it) == place);
        let places = first.reach.iter().map(beside);
        places
            .filter(|&place| place != own && self.located().all(|it| reaches(it, place)))
            .flatten()
            .collect()
    }
}

#[derive(Default)]
pub struct Survey<'a> {
    pub cases: BTreeMap<LineId, Case<'a>>,
    /// The variables that the generated checks define, and those that the new blocks do.
    pub old_variables: HashSet<String>,
    pub new_variables: HashSet<String>,
    /// For `--mend`: the functions that need new blocks.
    pub stale: HashSet<RowId>,
    /// For `--mend`: the runs that have no block for a function, and are to get none.
    pub blockless: HashSet<(RowId, RunId)>,
}

/// The checks that a run reads.
fn written<'a>(test: &'a Test, run: RunId, repairs: &Repairs<'a>) -> Vec<Written<'a>> {
    let file_check = &test.plan.runs[run].file_check;
    let mut checks = Vec::new();
    for (index, line) in file_check.check_lines().iter().enumerate() {
        let text = repairs.get(&line).copied();
        let text = text.unwrap_or(test.source.text(line));
        let found = CheckLine::find(text, |prefix| file_check.lists(prefix));
        let Some(check) = found.filter(|check| !check.is_stub()) else {
            continue;
        };
        let author = author(test, line);
        let block = test.blocks_in(line.until(line + 1)).first();
        let block = block.filter(|_| author != Author::HandWritten);
        checks.push(Written {
            line,
            number: index + 1,
            text,
            check,
            author,
            function: block.map(|block| block.function.as_str()),
        });
    }
    checks
}

fn defined_names(pattern: &str) -> Vec<String> {
    let Ok(check) = Check::new(Directive::Plain, pattern, &Default::default()) else {
        return Vec::new();
    };
    check.pattern.defined_names().map(str::to_owned).collect()
}

/// Without a note, even a block in an updater's layout may be someone's own work.
fn author(test: &Test, line: LineId) -> Author {
    match test.author(line) {
        Author::Generated if test.ownership.is_new() => Author::Edited,
        author => author,
    }
}

/// Whether the fate of a check on this line is open. A plain update spares all text outside the
/// functions, and what does not start its comment.
fn is_open(test: &Test, line: LineId, policy: Policy) -> bool {
    let is_in_reach = if policy.converts {
        test.scope.enabled[line]
    } else {
        test.managed_check(line).is_some() && test.regenerates(line)
    };
    is_in_reach && author(test, line) != Author::Generated
}

/// Refuses a check that a conversion cannot take away.
fn ensure_convertible(test: &Test, line: LineId, check: &CheckLine) -> Result<()> {
    let mut others = test.plan.others.iter();
    if let Some(other) = others.find(|other| other.sees(line) && other.lists(check.prefix)) {
        let cause = "this RUN line shares its checks with llc's assembly or MIR, \
                     but reads something else";
        let help = "give it a prefix and checks of its own, then convert again";
        return Err(Diagnostic::error(cause).at(other.line).help(help));
    }
    moving::ensure_removable(test, line, check)
}

impl<'a> Survey<'a> {
    pub fn of(
        test: &'a Test,
        table: &Table,
        policy: Policy,
        repairs: &Repairs<'a>,
    ) -> Result<Self> {
        let mut survey = Survey::default();
        // Most tests have nothing but generated checks.
        let has_open_check =
            |line: LineId| test.source.check(line).is_some() && is_open(test, line, policy);
        if !policy.converts && !policy.mends && !test.source.all().iter().any(has_open_check) {
            return Ok(survey);
        }
        for run in test.plan.runs.indices() {
            let checks = written(test, run, repairs);
            let landmarks = Landmarks::of(test, table, run);
            let locations = locate(&checks, &landmarks, policy.mends);
            for function in landmarks.functions.iter().filter(|_| policy.mends) {
                let is_left_to_people =
                    !test.ownership.is_ours() || locations.checked_by_hand.contains(&function.row);
                match locations.is_fresh.get(&function.row) {
                    Some(true) if landmarks.options.implicit_check_not.is_empty() => false,
                    None if is_left_to_people => survey.blockless.insert((function.row, run)),
                    _ => survey.stale.insert(function.row),
                };
            }
            if locations.checks.iter().any(|it| !it.uses.is_empty()) {
                survey.note_variables(&checks, &landmarks);
            }
            for located in locations.checks {
                let line = located.line;
                if !is_open(test, line, policy) {
                    continue;
                }
                let written = &checks[checks.partition_point(|written| written.line < line)];
                if policy.converts {
                    ensure_convertible(test, line, &written.check)?;
                }
                let case = survey.cases.entry(line).or_insert(Case {
                    text: written.text,
                    check: written.check,
                    author: written.author,
                    by_run: Vec::new(),
                });
                case.by_run.push((run, located));
            }
        }
        Ok(survey)
    }

    fn note_variables(&mut self, checks: &[Written<'a>], landmarks: &Landmarks) {
        for old in checks.iter().filter(|old| old.author == Author::Generated) {
            self.old_variables.extend(defined_names(old.check.pattern));
        }
        let functions = landmarks.functions.iter();
        for new in functions.flat_map(|function| &function.emitted.body.checks) {
            self.new_variables.extend(defined_names(&new.text));
        }
    }

    /// The runs under which a hand-written check fails.
    pub fn failing_runs(&self) -> HashSet<RunId> {
        let cases = self.cases.values();
        let by_hand = cases.filter(|case| case.author == Author::HandWritten);
        let by_run = by_hand.flat_map(|case| &case.by_run);
        let failing = by_run.filter(|(_, located)| located.finding == Finding::Fails);
        failing.map(|(run, _)| *run).collect()
    }
}

/// Whether the label on this line asks for more of its function's first line than a new one would.
pub fn is_stricter_label(test: &Test, table: &Table, line: LineId, row: RowId, run: RunId) -> bool {
    let emitted = table.emitted(&table.rows[row], run);
    let plain = &emitted.body.label;
    // Our own departures add nothing but regexes.
    let is_longer = |old: &CheckLine| {
        old.pattern.contains(plain)
            && replace_blocks(old.pattern, "").trim_ascii().len() > plain.len()
    };
    let Some(old) = test.source.check(line).filter(is_longer) else {
        return false;
    };
    let options = Default::default();
    let Ok(check) = Check::new(Directive::Label, old.pattern, &options) else {
        return false;
    };
    let printed = table.outputs[run].text[emitted.place.label..]
        .lines()
        .next();
    let input = CheckInput::new(printed.unwrap_or_default().as_bytes(), &options);
    let found = check.find(input.bytes(), 0..input.bytes().len(), &options.defined);
    matches!(found, Ok(Some(_)))
}
