//! Follows values through one side of a block.

use std::collections::{HashMap, HashSet};

use super::shape::{Barrier, CodeLine};
use crate::lexer::{CodeToken, TokenClass};
use crate::target::registers::Register;

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place<'a> {
    Register(Register),
    Virtual(&'a str),
    /// Such as `sp`.
    Word(&'a str),
    /// All the registers of a target without a model, since any two may overlap.
    Unmodelled,
}

pub fn places<'a>(token: &CodeToken<'a>) -> impl Iterator<Item = Place<'a>> + use<'a> {
    let CodeToken { kind, text, .. } = *token;
    let width = match kind {
        TokenClass::Register { width, .. } => width,
        _ => 1,
    };
    (0..width).map(move |offset| match kind {
        TokenClass::Register { first, .. } => Place::Register(Register {
            number: first.number + offset,
            ..first
        }),
        TokenClass::Virtual => Place::Virtual(text),
        TokenClass::Unmodelled => Place::Unmodelled,
        _ => Place::Word(text),
    })
}

/// Equal values on the two sides correspond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlowValue<'a> {
    /// What the place held when the basic block began.
    Entry(Place<'a>),
    /// One of the results of a kept line or an edit.
    Result { group: usize, index: usize },
    /// Written there by a line that only this side has.
    Foreign(Place<'a>),
}

/// What a line is to the comparison.
#[derive(Clone)]
pub struct LineRole {
    /// The kept line or edit that it belongs to; `None` if it is purely added or removed.
    pub group: Option<usize>,
    /// For each place that it writes, which result of its group that is.
    pub results: Vec<usize>,
}

/// What a basic block has written when it ends.
pub struct BlockExit<'a> {
    pub barrier: Barrier,
    pub values: HashMap<Place<'a>, FlowValue<'a>>,
    /// The places whose last value nothing in the basic block read.
    pub unread: HashSet<Place<'a>>,
}

#[derive(Default)]
pub struct ValueFlow<'a> {
    /// For each line, the values that it reads and writes, each with the index of its token.
    reads: Vec<Vec<(usize, FlowValue<'a>)>>,
    writes: Vec<Vec<(usize, FlowValue<'a>)>>,
    pub exits: Vec<BlockExit<'a>>,
    /// The last basic block that reads what an earlier one left in a place.
    pub last_inherited: HashMap<Place<'a>, usize>,
}

#[derive(Default)]
struct LiveValues<'a> {
    physical: HashMap<Place<'a>, FlowValue<'a>>,
    /// These outlive a basic block.
    virtuals: HashMap<Place<'a>, FlowValue<'a>>,
    unread: HashSet<Place<'a>>,
}

impl<'a> LiveValues<'a> {
    fn values(&mut self, place: Place) -> &mut HashMap<Place<'a>, FlowValue<'a>> {
        match place {
            Place::Virtual(_) => &mut self.virtuals,
            _ => &mut self.physical,
        }
    }

    fn exit(&mut self, barrier: Barrier) -> BlockExit<'a> {
        BlockExit {
            barrier,
            values: std::mem::take(&mut self.physical),
            unread: std::mem::take(&mut self.unread),
        }
    }
}

impl<'a> ValueFlow<'a> {
    pub fn of(lines: &[CodeLine<'a>], roles: &[LineRole]) -> Self {
        let mut flow = ValueFlow::default();
        let mut state = LiveValues::default();
        for (line, role) in lines.iter().zip(roles) {
            let mut reads = Vec::new();
            for (index, place) in accesses(line, |token| token.is_read) {
                let value = state.values(place).get(&place).copied();
                if value.is_none() && matches!(place, Place::Register(_)) {
                    flow.last_inherited.insert(place, flow.exits.len());
                }
                state.unread.remove(&place);
                reads.push((index, value.unwrap_or(FlowValue::Entry(place))));
            }
            let copied = copied_values(line, role, &reads);
            let mut writes = Vec::new();
            for (nth, (index, place)) in accesses(line, |token| token.is_written).enumerate() {
                let value = match role.group {
                    Some(group) => FlowValue::Result {
                        group,
                        index: role.results[nth],
                    },
                    None => copied
                        .get(nth)
                        .copied()
                        .unwrap_or(FlowValue::Foreign(place)),
                };
                state.values(place).insert(place, value);
                state.unread.insert(place);
                writes.push((index, value));
            }
            flow.reads.push(reads);
            flow.writes.push(writes);
            flow.exits.extend(line.barrier.map(|kind| state.exit(kind)));
        }
        if lines.last().is_some_and(|last| last.barrier.is_none()) {
            flow.exits.push(state.exit(Barrier::Return));
        }
        flow
    }

    pub fn read_by(&self, line: usize, token: usize) -> impl Iterator<Item = FlowValue<'a>> {
        of_token(&self.reads[line], token)
    }

    pub fn written_by(&self, line: usize, token: usize) -> impl Iterator<Item = FlowValue<'a>> {
        of_token(&self.writes[line], token)
    }
}

fn of_token<'a>(
    values: &[(usize, FlowValue<'a>)],
    token: usize,
) -> impl Iterator<Item = FlowValue<'a>> {
    let start = values.partition_point(|&(index, _)| index < token);
    let own = values[start..].iter().take_while(move |v| v.0 == token);
    own.map(|&(_, value)| value)
}

/// The places of the chosen tokens, each with its token's index.
pub fn accesses<'a>(
    line: &CodeLine<'a>,
    is_chosen: fn(&CodeToken) -> bool,
) -> impl Iterator<Item = (usize, Place<'a>)> {
    let tokens = line.tokens.iter().enumerate();
    let chosen = tokens.filter(move |(_, token)| is_chosen(token));
    chosen.flat_map(|(index, token)| places(token).map(move |place| (index, place)))
}

/// An added or removed copy passes its source's values on.
fn copied_values<'a>(
    line: &CodeLine,
    role: &LineRole,
    reads: &[(usize, FlowValue<'a>)],
) -> Vec<FlowValue<'a>> {
    if role.group.is_some() || line.as_copy().is_none() {
        return Vec::new();
    }
    of_token(reads, line.tokens.len() - 1).collect()
}
