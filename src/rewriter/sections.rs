//! The checks that one run will read in the new text, cut at their labels.

use std::collections::HashSet;

use super::Selection;
use super::matching::Matchings;
use super::wording::{Departure, Wording};
use crate::filecheck::{self, Check, MatchFlags};
use crate::support::ids::{LineId, PrefixId, RowId, RunId};
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::edit::Edit;

/// Names one of the new blocks.
pub type BlockId = (RowId, PrefixId);

/// A check that stays: one written by hand, or of a function that is not updated.
#[derive(Clone, Copy)]
pub struct KeptCheck<'a> {
    line: LineId,
    text: &'a str,
    check: CheckLine<'a>,
}

pub enum Head<'a> {
    /// The start of the check file, which has no label.
    Top,
    Label(KeptCheck<'a>),
    Block(BlockId, Wording<'a>),
}

/// A label, and the checks up to the next one.
pub struct LabelSection<'a> {
    pub head: Head<'a>,
    pub kept: Vec<KeptCheck<'a>>,
}

impl KeptCheck<'_> {
    fn parse(&self, options: &MatchFlags) -> filecheck::Result<Check> {
        Check::read(self.text, self.check, self.line.index() + 1, options)
    }
}

impl<'a> LabelSection<'a> {
    fn new(head: Head<'a>) -> Self {
        let kept = Vec::new();
        LabelSection { head, kept }
    }

    pub fn label(&self, form: Departure, options: &MatchFlags) -> filecheck::Result<Option<Check>> {
        let label = match &self.head {
            Head::Top => return Ok(None),
            Head::Label(kept) => kept.parse(options),
            Head::Block(_, wording) => Check::new(Directive::Label, &wording.label(form), options),
        };
        label.map(Some)
    }

    /// All its checks, with its block in this form. Those that are `kept` come last.
    pub fn checks(&self, form: Departure, options: &MatchFlags) -> filecheck::Result<Vec<Check>> {
        let mut checks = Vec::from_iter(self.label(form, options)?);
        if let Head::Block(_, wording) = &self.head {
            for (directive, text) in wording.checks() {
                let text = wording.with_blanks(text, form);
                checks.push(Check::new(directive, &text, options)?);
            }
        }
        for kept in &self.kept {
            checks.push(kept.parse(options)?);
        }
        Ok(checks)
    }
}

/// The checks of a run that stand outside the functions that are updated.
fn kept_checks<'a>(selection: &Selection<'a>, run: RunId, decided: &Edit) -> Vec<KeptCheck<'a>> {
    let Selection { test, lists, .. } = selection;
    let functions = selection.rows().filter_map(|(_, row, _)| row.function);
    let replaced: HashSet<LineId> = functions
        .flat_map(|function| function.lines.iter())
        .collect();
    let names = lists.by_run[run].iter().map(|&prefix| &lists.names[prefix]);
    let prefixes: HashSet<&str> = names.map(|name| &**name).collect();
    let mut kept = Vec::new();
    for line in test.plan.runs[run].file_check.check_lines() {
        let text = test.source.text(line);
        // Only a check that starts its comment is ever replaced.
        let is_replaced = test.source.check(line).is_some()
            && !decided.is_kept(line)
            && (test.appends_blocks() || replaced.contains(&line));
        if !is_replaced
            && !decided.is_dropped(line)
            && let Some(check) = CheckLine::find(text, |prefix| prefixes.contains(prefix))
            && !check.is_stub()
        {
            kept.push(KeptCheck { line, text, check });
        }
    }
    kept
}

/// The new blocks that a run reads, in the order of the file, each with the line that it follows.
fn new_blocks<'a>(
    selection: &Selection<'a>,
    matchings: &Matchings,
    run: RunId,
) -> Vec<(LineId, Head<'a>)> {
    let printed = &selection.table.outputs[run].functions;
    let mut rows: Vec<_> = selection.rows().collect();
    // Appended blocks share one line, and follow the output.
    rows.sort_by_cached_key(|(_, row, _)| (row.line, printed.get_index_of(row.name)));
    let mut blocks = Vec::new();
    for (id, row, choice) in rows {
        for &block in &choice.blocks {
            let mut viewers = selection.lists.viewers(block.prefix, &row.views);
            if viewers.any(|viewer| viewer == run) {
                let wording = Wording::new(selection, matchings, id, block);
                blocks.push((row.line, Head::Block((id, block.prefix), wording)));
            }
        }
    }
    blocks
}

/// The first section is always the [`Head::Top`]. `decided` holds the changes so far.
pub fn of_run<'a>(
    selection: &Selection<'a>,
    matchings: &Matchings,
    run: RunId,
    decided: &Edit,
) -> Vec<LabelSection<'a>> {
    let mut sections = vec![LabelSection::new(Head::Top)];
    let mut blocks = new_blocks(selection, matchings, run).into_iter().peekable();
    for kept in kept_checks(selection, run, decided) {
        while let Some((_, block)) = blocks.next_if(|(line, _)| *line < kept.line) {
            sections.push(LabelSection::new(block));
        }
        if kept.check.directive == Directive::Label {
            sections.push(LabelSection::new(Head::Label(kept)));
        } else if let Some(last) = sections.last_mut() {
            last.kept.push(kept);
        }
    }
    sections.extend(blocks.map(|(_, block)| LabelSection::new(block)));
    sections
}
