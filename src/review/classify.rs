//! Names the most serious difference between two listings. In doubt, it picks the more serious.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;

use super::listing::{Dialect, Listing};
use crate::scrubber::Kind;
use crate::scrubber::labels::Numbering;
use crate::scrubber::registers::{self, Code};
use regex::regex;

/// From least to most serious, then the two that compare nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Difference {
    Comments,
    Labels,
    Registers,
    Order,
    Operands,
    Instructions,
    Added,
    Removed,
}

impl Difference {
    pub const NAMES: [&str; 8] = [
        "comments",
        "labels",
        "registers",
        "order",
        "operands",
        "instructions",
        "added",
        "removed",
    ];
}

/// Definitions are numbered first, so that a branch to another block stays a difference.
fn renumber_labels(code: &[String]) -> Vec<String> {
    let mut numbering = Numbering::default();
    let mut renumber = |line: &String| {
        let line = if line.starts_with("bb.") {
            Cow::Owned(format!("%{line}"))
        } else {
            Cow::Borrowed(line.as_str())
        };
        numbering.replace(&line, |name, _, _| format!("<{name}>"))
    };
    code.iter()
        .filter(|line| line.ends_with(':'))
        .for_each(|line| drop(renumber(line)));
    // A block does not show its pool entries and tables, so they count in the order of their numbers.
    let entries = code
        .iter()
        .flat_map(|line| regex!(r"(?:CPI|JTI)[0-9]+_[0-9]+").find_iter(line));
    sorted(entries.map(|entry| (entry.len(), entry.as_str().to_owned())))
        .iter()
        .for_each(|(_, entry)| drop(renumber(entry)));
    code.iter().map(renumber).collect()
}

/// Names FileCheck's variables, and MIR's bare virtual registers, by first use.
fn rename_variables(code: &[String], kind: Kind) -> Vec<String> {
    let variable = match kind {
        Kind::Asm => regex!(r"\[\[[A-Za-z_][A-Za-z0-9_]*"),
        _ => regex!(r"\[\[[A-Za-z_][A-Za-z0-9_]*|%[0-9]+\b"),
    };
    let mut numbers: HashMap<String, usize> = HashMap::new();
    let mut rename = |found: &regex::Captures| {
        let next = numbers.len();
        format!("<{}>", numbers.entry(found[0].to_owned()).or_insert(next))
    };
    code.iter()
        .map(|line| variable.replace_all(line, &mut rename).into_owned())
        .collect()
}

fn rename_registers(code: &[String], dialect: &Dialect) -> Vec<String> {
    let has_variables = code.iter().any(|line| line.contains("[["));
    match dialect.registers.filter(|_| !has_variables) {
        Some(model) => {
            let (comment, triple, signature) = (
                dialect.comment.unwrap_or("#"),
                dialect.triple,
                dialect.signature,
            );
            let respelled: Vec<String> = code
                .iter()
                .map(|line| model.respell(line).into_owned())
                .collect();
            registers::canonical(
                &Code {
                    model,
                    comment,
                    triple,
                    signature,
                },
                &respelled,
            )
        }
        None => rename_variables(code, dialect.kind),
    }
}

/// What a line does, apart from its operands.
fn operation(line: &str, kind: Kind) -> Cow<'_, str> {
    if kind == Kind::Mir {
        let rest = line.split_once(" = ").map_or(line, |(_, rest)| rest);
        let opcode =
            regex!(r"^(?:[a-z-]+ )*[A-Za-z][A-Za-z0-9_]*(?: intrinsic\([^)]*\))?").find(rest);
        return Cow::Borrowed(opcode.map_or(line, |opcode| opcode.as_str()));
    }
    // Hexagon, BPF and SPIR-V spell an instruction as an expression.
    if (line.contains("= ") && !line.contains("{{.*#+}}")) || line.starts_with("if ") {
        return regex!(r"\b[a-z]{0,2}[0-9]+\b").replace_all(line, "");
    }
    let mnemonic = regex!(r"^(?:(?:lock|rep[a-z]*|notrack|data16|rex64|[@{;#/]\S*) +)*\S+");
    let parts = line
        .split(" :: ")
        .filter_map(|part| Some(mnemonic.find(part)?.as_str()));
    Cow::Owned(parts.collect::<Vec<_>>().join(" "))
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items
}

pub fn between(old: &Listing, new: &Listing, dialect: &Dialect) -> Difference {
    // A release may add or drop such comments; only one value in place of another is a change.
    let keeps_constants =
        old.constants.is_subset(&new.constants) || new.constants.is_subset(&old.constants);
    in_code(old, new, dialect).max(if keeps_constants {
        Difference::Comments
    } else {
        Difference::Operands
    })
}

fn in_code(old: &Listing, new: &Listing, dialect: &Dialect) -> Difference {
    if old.code == new.code {
        return Difference::Comments;
    }
    let [before, after] = [old, new].map(|listing| renumber_labels(&listing.code));
    if before == after {
        return Difference::Labels;
    }
    if before.len() == after.len() {
        // The flow analysis follows branches, so it needs the labels as they are.
        let [before_renamed, after_renamed] =
            [old, new].map(|listing| renumber_labels(&rename_registers(&listing.code, dialect)));
        if before_renamed == after_renamed {
            return Difference::Registers;
        }
        if sorted(&before) == sorted(&after) {
            return Difference::Order;
        }
    }
    let [before, after] = [&before, &after].map(|code| {
        let is_label = |line: &&String| {
            line.ends_with(':') || (dialect.kind == Kind::Mir && !dialect.is_instruction(line))
        };
        sorted(
            code.iter()
                .filter(|line| !is_label(line))
                .map(|line| operation(line, dialect.kind)),
        )
    });
    if before == after {
        Difference::Operands
    } else {
        Difference::Instructions
    }
}
