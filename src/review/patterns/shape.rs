//! Reads a line of code: its shape, what it reads and writes, and whether it ends a basic block.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use regex::regex;

use crate::lexer::{CodeToken, Lexer, TokenClass};
use crate::scrubber::line::is_instruction;
use crate::target::matches;
use crate::target::registers::RegisterModel;

/// A line that no other may cross.
#[derive(Clone, Copy, PartialEq)]
pub enum Barrier {
    /// A label or a branch.
    Edge,
    Call,
    Return,
    /// Nothing runs after it, and it returns no value.
    End,
}

pub struct CodeLine<'a> {
    /// As the test spells it.
    pub text: &'a str,
    /// Whether the tokens are those of another spelling, with the result first.
    pub is_respelled: bool,
    pub tokens: Vec<CodeToken<'a>>,
    /// A hash of the line with labels as `L` and registers as their classes.
    pub shape: u64,
    pub barrier: Option<Barrier>,
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<'a> CodeLine<'a> {
    /// `spelled` is `text` as the model expects it.
    pub fn read(
        text: &'a str,
        spelled: &'a str,
        lexer: &Lexer<'a>,
        model: Option<&RegisterModel>,
    ) -> Self {
        let mut tokens = lexer.tokens(spelled);
        let is_label = |token: &CodeToken| token.kind == TokenClass::Label;
        let is_edge = text.ends_with(':')
            || tokens
                .iter()
                .any(|token| is_label(token) && lexer.labels.contains(token.text));
        let barrier = match model {
            Some(model) => modelled_barrier(spelled, &tokens, is_edge, model),
            None => (is_edge || may_transfer(text, &tokens)).then_some(Barrier::Edge),
        };
        match model {
            Some(model) => assign_modelled_roles(spelled, &mut tokens, barrier, model),
            None => assign_plain_roles(spelled, &mut tokens),
        }
        let mut hasher = DefaultHasher::new();
        for token in &tokens {
            (token.shape(), token.operand as u8).hash(&mut hasher);
        }
        CodeLine {
            text,
            is_respelled: text != spelled,
            tokens,
            shape: hasher.finish(),
            barrier,
        }
    }

    pub fn registers(&self) -> impl Iterator<Item = &CodeToken<'a>> {
        self.tokens.iter().filter(|token| token.is_register())
    }

    pub fn labels(&self) -> impl Iterator<Item = &'a str> {
        let labels = self
            .tokens
            .iter()
            .filter(|token| token.kind == TokenClass::Label);
        labels.map(|token| token.text)
    }

    pub fn defined_label(&self) -> Option<&'a str> {
        self.labels().next().filter(|_| self.text.ends_with(':'))
    }

    /// The result and the source, if all that it does is to copy a register.
    pub fn as_copy(&self) -> Option<(&CodeToken<'a>, &CodeToken<'a>)> {
        let [result, source] = self.registers().collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_last = self.tokens.last()?.start == source.start;
        let is_plain = result.is_written && !source.is_written && is_last && source.operand <= 1;
        let is_move = || regex!(r"^\S*(mov|mv)\S* [^(\[]*$|= COPY ").is_match(self.text);
        (is_plain && is_move()).then_some((result, source))
    }
}

fn modelled_barrier(
    line: &str,
    tokens: &[CodeToken],
    is_edge: bool,
    model: &RegisterModel,
) -> Option<Barrier> {
    if matches(&model.returns, line) {
        Some(Barrier::Return)
    } else if matches(&model.calls, line) {
        Some(Barrier::Call)
    } else if is_edge || matches(&model.masks, line) || matches(&model.unmasks, line) {
        Some(Barrier::Edge)
    } else if matches(&model.tail_calls, line) {
        Some(Barrier::Call)
    } else if matches(&model.jumps, line) {
        let has_destination = tokens.len() > 1;
        Some(if has_destination {
            Barrier::Edge
        } else {
            Barrier::End
        })
    } else {
        None
    }
}

/// Without a model, any line that looks like a call or a jump counts as one.
fn may_transfer(text: &str, tokens: &[CodeToken]) -> bool {
    !tokens.iter().any(CodeToken::is_register) || regex!(r"(?i)call|ret|^[bj]").is_match(text)
}

/// Only `results = operation` tells what is written.
fn assign_plain_roles(line: &str, tokens: &mut [CodeToken]) {
    let equals = line.find(" = ");
    let is_mir_opcode = line.starts_with(|first: char| first.is_ascii_uppercase());
    for token in tokens.iter_mut().filter(|token| token.is_register()) {
        token.is_pinned = token.kind == TokenClass::Unmodelled;
        let is_known = !token.is_pinned && (equals.is_some() || is_mir_opcode);
        let is_result = equals.is_some_and(|equals| token.start < equals);
        token.is_written = is_result || !is_known;
        token.is_read = !is_result || !is_known;
    }
}

fn assign_modelled_roles(
    line: &str,
    tokens: &mut [CodeToken],
    barrier: Option<Barrier>,
    model: &RegisterModel,
) {
    if !is_instruction(line) {
        for token in tokens {
            token.is_pinned = true;
        }
        return;
    }
    let mut start = 0;
    for operation in line.split(" :: ") {
        let results = match barrier {
            Some(Barrier::Call | Barrier::Return) => Some(0..0),
            _ => model.results(operation),
        };
        let reads_results = matches(&model.updates, operation);
        let operands = start + 1..start + operation.len();
        let first = tokens.partition_point(|token| token.start < operands.start);
        let last = tokens.partition_point(|token| token.start < operands.end);
        // Words count too: `sp` and `vcc` are registers that no model numbers.
        for token in &mut tokens[first..last] {
            match &results {
                Some(results) if token.is_register() || token.kind == TokenClass::Word => {
                    token.is_written = results.contains(&token.operand);
                    token.is_read = !token.is_written || reads_results;
                }
                None if token.is_register() => {
                    (token.is_read, token.is_written, token.is_pinned) = (true, true, true);
                }
                _ => {}
            }
        }
        start = operands.end + " :: ".len();
    }
    mark_written_base(tokens);
}

/// `[x0, #8]!` and `[x0], #8` write their base register.
fn mark_written_base(tokens: &mut [CodeToken]) {
    let Some(open) = tokens.iter().rposition(|token| token.is_sign("[")) else {
        return;
    };
    let goes_on = tokens.last().is_some_and(|last| !last.is_sign("]"));
    if let Some(base) = tokens.get_mut(open + 1).filter(|base| base.is_read) {
        base.is_written |= goes_on;
    }
}

/// Whether a branch goes back, or a jump through a table could.
pub fn may_loop(lines: &[CodeLine]) -> bool {
    let mut defined = HashSet::new();
    lines.iter().any(|line| {
        if let Some(label) = line.defined_label() {
            defined.insert(label);
            return false;
        }
        let is_indirect = line.barrier == Some(Barrier::Call) && line.registers().next().is_some();
        (is_indirect && !defined.is_empty()) || line.labels().any(|label| defined.contains(label))
    })
}
