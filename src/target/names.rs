//! The words that prefixes are named with, as data. `names.toml` explains the fields.

use std::sync::LazyLock;

use serde::Deserialize;

use super::catalog::fits;
use super::lazy_regex::{Anywhere, matches, read_built_in};

#[derive(Deserialize)]
struct NameTables {
    target: Vec<Conventions>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Conventions {
    triples: Vec<String>,
    #[serde(default)]
    spellings: Vec<(Anywhere, String)>,
    words: Vec<WordRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WordRule {
    name: String,
    when: Anywhere,
    unless: Option<Anywhere>,
    #[serde(default)]
    ending: bool,
    #[serde(default)]
    negatable: bool,
    #[serde(default)]
    architecture: bool,
}

/// Apart from the targets, so that only a run that names a prefix parses it.
static BUILT_IN: LazyLock<NameTables> = LazyLock::new(|| read_built_in(include_str!("names.toml")));

/// A word that is true of a RUN line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NameWord {
    /// The rule that gave it, as its table and its place there. Lower is better.
    pub order: (usize, usize),
    pub text: String,
    /// Whether it can only follow another word.
    pub is_ending: bool,
    pub is_negatable: bool,
    pub is_architecture: bool,
}

fn spelled_as_prefix(text: &str) -> String {
    let is_allowed = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    text.chars()
        .filter(is_allowed)
        .collect::<String>()
        .to_ascii_uppercase()
}

/// The words for a RUN line with this triple and this description.
pub fn words(triple: &str, description: &str) -> Vec<NameWord> {
    let tables = BUILT_IN.target.iter().enumerate();
    let (for_all, own): (Vec<_>, Vec<_>) = tables
        .filter(|(_, table)| fits(&table.triples, triple))
        .partition(|(_, table)| table.triples == [""]);

    let mut description = description.to_owned();
    let mut words = Vec::new();
    for (table_number, table) in own.into_iter().take(1).chain(for_all) {
        for (old, new) in &table.spellings {
            description = old.regex().replace_all(&description, new).into_owned();
        }
        for (rule_number, rule) in table.words.iter().enumerate() {
            if matches(&rule.unless, &description) {
                continue;
            }
            for found in rule.when.regex().captures_iter(&description) {
                let mut name = String::new();
                found.expand(&rule.name, &mut name);
                words.push(NameWord {
                    order: (table_number, rule_number),
                    text: spelled_as_prefix(&name),
                    is_ending: rule.ending,
                    is_negatable: rule.negatable,
                    is_architecture: rule.architecture,
                });
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_processor_in_the_triple_gives_the_words_of_mcpu() {
        for (version, cpu) in [("9.0a", "90a"), ("11.00", "1100"), ("10.3", "10-3-generic")] {
            let in_triple = words("amdgpu", &format!("arch=amdgpu{version} "));
            assert_eq!(
                in_triple,
                words("amdgcn", &format!("arch=amdgcn cpu=gfx{cpu} "))
            );
            assert_eq!(
                in_triple[0].text,
                format!("GFX{}", version.split('.').next().unwrap())
            );
        }
    }
}
