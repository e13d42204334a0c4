//! Makes the smallest edit of the hand-written checks that lets them match.

use std::collections::HashMap;

use super::{Drafts, Revision};
use crate::mend::{self, Reading, Reason};
use crate::pipeline::leftover;
use crate::pipeline::outcome::OrConclusion;
use crate::pipeline::runner::{Reach, Runner};

pub fn hand_written(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let draft = drafts.latest();
    let judgement = runner.judge(draft, Reach::All)?;
    let complaint = judgement.complaints().next();
    let Some(complaint) = complaint.filter(|_| judgement.has_failing_checks()) else {
        return Ok(None);
    };
    // It is the RUN line that broke. A repair would turn off what the test is for.
    let ignored = runner.ignored_requests(draft, |it| judgement.fails(it));
    if !ignored.is_empty() || drafts.input_repair().is_some() {
        return Ok(None);
    }
    let test = draft.test()?;
    if let Some(left) = leftover::of_unusable_file_check(test, complaint) {
        return Err(left.into());
    }
    let file_checks = test.plan.file_checks().map(|check| (check.position, check));
    let file_checks: HashMap<_, _> = file_checks.collect();
    let mut readings = Vec::new();
    for checked in &judgement.checked {
        readings.push(Reading {
            file_check: file_checks[&checked.position],
            input: &checked.input,
            passes: checked.complaint.is_none(),
        });
    }
    match mend::repair(test, &runner.site.config, &readings, &|function| {
        runner.requested.functions.includes(function)
    }) {
        Ok(repaired) => Ok(Some(Revision {
            bytes: repaired.bytes,
            warnings: repaired.notes,
            repairs: repaired.edits,
            ..Revision::default()
        })),
        Err(refusal) if matches!(refusal.reason, Reason::AllChecksMatch | Reason::NoChecks) => {
            Err(leftover::of_complaint(complaint).into())
        }
        Err(refusal) => Err(leftover::of_refusal(refusal).into()),
    }
}
