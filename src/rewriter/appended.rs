//! `--include-generated-funcs`: all blocks stand at the end of their check file.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::layout::Layout;
use super::merge::{Choice, Chosen, Lists};
use super::placement::drop_checks;
use super::table::Table;
use crate::plan::test::Test;
use crate::testfile::edit::Edit;

/// A place for a block. LLVM's script writes a separator even for one that stays empty.
type Slot = (usize, Option<Chosen>);

/// RUN line by RUN line, prefix by prefix, each with its functions in output order.
fn by_prefix(
    table: &Table,
    lists: &Lists,
    choices: &[Choice],
    rows: &HashMap<&str, usize>,
) -> Vec<Slot> {
    let (mut slots, mut written) = (Vec::new(), HashSet::new());
    for &prefix in lists.by_run.iter().flatten() {
        let names = table.outputs[lists.listers[prefix][0]].functions.keys();
        for &row in names.filter_map(|name| rows.get(name.as_str())) {
            let block = choices[row]
                .blocks
                .iter()
                .find(|block| block.prefix == prefix)
                .copied();
            if block.is_none() || written.insert((row, prefix)) {
                slots.push((row, block));
            }
        }
    }
    slots
}

/// Whether every run meets its blocks in the order of its output.
fn is_in_order(table: &Table, lists: &Lists, slots: &[Slot]) -> bool {
    let mut last = vec![None; table.outputs.len()];
    slots
        .iter()
        .filter_map(|&(row, block)| Some((&table.rows[row], block?)))
        .all(|(row, block)| {
            lists.viewers(block.prefix, &row.views).all(|run| {
                let position = table.outputs[run].functions.get_index_of(row.name);
                std::mem::replace(&mut last[run], position) < position
            })
        })
}

/// Function by function, each as early as all outputs allow.
fn by_function(table: &Table, choices: &[Choice], rows: &HashMap<&str, usize>) -> Vec<Slot> {
    let mut depth = vec![0; table.rows.len()];
    // Outputs that disagree on the order would never settle.
    for _ in 0..table.outputs.len().min(8) {
        for output in &table.outputs {
            let mut least = 0;
            for &row in output
                .functions
                .keys()
                .filter_map(|name| rows.get(name.as_str()))
            {
                depth[row] = depth[row].max(least);
                least = depth[row] + 1;
            }
        }
    }
    let mut order: Vec<usize> = rows.values().copied().collect();
    order.sort_by_key(|&row| (depth[row], row));
    order
        .into_iter()
        .flat_map(|row| {
            choices[row]
                .blocks
                .iter()
                .map(move |&block| (row, Some(block)))
        })
        .collect()
}

pub fn place(
    test: &Test,
    table: &Table,
    lists: &Lists,
    choices: &[Choice],
    layout: &mut Layout,
    edit: &mut Edit,
) {
    drop_checks(test, 0..test.source.len(), edit);
    let comment = test.source.comment;
    if comment != ";" {
        let lone = (0..test.source.len())
            .rev()
            .take_while(|&index| test.source.lines[index].starts_with(comment));
        lone.filter(|&index| test.source.lines[index] == comment)
            .for_each(|index| edit.drop(index));
    }
    for last_line in table
        .rows
        .iter()
        .map(|row| row.line)
        .collect::<IndexSet<_>>()
    {
        let here = table
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.line == last_line);
        let rows: HashMap<&str, usize> = here.map(|(index, row)| (row.name, index)).collect();
        let mut slots = by_prefix(table, lists, choices, &rows);
        if !is_in_order(table, lists, &slots) {
            slots = by_function(table, choices, &rows);
        }
        let mut lines = String::new();
        for (row, block) in slots {
            if !lines.is_empty() {
                lines.extend([comment, "\n"]);
            }
            if let Some(block) = block {
                layout.write(row, block, comment, &mut lines);
            }
        }
        edit.insert(last_line + 1, lines);
    }
}
