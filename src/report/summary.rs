//! `--summary`: what got worse, the patterns and what is left to read, in one screen.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use super::digest::{Digest, ReviewedBlock, Trend, arrow};
use super::overview::Overview;
use super::place;
use super::text::{clipped, printable};
use crate::review::{BlockChange, Difference};
use crate::support::diagnostic::{comma_list, count};

/// The characters of a name that are shown without `-v`.
const LONGEST_NAME: usize = 48;

pub struct Summary<'a> {
    digest: Digest<'a>,
    /// With `-v`, no list is cut, and examples and tables are added.
    is_verbose: bool,
}

impl<'a> Summary<'a> {
    pub fn new(overview: &'a Overview, is_verbose: bool) -> Self {
        Summary {
            digest: Digest::of(overview),
            is_verbose,
        }
    }

    /// The first `most` items, and the others.
    fn cut<'i, T>(&self, items: &'i [T], most: usize) -> (&'i [T], &'i [T]) {
        let most = if self.is_verbose { usize::MAX } else { most };
        items.split_at(most.min(items.len()))
    }

    /// As in `a, b and 3 more`.
    fn short_list(&self, items: &[String], most: usize) -> String {
        match self.cut(items, most) {
            (shown, []) => comma_list(shown),
            (shown, rest) => format!("{} and {} more", comma_list(shown), rest.len()),
        }
    }

    fn name(&self, name: &str) -> String {
        let most = if self.is_verbose {
            usize::MAX
        } else {
            LONGEST_NAME
        };
        clipped(name, most).into_owned()
    }

    /// As in `f (CHECK) at a.ll:3`.
    fn whereabouts(&self, block: &ReviewedBlock) -> String {
        let (function, prefix) = (self.name(&block.change.function), &block.change.prefix);
        format!("{function} ({prefix}) at {}", block.place())
    }

    fn figures(&self) -> Vec<String> {
        let digest = &self.digest;
        let total = |trend: &Trend| format!("{} {}", trend.name, arrow(trend.total));
        let mut lines = Vec::new();
        let (shown, rest) = self.cut(&digest.worse, 4);
        if !shown.is_empty() {
            lines.push("Worse:".to_owned());
        }
        let width = shown.iter().map(|trend| total(trend).chars().count()).max();
        let width = width.unwrap_or(0);
        for trend in shown {
            let (block, values) = &trend.worse[0];
            lines.push(format!(
                "  {:width$}  in {}; most: {} {}",
                total(trend),
                count(trend.worse.len(), "block"),
                arrow(*values),
                self.whereabouts(block)
            ));
        }
        let briefly = |trend: &Trend| format!("{} in {}", trend.name, trend.worse.len());
        for (title, items, most) in [
            ("  also", Vec::from_iter(rest.iter().map(briefly)), 10),
            ("Better:", digest.better.iter().map(total).collect(), 4),
            (
                "Same:",
                digest.same.iter().map(|&name| name.into()).collect(),
                10,
            ),
        ] {
            if !items.is_empty() {
                lines.push(format!("{title} {}", self.short_list(&items, most)));
            }
        }
        lines
    }

    fn patterns(&self) -> Vec<String> {
        let mut lines = vec![self.digest.coverage()];
        let (shown, rest) = self.cut(&self.digest.overview.patterns, 4);
        let mut rows = Vec::new();
        for pattern in shown {
            let extent = format!("{}× in {}", pattern.count, count(pattern.blocks, "block"));
            rows.push([extent, self.name(&pattern.name)]);
        }
        // One long name is not to push all the others' examples aside.
        let [extents, names] = [0, 1].map(|column| {
            let widths = rows.iter().map(|row| row[column].chars().count());
            widths.max().unwrap_or(0).min(LONGEST_NAME)
        });
        for (pattern, [extent, name]) in shown.iter().zip(&rows) {
            let example = &pattern.example;
            let function = self.name(&example.function);
            let place = place(&example.path, Some(example.line));
            lines.push(format!(
                "  {extent:>extents$}  {name:names$}  {function} at {place}"
            ));
            if self.is_verbose {
                lines.extend(example.diff.iter().map(|line| format!("      {line}")));
            }
        }
        if !rest.is_empty() {
            lines.push(format!("  and {}", count(rest.len(), "more pattern")));
        }
        lines
    }

    fn left_to_read(&self) -> Vec<String> {
        let blocks = &self.digest.to_read;
        if blocks.is_empty() {
            return vec!["Left to read: nothing".to_owned()];
        }
        let (shown, rest) = self.cut(blocks, 3);
        let mut title = format!("Left to read: {}", count(blocks.len(), "block"));
        if !rest.is_empty() {
            title += "; -v lists them all";
        }
        let reasons = self.digest.reasons_to_read();
        let mut lines = vec![title];
        // Two reasons share a line where the screen would not hold them all.
        let to_a_line = reasons.len().div_ceil(2);
        lines.extend(
            reasons
                .chunks(to_a_line)
                .map(|some| format!("  {}", some.join("; "))),
        );
        for block in shown {
            let (kind, growth) = (block.change.kind.name(), block.change.growth());
            lines.push(format!(
                "  {kind:12} {growth:>+4}  {}",
                self.whereabouts(block)
            ));
        }
        lines
    }

    fn lines(&self) -> Vec<String> {
        let digest = &self.digest;
        let mut lines = vec![digest.verdict()];
        if !digest.blocks.is_empty() {
            let tests = count(digest.changed_tests().count(), "test");
            let targets = self.short_list(&digest.targets(), 4);
            lines[0] += &format!(" ({tests}; by target: {targets})");
            lines.extend(self.figures());
            lines.extend(self.patterns());
            lines.extend(self.left_to_read());
            lines.push(format!("By kind: {}", digest.kinds()));
        }
        let deleted = digest.overview.deleted.iter();
        let deleted: Vec<String> = deleted.map(|path| path.display().to_string()).collect();
        if !deleted.is_empty() {
            lines.push(format!("Deleted: {}", self.short_list(&deleted, 5)));
        }
        lines
    }

    /// Writes a row for each target or prefix.
    fn write_table(
        &self,
        title: &str,
        name_of: fn(&BlockChange) -> &str,
        formatter: &mut Formatter,
    ) -> fmt::Result {
        let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
        for ReviewedBlock { change, .. } in &self.digest.blocks {
            let tally = tallies.entry(name_of(change)).or_default();
            tally.by_kind[change.kind as usize] += 1;
            tally.growth += change.growth();
        }
        let widths = tallies.keys().map(|name| name.len().min(LONGEST_NAME));
        let width = widths.fold(title.len(), usize::max);
        writeln!(
            formatter,
            "\n{title:width$}  {}  growth",
            Difference::NAMES.join("  ")
        )?;
        for (name, tally) in tallies {
            write!(formatter, "{:width$}", printable(name))?;
            for (number, heading) in tally.by_kind.iter().zip(Difference::NAMES) {
                write!(formatter, "  {number:>width$}", width = heading.len())?;
            }
            writeln!(formatter, "  {:>+6}", tally.growth)?;
        }
        Ok(())
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        for line in self.lines() {
            writeln!(formatter, "{}", printable(&line))?;
        }
        if self.is_verbose && !self.digest.blocks.is_empty() {
            self.write_table("target", |change| &change.target, formatter)?;
            self.write_table("prefix", |change| &change.prefix, formatter)?;
        }
        Ok(())
    }
}

/// How many blocks changed in each way, and how many instructions they gained.
#[derive(Default)]
struct Tally {
    by_kind: [usize; Difference::NAMES.len()],
    growth: i64,
}
