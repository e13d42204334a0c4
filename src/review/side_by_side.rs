//! Pairs the lines of two blocks for the review page, and folds away what did not change.

use serde::Serialize;
use similar::DiffTag;

use crate::support::diff::diff;

const CONTEXT_LINES: usize = 4;

#[derive(Serialize)]
#[serde(untagged)]
pub enum DiffRow {
    /// Equal lines that the reader sees only on request.
    Folded {
        folded: Vec<String>,
    },
    Same(String),
    /// An old line beside a new one. One of them may be missing.
    Changed(Option<String>, Option<String>),
}

/// The table that shows how `old` became `new`.
pub fn rows(old: &[String], new: &[String]) -> Vec<DiffRow> {
    let hunks = similar::group_diff_ops(diff(old, new), CONTEXT_LINES);
    let mut rows = Vec::new();
    // The old lines before this index are shown or folded.
    let mut done = 0;
    for step in hunks.iter().flatten() {
        let (tag, old_range, new_range) = step.as_tag_tuple();
        let old_lines = &old[old_range.clone()];
        if tag == DiffTag::Equal {
            if old_range.start > done {
                rows.push(fold(&old[done..old_range.start]));
            }
            rows.extend(old_lines.iter().cloned().map(DiffRow::Same));
        } else {
            rows.extend(paired(old_lines, &new[new_range]));
        }
        done = done.max(old_range.end);
    }
    if old.len() > done {
        rows.push(fold(&old[done..]));
    }
    rows
}

fn fold(lines: &[String]) -> DiffRow {
    let folded = lines.to_vec();
    DiffRow::Folded { folded }
}

/// Puts lines with the same first word side by side, so that the marked tokens are their operands.
fn paired(old: &[String], new: &[String]) -> Vec<DiffRow> {
    let mut rows = Vec::new();
    for step in diff(&first_words(old), &first_words(new)) {
        let (left, right) = (&old[step.old_range()], &new[step.new_range()]);
        for at in 0..left.len().max(right.len()) {
            rows.push(DiffRow::Changed(
                left.get(at).cloned(),
                right.get(at).cloned(),
            ));
        }
    }
    rows
}

fn first_words(lines: &[String]) -> Vec<&str> {
    let words = lines.iter().map(|line| line.split(' ').next());
    words.map(Option::unwrap_or_default).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn listing() -> impl Strategy<Value = Vec<String>> {
        let line = prop_oneof![9 => Just("nop".to_owned()), 1 => "(add|sub) a[01]"];
        prop::collection::vec(line, 0..40)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_unfolded_columns_are_the_two_blocks(old in listing(), new in listing()) {
            let (mut left, mut right) = (Vec::new(), Vec::new());
            for row in rows(&old, &new) {
                let (old_lines, new_lines) = match row {
                    DiffRow::Folded { folded } => (folded.clone(), folded),
                    DiffRow::Same(line) => (vec![line.clone()], vec![line]),
                    DiffRow::Changed(old, new) => (Vec::from_iter(old), Vec::from_iter(new)),
                };
                left.extend(old_lines);
                right.extend(new_lines);
            }
            prop_assert_eq!((left, right), (old, new));
        }
    }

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
