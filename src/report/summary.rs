//! `--summary`: totals of the changed blocks, and the functions that grew or shrank most.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::path::Path;

use super::text::printable;
use crate::pipeline::outcome::Outcome;
use crate::review::{Change, Difference};
use crate::support::diagnostic::count;

const MOST_LISTED: usize = 10;

#[derive(Default)]
pub struct Summary {
    all: Tally,
    by_target: BTreeMap<String, Tally>,
    by_prefix: BTreeMap<String, Tally>,
    grown: Ranking,
    shrunk: Ranking,
}

impl Summary {
    /// Counts one test's changed blocks.
    pub fn add(&mut self, outcome: &Outcome) {
        for change in &outcome.changes {
            let (target, prefix) = (change.target.clone(), change.prefix.clone());
            self.all.add(change);
            self.by_target.entry(target).or_default().add(change);
            self.by_prefix.entry(prefix).or_default().add(change);
            if change.growth() > 0 {
                self.grown.add(change, &outcome.path);
            } else if change.growth() < 0 {
                self.shrunk.add(change, &outcome.path);
            }
        }
    }

    /// Writes a row for each target, one for each prefix, and the total.
    fn write_tables(&self, formatter: &mut Formatter) -> fmt::Result {
        let names = self.by_target.keys().chain(self.by_prefix.keys());
        let width = names.map(String::len).fold("prefix".len(), usize::max);
        let headings = Difference::NAMES.join("  ");
        for (title, tallies) in [("target", &self.by_target), ("prefix", &self.by_prefix)] {
            writeln!(formatter, "\n{title:width$}  {headings}  growth")?;
            for (name, tally) in tallies {
                tally.write_row(name, width, formatter)?;
            }
        }
        self.all.write_row("total", width, formatter)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let blocks = self.all.by_kind.iter().sum();
        writeln!(formatter, "{} changed", count(blocks, "block"))?;
        if blocks == 0 {
            return Ok(());
        }
        self.write_tables(formatter)?;
        self.grown.write("Grew most", formatter)?;
        self.shrunk.write("Shrank most", formatter)?;
        writeln!(formatter)
    }
}

/// How many blocks changed in each way, and how many instructions they gained.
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

    /// Writes the name in a column of `width`, and each number under its heading.
    fn write_row(&self, name: &str, width: usize, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{:width$}", printable(name))?;
        for (number, heading) in self.by_kind.iter().zip(Difference::NAMES) {
            write!(formatter, "  {number:>width$}", width = heading.len())?;
        }
        writeln!(formatter, "  {:>+6}", self.growth)
    }
}

/// The blocks whose length changed most, with the largest change first.
#[derive(Default)]
struct Ranking(Vec<Ranked>);

struct Ranked {
    size: u64,
    line: String,
}

impl Ranking {
    /// Lists a change if it is among the largest so far. In a tie, the earlier one stays ahead.
    fn add(&mut self, change: &Change, path: &Path) {
        let size = change.growth().unsigned_abs();
        let place = self.0.partition_point(|ranked| ranked.size >= size);
        if place >= MOST_LISTED {
            return;
        }
        let line = format!(
            "{:>+6}  {} ({}, {} -> {}) in {}",
            change.growth(),
            change.function,
            change.prefix,
            change.instructions_before,
            change.instructions_after,
            path.display()
        );
        self.0.insert(place, Ranked { size, line });
        self.0.truncate(MOST_LISTED);
    }

    /// Writes the list under a title, unless it is empty.
    fn write(&self, title: &str, formatter: &mut Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return Ok(());
        }
        writeln!(formatter, "\n{title}, in instructions:")?;
        for ranked in &self.0 {
            writeln!(formatter, "{}", printable(&ranked.line))?;
        }
        Ok(())
    }
}
