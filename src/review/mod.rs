//! Compares a test's old blocks with its new ones. No I/O happens here.

mod classify;
mod gather;
mod listing;
pub mod metrics;
pub mod outputs;
pub mod patterns;
pub mod side_by_side;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Serialize;

use crate::config::Config;
use crate::plan::test::Test;
use crate::support::ids::LineId;
pub use classify::Difference;
use gather::{Checks, Key};
use listing::{Dialect, Listing};
use metrics::Metrics;
use patterns::{BlockEdits, Finding};

/// How much of each changed block a reporter needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Detail {
    Names,
    Kinds,
    Lines,
}

/// A function whose checks differ from the fresh ones.
pub struct StaleFunction {
    pub name: String,
    /// In the old text, counted from 1.
    pub line: usize,
}

/// One changed block.
#[derive(Serialize)]
pub struct Change {
    pub function: String,
    pub prefix: String,
    pub kind: Difference,
    pub instructions_before: usize,
    pub instructions_after: usize,
    pub target: String,
    /// Where the block starts in the test as it now stands on disk, counted from 1.
    pub line: usize,
    pub metrics: Metrics,
    /// Known only once the whole batch is in, like `finding`.
    pub explained: bool,
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(skip)]
    pub edits: BlockEdits,
    #[serde(skip)]
    pub rows: Vec<side_by_side::Row>,
}

impl Change {
    /// A block that comes or goes has only moved to another prefix, or belongs to a new function.
    pub fn growth(&self) -> i64 {
        match self.kind {
            Difference::Added | Difference::Removed => 0,
            _ => self.instructions_after as i64 - self.instructions_before as i64,
        }
    }
}

#[derive(Default)]
pub struct Comparison {
    pub stale_functions: Vec<StaleFunction>,
    /// Empty for [`Detail::Names`].
    pub changes: Vec<Change>,
}

struct Versions<'a> {
    old: &'a Test<'a>,
    new: &'a Test<'a>,
    config: &'a Config,
    detail: Detail,
}

impl Versions<'_> {
    fn describe(&self, key: Key, old: Option<&Checks>, new: Option<&Checks>) -> Change {
        let mut runs = self.new.plan.runs.iter().chain(&self.old.plan.runs);
        let run = runs.find(|run| run.file_check.lists(key.prefix));
        let function = [new, old]
            .into_iter()
            .flatten()
            .find_map(|checks| checks.function);
        let is_filtered = [self.old, self.new]
            .iter()
            .any(|test| !test.options.filters.is_empty());
        let dialect = Dialect::new(run, function, is_filtered, self.config);
        let [before, after] = [old, new]
            .map(|checks| Listing::of(checks.map_or(&[], |checks| &checks.lines), &dialect));
        let kind = match (old, new) {
            (None, _) => Difference::Added,
            (_, None) => Difference::Removed,
            (Some(old), Some(new)) if old.is_generated && new.is_generated => {
                classify::between(&before, &after, &dialect)
            }
            // Hand-written checks are no listing of the code, so assume the worst.
            _ => Difference::Instructions,
        };
        let (mut edits, mut metrics) = (BlockEdits::default(), Metrics::default());
        if old
            .zip(new)
            .is_some_and(|(old, new)| old.is_generated && new.is_generated)
        {
            edits = BlockEdits::between(&before, &after, &dialect);
            let [old, new] = [&before, &after].map(|code| metrics::measure(code, &dialect));
            metrics = Metrics::between(&old, &new);
        }
        let mut rows = Vec::new();
        if self.detail == Detail::Lines {
            rows = side_by_side::rows(&before.shown, &after.shown);
        }
        Change {
            function: key.function.to_owned(),
            prefix: key.prefix.to_owned(),
            kind,
            instructions_before: before.instructions,
            instructions_after: after.instructions,
            target: dialect.target.to_owned(),
            line: new.or(old).map_or(1, |checks| checks.first_line.number()),
            metrics,
            explained: false,
            finding: Finding::default(),
            edits,
            rows,
        }
    }
}

pub fn compare(old: &Test, new: &Test, config: &Config, detail: Detail) -> Comparison {
    let versions = Versions {
        old,
        new,
        config,
        detail,
    };
    let prefixes: HashSet<&str> = old
        .managed_prefixes()
        .chain(new.managed_prefixes())
        .collect();
    let before = gather::by_key(old, &prefixes);
    let after = gather::by_key(new, &prefixes);
    let headers: HashMap<&str, LineId> = old
        .outline
        .functions
        .iter()
        .map(|function| (&*function.name, function.header))
        .collect();

    let mut stale: IndexMap<&str, LineId> = IndexMap::new();
    let mut changes = Vec::new();
    let removed = before.keys().filter(|key| !after.contains_key(*key));
    for key in after.keys().chain(removed) {
        let (old_checks, new_checks) = (before.get(key), after.get(key));
        if old_checks
            .zip(new_checks)
            .is_some_and(|(old, new)| old.is_same_as(new))
        {
            continue;
        }
        let line = headers
            .get(key.function)
            .copied()
            .or(old_checks.map(|checks| checks.first_line));
        stale
            .entry(key.function)
            .or_insert(line.unwrap_or(LineId::FIRST));
        if detail > Detail::Names {
            changes.push(versions.describe(*key, old_checks, new_checks));
        }
    }
    let stale_function = |(name, line): (&str, LineId)| StaleFunction {
        name: name.to_owned(),
        line: line.number(),
    };
    Comparison {
        stale_functions: stale.into_iter().map(stale_function).collect(),
        changes,
    }
}
