//! `--add-run`: copies RUN lines and generates their checks. No line of the test changes.

use bstr::ByteSlice;

use super::{Drafts, Revision, regenerate};
use crate::pipeline::draft::Draft;
use crate::pipeline::outcome::{Conclusion, OrConclusion};
use crate::pipeline::runner::{Reach, Runner};
use crate::pipeline::task::OnHold;
use crate::plan::file_check::FileCheck;
use crate::prefixes::add_run::WithCopies;
use crate::prefixes::copies::{Copies, OldPrefixes};
use crate::rewriter::table::Table;
use crate::support::diagnostic::{Diagnostic, quoted_list};
use crate::support::diff;
use crate::support::ids::LineId;

/// Ends the work on a test that gets no copy, before any other step changes it.
pub fn ensure_wanted(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let (requests, draft) = (&runner.settings().added_runs, &drafts.first);
    if requests.is_empty() {
        return Ok(None);
    }
    let test = draft.test()?;
    if !requests.iter().any(|request| request.is_in(test)) {
        let words = quoted_list(requests.iter().map(|request| &request.old));
        let reason = Diagnostic::note(format!("no managed RUN line has the word {words}"));
        let reason = reason.help("check the first word given to --add-run");
        return Err(runner.skip_unless_alone(reason, Vec::new()));
    }
    if requests.iter().all(|it| it.originals(test).is_empty()) {
        return Err(Conclusion::skip("it has such a RUN line already"));
    }
    if !test.ownership.is_ours() {
        let reason = Diagnostic::note("it has no note, so it counts as hand-written");
        let reason = reason.help("generate its checks first, or --convert it");
        return Err(runner.skip_unless_alone(reason, Vec::new()));
    }
    let cause = if draft.disputed.is_some() {
        "the test has a merge conflict"
    } else {
        match regenerate::plainly(runner, draft)?.bytes {
            updated if updated == draft.bytes => return Ok(None),
            updated if updated.fields().eq(draft.bytes.fields()) => {
                "an update would change the test's blanks or line ends"
            }
            _ => "the test is stale",
        }
    };
    let error = Diagnostic::error(format!("{cause}, so the diff would not only add lines"));
    Err(error.help("update it first, then add the RUN line").into())
}

pub fn copies(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let (requests, old) = (&runner.settings().added_runs, drafts.latest());
    if requests.is_empty() {
        return Ok(None);
    }
    let copied = WithCopies::of(old.test()?, requests)?;
    // What is said of a copy points to its original.
    let lines = diff::line_map(&copied.bytes, old.bytes);
    let in_old = |message: &mut Diagnostic| {
        let Some(number) = message.line else { return };
        if let Some(original) = copied.originals.get(&LineId::from_number(number)) {
            message.line = Some(original.number());
            message
                .message
                .insert_str(0, "in the copy of this RUN line: ");
        } else {
            message.line = lines.get(number - 1).map(|index| index + 1);
        }
    };
    match with_checks(runner, old, &copied) {
        Ok(mut revision) => {
            let is_said =
                |new: &Diagnostic| drafts.warnings.iter().any(|it| it.message == new.message);
            revision.warnings.retain(|warning| !is_said(warning));
            revision.warnings.iter_mut().for_each(in_old);
            for request in requests {
                let hidden = request.lines_with_hidden_word(old.test()?);
                let warnings = hidden
                    .into_iter()
                    .map(|line| not_copied(&request.old, line));
                revision.warnings.extend(warnings);
            }
            Ok(Some(revision))
        }
        Err(mut conclusion) => {
            conclusion.messages_mut().iter_mut().for_each(in_old);
            Err(conclusion)
        }
    }
}

fn not_copied(word: &str, line: LineId) -> Diagnostic {
    let message = format!("this RUN line is not copied, since its `{word}` is in a substitution");
    Diagnostic::warning(message)
        .at(line)
        .help("copy it by hand")
}

/// Gives the copies their prefixes and blocks. They share as much as leaves the old lines alone.
fn with_checks(runner: &Runner, old: &Draft, copied: &WithCopies) -> OrConclusion<Revision> {
    let draft = runner.draft(&copied.bytes);
    let test = draft.test()?;
    let runs = copied.runs_in(test);
    let outputs = runner.outputs(&draft)?.scrub(runner, &draft)?;
    if let Some(&hidden) = outputs.not_run.iter().find(|run| runs.contains(run)) {
        let error = Diagnostic::error("`%if` hides it, and this llc cannot run it");
        let error = error.at(test.plan.runs[hidden].line());
        return Err(error.help("use an llc that has its target").into());
    }
    ensure_llc_obeys(runner, &draft, copied)?;
    let copies = Copies {
        test,
        table: &Table::new(test, outputs.by_run()),
        runs: &runs,
        requests: &runner.settings().added_runs,
        renames: &runner.settings().renames,
    };
    let attempt = |sharing| -> OrConclusion<Revision> {
        let (bytes, note) = copies.with_prefixes(sharing)?;
        let mut revision = regenerate::plainly(runner, &runner.draft(&bytes))?;
        ensure_only_additions(old.bytes, &revision.bytes)?;
        revision.warnings.extend(note);
        Ok(revision)
    };
    for sharing in [OldPrefixes::WithHandWritten, OldPrefixes::OnlyBlocks] {
        if let Ok(revision) = attempt(sharing)
            && !has_failing_check(runner, &runner.draft(&revision.bytes))
        {
            return Ok(revision);
        }
    }
    attempt(OldPrefixes::Nothing)
}

fn has_failing_check(runner: &Runner, draft: &Draft) -> bool {
    let judgement = draft
        .test()
        .and_then(|test| runner.judge(draft, Reach::ManagedIn(test)));
    judgement.is_ok_and(|judgement| judgement.has_failing_checks())
}

/// Checks for a processor or feature that llc ignores would test something else.
fn ensure_llc_obeys(runner: &Runner, draft: &Draft, copied: &WithCopies) -> OrConclusion<()> {
    let is_copy = |file_check: &FileCheck| copied.originals.contains_key(&file_check.line);
    match runner.ignored_requests(draft, is_copy).first() {
        Some(ignored) if runner.on_hold != OnHold::Accept => {
            let error = Diagnostic::error("llc ignores a name").details([ignored.said.clone()]);
            let help = "correct the name, or pass --accept";
            Err(error.at(ignored.line).help(help).into())
        }
        _ => Ok(()),
    }
}

fn ensure_only_additions(old: &[u8], new: &[u8]) -> OrConclusion<()> {
    let mut new_lines = new.lines();
    let mut old_lines = old.lines();
    let Some(changed) = old_lines.find(|line| !new_lines.any(|new| new == *line)) else {
        return Ok(());
    };
    let error = Diagnostic::error("the new checks would change or move a line of the test");
    let help = "add the RUN line by hand, and update the test with --fix-prefixes";
    Err(error.details([changed.to_str_lossy()]).help(help).into())
}
