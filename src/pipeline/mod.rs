//! Takes one test from its bytes to an outcome. Updating, checking and merging differ only in the last step.

mod delegate;
mod inspect;
pub mod outcome;
mod outputs;
pub mod regenerate;
pub mod settings;
mod verdict;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cli::save;
use crate::cli::select::Job;
use crate::config::{self, Config, Configs};
use crate::driver::Driver;
use crate::driver::tools::{Toolchain, Toolchains};
use crate::report::patch;
use crate::review;
use crate::support::diagnostic::{Diagnostic, Result, Severity};
use crate::support::git;
use crate::testfile::note::Ownership;
use crate::testfile::source;
use outcome::{Outcome, Status};
use regenerate::Text;
use settings::{Mode, Settings};

/// What all tests of one invocation share.
pub struct Session {
    pub settings: Settings,
    pub driver: Driver,
    pub toolchains: Toolchains,
    pub configs: Configs,
}

/// Where a test stands, and what applies there.
pub struct Site {
    /// Absolute, with the test's own name even if it is a symlink.
    pub path: PathBuf,
    pub config: Arc<Config>,
}

impl Site {
    pub fn of(path: &Path, configs: &Configs) -> Result<Self> {
        let path = std::path::absolute(path)
            .map_err(|error| Diagnostic::error(format!("cannot locate the file: {error}")))?;
        let folder = path.parent().unwrap_or(&path);
        // A merge may bring a test whose folder does not exist yet.
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        Ok(Site {
            config: configs.for_folder(&folder)?,
            path: folder.join(path.file_name().unwrap_or_default()),
        })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

impl Session {
    pub fn toolchain(&self, site: &Site) -> Arc<Toolchain> {
        self.toolchains
            .for_folder(&self.driver, site.folder(), &site.config)
    }

    /// A step that stops with a note skips the test; one that stops with an error fails it.
    pub fn process(&self, job: &Job) -> Outcome {
        let mut outcome = Outcome::new(job.path.clone());
        outcome.status = self.attempt(job, &mut outcome).unwrap_or_else(|stop| {
            let status = if stop.severity == Severity::Note {
                Status::Skipped
            } else {
                Status::Failed
            };
            outcome.stop(stop);
            status
        });
        outcome
    }

    /// Whether the test goes to another script, or the reason to skip it.
    fn other_script(&self, job: &Job, site: &Site, bytes: &[u8]) -> Result<Option<String>> {
        let settings = &self.settings;
        if site.config.excludes(&site.path) {
            return Err(Diagnostic::note(format!(
                "{} excludes it",
                config::FILE_NAME
            )));
        }
        match Ownership::of_bytes(bytes) {
            Ownership::DoNotGenerate => Err(Diagnostic::note(
                "its first line says not to autogenerate it",
            )),
            Ownership::New if job.needs_note || settings.update_only => {
                Err(Diagnostic::note("it is hand-written: it has no note"))
            }
            Ownership::Foreign(script) if settings.delegate => Ok(Some(script)),
            Ownership::Foreign(script) if job.needs_note || !settings.force_update => {
                Err(Diagnostic::note(format!(
                    "it belongs to {script}; --delegate runs that script"
                )))
            }
            _ => Ok(None),
        }
    }

    fn attempt(&self, job: &Job, outcome: &mut Outcome) -> Result<Status> {
        let settings = &self.settings;
        if let Some(problem) = &job.problem {
            return Err(problem.clone());
        }
        let old = if settings.reads_index {
            git::staged_bytes(&job.path)?
        } else {
            source::read(&job.path)?
        };
        let site = Site::of(&job.path, &self.configs)?;
        let other_script = self.other_script(job, &site, &old)?;
        if settings.mode == Mode::Review {
            review::since_revision(self, &site, &old, outcome)?;
            return Ok(Status::Unchanged);
        }
        let new = match other_script {
            Some(script) => delegate::run(self, &site, &script, &old, outcome)?,
            None => self.regenerate(
                &site,
                Text {
                    bytes: &old,
                    is_on_disk: !settings.reads_index,
                    retired: &[],
                },
                outcome,
            )?,
        };
        if settings.since.is_some() {
            review::since_revision(self, &site, &new, outcome)?;
        }
        match settings.mode {
            _ if new == old => Ok(Status::Unchanged),
            Mode::Write => save::replace(&job.path, &old, &new).map(|()| Status::Updated),
            Mode::Diff => {
                let (name, warning) = patch::name_of(&job.path);
                outcome.messages.extend(warning);
                outcome.patch = patch::unified(&name, &old, &new);
                Ok(Status::Stale)
            }
            Mode::Check | Mode::Review => Ok(Status::Stale),
        }
    }
}
