//! What a reviewer asks of a batch: where should I look, what got worse, and what is left to read?
//! The summary and the Markdown comment both tell these answers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::overview::Overview;
use super::place;
use crate::pipeline::outcome::{Conclusion, Outcome};
use crate::review::metrics::is_worse;
use crate::review::patterns::Standing;
use crate::review::{BlockChange, Difference, INSTRUCTIONS};
use crate::support::diagnostic::{comma_list, count};

/// A changed block, with its test.
#[derive(Clone, Copy)]
pub struct ReviewedBlock<'a> {
    pub test: &'a Outcome,
    pub change: &'a BlockChange,
}

impl<'a> ReviewedBlock<'a> {
    pub fn all_of(test: &'a Outcome) -> impl Iterator<Item = Self> {
        test.changes
            .iter()
            .map(move |change| ReviewedBlock { test, change })
    }

    /// As in `a.ll:3`.
    pub fn place(&self) -> String {
        place(&self.test.path.to_string_lossy(), Some(self.change.line))
    }

    fn comes_or_goes(&self) -> bool {
        matches!(self.change.kind, Difference::Added | Difference::Removed)
    }

    pub fn is_worse(&self) -> bool {
        self.change
            .figures()
            .any(|(name, values)| is_worse(name, values))
    }

    pub fn has_alarm(&self) -> bool {
        !self.change.alarms.is_empty()
    }

    /// Whether checks that a person wrote were edited or removed.
    pub fn edits_hand_written(&self) -> bool {
        self.change.is_hand_written && self.change.kind != Difference::Added
    }

    /// What happened to it, in a few words: its alarms, or else as in `other operands`.
    pub fn gist(&self) -> String {
        let change = self.change;
        if self.has_alarm() {
            return change.alarms.join("; ");
        }
        match (change.kind, change.growth()) {
            (Difference::Removed, _) if change.is_hand_written => {
                "hand-written checks removed".to_owned()
            }
            _ if self.edits_hand_written() => "hand-written checks changed".to_owned(),
            (Difference::Added | Difference::Removed, _) => change.kind.name().to_owned(),
            (kind, 0) => format!("other {}", kind.name()),
            _ => {
                let lengths = [change.instructions_before, change.instructions_after];
                format!("{INSTRUCTIONS} {}", arrow(lengths.map(|it| it as u64)))
            }
        }
    }

    /// Why no pattern explains it, in words that follow a count. `None` if they do.
    fn reason_to_read(&self) -> Option<&'static str> {
        Some(match (self.change.finding.standing, self.change.kind) {
            _ if self.change.explained => return None,
            (_, Difference::Added) => "new",
            _ if self.edits_hand_written() => "with hand-written checks",
            (_, Difference::Removed) => "removed",
            (Standing::KnownEdits, _) => "with only recurring edits, but other operands or order",
            (Standing::UniqueEdit, _) => "with an edit that occurs nowhere else",
            _ => "whose checks cannot be compared as code",
        })
    }
}

/// As in `5 → 10`.
pub fn arrow([old, new]: [u64; 2]) -> String {
    format!("{old} → {new}")
}

/// How one figure moved over the changed blocks.
#[derive(Default)]
pub struct Trend<'a> {
    pub name: &'a str,
    pub total: [u64; 2],
    /// The blocks in which it got worse, the worst first.
    pub worse: Vec<(ReviewedBlock<'a>, [u64; 2])>,
    pub better: usize,
}

impl Trend<'_> {
    /// Whether its sum over the changed blocks moved the right way.
    fn is_better_in_sum(&self) -> bool {
        let [old, new] = self.total;
        old != new && !is_worse(self.name, self.total)
    }

    /// As in `rose in 3 blocks`, if it got worse in any.
    pub fn where_worse(&self) -> Option<String> {
        let (_, [old, new]) = self.worse.first()?;
        let verb = if new > old { "rose" } else { "fell" };
        Some(format!("{verb} in {}", count(self.worse.len(), "block")))
    }

    /// As in `10 → 8 (but rose in 1 block)`.
    pub fn sum(&self) -> String {
        match self.where_worse() {
            Some(blocks) if !is_worse(self.name, self.total) => {
                format!("{} (but {blocks})", arrow(self.total))
            }
            _ => arrow(self.total),
        }
    }
}

fn trends<'a>(blocks: &[ReviewedBlock<'a>]) -> Vec<Trend<'a>> {
    let mut by_name: BTreeMap<&str, Trend> = BTreeMap::new();
    for block in blocks {
        for (name, values) in block.change.figures() {
            let trend = by_name.entry(name).or_default();
            trend.name = name;
            trend.total = [0, 1].map(|side| trend.total[side].saturating_add(values[side]));
            if is_worse(name, values) {
                trend.worse.push((*block, values));
            } else if values[0] != values[1] {
                trend.better += 1;
            }
        }
    }
    let mut trends: Vec<Trend> = by_name.into_values().collect();
    for trend in &mut trends {
        trend
            .worse
            .sort_by_key(|(_, [old, new])| Reverse(old.abs_diff(*new)));
    }
    trends.sort_by_key(|trend| (trend.name != INSTRUCTIONS, Reverse(trend.worse.len())));
    trends
}

pub struct Digest<'a> {
    pub overview: &'a Overview,
    pub blocks: Vec<ReviewedBlock<'a>>,
    /// The blocks that raise an alarm.
    pub alarmed: Vec<ReviewedBlock<'a>>,
    /// The figures that got worse in some block, and no better in their sum.
    pub worse: Vec<Trend<'a>>,
    /// Those whose sum got better.
    pub better: Vec<Trend<'a>>,
    /// The names of those that moved in no block.
    pub same: Vec<&'a str>,
    /// The unexplained blocks: first those with alarms, then hand-written ones, then those that
    /// got worse, then those that grew most.
    pub to_read: Vec<ReviewedBlock<'a>>,
}

impl<'a> Digest<'a> {
    pub fn of(overview: &'a Overview) -> Self {
        let blocks: Vec<ReviewedBlock> = overview
            .outcomes
            .iter()
            .flat_map(ReviewedBlock::all_of)
            .collect();
        let (mut worse, mut better, mut same) = (Vec::new(), Vec::new(), Vec::new());
        for trend in trends(&blocks) {
            if trend.is_better_in_sum() {
                better.push(trend);
            } else if !trend.worse.is_empty() {
                worse.push(trend);
            } else {
                same.push(trend.name);
            }
        }
        let mut to_read = blocks.clone();
        to_read.retain(|block| !block.change.explained);
        to_read.sort_by_cached_key(|block| {
            (
                !block.has_alarm(),
                !block.edits_hand_written(),
                !block.is_worse(),
                block.comes_or_goes(),
                Reverse(block.change.growth()),
            )
        });
        let mut alarmed = blocks.clone();
        alarmed.retain(ReviewedBlock::has_alarm);
        alarmed.sort_by_key(|block| Reverse(block.change.alarms.len()));
        Digest {
            overview,
            blocks,
            alarmed,
            worse,
            better,
            same,
            to_read,
        }
    }

    /// As in `76 blocks changed: 1 with an alarm, 56 with a worse figure`. It never says that all
    /// is well, since a miscompile can make every figure better.
    pub fn verdict(&self) -> String {
        let outcomes = &self.overview.outcomes;
        let has_failed = |it: &Outcome| matches!(it.conclusion, Conclusion::Error(_));
        let is_skipped = |it: &Outcome| matches!(it.conclusion, Conclusion::Skipped(_));
        if !outcomes.is_empty() && outcomes.iter().all(|it| has_failed(it) || is_skipped(it)) {
            return "Nothing could be compared".to_owned();
        }
        if self.blocks.is_empty() {
            return "No block changed".to_owned();
        }
        let worse = self.blocks.iter().filter(|it| it.is_worse());
        let hand_written = self.blocks.iter().filter(|it| it.edits_hand_written());
        let mut parts = Vec::new();
        for (number, words) in [
            (self.alarmed.len(), "with an alarm"),
            (worse.count(), "with a worse figure"),
            (hand_written.count(), "hand-written"),
        ] {
            if number > 0 {
                parts.push(format!("{number} {words}"));
            }
        }
        let changed = format!("{} changed", count(self.blocks.len(), "block"));
        if parts.is_empty() {
            return changed;
        }
        format!("{changed}: {}", comma_list(parts))
    }

    pub fn changed_tests(&self) -> impl Iterator<Item = &'a Outcome> + use<'a> {
        let tests = self.overview.outcomes.iter();
        tests.filter(|test| !test.changes.is_empty())
    }

    /// As in `9 patterns explain 58 of 76 blocks (52 exact, 6 also reordered)`.
    pub fn coverage(&self) -> String {
        let mut parts = Vec::new();
        for (standing, words) in [
            (Standing::Exact, "exact"),
            (Standing::Renamed, "also renamed"),
            (Standing::Reordered, "also reordered"),
        ] {
            let has_it = |block: &&ReviewedBlock| block.change.finding.standing == standing;
            let number = self.blocks.iter().filter(has_it).count();
            if number > 0 {
                parts.push(format!("{number} {words}"));
            }
        }
        let explained = self.blocks.len() - self.to_read.len();
        let share = format!("{explained} of {}", count(self.blocks.len(), "block"));
        let sentence = match self.overview.patterns.len() {
            0 if explained == 0 => return "No pattern explains a block".to_owned(),
            0 => format!("No pattern is needed to explain {share}"),
            1 => format!("1 pattern explains {share}"),
            patterns => format!("{patterns} patterns explain {share}"),
        };
        if parts.is_empty() {
            return sentence;
        }
        format!("{sentence} ({})", comma_list(parts))
    }

    /// Why blocks are left to read, as in `7 with an edit that occurs nowhere else`.
    pub fn reasons_to_read(&self) -> Vec<String> {
        most_common(
            self.to_read
                .iter()
                .filter_map(ReviewedBlock::reason_to_read),
        )
    }

    /// As in `48 instructions, 2 registers`.
    pub fn kinds(&self) -> String {
        let blocks = self.blocks.iter();
        comma_list(most_common(blocks.map(|block| block.change.kind.name())))
    }

    /// As in `48 riscv` and `2 x86`.
    pub fn targets(&self) -> Vec<String> {
        most_common(self.blocks.iter().map(|block| block.change.target.as_str()))
    }
}

/// Each distinct name behind its count, the most common first.
fn most_common<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, number)| Reverse(number));
    let describe = |(name, number)| format!("{number} {name}");
    counts.into_iter().map(describe).collect()
}
