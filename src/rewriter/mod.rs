//! Merges prefixes, lays out blocks and edits the text. No I/O happens here.

mod anchors;
mod appended;
mod layout;
mod leftovers;
pub mod losses;
pub mod merge;
mod placement;
pub mod table;
mod unused;

use crate::plan::test::Test;
use crate::scrubber::Kind;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::edit::Edit;
use crate::testfile::note::{self, Ownership};
use layout::Layout;
use losses::LossPolicy;
use merge::{Choice, Lists};
use table::Table;

pub struct Rewritten {
    pub bytes: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
}

/// Puts the new note where ours stood, or first, and drops the old ones.
fn replace_note(test: &Test, edit: &mut Edit) {
    let lines = &test.source.lines;
    let (place, header) = match test.ownership {
        Ownership::Ours { index, .. } => (
            index,
            lines
                .iter()
                .take_while(|line| note::is_header_line(line))
                .count(),
        ),
        _ => (0, 0),
    };
    for (index, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| note::is_header_line(line))
    {
        let is_other_scripts = index < header
            && index != place
            && note::is_note(line)
            && note::style_of(line) != Some(test.style);
        if !is_other_scripts {
            edit.drop(index);
        }
    }
    // The note may follow other text on the first line, as in `;; NOTE: ...`.
    if test.ownership != Ownership::New {
        edit.drop(place);
    }
    edit.insert_first(
        place,
        note::render(test.source.comment, test.style, &test.options).join("\n") + "\n",
    );
}

/// The test with fresh checks. `prefixes` has a list for each run; `edit` holds changes already decided on.
pub fn rewrite(
    test: &Test,
    table: &Table,
    prefixes: &[Vec<String>],
    mut edit: Edit,
    earlier: &LossPolicy,
) -> Result<Rewritten> {
    let lists = Lists::new(prefixes, test.style);
    let mut choices: Vec<Choice> = table
        .rows
        .iter()
        .map(|row| lists.choose(&row.views))
        .collect();
    for choice in &mut choices {
        choice
            .blocks
            .sort_by_key(|block| test.plan.runs[block.run].kind == Kind::Mir);
    }
    let checked = losses::checked_prefixes(test, table, earlier);
    let mut warnings = losses::find(test, table, &lists, &choices, &checked, earlier)?;
    for ((row, choice), checked) in table.rows.iter().zip(&mut choices).zip(&checked) {
        // LLVM's script writes nothing for an empty MIR function.
        let is_empty = |run: usize| {
            test.plan.runs[run].kind == Kind::Mir && table.emitted(row, run).body.checks.is_empty()
        };
        choice.blocks.retain(|block| {
            !is_empty(block.run) || !checked.is_empty() || !test.options.filters.is_empty()
        });
    }

    let already_dropped = edit.dropped_lines();
    let mut layout = Layout::new(
        test,
        table,
        &lists,
        anchors::find(test, table, &lists, &choices),
    );
    if test.appends_blocks() {
        appended::place(test, table, &lists, &choices, &mut layout, &mut edit);
    } else {
        placement::place(test, table, &choices, &mut layout, &mut edit);
    }
    warnings.extend(leftovers::dropped_hand_written(
        test,
        table,
        &edit,
        &already_dropped,
    ));
    warnings.extend(leftovers::unknown_prefixes(test, &edit));
    unused::update(test, table, &lists, &choices, &mut edit);
    replace_note(test, &mut edit);
    Ok(Rewritten {
        bytes: edit.apply(&test.source),
        warnings,
    })
}
