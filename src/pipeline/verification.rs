//! Judges the new text as lit would, and decides what a rejection means.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use regex::regex;

use super::outputs::Outputs;
use super::proposal::Verification;
use super::regenerate::Update;
use crate::driver::cache::{Input, cites_input_lines};
use crate::driver::execute::Executor;
use crate::driver::shared::Shared;
use crate::driver::verify::Checker;
use crate::lit::shell::Expect;
use crate::lit::substitute::TEST;
use crate::plan::file_check::FileCheck;
use crate::plan::flow::{Position, Producer};
use crate::plan::test::Test;
use crate::rewriter::table::Output;
use crate::support::diagnostic::{Diagnostic, Result, comma_list};
use crate::support::ids::LineId;

pub fn no_file_check() -> Diagnostic {
    Diagnostic::warning("cannot find FileCheck, so the new checks are not verified")
        .help("build FileCheck beside llc, or pass --no-verify")
}

/// The new text, put to the test.
struct Trial<'a> {
    update: &'a Update<'a>,
    new: &'a Test<'a>,
    /// Runs commands on the new text.
    executor: &'a Executor<'a>,
    checker: Checker<'a>,
    /// What each FileCheck read for the old text. A hidden line that cannot run has no entry.
    old_outputs: HashMap<Position, &'a Output>,
    /// Whether the two texts differ only in what LLVM's parsers skip.
    has_same_code: bool,
}

/// Whether a command that sees comments too, such as `sed` or `split-file`, reads the test.
pub fn reads_comments(producer: &Producer, test: &Test) -> bool {
    producer.commands().any(|command| {
        let is_compiler =
            test.plan.llc_names.contains(&command.program) || command.program == "opt";
        let mut words = command.arg_texts().chain(command.stdin.as_deref());
        !is_compiler && words.any(|word| word.contains(TEST))
    })
}

/// Whether one command reads the test from its standard input, so that no path reaches it.
fn is_plain(producer: &Producer) -> bool {
    let commands: Vec<_> = producer.commands().collect();
    matches!(commands[..], [only] if only.stdin.as_deref() == Some(TEST))
}

/// The output less what differs from run to run, or moves with the comments.
fn without_positions(output: &str) -> Cow<'_, str> {
    regex!(r"<stdin>:[0-9]+|0x[0-9a-f]{8,}|\r").replace_all(output, "")
}

fn damage(file_check: &FileCheck, details: Vec<String>) -> Diagnostic {
    let cause = "the update would change what llc reads, so the file is left as it was";
    Diagnostic::error(cause)
        .at(file_check.line)
        .details(details)
        .help("look for a RUN line or an IR string that takes check lines for its input")
}

impl Trial<'_> {
    /// What a FileCheck will read once the new text is written, if that may not be `old_output`.
    fn fresh_input(&self, file_check: &FileCheck, old_output: &str) -> Result<Option<Vec<u8>>> {
        let is_sure = self.has_same_code
            && !reads_comments(&file_check.producer, self.new)
            && !cites_input_lines(old_output.as_bytes(), self.executor.path);
        if is_sure {
            return Ok(None);
        }
        let produced = self
            .executor
            .produce(file_check)
            .map_err(|error| damage(file_check, [vec![error.message], error.details].concat()))?;
        let new_output = String::from_utf8_lossy(&produced.bytes);
        if is_plain(&file_check.producer)
            && without_positions(&new_output) != without_positions(old_output)
        {
            return Err(damage(file_check, Vec::new()));
        }
        Ok(Some(produced.bytes))
    }

    fn complaint(&self, file_check: &FileCheck, input: &[u8]) -> Result<Option<Diagnostic>> {
        self.checker
            .verify(file_check, input, &self.update.site.shown_path)
    }

    /// FileCheck's complaint about a run whose blocks we wrote.
    fn judge_managed(&self, file_check: &FileCheck, old: &Output) -> Result<Option<Diagnostic>> {
        // Such a line checks messages, as of an llc with assertions, and gets no block.
        let Update { session, site, .. } = self.update;
        let is_ruled_out = || session.ruled_out_by(site, self.new).is_some();
        if old.functions.is_empty() && (file_check.gate.is_some() || is_ruled_out()) {
            return Ok(None);
        }
        let old_input = old.text.as_bytes();
        let Some(input) = self.fresh_input(file_check, &old.text)? else {
            return self.complaint(file_check, old_input);
        };
        match self.complaint(file_check, &input)? {
            Some(complaint) if self.complaint(file_check, old_input)?.is_none() => {
                Err(damage(file_check, complaint.details))
            }
            complaint => Ok(complaint),
        }
    }

    /// Whether a FileCheck that is not ours reads our blocks all the same.
    fn follows_our_blocks(&self, file_check: &FileCheck) -> bool {
        let start = file_check.check_lines().start;
        file_check.gate.is_none()
            && file_check.check_file.is_some()
            && file_check.command.expect == Expect::Success
            && file_check
                .prefixes
                .iter()
                .any(|prefix| self.update.test.manages(prefix, start))
    }

    /// `None` if this FileCheck is not run. Otherwise its complaint, if it has one.
    fn judge(&self, file_check: &FileCheck) -> Option<Result<Option<Diagnostic>>> {
        if let Some(old) = self.old_outputs.get(&file_check.position) {
            return Some(self.judge_managed(file_check, old));
        }
        if !self.follows_our_blocks(file_check) {
            return None;
        }
        // Its tools may be missing here, which is for lit to say.
        let produced = self.executor.produce(file_check).ok()?;
        Some(self.complaint(file_check, &produced.bytes))
    }

    /// The first complaint, and the RUN lines that were run to get it.
    fn run(&self) -> Result<(Option<Diagnostic>, HashSet<LineId>)> {
        let file_checks: Vec<&FileCheck> = self.new.plan.file_checks().collect();
        let verdicts: Vec<_> = file_checks
            .par_iter()
            .with_max_len(1)
            .map(|file_check| self.judge(file_check))
            .collect();
        let mut first_complaint = None;
        let mut judged = HashSet::new();
        for (file_check, verdict) in file_checks.into_iter().zip(verdicts) {
            let Some(complaint) = verdict.transpose()? else {
                continue;
            };
            first_complaint = first_complaint.or(complaint);
            judged.insert(file_check.line);
            judged.extend(&file_check.step_lines);
        }
        Ok((first_complaint, judged))
    }

    /// Whether FileCheck accepts the old text on every line that we took over.
    fn old_text_passes(&self) -> Result<bool> {
        let Update {
            executor,
            test,
            site,
            ..
        } = self.update;
        let Some(checker) = Checker::new(executor, test.source.bytes)? else {
            return Ok(false);
        };
        for file_check in test.plan.runs.iter().map(|run| &run.file_check) {
            let Some(output) = self.old_outputs.get(&file_check.position) else {
                continue;
            };
            if checker
                .verify(file_check, output.text.as_bytes(), &site.shown_path)?
                .is_some()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Names the RUN lines that lit will run, and that verifying did not.
fn unjudged_lines(old: &Test, new: &Test, judged: &HashSet<LineId>) -> Option<Diagnostic> {
    let run_lines = old.script.run_lines.iter().zip(&new.script.run_lines);
    let left = run_lines.filter(|(_, line)| {
        line.gate.is_none() && !line.pipelines.is_empty() && !judged.contains(&line.lines.start)
    });
    let lines: Vec<LineId> = left.map(|(old_line, _)| old_line.lines.start).collect();
    let first = *lines.first()?;
    let numbers = comma_list(lines.iter().map(|line| line.number()));
    let which = if lines.len() == 1 {
        "line at line"
    } else {
        "lines at lines"
    };
    let message = format!("the RUN {which} {numbers} got no checks from this tool and did not run");
    Some(Diagnostic::note(message).at(first))
}

/// Whether the user asked for a change that no codegen change forces, and that can wait.
fn is_optional(update: &Update, new: &Test) -> bool {
    let requested = &update.settings().requested;
    let scrubs = new.options.scrub_labels || new.options.scrub_registers;
    requested.converts || (scrubs && requested.scrub_choices.turns_any_on())
}

fn keeps_hand_written_checks(new: &Test) -> bool {
    let kept = new
        .source
        .all()
        .iter()
        .filter(|&line| !new.regenerates(line));
    kept.filter_map(|line| new.managed_check(line))
        .any(|check| !check.is_stub())
}

/// What becomes of a text that FileCheck rejects: an error if it is better not written.
fn weigh(trial: &Trial, complaint: Diagnostic) -> Result<Verification> {
    let refusal = |reason: &str, help: &str| {
        let message = format!("{}; {reason}", complaint.message);
        Diagnostic {
            message,
            line: None,
            ..complaint.clone()
        }
        .help(help)
    };
    if is_optional(trial.update, trial.new) {
        let help =
            "the line numbers above are those of the new text, which `--diff --no-verify` shows";
        return Err(refusal("the file is left as it was", help));
    }
    if !trial.update.test.ownership.is_ours() && trial.old_text_passes()? {
        let help = "--convert replaces its hand-written checks with generated ones";
        return Err(refusal(
            "the old checks pass, so the file is left as it was",
            help,
        ));
    }
    if keeps_hand_written_checks(trial.new) {
        let help = "--mend also repairs the hand-written checks outside the functions";
        return Ok(Verification::Rejected(complaint.help(help)));
    }
    Ok(Verification::Rejected(complaint))
}

/// An error if the new text fails and is better not written.
pub fn run(update: &Update, new: &Test, outputs: &Outputs) -> Result<Verification> {
    let old = update.test;
    if !update.settings().verifies || update.session.expects_failure(update.site, old) {
        return Ok(Verification::NotNeeded);
    }
    let input = Input::new(new.source.bytes);
    let executor = Executor {
        bytes: &input,
        is_on_disk: false,
        shared: Shared::default(),
        ..update.executor
    };
    let Some(checker) = Checker::new(&executor, new.source.bytes)? else {
        return Ok(Verification::NoFileCheck);
    };
    // The new text may have more managed runs, but each command stands where it stood.
    let mut old_outputs = HashMap::new();
    for (id, output) in outputs.by_run().into_iter_enumerated() {
        if !outputs.frozen.contains(&id) {
            old_outputs.insert(old.plan.runs[id].file_check.position, output);
        }
    }
    let old_digest = update.executor.bytes.digest(old.source.is_mir);
    let has_same_code = old_digest.is_some() && old_digest == input.digest(old.source.is_mir);
    let trial = Trial {
        update,
        new,
        executor: &executor,
        checker,
        old_outputs,
        has_same_code,
    };
    match trial.run()? {
        (Some(complaint), _) => weigh(&trial, complaint),
        (None, judged) => Ok(Verification::Passed(unjudged_lines(old, new, &judged))),
    }
}
