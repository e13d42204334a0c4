//! Finds the edits that recur across blocks, and the blocks that hold nothing else.
//!
//! For each block, [`block`] takes these steps; [`rank`] then counts across the batch.
//!
//! ```text
//! lexer, shape ──► matching ──► split ──► verify (renaming, flow, wiring) ──► name, example
//! ```

mod align;
mod block;
mod example;
mod flow;
mod matching;
mod name;
mod rank;
mod renaming;
mod shape;
mod split;
mod verify;
mod wiring;

use serde::Serialize;

pub use block::BlockEdits;
pub use rank::explain;

/// How far the patterns account for a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// Explained: the other lines are the same, in the same order.
    Exact,
    /// Explained: the other lines compute the same in other registers.
    Renamed,
    /// Explained: as `Renamed`, in another order within their basic blocks.
    Reordered,
    /// Its edits are all in patterns, but other operands or the order differ.
    KnownEdits,
    /// It has an edit that occurs nowhere else.
    UniqueEdit,
    /// It is new, gone or no listing of code, so there is nothing to compare.
    #[default]
    NotCompared,
}

impl Standing {
    pub fn is_explained(self) -> bool {
        matches!(
            self,
            Standing::Exact | Standing::Renamed | Standing::Reordered
        )
    }
}

/// One changed block of the batch.
pub struct ChangedBlock<'a> {
    pub path: &'a str,
    pub function: &'a str,
    pub line: usize,
    pub edits: &'a BlockEdits,
}

/// An edit that occurs in two blocks or more, of which at least one is explained.
#[derive(Serialize)]
pub struct EditPattern {
    /// Such as `stp → str, str`.
    pub name: String,
    /// How often it occurs.
    pub count: usize,
    /// How many blocks hold it.
    pub blocks: usize,
    pub example: Example,
}

/// One occurrence of a pattern.
#[derive(Serialize)]
pub struct Example {
    pub path: String,
    pub function: String,
    pub line: usize,
    /// The hunk that holds the edit. Each line starts with `-`, `+` or a space.
    pub diff: Vec<String>,
}

/// What the patterns say of one block.
#[derive(Default, Serialize)]
pub struct BlockPatterns {
    pub standing: Standing,
    /// The patterns that it holds, as places in [`Explanation::patterns`].
    pub patterns: Vec<usize>,
}

pub struct Explanation {
    /// Those in most blocks come first.
    pub patterns: Vec<EditPattern>,
    /// One for each block, in order.
    pub findings: Vec<BlockPatterns>,
}
