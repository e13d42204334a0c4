//! Finds the files that a path, a folder or a glob stands for.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Job;
use crate::support::diagnostic::Diagnostic;

pub const GLOB_CHARACTERS: [char; 3] = ['*', '?', '['];
/// lit takes no tests from a folder of this name.
const INPUTS_FOLDER: &str = "Inputs";

/// The jobs for one argument. A glob that matches nothing is a job with a problem.
///
/// A glob's matches count as named, or as found if `sifts_globs`.
pub fn jobs(argument: &Path, sifts_globs: bool) -> Vec<Job> {
    let Some(matches) = glob_matches(argument) else {
        return jobs_at(argument.to_owned());
    };
    if matches.is_empty() {
        let problem = Diagnostic::error("no file matches this pattern")
            .help("check it, and the current folder");
        return vec![Job::named(argument.to_owned()).with_problem(problem)];
    }
    let mut jobs: Vec<Job> = matches.into_iter().flat_map(jobs_at).collect();
    if sifts_globs {
        let names_inputs = is_input(argument);
        jobs.retain(|job| names_inputs || !is_input(&job.path));
        jobs.iter_mut().for_each(|job| job.needs_note = true);
    }
    jobs
}

/// Whether the path leads through an `Inputs` folder.
pub fn is_input(path: &Path) -> bool {
    path.iter().any(|part| part == INPUTS_FOLDER)
}

/// What a glob matches. `None` if the argument is no glob, or a file has that very name.
fn glob_matches(argument: &Path) -> Option<Vec<PathBuf>> {
    let pattern = argument.to_str()?;
    if !pattern.contains(GLOB_CHARACTERS) || argument.exists() {
        return None;
    }
    super::globs::expand(pattern)
}

/// The file itself, or what a search of the folder finds.
fn jobs_at(path: PathBuf) -> Vec<Job> {
    if path.is_dir() {
        walk(&path)
    } else {
        vec![Job::named(path)]
    }
}

/// The files below a folder, in order of their names.
fn walk(folder: &Path) -> Vec<Job> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut jobs = Vec::new();
    for entry in entries.filter_entry(is_searched) {
        match entry {
            Ok(entry) if is_file(&entry) => {
                jobs.push(Job::found(entry.into_path()));
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let problem = Diagnostic::error(format!("cannot search the folder: {error}"))
                    .help("check its permissions");
                jobs.push(Job::found(path).with_problem(problem));
            }
        }
    }
    jobs
}

/// Hidden entries and `Inputs` are left out, unless the search starts there.
fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let is_hidden = name.as_encoded_bytes().starts_with(b".");
    entry.depth() == 0 || !(is_hidden || name == INPUTS_FOLDER)
}

/// Whether it is a file, or a link to one.
fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_file() || (entry.path_is_symlink() && entry.path().is_file())
}
