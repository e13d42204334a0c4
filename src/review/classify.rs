//! Names the most serious difference between two listings. In doubt, it picks the more serious.

use std::collections::HashMap;

use serde::Serialize;

use super::listing::{Dialect, Listing};
use crate::scrubber::labels::Numbering;
use crate::scrubber::registers;
use crate::testfile::segments::{Syntax, segments};
use regex::regex;

/// From least to most serious, then the two that compare nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Difference {
    Comments,
    Labels,
    Registers,
    Order,
    Operands,
    #[default]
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

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// Names the labels by their order, so that two blocks can be compared whatever their numbers.
fn renumber_labels(code: &[String]) -> Vec<String> {
    let mut numbering = Numbering::default();
    let mut renumber = |line: &str| {
        // MIR defines `%bb.1` as `bb.1:`.
        let sigil = if line.starts_with("bb.") { "%" } else { "" };
        numbering.replace(&format!("{sigil}{line}"), |name, _, _| format!("<{name}>"))
    };
    // Definitions are numbered first, so that a branch to another block stays a difference.
    for definition in code.iter().filter(|line| line.ends_with(':')) {
        renumber(definition);
    }
    // A block does not show its pool entries and tables, so they count in numeric order.
    let entry = regex!(r"(?:CPI|JTI)[0-9]+_[0-9]+");
    let entries = code.iter().flat_map(|line| entry.find_iter(line));
    for (_, entry) in sorted(entries.map(|entry| (entry.len(), entry.as_str()))) {
        renumber(entry);
    }
    code.iter().map(|line| renumber(line)).collect()
}

/// Names FileCheck's variables, and MIR's bare virtual registers, by first use.
fn rename_variables(code: &[String], dialect: &Dialect) -> Vec<String> {
    let mut numbers: HashMap<String, usize> = HashMap::new();
    let mut rename = |found: &regex::Captures| {
        let next = numbers.len();
        format!("<{}>", numbers.entry(found[0].to_owned()).or_insert(next))
    };
    let variable = dialect.style.variables();
    code.iter()
        .map(|line| variable.replace_all(line, &mut rename).into_owned())
        .collect()
}

/// Names the temporary registers by first use.
fn rename_registers(code: &[String], dialect: &Dialect) -> Vec<String> {
    let has_variables = |line: &String| segments(line).any(|it| it.syntax == Syntax::Variable);
    match dialect.code() {
        Some(reading) if !code.iter().any(has_variables) => {
            let respelled = code
                .iter()
                .map(|line| reading.model.respell(line).into_owned());
            registers::canonical(&reading, &Vec::from_iter(respelled))
        }
        _ => rename_variables(code, dialect),
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items
}

fn in_code(old: &Listing, new: &Listing, dialect: &Dialect) -> Difference {
    if old.code == new.code {
        return Difference::Comments;
    }
    let before = renumber_labels(&old.code);
    let after = renumber_labels(&new.code);
    if before == after {
        return Difference::Labels;
    }
    if before.len() == after.len() {
        // The flow analysis follows branches, so it needs the labels as they are.
        let renamed = |code: &[String]| renumber_labels(&rename_registers(code, dialect));
        if renamed(&old.code) == renamed(&new.code) {
            return Difference::Registers;
        }
        if sorted(&before) == sorted(&after) {
            return Difference::Order;
        }
    }
    let [before, after] = [&before, &after]
        .map(|code| sorted(code.iter().filter_map(|line| dialect.style.operation(line))));
    if before == after {
        Difference::Operands
    } else {
        Difference::Instructions
    }
}

pub fn between(old: &Listing, new: &Listing, dialect: &Dialect) -> Difference {
    let difference = in_code(old, new, dialect);
    if old.has_other_constants_than(new) {
        return difference.max(Difference::Operands);
    }
    difference
}
