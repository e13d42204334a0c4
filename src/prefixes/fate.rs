//! Judges a hand-written check by where it matches in llc's output.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use crate::plan::test::Test;
use crate::rewriter::table::{Table, View};
use crate::scrubber::filters::Filters;
use crate::scrubber::{Emitted, OutputSpan, line};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::{CheckLine, Directive};
use regex::regex;

/// What becomes of one check, as far as one run can tell.
#[derive(Clone)]
pub enum Fate {
    /// A block says as much.
    Covered,
    /// It must stand between these lines of the test.
    Kept(RangeInclusive<usize>),
    Lost(&'static str),
}

impl Fate {
    pub fn and(self, other: Fate) -> Fate {
        match (self, other) {
            (Fate::Lost(reason), _) | (_, Fate::Lost(reason)) => Fate::Lost(reason),
            (Fate::Covered, Fate::Covered) => Fate::Covered,
            (Fate::Kept(a), Fate::Kept(b)) if a.start() <= b.end() && b.start() <= a.end() => {
                Fate::Kept(*a.start().max(b.start())..=*a.end().min(b.end()))
            }
            _ => Fate::Lost("no one place suits all its RUN lines"),
        }
    }
}

/// The functions that get a block under one run, in output order, with their lines in the test.
pub struct Landmarks<'a> {
    functions: Vec<(&'a Emitted, Range<usize>)>,
    check_lines: Range<usize>,
    /// Where the lines of the bodies start that the filters leave out.
    filtered_out: HashSet<usize>,
    pub output: &'a str,
}

impl<'a> Landmarks<'a> {
    pub fn of(test: &Test, table: &Table<'a>, run: usize, filters: &Filters) -> Result<Self> {
        let rows = table
            .rows
            .iter()
            .filter(|row| matches!(row.views[run], View::Body(_)));
        let mut functions: Vec<_> = rows
            .map(|row| {
                (
                    table.emitted(row, run),
                    row.function.map_or(0..0, |function| function.lines.clone()),
                )
            })
            .collect();
        functions.sort_by_key(|(emitted, _)| emitted.place.label);
        let (output, mut filtered_out) = (&table.outputs[run].text, HashSet::new());
        for body in functions.iter().map(|(emitted, _)| &emitted.place.body) {
            let lines = line::split(&output[body.clone()]);
            let kept: HashSet<usize> = filters
                .apply(&lines, |_| false)?
                .iter()
                .map(|kept| kept.line.at)
                .collect();
            filtered_out.extend(
                lines
                    .iter()
                    .filter(|line| !kept.contains(&line.at))
                    .map(|line| body.start + line.at),
            );
        }
        Ok(Landmarks {
            functions,
            check_lines: test.plan.runs[run].check_lines(),
            filtered_out,
            output,
        })
    }

    /// The fate of a check that applies to this span of the output.
    pub fn fate(&self, span: &Range<usize>, check: &CheckLine) -> Fate {
        let directive = check.directive;
        let next = self
            .functions
            .partition_point(|(emitted, _)| emitted.place.label <= span.start);
        let (before, after) = (self.functions[..next].last(), self.functions.get(next));
        let is_own_label = |(emitted, _): &(&Emitted, _)| {
            // A bare name already matches in the directives above the label.
            let literal = regex!(r"\{\{.*?\}\}").replace_all(check.pattern, "");
            let name = literal.trim_matches(|c: char| !c.is_ascii_alphanumeric());
            let names_function = !name.is_empty() && emitted.raw_label.contains(name);
            directive != Directive::Not && emitted.place.start <= span.start && names_function
        };
        let is_inside = |place: &OutputSpan| span.start < place.body.end;
        let reaches_next = after.is_some_and(|(emitted, _)| span.end > emitted.place.label);
        match before.map(|(emitted, _)| &emitted.place) {
            place
                if directive == Directive::Not
                    && (reaches_next || place.is_some_and(is_inside)) =>
            {
                Fate::Lost("it forbids text in a function, which only the present block rules out")
            }
            _ if self.filtered_out.contains(&span.start) => {
                Fate::Lost("a filter leaves its line out")
            }
            Some(place)
                if span.start == place.label
                    || (span.start >= place.body.start && is_inside(place)) =>
            {
                Fate::Covered
            }
            Some(place) if is_inside(place) && directive == Directive::Label => Fate::Covered,
            Some(place) if is_inside(place) => {
                Fate::Lost("it matches between a function's label and its body")
            }
            _ if after.is_some_and(is_own_label) => Fate::Covered,
            _ => {
                let first = before.map_or(self.check_lines.start, |(_, lines)| lines.end);
                let last = after.map_or(self.check_lines.end, |(_, lines)| lines.start);
                if first <= last {
                    Fate::Kept(first..=last)
                } else {
                    Fate::Lost("llc prints the functions in another order")
                }
            }
        }
    }
}
