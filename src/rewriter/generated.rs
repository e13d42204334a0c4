//! `--include-generated-funcs` in a style whose blocks stay inside the test's functions.
//!
//! A function that only the output has, such as an outlined one, gets its blocks between the
//! test's functions, where llc prints it. FileCheck demands that order.

use std::collections::HashMap;

use index_vec::IndexVec;
use indexmap::IndexMap;

use super::Selection;
use super::arrangement::MOST_ORDERING_ROUNDS;
use super::layout::Layout;
use super::table::Output;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::support::ids::{LineId, RunId};
use crate::testfile::edit::Edit;
use crate::testfile::outline::Function;

/// A function that only the output has.
pub struct Added<'a> {
    pub name: &'a str,
    /// The line before which its blocks go.
    pub place: LineId,
    /// A line nearby that is in the same `split-file` part.
    pub neighbour: LineId,
}

/// Those of one run, in the order of its output.
fn printed_by<'a>(test: &Test, run: &ManagedRun, output: &'a Output) -> Vec<Added<'a>> {
    let mut defined: HashMap<&str, &Function> = HashMap::new();
    for function in &test.outline.functions {
        if run.input_lines.contains(function.header) {
            defined.insert(&function.name, function);
        }
    }
    let mut names = output.functions.keys();
    let (mut place, mut neighbour) = match names.find_map(|name| defined.get(name.as_str())) {
        Some(first) => (first.lines.start, first.header),
        None => (run.check_lines().end, run.check_lines().end.previous()),
    };
    let mut added = Vec::new();
    for name in output.functions.keys() {
        if let Some(function) = defined.get(name.as_str()) {
            (place, neighbour) = (function.lines.end, function.header);
        } else if test.scope.enabled[place.max(neighbour + 1).previous()] {
            added.push(Added {
                name,
                place,
                neighbour,
            });
        }
    }
    added
}

/// The functions that only the outputs have, in the order in which their blocks are written.
pub fn find<'a>(test: &Test, outputs: &IndexVec<RunId, &'a Output>) -> Vec<Added<'a>> {
    if !test.adds_generated_functions() {
        return Vec::new();
    }
    // Two `split-file` parts may each have a function of one name.
    let mut distinct = IndexMap::new();
    let mut orders: Vec<Vec<usize>> = Vec::new();
    for (run, output) in test.plan.runs.iter().zip(outputs) {
        let mut order = Vec::new();
        for added in printed_by(test, run, output) {
            let entry = distinct.entry((added.name, run.input_lines));
            order.push(entry.index());
            entry.or_insert(added);
        }
        orders.push(order);
    }
    // For each function, how many others some output needs before it.
    let mut depth = vec![0; distinct.len()];
    for _ in 0..orders.len().min(MOST_ORDERING_ROUNDS) {
        for pair in orders.iter().flat_map(|order| order.windows(2)) {
            depth[pair[1]] = depth[pair[1]].max(depth[pair[0]] + 1);
        }
    }
    let mut ranked: Vec<(Added, usize)> = distinct.into_values().zip(depth).collect();
    ranked.sort_by_key(|(added, depth)| (added.place, *depth));
    ranked.into_iter().map(|(added, _)| added).collect()
}

/// Drops the old blocks, and the separators between them. Hand-written checks stay.
fn drop_old(test: &Test, edit: &mut Edit) {
    let mut previous_end = None;
    for block in test.blocks_outside_functions() {
        let label = block.lines.start;
        if test.has_hand_written_check(label) || !test.manages(&block.prefix, label) {
            continue;
        }
        if let Some(between) = previous_end
            && between + 1 == block.lines.start
            && test.source.text(between) == test.source.comment
        {
            edit.drop(between);
        }
        for line in block.lines {
            if !test.has_hand_written_check(line) && !edit.is_kept(line) {
                edit.drop(line);
            }
        }
        previous_end = Some(block.lines.end);
    }
}

/// Replaces the blocks of the functions that only the output has.
pub fn place(selection: &Selection, layout: &mut Layout, edit: &mut Edit) {
    let Selection { test, table, .. } = selection;
    drop_old(test, edit);
    let comment = test.source.comment;
    let rows = selection
        .rows()
        .filter(|(_, row, _)| row.function.is_none());
    let mut texts: IndexMap<LineId, Vec<u8>> = IndexMap::new();
    // The table has these rows in the order of `find`.
    for (added, (id, _, choice)) in find(test, &table.outputs).iter().zip(rows) {
        for &block in &choice.blocks {
            let text = texts.entry(added.place).or_default();
            if !text.is_empty() {
                text.extend(format!("{comment}\n").bytes());
            }
            layout.write(id, block, comment, text);
        }
    }
    for (place, text) in texts {
        edit.insert(place, text);
    }
}
