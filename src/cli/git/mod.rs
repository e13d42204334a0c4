//! What git calls: the pre-commit hook and the merge driver.

pub mod install;
pub mod merge_driver;
pub mod pending;
mod three_way;
