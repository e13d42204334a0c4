//! Names MIR's virtual registers after the opcodes that define them.
//!
//! ```text
//! %0:_(s32) = COPY $w0        [[COPY:%[0-9]+]]:_(s32) = COPY $w0
//! %1:_(s32) = G_ADD %0, %0    [[ADD:%[0-9]+]]:_(s32) = G_ADD [[COPY]], [[COPY]]
//! ```
//!
//! Which lines count as definitions, and how names are made, copies LLVM's script, oddities too.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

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
    /// The registers that have a name, but no check that defines it.
    undefined: HashSet<u64>,
}

impl Names {
    pub fn new(release: Release) -> Self {
        Names {
            release,
            by_register: HashMap::new(),
            uses_of_stem: HashMap::new(),
            taken: HashSet::new(),
            undefined: HashSet::new(),
        }
    }

    /// Replaces the registers of the function's next line. One that no line has defined yet stays
    /// a number.
    pub fn apply(&mut self, line: &str) -> String {
        let (results_end, opcode) = definition(line, self.release).unwrap_or((0, ""));
        let mut named = String::with_capacity(line.len() + 24);
        let mut done = 0;
        for percent in memchr::memchr_iter(b'%', line.as_bytes()) {
            let Some((register, span)) = register_at(line, percent) else {
                continue;
            };
            let is_result = span.start < results_end;
            if is_result && !self.by_register.contains_key(&register) {
                let name = self.fresh_name(opcode);
                self.by_register.insert(register, name);
            }
            if let Some(name) = self.by_register.get(&register) {
                let is_first = !self.undefined.is_empty() && self.undefined.remove(&register);
                let ending = if is_result || is_first {
                    ":%[0-9]+]]"
                } else {
                    "]]"
                };
                named.extend([&line[done..span.start], "[[", name, ending]);
                done = span.end;
            }
        }
        named + &line[done..]
    }

    /// Names the results of a line that gets no check. The next line to use one defines it.
    pub fn pass_over(&mut self, line: &str) {
        let Some((results_end, opcode)) = definition(line, self.release) else {
            return;
        };
        for percent in memchr::memchr_iter(b'%', &line.as_bytes()[..results_end]) {
            if let Some((register, _)) = register_at(line, percent)
                && !self.by_register.contains_key(&register)
            {
                let name = self.fresh_name(opcode);
                self.by_register.insert(register, name);
                self.undefined.insert(register);
            }
        }
    }

    /// The first of `COPY`, `COPY1`, `COPY2`, ... that the function has not used.
    fn fresh_name(&mut self, opcode: &str) -> String {
        let stem = stem(opcode);
        let uses = self.uses_of_stem.entry(stem.clone()).or_default();
        loop {
            let name = match *uses {
                0 => stem.clone(),
                number => format!("{stem}{number}"),
            };
            *uses += 1;
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// The number and the bytes of the virtual register, such as `%12`, whose `%` is at `percent`.
fn register_at(line: &str, percent: usize) -> Option<(u64, Range<usize>)> {
    let digits = percent + 1;
    let end = digits
        + line[digits..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
    let number = line[digits..end].parse().ok()?;
    if line[end..].starts_with(|c: char| c.is_alphanumeric() || c == '_') {
        return None;
    }
    Some((number, percent..end))
}

/// Where the results end, and the opcode, if the line defines virtual registers and nothing else.
fn definition(line: &str, release: Release) -> Option<(usize, &str)> {
    let (results, instruction) = line.split_once(" = ")?;
    let only_virtual_registers = regex!(
        r"(?x) ^\ * (?:
            (?:dead\ |undef\ )* %[0-9]+
            (?:\.[a-z0-9_]+)?           # subregister
            (?::[a-z0-9_]+)?            # class
            (?:\([<>a-z0-9\ ]+\))?      # type
            (?:,\ |$)
        )+ $"
    );
    if !only_virtual_registers.is_match(results) {
        return None;
    }
    Some((results.len(), opcode(instruction, release)?))
}

/// The opcode after an instruction's flags. A flag that the release does not know hides it.
fn opcode(instruction: &str, release: Release) -> Option<&str> {
    // No flag starts with a capital, which spares most lines the search of the list.
    let is_flag =
        |word: &str| !word.starts_with(char::is_uppercase) && release.knows_mir_flag(word);
    let word = instruction.split(' ').find(|word| !is_flag(word))?;
    let length = word.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let opcode = &word[..length.unwrap_or(word.len())];
    // Thumb's opcodes start with `t`.
    let starts_well = opcode.starts_with(|c: char| c.is_ascii_uppercase() || c == 't');
    (starts_well && opcode.len() > 1).then_some(opcode)
}

/// What the variables for an opcode's results are called, before any number.
fn stem(opcode: &str) -> String {
    let mut name = opcode.strip_prefix("G_").unwrap_or(opcode);
    if name.ends_with("_PSEUDO") {
        // LLVM's script keeps as many characters as the suffix has, rather than dropping it.
        name = &name[.."_PSEUDO".len()];
    }
    if let Some((_, short)) = SHORT_NAMES.iter().find(|(long, _)| *long == name) {
        name = short;
    }
    // Sets the opcode's own digits apart from the count.
    if name.ends_with(|c: char| c.is_ascii_digit()) {
        return format!("{name}_");
    }
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_are_those_of_the_script() {
        let opcodes = ["G_ADD", "G_FCONSTANT", "S_MOV_B32", "V_MOV_B64_PSEUDO"];
        assert_eq!(opcodes.map(stem), ["ADD", "C", "S_MOV_B32_", "V_MOV_B"]);
    }

    #[test]
    fn a_register_has_its_name_from_its_definition_on() {
        let mut names = Names::new(Release(21));
        assert_eq!(names.apply("%0 = COPY %1"), "[[COPY:%[0-9]+]] = COPY %1");
        assert_eq!(
            names.apply("  dead %1.lo:_(<2 x s8>), %2 = nsw COPY %0"),
            "  dead [[COPY1:%[0-9]+]].lo:_(<2 x s8>), [[COPY2:%[0-9]+]] = nsw COPY [[COPY]]"
        );
        assert_eq!(
            names.apply("%3 = nneg G_ZEXT %0"),
            "%3 = nneg G_ZEXT [[COPY]]"
        );
        assert_eq!(
            names.apply("early-clobber %4 = OP"),
            "early-clobber %4 = OP"
        );
    }
}
