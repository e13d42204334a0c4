//! Saved copies of an llc, which `--against` finds by name.
//!
//! ```text
//! <the user's data folder>/update-llc-checks/baselines/v1/NAME/bin/{llc,opt}
//!                                                             /lib/*
//! ```
//!
//! These are the user's data: another layout needs another folder beside `v1`.

use std::collections::BTreeSet;
use std::env::consts::EXE_SUFFIX;
use std::fmt;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;
use regex::regex;

use super::Driver;
use super::cache::loader;
use super::tools::{self, Toolchain};
use crate::support::diagnostic::{Diagnostic, Result};

const FORMAT_VERSION: &str = "v1";

/// A name that is one plain file name on every system.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct BaselineName(String);

impl FromStr for BaselineName {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        if regex!(r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$").is_match(name) {
            return Ok(BaselineName(name.to_owned()));
        }
        Err("use up to 100 letters, digits, `_`, `.` and `-`, and start with no `.` or `-`")
    }
}

impl fmt::Display for BaselineName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

pub struct Baselines {
    folder: PathBuf,
}

impl Baselines {
    /// `XDG_DATA_HOME` counts on every system.
    pub fn of_user() -> Result<Self> {
        let base = match std::env::var_os("XDG_DATA_HOME").map(PathBuf::from) {
            Some(folder) if folder.is_absolute() => folder,
            _ => choose_native_strategy()
                .map_err(|error| {
                    Diagnostic::error(format!("cannot find a folder for baselines: {error}"))
                        .help("set XDG_DATA_HOME")
                })?
                .data_dir(),
        };
        let folder = base.join("update-llc-checks/baselines");
        Ok(Baselines {
            folder: folder.join(FORMAT_VERSION),
        })
    }

    /// The saved llc, if there is one of this name.
    pub fn llc(&self, name: &BaselineName) -> Option<PathBuf> {
        Some(tool_in(&self.folder.join(&name.0), "llc")).filter(|llc| llc.is_file())
    }

    /// Each baseline's name and llc, sorted by name.
    pub fn list(&self) -> Result<Vec<(BaselineName, PathBuf)>> {
        let entries = match self.folder.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| self.error("list the baselines", error))?,
        };
        let baseline = |entry: fs::DirEntry| {
            let name = entry.file_name().to_str()?.parse().ok()?;
            self.llc(&name).map(|llc| (name, llc))
        };
        let mut baselines: Vec<_> = entries.flatten().filter_map(baseline).collect();
        baselines.sort();
        Ok(baselines)
    }

    pub fn remove(&self, name: &BaselineName) -> Result<()> {
        let folder = self.folder.join(&name.0);
        if !folder.exists() {
            let error = Diagnostic::error(format!("there is no baseline `{name}`"));
            return Err(error.help("--list-baselines shows the names"));
        }
        fs::remove_dir_all(folder).map_err(|error| self.error("remove the baseline", error))
    }

    /// Replaces a baseline of the same name, but only with a copy that works.
    pub fn save(&self, name: &BaselineName, toolchain: &Toolchain, driver: &Driver) -> Result<()> {
        let llc = toolchain.llc.clone()?;
        tools::ensure_is_llc(driver, &llc)?;
        let mut programs = vec![("llc", llc)];
        programs.extend(toolchain.beside_llc("opt").map(|opt| ("opt", opt)));

        let cannot_save = |error| self.error("save the baseline", error);
        fs::create_dir_all(&self.folder).map_err(cannot_save)?;
        // Its name starts with a dot, so it is no baseline's.
        let staging = tempfile::tempdir_in(&self.folder).map_err(cannot_save)?;
        let copy = staging.path().join("new");
        copy_programs(&programs, &copy).map_err(cannot_save)?;
        for (tool, _) in &programs {
            ensure_self_contained(&copy, tool)?;
        }
        tools::ensure_is_llc(driver, &tool_in(&copy, "llc")).map_err(|error| {
            error.help("this llc does not run outside its folder; keep a build")
        })?;

        let place = self.folder.join(&name.0);
        if place.exists() {
            fs::rename(&place, staging.path().join("old")).map_err(cannot_save)?;
        }
        fs::rename(copy, place).map_err(cannot_save)
    }

    fn error(&self, action: &str, error: io::Error) -> Diagnostic {
        let folder = self.folder.display();
        Diagnostic::error(format!("cannot {action} in {folder}: {error}"))
            .help("check its permissions and free space, or set XDG_DATA_HOME")
    }
}

fn tool_in(baseline: &Path, tool: &str) -> PathBuf {
    baseline.join("bin").join(format!("{tool}{EXE_SUFFIX}"))
}

/// LLVM's programs look for their libraries in `../lib`, so the copies find the copies.
fn copy_programs(programs: &[(&str, PathBuf)], baseline: &Path) -> io::Result<()> {
    for folder in ["bin", "lib"] {
        fs::create_dir_all(baseline.join(folder))?;
    }
    let mut libraries = BTreeSet::new();
    for (tool, program) in programs {
        fs::copy(program, tool_in(baseline, tool))?;
        libraries.extend(own_libraries(program));
    }
    for library in libraries {
        let copy = baseline.join("lib").join(file_name(&library));
        if !copy.exists() {
            fs::copy(library, copy)?;
        }
    }
    Ok(())
}

fn file_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}

/// LLVM's libraries, and all others but the system's, which lie beside the C library or the loader.
fn own_libraries(program: &Path) -> Vec<PathBuf> {
    let mut libraries = loader::ask(program).map_or_else(Vec::new, |loaded| loaded.libraries);
    let folder = |library: &Path| dunce::canonicalize(library.parent()?).ok();
    let marks_system =
        |library: &&PathBuf| regex!(r"^(libc\.|ld[-6.])").is_match(file_name(library));
    let system = libraries.iter().filter(marks_system);
    let system: Vec<_> = system.map(|library| folder(library)).collect();
    libraries.retain(|it| file_name(it).starts_with("libLLVM") || !system.contains(&folder(it)));
    libraries
}

/// A copy that loads the build's libraries would change with the next rebuild.
fn ensure_self_contained(baseline: &Path, tool: &str) -> Result<()> {
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let libraries = own_libraries(&tool_in(baseline, tool));
    let is_outside = |library: &&PathBuf| !real(library).starts_with(real(baseline));
    let Some(library) = libraries.iter().find(is_outside) else {
        return Ok(());
    };
    let message = format!("a copy of {tool} would still load {}", library.display());
    let help = "unset LD_LIBRARY_PATH, or link with LLVM's default rpath, `$ORIGIN/../lib`";
    Err(Diagnostic::error(message).help(help))
}
