//! A build folder of LLVM: how it is recognised, and what builds a tool in it.

mod depfile;
mod graph;
mod makefiles;
mod ninja;
mod ninja_logs;
mod outdated;

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::cache::Cache;
use crate::support::diagnostic::{Diagnostic, shell_word};

const CMAKE_CACHE: &str = "CMakeCache.txt";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    /// Absolute.
    pub folder: PathBuf,
}

impl Build {
    /// The build in a folder that cmake has set up, or that is named like a build and has an llc.
    pub fn at(folder: &Path) -> Option<Self> {
        let build = Build {
            folder: folder.to_owned(),
        };
        let is_build = folder.join(CMAKE_CACHE).is_file()
            || (build.has_usual_name() && build.tool("llc").is_some());
        is_build.then_some(build)
    }

    /// The build whose `bin` holds a program, or the file that it links to.
    pub fn of_program(program: &Path) -> Option<Self> {
        let around = |program: &Path| {
            let bin = program.parent().filter(|folder| folder.ends_with("bin"))?;
            Build::at(&dunce::canonicalize(bin.parent()?).ok()?)
        };
        around(program).or_else(|| around(&dunce::canonicalize(program).ok()?))
    }

    /// The builds that hold the current folder, from the innermost outwards.
    pub fn around_current_folder() -> Vec<Self> {
        let current = std::env::current_dir().unwrap_or_default();
        current.ancestors().filter_map(Build::at).collect()
    }

    pub fn has_usual_name(&self) -> bool {
        let name = self.folder.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b"build")
    }

    /// The folder that cmake was pointed at, without links.
    pub fn source_folder(&self) -> Option<PathBuf> {
        let cache = std::fs::read(self.folder.join(CMAKE_CACHE)).ok()?;
        let mut lines = cache.lines();
        let value = lines.find_map(|line| line.strip_prefix(b"CMAKE_HOME_DIRECTORY:INTERNAL="))?;
        dunce::canonicalize(value.to_path().ok()?).ok()
    }

    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        which::which(self.folder.join("bin").join(name)).ok()
    }

    /// Where lit notes how each of LLVM's tests fared when it last ran.
    pub fn lit_results(&self) -> PathBuf {
        self.folder.join("test/.lit_test_times.txt")
    }

    /// The error for a tool that has not been built. It is the same for every test.
    pub fn lacks(&self, tool: &str) -> Diagnostic {
        let message = format!("the build in {} has no `{tool}`", shown(&self.folder));
        Diagnostic::error(message)
            .help(format!("run `{}`", self.command_for(tool)))
            .said_once()
    }

    /// The error for a tool that is older than one of its sources, if it is known to be.
    pub fn outdated(&self, tool: &str, cache: Option<&Cache>) -> Option<Diagnostic> {
        let source = outdated::newer_source(&self.folder, &format!("bin/{tool}"), cache)?;
        let source = dunce::canonicalize(&source).unwrap_or(source);
        let message = format!(
            "{tool} is older than its sources: {} has changed since it was built",
            shown(&source)
        );
        let help = format!(
            "run `{}`, or pass --llc-binary to use it as it is",
            self.command_for(tool)
        );
        Some(Diagnostic::error(message).help(help).said_once())
    }

    fn command_for(&self, target: &str) -> String {
        let (folder, target) = (shell_word(&shown(&self.folder)), shell_word(target));
        if self.folder.join(ninja::MANIFEST).is_file() {
            return format!("ninja -C {folder} {target}");
        }
        format!("cmake --build {folder} --target {target}")
    }
}

/// The path from the current folder, if it lies below that.
fn shown(path: &Path) -> String {
    let current = std::env::current_dir().unwrap_or_default();
    let below = path.strip_prefix(current).ok();
    let below = below.filter(|below| !below.as_os_str().is_empty());
    below.unwrap_or(path).display().to_string()
}
