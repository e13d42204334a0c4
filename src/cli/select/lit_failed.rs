//! Finds the files of the tests that lit's reports name as failed.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use regex::regex;

use super::Job;
use super::lists::read_text;
use super::lit_report::{self, Name};
use crate::driver::checkout::{Checkout, LLVM_TESTS};
use crate::pipeline::Session;
use crate::pipeline::outcome::Conclusion;
use crate::report::text::print_message;
use crate::support::diagnostic::{Diagnostic, Result};

/// What lit has noted of its last runs, in the build whose llc the checkout's tests get.
pub fn last_results(session: &Session) -> Result<PathBuf> {
    let folder = match Checkout::current() {
        Some(checkout) => checkout.root.join(LLVM_TESTS),
        None => std::env::current_dir().unwrap_or_default(),
    };
    let config = session.configs.for_folder(&folder)?;
    let toolchain = session
        .toolchains
        .for_folder(&session.driver, &folder, &config);
    let Some(build) = &toolchain.build else {
        let error = Diagnostic::error("cannot find a build to take lit's last results from");
        return Err(error.help("run this in a checkout or its build, or pass --lit-failed PATH"));
    };
    let results = build.lit_results();
    if !results.is_file() {
        let message = format!("lit has left no results in {}", results.display());
        let help = "run the build's llvm-lit first, or pass --lit-failed PATH";
        return Err(Diagnostic::error(message).help(help));
    }
    Ok(results)
}

/// A job for each test that failed. It is an error if none of them is under the test root.
pub fn jobs(reports: &[PathBuf], test_root: Option<&Path>) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for report in reports {
        let root = test_root.map_or_else(|| default_root(report), Path::to_owned);
        jobs.extend(jobs_of(report, RootSuite::at(root))?);
    }
    if let Some(first) = jobs.first()
        && jobs.iter().all(|job| job.problem.is_some())
    {
        let example = first.path.display();
        let message = format!("none of lit's failed tests exists, such as {example}");
        let help = "pass --test-root with the folder that lit's test names are relative to";
        return Err(Diagnostic::error(message).help(help));
    }
    Ok(jobs)
}

/// The jobs for one report. A log with `--relative-paths` names each test in two ways, and the
/// way that leads to a file counts.
fn jobs_of(report: &Path, mut suite: RootSuite) -> Result<Vec<Job>> {
    let names = failed_tests(report)?;
    let mut jobs = Vec::new();
    let mut found_endings: HashSet<&Path> = HashSet::new();
    let mut lost = Vec::new();
    for name in &names {
        if let Name::Relative(path) = name {
            let path = Path::new(path);
            if let Some(file) = locate_relative(path, report, &suite.root) {
                found_endings.extend(endings(path));
                jobs.push(job_at(file));
            } else {
                lost.push(path);
            }
        }
    }
    let mut paths_in_suite = HashSet::new();
    for name in &names {
        match name {
            Name::InSuite { suite: owner, path } if !found_endings.contains(Path::new(path)) => {
                paths_in_suite.insert(Path::new(path));
                jobs.push(suite.job(owner.as_deref(), Path::new(path)));
            }
            Name::Xunit {
                suite: owner,
                folder,
                file,
            } => {
                let path = suite.xunit_path(owner, folder, file);
                jobs.push(suite.job(Some(owner), &path));
            }
            _ => {}
        }
    }
    lost.retain(|path| !endings(path).any(|ending| paths_in_suite.contains(ending)));
    jobs.extend(lost.into_iter().map(|path| job_at(path.to_owned())));
    Ok(jobs)
}

/// `a/b`, then `b`.
fn endings(path: &Path) -> impl Iterator<Item = &Path> {
    // No suite is deeper, and a bound keeps the work linear.
    const DEEPEST: usize = 64;
    let starts = path.ancestors().skip(1).take(DEEPEST);
    starts.filter_map(move |start| path.strip_prefix(start).ok())
}

/// The failures in a report of any kind. Only a complete report may have none.
fn failed_tests(path: &Path) -> Result<Vec<Name>> {
    let text = read_text(path, "lit report")?;
    let refusal = |fault: &str| {
        Diagnostic::error(format!("{} {fault}", path.display()))
            .help("let lit run to its end, and write a report with `lit -o FILE`")
    };
    if text.trim().is_empty() {
        return Err(refusal("is empty"));
    }
    let Some(report) = lit_report::parse(&text) else {
        return Err(refusal(
            "is not lit's JSON report, its XML report, its log or a .lit_test_times.txt, \
             or is cut off",
        ));
    };
    if !report.is_complete {
        if report.failures.is_empty() {
            return Err(refusal(
                "names no failed test, but does not hold a whole run of lit",
            ));
        }
        let warning = "this is not a whole run of lit, so more tests may have failed";
        print_message(Some(path), &Diagnostic::warning(warning));
    }
    Ok(report.failures)
}

/// The job for a failed test, which is skipped if there is no such file.
fn job_at(path: PathBuf) -> Job {
    let mut job = Job::found(path);
    job.failed_in_lit = true;
    if !job.path.is_file() {
        let note = "lit's report names it, but it is not under the test root";
        job.problem = Some(Conclusion::skip(note));
    }
    job
}

/// The file for a path from the folder in which lit ran, which the log does not name.
fn locate_relative(path: &Path, report: &Path, root: &Path) -> Option<PathBuf> {
    let downward: PathBuf = path
        .components()
        .skip_while(|part| *part == Component::ParentDir)
        .collect();
    let mut candidates = vec![path.to_owned(), report.with_file_name(path)];
    candidates.extend(root.ancestors().map(|folder| folder.join(&downward)));
    candidates.into_iter().find(|file| file.is_file())
}

/// The suite at the test root.
pub struct RootSuite {
    root: PathBuf,
    /// `None` if it is not known; then every name in a report may be one of its tests.
    name: Option<String>,
    /// For each folder that has been listed, its entries by the names that xunit gives them.
    xunit_entries: HashMap<PathBuf, HashMap<String, PathBuf>>,
}

impl RootSuite {
    fn at(root: PathBuf) -> Self {
        let llvm = root.ends_with(LLVM_TESTS).then(|| "LLVM".to_owned());
        RootSuite {
            name: configured_name(&root).or(llvm),
            root,
            xunit_entries: HashMap::new(),
        }
    }

    pub fn of_current_folder() -> Self {
        RootSuite::at(default_root(Path::new("")))
    }

    /// This suite's name, if it is known not to be `owner`.
    fn name_unlike(&self, owner: &str) -> Option<&str> {
        let name = self.name.as_deref()?;
        (owner.replace('.', "-") != name.replace('.', "-")).then_some(name)
    }

    /// The file of a test that the user has named as `owner :: path`.
    pub fn path_of(&self, owner: &str, path: &Path) -> Result<PathBuf> {
        let Some(name) = self.name_unlike(owner) else {
            return Ok(self.root.join(path));
        };
        let message = format!(
            "`{owner} :: {}` is no test of the suite {name}",
            path.display()
        );
        Err(Diagnostic::error(message).help("pass the test's path"))
    }

    /// The job for a test of the suite `owner`. Another suite's test may share a path with ours.
    fn job(&self, owner: Option<&str>, path: &Path) -> Job {
        if let Some(owner) = owner
            && let Some(name) = self.name_unlike(owner)
        {
            let mut job = job_at(format!("{owner} :: {}", path.display()).into());
            job.problem = Some(Conclusion::skip(format!(
                "the test root holds another suite, {name}"
            )));
            return job;
        }
        job_at(self.root.join(path))
    }

    /// The path in the suite that an xunit test case stands for.
    fn xunit_path(&mut self, owner: &str, folder: &str, file: &str) -> PathBuf {
        // A test at the root has the suite's name for its folder.
        if folder == owner && !self.root.join(folder).join(file).is_file() {
            return file.into();
        }
        let mut path = PathBuf::new();
        for part in folder.split('/') {
            let parent = self.root.join(&path);
            if parent.join(part).is_dir() || !Path::new(".").join(&parent).is_dir() {
                path.push(part);
                continue;
            }
            let entries = self
                .xunit_entries
                .entry(parent)
                .or_insert_with_key(|parent| xunit_entries(parent));
            path.push(entries.get(part).map_or(Path::new(part), PathBuf::as_path));
        }
        path.join(file)
    }
}

fn xunit_entries(folder: &Path) -> HashMap<String, PathBuf> {
    let entries = super::globs::entries(folder);
    let names = entries.iter().filter_map(|entry| entry.file_name());
    names
        .map(|name| (name.to_string_lossy().replace('.', "_"), name.into()))
        .collect()
}

/// The name of the suite in a folder, if its config sets that once, to a plain string.
fn configured_name(root: &Path) -> Option<String> {
    let read = |name| std::fs::read_to_string(root.join(name)).ok();
    let config = read("lit.cfg.py").or_else(|| read("lit.cfg"))?;
    if config.matches("config.name").count() != 1 {
        return None;
    }
    let found = regex!(r#"(?m)^config\.name *= *["']([^"'\\]+)["']\s*$"#).captures(&config)?;
    Some(found[1].to_owned())
}

/// `llvm/test` in the checkout of the current folder or of the report; else the current folder.
fn default_root(report: &Path) -> PathBuf {
    let current = std::env::current_dir().unwrap_or_default();
    let checkouts = [
        Checkout::current(),
        Checkout::holding(&current.join(report)),
    ];
    for checkout in checkouts.into_iter().flatten() {
        let tests = checkout.root.join(LLVM_TESTS);
        if tests.is_dir() {
            return tests.strip_prefix(&current).unwrap_or(&tests).to_owned();
        }
    }
    PathBuf::new()
}
