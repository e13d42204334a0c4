//! Which lines of a function count towards which metric, as data.
//!
//! The fields are the keys of a `[[metrics]]` table, which `docs/configuration.md` explains.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::catalog::fits;
use super::lazy_regex::{Anywhere, InvalidPattern};

/// The styles whose lines are instructions.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StyleName {
    #[default]
    Asm,
    Mir,
}

impl StyleName {
    fn as_str(self) -> &'static str {
        match self {
            StyleName::Asm => "asm",
            StyleName::Mir => "mir",
        }
    }
}

/// Each map's keys are the names of metrics.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MetricRules {
    /// How its triples start. Without the key, it is for all.
    triples: Option<Vec<String>>,
    not_triples: Vec<String>,
    style: StyleName,
    /// Lines that count as one.
    pub count: BTreeMap<String, Anywhere>,
    /// Lines that add an amount.
    pub sum: BTreeMap<String, Vec<SumTerm>>,
    /// Lines that neither this entry nor a later one counts.
    pub except: BTreeMap<String, Anywhere>,
    /// The line of llc's full output that states the figure, in its first group.
    pub read: BTreeMap<String, Anywhere>,
    /// The alarm that a block raises when the last line of this name goes.
    pub alarm: BTreeMap<String, String>,
    /// Lines that count for an alarm, but towards no metric.
    pub alarm_count: BTreeMap<String, Anywhere>,
    /// Lines that do not count for an alarm.
    pub alarm_except: BTreeMap<String, Anywhere>,
    /// Instructions that a function may have although it does nothing, such as its return.
    pub idle: Option<Anywhere>,
    /// Checks that do not show every register that their instruction reads.
    pub hides_operands: Option<Anywhere>,
    /// Instructions that keep a part of their result register, which may well hold nothing.
    pub writes_part: Option<Anywhere>,
}

impl MetricRules {
    /// What a line adds to the metric of this name, whatever `except` says.
    pub fn amount(&self, name: &str, line: &str) -> Option<u64> {
        if self.count.get(name).is_some_and(|it| it.is_match(line)) {
            return Some(1);
        }
        self.sum.get(name)?.iter().find_map(|it| it.amount(line))
    }

    pub(super) fn applies_to(&self, triple: &str, style: &str) -> bool {
        let starts = self.triples.as_ref();
        self.style.as_str() == style
            && starts.is_none_or(|starts| fits(starts, triple))
            && !fits(&self.not_triples, triple)
    }

    /// Fails if a pattern lacks a group that it needs.
    pub(super) fn validate(&self) -> Result<(), InvalidPattern> {
        for (name, pattern) in &self.read {
            if pattern.regex().captures_len() < 2 {
                let cause = format!("`read.{name}` needs a group around the number: `([0-9]+)`");
                return Err(pattern.invalid(cause));
            }
        }
        Ok(())
    }
}

/// A line that adds to a sum, such as `sub sp, sp, #32` to `stack`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SumTerm {
    find: Anywhere,
    times: Option<u64>,
}

impl SumTerm {
    /// What the line adds, if it matches: the items in the group `list`, or else the number in the
    /// first group that took part, or else 1. Each is multiplied by `times`.
    pub fn amount(&self, line: &str) -> Option<u64> {
        // Few lines match, and asking for the groups costs an allocation.
        if !self.find.is_match(line) {
            return None;
        }
        let groups = self.find.regex().captures(line)?;
        let amount = match (groups.name("list"), groups.iter().skip(1).flatten().next()) {
            (Some(list), _) => list.as_str().split(',').count() as u64,
            (None, Some(digits)) => number(digits.as_str())?,
            (None, None) => 1,
        };
        Some(amount.saturating_mul(self.times.unwrap_or(1)))
    }
}

/// A decimal number, or a hexadecimal one after `0x`.
pub fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
