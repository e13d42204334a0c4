//! Pairs the lines of two blocks for the review page, and folds away what did not change.

use serde::Serialize;

use crate::support::diff::diff;

const CONTEXT_LINES: usize = 4;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Row {
    /// This many equal lines are left out.
    Folded(usize),
    Same(String),
    Changed(Option<String>, Option<String>),
}

/// Puts lines with the same first word side by side, so that the marked tokens are their operands.
fn paired<'a>(old: &'a [String], new: &'a [String]) -> impl Iterator<Item = Row> {
    let [before, after] = [old, new].map(|lines| {
        lines
            .iter()
            .map(|line| line.split(' ').next())
            .collect::<Vec<_>>()
    });
    diff(&before, &after).into_iter().flat_map(|step| {
        let (left, right) = (&old[step.old_range()], &new[step.new_range()]);
        (0..left.len().max(right.len()))
            .map(|at| Row::Changed(left.get(at).cloned(), right.get(at).cloned()))
    })
}

pub fn rows(old: &[String], new: &[String]) -> Vec<Row> {
    let (mut rows, mut shown_to) = (Vec::new(), 0);
    for step in similar::group_diff_ops(diff(old, new), CONTEXT_LINES)
        .iter()
        .flatten()
    {
        let (left, right) = (&old[step.old_range()], &new[step.new_range()]);
        if step.tag() == similar::DiffTag::Equal {
            rows.extend(
                step.old_range()
                    .start
                    .checked_sub(shown_to)
                    .filter(|&lines| lines > 0)
                    .map(Row::Folded),
            );
            rows.extend(left.iter().cloned().map(Row::Same));
        } else {
            rows.extend(paired(left, right));
        }
        shown_to = shown_to.max(step.old_range().end);
    }
    rows.extend((shown_to < old.len()).then(|| Row::Folded(old.len() - shown_to)));
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_instruction_stands_beside_its_old_form() {
        let rows = rows(
            &["add a0, 1".to_owned()],
            &["li a1, 2".to_owned(), "add a0, a1".to_owned()],
        );
        assert_eq!(
            serde_json::json!(rows),
            serde_json::json!([[null, "li a1, 2"], ["add a0, 1", "add a0, a1"]])
        );
    }
}
