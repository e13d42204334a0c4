//! Cuts one FileCheck's checks and output at the labels, and finds a solution where they fail.

use std::rc::Rc;

use super::beam::{self, DeadEnd};
use super::cursor::{Budget, Cursor, Matcher};
use super::listing::CheckList;
use super::output::LlcOutput;
use super::refusal::{Reason, Refusal};
use super::solution::{LabelRange, Learnt, Solution};
use crate::testfile::check_line::Directive;

/// Each label that the output lacks costs a search of all of it, so only so many are tried.
pub const MOST_MISSING_LABELS: usize = 256;

/// The sections between the labels. The first label that the output lacks is refused.
pub fn cut(listing: &CheckList, output: &LlcOutput) -> Result<Vec<LabelRange>, Refusal> {
    let sections = cut_at_found_labels(listing, output);
    let mut inner = sections
        .iter()
        .flat_map(|it| &listing.entries[it.entries.clone()]);
    let Some(entry) = inner.find(|entry| entry.directive() == Directive::Label) else {
        return Ok(sections);
    };
    let all = 0..output.bytes().len();
    let found = entry
        .check
        .find(output.bytes(), all.clone(), &listing.options.defined);
    found.map_err(|problem| Refusal::unreadable(entry.line, &problem))?;
    let message = "this label is not in the output, or not after the label before it";
    let refusal = Refusal::new(Reason::LabelMissing, entry.line, message);
    Err(refusal.near(output.nearest(entry.text(), all)))
}

/// A label that the output lacks stays among the checks of the section before it.
pub fn cut_at_found_labels(listing: &CheckList, output: &LlcOutput) -> Vec<LabelRange> {
    let end = output.bytes().len();
    let mut sections = Vec::new();
    let (mut first, mut start, mut missing) = (0, 0, 0);
    for (index, entry) in listing.entries.iter().enumerate() {
        if entry.directive() != Directive::Label || missing > MOST_MISSING_LABELS {
            continue;
        }
        let variables = &listing.options.defined;
        let Ok(Some(found)) = entry.check.find(output.bytes(), start..end, variables) else {
            missing += 1;
            continue;
        };
        sections.push(LabelRange {
            entries: first..index,
            within: start..found.span.start,
        });
        (first, start) = (index + 1, found.span.end);
    }
    sections.push(LabelRange {
        entries: first..listing.entries.len(),
        within: start..end,
    });
    sections
}

fn refusal_to(dead_end: &DeadEnd, matcher: &Matcher) -> Refusal {
    let entry = &matcher.listing.entries[dead_end.entry];
    if matcher.budget.is_spent() {
        let message = "the search for a repair reached its limit at this check";
        return Refusal::new(Reason::TooLarge, entry.line, message);
    }
    if let Some(problem) = &*matcher.problem.borrow() {
        return Refusal::unreadable(entry.line, problem);
    }
    let message = if entry.check.pattern.uses_variables() {
        "no line of the output fits this check with the values that its variables have"
    } else {
        "no line of the output fits this check in its place, even after a small edit"
    };
    let nearest = matcher
        .output
        .nearest(entry.text(), dead_end.at..matcher.end);
    Refusal::new(Reason::NoPlacement, entry.line, message).near(nearest)
}

/// A solution for each section that fails without its `-NOT`s.
pub fn solutions(
    listing: &CheckList,
    output: &LlcOutput,
    learnt: &Learnt,
    budget: &Budget,
) -> Result<Vec<Solution>, Refusal> {
    let mut solutions = Vec::new();
    let mut variables = Rc::new(listing.options.defined.clone());
    for (number, section) in cut(listing, output)?.iter().enumerate() {
        if number > 0 && listing.options.enable_var_scope {
            Rc::make_mut(&mut variables).clear_locals();
        }
        let matcher = Matcher::new(listing, output, budget, section.within.end);
        let start = Cursor::new(section.within.start, variables);
        if let Some(end) = matcher.follow(&start, section.entries.clone()) {
            variables = end.variables;
            continue;
        }
        let found = beam::search(&matcher, section, start, learnt);
        let (solution, left) = found.map_err(|dead_end| refusal_to(&dead_end, &matcher))?;
        solutions.push(solution);
        variables = left;
    }
    Ok(solutions)
}
