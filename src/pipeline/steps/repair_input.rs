//! Proposes the smallest edit of a name that llc rejects or ignores. It is always held.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Drafts, Revision};
use crate::driver::known_names;
use crate::mend::input::{self, InputEdit, NameKind, NewLines, Unknown};
use crate::mend::{Hold, LineEdit};
use crate::pipeline::draft::Draft;
use crate::pipeline::evidence::{Evidence, InputRepair};
use crate::pipeline::outcome::OrConclusion;
use crate::pipeline::runner::{Reach, Runner, Verdict};
use crate::plan::compilations;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::testfile::edit::Edit;

/// llc reports one fault at a time, and each costs a run of the test.
const MOST_EDITS: usize = 8;

/// What llc complains of in a draft that fails.
fn complaints(runner: &Runner, draft: &Draft) -> Result<Vec<Unknown>> {
    let judgement = runner.judge(draft, Reach::All)?;
    Ok(input::unknown_in(&match &judgement.verdict {
        Verdict::Broken(left) => {
            let Diagnostic {
                message, details, ..
            } = &left.message;
            std::iter::once(message).chain(details).cloned().collect()
        }
        Verdict::ChecksFail(_) => {
            let ignored = runner.ignored_requests(draft, |it| judgement.fails(it));
            ignored.into_iter().map(|it| it.said).collect()
        }
        _ => Vec::new(),
    }))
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
        let of_target = || known_names::of_target(driver, toolchain, &target);
        match kind {
            NameKind::Processor => of_target()[0].clone(),
            NameKind::Feature => of_target()[1].clone(),
            NameKind::Pass => known_names::passes(driver, toolchain, &target),
        }
    };
    targets.iter().flat_map(names_for).collect()
}

fn edit_for(runner: &Runner, test: &Test, unknown: Unknown) -> Option<InputEdit> {
    match unknown {
        Unknown::Option(option) => Some(InputEdit::DropOption(option)),
        Unknown::EmptyKey(key) => Some(InputEdit::DropKey(key)),
        Unknown::Name(kind, name) => {
            match input::only_respelling(&name, &known(runner, test, kind)) {
                Some(new) => Some(InputEdit::Rename(kind, name, new.to_owned())),
                None => (kind == NameKind::Feature).then_some(InputEdit::DropFeature(name)),
            }
        }
    }
}

/// The edits so far, all on the lines of the first draft.
#[derive(Clone, Default)]
struct EditedInput {
    edits: Vec<InputEdit>,
    lines: NewLines,
    /// The edit that first changed each line.
    reasons: BTreeMap<LineId, String>,
}

impl EditedInput {
    /// Says whether the edit changed anything.
    fn add(&mut self, test: &Test, edit: InputEdit) -> bool {
        let changed = edit.apply(test, &mut self.lines);
        for &line in &changed {
            self.reasons.entry(line).or_insert(edit.describe().0);
        }
        self.edits.extend((!changed.is_empty()).then_some(edit));
        !changed.is_empty()
    }

    fn bytes(&self, test: &Test) -> Vec<u8> {
        let mut edit = Edit::new(&test.source);
        for (&line, text) in &self.lines {
            match text {
                Some(text) => edit.replace(line, text.clone().into_bytes()),
                None => edit.drop(line),
            }
        }
        edit.apply_verbatim(&test.source)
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

fn revision(test: &Test, edited: &EditedInput, new: &Draft, is_enough: bool) -> Result<Revision> {
    let hold = |why: String| Hold {
        kind: why.clone(),
        why,
    };
    let mut repairs = Vec::new();
    let mut diff = Vec::new();
    for (&line, text) in &edited.lines {
        let old = test.source.text(line);
        diff.push(format!("-{old}"));
        diff.extend(text.iter().map(|text| format!("+{text}")));
        repairs.push(LineEdit {
            line,
            old: Some(old.to_owned()),
            new: text.clone(),
            hold: Some(hold(edited.reasons[&line].clone())),
            function: None,
            code: Default::default(),
        });
    }
    let warnings = Vec::from_iter(equal_run_lines(test, new.test()?));
    let effect = if is_enough {
        "llc does not know it; with this edit the checks pass as they are"
    } else {
        "llc does not know it; with this edit the checks have to change too"
    };
    let notes = warnings.iter().map(|warning| warning.message.clone());
    let described: Vec<_> = edited.edits.iter().map(InputEdit::describe).collect();
    let actions: Vec<&str> = described.iter().map(|(action, _)| &**action).collect();
    let preposition = described
        .last()
        .map_or("in", |(_, preposition)| preposition);
    let evidence = Evidence {
        is_all_or_nothing: true,
        line: repairs[0].line.number(),
        holds: actions.iter().map(|&why| hold(why.to_owned())).collect(),
        diff,
        notes: std::iter::once(effect.to_owned()).chain(notes).collect(),
        input_repair: Some(InputRepair {
            headline: format!("{} {preposition}", actions.join(" and ")),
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
    let mut unknown = complaints(runner, draft)?;
    let mut edited = EditedInput::default();
    let mut best = None;
    for _ in 0..MOST_EDITS {
        let mut edits: Vec<_> = unknown
            .drain(..)
            .filter_map(|it| edit_for(runner, test, it))
            .collect();
        // A renamed feature may be all that the checks need.
        edits.sort_by_key(|edit| matches!(edit, InputEdit::DropFeature(_)));
        if !edits.into_iter().any(|edit| edited.add(test, edit)) {
            break;
        }
        let bytes = edited.bytes(test);
        let new = runner.draft(&bytes);
        let passes = runner.judge(&new, Reach::All)?.verdict.passes() == Some(true);
        // Without a feature, new checks would test something else.
        let drops_feature = edited
            .edits
            .iter()
            .any(|it| matches!(it, InputEdit::DropFeature(_)));
        if passes || !drops_feature {
            best = Some(revision(test, &edited, &new, passes)?);
        }
        unknown = complaints(runner, &new)?;
    }
    Ok(best)
}
