//! `--against`: runs a test's llc commands with two compilers, and reviews how their code differs.

mod compilers;
mod places;

use std::collections::HashSet;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::proposal::{Attempt, Circumstances, Proposal, Stop};
use super::{Session, Site, Text};
use crate::driver::cache::Input;
use crate::driver::execute::Executor;
use crate::driver::shared::Shared;
use crate::driver::tools::{Toolchain, Toolchains};
use crate::plan::compilations;
use crate::plan::planner::ManagedRun;
use crate::review::outputs::Differing;
use crate::review::{Change, Comparison};
use crate::support::diagnostic::{Diagnostic, Severity, comma_list};
use compilers::{Compilers, Trial};
use places::Places;

/// The proposal is the text as it is, with the changes from the old compiler's code to the new.
pub fn run(session: &Session, old: &Toolchains, site: &Site, text: Text) -> Attempt {
    let new = session.toolchain(site);
    let old = old.for_folder(&session.driver, site.folder(), &site.config);
    let (commands, result) = match compare(session, [&old, &new], site, text) {
        Ok(compared) => compared,
        Err(error) => (Vec::new(), Err(error.into())),
    };
    let circumstances = Circumstances {
        toolchain: Some(new),
        commands,
        ..Circumstances::default()
    };
    Attempt {
        circumstances,
        result,
    }
}

/// The commands for `-v`, and what they showed. An error means that none ran.
fn compare(
    session: &Session,
    toolchains: [&Toolchain; 2],
    site: &Site,
    text: Text,
) -> Result<(Vec<String>, Result<Proposal, Stop>), Diagnostic> {
    for toolchain in toolchains {
        toolchain.llc.clone()?;
    }
    let test = session.parse(site, text.bytes, &session.settings.requested)?;
    let places = Places::of(&test);
    if let Some(name) = &test.scope.only_function
        && !places.has_function(name)
    {
        let error = Diagnostic::error(format!("the test has no function `{name}`"));
        return Err(error.help("check the name given to --function"));
    }
    let input = Input::new(text.bytes);
    let [old, new] = toolchains.map(|toolchain| Executor {
        driver: &session.driver,
        toolchain,
        path: &site.path,
        bytes: &input,
        is_on_disk: text.is_on_disk,
        llc_names: &test.plan.llc_names,
        shared: Shared::default(),
    });
    let file_name = site.path.file_name().unwrap_or_default().to_string_lossy();
    let mut runs = compilations::of(&test, &file_name);
    for run in &mut runs {
        run.triple = Some(new.triple(run.triple.as_deref()));
    }
    let compilers = Compilers {
        session,
        site,
        test: &test,
        old,
        new,
    };
    let in_parallel = runs.par_iter().with_max_len(1);
    let trials: Vec<Trial> = in_parallel.map(|run| compilers.try_out(run)).collect();

    let mut commands = Vec::new();
    let mut compared = Vec::new();
    let mut messages = Vec::new();
    for (run, trial) in runs.iter().zip(trials) {
        commands.extend(trial.commands);
        match trial.result {
            Ok(differing) => compared.push((run, differing)),
            Err(message) => messages.push(message),
        }
    }
    let messages = without_repeats(messages);
    if let Some(stop) = stop_for(&messages, compared.len(), session.settings.is_alone) {
        return Ok((commands, Err(stop)));
    }
    let proposal = Proposal {
        bytes: text.bytes.to_vec(),
        warnings: [test.script.warnings.clone(), messages].concat(),
        comparison: Comparison {
            changes: changes(session, site, &places, &compared),
            ..Comparison::default()
        },
        ..Proposal::default()
    };
    Ok((commands, Ok(proposal)))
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
fn stop_for(messages: &[Diagnostic], compared: usize, is_alone: bool) -> Option<Stop> {
    let is_error = |message: &Diagnostic| message.severity == Severity::Error;
    let (errors, others): (Vec<_>, Vec<_>) = messages.iter().cloned().partition(is_error);
    if !errors.is_empty() {
        return Some(Stop::Failed([others, errors].concat()));
    }
    if compared > 0 {
        return None;
    }
    let warning = others.iter().find(|it| it.severity == Severity::Warning);
    Some(match (warning, others.first()) {
        (Some(warning), _) if is_alone => warning.clone().into_error().into(),
        (Some(reason), _) | (None, Some(reason)) => Stop::Skipped(reason.clone()),
        (None, None) => Stop::skip("it has no llc command that is expected to succeed"),
    })
}

/// A difference that several RUN lines show counts once, for the first of them.
fn changes(
    session: &Session,
    site: &Site,
    places: &Places,
    compared: &[(&ManagedRun, Vec<Differing>)],
) -> Vec<Change> {
    let settings = &session.settings;
    let only = settings.requested.options.function.as_ref();
    let mut seen = HashSet::new();
    let mut changes = Vec::new();
    for (run, differing) in compared {
        for differing in differing {
            if only.is_none_or(|name| *name == differing.function) && seen.insert(differing) {
                let origin = places.origin(run, &differing.function);
                changes.push(differing.describe(origin, &site.config, settings.detail));
            }
        }
    }
    changes.sort_by_key(|change| change.line);
    changes
}
