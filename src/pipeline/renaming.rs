//! `--rename-prefix`, around the update of one test.
//!
//! A prefix that the test has is renamed first, so that new prefixes take after its new name. One
//! that the update adds is renamed last.

use super::judge::Judge;
use super::proposal::{Attempt, Circumstances, Proposal, Stop, Verification};
use super::{Session, Site, Text, Updater};
use crate::plan::ownership::Ownership;
use crate::plan::test::Test;
use crate::prefixes::rename::{self, Rename, Renames};
use crate::review;
use crate::support::diagnostic::{Diagnostic, Result};

struct Renamer<'a> {
    session: &'a Session,
    site: &'a Site,
    /// The test as it is now.
    text: Text<'a>,
}

impl<'a> Renamer<'a> {
    fn parse<'t>(&self, bytes: &'t [u8]) -> Result<Test<'t>> {
        self.session
            .parse(self.site, bytes, &self.session.settings.requested)
    }

    fn text_of<'t>(&self, bytes: &'t [u8]) -> Text<'t>
    where
        'a: 't,
    {
        let is_on_disk = self.text.is_on_disk && bytes == self.text.bytes;
        Text { bytes, is_on_disk }
    }

    /// The text after those of the `wanted` renames that apply to it. The others stay wanted.
    fn rename(&self, bytes: &[u8], wanted: &mut Vec<&Rename>) -> Result<Vec<u8>> {
        let old = self.parse(bytes)?;
        let applies = |rename: &mut &Rename| rename::is_listed(&old, &rename.old);
        let renames = Renames(wanted.extract_if(.., applies).collect());
        if renames.0.is_empty() {
            return Ok(bytes.to_vec());
        }
        let renamed = renames.apply(&old)?;
        renames.ensure_complete(&old, &self.parse(&renamed)?)?;
        Ok(renamed)
    }

    /// An update would replace the checks of a hand-written test, which nobody has asked for.
    fn update(&self, bytes: Vec<u8>, updater: &Updater) -> Attempt {
        let is_hand_written = matches!(Ownership::of_bytes(&bytes), Ownership::New);
        if !is_hand_written || self.session.settings.prefixes.edits_run_lines() {
            return self
                .session
                .update(self.site, self.text_of(&bytes), updater);
        }
        let circumstances = Circumstances {
            toolchain: Some(self.session.toolchain(self.site)),
            ..Circumstances::default()
        };
        let result = Ok(Proposal {
            bytes,
            ..Proposal::default()
        });
        Attempt {
            circumstances,
            result,
        }
    }

    /// Why lit would fail this text, if it would. Any RUN line may have changed, so all are run.
    fn complaint(&self, bytes: &[u8]) -> Result<Option<Diagnostic>> {
        let judge = Judge {
            session: self.session,
            site: self.site,
        };
        let verdict = judge
            .run(&self.parse(bytes)?, self.text_of(bytes), None)?
            .verdict;
        let fails = verdict.passes() == Some(false);
        Ok(fails.then(|| verdict.into_leftover().message))
    }

    fn verify(&self, proposal: &mut Proposal) -> Result<()> {
        let is_rejected = matches!(proposal.verification, Verification::Rejected(_));
        if is_rejected || !self.session.settings.verifies {
            return Ok(());
        }
        let Some(complaint) = self.complaint(&proposal.bytes)? else {
            return Ok(());
        };
        if self.complaint(self.text.bytes)?.is_none() {
            let message = format!(
                "the renamed test would fail, so it is left as it was: {}",
                complaint.message
            );
            return Err(Diagnostic {
                message,
                ..complaint
            }
            .help("rename the prefix by hand"));
        }
        proposal.verification =
            Verification::Rejected(complaint.help("it failed before the renaming too; try --mend"));
        Ok(())
    }

    fn finish(&self, mut proposal: Proposal, mut wanted: Vec<&Rename>) -> Result<Proposal> {
        let settings = &self.session.settings;
        proposal.bytes = self.rename(&proposal.bytes, &mut wanted)?;
        // In a batch, most tests lack the prefix.
        if let Some(missing) = wanted.first().filter(|_| settings.is_alone) {
            let error = Diagnostic::error(format!("no RUN line has the prefix {}", missing.old));
            return Err(error.help("check the first name given to --rename-prefix"));
        }
        if wanted.len() == settings.renames.len() {
            return Ok(proposal);
        }
        let advises_done_rename = |message: &Diagnostic| {
            let help = message.help.as_deref().unwrap_or_default();
            settings
                .renames
                .iter()
                .any(|rename| help.ends_with(&format!(" {}=NAME", rename.old)))
        };
        proposal
            .warnings
            .retain(|message| !advises_done_rename(message));
        let (old, new) = (self.parse(self.text.bytes)?, self.parse(&proposal.bytes)?);
        proposal.comparison = review::compare(&old, &new, &self.site.config, settings.detail);
        drop(new);
        self.verify(&mut proposal)?;
        Ok(proposal)
    }
}

pub fn run(session: &Session, site: &Site, text: Text, updater: &Updater) -> Attempt {
    let renamer = Renamer {
        session,
        site,
        text,
    };
    let mut wanted: Vec<&Rename> = session.settings.renames.iter().collect();
    let attempt = match renamer.rename(text.bytes, &mut wanted) {
        Ok(renamed) => renamer.update(renamed, updater),
        Err(error) => return Attempt::stopped(error),
    };
    let result = attempt
        .result
        .and_then(|proposal| renamer.finish(proposal, wanted).map_err(Stop::from));
    Attempt { result, ..attempt }
}
