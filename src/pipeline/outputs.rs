//! Runs and scrubs all RUN lines of a test, in parallel.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bstr::ByteVec;
use index_vec::IndexVec;
use indexmap::IndexMap;
use rayon::prelude::*;
use regex::regex;

use super::proposal::Stop;
use super::regenerate::Update;
use crate::driver::execute::Produced;
use crate::driver::process::Route;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::table::{Output, Table};
use crate::scrubber::Context;
use crate::scrubber::filters::Filters;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines, RunId};
use crate::testfile::outline::Function;

/// A value for each run, where runs with equal commands share one.
pub struct Shared<T> {
    distinct: Vec<T>,
    by_run: IndexVec<RunId, usize>,
}

impl<T> Shared<T> {
    pub fn by_run(&self) -> IndexVec<RunId, &T> {
        self.by_run
            .iter()
            .map(|&index| &self.distinct[index])
            .collect()
    }
}

/// What the commands printed.
pub type Printed<'a> = Shared<(&'a ManagedRun, Vec<u8>)>;

pub struct Execution<'a> {
    /// For `-v`: the commands up to the first that failed.
    pub commands: Vec<String>,
    pub printed: std::result::Result<Printed<'a>, Stop>,
}

fn distinct_runs<'a>(test: &'a Test) -> Shared<&'a ManagedRun> {
    let mut distinct: IndexMap<_, &ManagedRun> = IndexMap::new();
    let mut by_run = IndexVec::new();
    for run in &test.plan.runs {
        let entry = distinct.entry((&run.producer, run.style, &run.triple));
        by_run.push(entry.index());
        entry.or_insert(run);
    }
    Shared {
        distinct: distinct.into_values().collect(),
        by_run,
    }
}

/// A command's failure is a skip if this llc was never meant to run the test.
fn stop_for(error: Diagnostic, update: &Update, run: &ManagedRun) -> Stop {
    if let Some(condition) = &update.test.script.ruled_out_by {
        let reason = format!("`{condition}` rules this llc out, and {}", error.message);
        let line = error.line.map_or(run.line(), LineId::from_number);
        return Stop::Skipped(Diagnostic::note(reason).at(line));
    }
    let unknown_target = regex!(
        r"unable to get target|No available targets|invalid target '|no targets are registered"
    );
    let Some(triple) = &run.triple else {
        return error.into();
    };
    // A triple that nobody knows is a mistake in the test, not a gap in this build.
    let is_known = !update
        .site
        .config
        .catalog()
        .target(triple, false)
        .is_fallback();
    if !is_known
        || !error
            .details
            .iter()
            .any(|line| unknown_target.is_match(line))
    {
        return error.into();
    }
    let reason = Diagnostic::note(format!(
        "this llc was built without the target for `{triple}`"
    ))
    .details(error.details)
    .help("add it to LLVM_TARGETS_TO_BUILD, or pass another --llc-binary");
    let reason = Diagnostic {
        line: error.line,
        ..reason
    };
    if update.settings().is_alone {
        reason.into_error().into()
    } else {
        Stop::Skipped(reason)
    }
}

/// The results in order. After a failure later runs are left out, if they have not yet started;
/// earlier ones never are, or the error would depend on timing.
fn produce_in_parallel(update: &Update, runs: &[&ManagedRun]) -> Vec<Result<Produced>> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let produce = |(index, run): (usize, &&ManagedRun)| {
        if index > first_failure.load(Relaxed) {
            return None;
        }
        let result = update.executor.produce(run);
        if result.is_err() {
            first_failure.fetch_min(index, Relaxed);
        }
        Some(result)
    };
    runs.par_iter()
        .with_max_len(1)
        .enumerate()
        .filter_map(produce)
        .collect()
}

fn remark(result: &Result<Produced>) -> &'static str {
    match result.as_ref().map(|produced| produced.route) {
        Ok(Route::Cached) => "  # cached",
        Ok(Route::Forked) => "  # forked",
        Ok(Route::Started) | Err(_) => "",
    }
}

/// Runs the commands. Equal ones run once.
pub fn produce<'a>(update: &Update<'a>) -> Execution<'a> {
    let Shared {
        distinct: runs,
        by_run,
    } = distinct_runs(update.test);
    let results = produce_in_parallel(update, &runs);
    let mut commands = Vec::new();
    let mut distinct = Vec::new();
    for (run, result) in runs.into_iter().zip(results) {
        if update.settings().shows_commands {
            commands.push(update.executor.spell(run) + remark(&result));
        }
        match result {
            Ok(produced) => distinct.push((run, produced.bytes)),
            Err(error) => {
                return Execution {
                    commands,
                    printed: Err(stop_for(error, update, run)),
                };
            }
        }
    }
    Execution {
        commands,
        printed: Ok(Shared { distinct, by_run }),
    }
}

/// For each input of llc, the test's functions in it by name.
fn functions_by_input<'a>(test: &'a Test) -> HashMap<Lines, HashMap<&'a str, &'a Function>> {
    let functions_in = |lines: Lines| {
        let inside = test
            .outline
            .functions
            .iter()
            .filter(|function| lines.contains(function.header));
        inside
            .map(|function| (function.name.as_str(), function))
            .collect()
    };
    let mut by_input = HashMap::new();
    for run in &test.plan.runs {
        by_input
            .entry(run.input_lines)
            .or_insert_with(|| functions_in(run.input_lines));
    }
    by_input
}

impl Printed<'_> {
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.distinct.iter().map(|(_, bytes)| bytes.as_slice())
    }

    pub fn scrub(self, update: &Update) -> Result<Shared<Output>> {
        let test = update.test;
        let filters =
            Filters::compile(&test.options.filters).map_err(|error| error.at(LineId::FIRST))?;
        let prefixes: HashSet<&str> = test.all_prefixes().collect();
        let functions = functions_by_input(test);
        let default_triple = update.executor.toolchain.default_triple.as_deref();
        let scrub = |(run, bytes): (&ManagedRun, Vec<u8>)| {
            let context = Context {
                options: &test.options,
                filters: &filters,
                release: update.release(),
                catalog: update.site.config.catalog(),
                functions: &functions[&run.input_lines],
                prefixes: &prefixes,
                triple: run.triple.as_deref().or(default_triple).unwrap_or_default(),
                is_guest: run.style != test.style,
                is_mir_file: test.source.is_mir,
            };
            let text = bytes.into_string_lossy();
            let functions = run
                .style
                .scrub(&text, &context)
                .map_err(|error| error.at(run.line()))?;
            Ok(Output { text, functions })
        };
        // Collected twice, so that the first error in order wins.
        let scrubbed: Vec<Result<Output>> = self.distinct.into_par_iter().map(scrub).collect();
        Ok(Shared {
            distinct: scrubbed.into_iter().collect::<Result<_>>()?,
            by_run: self.by_run,
        })
    }
}

/// Whether a run has a check that no update replaces.
fn has_other_checks(test: &Test, run: &ManagedRun) -> bool {
    let kept = run
        .check_lines()
        .iter()
        .filter(|&line| !test.regenerates(line));
    let mut checks = kept.filter_map(|line| test.source.check(line));
    checks.any(|check| run.file_check.lists(check.prefix))
}

/// Refuses output without functions, unless the line has other checks to live on.
pub fn ensure_functions(update: &Update, table: &Table) -> Result<()> {
    let test = update.test;
    for (run, output) in test.plan.runs.iter().zip(&table.outputs) {
        if output.functions.is_empty() && !has_other_checks(test, run) {
            let wanted = run.style.output_name();
            let cause =
                format!("no function's {wanted} can be found in the output of this RUN line");
            let command = update.executor.spell(run);
            return Err(Diagnostic::error(cause)
                .at(run.line())
                .details(test.functions_left())
                .help(format!(
                    "check the line and --style; to see the output: {command}"
                )));
        }
    }
    Ok(())
}
