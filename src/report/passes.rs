//! `--why`: the changed blocks, grouped by the first pass after which they differ.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use super::digest::ReviewedBlock;
use super::patch;
use crate::support::diagnostic::count;

const NOT_FOUND: &str = "no pass found";

pub struct PassGroup<'a> {
    /// The pass's command-line name, or else its title.
    pub label: &'a str,
    blocks: usize,
    worse: usize,
}

impl PassGroup<'_> {
    /// As in `41 blocks, 12 worse`.
    pub fn extent(&self) -> String {
        format!("{}, {} worse", count(self.blocks, "block"), self.worse)
    }
}

fn label_of<'a>(block: &ReviewedBlock<'a>) -> Option<&'a str> {
    let title = block.change.pass_evidence.as_ref()?.title.as_deref();
    Some(block.change.pass.as_deref().or(title).unwrap_or(NOT_FOUND))
}

/// The pass with most blocks that got worse comes first. There are none without `--why`.
pub fn groups<'a>(blocks: &[ReviewedBlock<'a>]) -> Vec<PassGroup<'a>> {
    let mut groups = BTreeMap::new();
    for block in blocks {
        let Some(label) = label_of(block) else {
            continue;
        };
        let group = groups.entry(label).or_insert(PassGroup {
            label,
            blocks: 0,
            worse: 0,
        });
        group.blocks += 1;
        group.worse += usize::from(block.is_worse());
    }
    let mut groups: Vec<PassGroup> = groups.into_values().collect();
    groups.sort_by_key(|it| (it.label == NOT_FOUND, Reverse((it.worse, it.blocks))));
    groups
}

/// With `--function`: the diff of the pass's output, and the commands that print it.
pub fn evidence(block: &ReviewedBlock) -> Option<Vec<String>> {
    let (label, evidence) = (label_of(block)?, block.change.pass_evidence.as_ref()?);
    let [old, new] = evidence.dumps.as_ref()?;
    let function = &block.change.function;
    let mut lines = vec![format!("{}: {function} after {label}", block.place())];
    let diff = patch::unified(Path::new(function), old.as_bytes(), new.as_bytes());
    lines.extend(String::from_utf8_lossy(&diff).lines().map(str::to_owned));
    lines.push("To reproduce it, with the old and the new llc:".to_owned());
    lines.extend(
        evidence
            .commands
            .iter()
            .map(|command| format!("  {command}")),
    );
    Some(lines)
}

/// The summary's part.
pub fn lines(blocks: &[ReviewedBlock]) -> Vec<String> {
    let row = |group: &PassGroup| format!("  {}: {}", group.label, group.extent());
    let mut lines: Vec<String> = groups(blocks).iter().map(row).collect();
    if !lines.is_empty() {
        lines.insert(0, "By the first pass that differs:".to_owned());
    }
    lines.extend(blocks.iter().filter_map(evidence).flatten());
    lines
}
