//! Compares a test's old blocks with its new ones.

mod classify;
mod listing;
pub mod side_by_side;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Serialize;

use crate::config::Config;
use crate::pipeline::outcome::{Outcome, StaleFunction};
use crate::pipeline::settings::Detail;
use crate::pipeline::{Session, Site};
use crate::plan::test::{Requested, Test};
use crate::support::diagnostic::Result;
use crate::support::git;
use crate::testfile::check_line::CheckLine;
use crate::testfile::outline::Function;
pub use classify::Difference;
use listing::{Dialect, Listing};

/// One changed block.
#[derive(Serialize)]
pub struct Change {
    pub function: String,
    pub prefix: String,
    pub kind: Difference,
    pub instructions_before: usize,
    pub instructions_after: usize,
    pub target: String,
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

/// A function's name, how many functions of that name precede it, and a prefix.
type Key<'a> = (&'a str, usize, &'a str);

/// The checks of one prefix for one function.
struct Checks<'a> {
    lines: Vec<CheckLine<'a>>,
    function: Option<&'a Function>,
    first_line: usize,
    /// Whether they are exactly one generated block.
    is_generated: bool,
}

fn gather<'a>(test: &'a Test, prefixes: &HashSet<&str>) -> IndexMap<Key<'a>, Checks<'a>> {
    let generated = test.blocks.iter().filter(|block| block.is_generated);
    let generated: HashMap<usize, usize> = generated
        .map(|block| (block.lines.start, block.lines.len()))
        .collect();
    let (mut gathered, mut occurrences) = (IndexMap::<Key, Checks>::new(), HashMap::new());
    for function in &test.outline.functions {
        let occurrence = *occurrences
            .entry(&function.name)
            .and_modify(|count| *count += 1)
            .or_insert(0);
        for index in function.lines.clone().filter(|&index| test.enabled[index]) {
            let Some(check) = test
                .source
                .check(index)
                .filter(|check| prefixes.contains(check.prefix))
            else {
                continue;
            };
            let empty = || Checks {
                lines: Vec::new(),
                function: Some(function),
                first_line: index,
                is_generated: false,
            };
            gathered
                .entry((&function.name, occurrence, check.prefix))
                .or_insert_with(empty)
                .lines
                .push(check);
        }
    }
    let by_name: HashMap<&str, &Function> = test
        .outline
        .functions
        .iter()
        .map(|function| (&*function.name, function))
        .collect();
    let outside = test
        .blocks
        .iter()
        .filter(|block| test.outline.function_at(block.lines.start).is_none());
    for block in outside.filter(|block| prefixes.contains(block.prefix.as_str())) {
        let function = by_name.get(block.function.as_str()).copied();
        if function.is_some() || test.appends_blocks() {
            let lines = block
                .lines
                .clone()
                .filter_map(|index| test.source.check(index))
                .collect();
            let checks = Checks {
                lines,
                function,
                first_line: block.lines.start,
                is_generated: false,
            };
            gathered
                .entry((&block.function, 0, &block.prefix))
                .or_insert(checks);
        }
    }
    for checks in gathered.values_mut() {
        checks.is_generated = generated.get(&checks.first_line) == Some(&checks.lines.len());
    }
    gathered
}

fn is_same(old: &Checks, new: &Checks) -> bool {
    let same =
        |(a, b): (&CheckLine, &CheckLine)| a.directive == b.directive && a.pattern == b.pattern;
    old.lines.len() == new.lines.len() && old.lines.iter().zip(&new.lines).all(same)
}

fn describe(
    (name, _, prefix): Key,
    sides: [Option<&Checks>; 2],
    tests: [&Test; 2],
    config: &Config,
    detail: Detail,
) -> Change {
    let run = tests
        .iter()
        .rev()
        .flat_map(|test| &test.plan.runs)
        .find(|run| run.file_check.lists(prefix));
    let function = sides
        .iter()
        .rev()
        .flatten()
        .find_map(|checks| checks.function);
    let dialect = Dialect::new(
        run,
        function,
        tests.iter().any(|test| !test.options.filters.is_empty()),
        config,
    );
    let [old, new] =
        sides.map(|checks| Listing::of(checks.map_or(&[], |checks| &checks.lines), &dialect));
    let kind = match sides {
        [None, _] => Difference::Added,
        [_, None] => Difference::Removed,
        _ if sides.iter().flatten().all(|checks| checks.is_generated) => {
            classify::between(&old, &new, &dialect)
        }
        _ => Difference::Instructions,
    };
    Change {
        function: name.to_owned(),
        prefix: prefix.to_owned(),
        kind,
        instructions_before: old.instructions,
        instructions_after: new.instructions,
        target: dialect.target.to_owned(),
        rows: if detail == Detail::Lines {
            side_by_side::rows(&old.shown, &new.shown)
        } else {
            Vec::new()
        },
    }
}

fn differences(
    old: &Test,
    new: &Test,
    config: &Config,
    detail: Detail,
) -> (Vec<StaleFunction>, Vec<Change>) {
    let prefixes: HashSet<&str> = old
        .managed_prefixes()
        .chain(new.managed_prefixes())
        .collect();
    let (before, after) = (gather(old, &prefixes), gather(new, &prefixes));
    let headers: HashMap<&str, usize> = old
        .outline
        .functions
        .iter()
        .map(|function| (&*function.name, function.header))
        .collect();
    let (mut stale, mut changes) = (IndexMap::new(), Vec::new());
    for key in after
        .keys()
        .chain(before.keys().filter(|key| !after.contains_key(*key)))
    {
        let sides = [before.get(key), after.get(key)];
        if matches!(sides, [Some(old), Some(new)] if is_same(old, new)) {
            continue;
        }
        let line = headers
            .get(key.0)
            .copied()
            .or(sides[0].map(|checks| checks.first_line));
        stale.entry(key.0).or_insert(line.unwrap_or(0) + 1);
        changes.extend(
            (detail > Detail::Names).then(|| describe(*key, sides, [old, new], config, detail)),
        );
    }
    (
        stale
            .into_iter()
            .map(|(name, line)| StaleFunction {
                name: name.to_owned(),
                line,
            })
            .collect(),
        changes,
    )
}

pub fn compare(old: &Test, new: &Test, config: &Config, detail: Detail, outcome: &mut Outcome) {
    (outcome.stale_functions, outcome.changes) = differences(old, new, config, detail);
}

/// `--since`: the changes are those from the revision's test to `bytes`.
pub fn since_revision(
    session: &Session,
    site: &Site,
    bytes: &[u8],
    outcome: &mut Outcome,
) -> Result<()> {
    let settings = &session.settings;
    let earlier = settings
        .since
        .as_deref()
        .and_then(|revision| git::bytes_at(revision, &site.path))
        .unwrap_or_default();
    outcome.changes.clear();
    if earlier != bytes {
        let (requested, features) = (
            Requested::default(),
            session.toolchain(site).features(&site.config),
        );
        let parse = |bytes| Test::parse(&site.path, bytes, &requested, &site.config, &features);
        // To a reviewer, a test that could not be read before is all new.
        let old = parse(&earlier).or_else(|_| parse(b""))?;
        outcome.changes = differences(&old, &parse(bytes)?, &site.config, settings.detail).1;
    }
    Ok(())
}
