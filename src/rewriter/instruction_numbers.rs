//! `-asm-show-inst` prints opcode and register numbers, which change with every new instruction.
//! They become FileCheck variables: `<MCInst #123` is checked as `<MCInst #[[#MCINST1:]]`.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use regex::regex;

use crate::support::ids::PrefixId;

/// The variables of one test. As in LLVM's script, they last across functions and prefixes.
#[derive(Default)]
pub struct InstructionNumbers {
    opcodes: HashMap<String, usize>,
    registers: HashMap<String, usize>,
    defined: HashSet<(PrefixId, String)>,
}

impl InstructionNumbers {
    /// The next check of a prefix, with variables for its numbers.
    pub fn capture<'t>(&mut self, prefix: PrefixId, text: &'t str) -> Cow<'t, str> {
        let number = regex!(r"(<MCInst #|<MCOperand Reg:)([0-9]+)");
        number.replace_all(text, |found: &regex::Captures| {
            let (stem, known) = match &found[1] {
                "<MCInst #" => ("MCINST", &mut self.opcodes),
                _ => ("MCREG", &mut self.registers),
            };
            let next = known.len() + 1;
            let variable = format!("{stem}{}", known.entry(found[2].to_owned()).or_insert(next));
            // Each prefix has to define a variable before it uses it.
            let is_first_use = self.defined.insert((prefix, variable.clone()));
            let colon = if is_first_use { ":" } else { "" };
            format!("{}[[#{variable}{colon}]]", &found[1])
        })
    }
}
