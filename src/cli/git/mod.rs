//! What git calls: the pre-commit hook and the merge driver.

pub mod hook;
pub mod merge_driver;
mod three_way;
