//! What the command line asks of the pipeline, validated once.

use crate::plan::test::Requested;
use crate::prefixes;
use crate::target::release::Release;

/// The pipeline's last step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    Check,
    Diff,
    /// Only compare with a revision; llc does not run.
    Review,
}

/// How much of each changed block a reporter needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Detail {
    Names,
    Kinds,
    Lines,
}

pub struct Settings {
    pub mode: Mode,
    pub requested: Requested,
    pub release: Option<Release>,
    pub prefixes: prefixes::Request,
    pub update_only: bool,
    pub force_update: bool,
    pub delegate: bool,
    pub allows_loss: bool,
    pub is_strict: bool,
    pub verifies: bool,
    /// Whether to judge the staged bytes rather than the work tree's.
    pub reads_index: bool,
    /// Whether the test is the only one, and named by the user.
    pub is_alone: bool,
    pub shows_commands: bool,
    pub detail: Detail,
    pub since: Option<String>,
}
