//! `--install-hook`: writes a plain pre-commit hook, and never over anyone else's.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regex::bytes::regex;

use super::{cannot_write, git_path, program};
use crate::cli::save;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git;

const HEADER: &str = "#!/bin/sh\n# Checks the staged llc tests. --install-hook writes it anew.\n";
/// What the first release wrote.
const FIRST_HEADER: &str = "#!/bin/sh\n# Blocks a commit whose generated llc tests are stale.\n";
/// Follows a `set --` with the command.
const RUN_IF_INSTALLED: &str = r#"test -x "$1" && exec "$@"
echo "warning: no test is checked, because $1 is gone; install it again, or delete $0" >&2
"#;
const CHECK_STAGED: &str = "--staged --check --quiet";

/// Installs the hook, and returns its path. `flags` are shell words for the hook to pass on.
pub fn install(flags: Vec<String>) -> Result<PathBuf> {
    let path = git_path("hooks")?.join("pre-commit");
    let start = format!("{} {CHECK_STAGED}", program());
    let command = [vec![start], flags].concat().join(" ");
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
    let script = format!("{HEADER}set -- {command}\n{RUN_IF_INSTALLED}");
    match create_executable(&path, &script) {
        Ok(()) => return Ok(path),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        Err(error) => return Err(cannot_write(&path, &error)),
    }
    let Some(old) = fs::read(&path).ok().filter(|old| is_ours(old)) else {
        let message = format!("{} exists, and is left as it is", path.display());
        return Err(Diagnostic::error(message).help(format!("add this line to it: {command}")));
    };
    save::replace(&path, &old, script.as_bytes())?;
    #[cfg(unix)]
    make_executable(&path).map_err(|error| cannot_write(&path, &error))?;
    Ok(path)
}

/// Whether a hook has only what an installer writes. One that a person has added to is theirs.
fn is_ours(script: &[u8]) -> bool {
    let one_command = regex!(
        r#"(?x-u)\A(exec|set\ --)\ (
            [-\w=+,./:@%\ ] | '[^']*' | \\' | "\$\(printf\ %b\ '[^']*'\)"
        )+\n\z"#
    );
    let script = script
        .strip_suffix(RUN_IF_INSTALLED.as_bytes())
        .unwrap_or(script);
    let mut headers = [HEADER, FIRST_HEADER].into_iter();
    let rest = headers.find_map(|header| script.strip_prefix(header.as_bytes()));
    rest.is_some_and(|rest| one_command.is_match(rest) && rest.contains_str(CHECK_STAGED))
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

/// Writes a new script, and its folder if need be. It fails if the file exists.
fn create_executable(path: &Path, script: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    options.open(path)?.write_all(script.as_bytes())
}

/// git passes over a hook that it cannot run.
#[cfg(unix)]
fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = path.metadata()?.permissions().mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode | 0o100))
}
