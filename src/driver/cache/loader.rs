//! Asks the system's loader, which alone knows its search rules, what a program loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const LOADER_CONFIG: [&str; 2] = ["/etc/ld.so.cache", "/etc/ld.so.preload"];

pub struct Loaded {
    /// A static program has none.
    pub libraries: Vec<PathBuf>,
    /// The files and folders in which a change could make the loader choose other libraries.
    pub search_places: BTreeSet<PathBuf>,
}

/// `None` if the libraries are in doubt.
pub fn ask(program: &Path) -> Option<Loaded> {
    // `ldd` would resolve `$ORIGIN` from a symlink's folder; a real start uses the target's.
    let real = dunce::canonicalize(program).ok()?;
    let output = Command::new("ldd")
        .arg(real)
        .env("LC_ALL", "C")
        .env("LD_DEBUG", "libs")
        .env_remove("LD_DEBUG_OUTPUT")
        .output()
        .ok()?;
    let listing = String::from_utf8(output.stdout).ok()?;
    let is_static = String::from_utf8_lossy(&output.stderr).contains("not a dynamic executable");
    if !(output.status.success() || is_static) || listing.contains("not found") {
        return None;
    }
    let libraries = libraries_in(&listing)?;

    let mut search_places = BTreeSet::from(LOADER_CONFIG.map(PathBuf::from));
    // `ldd` sends the trace of `LD_DEBUG` to its standard output too.
    for file in tried_files(&listing).chain(libraries.iter().map(PathBuf::as_path)) {
        // The loader tries a missing folder only once, so the folder counts too.
        let Some(folder) = file.parent().filter(|folder| folder.is_absolute()) else {
            continue;
        };
        search_places.insert(folder.to_owned());
        if file.is_symlink() {
            search_places.insert(file.to_owned());
        }
    }
    Some(Loaded {
        libraries,
        search_places,
    })
}

fn tried_files(trace: &str) -> impl Iterator<Item = &Path> {
    let attempts = trace
        .lines()
        .filter_map(|line| line.split_once("trying file="));
    attempts.map(|(_process, file)| Path::new(file))
}

fn libraries_in(listing: &str) -> Option<Vec<PathBuf>> {
    let mut libraries = Vec::new();
    for path in listing.lines().filter_map(library_in) {
        if path.starts_with('/') {
            libraries.push(PathBuf::from(path));
        } else if path.contains('/') {
            // It depends on the folder that the program runs in.
            return None;
        }
        // A bare name, such as `linux-vdso.so.1`, is the kernel's and has no file.
    }
    Some(libraries)
}

/// The `PATH` in ldd's line `NAME => PATH (0x...)` or `PATH (0x...)`.
fn library_in(line: &str) -> Option<&str> {
    let (entry, _address) = line.rsplit_once(" (0x")?;
    let entry = entry.trim();
    match entry.split_once(" => ") {
        Some((_name, path)) => Some(path),
        None => Some(entry),
    }
}
