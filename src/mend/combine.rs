//! Turns the answers of all RUN lines into one set of new lines.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::Notable;
use super::answer::{Action, Answer};
use super::layout;
use super::listing::{Entry, Listing};
use super::patch::{Patches, Replacement};
use super::refusal::{Reason, Refusal};
use crate::plan::file_check::FileCheck;
use crate::support::ids::LineId;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
enum Fate {
    #[default]
    Stays,
    /// With all that follows the colon.
    Becomes(String),
    Goes,
}

/// What one FileCheck needs of one check.
#[derive(Clone, Default)]
struct Wish {
    inserted: Vec<String>,
    fate: Fate,
    notable: Vec<Notable>,
}

/// A check, and the wishes for it by the index of their FileCheck.
struct Contested<'a> {
    entry: &'a Entry<'a>,
    wishes: BTreeMap<usize, Wish>,
}

/// What to do with a shared check that some RUN lines need changed, and others not.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Change it for all, in case the others pass either way.
    Keep,
    Split,
}

pub struct Wishes<'a> {
    file_checks: Vec<&'a FileCheck>,
    lines: BTreeMap<LineId, Contested<'a>>,
}

impl<'a> Wishes<'a> {
    pub fn new(file_checks: Vec<&'a FileCheck>) -> Self {
        let lines = BTreeMap::new();
        Wishes { file_checks, lines }
    }

    fn wish(&mut self, reader: usize, entry: &'a Entry<'a>) -> &mut Wish {
        let contested = self.lines.entry(entry.line).or_insert_with(|| Contested {
            entry,
            wishes: BTreeMap::new(),
        });
        contested.wishes.entry(reader).or_default()
    }

    /// Takes in an answer of the FileCheck with this index.
    pub fn add(&mut self, reader: usize, listing: &'a Listing<'a>, answer: &Answer) {
        let blanks_count = listing.options.strict_whitespace && listing.options.match_full_lines;
        for change in &answer.changes {
            let entry = &listing.entries[change.entry];
            match &change.action {
                Action::Insert(lines) => self.wish(reader, entry).inserted = lines.clone(),
                Action::Remove => self.wish(reader, entry).fate = Fate::Goes,
                Action::Rewrite { rewrite, .. } => {
                    let wish = self.wish(reader, entry);
                    wish.fate = Fate::Becomes(rewrite.text.clone());
                    wish.notable.clone_from(&rewrite.notable);
                }
                Action::Move(order) => {
                    for (target, &source) in listing.entries[change.entry..].iter().zip(order) {
                        let text = layout::moved(&listing.entries[source], target, blanks_count);
                        self.wish(reader, target).fate = Fate::Becomes(text);
                    }
                }
            }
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
    fn cover(&self, group: &[usize], entry: &Entry) -> Option<Vec<&'a str>> {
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
        contested: &Contested<'a>,
        sharing: Sharing,
        wanted: impl Fn(&Wish) -> T,
    ) -> Vec<(T, Vec<&'a str>)> {
        let entry = contested.entry;
        let mut groups: IndexMap<T, Vec<usize>> = IndexMap::new();
        for reader in self.readers(entry.written.prefix, entry.line) {
            let wish = contested.wishes.get(&reader).map(&wanted);
            groups
                .entry(wish.unwrap_or_default())
                .or_default()
                .push(reader);
        }
        if sharing == Sharing::Keep && groups.len() == 2 {
            groups.shift_remove(&T::default());
        }
        if groups.len() == 1 {
            let shared = |wish| (wish, vec![entry.written.prefix]);
            return groups.into_keys().map(shared).collect();
        }
        let mut settled = Vec::new();
        for (wish, group) in groups {
            let cover = self.cover(&group, entry).unwrap_or_default();
            settled.push((wish, cover));
        }
        settled
    }

    fn disagreement(&self, contested: &Contested) -> Refusal {
        let entry = contested.entry;
        let message = format!(
            "the RUN lines that share `{}` now need different checks here, \
             and none of their prefixes tell them apart",
            entry.written.prefix
        );
        let first = contested.wishes.first_key_value();
        let nearest = first.and_then(|(_, wish)| match &wish.fate {
            Fate::Becomes(text) => Some(text.trim_ascii().to_owned()),
            _ => wish.inserted.first().cloned(),
        });
        let refusal = Refusal::new(Reason::RunLinesDisagree, entry.line, message);
        let reader = first.map_or(0, |(&reader, _)| reader);
        refusal.near(nearest).under(self.file_checks[reader])
    }

    /// The new lines for one check, or none if its readers' prefixes cannot tell them apart.
    fn patch(&self, contested: &Contested<'a>, sharing: Sharing) -> Option<Replacement> {
        let entry = contested.entry;
        let mut patch = Replacement::default();
        for (texts, prefixes) in self.settle(contested, sharing, |wish| wish.inserted.clone()) {
            if prefixes.is_empty() && !texts.is_empty() {
                return None;
            }
            for prefix in prefixes {
                let spelt = texts
                    .iter()
                    .map(|text| layout::inserted(entry, prefix, text));
                patch.before.extend(spelt);
            }
        }
        for (fate, prefixes) in self.settle(contested, sharing, |wish| wish.fate.clone()) {
            let pattern = match &fate {
                Fate::Stays => entry.written.pattern,
                Fate::Becomes(pattern) => pattern,
                Fate::Goes => continue,
            };
            if prefixes.is_empty() {
                return None;
            }
            for prefix in prefixes {
                let is_first = patch.instead.is_empty();
                if is_first && let Some(wish) = contested.wishes.values().find(|it| it.fate == fate)
                {
                    patch.notable.clone_from(&wish.notable);
                }
                patch
                    .instead
                    .push(layout::respelt(entry, prefix, pattern, is_first));
            }
        }
        Some(patch)
    }

    pub fn patches(&self, sharing: Sharing) -> Result<Patches, Refusal> {
        let mut patches = Patches::new();
        for (&line, contested) in &self.lines {
            let patch = self.patch(contested, sharing);
            patches.insert(line, patch.ok_or_else(|| self.disagreement(contested))?);
        }
        Ok(patches)
    }
}
