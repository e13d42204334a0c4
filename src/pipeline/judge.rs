//! Says whether lit would pass a test: every RUN line, with `REQUIRES:` and `XFAIL:`.
//!
//! Our driver runs the lines, with its cache and its fork server. The real lit is asked only where
//! that cannot run a line, or may see a failure that the suite's environment would not have.

use std::collections::HashMap;

use rayon::prelude::*;

use super::verdict::Leftover;
use super::verification::reads_comments;
use super::{Session, Site, Text, causes};
use crate::driver::cache::{Input, cites_input_lines};
use crate::driver::execute::Executor;
use crate::driver::play::Played;
use crate::driver::shared::Shared;
use crate::driver::shell::Halt;
use crate::driver::verify::Checker;
use crate::plan::file_check::FileCheck;
use crate::plan::flow::Position;
use crate::plan::full_script::{self, Part};
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};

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

impl Verdict {
    pub fn passes(&self) -> Option<bool> {
        match self {
            Verdict::Passes => Some(true),
            Verdict::ChecksFail(_) | Verdict::Broken(_) => Some(false),
            Verdict::Unsupported(_) | Verdict::Unknown(_) => None,
        }
    }

    /// What is left for a person, given that the test does not pass.
    pub fn into_leftover(self) -> Leftover {
        match self {
            Verdict::ChecksFail(left) | Verdict::Broken(left) | Verdict::Unknown(left) => left,
            Verdict::Passes | Verdict::Unsupported(_) => causes::not_judged(Diagnostic::error(
                "lit no longer runs the test once it is mended",
            )),
        }
    }
}

/// One FileCheck, with what it read and what it made of that.
pub struct Checked {
    pub position: Position,
    pub input: Vec<u8>,
    pub complaint: Option<Diagnostic>,
}

pub struct Trial {
    pub verdict: Verdict,
    pub checked: Vec<Checked>,
    /// For `-v`.
    pub commands: Vec<String>,
    /// The digest of the test's code, if a text with the same one gives the same inputs.
    inputs_rest_on: Option<blake3::Hash>,
}

impl Trial {
    pub fn without_running(verdict: Verdict) -> Self {
        Trial {
            verdict,
            checked: Vec::new(),
            commands: Vec::new(),
            inputs_rest_on: None,
        }
    }
}

/// Judges the versions of one test.
pub struct Judge<'a> {
    pub session: &'a Session,
    pub site: &'a Site,
}

/// Whether a RUN line is one that only lit's shell, or bash, can run.
fn needs_a_real_shell(test: &Test) -> bool {
    let has_bash = test
        .script
        .answer
        .suite()
        .is_some_and(|suite| suite.external_shell);
    let mut lines = test
        .script
        .run_lines
        .iter()
        .filter(|line| line.gate.is_none());
    lines.any(|line| {
        line.unreadable.is_some() || (has_bash && line.written.contains(['$', '`', '~']))
    })
}

impl Judge<'_> {
    /// The real lit's verdict; `None` if there is no lit, or no suite.
    pub fn ask_lit(&self, text: Text) -> Option<Verdict> {
        let run = self.session.run_under_lit(self.site, text)?;
        Some(match run.code.as_str() {
            "PASS" | "FLAKYPASS" | "XFAIL" => Verdict::Passes,
            "UNSUPPORTED" => Verdict::Unsupported("lit does not support it here".to_owned()),
            "XPASS" => Verdict::Broken(causes::unexpected_pass()),
            _ => Verdict::ChecksFail(causes::under_lit(&run.code, &run.output)),
        })
    }

    /// Has the real FileCheck judge each input.
    fn check(
        &self,
        executor: &Executor,
        test: &Test,
        inputs: Vec<(Position, Vec<u8>)>,
    ) -> Result<Vec<Checked>> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let Some(checker) = Checker::new(executor, test.source.bytes)? else {
            return Err(Diagnostic::error("cannot find FileCheck").help("build it beside llc"));
        };
        let by_position: HashMap<Position, &FileCheck> = test
            .plan
            .file_checks()
            .map(|check| (check.position, check))
            .collect();
        let check = |(position, input): (Position, Vec<u8>)| {
            let complaint =
                checker.verify(by_position[&position], &input, &self.site.shown_path)?;
            Ok(Checked {
                position,
                input,
                complaint,
            })
        };
        inputs.into_par_iter().with_max_len(1).map(check).collect()
    }

    /// What our own run says, before `XFAIL:` has its say.
    fn weigh(&self, test: &Test, halt: Option<&Halt>, checked: &[Checked]) -> Verdict {
        match halt {
            Some(Halt::Failed(line, failure)) => {
                Verdict::Broken(causes::of_command(failure, *line))
            }
            Some(Halt::CannotRun(error)) => {
                let error = test.script.with_unknown_substitutions(error.clone());
                Verdict::Unknown(causes::not_judged(error))
            }
            None if test.script.run_lines.is_empty() => Verdict::Broken(causes::no_run_line()),
            None => match checked
                .iter()
                .find_map(|checked| checked.complaint.as_ref())
            {
                Some(complaint) => Verdict::ChecksFail(causes::of_complaint(complaint)),
                None => Verdict::Passes,
            },
        }
    }

    /// The verdict once `XFAIL:` and, where it is needed, the real lit have had their say.
    fn conclude(&self, test: &Test, text: Text, own: Verdict, halt: Option<&Halt>) -> Verdict {
        let needs_shell = needs_a_real_shell(test);
        let is_doubtful = match halt {
            Some(Halt::Failed(_, failure)) => !test.plan.llc_names.contains(&failure.program),
            Some(Halt::CannotRun(_)) => true,
            None => false,
        };
        if needs_shell || is_doubtful {
            match (self.ask_lit(text), &own) {
                // We can tell the cause better than lit's log does.
                (Some(Verdict::ChecksFail(_)), Verdict::ChecksFail(_)) => return own,
                (Some(Verdict::ChecksFail(_)), Verdict::Broken(_)) if !needs_shell => return own,
                (Some(verdict), _) => return verdict,
                (None, Verdict::Passes) => return Verdict::Unknown(causes::needs_lit(test)),
                (None, _) => {}
            }
        }
        if !self.session.expects_failure(self.site, test) {
            return own;
        }
        match own {
            Verdict::Passes => Verdict::Broken(causes::unexpected_pass()),
            Verdict::ChecksFail(_) | Verdict::Broken(_) => Verdict::Passes,
            undecided => undecided,
        }
    }

    /// Whether other comments in the test would change nothing but what the FileChecks make of it.
    fn is_blind_to_comments(&self, test: &Test, parts: &[Part], checked: &[Checked]) -> bool {
        !parts
            .iter()
            .any(|part| reads_comments(&part.producer, test))
            && !checked
                .iter()
                .any(|checked| cites_input_lines(&checked.input, &self.site.path))
    }

    /// Judges a text. After an edit of its checks, the `earlier` trial saves running llc again.
    pub fn run(&self, test: &Test, text: Text, earlier: Option<&Trial>) -> Result<Trial> {
        if let Some(condition) = self.session.ruled_out_by(self.site, test) {
            let reason = format!("`{condition}` keeps lit from running it");
            return Ok(Trial::without_running(Verdict::Unsupported(reason)));
        }
        let executor = Executor {
            driver: &self.session.driver,
            toolchain: &self.session.toolchain(self.site),
            path: &self.site.path,
            bytes: &Input::new(text.bytes),
            is_on_disk: text.is_on_disk,
            llc_names: &test.plan.llc_names,
            shared: Shared::default(),
        };
        executor.toolchain.llc.clone()?;
        let parts = full_script::parts(test);
        let code = executor.bytes.digest(test.source.is_mir);
        let played: Vec<Played> =
            match earlier.filter(|trial| code.is_some() && trial.inputs_rest_on == code) {
                Some(trial) => {
                    let inputs = trial
                        .checked
                        .iter()
                        .map(|old| (old.position, old.input.clone()));
                    vec![Played {
                        inputs: inputs.collect(),
                        ..Played::default()
                    }]
                }
                None => parts
                    .par_iter()
                    .with_max_len(1)
                    .map(|part| executor.play(part))
                    .collect(),
            };

        let mut inputs = Vec::new();
        let mut remarks = Vec::new();
        let mut halt = None;
        for part in played {
            inputs.extend(part.inputs);
            remarks.extend(part.remarks);
            halt = halt.or(part.halt);
        }
        let checked = self.check(&executor, test, inputs)?;
        let own = self.weigh(test, halt.as_ref(), &checked);
        let verdict = match self.conclude(test, text, own, halt.as_ref()) {
            Verdict::ChecksFail(left) => match causes::ignored_request(test, &remarks, &checked) {
                Some(ignored) => Verdict::Broken(ignored),
                None => Verdict::ChecksFail(left),
            },
            verdict => verdict,
        };
        let shown = parts
            .iter()
            .filter(|_| self.session.settings.shows_commands);
        let can_reuse = halt.is_none() && self.is_blind_to_comments(test, &parts, &checked);
        Ok(Trial {
            verdict,
            commands: shown.map(|part| executor.spell(&part.producer)).collect(),
            inputs_rest_on: code.filter(|_| can_reuse),
            checked,
        })
    }
}
