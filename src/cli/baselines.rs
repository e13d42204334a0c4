//! The commands that save, list and remove baselines. Each returns what it has to print.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::driver::baselines::{BaselineName, Baselines};
use crate::pipeline::{Session, Site};
use crate::report::text;
use crate::support::diagnostic::{Diagnostic, Result};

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

fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *b"#!"
}

/// Saves the llc that a test in the current folder would get.
pub fn save(name: &BaselineName, session: &Session) -> Result<String> {
    let toolchain = session.toolchain(&Site::of(Path::new("test.ll"), &session.configs)?);
    Baselines::of_user()?.save(name, &toolchain, &session.driver)?;
    let llc = toolchain.llc.clone()?;
    if is_script(&llc) {
        let warning = Diagnostic::warning("this llc is a script, and what it starts is not saved");
        let help = "if you rebuild that, save it instead, with --llc-binary";
        text::print_message(None, &warning.help(help));
    }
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
