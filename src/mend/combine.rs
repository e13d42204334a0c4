//! Turns the solutions of all RUN lines into one set of new lines.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::evidence::EditEvidence;
use super::layout;
use super::listing::{CheckList, TestCheck};
use super::patch::{NewLine, Patches, Replacement};
use super::refusal::{Reason, Refusal};
use super::solution::{CheckEdit, Repair};
use crate::plan::file_check::FileCheck;
use crate::support::ids::LineId;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
enum TextEdit {
    #[default]
    Unchanged,
    /// With all that follows the colon.
    Becomes(String),
    Removed,
}

/// What one FileCheck needs of one check.
#[derive(Clone, Default)]
struct Needed {
    inserted: Vec<String>,
    new_text: TextEdit,
    /// One for each inserted line.
    for_inserted: Vec<EditEvidence>,
    for_new_text: EditEvidence,
}

/// A check, and what each FileCheck, by its index, needs of it.
struct SharedCheck<'a> {
    entry: &'a TestCheck<'a>,
    needs: BTreeMap<usize, Needed>,
}

/// What to do with a shared check that some RUN lines need changed, and others not.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Change it for all, in case the others pass either way.
    Keep,
    Split,
}

pub struct NeededEdits<'a> {
    file_checks: Vec<&'a FileCheck>,
    lines: BTreeMap<LineId, SharedCheck<'a>>,
}

impl<'a> NeededEdits<'a> {
    pub fn new(file_checks: Vec<&'a FileCheck>) -> Self {
        let lines = BTreeMap::new();
        NeededEdits { file_checks, lines }
    }

    fn needed(&mut self, reader: usize, entry: &'a TestCheck<'a>) -> &mut Needed {
        let shared = self.lines.entry(entry.line).or_insert_with(|| SharedCheck {
            entry,
            needs: BTreeMap::new(),
        });
        shared.needs.entry(reader).or_default()
    }

    /// Takes in a change that the FileCheck with this index needs, with the evidence for each of
    /// its lines.
    pub fn add(
        &mut self,
        reader: usize,
        listing: &'a CheckList<'a>,
        change: &CheckEdit,
        evidence: Vec<EditEvidence>,
    ) {
        let blanks_count = listing.options.strict_whitespace && listing.options.match_full_lines;
        let entries = &listing.entries[change.entry..];
        let new_texts = match &change.action {
            Repair::Insert(lines) => {
                let needed = self.needed(reader, &entries[0]);
                (needed.inserted, needed.for_inserted) = (lines.clone(), evidence);
                return;
            }
            Repair::Remove => vec![TextEdit::Removed],
            Repair::Rewrite(rewrite) => vec![TextEdit::Becomes(rewrite.text.clone())],
            Repair::Move(order) => {
                let moved = |(target, &source): (_, &usize)| {
                    layout::moved(&listing.entries[source], target, blanks_count)
                };
                entries
                    .iter()
                    .zip(order)
                    .map(moved)
                    .map(TextEdit::Becomes)
                    .collect()
            }
        };
        for (entry, new_text) in entries.iter().zip(new_texts) {
            let needed = self.needed(reader, entry);
            (needed.new_text, needed.for_new_text) = (new_text, evidence[0].clone());
        }
    }

    /// The FileChecks that would read a check with this prefix on this line.
    fn readers(&self, prefix: &str, line: LineId) -> Vec<usize> {
        let reads = |&index: &usize| {
            self.file_checks[index].lists(prefix) && self.file_checks[index].sees(line)
        };
        (0..self.file_checks.len()).filter(reads).collect()
    }

    /// Existing prefixes that each of these FileChecks reads once, and no other reads.
    fn cover(&self, group: &[usize], entry: &TestCheck) -> Option<Vec<&'a str>> {
        let mut left = group.to_vec();
        let mut cover = Vec::new();
        while let Some(&first) = left.first() {
            let prefixes = self.file_checks[first].prefixes.iter();
            let (prefix, readers) = prefixes
                .map(|prefix| (prefix, self.readers(prefix, entry.line)))
                .filter(|(_, readers)| readers.iter().all(|reader| left.contains(reader)))
                .max_by_key(|(prefix, readers)| (readers.len(), *prefix == entry.written.prefix))?;
            left.retain(|reader| !readers.contains(reader));
            cover.push(prefix.as_str());
        }
        Some(cover)
    }

    /// Each thing that the readers of a check want, with the prefixes to write it under, if any.
    fn settle<T: Default + Eq + std::hash::Hash>(
        &self,
        shared: &SharedCheck<'a>,
        sharing: Sharing,
        wanted: impl Fn(&Needed) -> T,
    ) -> Vec<(T, Vec<&'a str>)> {
        let entry = shared.entry;
        let mut groups: IndexMap<T, Vec<usize>> = IndexMap::new();
        for reader in self.readers(entry.written.prefix, entry.line) {
            let needed = shared.needs.get(&reader).map(&wanted);
            groups
                .entry(needed.unwrap_or_default())
                .or_default()
                .push(reader);
        }
        if sharing == Sharing::Keep && groups.len() == 2 {
            groups.shift_remove(&T::default());
        }
        if groups.len() == 1 {
            let shared = |needed| (needed, vec![entry.written.prefix]);
            return groups.into_keys().map(shared).collect();
        }
        let mut settled = Vec::new();
        for (needed, group) in groups {
            let cover = self.cover(&group, entry).unwrap_or_default();
            settled.push((needed, cover));
        }
        settled
    }

    fn disagreement(&self, shared: &SharedCheck) -> Refusal {
        let entry = shared.entry;
        let message = format!(
            "the RUN lines that share `{}` now need different checks here, \
             and none of their prefixes tell them apart",
            entry.written.prefix
        );
        let first = shared.needs.first_key_value();
        let nearest = first.and_then(|(_, needed)| match &needed.new_text {
            TextEdit::Becomes(text) => Some(text.trim_ascii().to_owned()),
            _ => needed.inserted.first().cloned(),
        });
        let refusal = Refusal::new(Reason::RunLinesDisagree, entry.line, message);
        let reader = first.map_or(0, |(&reader, _)| reader);
        refusal.near(nearest).under(self.file_checks[reader])
    }

    /// The new lines for one check, or none if its readers' prefixes cannot tell them apart.
    fn patch(&self, shared: &SharedCheck<'a>, sharing: Sharing) -> Option<Replacement> {
        let entry = shared.entry;
        let mut patch = Replacement::default();
        for (texts, prefixes) in self.settle(shared, sharing, |needed| needed.inserted.clone()) {
            if prefixes.is_empty() && !texts.is_empty() {
                return None;
            }
            for prefix in prefixes {
                for (index, text) in texts.iter().enumerate() {
                    let needs = shared.needs.values().filter(|it| it.inserted == texts);
                    patch.before.push(NewLine {
                        text: layout::inserted(entry, prefix, text),
                        evidence: EditEvidence::gravest(needs.map(|it| &it.for_inserted[index])),
                    });
                }
            }
        }
        // A split stands or falls as a whole, so all its lines share one verdict.
        let changed = shared
            .needs
            .values()
            .filter(|it| it.new_text != TextEdit::Unchanged);
        patch.evidence = EditEvidence::gravest(changed.map(|it| &it.for_new_text));
        for (new_text, prefixes) in self.settle(shared, sharing, |needed| needed.new_text.clone()) {
            let pattern = match &new_text {
                TextEdit::Unchanged => entry.written.pattern,
                TextEdit::Becomes(pattern) => pattern,
                TextEdit::Removed => continue,
            };
            if prefixes.is_empty() {
                return None;
            }
            for prefix in prefixes {
                let is_first = patch.instead.is_empty();
                patch
                    .instead
                    .push(layout::respelt(entry, prefix, pattern, is_first));
            }
        }
        Some(patch)
    }

    pub fn patches(&self, sharing: Sharing) -> Result<Patches, Refusal> {
        let mut patches = Patches::new();
        for (&line, shared) in &self.lines {
            let patch = self.patch(shared, sharing);
            patches.insert(line, patch.ok_or_else(|| self.disagreement(shared))?);
        }
        Ok(patches)
    }
}
