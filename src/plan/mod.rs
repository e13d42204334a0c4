//! The parsed test, and which commands feed which FileCheck. Nothing runs here.

pub mod authors;
pub mod blocks;
pub mod compilations;
pub mod conflicts;
pub mod file_check;
pub mod flow;
pub mod ownership;
pub mod plain_commands;
pub mod planner;
pub mod prefix_rules;
pub mod scope;
pub mod sequence;
pub mod skipped;
pub mod source_tree_writes;
pub mod test;
pub mod typos;
pub mod unreadable;
