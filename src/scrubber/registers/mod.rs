//! `--scrub-registers`: a function's temporary registers become FileCheck variables.
//!
//! ```text
//! mul w8, w0, w1      mul w[[#X1:]], w0, w1{{$}}
//! add w0, w8, w2      add w0, w[[#X1]], w2{{$}}
//! ```
//!
//! [`graph`] reads the code as basic blocks, [`flow`] finds the temporaries in them, and
//! [`variables`] spells those. Every doubt leaves a register literal, which can only make a check
//! stricter.

mod flow;
mod graph;
mod result_type;
mod variables;

use super::asm::CheckText;
use super::escape;
use super::line::{self, Line};
use crate::target::registers::RegisterModel;
use crate::target::{Anywhere, matches};
use flow::Goal;
pub use flow::{Convention, dropped_arguments};
use regex::regex;
use variables::RegisterVariables;

/// How to read one function's code.
pub struct RegisterContext<'a> {
    pub model: &'a RegisterModel,
    pub comment: &'a str,
    pub triple: &'a str,
    /// What stands before the function's name in its `define`.
    pub signature: Option<&'a str>,
}

impl RegisterContext<'_> {
    /// The width of the target's general registers.
    fn native_bits(&self) -> u64 {
        if self.triple.contains("64") { 64 } else { 32 }
    }
}

/// Whether the pattern is given and is found in one of the lines.
fn any_matches(pattern: &Option<Anywhere>, lines: &[String]) -> bool {
    lines.iter().any(|text| matches(pattern, text))
}

/// Puts variables in place of the temporaries in `drafts`, the lines that the filters left of
/// the whole function `body`.
pub fn capture(code: &RegisterContext, body: &[Line], drafts: &mut [CheckText]) {
    let temporaries = flow::temporaries(code, body.iter().map(|line| line.text), Goal::Checks);
    let mut variables = RegisterVariables::new(code.model, temporaries);
    for draft in drafts {
        let (instruction, comment) = line::split_comment(&draft.text, code.comment);
        let mentions = code.model.mentions(instruction);
        // `kill:` and `implicit-def:` comments spell registers as MIR does.
        let comment = regex!(r"\$[a-z]+[0-9]+[a-z0-9_]*").replace_all(comment, "$${{[a-z0-9_]+}}");
        let mut pieces = variables.pieces(&format!("{instruction}{comment}"), &mentions);
        // Or a last operand `x1` would accept `x12`.
        if !mentions.is_empty()
            && let Some(last) = pieces.last_mut()
            && !last.ends_with("$}}")
        {
            last.push_str(escape::line_end(draft.raw));
        }
        draft.text = pieces.remove(0);
        draft.continued = pieces;
    }
}

/// The lines with their temporaries named by first use. Two functions that differ only by a
/// one-to-one renaming of temporaries give the same result.
pub fn canonical(code: &RegisterContext, lines: &[String]) -> Vec<String> {
    let temporaries = flow::temporaries(code, lines.iter().map(String::as_str), Goal::Review);
    let mut variables = RegisterVariables::new(code.model, temporaries);
    lines
        .iter()
        .map(|text| variables.pieces(text, &code.model.mentions(text)).concat())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOY: &str = "
        triples = []
        calls = 'call'
        returns = 'done'
        no-result = 'store'
        banks = [{ name = 'R', prefixes = ['r'], arguments = [[0, 3]], results = [[0, 1]] }]";

    /// The canonical form of a function that returns an `i32`. `|` separates its lines.
    fn named(lines: &str) -> String {
        let code = RegisterContext {
            model: &toml::from_str(TOY).unwrap(),
            comment: "#",
            triple: "toy",
            signature: Some("define i32 "),
        };
        let lines: Vec<String> = lines.split('|').map(str::to_owned).collect();
        canonical(&code, &lines).join("|")
    }

    #[test]
    fn arguments_and_results_stay_literal() {
        assert_eq!(
            named("neg r1, r2|neg r0, r1|done"),
            "neg r[[#R1:]], r2|neg r0, r[[#R1]]|done"
        );
        let passed_on = "li r2, 1|store r2|call f|done";
        assert_eq!(named(passed_on), passed_on);
    }

    #[test]
    fn a_tuple_has_one_variable_and_is_cut_after_its_definition() {
        assert_eq!(
            named("li r[4:5], 1|store r[4:5]|done"),
            "li r[[[#R1:]]{{^}}:[[#R1+1]]], 1|store r[[[#R1]]:[[#R1+1]]]|done"
        );
    }
}
