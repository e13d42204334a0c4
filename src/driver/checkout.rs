//! The source checkout that holds a test.

use std::path::{Path, PathBuf};

use regex::regex;

const VERSION_FILE: &str = "cmake/Modules/LLVMVersion.cmake";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Checkout {
    pub root: PathBuf,
}

impl Checkout {
    /// The nearest git work tree or LLVM source tree at or above an absolute folder.
    pub fn holding(folder: &Path) -> Option<Self> {
        let is_root = |root: &&Path| {
            [".git", VERSION_FILE]
                .iter()
                .any(|mark| root.join(mark).exists())
        };
        let root = folder.ancestors().find(is_root);
        let root = root.or_else(|| {
            folder
                .ancestors()
                .find(|root| root.join("llvm/test").is_dir())
        })?;
        Some(Checkout {
            root: root.to_owned(),
        })
    }

    /// The most recently built `build*/bin/llc`.
    pub fn built_llc(&self) -> Option<PathBuf> {
        let entries = [self.root.clone(), self.root.join("llvm")]
            .map(std::fs::read_dir)
            .into_iter()
            .flatten();
        let builds = entries
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("build"));
        let programs = builds.filter_map(|build| which::which(build.path().join("bin/llc")).ok());
        programs.max_by_key(|llc| {
            (
                llc.metadata().and_then(|metadata| metadata.modified()).ok(),
                llc.clone(),
            )
        })
    }

    /// The major version, if this is LLVM.
    pub fn llvm_release(&self) -> Option<u32> {
        let text = std::fs::read_to_string(self.root.join(VERSION_FILE)).ok()?;
        regex!(r"set\(\s*LLVM_VERSION_MAJOR\s+([0-9]+)").captures(&text)?[1]
            .parse()
            .ok()
    }
}
