//! Writes new blocks where the old ones stood, and touches no line between them.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::Spot;
use crate::plan::test::Test;
use crate::rewriter::Selection;
use crate::rewriter::layout::Layout;
use crate::rewriter::losses;
use crate::support::ids::{LineId, RowId};
use crate::testfile::check_line::comment_text;
use crate::testfile::edit::Edit;

/// The indentation and the comment marker of the check on this line.
fn lead_of<'a>(test: &'a Test, line: LineId) -> &'a str {
    let column = test.source.check(line).map_or(0, |check| check.column);
    test.source.text(line)[..column].trim_ascii_end()
}

/// Drops the one separator that parted a block from another of ours.
fn drop_separator(test: &Test, first: LineId, last: LineId, edit: &mut Edit) {
    let is_between_blocks = |line: LineId| {
        line + 1 < test.source.end()
            && comment_text(test.source.text(line)) == Some("")
            && test.managed_check(line.previous()).is_some()
            && test.managed_check(line + 1).is_some()
    };
    let is_spare = |&line: &LineId| is_between_blocks(line) && !edit.is_dropped(line);
    if let Some(line) = [first.previous(), last + 1].into_iter().find(is_spare) {
        edit.drop(line);
    }
}

/// Replaces the old blocks with those new ones that have a spot.
pub(in crate::rewriter) fn replace(selection: &Selection, layout: &mut Layout, edit: &mut Edit) {
    let Selection { test, keeping, .. } = selection;
    let mut texts: IndexMap<Spot, (String, String)> = IndexMap::new();
    for (id, _, choice) in selection.rows() {
        for &block in &choice.blocks {
            let Some(spot) = keeping.spot(id, block) else {
                continue;
            };
            let lead = lead_of(test, spot.label);
            let mut text = String::new();
            layout.write(id, block, lead, &mut text);
            let name = selection.lists.names[block.prefix];
            let is_same_prefix = test
                .source
                .check(spot.label)
                .is_some_and(|old| old.prefix == name);
            if is_same_prefix && keeping.own_labels.contains(&spot.label) {
                text.replace_range(..text.find('\n').unwrap_or(0), test.source.text(spot.label));
            }
            let is_parted = (spot.label + 1)
                .until(spot.body)
                .iter()
                .any(|it| keeping.keeps(it));
            let (labels, bodies) = texts.entry(spot).or_default();
            if !bodies.is_empty() {
                bodies.extend([lead, "\n"]);
            }
            let cut = text.find('\n').filter(|_| is_parted).map_or(0, |at| at + 1);
            labels.push_str(&text[..cut]);
            bodies.push_str(&text[cut..]);
        }
    }
    let taken: HashSet<LineId> = texts.keys().map(|spot| spot.label).collect();
    let mut old_blocks = Vec::from_iter(&keeping.replaced);
    old_blocks.sort();
    for (label, lines) in old_blocks {
        edit.drop_all(lines.iter().copied());
        if !taken.contains(label) {
            drop_separator(test, *label, *lines.iter().max().unwrap_or(label), edit);
        }
    }
    for (spot, (labels, bodies)) in texts {
        edit.insert(spot.label, labels);
        edit.insert(spot.body, bodies);
    }
}

/// Renews appended blocks. That of a new function goes above the next function's.
pub(in crate::rewriter) fn append(selection: &Selection, mut layout: Layout, edit: &mut Edit) {
    let Selection {
        test,
        table,
        keeping,
        ..
    } = selection;
    for block in losses::vanished_blocks(test, table) {
        edit.drop_all(block.lines);
    }
    let mut labels: HashMap<(&str, &str), LineId> = HashMap::new();
    for block in test.blocks_outside_functions() {
        labels.insert((&block.prefix, &block.function), block.lines.start);
    }
    let mut new: Vec<(usize, RowId, _)> = Vec::new();
    for (id, row, choice) in selection.rows() {
        for &block in choice
            .blocks
            .iter()
            .filter(|&&it| keeping.spot(id, it).is_none())
        {
            let position = table.outputs[block.run].functions.get_index_of(row.name);
            new.extend(position.map(|position| (position, id, block)));
        }
    }
    new.sort_by_key(|&(position, ..)| position);
    let comment = test.source.comment;
    for (position, id, block) in new {
        let prefixes = test.plan.runs[block.run].prefixes();
        let mut later = table.outputs[block.run].functions[position + 1..].iter();
        let next_label = later.find_map(|(name, emitted)| {
            let names = [name, emitted.raw_label.trim_end_matches([':', '('])];
            let keys = prefixes
                .iter()
                .flat_map(|it| names.map(|name| (&**it, name)));
            keys.filter_map(|key| labels.get(&key).copied()).min()
        });
        let mut text = String::new();
        layout.write(id, block, comment, &mut text);
        match next_label {
            Some(label) => edit.insert(label, format!("{text}{comment}\n")),
            None => edit.insert(table.rows[id].line + 1, format!("{comment}\n{text}")),
        }
    }
    replace(selection, &mut layout, edit);
}
