//! Splits the lines that a change did not keep into edits.

use std::cmp::Reverse;

use super::align;
use super::matching::{KeptLines, Keys, LineSets, NEW, OLD, Sides};
use super::name::Opcodes;
use super::shape::{CodeLine, hash};
use crate::lexer::{CodeToken, TokenClass};

/// How many changed lines away a lone line looks for its edit, in each direction.
const REACH: usize = 16;

/// Old lines and the new ones that stand in their place.
pub struct CodeEdit {
    pub lines: LineSets,
    /// Where its hunk starts among the new lines.
    pub at: usize,
}

impl CodeEdit {
    /// Whether it only adds or only removes. It then has one line.
    pub fn is_pure(&self) -> bool {
        self.lines.iter().any(Vec::is_empty)
    }

    pub fn as_pair(&self) -> Option<align::Pair> {
        match (&self.lines[OLD][..], &self.lines[NEW][..]) {
            (&[old], &[new]) => Some((old, new)),
            _ => None,
        }
    }
}

/// A line that was not kept.
#[derive(Clone, Copy)]
struct Changed {
    line: usize,
    /// Where its hunk starts among the new lines, which also tells hunks apart.
    at: usize,
    /// About where it would be among the new lines.
    position: usize,
    edit: Option<usize>,
}

struct Splitter<'a> {
    sides: Sides<'a>,
    opcodes: Keys,
    /// In the order of the lines.
    changed: [Vec<Changed>; 2],
    edits: usize,
}

pub fn split(sides: Sides, kept: &KeptLines, opcodes: &Opcodes) -> Vec<CodeEdit> {
    let mut changed = [Vec::new(), Vec::new()];
    for hunk in kept.hunks() {
        for side in [OLD, NEW] {
            let lines = hunk.lines[side].iter().enumerate();
            changed[side].extend(lines.map(|(offset, &line)| Changed {
                line,
                at: hunk.at,
                position: hunk.at + offset,
                edit: None,
            }));
        }
    }
    let opcodes = changed_keys(sides, &changed, |line| hash(opcodes.of(line)));
    let mut splitter = Splitter {
        sides,
        opcodes,
        changed,
        edits: 0,
    };
    splitter.pair_one_to_one(kept);
    splitter.attach_lone_lines(NEW);
    splitter.attach_lone_lines(OLD);
    splitter.pair_distant_lines();
    splitter.join_rest_of_hunks();
    splitter.finish()
}

/// Kept lines get no key, since nothing asks for it.
fn changed_keys(sides: Sides, changed: &[Vec<Changed>; 2], key: impl Fn(&CodeLine) -> u64) -> Keys {
    [OLD, NEW].map(|side| {
        let mut keys = vec![0; sides[side].len()];
        for changed in &changed[side] {
            keys[changed.line] = key(&sides[side][changed.line]);
        }
        keys
    })
}

/// `add a0, a0, a1` has the same registers as `c.add a0, a1`.
fn register_key(line: &CodeLine) -> u64 {
    let mut names: Vec<&str> = line.registers().map(|token| token.text).collect();
    names.dedup();
    hash((names, line.barrier.is_some(), line.text.starts_with('.')))
}

/// Whether the line names this register, in any of its widths, or has this word.
fn mentions(line: &CodeLine, wanted: &CodeToken) -> bool {
    line.tokens.iter().any(|token| match wanted.kind {
        TokenClass::Register { .. } => token.kind == wanted.kind,
        _ => token.text == wanted.text,
    })
}

impl Splitter<'_> {
    fn new_edit(&mut self) -> Option<usize> {
        self.edits += 1;
        Some(self.edits - 1)
    }

    fn join(&mut self, old: usize, new: usize) {
        let edit = self.new_edit();
        self.changed[OLD][old].edit = edit;
        self.changed[NEW][new].edit = edit;
    }

    /// Pairs the lines of a hunk that have the same registers, or else the same opcode.
    fn pair_one_to_one(&mut self, kept: &KeptLines) {
        let mut paired = kept.clone();
        paired.pair_in_hunks(&changed_keys(self.sides, &self.changed, register_key));
        paired.pair_in_hunks(&self.opcodes);
        for old in 0..self.changed[OLD].len() {
            if let Some(line) = paired.partner(OLD, self.changed[OLD][old].line) {
                let new = self.changed[NEW].partition_point(|changed| changed.line < line);
                self.join(old, new);
            }
        }
    }

    /// Puts each lone line with the nearby line of the other side that has most of its operands.
    fn attach_lone_lines(&mut self, side: usize) {
        let other = 1 - side;
        let mut opcodes_in_edits = vec![None; self.edits];
        for changed in &self.changed[side] {
            if let Some(edit) = changed.edit {
                opcodes_in_edits[edit] = Some(self.opcodes[side][changed.line]);
            }
        }
        for index in 0..self.changed[side].len() {
            let lone = self.changed[side][index];
            if lone.edit.is_some() {
                continue;
            }
            // A finished edit takes only more of what it has: a second `str` for an `stp`.
            let opcode = self.opcodes[side][lone.line];
            let is_open = |partner: &Changed| match partner
                .edit
                .and_then(|e| opcodes_in_edits.get(e))
            {
                Some(&has) => has == Some(opcode) && self.opcodes[other][partner.line] != opcode,
                None => true,
            };
            let partners = &self.changed[other];
            let middle = partners.partition_point(|partner| partner.position < lone.position);
            let nearby = middle.saturating_sub(REACH)..partners.len().min(middle + REACH);
            let best = nearby
                .filter(|&partner| is_open(&partners[partner]))
                .filter_map(|partner| {
                    Some((self.affinity(side, &lone, &partners[partner])?, partner))
                })
                .max();
            if let Some((_, partner)) = best {
                let edit = self.changed[other][partner]
                    .edit
                    .or_else(|| self.new_edit());
                self.changed[other][partner].edit = edit;
                self.changed[side][index].edit = edit;
            }
        }
    }

    /// How well two lines go together, if at all.
    fn affinity(&self, side: usize, lone: &Changed, partner: &Changed) -> Option<impl Ord + use<>> {
        let line = &self.sides[side][lone.line];
        let partner_line = &self.sides[1 - side][partner.line];
        if line.tokens.len().max(partner_line.tokens.len()) > super::wiring::MOST_TOKENS {
            return None;
        }
        let is_shared = |token: &&CodeToken| mentions(partner_line, token);
        let shared = line.registers().filter(is_shared).count();
        let has_all = shared == line.registers().count();
        let words = line
            .tokens
            .iter()
            .filter(|token| token.kind == TokenClass::Word);
        let shared_words = words.filter(is_shared).count();
        let is_related =
            (shared > 0 && (has_all || lone.at == partner.at)) || (has_all && shared_words > 1);
        let distance = last_number(line).abs_diff(last_number(partner_line));
        let lines_apart = lone.position.abs_diff(partner.position);
        // Offsets of one pair of accesses are at most a register's size apart.
        let rank = (shared + shared_words, distance <= 16, Reverse(lines_apart));
        is_related.then_some(rank)
    }

    fn lone_lines(&self, side: usize) -> Vec<usize> {
        let indices = 0..self.changed[side].len();
        indices
            .filter(|&index| self.changed[side][index].edit.is_none())
            .collect()
    }

    /// A line that moved and changed must not pass for a removal and an addition, whose
    /// operands nothing checks.
    fn pair_distant_lines(&mut self) {
        let lone = [OLD, NEW].map(|side| self.lone_lines(side));
        let [old_keys, new_keys]: Keys = [OLD, NEW].map(|side| {
            let opcode = |&index: &usize| self.opcodes[side][self.changed[side][index].line];
            lone[side].iter().map(opcode).collect()
        });
        for (old, new) in align::in_any_order(&old_keys, &new_keys) {
            self.join(lone[OLD][old], lone[NEW][new]);
        }
    }

    /// What is left of a hunk is one edit, if both sides have some of it.
    fn join_rest_of_hunks(&mut self) {
        let mut lone: Vec<(usize, usize, usize)> = Vec::new();
        for side in [OLD, NEW] {
            let lines = self.lone_lines(side).into_iter();
            lone.extend(lines.map(|index| (self.changed[side][index].at, side, index)));
        }
        lone.sort_unstable();
        for hunk in lone.chunk_by(|left, right| left.0 == right.0) {
            let has_both_sides = hunk[0].1 != hunk[hunk.len() - 1].1;
            let shared = has_both_sides.then(|| self.new_edit()).flatten();
            for &(_, side, index) in hunk {
                self.changed[side][index].edit = shared.or_else(|| self.new_edit());
            }
        }
    }

    fn finish(self) -> Vec<CodeEdit> {
        let empty = |_| CodeEdit {
            lines: [Vec::new(), Vec::new()],
            at: 0,
        };
        let mut edits: Vec<CodeEdit> = (0..self.edits).map(empty).collect();
        for side in [OLD, NEW] {
            for changed in &self.changed[side] {
                if let Some(edit) = changed.edit {
                    edits[edit].lines[side].push(changed.line);
                    edits[edit].at = changed.at;
                }
            }
        }
        edits.sort_by_key(|edit| edit.at);
        edits
    }
}

/// The offset of a memory access, for one. A missing number is 0.
fn last_number(line: &CodeLine) -> i128 {
    line.tokens
        .iter()
        .rev()
        .find_map(CodeToken::number)
        .unwrap_or(0)
}
