//! The one way to call git, and what we ask of it.

pub mod changes;
pub mod history;
mod moves;
pub mod objects;
pub mod operation;
pub mod repository;
pub mod upstream;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use bstr::ByteSlice;

use crate::support::diagnostic::{Diagnostic, Result};

/// These change what a pathspec means. Some git front ends set one, and hooks inherit it.
const PATHSPEC_VARIABLES: [&str; 4] = [
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// git starts a hook or a merge driver at the top of the work tree, but the user's shell is
/// still in the folder that `GIT_PREFIX` names.
pub fn as_seen_by_user(path: &Path) -> PathBuf {
    let folder = std::env::var_os("GIT_PREFIX").filter(|folder| Path::new(folder).is_dir());
    let from_there = folder.and_then(|folder| pathdiff::diff_paths(path, folder));
    from_there.unwrap_or_else(|| path.to_owned())
}

/// Which changes choose the tests.
pub enum Changes<'a> {
    /// In the work tree since a revision, untracked files included.
    Since(&'a str),
    Staged,
}

/// Runs git in a folder. It is an error only if git cannot be started.
pub fn run<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Result<Output> {
    command(folder).args(args).output().map_err(cannot_start)
}

/// git's standard output. If git fails, the error quotes its first line.
pub fn git<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
    stdout_of(run(folder, args)?)
}

/// A path that git has printed.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null());
    for variable in PATHSPEC_VARIABLES {
        command.env_remove(variable);
    }
    command
}

/// Runs git with this standard input, and returns its standard output.
fn exchange(mut command: Command, input: &[u8]) -> Result<Vec<u8>> {
    command.stdin(Stdio::piped());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(cannot_start)?;
    let mut stdin = child.stdin.take().expect("it is piped");
    let output = std::thread::scope(|scope| {
        // If git stops reading, its exit code says why.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    });
    stdout_of(output.map_err(cannot_start)?)
}

fn stdout_of(output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = output.stderr.to_str_lossy();
    let first_line = complaint.lines().next().unwrap_or_default();
    let cause = first_line.trim_start_matches("fatal: ");
    Err(Diagnostic::error(format!("git failed: {cause}")))
}

fn cannot_start(error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot start git: {error}")).help("install git")
}
