//! `--install-hook`: writes a plain pre-commit hook, and never over another.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::support::diagnostic::{Diagnostic, Result, shell_word};
use crate::support::git;

fn create(path: &Path, script: &str) -> io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    options
        .write(true)
        .create_new(true)
        .open(path)?
        .write_all(script.as_bytes())
}

/// `flags` are shell words for the hook to pass on. Returns the hook's path.
pub fn install(flags: &[String]) -> Result<PathBuf> {
    let hooks = git::git(Path::new("."), ["rev-parse", "--git-path", "hooks"]);
    let hooks = hooks.map_err(|error| error.help("run this inside a git work tree"))?;
    let path = git::path_from(hooks.trim_ascii_end()).join("pre-commit");
    // Editors and git front ends often run hooks with a bare PATH.
    let program = std::env::current_exe().unwrap_or_else(|_| env!("CARGO_PKG_NAME").into());
    let words = [
        shell_word(&program.to_string_lossy()),
        "--staged --check --quiet".to_owned(),
    ];
    let command = [&words, flags].concat().join(" ");
    let script = format!(
        "#!/bin/sh\n# Blocks a commit whose generated llc tests are stale.\nexec {command}\n"
    );
    match create(&path, &script) {
        Ok(()) => Ok(path),
        Err(_) if std::fs::read(&path).is_ok_and(|existing| existing == script.as_bytes()) => {
            Ok(path)
        }
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(Diagnostic::error(
            format!("{} exists, and is left as it is", path.display()),
        )
        .help(format!("add this line to it: {command}"))),
        Err(error) => Err(
            Diagnostic::error(format!("cannot write {}: {error}", path.display()))
                .help("check its folder's permissions"),
        ),
    }
}
