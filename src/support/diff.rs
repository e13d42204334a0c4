//! The difference between two sequences, in bounded time.

use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

/// Past this, a diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// The steps that turn `old` into `new`.
pub fn diff<T: Eq + Hash + Ord>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let deadline = Instant::now() + PATIENCE;
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline));
    let removes = |step: &DiffOp| matches!(step, DiffOp::Delete { .. } | DiffOp::Replace { .. });
    // A diff that is not the shortest must still not show a removal where there is none.
    if steps.iter().any(removes) {
        return insertions(old, new).unwrap_or(steps);
    }
    steps
}

/// The steps that turn `old` into `new` without removing anything, if there are such.
fn insertions<T: Eq>(old: &[T], new: &[T]) -> Option<Vec<DiffOp>> {
    let mut steps = Vec::new();
    let (mut old_index, mut new_index) = (0, 0);
    while new_index < new.len() {
        let (old_rest, new_rest) = (&old[old_index..], &new[new_index..]);
        let len = old_rest
            .iter()
            .zip(new_rest)
            .take_while(|(a, b)| a == b)
            .count();
        if len > 0 {
            steps.push(DiffOp::Equal {
                old_index,
                new_index,
                len,
            });
            old_index += len;
            new_index += len;
        } else {
            let new_len = new_rest
                .iter()
                .take_while(|it| Some(*it) != old_rest.first())
                .count();
            steps.push(DiffOp::Insert {
                old_index,
                new_index,
                new_len,
            });
            new_index += new_len;
        }
    }
    (old_index == old.len()).then_some(steps)
}

/// For the index of each line of `from`, that of the same line in `to`, or of its replacement.
pub fn line_map(from: &[u8], to: &[u8]) -> Vec<usize> {
    let [from, to] = [from, to].map(|text| Vec::from_iter(text.split(|&byte| byte == b'\n')));
    let mut map = Vec::with_capacity(from.len());
    for step in diff(&from, &to) {
        let target = step.new_range();
        let last = target.end.saturating_sub(1);
        map.extend((0..step.old_range().len()).map(|offset| last.min(target.start + offset)));
    }
    map
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn insertions_are_found_only_if_nothing_is_removed() {
        let steps = insertions(b"abc", b"axxbcy").unwrap();
        let ranges: Vec<_> = steps
            .iter()
            .map(|it| (it.old_range(), it.new_range()))
            .collect();
        assert_eq!(
            ranges,
            [(0..1, 0..1), (1..1, 1..3), (1..3, 3..5), (3..3, 5..6)]
        );
        assert_eq!(insertions(b"abc", b"acb"), None);
    }
}
