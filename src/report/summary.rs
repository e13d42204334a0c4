//! `--summary`: totals of the changed blocks, and the functions that grew or shrank most.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use super::text::printable;
use crate::pipeline::outcome::Outcome;
use crate::review::{Change, Difference};
use crate::support::diagnostic::count;

const MOST_LISTED: usize = 10;

#[derive(Default)]
struct Tally {
    by_kind: [usize; Difference::NAMES.len()],
    growth: i64,
}

impl Tally {
    fn add(&mut self, change: &Change) {
        self.by_kind[change.kind as usize] += 1;
        self.growth += change.growth();
    }

    fn write(&self, name: &str, width: usize, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{:width$}", printable(name))?;
        for (number, heading) in self.by_kind.iter().zip(Difference::NAMES) {
            write!(formatter, "  {number:>0$}", heading.len())?;
        }
        writeln!(formatter, "  {:>+6}", self.growth)
    }
}

#[derive(Default)]
pub struct Summary {
    all: Tally,
    by_target: BTreeMap<String, Tally>,
    by_prefix: BTreeMap<String, Tally>,
    /// By how much each grew or shrank, most first.
    grown: Vec<(u64, String)>,
    shrunk: Vec<(u64, String)>,
}

impl Summary {
    pub fn add(&mut self, outcome: &Outcome) {
        for change in &outcome.changes {
            self.all.add(change);
            self.by_target
                .entry(change.target.clone())
                .or_default()
                .add(change);
            self.by_prefix
                .entry(change.prefix.clone())
                .or_default()
                .add(change);
            let (growth, list) = (
                change.growth(),
                if change.growth() > 0 {
                    &mut self.grown
                } else {
                    &mut self.shrunk
                },
            );
            let place = list.partition_point(|(size, _)| *size >= growth.unsigned_abs());
            if growth != 0 && place < MOST_LISTED {
                let Change {
                    function,
                    prefix,
                    instructions_before: before,
                    instructions_after: after,
                    ..
                } = change;
                let line = format!(
                    "{growth:>+6}  {function} ({prefix}, {before} -> {after}) in {}",
                    outcome.path.display()
                );
                list.insert(place, (growth.unsigned_abs(), line));
                list.truncate(MOST_LISTED);
            }
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let blocks = self.all.by_kind.iter().sum();
        writeln!(formatter, "{} changed", count(blocks, "block"))?;
        if blocks == 0 {
            return Ok(());
        }
        let width = self
            .by_target
            .keys()
            .chain(self.by_prefix.keys())
            .map(String::len)
            .fold("prefix".len(), usize::max);
        for (title, tallies) in [("target", &self.by_target), ("prefix", &self.by_prefix)] {
            writeln!(
                formatter,
                "\n{title:width$}  {}  growth",
                Difference::NAMES.join("  ")
            )?;
            tallies
                .iter()
                .try_for_each(|(name, tally)| tally.write(name, width, formatter))?;
        }
        self.all.write("total", width, formatter)?;
        for (title, list) in [("Grew most", &self.grown), ("Shrank most", &self.shrunk)] {
            if !list.is_empty() {
                writeln!(formatter, "\n{title}, in instructions:")?;
                list.iter()
                    .try_for_each(|(_, line)| writeln!(formatter, "{}", printable(line)))?;
            }
        }
        writeln!(formatter)
    }
}
