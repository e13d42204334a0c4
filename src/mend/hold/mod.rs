//! Tells a new spelling, which a repair follows, from a change of the code, which it holds.
//!
//! Two lines say the same if their tokens are alike once `target/spellings.toml` has been applied.
//! What is not known to be the same is held.

mod dialect;
mod rewrites;
#[cfg(test)]
mod tests;

use bstr::ByteSlice;

use super::line::Rewrite;
use super::listing::{CheckList, TestCheck};
use super::output::LlcOutput;
use super::solution::{CheckEdit, Repair};
use crate::testfile::check_line::Directive;
use crate::testfile::segments::replace_blocks;
pub use dialect::{LineKind, OutputDialect};
use rewrites::operation;

/// Why a repair needs a person's consent.
#[derive(Clone, Debug)]
pub struct Hold {
    /// One short clause, such as `the operation changes: ldar -> ldr`.
    pub why: String,
    /// Equal for repairs that do the same, such as exchanging the same two operations.
    pub kind: String,
}

impl Hold {
    fn new(why: String) -> Self {
        Hold {
            kind: why.clone(),
            why,
        }
    }
}

/// For a rewrite that was made for the end of this line, or for all of it.
pub fn of_rewrite(output: &LlcOutput, rewrite: &Rewrite, line: usize) -> Option<Hold> {
    let new = output.text(line);
    let old = rewrite.old_line(new);
    rewrites::hold(&output.dialect, &old.to_str_lossy(), &new.to_str_lossy())
}

/// As in `an instruction is removed: fence`.
fn of_line(line: &str, verb: &str) -> Hold {
    let first_word = line.split_ascii_whitespace().next().unwrap_or_default();
    Hold::new(match LineKind::of(line) {
        LineKind::Instruction => {
            let name = operation(line).unwrap_or(line.trim_ascii());
            format!("an instruction {verb}: {name}")
        }
        LineKind::BlockLabel => format!("a block label {verb}"),
        LineKind::Data => format!("data {verb}: {first_word}"),
        LineKind::Message => format!("a message {verb}"),
        LineKind::Other => format!("a line {verb}: {}", line.trim_ascii()),
    })
}

/// A line that the check could match. It is indented, as instructions are.
fn sample(entry: &TestCheck) -> String {
    format!(" {}", replace_blocks(entry.text(), "_"))
}

/// Why a change is held. `line` is the line of output that it, or this part of it, is about.
pub fn of(
    listing: &CheckList,
    output: &LlcOutput,
    change: &CheckEdit,
    line: usize,
) -> Option<Hold> {
    let entry = &listing.entries[change.entry];
    let if_code =
        |line: &str, verb| (LineKind::of(line) != LineKind::Other).then(|| of_line(line, verb));
    match &change.action {
        Repair::Rewrite(rewrite) => of_rewrite(output, rewrite, line),
        Repair::Insert(_) => if_code(&output.text(line).to_str_lossy(), "is inserted"),
        // Whatever the line was, the test asked for it.
        Repair::Remove => Some(of_line(&sample(entry), "is removed")),
        Repair::Move(_) if entry.directive() == Directive::Dag => None,
        Repair::Move(order) => {
            let mut moved = order.iter().map(|&index| sample(&listing.entries[index]));
            moved.find_map(|line| if_code(&line, "moves"))
        }
    }
}
