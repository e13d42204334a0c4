//! `--mend` and `--failing`: judge a test, and do the least that makes it pass.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::judge::{Judge, Trial, Verdict};
use super::proposal::{Attempt, Circumstances, Proposal, Stop};
use super::settings::Settings;
use super::verdict::{Cause, Judgement, Leftover};
use super::{Session, Site, Text, Updater, causes, delegate, regenerate};
use crate::mend::{self, Reading, Reason};
use crate::plan::conflicts;
use crate::plan::ownership::Ownership;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::diff;
use crate::support::ids::LineId;
use crate::testfile::note;
use crate::{prefixes, review, style};

/// One version of the test, with its verdict.
struct Version<'a> {
    bytes: Cow<'a, [u8]>,
    trial: Trial,
    /// Of the steps that led to it.
    warnings: Vec<Diagnostic>,
}

impl Version<'_> {
    fn has_failing_checks(&self) -> bool {
        matches!(self.trial.verdict, Verdict::ChecksFail(_))
    }
}

/// How far mending got.
enum Progress<'a> {
    Reached(Version<'a>),
    /// The leftover has the line numbers of these bytes.
    Stuck(Cow<'a, [u8]>, Leftover),
}

struct Mender<'a> {
    judge: Judge<'a>,
    /// The test as it is now.
    text: Text<'a>,
}

/// The script of the first note that is not ours.
fn other_script<'t>(test: &'t Test) -> Option<&'t str> {
    let header = test.source.texts(note::leading_comments(&test.source));
    header
        .filter(|line| style::of_note(line).is_none())
        .find_map(note::named_script)
}

/// Whether the test has blocks that are ours to regenerate.
fn has_our_blocks(test: &Test) -> bool {
    let mut blocks = test
        .blocks
        .iter()
        .filter(|block| block.is_generated || block.starts_as_generated);
    match test.ownership {
        Ownership::Ours { .. } => true,
        Ownership::Foreign(_) => blocks.any(|block| test.manages(&block.prefix, block.lines.start)),
        Ownership::New | Ownership::DoNotGenerate => false,
    }
}

/// The line of `old` that this line of `new` stands for, or stands below.
fn line_in(old: &[u8], new: &[u8], line: LineId) -> LineId {
    let [old, new] = [old, new].map(|bytes| bytes.lines().collect::<Vec<_>>());
    let steps = diff::diff(&old, &new);
    let Some(step) = steps
        .iter()
        .find(|step| step.new_range().contains(&line.index()))
    else {
        return line;
    };
    let offset = line.index() - step.new_range().start;
    LineId::new(step.old_range().start + offset.min(step.old_range().len().saturating_sub(1)))
}

impl<'a> Mender<'a> {
    fn settings(&self) -> &'a Settings {
        &self.judge.session.settings
    }

    fn parse<'t>(&self, bytes: &'t [u8]) -> Result<Test<'t>> {
        self.judge
            .session
            .parse(self.judge.site, bytes, &self.settings().requested)
    }

    fn text_of<'t>(&self, bytes: &'t [u8]) -> Text<'t> {
        Text {
            bytes,
            is_on_disk: self.text.is_on_disk && bytes == self.text.bytes,
        }
    }

    fn trial(&self, bytes: &[u8], earlier: Option<&Trial>) -> Result<Trial> {
        let text = self.text_of(bytes);
        match self.parse(bytes) {
            Ok(test) => self.judge.run(&test, text, earlier),
            // What we cannot read, such as another script's options, need not trouble lit.
            Err(error) => match self.judge.ask_lit(text) {
                Some(verdict @ (Verdict::Passes | Verdict::Unsupported(_))) => {
                    Ok(Trial::without_running(verdict))
                }
                _ => Err(error),
            },
        }
    }

    /// The version that an updater's proposal makes of `before`.
    fn advance(&self, before: Version<'a>, proposal: Proposal) -> Result<Version<'a>> {
        if proposal.bytes == *before.bytes {
            return Ok(before);
        }
        Ok(Version {
            trial: self.trial(&proposal.bytes, Some(&before.trial))?,
            bytes: proposal.bytes.into(),
            warnings: [before.warnings, proposal.warnings].concat(),
        })
    }

    /// Steps 1 and 2: fresh blocks, under new prefixes only if a function would lose its checks.
    fn regenerate(&self, version: Version<'a>) -> Result<Progress<'a>> {
        let attempt = |fixes: bool| {
            let settings = Settings {
                prefixes: prefixes::Request {
                    fixes,
                    ..prefixes::Request::default()
                },
                // The judge runs every RUN line anyway.
                verifies: false,
                ..self.settings().clone()
            };
            let text = self.text_of(&version.bytes);
            regenerate::run(self.judge.session, &settings, self.judge.site, text).result
        };
        let reason = match attempt(self.settings().prefixes.fixes).or_else(|_| attempt(true)) {
            Ok(proposal) => return Ok(Progress::Reached(self.advance(version, proposal)?)),
            Err(stop) => stop.into_reason().into_error(),
        };
        // If the failing checks are hand-written, the blocks may stay as they are.
        if version.has_failing_checks() && !self.fails_in_a_block(&version)? {
            return Ok(Progress::Reached(version));
        }
        Ok(Progress::Stuck(
            version.bytes,
            causes::plain(Cause::Other, reason),
        ))
    }

    fn fails_in_a_block(&self, version: &Version) -> Result<bool> {
        let test = self.parse(&version.bytes)?;
        let complaints = version
            .trial
            .checked
            .iter()
            .filter_map(|checked| checked.complaint.as_ref());
        let mut lines = complaints.filter_map(|complaint| complaint.line.map(LineId::from_number));
        Ok(lines.any(|line| {
            test.generated_blocks()
                .any(|block| block.lines.contains(line))
        }))
    }

    /// Step 3: checks that do not read llc's code are those of the note's other script.
    fn delegate(&self, version: Version<'a>) -> Result<Progress<'a>> {
        let test = self.parse(&version.bytes)?;
        let reads_llc = |position| {
            test.plan
                .file_checks()
                .any(|check| check.position == position && check.prints.is_some())
        };
        let failing: Vec<_> = version
            .trial
            .checked
            .iter()
            .filter(|checked| checked.complaint.is_some())
            .collect();
        let is_ours =
            !failing.is_empty() && failing.iter().all(|checked| reads_llc(checked.position));
        let Some(script) = other_script(&test).filter(|_| !is_ours).map(str::to_owned) else {
            drop(test);
            return Ok(Progress::Reached(version));
        };
        let line = failing
            .iter()
            .find_map(|checked| checked.complaint.as_ref()?.line);
        drop(test);
        match delegate::run(self.judge.session, self.judge.site, &script, &version.bytes).result {
            Ok(proposal) => Ok(Progress::Reached(self.advance(version, proposal)?)),
            Err(stop) => {
                let gist = format!("the checks are those of {script}");
                let error = Diagnostic {
                    line,
                    ..stop.into_reason().into_error()
                };
                let left = Leftover {
                    gist,
                    ..causes::plain(Cause::OtherScript, error)
                };
                Ok(Progress::Stuck(version.bytes, left))
            }
        }
    }

    /// Step 4: the smallest edit of the hand-written checks. It counts only if all then passes.
    fn repair(&self, version: &Version) -> Result<std::result::Result<mend::Repaired, Leftover>> {
        let test = self.parse(&version.bytes)?;
        let mut readings = Vec::new();
        for checked in &version.trial.checked {
            let file_check = test
                .plan
                .file_checks()
                .find(|check| check.position == checked.position);
            let passes = checked.complaint.is_none();
            readings.extend(file_check.map(|file_check| Reading {
                file_check,
                input: &checked.input,
                passes,
            }));
        }
        let repaired = match mend::repair(&test, &readings) {
            Ok(repaired) => repaired,
            Err(refusal) => {
                let mut checked = version.trial.checked.iter();
                let complaint = checked.find_map(|checked| checked.complaint.as_ref());
                return Ok(Err(match complaint {
                    Some(complaint) if refusal.reason == Reason::AllChecksMatch => {
                        causes::of_complaint(complaint)
                    }
                    _ => causes::of_refusal(refusal),
                }));
            }
        };
        Ok(
            match self.trial(&repaired.bytes, Some(&version.trial))?.verdict {
                Verdict::Passes => Ok(repaired),
                verdict => {
                    let mut left = verdict.into_leftover();
                    let line = left.message.line.map(LineId::from_number);
                    left.message.line =
                        line.map(|line| line_in(&version.bytes, &repaired.bytes, line).number());
                    Err(left)
                }
            },
        )
    }

    /// The test stays as it is. `left` has the line numbers of `reached`.
    fn leave(&self, reached: &[u8], mut left: Leftover) -> Proposal {
        let line = left.message.line.map(LineId::from_number);
        left.message.line = line.map(|line| line_in(self.text.bytes, reached, line).number());
        let judgement = Judgement {
            left: Some(left),
            ..Judgement::default()
        };
        Proposal {
            bytes: self.text.bytes.to_vec(),
            judgement,
            ..Proposal::default()
        }
    }

    fn mended(
        &self,
        bytes: Vec<u8>,
        warnings: Vec<Diagnostic>,
        repairs: Vec<mend::LineEdit>,
    ) -> Result<Proposal> {
        let (old, new) = (self.parse(self.text.bytes)?, self.parse(&bytes)?);
        let comparison =
            review::compare(&old, &new, &self.judge.site.config, self.settings().detail);
        drop(new);
        let judgement = Judgement {
            passes: Some(true),
            repairs,
            left: None,
        };
        Ok(Proposal {
            bytes,
            warnings,
            comparison,
            judgement,
            ..Proposal::default()
        })
    }

    /// Takes the steps in order, each only while checks still fail.
    fn mend(&self, trial: Trial) -> Result<Proposal> {
        let first = Version {
            bytes: self.text.bytes.into(),
            trial,
            warnings: Vec::new(),
        };
        let has_markers = conflicts::resolve(self.text.bytes).is_ok_and(|found| found.is_some());
        let regenerates =
            first.has_failing_checks() && has_our_blocks(&self.parse(self.text.bytes)?);
        let progress = if regenerates || has_markers {
            self.regenerate(first)?
        } else {
            Progress::Reached(first)
        };
        let progress = match progress {
            Progress::Reached(version) if version.has_failing_checks() => self.delegate(version)?,
            progress => progress,
        };
        let version = match progress {
            Progress::Reached(version) => version,
            Progress::Stuck(bytes, left) => return Ok(self.leave(&bytes, left)),
        };
        if matches!(version.trial.verdict, Verdict::Passes) {
            return self.mended(version.bytes.into_owned(), version.warnings, Vec::new());
        }
        let has_complaint = version
            .trial
            .checked
            .iter()
            .any(|checked| checked.complaint.is_some());
        if !version.has_failing_checks() || !has_complaint {
            return Ok(self.leave(&version.bytes, version.trial.verdict.into_leftover()));
        }
        match self.repair(&version)? {
            Ok(repaired) => {
                let warnings = [version.warnings, repaired.notes].concat();
                self.mended(repaired.bytes, warnings, repaired.edits)
            }
            Err(left) => Ok(self.leave(&version.bytes, left)),
        }
    }

    /// `--failing`: a plain update, and the verdict on what it makes of the test.
    fn update(&self, trial: Trial, updater: &Updater) -> Attempt {
        let attempt = self
            .judge
            .session
            .update(self.judge.site, self.text, updater);
        let result = attempt.result.and_then(|mut proposal| {
            let is_unchanged = proposal.bytes == self.text.bytes;
            let verdict = if is_unchanged {
                trial.verdict
            } else {
                self.trial(&proposal.bytes, Some(&trial))?.verdict
            };
            proposal.judgement.passes = verdict.passes();
            // A rejected update has its own message, and is written all the same.
            if verdict.passes() == Some(false) && is_unchanged {
                proposal.judgement.left = Some(verdict.into_leftover());
            }
            Ok(proposal)
        });
        Attempt { result, ..attempt }
    }
}

/// Judges a test, and if it fails, mends it or hands it to `updater`.
pub fn run(session: &Session, site: &Site, text: Text, updater: &Updater) -> Attempt {
    let mender = Mender {
        judge: Judge { session, site },
        text,
    };
    let mut trial = match mender.trial(text.bytes, None) {
        Ok(trial) => trial,
        Err(error) => return Attempt::stopped(error),
    };
    let toolchain = session.toolchain(site);
    let circumstances = Circumstances {
        commands: std::mem::take(&mut trial.commands),
        machine_warnings: Vec::from_iter(toolchain.mismatch.clone()),
        toolchain: Some(toolchain),
        passed: trial.verdict.passes(),
    };
    let result = match &trial.verdict {
        Verdict::Passes => Ok(Proposal {
            bytes: text.bytes.to_vec(),
            ..Proposal::default()
        }),
        Verdict::Unsupported(reason) => Err(Stop::skip(reason)),
        _ if session.settings.mends => mender.mend(trial).map_err(Stop::from),
        _ => {
            let mut attempt = mender.update(trial, updater);
            attempt.circumstances.passed = circumstances.passed;
            return attempt;
        }
    };
    Attempt {
        circumstances,
        result,
    }
}
