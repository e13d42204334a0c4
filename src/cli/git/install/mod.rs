//! Sets a repository up to call this tool. Running an installer again changes its flags.

mod driver;
mod hook;

use std::io;
use std::path::{Path, PathBuf};

use crate::report::text::pasteable;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git;
pub use driver::install as merge_driver;
pub use hook::install as hook;

/// This tool as a shell word. Editors often run git with a bare PATH, so it is the full path.
fn program() -> String {
    let path = std::env::current_exe().unwrap_or_else(|_| env!("CARGO_PKG_NAME").into());
    pasteable(path.as_os_str())
}

/// Where git looks for one of its own files or folders, from this work tree.
fn git_path(name: &str) -> Result<PathBuf> {
    let line = git::git(Path::new("."), ["rev-parse", "--git-path", name])
        .map_err(|error| error.help("run this inside a git work tree"))?;
    Ok(git::path_from(line.trim_ascii_end()))
}

fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
        .help("check its folder's permissions")
}
