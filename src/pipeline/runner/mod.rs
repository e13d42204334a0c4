//! Runs one test's commands for every step and every draft, each distinct command once.

mod earlier_runs;
mod ignored_requests;
pub mod inactive_run_lines;
mod judge;
mod llc_arguments;
mod llc_messages;
mod outputs;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::draft::Draft;
use super::outcome::{Conclusion, OrConclusion, Outcome};
use super::task::{OnHold, Settings};
use super::{Session, Site};
use crate::driver::execute::{Executor, SequenceOutput};
use crate::driver::process::Route;
use crate::driver::results::CommandResults;
use crate::driver::shell::{Halt, StepOutput};
use crate::driver::tools::Toolchain;
use crate::lit::suite::Answer;
use crate::plan::file_check::FileCheck;
use crate::plan::sequence::Sequence;
use crate::plan::test::Requested;
use crate::support::diagnostic::{Diagnostic, Result, quoted_list};
use crate::support::memo::lock;
use crate::target::release::Release;
use earlier_runs::EarlierRuns;
pub use earlier_runs::reads_comments;
pub use ignored_requests::IgnoredRequest;
pub use judge::{Judgement, Reach, Verdict};
pub use outputs::{Printed, lacks_target};

pub struct Runner<'a> {
    pub session: &'a Session,
    pub site: &'a Site,
    pub toolchain: Arc<Toolchain>,
    /// As the flags say, or as the user has decided for this test.
    pub requested: Requested,
    pub on_hold: OnHold,
    results: CommandResults,
    earlier_runs: EarlierRuns,
    /// For `-v`: each command, and how it first ran.
    commands: Mutex<IndexMap<String, Route>>,
}

impl<'a> Runner<'a> {
    pub fn new(session: &'a Session, site: &'a Site) -> Self {
        Runner::with_toolchain(session, site, session.toolchain(site))
    }

    pub fn with_toolchain(session: &'a Session, site: &'a Site, toolchain: Arc<Toolchain>) -> Self {
        Runner {
            session,
            site,
            toolchain,
            requested: session.settings.requested.clone(),
            on_hold: session.settings.on_hold,
            results: CommandResults::default(),
            earlier_runs: EarlierRuns::default(),
            commands: Mutex::default(),
        }
    }

    pub fn settings(&self) -> &'a Settings {
        &self.session.settings
    }

    pub fn release(&self) -> Release {
        let asked = self.settings().release;
        asked.unwrap_or(self.toolchain.release())
    }

    /// Parses a text of this test as the flags ask.
    pub fn draft<'t>(&self, bytes: &'t [u8]) -> Draft<'t> {
        Draft::new(self.session, self.site, bytes, &self.requested)
    }

    /// The names given to `--function` that this test lacks. The others are noted as found.
    pub fn missing_functions(&self, exists: impl Fn(&str) -> bool) -> Vec<&String> {
        let named = self.requested.functions.named.iter();
        let (found, missing): (Vec<_>, Vec<_>) = named.partition(|name| exists(name));
        lock(&self.session.found_functions).extend(found.into_iter().cloned());
        missing
    }

    /// A batch passes over a test that has none of the functions that `--function` names.
    pub fn ensure_none_is_missing(&self, missing: &[&String]) -> OrConclusion<()> {
        if missing.is_empty() {
            return Ok(());
        }
        let names = quoted_list(missing);
        if self.settings().is_alone {
            let error = Diagnostic::error(format!("the test has no function {names}"));
            return Err(error.help("check the name given to --function").into());
        }
        if missing.len() < self.requested.functions.named.len() {
            return Ok(());
        }
        let reason = Diagnostic::note(format!("--function takes only tests that have {names}"));
        Err(Conclusion::Skipped(reason.said_once()))
    }

    pub fn executor<'d>(&'d self, draft: &'d Draft) -> Result<Executor<'d>> {
        let test = draft.test()?;
        Ok(Executor {
            driver: &self.session.driver,
            toolchain: &self.toolchain,
            path: &self.site.path,
            text: draft.text(),
            llc_names: &test.plan.llc_names,
            suite: test.script.answer.suite(),
            results: &self.results,
        })
    }

    /// Runs the sequences in parallel. After a failure, later ones are left out if they have not
    /// started; earlier ones never are, or the error would depend on timing.
    fn run(&self, draft: &Draft, sequences: &[Sequence]) -> Result<Vec<SequenceOutput>> {
        let (test, executor) = (draft.test()?, self.executor(draft)?);
        let first_failure = AtomicUsize::new(usize::MAX);
        let run_one = |(index, sequence): (usize, &Sequence)| {
            if index > first_failure.load(Relaxed) {
                return None;
            }
            let output = self.earlier_runs.recall_or_run(&executor, test, sequence);
            if output.halt.is_some() && !sequence.is_inactive() {
                first_failure.fetch_min(index, Relaxed);
            }
            Some(output)
        };
        let in_parallel = sequences.par_iter().with_max_len(1).enumerate();
        let mut outputs: Vec<SequenceOutput> = in_parallel.filter_map(run_one).collect();
        outputs.truncate(first_failure.into_inner().saturating_add(1));
        for (sequence, output) in sequences.iter().zip(&outputs) {
            self.note_command(|| executor.spell(&sequence.producer), output.route);
        }
        Ok(outputs)
    }

    /// What one FileCheck would read.
    pub fn input_of(&self, draft: &Draft, file_check: &FileCheck) -> Result<StepOutput> {
        let sequences = [Sequence::feeding(&[file_check])];
        let mut output = self.run(draft, &sequences)?.remove(0);
        if let Some((step, halt)) = output.halt {
            let error = self.explain(draft, halt, file_check);
            return Err(error.at(sequences[0].line_of(step)));
        }
        let input = output.steps.swap_remove(&file_check.position.step);
        Ok(input.unwrap_or_default())
    }

    /// The error for a halt on the way to this FileCheck.
    fn explain(&self, draft: &Draft, halt: Halt, file_check: &FileCheck) -> Diagnostic {
        match (halt, self.executor(draft)) {
            (Halt::Failed(failure), Ok(executor)) => failure.explain(&executor, file_check),
            (Halt::CannotRun(error), _) | (_, Err(error)) => error,
        }
    }

    /// Records a command for `-v`.
    pub fn note_command(&self, spell: impl FnOnce() -> String, route: Route) {
        if self.settings().shows_commands {
            lock(&self.commands).entry(spell()).or_insert(route);
        }
    }

    /// The commands that have run, as `-v` shows them.
    pub fn commands(&self) -> Vec<String> {
        let show = |(command, route): (&String, &Route)| match route {
            Route::Cached => format!("{command}  # cached"),
            Route::Forked => format!("{command}  # forked"),
            Route::Started => command.clone(),
        };
        lock(&self.commands).iter().map(show).collect()
    }

    /// An outcome that tells how the test was run.
    pub fn outcome(&self, conclusion: Conclusion) -> Outcome {
        let mut machine_warnings = Vec::from_iter(self.toolchain.mismatch.clone());
        if let Answer::Unusable(cause) = self.session.lit_config(self.site)
            && !self.settings().task.judges_first()
        {
            let message = format!("going on without lit's config, since {cause}");
            let help = "flags or variables that it gives llc are missing from these checks";
            machine_warnings.push(Diagnostic::note(message).help(help));
        }
        Outcome {
            machine_warnings,
            toolchain: Some(Arc::clone(&self.toolchain)),
            commands: self.commands(),
            ..self.site.outcome(conclusion)
        }
    }
}
