//! `--against`: runs a test's llc commands with two compilers, and reviews how their code differs.

mod compilers;
mod places;
mod why;

use std::collections::HashSet;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::draft::Draft;
use super::outcome::{Conclusion, OrConclusion, Outcome};
use super::runner::Runner;
use super::task::OldLlc;
use super::{Session, Site, Text};
use crate::plan::compilations;
use crate::plan::planner::ManagedRun;
use crate::plan::scope::FunctionChoice;
use crate::review::BlockChange;
use crate::review::outputs::Differing;
use crate::support::diagnostic::{Diagnostic, Severity, comma_list};
use compilers::Compilers;
use places::Places;
use why::PassSearch;

/// The outcome has the changes from the old compiler's code to the new.
pub fn run(session: &Session, asked: &OldLlc, site: &Site, text: Text) -> Outcome {
    let old = asked
        .toolchains
        .for_folder(&session.driver, site.folder(), &site.config);
    let old = Runner::with_toolchain(session, site, old);
    let new = Runner::new(session, site);
    let draft = new.draft(text.bytes).on_disk(text.is_on_disk);
    let outcome =
        compare(asked, &old, &new, &draft).unwrap_or_else(|conclusion| site.outcome(conclusion));
    Outcome {
        commands: [old.commands(), new.commands()].concat(),
        toolchain: Some(new.toolchain),
        ..outcome
    }
}

fn compare(asked: &OldLlc, old: &Runner, new: &Runner, draft: &Draft) -> OrConclusion<Outcome> {
    for runner in [old, new] {
        runner.toolchain.llc.clone()?;
    }
    let (session, site, test) = (new.session, new.site, draft.test()?);
    let places = Places::of(test);
    new.ensure_none_is_missing(&new.missing_functions(|name| places.has_function(name)))?;
    let file_name = site.path.file_name().unwrap_or_default().to_string_lossy();
    let mut runs = compilations::of(test, &file_name);
    for run in &mut runs {
        run.triple = Some(new.executor(draft)?.triple(run.triple.as_deref()));
    }
    let compilers = Compilers {
        draft,
        test,
        old,
        new,
    };
    let in_parallel = runs.par_iter().with_max_len(1);
    let results: Vec<_> = in_parallel.map(|run| compilers.differences(run)).collect();
    let mut compared = Vec::new();
    let mut messages = Vec::new();
    for (run, result) in runs.iter().zip(results) {
        match result {
            Ok(differing) => compared.push((run, differing)),
            Err(message) => messages.push(message),
        }
    }
    let messages = without_repeats(messages);
    if let Some(conclusion) = without_review(&messages, compared.len(), session.settings.is_alone) {
        return Err(conclusion);
    }
    keep_wanted(&mut compared, &session.settings.requested.functions);
    let in_parallel = compared.par_iter().with_max_len(1);
    let (changes, failures): (Vec<_>, Vec<_>) = in_parallel
        .map(|it| changes(&compilers, asked, &places, it))
        .unzip();
    let mut changes: Vec<BlockChange> = changes.into_iter().flatten().collect();
    changes.sort_by_key(|change| change.line);
    let failures = without_repeats(failures.into_iter().flatten().collect());
    Ok(Outcome {
        warnings: [test.script.warnings.clone(), messages, failures].concat(),
        changes,
        ..site.outcome(Conclusion::Reviewed)
    })
}

/// RUN lines that fail in the same words get one message, at the first of them.
fn without_repeats(messages: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut alike: IndexMap<_, Vec<Diagnostic>> = IndexMap::new();
    for message in messages {
        let words = (message.message.clone(), message.details.clone());
        alike.entry(words).or_default().push(message);
    }
    let merge = |mut messages: Vec<Diagnostic>| {
        let mut first = messages.remove(0);
        if !messages.is_empty() {
            let lines = comma_list(messages.iter().filter_map(|message| message.line));
            let noun = if messages.len() == 1 { "line" } else { "lines" };
            first.message += &format!(" (also at {noun} {lines})");
        }
        first
    };
    alike.into_values().map(merge).collect()
}

/// Why the test has no review, given why each command that was not compared was left out.
fn without_review(messages: &[Diagnostic], compared: usize, is_alone: bool) -> Option<Conclusion> {
    let is_error = |message: &Diagnostic| message.severity == Severity::Error;
    let (errors, others): (Vec<_>, Vec<_>) = messages.iter().cloned().partition(is_error);
    if !errors.is_empty() {
        return Some(Conclusion::Error([others, errors].concat()));
    }
    if compared > 0 {
        return None;
    }
    let warning = others.iter().find(|it| it.severity == Severity::Warning);
    Some(match (warning, others.first()) {
        (Some(warning), _) if is_alone => warning.clone().into_error().into(),
        (Some(reason), _) | (None, Some(reason)) => Conclusion::Skipped(reason.clone()),
        (None, None) => Conclusion::skip("it has no llc command that is expected to succeed"),
    })
}

/// Keeps the chosen functions. A difference that several RUN lines show counts for the first.
fn keep_wanted(compared: &mut [(&ManagedRun, Vec<Differing>)], chosen: &FunctionChoice) {
    let mut seen = HashSet::new();
    for (_, differing) in compared {
        differing.retain(|it| chosen.includes(Some(&it.function)) && seen.insert(it.clone()));
    }
}

/// The changes under one RUN line, and a warning if `--why` has failed there.
fn changes(
    compilers: &Compilers,
    asked: &OldLlc,
    places: &Places,
    (run, differing): &(&ManagedRun, Vec<Differing>),
) -> (Vec<BlockChange>, Option<Diagnostic>) {
    let (config, detail) = (&compilers.new.site.config, compilers.new.settings().detail);
    let mut search = asked
        .finds_passes
        .then(|| PassSearch::run(compilers, run, differing));
    let mut changes = Vec::new();
    for differing in differing {
        let mut change =
            differing.describe(places.origin(run, &differing.function), config, detail);
        change.code = asked
            .keeps_code
            .then(|| differing.code().map(str::to_owned));
        if let Some(search) = &mut search {
            let (pass, evidence) = search.found.remove(&differing.function).unwrap_or_default();
            (change.pass, change.pass_evidence) = (pass, Some(evidence));
        }
        changes.push(change);
    }
    (changes, search.and_then(|search| search.message))
}
