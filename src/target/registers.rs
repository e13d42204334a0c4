//! A target's registers and the roles of its instructions, as data.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserialize;

use crate::target::{Invalid, LineStart, Search, att};

/// Higher numbers are parts of symbols, not registers.
const MOST_REGISTERS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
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
    pub fn holds(&self, register: Register) -> bool {
        register.family == 0
            && self
                .0
                .iter()
                .any(|&(first, last)| (first..=last).contains(&register.number))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Bank {
    /// The stem of its variables.
    pub name: String,
    pub prefixes: Vec<String>,
    /// Whether each prefix names other registers, rather than another view of the same ones.
    #[serde(default)]
    pub distinct: bool,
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
    /// Code that uses registers it does not name. It keeps the whole bank literal in that function.
    pub literal_if: Option<Search>,
}

/// How a target spells an instruction.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Syntax {
    /// `add x0, x1, x2`
    #[default]
    ResultFirst,
    /// `addl %esi, %eax`
    Att,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RegisterModel {
    pub triples: Vec<String>,
    /// Whether it only serves to compare code. `--scrub-registers` then passes it over.
    #[serde(default)]
    pub review_only: bool,
    #[serde(default)]
    syntax: Syntax,
    pub banks: Vec<Bank>,
    pub calls: Option<LineStart>,
    pub returns: Option<LineStart>,
    /// Jumps that leave the function, unless they name one of its labels.
    pub tail_calls: Option<LineStart>,
    /// Instructions that the next one does not follow.
    pub jumps: Option<LineStart>,
    /// Instructions that only read their first operand. All others write it.
    pub no_result: Option<LineStart>,
    /// Instructions that read their result too.
    pub updates: Option<LineStart>,
    pub two_results: Option<LineStart>,
}

/// `v4` or `v[4:5]` in a line.
pub struct Mention {
    pub start: usize,
    pub first: Register,
    digits: Range<usize>,
    /// The last number of a tuple.
    last: Option<(u32, Range<usize>)>,
}

impl Mention {
    pub fn registers(&self) -> impl Iterator<Item = Register> + use<> {
        let first = self.first;
        let last = self
            .last
            .as_ref()
            .map_or(first.number, |(number, _)| *number);
        (first.number..=last).map(move |number| Register { number, ..first })
    }

    /// Each number that is spelled out: its register, its digits, and where the register's name starts.
    pub fn numbers(&self) -> impl Iterator<Item = (Register, Range<usize>, usize)> {
        let last = self.last.clone().map(|(number, digits)| {
            (
                Register {
                    number,
                    ..self.first
                },
                digits,
                self.start,
            )
        });
        [(self.first, self.digits.clone(), self.start)]
            .into_iter()
            .chain(last)
    }
}

fn number_at(text: &str, start: usize) -> Option<(u32, Range<usize>)> {
    let digits = start..start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
    text[digits.clone()]
        .parse()
        .ok()
        .filter(|&number| number < MOST_REGISTERS)
        .map(|number| (number, digits))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$@".contains(&byte) || !byte.is_ascii()
}

impl RegisterModel {
    /// The line as this model's patterns expect it: result first, and registers numbered.
    pub fn respell<'l>(&self, line: &'l str) -> Cow<'l, str> {
        match self.syntax {
            Syntax::ResultFirst => Cow::Borrowed(line),
            Syntax::Att => Cow::Owned(att::respell(line)),
        }
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        let roles = [&self.calls, &self.returns, &self.tail_calls, &self.jumps];
        let roles = roles
            .into_iter()
            .chain([&self.no_result, &self.updates, &self.two_results]);
        roles.flatten().try_for_each(LineStart::validate)?;
        self.banks
            .iter()
            .flat_map(|bank| &bank.literal_if)
            .try_for_each(Search::validate)
    }

    fn mention_at(&self, text: &str, start: usize) -> Option<Mention> {
        self.banks.iter().enumerate().find_map(|(bank, data)| {
            data.prefixes
                .iter()
                .enumerate()
                .find_map(|(family, prefix)| {
                    let is_tuple = text[start..]
                        .strip_prefix(prefix.as_str())?
                        .starts_with('[');
                    let (number, digits) =
                        number_at(text, start + prefix.len() + usize::from(is_tuple))?;
                    let has_last = is_tuple && text[digits.end..].starts_with(':');
                    let last = if has_last {
                        Some(number_at(text, digits.end + 1)?)
                    } else {
                        None
                    };
                    let first = Register {
                        bank,
                        family: if data.distinct { family } else { 0 },
                        number,
                    };
                    let continues = text
                        .as_bytes()
                        .get(digits.end)
                        .is_some_and(|&byte| is_word_byte(byte));
                    (!continues).then_some(Mention {
                        start,
                        first,
                        digits,
                        last,
                    })
                })
        })
    }

    /// The registers among the operands of a line that has no comment.
    pub fn mentions(&self, code: &str) -> Vec<Mention> {
        let bytes = code.as_bytes();
        let operands = code
            .trim_ascii_start()
            .find([' ', '\t'])
            .map(|at| at + code.len() - code.trim_ascii_start().len());
        let starts_word = |&at: &usize| {
            bytes[at].is_ascii() && !is_word_byte(bytes[at - 1]) && !b".:".contains(&bytes[at - 1])
        };
        (operands.unwrap_or(code.len())..code.len())
            .filter(starts_word)
            .filter_map(|at| self.mention_at(code, at))
            .collect()
    }
}
