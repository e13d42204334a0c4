//! Tells temporaries from the registers through which a function takes or passes a value.
//!
//! The latter are its interface. They are found as liveness is, by walking the code backwards.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{BasicBlock, Graph, Registers, Transfer};
use super::result_type::{ResultType, calling_convention};
use super::{RegisterContext, any_matches};
use crate::scrubber::line;
use crate::target::registers::{Bank, Register};

/// Each temporary, with the lowest register that tuples tie it to.
pub type Temporaries = BTreeMap<Register, Register>;

/// What the temporaries are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Stored tests depend on exactly which registers these are.
    Checks,
    Review,
}

/// The registers of one function that llc could as well have numbered otherwise.
pub fn temporaries<'a>(
    code: &RegisterContext,
    lines: impl Iterator<Item = &'a str>,
    purpose: Goal,
) -> Temporaries {
    let lines: Vec<String> = lines.map(line::squeeze).collect();
    if !has_known_convention(code) || any_matches(&code.model.literal_if, &lines) {
        return Temporaries::new();
    }
    let graph = Graph::parse(code, &lines);
    let roles = Roles {
        drops_unread_updates: purpose == Goal::Review && graph.is_closed(),
        ..Roles::among(&graph.mentioned, code, &lines)
    };
    let interface = interface(&graph, &roles);
    let banks = &code.model.banks;
    let has_unnamed_uses = unnamed_uses(code, &lines);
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

/// For each bank, whether the code may use registers of it that it does not name.
fn unnamed_uses(code: &RegisterContext, lines: &[String]) -> Vec<bool> {
    let has_unnamed_uses = |bank: &Bank| {
        any_matches(&bank.literal_if, lines)
            || (code.native_bits() == 32 && any_matches(&bank.literal_if_32_bit, lines))
    };
    code.model.banks.iter().map(has_unnamed_uses).collect()
}

/// The argument registers that `old` reads, and that `new` can neither read nor hand on.
pub fn dropped_arguments(code: &RegisterContext, old: &[String], new: &[String]) -> Vec<Register> {
    if !has_known_convention(code) || any_matches(&code.model.literal_if, new) {
        return Vec::new();
    }
    let [before, after] = [old, new].map(|lines| Graph::parse(code, lines));
    let roles = Roles::among(&before.mentioned, code, new);
    let [needed, still_needed] = [&before, &after]
        .map(|graph| needs_at_block_starts(graph, &graph.predecessors(), &roles).swap_remove(0));
    let has_unnamed_uses = [old, new].map(|lines| unnamed_uses(code, lines));
    let is_argument = |register: &Register| {
        let bank = &code.model.banks[register.bank];
        bank.arguments.holds(*register) && !bank.fixed.holds(*register)
    };
    let is_in_doubt = |register: &Register| {
        has_unnamed_uses.iter().any(|banks| banks[register.bank])
            || before.pinned.contains(register)
            || after.pinned.contains(register)
            || still_needed.passed.contains(register)
    };
    let unread = needed.read.difference(&still_needed.read).copied();
    unread
        .filter(|it| is_argument(it) && !is_in_doubt(it))
        .collect()
}

/// Whether the model describes how this function takes and returns values.
fn has_known_convention(code: &RegisterContext) -> bool {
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
struct Roles {
    /// What a callee may take.
    arguments: Registers,
    /// What a callee may return.
    call_results: Registers,
    /// What this function may return, given its type.
    own_results: Registers,
    /// Whether an update that nothing reads is meant for no one, like an atomic without a result.
    drops_unread_updates: bool,
}

impl Roles {
    fn among(registers: &Registers, code: &RegisterContext, lines: &[String]) -> Self {
        let convention = Convention::of(code, lines);
        let those = |has_role: &dyn Fn(Register) -> bool| {
            registers
                .iter()
                .copied()
                .filter(|&it| has_role(it))
                .collect()
        };
        Roles {
            arguments: those(&|it| convention.may_pass(it)),
            call_results: those(&|it| code.model.banks[it.bank].results.holds(it)),
            own_results: those(&|it| convention.may_return(it)),
            drops_unread_updates: false,
        }
    }
}

/// Which registers may carry a value out of one function.
pub struct Convention<'a> {
    banks: &'a [Bank],
    /// For each bank, whether a callee may take any of its registers.
    passes_any: Vec<bool>,
    /// For each bank, how many of its result registers the function's result may take.
    result_counts: Vec<u64>,
}

impl<'a> Convention<'a> {
    pub fn of(code: &RegisterContext<'a>, lines: &[String]) -> Self {
        let (banks, result_type) = (&code.model.banks, ResultType::of(code.signature));
        let passes_any = |bank: &Bank| any_matches(&bank.any_argument_if, lines);
        let result_count = |bank| result_type.register_count(bank, code, lines);
        Convention {
            banks,
            passes_any: banks.iter().map(passes_any).collect(),
            result_counts: banks.iter().map(result_count).collect(),
        }
    }

    /// Whether a callee may take it.
    pub fn may_pass(&self, register: Register) -> bool {
        self.passes_any[register.bank] || self.banks[register.bank].arguments.holds(register)
    }

    /// Whether the function's result may be in it. A result fills the registers from the first up.
    pub fn may_return(&self, register: Register) -> bool {
        let results = &self.banks[register.bank].results;
        let first = results.0.first().map_or(0, |&(first, _)| first);
        let position = u64::from(register.number.saturating_sub(first));
        results.holds(register) && position < self.result_counts[register.bank]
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
fn interface(graph: &Graph, roles: &Roles) -> Registers {
    let predecessors = graph.predecessors();
    let needs = needs_at_block_starts(graph, &predecessors, roles);
    let mut interface = Registers::new();
    for block in &graph.blocks {
        let walk = walk_backwards(block, &needs, roles);
        interface.extend(walk.interface);
        if block.is_entry {
            interface.extend(walk.needs.read);
        }
    }
    interface
}

/// What each block needs at its start. Because of loops, blocks are walked until nothing changes.
fn needs_at_block_starts(graph: &Graph, predecessors: &[Vec<usize>], roles: &Roles) -> Vec<Needs> {
    let mut at_starts = vec![Needs::default(); graph.blocks.len()];
    let mut pending: BTreeSet<usize> = (0..graph.blocks.len()).collect();
    while let Some(index) = pending.pop_last() {
        let needs = walk_backwards(&graph.blocks[index], &at_starts, roles).needs;
        if needs != at_starts[index] {
            at_starts[index] = needs;
            pending.extend(&predecessors[index]);
        }
    }
    at_starts
}

/// Carries the needs of a block's successors back to its own start.
fn walk_backwards(block: &BasicBlock, at_starts: &[Needs], roles: &Roles) -> Walk {
    let mut needs = Needs::default();
    for &successor in &block.successors {
        needs.read.extend(&at_starts[successor].read);
        needs.passed.extend(&at_starts[successor].passed);
    }
    let mut interface = Vec::new();
    for instruction in block.instructions.iter().rev() {
        match instruction.transfer {
            Transfer::None => {}
            Transfer::Return => needs.passed.extend(&roles.own_results),
            Transfer::TailCall => needs.passed.extend(&roles.arguments),
            Transfer::Call => {
                interface.extend(needs.read.intersection(&roles.call_results));
                needs.passed.extend(&roles.arguments);
            }
        }
        for written in &instruction.writes {
            let is_passed = needs.passed.remove(written);
            let is_read = needs.read.remove(written);
            // A value that no instruction reads must be meant for someone else.
            let is_dropped = instruction.is_update && roles.drops_unread_updates;
            if is_passed || !(is_read || is_dropped) {
                interface.push(*written);
            }
        }
        needs.read.extend(&instruction.reads);
    }
    Walk { needs, interface }
}
