//! The files that git names for `--changed` and `--staged`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::bounds::{self, RepositoryPart};
use super::search::is_input;
use super::{Job, PassedOver, Selector, lit_tests};
use crate::cli::git::pending;
use crate::pipeline::Session;
use crate::plan::ownership::Ownership;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git::changes::{self, ChangedFile};
use crate::support::git::objects::{self, Blob};
use crate::support::git::operation::Incoming;
use crate::support::git::repository::Repository;
use crate::support::git::{Changes, history};
use crate::testfile::names::may_be_test;
use crate::testfile::source;

/// A test as the index has it.
#[derive(Clone)]
pub struct Staged {
    pub bytes: Vec<u8>,
    /// During a merge or the like, its text on the other sides that changed it.
    pub theirs: Vec<Vec<u8>>,
}

/// A changed file, which may be no test.
pub struct Candidate {
    pub job: Job,
    is_new: bool,
}

/// The changed files within `paths`, in order of their names.
pub fn candidates(
    which: &Changes,
    paths: &[PathBuf],
    selection: &Selector,
) -> Result<Vec<Candidate>> {
    let current = Repository::current()?;
    let here = dunce::canonicalize(".").unwrap_or_default();
    let mut candidates = Vec::new();
    for scope in bounds::scopes(&current, paths)? {
        let RepositoryPart {
            repository,
            pathspecs,
        } = &scope;
        let (mut files, incoming) = match which {
            Changes::Since(revision) => {
                let base = history::base_in(repository, &current, revision)?;
                let files = changes::since(repository, base.as_deref(), pathspecs)?;
                (files, Incoming::default())
            }
            Changes::Staged => (
                changes::staged(repository, pathspecs)?,
                Incoming::find(repository, pathspecs)?,
            ),
        };
        if matches!(which, Changes::Since(_)) {
            let waiting = pending::tests(repository, pathspecs)?;
            candidates.extend(waiting.iter().map(|path| Candidate {
                job: Job::found(shown(path, &here)),
                is_new: false,
            }));
        }
        files.retain(|file| !incoming.explains(file) && !is_input(&shown(&file.path, &here)));
        if selection.reads_index {
            candidates.extend(from_index(repository, files, &incoming, &here, selection)?);
        } else {
            candidates.extend(files.iter().map(|file| Candidate::new(file, &here)));
        }
    }
    candidates.sort_by(|a, b| a.job.path.cmp(&b.job.path));
    Ok(candidates)
}

impl Candidate {
    fn new(file: &ChangedFile, here: &Path) -> Self {
        Candidate {
            job: Job::found(shown(&file.path, here)),
            is_new: file.is_new,
        }
    }

    /// Whether there is nothing to read, as outside a sparse checkout.
    pub fn is_absent(&self) -> bool {
        let job = &self.job;
        let is_missing = |error: std::io::Error| error.kind() == std::io::ErrorKind::NotFound;
        job.staged.is_none()
            && job.problem.is_none()
            && job.path.symlink_metadata().is_err_and(is_missing)
    }

    /// What to say of a file that is passed over, if the user may have expected it to be taken.
    pub fn remark(&self, selection: &Selector, session: &Session) -> Option<PassedOver> {
        let path = &self.job.path;
        let lacks_note = || !selection.takes_all_tests && self.is_llc_test_without_note();
        let message = if lit_tests::is_ir(path) && self.is_absent() {
            Diagnostic::note("this changed file is not updated: it is not in the work tree")
        } else if self.is_new && may_be_test(path) && lacks_note() {
            Diagnostic::note("this new test is not updated: it has no note")
                .help("to generate its checks, pass its name without --changed or --staged")
        } else {
            return None;
        };
        let path = path.clone();
        (!self.job.is_excluded(session)).then_some(PassedOver { path, message })
    }

    fn is_llc_test_without_note(&self) -> bool {
        let bytes = match &self.job.staged {
            Some(staged) => staged.bytes.clone(),
            None => source::read(&self.job.path).unwrap_or_default(),
        };
        Ownership::of_bytes(&bytes) == Ownership::New && runs_llc(&bytes)
    }
}

pub fn runs_llc(text: &[u8]) -> bool {
    static RUNS_LLC: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m-u)RUN:(.*[\s|(%/])?llc(\s|$)").expect("a valid literal"));
    RUNS_LLC.is_match(text)
}

/// The files that may be tests, with the text that git has for them, which is read in one batch.
pub fn from_index(
    repository: &Repository,
    mut files: Vec<ChangedFile>,
    incoming: &Incoming,
    here: &Path,
    selection: &Selector,
) -> Result<Vec<Candidate>> {
    // Other files may be large, or have slow filters.
    let seems_wanted = |path: &Path| selection.seems_wanted_on_disk(path);
    files.retain(|file| may_be_test(&file.path) || seems_wanted(&file.path) == Some(true));

    let mut blobs = Vec::new();
    for ChangedFile { path, blob, .. } in &files {
        let ids = blob.iter().chain(incoming.their_blobs(path));
        blobs.extend(ids.map(|id| Blob { id, path }));
    }
    let mut contents = objects::read(repository, &blobs)?.into_iter();

    let mut candidates = Vec::new();
    for file in &files {
        let own = file.blob.as_ref().and_then(|_| contents.next());
        let sides = incoming.their_blobs(&file.path).len();
        let theirs: Vec<_> = contents.by_ref().take(sides).collect();
        let theirs: Result<Vec<_>> = theirs.into_iter().collect();
        let staged = own.unwrap_or_else(|| Err(in_conflict()));
        let mut candidate = Candidate::new(file, here);
        match (staged, theirs) {
            (Ok(bytes), Ok(theirs)) => candidate.job.staged = Some(Staged { bytes, theirs }),
            // A file that is plainly no test for us is not ours to complain about.
            _ if seems_wanted(&file.path) == Some(false) => continue,
            (Err(problem), _) | (_, Err(problem)) => candidate.job.problem = Some(problem.into()),
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}

fn in_conflict() -> Diagnostic {
    Diagnostic::error("the file has an unresolved conflict").help("resolve it, and stage the file")
}

/// The path from the current folder.
pub fn shown(path: &Path, here: &Path) -> PathBuf {
    pathdiff::diff_paths(path, here).unwrap_or_else(|| path.to_owned())
}
