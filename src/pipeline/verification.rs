//! Judges a new text, and refuses it if it is worse than the old one.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use regex::bytes::regex;

use super::draft::Draft;
use super::leftover;
use super::runner::{Judgement, Reach, Runner, Verdict, reads_comments};
use super::task::Task;
use crate::lit::shell::Expect;
use crate::lit::substitute::TEST;
use crate::plan::file_check::FileCheck;
use crate::plan::flow::Producer;
use crate::plan::sequence;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result, comma_list};
use crate::support::diff;
use crate::support::ids::LineId;

#[derive(Default)]
pub struct Verified {
    /// Whether lit would pass the new text, if every RUN line was judged.
    pub passes: Option<bool>,
    /// Why it fails, with its own line numbers. The old text failed too.
    pub failure: Option<Diagnostic>,
    /// Names the RUN lines that were not judged.
    pub note: Option<Diagnostic>,
    pub machine_warning: Option<Diagnostic>,
}

/// An error if the new text is better not written.
pub fn run(runner: &Runner, old: &Draft, new: &Draft) -> Result<Verified> {
    let settings = runner.settings();
    let Task::Update(update) = &settings.task else {
        return with_all_lines(runner, old, new);
    };
    if !update.verifies {
        return Ok(Verified::default());
    }
    if runner.toolchain.find("FileCheck").is_none() {
        let warning =
            Diagnostic::warning("cannot find FileCheck, so the new checks are not verified");
        return Ok(Verified {
            machine_warning: Some(warning.help("build FileCheck beside llc, or pass --no-verify")),
            ..Verified::default()
        });
    }
    if settings.task.delegate_for(old.bytes).is_some() {
        if update.only_failing {
            return with_all_lines(runner, old, new);
        }
        ensure_no_other_line_breaks(runner, old, new)?;
        return Ok(Verified::default());
    }
    if !settings.added_runs.is_empty() {
        return with_added_lines(runner, old, new);
    }
    // Renaming can edit any RUN line.
    if !settings.renames.is_empty() {
        let verified = with_all_lines(runner, old, new)?;
        return Ok(Verified {
            passes: None,
            ..verified
        });
    }
    let verified = with_managed_lines(runner, old, new)?;
    if update.only_failing {
        let all = with_all_lines(runner, old, new)?;
        return Ok(Verified {
            failure: verified.failure.or(all.failure),
            ..all
        });
    }
    Ok(verified)
}

fn with_all_lines(runner: &Runner, old: &Draft, new: &Draft) -> Result<Verified> {
    let judgement = runner.judge(new, Reach::All)?;
    let passes = judgement.verdict.passes();
    let mut failure = None;
    if passes == Some(false) {
        let reason = reason_for(&judgement);
        ensure_old_failed(runner, old, new, Reach::All, &reason)?;
        let reason = reason.help("it failed before the update too; try --mend");
        failure = Some(unless_not_chosen(runner, new, reason));
    }
    Ok(Verified {
        passes,
        failure,
        ..Verified::default()
    })
}

/// The old text has no verdict on a new RUN line, so nothing excuses a failure.
fn with_added_lines(runner: &Runner, old: &Draft, new: &Draft) -> Result<Verified> {
    let test = new.test()?;
    if !runner.session.expects_failure(runner.site, test) {
        let judgement = runner.judge(new, Reach::ManagedIn(test))?;
        if judgement.verdict.passes() == Some(false) {
            let reason = "the file is left as it was";
            return Err(refusal(&reason_for(&judgement), reason, old, new).help(SEE_NEW_TEXT));
        }
    }
    if test.script.run_lines.len() > test.plan.runs.len() || !test.plan.others.is_empty() {
        ensure_no_other_line_breaks(runner, old, new)?;
    }
    Ok(Verified::default())
}

fn with_managed_lines(runner: &Runner, old: &Draft, new: &Draft) -> Result<Verified> {
    let (old_test, new_test) = (old.test()?, new.test()?);
    if runner.session.expects_failure(runner.site, old_test) {
        return Ok(Verified::default());
    }
    let reach = Reach::ManagedIn(old_test);
    let judgement = runner.judge(new, reach)?;
    ensure_same_input(runner, old, &judgement)?;
    let Some(complaint) = judgement.complaints().next() else {
        let unjudged = unjudged_lines(old_test, new_test, &judgement);
        if !unjudged.is_empty() && may_notice_comments(new_test, &judgement) {
            ensure_no_other_line_breaks(runner, old, new)?;
        }
        return Ok(Verified {
            note: note_on(&unjudged),
            ..Verified::default()
        });
    };
    if is_optional(runner, new_test) {
        return Err(refusal(complaint, "the file is left as it was", old, new).help(SEE_NEW_TEXT));
    }
    ensure_old_failed(runner, old, new, reach, complaint)?;
    let mut failure = complaint.clone();
    if keeps_hand_written_checks(new_test) {
        // Blocks beside checks that fail would only stand in the way of a repair.
        if old_test.ownership.style().is_none() && old.disputed.is_none() {
            let reason = "the test is hand-written, so it is left as it was";
            let help = "--mend repairs its checks, and --convert replaces them with generated ones";
            return Err(refusal(complaint, reason, old, new).help(help));
        }
        failure = failure.help("--mend also repairs the hand-written checks");
    }
    Ok(Verified {
        failure: Some(unless_not_chosen(runner, new, failure)),
        ..Verified::default()
    })
}

/// A failure in a function that keeps its old checks is not blamed on the new ones.
fn unless_not_chosen(runner: &Runner, new: &Draft, failure: Diagnostic) -> Diagnostic {
    let chosen = &runner.requested.functions;
    let test = new.test().ok();
    let left = test.and_then(|test| leftover::of_function_not_chosen(test, chosen, &failure));
    left.map_or(failure, |left| left.message)
}

const SEE_NEW_TEXT: &str =
    "the line numbers above are those of the new text, which `--diff --no-verify` shows";

/// FileCheck's own words if it has a complaint, which say more than the verdict's.
fn reason_for(judgement: &Judgement) -> Diagnostic {
    match judgement.complaints().next() {
        Some(complaint) if judgement.has_failing_checks() => complaint.clone(),
        _ => judgement.verdict.leftover().message,
    }
}

/// A failure of the new text as the reason to keep the old one, at the line of that.
fn refusal(failure: &Diagnostic, reason: &str, old: &Draft, new: &Draft) -> Diagnostic {
    let lines = diff::line_map(new.bytes, old.bytes);
    let in_old = |number: usize| Some(lines.get(number - 1)? + 1);
    Diagnostic {
        message: format!("{}; {reason}", failure.message),
        line: failure.line.and_then(in_old),
        ..failure.clone()
    }
}

/// No update turns a passing test into a failing one.
fn ensure_old_failed(
    runner: &Runner,
    old: &Draft,
    new: &Draft,
    reach: Reach,
    failure: &Diagnostic,
) -> Result<()> {
    // A file with conflict markers did not pass, whatever one side of it would do.
    if old.disputed.is_some() || runner.judge(old, reach)?.verdict.passes() != Some(true) {
        return Ok(());
    }
    let help = if !runner.settings().renames.is_empty() {
        "rename the prefix by hand"
    } else if old
        .test()
        .is_ok_and(|test| test.ownership.style().is_none())
    {
        "--convert replaces its hand-written checks with generated ones"
    } else {
        SEE_NEW_TEXT
    };
    Err(refusal(
        failure,
        "the old checks pass, so the file is left as it was",
        old,
        new,
    )
    .help(help))
}

/// The other RUN lines are for lit to judge, unless it is the update that breaks one.
fn ensure_no_other_line_breaks(runner: &Runner, old: &Draft, new: &Draft) -> Result<()> {
    match runner.judge(new, Reach::All) {
        Ok(judgement) if judgement.verdict.passes() == Some(false) => {
            ensure_old_failed(runner, old, new, Reach::All, &reason_for(&judgement))
        }
        _ => Ok(()),
    }
}

/// Whether a RUN line that was not judged reads the test's comments, or may print line numbers.
fn may_notice_comments(test: &Test, judgement: &Judgement) -> bool {
    let judged: HashSet<_> = judgement.checked.iter().map(|it| it.position).collect();
    sequence::for_whole_script(test).iter().any(|sequence| {
        let mut file_checks = sequence.file_checks().peekable();
        let is_judged =
            file_checks.peek().is_some() && file_checks.all(|it| judged.contains(&it.position));
        let mut commands = sequence.producer.commands();
        let prints_messages =
            commands.any(|command| command.expect != Expect::Success || command.merges_stderr());
        !is_judged && (prints_messages || reads_comments(&sequence.producer, test))
    })
}

/// Whether one command reads the test from its standard input, so that no path reaches it.
fn is_plain(producer: &Producer) -> bool {
    let commands: Vec<_> = producer.commands().collect();
    matches!(commands[..], [only] if only.stdin.as_deref() == Some(TEST))
}

/// The output less what differs from run to run, or moves with the comments.
fn without_positions(output: &[u8]) -> Cow<'_, [u8]> {
    regex!(r"<stdin>:[0-9]+|0x[0-9a-f]{8,}|\r").replace_all(output, b"")
}

/// Refuses new checks that change what llc reads, as through `sed` or inside a string.
fn ensure_same_input(runner: &Runner, old: &Draft, judgement: &Judgement) -> Result<()> {
    let damage = |line: LineId, details: Vec<String>| {
        let cause = "the update would change what llc reads, so the file is left as it was";
        Diagnostic::error(cause)
            .at(line)
            .details(details)
            .help("look for a RUN line or an IR string that takes check lines for its input")
    };
    let runs = &old.test()?.plan.runs;
    if let Verdict::Broken(left) | Verdict::Unknown(left) = &judgement.verdict {
        let failure = left.message.clone();
        let details = [vec![failure.message], failure.details].concat();
        return Err(damage(runs[0].line(), details));
    }
    let managed = runs
        .iter()
        .map(|run| (run.file_check.position, &run.file_check));
    let managed: HashMap<_, &FileCheck> = managed.collect();
    for checked in &judgement.checked {
        let Some(&file_check) = managed.get(&checked.position) else {
            continue;
        };
        if checked.complaint.is_none() && !is_plain(&file_check.producer) {
            continue;
        }
        let before = runner.input_of(old, file_check)?.bytes;
        if before != checked.input
            && without_positions(&before) != without_positions(&checked.input)
        {
            let details = checked.complaint.iter().flat_map(|it| it.details.clone());
            return Err(damage(file_check.line, details.collect()));
        }
    }
    Ok(())
}

/// Where the old text has the RUN lines that lit will run, and that the judgement did not.
fn unjudged_lines(old: &Test, new: &Test, judgement: &Judgement) -> Vec<LineId> {
    let positions: HashSet<_> = judgement.checked.iter().map(|it| it.position).collect();
    let mut judged = HashSet::new();
    for file_check in new.plan.file_checks() {
        if positions.contains(&file_check.position) {
            judged.insert(file_check.line);
            judged.extend(file_check.steps.iter().map(|&(_, line)| line));
        }
    }
    let run_lines = old.script.run_lines.iter().zip(&new.script.run_lines);
    let left = run_lines.filter(|(_, line)| {
        line.gate.is_none() && !line.pipelines.is_empty() && !judged.contains(&line.lines.start)
    });
    left.map(|(old_line, _)| old_line.lines.start).collect()
}

fn note_on(unjudged: &[LineId]) -> Option<Diagnostic> {
    let numbers = comma_list(unjudged.iter().map(|line| line.number()));
    let which = if unjudged.len() == 1 {
        "line at line"
    } else {
        "lines at lines"
    };
    let message = format!("the RUN {which} {numbers} got no checks from this tool and did not run");
    Some(Diagnostic::note(message).at(*unjudged.first()?))
}

/// Whether the user asked for a change that no codegen change forces, and that can wait.
fn is_optional(runner: &Runner, new: &Test) -> bool {
    let requested = &runner.settings().requested;
    let scrubs = new.options.scrub_labels || new.options.scrub_registers;
    requested.converts || (scrubs && requested.scrub_choices.turns_any_on())
}

fn keeps_hand_written_checks(new: &Test) -> bool {
    let is_kept = |&line: &LineId| !new.regenerates(line) || new.has_hand_written_check(line);
    let kept = new.source.all().iter().filter(is_kept);
    kept.filter_map(|line| new.managed_check(line))
        .any(|check| !check.is_stub())
}
