//! Notices code that vanished. Every count falls then, although a miscompile looks just so.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;
use regex::regex;

use super::listing::{Dialect, Listing};
use super::metrics;
use crate::scrubber::registers::dropped_arguments;
use crate::support::diagnostic::comma_list;
use crate::target::matches;
use crate::target::registers::{Register, RegisterModel};

/// The registers that one alarm names.
const MOST_NAMES: usize = 4;

/// Why a reviewer should look at a block, in a few words for each reason.
pub fn between(old: &Listing, new: &Listing, dialect: &Dialect) -> Vec<String> {
    // Without rules, the listings are only a part of the code, or no instructions.
    if dialect.metrics.is_empty() || old.code == new.code {
        return Vec::new();
    }
    let mut alarms = Vec::new();
    if does_work(old, dialect) && !does_work(new, dialect) {
        alarms.push("the body became empty".to_owned());
    } else {
        alarms.extend(unread_arguments(old, new, dialect));
    }
    // A config file's rules come first, so its words replace ours.
    let entries = dialect.metrics.iter().rev();
    let watched: BTreeMap<_, _> = entries.flat_map(|rules| &rules.alarm).collect();
    for (name, words) in watched {
        if has_line_of(name, old, dialect) && !has_line_of(name, new, dialect) {
            alarms.push(words.clone());
        }
    }
    alarms
}

fn is_idle(line: &str, dialect: &Dialect) -> bool {
    let mut entries = dialect.metrics.iter();
    entries.any(|rules| matches(&rules.idle, line))
}

fn does_work(listing: &Listing, dialect: &Dialect) -> bool {
    listing.code.iter().any(|line| {
        dialect.style.is_instruction(line) && !is_idle(line, dialect) && !dialect.is_return(line)
    })
}

/// Whether a line counts for the alarm of this name, such as `stores`.
fn has_line_of(name: &str, listing: &Listing, dialect: &Dialect) -> bool {
    let entries = &dialect.metrics;
    listing.shown.iter().any(|line| {
        let mut further = entries.iter().filter_map(|it| it.alarm_count.get(name));
        let mut excepted = entries.iter().filter_map(|it| it.alarm_except.get(name));
        (metrics::amount(name, line, entries).is_some() || further.any(|it| it.is_match(line)))
            && !excepted.any(|it| it.is_match(line))
    })
}

fn unread_arguments(old: &Listing, new: &Listing, dialect: &Dialect) -> Option<String> {
    let code = dialect.code()?;
    let model = code.model;
    let hides_operands = |line: &String| {
        let mut entries = dialect.metrics.iter();
        entries.any(|rules| matches(&rules.hides_operands, line))
    };
    // After this comment of llc's, code reads a register that holds no argument.
    let is_undefined = |line: &String| line.contains(" implicit-def: ");
    if new.code.iter().any(hides_operands) || old.shown.iter().any(is_undefined) {
        return None;
    }
    // The `pushq %rax` that aligns the stack reads no argument.
    let matters = |line: &&String| {
        !is_idle(line, dialect) || dialect.is_return(line) || matches(&model.jumps, line)
    };
    let [before, after]: [Vec<String>; 2] = [old, new].map(|listing| {
        let lines = listing.code.iter().filter(matters);
        lines.map(|line| model.respell(line).into_owned()).collect()
    });
    let mut dropped = dropped_arguments(&code, &before, &after);
    if !dropped.is_empty() {
        let built_up = first_written_in_part(old, dialect, model);
        dropped.retain(|register| !built_up.contains(register));
    }
    let first = dropped.iter().take(MOST_NAMES);
    let names: IndexSet<&str> = first.filter_map(|&it| name_in(old, it, model)).collect();
    let more = if dropped.len() > MOST_NAMES {
        " and more"
    } else {
        ""
    };
    (!names.is_empty())
        .then(|| format!("an argument is no longer read: {}{more}", comma_list(names)))
}

/// The registers whose first use is to be written in part, as `%al` by `sete`.
fn first_written_in_part(
    listing: &Listing,
    dialect: &Dialect,
    model: &RegisterModel,
) -> HashSet<Register> {
    let (mut seen, mut found) = (HashSet::new(), HashSet::new());
    for line in &listing.code {
        let mut entries = dialect.metrics.iter();
        let writes_part = entries.any(|rules| matches(&rules.writes_part, line));
        for (operand, mention) in model.mentions(&model.respell(line)).iter().enumerate() {
            for register in mention.registers() {
                if seen.insert(register) && writes_part && operand == 0 {
                    found.insert(register);
                }
            }
        }
    }
    found
}

/// How the listing first spells a register, such as `%edi` or `v[0:1]`.
fn name_in<'a>(listing: &'a Listing, register: Register, model: &RegisterModel) -> Option<&'a str> {
    let word = regex!(r"%?[a-z]+[0-9]*[a-z]?(\[[0-9]+:[0-9]+\])?");
    let words = listing.code.iter().flat_map(|line| word.find_iter(line));
    words.map(|found| found.as_str()).find(|word| {
        let mentions = model.mentions(&model.respell(&format!("op {word}")));
        let mut registers = mentions.iter().flat_map(|mention| mention.registers());
        registers.any(|it| it == register)
    })
}
