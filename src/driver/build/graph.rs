//! The files that one program is built from, whichever build tool has described them.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

/// Nanoseconds since 1970, as ninja counts them.
pub type FileTime = u64;

pub fn modified(path: &Path) -> Option<FileTime> {
    let time = path.metadata().ok()?.modified().ok()?;
    let since_1970 = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since_1970.as_nanos().try_into().ok()
}

/// A file's place in `BuildGraph::names`.
pub type FileIndex = usize;

#[derive(Default, Serialize, Deserialize)]
pub struct BuildGraph {
    /// As the build spells them: absolute, or relative to its folder.
    names: IndexSet<String>,
    /// For each name, how the file is made. A source has no rule.
    rules: Vec<Option<BuildRule>>,
    /// The program, and the shared libraries that can change without it.
    pub goals: Vec<FileIndex>,
    /// The graph holds for as long as these files keep their times.
    read_from: Vec<(PathBuf, Option<FileTime>)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BuildRule {
    pub inputs: Vec<FileIndex>,
    /// A file in which the command lists the further inputs that it has read.
    pub depfile: Option<String>,
    pub last_run: LastRun,
}

/// What shows when a command last ran. Its output may be older: TableGen leaves a file alone
/// if the text is the same.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum LastRun {
    /// The rule only groups its inputs.
    NoCommand,
    TimeOfOutput,
    NinjaLog,
    /// make keeps no log, so the command may have run whenever make did.
    LastMake,
}

impl BuildGraph {
    /// The file's index. A new file has no rule yet.
    pub fn add(&mut self, name: &str) -> FileIndex {
        self.names.get_index_of(name).unwrap_or_else(|| {
            self.rules.push(None);
            self.names.insert_full(name.to_owned()).0
        })
    }

    pub fn file_count(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, file: FileIndex) -> &str {
        &self.names[file]
    }

    pub fn rule(&self, file: FileIndex) -> Option<&BuildRule> {
        self.rules[file].as_ref()
    }

    pub fn set_rule(&mut self, file: FileIndex, rule: BuildRule) {
        self.rules[file] = Some(rule);
    }

    /// Ties the graph to a file as it is now. Call it before reading that file.
    pub fn rests_on(&mut self, path: &Path) {
        self.read_from.push((path.to_owned(), modified(path)));
    }

    pub fn is_current(&self) -> bool {
        let mut files = self.read_from.iter();
        files.all(|(path, time)| modified(path) == *time)
    }
}
