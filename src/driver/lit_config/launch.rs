//! Starts lit on an empty suite in a temporary folder, whose config is a script of ours.

use std::ffi::OsString;
use std::path::Path;

use crate::driver::Driver;
use crate::driver::cache::Input;
use crate::driver::cleanup::Scratch;
use crate::driver::process::{Finished, Invocation};

/// Runs lit to its end, or says why it cannot be started.
pub fn with_config(
    driver: &Driver,
    lit: &Path,
    scratch: &Scratch,
    script: &str,
    mut args: Vec<OsString>,
) -> Result<Finished, String> {
    let written = scratch.write("lit.site.cfg.py", script.as_bytes());
    written.map_err(|error| error.message)?;

    args.push(scratch.path().into());
    let nothing = Input::default();
    let mut invocation = Invocation::new(lit, args, &nothing);
    invocation.folder = Some(scratch.path());
    // Python would leave a `__pycache__` beside each module that a config imports.
    let no_bytecode = ("PYTHONDONTWRITEBYTECODE".to_owned(), Some("1".into()));
    invocation.env.variables.push(no_bytecode);

    let finished = driver.run(&invocation);
    finished.map_err(|error| format!("cannot start {}: {error}", lit.display()))
}

/// The JSON that the script has written; nothing if it did not get that far.
pub fn reply(scratch: &Scratch) -> Vec<u8> {
    std::fs::read(scratch.path().join("reply.json")).unwrap_or_default()
}
