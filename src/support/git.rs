//! What we ask of git.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

use crate::support::diagnostic::{Diagnostic, Result};

pub enum Changes<'a> {
    /// In the work tree since a revision, untracked files included.
    Since(&'a str),
    Staged,
}

/// git's standard output.
pub fn git<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
    let output = Command::new("git")
        .args(args)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output();
    let output = output.map_err(|error| {
        Diagnostic::error(format!("cannot start git: {error}")).help("install git")
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let cause = output
        .stderr
        .lines()
        .next()
        .unwrap_or_default()
        .to_str_lossy();
    Err(Diagnostic::error(format!(
        "git failed: {}",
        cause.trim_start_matches("fatal: ")
    )))
}

fn here<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
    git(Path::new("."), args)
}

pub fn path_from(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

pub fn ensure_revision(revision: &str) -> Result<()> {
    here(["rev-parse", "--git-dir"])
        .map_err(|error| error.help("run this inside a git work tree"))?;
    match here([
        "rev-parse",
        "--verify",
        "--end-of-options",
        &format!("{revision}^{{tree}}"),
    ]) {
        Ok(_) => Ok(()),
        Err(_) => Err(
            Diagnostic::error(format!("git knows no revision `{revision}`"))
                .help("check its name, or fetch it"),
        ),
    }
}

/// The changed files that still exist, relative to the current folder.
pub fn changed_files(changes: &Changes, pathspecs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let place = here(["rev-parse", "--show-prefix"])
        .map_err(|error| error.help("run this inside a git work tree"))?;
    let prefix = path_from(place.trim_end_with(|c| c == '\n'));
    let whole_tree = pathspecs.is_empty().then(|| OsString::from(":/"));
    let list = |args: &[&str]| {
        let specs = pathspecs
            .iter()
            .map(OsString::from)
            .chain(whole_tree.clone());
        here(args.iter().chain(&["--"]).map(OsString::from).chain(specs))
    };
    let diff = [
        "diff",
        "--name-only",
        "-z",
        "--no-relative",
        "--no-renames",
        "--diff-filter=d",
    ];
    let files = |kind: &str| list(&["ls-files", "-z", "--full-name", "--exclude-standard", kind]);
    let listing = match *changes {
        Changes::Staged => list(&[&diff[..], &["--cached"]].concat())?,
        // Before the first commit, every file is new.
        Changes::Since("HEAD") if ensure_revision("HEAD").is_err() => {
            [files("--cached")?, files("--others")?].concat()
        }
        Changes::Since(revision) => {
            let tracked = list(&[&diff[..], &["--end-of-options", revision]].concat());
            [
                tracked.map_err(|error| error.help("check the revision's name, or fetch it"))?,
                files("--others")?,
            ]
            .concat()
        }
    };
    let relative = |from_top: PathBuf| {
        let shared = prefix
            .iter()
            .zip(&from_top)
            .take_while(|(a, b)| a == b)
            .count();
        prefix
            .iter()
            .skip(shared)
            .map(|_| OsStr::new(".."))
            .chain(from_top.iter().skip(shared))
            .collect()
    };
    let mut paths: Vec<PathBuf> = listing
        .split_str("\0")
        .filter(|name| !name.is_empty())
        .map(path_from)
        .collect();
    paths.sort();
    Ok(paths.into_iter().map(relative).collect())
}

/// A file as the work tree would hold it at a revision, or in the index for `""`.
fn content(revision: &str, path: &Path) -> Result<Vec<u8>> {
    let mut object = OsString::from(format!(
        "{revision}:{}",
        if path.is_absolute() { "" } else { "./" }
    ));
    // git reads such a name only relative to its own folder.
    let folder = match path.parent().filter(|_| path.is_absolute()) {
        Some(folder) => {
            object.push(Path::new(".").join(path.file_name().unwrap_or_default()));
            folder
        }
        None => {
            object.push(path);
            Path::new(".")
        }
    };
    git(
        folder,
        [OsStr::new("cat-file"), OsStr::new("--filters"), &object],
    )
}

pub fn staged_bytes(path: &Path) -> Result<Vec<u8>> {
    content("", path).map_err(|error| error.help("stage the file, and resolve any conflict in it"))
}

/// `None` if the revision has no such file.
pub fn bytes_at(revision: &str, path: &Path) -> Option<Vec<u8>> {
    content(revision, path).ok()
}
