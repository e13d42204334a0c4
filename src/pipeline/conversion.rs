//! `--convert`: asks the real FileCheck where each hand-written check matches, and has those
//! repaired that are out of date and that no block replaces.

use std::collections::HashSet;

use rayon::prelude::*;

use super::regenerate::Update;
use crate::convert::{self, Conversion, Converted, Traces};
use crate::driver::verify::Checker;
use crate::mend::{self, LineEdit, Reading, Repaired};
use crate::plan::planner::ManagedRun;
use crate::rewriter::table::{Output, Table};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::testfile::edit::Edit;

/// What each run's FileCheck finds for this version of the test.
fn trace(update: &Update, table: &Table, text: &[u8]) -> Result<Traces> {
    let Some(checker) = Checker::new(&update.executor, text)? else {
        let error = Diagnostic::error("--convert cannot find FileCheck");
        return Err(error.help("build FileCheck beside llc"));
    };
    let trace = |(run, output): (&ManagedRun, &&Output)| {
        let flags = ["-v", "--allow-unused-prefixes"];
        Ok(checker
            .run(&run.file_check, output.text.as_bytes(), &flags)?
            .stderr)
    };
    let runs = update.test.plan.runs.raw.par_iter().zip(&table.outputs.raw);
    Ok(runs.map(trace).collect::<Result<Vec<_>>>()?.into())
}

fn refusal(update: &Update, line: LineId, cause: &str) -> Diagnostic {
    Diagnostic::error("this check is out of date, no block covers it, and it has no safe repair")
        .at(line)
        .details([update.test.source.text(line).trim(), cause])
        .help("correct the check and convert again, or pass --allow-lost-checks to drop it")
}

/// Repairs the checks of `text` as `--mend` would. `traces` tell which runs fail.
fn repair(update: &Update, table: &Table, text: &[u8], traces: &Traces) -> Result<Repaired> {
    let test = update
        .session
        .parse(update.site, text, &update.settings().requested)?;
    let mut readings = Vec::new();
    for (id, run) in update.test.plan.runs.iter_enumerated() {
        readings.push(Reading {
            file_check: &run.file_check,
            input: table.outputs[id].text.as_bytes(),
            passes: convert::failing_lines(&traces[id]).next().is_none(),
        });
    }
    let repaired = mend::repair(&test, &readings)
        .map_err(|refused| refusal(update, refused.line, &refused.message))?;
    let moves_lines = |edit: &&LineEdit| edit.old.is_none() || edit.new.is_none();
    if let Some(edit) = repaired.edits.iter().find(moves_lines) {
        let line = edit.line.min(test.source.end().previous());
        return Err(refusal(
            update,
            line,
            "its repair adds or removes lines, which --mend does",
        ));
    }
    Ok(repaired)
}

/// The edit that takes the hand-written checks out of the way, and the repairs in it.
pub fn run(update: &Update, table: &Table) -> Result<(Converted, Vec<LineEdit>)> {
    let (test, settings) = (update.test, update.settings());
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
    let mut traces = trace(update, table, test.source.bytes)?;
    if !settings.allows_loss {
        conversion.ensure_nothing_forbidden(&traces)?;
    }

    // FileCheck stops at a failure, so the stale checks of code must go before the others show.
    let mut aside = HashSet::new();
    let mut unmatched = conversion.unmatched(table, &traces, &aside)?;
    while !unmatched.about_code.is_empty() {
        aside.extend(unmatched.about_code);
        traces = trace(update, table, &conversion.text_without(&aside))?;
        unmatched = conversion.unmatched(table, &traces, &aside)?;
    }
    if !unmatched.others.is_empty() {
        match repair(update, table, &conversion.text_without(&aside), &traces) {
            Ok(repaired) => {
                traces = trace(update, table, &repaired.bytes)?;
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
