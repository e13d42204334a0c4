//! `--why`: the passes that made the changes.

use super::Share;
use super::document::{Document, List, code, code_block};
use crate::report::digest::Digest;
use crate::report::passes;

pub fn write(body: &mut Document, digest: &Digest) {
    // A comparison of two compilers has no repairs, so their share is free.
    let share = Share::REPAIRS / 2;
    let groups = passes::groups(&digest.blocks);
    if groups.is_empty() {
        return;
    }
    let list = List {
        head: "### By the first pass that differs\n\n",
        noun: "more group",
        share,
        ..List::default()
    };
    body.list(list, &groups, |group| {
        format!("- {}: {}\n", code(group.label), group.extent())
    });
    let diffs = Vec::from_iter(digest.blocks.iter().filter_map(passes::evidence));
    let list = List {
        noun: "more diff",
        share,
        ..List::default()
    };
    body.list(list, &diffs, |lines| code_block("diff", lines));
}
