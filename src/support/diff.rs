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
