//! A test as text: its lines, note, functions and checks, and edits to them.

pub mod check_line;
pub mod edit;
pub mod ir;
pub mod lexing;
pub mod names;
pub mod note;
pub mod options;
pub mod outline;
pub mod quoting;
pub mod segments;
pub mod source;
pub mod yaml;
