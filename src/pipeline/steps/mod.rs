//! The steps of each task, and the loop that takes a test through them.

mod delegate;
mod freshness;
mod inspect;
mod regenerate;
mod rename_prefixes;
mod repair_checks;

use typed_arena::Arena;

use super::Text;
use super::draft::Draft;
use super::outcome::{Conclusion, NewText, OrConclusion, Outcome};
use super::runner::{Reach, Runner, Verdict};
use super::task::Task;
use super::verification;
use crate::mend::LineEdit;
use crate::plan::conflicts;
use crate::review;
use crate::support::diagnostic::Diagnostic;
use crate::support::diff;
use crate::support::ids::LineId;

/// Revises the latest draft, has nothing to do (`None`), or ends the work on the test.
type Step = fn(&Runner, &Drafts) -> OrConclusion<Option<Revision>>;

const UPDATE: &[Step] = &[
    rename_prefixes::existing,
    delegate::if_asked,
    regenerate::all_blocks,
    rename_prefixes::added,
];

/// Each runs only while the test fails.
const MEND: &[Step] = &[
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
    lines_saved: Option<i64>,
}

impl<'a> Drafts<'a> {
    pub fn latest(&self) -> &Draft<'a> {
        self.revised.as_ref().unwrap_or(&self.first)
    }

    /// Turns line numbers of the latest draft into those of the file.
    fn relocate(&self, messages: &mut [Diagnostic], repairs: &mut [LineEdit]) {
        let latest = self.latest().bytes;
        if latest == self.file || (messages.is_empty() && repairs.is_empty()) {
            return;
        }
        let lines = diff::line_map(latest, self.file);
        let in_file = |line: LineId| lines.get(line.index()).map_or(line, |&it| LineId::new(it));
        for number in messages.iter_mut().flat_map(|message| &mut message.line) {
            *number = in_file(LineId::from_number(*number)).number();
        }
        for repair in repairs {
            repair.line = in_file(repair.line);
        }
    }

    fn with_lines_of_file(&self, mut conclusion: Conclusion) -> Conclusion {
        self.relocate(conclusion.messages_mut(), &mut []);
        conclusion
    }

    fn add(&mut self, mut revision: Revision, runner: &Runner, texts: &'a Arena<Vec<u8>>) {
        self.relocate(&mut revision.warnings, &mut revision.repairs);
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
        lines_saved: None,
    };

    let mut passed = None;
    if runner.settings().task.judges_first() {
        passed = match drafts.verdict(runner) {
            Ok(Some(Verdict::Unsupported(reason))) => {
                return runner.outcome(Conclusion::skip(reason));
            }
            Ok(Some(verdict)) => verdict.passes(),
            Ok(None) => Some(false),
            Err(conclusion) => return runner.outcome(conclusion),
        };
    }
    let outcome = if passed == Some(true) {
        Ok(runner.outcome(Conclusion::Passes))
    } else {
        match take_steps(runner, &mut drafts, &texts) {
            Ok(()) => conclude(runner, drafts),
            Err(conclusion) => Err(drafts.with_lines_of_file(conclusion)),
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
) -> OrConclusion<()> {
    let mends = matches!(runner.settings().task, Task::Mend);
    for step in if mends { MEND } else { UPDATE } {
        if let Some(revision) = step(runner, drafts)? {
            drafts.add(revision, runner, texts);
        }
        if mends && matches!(drafts.verdict(runner)?, Some(Verdict::Passes)) {
            return Ok(());
        }
    }
    if mends {
        let judgement = runner.judge(drafts.latest(), Reach::All)?;
        return Err(judgement.verdict.leftover().into());
    }
    Ok(())
}

/// What became of a test that has been through all its steps.
fn conclude(runner: &Runner, mut drafts: Drafts) -> OrConclusion<Outcome> {
    let task = &runner.settings().task;
    let (first, latest) = (&drafts.first, drafts.latest());
    let mut verified = verification::Verified::default();
    let mut comparison = review::Comparison::default();
    let conclusion = if latest.bytes != drafts.file {
        verified = verification::run(runner, first, latest)?;
        if let (Ok(old), Ok(new)) = (first.test(), latest.test()) {
            comparison = review::compare(old, new, &runner.site.config, runner.settings().detail);
        }
        Conclusion::Changed(Box::new(NewText {
            bytes: latest.bytes.to_vec(),
            passes: verified.passes,
            failure: verified.failure,
            ..NewText::default()
        }))
    } else if task.judges_first() {
        match &runner.judge(first, Reach::All)?.verdict {
            Verdict::ChecksFail(left) | Verdict::Broken(left) => left.clone().into(),
            _ => Conclusion::UpToDate,
        }
    } else {
        Conclusion::UpToDate
    };
    drafts.warnings.extend(verified.note);
    let mut outcome = Outcome {
        warnings: drafts.warnings,
        repairs: drafts.repairs,
        lines_saved: drafts.lines_saved,
        stale_functions: comparison.stale_functions,
        changes: comparison.changes,
        ..runner.outcome(conclusion)
    };
    outcome.machine_warnings.extend(verified.machine_warning);
    Ok(outcome)
}
