//! `--merge-driver`: takes git's own merge if that is clean, and else merges function by function.

use std::path::{Path, PathBuf};

use super::pending;
use super::three_way::{
    self, BlockMerge, Pieces, TextMerge, Unmergeable, hand_written, labels, names,
};
use crate::cli::save;
use crate::pipeline::outcome::{Conclusion, Exit, NewText, OrConclusion, Outcome};
use crate::pipeline::task::Task;
use crate::pipeline::{Session, Site, Text};
use crate::plan::ownership::Ownership;
use crate::plan::test::Test;
use crate::report::text::{self, Messages};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::merge_file::Markers;
use crate::testfile::source;

/// Reads `%L %S %X %Y`, of which any number may be given.
pub fn markers(words: &[PathBuf]) -> Result<Markers> {
    let misuse = |cause: &str| {
        Diagnostic::error(cause).help("pass %O %A %B %P, and then at most %L %S %X %Y")
    };
    let mut markers = Markers::default();
    let Some((size, labels)) = words.split_first() else {
        return Ok(markers);
    };
    if labels.len() > markers.labels.len() {
        return Err(misuse("--merge-driver has too many arguments"));
    }
    // An older git leaves the placeholders that it does not know as they are.
    if size.as_os_str() != "%L" {
        let number = size.to_string_lossy().parse::<u16>().ok();
        let number = number.filter(|&number| number > 0);
        markers.size = number
            .ok_or_else(|| misuse("the marker size is not a number from 1 to 65535"))?
            .into();
    }
    for (index, (label, placeholder)) in labels.iter().zip(["%S", "%X", "%Y"]).enumerate() {
        if label.as_os_str() != placeholder {
            markers.labels[index] = label.into();
        }
    }
    Ok(markers)
}

/// One call of the driver.
pub struct Merge<'a> {
    pub session: &'a Session,
    /// The base, ours and theirs.
    pub files: [&'a Path; 3],
    pub path: &'a Path,
    pub markers: Markers,
    pub messages: Messages,
    /// What updates the test later.
    pub update_command: String,
}

/// Only fresh checks that pass are taken. Anything else, even a skip, leaves the conflict.
fn fresh_text(conclusion: Conclusion, input: Vec<u8>) -> OrConclusion<Vec<u8>> {
    match conclusion {
        Conclusion::UpToDate => Ok(input),
        Conclusion::Changed(new) => match new.failure {
            None => Ok(new.bytes),
            Some(failure) => {
                let reason = Diagnostic::error("the merged test would fail");
                Err(Conclusion::Error(vec![failure, reason]))
            }
        },
        other => {
            let mut messages = other.messages().to_vec();
            let reason = messages.pop().map(Diagnostic::into_error);
            Err(Conclusion::Error(
                [messages, Vec::from_iter(reason)].concat(),
            ))
        }
    }
}

/// What a merge must satisfy, whatever llc prints. `tests` are the base, ours and theirs.
fn require_sound(tests: &[Test; 3], merged: &Test) -> Result<()> {
    hand_written::require_intact(tests, merged)?;
    names::require_attributes(tests, merged)
}

impl Merge<'_> {
    fn parse<'t>(&self, site: &Site, bytes: &'t [u8]) -> Result<Test<'t>> {
        self.session.parse_for_its_blocks(site, bytes)
    }

    fn parse_all<'t>(&self, site: &Site, versions: [&'t [u8]; 3]) -> Result<[Test<'t>; 3]> {
        let [base, ours, theirs] = versions.map(|bytes| self.parse(site, bytes));
        Ok([base?, ours?, theirs?])
    }

    /// Updates a text. `outcome` then has the toolchain and the warnings of that update.
    fn regenerate(
        &self,
        site: &Site,
        input: Vec<u8>,
        outcome: &mut Outcome,
    ) -> OrConclusion<Vec<u8>> {
        let text = Text {
            bytes: &input,
            is_on_disk: false,
        };
        *outcome = self.session.process(site, text);
        fresh_text(outcome.conclusion.clone(), input)
    }

    /// The merged text, with each block from a side or from llc.
    fn with_blocks(
        &self,
        site: &Site,
        mut draft: TextMerge,
        outcome: &mut Outcome,
    ) -> OrConclusion<Vec<u8>> {
        draft.follow_renames(&self.parse(site, &draft.skeleton())?);
        let skeleton = draft.skeleton();
        let skeleton = self.parse(site, &skeleton)?;
        let pieces = Pieces::of(&skeleton)?;
        let choices = BlockMerge::new(&draft, &skeleton, &pieces)?;
        if !choices.need_llc() {
            return Ok(choices.finish(None)?);
        }
        let fresh = self.regenerate(site, choices.llc_input(), outcome)?;
        Ok(choices.finish(Some(&self.parse(site, &fresh)?))?)
    }

    /// Makes sure that two sides which pass give a merge which passes. One side's functions can
    /// change the other's code, if only by the numbers in its labels.
    ///
    /// A side that fails may come with a change to llc. Then only the next llc can tell.
    fn passing(
        &self,
        site: &Site,
        tests: &[Test; 3],
        merged: Vec<u8>,
        outcome: &mut Outcome,
    ) -> OrConclusion<Vec<u8>> {
        let passes = |bytes: &[u8]| self.session.passes(site, bytes);
        let verifies = matches!(&self.session.settings.task, Task::Update(it) if it.verifies);
        let side_passes = |side: &Test| passes(side.source.bytes) == Some(true);
        if !verifies {
            return Ok(merged);
        }
        let verdict = passes(&merged);
        if verdict.is_none() {
            labels::require_right_numbers(tests, &self.parse(site, &merged)?)?;
        }
        if verdict != Some(false) || !tests[1..].iter().all(side_passes) {
            return Ok(merged);
        }
        let fresh = self.regenerate(site, merged, outcome)?;
        if passes(&fresh) != Some(true) {
            let error = Diagnostic::error("both sides pass, but the merged test would fail");
            return Err(error.help("resolve the conflicts by hand").into());
        }
        hand_written::require_intact(tests, &self.parse(site, &fresh)?)?;
        Ok(fresh)
    }

    /// The outcome has a toolchain if blocks were regenerated.
    fn by_function(
        &self,
        site: &Site,
        versions: [&[u8]; 3],
    ) -> std::result::Result<Outcome, Unmergeable> {
        let versions = three_way::with_one_newline(versions);
        let tests = self.parse_all(site, versions.each_ref().map(Vec::as_slice))?;
        let draft = TextMerge::of(&tests, &site.path)?;

        let mut outcome = site.outcome(Conclusion::UpToDate);
        let merged = self
            .with_blocks(site, draft, &mut outcome)
            .and_then(|merged| {
                require_sound(&tests, &self.parse(site, &merged)?)?;
                self.passing(site, &tests, merged, &mut outcome)
            });
        let bytes = match merged {
            Ok(bytes) => bytes,
            Err(conclusion) => return Ok(outcome.overruled(conclusion)),
        };
        outcome.conclusion = Conclusion::Changed(Box::new(NewText {
            bytes,
            ..NewText::default()
        }));
        if self.session.settings.is_strict {
            outcome = outcome.with_warnings_as_errors();
        }
        if outcome.toolchain.is_some() && outcome.new_text().is_some() {
            pending::add(&site.path)?;
        }
        Ok(outcome)
    }

    /// git's clean merge stands, as it would for a colleague without the driver. But we say
    /// what would have made a conflict of ours.
    fn warn_of_clean_merge(&self, site: &Site, versions: [&[u8]; 3], merged: &[u8]) {
        for clash in names::clashes(self.path, versions, merged).unwrap_or_default() {
            text::print_message(Some(self.path), &clash.warning());
        }
        if let (Ok(tests), Ok(merged)) = (self.parse_all(site, versions), self.parse(site, merged))
            && let Err(fault) = require_sound(&tests, &merged)
        {
            let warning =
                Diagnostic::warning(format!("git sees no conflict, but {}", fault.message));
            let warning = warning
                .details(fault.details)
                .help("correct the merged test");
            text::print_message(Some(self.path), &warning);
        }
    }

    /// Prints the messages, less their line numbers: those are of texts that nobody sees.
    fn report(&mut self, mut outcome: Outcome) {
        for message in outcome
            .warnings
            .iter_mut()
            .chain(outcome.conclusion.messages_mut())
        {
            message.line = None;
        }
        self.messages.file(&outcome);
        let shown = self.path.display();
        let state = match (outcome.new_text(), &outcome.toolchain) {
            (None, _) => {
                format!("left the conflicts in {shown}; after resolving them and rebuilding")
            }
            (Some(_), Some(_)) => format!(
                "regenerated blocks of {shown} with an llc from before the merge; after rebuilding"
            ),
            (Some(_), None) => format!("merged {shown} function by function; after rebuilding"),
        };
        let argument = text::argument(self.path);
        text::print_line(&format!("{state}, run: {} {argument}", self.update_command));
    }

    /// Leaves the result in ours, as git expects.
    pub fn run(mut self) -> Result<Exit> {
        let exit_for = |is_clean| {
            if is_clean {
                Exit::Success
            } else {
                Exit::NeedsAttention
            }
        };
        let [base, ours, theirs] = self.files.map(source::read);
        let (base, ours, theirs) = (base?, ours?, theirs?);
        let versions = [&base[..], &ours, &theirs];
        let plain = three_way::merge_file(versions, &self.markers)?;
        let site = Site::of(self.path, &self.session.configs);
        let is_generated = |bytes| Ownership::of_bytes(bytes).is_ours();
        let is_excluded = |site: &Site| site.config.excludes(&site.path);
        let is_ours =
            is_generated(&ours) && is_generated(&theirs) && !site.as_ref().is_ok_and(is_excluded);
        if plain.is_clean || !is_ours {
            if is_ours && let Ok(site) = &site {
                self.warn_of_clean_merge(site, versions, &plain.bytes);
            }
            save::replace(self.files[1], &ours, &plain.bytes)?;
            return Ok(exit_for(plain.is_clean));
        }

        let merged = site
            .map_err(Unmergeable::from)
            .and_then(|site| self.by_function(&site, versions));
        let mut conflicted = plain.bytes;
        let outcome = merged.unwrap_or_else(|refusal| {
            let errors = match refusal {
                Unmergeable::Error(error) => vec![error],
                Unmergeable::Clashes(clashes) => {
                    conflicted = names::mark(&conflicted, &clashes, &self.markers);
                    clashes.iter().map(names::Clash::error).collect()
                }
            };
            Outcome::new(self.path.to_owned(), Conclusion::Error(errors))
        });
        let merged = outcome.new_text().map(|new| &new.bytes);
        let is_clean = merged.is_some();
        save::replace(self.files[1], &ours, merged.unwrap_or(&conflicted))?;
        self.report(outcome);
        Ok(exit_for(is_clean))
    }
}
