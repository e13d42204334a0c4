//! What became of one test. Every report is a view of these values.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::driver::tools::Toolchain;
use crate::review::Change;
use crate::support::diagnostic::{Diagnostic, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unchanged,
    Updated,
    Stale,
    Skipped,
    Failed,
}

/// A function whose checks differ from the fresh ones.
pub struct StaleFunction {
    pub name: String,
    pub line: usize,
}

pub struct Outcome {
    /// As the user gave it.
    pub path: PathBuf,
    pub status: Status,
    pub messages: Vec<Diagnostic>,
    /// Whether FileCheck rejects the new text.
    pub fails_verification: bool,
    pub stale_functions: Vec<StaleFunction>,
    pub changes: Vec<Change>,
    pub patch: Vec<u8>,
    pub commands: Vec<String>,
    /// By `--merge-prefixes`.
    pub lines_saved: Option<i64>,
    pub toolchain: Option<Arc<Toolchain>>,
    /// A warning about the machine rather than the test, which a batch shows once.
    pub shared_warnings: Vec<Diagnostic>,
}

impl Outcome {
    pub fn new(path: PathBuf) -> Self {
        Outcome {
            path,
            status: Status::Unchanged,
            messages: Vec::new(),
            fails_verification: false,
            stale_functions: Vec::new(),
            changes: Vec::new(),
            patch: Vec::new(),
            commands: Vec::new(),
            lines_saved: None,
            toolchain: None,
            shared_warnings: Vec::new(),
        }
    }

    /// Records why the test was left as it was, and forgets the changes that did not happen.
    pub fn stop(&mut self, reason: Diagnostic) {
        self.messages
            .retain(|message| message.severity == Severity::Error);
        self.messages.push(reason);
        (self.stale_functions, self.changes) = Default::default();
        (self.lines_saved, self.fails_verification) = (None, false);
    }

    pub fn all_messages(&self) -> impl Iterator<Item = &Diagnostic> {
        self.shared_warnings.iter().chain(&self.messages)
    }
}
