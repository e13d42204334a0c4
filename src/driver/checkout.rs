//! The source checkout that holds a test.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use regex::regex;

const VERSION_FILE: &str = "cmake/Modules/LLVMVersion.cmake";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Checkout {
    pub root: PathBuf,
}

impl Checkout {
    /// The nearest git work tree or LLVM source tree at or above an absolute folder.
    pub fn holding(folder: &Path) -> Option<Self> {
        let is_marked =
            |root: &&Path| root.join(".git").exists() || root.join(VERSION_FILE).exists();
        let has_tests = |root: &&Path| root.join("llvm/test").is_dir();
        let marked = folder.ancestors().find(is_marked);
        let root = marked.or_else(|| folder.ancestors().find(has_tests))?;
        Some(Checkout {
            root: root.to_owned(),
        })
    }

    /// The most recently built `build*/bin/llc`, at the root or in `llvm`.
    pub fn built_llc(&self) -> Option<PathBuf> {
        let mut programs = built_in(&self.root);
        programs.extend(built_in(&self.root.join("llvm")));
        // The path settles a tie, so that the order of a folder's entries does not.
        programs
            .into_iter()
            .max_by_key(|llc| (modified(llc), llc.clone()))
    }

    /// The major version, if this is LLVM.
    pub fn llvm_release(&self) -> Option<u32> {
        let text = std::fs::read_to_string(self.root.join(VERSION_FILE)).ok()?;
        let found = regex!(r"set\(\s*LLVM_VERSION_MAJOR\s+([0-9]+)").captures(&text)?;
        found[1].parse().ok()
    }
}

/// Each `build*/bin/llc` in a folder that can be run.
fn built_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut programs = Vec::new();
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with("build")
            && let Ok(llc) = which::which(entry.path().join("bin/llc"))
        {
            programs.push(llc);
        }
    }
    programs
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
