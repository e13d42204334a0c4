//! Finds the pairs of function and RUN line that get no block, and refuses to lose one that had checks.

use std::collections::{HashMap, HashSet};

use super::merge::{Choice, Lists};
use super::table::{Row, Table, View};
use crate::plan::test::Test;
use crate::scrubber::{Kind, asm};
use crate::support::diagnostic::{Diagnostic, Result, comma_list};
use crate::testfile::outline::Form;

/// What is known of the checks before this update, beyond the test's text.
#[derive(Default)]
pub struct LossPolicy {
    /// Checks on the other side of a conflict: their line and prefix.
    pub hidden_checks: Vec<(usize, String)>,
    pub allows_loss: bool,
    pub has_tried_repair: bool,
}

/// A function, and the runs that get no block for it.
struct Gap<'a> {
    row: &'a Row<'a>,
    runs: Vec<usize>,
}

/// For each row, the prefixes that have checks for it now.
pub fn checked_prefixes<'a>(
    test: &'a Test,
    table: &Table,
    earlier: &'a LossPolicy,
) -> Vec<HashSet<&'a str>> {
    let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
    for block in test.blocks.iter().filter(|_| test.appends_blocks()) {
        by_name
            .entry(&block.function)
            .or_default()
            .push(&block.prefix);
    }
    let of_row = |row: &Row| {
        let lines = row.function.map_or(0..0, |function| function.lines.clone());
        let mut prefixes: Vec<&str> = by_name.get(row.name).cloned().unwrap_or_default();
        prefixes.extend(
            lines
                .clone()
                .filter(|&index| test.enabled[index])
                .filter_map(|index| Some(test.source.check(index)?.prefix)),
        );
        prefixes.dedup();
        let hidden = &earlier.hidden_checks[earlier
            .hidden_checks
            .partition_point(|(index, _)| *index < lines.start)..];
        prefixes.extend(
            hidden
                .iter()
                .take_while(|(index, _)| *index < lines.end)
                .map(|(_, prefix)| prefix.as_str()),
        );
        prefixes.into_iter().collect()
    };
    table.rows.iter().map(of_row).collect()
}

fn run_lines(test: &Test, runs: &[usize]) -> String {
    let numbers = comma_list(
        runs.iter()
            .map(|&run| test.plan.runs[run].file_check.number),
    );
    format!(
        "the RUN {} {numbers}",
        if runs.len() == 1 {
            "line at line"
        } else {
            "lines at lines"
        }
    )
}

fn line_of(row: &Row) -> usize {
    row.function.map_or(row.line, |function| function.header) + 1
}

/// Why a run has no usable prefix.
fn cause(test: &Test, table: &Table, lists: &Lists, row: &Row, run: usize) -> Vec<String> {
    let number = |run: usize| test.plan.runs[run].file_check.number;
    let absent = |run: usize| {
        vec![format!(
            "  the RUN line at line {} does not print this function",
            number(run)
        )]
    };
    if row.views[run] == View::Absent {
        return absent(run);
    }
    let rival = lists.by_run[run].iter().rev().find_map(|&prefix| {
        Some((
            lists.names[prefix],
            lists
                .viewers(prefix, &row.views)
                .find(|&other| row.views[other] != row.views[run])?,
        ))
    });
    let Some((prefix, other)) = rival else {
        return vec![
            "  its prefixes overlap with others, so that some RUN line would see two blocks"
                .to_owned(),
        ];
    };
    if row.views[other] == View::Absent {
        return absent(other);
    }
    let runs = [run.min(other), run.max(other)];
    let [first, second] = runs.map(|run| &table.emitted(row, run).body);
    let same = first
        .checks
        .iter()
        .zip(&second.checks)
        .take_while(|(a, b)| a == b)
        .count();
    let show = |run: usize| {
        let body = &table.emitted(row, run).body;
        let text = match body.checks.get(same) {
            _ if first.label != second.label => &body.label,
            _ if first.checks == second.checks => &body.unchecked,
            Some(check) => &check.text,
            None => "(the end of the function)",
        };
        format!("    line {}: {}", number(run), text.trim())
    };
    [format!(
        "  {prefix} is shared by outputs that first differ here:"
    )]
    .into_iter()
    .chain(runs.map(show))
    .collect()
}

fn describe_lost(
    test: &Test,
    table: &Table,
    lists: &Lists,
    lost: &[Gap],
    earlier: &LossPolicy,
) -> Diagnostic {
    let names = comma_list(lost.iter().map(|gap| format!("`{}`", gap.row.name)));
    let details = lost.iter().flat_map(|gap| {
        let heading = format!(
            "`{}` gets no block under {}",
            gap.row.name,
            run_lines(test, &gap.runs)
        );
        [heading]
            .into_iter()
            .chain(cause(test, table, lists, gap.row, gap.runs[0]))
    });
    let remedy = match earlier.has_tried_repair {
        true => {
            "these RUN lines cannot be repaired safely, so give each a prefix of its own by hand"
        }
        false => "--fix-prefixes adds the prefixes that it takes",
    };
    let diagnostic = match earlier.allows_loss {
        true => Diagnostic::warning(format!("checks are lost in {names}")).help(remedy),
        false => Diagnostic::error(format!("this update would lose the checks of {names}")).help(
            format!("{remedy}; --allow-lost-checks goes ahead without them"),
        ),
    };
    diagnostic.at(line_of(lost[0].row)).details(details)
}

fn describe_unchecked(test: &Test, gaps: &[Gap]) -> Diagnostic {
    let is_absent = |gap: &Gap| {
        gap.runs
            .iter()
            .all(|&run| gap.row.views[run] == View::Absent)
    };
    let describe = |gap: &Gap| match is_absent(gap) {
        true => format!("`{}` is not in llc's output", gap.row.name),
        false => format!(
            "`{}` is unchecked under {}",
            gap.row.name,
            run_lines(test, &gap.runs)
        ),
    };
    let names = comma_list(gaps.iter().map(|gap| format!("`{}`", gap.row.name)));
    let warning = Diagnostic::warning(format!("some RUN lines get no block for {names}"))
        .at(line_of(gaps[0].row));
    warning
        .details(gaps.iter().map(describe))
        .help(match gaps.iter().all(is_absent) {
            true => "check that nothing before llc removes the function",
            false => "their prefixes conflict; --fix-prefixes adds the prefixes that it takes",
        })
}

/// With `--include-generated-funcs`, the old blocks of functions that llc no longer prints.
fn vanished(test: &Test, table: &Table) -> Option<Diagnostic> {
    let printed = table.outputs.iter().flat_map(|output| &output.functions);
    let labels: HashSet<&str> = printed
        .flat_map(|(name, emitted)| [name, emitted.raw_label.trim_end_matches([':', '('])])
        .collect();
    let gone = test
        .blocks
        .iter()
        .filter(|block| block.is_generated && test.manages(&block.prefix, block.lines.start));
    let gone: Vec<_> = gone
        .filter(|block| !labels.contains(block.function.as_str()))
        .collect();
    let names = comma_list(
        gone.iter()
            .map(|block| format!("`{}`", block.function))
            .collect::<indexmap::IndexSet<_>>(),
    );
    Some(
        Diagnostic::warning(format!(
            "llc no longer prints {names}; the blocks are dropped"
        ))
        .at(gone.first()?.lines.start + 1),
    )
}

/// The warnings, or the error that stops the update.
pub fn find(
    test: &Test,
    table: &Table,
    lists: &Lists,
    choices: &[Choice],
    checked: &[HashSet<&str>],
    earlier: &LossPolicy,
) -> Result<Vec<Diagnostic>> {
    let (mut lost, mut unchecked, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for ((row, choice), checked) in table.rows.iter().zip(choices).zip(checked) {
        let runs = || (0..row.views.len()).filter(|&run| row.views[run] != View::Unseen);
        let reads = |run: usize| test.plan.runs[run].input_lines.contains(&row.line);
        let is_missing = runs().any(reads) && runs().all(|run| row.views[run] == View::Absent);
        if is_missing
            && row
                .function
                .is_some_and(|function| matches!(function.form, Form::Yaml { .. }))
        {
            let error = Diagnostic::error(format!("llc's output has no function `{}`", row.name))
                .at(line_of(row));
            return Err(error.help("check the document's `name:`, and that the RUN lines print it"));
        }
        let is_expected = row
            .function
            .is_some_and(|function| !function.signature.contains("available_externally"));
        let had_checks = |&run: &usize| {
            test.plan.runs[run]
                .prefixes()
                .iter()
                .any(|prefix| checked.contains(prefix.as_str()))
        };
        let (runs_lost, mut others): (Vec<_>, Vec<_>) = runs()
            .filter(|&run| choice.seen[run] == 0)
            .partition(had_checks);
        others.retain(|&run| row.views[run] != View::Absent || (is_missing && is_expected));
        lost.extend((!runs_lost.is_empty()).then_some(Gap {
            row,
            runs: runs_lost,
        }));
        unchecked.extend((!others.is_empty()).then_some(Gap { row, runs: others }));

        if asm::is_stress_test(row.name)
            && choice
                .blocks
                .iter()
                .any(|block| test.plan.runs[block.run].kind != Kind::Mir)
        {
            let message = format!(
                "only the last line of `{}` is checked, because its name starts with `stress`",
                row.name
            );
            warnings.push(
                Diagnostic::warning(message)
                    .at(line_of(row))
                    .help("rename the function to check all of it"),
            );
        }
    }
    if !lost.is_empty() {
        let diagnostic = describe_lost(test, table, lists, &lost, earlier);
        if !earlier.allows_loss {
            return Err(diagnostic);
        }
        warnings.push(diagnostic);
    }
    warnings.extend((!unchecked.is_empty()).then(|| describe_unchecked(test, &unchecked)));
    warnings.extend(
        test.appends_blocks()
            .then(|| vanished(test, table))
            .flatten(),
    );
    Ok(warnings)
}
