//! Runs and scrubs all RUN lines of a test, in parallel.

use std::collections::{HashMap, HashSet};

use bstr::ByteVec;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::outcome::Outcome;
use super::{Session, Site};
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::driver::execute::Executor;
use crate::driver::plan::Run;
use crate::driver::process::Route;
use crate::parsed::Test;
use crate::pattern::regex;
use crate::rewriter::table::Output;
use crate::scrubber::filters::Filters;
use crate::scrubber::release::Release;
use crate::scrubber::{self, Context, Kind};
use crate::testfile::Style;

/// The distinct outputs, and which of them each run reads.
pub struct Outputs {
    distinct: Vec<Output>,
    by_run: Vec<usize>,
}

impl Outputs {
    pub fn by_run(&self) -> Vec<&Output> {
        self.by_run.iter().map(|&index| &self.distinct[index]).collect()
    }
}

/// Turns a failure into a skip if this llc was never meant to run the test.
fn excuse(error: Diagnostic, session: &Session, site: &Site, test: &Test, run: &Run) -> Diagnostic {
    let line = error.line.unwrap_or(run.reader.number);
    if let Some(condition) = &test.script.ruled_out_by {
        return Diagnostic::note(format!("`{condition}` rules this llc out, and {}", error.message)).at(line);
    }
    let unknown_target =
        regex!(r"unable to get target|No available targets|invalid target '|no targets are registered");
    // A triple that nobody knows is a mistake in the test, not a gap in this build.
    let triple = run.triple.as_deref().filter(|triple| !site.config.catalog().target(triple, false).is_fallback());
    match triple.filter(|_| error.details.iter().any(|line| unknown_target.is_match(line))) {
        Some(triple) => Diagnostic {
            severity: if session.settings.is_alone { Severity::Error } else { Severity::Note },
            message: format!("this llc was built without the target for `{triple}`"),
            help: Some("add it to LLVM_TARGETS_TO_BUILD, or pass another --llc-binary".to_owned()),
            ..error
        },
        None => error,
    }
}

pub fn produce(
    session: &Session,
    site: &Site,
    test: &Test,
    executor: &Executor,
    release: Release,
    outcome: &mut Outcome,
) -> Result<Outputs> {
    let filters = Filters::compile(&test.options.filters).map_err(|error| error.at(1))?;
    let prefixes: HashSet<&str> = test
        .managed_prefixes()
        .chain(test.plan.others.iter().flat_map(|reader| &reader.prefixes).map(String::as_str))
        .collect();
    let mut distinct: IndexMap<_, &Run> = IndexMap::new();
    let mut functions_by_input = HashMap::new();
    let mut by_run = Vec::new();
    for run in &test.plan.runs {
        let entry = distinct.entry((&run.producer, run.kind, &run.triple));
        by_run.push(entry.index());
        entry.or_insert(run);
        functions_by_input.entry(&run.input_lines).or_insert_with(|| {
            let inside = test.outline.functions.iter().filter(|function| run.input_lines.contains(&function.header));
            inside.map(|function| (function.name.as_str(), function)).collect::<HashMap<_, _>>()
        });
    }
    let scrub = |run: &Run| {
        let produced = executor.produce(run).map_err(|error| excuse(error, session, site, test, run))?;
        let text = produced.bytes.into_string_lossy();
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
        let triple = run.triple.as_deref().or(executor.toolchain.default_triple.as_deref()).unwrap_or_default();
        let functions =
            scrubber::scrub(run.kind, triple, &text, &context).map_err(|error| error.at(run.reader.number))?;
        Ok((Output { text, functions }, produced.route))
    };
    let runs: Vec<&Run> = distinct.into_values().collect();
    // After a failure, later lines need not run; earlier ones must, or the error would depend on timing.
    let first_failure = std::sync::atomic::AtomicUsize::new(usize::MAX);
    let attempt = |(index, run): (usize, &&Run)| {
        use std::sync::atomic::Ordering::Relaxed;
        (index < first_failure.load(Relaxed))
            .then(|| scrub(run).inspect_err(|_| _ = first_failure.fetch_min(index, Relaxed)))
    };
    let results: Vec<Option<Result<_>>> = runs.par_iter().with_max_len(1).enumerate().map(attempt).collect();
    let mut outputs = Vec::new();
    for (run, result) in runs.iter().zip(results.into_iter().flatten()) {
        if session.settings.shows_commands {
            outcome.commands.push(
                executor.spell(run)
                    + match result {
                        Ok((_, Route::Cached)) => "  # cached",
                        Ok((_, Route::Forked)) => "  # forked",
                        _ => "",
                    },
            );
        }
        outputs.push(result?.0);
    }
    Ok(Outputs { distinct: outputs, by_run })
}

/// Refuses output without functions, unless the line has other checks to live on.
pub fn ensure_functions(test: &Test, outputs: &[&Output], executor: &Executor) -> Result<()> {
    let has_other_checks = |run: &Run| {
        let mut lines = run.check_lines().filter(|&index| !test.regenerates(index));
        lines.any(|index| test.source.check(index).is_some_and(|check| run.reader.lists(check.prefix)))
    };
    let mut empty = test.plan.runs.iter().zip(outputs).filter(|(_, output)| output.functions.is_empty());
    let Some((run, _)) = empty.find(|(run, _)| !has_other_checks(run)) else { return Ok(()) };
    let wanted = match run.kind {
        Kind::Asm => "assembly",
        Kind::Isel => "selection DAG",
        Kind::Mir => "MIR",
        Kind::KnownBits => "known bits",
    };
    let error = Diagnostic::error(format!("no function's {wanted} can be found in the output of this RUN line"));
    Err(error
        .at(run.reader.number)
        .details(test.functions_left())
        .help(format!("check the line and --style; to see the output: {}", executor.spell(run))))
}
