//! Tells temporaries from the registers through which a function takes or passes a value.
//!
//! Every doubt leaves a register literal, which can only make a check stricter.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Code;
use super::result_type::ResultType;
use crate::scrubber::line::{self, InlineAsm};
use crate::target::matches;
use crate::target::registers::Register;

type Set = BTreeSet<Register>;

#[derive(Clone, Copy, PartialEq)]
enum Transfer {
    None,
    Call,
    TailCall,
    Return,
}

struct Instruction {
    reads: Vec<Register>,
    writes: Vec<Register>,
    transfer: Transfer,
}

#[derive(Default)]
struct BasicBlock {
    instructions: Vec<Instruction>,
    successors: Vec<usize>,
}

/// What the code after some point still needs.
#[derive(Clone, Default, PartialEq)]
struct Needs {
    /// Read by an instruction.
    read: Set,
    /// Possibly handed to a callee or the caller.
    passed: Set,
}

#[derive(Default)]
struct ControlFlow {
    blocks: Vec<BasicBlock>,
    mentioned: Set,
    /// Registers that a tuple ties to the one below.
    tied: Set,
    literal: Set,
}

impl ControlFlow {
    fn instruction(&mut self, code: &Code, text: &str, transfer: Transfer) -> Instruction {
        let model = code.model;
        let mut instruction = Instruction {
            reads: Vec::new(),
            writes: Vec::new(),
            transfer,
        };
        // AMDGPU issues two operations on one line.
        for operation in text.split(" :: ") {
            let results = match () {
                () if matches(&model.no_result, operation) || matches(&model.jumps, operation) => 0,
                () if transfer != Transfer::None => 0,
                () => 1 + usize::from(matches(&model.two_results, operation)),
            };
            let is_update = matches(&model.updates, operation);
            let list_end = operation.find('}').filter(|_| {
                operation
                    .split(',')
                    .next()
                    .is_some_and(|first| first.contains('{'))
            });
            let mut commas = operation
                .match_indices(',')
                .map(|(at, _)| at)
                .filter(|&at| Some(at) > list_end);
            let results_end = if results == 0 {
                0
            } else {
                commas.nth(results - 1).unwrap_or(operation.len())
            };
            for mention in model.mentions(operation) {
                self.mentioned.extend(mention.registers());
                self.tied.extend(mention.registers().skip(1));
                if mention.start < results_end {
                    instruction.writes.extend(mention.registers());
                }
                if mention.start >= results_end || is_update {
                    instruction.reads.extend(mention.registers());
                }
            }
        }
        instruction
    }

    fn parse(code: &Code, lines: &[String]) -> Self {
        let model = code.model;
        let label_of = |text: &'_ str| {
            line::split_comment(text, code.comment)
                .0
                .trim_ascii()
                .strip_suffix(':')
                .map(str::to_owned)
        };
        let labels: HashMap<String, usize> = lines
            .iter()
            .filter_map(|text| label_of(text))
            .zip(0..)
            .collect();
        let mut function = ControlFlow {
            blocks: vec![BasicBlock::default()],
            ..ControlFlow::default()
        };
        let (mut block_of_label, mut branches) = (HashMap::new(), Vec::new());
        let mut inline = InlineAsm::default();
        for full_text in lines {
            let text = line::split_comment(full_text, code.comment).0.trim_ascii();
            let is_inline = inline.holds(full_text);
            let is_return = matches(&model.returns, full_text);
            let current = function.blocks.len() - 1;
            if let Some(label) = label_of(text) {
                block_of_label.insert(labels[&label], current + 1);
                function.blocks[current].successors.push(current + 1);
                function.blocks.push(BasicBlock::default());
                continue;
            }
            if is_inline || !line::is_instruction(text) {
                let fixed = model.mentions(if is_inline { full_text } else { text });
                function
                    .literal
                    .extend(fixed.iter().flat_map(|mention| mention.registers()));
                if !is_return && text.is_empty() {
                    continue;
                }
            }
            let target = text.split([' ', ',']).find_map(|word| labels.get(word));
            let transfer = match () {
                () if is_return => Transfer::Return,
                () if matches(&model.calls, text) => Transfer::Call,
                () if target.is_none() && matches(&model.tail_calls, text) => Transfer::TailCall,
                () => Transfer::None,
            };
            let instruction = function.instruction(code, text, transfer);
            function.blocks[current].instructions.push(instruction);
            let stops = matches!(transfer, Transfer::Return | Transfer::TailCall)
                || matches(&model.jumps, text);
            if stops || target.is_some() {
                branches.extend(target.map(|&label| (current, label)));
                // An indirect jump may also go through a table, to the blocks that follow it.
                function.blocks[current]
                    .successors
                    .extend((!stops || transfer == Transfer::TailCall).then_some(current + 1));
                function.blocks.push(BasicBlock::default());
            }
        }
        for (block, label) in branches {
            function.blocks[block]
                .successors
                .extend(block_of_label.get(&label));
        }
        function
    }

    /// Adds the registers that enter or leave the function to `literal`, by backward data flow.
    fn find_interface(&mut self, code: &Code) {
        let bank = |register: &Register| &code.model.banks[register.bank];
        let result_type = ResultType::of(code.signature);
        let among = |wanted: &dyn Fn(&Register) -> bool| -> Set {
            self.mentioned.iter().copied().filter(wanted).collect()
        };
        let arguments = among(&|register| bank(register).arguments.holds(*register));
        let call_results = among(&|register| bank(register).results.holds(*register));
        let results = among(&|register| result_type.may_use(*register, code));

        let walk = |block: &BasicBlock, entries: &[Needs], literal: &mut Set| {
            let mut needs = Needs::default();
            for &successor in &block.successors {
                needs.read.extend(&entries[successor].read);
                needs.passed.extend(&entries[successor].passed);
            }
            for instruction in block.instructions.iter().rev() {
                match instruction.transfer {
                    Transfer::None => {}
                    Transfer::Return => needs.passed.extend(&results),
                    Transfer::TailCall => needs.passed.extend(&arguments),
                    Transfer::Call => {
                        literal.extend(needs.read.intersection(&call_results));
                        needs.passed.extend(&arguments);
                    }
                }
                for written in &instruction.writes {
                    // A value that no instruction reads must be meant for someone else.
                    if needs.passed.remove(written) | !needs.read.remove(written) {
                        literal.insert(*written);
                    }
                }
                needs.read.extend(&instruction.reads);
            }
            needs
        };
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block
                .successors
                .iter()
                .for_each(|&successor| predecessors[successor].push(index));
        }
        let mut entries = vec![Needs::default(); self.blocks.len()];
        let mut pending: BTreeSet<usize> = (0..self.blocks.len()).collect();
        while let Some(index) = pending.pop_last() {
            let needs = walk(&self.blocks[index], &entries, &mut Set::new());
            if needs != entries[index] {
                entries[index] = needs;
                pending.extend(&predecessors[index]);
            }
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let needs = walk(block, &entries, &mut self.literal);
            // The entry, and blocks reached in ways that the text does not show, such as landing pads.
            if predecessors[index].is_empty() {
                self.literal.extend(needs.read);
            }
        }
    }
}

/// Each temporary, with the lowest register that tuples tie it to.
pub fn temporaries<'a>(
    code: &Code,
    lines: impl Iterator<Item = &'a str>,
) -> BTreeMap<Register, Register> {
    let lines: Vec<String> = lines.map(line::squeeze).collect();
    let mut function = ControlFlow::parse(code, &lines);
    function.find_interface(code);
    let banks = &code.model.banks;
    let is_opaque: Vec<bool> = banks
        .iter()
        .map(|bank| lines.iter().any(|text| matches(&bank.literal_if, text)))
        .collect();
    let is_literal = |register: &Register| {
        is_opaque[register.bank]
            || banks[register.bank].fixed.holds(*register)
            || function.literal.contains(register)
    };
    let mentioned: Vec<Register> = function.mentioned.iter().copied().collect();
    let groups = mentioned.chunk_by(|_, next| function.tied.contains(next));
    let free = groups.filter(|group| !group.iter().any(is_literal));
    free.flat_map(|group| group.iter().map(|&register| (register, group[0])))
        .collect()
}
