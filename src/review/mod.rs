//! Compares a test's old blocks with its new ones. No I/O happens here.

mod alarms;
pub mod cause;
mod classify;
pub mod dumps;
mod gather;
mod hand_written;
mod listing;
pub mod metrics;
pub mod outputs;
pub mod patterns;
mod readers;
pub mod side_by_side;
mod views;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Serialize;

use crate::config::Config;
use crate::plan::test::Test;
use crate::scrubber::line::squeeze;
use crate::support::ids::LineId;
use crate::support::limits;
use crate::testfile::check_line::CheckLine;
pub use classify::Difference;
use gather::{BlockChecks, Gathered};
use listing::{Dialect, Listing};
use metrics::{Figures, Metrics};
use patterns::{BlockEdits, BlockPatterns};
use views::ChangedView;

/// The name of the figure that every listing has.
pub const INSTRUCTIONS: &str = "instructions";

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

/// What one RUN line sees of one function has changed. RUN lines that see the same share it.
#[derive(Default, Serialize)]
pub struct BlockChange {
    pub function: String,
    pub prefix: String,
    /// The prefix that held it, if that is another.
    pub old_prefix: Option<String>,
    pub kind: Difference,
    pub instructions_before: usize,
    pub instructions_after: usize,
    /// Whether both versions are there and list the code. Hand-written checks show only a part.
    #[serde(skip)]
    pub is_comparable: bool,
    /// Whether a person wrote some of its checks, in either version.
    #[serde(skip)]
    pub is_hand_written: bool,
    pub target: String,
    /// Where the block starts in the test as it now stands on disk, counted from 1.
    pub line: usize,
    /// Where it starts in the old text, which is `line` if the new text is not saved.
    #[serde(skip)]
    pub old_line: usize,
    pub metrics: Metrics,
    /// Why a reviewer should look here, such as `the last store is gone`.
    pub alarms: Vec<String>,
    /// `--why`: the command-line name of the first pass after which the function differs.
    pub pass: Option<String>,
    /// Set for every change by `--why`.
    #[serde(skip)]
    pub pass_evidence: Option<cause::PassEvidence>,
    /// `--against --diff`: the function as the old and the new llc print it.
    #[serde(skip)]
    pub code: Option<[String; 2]>,
    /// Known only once the whole batch is in, like `finding`.
    pub explained: bool,
    #[serde(flatten)]
    pub finding: BlockPatterns,
    #[serde(skip)]
    pub edits: BlockEdits,
    #[serde(skip)]
    pub rows: Vec<side_by_side::DiffRow>,
    /// The line of the first row in the old and the new text, if the rows are consecutive lines.
    #[serde(skip)]
    pub first_row_lines: Option<[usize; 2]>,
}

impl BlockChange {
    /// All but its names and lines. `stated` has the figures that llc states for the two versions,
    /// and is `None` unless both are listings of the code.
    fn between(
        listings: [Option<&[CheckLine]>; 2],
        stated: Option<[Figures; 2]>,
        dialect: &Dialect,
        detail: Detail,
    ) -> Self {
        let [before, after] = listings.map(|it| Listing::of(it.unwrap_or_default(), dialect));
        let mut change = BlockChange {
            kind: match listings {
                [None, _] => Difference::Added,
                [_, None] => Difference::Removed,
                // Hand-written checks are no listing of the code, so assume the worst.
                _ => Difference::Instructions,
            },
            instructions_before: before.instructions,
            instructions_after: after.instructions,
            target: dialect.target.to_owned(),
            ..BlockChange::default()
        };
        if let Some([old, new]) = stated {
            let [old, new] = [(&before, old), (&after, new)].map(|(listing, stated)| {
                let mut figures = metrics::measure(&listing.shown, &dialect.metrics);
                figures.extend(stated);
                figures
            });
            change.metrics = Metrics::between(&old, &new);
            change.kind = classify::between(&before, &after, dialect);
            change.edits = BlockEdits::between(&before, &after, dialect);
            change.alarms = alarms::between(&before, &after, dialect);
            change.is_comparable = true;
        }
        if detail == Detail::Lines {
            change.rows = side_by_side::rows(&before.shown, &after.shown);
        }
        change
    }

    /// The instructions that it gained, as far as that is known.
    pub fn growth(&self) -> i64 {
        if !self.is_comparable {
            return 0;
        }
        self.instructions_after as i64 - self.instructions_before as i64
    }

    /// The old and new value of each figure, `instructions` first.
    pub fn figures(&self) -> impl Iterator<Item = (&str, [u64; 2])> {
        let lengths = [self.instructions_before, self.instructions_after];
        let instructions = (INSTRUCTIONS, lengths.map(|length| length as u64));
        let known = self.is_comparable.then_some(instructions);
        known.into_iter().chain(self.metrics.all())
    }
}

#[derive(Default)]
pub struct Comparison {
    pub stale_functions: Vec<StaleFunction>,
    /// Empty for [`Detail::Names`].
    pub changes: Vec<BlockChange>,
}

struct Versions<'a> {
    old: &'a Test<'a>,
    new: &'a Test<'a>,
    config: &'a Config,
    detail: Detail,
    old_headers: Headers<'a>,
    new_headers: Headers<'a>,
}

/// The line that names each function.
type Headers<'a> = HashMap<&'a str, LineId>;

fn headers<'a>(test: &'a Test) -> Headers<'a> {
    let functions = test.outline.functions.iter();
    functions
        .map(|function| (&*function.name, function.header))
        .collect()
}

/// Where a block starts in one version. If it is not there, its function stands in for it.
fn line_of(checks: Option<&BlockChecks>, function: &str, headers: &Headers) -> usize {
    let start = checks.map(|checks| checks.first_line);
    let line = start.or_else(|| headers.get(function).copied());
    line.unwrap_or(LineId::FIRST).number()
}

/// Where each side's rows start, if they are consecutive lines. `empty` is for a side without any.
fn first_row_lines(sides: [Vec<LineId>; 2], empty: [usize; 2]) -> Option<[usize; 2]> {
    let follows = |pair: &[LineId]| pair[0].number() + 1 == pair[1].number();
    let are_consecutive = sides.iter().all(|lines| lines.windows(2).all(follows));
    let first = |side: usize| sides[side].first().map_or(empty[side], |it| it.number());
    are_consecutive.then(|| [first(0), first(1)])
}

/// The checks of one change in the old and the new version.
type CheckPair<'c, 'a> = [Option<&'c BlockChecks<'a>>; 2];

impl<'a> Versions<'a> {
    fn new(old: &'a Test, new: &'a Test, config: &'a Config, detail: Detail) -> Self {
        Versions {
            old,
            new,
            config,
            detail,
            old_headers: headers(old),
            new_headers: headers(new),
        }
    }

    /// Those that either version manages.
    fn prefixes(&self) -> HashSet<&'a str> {
        let old = self.old.managed_prefixes();
        old.chain(self.new.managed_prefixes()).collect()
    }

    /// The text of each check, from its prefix on.
    fn as_written(&self, checks: CheckPair) -> [Vec<String>; 2] {
        [(self.old, checks[0]), (self.new, checks[1])].map(|(test, checks)| {
            let lines = checks.iter().flat_map(|it| &it.lines);
            let texts = lines.map(|(line, check)| &test.source.text(*line)[check.column..]);
            texts.map(squeeze).collect()
        })
    }

    /// In a hand-written check, the directive matters as much as the pattern.
    fn show_as_written(&self, change: &mut BlockChange, checks: CheckPair) {
        if self.detail == Detail::Lines {
            let [old, new] = self.as_written(checks);
            change.rows = side_by_side::rows(&old, &new);
            let lines =
                checks.map(|it| it.iter().flat_map(|it| &it.lines).map(|it| it.0).collect());
            change.first_row_lines = first_row_lines(lines, [change.old_line, change.line]);
        }
    }

    fn describe(&self, view: &ChangedView) -> BlockChange {
        let (key, run) = (view.key, view.run);
        let (old, new) = (view.old.as_ref(), view.new.as_ref());
        let function = [new, old]
            .into_iter()
            .flatten()
            .find_map(|checks| checks.function);
        let is_filtered = [self.old, self.new]
            .iter()
            .any(|test| !test.options.filters.is_empty());
        let dialect = Dialect::new(run, function, is_filtered, self.config);
        let is_listing = |checks: Option<&BlockChecks>| {
            checks
                .is_some_and(|it| it.is_generated && it.lines.len() <= limits::COMPARED_BLOCK_LINES)
        };
        let stated = (is_listing(old) && is_listing(new)).then(Default::default);
        let checks = [old, new].map(|checks| checks.map(BlockChecks::checks));
        let mut change = BlockChange {
            function: key.function.to_owned(),
            prefix: key.prefix.to_owned(),
            old_prefix: view.old_prefix.map(str::to_owned),
            is_hand_written: [old, new].iter().flatten().any(|it| !it.is_generated),
            line: line_of(new, key.function, &self.new_headers),
            old_line: line_of(old, key.function, &self.old_headers),
            ..BlockChange::between(
                checks.each_ref().map(Option::as_deref),
                stated,
                &dialect,
                self.detail,
            )
        };
        let listed =
            |it: Option<&BlockChecks>| it.map_or(Some(Vec::new()), BlockChecks::listed_lines);
        if ![old, new].iter().flatten().any(|it| it.is_generated) {
            self.show_as_written(&mut change, [old, new]);
        } else if let (Some(old), Some(new)) = (listed(old), listed(new)) {
            change.first_row_lines = first_row_lines([old, new], [change.old_line, change.line]);
        }
        change
    }
}

/// The functions in whose checks anything differs, if only a prefix.
fn stale_functions<'a>(
    before: &Gathered<'a>,
    after: &Gathered<'a>,
    old_headers: &Headers,
) -> Vec<StaleFunction> {
    let mut stale: IndexMap<&str, LineId> = IndexMap::new();
    let removed = before.keys().filter(|key| !after.contains_key(*key));
    for key in after.keys().chain(removed) {
        let (old, new) = (before.get(key), after.get(key));
        if old.zip(new).is_some_and(|(old, new)| old.is_same_as(new)) {
            continue;
        }
        let header = old_headers.get(key.function).copied();
        let line = header.or(old.map(|checks| checks.first_line));
        stale
            .entry(key.function)
            .or_insert(line.unwrap_or(LineId::FIRST));
    }
    let stale_function = |(name, line): (&str, LineId)| StaleFunction {
        name: name.to_owned(),
        line: line.number(),
    };
    stale.into_iter().map(stale_function).collect()
}

pub fn compare(old: &Test, new: &Test, config: &Config, detail: Detail) -> Comparison {
    let versions = Versions::new(old, new, config, detail);
    let prefixes = versions.prefixes();
    let before = gather::by_key(old, &prefixes);
    let after = gather::by_key(new, &prefixes);
    let mut changes = Vec::new();
    if detail > Detail::Names {
        let (old_readers, new_readers) = (readers::of(old, new), readers::of(new, old));
        let pairs = readers::pair(&old_readers, &new_readers);
        let views = views::changed(&before, &after, &pairs);
        changes.extend(views.iter().map(|view| versions.describe(view)));
    }
    Comparison {
        stale_functions: stale_functions(&before, &after, &versions.old_headers),
        changes,
    }
}

/// The changed blocks, and then the changed checks that are in no block.
pub fn all_changes(old: &Test, new: &Test, config: &Config, detail: Detail) -> Vec<BlockChange> {
    let mut changes = compare(old, new, config, detail).changes;
    changes.extend(Versions::new(old, new, config, detail).changes_beside(&changes));
    changes
}
