//! The commands that save, list and remove baselines. Each returns what it has to print.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::driver::baselines::{BaselineName, Baselines};
use crate::pipeline::{Session, Site};
use crate::support::diagnostic::Result;

/// The llc that `--against` names: a baseline, or else a program.
pub fn old_llc(word: OsString) -> std::result::Result<PathBuf, &'static str> {
    let saved = || {
        Baselines::of_user()
            .ok()?
            .llc(&word.to_str()?.parse().ok()?)
    };
    let found = saved().or_else(|| std::path::absolute(which::which(&word).ok()?).ok());
    found.ok_or("no such executable or baseline; give the path of an llc, or see --list-baselines")
}

/// Saves the llc that a test in the current folder would get.
pub fn save(name: &BaselineName, session: &Session) -> Result<String> {
    let toolchain = session.toolchain(&Site::of(Path::new("test.ll"), &session.configs)?);
    Baselines::of_user()?.save(name, &toolchain, &session.driver)?;
    let llc = toolchain.llc.clone()?;
    let llc = llc.display();
    Ok(format!(
        "saved {llc}; to compare with it, pass --against {name}\n"
    ))
}

pub fn list() -> Result<String> {
    let baselines = Baselines::of_user()?.list()?;
    let widths = baselines.iter().map(|(name, _)| name.to_string().len());
    let width = widths.max().unwrap_or(0);
    let row = |(name, llc): &(BaselineName, PathBuf)| format!("{name:width$}  {}\n", llc.display());
    Ok(baselines.iter().map(row).collect())
}

pub fn remove(name: &BaselineName) -> Result<String> {
    Baselines::of_user()?.remove(name)?;
    Ok(format!("removed {name}\n"))
}
