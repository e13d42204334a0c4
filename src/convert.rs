//! Sorts a test's hand-written checks. `--convert` first has those repaired that are out of date.

use crate::config::Config;
use crate::mend::{self, LineEdit, Reading};
use crate::plan::authors::Author;
use crate::plan::test::Test;
use crate::rewriter::keeping::{Policy, Repairs, Sorted, Survey};
use crate::rewriter::table::Table;
use crate::support::diagnostic::Result;

/// The hand-written lines as `--mend` would reword them. None if it finds no safe repair.
fn repair(test: &Test, config: &Config, table: &Table, survey: &Survey) -> Vec<LineEdit> {
    let failing = survey.failing_runs();
    if failing.is_empty() {
        return Vec::new();
    }
    let mut readings = Vec::new();
    for (id, run) in test.plan.runs.iter_enumerated() {
        readings.push(Reading {
            file_check: &run.file_check,
            input: table.outputs[id].text.as_bytes(),
            passes: !failing.contains(&id),
        });
    }
    let mut edits = mend::repair(test, config, &readings, &|_| true)
        .map_or(Vec::new(), |repaired| repaired.edits);
    edits.retain(|edit| {
        edit.old.is_some() && edit.new.is_some() && test.author(edit.line) != Author::Generated
    });
    edits
}

/// What becomes of the hand-written checks, and the repairs that this takes.
pub fn run(
    test: &Test,
    config: &Config,
    table: &Table,
    policy: Policy,
) -> Result<(Sorted, Vec<LineEdit>)> {
    let survey = Survey::of(test, table, policy, &Repairs::new())?;
    let edits = if policy.converts {
        repair(test, config, table, &survey)
    } else {
        Vec::new()
    };
    if edits.is_empty() {
        return Ok((survey.sort(test, table, policy)?, edits));
    }
    let texts = edits
        .iter()
        .filter_map(|edit| Some((edit.line, edit.new.as_deref()?)));
    let sorted = Survey::of(test, table, policy, &texts.collect())?.sort(test, table, policy)?;
    Ok((sorted, edits))
}
