//! The one way to call git, and what we ask of it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use bstr::ByteSlice;

use crate::support::diagnostic::{Diagnostic, Result};

const NEEDS_WORK_TREE: &str = "run this inside a git work tree";

/// Which changes choose the tests.
pub enum Changes<'a> {
    /// In the work tree since a revision, untracked files included.
    Since(&'a str),
    Staged,
}

/// Runs git in a folder. It is an error only if git cannot be started.
pub fn run<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Result<Output> {
    Command::new("git")
        .args(args)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| {
            Diagnostic::error(format!("cannot start git: {error}")).help("install git")
        })
}

/// git's standard output. If git fails, the error quotes its first line.
pub fn git<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
    let output = run(folder, args)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = output.stderr.to_str_lossy();
    let first_line = complaint.lines().next().unwrap_or_default();
    let cause = first_line.trim_start_matches("fatal: ");
    Err(Diagnostic::error(format!("git failed: {cause}")))
}

/// [`git`] in the current folder.
fn here<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
    git(Path::new("."), args)
}

/// A path that git has printed.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

/// Fails unless the current folder is in a repository that has this revision.
pub fn ensure_revision(revision: &str) -> Result<()> {
    here(["rev-parse", "--git-dir"]).map_err(|error| error.help(NEEDS_WORK_TREE))?;
    let tree = format!("{revision}^{{tree}}");
    if here(["rev-parse", "--verify", "--end-of-options", &tree]).is_err() {
        let error = Diagnostic::error(format!("git knows no revision `{revision}`"));
        return Err(error.help("check its name, or fetch it"));
    }
    Ok(())
}

/// The changed files that still exist, relative to the current folder.
pub fn changed_files(changes: &Changes, pathspecs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let current = folder_from_top()?;
    let mut paths = match *changes {
        Changes::Staged => differing_files(&["--cached"], pathspecs)?,
        Changes::Since(revision) => {
            let mut paths = tracked_changes(revision, pathspecs)?;
            paths.extend(listed_files("--others", pathspecs)?);
            paths
        }
    };
    paths.sort();
    let relative = |path: PathBuf| pathdiff::diff_paths(&path, &current).unwrap_or(path);
    Ok(paths.into_iter().map(relative).collect())
}

/// The current folder, relative to the top of the work tree.
fn folder_from_top() -> Result<PathBuf> {
    let line = here(["rev-parse", "--show-prefix"]).map_err(|error| error.help(NEEDS_WORK_TREE))?;
    Ok(path_from(line.trim_end_with(|c| c == '\n')))
}

/// The tracked files that differ from a revision.
fn tracked_changes(revision: &str, pathspecs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if revision == "HEAD" && ensure_revision("HEAD").is_err() {
        // Before the first commit, every file is new.
        return listed_files("--cached", pathspecs);
    }
    differing_files(&["--end-of-options", revision], pathspecs)
        .map_err(|error| error.help("check the revision's name, or fetch it"))
}

/// What `git diff` names, but for deleted files.
fn differing_files(against: &[&str], pathspecs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut args = vec!["diff", "--name-only", "-z"];
    args.extend(["--no-relative", "--no-renames", "--diff-filter=d"]);
    args.extend(against);
    printed_paths(&args, pathspecs)
}

/// What `git ls-files` names, but for ignored files.
fn listed_files(kind: &str, pathspecs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let args = ["ls-files", "-z", "--full-name", "--exclude-standard", kind];
    printed_paths(&args, pathspecs)
}

/// The paths that a command with `-z` prints. No pathspec means the whole work tree.
fn printed_paths(args: &[&str], pathspecs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut words: Vec<&OsStr> = args.iter().map(OsStr::new).collect();
    words.push(OsStr::new("--"));
    words.extend(pathspecs.iter().map(|pathspec| pathspec.as_os_str()));
    if pathspecs.is_empty() {
        words.push(OsStr::new(":/"));
    }
    let listing = here(words)?;
    let names = listing.split_str("\0").filter(|name| !name.is_empty());
    Ok(names.map(path_from).collect())
}

/// A file as the work tree would hold it at a revision, or in the index for `""`.
fn content(revision: &str, path: &Path) -> Result<Vec<u8>> {
    // git takes no absolute path here, so it is started in the folder of such a file.
    let (folder, name) = match path.parent() {
        Some(folder) if path.is_absolute() => (folder, path.file_name().unwrap_or_default()),
        _ => (Path::new("."), path.as_os_str()),
    };
    let mut object = OsString::from(format!("{revision}:./"));
    object.push(name);
    let args = [OsStr::new("cat-file"), OsStr::new("--filters"), &object];
    git(folder, args)
}

/// A file as it would be committed now.
pub fn staged_bytes(path: &Path) -> Result<Vec<u8>> {
    content("", path).map_err(|error| error.help("stage the file, and resolve any conflict in it"))
}

/// A file at a revision, or `None` if the revision has no such file.
pub fn bytes_at(revision: &str, path: &Path) -> Option<Vec<u8>> {
    content(revision, path).ok()
}
