//! Finds the functions that get no block under some RUN line, and refuses to lose their checks.

use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};

use super::Selection;
use super::table::{Row, Table, View};
use crate::plan::blocks::Block;
use crate::plan::conflicts::Disputed;
use crate::plan::test::Test;
use crate::scrubber::Body;
use crate::support::diagnostic::{Diagnostic, Result, comma_list, count, quoted_list};
use crate::support::ids::{LineId, Lines, RowId, RunId};

const FUNCTION_IS_GONE: &str = "check that nothing before llc removes the function";

/// What the command line says about losing checks.
#[derive(Clone, Copy)]
pub struct LossPolicy {
    /// `--allow-lost-checks`
    pub allows_loss: bool,
    /// Whether `--fix-prefixes` has had its turn, so that it is no advice.
    pub has_tried_repair: bool,
}

/// For each row, the prefixes that have checks for it before the update.
pub type CheckedPrefixes<'a> = IndexVec<RowId, HashSet<&'a str>>;

/// A function, and the runs that get no block for it.
struct Gap<'a> {
    row: &'a Row<'a>,
    runs: Vec<RunId>,
}

impl Gap<'_> {
    /// Whether no run prints the function, so that no prefix could help.
    fn is_absent(&self) -> bool {
        !self.row.views.iter().any(|view| view.is_body())
    }
}

/// The prefixes of the checks among these lines, those on the other side of a conflict included.
fn prefixes_in<'a>(test: &'a Test, lines: Lines, disputed: &'a [Disputed]) -> HashSet<&'a str> {
    let enabled = lines.iter().filter(|&line| test.scope.enabled[line]);
    let checks = enabled.filter_map(|line| test.source.check(line));
    let mut prefixes: Vec<&str> = checks.map(|check| check.prefix).collect();
    // A block repeats its prefix on every line, and comparing is cheaper than hashing.
    prefixes.dedup();
    let later = &disputed[disputed.partition_point(|check| check.line < lines.start)..];
    let inside = later.iter().take_while(|check| check.line < lines.end);
    prefixes
        .into_iter()
        .chain(inside.map(|check| check.prefix.as_str()))
        .collect()
}

pub fn checked_prefixes<'a>(
    test: &'a Test,
    table: &Table,
    disputed: &'a [Disputed],
) -> CheckedPrefixes<'a> {
    let mut appended: HashMap<&str, Vec<&str>> = HashMap::new();
    for block in test.blocks_outside_functions() {
        appended
            .entry(&block.function)
            .or_default()
            .push(&block.prefix);
    }
    let mut checked = CheckedPrefixes::new();
    for row in &table.rows {
        let lines = row.function.map_or(Lines::NONE, |function| function.lines);
        let mut prefixes = prefixes_in(test, lines, disputed);
        prefixes.extend(appended.get(row.name).into_iter().flatten());
        checked.push(prefixes);
    }
    checked
}

fn line_number(test: &Test, run: RunId) -> usize {
    test.plan.runs[run].line().number()
}

/// "the RUN lines at lines 2, 3"
fn run_lines(test: &Test, runs: &[RunId]) -> String {
    let numbers = comma_list(runs.iter().map(|&run| line_number(test, run)));
    let noun = if runs.len() == 1 {
        "line at line"
    } else {
        "lines at lines"
    };
    format!("the RUN {noun} {numbers}")
}

/// Where a message about this function points.
fn line_of(row: &Row) -> LineId {
    row.function.map_or(row.line, |function| function.header)
}

/// The first text of `body` that sets it apart from `other`.
fn first_difference<'a>(body: &'a Body, other: &Body) -> &'a str {
    if body.label != other.label {
        return &body.label;
    }
    if body.checks == other.checks {
        return &body.unchecked;
    }
    let same = body
        .checks
        .iter()
        .zip(&other.checks)
        .take_while(|(a, b)| a == b)
        .count();
    body.checks
        .get(same)
        .map_or("(the end of the function)", |check| &check.text)
}

/// Why a run has no usable prefix, as lines of evidence.
fn cause(selection: &Selection, row: &Row, run: RunId) -> Vec<String> {
    let Selection {
        test, table, lists, ..
    } = selection;
    let absent_from = |run: RunId| {
        let number = line_number(test, run);
        vec![format!(
            "  the RUN line at line {number} does not print this function"
        )]
    };
    if row.views[run] == View::Absent {
        return absent_from(run);
    }
    // The last prefix is the most specific, so its conflict is the one to mend.
    let conflict = lists.by_run[run].iter().rev().find_map(|&prefix| {
        let mut viewers = lists.viewers(prefix, &row.views);
        let rival = viewers.find(|&other| row.views[other] != row.views[run])?;
        Some((lists.names[prefix], rival))
    });
    let Some((prefix, rival)) = conflict else {
        let text = "  its prefixes overlap with others, so that some RUN line would see two blocks";
        return vec![text.to_owned()];
    };
    if row.views[rival] == View::Absent {
        return absent_from(rival);
    }
    let show = |shown: RunId, other: RunId| {
        let [body, other_body] = [shown, other].map(|run| &table.emitted(row, run).body);
        let text = first_difference(body, other_body).trim();
        format!("    line {}: {text}", line_number(test, shown))
    };
    let (first, second) = (run.min(rival), run.max(rival));
    vec![
        format!("  {prefix} is shared by outputs that first differ here:"),
        show(first, second),
        show(second, first),
    ]
}

fn describe_lost(selection: &Selection, lost: &[Gap], policy: LossPolicy) -> Diagnostic {
    // The details name each function.
    let names = match lost {
        [only] => format!("`{}`", only.row.name),
        _ => count(lost.len(), "function"),
    };
    let mut details = Vec::new();
    for gap in lost {
        let runs = run_lines(selection.test, &gap.runs);
        details.push(format!("`{}` gets no block under {runs}", gap.row.name));
        details.extend(cause(selection, gap.row, gap.runs[0]));
    }
    let remedy = if lost.iter().all(Gap::is_absent) {
        FUNCTION_IS_GONE
    } else if policy.has_tried_repair {
        "these RUN lines cannot be repaired safely, so give each a prefix of its own by hand"
    } else {
        "--fix-prefixes adds the missing prefixes"
    };
    let diagnostic = if policy.allows_loss {
        Diagnostic::warning(format!("checks are lost in {names}")).help(remedy)
    } else {
        Diagnostic::error(format!("this update would lose the checks of {names}")).help(format!(
            "{remedy}; --allow-lost-checks goes ahead without them"
        ))
    };
    diagnostic.at(line_of(lost[0].row)).details(details)
}

/// The functions of these gaps, each named once, under what they have in common.
fn grouped(gaps: &[Gap], heading: impl Fn(&Gap) -> String) -> Vec<String> {
    let mut groups: IndexMap<String, Vec<&str>> = IndexMap::new();
    for gap in gaps {
        groups.entry(heading(gap)).or_default().push(gap.row.name);
    }
    let line = |(heading, names)| format!("{heading}: {}", quoted_list(names));
    groups.into_iter().map(line).collect()
}

fn describe_unchecked(test: &Test, gaps: &[Gap]) -> Diagnostic {
    let heading = |gap: &Gap| {
        if gap.is_absent() {
            return "not in llc's output".to_owned();
        }
        format!("unchecked under {}", run_lines(test, &gap.runs))
    };
    let help = if gaps.iter().all(Gap::is_absent) {
        FUNCTION_IS_GONE
    } else {
        "RUN lines that share a prefix print different code; --fix-prefixes adds prefixes"
    };
    let functions = count(gaps.len(), "function");
    Diagnostic::warning(format!("some RUN lines get no block for {functions}"))
        .at(line_of(gaps[0].row))
        .details(grouped(gaps, heading))
        .help(help)
}

/// With `--include-generated-funcs`, the old blocks of functions that llc no longer prints.
fn vanished_blocks<'a>(test: &'a Test, table: &Table) -> Vec<&'a Block> {
    let mut printed: HashSet<&str> = HashSet::new();
    for (name, emitted) in table.outputs.iter().flat_map(|output| &output.functions) {
        printed.extend([name, emitted.raw_label.trim_end_matches([':', '('])]);
    }
    let mut gone = Vec::new();
    for block in test
        .blocks_outside_functions()
        .filter(|block| block.is_generated)
    {
        let is_managed = test.manages(&block.prefix, block.lines.start);
        if is_managed && !printed.contains(block.function.as_str()) {
            gone.push(block);
        }
    }
    gone
}

fn vanished(test: &Test, table: &Table) -> Option<Diagnostic> {
    let gone = vanished_blocks(test, table);
    let first_line = gone.first()?.lines.start;
    let names = quoted_list(
        gone.iter()
            .map(|block| &block.function)
            .collect::<IndexSet<_>>(),
    );
    let message = format!("llc no longer prints {names}; the blocks are dropped");
    Some(Diagnostic::warning(message).at(first_line))
}

/// Whether some run compiles this function, and yet none prints it.
fn is_missing(test: &Test, row: &Row) -> bool {
    let mut viewers = row
        .views
        .indices()
        .filter(|&run| row.views[run] != View::Unseen);
    viewers.any(|run| test.plan.runs[run].input_lines.contains(row.line))
        && !row.views.iter().any(|view| view.is_body())
}

fn stress_warning(row: &Row) -> Diagnostic {
    let name = row.name;
    let message =
        format!("only the last line of `{name}` is checked, because its name starts with `stress`");
    Diagnostic::warning(message)
        .at(line_of(row))
        .help("rename the function to check all of it")
}

fn filtered_away_warning(row: &Row) -> Diagnostic {
    let message = format!(
        "the filters leave nothing of `{}`, so it gets no checks",
        row.name
    );
    Diagnostic::warning(message)
        .at(line_of(row))
        .help("widen the filters if it should have some")
}

/// The warnings, or the error that stops the update.
pub(super) fn find(
    selection: &Selection,
    checked: &CheckedPrefixes,
    policy: LossPolicy,
) -> Result<Vec<Diagnostic>> {
    let Selection { test, table, .. } = selection;
    let mut lost: Vec<Gap> = Vec::new();
    let mut unchecked: Vec<Gap> = Vec::new();
    let mut warnings = Vec::new();
    for (id, row, choice) in selection.rows() {
        let is_missing = is_missing(test, row);
        if is_missing && row.function.is_some_and(|function| function.is_yaml()) {
            return Err(
                Diagnostic::error(format!("llc's output has no function `{}`", row.name))
                    .at(line_of(row))
                    .help("check the document's `name:`, and that the RUN lines print it"),
            );
        }
        let is_meant_to_be_printed = row
            .function
            .is_some_and(|function| !function.signature.contains("available_externally"));
        let mut runs_lost = Vec::new();
        let mut runs_unchecked = Vec::new();
        for (run, &view) in row.views.iter_enumerated() {
            if view == View::Unseen || choice.seen[run] > 0 {
                continue;
            }
            let prefixes = test.plan.runs[run].prefixes();
            if prefixes
                .iter()
                .any(|prefix| checked[id].contains(prefix.as_str()))
            {
                runs_lost.push(run);
            } else if view.is_body() || (is_missing && is_meant_to_be_printed) {
                runs_unchecked.push(run);
            }
        }
        if !runs_lost.is_empty() {
            lost.push(Gap {
                row,
                runs: runs_lost,
            });
        }
        if !runs_unchecked.is_empty() {
            unchecked.push(Gap {
                row,
                runs: runs_unchecked,
            });
        }
        let bodies = || {
            choice
                .blocks
                .iter()
                .map(|block| table.emitted(row, block.run))
        };
        if bodies().any(|emitted| emitted.is_cut_short) {
            warnings.push(stress_warning(row));
        }
        if bodies().any(|emitted| emitted.is_filtered_away) {
            warnings.push(filtered_away_warning(row));
        }
    }
    if !lost.is_empty() {
        let diagnostic = describe_lost(selection, &lost, policy);
        if !policy.allows_loss {
            return Err(diagnostic);
        }
        warnings.push(diagnostic);
    }
    if !unchecked.is_empty() {
        warnings.push(describe_unchecked(test, &unchecked));
    }
    if test.options.include_generated_funcs {
        warnings.extend(vanished(test, table));
    }
    Ok(warnings)
}
