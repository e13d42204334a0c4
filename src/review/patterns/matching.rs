//! Finds the lines that a change kept, though perhaps renamed or moved.

use std::collections::HashMap;

use super::align::{self, Pair};
use super::flow::{Place, places};
use super::shape::{CodeLine, hash};

pub const OLD: usize = 0;
pub const NEW: usize = 1;

/// The old lines of a block and its new ones.
pub type Sides<'a> = [&'a [CodeLine<'a>]; 2];

/// For each side, some of its lines by number.
pub type LineSets = [Vec<usize>; 2];

/// A key for each line of each side.
pub type Keys = [Vec<u64>; 2];

/// Lines without a partner, between two kept ones.
pub struct Hunk {
    pub lines: LineSets,
    /// Where it starts among the new lines.
    pub at: usize,
}

#[derive(Clone)]
pub struct KeptLines {
    /// For each line of each side, its number on the other.
    partners: [Vec<Option<usize>>; 2],
}

pub fn keys(sides: Sides, key: impl Fn(&CodeLine) -> u64) -> Keys {
    sides.map(|lines| lines.iter().map(&key).collect())
}

impl KeptLines {
    fn empty(sides: Sides) -> Self {
        KeptLines {
            partners: sides.map(|lines| vec![None; lines.len()]),
        }
    }

    /// Diffs the text, then the shapes in its gaps. Equal lines that are left have moved.
    pub fn by_text(sides: Sides) -> Self {
        let texts = keys(sides, |line| hash(line.text));
        let shapes = keys(sides, |line| line.shape);
        let mut matching = KeptLines::empty(sides);
        matching.pair_in_hunks(&texts);
        matching.pair_anywhere(&texts);
        matching.pair_in_hunks(&shapes);
        matching.pair_anywhere(&shapes);
        matching
    }

    /// Pairs the lines that compute the same, whatever their registers and their order.
    pub fn by_inputs(sides: Sides) -> Self {
        let mut matching = KeptLines::empty(sides);
        // An edit alters the deep hash of all that depends on it, but few of the shallow ones.
        for is_deep in [true, false] {
            matching.pair_anywhere(&sides.map(|lines| input_hashes(lines, is_deep)));
        }
        let shapes = keys(sides, |line| line.shape);
        matching.pair_in_hunks(&shapes);
        matching.pair_anywhere(&shapes);
        matching
    }

    pub fn pairs(&self) -> Vec<Pair> {
        let partners = self.partners[OLD].iter().enumerate();
        partners
            .filter_map(|(old, &new)| Some((old, new?)))
            .collect()
    }

    pub fn partner(&self, side: usize, line: usize) -> Option<usize> {
        *self.partners[side].get(line)?
    }

    fn unpaired(&self, side: usize, lines: std::ops::Range<usize>) -> Vec<usize> {
        let is_unpaired = |&line: &usize| self.partners[side][line].is_none();
        lines.filter(is_unpaired).collect()
    }

    pub fn hunks(&self) -> Vec<Hunk> {
        let unmoved = align::longest_ascending(&self.pairs());
        let gaps = align::gaps(&unmoved, self.partners[OLD].len(), self.partners[NEW].len());
        let hunks = gaps.into_iter().map(|(old, new)| Hunk {
            at: new.start,
            lines: [self.unpaired(OLD, old), self.unpaired(NEW, new)],
        });
        hunks.collect()
    }

    pub fn pair_in_hunks(&mut self, keys: &Keys) {
        for hunk in self.hunks() {
            self.pair(&hunk.lines, keys, align::in_order);
        }
    }

    fn pair_anywhere(&mut self, keys: &Keys) {
        let lines = [OLD, NEW].map(|side| self.unpaired(side, 0..keys[side].len()));
        self.pair(&lines, keys, align::in_any_order);
    }

    fn pair(&mut self, lines: &LineSets, keys: &Keys, align: fn(&[u64], &[u64]) -> Vec<Pair>) {
        let [old_keys, new_keys]: Keys =
            [OLD, NEW].map(|side| lines[side].iter().map(|&line| keys[side][line]).collect());
        for (old, new) in align(&old_keys, &new_keys) {
            let (old, new) = (lines[OLD][old], lines[NEW][new]);
            self.partners[OLD][old] = Some(new);
            self.partners[NEW][new] = Some(old);
        }
    }
}

/// Hashes each line's basic block and shape with the lines that it reads from: with their own
/// hashes if `is_deep`, else with their shapes.
fn input_hashes(lines: &[CodeLine], is_deep: bool) -> Vec<u64> {
    let mut values: HashMap<Place, u64> = HashMap::new();
    let mut barriers = 0;
    let mut hashes = Vec::with_capacity(lines.len());
    for line in lines {
        let mut own = hash((barriers, line.shape));
        for token in line.registers().filter(|token| token.is_read) {
            for place in places(token) {
                own = match (values.get(&place), place) {
                    (Some(value), _) => hash((own, value)),
                    (None, Place::Virtual(_)) => own,
                    (None, _) => hash((own, place)),
                };
            }
        }
        let written = line.registers().filter(|token| token.is_written);
        for (index, place) in written.flat_map(places).enumerate() {
            values.insert(place, hash((if is_deep { own } else { line.shape }, index)));
        }
        barriers += usize::from(line.barrier.is_some());
        hashes.push(own);
    }
    hashes
}
