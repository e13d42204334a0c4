//! Finds where each check of one run matches in llc's new output.
//!
//! This follows FileCheck, but goes on after a failure: a block's label is taken to match its
//! function, and what follows a stale block is looked for after the function's body.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;

use super::finding::{Finding, Spot};
use super::landmarks::{Landmark, Landmarks};
use crate::filecheck::pattern::PartKind;
use crate::filecheck::variables::{Value, Variables};
use crate::filecheck::{Check, Match, Problem};
use crate::plan::authors::Author;
use crate::support::ids::{LineId, RowId};
use crate::testfile::check_line::{CheckLine, Directive};

/// Searches that find nothing may pass over the output so many times, which keeps the time linear.
const MOST_VAIN_PASSES: usize = 256;

/// A check that one run reads.
pub struct Written<'a> {
    pub line: LineId,
    /// The value of `@LINE`.
    pub number: usize,
    pub text: &'a str,
    pub check: CheckLine<'a>,
    pub author: Author,
    /// For the label of a block, the name of its function.
    pub function: Option<&'a str>,
}

/// Where a check stands, seen from a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Above,
    /// Between the label and the first line of the body.
    Head,
    Amid,
    Below,
}

/// A part of a pattern that uses variables, and the text that it stands for.
#[derive(PartialEq)]
pub struct Use {
    pub span: Range<usize>,
    pub names: Vec<String>,
    pub value: Option<String>,
}

/// What one run makes of one check.
pub struct Located {
    pub line: LineId,
    pub finding: Finding,
    /// Whether the model of FileCheck has no answer for it.
    pub is_unknown: bool,
    /// The nearest old block that starts above it.
    pub beside: Option<(RowId, Side)>,
    pub block_fails: bool,
    /// The check that a `-NEXT` on this line would continue, unless a new block takes its place.
    pub continues: Option<LineId>,
    /// For a `-NOT`, the places beside the new blocks that it applies to.
    pub reach: Vec<Spot>,
    pub uses: Vec<Use>,
    pub defines: Vec<String>,
}

#[derive(Default)]
pub struct Locations {
    /// All checks but the generated ones and the labels of blocks.
    pub checks: Vec<Located>,
    /// For each function with an old block, whether that passes and reaches to the body's end.
    pub is_fresh: HashMap<RowId, bool>,
    /// The functions whose label or body a hand-written check matches.
    pub checked_by_hand: HashSet<RowId>,
}

/// A label, the checks up to the next one, and the stretch of the output that is theirs.
struct Section<'a> {
    checks: &'a [Written<'a>],
    span: Range<usize>,
    /// The function whose block the label starts.
    function: Option<&'a Landmark<'a>>,
}

/// How far the checks of one section have come.
struct Progress {
    at: usize,
    /// Where the old block stopped matching, if it did.
    stale_from: Option<usize>,
    /// The last check that has to match in order.
    previous: Option<LineId>,
    /// Whether that is a hand-written one that fails, so that the next may match on any line.
    is_adrift: bool,
    /// The `-NOT`s that wait for the next match.
    nots: Vec<(usize, Side)>,
}

struct Locator<'a> {
    landmarks: &'a Landmarks<'a>,
    variables: Variables,
    vain_bytes: usize,
    /// Whether the last search had no answer.
    is_unknown: bool,
    found: Locations,
}

impl<'a> Locator<'a> {
    fn parse(&mut self, written: &Written) -> Option<Check> {
        let options = &self.landmarks.options;
        let parsed = Check::read(written.text, written.check, written.number, options);
        self.is_unknown = matches!(parsed, Err(Problem::Unsupported(_)));
        parsed.ok()
    }

    fn search(&mut self, check: &Check, within: Range<usize>) -> Option<Match> {
        let input = self.landmarks.input();
        let within = within.start.min(within.end)..within.end;
        if self.vain_bytes > MOST_VAIN_PASSES * input.len() {
            self.is_unknown = true;
            return None;
        }
        let answer = check.find(input, within.clone(), &self.variables);
        self.is_unknown = matches!(answer, Err(Problem::Unsupported(_)));
        let found = answer.ok().flatten();
        self.vain_bytes += if found.is_none() { within.len() } else { 0 };
        found
    }

    /// The matches of a check that is no `-NOT`; none if it fails. A `-DAG` avoids those `taken`.
    fn matches(
        &mut self,
        check: &Check,
        within: Range<usize>,
        taken: &[Range<usize>],
    ) -> Vec<Match> {
        let mut matches = Vec::new();
        let mut start = within.start;
        while matches.len() < check.count as usize {
            let Some(found) = self.search(check, start..within.end) else {
                return Vec::new();
            };
            let span = found.span.clone();
            let next = taken.get(taken.partition_point(|other| other.end <= span.start));
            match next.filter(|other| other.start < span.end) {
                Some(other) if !self.landmarks.options.allow_dag_overlap => start = other.end,
                _ if span.is_empty() => return vec![found],
                _ => {
                    start = span.end;
                    matches.push(found);
                }
            }
        }
        matches
    }

    /// As [`Locator::matches`], but on the right line, and also in the body of a stale block.
    fn matches_in_turn(
        &mut self,
        (written, check): (&Written, &Check),
        section: &Section,
        progress: &Progress,
        taken: &[Range<usize>],
    ) -> Vec<Match> {
        let mut matches = self.matches(check, progress.at..section.span.end, taken);
        let lines_down = match check.directive {
            Directive::Next | Directive::Empty => Some(1),
            Directive::Same => Some(0),
            _ => None,
        };
        if let (Some(first), Some(wanted)) = (matches.first(), lines_down)
            && !progress.is_adrift
            && self.landmarks.lines_apart(progress.at, first.span.start) != wanted
        {
            self.vain_bytes += first.span.start - progress.at;
            matches.clear();
        }
        match progress.stale_from {
            Some(start) if matches.is_empty() && written.author == Author::HandWritten => {
                self.matches(check, start..progress.at, taken)
            }
            _ => matches,
        }
    }

    fn uses(&self, check: &Check) -> Vec<Use> {
        let mut uses = Vec::new();
        for part in &check.pattern.parts {
            let (names, value) = match &part.kind {
                PartKind::Use(name) => match self.variables.get(name) {
                    Some(Value::Text(text)) => (vec![&**name], text.to_str().ok().map(Into::into)),
                    _ => (vec![&**name], None),
                },
                PartKind::Numeric(numeric) => {
                    let number = numeric.evaluate(&self.variables).ok().flatten();
                    let value = number.and_then(|number| number.spelling().ok());
                    let value = value.filter(|_| numeric.defines.is_none());
                    (numeric.uses().collect(), value)
                }
                _ => continue,
            };
            uses.push(Use {
                span: part.span.clone(),
                names: names.into_iter().map(str::to_owned).collect(),
                value,
            });
        }
        uses
    }

    fn record(
        &mut self,
        written: &Written,
        check: Option<&Check>,
        finding: Finding,
    ) -> &mut Located {
        let defines = check.iter().flat_map(|check| check.pattern.defined_names());
        let located = Located {
            line: written.line,
            finding,
            is_unknown: self.is_unknown,
            beside: None,
            block_fails: false,
            continues: None,
            reach: Vec::new(),
            uses: check.map_or(Vec::new(), |check| self.uses(check)),
            defines: defines.map(str::to_owned).collect(),
        };
        let index = self.found.checks.len();
        self.found.checks.push(located);
        &mut self.found.checks[index]
    }

    /// Judges the waiting `-NOT`s, whose reach ends here.
    fn close_nots(&mut self, section: &Section, progress: &mut Progress, end: usize) {
        for (index, side) in std::mem::take(&mut progress.nots) {
            let written = &section.checks[index];
            let stale_from = progress.stale_from.filter(|_| side != Side::Below);
            let span = stale_from.unwrap_or(progress.at).min(end)..end;
            let check = self.parse(written);
            let found = check.as_ref().and_then(|it| self.search(it, span.clone()));
            let found = found.map(|found| found.span.start);
            let text = written.check.pattern;
            let mut reach = self.landmarks.reach_of_not(text, &span);
            let mut finding = self.landmarks.judge_not(text, span, found);
            // A stale first line does not widen the reach of a `-NOT` above it.
            if let (Some(function), Side::Head, Finding::RuledOut(_)) =
                (section.function, side, finding)
            {
                finding = Finding::RuledOut(Spot::Head(function.row));
                reach.clear();
            }
            let located = self.record(written, check.as_ref(), finding);
            located.beside = section.function.map(|function| (function.row, side));
            located.reach = reach;
        }
    }

    /// Matches a check that is no `-NOT`, and gives the stretch that it takes.
    fn take(
        &mut self,
        (written, side): (&Written, Side),
        section: &Section,
        progress: &mut Progress,
        taken: &[Range<usize>],
    ) -> Option<Range<usize>> {
        let landmarks = self.landmarks;
        let is_generated = written.author == Author::Generated;
        if is_generated && progress.stale_from.is_some() {
            self.close_nots(section, progress, progress.at);
            return None;
        }
        let check = self.parse(written);
        let attempt = |locator: &mut Self, progress: &Progress| match &check {
            Some(check) => locator.matches_in_turn((written, check), section, progress, taken),
            None => Vec::new(),
        };
        let mut matches = attempt(self, progress);
        if matches.is_empty() && written.author != Author::HandWritten {
            let body_end = section.function.map_or(0, |function| function.body.end);
            let resume = body_end.clamp(progress.at, section.span.end.max(progress.at));
            self.close_nots(section, progress, resume);
            if progress.stale_from.is_none() {
                progress.stale_from = Some(std::mem::replace(&mut progress.at, resume));
                if !is_generated && side != Side::Head {
                    matches = attempt(self, progress);
                }
            }
        }
        let span = Option::zip(matches.first(), matches.last())
            .map(|(first, last)| first.span.start..last.span.end);
        if !is_generated {
            let text = written.check.pattern;
            let judge = |(check, found)| landmarks.judge_match(check, text, found, progress.at);
            let findings = check.iter().cycle().zip(&matches).map(judge);
            let finding = findings.reduce(Finding::and).unwrap_or(Finding::Fails);
            let function = span
                .as_ref()
                .and_then(|it| landmarks.function_before(it.start));
            if finding == Finding::Covered && written.author == Author::HandWritten {
                self.found.checked_by_hand.extend(function.map(|it| it.row));
            }
            let follows_block = function.is_some_and(|function| {
                function.label.contains(&progress.at.saturating_sub(1))
                    || landmarks.is_at_end(function, progress.at)
            });
            let located = self.record(written, check.as_ref(), finding);
            located.beside = section.function.map(|function| (function.row, side));
            located.continues = progress
                .previous
                .filter(|_| !follows_block || span.is_none());
        }
        for (name, value) in matches.into_iter().flat_map(|found| found.defined) {
            self.variables.set(name, value).ok();
        }
        if written.check.directive != Directive::Dag {
            progress.previous = Some(written.line);
            progress.is_adrift = span.is_none() && written.author == Author::HandWritten;
        }
        span
    }

    fn walk(&mut self, section: &Section) {
        if self.landmarks.options.enable_var_scope {
            self.variables.clear_locals();
        }
        let checks = section.checks;
        let first = usize::from(section.function.is_some());
        let in_block = |&index: &usize| checks[index].author != Author::HandWritten;
        let block: Vec<usize> = (first..checks.len()).filter(in_block).collect();
        let side = |index: usize| match block[..] {
            [first, ..] if index <= first => Side::Head,
            [.., last] if index <= last => Side::Amid,
            _ => Side::Below,
        };
        let mut progress = Progress {
            at: section.span.start,
            stale_from: None,
            previous: checks.first().map(|label| label.line),
            is_adrift: false,
            nots: Vec::new(),
        };
        let first_located = self.found.checks.len();
        let mut block_end = progress.at;
        let is = |index: usize, directive| checks[index].check.directive == directive;
        let indices = Vec::from_iter(first..checks.len());
        for group in indices.chunk_by(|&a, &b| is(a, Directive::Dag) && is(b, Directive::Dag)) {
            if is(group[0], Directive::Not) {
                progress.nots.push((group[0], side(group[0])));
                continue;
            }
            let mut taken: Vec<Range<usize>> = Vec::new();
            for &index in group {
                let written = (&checks[index], side(index));
                if let Some(span) = self.take(written, section, &mut progress, &taken) {
                    taken.insert(taken.partition_point(|it| it.start < span.start), span);
                }
            }
            if let (Some(first), Some(last)) = (taken.first(), taken.last()) {
                self.close_nots(section, &mut progress, first.start);
                progress.at = progress.at.max(last.end);
            }
            if side(group[0]) != Side::Below {
                block_end = progress.at;
            }
        }
        self.close_nots(section, &mut progress, section.span.end);
        let block_fails = progress.stale_from.is_some();
        for located in &mut self.found.checks[first_located..] {
            located.block_fails = block_fails;
        }
        if let Some(function) = section.function {
            let is_whole =
                || block_end > function.body.end || self.landmarks.is_at_end(function, block_end);
            let is_fresh = !block_fails && is_whole();
            *self.found.is_fresh.entry(function.row).or_insert(true) &= is_fresh;
        }
    }

    /// Cuts the checks and the output at the labels. A label that fails gets an empty stretch.
    fn sections(&mut self, checks: &'a [Written<'a>], tries_labels: bool) -> Vec<Section<'a>> {
        let landmarks = self.landmarks;
        let end = landmarks.input().len();
        let mut by_name: HashMap<&str, &Landmark> = HashMap::new();
        for function in &landmarks.functions {
            let symbol = function.emitted.raw_label.trim_end_matches([':', '(']);
            by_name.extend([(symbol, function), (function.name, function)]);
        }
        let mut sections: Vec<Section> = Vec::new();
        let mut open: Option<usize> = None;
        let mut at = 0;
        for checks in checks.chunk_by(|_, next| next.check.directive != Directive::Label) {
            let first = &checks[0];
            let function = first.function.and_then(|name| by_name.get(name).copied());
            let is_label = first.check.directive == Directive::Label;
            let mut label = (!is_label).then_some(0..0);
            if is_label && (function.is_none() || tries_labels) {
                let found = self.parse(first).and_then(|it| self.search(&it, at..end));
                label = found.map(|found| found.span);
            }
            if let Some(function) = function {
                let is_own = |found: &Range<usize>| function.label.contains(&found.start);
                if tries_labels && !label.as_ref().is_some_and(is_own) {
                    self.found.is_fresh.insert(function.row, false);
                }
                label = Some(function.label.start..function.symbol_end);
            }
            let mut span = end..end;
            if let Some(label) = label {
                if let Some(above) = open.replace(sections.len())
                    && sections[above].span.start <= label.start
                {
                    sections[above].span.end = label.start;
                }
                span.start = if function.is_some() {
                    label.end
                } else {
                    label.start
                };
                at = label.end;
            }
            sections.push(Section {
                checks,
                span,
                function,
            });
        }
        sections
    }
}

/// Locates the checks of one run. Blocks that stand alone are tried only with `tries_all_blocks`.
pub fn locate(checks: &[Written], landmarks: &Landmarks, tries_all_blocks: bool) -> Locations {
    let mut locator = Locator {
        landmarks,
        variables: landmarks.options.defined.clone(),
        vain_bytes: 0,
        is_unknown: false,
        found: Locations::default(),
    };
    for section in locator.sections(checks, tries_all_blocks) {
        let is_generated = |written: &Written| written.author == Author::Generated;
        if tries_all_blocks || !section.checks.iter().all(is_generated) {
            locator.walk(&section);
        }
    }
    locator.found
}
