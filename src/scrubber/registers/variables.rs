//! Spells a function's temporaries as FileCheck variables, named in order of first use.

use std::collections::HashMap;

use super::flow::Temporaries;
use crate::target::registers::{Bank, Mention, Register, RegisterModel};

/// The variables of one function. Registers that tuples tie together share one.
pub struct RegisterVariables<'a> {
    model: &'a RegisterModel,
    temporaries: Temporaries,
    /// For each group, its variable and the register number that the variable holds.
    defined: HashMap<Register, (String, u32)>,
    per_bank: HashMap<usize, usize>,
}

/// One register in a line, as a variable.
struct RegisterUse {
    variable: String,
    /// How far its number is from the one that the variable holds.
    offset: i64,
    is_definition: bool,
}

impl RegisterUse {
    /// What takes the place of the register's digits: `[[#V1:]]`, `[[#V1]]` or `[[#V1+1]]`.
    fn as_number(&self) -> String {
        let RegisterUse {
            variable, offset, ..
        } = self;
        if self.is_definition {
            format!("[[#{variable}:]]")
        } else if *offset == 0 {
            format!("[[#{variable}]]")
        } else {
            format!("[[#{variable}{offset:+}]]")
        }
    }

    /// What takes the place of the register's whole name: `[[R1:(a|t)[0-9]+]]` or `[[R1]]`.
    fn as_name(&self, bank: &Bank) -> String {
        let variable = &self.variable;
        if self.is_definition {
            format!("[[{variable}:({})[0-9]+]]", bank.prefixes.join("|"))
        } else {
            format!("[[{variable}]]")
        }
    }
}

impl<'a> RegisterVariables<'a> {
    pub fn new(model: &'a RegisterModel, temporaries: Temporaries) -> Self {
        RegisterVariables {
            model,
            temporaries,
            defined: HashMap::new(),
            per_bank: HashMap::new(),
        }
    }

    /// The pattern for the function's next line, in one piece or more. It is cut wherever a
    /// numeric variable follows its own definition: FileCheck rejects that within one directive.
    pub fn pieces(&mut self, text: &str, mentions: &[Mention]) -> Vec<String> {
        let mut pieces = Vec::new();
        let mut piece = String::new();
        let mut defined_in_piece: Vec<String> = Vec::new();
        let mut done = 0;
        for mention in mentions {
            for (register, digits) in mention.spelled() {
                let Some(used) = self.next_use(register) else {
                    continue;
                };
                let bank = &self.model.banks[register.bank];
                if bank.distinct {
                    piece.push_str(&text[done..mention.start]);
                    piece.push_str(&used.as_name(bank));
                    done = digits.end;
                    continue;
                }
                if defined_in_piece.contains(&used.variable) {
                    // Cut before the operand and its blanks; inside a tuple, after the last number.
                    let before = text[done..mention.start.max(done)].trim_ascii_end();
                    pieces.push(piece + before);
                    done += before.len();
                    piece = "{{^}}".to_owned();
                    defined_in_piece.clear();
                }
                piece.push_str(&text[done..digits.start]);
                piece.push_str(&used.as_number());
                done = digits.end;
                if used.is_definition {
                    defined_in_piece.push(used.variable);
                }
            }
        }
        pieces.push(piece + &text[done..]);
        pieces
    }

    /// The register as a variable, which its first use defines; `None` if it stays literal.
    fn next_use(&mut self, register: Register) -> Option<RegisterUse> {
        let group = *self.temporaries.get(&register)?;
        let is_definition = !self.defined.contains_key(&group);
        let (variable, number) = self.defined.entry(group).or_insert_with(|| {
            let stem = &self.model.banks[register.bank].name;
            let count = self.per_bank.entry(register.bank).or_default();
            *count += 1;
            (format!("{stem}{count}"), register.number)
        });
        Some(RegisterUse {
            variable: variable.clone(),
            offset: i64::from(register.number) - i64::from(*number),
            is_definition,
        })
    }
}
