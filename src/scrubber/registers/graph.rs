//! Reads a function's code as basic blocks of instructions that read and write registers.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::RegisterContext;
use crate::scrubber::line::{self, InlineAsm};
use crate::target::matches;
use crate::target::registers::{Register, RegisterModel};

pub type Registers = BTreeSet<Register>;

/// How an instruction hands control to another function.
#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    None,
    Call,
    TailCall,
    Return,
}

pub struct Instruction {
    pub reads: Vec<Register>,
    pub writes: Vec<Register>,
    pub transfer: Transfer,
    /// Whether the model says that its results are inputs too.
    pub is_update: bool,
}

#[derive(Default)]
pub struct BasicBlock {
    pub instructions: Vec<Instruction>,
    /// The indices of the blocks that can run next.
    pub successors: Vec<usize>,
    /// The entry, or a block reached in a way that the text does not show, like a landing pad.
    pub is_entry: bool,
}

/// A function's control flow.
#[derive(Default)]
pub struct Graph {
    /// In the order of the code, so the first is the entry.
    pub blocks: Vec<BasicBlock>,
    /// Every register that an instruction names.
    pub mentioned: Registers,
    /// Registers that a tuple ties to the one below: `v5` in `v[4:5]`.
    pub tied: Registers,
    /// Registers in inline assembly, directives and instructions whose use of them is unknown.
    pub pinned: Registers,
}

impl Graph {
    /// Reads one function's lines, whose blanks are squeezed.
    pub fn parse(code: &RegisterContext, lines: &[String]) -> Self {
        let model = code.model;
        let labels: HashSet<&str> = lines
            .iter()
            .filter_map(|line| bare(code, line).strip_suffix(':'))
            .collect();
        let mut graph = Graph::default();
        graph.blocks.push(BasicBlock::default());
        let mut block_of_label = HashMap::new();
        // A branch can name a label further down, so its edge is added at the end.
        let mut branches = Vec::new();
        let mut indirect_jumps = Vec::new();
        // The blocks that end by turning lanes off, innermost last.
        let mut open_masks: Vec<usize> = Vec::new();
        let mut inline_asm = InlineAsm::default();

        for line in lines {
            let text = bare(code, line);
            let is_inline_asm = inline_asm.holds(line);
            let current = graph.blocks.len() - 1;
            if let Some(label) = text.strip_suffix(':') {
                block_of_label.insert(label, current + 1);
                graph.start_block(true);
                continue;
            }
            if is_inline_asm {
                graph.pin(model, line);
            } else if !line::is_instruction(text) {
                graph.pin(model, text);
            }
            // The whole line counts, since AMDGPU marks a shader's return with a comment.
            let is_return = matches(&model.returns, line);
            if text.is_empty() && !is_return {
                continue;
            }

            let destination = text.split([' ', ',']).find(|word| labels.contains(word));
            let transfer = if is_return {
                Transfer::Return
            } else if matches(&model.calls, text) {
                Transfer::Call
            } else if destination.is_none() && matches(&model.tail_calls, text) {
                Transfer::TailCall
            } else {
                Transfer::None
            };
            graph.add_instruction(model, text, transfer);

            if let Some(label) = destination {
                branches.push((current, label));
            }
            if transfer == Transfer::TailCall {
                if model.is_strict() && !model.mentions(text).is_empty() {
                    indirect_jumps.push(current);
                }
                // An indirect jump may also go through a table, to the blocks that follow it.
                graph.start_block(true);
            } else if transfer == Transfer::Return || matches(&model.jumps, text) {
                graph.start_block(false);
            } else if destination.is_some() {
                graph.start_block(true);
            } else if matches(&model.masks, text) {
                open_masks.push(current);
                graph.start_block(true);
            } else if matches(&model.unmasks, text)
                && let Some(masked_at) = open_masks.pop()
            {
                // The lanes that were off have skipped the code in between.
                graph.blocks[masked_at].successors.push(current + 1);
                graph.start_block(true);
            }
        }
        for (block, label) in branches {
            graph.blocks[block]
                .successors
                .extend(block_of_label.get(label));
        }
        for (index, predecessors) in graph.predecessors().iter().enumerate() {
            graph.blocks[index].is_entry = predecessors.is_empty();
        }
        graph.connect_all(&indirect_jumps, block_of_label.into_values().collect());
        graph
    }

    /// Lets each of `sources` jump to each of `targets`. An empty block between them keeps the
    /// number of edges linear.
    fn connect_all(&mut self, sources: &[usize], targets: Vec<usize>) {
        let hub = self.blocks.len();
        for &source in sources {
            self.blocks[source].successors.push(hub);
        }
        self.blocks.push(BasicBlock {
            successors: targets,
            ..BasicBlock::default()
        });
    }

    /// Whether it neither calls nor returns, like a GPU's kernel, so that it hands on no register.
    pub fn is_closed(&self) -> bool {
        let mut instructions = self.blocks.iter().flat_map(|block| &block.instructions);
        instructions.all(|instruction| instruction.transfer == Transfer::None)
    }

    /// For each block, the indices of those that can run before it.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            for &successor in &block.successors {
                predecessors[successor].push(index);
            }
        }
        predecessors
    }

    /// Ends the current block. `falls_through` says whether the new one can run after it.
    fn start_block(&mut self, falls_through: bool) {
        let next = self.blocks.len();
        if falls_through {
            self.blocks[next - 1].successors.push(next);
        }
        self.blocks.push(BasicBlock::default());
    }

    /// Keeps every register in `text` literal.
    fn pin(&mut self, model: &RegisterModel, text: &str) {
        for mention in model.mentions(text) {
            self.pinned.extend(mention.registers());
        }
    }

    /// Adds an instruction to the current block.
    fn add_instruction(&mut self, model: &RegisterModel, text: &str, transfer: Transfer) {
        let mut reads = Vec::new();
        let mut writes = Vec::new();
        // AMDGPU issues two operations on one line.
        for operation in text.split(" :: ") {
            let results = match transfer {
                Transfer::None => model.results(operation),
                _ => Some(0..0),
            };
            if results.is_none() {
                self.pin(model, operation);
            }
            let results = results.unwrap_or_default();
            let results_text =
                end_of_operands(operation, results.start)..end_of_operands(operation, results.end);
            let reads_results = matches(&model.updates, operation);
            for mention in model.mentions(operation) {
                self.mentioned.extend(mention.registers());
                self.tied.extend(mention.registers().skip(1));
                let is_result = results_text.contains(&mention.start);
                if is_result {
                    writes.extend(mention.registers());
                }
                if !is_result || reads_results {
                    reads.extend(mention.registers());
                }
            }
        }
        let current = self.blocks.len() - 1;
        self.blocks[current].instructions.push(Instruction {
            reads,
            writes,
            transfer,
            is_update: matches(&model.updates, text),
        });
    }
}

/// A line without its comment and the blanks around it.
fn bare<'l>(code: &RegisterContext, line: &'l str) -> &'l str {
    line::split_comment(line, code.comment).0.trim_ascii()
}

/// The offset at which the first `count` operands end. A leading list, `{ v0, v1 }`, is one.
fn end_of_operands(operation: &str, count: usize) -> usize {
    if count == 0 {
        return 0;
    }
    let up_to_comma = operation.split(',').next().unwrap_or(operation);
    let list_end = if up_to_comma.contains('{') {
        operation.find('}').unwrap_or(0)
    } else {
        0
    };
    match operation[list_end..].match_indices(',').nth(count - 1) {
        Some((comma, _)) => list_end + comma,
        None => operation.len(),
    }
}
