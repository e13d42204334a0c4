//! Where the functions stand in one run's output, and which of their text the new blocks check.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;

use super::finding::{Finding, MOST_COPIES, Spot, forbids_directive};
use crate::filecheck::pattern::{PartKind, PatternPart};
use crate::filecheck::{Check, CheckInput, Match, MatchFlags};
use crate::plan::test::Test;
use crate::rewriter::matching::Matching;
use crate::rewriter::table::Table;
use crate::scrubber::Emitted;
use crate::support::ids::{RowId, RunId};
use crate::testfile::check_line::Directive;

/// One function. All offsets count in FileCheck's canonical form of the output.
pub struct Landmark<'a> {
    pub row: RowId,
    pub name: &'a str,
    pub emitted: &'a Emitted,
    /// The first line that belongs to it, such as `.globl f`.
    start: usize,
    /// The whole line.
    pub label: Range<usize>,
    /// Where the part of that line ends which a block's label checks.
    pub symbol_end: usize,
    pub body: Range<usize>,
    coverage: OnceCell<Coverage>,
}

/// What a function's new block checks.
struct Coverage {
    /// From the first match below its label to the last.
    span: Range<usize>,
    /// For each byte from the label's end on, whether the block would notice a change of it.
    is_checked: Vec<bool>,
}

pub struct Landmarks<'a> {
    input: CheckInput,
    pub options: MatchFlags,
    /// In the order of the output.
    pub functions: Vec<Landmark<'a>>,
    has_filters: bool,
}

fn line_starts(text: &[u8]) -> Vec<usize> {
    let later = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
    std::iter::once(0).chain(later).collect()
}

/// Whether a part of the pattern `text` takes any number of characters, as `{{[0-9]+}}` does.
fn is_open_ended(part: &PatternPart, text: &str) -> bool {
    text[part.span.clone()].contains(['*', '+'])
}

/// The offsets of a match, less those that the parts which are `wildcards` have matched.
fn offsets_outside(
    check: &Check,
    found: &Match,
    wildcards: impl Fn(&PatternPart) -> bool,
) -> Vec<usize> {
    let parts = check.pattern.parts.iter().zip(&found.parts);
    let mut offsets = Vec::new();
    let mut start = found.span.start;
    for (_, matched) in parts.filter(|(part, _)| wildcards(part)) {
        offsets.extend(start..matched.start);
        start = matched.end;
    }
    offsets.extend(start..found.span.end);
    offsets
}

impl<'a> Landmarks<'a> {
    pub fn of(test: &Test, table: &Table<'a>, run: RunId) -> Self {
        let arguments = test.plan.runs[run].file_check.arguments();
        let options = MatchFlags::parse(arguments).unwrap_or_default();
        let output = table.outputs[run].text.as_bytes();
        let input = CheckInput::new(output, &options);
        let (raw_starts, starts) = (line_starts(output), line_starts(input.bytes()));
        let line_at = |raw_offset: usize| {
            let index = raw_starts.partition_point(|&start| start <= raw_offset) - 1;
            let end = starts.get(index + 1).map(|next| next - 1);
            starts[index]..end.unwrap_or(input.bytes().len())
        };
        let mut functions = Vec::new();
        for (id, row) in table.rows.iter_enumerated() {
            if !row.views[run].is_body() {
                continue;
            }
            let emitted = table.emitted(row, run);
            let place = &emitted.place;
            let label = line_at(place.label);
            let symbol = &emitted.raw_label;
            let column = input.bytes()[label.clone()].find(symbol);
            functions.push(Landmark {
                symbol_end: column.map_or(label.end, |at| label.start + at + symbol.len()),
                row: id,
                name: row.name,
                emitted,
                start: line_at(place.start).start,
                body: line_at(place.body.start).start.max(label.end)
                    ..line_at(place.body.end).end.max(label.end),
                label,
                coverage: OnceCell::new(),
            });
        }
        functions.sort_by_key(|function| function.label.start);
        Landmarks {
            input,
            options,
            functions,
            has_filters: !test.options.filters.is_empty(),
        }
    }

    pub fn input(&self) -> &[u8] {
        self.input.bytes()
    }

    pub fn lines_apart(&self, first: usize, second: usize) -> usize {
        let between = &self.input()[first.min(second)..first.max(second)];
        memchr::memchr_iter(b'\n', between).count()
    }

    /// Runs a function's new block over its text.
    fn coverage<'f>(&self, function: &'f Landmark) -> &'f Coverage {
        function.coverage.get_or_init(|| {
            let (start, end) = (function.label.end, function.body.end);
            let mut texts = Vec::from_iter(function.emitted.body.checks.iter().map(|it| &it.text));
            for (index, exact) in &function.emitted.exact {
                texts[*index] = exact;
            }
            let strict_whitespace = self.options.strict_whitespace;
            let options = MatchFlags {
                strict_whitespace,
                ..MatchFlags::default()
            };
            let matching = Matching {
                strict_whitespace,
                full_lines: false,
            };
            let mut variables = options.defined.clone();
            let mut is_checked = vec![false; end - start];
            let mut span: Option<Range<usize>> = None;
            for text in texts {
                let text = matching.adapt(text);
                let at = span.as_ref().map_or(start, |span| span.end);
                let Ok(check) = Check::new(Directive::Plain, &text, &options) else {
                    continue;
                };
                let Ok(Some(found)) = check.find(self.input(), at..end, &variables) else {
                    continue;
                };
                // A variable only renames what it matches.
                let is_wildcard = |part: &PatternPart| {
                    matches!(part.kind, PartKind::Regex(_)) && is_open_ended(part, &text)
                };
                for offset in offsets_outside(&check, &found, is_wildcard) {
                    is_checked[offset - start] = true;
                }
                span.get_or_insert(found.span.clone()).end = found.span.end;
                for (name, value) in found.defined {
                    variables.set(name, value).ok();
                }
            }
            Coverage {
                span: span.unwrap_or(start..start),
                is_checked,
            }
        })
    }

    /// Whether a function's block leaves lines of its body out.
    fn has_gaps(&self, function: &Landmark) -> bool {
        self.has_filters || function.emitted.is_cut_short
    }

    /// Whether an offset is on the last line that a function's new block checks.
    pub fn is_at_end(&self, function: &Landmark, offset: usize) -> bool {
        let end = if self.has_gaps(function) {
            self.coverage(function).span.end
        } else {
            function.body.end
        };
        let between = &self.input()[offset.min(end)..offset.max(end)];
        !between.trim_ascii_end().contains(&b'\n')
    }

    /// How many functions have their label at or before this offset.
    fn begun(&self, offset: usize) -> usize {
        let functions = &self.functions;
        functions.partition_point(|function| function.label.start <= offset)
    }

    /// The last function that has its label at or before this offset.
    pub fn function_before(&self, offset: usize) -> Option<&Landmark<'a>> {
        self.functions[..self.begun(offset)].last()
    }

    /// The gap that follows so many functions.
    fn gap(&self, begun: usize) -> Spot {
        Spot::Between {
            above: self.functions[..begun].last().map(|function| function.row),
            below: self.functions.get(begun).map(|function| function.row),
        }
    }

    /// Whether a function's new block rejects all that this match of the pattern `text` does.
    fn covers(&self, function: &Landmark, check: &Check, text: &str, found: &Match) -> bool {
        let is_checked = |offset: usize| {
            let index = offset.checked_sub(function.label.end);
            index.and_then(|index| self.coverage(function).is_checked.get(index)) == Some(&true)
        };
        let is_wildcard = |part: &PatternPart| match &part.kind {
            PartKind::Regex(_) | PartKind::Define { .. } => is_open_ended(part, text),
            PartKind::Numeric(numeric) => !numeric.has_expression(),
            _ => false,
        };
        let mut demanded = offsets_outside(check, found, is_wildcard).into_iter();
        demanded.all(|offset| is_checked(offset) || self.input()[offset].is_ascii_whitespace())
            && (!self.has_gaps(function) || found.span.clone().any(is_checked))
    }

    /// What it means that a check with the pattern `text` has this match, when the check before
    /// it ended at `from`.
    pub fn judge_match(&self, check: &Check, text: &str, found: &Match, from: usize) -> Finding {
        let matched = &self.input()[found.span.clone()];
        let start = found.span.end - matched.trim_ascii_start().len();
        let begun = self.begun(start);
        let before = self.functions[..begun].last();
        if let Some(function) = before.filter(|function| start < function.body.end) {
            // The first check on the label's line only finds the function. Later ones ask for more.
            let asks_for_more = from > function.label.start && start >= function.symbol_end;
            if start < function.label.end && !asks_for_more {
                return Finding::Covered;
            }
            let block = &self.coverage(function).span;
            if found.span.end <= block.start {
                return match check.directive {
                    Directive::Label => Finding::Covered,
                    _ => Finding::At(Spot::Head(function.row)),
                };
            }
            if start < block.end && self.covers(function, check, text, found) {
                return Finding::Covered;
            }
            if start < block.end {
                return Finding::Uncovered;
            }
        }
        // A bare name already matches in the directives above the label.
        let name = matched.trim_with(|c| !c.is_ascii_alphanumeric());
        let is_named = |next: &Landmark| {
            next.start <= start
                && !name.is_empty()
                && next.emitted.raw_label.as_bytes().contains_str(name)
        };
        if self.functions.get(begun).is_some_and(is_named) {
            return Finding::NamesFunction(self.gap(begun));
        }
        Finding::At(self.gap(begun))
    }

    /// The places beside the new blocks where a `-NOT` with this span could find the `text`.
    pub fn reach_of_not(&self, text: &str, span: &Range<usize>) -> Vec<Spot> {
        let mut spots = Vec::new();
        let indices = self.begun(span.start).saturating_sub(1)..self.begun(span.end);
        for index in indices.take(MOST_COPIES + 3) {
            let function = &self.functions[index];
            if span.start >= function.body.end || span.end <= function.label.end {
                continue;
            }
            let block = &self.coverage(function).span;
            if span.start < block.start && forbids_directive(text) {
                spots.push(Spot::Head(function.row));
            }
            if span.start < block.end && span.end > block.end {
                spots.push(self.gap(index + 1));
            }
        }
        spots
    }

    /// What it means that a `-NOT` forbids `text` in this span, and has `found` it there or not.
    pub fn judge_not(&self, text: &str, span: Range<usize>, found: Option<usize>) -> Finding {
        if let Some(offset) = found {
            let function = self.function_before(offset);
            return match function.filter(|function| offset < function.body.end) {
                Some(_) => Finding::Forbidden,
                None => Finding::Fails,
            };
        }
        let begun = self.begun(span.start);
        for index in begun.saturating_sub(1)..self.begun(span.end) {
            let function = &self.functions[index];
            if span.start >= function.body.end {
                continue;
            }
            let block = &self.coverage(function).span;
            let shared = span.start.max(block.start)..span.end.min(block.end);
            let is_inside = index < begun && span.start < block.end;
            if shared.is_empty() && !(is_inside && span.end > block.start) {
                if is_inside {
                    return Finding::At(Spot::Head(function.row));
                }
                continue;
            }
            // No instruction stands above the first function.
            let starts_above =
                span.start < function.start && (index > 0 || forbids_directive(text));
            return match span.end > block.end {
                _ if self.has_gaps(function) => Finding::Uncovered,
                _ if starts_above => Finding::RuledOut(self.gap(begun)),
                true => Finding::RuledOut(self.gap(index + 1)),
                false => Finding::RuledOut(Spot::Head(function.row)),
            };
        }
        Finding::At(self.gap(begun))
    }
}
