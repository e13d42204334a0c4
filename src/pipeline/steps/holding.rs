//! Decides whether a new text needs the user's decision.

use std::collections::HashMap;

use super::Drafts;
use crate::pipeline::evidence::{self, Evidence};
use crate::pipeline::leftover::{self, Cause, Leftover};
use crate::pipeline::runner::Runner;
use crate::pipeline::task::{OnHold, Task};
use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::review::BlockChange;
use crate::support::diagnostic::Diagnostic;
use crate::support::ids::LineId;
use crate::testfile::check_line::Directive;

/// What a FileCheck demands, whatever the prefixes and the padding.
fn checks_read_by<'t>(
    test: &'t Test,
    file_check: &FileCheck,
) -> impl Iterator<Item = (Directive, &'t str)> {
    let lines = file_check.check_lines().iter();
    let checks = lines.filter_map(|line| test.source.check(line));
    let read = checks.filter(|check| file_check.lists(check.prefix) && !check.is_stub());
    read.map(|check| (check.directive, check.pattern.trim_ascii()))
}

/// The evidence for what is held beside the repairs, with the lines of the file.
pub fn about_blocks(runner: &Runner, drafts: &Drafts, changes: &[BlockChange]) -> Vec<Evidence> {
    let (Ok(old), Ok(new)) = (drafts.first.test(), drafts.latest().test()) else {
        return Vec::new();
    };
    let in_old: HashMap<_, _> = old.plan.file_checks().map(|it| (it.position, it)).collect();
    let gets_other_checks = |after: &FileCheck| {
        let before = in_old.get(&after.position);
        before.is_none_or(|before| !checks_read_by(old, before).eq(checks_read_by(new, after)))
    };
    let mut held = Vec::new();
    let mut add = |mut evidence: Evidence, draft| {
        evidence.line = drafts.lines_in_file(draft)(evidence.line);
        held.push(evidence);
    };
    if runner.on_hold != OnHold::Accept {
        // Without verification, commands have run on the old text only.
        let (draft, test) = match &runner.settings().task {
            Task::Update(update) if !update.verifies => (&drafts.first, old),
            _ => (drafts.latest(), new),
        };
        let in_new: HashMap<_, _> = new.plan.file_checks().map(|it| (it.position, it)).collect();
        let matters = |check: &FileCheck| {
            let after = in_new.get(&check.position);
            after.is_some_and(|&after| gets_other_checks(after))
        };
        for ignored in runner.ignored_requests(draft, matters) {
            add(evidence::of_ignored_request(test, ignored), draft);
        }
    }
    if runner.on_hold == OnHold::Ask {
        for worse in evidence::of_worse_blocks(old, changes) {
            add(worse, &drafts.first);
        }
    }
    held
}

/// Whether a function can keep its old checks while the others get new ones.
pub fn can_leave_out_functions(runner: &Runner, drafts: &Drafts) -> bool {
    let test = drafts.first.test();
    test.is_ok_and(|test| !test.appends_blocks())
        && !runner.requested.converts
        && drafts.first.disputed.is_none()
        && runner
            .settings()
            .task
            .delegate_for(drafts.first.bytes)
            .is_none()
}

/// Why the test is held, if it is.
pub fn leftover(runner: &Runner, evidence: &[Evidence]) -> Option<Leftover> {
    let first = evidence.iter().find(|it| !it.holds.is_empty());
    let first = first.filter(|_| runner.on_hold != OnHold::Accept)?;
    let why = &first.holds[0].why;
    let message = Diagnostic::error(format!("the change is held: {why}"));
    Some(Leftover {
        gist: why.clone(),
        input_repair: first.input_repair.clone(),
        ..leftover::plain(Cause::Held, message.at(LineId::from_number(first.line)))
    })
}
