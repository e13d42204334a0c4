//! Runs one llc command with both compilers, and says why if their code cannot be compared.

use std::collections::HashSet;

use crate::driver::failure;
use crate::driver::shell::StepOutput;
use crate::pipeline::draft::Draft;
use crate::pipeline::runner::{Runner, lacks_target};
use crate::plan::file_check::FileCheck;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::review::outputs::{self, Compiled, Differing};
use crate::scrubber::filters::Filters;
use crate::scrubber::{Context, line};
use crate::support::diagnostic::{Diagnostic, Result, Severity};
use crate::testfile::options::Options;

const NOT_COMPARED: &str = "this RUN line is not compared";

pub struct Compilers<'a> {
    pub draft: &'a Draft<'a>,
    pub test: &'a Test<'a>,
    pub old: &'a Runner<'a>,
    pub new: &'a Runner<'a>,
}

/// A command's failure as the reason to leave its RUN line out.
fn left_out(severity: Severity, circumstance: &str, failure: Diagnostic) -> Diagnostic {
    Diagnostic {
        severity,
        message: format!("{NOT_COMPARED}: {circumstance}, {}", failure.message),
        ..failure
    }
}

/// The lines in which llc says that it goes on without a processor, feature or ABI.
fn ignored_requests(produced: &StepOutput) -> Vec<String> {
    let messages = produced.messages.iter();
    let lines = messages.flat_map(|message| bstr::ByteSlice::lines(&message.text[..]));
    let mut ignored: Vec<String> = lines
        .map(failure::excerpt)
        .filter(|line| failure::is_ignored_request(line))
        .collect();
    ignored.sort();
    ignored.dedup();
    ignored
}

/// An llc that does not know the processor compiles for another, which would pass for a change.
fn ensure_same_request(old: &StepOutput, new: &StepOutput, run: &ManagedRun) -> Result<()> {
    let (by_old, by_new) = (ignored_requests(old), ignored_requests(new));
    if by_old.len() <= by_new.len() {
        return Ok(());
    }
    let message = format!("{NOT_COMPARED}: the old llc ignores a part of it");
    Err(Diagnostic::warning(message).at(run.line()).details(by_old))
}

impl<'a> Compilers<'a> {
    /// The old compiler for 0 and the new for 1, with the commands that it runs for a FileCheck.
    pub fn side(&self, side: usize, file_check: &FileCheck) -> (&'a Runner<'a>, FileCheck) {
        match side {
            0 => (self.old, self.with_lent_tools(file_check)),
            _ => (self.new, file_check.clone()),
        }
    }

    /// The functions whose code differs. Only a message that is an error fails the test.
    pub fn differences(&self, run: &ManagedRun) -> Result<Vec<Differing>> {
        let for_old = self.with_lent_tools(&run.file_check);
        let (old, new) = rayon::join(
            || self.old.input_of(self.draft, &for_old),
            || self.new.input_of(self.draft, &run.file_check),
        );
        match (old, new) {
            (Ok(old), Ok(new)) => self.compare(old, new, run),
            (Err(failure), Ok(_)) => Err(left_out(Severity::Warning, "with the old llc", failure)),
            (old, Err(failure)) => Err(self.judge_failure(failure, old.is_ok(), run)),
        }
    }

    /// An old llc is often a lone copy. It borrows the tools that it lacks from the new one.
    fn with_lent_tools(&self, file_check: &FileCheck) -> FileCheck {
        let mut file_check = file_check.clone();
        let steps = file_check.producer.steps.iter_mut();
        for command in steps.flat_map(|step| &mut step.commands) {
            let name = &command.program;
            // Some systems have a program `cd`, which could not do the shell's job.
            if name != "cd"
                && !self.test.plan.llc_names.contains(name)
                && self.old.toolchain.beside_llc(name).is_none()
                && let Some(lent) = self.new.toolchain.beside_llc(name)
                && let Some(path) = lent.to_str()
            {
                command.program = path.to_owned();
            }
        }
        file_check
    }

    /// The new llc's failure is an error only where the old one shows that the command can work.
    fn judge_failure(&self, failure: Diagnostic, old_works: bool, run: &ManagedRun) -> Diagnostic {
        let failure = self.test.script.with_unknown_substitutions(failure);
        let ruled_out = self.new.session.ruled_out_by(self.new.site, self.test);
        if let Some(condition) = ruled_out.or(run.file_check.gate.clone()) {
            let circumstance = format!("as `{condition}` rules the new llc out");
            left_out(Severity::Note, &circumstance, failure)
        } else if old_works && lacks_target(&failure.details) {
            left_out(
                Severity::Warning,
                "as the new llc lacks the target",
                failure,
            )
        } else if old_works {
            let message = format!("{} with the new llc, but not with the old", failure.message);
            Diagnostic { message, ..failure }
        } else if self.new.session.expects_failure(self.new.site, self.test) {
            left_out(Severity::Note, "as `XFAIL:` expects", failure)
        } else {
            left_out(Severity::Warning, "with both compilers", failure)
        }
    }

    fn compare(
        &self,
        old: StepOutput,
        new: StepOutput,
        run: &ManagedRun,
    ) -> Result<Vec<Differing>> {
        ensure_same_request(&old, &new, run)?;
        let (old, new) = (self.read(old, run)?, self.read(new, run)?);
        if old.is_empty() && new.is_empty() {
            let message = format!("{NOT_COMPARED}: its output has no function");
            return Err(Diagnostic::note(message).at(run.line()));
        }
        Ok(outputs::differing(old, new))
    }

    /// Both outputs are read alike, and whole: the note's filters and wildcards serve FileCheck.
    fn read(&self, produced: StepOutput, run: &ManagedRun) -> Result<Compiled> {
        let functions = self.test.outline.functions.iter();
        let in_input = functions.filter(|function| run.input_lines.contains(function.header));
        let context = Context {
            options: &Options {
                no_x86_scrub_sp: true,
                no_x86_scrub_mem_shuffle: true,
                ..Options::default()
            },
            filters: &Filters::default(),
            release: self.new.toolchain.release(),
            catalog: self.new.site.config.catalog(),
            functions: &in_input.map(|it| (it.name.as_str(), it)).collect(),
            prefixes: &HashSet::new(),
            triple: run.triple.as_deref().unwrap_or_default(),
            has_other_style: false,
            is_mir_file: self.test.source.is_mir,
        };
        let output = line::with_line_feeds(String::from_utf8_lossy(&produced.bytes).into_owned());
        let scrubbed = run.style.scrub(&output, &context);
        let functions = scrubbed.map_err(|error| error.at(run.line()))?;
        Ok(Compiled::new(
            &output,
            functions,
            run,
            &self.new.site.config,
        ))
    }
}
