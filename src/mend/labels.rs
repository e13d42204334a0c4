//! Rewords a `-LABEL` that the output lacks, if a line there still has its function's name.

use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;

use super::line::{OutputText, words_of};
use super::listing::CheckList;
use super::output::LlcOutput;
use super::solution::{CheckEdit, LabelRange, Learnt, Repair, Solution};
use super::{sections, strictness};
use crate::filecheck::Check;
use crate::testfile::check_line::Directive;

/// A label's new text for one line, with its cost.
type NewLabel = (f64, CheckEdit, Check);

/// The ways to reword a label for a line `within` these offsets, cheapest first.
fn candidates(
    listing: &CheckList,
    output: &LlcOutput,
    index: usize,
    within: &Range<usize>,
) -> Vec<NewLabel> {
    let (entry, options) = (&listing.entries[index], &listing.options);
    let function = entry.function.filter(|name| entry.text().contains(name));
    let (Some(name), Some(subject)) = (function, entry.subject(options)) else {
        return Vec::new();
    };
    let candidate = |line: usize| {
        let text = output.text(line);
        if !text.contains_str(name) || output.function_at(line).is_some_and(|it| it.name != name) {
            return None;
        }
        let whole = OutputText {
            text,
            starts_line: true,
        };
        let rewrite = subject.rewrite(whole, &options.defined, 0.0)?;
        let is_lost = |word: &[u8]| rewrite.removed_words.iter().any(|it| it.as_bytes() == word);
        if words_of(name.as_bytes()).into_iter().any(is_lost) {
            return None;
        }
        let (rewrite, check) =
            strictness::enforce(rewrite, entry, text, &options.defined, options)?;
        let action = Repair::Rewrite(Rc::new(rewrite));
        let cost = action.cost(&Learnt::new());
        Some((
            cost,
            CheckEdit {
                entry: index,
                action,
                output_line: line,
            },
            check,
        ))
    };
    let lines = output.line_at(within.start)..=output.line_at(within.end);
    let mut candidates: Vec<NewLabel> = lines.filter_map(candidate).collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    candidates
}

/// The list with the new labels in force, and a solution for each of them.
pub fn reword<'a>(
    mut listing: CheckList<'a>,
    output: &LlcOutput,
) -> (CheckList<'a>, Vec<Solution>) {
    let mut solutions = Vec::new();
    for section in sections::cut_at_found_labels(&listing, output) {
        for index in section.entries {
            let entry = &listing.entries[index];
            if entry.directive() != Directive::Label || !entry.is_wanted {
                continue;
            }
            if solutions.len() == sections::MOST_MISSING_LABELS {
                return (listing, solutions);
            }
            let mut found = candidates(&listing, output, index, &section.within).into_iter();
            let Some((cost, change, check)) = found.next() else {
                return (listing, solutions);
            };
            listing.entries[index].check = Rc::new(check);
            solutions.push(Solution {
                section: LabelRange {
                    entries: index..index + 1,
                    within: section.within.clone(),
                },
                changes: vec![change],
                runner_up: found
                    .next()
                    .map(|(other, change, _)| (other - cost, vec![change])),
            });
        }
    }
    (listing, solutions)
}
