//! Turns the command line's paths, globs, lists, git changes and lit failures into tests.

mod lit_failed;
pub mod shard;

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::config::Configs;
use crate::pipeline::Site;
use crate::pipeline::proposal::Stop;
use crate::plan::ownership::Ownership;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git;
use crate::testfile::names::may_be_test;

/// Enough for the leading notes.
const HEADER_BYTES: u64 = 2048;

#[derive(Clone)]
pub struct Job {
    pub path: PathBuf,
    /// Whether a search found it, so that only a note of ours lets us rewrite it.
    pub needs_note: bool,
    /// Why it cannot be processed, if selecting it has shown that.
    pub problem: Option<Stop>,
}

/// Where the tests come from.
pub struct Selection<'a> {
    pub paths: &'a [PathBuf],
    pub git: Option<git::Changes<'a>>,
    pub reads_index: bool,
    pub lit_failed: Option<&'a Path>,
    pub test_root: Option<&'a Path>,
}

impl Job {
    fn named(path: PathBuf) -> Self {
        Job {
            path,
            needs_note: false,
            problem: None,
        }
    }

    fn found(path: PathBuf) -> Self {
        Job {
            path,
            needs_note: true,
            problem: None,
        }
    }
}

fn walk(folder: &Path) -> Vec<Job> {
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name() == "Inputs"
                || entry.file_name().as_encoded_bytes().starts_with(b"."))
    };
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched);
    let job = |entry: walkdir::Result<walkdir::DirEntry>| match entry {
        Ok(entry) => {
            let is_file =
                entry.file_type().is_file() || (entry.path_is_symlink() && entry.path().is_file());
            (is_file && may_be_test(entry.path())).then(|| Job::found(entry.into_path()))
        }
        Err(error) => {
            let problem = Diagnostic::error(format!("cannot search the folder: {error}"))
                .help("check its permissions");
            Some(Job {
                problem: Some(problem.into()),
                ..Job::found(error.path().unwrap_or(folder).to_owned())
            })
        }
    };
    entries.filter_map(job).collect()
}

const GLOB_CHARACTERS: [char; 3] = ['*', '?', '['];

fn expand(argument: &Path) -> Vec<Job> {
    let of_path = |path: PathBuf| {
        if path.is_dir() {
            walk(&path)
        } else {
            vec![Job::named(path)]
        }
    };
    let pattern = argument
        .to_str()
        .filter(|text| text.contains(GLOB_CHARACTERS) && !argument.exists());
    let Some(matches) = pattern.and_then(|pattern| glob::glob(pattern).ok()) else {
        return of_path(argument.to_owned());
    };
    let matches: Vec<PathBuf> = matches.flatten().collect();
    if matches.is_empty() {
        let problem = Diagnostic::error("no file matches this pattern")
            .help("check it, and the current folder");
        return vec![Job {
            problem: Some(problem.into()),
            ..Job::named(argument.to_owned())
        }];
    }
    matches.into_iter().flat_map(of_path).collect()
}

/// Reads a list or a log as text; `-` is standard input.
fn read_text(path: &Path, what: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|error| {
        Diagnostic::error(format!(
            "cannot read the {what} {}: {error}",
            path.display()
        ))
        .help("check the path")
    })?;
    if bytes.contains(&0) {
        return Err(Diagnostic::error(format!(
            "the {what} {} is binary or UTF-16",
            path.display()
        ))
        .help("save it as UTF-8"));
    }
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .to_owned())
}

/// The arguments, with each `@list` replaced by its lines.
fn with_lists(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for argument in arguments {
        match argument
            .to_str()
            .and_then(|text| text.strip_prefix('@'))
            .filter(|_| !argument.exists())
        {
            Some(list) => {
                let text = read_text(Path::new(list), "list")?;
                paths.extend(
                    text.lines()
                        .map(str::trim)
                        .filter(|line| !line.is_empty() && !line.starts_with('#'))
                        .map(PathBuf::from),
                );
            }
            None => paths.push(argument.clone()),
        }
    }
    Ok(paths)
}

/// A mistyped path would narrow the selection down to nothing, and pass.
fn ensure_bounds_exist(paths: &[PathBuf]) -> Result<()> {
    // A colon marks git's own patterns, such as `:!path`.
    let is_pattern = |path: &Path| {
        path.to_string_lossy()
            .contains(|c| c == ':' || GLOB_CHARACTERS.contains(&c))
    };
    let Some(missing) = paths
        .iter()
        .find(|path| !path.exists() && !is_pattern(path))
    else {
        return Ok(());
    };
    let error = Diagnostic::error(format!("there is no file or folder {}", missing.display()));
    Err(error.help("check the path; a revision needs `=`, as in --changed=main"))
}

impl Selection<'_> {
    /// Whether a file that a search found is a generated test. One that cannot be read is kept, to be reported.
    fn is_generated(&self, path: &Path, configs: &Configs) -> bool {
        let mut header = Vec::with_capacity(HEADER_BYTES as usize);
        let is_read = match self.reads_index {
            true => git::staged_bytes(path).map(|bytes| header = bytes).is_ok(),
            false => std::fs::File::open(path)
                .and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut header))
                .is_ok(),
        };
        let has_note = matches!(
            Ownership::of_bytes(&header),
            Ownership::Ours { .. } | Ownership::Foreign(_)
        );
        (has_note || !is_read)
            && !Site::of(path, configs).is_ok_and(|site| site.config.excludes(&site.path))
    }

    /// The tests, each once. With git or lit as the source, paths only narrow it down.
    pub fn jobs(&self, configs: &Configs) -> Result<Vec<Job>> {
        let paths = with_lists(self.paths)?;
        if (self.git.is_some() && !self.reads_index) || self.lit_failed.is_some() {
            ensure_bounds_exist(&paths)?;
        }
        let is_wanted = |job: &Job| {
            !job.needs_note || job.problem.is_some() || self.is_generated(&job.path, configs)
        };
        let mut jobs: Vec<Job> = Vec::new();
        if let Some(changes) = &self.git {
            let is_input = |path: &PathBuf| path.iter().any(|part| part == "Inputs");
            let changed = git::changed_files(changes, &paths)?
                .into_iter()
                .filter(|path| may_be_test(path) && !is_input(path));
            jobs = changed.map(Job::found).collect();
        } else if self.lit_failed.is_none() {
            jobs = paths.iter().flat_map(|path| expand(path)).collect();
        }
        jobs = jobs.into_par_iter().filter(is_wanted).collect();
        if let Some(report) = self.lit_failed {
            let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
            let bounds: Vec<PathBuf> = paths.iter().map(real).collect();
            let is_inside = |job: &Job| {
                bounds.is_empty()
                    || bounds
                        .iter()
                        .any(|bound| real(&job.path).starts_with(bound))
            };
            jobs.extend(
                lit_failed::jobs(report, self.test_root)?
                    .into_iter()
                    .filter(is_inside),
            );
        }
        let real_paths: Vec<PathBuf> = jobs
            .par_iter()
            .map(|job| job.path.canonicalize().unwrap_or_else(|_| job.path.clone()))
            .collect();
        let mut seen = HashSet::new();
        Ok(jobs
            .into_iter()
            .zip(real_paths)
            .filter_map(|(job, real)| seen.insert(real).then_some(job))
            .collect())
    }
}
