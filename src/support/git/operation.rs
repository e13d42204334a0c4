//! What an unfinished merge, cherry-pick, revert or rebase has brought into the index.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::changes::{ChangedFile, diff};
use super::repository::Repository;
use super::{objects, path_from};
use crate::support::diagnostic::{Diagnostic, Result};

/// It is empty if no such operation is under way.
#[derive(Default)]
pub struct Incoming {
    /// For each file that another side changed, the blobs that those sides have.
    theirs: HashMap<PathBuf, Vec<String>>,
    /// The staged files that are not as git's own merge left them, if git has recorded that.
    edited: Option<HashSet<PathBuf>>,
}

/// The change that one other side brings.
struct OtherSide {
    from: String,
    to: String,
}

impl Incoming {
    pub fn find(repository: &Repository, pathspecs: &[OsString]) -> Result<Self> {
        let sides = sides(repository)?;
        if sides.is_empty() {
            return Ok(Incoming::default());
        }
        let mut theirs: HashMap<PathBuf, Vec<String>> = HashMap::new();
        for side in sides {
            let commits = ["--end-of-options", &side.from, &side.to];
            for change in diff(repository, &commits, pathspecs)?.files {
                theirs.entry(change.path).or_default().extend(change.blob);
            }
        }
        let edited = edited_files(repository, pathspecs)?;
        Ok(Incoming { theirs, edited })
    }

    /// Whether a staged file is the work of another side or of git's merge, and not the user's.
    pub fn explains(&self, staged: &ChangedFile) -> bool {
        let Some(blob) = &staged.blob else {
            return false;
        };
        let is_unedited = |edited: &HashSet<PathBuf>| !edited.contains(&staged.path);
        self.their_blobs(&staged.path).contains(blob)
            || self.edited.as_ref().is_some_and(is_unedited)
    }

    /// The versions of a file on the other sides that changed it.
    pub fn their_blobs(&self, path: &Path) -> &[String] {
        self.theirs.get(path).map_or(&[], Vec::as_slice)
    }
}

fn sides(repository: &Repository) -> Result<Vec<OtherSide>> {
    let git_folder = path_from(&repository.line(["rev-parse", "--absolute-git-dir"])?);
    let mut sides = Vec::new();
    for head in merged_heads(&git_folder)? {
        // Unrelated histories have no base.
        let base = repository.text(["merge-base", "HEAD", &head]);
        let from = base.unwrap_or_else(|_| "HEAD".to_owned());
        sides.push(OtherSide { from, to: head });
    }

    let mut steps = vec![
        ["CHERRY_PICK_HEAD^", "CHERRY_PICK_HEAD"],
        ["REVERT_HEAD", "REVERT_HEAD^"],
    ];
    // REBASE_HEAD can outlive its rebase.
    if git_folder.join("rebase-merge").exists() || git_folder.join("rebase-apply").exists() {
        steps.push(["REBASE_HEAD^", "REBASE_HEAD"]);
    }
    for step in objects::look_up(repository, steps.as_flattened())?.chunks(2) {
        if let [from, Some(to)] = step {
            // A first commit has no parent.
            let from = from.as_ref().map_or("HEAD", |commit| &commit.id);
            sides.push(OtherSide {
                from: from.to_owned(),
                to: to.id.clone(),
            });
        }
    }
    Ok(sides)
}

/// The commits that are being merged. An octopus merge has several.
fn merged_heads(git_folder: &Path) -> Result<Vec<String>> {
    let heads = state_file(&git_folder.join("MERGE_HEAD"))?;
    let mut heads: Vec<String> = heads.lines().map(str::to_owned).collect();
    // `merge --squash` leaves only a log of the commits, with the newest first.
    let log = state_file(&git_folder.join("SQUASH_MSG"))?;
    let newest = log.lines().find_map(|line| line.strip_prefix("commit "));
    let id = newest.and_then(|rest| rest.split(' ').next());
    heads.extend(id.map(str::to_owned));
    Ok(heads)
}

/// The text of a file in git's folder, which is empty if there is no such file.
fn state_file(path: &Path) -> Result<String> {
    match fs::read(path) {
        Ok(bytes) => Ok(bytes.to_str_lossy().into_owned()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Err(error) => {
            let message = format!("cannot read {}: {error}", path.display());
            Err(Diagnostic::error(message).help("check its permissions"))
        }
    }
}

/// The staged files that differ from AUTO_MERGE, which only git's `ort` strategy writes.
fn edited_files(
    repository: &Repository,
    pathspecs: &[OsString],
) -> Result<Option<HashSet<PathBuf>>> {
    let Some(tree) = objects::look_up(repository, &["AUTO_MERGE"])?.remove(0) else {
        return Ok(None);
    };
    let edited = diff(repository, &["--cached", &tree.id], pathspecs)?;
    // That tree holds the conflict markers too, and to stage those is the user's doing.
    let unresolved = diff(repository, &["--cached", "-S<<<<<<<"], pathspecs)?;
    let files = edited.files.into_iter().chain(unresolved.files);
    Ok(Some(files.map(|change| change.path).collect()))
}
