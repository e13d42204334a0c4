//! Says whether lit would pass a draft.
//!
//! A test with only plain forms is run by our driver, with its cache and its fork server. The real
//! lit judges all others.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::Runner;
use super::ignored_requests::SEARCHED_LINES;
use crate::driver::failure::excerpt;
use crate::driver::shell::{Halt, ToolMessage};
use crate::driver::tools::is_llvm_tool;
use crate::driver::verify::Checker;
use crate::lit::shell::Expect;
use crate::lit::suite::Answer;
use crate::pipeline::Text;
use crate::pipeline::draft::Draft;
use crate::pipeline::leftover::{self, Leftover};
use crate::plan::file_check::FileCheck;
use crate::plan::flow::Position;
use crate::plan::plain_commands::has_only_plain_forms;
use crate::plan::sequence::{self, Sequence};
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;

/// Which RUN lines are judged.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// Those that read the blocks which an update of this version of the test writes.
    ManagedIn(&'a Test<'a>),
    /// All that lit runs, with `REQUIRES:` and `XFAIL:`.
    All,
}

#[derive(Clone)]
pub enum Verdict {
    Passes,
    /// Some checks do not match, and nothing else is known to be wrong.
    ChecksFail(Leftover),
    /// No change to the checks could help.
    Broken(Leftover),
    /// lit would not run the test, for this reason.
    Unsupported(String),
    /// Neither our driver nor a lit can run it.
    Unknown(Leftover),
}

/// A verdict with its evidence.
pub struct Judgement {
    pub verdict: Verdict,
    pub checked: Vec<Checked>,
}

/// One FileCheck, with what it read and what it made of that.
pub struct Checked {
    pub position: Position,
    pub input: Arc<[u8]>,
    pub complaint: Option<Diagnostic>,
}

impl Verdict {
    pub fn passes(&self) -> Option<bool> {
        match self {
            Verdict::Passes => Some(true),
            Verdict::ChecksFail(_) | Verdict::Broken(_) => Some(false),
            Verdict::Unsupported(_) | Verdict::Unknown(_) => None,
        }
    }

    /// What is left for a person, given that the test does not pass.
    pub fn leftover(&self) -> Leftover {
        match self {
            Verdict::ChecksFail(left) | Verdict::Broken(left) | Verdict::Unknown(left) => {
                left.clone()
            }
            Verdict::Passes | Verdict::Unsupported(_) => leftover::not_judged(Diagnostic::error(
                "lit no longer runs the test once it is mended",
            )),
        }
    }
}

impl Judgement {
    fn without_running(verdict: Verdict) -> Self {
        Judgement {
            verdict,
            checked: Vec::new(),
        }
    }

    pub fn has_failing_checks(&self) -> bool {
        matches!(self.verdict, Verdict::ChecksFail(_))
    }

    pub fn fails(&self, file_check: &FileCheck) -> bool {
        let mut failing = self.checked.iter().filter(|it| it.complaint.is_some());
        failing.any(|checked| checked.position == file_check.position)
    }

    /// The first lines that each failing FileCheck has read. llc's complaints come before its code.
    pub fn start_of_failing_inputs(&self) -> Vec<String> {
        let failing = self.checked.iter().filter(|it| it.complaint.is_some());
        let lines = failing.flat_map(|it| it.input.lines().take(SEARCHED_LINES));
        lines.map(excerpt).collect()
    }

    pub fn complaints(&self) -> impl Iterator<Item = &Diagnostic> {
        self.checked.iter().filter_map(|it| it.complaint.as_ref())
    }
}

/// What the commands gave, before any FileCheck ran.
#[derive(Default)]
pub(super) struct Inputs<'a> {
    pub of_file_checks: Vec<(&'a FileCheck, Arc<[u8]>)>,
    pub messages: Vec<(LineId, ToolMessage)>,
    halt: Option<(LineId, Halt)>,
}

/// What our own run says, before `XFAIL:` has its say.
fn weigh(test: &Test, halt: Option<&(LineId, Halt)>, checked: &[Checked]) -> Verdict {
    let complaint = checked.iter().find_map(|it| it.complaint.as_ref());
    match (halt, complaint) {
        (Some((line, Halt::Failed(failure))), _) => {
            Verdict::Broken(leftover::of_command(failure, *line))
        }
        (Some((line, Halt::CannotRun(error))), _) => {
            let error = error.clone().at(*line);
            Verdict::Unknown(leftover::not_judged(
                test.script.with_unknown_substitutions(error),
            ))
        }
        _ if test.script.run_lines.is_empty() => Verdict::Broken(leftover::no_run_line()),
        (None, Some(complaint)) => Verdict::ChecksFail(leftover::of_complaint(complaint)),
        (None, None) => Verdict::Passes,
    }
}

impl Runner<'_> {
    pub fn judge(&self, draft: &Draft, reach: Reach) -> Result<Arc<Judgement>> {
        match reach {
            Reach::ManagedIn(old) => self.judge_managed(draft, old).map(Arc::new),
            Reach::All => {
                let judge = || self.judge_all(draft).map(Arc::new);
                draft.judgement.get_or_init(judge).clone()
            }
        }
    }

    fn judge_all(&self, draft: &Draft) -> Result<Judgement> {
        if let Answer::Unusable(cause) = self.session.lit_config(self.site) {
            let left = leftover::without_lit_config(&cause);
            return Ok(Judgement::without_running(Verdict::Unknown(left)));
        }
        let test = match draft.test() {
            Ok(test) => test,
            // What we cannot read, such as another script's options, need not trouble lit.
            Err(error) => {
                return match self.ask_lit(draft) {
                    verdict @ (Verdict::Passes | Verdict::Unsupported(_)) => {
                        Ok(Judgement::without_running(verdict))
                    }
                    _ => Err(error),
                };
            }
        };
        let is_plain = has_only_plain_forms(test, is_llvm_tool);
        let ruled_out_by = self.session.ruled_out_by(self.site, test);
        if let Some(condition) = ruled_out_by.as_ref().filter(|_| is_plain) {
            let reason = format!("`{condition}` keeps lit from running it");
            return Ok(Judgement::without_running(Verdict::Unsupported(reason)));
        }
        self.toolchain.llc.clone()?;
        if let Some(error) = self.missing_tool(test).filter(|_| ruled_out_by.is_none()) {
            let left = leftover::not_judged(error);
            return Ok(Judgement::without_running(Verdict::Unknown(left)));
        }
        if is_plain {
            let own = self.judge_by_driver(draft, test)?;
            // lit may find a file or program that we do not, or else knows what to make of that.
            if !matches!(own.verdict, Verdict::Unknown(_)) {
                return Ok(self.with_xfail(test, own));
            }
        }
        let verdict = self.ask_lit(draft);
        if !matches!(verdict, Verdict::ChecksFail(_)) {
            return Ok(Judgement::without_running(verdict));
        }
        // A repair needs what each FileCheck read, and our driver words the cause better too.
        let own = self.judge_by_driver(draft, test)?;
        Ok(match own.verdict {
            Verdict::Passes | Verdict::Unknown(_) => Judgement { verdict, ..own },
            _ => own,
        })
    }

    fn judge_by_driver(&self, draft: &Draft, test: &Test) -> Result<Judgement> {
        let inputs = self.inputs(draft, &sequence::for_whole_script(test))?;
        let checked = self.check(draft, &inputs)?;
        let verdict = weigh(test, inputs.halt.as_ref(), &checked);
        Ok(Judgement { verdict, checked })
    }

    /// The error for a tool of LLVM's that the test runs, and that does not come with this llc.
    fn missing_tool(&self, test: &Test) -> Option<Diagnostic> {
        let run_lines = test.script.run_lines.iter().filter(|it| it.gate.is_none());
        let pipelines = run_lines.flat_map(|line| &line.pipelines);
        let commands = pipelines.flat_map(|pipeline| &pipeline.commands);
        commands
            .map(|command| &command.program)
            .find_map(|program| {
                // The suite gives a tool its path in the build, even if it has not been built.
                let path = Path::new(program);
                let name = path.file_name()?.to_str().filter(|it| is_llvm_tool(it))?;
                if path.is_absolute() {
                    let error = Diagnostic::error(format!("the suite's `{program}` is not built"));
                    return (!path.exists()).then(|| error.help(format!("build it: ninja {name}")));
                }
                let counts_as_llc = test.plan.llc_names.contains(name);
                let found = (name == program).then(|| self.toolchain.program(name, counts_as_llc));
                found?.err()
            })
    }

    fn judge_managed(&self, draft: &Draft, old: &Test) -> Result<Judgement> {
        let test = draft.test()?;
        let managed = old.plan.runs.iter().map(|run| run.file_check.position);
        let managed: HashSet<Position> = managed.collect();
        let (mut ours, mut others): (Vec<&FileCheck>, Vec<&FileCheck>) = test
            .plan
            .file_checks()
            .partition(|check| managed.contains(&check.position));

        // A line without blocks may check messages, as of an llc with assertions.
        let with_blocks: HashSet<&str> = test.blocks.iter().map(|it| &*it.prefix).collect();
        ours.retain(|check| {
            check.prefixes.iter().any(|it| with_blocks.contains(&**it))
                || (check.gate.is_none() && self.session.ruled_out_by(self.site, test).is_none())
        });
        ours.sort_by_key(|check| check.position);
        let mut inputs = self.inputs(draft, &sequence::for_file_checks(&ours))?;

        others.retain(|check| reads_blocks_of(old, check));
        for file_check in others {
            // Its tools may be missing here, which is for lit to say.
            if let Ok(input) = self.input_of(draft, file_check) {
                inputs.of_file_checks.push((file_check, input.bytes));
            }
        }
        let checked = self.check(draft, &inputs)?;
        let verdict = weigh(test, inputs.halt.as_ref(), &checked);
        Ok(Judgement { verdict, checked })
    }

    pub(super) fn inputs<'t>(
        &self,
        draft: &Draft,
        sequences: &[Sequence<'t>],
    ) -> Result<Inputs<'t>> {
        let mut inputs = Inputs::default();
        for (sequence, mut output) in sequences.iter().zip(self.run(draft, sequences)?) {
            for place in &sequence.places {
                let Some(step) = output.steps.swap_remove(&place.id) else {
                    continue;
                };
                let messages = step.messages.into_iter();
                inputs.messages.extend(messages.map(|it| (place.line, it)));
                let input = place.file_check.map(|check| (check, step.bytes));
                inputs.of_file_checks.extend(input);
            }
            if let Some((step, halt)) = output.halt.filter(|_| !sequence.is_inactive()) {
                inputs.halt = Some((sequence.line_of(step), halt));
            }
        }
        Ok(inputs)
    }

    /// Has the real FileCheck judge each input.
    fn check(&self, draft: &Draft, inputs: &Inputs) -> Result<Vec<Checked>> {
        if inputs.of_file_checks.is_empty() {
            return Ok(Vec::new());
        }
        let executor = self.executor(draft)?;
        let Some(checker) = Checker::new(&executor) else {
            return Err(Diagnostic::error("cannot find FileCheck").help("build it beside llc"));
        };
        let check = |(file_check, input): &(&FileCheck, Arc<[u8]>)| {
            Ok(Checked {
                position: file_check.position,
                input: Arc::clone(input),
                complaint: checker.verify(file_check, input, &self.site.shown_path)?,
            })
        };
        let in_parallel = inputs.of_file_checks.par_iter().with_max_len(1);
        in_parallel.map(check).collect()
    }

    fn ask_lit(&self, draft: &Draft) -> Verdict {
        let text = Text {
            bytes: draft.bytes,
            is_on_disk: draft.text().copy.is_none(),
        };
        let run = match self.session.run_under_lit(self.site, text) {
            Ok(run) => run,
            Err(cause) => return Verdict::Unknown(leftover::needs_lit(&cause)),
        };
        match run.code.as_str() {
            "PASS" | "XFAIL" => Verdict::Passes,
            "UNSUPPORTED" => Verdict::Unsupported(format!("lit says: {}", run.output.trim())),
            "XPASS" => Verdict::Broken(leftover::unexpected_pass()),
            _ => Verdict::ChecksFail(leftover::under_lit(&run.code, &run.output)),
        }
    }

    fn with_xfail(&self, test: &Test, own: Judgement) -> Judgement {
        if !self.session.expects_failure(self.site, test) || test.script.run_lines.is_empty() {
            return own;
        }
        let verdict = match own.verdict {
            Verdict::Passes => Verdict::Broken(leftover::unexpected_pass()),
            _ => Verdict::Passes,
        };
        Judgement { verdict, ..own }
    }
}

/// Whether a FileCheck that is not ours reads the blocks that an update writes all the same.
fn reads_blocks_of(test: &Test, file_check: &FileCheck) -> bool {
    let start = file_check.check_lines().start;
    file_check.gate.is_none()
        && file_check.check_file.is_some()
        && file_check.command.expect == Expect::Success
        && file_check
            .prefixes
            .iter()
            .any(|prefix| test.manages(prefix, start))
}
