//! One run of lit, which loads `ask.py` as a config and so reports on a folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::launch;
use crate::driver::Driver;
use crate::driver::cleanup::Scratch;
use crate::driver::failure;
use crate::driver::process::Finished;

const SCRIPT: &str = include_str!("ask.py");

/// What `ask.py` writes.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// The fields of a `Suite`; `None` if lit cannot load the config.
    pub suite: Option<serde_json::Value>,
    /// What lit and the config files have read.
    pub files: Vec<PathBuf>,
    /// The environment variables that the config files have looked up.
    pub variables: Vec<String>,
    /// The last line of lit's standard error, where Python puts the cause of a failure.
    #[serde(default)]
    pub complaint: String,
}

/// The reply, or why this lit gave none.
pub fn run(driver: &Driver, lit: &Path, folder: &Path) -> Result<Reply, String> {
    let scratch = Scratch::new().map_err(|error| error.message)?;
    let mut parameter = OsString::from("--param=update_llc_checks_folder=");
    parameter.push(folder);
    let finished = launch::with_config(driver, lit, &scratch, SCRIPT, vec![parameter])?;

    let lit = lit.display();
    let complaint = last_line(&finished);
    if !finished.is_success() {
        let ending = failure::describe(finished.exit, driver.timeout);
        return Err(format!("{lit} {ending}: {complaint}"));
    }
    match serde_json::from_slice(&launch::reply(&scratch)) {
        Ok(reply) => Ok(Reply { complaint, ..reply }),
        Err(_) => Err(format!("{lit} did not report its config: {complaint}")),
    }
}

fn last_line(finished: &Finished) -> String {
    failure::tail(&finished.stderr).pop().unwrap_or_default()
}
