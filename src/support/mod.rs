//! What every other folder may use: messages, limits, diffs, and the one way to call git.

pub mod diagnostic;
pub mod diff;
pub mod git;
pub mod ids;
pub mod limits;
pub mod memo;
pub mod merge_file;
pub mod python_regex;
