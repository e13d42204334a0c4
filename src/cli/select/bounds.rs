//! The paths that narrow a selection down, and their pathspecs for each repository.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Selector;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git::changes;
use crate::support::git::repository::Repository;

/// The paths that narrow a selection down, if there are any. They need not be in the work tree.
pub struct Bounds(Option<HashSet<PathBuf>>);

impl Bounds {
    /// `paths` are the selection's, with each `@list` expanded.
    pub fn of(selection: &Selector, paths: &[PathBuf]) -> Self {
        let real = paths.iter().filter_map(|path| without_links(path));
        Bounds((!selection.paths.is_empty()).then(|| real.collect()))
    }

    pub fn hold(&self, real_path: &Path) -> bool {
        let holds = |bounds: &HashSet<_>| real_path.ancestors().any(|it| bounds.contains(it));
        self.0.as_ref().is_none_or(holds)
    }
}

/// A part of one repository. No pathspec means all of it.
pub struct RepositoryPart {
    pub repository: Repository,
    pub pathspecs: Vec<OsString>,
}

/// A path of the user's, as git takes it.
struct Bound<'a> {
    given: &'a Path,
    pathspec: OsString,
    /// A pattern, or a file that the work tree lacks: only git can tell whether it is mistyped.
    is_in_doubt: bool,
}

/// The parts that the paths name, which may lie in submodules. Without paths, all of `current`.
pub fn scopes(current: &Repository, paths: &[PathBuf]) -> Result<Vec<RepositoryPart>> {
    let mut groups: Vec<(Repository, Vec<Bound>)> = Vec::new();
    if paths.is_empty() {
        groups.push((current.clone(), Vec::new()));
    }
    for path in paths {
        let (repository, bound) = locate(current, path)?;
        match groups.iter_mut().find(|(known, _)| *known == repository) {
            Some((_, bounds)) => bounds.push(bound),
            None => groups.push((repository, vec![bound])),
        }
    }
    let mut scopes = Vec::new();
    for (repository, bounds) in groups {
        ensure_all_match(&repository, &bounds)?;
        scopes.push(RepositoryPart {
            repository,
            pathspecs: bounds.into_iter().map(|bound| bound.pathspec).collect(),
        });
    }
    Ok(scopes)
}

/// The error for a mistyped path, which would narrow the selection down to nothing, and pass.
pub fn no_such_path(path: &Path) -> Diagnostic {
    Diagnostic::error(format!("there is no file or folder {}", path.display()))
        .help("check the path; a revision needs `=`, as in --changed=main")
}

fn locate<'a>(current: &Repository, given: &'a Path) -> Result<(Repository, Bound<'a>)> {
    let exists = given.exists();
    // A colon marks git's own patterns, such as `:!path`.
    if !exists && given.as_os_str().as_encoded_bytes().starts_with(b":") {
        let bound = Bound {
            given,
            pathspec: given.into(),
            is_in_doubt: false,
        };
        return Ok((current.clone(), bound));
    }
    let path = without_links(given).ok_or_else(|| no_such_path(given))?;
    let Some(repository) = current.holding(&path) else {
        let error = Diagnostic::error(format!("{} is in no git work tree", given.display()));
        return Err(error.help("check the path"));
    };
    let pathspec = if exists {
        repository.pathspec_of(&path)
    } else {
        let mut pattern = OsString::from(":(top)");
        pattern.push(repository.name_of(&path));
        pattern
    };
    let bound = Bound {
        given,
        pathspec,
        is_in_doubt: !exists,
    };
    Ok((repository, bound))
}

/// The absolute path, with the links resolved in as much of it as exists. git follows none.
pub fn without_links(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    for start in path.ancestors() {
        if let Ok(mut real) = dunce::canonicalize(start) {
            real.extend(path.strip_prefix(start).ok()?);
            return Some(real);
        }
    }
    None
}

fn ensure_all_match(repository: &Repository, bounds: &[Bound]) -> Result<()> {
    let doubted: Vec<&Bound> = bounds.iter().filter(|bound| bound.is_in_doubt).collect();
    let pathspecs: Vec<OsString> = doubted.iter().map(|bound| bound.pathspec.clone()).collect();
    if doubted.is_empty() || changes::all_match(repository, &pathspecs) {
        return Ok(());
    }
    for bound in doubted {
        if !changes::all_match(repository, std::slice::from_ref(&bound.pathspec)) {
            return Err(no_such_path(bound.given));
        }
    }
    Ok(())
}
