//! Turns the command line's paths, globs, lists, git changes and lit failures into tests.

mod bounds;
mod changed;
mod globs;
mod lists;
mod lit_failed;
mod lit_names;
mod lit_report;
mod lit_tests;
mod reach;
mod revisions;
mod search;
pub mod shard;

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::pipeline::outcome::Conclusion;
use crate::pipeline::{Session, Site};
use crate::plan::ownership::Ownership;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::{git, limits};
use crate::testfile::names::may_be_test;
use crate::testfile::source;
use bounds::Bounds;
pub use changed::Staged;
pub use reach::no_test_is_named;

/// One test to process.
#[derive(Clone)]
pub struct Job {
    pub path: PathBuf,
    /// Whether a search found it, so that only a note of ours lets us rewrite it.
    pub needs_note: bool,
    /// Why it cannot be processed, if selecting it has shown that.
    pub problem: Option<Conclusion>,
    /// Whether a report of lit's names it as failed.
    pub failed_in_lit: bool,
    /// What to judge in place of the work tree's file.
    pub staged: Option<Staged>,
}

/// The tests, and what there is to say about files that were passed over.
#[derive(Default)]
pub struct Selected {
    pub jobs: Vec<Job>,
    pub remarks: Vec<PassedOver>,
    /// Which tests these are, if the user has not said.
    pub explanation: Option<String>,
}

pub struct PassedOver {
    pub path: PathBuf,
    pub message: Diagnostic,
}

/// Where the tests come from.
pub struct Selector<'a> {
    pub paths: &'a [PathBuf],
    pub git: Option<git::Changes<'a>>,
    /// `--mend` alone: the tests that the user's change can reach.
    pub follows_own_change: bool,
    /// Whether a named file may be no test, as when pre-commit names all files of a commit.
    pub sifts_named_files: bool,
    /// Whether the tests are read from git's index, and not from the work tree.
    pub reads_index: bool,
    /// lit's reports. None at all stand for the last results in the build.
    pub lit_failed: Option<&'a [PathBuf]>,
    pub test_root: Option<&'a Path>,
    /// Whether every test of lit's counts, as for `--mend`, and not only the generated ones.
    pub takes_all_tests: bool,
    /// Whether tests that run llc count although they have no note, as for `--since`.
    pub takes_hand_written: bool,
}

impl Job {
    /// A file that the user has named.
    fn named(path: PathBuf) -> Self {
        Job {
            path,
            needs_note: false,
            problem: None,
            failed_in_lit: false,
            staged: None,
        }
    }

    /// A file that a search, git or lit has come up with.
    fn found(path: PathBuf) -> Self {
        Job {
            needs_note: true,
            ..Job::named(path)
        }
    }

    /// Whether a script has generated its checks, or `None` if it cannot be read.
    fn has_note(&self) -> Option<bool> {
        match &self.staged {
            Some(staged) => Some(has_note(&Ownership::of_bytes(&staged.bytes))),
            None => has_note_on_disk(&self.path),
        }
    }

    fn runs_llc(&self) -> bool {
        match &self.staged {
            Some(staged) => changed::runs_llc(&staged.bytes),
            None => source::read(&self.path).is_ok_and(|bytes| changed::runs_llc(&bytes)),
        }
    }

    fn is_excluded(&self, session: &Session) -> bool {
        Site::of(&self.path, &session.configs).is_ok_and(|site| site.config.excludes(&site.path))
    }

    fn with_problem(mut self, problem: Diagnostic) -> Self {
        self.problem = Some(problem.into());
        self
    }
}

impl Selector<'_> {
    /// The tests, each once. With git or lit as the source, paths only narrow it down.
    pub fn select(&self, session: &Session) -> Result<Selected> {
        let paths = lists::expand(self.paths)?;
        // An empty list narrows the selection down to nothing.
        if paths.is_empty() && !self.paths.is_empty() {
            return Ok(Selected::default());
        }
        let mut selected = if self.follows_own_change {
            let reached = reach::of_own_change()?;
            Selected {
                explanation: Some(reached.explanation),
                ..self.wanted_among(reached.jobs, session)
            }
        } else if let Some(changes) = &self.git {
            self.changed_tests(changes, &paths, session)?
        } else if self.lit_failed.is_none() {
            let search = |path: &PathBuf| search::jobs(path, self.takes_all_tests);
            let mut jobs: Vec<Job> = paths.iter().flat_map(search).collect();
            for job in &mut jobs {
                job.needs_note |= self.sifts_named_files;
            }
            self.wanted_among(jobs, session)
        } else if let Some(missing) = paths.iter().find(|path| !path.exists()) {
            return Err(bounds::no_such_path(missing));
        } else {
            Selected::default()
        };

        // These are not sifted: a failed test that is not ours is reported as skipped.
        if let Some(reports) = self.lit_failed {
            let mut failed = match reports {
                [] => lit_failed::jobs(&[lit_failed::last_results(session)?], self.test_root)?,
                _ => lit_failed::jobs(reports, self.test_root)?,
            };
            if self.takes_all_tests {
                // `--mend` has a verdict of its own, which is newer than the report's.
                failed.iter_mut().for_each(|job| job.failed_in_lit = false);
            }
            // They go first, since only the first job for a file is kept.
            let bounds = Bounds::of(self, &paths);
            failed.retain(|job| bounds.hold(&real_path(&job.path)));
            selected.jobs.splice(..0, failed);
        }
        selected.jobs = without_repeats(selected.jobs);
        Ok(selected)
    }

    fn wanted_among(&self, found: Vec<Job>, session: &Session) -> Selected {
        let is_wanted = |job: &Job| self.is_wanted(job, session);
        Selected {
            jobs: found.into_par_iter().filter(is_wanted).collect(),
            ..Selected::default()
        }
    }

    /// The tests among the files that git names.
    fn changed_tests(
        &self,
        changes: &git::Changes,
        paths: &[PathBuf],
        session: &Session,
    ) -> Result<Selected> {
        let (wanted, others): (Vec<_>, Vec<_>) = changed::candidates(changes, paths, self)?
            .into_par_iter()
            .partition(|file| !file.is_absent() && self.is_wanted(&file.job, session));
        Ok(Selected {
            jobs: wanted.into_iter().map(|file| file.job).collect(),
            remarks: others
                .par_iter()
                .filter_map(|file| file.remark(self, session))
                .collect(),
            explanation: None,
        })
    }

    /// Keeps a found file only if it is a test for us that its config file does not exclude.
    fn is_wanted(&self, job: &Job, session: &Session) -> bool {
        if !job.needs_note || job.problem.is_some() {
            return true;
        }
        if self.takes_all_tests {
            return lit_tests::is_test(job, session);
        }
        if !may_be_test(&job.path) {
            // A backup has a note too, so lit's config decides.
            let is_generated = job.path.is_file() && job.has_note() == Some(true);
            return is_generated && lit_tests::ask_lit(job, session, |_| false) == Some(true);
        }
        // A file that cannot be read is kept, to be reported.
        let is_ours = job.has_note() != Some(false) || (self.takes_hand_written && job.runs_llc());
        is_ours && !job.is_excluded(session)
    }

    /// Whether the work tree's file looks like a test for us, or `None` if it cannot be read.
    fn seems_wanted_on_disk(&self, path: &Path) -> Option<bool> {
        if self.takes_all_tests {
            return lit_tests::has_run_line_on_disk(path);
        }
        has_note_on_disk(path)
    }
}

/// `None` if the work tree's file cannot be read.
fn has_note_on_disk(path: &Path) -> Option<bool> {
    let file = File::open(path).ok()?;
    let mut reader = BufReader::new(file.take(limits::TEST_BYTES as u64));
    reader.fill_buf().ok()?;
    Some(has_note(&Ownership::of_reader(reader)))
}

/// Whether the file says that a script has generated its checks.
fn has_note(ownership: &Ownership) -> bool {
    matches!(ownership, Ownership::Ours { .. } | Ownership::Foreign(_))
}

/// Keeps the first job for each file, by whatever path or link it was reached.
fn without_repeats(jobs: Vec<Job>) -> Vec<Job> {
    let real_paths: Vec<PathBuf> = jobs.par_iter().map(|job| real_path(&job.path)).collect();
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for (job, path) in jobs.into_iter().zip(real_paths) {
        if seen.insert(path) {
            distinct.push(job);
        }
    }
    distinct
}

/// The absolute path without links, or the path as it is if there is no such file.
fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
