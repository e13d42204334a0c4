//! A work tree: which one holds a path, and how git is run there.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::{cannot_start, command, exchange, path_from, stdout_of};
use crate::support::diagnostic::Result;

/// git sets these for hooks and aliases. They describe one repository, and mislead in any other.
const LOCAL_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

#[derive(Clone, PartialEq, Eq)]
pub struct Repository {
    /// The top of the work tree: absolute, and without links.
    pub top: PathBuf,
    /// Where git is started.
    folder: PathBuf,
    /// The variables that git must not inherit.
    hidden_variables: &'static [&'static str],
}

impl Repository {
    /// The repository of the current folder, or the one that the environment names.
    pub fn current() -> Result<Self> {
        let inherited = Self::from_current_folder(&[])?;
        if std::env::var_os("GIT_DIR").is_none() || std::env::var_os("GIT_WORK_TREE").is_some() {
            return Ok(inherited);
        }
        // With GIT_DIR alone git takes the current folder for the top, even after a hook's `cd`.
        let git_folder = |repository: &Self| repository.line(["rev-parse", "--absolute-git-dir"]);
        match Self::from_current_folder(&["GIT_DIR"]) {
            Ok(found) if git_folder(&found)? == git_folder(&inherited)? => Ok(found),
            _ => Ok(inherited),
        }
    }

    fn from_current_folder(hidden_variables: &'static [&'static str]) -> Result<Self> {
        let mut repository = Repository {
            top: PathBuf::new(),
            folder: PathBuf::from("."),
            hidden_variables,
        };
        let top = repository
            .line(["rev-parse", "--show-toplevel"])
            .map_err(|error| error.help("run this inside a git work tree"))?;
        let top = path_from(&top);
        repository.top = dunce::canonicalize(&top).unwrap_or(top);
        Ok(repository)
    }

    /// Another repository than the current one, if its work tree starts at this folder.
    pub fn at(top: &Path) -> Option<Self> {
        top.join(".git").exists().then(|| Repository {
            top: top.to_owned(),
            folder: top.to_owned(),
            hidden_variables: &LOCAL_VARIABLES,
        })
    }

    /// The innermost repository around a path without links: this one, a submodule or another.
    pub fn holding(&self, real_path: &Path) -> Option<Self> {
        for folder in real_path.ancestors() {
            if folder == self.top {
                return Some(self.clone());
            }
            if let Some(other) = Self::at(folder) {
                return Some(other);
            }
        }
        None
    }

    /// git's name for a path in the work tree: from the top, and with `/` on every system.
    pub fn name_of(&self, real_path: &Path) -> OsString {
        let relative = real_path.strip_prefix(&self.top).unwrap_or(real_path);
        let parts: Vec<&OsStr> = relative.iter().collect();
        parts.join(OsStr::new("/"))
    }

    /// A pathspec for just this file or folder, whatever characters its name has.
    pub fn pathspec_of(&self, real_path: &Path) -> OsString {
        let mut pathspec = OsString::from(":(top,literal)");
        pathspec.push(self.name_of(real_path));
        pathspec
    }

    /// The absolute path for a name that git has printed.
    pub fn path_of(&self, name: &[u8]) -> PathBuf {
        let mut path = self.top.clone();
        path.extend(name.split_str("/").map(path_from));
        path
    }

    /// git's standard output. If git fails, the error quotes its first line.
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
        stdout_of(self.command(args).output().map_err(cannot_start)?)
    }

    /// The one line that git prints, without its end.
    pub fn line<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
        let mut line = self.git(args)?;
        line.pop_if(|last| *last == b'\n');
        Ok(line)
    }

    /// As [`Self::line`], for an id or other plain text.
    pub fn text<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<String> {
        Ok(self.line(args)?.to_str_lossy().into_owned())
    }

    /// git's answer to this standard input.
    pub(super) fn ask(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        exchange(self.command(args), input)
    }

    fn command<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = command(&self.folder);
        for variable in self.hidden_variables {
            command.env_remove(variable);
        }
        command.args(args);
        command
    }
}
