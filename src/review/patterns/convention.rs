//! Which registers may carry a value out of a function or a basic block.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::shape::{Barrier, Line};
use crate::review::listing::Dialect;
use crate::scrubber::registers::{self, Code};
use crate::target::matches;
use crate::target::registers::Register;

pub struct Convention<'a> {
    dialect: &'a Dialect<'a>,
    code: &'a [String],
    /// For each bank. Few blocks need these.
    result_counts: OnceCell<Vec<u64>>,
    passes_any: OnceCell<Vec<bool>>,
}

impl<'a> Convention<'a> {
    pub fn new(dialect: &'a Dialect, code: &'a [String]) -> Self {
        Convention {
            dialect,
            code,
            result_counts: OnceCell::new(),
            passes_any: OnceCell::new(),
        }
    }

    /// Whether a callee may take it.
    pub fn may_pass(&self, register: Register) -> bool {
        let Some(model) = self.dialect.registers else {
            return true;
        };
        let passes_any = self.passes_any.get_or_init(|| {
            let is_found = |pattern| self.code.iter().any(|line| matches(pattern, line));
            let banks = model.banks.iter();
            banks.map(|bank| is_found(&bank.any_argument_if)).collect()
        });
        passes_any[register.bank] || model.banks[register.bank].arguments.holds(register)
    }

    /// Whether the function's result may be in it.
    pub fn may_return(&self, register: Register) -> bool {
        let Some(model) = self.dialect.registers else {
            return true;
        };
        let counts = self.result_counts.get_or_init(|| {
            let code = Code {
                model,
                comment: self.dialect.comment.unwrap_or("#"),
                triple: self.dialect.triple,
                signature: self.dialect.signature,
            };
            registers::result_counts(&code, self.code)
        });
        let results = &model.banks[register.bank].results;
        let first = results.0.first().map_or(0, |&(first, _)| first);
        results.holds(register)
            && u64::from(register.number.saturating_sub(first)) < counts[register.bank]
    }
}

/// Whether a branch goes back, or a jump through a table could.
pub fn may_loop(lines: &[Line]) -> bool {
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
