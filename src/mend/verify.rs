//! Runs the model of FileCheck on checks as they would be written, with their `-NOT`s.

use super::listing::CheckList;
use super::output::LlcOutput;
use super::refusal::{Reason, Refusal};
use crate::filecheck::variables::Variables;
use crate::filecheck::{self, Check, FailedCheck, Mismatch};
use crate::support::ids::LineId;
use crate::testfile::check_line::Directive;

fn explain(
    failure: FailedCheck,
    listing: &CheckList,
    output: &LlcOutput,
    run_line: LineId,
) -> Refusal {
    let Some(index) = failure.check else {
        let message = "the output has what --implicit-check-not forbids";
        let as_not = |text: &String| Check::new(Directive::Not, text, &listing.options).ok();
        let mut nots = listing.options.implicit_check_not.iter().filter_map(as_not);
        let nearest = nots.find_map(|not| first_match(&not, output, 0));
        return Refusal::new(Reason::NotMatches, run_line, message).near(nearest);
    };
    let entry = &listing.entries[index];
    let sections = super::sections::cut(listing, output).unwrap_or_default();
    let own = sections.iter().find(|section| index <= section.entries.end);
    let start = own.map_or(0, |section| section.within.start);
    let nearest = || output.nearest(entry.text(), start..output.bytes().len());
    if failure.cause == Mismatch::Excluded {
        let message = "the output has what this -NOT forbids";
        let nearest = first_match(&entry.check, output, start).or_else(nearest);
        return Refusal::new(Reason::NotMatches, entry.line, message).near(nearest);
    }
    let message = match failure.cause {
        Mismatch::NoValue => "this check uses a variable that has no value",
        _ => "this check would still fail after the edits that the others need",
    };
    Refusal::new(Reason::NoPlacement, entry.line, message).near(nearest())
}

fn first_match(check: &Check, output: &LlcOutput, from: usize) -> Option<String> {
    let rest = from..output.bytes().len();
    let found = check.find(output.bytes(), rest, &Variables::default());
    Some(output.shown(output.line_at(found.ok()??.span.start)))
}

pub fn ensure_passes(
    listing: &CheckList,
    output: &LlcOutput,
    run_line: LineId,
) -> Result<(), Refusal> {
    let entries = listing.entries.iter();
    let checks: Vec<Check> = entries.map(|entry| Check::clone(&entry.check)).collect();
    let failures = filecheck::run(&checks, output.bytes(), &listing.options)
        .map_err(|problem| Refusal::unreadable(run_line, &problem))?;
    match failures.first() {
        Some(&failure) => Err(explain(failure, listing, output, run_line)),
        None => Ok(()),
    }
}
