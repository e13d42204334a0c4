//! Merges prefixes, lays out blocks and edits the text. No I/O happens here.

mod anchors;
mod appended;
pub mod arrangement;
mod departures;
mod generated;
mod header;
mod instruction_numbers;
mod keeping;
mod layout;
pub mod leftovers;
pub mod losses;
mod matching;
pub mod merge;
mod placement;
mod sections;
pub mod table;
pub mod unused;
mod wording;

use index_vec::IndexVec;

use crate::plan::conflicts::Disputed;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::RowId;
use crate::target::release::Release;
use crate::testfile::edit::Edit;
use keeping::Keeping;
use layout::Layout;
use losses::{CheckedPrefixes, LossPolicy};
use merge::{Choice, Chosen, Lists, NamedLists};
use table::{Row, Table, Views};

/// What the rewriter needs to know beyond the test and llc's output.
pub struct Terms<'a> {
    pub release: Release,
    pub losses: LossPolicy,
    /// For `--mend`: no hand-written check may go unless a block says as much.
    pub keeps_hand_written: bool,
    /// The checks on either side of a merge conflict.
    pub disputed: &'a [Disputed],
}

pub struct Rewritten {
    pub bytes: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
}

/// Which function gets which blocks. The later steps of a rewrite only read it.
struct Selection<'a> {
    test: &'a Test<'a>,
    table: &'a Table<'a>,
    lists: Lists<'a>,
    choices: IndexVec<RowId, Choice>,
    keeping: Keeping,
}

impl<'a> Selection<'a> {
    fn new(test: &'a Test, table: &'a Table, prefixes: &'a NamedLists) -> Self {
        let mut selection = Selection {
            test,
            table,
            lists: Lists::new(prefixes, test.style),
            choices: IndexVec::new(),
            keeping: Keeping::default(),
        };
        let views = table.rows.iter().map(|row| &row.views);
        selection.choices = views.map(|views| selection.choose(views)).collect();
        selection
    }

    /// One function's blocks, in the order in which they are written.
    fn choose(&self, views: &Views) -> Choice {
        let mut choice = self.lists.choose(views);
        let group = |block: &Chosen| self.test.plan.runs[block.run].style.habits().block_group;
        choice.blocks.sort_by_key(group);
        choice
    }

    fn rows(&self) -> impl Iterator<Item = (RowId, &'a Row<'a>, &Choice)> {
        self.table
            .rows
            .iter_enumerated()
            .map(|(id, row)| (id, row, &self.choices[id]))
    }

    /// A function's blocks, less those that take the very place of an old one.
    fn blocks_without_spot(&self, row: RowId) -> impl Iterator<Item = Chosen> {
        let blocks = self.choices[row].blocks.iter().copied();
        blocks.filter(move |&block| self.keeping.spot(row, block).is_none())
    }

    /// LLVM's script writes nothing for an empty MIR function. One that had checks keeps a label,
    /// unless it is the filters that emptied it.
    fn without_empty_blocks(mut self, checked: &CheckedPrefixes) -> Self {
        let Selection { test, table, .. } = self;
        for (id, row) in table.rows.iter_enumerated() {
            let keeps_label = !checked[id].is_empty() || !test.options.filters.is_empty();
            let is_omitted = |block: &Chosen| {
                let emitted = table.emitted(row, block.run);
                let omits_empty = test.plan.runs[block.run].style.habits().omits_empty_blocks;
                emitted.is_filtered_away
                    || (omits_empty && emitted.body.checks.is_empty() && !keeps_label)
            };
            self.choices[id].blocks.retain(|block| !is_omitted(block));
        }
        self
    }
}

/// The test with fresh checks under these `prefixes`. `decided` holds the changes so far.
pub fn rewrite(
    test: &Test,
    table: &Table,
    prefixes: &NamedLists,
    decided: &Edit,
    terms: &Terms,
) -> Result<Rewritten> {
    let mut selection = Selection::new(test, table, prefixes);
    if terms.keeps_hand_written {
        selection = keeping::revise(selection);
    }
    let checked = losses::checked_prefixes(test, table, terms.disputed);
    let mut warnings = losses::find(&selection, &checked, terms.losses)?;
    let selection = selection.without_empty_blocks(&checked);

    let mut edit = decided.clone();
    let layout = Layout::new(&selection, departures::find(&selection, decided));
    if test.appends_blocks() && selection.keeping.has_rows() {
        keeping::in_place::append(&selection, layout, &mut edit);
    } else if test.appends_blocks() {
        appended::place(&selection, layout, &mut edit);
    } else {
        placement::place(&selection, layout, &mut edit);
    }
    warnings.extend(if terms.keeps_hand_written {
        leftovers::describe_dropped(test, &selection.keeping.reworded)
    } else {
        leftovers::dropped_hand_written(test, table, &edit, decided)
    });
    warnings.extend(leftovers::unknown_prefixes(test, &edit));
    unused::update(&selection, &mut edit);
    if !terms.keeps_hand_written {
        header::replace_note(test, terms.release, &mut edit);
    }
    Ok(Rewritten {
        bytes: edit.apply(&test.source),
        warnings,
    })
}
