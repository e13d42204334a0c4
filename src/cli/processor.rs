//! One test from its path to its outcome: read it, get a proposal, and apply that.

use super::save;
use super::select::Job;
use crate::pipeline::outcome::{Applied, Outcome, Status};
use crate::pipeline::proposal::{Attempt, Circumstances, Proposal, Stop};
use crate::pipeline::{Session, Site, Text, Updater};
use crate::report::patch;
use crate::support::git;
use crate::testfile::source;

/// What is done with a proposal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    Check,
    Diff,
    /// Only compare with a revision; llc does not run.
    Review,
}

pub struct Processor {
    pub session: Session,
    pub mode: Mode,
    /// Whether to judge the staged bytes rather than the work tree's.
    pub reads_index: bool,
    /// `--since`: the revision that the changes are told from.
    pub since: Option<String>,
}

/// A test that has been read, and that someone is to update.
struct Opened {
    site: Site,
    bytes: Vec<u8>,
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
            .and_then(|proposal| self.apply(&opened, proposal));
        Outcome::new(path, attempt.circumstances, applied)
    }

    fn open(&self, job: &Job) -> Result<Opened, Stop> {
        if let Some(stop) = &job.problem {
            return Err(stop.clone());
        }
        let bytes = if self.reads_index {
            git::staged_bytes(&job.path)?
        } else {
            source::read(&job.path)?
        };
        let site = Site::of(&job.path, &self.session.configs)?;
        let updater = self.session.updater(&site, &bytes, job.needs_note)?;
        Ok(Opened {
            site,
            bytes,
            updater,
        })
    }

    fn propose(&self, opened: &Opened) -> Attempt {
        if self.mode == Mode::Review {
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
            is_on_disk: !self.reads_index,
            retired: &[],
        };
        self.session.propose(&opened.site, text, &opened.updater)
    }

    fn apply(&self, opened: &Opened, mut proposal: Proposal) -> Result<Applied, Stop> {
        let Opened {
            site, bytes: old, ..
        } = opened;
        if let Some(revision) = &self.since {
            let earlier = git::bytes_at(revision, &site.path).unwrap_or_default();
            proposal.comparison.changes =
                self.session
                    .changes_between(site, &earlier, &proposal.bytes)?;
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
