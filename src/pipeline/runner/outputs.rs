//! What llc prints for the managed RUN lines, and the same scrubbed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use index_vec::IndexVec;
use indexmap::IndexMap;
use rayon::prelude::*;
use regex::regex;

use super::{Runner, inactive_run_lines, llc_arguments, llc_messages};
use crate::pipeline::draft::Draft;
use crate::pipeline::outcome::{Conclusion, OrConclusion};
use crate::plan::planner::ManagedRun;
use crate::plan::sequence;
use crate::plan::test::Test;
use crate::rewriter::table::{Output, Table};
use crate::scrubber::filters::Filters;
use crate::scrubber::{Context, line};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines, RunId};
use crate::testfile::outline::Function;

/// What the commands printed. Runs with equal output share one entry.
pub struct Printed<'a> {
    /// The bytes are `None` for a line that `%if` hides and that this llc cannot run.
    distinct: Vec<(&'a ManagedRun, Option<Arc<[u8]>>)>,
    by_run: IndexVec<RunId, usize>,
    /// What the commands said on the side, and which hidden lines did not run.
    pub messages: Vec<Diagnostic>,
}

/// The same, scrubbed.
pub struct Outputs {
    distinct: Vec<Output>,
    by_run: IndexVec<RunId, usize>,
    /// The runs that did not run, and whose output is only a stand-in.
    pub not_run: Vec<RunId>,
}

impl Outputs {
    pub fn by_run(&self) -> IndexVec<RunId, &Output> {
        self.by_run
            .iter()
            .map(|&index| &self.distinct[index])
            .collect()
    }
}

/// Whether llc failed because it does not know the target.
pub fn lacks_target(said: &[String]) -> bool {
    let unknown_target = regex!(
        r"unable to get target|No available targets|invalid target '|no targets are registered"
    );
    said.iter().any(|line| unknown_target.is_match(line))
}

impl Runner<'_> {
    /// Runs the commands that feed the managed FileChecks.
    pub fn outputs<'d>(&self, draft: &'d Draft) -> OrConclusion<Printed<'d>> {
        let test = draft.test()?;
        let runs = &test.plan.runs;
        let sequences =
            sequence::for_file_checks(&Vec::from_iter(runs.iter().map(|run| &run.file_check)));
        let mut inputs = HashMap::new();
        let mut said = Vec::new();
        let mut hidden_lines = Vec::new();
        for (sequence, mut output) in sequences.iter().zip(self.run(draft, &sequences)?) {
            for place in &sequence.places {
                if let Some(step) = output.steps.swap_remove(&place.id) {
                    said.extend(step.messages.into_iter().map(|it| (place.line, it)));
                    inputs.insert(place.id, step.bytes);
                }
            }
            let Some((step, halt)) = output.halt else {
                continue;
            };
            let needs_step = |run: &&ManagedRun| {
                let check = &run.file_check;
                check.gate.is_some() == sequence.is_inactive()
                    && (check.position.step == step || check.steps.iter().any(|it| it.0 == step))
            };
            let run = runs.iter().find(needs_step).expect("a run needs each step");
            let error = self.explain(draft, halt, &run.file_check);
            let error = error.at(sequence.line_of(step));
            match &run.file_check.gate {
                Some(gate) => hidden_lines.push(inactive_run_lines::warning(run, gate, error)),
                None => {
                    // What llc said may well be the cause.
                    let messages = llc_messages::messages(&said);
                    return Err(self.conclusion_for(error, test, run, messages));
                }
            }
        }
        if hidden_lines.len() == runs.len() {
            let reason = "`%if` hides every FileCheck, and this llc cannot run those lines";
            return Err(self.skip_unless_alone(Diagnostic::note(reason), hidden_lines));
        }

        let mut distinct = IndexMap::new();
        let mut by_run = IndexVec::new();
        for run in runs {
            let file_check = &run.file_check;
            let input = inputs.remove(&file_check.position.step);
            let input = input.or_else(|| file_check.gate.is_none().then(Arc::default));
            // Each line that did not run stands in with its own blocks.
            let own_place = input.is_none().then_some(file_check.position);
            let content = input.as_deref().map(blake3::hash);
            let entry =
                distinct.entry((content, own_place, run.style, &run.triple, run.input_lines));
            by_run.push(entry.index());
            entry.or_insert((run, input));
        }
        Ok(Printed {
            distinct: distinct.into_values().collect(),
            by_run,
            messages: [llc_messages::messages(&said), hidden_lines].concat(),
        })
    }

    /// A test that this llc cannot run is skipped among others, and an error if it is named alone.
    pub fn skip_unless_alone(&self, reason: Diagnostic, evidence: Vec<Diagnostic>) -> Conclusion {
        if self.settings().is_alone {
            return Conclusion::Error([evidence, vec![reason.into_error()]].concat());
        }
        Conclusion::Skipped(reason)
    }

    /// A command's failure is a skip if this llc was never meant to run the test.
    fn conclusion_for(
        &self,
        error: Diagnostic,
        test: &Test,
        run: &ManagedRun,
        messages: Vec<Diagnostic>,
    ) -> Conclusion {
        let error = test.script.with_unknown_substitutions(error);
        let line = error.line.map_or(run.line(), LineId::from_number);
        if let Some(condition) = self.session.ruled_out_by(self.site, test) {
            let reason = format!("`{condition}` excludes this llc, and {}", error.message);
            return Conclusion::Skipped(Diagnostic::note(reason).at(line));
        }
        // A triple that nobody knows is a mistake in the test, not a gap in this build.
        let catalog = self.site.config.catalog();
        let is_known = |triple: &&str| !catalog.target(triple, false).is_fallback();
        let triple = run.triple.as_deref().filter(is_known);
        let Some(triple) = triple.filter(|_| lacks_target(&error.details)) else {
            let error = llc_arguments::explain_failure(error, test, run);
            return Conclusion::Error([messages, vec![error]].concat());
        };
        let reason = Diagnostic::note(format!(
            "this llc was built without the target for `{triple}`"
        ))
        .at(line)
        .details(error.details)
        .help("add it to LLVM_TARGETS_TO_BUILD, or pass another --llc-binary");
        self.skip_unless_alone(reason, messages)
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
        let bytes = self.by_run.iter().map(|&index| &self.distinct[index].1);
        bytes.map(|bytes| bytes.as_deref().unwrap_or(b"\0did not run"))
    }

    pub fn scrub(self, runner: &Runner, draft: &Draft) -> Result<Outputs> {
        let (test, executor) = (draft.test()?, runner.executor(draft)?);
        let filters =
            Filters::compile(&test.options.filters).map_err(|error| error.at(LineId::FIRST))?;
        let prefixes: HashSet<&str> = test.all_prefixes().collect();
        let functions = functions_by_input(test);
        let scrub = |(run, bytes): (&ManagedRun, Option<Arc<[u8]>>)| {
            let Some(bytes) = bytes else { return Ok(None) };
            let context = Context {
                options: &test.options,
                filters: &filters,
                release: runner.release(),
                catalog: runner.site.config.catalog(),
                functions: &functions[&run.input_lines],
                prefixes: &prefixes,
                triple: &executor.triple(run.triple.as_deref()),
                has_other_style: run.style != test.style,
                is_mir_file: test.source.is_mir,
            };
            let text = line::with_line_feeds(String::from_utf8_lossy(&bytes).into_owned());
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
        let not_run = real.indices().filter(|&run| real[run].is_none()).collect();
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
            not_run,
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

impl Runner<'_> {
    /// Refuses output without functions, unless the line has other checks to live on.
    pub fn ensure_functions(&self, draft: &Draft, table: &Table) -> Result<()> {
        let test = draft.test()?;
        for (run, output) in test.plan.runs.iter().zip(&table.outputs) {
            if !output.functions.is_empty() || run.file_check.gate.is_some() {
                continue;
            }
            llc_arguments::ensure_input_and_output(run, &output.text)?;
            if !has_other_checks(test, run) {
                let wanted = run.style.output_name();
                let cause =
                    format!("no function's {wanted} can be found in the output of this RUN line");
                let command = self.executor(draft)?.spell(&run.file_check.producer);
                let help = format!("check the line and --style; to see the output: {command}");
                let error = Diagnostic::error(cause).details(test.functions_left());
                return Err(llc_arguments::explain_silence(
                    error.at(run.line()).help(help),
                    run,
                ));
            }
        }
        Ok(())
    }
}
