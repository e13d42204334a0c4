//! Runs and scrubs all RUN lines of a test, in parallel.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use index_vec::IndexVec;
use indexmap::IndexMap;
use rayon::prelude::*;
use regex::regex;

use super::proposal::Stop;
use super::regenerate::Update;
use super::{inactive_run_lines, llc_arguments, llc_messages};
use crate::driver::execute::Produced;
use crate::driver::process::Route;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::table::{Output, Table};
use crate::scrubber::filters::Filters;
use crate::scrubber::{Context, line};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines, RunId};
use crate::testfile::outline::Function;

/// What the commands printed. Runs with equal commands share one entry.
pub struct Printed<'a> {
    /// The bytes are `None` for a line that `%if` hides and that this llc cannot run.
    distinct: Vec<(&'a ManagedRun, Option<Vec<u8>>)>,
    by_run: IndexVec<RunId, usize>,
}

/// The same, scrubbed.
pub struct Outputs {
    distinct: Vec<Output>,
    by_run: IndexVec<RunId, usize>,
    /// The runs that did not run, and whose output is only a stand-in.
    pub frozen: Vec<RunId>,
}

impl Outputs {
    pub fn by_run(&self) -> IndexVec<RunId, &Output> {
        self.by_run
            .iter()
            .map(|&index| &self.distinct[index])
            .collect()
    }
}

pub struct Execution<'a> {
    /// For `-v`: the commands up to the first that failed.
    pub commands: Vec<String>,
    /// What the commands said on the side, and which hidden lines did not run.
    pub messages: Vec<Diagnostic>,
    pub printed: std::result::Result<Printed<'a>, Stop>,
}

/// The runs that differ in their commands, and for each run which of those it is like.
fn distinct_runs<'a>(test: &'a Test) -> (Vec<&'a ManagedRun>, IndexVec<RunId, usize>) {
    let mut distinct: IndexMap<_, &ManagedRun> = IndexMap::new();
    let mut by_run = IndexVec::new();
    for run in &test.plan.runs {
        let file_check = &run.file_check;
        // A hidden line may fail where another must not.
        let gated_line = file_check.gate.as_ref().map(|_| file_check.position);
        let entry = distinct.entry((&file_check.producer, run.style, &run.triple, gated_line));
        by_run.push(entry.index());
        entry.or_insert(run);
    }
    (distinct.into_values().collect(), by_run)
}

/// Whether llc failed because it does not know the target.
pub fn lacks_target(failure: &Diagnostic) -> bool {
    let unknown_target = regex!(
        r"unable to get target|No available targets|invalid target '|no targets are registered"
    );
    let mut details = failure.details.iter();
    details.any(|line| unknown_target.is_match(line))
}

/// A command's failure is a skip if this llc was never meant to run the test.
fn stop_for(error: Diagnostic, update: &Update, run: &ManagedRun) -> Stop {
    let error = update.test.script.with_unknown_substitutions(error);
    if let Some(condition) = update.session.ruled_out_by(update.site, update.test) {
        let reason = format!("`{condition}` excludes this llc, and {}", error.message);
        let line = error.line.map_or(run.line(), LineId::from_number);
        return Stop::Skipped(Diagnostic::note(reason).at(line));
    }
    // A triple that nobody knows is a mistake in the test, not a gap in this build.
    let is_known = |triple: &&str| {
        !update
            .site
            .config
            .catalog()
            .target(triple, false)
            .is_fallback()
    };
    let Some(triple) = run
        .triple
        .as_deref()
        .filter(|_| lacks_target(&error))
        .filter(is_known)
    else {
        return llc_arguments::explain(error, update.test, run).into();
    };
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
        let result = update.executor.produce(&run.file_check);
        if result.is_err() && run.file_check.gate.is_none() {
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

pub fn route_comment(result: &Result<Produced>) -> &'static str {
    match result.as_ref().map(|produced| produced.route) {
        Ok(Route::Cached) => "  # cached",
        Ok(Route::Forked) => "  # forked",
        Ok(Route::Started) | Err(_) => "",
    }
}

/// Runs the commands. Equal ones run once.
pub fn produce<'a>(update: &Update<'a>) -> Execution<'a> {
    let (runs, by_run) = distinct_runs(update.test);
    let results = produce_in_parallel(update, &runs);
    let mut commands = Vec::new();
    let mut said = Vec::new();
    let mut hidden_lines = Vec::new();
    let mut distinct = Vec::new();
    let mut stop = None;
    for (run, result) in runs.into_iter().zip(results) {
        if update.settings().shows_commands {
            commands.push(update.executor.spell(&run.file_check.producer) + route_comment(&result));
        }
        match (result, &run.file_check.gate) {
            (Ok(produced), _) => {
                said.extend(produced.remarks);
                distinct.push((run, Some(produced.bytes)));
            }
            (Err(error), Some(gate)) => {
                hidden_lines.push(inactive_run_lines::warning(run, gate, error));
                distinct.push((run, None));
            }
            (Err(error), None) => {
                stop = Some(stop_for(error, update, run));
                break;
            }
        }
    }
    if stop.is_none() && distinct.iter().all(|(_, bytes)| bytes.is_none()) {
        let reason = "`%if` hides every FileCheck, and this llc cannot run those lines";
        let is_alone = update.settings().is_alone;
        stop = Some(if is_alone {
            Diagnostic::error(reason).into()
        } else {
            Stop::skip(reason)
        });
    }
    Execution {
        commands,
        messages: [llc_messages::messages(said.iter()), hidden_lines].concat(),
        printed: stop.map_or(Ok(Printed { distinct, by_run }), Err),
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
        self.distinct
            .iter()
            .map(|(_, bytes)| bytes.as_deref().unwrap_or(b"\0did not run"))
    }

    pub fn scrub(self, update: &Update) -> Result<Outputs> {
        let test = update.test;
        let filters =
            Filters::compile(&test.options.filters).map_err(|error| error.at(LineId::FIRST))?;
        let prefixes: HashSet<&str> = test.all_prefixes().collect();
        let functions = functions_by_input(test);
        let scrub = |(run, bytes): (&ManagedRun, Option<Vec<u8>>)| {
            let Some(bytes) = bytes else { return Ok(None) };
            let context = Context {
                options: &test.options,
                filters: &filters,
                release: update.release(),
                catalog: update.site.config.catalog(),
                functions: &functions[&run.input_lines],
                prefixes: &prefixes,
                triple: &update.executor.triple(run.triple.as_deref()),
                is_guest: run.style != test.style,
                is_mir_file: test.source.is_mir,
            };
            let text = line::with_line_feeds(bstr::ByteVec::into_string_lossy(bytes));
            let functions = run
                .style
                .scrub(&text, &context)
                .map_err(|error| error.at(run.line()))?;
            Ok(Some(Output { text, functions }))
        };
        let runs: Vec<&ManagedRun> = self.distinct.iter().map(|(run, _)| *run).collect();
        // Collected twice, so that the first error in order wins.
        let scrubbed: Vec<Result<_>> = self.distinct.into_par_iter().map(scrub).collect();
        let scrubbed: Vec<Option<Output>> = scrubbed.into_iter().collect::<Result<_>>()?;

        let real: IndexVec<RunId, _> = self
            .by_run
            .iter()
            .map(|&at| scrubbed[at].as_ref())
            .collect();
        let frozen = real.indices().filter(|&run| real[run].is_none()).collect();
        let missing = runs
            .iter()
            .zip(&scrubbed)
            .filter(|(_, output)| output.is_none());
        let stand_ins: Vec<Output> = missing
            .map(|(run, _)| inactive_run_lines::stand_in(test, run, &real))
            .collect();
        let mut stand_ins = stand_ins.into_iter();
        let distinct = scrubbed
            .into_iter()
            .filter_map(|output| output.or_else(|| stand_ins.next()));
        Ok(Outputs {
            distinct: distinct.collect(),
            by_run: self.by_run,
            frozen,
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
        let is_hidden = run.file_check.gate.is_some();
        if output.functions.is_empty() && !is_hidden && !has_other_checks(test, run) {
            let wanted = run.style.output_name();
            let cause =
                format!("no function's {wanted} can be found in the output of this RUN line");
            let command = update.executor.spell(&run.file_check.producer);
            let error = Diagnostic::error(cause)
                .at(run.line())
                .details(test.functions_left())
                .help(format!(
                    "check the line and --style; to see the output: {command}"
                ));
            return Err(llc_arguments::explain_silence(error, run));
        }
    }
    Ok(())
}
