//! Proposes the smallest edit of a name that llc rejects or ignores. It is always held.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;

use super::{Drafts, Revision};
use crate::driver::known_names;
use crate::driver::tools::is_llvm_tool;
use crate::mend::input::{self, InputEdit, NameKind, Unknown};
use crate::mend::{Hold, LineEdit};
use crate::pipeline::draft::Draft;
use crate::pipeline::evidence::{Evidence, InputRepair};
use crate::pipeline::outcome::OrConclusion;
use crate::pipeline::runner::{Reach, Runner, Verdict};
use crate::plan::compilations;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result, count};
use crate::support::ids::LineId;
use crate::testfile::edit::Edit;

/// llc stops at an unknown pass or key, so each of those costs another run of the test.
const MOST_ROUNDS: usize = 64;

/// What llc complains of in a draft that fails.
struct Complaints {
    unknown: Vec<Unknown>,
    /// Whether FileCheck read them, so that they may be what the test is about.
    may_be_expected: bool,
}

fn complaints(runner: &Runner, draft: &Draft) -> Result<Complaints> {
    let judgement = runner.judge(draft, Reach::All)?;
    let mut said = Vec::new();
    if let Verdict::Broken(left) = &judgement.verdict {
        said.push(left.message.message.clone());
        said.extend(left.message.details.iter().cloned());
    } else if judgement.has_failing_checks() {
        let ignored = runner.ignored_requests(draft, |it| judgement.fails(it));
        said.extend(ignored.into_iter().map(|it| it.said));
    }
    let may_be_expected = said.is_empty();
    if may_be_expected {
        said = judgement.start_of_failing_inputs();
    }
    Ok(Complaints {
        unknown: input::unknown_in(&said, is_llvm_tool),
        may_be_expected,
    })
}

/// The names of this kind that llc knows for the test's targets.
fn known(runner: &Runner, test: &Test, kind: NameKind) -> Vec<String> {
    let (driver, toolchain) = (&runner.session.driver, &runner.toolchain);
    let file_name = runner.site.path.file_name().unwrap_or_default();
    let mut targets = HashSet::new();
    for run in compilations::of(test, &file_name.to_string_lossy()) {
        targets.insert(match (run.llc.value(&["march"]), run.triple) {
            (Some(architecture), _) => Some(format!("-march={architecture}")),
            (None, triple) => triple.map(|triple| format!("-mtriple={triple}")),
        });
    }
    let names_for = |target: &Option<String>| {
        let target = Vec::from_iter(target.as_deref());
        match kind {
            NameKind::Processor => known_names::processors(driver, toolchain, &target),
            NameKind::Feature => known_names::features(driver, toolchain, &target),
            NameKind::Pass => known_names::passes(driver, toolchain, &target),
        }
    };
    targets.iter().flat_map(names_for).collect()
}

fn edits_for(runner: &Runner, test: &Test, unknown: Vec<Unknown>) -> Vec<InputEdit> {
    let mut known_by_kind = HashMap::new();
    let edit_for = |unknown| match unknown {
        Unknown::Option(option) => Some(InputEdit::DropOption(option)),
        Unknown::Key(key) => Some(InputEdit::DropKey(key)),
        Unknown::Name(kind, name) => {
            let known = known_by_kind
                .entry(kind)
                .or_insert_with(|| known(runner, test, kind));
            match input::only_respelling(&name, known) {
                Some(new) => Some(InputEdit::Rename(kind, name, new.to_owned())),
                None => (kind == NameKind::Feature).then_some(InputEdit::DropFeature(name)),
            }
        }
    };
    unknown.into_iter().filter_map(edit_for).collect()
}

/// The edits so far, all on the lines of the first draft.
struct EditedInput {
    edits: Vec<InputEdit>,
    lines: Edit,
    /// The edit that first changed each line.
    reasons: BTreeMap<LineId, String>,
}

impl EditedInput {
    fn new(test: &Test) -> Self {
        EditedInput {
            edits: Vec::new(),
            lines: Edit::new(&test.source),
            reasons: BTreeMap::new(),
        }
    }

    /// Says whether any of them changed something.
    fn add_all(&mut self, test: &Test, edits: Vec<InputEdit>) -> bool {
        let earlier = self.edits.len();
        for edit in edits {
            let before = self.lines.clone();
            edit.apply(test, &mut self.lines);
            let changed = Vec::from_iter(self.lines.changed_since(&before, &test.source));
            for &line in &changed {
                self.reasons.entry(line).or_insert(edit.describe().0);
            }
            self.edits.extend((!changed.is_empty()).then_some(edit));
        }
        self.edits.len() > earlier
    }

    /// `None` if the line goes.
    fn new_text(&self, test: &Test, line: LineId) -> Option<String> {
        let text = String::from_utf8_lossy(self.lines.line(&test.source, line));
        (!self.lines.is_dropped(line)).then(|| text.into_owned())
    }
}

/// Names a RUN line that the edits have made equal to an earlier one.
fn equal_run_lines(old: &Test, new: &Test) -> Option<Diagnostic> {
    let mut first_with = HashMap::new();
    for (before, after) in old.plan.file_checks().zip(new.plan.file_checks()) {
        let first = *first_with.entry(&after.producer).or_insert(before);
        if first.producer != before.producer {
            let other = first.line.number();
            let message =
                format!("this RUN line then runs the same command as that at line {other}");
            let help = "one of them can probably go";
            return Some(Diagnostic::warning(message).at(before.line).help(help));
        }
    }
    None
}

/// A MIR test has the same key in each of its functions, so equal changes are shown once.
fn distinct_changes(repairs: &[LineEdit]) -> Vec<String> {
    let changes = IndexSet::<_>::from_iter(repairs.iter().map(|edit| (&edit.old, &edit.new)));
    let mut diff = Vec::new();
    for (old, new) in &changes {
        diff.extend(old.iter().map(|text| format!("-{text}")));
        diff.extend(new.iter().map(|text| format!("+{text}")));
    }
    if changes.len() < repairs.len() {
        let repeats = count(repairs.len() - changes.len(), "more line");
        diff.push(format!(" ... and the same in {repeats}"));
    }
    diff
}

fn revision(test: &Test, edited: &EditedInput, new: &Draft, is_enough: bool) -> Result<Revision> {
    let hold = |why: String| Hold {
        kind: why.clone(),
        why,
    };
    let mut repairs = Vec::new();
    for (&line, reason) in &edited.reasons {
        let old = test.source.text(line);
        repairs.push(LineEdit {
            line,
            old: Some(old.to_owned()),
            new: edited.new_text(test, line),
            hold: Some(hold(reason.clone())),
            function: None,
            code: Default::default(),
        });
    }
    let warnings = Vec::from_iter(equal_run_lines(test, new.test()?));
    let tool = edited.edits[0].tool();
    let effect = if is_enough {
        format!("{tool} does not know it; with this edit the checks pass as they are")
    } else {
        format!("{tool} does not know it; with this edit the checks have to change too")
    };
    let notes = warnings.iter().map(|warning| warning.message.clone());
    let described: Vec<_> = edited.edits.iter().map(InputEdit::describe).collect();
    let actions: Vec<String> = described.iter().map(|(action, _)| action.clone()).collect();
    let preposition = described
        .last()
        .map_or("in", |(_, preposition)| preposition);
    let evidence = Evidence {
        is_all_or_nothing: true,
        line: repairs[0].line.number(),
        holds: actions.iter().cloned().map(hold).collect(),
        diff: distinct_changes(&repairs),
        notes: std::iter::once(effect).chain(notes).collect(),
        input_repair: Some(InputRepair {
            actions,
            preposition,
            is_enough,
        }),
        ..Evidence::default()
    };
    Ok(Revision {
        bytes: new.bytes.to_vec(),
        warnings,
        repairs,
        evidence: Some(evidence),
        ..Revision::default()
    })
}

pub fn unknown_names(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let draft = drafts.latest();
    if draft.disputed.is_some() {
        return Ok(None);
    }
    let test = draft.test()?;
    let mut complained = complaints(runner, draft)?;
    let mut has_to_pass = false;
    let mut edited = EditedInput::new(test);
    let mut best = None;
    for _ in 0..MOST_ROUNDS {
        let (drops_of_features, others): (Vec<_>, Vec<_>) =
            edits_for(runner, test, complained.unknown)
                .into_iter()
                .partition(InputEdit::drops_feature);
        // A renamed feature may be all that the checks need.
        if !edited.add_all(test, others) && !edited.add_all(test, drops_of_features) {
            break;
        }
        let bytes = edited.lines.apply_verbatim(&test.source);
        let new = runner.draft(&bytes);
        let passes = runner.judge(&new, Reach::All)?.verdict.passes() == Some(true);
        // Without a feature, new checks would test something else.
        has_to_pass |= edited.edits.iter().any(InputEdit::drops_feature);
        has_to_pass |= complained.may_be_expected;
        if passes || !has_to_pass {
            best = Some(revision(test, &edited, &new, passes)?);
        }
        complained = complaints(runner, &new)?;
    }
    Ok(best)
}
