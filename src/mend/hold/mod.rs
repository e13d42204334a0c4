//! Tells a new spelling, which a repair follows, from a change of the code, which it holds.

use super::listing::CheckList;
use super::solution::{CheckEdit, Repair};

/// Why a repair needs a person's consent.
#[derive(Clone, Debug)]
pub struct Hold {
    /// One short clause, such as `the operation changes: ldar -> ldr`.
    pub why: String,
    /// Equal for repairs that do the same, such as exchanging the same two operations.
    pub kind: String,
}

pub fn of(listing: &CheckList, change: &CheckEdit) -> Option<Hold> {
    let old = listing.entries[change.entry].text();
    let shape = |text: &str| {
        let movable = regex::regex!(r"\b[a-z][0-9]+\b|[0-9]+\(sp\)|_[0-9]+:");
        movable.replace_all(text.trim(), "").into_owned()
    };
    let why = match &change.action {
        Repair::Rewrite { rewrite, .. } if shape(old) == shape(&rewrite.text) => return None,
        Repair::Rewrite { .. } => "the code changes".to_owned(),
        Repair::Insert(_) => "an instruction is inserted".to_owned(),
        Repair::Remove => format!("an instruction is removed: {old}"),
        Repair::Move(_) => "an instruction moves".to_owned(),
    };
    let kind = why.clone();
    Some(Hold { why, kind })
}
