//! Judges a hand-written check by where it matches in llc's output.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use regex::regex;

use crate::plan::test::Test;
use crate::rewriter::table::Table;
use crate::scrubber::filters::Filters;
use crate::scrubber::{Emitted, line};
use crate::support::diagnostic::Result;
use crate::support::ids::{LineId, Lines, RunId};
use crate::testfile::check_line::{CheckLine, Directive};

/// What becomes of one check, as far as one run can tell.
#[derive(Clone)]
pub enum Fate {
    /// A block says as much.
    Covered,
    /// It must stand before one of these lines of the test.
    Kept(RangeInclusive<LineId>),
    /// It is about a body, whose block does not say the same. It goes with a warning.
    Dropped(&'static str),
    /// No block covers it, and it has no place where it would still match.
    Homeless(&'static str),
}

impl Fate {
    /// The fate of a check that two runs read.
    pub fn and(self, other: Fate) -> Fate {
        match (self, other) {
            (Fate::Homeless(reason), _) | (_, Fate::Homeless(reason)) => Fate::Homeless(reason),
            (Fate::Dropped(reason), _) | (_, Fate::Dropped(reason)) => Fate::Dropped(reason),
            (Fate::Covered, Fate::Covered) => Fate::Covered,
            (Fate::Kept(a), Fate::Kept(b)) if a.start() <= b.end() && b.start() <= a.end() => {
                Fate::Kept(*a.start().max(b.start())..=*a.end().min(b.end()))
            }
            _ => Fate::Homeless("its RUN lines would need it in different places"),
        }
    }
}

/// A function that gets a block: where it is in the output, and where in the test.
struct Landmark<'a> {
    emitted: &'a Emitted,
    lines: Lines,
}

impl Landmark<'_> {
    /// Whether a check is meant as this function's label. A bare name already matches in the
    /// directives above the label.
    fn is_named_by(&self, check: &CheckLine, span: &Range<usize>) -> bool {
        let literal = regex!(r"\{\{.*?\}\}").replace_all(check.pattern, "");
        let name = literal.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        check.directive != Directive::Not
            && self.emitted.place.start <= span.start
            && !name.is_empty()
            && self.emitted.raw_label.contains(name)
    }
}

/// The functions that get a block under one run, in output order.
pub struct Landmarks<'a> {
    functions: Vec<Landmark<'a>>,
    check_lines: Lines,
    /// Where the lines of the bodies start that the filters leave out.
    filtered_out: HashSet<usize>,
    pub output: &'a str,
}

impl<'a> Landmarks<'a> {
    pub fn of(test: &Test, table: &Table<'a>, run: RunId, filters: &Filters) -> Result<Self> {
        let mut functions = Vec::new();
        for row in table.rows.iter().filter(|row| row.views[run].is_body()) {
            let lines = row.function.map_or(Lines::NONE, |function| function.lines);
            functions.push(Landmark {
                emitted: table.emitted(row, run),
                lines,
            });
        }
        functions.sort_by_key(|function| function.emitted.place.label);
        let output = &table.outputs[run].text;
        let mut filtered_out = HashSet::new();
        for body in functions
            .iter()
            .map(|function| &function.emitted.place.body)
        {
            let lines = line::split(&output[body.clone()]);
            let kept = filters.apply(&lines, |_| false)?;
            let kept: HashSet<usize> = kept.iter().map(|kept| kept.line.at).collect();
            let dropped = lines.iter().filter(|line| !kept.contains(&line.at));
            filtered_out.extend(dropped.map(|line| body.start + line.at));
        }
        let check_lines = test.plan.runs[run].check_lines();
        Ok(Landmarks {
            functions,
            check_lines,
            filtered_out,
            output,
        })
    }

    pub fn is_in_body(&self, offset: usize) -> bool {
        let begun = self
            .functions
            .partition_point(|function| function.emitted.place.label <= offset);
        let last = self.functions[..begun].last();
        last.is_some_and(|function| function.emitted.place.body.contains(&offset))
    }

    /// The fate of a check that applies to this span of the output.
    pub fn fate(&self, span: &Range<usize>, check: &CheckLine) -> Fate {
        let has_begun = |function: &Landmark| function.emitted.place.label <= span.start;
        let (begun, later) = self
            .functions
            .split_at(self.functions.partition_point(has_begun));
        let (before, after) = (begun.last(), later.first());
        let place = before.map(|function| &function.emitted.place);
        let is_inside = place.is_some_and(|place| span.start < place.body.end);
        let reaches_next = after.is_some_and(|next| span.end > next.emitted.place.label);

        if check.directive == Directive::Not && (is_inside || reaches_next) {
            return Fate::Dropped(
                "a block cannot forbid text, so a later update could let this in",
            );
        }
        if self.filtered_out.contains(&span.start) {
            return Fate::Dropped("a filter leaves its line out");
        }
        if place.is_some_and(|place| span.start == place.label || place.body.contains(&span.start))
        {
            return Fate::Covered;
        }
        if is_inside && check.directive == Directive::Label {
            return Fate::Covered;
        }
        if is_inside {
            return Fate::Homeless(
                "it matches between a function's label and its first instruction",
            );
        }
        if after.is_some_and(|next| next.is_named_by(check, span)) {
            return Fate::Covered;
        }
        let first = before.map_or(self.check_lines.start, |function| function.lines.end);
        let last = after.map_or(self.check_lines.end, |function| function.lines.start);
        if first > last {
            return Fate::Homeless("llc prints the functions in another order");
        }
        Fate::Kept(first..=last)
    }
}
