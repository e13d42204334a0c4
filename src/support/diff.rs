//! The difference between two sequences, in bounded time.

use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

/// Past this, a diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// The steps that turn `old` into `new`.
pub fn diff<T: Eq + Hash + Ord>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let deadline = Instant::now() + PATIENCE;
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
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
