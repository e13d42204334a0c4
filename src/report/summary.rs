//! `--summary`: alarms, what got worse, the patterns and what is left to read, in one screen.
//! A line about a block starts with `file:line:`, so that an editor can jump there.

use std::fmt::{self, Formatter};

use super::digest::{Digest, ReviewedBlock, Trend, arrow};
use super::overview::Overview;
use super::place;
use super::text::{clipped, printable};
use crate::support::diagnostic::{comma_list, count};

/// The characters of a name that are shown without `-v`.
const LONGEST_NAME: usize = 48;

pub struct Summary<'a> {
    digest: Digest<'a>,
    /// With `-v`, no list is cut, and examples are added.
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

    /// As in `a.ll:3: f (CHECK): words`.
    fn about(&self, block: &ReviewedBlock, words: &str) -> String {
        let (function, prefix) = (self.name(&block.change.function), &block.change.prefix);
        format!("{}: {function} ({prefix}): {words}", block.place())
    }

    fn alarms(&self) -> Vec<String> {
        let (shown, rest) = self.cut(&self.digest.alarmed, 3);
        let mut lines = match (shown, rest) {
            ([], _) => return Vec::new(),
            (_, []) => vec!["Alarms:".to_owned()],
            _ => vec![format!("Alarms (-v lists {} more):", rest.len())],
        };
        lines.extend(shown.iter().map(|block| self.about(block, &block.gist())));
        lines
    }

    fn figures(&self) -> Vec<String> {
        let digest = &self.digest;
        let mut lines = Vec::new();
        let (shown, rest) = self.cut(&digest.worse, 3);
        if !shown.is_empty() {
            lines.push("Worse:".to_owned());
        }
        for trend in shown {
            let (block, values) = &trend.worse[0];
            lines.push(format!(
                "{}: {} {} in total, {}; most in {} ({}): {}",
                block.place(),
                trend.name,
                arrow(trend.total),
                trend.where_worse().unwrap_or_default(),
                self.name(&block.change.function),
                block.change.prefix,
                arrow(*values),
            ));
        }
        let total = |trend: &Trend| format!("{} {}", trend.name, trend.sum());
        let same = digest.same.iter().map(|&name| name.to_owned());
        for (title, items, most) in [
            ("Also worse:", Vec::from_iter(rest.iter().map(total)), 6),
            ("Better:", digest.better.iter().map(total).collect(), 4),
            ("Same:", same.collect(), 12),
        ] {
            if !items.is_empty() {
                lines.push(format!("{title} {}", self.short_list(&items, most)));
            }
        }
        lines
    }

    fn patterns(&self) -> Vec<String> {
        let patterns = &self.digest.overview.patterns;
        if patterns.is_empty() {
            return Vec::new();
        }
        let mut lines = vec![format!("{}:", self.digest.coverage())];
        for pattern in self.cut(patterns, 3).0 {
            let example = &pattern.example;
            lines.push(format!(
                "{}: {}: {}× in {}, as in {}",
                place(&example.path, Some(example.line)),
                self.name(&pattern.name),
                pattern.count,
                count(pattern.blocks, "block"),
                self.name(&example.function),
            ));
            if self.is_verbose {
                lines.extend(example.diff.iter().map(|line| format!("    {line}")));
            }
        }
        lines
    }

    fn left_to_read(&self) -> Vec<String> {
        let mut blocks = self.digest.to_read.clone();
        if blocks.is_empty() {
            return Vec::new();
        }
        let reasons = self.digest.reasons_to_read().join("; ");
        let mut lines = vec![format!("Left to read: {reasons}")];
        // These have their lines already.
        blocks.retain(|block| !block.has_alarm());
        let (shown, rest) = self.cut(&blocks, 3);
        lines.extend(shown.iter().map(|block| self.about(block, &block.gist())));
        if !rest.is_empty() {
            lines.push(format!("-v lists {}", count(rest.len(), "more block")));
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
            lines.extend(self.alarms());
            lines.extend(self.figures());
            lines.extend(super::passes::lines(&digest.blocks));
            lines.extend(self.patterns());
            lines.extend(self.left_to_read());
            if self.is_verbose {
                lines.push(format!("By kind: {}", digest.kinds()));
            }
        }
        let deleted = digest.overview.deleted.iter();
        let deleted: Vec<String> = deleted.map(|path| path.display().to_string()).collect();
        if !deleted.is_empty() {
            lines.push(format!("Deleted: {}", self.short_list(&deleted, 5)));
        }
        lines
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        for line in self.lines() {
            writeln!(formatter, "{}", printable(&line))?;
        }
        Ok(())
    }
}
