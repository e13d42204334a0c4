//! `--install-hook`: writes a plain pre-commit hook, and never over another.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::support::diagnostic::{Diagnostic, Result, shell_word};
use crate::support::git;

const HEADER: &str = "#!/bin/sh\n# Blocks a commit whose generated llc tests are stale.\n";

/// Installs the hook, and returns its path. `flags` are shell words for the hook to pass on.
pub fn install(flags: &[String]) -> Result<PathBuf> {
    let path = hooks_folder()?.join("pre-commit");
    let command = check_command(flags);
    if has_shared_hooks()? {
        let message = format!(
            "core.hooksPath makes other repositories run {} too, so it is left as it is",
            path.display()
        );
        let help = format!(
            "run `git config --local core.hooksPath .git/hooks` first, \
             or add this line to that hook: {command}"
        );
        return Err(Diagnostic::error(message).help(help));
    }
    let script = format!("{HEADER}exec {command}\n");
    let Err(error) = create_executable(&path, &script) else {
        return Ok(path);
    };
    let is_installed = fs::read(&path).is_ok_and(|existing| existing == script.as_bytes());
    if is_installed {
        return Ok(path);
    }
    if error.kind() == io::ErrorKind::AlreadyExists {
        let message = format!("{} exists, and is left as it is", path.display());
        return Err(Diagnostic::error(message).help(format!("add this line to it: {command}")));
    }
    let message = format!("cannot write {}: {error}", path.display());
    Err(Diagnostic::error(message).help("check its folder's permissions"))
}

/// Where git looks for this work tree's hooks.
fn hooks_folder() -> Result<PathBuf> {
    let line = git::git(Path::new("."), ["rev-parse", "--git-path", "hooks"])
        .map_err(|error| error.help("run this inside a git work tree"))?;
    Ok(git::path_from(line.trim_ascii_end()))
}

/// Whether a setting from outside this repository names one folder of hooks for all.
fn has_shared_hooks() -> Result<bool> {
    let args = [
        "config",
        "-z",
        "--show-scope",
        "--type=path",
        "--default=",
        "core.hooksPath",
    ];
    let answer = git::git(Path::new("."), args)?;
    let mut fields = answer.split(|byte| *byte == 0);
    let is_own_setting = matches!(fields.next(), Some(b"local" | b"worktree"));
    // A relative folder starts at the top of each work tree.
    let folder = git::path_from(fields.next().unwrap_or_default());
    Ok(!is_own_setting && (folder.has_root() || folder.starts_with("..")))
}

/// The shell command that checks the staged tests.
fn check_command(flags: &[String]) -> String {
    // Editors and git front ends often run hooks with a bare PATH, so we give our full path.
    let program = std::env::current_exe().unwrap_or_else(|_| env!("CARGO_PKG_NAME").into());
    let mut words = vec![shell_word(&program.to_string_lossy())];
    words.push("--staged --check --quiet".to_owned());
    words.extend_from_slice(flags);
    words.join(" ")
}

/// Writes a new script, and its folder if need be. It fails if the file exists.
fn create_executable(path: &Path, script: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    options.open(path)?.write_all(script.as_bytes())
}
