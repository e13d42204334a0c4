//! What a revision means in a repository or its submodules, and what a file held then.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use super::repository::Repository;
use crate::support::diagnostic::{Diagnostic, Result};

/// A revision that the current repository is known to have.
pub struct Revision {
    name: String,
    current: Repository,
    tree: String,
}

impl Revision {
    pub fn find(name: &str) -> Result<Self> {
        let current = Repository::current()?;
        Ok(Revision {
            name: name.to_owned(),
            tree: tree_of(&current, name)?,
            current,
        })
    }

    /// A file as the work tree would have held it. `None` only if the revision has no such file.
    pub fn bytes_of(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let Some(repository) = self.current.holding(&path) else {
            let error = Diagnostic::error("the file is in no git work tree");
            return Err(error.help("leave it out, or drop --since"));
        };
        let tree = if repository == self.current {
            self.tree.clone()
        } else if let Some(base) = base_in(&repository, &self.current, &self.name)? {
            tree_of(&repository, &base)?
        } else {
            return Ok(None);
        };
        let mut object = OsString::from(format!("{tree}:"));
        object.push(repository.name_of(&path));
        match repository.git([OsStr::new("cat-file"), OsStr::new("--filters"), &object]) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(_) if entry(&repository, &tree, &path)?.is_empty() => Ok(None),
            Err(error) => Err(error.help("fetch the revision's files, or run `git fsck`")),
        }
    }
}

/// What to compare a repository with, for a revision that the user gave in `current`.
///
/// For a submodule, that is the commit which the revision records. `None` means that every file
/// is new: the submodule was added later, or there is no commit yet.
pub fn base_in(
    repository: &Repository,
    current: &Repository,
    revision: &str,
) -> Result<Option<String>> {
    if let Some(outer) = superproject(repository, current)? {
        let Some(outer_base) = base_in(&outer, current, revision)? else {
            return Ok(None);
        };
        // A name that the superproject lacks may be the submodule's own.
        if let Ok(tree) = tree_of(&outer, &outer_base) {
            return recorded_commit(&outer, &tree, &repository.top);
        }
    }
    if revision == "HEAD" && has_no_commit(repository) {
        return Ok(None);
    }
    Ok(Some(revision.to_owned()))
}

/// The repository, at or below `current`, that has this one as a submodule.
fn superproject(repository: &Repository, current: &Repository) -> Result<Option<Repository>> {
    if repository.top == current.top || !repository.top.starts_with(&current.top) {
        return Ok(None);
    }
    let outer_top = repository.line(["rev-parse", "--show-superproject-working-tree"])?;
    if outer_top.is_empty() {
        return Ok(None);
    }
    let parent = repository.top.parent();
    Ok(parent.and_then(|folder| current.holding(folder)))
}

/// The commit that a tree records for the submodule in this folder.
fn recorded_commit(repository: &Repository, tree: &str, folder: &Path) -> Result<Option<String>> {
    let entry = entry(repository, tree, folder)?;
    let words: Vec<&str> = entry.split_whitespace().collect();
    match words[..] {
        [_mode, "commit", id, ..] => Ok(Some(id.to_owned())),
        _ => Ok(None),
    }
}

/// A path's line in `git ls-tree`, which is empty if the tree lacks it.
fn entry(repository: &Repository, tree: &str, path: &Path) -> Result<String> {
    let pathspec = repository.pathspec_of(path);
    let args = ["ls-tree", "--full-tree", tree, "--"].map(OsStr::new);
    let line = repository.line(args.into_iter().chain([pathspec.as_os_str()]))?;
    Ok(line.to_str_lossy().into_owned())
}

/// Whether HEAD is a branch that is yet to be born, and not a damaged one.
fn has_no_commit(repository: &Repository) -> bool {
    repository.git(["rev-parse", "--verify", "HEAD"]).is_err()
        && repository.git(["symbolic-ref", "HEAD"]).is_ok()
}

fn tree_of(repository: &Repository, revision: &str) -> Result<String> {
    let tree = format!("{revision}^{{tree}}");
    let Ok(id) = repository.line(["rev-parse", "--verify", "--end-of-options", &tree]) else {
        let error = Diagnostic::error(format!("git knows no revision `{revision}`"));
        return Err(error.help("check its name, or fetch it"));
    };
    Ok(id.to_str_lossy().into_owned())
}
