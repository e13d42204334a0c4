//! The tests that only git has for `--since`: the deleted ones, and those at the end of `A..B`.

use std::path::PathBuf;

use super::bounds::{self, Bounds};
use super::changed::{self, shown};
use super::search::is_input;
use super::{Job, Selected, Selector, has_note, lists};
use crate::pipeline::Session;
use crate::plan::ownership::Ownership;
use crate::support::diagnostic::Result;
use crate::support::git::history::GitRevision;
use crate::support::git::operation::Incoming;
use crate::testfile::names::may_be_test;

impl Selector<'_> {
    /// The tests that a range of revisions has changed, with their text at its end.
    pub fn select_in_range(&self, range: &GitRevision, session: &Session) -> Result<Selected> {
        let here = dunce::canonicalize(".").unwrap_or_default();
        let paths = lists::expand(self.paths)?;
        for path in &paths {
            let is_in_git = |real: PathBuf| range.has_path(&real);
            if !path.exists() && !bounds::without_links(path).is_some_and(is_in_git) {
                return Err(bounds::no_such_path(path));
            }
        }
        let within = Bounds::of(self, &paths);
        let mut files = range.changed_files()?;
        files.retain(|file| within.hold(&file.path) && !is_input(&shown(&file.path, &here)));
        let nothing = Incoming::default();
        let files = changed::from_index(range.repository(), files, &nothing, &here, self)?;
        let mut jobs: Vec<Job> = files.into_iter().map(|file| file.job).collect();
        jobs.retain(|job| self.is_wanted(job, session));
        Ok(Selected {
            jobs,
            ..Selected::default()
        })
    }

    /// The llc tests that the revision had, and that are gone.
    pub fn deleted_tests(&self, since: &GitRevision) -> Result<Vec<PathBuf>> {
        let here = dunce::canonicalize(".").unwrap_or_default();
        let within = Bounds::of(self, &lists::expand(self.paths)?);
        let mut deleted = Vec::new();
        for path in since.deleted_files()? {
            let name = shown(&path, &here);
            if !may_be_test(&path) || !within.hold(&path) || is_input(&name) {
                continue;
            }
            let bytes = since.bytes_of(&path)?.unwrap_or_default();
            if has_note(&Ownership::of_bytes(&bytes)) || changed::runs_llc(&bytes) {
                deleted.push(name);
            }
        }
        Ok(deleted)
    }
}
