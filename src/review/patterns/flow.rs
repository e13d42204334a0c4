//! Follows values through one side of a block.

use std::collections::{HashMap, HashSet};

use super::shape::{Barrier, Line};
use super::token::{Kind, Token};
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

pub fn places<'a>(token: &Token<'a>) -> impl Iterator<Item = Place<'a>> + use<'a> {
    let Token { kind, text, .. } = *token;
    let width = match kind {
        Kind::Register { width, .. } => width,
        _ => 1,
    };
    (0..width).map(move |offset| match kind {
        Kind::Register { first, .. } => Place::Register(Register {
            number: first.number + offset,
            ..first
        }),
        Kind::Virtual => Place::Virtual(text),
        Kind::Unmodelled => Place::Unmodelled,
        _ => Place::Word(text),
    })
}

/// Equal values on the two sides correspond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// What the place held when the basic block began.
    Entry(Place<'a>),
    /// One of the results of a kept line or an edit.
    Result { group: usize, index: usize },
    /// Written there by a line that only this side has.
    Foreign(Place<'a>),
}

/// What a line is to the comparison.
#[derive(Clone)]
pub struct Role {
    /// The kept line or edit that it belongs to; `None` if it is purely added or removed.
    pub group: Option<usize>,
    /// For each place that it writes, which result of its group that is.
    pub results: Vec<usize>,
}

/// What a basic block has written when it ends.
pub struct Exit<'a> {
    pub barrier: Barrier,
    pub values: HashMap<Place<'a>, Value<'a>>,
    /// The places whose last value nothing in the basic block read.
    pub unread: HashSet<Place<'a>>,
}

#[derive(Default)]
pub struct Flow<'a> {
    /// For each line, the values that it reads and writes, each with the index of its token.
    reads: Vec<Vec<(usize, Value<'a>)>>,
    writes: Vec<Vec<(usize, Value<'a>)>>,
    pub exits: Vec<Exit<'a>>,
    /// The last basic block that reads what an earlier one left in a place.
    pub last_inherited: HashMap<Place<'a>, usize>,
}

#[derive(Default)]
struct State<'a> {
    physical: HashMap<Place<'a>, Value<'a>>,
    /// These outlive a basic block.
    virtuals: HashMap<Place<'a>, Value<'a>>,
    unread: HashSet<Place<'a>>,
}

impl<'a> State<'a> {
    fn values(&mut self, place: Place) -> &mut HashMap<Place<'a>, Value<'a>> {
        match place {
            Place::Virtual(_) => &mut self.virtuals,
            _ => &mut self.physical,
        }
    }

    fn exit(&mut self, barrier: Barrier) -> Exit<'a> {
        Exit {
            barrier,
            values: std::mem::take(&mut self.physical),
            unread: std::mem::take(&mut self.unread),
        }
    }
}

impl<'a> Flow<'a> {
    pub fn of(lines: &[Line<'a>], roles: &[Role]) -> Self {
        let mut flow = Flow::default();
        let mut state = State::default();
        for (line, role) in lines.iter().zip(roles) {
            let mut reads = Vec::new();
            for (index, place) in accesses(line, |token| token.is_read) {
                let value = state.values(place).get(&place).copied();
                if value.is_none() && matches!(place, Place::Register(_)) {
                    flow.last_inherited.insert(place, flow.exits.len());
                }
                state.unread.remove(&place);
                reads.push((index, value.unwrap_or(Value::Entry(place))));
            }
            let copied = copied_values(line, role, &reads);
            let mut writes = Vec::new();
            for (nth, (index, place)) in accesses(line, |token| token.is_written).enumerate() {
                let value = match role.group {
                    Some(group) => Value::Result {
                        group,
                        index: role.results[nth],
                    },
                    None => copied.get(nth).copied().unwrap_or(Value::Foreign(place)),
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

    pub fn read_by(&self, line: usize, token: usize) -> impl Iterator<Item = Value<'a>> {
        of_token(&self.reads[line], token)
    }

    pub fn written_by(&self, line: usize, token: usize) -> impl Iterator<Item = Value<'a>> {
        of_token(&self.writes[line], token)
    }
}

fn of_token<'a>(values: &[(usize, Value<'a>)], token: usize) -> impl Iterator<Item = Value<'a>> {
    let start = values.partition_point(|&(index, _)| index < token);
    let own = values[start..].iter().take_while(move |v| v.0 == token);
    own.map(|&(_, value)| value)
}

/// The places of the chosen tokens, each with its token's index.
pub fn accesses<'a>(
    line: &Line<'a>,
    is_chosen: fn(&Token) -> bool,
) -> impl Iterator<Item = (usize, Place<'a>)> {
    let tokens = line.tokens.iter().enumerate();
    let chosen = tokens.filter(move |(_, token)| is_chosen(token));
    chosen.flat_map(|(index, token)| places(token).map(move |place| (index, place)))
}

/// An added or removed copy passes its source's values on.
fn copied_values<'a>(line: &Line, role: &Role, reads: &[(usize, Value<'a>)]) -> Vec<Value<'a>> {
    if role.group.is_some() || line.as_copy().is_none() {
        return Vec::new();
    }
    of_token(reads, line.tokens.len() - 1).collect()
}
