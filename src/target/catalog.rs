//! Picks the target and the register model for a triple.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::lazy_regex::{InvalidPattern, read_built_in};
use super::metrics::MetricRules;
use super::registers::RegisterModel;
use super::rules::Target;
use super::spellings::{Language, Spellings};

#[derive(Default, Deserialize)]
#[serde(default)]
struct BuiltInTables {
    target: Vec<Target>,
    registers: Vec<RegisterModel>,
    metrics: Vec<MetricRules>,
}

static BUILT_IN: LazyLock<BuiltInTables> = LazyLock::new(|| {
    read_built_in(concat!(
        include_str!("targets.toml"),
        include_str!("registers.toml")
    ))
});

/// Apart from the targets, so that an update without a review does not parse it.
static METRICS: LazyLock<BuiltInTables> =
    LazyLock::new(|| read_built_in(include_str!("metrics.toml")));

/// What a config file adds. Lookups fall back on the built-in targets.
#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    /// From the start of a fork's triple to a known triple.
    pub aliases: &'a BTreeMap<String, String>,
    pub targets: &'a [Target],
    pub registers: &'a [RegisterModel],
    pub metrics: &'a [MetricRules],
}

impl<'a> Catalog<'a> {
    /// Fails at the first of the config file's patterns that lacks a group.
    pub fn validate(&self) -> Result<(), InvalidPattern> {
        self.targets.iter().try_for_each(Target::validate)?;
        self.metrics.iter().try_for_each(MetricRules::validate)
    }

    /// The first target that fits the triple and the output's format.
    pub fn has_target_named(&self, name: &str) -> bool {
        let mut targets = self.targets.iter().chain(&BUILT_IN.target);
        targets.any(|target| target.name == name)
    }

    pub fn target(&self, triple: &str, is_mach_o: bool) -> &'a Target {
        first_target(self.targets, self.resolve(triple), is_mach_o)
    }

    /// The model with which `--scrub-registers` writes checks for this triple.
    pub fn registers(&self, triple: &str) -> Option<&'a RegisterModel> {
        let triple = self.resolve(triple);
        self.models()
            .find(|model| fits(&model.triples, triple) && !model.review_only)
    }

    /// The model with which a review compares code: that of `registers`, or else one that is
    /// good for review only.
    pub fn review_registers(&self, triple: &str) -> Option<&'a RegisterModel> {
        self.registers(triple).or_else(|| {
            let triple = self.resolve(triple);
            self.models().find(|model| fits(&model.triples, triple))
        })
    }

    /// All the rules for this triple in the style of this name, the config file's first. Those may
    /// name an alias as well as the triple that it stands for.
    pub fn metrics(&self, triple: &str, style: &str) -> Vec<&'a MetricRules> {
        let known = self.resolve(triple);
        let applies = |rules: &&MetricRules| rules.applies_to(known, style);
        let added = self.metrics.iter();
        added
            .filter(|rules| applies(rules) || rules.applies_to(triple, style))
            .chain(METRICS.metrics.iter().filter(applies))
            .collect()
    }

    /// What may differ between two lines that say the same about the code.
    pub fn spellings(&self, triple: &str, syntax: Language) -> Spellings {
        Spellings::of(self.resolve(triple), syntax)
    }

    /// Every register model, the config file's first.
    fn models(&self) -> impl Iterator<Item = &'a RegisterModel> {
        self.registers.iter().chain(&BUILT_IN.registers)
    }

    /// The triple that the longest fitting alias stands for, or else the triple itself.
    fn resolve<'t>(&'t self, triple: &'t str) -> &'t str {
        // In reverse order, an alias comes before those that are a prefix of it.
        for (alias, known) in self.aliases.iter().rev() {
            if triple.starts_with(alias) {
                return known;
            }
        }
        triple
    }
}

/// The target that a triple has without a config file.
pub(super) fn built_in_target(triple: &str) -> &'static Target {
    first_target(&[], triple, false)
}

fn first_target<'a>(added: &'a [Target], triple: &str, is_mach_o: bool) -> &'a Target {
    let targets = added.iter().chain(&BUILT_IN.target);
    targets
        .filter(|target| target.fits_system(triple))
        .find(|target| fits(&target.triples, triple) && (is_mach_o || !target.mach_o))
        .expect("the last built-in target fits every triple")
}

/// Whether the triple begins with one of `starts`.
pub(super) fn fits(starts: &[String], triple: &str) -> bool {
    starts.iter().any(|start| triple.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built_in(aliases: &BTreeMap<String, String>) -> Catalog<'_> {
        Catalog {
            aliases,
            targets: &BUILT_IN.target,
            registers: &BUILT_IN.registers,
            metrics: &METRICS.metrics,
        }
    }

    #[test]
    fn every_built_in_pattern_compiles() {
        assert!(built_in(&BTreeMap::new()).validate().is_ok());
    }

    #[test]
    fn the_longest_alias_wins() {
        let aliases = [("toy", "riscv32"), ("toy64", "aarch64")];
        let aliases = aliases
            .map(|(alias, known)| (alias.into(), known.into()))
            .into();
        assert_eq!(built_in(&aliases).target("toy32-elf", false).name, "riscv");
        assert_eq!(
            built_in(&aliases).target("toy64-elf", false).name,
            "aarch64"
        );
    }

    #[test]
    fn a_review_only_model_writes_no_checks() {
        let aliases = BTreeMap::new();
        let catalog = built_in(&aliases);
        assert!(catalog.registers("x86_64").is_none());
        let x86 = catalog.review_registers("x86_64").unwrap();
        assert_eq!(x86.respell("incl %eax"), "incl g0'd");
        let riscv = catalog.review_registers("riscv32").unwrap();
        assert_eq!(riscv.respell("mv a0, a1"), "mv a0, a1");
    }
}
