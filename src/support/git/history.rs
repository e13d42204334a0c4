//! What a revision means in a repository or its submodules, and what a file held then.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::changes::{self, ChangedFile};
use super::moves::{self, Moves};
use super::repository::Repository;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::Memo;

/// A revision that the current repository is known to have, or a range that starts at one.
pub struct GitRevision {
    name: String,
    current: Repository,
    tree: String,
    /// The tree at the end of a range. Without one, the work tree is the end.
    end: Option<String>,
    /// By the top of each work tree.
    moves: Memo<PathBuf, Result<Arc<Moves>>>,
}

impl GitRevision {
    /// Reads `A`, `A..B` or `A...B` as `git diff` does.
    pub fn find(name: &str) -> Result<Self> {
        let current = Repository::current()?;
        let (name, end) = match split_range(name) {
            // A single revision can have dots too, as in `HEAD^{/a..b}`.
            Some(range) if tree_of(&current, name).is_err() => {
                let end = tree_of(&current, range.end)?;
                (range.base(&current)?, Some(end))
            }
            _ => (name.to_owned(), None),
        };
        Ok(GitRevision {
            tree: tree_of(&current, &name)?,
            name,
            current,
            end,
            moves: Memo::default(),
        })
    }

    pub fn is_range(&self) -> bool {
        self.end.is_some()
    }

    pub fn repository(&self) -> &Repository {
        &self.current
    }

    fn trees(&self) -> Vec<&str> {
        [&self.tree]
            .into_iter()
            .chain(&self.end)
            .map(String::as_str)
            .collect()
    }

    /// The files that are new or different at the end.
    pub fn changed_files(&self) -> Result<Vec<ChangedFile>> {
        Ok(changes::diff(&self.current, &self.trees(), &[])?.files)
    }

    /// The files that are gone at the end, and were not renamed. Submodules are left out.
    pub fn deleted_files(&self) -> Result<Vec<PathBuf>> {
        Ok(self.moves_in(&self.current, &self.tree)?.deleted.clone())
    }

    /// Whether there is such a file or folder at the start or at the end.
    pub fn has_path(&self, path: &Path) -> bool {
        let has_it = |tree| entry(&self.current, tree, path).is_ok_and(|line| !line.is_empty());
        self.trees().into_iter().any(has_it)
    }

    fn moves_in(&self, repository: &Repository, tree: &str) -> Result<Arc<Moves>> {
        let find = || moves::between(repository, tree, self.end.as_deref()).map(Arc::new);
        self.moves.get(&repository.top, find)
    }

    /// A file as the work tree would have held it, under this name or its earlier one. `None`
    /// only if the revision has no such file.
    pub fn bytes_of(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let path = dunce::canonicalize(path).unwrap_or_else(|_| without_dots(path));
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
        if let Some(bytes) = read(&repository, &tree, &path)? {
            return Ok(Some(bytes));
        }
        match self.moves_in(&repository, &tree)?.renamed.get(&path) {
            Some(earlier) => read(&repository, &tree, earlier),
            None => Ok(None),
        }
    }
}

/// The file as HEAD has it, under this name or an earlier one; empty if it is new. `None` if git
/// cannot tell.
pub fn bytes_at_head(path: &Path) -> Option<Vec<u8>> {
    let path = dunce::canonicalize(path).ok()?;
    let repository = path.ancestors().find_map(Repository::at)?;
    if let Some(bytes) = read(&repository, "HEAD", &path).ok()? {
        return Some(bytes);
    }
    let moves = moves::between(&repository, "HEAD", None).ok()?;
    if let Some(old_path) = moves.renamed.get(&path) {
        return read(&repository, "HEAD", old_path).ok()?;
    }
    // git sees no rename to a file that it does not track.
    let mut deleted = moves.deleted.iter();
    let may_be_moved = deleted.any(|old| old.extension() == path.extension());
    (!may_be_moved).then(Vec::new)
}

struct Range<'a> {
    start: &'a str,
    end: &'a str,
    /// `A...B` starts where B left A.
    is_from_fork: bool,
}

fn split_range(name: &str) -> Option<Range<'_>> {
    let from_fork = name.split_once("...");
    let (start, end) = from_fork.or_else(|| name.split_once(".."))?;
    let [start, end] = [start, end].map(|side| if side.is_empty() { "HEAD" } else { side });
    Some(Range {
        start,
        end,
        is_from_fork: from_fork.is_some(),
    })
}

impl Range<'_> {
    /// The revision that its changes are told from.
    fn base(&self, repository: &Repository) -> Result<String> {
        let Range { start, end, .. } = *self;
        tree_of(repository, start)?;
        if !self.is_from_fork {
            return Ok(start.to_owned());
        }
        let base = repository.text(["merge-base", "--end-of-options", start, end]);
        let error = Diagnostic::error(format!("`{start}` and `{end}` have no common commit"));
        base.or(Err(
            error.help("fetch more of their history, or use two dots")
        ))
    }
}

/// Resolves `..` in the path of a file that the work tree lacks.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// A tree's file, with the checkout filters applied.
fn read(repository: &Repository, tree: &str, path: &Path) -> Result<Option<Vec<u8>>> {
    let mut object = OsString::from(format!("{tree}:"));
    object.push(repository.name_of(path));
    match repository.git([OsStr::new("cat-file"), OsStr::new("--filters"), &object]) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(_) if entry(repository, tree, path)?.is_empty() => Ok(None),
        Err(error) => Err(error.help("fetch the revision's files, or run `git fsck`")),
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
    repository.text(args.into_iter().chain([pathspec.as_os_str()]))
}

/// Whether HEAD is a branch that is yet to be born, and not a damaged one.
fn has_no_commit(repository: &Repository) -> bool {
    repository.git(["rev-parse", "--verify", "HEAD"]).is_err()
        && repository.git(["symbolic-ref", "HEAD"]).is_ok()
}

fn tree_of(repository: &Repository, revision: &str) -> Result<String> {
    let tree = format!("{revision}^{{tree}}");
    let id = repository.text(["rev-parse", "--verify", "--end-of-options", &tree]);
    let error = Diagnostic::error(format!("git knows no revision `{revision}`"));
    id.or(Err(error.help("check its name, or fetch it")))
}
