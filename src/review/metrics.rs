//! Counts what a reviewer watches for in a block: spills, calls, loads and the like.

use std::collections::{BTreeMap, BTreeSet};

use crate::target::metrics::{MetricRules, number};

/// A block's figures by name, such as `loads`. For each but `occupancy`, more is worse.
pub type Figures = BTreeMap<String, u64>;

/// The old and the new value of each figure that both versions have.
#[derive(Default)]
pub struct Metrics(BTreeMap<String, [u64; 2]>);

impl Metrics {
    pub fn between(old: &Figures, new: &Figures) -> Self {
        let pair =
            |(name, &before): (&String, &u64)| Some((name.clone(), [before, *new.get(name)?]));
        Metrics(old.iter().filter_map(pair).collect())
    }

    /// Each figure with its old and new value, whether or not it changed.
    pub fn all(&self) -> impl Iterator<Item = (&str, [u64; 2])> {
        self.0.iter().map(|(name, values)| (name.as_str(), *values))
    }

    pub fn changed(&self) -> impl Iterator<Item = (&str, [u64; 2])> {
        self.all().filter(|(_, [old, new])| old != new)
    }
}

impl serde::Serialize for Metrics {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.changed())
    }
}

/// Whether a figure moved the wrong way.
pub fn is_worse(name: &str, [old, new]: [u64; 2]) -> bool {
    if name == "occupancy" {
        new < old
    } else {
        new > old
    }
}

/// What a line adds to a metric. The first rule that matches decides, so no line counts twice.
pub(super) fn amount(name: &str, line: &str, rules: &[&MetricRules]) -> Option<u64> {
    let mut amounts = rules.iter().map(|rule| rule.amount(name, line)).enumerate();
    let (index, amount) = amounts.find_map(|(index, amount)| Some((index, amount?)))?;
    let mut exceptions = rules[..=index]
        .iter()
        .filter_map(|rule| rule.except.get(name));
    (!exceptions.any(|except| except.is_match(line))).then_some(amount)
}

/// The figures that a block's own lines give.
pub fn measure(lines: &[String], entries: &[&MetricRules]) -> Figures {
    let names: BTreeSet<&String> = entries
        .iter()
        .flat_map(|entry| entry.count.keys().chain(entry.sum.keys()))
        .collect();
    let total = |name: &str| {
        let amounts = lines.iter().filter_map(|line| amount(name, line, entries));
        amounts.fold(0, u64::saturating_add)
    };
    names
        .into_iter()
        .map(|name| (name.clone(), total(name)))
        .collect()
}

/// The figures that llc states in its full output for a function.
pub fn stated(text: &str, entries: &[&MetricRules]) -> Figures {
    let mut figures = Figures::new();
    for (name, pattern) in entries.iter().flat_map(|entry| &entry.read) {
        let read = |line| number(pattern.regex().captures(line)?.get(1)?.as_str());
        if let Some(figure) = text
            .lines()
            .filter(|line| pattern.is_match(line))
            .find_map(read)
        {
            figures.entry(name.clone()).or_insert(figure);
        }
    }
    figures
}
