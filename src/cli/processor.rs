//! One test from its path to its outcome: read it, get a proposal, and apply that.

use std::collections::HashSet;

use super::save;
use super::select::{Job, Staged};
use crate::pipeline::outcome::{Applied, Outcome, Status};
use crate::pipeline::proposal::{Attempt, Circumstances, Proposal, Stop};
use crate::pipeline::{Session, Site, Text, Updater};
use crate::report::patch;
use crate::support::diagnostic::Diagnostic;
use crate::support::diff;
use crate::support::git::history::Revision;
use crate::testfile::source;

/// What is done with a proposal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    Check,
    Diff,
    /// Only compare: with a revision, for which llc does not run, or with an old llc.
    Review,
}

pub struct Processor {
    pub session: Session,
    pub mode: Mode,
    /// `--since`: the revision that the changes are told from.
    pub since: Option<Revision>,
}

/// A test that has been read, and that someone is to update.
struct Opened {
    site: Site,
    bytes: Vec<u8>,
    is_on_disk: bool,
    updater: Updater,
}

impl Processor {
    pub fn process(&self, job: &Job) -> Outcome {
        let path = job.path.clone();
        let opened = match self.open(job) {
            Ok(opened) => opened,
            Err(stop) => return Outcome::new(path, Circumstances::default(), Err(stop)),
        };
        let attempt = self.propose(&opened);
        let applied = attempt
            .result
            .and_then(|proposal| match &job.staged {
                Some(staged) => self.spare_their_checks(&opened, staged, proposal),
                None => Ok(proposal),
            })
            .and_then(|proposal| self.apply(&opened, proposal));
        Outcome::new(path, attempt.circumstances, applied)
    }

    fn open(&self, job: &Job) -> Result<Opened, Stop> {
        if let Some(stop) = &job.problem {
            return Err(stop.clone());
        }
        let bytes = match &job.staged {
            Some(staged) => staged.bytes.clone(),
            None => source::read(&job.path)?,
        };
        let site = Site::of(&job.path, &self.session.configs)?;
        let updater = self.session.updater(&site, &bytes, job.needs_note)?;
        Ok(Opened {
            site,
            bytes,
            is_on_disk: job.staged.is_none(),
            updater,
        })
    }

    fn propose(&self, opened: &Opened) -> Attempt {
        if self.mode == Mode::Review && self.session.old_toolchains.is_none() {
            let as_it_is = Proposal {
                bytes: opened.bytes.clone(),
                ..Proposal::default()
            };
            return Attempt {
                circumstances: Circumstances::default(),
                result: Ok(as_it_is),
            };
        }
        let text = Text {
            bytes: &opened.bytes,
            is_on_disk: opened.is_on_disk,
        };
        self.session.propose(&opened.site, text, &opened.updater)
    }

    /// Stops a proposal that would undo the checks that a merge or the like brings.
    ///
    /// If the other side's own text is stale too, this llc lacks that side's change. It can then
    /// judge only the remaining functions, and must not be advised for an update.
    fn spare_their_checks(
        &self,
        opened: &Opened,
        staged: &Staged,
        proposal: Proposal,
    ) -> Result<Proposal, Stop> {
        if proposal.bytes == opened.bytes {
            return Ok(proposal);
        }
        let mut stale_there = HashSet::new();
        for bytes in &staged.theirs {
            let text = Text {
                bytes,
                is_on_disk: false,
            };
            let attempt = self.session.propose(&opened.site, text, &opened.updater);
            if let Ok(theirs) = attempt.result {
                let functions = theirs.comparison.stale_functions;
                stale_there.extend(functions.into_iter().map(|function| function.name));
            }
        }
        if stale_there.is_empty() {
            return Ok(proposal);
        }
        let cause = "this llc does not print the other side's checks";
        let help = "rebuild llc from the merged sources, and only then update the test";
        let stale_here = &proposal.comparison.stale_functions;
        let Some(own) = stale_here.iter().find(|f| !stale_there.contains(&f.name)) else {
            let warning = Diagnostic::warning(format!("the test is not judged: {cause}"));
            return Err(Stop::Skipped(warning.help(help)));
        };
        let message = format!("`{}` is stale, but {cause}, and would undo them", own.name);
        Err(Diagnostic::error(message).help(help).into())
    }

    fn apply(&self, opened: &Opened, mut proposal: Proposal) -> Result<Applied, Stop> {
        let Opened {
            site, bytes: old, ..
        } = opened;
        let changes = &mut proposal.comparison.changes;
        if let Some(revision) = &self.since {
            let earlier = revision.bytes_of(&site.path)?.unwrap_or_default();
            *changes = self
                .session
                .changes_between(site, &earlier, &proposal.bytes)?;
            if proposal.bytes != *old {
                let lines = diff::line_map(&proposal.bytes, old);
                for change in changes {
                    change.line = lines.get(change.line - 1).map_or(1, |index| index + 1);
                }
            }
        } else if self.mode != Mode::Write {
            // The file keeps its old text.
            for change in changes {
                change.line = change.old_line;
            }
        }
        let mut patch = Vec::new();
        let status = match self.mode {
            _ if proposal.bytes == *old => Status::Unchanged,
            Mode::Write => {
                proposal
                    .warnings
                    .extend(save::hard_link_warning(&site.shown_path));
                save::replace(&site.shown_path, old, &proposal.bytes)?;
                Status::Updated
            }
            Mode::Diff => {
                let (name, warning) = patch::name_of(&site.shown_path);
                proposal.warnings.extend(warning);
                patch = patch::unified(&name, old, &proposal.bytes);
                Status::Stale
            }
            Mode::Check | Mode::Review => Status::Stale,
        };
        Ok(Applied {
            proposal,
            status,
            patch,
        })
    }
}
