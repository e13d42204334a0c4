//! Ties the checks that stay to the new blocks, so that each keeps its side of them.

use std::collections::HashMap;

use super::locate::Side;
use super::moving;
use super::survey::{self, Case};
use crate::plan::authors::Author;
use crate::plan::test::Test;
use crate::rewriter::Selection;
use crate::rewriter::merge::Chosen;
use crate::rewriter::sections::BlockId;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines, RowId, RunId};
use crate::testfile::check_line::Directive;
use crate::testfile::edit::Edit;

/// A check that stays next to the blocks of one function.
pub struct Neighbour {
    pub(super) line: LineId,
    column: usize,
    side: Side,
    prefix: String,
    /// All that follows the prefix.
    rest: Vec<u8>,
    is_reworded: bool,
    /// Whether the check also stays in another place.
    pub(super) is_copy: bool,
    readers: Vec<RunId>,
}

impl Neighbour {
    /// `text` is how the check is to read from its prefix on.
    pub(super) fn new(test: &Test, line: LineId, case: &Case, side: Side, text: &str) -> Self {
        let check = &case.check;
        Neighbour {
            line,
            column: check.column,
            side,
            prefix: check.prefix.to_owned(),
            rest: moving::with_own_bytes(test, line, check, &text[check.prefix.len()..]),
            is_reworded: test.source.text(line)[check.column..] != *text,
            is_copy: false,
            readers: case.by_run.iter().map(|(run, _)| *run).collect(),
        }
    }
}

/// What is written with the new blocks, and where those go.
#[derive(Default)]
pub struct Attachments {
    /// Each check from its prefix on.
    checks: HashMap<BlockId, Vec<(Side, Vec<u8>)>>,
    /// The old labels that people have made stricter.
    pub labels: HashMap<BlockId, LineId>,
    /// For the functions whose new blocks go where the old ones stood, the first old label.
    pub places: HashMap<RowId, LineId>,
}

impl Attachments {
    pub fn on(&self, block: BlockId, side: Side) -> impl Iterator<Item = &[u8]> {
        let checks = self.checks.get(&block).into_iter().flatten();
        checks.filter(move |it| it.0 == side).map(|it| &it.1[..])
    }

    /// Has a check written with the blocks that its readers see. `false` if they see none.
    fn attach(&mut self, selection: &Selection, row: RowId, check: &Neighbour) -> Result<bool> {
        let Selection {
            test, table, lists, ..
        } = selection;
        let viewers = |block: &Chosen| lists.viewers(block.prefix, &table.rows[row].views);
        let reads = |run: RunId| check.readers.contains(&run);
        let blocks = selection.choices[row].blocks.iter();
        let mut seen: Vec<&Chosen> = blocks.filter(|block| viewers(block).any(reads)).collect();
        // A function's blocks stand together, unless they are appended.
        match check.side {
            Side::Above if !test.appends_blocks() => seen.truncate(1),
            Side::Below if !test.appends_blocks() => seen = Vec::from_iter(seen.pop()),
            _ => {}
        }
        for block in &seen {
            // Each of several blocks gets a copy under its own prefix.
            let prefix = match seen[..] {
                [_] => &check.prefix,
                _ if viewers(block).all(reads) => lists.names[block.prefix],
                _ => {
                    let cause = "this check cannot stay, since its RUN lines get different blocks";
                    return Err(Diagnostic::error(cause)
                        .at(check.line)
                        .details([test.source.text(check.line).trim()])
                        .help("give each of its RUN lines a copy under a prefix of its own"));
                }
            };
            let text = [prefix.as_bytes(), &check.rest].concat();
            let checks = self.checks.entry((row, block.prefix)).or_default();
            checks.push((check.side, text));
        }
        Ok(!seen.is_empty())
    }
}

/// From the first old label among these lines to the last check that goes.
fn old_blocks(test: &Test, lines: Lines, edit: &Edit) -> Option<Lines> {
    let goes = |&line: &LineId| test.scope.enabled[line] && !edit.is_kept(line);
    let old = |line| Some((line, test.managed_check(line)?.directive));
    let mut checks = lines.iter().filter(goes).filter_map(old);
    let (first, _) = checks.find(|&(_, directive)| directive == Directive::Label)?;
    Some(first.until(checks.next_back().map_or(first, |(last, _)| last) + 1))
}

fn stricter_labels(selection: &Selection) -> HashMap<BlockId, LineId> {
    let Selection {
        test, table, lists, ..
    } = selection;
    let mut labels = HashMap::new();
    for (id, row, choice) in selection.rows().filter(|_| !test.ownership.is_new()) {
        let lines = row.function.map_or(Lines::NONE, |function| function.lines);
        for old in test.blocks_in(lines) {
            let label = old.lines.start;
            let mut blocks = choice.blocks.iter();
            if let Some(block) = blocks.find(|block| lists.names[block.prefix] == old.prefix)
                && test.author(label) != Author::HandWritten
                && survey::is_stricter_label(test, table, label, id, block.run)
            {
                labels.insert((id, block.prefix), label);
            }
        }
    }
    labels
}

/// Cuts out the kept checks that have to move, so that they are written with their blocks.
pub(in crate::rewriter) fn attach(selection: &Selection, edit: &mut Edit) -> Result<Attachments> {
    let Selection { test, kept, .. } = selection;
    let mut attachments = Attachments {
        labels: stricter_labels(selection),
        ..Attachments::default()
    };
    let appended = test
        .appends_blocks()
        .then(|| old_blocks(test, test.source.all(), edit));
    for (id, row, _) in selection.rows() {
        let neighbours = kept.neighbours.get(&id).map_or(&[][..], Vec::as_slice);
        if neighbours.is_empty() && !kept.mends {
            continue;
        }
        let inside = row
            .function
            .map_or(Lines::NONE, |it| (it.header + 1).until(it.lines.end));
        let old = appended.unwrap_or_else(|| old_blocks(test, inside, edit));
        attachments.places.extend(old.map(|old| (id, old.start)));
        for check in neighbours {
            let is_in_place = old.is_some_and(|old| match check.side {
                Side::Above => check.line < old.start,
                Side::Below => check.line >= old.end && appended.is_none(),
                Side::Head | Side::Amid => false,
            });
            let is_written = !is_in_place || check.is_reworded || check.is_copy;
            if is_written && attachments.attach(selection, id, check)? && !check.is_copy {
                moving::cut(test, check.line, check.column, edit);
            }
        }
    }
    Ok(attachments)
}
