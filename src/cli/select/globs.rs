//! Expands a glob. A step visits each folder once, however many links lead to it.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::search::GLOB_CHARACTERS;

/// The paths that match, in order. `None` if the pattern is malformed.
pub fn expand(pattern: &str) -> Option<Vec<PathBuf>> {
    let mut paths = vec![PathBuf::new()];
    for part in Path::new(pattern).components() {
        let text = part.as_os_str().to_str()?;
        let is_name = matches!(part, std::path::Component::Normal(_));
        if text == "**" {
            paths = distinct_folders(paths, true);
        } else if is_name && text.contains(GLOB_CHARACTERS) {
            let pattern = Pattern::new(text).ok()?;
            let folders = distinct_folders(paths, false);
            paths = folders.iter().flat_map(|folder| entries(folder)).collect();
            paths.retain(|path| {
                pattern.matches(&path.file_name().unwrap_or_default().to_string_lossy())
            });
        } else {
            paths.iter_mut().for_each(|path| path.push(part));
        }
    }
    let wants_folders = pattern.ends_with(std::path::is_separator);
    paths.retain(|path| path.symlink_metadata().is_ok() && (!wants_folders || path.is_dir()));
    paths.sort();
    Some(paths)
}

/// The folders among the paths, each once, with all folders below them if `descends`.
fn distinct_folders(paths: Vec<PathBuf>, descends: bool) -> Vec<PathBuf> {
    let mut waiting = VecDeque::from(paths);
    // Links wait for the others, so that a folder goes by its own name.
    let mut links = VecDeque::new();
    let mut seen = HashSet::new();
    let mut folders = Vec::new();
    while let Some(path) = waiting.pop_front().or_else(|| links.pop_front()) {
        let folder = Path::new(".").join(&path);
        if !folder.is_dir() || !dunce::canonicalize(&folder).is_ok_and(|real| seen.insert(real)) {
            continue;
        }
        if descends {
            for entry in entries(&path) {
                if entry.is_symlink() {
                    links.push_back(entry);
                } else {
                    waiting.push_back(entry);
                }
            }
        }
        folders.push(path);
    }
    folders
}

/// What a folder holds, in order. As in a shell, an unreadable folder holds nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = Path::new(".").join(folder).read_dir().into_iter().flatten();
    let mut paths: Vec<PathBuf> = listing
        .flatten()
        .map(|entry| folder.join(entry.file_name()))
        .collect();
    paths.sort();
    paths
}
