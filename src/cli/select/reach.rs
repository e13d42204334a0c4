//! What `--mend` takes when no test is named: the tests that the user's change can reach.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Job;
use super::changed::shown;
use super::search::{self, is_input};
use crate::cli::git::pending;
use crate::driver::checkout::{Checkout, LLVM_TESTS};
use crate::support::diagnostic::{Diagnostic, Result, comma_list};
use crate::support::git::repository::Repository;
use crate::support::git::{changes, upstream};

const TARGET_SOURCES: &str = "llvm/lib/Target";
/// What the tools are built from. Docs, unit tests and other projects change no test's result.
const SOURCES: [&str; 8] = [
    "llvm/lib",
    "llvm/include",
    "llvm/tools",
    "llvm/utils/TableGen",
    "llvm/cmake",
    "llvm/CMakeLists.txt",
    "cmake",
    "third-party",
];

pub struct Reached {
    /// Not all of these files are tests.
    pub jobs: Vec<Job>,
    /// Which tests these are, and why.
    pub explanation: String,
}

pub fn no_test_is_named() -> Diagnostic {
    let help = "pass tests or folders, --changed, --staged or --lit-failed; --help shows examples";
    Diagnostic::error("no test is named").help(help)
}

pub fn of_own_change() -> Result<Reached> {
    let root = Checkout::current().ok_or_else(no_test_is_named)?.root;
    let codegen = root.join(LLVM_TESTS).join("CodeGen");
    if !codegen.is_dir() {
        return Err(no_test_is_named());
    }
    let (folders, changed, reason) = match Repository::at(&root) {
        Some(repository) => {
            let (start, mut changed) = own_changes(&repository, &root)?;
            changed.extend(pending::tests(&repository, &[])?);
            let (folders, what) = folders_reached(&root, &codegen, &changed);
            (folders, changed, format!("{what} from {start}"))
        }
        None => (vec![codegen], Vec::new(), "git has no record here".into()),
    };

    let here = dunce::canonicalize(".").unwrap_or_default();
    let names = comma_list(
        folders
            .iter()
            .map(|it| shown(it, &root).display().to_string()),
    );
    let mut jobs = Vec::new();
    for folder in &folders {
        jobs.extend(search::jobs(folder, true));
    }
    for job in &mut jobs {
        job.path = shown(&job.path, &here);
    }
    let may_be_test =
        |path: &&PathBuf| path.is_file() && !is_input(path.strip_prefix(&root).unwrap_or(path));
    let changed = changed.iter().filter(may_be_test);
    jobs.extend(changed.map(|path| Job::found(shown(path, &here))));
    Ok(Reached {
        jobs,
        explanation: format!("taking {names} and every changed test: {reason}"),
    })
}

/// The files that the user has changed, and the name of what they differ from.
fn own_changes(repository: &Repository, root: &Path) -> Result<(String, Vec<PathBuf>)> {
    let start = upstream::start_of_own_work(repository);
    let mut changed = changes::paths_since(repository, start.commit.as_deref())?;
    // An edit of one target must not hide what the branch has committed to another.
    let may_narrow = !start.is_upstream && sources_among(root, &changed).next().is_some();
    if may_narrow && let Some(fork) = upstream::fork_from_main(repository) {
        changed.extend(changes::paths_since(repository, fork.commit.as_deref())?);
        return Ok((fork.name, changed));
    }
    Ok((start.name, changed))
}

fn sources_among<'a>(root: &'a Path, files: &'a [PathBuf]) -> impl Iterator<Item = &'a Path> {
    let names = files
        .iter()
        .filter_map(move |it| it.strip_prefix(root).ok());
    names.filter(|name| SOURCES.iter().any(|folder| name.starts_with(folder)))
}

/// The folders of tests that these files can affect, and what differs, in words.
fn folders_reached(root: &Path, codegen: &Path, changed: &[PathBuf]) -> (Vec<PathBuf>, String) {
    let mut targets = BTreeSet::new();
    let mut folders = Vec::new();
    for source in sources_among(root, changed) {
        let target = target_of(source);
        if target.is_some_and(|target| targets.contains(target)) {
            continue;
        }
        let own = target.map_or_else(Vec::new, |target| folders_of_target(codegen, target));
        if own.is_empty() {
            return (
                vec![codegen.into()],
                format!("{} differs", source.display()),
            );
        }
        targets.extend(target);
        folders.extend(own);
    }
    if targets.is_empty() {
        // The change may be committed already, so nothing can be ruled out.
        return (vec![codegen.into()], "no source differs".into());
    }
    let what = format!("only the sources of {} differ", comma_list(targets));
    (folders, what)
}

/// `X86`, for `llvm/lib/Target/X86/X86.td`.
fn target_of(source: &Path) -> Option<&str> {
    let mut parts = source.strip_prefix(TARGET_SOURCES).ok()?.iter();
    let (folder, _file) = (parts.next()?, parts.next()?);
    folder.to_str()
}

/// The folders that have the target's name, or whose lit config asks for it, as Thumb2's does
/// for ARM. Some lie one level down, as `MIR/X86` does.
fn folders_of_target(codegen: &Path, target: &str) -> Vec<PathBuf> {
    let is_of_target = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default();
        let config = std::fs::read_to_string(folder.join("lit.local.cfg")).unwrap_or_default();
        name.eq_ignore_ascii_case(target) || config.split(['"', '\'']).any(|word| word == target)
    };
    let mut folders = Vec::new();
    for folder in subfolders(codegen) {
        if is_of_target(&folder) {
            folders.push(folder);
        } else {
            folders.extend(subfolders(&folder).into_iter().filter(is_of_target));
        }
    }
    folders
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}
