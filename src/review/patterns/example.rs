//! Shows an edit as a hunk of the block's diff.

use super::align;
use super::matching::{LineSets, NEW, OLD};
use super::shape::hash;

/// Stands for lines that are left out between two parts of an edit.
pub const GAP: &str = " …";

const CONTEXT: usize = 2;
/// The changed lines that are shown beside the edit's own, in each direction.
const MOST_NEIGHBOURS: usize = 3;
/// Lines of an edit that are further apart are shown as two hunks.
const WIDEST_GAP: usize = 2 * (CONTEXT + MOST_NEIGHBOURS) + 1;
const MOST_LINES: usize = 24;

/// A unified diff of a whole block.
pub struct BlockDiff<'a> {
    /// Each with its sign: `-`, `+` or a space.
    lines: Vec<(char, &'a str)>,
    /// For each line of each side, its place among `lines`.
    places: [Vec<usize>; 2],
}

impl<'a> BlockDiff<'a> {
    pub fn between(old: &'a [String], new: &'a [String]) -> Self {
        let [old_keys, new_keys] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(hash)));
        let mut diff = BlockDiff {
            lines: Vec::new(),
            places: [Vec::new(), Vec::new()],
        };
        for (in_old, in_new) in align::in_order(&old_keys, &new_keys) {
            diff.add_changed(&old[..in_old], &new[..in_new]);
            diff.add(' ', &old[in_old], &[OLD, NEW]);
        }
        diff.add_changed(old, new);
        diff
    }

    fn add(&mut self, sign: char, text: &'a str, sides: &[usize]) {
        for &side in sides {
            self.places[side].push(self.lines.len());
        }
        self.lines.push((sign, text));
    }

    /// Adds those of these lines that it does not have yet.
    fn add_changed(&mut self, old: &'a [String], new: &'a [String]) {
        for (sign, side, lines) in [('-', OLD, old), ('+', NEW, new)] {
            for line in &lines[self.places[side].len()..] {
                self.add(sign, line, &[side]);
            }
        }
    }

    /// The hunk that holds these lines.
    pub fn around(&self, lines: &LineSets) -> Vec<String> {
        let of_side = |side: usize| lines[side].iter().map(move |&it| self.places[side][it]);
        self.hunks(of_side(OLD).chain(of_side(NEW)).collect())
    }

    /// The hunk with the first removed line and the first added one.
    pub fn first_hunk(&self) -> Vec<String> {
        let first = |sign| self.lines.iter().position(|line| line.0 == sign);
        self.hunks(['-', '+'].into_iter().filter_map(first).collect())
    }

    fn hunks(&self, mut places: Vec<usize>) -> Vec<String> {
        places.sort_unstable();
        let mut shown = Vec::new();
        for near in places.chunk_by(|left, right| right - left <= WIDEST_GAP) {
            let (first, end) = (near[0], near[near.len() - 1] + 1);
            let start = first - reach(self.lines[..first].iter().rev());
            let end = end + reach(self.lines[end..].iter());
            if !shown.is_empty() {
                shown.push(GAP.to_owned());
            }
            let lines = self.lines[start..end].iter().take(MOST_LINES);
            shown.extend(lines.map(|(sign, text)| format!("{sign}{text}")));
        }
        shown.truncate(MOST_LINES);
        shown
    }
}

/// How many of the lines that lead away from an edit are shown: the rest of its hunk, and context.
fn reach<'a>(lines: impl Iterator<Item = &'a (char, &'a str)> + Clone) -> usize {
    let is_changed = |line: &&(char, &str)| line.0 != ' ';
    let changed = lines
        .clone()
        .take(MOST_NEIGHBOURS)
        .take_while(is_changed)
        .count();
    let context = lines.skip(changed).take(CONTEXT);
    changed + context.take_while(|line| !is_changed(line)).count()
}
