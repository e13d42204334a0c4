//! `--scrub-registers`: a function's temporary registers become FileCheck variables.

mod flow;
mod result_type;

use std::collections::{BTreeMap, HashMap};

use super::asm::Draft;
use super::escape;
use super::line::{self, Line};
use crate::target::registers::RegisterModel;
use crate::target::registers::{Mention, Register};
use regex::regex;

/// How to read one function's code.
pub struct Code<'a> {
    pub model: &'a RegisterModel,
    pub comment: &'a str,
    pub triple: &'a str,
    /// What stands before the function's name in its `define`.
    pub signature: Option<&'a str>,
}

/// Gives the temporaries of one function their variables, in order of first use.
struct Variables<'a> {
    code: &'a Code<'a>,
    /// Each temporary, with the lowest register that tuples tie it to.
    groups: BTreeMap<Register, Register>,
    /// For each group, its variable and the register number that the variable holds.
    defined: HashMap<Register, (String, u32)>,
    per_bank: HashMap<usize, usize>,
}

/// One register number in a line, as a variable.
struct Use {
    variable: String,
    offset: i64,
    is_definition: bool,
}

impl<'a> Variables<'a> {
    fn new<'l>(code: &'a Code<'a>, lines: impl Iterator<Item = &'l str>) -> Self {
        Variables {
            code,
            groups: flow::temporaries(code, lines),
            defined: HashMap::new(),
            per_bank: HashMap::new(),
        }
    }

    fn lookup(&mut self, register: Register) -> Option<Use> {
        let group = *self.groups.get(&register)?;
        let is_definition = !self.defined.contains_key(&group);
        let (variable, number) = self.defined.entry(group).or_insert_with(|| {
            let count = self.per_bank.entry(register.bank).or_default();
            *count += 1;
            (
                format!("{}{count}", self.code.model.banks[register.bank].name),
                register.number,
            )
        });
        Some(Use {
            variable: variable.clone(),
            offset: i64::from(register.number) - i64::from(*number),
            is_definition,
        })
    }

    /// The pattern for an instruction, cut wherever a numeric variable follows its own definition:
    /// FileCheck rejects that within one directive.
    fn pieces(&mut self, text: &str, mentions: &[Mention]) -> Vec<String> {
        let (mut pieces, mut current) = (Vec::new(), String::new());
        let mut fresh: Vec<String> = Vec::new();
        let mut done = 0;
        for (register, digits, name_start) in mentions.iter().flat_map(Mention::numbers) {
            let Some(Use {
                variable,
                offset,
                is_definition,
            }) = self.lookup(register)
            else {
                continue;
            };
            let bank = &self.code.model.banks[register.bank];
            if bank.distinct {
                let pattern = if is_definition {
                    format!(":({})[0-9]+", bank.prefixes.join("|"))
                } else {
                    String::new()
                };
                current.extend([&text[done..name_start], "[[", &variable, &pattern, "]]"]);
                done = digits.end;
                continue;
            }
            if fresh.contains(&variable) {
                let cut = text[..name_start.max(done)]
                    .trim_ascii_end()
                    .len()
                    .max(done);
                pieces.push(std::mem::replace(&mut current, "{{^}}".to_owned()) + &text[done..cut]);
                done = cut;
                fresh.clear();
            }
            let ending = match offset {
                _ if is_definition => ":".to_owned(),
                0 => String::new(),
                _ => format!("{offset:+}"),
            };
            current.extend([&text[done..digits.start], "[[#", &variable, &ending, "]]"]);
            done = digits.end;
            fresh.extend(is_definition.then_some(variable));
        }
        pieces.push(current + &text[done..]);
        pieces
    }
}

/// `body` is the whole function; `drafts` are the lines that the filters left.
pub fn capture(code: &Code, body: &[Line], drafts: &mut [Draft]) {
    let mut variables = Variables::new(code, body.iter().map(|line| line.text));
    for draft in drafts {
        let (instruction, comment) = line::split_comment(&draft.text, code.comment);
        let mentions = code.model.mentions(instruction);
        // `kill:` and `implicit-def:` comments spell registers as MIR does.
        let comment = regex!(r"\$[a-z]+[0-9]+[a-z0-9_]*").replace_all(comment, "$${{[a-z0-9_]+}}");
        let mut pieces = variables.pieces(&format!("{instruction}{comment}"), &mentions);
        if let Some(last) = pieces
            .last_mut()
            .filter(|last| !mentions.is_empty() && !last.ends_with("$}}"))
        {
            last.push_str(escape::line_end(draft.raw));
        }
        draft.text = pieces.remove(0);
        draft.continued = pieces;
    }
}

/// The lines with their temporaries named by first use. Two functions that differ only by a
/// one-to-one renaming of temporaries give the same result.
pub fn canonical(code: &Code, lines: &[String]) -> Vec<String> {
    let mut variables = Variables::new(code, lines.iter().map(String::as_str));
    lines
        .iter()
        .map(|text| variables.pieces(text, &code.model.mentions(text)).concat())
        .collect()
}
