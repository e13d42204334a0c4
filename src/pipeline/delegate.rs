//! `--delegate`: hands a test to the LLVM script that its note names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::outcome::Outcome;
use super::{Session, Site};
use crate::driver::cache::Input;
use crate::driver::cleanup::{self, Scratch};
use crate::driver::failure;
use crate::driver::process::Invocation;
use crate::support::diagnostic::{Diagnostic, Result, shell_word};
use crate::testfile::source;
use regex::regex;

/// A note is the test's text, so it may only pick among the checkout's updaters.
fn find_script(root: Option<&Path>, named: &str) -> Result<PathBuf> {
    let name = regex!(r"(?:^|/)(update_[A-Za-z0-9_]+\.py)$").captures(named);
    let script = root
        .zip(name)
        .map(|(root, name)| root.join("llvm/utils").join(&name[1]));
    script.filter(|script| script.is_file()).ok_or_else(|| {
        Diagnostic::error(format!(
            "cannot find the note's script `{named}` in the checkout's llvm/utils"
        ))
        .at(1)
        .help("use --delegate inside an LLVM checkout")
    })
}

/// Links what the test reaches through `%S` into the folder of its copy.
fn link_neighbours(site: &Site, bytes: &[u8], folder: &Path) -> std::io::Result<()> {
    let text = String::from_utf8_lossy(bytes);
    for found in regex!(r"%[Sp]/([-\w][-\w.]*)").captures_iter(&text) {
        let (original, link) = (site.folder().join(&found[1]), folder.join(&found[1]));
        if !link.exists() && original.exists() {
            #[cfg(unix)]
            std::os::unix::fs::symlink(original, link)?;
            #[cfg(windows)]
            if original.is_dir() {
                std::os::windows::fs::symlink_dir(original, link)?;
            } else {
                std::os::windows::fs::symlink_file(original, link)?;
            }
        }
    }
    Ok(())
}

/// The script works on a copy, so that `--check` writes nothing and a failure leaves the test whole.
pub fn run(
    session: &Session,
    site: &Site,
    named: &str,
    bytes: &[u8],
    outcome: &mut Outcome,
) -> Result<Vec<u8>> {
    let checkout = session.toolchains.checkout(site.folder());
    let script = find_script(
        checkout.as_ref().map(|checkout| checkout.root.as_path()),
        named,
    )?;
    let python = which::which("python3").or_else(|_| which::which("python"));
    let python = python.map_err(|_| {
        Diagnostic::error("cannot find python3 to run the script").help("install Python")
    })?;
    let scratch = Scratch::new()?;
    let copy = scratch.write(site.path.file_name().unwrap_or_default(), bytes)?;
    link_neighbours(site, bytes, scratch.path()).map_err(cleanup::scratch_error)?;

    let nothing = Input::default();
    let mut invocation = Invocation::new(
        &python,
        vec![script.clone().into(), copy.clone().into()],
        &nothing,
    );
    (invocation.folder, invocation.merges_stderr) = (Some(scratch.path()), true);
    // The scripts look for `opt` and the like on PATH.
    let tools = session
        .toolchain(site)
        .llc
        .clone()
        .ok()
        .and_then(|llc| llc.parent().map(Path::to_owned));
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path: Option<OsString> =
        std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&inherited))).ok();
    invocation
        .env
        .variables
        .push(("PATH".to_owned(), Some(path.unwrap_or(inherited))));

    let spelled = [&python, &script, &site.path]
        .map(|path| shell_word(&path.to_string_lossy()))
        .join(" ");
    outcome
        .commands
        .extend(session.settings.shows_commands.then(|| spelled.clone()));
    let finished = session
        .driver
        .run(&invocation)
        .map_err(|error| Diagnostic::error(format!("cannot start Python: {error}")))?;
    let said = failure::tail(&finished.stdout);
    if !finished.is_success() {
        let error = Diagnostic::error(format!(
            "{named} {}",
            failure::describe(finished.exit, session.driver.timeout)
        ));
        return Err(error
            .at(1)
            .details(said)
            .help(format!("to reproduce it: {spelled}")));
    }
    if said.iter().any(|line| line.contains("WARNING")) {
        outcome
            .messages
            .push(Diagnostic::warning(format!("{named} has warnings")).details(said));
    }
    session.enforce_strictness(outcome)?;
    source::read(&copy)
}
