//! Gives a test that is left to a person all that it takes to act on it.

use super::Drafts;
use crate::mend;
use crate::pipeline::draft::Draft;
use crate::pipeline::leftover::{self, Leftover};
use crate::pipeline::outcome::Conclusion;
use crate::pipeline::runner::{Reach, Runner};
use crate::support::ids::LineId;

/// Adds the failing check and its function's new code.
fn add_check(runner: &Runner, draft: &Draft, left: &mut Leftover) -> Option<()> {
    let (test, judgement) = (draft.test().ok()?, runner.judge(draft, Reach::All).ok()?);
    let line = LineId::from_number(left.message.line?);
    let check = (line < test.source.end()).then(|| test.source.check(line))??;
    let readers = || test.plan.file_checks().filter(|it| it.lists(check.prefix));
    readers().next()?;
    left.check = Some(test.source.text(line).trim().to_owned());
    let reader = readers().find(|it| judgement.fails(it))?;
    let mut checked = judgement.checked.iter();
    let input = &checked.find(|it| it.position == reader.position)?.input;
    left.code = mend::new_code(test, input, line, left.nearest.as_deref())?;
    Some(())
}

/// If checks fail because llc ignores something, that is what a person has to mend.
fn ignored_request(runner: &Runner, draft: &Draft) -> Option<Leftover> {
    let judgement = runner.judge(draft, Reach::All).ok();
    let judgement = judgement.filter(|it| it.has_failing_checks())?;
    let ignored = runner.ignored_requests(draft, |it| judgement.fails(it));
    ignored
        .first()
        .map(|it| leftover::ignoring(&it.said, it.line))
}

/// The conclusion of a step, with the line numbers of the file.
pub fn with_evidence(runner: &Runner, drafts: &Drafts, mut conclusion: Conclusion) -> Conclusion {
    if let Conclusion::StillFails(left) = &mut conclusion {
        match ignored_request(runner, drafts.latest()) {
            Some(ignored) => **left = ignored,
            None => drop(add_check(runner, drafts.latest(), left)),
        }
        // The failure is one of a text that nobody sees, so say how that differs.
        if let Some(repair) = drafts.input_repair() {
            left.gist = format!("{} (after you {})", left.gist, repair.summary());
            let step = |action| format!("first {action}, which is not known");
            left.message.details.extend(repair.actions.iter().map(step));
        }
    }
    drafts.with_lines_of_file(conclusion)
}
