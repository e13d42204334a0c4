//! What became of one test. Every report is a view of these values.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::proposal::{Circumstances, Proposal, Stop, Verification};
use super::verdict::Judgement;
use crate::driver::tools::Toolchain;
use crate::review::{Change, StaleFunction};
use crate::support::diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unchanged,
    Updated,
    Stale,
    Skipped,
    Failed,
}

pub struct Outcome {
    /// As the user gave it.
    pub path: PathBuf,
    pub status: Status,
    pub messages: Vec<Diagnostic>,
    /// Whether FileCheck rejects the new text.
    pub fails_verification: bool,
    /// Whether `--lit-failed` chose it.
    pub failed_in_lit: bool,
    pub judgement: Judgement,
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

/// A proposal that has been written, or only judged.
pub struct Applied {
    pub proposal: Proposal,
    pub status: Status,
    /// For `--diff`.
    pub patch: Vec<u8>,
}

impl Outcome {
    pub fn new(path: PathBuf, circumstances: Circumstances, result: Result<Applied, Stop>) -> Self {
        let (
            Applied {
                proposal,
                status,
                patch,
            },
            reasons,
        ) = match result {
            Ok(applied) => (applied, Vec::new()),
            Err(Stop::Skipped(reason)) => (Applied::nothing(Status::Skipped), vec![reason]),
            Err(Stop::Failed(errors)) => (Applied::nothing(Status::Failed), errors),
        };
        let mut judgement = proposal.judgement;
        if status != Status::Updated {
            judgement.passes = circumstances.passed;
        }
        let fails_verification = matches!(proposal.verification, Verification::Rejected(_));
        let verdict = match proposal.verification {
            Verification::Rejected(complaint) => Some(complaint),
            Verification::Passed(note) => note,
            Verification::NotNeeded | Verification::NoFileCheck => None,
        };
        Outcome {
            path,
            status,
            fails_verification,
            failed_in_lit: false,
            judgement,
            messages: proposal
                .warnings
                .into_iter()
                .chain(verdict)
                .chain(reasons)
                .collect(),
            stale_functions: proposal.comparison.stale_functions,
            changes: proposal.comparison.changes,
            patch,
            commands: circumstances.commands,
            lines_saved: proposal.lines_saved,
            toolchain: circumstances.toolchain,
            shared_warnings: circumstances.machine_warnings,
        }
    }

    /// Whether lit failed it and there is no update for it, so that it will fail again.
    pub fn still_fails_in_lit(&self) -> bool {
        let has_update = matches!(self.status, Status::Updated | Status::Stale);
        self.failed_in_lit && !has_update && self.judgement.passes != Some(true)
    }

    pub fn all_messages(&self) -> impl Iterator<Item = &Diagnostic> {
        self.shared_warnings.iter().chain(&self.messages)
    }
}

impl Applied {
    fn nothing(status: Status) -> Self {
        Applied {
            proposal: Proposal::default(),
            status,
            patch: Vec::new(),
        }
    }
}
