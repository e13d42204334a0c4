//! Has FileCheck judge the new text, and decides what a rejection means.

use std::collections::HashMap;

use rayon::prelude::*;

use super::proposal::Verification;
use super::regenerate::Update;
use crate::driver::verify::Checker;
use crate::plan::flow::Position;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::table::{Output, Table};
use crate::support::diagnostic::{Diagnostic, Result};

pub fn no_file_check() -> Diagnostic {
    Diagnostic::warning("cannot find FileCheck, so the new checks are not verified")
        .help("build FileCheck beside llc, or pass --no-verify")
}

/// The complaint of the first RUN line that fails.
fn first_complaint(
    update: &Update,
    checker: &Checker,
    new: &Test,
    table: &Table,
) -> Result<Option<Diagnostic>> {
    // The new text may have more managed runs, but each command stands where it stood.
    let positions = update
        .test
        .plan
        .runs
        .iter()
        .map(|run| run.file_check.position);
    let outputs: HashMap<Position, &Output> =
        positions.zip(table.outputs.iter().copied()).collect();
    let verify = |run: &ManagedRun| {
        let Some(output) = outputs.get(&run.file_check.position) else {
            return Ok(None);
        };
        // Such a line checks messages, as of an llc with assertions, and gets no block.
        if output.functions.is_empty() && new.script.ruled_out_by.is_some() {
            return Ok(None);
        }
        checker.verify(
            &run.file_check,
            output.text.as_bytes(),
            &update.site.shown_path,
        )
    };
    let verdicts: Vec<_> = new
        .plan
        .runs
        .raw
        .par_iter()
        .with_max_len(1)
        .map(verify)
        .collect();
    verdicts.into_iter().find_map(Result::transpose).transpose()
}

/// Whether the user asked for a change that no codegen change forces, and that can wait.
fn is_optional(update: &Update, new: &Test) -> bool {
    let requested = &update.settings().requested;
    let scrubs = new.options.scrub_labels || new.options.scrub_registers;
    requested.converts || (scrubs && requested.scrub_choices.turns_any_on())
}

fn keeps_hand_written_checks(new: &Test) -> bool {
    let kept = new
        .source
        .all()
        .iter()
        .filter(|&line| !new.regenerates(line));
    kept.filter_map(|line| new.managed_check(line))
        .any(|check| !check.is_stub())
}

/// An error if the new text fails and is better not written.
pub fn run(update: &Update, new: &Test, table: &Table) -> Result<Verification> {
    if !update.settings().verifies || update.test.script.expects_failure {
        return Ok(Verification::NotNeeded);
    }
    let Some(checker) = Checker::new(&update.executor, new.source.bytes)? else {
        return Ok(Verification::NoFileCheck);
    };
    let Some(complaint) = first_complaint(update, &checker, new, table)? else {
        return Ok(Verification::Passed);
    };
    if is_optional(update, new) {
        let message = format!("{}; the file is left as it was", complaint.message);
        let help =
            "the line numbers above are those of the new text, which `--diff --no-verify` shows";
        return Err(Diagnostic {
            message,
            line: None,
            ..complaint
        }
        .help(help));
    }
    if keeps_hand_written_checks(new) {
        let help = "look at the hand-written checks outside the functions; \
                    --convert moves or replaces them";
        return Ok(Verification::Rejected(complaint.help(help)));
    }
    Ok(Verification::Rejected(complaint))
}
