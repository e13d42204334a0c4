//! Describes how the new operands of an edit follow from its old ones.
//!
//! In `stp x0, x1, [sp, #16]` → `str x0, [sp, #16]`, `str x1, [sp, #24]`, one `str` repeats the
//! first register and the offset, and the other the second register and the offset plus 8.

use super::matching::{NEW, OLD, Sides};
use super::name::renamed_words;
use super::shape::hash;
use super::split::CodeEdit;
use crate::lexer::{CodeToken, TokenClass};

/// An edit with more on one side is left to the reader.
pub const MOST_TOKENS: usize = 256;

/// Tells whether an old register or label is the same as a new one: then both get one number.
/// Its arguments are the side, the line and the token's place in it.
pub type Identify<'a> = &'a dyn Fn(usize, usize, usize) -> OperandId;

#[derive(Clone, Copy, PartialEq, Hash)]
pub struct OperandId {
    pub read: Option<u64>,
    pub written: Option<u64>,
}

/// A token; or one use of it, if it is a register that is both read and written.
#[derive(Clone, Copy)]
struct Item<'a> {
    token: &'a CodeToken<'a>,
    line: usize,
    is_written: bool,
    /// Only registers and labels have one.
    identity: Option<u64>,
}

impl Item<'_> {
    fn is_same_as(&self, other: &Item) -> bool {
        self.token.shape() == other.token.shape()
            && (self.identity, self.is_written) == (other.identity, other.is_written)
    }

    fn number(&self) -> Option<i128> {
        self.token.number()
    }
}

fn items<'a>(edit: &CodeEdit, sides: Sides<'a>, side: usize, identify: Identify) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for &line in &edit.lines[side] {
        for (index, token) in sides[side][line].tokens.iter().enumerate() {
            let item = |is_written, identity| Item {
                token,
                line,
                is_written,
                identity,
            };
            if token.is_register() || token.kind == TokenClass::Label {
                let OperandId { read, written } = identify(side, line, index);
                items.extend(written.map(|_| item(true, written)));
                items.extend(read.map(|_| item(false, read)));
            } else {
                items.push(item(false, None));
            }
        }
    }
    items
}

/// A hash of the wiring. `None` if a second block could not confirm it: operands change places,
/// or one takes the place of another.
pub fn wiring(edit: &CodeEdit, sides: Sides, identify: Identify) -> Option<u64> {
    let [old, new] = [OLD, NEW].map(|side| items(edit, sides, side, identify));
    if renamed_words(edit, sides).is_some() && keeps_operands(&old, &new) {
        // The edit's names say all that it does, wherever in the line the words stand.
        return Some(0);
    }
    if old.len().max(new.len()) > MOST_TOKENS || replaces_operand(&old, &new) {
        return None;
    }
    if edit.as_pair().is_none() {
        // The order of the new lines is checked elsewhere.
        let lines = new.chunk_by(|left, right| left.line == right.line);
        let mut lines: Vec<u64> = lines.map(|line| sources(line, &old, &old)).collect();
        lines.sort_unstable();
        return Some(hash((lines, removed_items(&old, &new))));
    }
    if shared_order(&old, &new) != shared_order(&new, &old) {
        return None;
    }
    // What both lines start or end with is no part of the edit.
    let is_same = |(old, new): &(&Item, &Item)| old.is_same_as(new);
    let start = old.iter().zip(&new).take_while(is_same).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(is_same).count();
    let [removed, added] = [&old, &new].map(|items| &items[start..items.len() - end]);
    let operands_before = old[..start].iter().filter(|item| item.identity.is_some());
    let position = (end > 0).then(|| operands_before.count());
    Some(hash((
        position,
        sources(added, &old, removed),
        removed_items(removed, added),
    )))
}

/// Whether every register and label stays in its place.
fn keeps_operands(old: &[Item], new: &[Item]) -> bool {
    let role = |item: &Item| (item.identity, item.is_written);
    old.iter().map(role).eq(new.iter().map(role))
}

fn has_identity(items: &[Item], wanted: &Item) -> bool {
    items.iter().any(|item| item.identity == wanted.identity)
}

/// Whether one input goes and another comes, or one result does.
fn replaces_operand(old: &[Item], new: &[Item]) -> bool {
    let has_own = |items: &[Item], others: &[Item], is_written: bool| {
        let is_inner = |item: &Item| {
            let same = |other: &Item| other.identity == item.identity && other.line < item.line;
            items.iter().any(|other| other.is_written && same(other))
        };
        let is_passed_on = |item: &Item| {
            let same = |other: &Item| other.identity == item.identity && other.line > item.line;
            items.iter().any(|other| !other.is_written && same(other))
        };
        items.iter().any(|item| {
            item.identity.is_some()
                && item.is_written == is_written
                && !has_identity(others, item)
                && !is_inner(item)
                && !(is_written && is_passed_on(item))
        })
    };
    let is_replaced = |is_written| has_own(old, new, is_written) && has_own(new, old, is_written);
    is_replaced(false) || is_replaced(true)
}

/// The inputs that the other side reads too, in their order.
fn shared_order(items: &[Item], others: &[Item]) -> Vec<u64> {
    let is_read_there = |item: &Item| {
        let mut reads = others.iter().filter(|other| !other.is_written);
        reads.any(|other| other.identity == item.identity)
    };
    let shared = items
        .iter()
        .filter(|item| !item.is_written && is_read_there(item));
    let mut order: Vec<u64> = shared.filter_map(|item| item.identity).collect();
    order.dedup();
    order
}

/// Where each new item comes from. Numbers are told from those of `replaced`.
fn sources(new: &[Item], old: &[Item], replaced: &[Item]) -> u64 {
    let operands: Vec<&Item> = old.iter().filter(|item| item.identity.is_some()).collect();
    let numbers: Vec<i128> = replaced.iter().filter_map(Item::number).collect();
    let mut numbers_seen = 0;
    let mut describe = |item: &Item| {
        if let Some(value) = item.number() {
            // The nth number is told from the nth old one, or from the last.
            let base = numbers.get(numbers_seen).or(numbers.last());
            numbers_seen += 1;
            return hash(value - base.unwrap_or(&0));
        }
        if item.identity.is_none() {
            return hash(item.token.text);
        }
        let find = |is_written: bool| {
            let is_source = |old: &&Item| old.identity == item.identity;
            let mut candidates = operands.iter();
            candidates.position(|old| is_source(old) && old.is_written == is_written)
        };
        let source = find(item.is_written).or_else(|| find(!item.is_written));
        let old_shape = source.map(|source| operands[source].token.shape());
        let shape = item.token.shape();
        let new_class = (old_shape != Some(shape)).then_some((old_shape, shape));
        hash((source, item.is_written, new_class))
    };
    hash(new.iter().map(&mut describe).collect::<Vec<_>>())
}

/// The old items, with the value of each number that no new one is told from.
fn removed_items(old: &[Item], new: &[Item]) -> u64 {
    let new_lines = new.chunk_by(|left, right| left.line == right.line);
    let count_numbers = |line: &[Item]| line.iter().filter_map(Item::number).count();
    let told = new_lines.map(count_numbers).max().unwrap_or(0);
    let numbers: Vec<i128> = old.iter().filter_map(Item::number).collect();
    let base = if told > 0 { numbers[..].first() } else { None };
    let lost = numbers.iter().skip(told);
    let lost: Vec<i128> = lost.map(|value| value - base.unwrap_or(&0)).collect();
    let is_text = |item: &Item| item.identity.is_none() && item.number().is_none();
    let texts = old
        .iter()
        .map(|item| is_text(item).then_some(item.token.text));
    hash((texts.collect::<Vec<_>>(), lost))
}
