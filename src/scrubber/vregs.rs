//! Names MIR's virtual registers after the opcodes that define them.

use std::collections::{HashMap, HashSet};

use crate::target::release::Release;
use regex::regex;

const SHORT_NAMES: [(&str, &str); 11] = [
    ("IMPLICIT_DEF", "DEF"),
    ("GLOBAL_VALUE", "GV"),
    ("CONSTANT", "C"),
    ("FCONSTANT", "C"),
    ("MERGE_VALUES", "MV"),
    ("UNMERGE_VALUES", "UV"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("SHUFFLE_VECTOR", "SHUF"),
];

/// The variables of one function.
pub struct Names {
    release: Release,
    by_register: HashMap<u64, String>,
    uses_of_stem: HashMap<String, usize>,
    taken: HashSet<String>,
}

fn stem(opcode: &str) -> String {
    let name = opcode.strip_prefix("G_").unwrap_or(opcode);
    let name = if name.ends_with("_PSEUDO") {
        &name[..7]
    } else {
        name
    };
    let name = SHORT_NAMES
        .iter()
        .find(|(long, _)| *long == name)
        .map_or(name, |(_, short)| short);
    if name.ends_with(|c: char| c.is_ascii_digit()) {
        format!("{name}_")
    } else {
        name.to_owned()
    }
}

impl Names {
    pub fn new(release: Release) -> Self {
        Names {
            release,
            by_register: HashMap::new(),
            uses_of_stem: HashMap::new(),
            taken: HashSet::new(),
        }
    }

    /// Where the defined registers end, and the opcode, if the line defines any.
    fn definition<'a>(&self, line: &'a str) -> Option<(usize, &'a str)> {
        let (defined, rest) = line.split_once(" = ")?;
        let registers = regex!(
            r"^ *(?:(?:dead |undef )*%[0-9]+(?:\.[a-z0-9_]+)?(?::[a-z0-9_]+)?(?:\([<>a-z0-9 ]+\))?(?:, |$))+$"
        );
        if !registers.is_match(defined) {
            return None;
        }
        let word = rest.split(' ').find(|word| {
            word.starts_with(char::is_uppercase) || !self.release.knows_mir_flag(word)
        })?;
        let opcode = &word[..word
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(word.len())];
        let is_opcode =
            opcode.len() > 1 && opcode.starts_with(|c: char| c.is_ascii_uppercase() || c == 't');
        is_opcode.then_some((defined.len(), opcode))
    }

    fn fresh_name(&mut self, opcode: &str) -> String {
        let stem = stem(opcode);
        let uses = self.uses_of_stem.entry(stem.clone()).or_default();
        loop {
            let name = if *uses == 0 {
                stem.clone()
            } else {
                format!("{stem}{uses}")
            };
            *uses += 1;
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }

    /// Replaces the registers of the function's next line.
    pub fn apply(&mut self, line: &str) -> String {
        let (defined_end, opcode) = self.definition(line).unwrap_or((0, ""));
        let (mut named, mut done) = (String::with_capacity(line.len() + 24), 0);
        for at in memchr::memchr_iter(b'%', line.as_bytes()) {
            let end = at
                + 1
                + line[at + 1..]
                    .bytes()
                    .take_while(u8::is_ascii_digit)
                    .count();
            let Ok(register) = line[at + 1..end].parse::<u64>() else {
                continue;
            };
            if line[end..].starts_with(|c: char| c.is_alphanumeric() || c == '_') {
                continue;
            }
            let is_definition = at < defined_end;
            if is_definition && !self.by_register.contains_key(&register) {
                let name = self.fresh_name(opcode);
                self.by_register.insert(register, name);
            }
            if let Some(name) = self.by_register.get(&register) {
                named.extend([
                    &line[done..at],
                    "[[",
                    name,
                    if is_definition { ":%[0-9]+]]" } else { "]]" },
                ]);
                done = end;
            }
        }
        named + &line[done..]
    }
}
