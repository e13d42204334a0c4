//! `--include-generated-funcs`: all blocks stand at the end of their check file.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::arrangement::AppendedBlocks;
use super::layout::Layout;
use super::table::Output;
use super::{Selection, placement};
use crate::support::ids::{LineId, RowId};
use crate::testfile::edit::Edit;
use crate::testfile::source::Source;

/// The rows of one check file, by their function's name.
type Rows<'a> = HashMap<&'a str, RowId>;

/// The blocks of the check file that ends with this line.
fn blocks_of<'a>(selection: &'a Selection, last_line: LineId, rows: &Rows) -> AppendedBlocks<'a> {
    let in_output_order = |output: &&Output| {
        let names = output.functions.keys();
        names
            .filter_map(|name| rows.get(name.as_str()).copied())
            .collect()
    };
    let prefixes = |&row: &RowId| {
        let blocks = selection.choices[row].blocks.iter();
        (row, blocks.map(|block| block.prefix).collect())
    };
    let runs = &selection.test.plan.runs;
    let readers = runs
        .indices()
        .filter(|&run| runs[run].file_check.sees(last_line));
    AppendedBlocks {
        lists: &selection.lists,
        printed: selection
            .table
            .outputs
            .iter()
            .map(in_output_order)
            .collect(),
        readers: readers.collect(),
        prefixes: rows.values().map(prefixes).collect(),
    }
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
    let old = selection.test.old_text().checks_in(source.all());
    placement::drop_old(selection, old, edit);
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
        let separator = format!("{}\n", source.comment);
        let text = blocks_of(selection, last_line, &rows).text(&separator, |row, prefix| {
            let mut lines = Vec::new();
            let mut blocks = selection.choices[row].blocks.iter();
            if let Some(&block) = blocks.find(|block| block.prefix == prefix) {
                layout.write(row, block, source.comment, &mut lines);
            }
            lines
        });
        edit.insert(last_line + 1, text);
    }
}
