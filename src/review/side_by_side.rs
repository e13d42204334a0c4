//! Pairs the lines of two blocks for the review page, and folds away what did not change.

use serde::Serialize;

use crate::report::patch;

const CONTEXT_LINES: usize = 4;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Row {
    /// This many equal lines are left out.
    Folded(usize),
    Same(String),
    Changed(Option<String>, Option<String>),
}

pub fn rows(old: &[String], new: &[String]) -> Vec<Row> {
    let (mut rows, mut shown_to) = (Vec::new(), 0);
    for step in similar::group_diff_ops(patch::diff(old, new), CONTEXT_LINES).iter().flatten() {
        let (left, right) = (&old[step.old_range()], &new[step.new_range()]);
        if step.tag() == similar::DiffTag::Equal {
            rows.extend(step.old_range().start.checked_sub(shown_to).filter(|&lines| lines > 0).map(Row::Folded));
            rows.extend(left.iter().cloned().map(Row::Same));
        } else {
            rows.extend(
                (0..left.len().max(right.len())).map(|at| Row::Changed(left.get(at).cloned(), right.get(at).cloned())),
            );
        }
        shown_to = shown_to.max(step.old_range().end);
    }
    rows.extend((shown_to < old.len()).then(|| Row::Folded(old.len() - shown_to)));
    rows
}
