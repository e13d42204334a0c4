//! Checks that names on the two sides map one to one.

use std::collections::{HashMap, HashSet};

use super::align::Pair;
use super::matching::{NEW, OLD, Sides};

#[derive(Default)]
pub struct Renaming<'a> {
    /// From each side to the other.
    names: [HashMap<&'a str, &'a str>; 2],
}

impl<'a> Renaming<'a> {
    /// `None` if either name already stands for another.
    pub fn add(&mut self, old: &'a str, new: &'a str) -> Option<()> {
        let forwards = *self.names[OLD].entry(old).or_insert(new);
        let backwards = *self.names[NEW].entry(new).or_insert(old);
        (forwards == new && backwards == old).then_some(())
    }

    /// A key that a name shares with its counterpart alone.
    pub fn key(&self, side: usize, name: &'a str) -> (&'a str, &'a str) {
        match (side, self.names[side].get(name)) {
            (OLD, Some(new)) => (name, new),
            (_, Some(old)) => (old, name),
            // No pair has it, so it stays what it was, unless a pair took that name.
            (_, None) if !self.names[1 - side].contains_key(name) => (name, name),
            (OLD, None) => (name, ""),
            (_, None) => ("", name),
        }
    }

    pub fn is_identity(&self) -> bool {
        self.names[OLD].iter().all(|(old, new)| old == new)
    }

    /// How the labels of paired lines map, if each branch still goes where it went.
    pub fn of_labels(sides: Sides<'a>, pairs: &[Pair]) -> Option<Self> {
        let mut renaming = Renaming::default();
        let mut paired_definitions = HashSet::new();
        for &(old, new) in pairs {
            let (old, new) = (&sides[OLD][old], &sides[NEW][new]);
            for (old, new) in old.labels().zip(new.labels()) {
                renaming.add(old, new)?;
            }
            paired_definitions.extend(new.defined_label().and(old.defined_label()));
        }
        let defined: [HashSet<&str>; 2] =
            sides.map(|lines| lines.iter().filter_map(|l| l.defined_label()).collect());
        let mut elsewhere = Vec::new();
        for (&old, &new) in &renaming.names[OLD] {
            if !defined[OLD].contains(old) && !defined[NEW].contains(new) {
                elsewhere.push([old, new].map(|name| (family(name), name.len(), name)));
            } else if !paired_definitions.contains(old) {
                return None;
            }
        }
        // A block does not show its pool entries and tables, so they must keep their order.
        elsewhere.sort_unstable();
        let keeps_kind = elsewhere.iter().all(|[old, new]| old.0 == new.0);
        (keeps_kind && elsewhere.is_sorted_by_key(|names| names[NEW])).then_some(renaming)
    }
}

/// `.LCPI` in `.LCPI0_1`.
fn family(label: &str) -> &str {
    label.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_')
}
