//! The tests that the merge driver regenerated with an llc from before the merge.
//!
//! Each has one file in the work tree's own git folder, so that concurrent runs need no lock.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use crate::cli::flags::Flags;
use crate::pipeline::outcome::{Conclusion, Exit, Outcome};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git::{self, repository::Repository};

const FOLDER: &str = "llc-checks-pending";

/// The record of one work tree.
struct PendingTests {
    top: PathBuf,
    folder: PathBuf,
}

impl PendingTests {
    /// Finds the git folder as git does, since a call to git would slow every run.
    fn above(path: &Path) -> Option<Self> {
        let top = path.ancestors().find(|top| top.join(".git").exists())?;
        let mut git_folder = top.join(".git");
        if git_folder.is_file() {
            // A linked work tree, or a submodule.
            let link = fs::read(&git_folder).ok()?;
            git_folder = top.join(git::path_from(link.strip_prefix(b"gitdir: ")?.trim_end()));
        }
        Some(PendingTests {
            top: top.to_owned(),
            folder: git_folder.join(FOLDER),
        })
    }

    /// The file that stands for a test, and its content: the test's path from the top.
    fn entry(&self, test: &Path) -> (PathBuf, Vec<u8>) {
        let relative = test.strip_prefix(&self.top).unwrap_or(test);
        let parts = relative.iter().map(OsStr::as_encoded_bytes);
        let content = bstr::join("/", parts);
        let name = blake3::hash(&content).to_hex();
        (self.folder.join(name.as_str()), content)
    }

    fn add(&self, test: &Path) -> io::Result<()> {
        let (file, content) = self.entry(test);
        fs::create_dir_all(&self.folder)?;
        let draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        fs::write(&draft, content)?;
        // The user's other accounts may share the repository.
        fs::set_permissions(
            &draft,
            self.folder.with_file_name("HEAD").metadata()?.permissions(),
        )?;
        draft.persist(file)?;
        Ok(())
    }

    /// The recorded tests that still exist.
    fn tests(&self) -> io::Result<Vec<PathBuf>> {
        let mut tests = Vec::new();
        for entry in unless_missing(self.folder.read_dir())?
            .into_iter()
            .flatten()
        {
            // Another run may have cleared it just now.
            if let Some(content) = unless_missing(fs::read(entry?.path()))? {
                tests.push(self.top.join(git::path_from(&content)));
            }
        }
        tests.retain(|test| test.is_file());
        tests.sort();
        Ok(tests)
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Records a test, given its absolute path without links. Outside a work tree this does nothing.
pub fn add(test: &Path) -> Result<()> {
    let Some(record) = PendingTests::above(test) else {
        return Ok(());
    };
    record.add(test).map_err(|error| {
        let folder = record.folder.display();
        Diagnostic::error(format!("cannot record the test in {folder}: {error}"))
            .help("check the free space, and that you can write there")
    })
}

/// The recorded tests of a work tree that git's `pathspecs` take in.
pub fn tests(repository: &Repository, pathspecs: &[OsString]) -> Result<Vec<PathBuf>> {
    let Some(record) = PendingTests::above(&repository.top) else {
        return Ok(Vec::new());
    };
    let mut tests = record.tests().map_err(|error| {
        Diagnostic::error(format!("cannot read {}: {error}", record.folder.display()))
            .help("check its permissions")
    })?;
    if !tests.is_empty() && !pathspecs.is_empty() {
        let mut args = Vec::from(["ls-files", "-z", "--full-name", "--"].map(OsStr::new));
        args.extend(pathspecs.iter().map(OsString::as_os_str));
        let listing = repository.git(args)?;
        let names = listing.split_str("\0");
        let within: HashSet<PathBuf> = names.map(|name| repository.path_of(name)).collect();
        tests.retain(|test| within.contains(test));
    }
    Ok(tests)
}

/// Clears a test's entry if this run has found the whole test up to date, or has made it so.
pub fn settle(flags: &Flags, outcome: &Outcome) {
    let is_fresh = match &outcome.conclusion {
        Conclusion::Reviewed | Conclusion::Skipped(_) => false,
        conclusion => conclusion.exit() == Exit::Success,
    };
    // The hook that concludes the merge still has the old llc.
    if flags.is_hook() || !is_fresh || !flags.options.function.is_empty() {
        return;
    }
    if let Ok(test) = outcome.path.canonicalize()
        && let Some(record) = PendingTests::above(&test)
    {
        // An entry that stays only has the test judged once more.
        let _ = fs::remove_file(record.entry(&test).0);
    }
}
