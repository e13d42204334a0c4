//! The files that were renamed or deleted since a revision.

use std::collections::HashMap;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::repository::Repository;
use crate::support::diagnostic::Result;

/// All paths are absolute.
#[derive(Default)]
pub struct Moves {
    /// The old path for each new one.
    pub renamed: HashMap<PathBuf, PathBuf>,
    pub deleted: Vec<PathBuf>,
}

/// What git finds between the tree `from` and the tree `to`, or else the work tree.
pub fn between(repository: &Repository, from: &str, to: Option<&str>) -> Result<Moves> {
    let mut args = vec!["diff", "--name-status", "-z", "--no-relative"];
    // Without `-l0`, git gives up on a large move, and every test of it would look new.
    args.extend([
        "--find-renames",
        "-l0",
        "--diff-filter=DR",
        "--ignore-submodules",
        from,
    ]);
    args.extend(to);
    args.push("--");
    let listing = repository.git(args)?;

    let mut moves = Moves::default();
    let mut fields = listing.split_str("\0");
    while let (Some(status), Some(name)) = (fields.next(), fields.next()) {
        let old = repository.path_of(name);
        if status == b"D" {
            moves.deleted.push(old);
        } else if let Some(new) = fields.next() {
            moves.renamed.insert(repository.path_of(new), old);
        }
    }
    Ok(moves)
}
