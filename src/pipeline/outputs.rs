//! Runs and scrubs all RUN lines of a test, in parallel.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bstr::ByteVec;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::outcome::Outcome;
use super::{Session, Site};
use crate::driver::execute::{Executor, Produced};
use crate::driver::process::Route;
use crate::driver::tools::Toolchain;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::table::Output;
use crate::scrubber::filters::Filters;
use crate::scrubber::{self, Context, Kind};
use crate::support::diagnostic::{Diagnostic, Result, Severity};
use crate::target::release::Release;
use crate::testfile::Style;
use regex::regex;

/// What the distinct commands printed, and which of them each run reads.
pub struct Printed<'a> {
    distinct: Vec<(&'a ManagedRun, Vec<u8>)>,
    by_run: Vec<usize>,
}

/// The same, scrubbed.
pub struct Outputs {
    distinct: Vec<Output>,
    by_run: Vec<usize>,
}

impl Outputs {
    pub fn by_run(&self) -> Vec<&Output> {
        self.by_run
            .iter()
            .map(|&index| &self.distinct[index])
            .collect()
    }
}

/// Turns a failure into a skip if this llc was never meant to run the test.
fn excuse(
    error: Diagnostic,
    session: &Session,
    site: &Site,
    test: &Test,
    run: &ManagedRun,
) -> Diagnostic {
    let line = error.line.unwrap_or(run.file_check.number);
    if let Some(condition) = &test.script.ruled_out_by {
        return Diagnostic::note(format!(
            "`{condition}` rules this llc out, and {}",
            error.message
        ))
        .at(line);
    }
    let unknown_target = regex!(
        r"unable to get target|No available targets|invalid target '|no targets are registered"
    );
    // A triple that nobody knows is a mistake in the test, not a gap in this build.
    let triple = run
        .triple
        .as_deref()
        .filter(|triple| !site.config.catalog().target(triple, false).is_fallback());
    match triple.filter(|_| {
        error
            .details
            .iter()
            .any(|line| unknown_target.is_match(line))
    }) {
        Some(triple) => Diagnostic {
            severity: if session.settings.is_alone {
                Severity::Error
            } else {
                Severity::Note
            },
            message: format!("this llc was built without the target for `{triple}`"),
            help: Some("add it to LLVM_TARGETS_TO_BUILD, or pass another --llc-binary".to_owned()),
            ..error
        },
        None => error,
    }
}

/// Runs the commands. Equal ones run once.
pub fn produce<'a>(
    session: &Session,
    site: &Site,
    test: &'a Test,
    executor: &Executor,
    outcome: &mut Outcome,
) -> Result<Printed<'a>> {
    let mut distinct: IndexMap<_, &ManagedRun> = IndexMap::new();
    let mut by_run = Vec::new();
    for run in &test.plan.runs {
        let entry = distinct.entry((&run.producer, run.kind, &run.triple));
        by_run.push(entry.index());
        entry.or_insert(run);
    }
    let runs: Vec<&ManagedRun> = distinct.into_values().collect();
    // After a failure, later lines need not run; earlier ones must, or the error would depend on timing.
    let first_failure = AtomicUsize::new(usize::MAX);
    let attempt = |(index, run): (usize, &&ManagedRun)| {
        (index < first_failure.load(Relaxed)).then(|| {
            executor
                .produce(run)
                .inspect_err(|_| _ = first_failure.fetch_min(index, Relaxed))
        })
    };
    let results: Vec<Option<Result<Produced>>> = runs
        .par_iter()
        .with_max_len(1)
        .enumerate()
        .map(attempt)
        .collect();

    let mut distinct = Vec::new();
    for (run, result) in runs.into_iter().zip(results.into_iter().flatten()) {
        if session.settings.shows_commands {
            let remark = match result {
                Ok(Produced {
                    route: Route::Cached,
                    ..
                }) => "  # cached",
                Ok(Produced {
                    route: Route::Forked,
                    ..
                }) => "  # forked",
                _ => "",
            };
            outcome.commands.push(executor.spell(run) + remark);
        }
        distinct.push((
            run,
            result
                .map_err(|error| excuse(error, session, site, test, run))?
                .bytes,
        ));
    }
    Ok(Printed { distinct, by_run })
}

impl Printed<'_> {
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.distinct.iter().map(|(_, bytes)| bytes.as_slice())
    }

    pub fn scrub(
        self,
        site: &Site,
        test: &Test,
        toolchain: &Toolchain,
        release: Release,
    ) -> Result<Outputs> {
        let filters = Filters::compile(&test.options.filters).map_err(|error| error.at(1))?;
        let others = test
            .plan
            .others
            .iter()
            .flat_map(|file_check| &file_check.prefixes)
            .map(String::as_str);
        let prefixes: HashSet<&str> = test.managed_prefixes().chain(others).collect();
        let mut functions_by_input = HashMap::new();
        for run in &test.plan.runs {
            functions_by_input
                .entry(&run.input_lines)
                .or_insert_with(|| {
                    let inside = test
                        .outline
                        .functions
                        .iter()
                        .filter(|function| run.input_lines.contains(&function.header));
                    inside
                        .map(|function| (function.name.as_str(), function))
                        .collect::<HashMap<_, _>>()
                });
        }
        let scrub = |(run, bytes): (&ManagedRun, Vec<u8>)| {
            let text = bytes.into_string_lossy();
            let context = Context {
                options: &test.options,
                filters: &filters,
                release,
                catalog: site.config.catalog(),
                functions: &functions_by_input[&run.input_lines],
                prefixes: &prefixes,
                is_asm_style: test.style == Style::Asm,
                is_mir_file: test.source.is_mir,
            };
            let triple = run
                .triple
                .as_deref()
                .or(toolchain.default_triple.as_deref())
                .unwrap_or_default();
            let functions = scrubber::scrub(run.kind, triple, &text, &context)
                .map_err(|error| error.at(run.file_check.number))?;
            Ok(Output { text, functions })
        };
        // Collected twice, so that the first error in order wins.
        let scrubbed: Vec<Result<Output>> = self.distinct.into_par_iter().map(scrub).collect();
        Ok(Outputs {
            distinct: scrubbed.into_iter().collect::<Result<_>>()?,
            by_run: self.by_run,
        })
    }
}

/// Refuses output without functions, unless the line has other checks to live on.
pub fn ensure_functions(test: &Test, outputs: &[&Output], executor: &Executor) -> Result<()> {
    let has_other_checks = |run: &ManagedRun| {
        let mut lines = run.check_lines().filter(|&index| !test.regenerates(index));
        lines.any(|index| {
            test.source
                .check(index)
                .is_some_and(|check| run.file_check.lists(check.prefix))
        })
    };
    let mut empty = test
        .plan
        .runs
        .iter()
        .zip(outputs)
        .filter(|(_, output)| output.functions.is_empty());
    let Some((run, _)) = empty.find(|(run, _)| !has_other_checks(run)) else {
        return Ok(());
    };
    let wanted = match run.kind {
        Kind::Asm => "assembly",
        Kind::Isel => "selection DAG",
        Kind::Mir => "MIR",
        Kind::KnownBits => "known bits",
    };
    let error = Diagnostic::error(format!(
        "no function's {wanted} can be found in the output of this RUN line"
    ));
    Err(error
        .at(run.file_check.number)
        .details(test.functions_left())
        .help(format!(
            "check the line and --style; to see the output: {}",
            executor.spell(run)
        )))
}
