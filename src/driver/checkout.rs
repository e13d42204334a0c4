//! The source checkout that holds a test, and its builds.

use std::path::{Path, PathBuf};

use regex::regex;

use super::build::Build;

pub const LLVM_TESTS: &str = "llvm/test";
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
        let has_tests = |root: &&Path| root.join(LLVM_TESTS).is_dir();
        let marked = folder.ancestors().find(is_marked);
        let root = marked.or_else(|| folder.ancestors().find(has_tests))?;
        Some(Checkout {
            root: root.to_owned(),
        })
    }

    /// The checkout that the user works in: that of the current folder, or of the build there.
    pub fn current() -> Option<Self> {
        let builds = Build::around_current_folder();
        let built = builds.iter().find_map(Checkout::built_in);
        built.or_else(|| Checkout::holding(&std::env::current_dir().ok()?))
    }

    /// The checkout whose llc a build makes. A build of another project, or of LLVM's runtimes,
    /// has none.
    fn built_in(build: &Build) -> Option<Self> {
        let sources = build.source_folder()?;
        let checkout = Checkout::holding(&sources)?;
        let makes_llc = sources == checkout.root.join("llvm") || build.tool("llc").is_some();
        makes_llc.then_some(checkout)
    }

    /// The build that the user is in; else, of those in and beside the checkout, the one with the
    /// newest llc.
    pub fn build(&self) -> Option<Build> {
        let is_ours = |build: &Build| Checkout::built_in(build).as_ref() == Some(self);
        if let Some(build) = Build::around_current_folder().into_iter().find(is_ours) {
            return Some(build);
        }
        let mut builds = builds_in(&self.root);
        builds.extend(builds_in(&self.root.join("llvm")));
        let is_usual = |build: &Build| build.has_usual_name() && build.tool("llc").is_some();
        builds.retain(|build| is_usual(build) || is_ours(build));
        let beside = self.root.parent().map(builds_in).unwrap_or_default();
        builds.extend(beside.into_iter().filter(is_ours));

        let time_of_llc = |build: &Build| build.tool("llc")?.metadata().ok()?.modified().ok();
        // The path settles a tie, so that the order of a folder's entries does not.
        builds
            .into_iter()
            .max_by_key(|build| (time_of_llc(build), build.folder.clone()))
    }

    /// The major version, if this is LLVM.
    pub fn llvm_release(&self) -> Option<u32> {
        let text = std::fs::read_to_string(self.root.join(VERSION_FILE)).ok()?;
        let found = regex!(r"set\(\s*LLVM_VERSION_MAJOR\s+([0-9]+)").captures(&text)?;
        found[1].parse().ok()
    }
}

/// The builds in a folder. Some stand together one level down, as `build/debug` does.
fn builds_in(folder: &Path) -> Vec<Build> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let mut builds = Vec::new();
    for entry in entries(folder) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if let Some(build) = Build::at(&entry.path()) {
            builds.push(build);
        } else if name.contains("build") || name == "out" {
            builds.extend(entries(&entry.path()).filter_map(|inner| Build::at(&inner.path())));
        }
    }
    builds
}
