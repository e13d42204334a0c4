//! Finds the labels that FileCheck would match too early, such as `add:` inside `wide_add:`.

use std::collections::HashSet;

use super::merge::{Choice, Lists};
use super::table::Table;
use crate::plan::test::Test;

/// The pairs of row and prefix whose label needs an anchor.
pub fn find(
    test: &Test,
    table: &Table,
    lists: &Lists,
    choices: &[Choice],
) -> HashSet<(usize, usize)> {
    let mut misleading = HashSet::new();
    // For each run, where FileCheck goes on looking for the next label.
    let mut cursors = vec![0; table.outputs.len()];
    for (row_index, (row, choice)) in table.rows.iter().zip(choices).enumerate() {
        for block in &choice.blocks {
            for run in lists.viewers(block.prefix, &row.views) {
                let output = table.outputs[run];
                let Some((position, _, emitted)) = output.functions.get_full(row.name) else {
                    continue;
                };
                // A match between the previous function and this one does no harm.
                let previous = position
                    .checked_sub(1)
                    .and_then(|previous| output.functions.get_index(previous));
                let danger_end = previous.map_or(0, |(_, previous)| previous.place.body.end);
                let (cursor, text) = (cursors[run], output.text.as_bytes());
                let is_label = |&at: &usize| {
                    !test.plan.runs[run].kind.is_mir_like()
                        || text[..cursor + at].trim_ascii_end().ends_with(b"name:")
                };
                let earlier = text.get(cursor..danger_end).unwrap_or_default();
                if memchr::memmem::find_iter(earlier, &emitted.raw_label).any(|at| is_label(&at)) {
                    misleading.insert((row_index, block.prefix));
                }
                let label = &text[emitted.place.label..];
                cursors[run] = emitted.place.label + memchr::memchr(b'\n', label).unwrap_or(0);
            }
        }
    }
    misleading
}
