//! The middle of the pipeline: parse, run, scrub, rewrite, verify.

use super::freshness::Freshness;
use super::inspect::inspect;
use super::outputs::{self, Printed};
use super::proposal::{Attempt, Circumstances, Proposal, Stop, Verification};
use super::settings::Settings;
use super::verdict::Judgement;
use super::{Session, Site, Text, conversion, inactive_run_lines, llc_arguments, verification};

use crate::driver::cache::Input;
use crate::driver::execute::Executor;
use crate::driver::shared::Shared;

use crate::plan::conflicts::{self, Disputed};

use crate::plan::test::{Requested, Test};
use crate::rewriter::losses::LossPolicy;
use crate::rewriter::table::Table;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::target::release::Release;
use crate::testfile::note;
use crate::testfile::source::Source;
use crate::{prefixes, review, rewriter};

/// One test on its way to fresh checks.
pub struct Update<'a> {
    pub session: &'a Session,
    pub site: &'a Site,
    pub test: &'a Test<'a>,
    pub executor: Executor<'a>,
    settings: &'a Settings,
    text: Text<'a>,
    /// The checks inside merge conflicts; `None` if the test has no conflict at all.
    disputed: Option<&'a [Disputed]>,
}

/// Regenerates a test. Messages have the given text's lines.
pub fn run(session: &Session, settings: &Settings, site: &Site, text: Text) -> Attempt {
    let attempt = run_with_markers(session, settings, site, text);
    let has_unused_list = |bytes: &[u8]| {
        Source::parse(&site.path, bytes).is_ok_and(|source| !note::unused_lists(&source).is_empty())
    };
    let converted = attempt
        .result
        .as_ref()
        .ok()
        .filter(|_| settings.requested.converts);
    if converted.is_none_or(|new| !has_unused_list(&new.bytes) || new.bytes == text.bytes) {
        return attempt;
    }
    // LLVM's script calls a prefix unused even if it has kept checks, unless the note says not to.
    let mut settings = settings.clone();
    settings.requested.options.no_unused_list = true;
    let without_list = run_with_markers(session, &settings, site, text);
    if without_list.result.is_ok() {
        without_list
    } else {
        attempt
    }
}

/// The test may hold conflict markers.
fn run_with_markers(session: &Session, settings: &Settings, site: &Site, text: Text) -> Attempt {
    let resolved = match conflicts::resolve(text.bytes) {
        Ok(Some(resolved)) => resolved,
        Ok(None) => return run_resolved(session, settings, site, text, None),
        Err(error) => return Attempt::stopped(error),
    };
    let text = Text {
        bytes: &resolved.bytes,
        is_on_disk: false,
    };
    let attempt = run_resolved(session, settings, site, text, Some(&resolved.disputed));
    let relocate = |message| resolved.relocate(message);
    let result = match attempt.result {
        Ok(proposal) => {
            let warnings = proposal.warnings.into_iter().map(relocate).collect();
            Ok(Proposal {
                warnings,
                ..proposal
            })
        }
        Err(stop) => Err(stop.map(relocate)),
    };
    Attempt { result, ..attempt }
}

fn run_resolved(
    session: &Session,
    settings: &Settings,
    site: &Site,
    text: Text,
    disputed: Option<&[Disputed]>,
) -> Attempt {
    let toolchain = session.toolchain(site);
    let (commands, result) =
        match parse_and_inspect(session, settings, site, text, disputed.unwrap_or_default()) {
            Ok((test, warnings)) => {
                let executor = Executor {
                    driver: &session.driver,
                    toolchain: &toolchain,
                    path: &site.path,
                    bytes: &Input::new(text.bytes),
                    is_on_disk: text.is_on_disk,
                    llc_names: &test.plan.llc_names,
                    shared: Shared::default(),
                };
                Update {
                    session,
                    settings,
                    site,
                    test: &test,
                    executor,
                    text,
                    disputed,
                }
                .run(warnings)
            }
            Err(stop) => (Vec::new(), Err(stop)),
        };
    let mut machine_warnings = Vec::from_iter(toolchain.mismatch.clone());
    if let Ok(Proposal {
        verification: Verification::NoFileCheck,
        ..
    }) = result
    {
        machine_warnings.push(verification::no_file_check());
    }
    let circumstances = Circumstances {
        toolchain: Some(toolchain),
        commands,
        machine_warnings,
        passed: None,
    };
    Attempt {
        circumstances,
        result,
    }
}

/// The parsed test, with the warnings that need no command to run.
fn parse_and_inspect<'a>(
    session: &Session,
    settings: &Settings,
    site: &Site,
    text: Text<'a>,
    disputed: &[Disputed],
) -> std::result::Result<(Test<'a>, Vec<Diagnostic>), Stop> {
    let requested = &settings.requested;
    let test = session.parse(site, text.bytes, requested)?;
    let has_nothing_to_convert =
        test.outline.functions.is_empty() && !test.options.include_generated_funcs;
    if requested.converts && has_nothing_to_convert && !test.ownership.is_ours() {
        return Err(Stop::skip(
            "it has no function, so there is nothing to generate",
        ));
    }
    let warnings = inspect(&test, &session.toolchain(site), settings.is_alone, disputed)?;
    llc_arguments::ensure_none(&test)?;
    Ok((test, warnings))
}

impl Update<'_> {
    pub fn settings(&self) -> &Settings {
        self.settings
    }

    pub fn release(&self) -> Release {
        self.settings()
            .release
            .unwrap_or(self.executor.toolchain.release())
    }

    /// The commands for `-v`, and the proposal, whose warnings start with `warnings`.
    fn run(&self, warnings: Vec<Diagnostic>) -> (Vec<String>, std::result::Result<Proposal, Stop>) {
        let execution = outputs::produce(self);
        let proposed = execution
            .printed
            .and_then(|printed| Ok(self.recall_or_propose(printed)?));
        let result = match proposed {
            Ok(proposal) => {
                // What llc says may be new, unlike what follows from the test's text.
                let said = execution
                    .messages
                    .into_iter()
                    .map(Diagnostic::news)
                    .collect();
                let warnings = [warnings, said, proposal.warnings].concat();
                Ok(Proposal {
                    warnings,
                    ..proposal
                })
            }
            // What llc said may well be the cause.
            Err(Stop::Failed(errors)) => Err(Stop::Failed([execution.messages, errors].concat())),
            Err(skip) => Err(skip),
        };
        (execution.commands, result)
    }

    fn recall_or_propose(&self, printed: Printed) -> Result<Proposal> {
        let old_bytes = self.text.bytes;
        if self.disputed.is_some() {
            return self.propose(printed);
        }
        let Some(freshness) = Freshness::of(self, &printed) else {
            return self.propose(printed);
        };
        if let Some(warnings) = freshness.recall() {
            return Ok(Proposal {
                bytes: old_bytes.to_vec(),
                warnings,
                ..Proposal::default()
            });
        }
        let proposal = self.propose(printed)?;
        if proposal.bytes == old_bytes {
            freshness.remember(&proposal.warnings);
        }
        Ok(proposal)
    }

    fn propose(&self, printed: Printed) -> Result<Proposal> {
        let outputs = printed.scrub(self)?;
        let table = Table::new(self.test, outputs.by_run());
        outputs::ensure_functions(self, &table)?;
        let proposal = self.rewrite(&table)?;
        if proposal.bytes == self.text.bytes && self.disputed.is_none() {
            return Ok(proposal);
        }
        // Reading the new text back puts the edits of its RUN lines to the test too.
        let settings = self.settings();
        let style = Some(self.test.style);
        let requested = Requested {
            converts: true,
            style,
            ..settings.requested.clone()
        };
        let new = self.session.parse(self.site, &proposal.bytes, &requested)?;
        for &run in &outputs.frozen {
            inactive_run_lines::ensure_kept(self.test, &new, &self.test.plan.runs[run])?;
        }
        let comparison = review::compare(self.test, &new, &self.site.config, settings.detail);
        let verification = verification::run(self, &new, &outputs)?;
        Ok(Proposal {
            comparison,
            verification,
            ..proposal
        })
    }

    /// Converts, revises the prefixes and writes the blocks, as far as each is asked for.
    fn rewrite(&self, table: &Table) -> Result<Proposal> {
        let settings = self.settings();
        let (converted, repairs) = conversion::run(self, table)?;
        let revised = prefixes::revise(&settings.prefixes, self.test, table, converted.edit);
        let terms = rewriter::Terms {
            release: self.release(),
            keeps_hand_written: settings.requested.keeps_hand_written,
            losses: LossPolicy {
                allows_loss: settings.allows_loss,
                has_tried_repair: settings.prefixes.edits_run_lines(),
            },
            disputed: self.disputed.unwrap_or_default(),
        };
        let rewritten = rewriter::rewrite(self.test, table, &revised.lists, &revised.edit, &terms)?;
        Ok(Proposal {
            bytes: rewritten.bytes,
            warnings: [converted.warnings, revised.warnings, rewritten.warnings].concat(),
            lines_saved: revised.lines_saved,
            judgement: Judgement {
                repairs,
                ..Judgement::default()
            },
            ..Proposal::default()
        })
    }
}
