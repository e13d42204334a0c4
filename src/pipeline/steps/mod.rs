//! The steps of each task, and the loop that takes a test through them.

mod add_run;
mod delegate;
mod explaining;
mod freshness;
mod holding;
mod inspect;
mod prune;
mod regenerate;
mod rename_prefixes;
mod repair_checks;
mod repair_input;

use std::cell::LazyCell;

use bstr::ByteSlice;
use typed_arena::Arena;

use super::Text;
use super::draft::Draft;
use super::evidence::{self, Evidence, InputRepair};
use super::leftover::{self, Cause};
use super::outcome::{Conclusion, NewText, OrConclusion, Outcome};
use super::runner::{Reach, Runner, Verdict};
use super::task::Task;
use super::{hook, verification};
use crate::driver::execute::SHOWN_SCRATCH;
use crate::mend::LineEdit;
use crate::plan::conflicts;
use crate::review;
use crate::support::diagnostic::Diagnostic;
use crate::support::diff;
use crate::support::ids::LineId;

/// Revises the latest draft, has nothing to do (`None`), or ends the work on the test.
type Step = fn(&Runner, &Drafts) -> OrConclusion<Option<Revision>>;

const UPDATE: &[Step] = &[
    add_run::ensure_wanted,
    rename_prefixes::existing,
    prune::dead_blocks,
    delegate::if_asked,
    regenerate::all_blocks,
    add_run::copies,
    prune::unused_prefixes,
    rename_prefixes::added,
];

/// Each runs only while the test fails.
const MEND: &[Step] = &[
    repair_input::unknown_names,
    regenerate::failing_blocks,
    delegate::failing_checks,
    repair_checks::hand_written,
];

/// What a step makes of a draft. All line numbers are those of that draft.
#[derive(Default)]
pub struct Revision {
    pub bytes: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
    pub repairs: Vec<LineEdit>,
    /// For repairs that are not of checks, and so not of one function.
    pub evidence: Option<Evidence>,
    /// By `--merge-prefixes`.
    pub lines_saved: Option<i64>,
}

/// A test as it was, and as the steps so far have left it.
pub struct Drafts<'a> {
    /// The file's text, which differs from that of `first` by its conflict markers.
    file: &'a [u8],
    pub first: Draft<'a>,
    revised: Option<Draft<'a>>,
    /// What the steps had to say, with the line numbers of the file.
    warnings: Vec<Diagnostic>,
    repairs: Vec<LineEdit>,
    evidence: Vec<Evidence>,
    lines_saved: Option<i64>,
}

impl<'a> Drafts<'a> {
    pub fn latest(&self) -> &Draft<'a> {
        self.revised.as_ref().unwrap_or(&self.first)
    }

    fn input_repair(&self) -> Option<&InputRepair> {
        self.evidence.iter().find_map(|it| it.input_repair.as_ref())
    }

    /// Turns line numbers of a draft into those of the file.
    fn lines_in_file(&self, draft: &Draft<'a>) -> impl Fn(usize) -> usize + use<'a> {
        let (draft, file) = (draft.bytes, self.file);
        let lines = LazyCell::new(move || diff::line_map(draft, file));
        let is_file = draft == file;
        move |number| {
            if is_file {
                return number;
            }
            lines.get(number - 1).map_or(number, |index| index + 1)
        }
    }

    fn with_lines_of_file(&self, mut conclusion: Conclusion) -> Conclusion {
        let in_file = self.lines_in_file(self.latest());
        for message in conclusion.messages_mut() {
            message.line = message.line.map(&in_file);
        }
        conclusion
    }

    fn add(&mut self, mut revision: Revision, runner: &Runner, texts: &'a Arena<Vec<u8>>) {
        let mut evidence = match self.latest().test() {
            _ if revision.evidence.is_some() => Vec::from_iter(revision.evidence.take()),
            Ok(test) if !revision.repairs.is_empty() => {
                evidence::of_repairs(test, &revision.repairs, &revision.warnings)
            }
            _ => Vec::new(),
        };
        let in_file = self.lines_in_file(self.latest());
        for warning in &mut revision.warnings {
            warning.line = warning.line.map(&in_file);
        }
        for repair in &mut revision.repairs {
            repair.line = LineId::from_number(in_file(repair.line.number()));
        }
        for one in &mut evidence {
            one.line = in_file(one.line);
        }
        self.evidence.append(&mut evidence);
        self.warnings.append(&mut revision.warnings);
        self.repairs.append(&mut revision.repairs);
        self.lines_saved = revision.lines_saved.or(self.lines_saved);
        let latest = self.latest();
        if revision.bytes != latest.bytes || latest.disputed.is_some() {
            self.revised = Some(runner.draft(texts.alloc(revision.bytes)));
        }
    }

    /// lit's verdict on the latest draft. One that had conflict markers is not ready for it.
    fn verdict(&self, runner: &Runner) -> OrConclusion<Option<Verdict>> {
        if self.latest().disputed.is_some() {
            return Ok(None);
        }
        Ok(Some(
            runner.judge(self.latest(), Reach::All)?.verdict.clone(),
        ))
    }
}

/// Takes a test through the steps of an update or of `--mend`.
pub fn run(runner: &Runner, text: Text) -> Outcome {
    let resolved = match conflicts::resolve(text.bytes) {
        Ok(resolved) => resolved,
        Err(error) => return runner.outcome(error.into()),
    };
    let texts = Arena::new();
    let mut first = match &resolved {
        Some(resolved) => runner.draft(&resolved.bytes),
        None => runner.draft(text.bytes).on_disk(text.is_on_disk),
    };
    first.disputed = resolved.as_ref().map(|resolved| &*resolved.disputed);
    let mut drafts = Drafts {
        file: text.bytes,
        first,
        revised: None,
        warnings: Vec::new(),
        repairs: Vec::new(),
        evidence: Vec::new(),
        lines_saved: None,
    };

    // A test that cannot be read has its own error.
    let missing_functions = runner.missing_functions(|name| match drafts.first.test() {
        Ok(test) => test.outline.functions.iter().any(|it| it.name == name),
        Err(_) => true,
    });
    let mut passed = None;
    if runner.settings().task.judges_first() {
        if runner.settings().is_hook
            && drafts.first.disputed.is_none()
            && let Some(skip) = hook::skip_if_not_judged(runner, &drafts.first)
        {
            return runner.outcome(skip);
        }
        passed = match drafts.verdict(runner) {
            Ok(Some(Verdict::Unsupported(reason))) => {
                return runner.outcome(Conclusion::skip(reason));
            }
            Ok(Some(Verdict::Unknown(left))) => return runner.outcome(left.into()),
            Ok(Some(verdict)) => verdict.passes(),
            Ok(None) => Some(false),
            Err(conclusion) => return runner.outcome(conclusion),
        };
    }
    let outcome = if passed == Some(true) {
        Ok(runner.outcome(Conclusion::Passes))
    } else {
        match take_steps(runner, &mut drafts, &texts, &missing_functions) {
            Ok(()) => {
                if let Some(revision) = prune::abandoned_prefixes(runner, &drafts) {
                    drafts.add(revision, runner, &texts);
                }
                conclude(runner, drafts)
            }
            Err(conclusion) => Err(explaining::with_evidence(runner, &drafts, conclusion)),
        }
    };
    Outcome {
        passed,
        ..outcome.unwrap_or_else(|conclusion| runner.outcome(conclusion))
    }
}

fn take_steps<'a>(
    runner: &Runner,
    drafts: &mut Drafts<'a>,
    texts: &'a Arena<Vec<u8>>,
    missing_functions: &[&String],
) -> OrConclusion<()> {
    runner.ensure_none_is_missing(missing_functions)?;
    let mends = matches!(runner.settings().task, Task::Mend);
    for step in if mends { MEND } else { UPDATE } {
        if let Some(revision) = step(runner, drafts)? {
            drafts.add(revision, runner, texts);
            ensure_no_temporary_path(drafts.latest(), mends)?;
        }
        if mends && matches!(drafts.verdict(runner)?, Some(Verdict::Passes)) {
            return Ok(());
        }
    }
    if !mends {
        return Ok(());
    }
    let latest = drafts.latest();
    let judgement = runner.judge(latest, Reach::All)?;
    let (test, chosen) = (latest.test()?, &runner.requested.functions);
    let not_chosen = |complaint| leftover::of_function_not_chosen(test, chosen, complaint);
    let kept: Option<Vec<_>> = judgement.complaints().map(not_chosen).collect();
    match kept.and_then(|kept| kept.into_iter().next()) {
        Some(left) if judgement.has_failing_checks() => match drafts.revised {
            Some(_) => Ok(()),
            None => Err(left.into()),
        },
        _ => Err(judgement.verdict.leftover().into()),
    }
}

/// A check that spells out the folder of `%t` would pass here, and fail under lit.
fn ensure_no_temporary_path(draft: &Draft, mends: bool) -> OrConclusion<()> {
    let Some(index) = draft
        .bytes
        .lines()
        .position(|it| it.contains_str(SHOWN_SCRATCH))
    else {
        return Ok(());
    };
    let error =
        Diagnostic::error("a new check would hold the path of `%t`, which differs under lit")
            .at(LineId::new(index))
            .help("check that line by hand, with a pattern or with FileCheck's -DFILE=%t");
    Err(if mends {
        leftover::plain(Cause::NoRepair, error).into()
    } else {
        error.into()
    })
}

/// What became of a test that has been through all its steps.
fn conclude(runner: &Runner, mut drafts: Drafts) -> OrConclusion<Outcome> {
    let task = &runner.settings().task;
    let (first, latest) = (&drafts.first, drafts.latest());
    let mut verified = verification::Verified::default();
    let mut comparison = review::Comparison::default();
    let mut evidence = Vec::new();
    let conclusion = if latest.bytes != drafts.file {
        verified = verification::run(runner, first, latest)?;
        if let (Ok(old), Ok(new)) = (first.test(), latest.test()) {
            comparison = review::compare(old, new, &runner.site.config, runner.settings().detail);
        }
        let about_blocks = holding::about_blocks(runner, &drafts, &comparison.changes);
        evidence = [drafts.evidence.clone(), about_blocks].concat();
        if !holding::can_leave_out_functions(runner, &drafts) {
            evidence
                .iter_mut()
                .for_each(|it| it.is_all_or_nothing = true);
        }
        match holding::leftover(runner, &evidence) {
            Some(left) => Conclusion::Held(Box::new(left)),
            None => Conclusion::Changed(Box::new(NewText {
                bytes: latest.bytes.to_vec(),
                passes: verified.passes,
                failure: verified.failure,
                ..NewText::default()
            })),
        }
    } else if task.judges_first() {
        match &runner.judge(first, Reach::All)?.verdict {
            Verdict::ChecksFail(left) | Verdict::Broken(left) => {
                explaining::with_evidence(runner, &drafts, left.clone().into())
            }
            _ => Conclusion::UpToDate,
        }
    } else {
        Conclusion::UpToDate
    };
    drafts.warnings.extend(verified.note);
    let mut outcome = Outcome {
        warnings: drafts.warnings,
        repairs: drafts.repairs,
        evidence,
        lines_saved: drafts.lines_saved,
        stale_functions: comparison.stale_functions,
        changes: comparison.changes,
        ..runner.outcome(conclusion)
    };
    outcome.machine_warnings.extend(verified.machine_warning);
    Ok(outcome)
}
