//! The middle of the pipeline: parse, run, scrub, rewrite, verify.

use std::collections::HashMap;

use rayon::prelude::*;

use super::inspect::inspect;
use super::outcome::Outcome;
use super::verdict::Verdict;
use super::{Session, Site, outputs};
use crate::driver::cache::Input;
use crate::driver::execute::Executor;
use crate::driver::verify::Checker;
use crate::plan::test::{Requested, Test};
use crate::rewriter::losses::LossPolicy;
use crate::rewriter::table::{Output, Table};
use crate::support::diagnostic::{Diagnostic, Result, Severity};
use crate::testfile::conflicts::{self, Disputed};
use crate::testfile::edit::Edit;
use crate::{prefixes, review, rewriter};

/// A test's content.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub is_on_disk: bool,
    /// Prefixes that a merge took off the RUN lines, and whose blocks are to go.
    pub retired: &'a [String],
}

impl Session {
    /// The test's fresh text. Messages go to `outcome`, with the line numbers of the given text.
    pub fn regenerate(&self, site: &Site, text: Text, outcome: &mut Outcome) -> Result<Vec<u8>> {
        let Some(resolved) = conflicts::resolve(text.bytes)? else {
            return self.regenerate_resolved(site, text, &[], outcome);
        };
        let text = Text {
            bytes: &resolved.bytes,
            is_on_disk: false,
            ..text
        };
        let mut result = self.regenerate_resolved(site, text, &resolved.disputed, outcome);
        let warnings = outcome
            .messages
            .iter_mut()
            .filter(|message| message.severity != Severity::Error);
        for message in warnings.chain(result.as_mut().err()) {
            message.line = message
                .line
                .map(|line| resolved.line_numbers.get(line - 1).copied().unwrap_or(line));
        }
        result
    }

    fn regenerate_resolved(
        &self,
        site: &Site,
        text: Text,
        disputed: &[Disputed],
        outcome: &mut Outcome,
    ) -> Result<Vec<u8>> {
        let (settings, toolchain) = (&self.settings, self.toolchain(site));
        outcome.toolchain = Some(toolchain.clone());
        outcome.shared_warnings.extend(toolchain.mismatch.clone());
        let release = settings.release.unwrap_or(toolchain.release());
        let features = toolchain.features(&site.config);
        let mut test = Test::parse(
            &site.path,
            text.bytes,
            &settings.requested,
            &site.config,
            &features,
        )?;
        test.options.version.get_or_insert(release.format_version());
        text.retired.iter().for_each(|prefix| test.retire(prefix));
        outcome.messages = inspect(&test, &toolchain, settings.is_alone, disputed)?;

        let executor = Executor {
            driver: &self.driver,
            toolchain: &toolchain,
            path: &site.path,
            bytes: &Input::new(text.bytes),
            is_on_disk: text.is_on_disk,
            is_llc: &|program| test.llc_names.iter().any(|name| name == program),
        };
        let printed = outputs::produce(self, site, &test, &executor, outcome)?;
        let is_merging = !disputed.is_empty() || !text.retired.is_empty();
        let verdict = if is_merging {
            None
        } else {
            Verdict::of(self, site, &toolchain, &features, text.bytes, &printed)
        };
        if let Some(warnings) = verdict.as_ref().and_then(Verdict::recall) {
            outcome.messages.extend(warnings);
            return self
                .enforce_strictness(outcome)
                .map(|()| text.bytes.to_vec());
        }

        let outputs = printed.scrub(site, &test, &toolchain, release)?;
        let table = Table::new(&test, outputs.by_run());
        outputs::ensure_functions(&test, &table.outputs, &executor)?;

        let mut edit = Edit::new(&test.source);
        let lists = prefixes::revise(
            &settings.prefixes,
            &test,
            &table,
            &executor,
            &mut edit,
            outcome,
        )?;
        let hidden_checks = disputed
            .iter()
            .map(|check| (check.index, check.prefix.clone()))
            .collect();
        let earlier = LossPolicy {
            hidden_checks,
            allows_loss: settings.allows_loss,
            has_tried_repair: settings.prefixes.edits_run_lines(),
        };
        let rewritten = rewriter::rewrite(&test, &table, &lists, edit, &earlier)?;
        if let Some(verdict) = verdict.filter(|_| rewritten.bytes == text.bytes) {
            verdict.remember(&rewritten.warnings);
        }
        outcome.messages.extend(rewritten.warnings);

        if rewritten.bytes != text.bytes || !disputed.is_empty() {
            let requested = Requested {
                converts: true,
                style: Some(test.style),
                ..settings.requested.clone()
            };
            let new = Test::parse(
                &site.path,
                &rewritten.bytes,
                &requested,
                &site.config,
                &features,
            )?;
            review::compare(&test, &new, &site.config, settings.detail, outcome);
            if settings.verifies && !test.script.expects_failure {
                let by_position = test
                    .plan
                    .runs
                    .iter()
                    .map(|run| run.file_check.position)
                    .zip(table.outputs)
                    .collect();
                self.verify(&new, &rewritten.bytes, &by_position, &executor, outcome)?;
            }
        }
        self.enforce_strictness(outcome)?;
        Ok(rewritten.bytes)
    }

    /// Reads the RUN lines back from the new text, so that edits to them are put to the test too.
    fn verify(
        &self,
        new: &Test,
        bytes: &[u8],
        outputs: &HashMap<(usize, usize), &Output>,
        executor: &Executor,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let Some(checker) = Checker::new(executor, bytes)? else {
            let warning =
                Diagnostic::warning("cannot find FileCheck, so the new checks are not verified");
            outcome
                .shared_warnings
                .push(warning.help("build FileCheck beside llc, or pass --no-verify"));
            return Ok(());
        };
        let verify = |run: &crate::plan::planner::ManagedRun| match outputs
            .get(&run.file_check.position)
        {
            // Such a line checks messages, as of an llc with assertions, and gets no block.
            Some(output) if output.functions.is_empty() && new.script.ruled_out_by.is_some() => {
                Ok(None)
            }
            Some(output) => checker.verify(run, output.text.as_bytes(), &outcome.path),
            None => Ok(None),
        };
        let verdicts: Vec<_> = new
            .plan
            .runs
            .par_iter()
            .with_max_len(1)
            .map(verify)
            .collect();
        let Some(complaint) = verdicts
            .into_iter()
            .find_map(Result::transpose)
            .transpose()?
        else {
            return Ok(());
        };
        let scrubs = new.options.scrub_labels || new.options.scrub_registers;
        let was_asked = self.settings.requested.scrub_choices.contains(&Some(true));
        if self.settings.prefixes.converts || (scrubs && was_asked) {
            let message = format!("{}; the file is left as it was", complaint.message);
            let help = "the line numbers above are those of the new text, which `--diff --no-verify` shows";
            return Err(Diagnostic {
                message,
                line: None,
                ..complaint
            }
            .help(help));
        }
        outcome.fails_verification = true;
        let stays = |index: usize| {
            !new.regenerates(index)
                && new
                    .managed_check(index)
                    .is_some_and(|check| !check.is_stub())
        };
        outcome.messages.push(match (0..new.source.len()).any(stays) {
            true => complaint
                .help("look at the hand-written checks outside the functions; --convert moves or replaces them"),
            false => complaint,
        });
        Ok(())
    }

    pub fn enforce_strictness(&self, outcome: &mut Outcome) -> Result<()> {
        if !self.settings.is_strict
            || !outcome
                .all_messages()
                .any(|message| message.severity == Severity::Warning)
        {
            return Ok(());
        }
        outcome.messages.append(&mut outcome.shared_warnings);
        for message in outcome
            .messages
            .iter_mut()
            .filter(|message| message.severity == Severity::Warning)
        {
            message.severity = Severity::Error;
        }
        Err(Diagnostic::error(
            "--strict makes warnings errors, so the file is left as it was",
        ))
    }
}
