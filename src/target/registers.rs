//! A target's registers and the roles of its instructions, as data.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserialize;

use super::att;
use super::lazy_regex::{Anywhere, LineStart, matches};

/// Higher numbers are parts of symbols, not registers.
const MOST_REGISTERS: u32 = 1024;

/// One register, whichever of its names the code uses: `x8` and `w8` are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    /// An index into the model's banks.
    pub bank: usize,
    /// Which of a `distinct` bank's prefixes it has; otherwise 0.
    pub family: usize,
    pub number: u32,
}

/// A kind of value that a function can return.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Integer,
    Float,
    Vector,
    /// Anything that an AMDGPU shader or an `inreg` function returns.
    Shader,
}

/// Inclusive ranges of register numbers.
#[derive(Default, Deserialize)]
pub struct Numbers(pub Vec<(u32, u32)>);

impl Numbers {
    /// Whether a range has this register. In a `distinct` bank, ranges count in the first prefix.
    pub fn holds(&self, register: Register) -> bool {
        register.family == 0
            && self
                .0
                .iter()
                .any(|&(first, last)| (first..=last).contains(&register.number))
    }
}

/// Registers of one kind, such as the general or the vector ones.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Bank {
    /// The stem of its variables.
    pub name: String,
    /// What stands before a register's number.
    pub prefixes: Vec<String>,
    /// Whether each prefix names other registers, rather than another view of the same ones.
    #[serde(default)]
    pub distinct: bool,
    /// Those that always stay literal, such as the stack pointer.
    #[serde(default)]
    pub fixed: Numbers,
    #[serde(default)]
    pub arguments: Numbers,
    #[serde(default)]
    pub results: Numbers,
    /// The width of a register; by default 64 if the triple says so, else 32.
    pub bits: Option<u64>,
    /// Whether a register holds several elements of a vector.
    #[serde(default)]
    pub packs: bool,
    /// The kinds of result that it carries; by default all but scalable vectors.
    pub holds: Option<Vec<Class>>,
    /// Code that uses registers it does not name. The whole bank stays literal in that function.
    pub literal_if: Option<Anywhere>,
    /// Like `literal_if`, for 32-bit triples only.
    pub literal_if_32_bit: Option<Anywhere>,
    /// Code that shows that a callee may take any of its registers.
    pub any_argument_if: Option<Anywhere>,
    /// Code without which each element of a float vector may have a register to itself.
    pub packs_floats_if: Option<Anywhere>,
}

/// How a target spells an instruction.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum OperandOrder {
    /// `add x0, x1, x2`
    #[default]
    ResultFirst,
    /// `addl %esi, %eax`
    Att,
}

/// The keys of a `[[registers]]` table, which `docs/configuration.md` explains.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RegisterModel {
    pub triples: Vec<String>,
    /// Whether it only serves to compare code. `--scrub-registers` then passes it over.
    #[serde(default)]
    pub review_only: bool,
    #[serde(default)]
    syntax: OperandOrder,
    pub banks: Vec<Bank>,
    pub calls: Option<LineStart>,
    pub returns: Option<LineStart>,
    /// Jumps that leave the function, unless they name one of its labels.
    pub tail_calls: Option<LineStart>,
    /// Instructions that the next one does not follow.
    pub jumps: Option<LineStart>,
    no_result: Option<LineStart>,
    /// Without it, every instruction that no other pattern lists is taken to be one of these.
    one_result: Option<LineStart>,
    second_result: Option<LineStart>,
    two_results: Option<LineStart>,
    /// Instructions that read their results too.
    pub updates: Option<LineStart>,
    /// Instructions that turn lanes off until the matching one of `unmasks`.
    pub masks: Option<LineStart>,
    pub unmasks: Option<LineStart>,
    /// The calling conventions that the banks describe; by default all.
    pub conventions: Option<Vec<String>>,
    /// Code that may use any register without naming it.
    pub literal_if: Option<Anywhere>,
}

impl RegisterModel {
    /// Whether it lists what it knows and doubts the rest. A model that does not is taken at its
    /// word about results and jumps too, since stored checks depend on that.
    pub fn is_strict(&self) -> bool {
        self.one_result.is_some()
    }

    /// The positions of the operands that an operation writes; `None` if that is unknown.
    pub fn results(&self, operation: &str) -> Option<Range<usize>> {
        if matches(&self.no_result, operation) || matches(&self.jumps, operation) {
            Some(0..0)
        } else if matches(&self.two_results, operation) {
            Some(0..2)
        } else if matches(&self.second_result, operation) {
            Some(1..2)
        } else if !self.is_strict() || matches(&self.one_result, operation) {
            Some(0..1)
        } else {
            None
        }
    }

    /// The line as this model's patterns expect it: result first, and registers numbered.
    pub fn respell<'l>(&self, line: &'l str) -> Cow<'l, str> {
        match self.syntax {
            OperandOrder::ResultFirst => Cow::Borrowed(line),
            OperandOrder::Att => Cow::Owned(att::respell(line)),
        }
    }

    /// The registers among the operands of a line that has no comment.
    pub fn mentions(&self, code: &str) -> Vec<Mention> {
        let indent = code.len() - code.trim_ascii_start().len();
        let Some(mnemonic_length) = code[indent..].find([' ', '\t']) else {
            return Vec::new();
        };
        (indent + mnemonic_length..code.len())
            .filter(|&at| may_start_name(code.as_bytes(), at))
            .filter_map(|at| self.mention_at(code, at))
            .collect()
    }

    /// The register or tuple whose name starts at `start`, by the first prefix that fits.
    fn mention_at(&self, code: &str, start: usize) -> Option<Mention> {
        for (bank_index, bank) in self.banks.iter().enumerate() {
            for (family, prefix) in bank.prefixes.iter().enumerate() {
                if code[start..].starts_with(prefix.as_str())
                    && let Some((first, last)) = numbers_at(code, start + prefix.len())
                {
                    let family = if bank.distinct { family } else { 0 };
                    return Some(Mention {
                        start,
                        bank: bank_index,
                        family,
                        first,
                        last,
                    });
                }
            }
        }
        None
    }
}

/// `v4` or `v[4:5]` in a line.
pub struct Mention {
    /// The offset of its first letter.
    pub start: usize,
    bank: usize,
    family: usize,
    first: RegisterNumber,
    /// Only a tuple has one.
    last: Option<RegisterNumber>,
}

/// A register's number, and where the line spells it.
struct RegisterNumber {
    value: u32,
    digits: Range<usize>,
}

impl Mention {
    fn register(&self, number: u32) -> Register {
        Register {
            bank: self.bank,
            family: self.family,
            number,
        }
    }

    /// Every register that it covers: 4, 5, 6 and 7 for `v[4:7]`.
    pub fn registers(&self) -> impl Iterator<Item = Register> {
        let last = self.last.as_ref().unwrap_or(&self.first);
        (self.first.value..=last.value).map(|number| self.register(number))
    }

    /// The registers that it spells out, each with the place of its digits: 4 and 7 for `v[4:7]`.
    pub fn spelled(&self) -> impl Iterator<Item = (Register, Range<usize>)> {
        let numbers = std::iter::once(&self.first).chain(&self.last);
        numbers.map(|number| (self.register(number.value), number.digits.clone()))
    }
}

/// Reads what follows a bank's prefix: `4`, `[4]` or `[4:7]`. Only the last has a second number.
fn numbers_at(code: &str, start: usize) -> Option<(RegisterNumber, Option<RegisterNumber>)> {
    let has_bracket = code[start..].starts_with('[');
    let first = number_at(code, if has_bracket { start + 1 } else { start })?;
    let end = first.digits.end;
    match code.as_bytes().get(end) {
        Some(b':') if has_bracket => Some((first, Some(number_at(code, end + 1)?))),
        // A symbol, such as `v4_table`.
        Some(&byte) if is_word_byte(byte) => None,
        _ => Some((first, None)),
    }
}

/// The number at `start`, if it is low enough for a register.
fn number_at(code: &str, start: usize) -> Option<RegisterNumber> {
    let length = code[start..].bytes().take_while(u8::is_ascii_digit).count();
    let digits = start..start + length;
    let value = code[digits.clone()].parse().ok()?;
    (value < MOST_REGISTERS).then_some(RegisterNumber { value, digits })
}

/// Whether a word starts here that is no suffix, as in `v0.d`, and no part of `:lo12:x1`.
fn may_start_name(code: &[u8], at: usize) -> bool {
    let before = code[at - 1];
    code[at].is_ascii() && !is_word_byte(before) && before != b'.' && before != b':'
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$@".contains(&byte) || !byte.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(code: &str) -> Vec<u32> {
        let data = "triples = []\nbanks = [{ name = 'V', prefixes = ['v'] }]";
        let model: RegisterModel = toml::from_str(data).unwrap();
        let mentions = model.mentions(code);
        let registers = mentions.iter().flat_map(Mention::registers);
        registers.map(|register| register.number).collect()
    }

    #[test]
    fn a_tuple_covers_every_register_between_its_ends() {
        assert_eq!(numbers("  load v[4:6], v1"), [4, 5, 6, 1]);
    }

    #[test]
    fn mnemonics_and_symbols_are_no_registers() {
        assert_eq!(numbers("  v1 v2_table, a.v3, :lo:v4, v5000, v6"), [6]);
    }
}
