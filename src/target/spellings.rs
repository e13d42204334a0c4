//! The differences between two lines of output that do not change the code, as data.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::catalog::fits;
use super::lazy_regex::{Anywhere, read_built_in};
use super::rules::ScrubStep;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Asm,
    /// MIR too.
    Ir,
}

/// The keys of a table in `spellings.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct SpellingRules {
    /// How its triples start. Without the key, it is for all; so too with `syntax`.
    triples: Option<Vec<String>>,
    syntax: Option<Language>,
    /// Replacements after which two spellings of one thing are equal.
    #[serde(default)]
    steps: Vec<ScrubStep>,
    /// The width that a register's prefix stands for, where an opcode takes several.
    #[serde(default)]
    register_bits: HashMap<String, u32>,
    /// These four are searched in the text before a figure.
    lower_is_better: Option<Anywhere>,
    higher_is_better: Option<Anywhere>,
    register_counts: Option<Anywhere>,
    scalar_counts: Option<Anywhere>,
}

#[derive(Deserialize)]
struct Tables {
    spellings: Vec<SpellingRules>,
}

static BUILT_IN: LazyLock<Tables> = LazyLock::new(|| read_built_in(include_str!("spellings.toml")));

/// What a number states.
#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    LowerIsBetter,
    HigherIsBetter,
    RegisterCount,
    /// A count of registers that seldom limit occupancy, so that more of them is no worse.
    ScalarCount,
}

/// The entries for one triple and syntax.
pub struct Spellings(Vec<&'static SpellingRules>);

impl Spellings {
    pub(super) fn of(triple: &str, syntax: Language) -> Self {
        let applies = |entry: &&SpellingRules| {
            let starts = entry.triples.as_ref();
            entry.syntax.is_none_or(|own| own == syntax)
                && starts.is_none_or(|starts| fits(starts, triple))
        };
        Spellings(BUILT_IN.spellings.iter().filter(applies).collect())
    }

    /// The line without what may differ.
    pub fn normalise(&self, line: &str) -> String {
        let steps = self.0.iter().flat_map(|entry| &entry.steps);
        steps.fold(line.to_owned(), |line, step| {
            step.apply(&line).unwrap_or(line)
        })
    }

    pub fn register_bits(&self, prefix: &str) -> Option<u32> {
        let mut entries = self.0.iter();
        entries.find_map(|entry| entry.register_bits.get(prefix).copied())
    }

    /// The kind of figure that follows this text, if it is one.
    pub fn figure(&self, name: &str) -> Option<Figure> {
        self.0.iter().find_map(|entry| {
            let kinds = [
                (&entry.lower_is_better, Figure::LowerIsBetter),
                (&entry.higher_is_better, Figure::HigherIsBetter),
                (&entry.register_counts, Figure::RegisterCount),
                (&entry.scalar_counts, Figure::ScalarCount),
            ];
            kinds
                .into_iter()
                .find_map(|(pattern, kind)| pattern.as_ref()?.is_match(name).then_some(kind))
        })
    }
}
