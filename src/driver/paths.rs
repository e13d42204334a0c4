//! Fills in the paths that `%s`, `%S` and `%t` stand for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::process::Environment;
use crate::lit::shell::EnvChanges;
use crate::lit::substitute::{self, SCRATCH, TEST, TEST_DIR, TEST_NAME};
use crate::support::diagnostic::{Diagnostic, Result};

/// The values of lit's path substitutions.
pub struct Paths<'a> {
    pub test: &'a Path,
    /// The file for `%s`.
    pub copy: &'a Path,
    pub scratch: &'a Path,
}

impl Paths<'_> {
    pub fn fill(&self, word: &str) -> OsString {
        let mut filled = OsString::new();
        for c in word.chars() {
            match &*c.encode_utf8(&mut [0; 4]) {
                TEST => filled.push(self.copy),
                TEST_DIR => filled.push(self.test.parent().unwrap_or(self.test)),
                TEST_NAME => filled.push(self.test.file_name().unwrap_or_default()),
                SCRATCH => filled.push(self.scratch),
                text => filled.push(text),
            }
        }
        filled
    }

    /// As [`Paths::fill`], with each `%{readfile:PATH}` replaced by what that file now holds.
    pub fn fill_late(&self, word: &str, folder: &Path) -> Result<OsString> {
        let mut filled = OsString::new();
        let mut rest = word;
        while let Some((before, after)) = rest.split_once("%{readfile:")
            && let Some((path, after)) = after.split_once('}')
        {
            let text = std::fs::read_to_string(folder.join(self.fill(path))).map_err(|error| {
                let shown = substitute::display(path);
                Diagnostic::error(format!("cannot read {shown} for `%{{readfile:}}`: {error}"))
                    .help("check the path, and the RUN line that makes this file")
            })?;
            filled.push(self.fill(before));
            filled.push(text);
            rest = after;
        }
        filled.push(self.fill(rest));
        Ok(filled)
    }

    /// The files that a glob names from `folder`. A `*` in one of the paths is only a character.
    pub fn glob(&self, word: &str, folder: &Path) -> Vec<OsString> {
        let escape = |path: &Path| PathBuf::from(glob::Pattern::escape(&path.to_string_lossy()));
        let [test, copy, scratch] = [self.test, self.copy, self.scratch].map(escape);
        let escaped = Paths {
            test: &test,
            copy: &copy,
            scratch: &scratch,
        };
        let pattern = escape(folder).join(escaped.fill(word));
        let Ok(matches) = glob::glob(&pattern.to_string_lossy()) else {
            return Vec::new();
        };
        matches.flatten().map(OsString::from).collect()
    }

    /// An environment after what `env` or `export` changes.
    pub fn environment(&self, mut env: Environment, changes: &EnvChanges) -> Environment {
        if changes.clear {
            env = Environment {
                clear: true,
                variables: Vec::new(),
            };
        }
        for (name, value) in &changes.variables {
            env.variables
                .push((name.clone(), value.as_ref().map(|text| self.fill(text))));
        }
        env
    }
}
