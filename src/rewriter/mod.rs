//! Merges prefixes, lays out blocks and edits the text. No I/O happens here.

mod anchors;
mod appended;
pub mod arrangement;
mod departures;
mod generated;
mod header;
mod instruction_numbers;
pub mod keeping;
mod layout;
pub mod losses;
mod matching;
pub mod merge;
mod placement;
mod sections;
pub mod table;
pub mod unread;
pub mod unused;
mod wording;

use index_vec::IndexVec;

use crate::plan::authors::Author;
use crate::plan::conflicts::Disputed;
use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{PrefixId, RowId, RunId};
use crate::target::release::Release;
use crate::testfile::edit::Edit;
use keeping::Kept;
use layout::Layout;
use losses::{CheckedPrefixes, LossPolicy};
use merge::{Choice, Chosen, Lists, NamedLists};
use table::{Row, Table, View};

/// What the rewriter needs to know beyond the test and llc's output.
pub struct Terms<'a> {
    pub release: Release,
    pub losses: LossPolicy,
    /// What becomes of the hand-written checks.
    pub kept: &'a Kept,
    /// The checks on either side of a merge conflict.
    pub disputed: &'a [Disputed],
    /// Whether `--prune` has named the checks that nothing reads.
    pub is_pruned: bool,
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
    kept: &'a Kept,
}

impl<'a> Selection<'a> {
    fn new(test: &'a Test, table: &'a Table, prefixes: &'a NamedLists, kept: &'a Kept) -> Self {
        let mut selection = Selection {
            test,
            table,
            lists: Lists::new(prefixes, test.style),
            choices: IndexVec::new(),
            kept,
        };
        let rows = table.rows.iter_enumerated();
        selection.choices = rows.map(|(id, row)| selection.choose(id, row)).collect();
        selection
    }

    /// The prefixes that must not get a function's block, since a FileCheck that we leave alone
    /// would read it beside its own checks.
    fn barred_prefixes(&self, row: &Row) -> Vec<PrefixId> {
        let Selection { test, lists, .. } = self;
        let Some(function) = row.function.filter(|_| !test.plan.others.is_empty()) else {
            return Vec::new();
        };
        let old = test.blocks_in(function.lines);
        let has_own_block = |other: &FileCheck| {
            let mut own = old.iter().filter(|block| other.lists(&block.prefix));
            own.any(|block| {
                let label = block.lines.start;
                !test.manages(&block.prefix, label)
                    && (self.kept.mends || test.author(label) == Author::Generated)
            })
        };
        let others = test.plan.others.iter().filter(|other| has_own_block(other));
        let read: Vec<&String> = others.flat_map(|other| &other.prefixes).collect();
        let is_barred = |&prefix: &PrefixId| {
            let name = lists.names[prefix];
            read.iter().any(|it| *it == name) && !old.iter().any(|block| block.prefix == name)
        };
        lists.names.indices().filter(is_barred).collect()
    }

    /// One function's blocks, in the order in which they are written.
    fn choose(&self, id: RowId, row: &Row) -> Choice {
        let Selection { test, kept, .. } = self;
        let is_left = |&run: &RunId| {
            let is_left = kept.untouched.contains(&id) || kept.blockless.contains(&(id, run));
            is_left && row.views[run] != View::Unseen
        };
        let left: Vec<RunId> = row.views.indices().filter(is_left).collect();
        // A run that is left as it is must not see a new block, and has lost no check.
        let mut views = row.views.clone();
        left.iter().for_each(|&run| views[run] = View::Absent);
        let mut choice = self
            .lists
            .choose_without(&views, &self.barred_prefixes(row));
        left.iter().for_each(|&run| choice.seen[run] = 1);
        let group = |block: &Chosen| test.plan.runs[block.run].style.habits().block_group;
        choice.blocks.sort_by_key(group);
        choice
    }

    fn rows(&self) -> impl Iterator<Item = (RowId, &'a Row<'a>, &Choice)> {
        self.table
            .rows
            .iter_enumerated()
            .map(|(id, row)| (id, row, &self.choices[id]))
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
    let selection = Selection::new(test, table, prefixes, terms.kept);
    let checked = losses::checked_prefixes(test, table, terms.disputed);
    let mut warnings = losses::find(&selection, &checked, terms.losses)?;
    let selection = selection.without_empty_blocks(&checked);

    let mut edit = decided.clone();
    let attachments = keeping::beside::attach(&selection, &mut edit)?;
    let layout = Layout::new(&selection, departures::find(&selection, &edit), attachments);
    if test.appends_blocks() {
        appended::place(&selection, layout, &mut edit);
    } else {
        placement::place(&selection, layout, &mut edit);
    }
    if !terms.is_pruned {
        warnings.extend(unread::unknown_prefixes(test, &edit));
    }
    unused::update(&selection, &mut edit);
    if !terms.kept.mends {
        header::replace_note(test, terms.release, &mut edit);
    }
    Ok(Rewritten {
        bytes: edit.apply(&test.source),
        warnings,
    })
}
