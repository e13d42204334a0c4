//! `--convert`: asks the real FileCheck where each hand-written check matches, and has those
//! repaired that are out of date and that no block replaces.

use std::collections::HashSet;

use rayon::prelude::*;

use super::draft::Draft;
use super::runner::Runner;
use crate::convert::{self, Conversion, Converted, Traces};
use crate::driver::verify::Checker;
use crate::mend::{self, LineEdit, Reading, Repaired};
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::table::{Output, Table};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::testfile::edit::Edit;

/// What each run's FileCheck finds for this version of the test.
fn trace(runner: &Runner, draft: &Draft, table: &Table, text: &[u8]) -> Result<Traces> {
    let executor = runner.executor(draft)?;
    let Some(checker) = Checker::new(&executor, text)? else {
        let error = Diagnostic::error("--convert cannot find FileCheck");
        return Err(error.help("build FileCheck beside llc"));
    };
    let trace = |(run, output): (&ManagedRun, &&Output)| {
        let flags = ["-v", "--allow-unused-prefixes"];
        Ok(checker
            .run(&run.file_check, output.text.as_bytes(), &flags)?
            .stderr)
    };
    let runs = draft
        .test()?
        .plan
        .runs
        .raw
        .par_iter()
        .zip(&table.outputs.raw);
    Ok(runs.map(trace).collect::<Result<Vec<_>>>()?.into())
}

fn refusal(test: &Test, line: LineId, cause: &str) -> Diagnostic {
    Diagnostic::error("this check is out of date, no block covers it, and it has no safe repair")
        .at(line)
        .details([test.source.text(line).trim(), cause])
        .help("correct the check and convert again, or pass --allow-lost-checks to drop it")
}

/// Repairs the checks of `text` as `--mend` would. `traces` tell which runs fail.
fn repair(
    runner: &Runner,
    draft: &Draft,
    table: &Table,
    text: &[u8],
    traces: &Traces,
) -> Result<Repaired> {
    let revised = runner.draft(text);
    let (old, test) = (draft.test()?, revised.test()?);
    let mut readings = Vec::new();
    for (id, run) in old.plan.runs.iter_enumerated() {
        readings.push(Reading {
            file_check: &run.file_check,
            input: table.outputs[id].text.as_bytes(),
            passes: convert::failing_lines(&traces[id]).next().is_none(),
        });
    }
    let repaired = mend::repair(test, &readings)
        .map_err(|refused| refusal(old, refused.line, &refused.message))?;
    let moves_lines = |edit: &&LineEdit| edit.old.is_none() || edit.new.is_none();
    if let Some(edit) = repaired.edits.iter().find(moves_lines) {
        let line = edit.line.min(test.source.end().previous());
        return Err(refusal(
            old,
            line,
            "its repair adds or removes lines, which --mend does",
        ));
    }
    Ok(repaired)
}

/// The edit that takes the hand-written checks out of the way, and the repairs in it.
pub fn run(runner: &Runner, draft: &Draft, table: &Table) -> Result<(Converted, Vec<LineEdit>)> {
    let (test, settings) = (draft.test()?, runner.settings());
    let mut repairs: Vec<LineEdit> = Vec::new();
    let conversion = if settings.requested.converts {
        Conversion::of(test)?
    } else {
        None
    };
    let Some(mut conversion) = conversion else {
        let edit = Edit::new(&test.source);
        return Ok((
            Converted {
                edit,
                warnings: Vec::new(),
            },
            repairs,
        ));
    };
    let mut traces = trace(runner, draft, table, test.source.bytes)?;
    if !settings.allows_loss {
        conversion.ensure_nothing_forbidden(&traces)?;
    }

    // FileCheck stops at a failure, so the stale checks of code must go before the others show.
    let mut aside = HashSet::new();
    let mut unmatched = conversion.unmatched(table, &traces, &aside)?;
    while !unmatched.about_code.is_empty() {
        aside.extend(unmatched.about_code);
        traces = trace(runner, draft, table, &conversion.text_without(&aside))?;
        unmatched = conversion.unmatched(table, &traces, &aside)?;
    }
    if !unmatched.others.is_empty() {
        match repair(
            runner,
            draft,
            table,
            &conversion.text_without(&aside),
            &traces,
        ) {
            Ok(repaired) => {
                traces = trace(runner, draft, table, &repaired.bytes)?;
                repairs = repaired.edits;
            }
            Err(_) if settings.allows_loss => {}
            Err(error) => return Err(error),
        }
    }
    for edit in &repairs {
        conversion.amend(edit.line, edit.new.as_deref().unwrap_or_default());
    }
    let converted = conversion.finish(table, &traces, settings.allows_loss)?;
    Ok((converted, repairs))
}
