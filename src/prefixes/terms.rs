//! The words that a test's prefixes can be named with, each with the runs that it is true of.

use std::collections::HashMap;

use index_vec::IndexVec;
use indexmap::IndexMap;
use regex::regex;

use super::scheme::Runs;
use crate::plan::planner::ManagedRun;
use crate::support::ids::RunId;
use crate::target::names::{self, NameWord};

/// Where a term comes from. The earlier kinds make the better names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TermSource {
    /// A prefix of the test.
    Prefix,
    /// The leading words of one, or two or more of its last words.
    Stem,
    /// A word of the target's, with its place in the target's order.
    Word((usize, usize)),
    /// A later word of a prefix.
    Tail,
    /// A word of the target's that cannot start a name.
    Ending((usize, usize)),
    /// The runs that lack a word, as in `NOFMA`.
    Absence,
}

/// Such as `GFX10`, with the runs whose processor is of that generation.
pub struct NameTerm {
    pub kind: TermSource,
    pub text: String,
    pub runs: Runs,
}

impl NameTerm {
    pub fn can_start_name(&self) -> bool {
        self.kind < TermSource::Tail
    }
}

/// A run's llc command in the form that `target/names.toml` describes.
fn describe(run: &ManagedRun, triple: &str) -> String {
    let llc = &run.llc;
    let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
    let mut text = format!("arch={architecture} os={system} ");
    for (name, option) in [("cpu", "mcpu"), ("abi", "target-abi")] {
        text.extend(llc.value(&[option]).map(|value| format!("{name}={value} ")));
    }
    for feature in llc
        .values(&["mattr"])
        .iter()
        .flat_map(|list| list.split(','))
    {
        let sign = if feature.starts_with(['+', '-']) {
            ""
        } else {
            "+"
        };
        text += &format!("{sign}{feature} ");
    }
    let selector = if llc.has_flag("global-isel") {
        "global"
    } else if llc.has_flag("fast-isel") {
        "fast"
    } else {
        "dag"
    };
    text += &format!("isel={selector} ");

    let is_described = regex!(r"^(mtriple|march|mcpu|mattr|target-abi|(global|fast)-isel.*)$");
    let says_nothing = regex!(r"^(o|x|verify-.*|new-reg.*|)$");
    for flag in llc.arg_texts().filter(|arg| arg.starts_with('-')) {
        let flag = flag.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
        if regex!(r"^O=?[0-3]$").is_match(flag) {
            text += &format!("opt={} ", flag.replace('=', ""));
        } else if !is_described.is_match(name) && !says_nothing.is_match(name) {
            text += &format!("flag={name}:{value} ");
        }
    }
    text
}

/// `A-B-C` has the stems `A-B`, `A` and `B-C`, and the tails `B` and `C`.
fn parts_of(prefix: &str) -> Vec<(TermSource, &str)> {
    let mut parts = vec![(TermSource::Prefix, prefix)];
    for (at, _) in prefix.rmatch_indices(['-', '_']) {
        parts.push((TermSource::Stem, &prefix[..at]));
    }
    for (at, _) in prefix.match_indices('-') {
        let tail = &prefix[at + 1..];
        parts.extend(tail.contains('-').then_some((TermSource::Stem, tail)));
    }
    parts.extend(
        prefix
            .split('-')
            .skip(1)
            .map(|word| (TermSource::Tail, word)),
    );
    parts
}

/// The terms that the test's prefixes give. Of the `altered` runs, only their later words are true.
fn from_prefixes(runs: &IndexVec<RunId, ManagedRun>, altered: &Runs) -> Vec<NameTerm> {
    let mut holders: IndexMap<(TermSource, &str), Runs> = IndexMap::new();
    for (id, run) in runs.iter_enumerated() {
        for part in run.prefixes().iter().flat_map(|prefix| parts_of(prefix)) {
            if part.0 == TermSource::Tail || !altered.contains(&id) {
                holders.entry(part).or_default().insert(id);
            }
        }
    }
    let term = |((kind, text), runs): ((TermSource, &str), Runs)| NameTerm {
        kind,
        text: text.to_owned(),
        runs,
    };
    holders.into_iter().map(term).collect()
}

/// The terms that the llc commands give.
fn from_commands(runs: &IndexVec<RunId, ManagedRun>) -> Vec<NameTerm> {
    let mut holders: IndexMap<NameWord, Runs> = IndexMap::new();
    let mut runs_by_table: HashMap<usize, Runs> = HashMap::new();
    for (id, run) in runs.iter_enumerated() {
        let triple = run.triple.as_deref().unwrap_or_default();
        for word in names::words(triple, &describe(run, triple)) {
            runs_by_table.entry(word.order.0).or_default().insert(id);
            holders.entry(word).or_default().insert(id);
        }
    }
    // What all lines of a target share says nothing about some of them.
    holders.retain(|word, holding| {
        holding.len() < runs.len()
            && (word.is_architecture || *holding != runs_by_table[&word.order.0])
    });
    let mut terms = Vec::new();
    for (word, holding) in holders {
        // `NOFAST-HOPS` could be read in two ways.
        if word.is_negatable && !word.text.contains('-') {
            terms.push(NameTerm {
                kind: TermSource::Absence,
                text: format!("NO{}", word.text),
                runs: runs
                    .indices()
                    .filter(|run| !holding.contains(run))
                    .collect(),
            });
        }
        let kind = if word.is_ending {
            TermSource::Ending
        } else {
            TermSource::Word
        };
        terms.push(NameTerm {
            kind: kind(word.order),
            text: word.text,
            runs: holding,
        });
    }
    terms
}

/// All terms for these runs, best first. The `altered` ones have the prefixes of another command.
pub fn of(runs: &IndexVec<RunId, ManagedRun>, altered: &Runs) -> Vec<NameTerm> {
    let mut terms = from_prefixes(runs, altered);
    terms.extend(from_commands(runs));

    terms.sort_by_key(|term| term.kind);
    terms
}
