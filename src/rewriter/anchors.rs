//! Finds the labels that FileCheck may match too early, such as `add:` inside `wide_add:`.
//!
//! This test is cheap and errs on the safe side. Whether such a label does harm is for
//! [`departures`](super::departures) to say.

use std::collections::HashSet;

use index_vec::IndexVec;

use super::Selection;
use super::table::Output;
use crate::support::ids::{PrefixId, RowId, RunId};

/// The blocks whose label may need an anchor, each with the run in which it matches early.
pub type EarlyLabels = HashSet<(RunId, RowId, PrefixId)>;

/// Whether FileCheck, searching from `cursor`, would find a function's label in an earlier one.
/// `keyword` is the word that has to stand before a label, if the style has one.
fn matches_early(output: &Output, position: usize, cursor: usize, keyword: Option<&str>) -> bool {
    // A match between the previous function and this one does no harm.
    let Some(previous) = position.checked_sub(1) else {
        return false;
    };
    let text = output.text.as_bytes();
    let earlier = text
        .get(cursor..output.functions[previous].place.body.end)
        .unwrap_or_default();
    let follows_keyword = |offset: usize| {
        let before = text[..cursor + offset].trim_ascii_end();
        keyword.is_none_or(|keyword| before.ends_with(keyword.as_bytes()))
    };
    memchr::memmem::find_iter(earlier, &output.functions[position].raw_label).any(follows_keyword)
}

pub fn find(selection: &Selection) -> EarlyLabels {
    let Selection {
        test, table, lists, ..
    } = selection;
    let mut early = EarlyLabels::new();
    // For each run, where FileCheck goes on looking for the next label.
    let mut cursors: IndexVec<RunId, usize> = vec![0; table.outputs.len()].into();
    for (id, row, choice) in selection.rows() {
        for block in &choice.blocks {
            for run in lists.viewers(block.prefix, &row.views) {
                let output = table.outputs[run];
                let Some(position) = output.functions.get_index_of(row.name) else {
                    continue;
                };
                let keyword = test.plan.runs[run].style.habits().label_keyword;
                if matches_early(output, position, cursors[run], keyword) {
                    early.insert((run, id, block.prefix));
                }
                let label = output.functions[position].place.label;
                cursors[run] = label + output.text[label..].find('\n').unwrap_or(0);
            }
        }
    }
    early
}
