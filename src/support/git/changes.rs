//! Lists the files that differ: in the work tree, in the index, or between two commits.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use bstr::ByteSlice;

use super::repository::Repository;
use crate::support::diagnostic::{Diagnostic, Result};

const SUBMODULE_MODE: &str = "160000";

/// A file that is new or has changed. A deleted one is never listed.
pub struct ChangedFile {
    /// Absolute.
    pub path: PathBuf,
    pub is_new: bool,
    /// The id of its content. A file that is in conflict, or only in the work tree, has none.
    pub blob: Option<String>,
}

/// What `git diff` lists.
#[derive(Default)]
pub(super) struct Differences {
    pub files: Vec<ChangedFile>,
    deleted: Vec<PathBuf>,
    /// Each one's folder, and its earlier commit unless it is new.
    submodules: Vec<(PathBuf, Option<String>)>,
}

/// The files that the next commit would change.
pub fn staged(repository: &Repository, pathspecs: &[OsString]) -> Result<Vec<ChangedFile>> {
    Ok(diff(repository, &["--cached"], pathspecs)?.files)
}

/// The files that are untracked or differ from `base`, in submodules too. Without one, all files.
pub fn since(
    repository: &Repository,
    base: Option<&str>,
    pathspecs: &[OsString],
) -> Result<Vec<ChangedFile>> {
    let base = or_empty_tree(repository, base)?;
    let against = ["--ignore-submodules=none", "--end-of-options", &base];
    let Differences {
        mut files,
        submodules,
        ..
    } = diff(repository, &against, pathspecs)
        .map_err(|error| error.help("check the revision's name, or fetch it"))?;
    files.extend(untracked(repository, pathspecs)?);
    for (folder, commit) in submodules {
        // One that is not checked out has no tests.
        if let Some(submodule) = Repository::at(&folder) {
            let help = format!("run `git fetch` in {}", folder.display());
            let inner = since(&submodule, commit.as_deref(), &[]);
            files.extend(inner.map_err(|error| error.help(help))?);
        }
    }
    Ok(files)
}

/// Every path that is untracked or differs from `base`, the deleted ones too.
pub fn paths_since(repository: &Repository, base: Option<&str>) -> Result<Vec<PathBuf>> {
    let base = or_empty_tree(repository, base)?;
    let Differences { files, deleted, .. } = diff(repository, &["--end-of-options", &base], &[])?;
    let files = files.into_iter().chain(untracked(repository, &[])?);
    Ok(files.map(|file| file.path).chain(deleted).collect())
}

fn or_empty_tree(repository: &Repository, base: Option<&str>) -> Result<String> {
    match base {
        Some(base) => Ok(base.to_owned()),
        // The empty tree's id depends on the repository's hash function.
        None => repository.text(["hash-object", "-t", "tree", "--stdin"]),
    }
}

/// Whether each pathspec matches a file: one that is untracked, in the index, or in HEAD.
pub fn all_match(repository: &Repository, pathspecs: &[OsString]) -> bool {
    let matches_with = |more: &str| {
        let args = ["ls-files", "--error-unmatch", "--cached", more];
        listing(repository, &args, pathspecs).is_ok()
    };
    matches_with("--others") || matches_with("--with-tree=HEAD")
}

/// Runs `git diff`. No pathspec means the whole work tree.
pub(super) fn diff(
    repository: &Repository,
    against: &[&str],
    pathspecs: &[OsString],
) -> Result<Differences> {
    let mut args = vec!["diff", "--raw", "-z", "--no-abbrev"];
    args.extend(["--no-relative", "--no-renames"]);
    args.extend(against);
    let listing = listing(repository, &args, pathspecs)?;

    let mut differences = Differences::default();
    let mut fields = listing.split_str("\0");
    while let (Some(record), Some(name)) = (fields.next(), fields.next()) {
        let record = record.to_str_lossy();
        let words: Vec<&str> = record.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = words[..] else {
            let message = format!("cannot read this line of `git diff --raw`: {record}");
            return Err(Diagnostic::error(message).help("check that `git` is the real git"));
        };
        let path = repository.path_of(name);
        if status == "D" {
            differences.deleted.push(path);
            continue;
        }
        if new_mode == SUBMODULE_MODE {
            let commit = (old_mode == SUBMODULE_MODE).then(|| old_id.to_owned());
            differences.submodules.push((path, commit));
            continue;
        }
        let has_blob = new_id.bytes().any(|digit| digit != b'0');
        differences.files.push(ChangedFile {
            path,
            is_new: status == "A",
            blob: has_blob.then(|| new_id.to_owned()),
        });
    }
    Ok(differences)
}

/// The files that git neither tracks nor ignores.
fn untracked(repository: &Repository, pathspecs: &[OsString]) -> Result<Vec<ChangedFile>> {
    let mut args = vec!["ls-files", "-z", "--full-name"];
    args.extend(["--others", "--exclude-standard"]);
    let mut files = Vec::new();
    for name in listing(repository, &args, pathspecs)?.split_str("\0") {
        // A name that ends in a slash is an unrelated repository.
        if !name.is_empty() && !name.ends_with(b"/") {
            files.push(ChangedFile {
                path: repository.path_of(name),
                is_new: true,
                blob: None,
            });
        }
    }
    Ok(files)
}

fn listing(repository: &Repository, args: &[&str], pathspecs: &[OsString]) -> Result<Vec<u8>> {
    let mut words: Vec<&OsStr> = args.iter().map(OsStr::new).collect();
    words.push(OsStr::new("--"));
    words.extend(pathspecs.iter().map(OsString::as_os_str));
    if pathspecs.is_empty() {
        words.push(OsStr::new(":/"));
    }
    repository.git(words)
}
