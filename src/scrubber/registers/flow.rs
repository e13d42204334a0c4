//! Tells temporaries from the registers through which a function takes or passes a value.
//!
//! The latter are its interface. They are found as liveness is, by walking the code backwards.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{BasicBlock, Graph, Registers, Transfer};
use super::result_type::{ResultType, calling_convention};
use super::{Code, any_matches};
use crate::scrubber::line;
use crate::target::registers::Register;

/// Each temporary, with the lowest register that tuples tie it to.
pub type Temporaries = BTreeMap<Register, Register>;

/// What the temporaries are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Stored tests depend on exactly which registers these are.
    Checks,
    Review,
}

/// The registers of one function that llc could as well have numbered otherwise.
pub fn temporaries<'a>(
    code: &Code,
    lines: impl Iterator<Item = &'a str>,
    purpose: Purpose,
) -> Temporaries {
    let lines: Vec<String> = lines.map(line::squeeze).collect();
    if !has_known_convention(code) || any_matches(&code.model.literal_if, &lines) {
        return Temporaries::new();
    }
    let graph = Graph::parse(code, &lines);
    let convention = Convention {
        drops_unread_updates: purpose == Purpose::Review && graph.is_closed(),
        ..Convention::of(code, &lines, &graph.mentioned)
    };
    let interface = interface(&graph, &convention);
    let banks = &code.model.banks;
    let has_unnamed_uses: Vec<bool> = banks
        .iter()
        .map(|bank| {
            any_matches(&bank.literal_if, &lines)
                || (code.native_bits() == 32 && any_matches(&bank.literal_if_32_bit, &lines))
        })
        .collect();
    let is_literal = |register: &Register| {
        has_unnamed_uses[register.bank]
            || banks[register.bank].fixed.holds(*register)
            || graph.pinned.contains(register)
            || interface.contains(register)
    };

    // Registers that tuples tie together can only move together.
    let mentioned: Vec<Register> = graph.mentioned.iter().copied().collect();
    let mut temporaries = Temporaries::new();
    for group in mentioned.chunk_by(|_, next| graph.tied.contains(next)) {
        if !group.iter().any(is_literal) {
            temporaries.extend(group.iter().map(|&register| (register, group[0])));
        }
    }
    temporaries
}

/// Whether the model describes how this function takes and returns values.
fn has_known_convention(code: &Code) -> bool {
    let Some(known) = &code.model.conventions else {
        return true;
    };
    // A function that llc made up, such as an outlined one, follows no convention.
    let Some(signature) = code.signature else {
        return false;
    };
    calling_convention(signature).is_none_or(|name| known.iter().any(|known| known == name))
}

/// Which of a function's registers the calling convention can give a role.
#[derive(Default)]
struct Convention {
    /// What a callee may take.
    arguments: Registers,
    /// What a callee may return.
    call_results: Registers,
    /// What this function may return, given its type.
    own_results: Registers,
    /// Whether an update that nothing reads is meant for no one, like an atomic without a result.
    drops_unread_updates: bool,
}

impl Convention {
    fn of(code: &Code, lines: &[String], mentioned: &Registers) -> Self {
        let result_type = ResultType::of(code.signature);
        let mut passes_any = Vec::new();
        let mut result_counts = Vec::new();
        for bank in &code.model.banks {
            passes_any.push(any_matches(&bank.any_argument_if, lines));
            result_counts.push(result_type.register_count(bank, code, lines));
        }
        let mut convention = Convention::default();
        for &register in mentioned {
            let bank = &code.model.banks[register.bank];
            if passes_any[register.bank] || bank.arguments.holds(register) {
                convention.arguments.insert(register);
            }
            if bank.results.holds(register) {
                convention.call_results.insert(register);
                // A result fills the bank's result registers from the first one up.
                let first = bank.results.0.first().map_or(0, |&(first, _)| first);
                let position = u64::from(register.number.saturating_sub(first));
                if position < result_counts[register.bank] {
                    convention.own_results.insert(register);
                }
            }
        }
        convention
    }
}

/// What the code after some point still needs.
#[derive(Clone, Default, PartialEq)]
struct Needs {
    /// Read by an instruction.
    read: Registers,
    /// Possibly handed to a callee or the caller.
    passed: Registers,
}

/// What a walk through one block finds.
struct Walk {
    /// At the block's start.
    needs: Needs,
    /// The registers through which the block passes a value on, or takes a call's result.
    interface: Vec<Register>,
}

/// The registers through which a value enters or leaves the function.
fn interface(graph: &Graph, convention: &Convention) -> Registers {
    let predecessors = graph.predecessors();
    let needs = needs_at_block_starts(graph, &predecessors, convention);
    let mut interface = Registers::new();
    for block in &graph.blocks {
        let walk = walk_backwards(block, &needs, convention);
        interface.extend(walk.interface);
        if block.is_entry {
            interface.extend(walk.needs.read);
        }
    }
    interface
}

/// What each block needs at its start. Because of loops, blocks are walked until nothing changes.
fn needs_at_block_starts(
    graph: &Graph,
    predecessors: &[Vec<usize>],
    convention: &Convention,
) -> Vec<Needs> {
    let mut at_starts = vec![Needs::default(); graph.blocks.len()];
    let mut pending: BTreeSet<usize> = (0..graph.blocks.len()).collect();
    while let Some(index) = pending.pop_last() {
        let needs = walk_backwards(&graph.blocks[index], &at_starts, convention).needs;
        if needs != at_starts[index] {
            at_starts[index] = needs;
            pending.extend(&predecessors[index]);
        }
    }
    at_starts
}

/// Carries the needs of a block's successors back to its own start.
fn walk_backwards(block: &BasicBlock, at_starts: &[Needs], convention: &Convention) -> Walk {
    let mut needs = Needs::default();
    for &successor in &block.successors {
        needs.read.extend(&at_starts[successor].read);
        needs.passed.extend(&at_starts[successor].passed);
    }
    let mut interface = Vec::new();
    for instruction in block.instructions.iter().rev() {
        match instruction.transfer {
            Transfer::None => {}
            Transfer::Return => needs.passed.extend(&convention.own_results),
            Transfer::TailCall => needs.passed.extend(&convention.arguments),
            Transfer::Call => {
                interface.extend(needs.read.intersection(&convention.call_results));
                needs.passed.extend(&convention.arguments);
            }
        }
        for written in &instruction.writes {
            let is_passed = needs.passed.remove(written);
            let is_read = needs.read.remove(written);
            // A value that no instruction reads must be meant for someone else.
            let is_dropped = instruction.is_update && convention.drops_unread_updates;
            if is_passed || !(is_read || is_dropped) {
                interface.push(*written);
            }
        }
        needs.read.extend(&instruction.reads);
    }
    Walk { needs, interface }
}
