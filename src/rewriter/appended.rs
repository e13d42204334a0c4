//! `--include-generated-funcs`: all blocks stand at the end of their check file.

use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;
use indexmap::IndexMap;

use super::Selection;
use super::layout::Layout;
use super::merge::Chosen;
use crate::support::ids::{LineId, RowId, RunId};
use crate::testfile::edit::Edit;
use crate::testfile::source::Source;

/// Outputs that disagree on the order of their functions would never settle.
pub const MOST_ORDERING_ROUNDS: usize = 8;

/// A place for a block. LLVM's script writes a separator even for one that stays empty.
struct Slot {
    row: RowId,
    block: Option<Chosen>,
}

/// The rows of one check file, by their function's name.
type Rows<'a> = HashMap<&'a str, RowId>;

/// The rows in the order in which a run printed their functions.
fn in_output_order(selection: &Selection, run: RunId, rows: &Rows) -> Vec<RowId> {
    let names = selection.table.outputs[run].functions.keys();
    names
        .filter_map(|name| rows.get(name.as_str()).copied())
        .collect()
}

/// The order of LLVM's script: RUN line by RUN line, prefix by prefix, then by function.
fn by_prefix(selection: &Selection, rows: &Rows) -> Vec<Slot> {
    let mut slots = Vec::new();
    let mut written = HashSet::new();
    for &prefix in selection.lists.by_run.iter().flatten() {
        for row in in_output_order(selection, selection.lists.listers[prefix][0], rows) {
            let mut blocks = selection.choices[row].blocks.iter().copied();
            let block = blocks.find(|block| block.prefix == prefix);
            if block.is_none() || written.insert((row, prefix)) {
                slots.push(Slot { row, block });
            }
        }
    }
    slots
}

/// Whether every run meets its blocks in the order of its output, as FileCheck demands.
fn is_in_order(selection: &Selection, slots: &[Slot]) -> bool {
    let table = selection.table;
    let mut last_seen: IndexVec<RunId, Option<usize>> = vec![None; table.outputs.len()].into();
    for slot in slots {
        let Some(block) = slot.block else { continue };
        let row = &table.rows[slot.row];
        for run in selection.lists.viewers(block.prefix, &row.views) {
            let position = table.outputs[run].functions.get_index_of(row.name);
            if position <= last_seen[run] {
                return false;
            }
            last_seen[run] = position;
        }
    }
    true
}

/// Function by function, each as early as all outputs allow.
fn by_function(selection: &Selection, rows: &Rows) -> Vec<Slot> {
    let table = selection.table;
    // For each row, how many functions have to come before it.
    let mut depth: IndexVec<RowId, usize> = vec![0; table.rows.len()].into();
    for _ in 0..table.outputs.len().min(MOST_ORDERING_ROUNDS) {
        for run in table.outputs.indices() {
            let mut least = 0;
            for row in in_output_order(selection, run, rows) {
                depth[row] = depth[row].max(least);
                least = depth[row] + 1;
            }
        }
    }
    let mut order: Vec<RowId> = rows.values().copied().collect();
    order.sort_by_key(|&row| (depth[row], row));
    let mut slots = Vec::new();
    for row in order {
        let blocks = selection.choices[row].blocks.iter();
        slots.extend(blocks.map(|&block| Slot {
            row,
            block: Some(block),
        }));
    }
    slots
}

/// Where comments start with `#` or `//`, so do the separators of the appended blocks.
fn drop_final_separators(source: &Source, edit: &mut Edit) {
    for line in source.all().iter().rev() {
        let Some(rest) = source.text(line).strip_prefix(source.comment) else {
            break;
        };
        if rest.is_empty() {
            edit.drop(line);
        }
    }
}

pub fn place(selection: &Selection, mut layout: Layout, edit: &mut Edit) {
    let source = &selection.test.source;
    edit.drop_all(selection.test.old_text().checks_in(source.all()));
    if source.comment != ";" {
        drop_final_separators(source, edit);
    }
    let mut by_last_line: IndexMap<LineId, Rows> = IndexMap::new();
    for (id, row, _) in selection.rows() {
        by_last_line
            .entry(row.line)
            .or_default()
            .insert(row.name, id);
    }
    for (last_line, rows) in by_last_line {
        let mut slots = by_prefix(selection, &rows);
        if !is_in_order(selection, &slots) {
            slots = by_function(selection, &rows);
        }
        let mut text = String::new();
        for slot in slots {
            if !text.is_empty() {
                text.extend([source.comment, "\n"]);
            }
            if let Some(block) = slot.block {
                layout.write(slot.row, block, source.comment, &mut text);
            }
        }
        edit.insert(last_line + 1, text);
    }
}
