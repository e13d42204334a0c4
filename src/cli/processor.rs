//! One test from its path to its outcome: read it, do the task, and save or show the new text.

use std::collections::HashSet;

use super::save;
use super::select::{Job, Staged};
use crate::pipeline::outcome::{Conclusion, OrConclusion, Outcome};
use crate::pipeline::{Session, Site, Text};
use crate::report::patch;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::diff;
use crate::support::git::history::GitRevision;
use crate::testfile::source;

/// What is done with a new text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Write,
    /// Nothing is written, as by `--check` and in a review.
    Report,
    Diff,
}

pub struct Processor {
    pub session: Session,
    pub delivery: Delivery,
    /// `--since`: the revision that the changes are told from.
    pub since: Option<GitRevision>,
}

impl Processor {
    pub fn process(&self, job: &Job) -> Outcome {
        let (site, bytes) = match self.open(job) {
            Ok(opened) => opened,
            Err(conclusion) => return Outcome::new(job.path.clone(), conclusion),
        };
        let text = Text {
            bytes: &bytes,
            is_on_disk: job.staged.is_none(),
        };
        let outcome = self.session.process(&site, text);
        if let Some(staged) = &job.staged
            && let Err(conclusion) = self.spare_their_checks(&site, staged, &outcome)
        {
            return outcome.overruled(conclusion);
        }
        self.apply(&site, &bytes, outcome)
    }

    /// Saves or shows the outcome's new text. `old` is what the file holds.
    pub fn apply(&self, site: &Site, old: &[u8], mut outcome: Outcome) -> Outcome {
        let located = self.locate_changes(site, old, &mut outcome);
        match located.and_then(|()| self.deliver(old, &mut outcome)) {
            Ok(()) => outcome,
            Err(error) => outcome.overruled(error.into()),
        }
    }

    pub fn open(&self, job: &Job) -> OrConclusion<(Site, Vec<u8>)> {
        if let Some(conclusion) = &job.problem {
            return Err(conclusion.clone());
        }
        let bytes = match &job.staged {
            Some(staged) => staged.bytes.clone(),
            None => source::read(&job.path)?,
        };
        let site = Site::of(&job.path, &self.session.configs)?;
        match self.session.reason_to_skip(&site, &bytes, job.needs_note) {
            Some(reason) => Err(Conclusion::skip(reason)),
            None => Ok((site, bytes)),
        }
    }

    /// Stops an update that would undo the checks that a merge or the like brings.
    ///
    /// If the other side's own text is stale too, this llc lacks that side's change. It can then
    /// judge only the remaining functions, and must not be advised for an update.
    fn spare_their_checks(&self, site: &Site, staged: &Staged, ours: &Outcome) -> OrConclusion<()> {
        if ours.new_text().is_none() {
            return Ok(());
        }
        let mut stale_there = HashSet::new();
        for bytes in &staged.theirs {
            let text = Text {
                bytes,
                is_on_disk: false,
            };
            let functions = self.session.process(site, text).stale_functions;
            stale_there.extend(functions.into_iter().map(|function| function.name));
        }
        if stale_there.is_empty() {
            return Ok(());
        }
        let cause = "this llc does not print the other side's checks";
        let help = "rebuild llc from the merged sources, and only then update the test";
        let mut stale_here = ours.stale_functions.iter();
        let Some(own) = stale_here.find(|f| !stale_there.contains(&f.name)) else {
            let warning = Diagnostic::warning(format!("the test is not judged: {cause}"));
            return Err(Conclusion::Skipped(warning.help(help)));
        };
        let message = format!("`{}` is stale, but {cause}, and would undo them", own.name);
        Err(Diagnostic::error(message).help(help).into())
    }

    /// Gives the changes the lines of the file as the run leaves it, and the start of `--since`.
    fn locate_changes(&self, site: &Site, old: &[u8], outcome: &mut Outcome) -> Result<()> {
        let Some(revision) = &self.since else {
            if self.delivery != Delivery::Write || outcome.is_held() {
                for change in &mut outcome.changes {
                    change.line = change.old_line;
                }
            }
            return Ok(());
        };
        let new = match &outcome.conclusion {
            Conclusion::Skipped(_) | Conclusion::Error(_) => return Ok(()),
            Conclusion::Changed(new) => &new.bytes,
            _ => old,
        };
        let earlier = revision.bytes_of(&site.path)?.unwrap_or_default();
        let mut changes = self.session.changes_between(site, &earlier, new)?;
        if new != old {
            let lines = diff::line_map(new, old);
            for change in &mut changes {
                change.line = lines.get(change.line - 1).map_or(1, |index| index + 1);
            }
        }
        outcome.changes = changes;
        Ok(())
    }

    fn deliver(&self, old: &[u8], outcome: &mut Outcome) -> Result<()> {
        let Conclusion::Changed(new) = &mut outcome.conclusion else {
            return Ok(());
        };
        // A batch may keep its outcomes to the end.
        let bytes = std::mem::take(&mut new.bytes);
        match self.delivery {
            Delivery::Write => {
                outcome
                    .warnings
                    .extend(save::hard_link_warning(&outcome.path));
                save::replace(&outcome.path, old, &bytes)?;
                new.is_saved = true;
                outcome.move_repairs_to(old, &bytes);
            }
            Delivery::Diff => {
                let (name, warning) = patch::name_of(&outcome.path);
                outcome.warnings.extend(warning);
                new.patch = patch::unified(&name, old, &bytes);
            }
            Delivery::Report => {}
        }
        Ok(())
    }
}
