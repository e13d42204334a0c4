//! The parsed test, and which commands feed which FileCheck. Nothing runs here.

pub mod file_check;
pub mod flow;
pub mod planner;
pub mod test;
