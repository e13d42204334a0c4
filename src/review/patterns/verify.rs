//! Checks that a block holds nothing but its edits.

use std::collections::HashMap;

use super::Standing;
use super::align::Pair;
use super::flow::{FlowValue, LineRole, Place, ValueFlow, accesses};
use super::matching::{NEW, OLD, Sides};
use super::renaming::Renaming;
use super::shape::{Barrier, hash, may_loop};
use super::split::CodeEdit;
use super::wiring::{OperandId, wiring};
use crate::lexer::{CodeToken, TokenClass};
use crate::scrubber::registers::Convention;

/// Gives the calling convention, if the target's registers have a model.
type LazyConvention<'a> = &'a dyn Fn() -> Option<&'a Convention<'a>>;

pub struct Proof {
    /// One of those that are explained.
    pub standing: Standing,
    /// For each edit, what must also occur in a second block.
    pub wirings: Vec<u64>,
    pub renames_labels: bool,
}

struct Verifier<'a> {
    sides: Sides<'a>,
    kept: &'a [Pair],
    edits: &'a [CodeEdit],
    /// For each line, the kept pair or the edit that both sides have it in.
    groups: [Vec<Option<usize>>; 2],
    labels: Renaming<'a>,
}

pub fn verify(
    sides: Sides,
    kept: &[Pair],
    edits: &[CodeEdit],
    convention: LazyConvention,
) -> Option<Proof> {
    let one_to_one = edits.iter().filter_map(CodeEdit::as_pair);
    let pairs: Vec<Pair> = kept.iter().copied().chain(one_to_one).collect();
    let verifier = Verifier {
        sides,
        kept,
        edits,
        groups: groups(sides, kept, edits),
        labels: Renaming::of_labels(sides, &pairs)?,
    };
    let (standing, wirings) = verifier
        .by_names()
        .or_else(|| verifier.by_flow(convention))?;
    Some(Proof {
        standing,
        wirings,
        renames_labels: !verifier.labels.is_identity(),
    })
}

fn groups(sides: Sides, kept: &[Pair], edits: &[CodeEdit]) -> [Vec<Option<usize>>; 2] {
    let mut groups = sides.map(|lines| vec![None; lines.len()]);
    for (group, &(old, new)) in kept.iter().enumerate() {
        groups[OLD][old] = Some(group);
        groups[NEW][new] = Some(group);
    }
    for (index, edit) in edits.iter().enumerate().filter(|(_, e)| !e.is_pure()) {
        for side in [OLD, NEW] {
            for &line in &edit.lines[side] {
                groups[side][line] = Some(kept.len() + index);
            }
        }
    }
    groups
}

/// Both sides of an added or removed line's result agree, if it is in one place.
fn correspond(values: [FlowValue; 2], is_same_place: bool) -> bool {
    let is_foreign = values.iter().any(|v| matches!(v, FlowValue::Foreign(_)));
    values[OLD] == values[NEW] || (is_foreign && is_same_place)
}

impl<'a> Verifier<'a> {
    fn kept_tokens(&self) -> impl Iterator<Item = (Pair, usize, &CodeToken<'a>, &CodeToken<'a>)> {
        self.kept.iter().flat_map(|&(old, new)| {
            let tokens = self.sides[OLD][old].tokens.iter();
            let tokens = tokens.zip(&self.sides[NEW][new].tokens).enumerate();
            tokens.map(move |(index, (before, after))| ((old, new), index, before, after))
        })
    }

    fn keeps_order(&self) -> bool {
        let [old, new] = self.groups.each_ref().map(|groups| {
            let mut order: Vec<usize> = groups.iter().flatten().copied().collect();
            order.dedup();
            order
        });
        old == new
    }

    /// A label, or a register that is known by its name alone.
    fn identity_by_name(&self, side: usize, token: &CodeToken<'a>) -> OperandId {
        let name = match token.kind {
            TokenClass::Label => hash(self.labels.key(side, token.text)),
            TokenClass::Register { first, .. } => hash(first),
            _ => hash(token.text),
        };
        OperandId {
            read: (token.is_read || !token.is_written).then_some(name),
            written: token.is_written.then_some(name),
        }
    }

    fn wirings(&self, identify: super::wiring::Identify) -> Option<Vec<u64>> {
        let of_edit = |edit: &CodeEdit| match edit.is_pure() {
            true => Some(0),
            false => wiring(edit, self.sides, identify),
        };
        self.edits.iter().map(of_edit).collect()
    }

    /// The kept lines have the same registers, in the same order.
    fn by_names(&self) -> Option<(Standing, Vec<u64>)> {
        let mut registers = self
            .kept_tokens()
            .filter(|(_, _, old, _)| old.is_register());
        if !self.keeps_order() || registers.any(|(_, _, old, new)| old.text != new.text) {
            return None;
        }
        let wirings = self.wirings(&|side, line, index| {
            self.identity_by_name(side, &self.sides[side][line].tokens[index])
        })?;
        Some((Standing::Exact, wirings))
    }

    /// Each operand reads the value that corresponds to its old one.
    fn by_flow(&self, convention: LazyConvention) -> Option<(Standing, Vec<u64>)> {
        if !self.keeps_basic_blocks() {
            return None;
        }
        let roles = self.roles();
        let flows = [OLD, NEW].map(|side| ValueFlow::of(self.sides[side], &roles[side]));
        let virtuals = self.check_kept_lines(&flows)?;
        self.check_exits(&flows, convention)?;
        let wirings = self.wirings(&|side, line, index| {
            let token = &self.sides[side][line].tokens[index];
            let is_followed = token.is_read || token.is_written;
            if !is_followed || token.kind == TokenClass::Unmodelled {
                return self.identity_by_name(side, token);
            }
            let key = |value| match value {
                FlowValue::Entry(Place::Virtual(name)) => hash(virtuals.key(side, name)),
                _ => hash(value),
            };
            let fold = |all, value| hash((all, value));
            let read = flows[side].read_by(line, index).map(key).reduce(fold);
            let written = flows[side].written_by(line, index).map(key).reduce(fold);
            OperandId { read, written }
        })?;
        let standing = match self.keeps_order() {
            true => Standing::Renamed,
            false => Standing::Reordered,
        };
        Some((standing, wirings))
    }

    /// Both sides have the same labels, branches and calls, and no line crosses one.
    fn keeps_basic_blocks(&self) -> bool {
        let mut homes = HashMap::new();
        let mut barriers = [Vec::new(), Vec::new()];
        for side in [OLD, NEW] {
            for (line, &group) in self.sides[side].iter().zip(&self.groups[side]) {
                let home = barriers[side].len();
                if group.is_some() && *homes.entry(group).or_insert(home) != home {
                    return false;
                }
                barriers[side].extend(line.barrier.map(|_| group));
            }
        }
        barriers[OLD] == barriers[NEW] && !barriers[OLD].contains(&None)
    }

    /// Numbers the results of each group. In an edit of several lines, a new result is the old
    /// one that has its place; otherwise they correspond in order.
    fn roles(&self) -> [Vec<LineRole>; 2] {
        let written = |side: usize, line: usize| {
            accesses(&self.sides[side][line], |token| token.is_written).map(|(_, place)| place)
        };
        let mut roles: [Vec<LineRole>; 2] = [OLD, NEW].map(|side| {
            let role = |(line, &group)| LineRole {
                group,
                results: (0..written(side, line).count()).collect(),
            };
            self.groups[side].iter().enumerate().map(role).collect()
        });
        let is_larger = |edit: &&CodeEdit| !edit.is_pure() && edit.as_pair().is_none();
        for edit in self.edits.iter().filter(is_larger) {
            let mut numbers: HashMap<(Place, usize), usize> = HashMap::new();
            for side in [OLD, NEW] {
                // A place's last values correspond, so count its writes from the end.
                let mut later_writes: HashMap<Place, usize> = HashMap::new();
                for &line in edit.lines[side].iter().rev() {
                    let number = |place| {
                        let later = later_writes.entry(place).or_insert(0);
                        *later += 1;
                        let next = numbers.len();
                        *numbers.entry((place, *later)).or_insert(next)
                    };
                    roles[side][line].results = written(side, line).map(number).collect();
                }
            }
        }
        roles
    }

    /// Returns how the virtual registers map.
    fn check_kept_lines(&self, flows: &[ValueFlow<'a>; 2]) -> Option<Renaming<'a>> {
        let copies = [OLD, NEW].map(|side| self.virtual_copies(side));
        let mut virtuals = Renaming::default();
        for ((old_line, new_line), index, old, new) in self.kept_tokens() {
            let is_same_place = old.text == new.text;
            let is_pinned = old.is_register() && (old.is_pinned || new.is_pinned);
            let has_same_role = (old.is_read, old.is_written) == (new.is_read, new.is_written);
            if (is_pinned && !is_same_place) || !has_same_role {
                return None;
            }
            if old.kind == TokenClass::Virtual {
                let original = |side: usize, name| *copies[side].get(name).unwrap_or(&name);
                virtuals.add(original(OLD, old.text), original(NEW, new.text))?;
            }
            let old_values = flows[OLD].read_by(old_line, index);
            for (before, after) in old_values.zip(flows[NEW].read_by(new_line, index)) {
                let is_unset = |value| matches!(value, FlowValue::Entry(Place::Virtual(_)));
                let are_both_unset = is_unset(before) && is_unset(after);
                if !are_both_unset && !correspond([before, after], is_same_place) {
                    return None;
                }
            }
        }
        Some(virtuals)
    }

    /// For the result of each copy that only this side has, the register that it started from.
    fn virtual_copies(&self, side: usize) -> HashMap<&'a str, &'a str> {
        let mut copies = HashMap::new();
        let lines = self.sides[side].iter().zip(&self.groups[side]);
        let lone = lines.filter(|(_, group)| group.is_none());
        for (result, source) in lone.filter_map(|(line, _)| line.as_copy()) {
            let original = *copies.get(source.text).unwrap_or(&source.text);
            copies.insert(result.text, original);
        }
        copies
    }

    /// A value that may leave its basic block keeps its register.
    fn check_exits(&self, flows: &[ValueFlow; 2], convention: LazyConvention) -> Option<()> {
        let has_calls = flows[OLD].exits.iter().any(|e| e.barrier == Barrier::Call);
        let has_loops = self.sides.iter().any(|lines| may_loop(lines));
        for (index, (old, new)) in flows[OLD].exits.iter().zip(&flows[NEW].exits).enumerate() {
            let may_leave = |place: &Place| {
                let Place::Register(register) = *place else {
                    return true;
                };
                let is_inherited = flows.iter().any(|flow| {
                    let last = flow.last_inherited.get(place);
                    last.is_some_and(|&last| last > index || (has_loops && last > 0))
                });
                let may_return = || convention().is_none_or(|it| it.may_return(register));
                let is_passed = match old.barrier {
                    Barrier::End => false,
                    Barrier::Return => may_return(),
                    Barrier::Call | Barrier::Edge => {
                        is_inherited
                            || may_return()
                            || (has_calls && convention().is_none_or(|it| it.may_pass(register)))
                    }
                };
                // A value that nothing reads must be meant for someone else.
                is_passed || old.unread.contains(place) || new.unread.contains(place)
            };
            for place in old.values.keys().chain(new.values.keys()) {
                let value = |values: &HashMap<_, _>| values.get(place).copied();
                let values = [&old.values, &new.values]
                    .map(|values| value(values).unwrap_or(FlowValue::Entry(*place)));
                if !correspond(values, true) && may_leave(place) {
                    return None;
                }
            }
        }
        Some(())
    }
}
