//! What the command line asks of the pipeline, validated once.

use crate::plan::test::Requested;
use crate::prefixes::{self, rename::Rename};
use crate::review::Detail;
use crate::target::release::Release;

#[derive(Clone)]
pub struct Settings {
    pub requested: Requested,
    /// `--llvm-release`, which overrules what llc reports.
    pub release: Option<Release>,
    pub prefixes: prefixes::Request,
    pub renames: Vec<Rename>,
    /// Whether a test that passes is left alone, as by `--failing` and `--mend`.
    pub judges: bool,
    pub mends: bool,
    pub update_only: bool,
    pub force_update: bool,
    pub delegate: bool,
    pub allows_loss: bool,
    pub is_strict: bool,
    pub verifies: bool,
    /// Whether the test is the only one, and named by the user.
    pub is_alone: bool,
    pub shows_commands: bool,
    pub detail: Detail,
}
