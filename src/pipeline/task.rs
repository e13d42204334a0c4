//! What the command line asks of the pipeline. It is made once, from the flags.

use crate::driver::tools::Toolchains;
use crate::plan::ownership::Ownership;
use crate::plan::test::Requested;
use crate::prefixes::{self, add_run::AddRun, rename::Rename};
use crate::review::Detail;
use crate::target::release::Release;

pub enum Task {
    /// Regenerate the blocks, after the edits of RUN lines that were asked for.
    Update(Update),
    /// Do the least that makes a failing test pass.
    Mend,
    /// Only compare.
    Review(Baseline),
}

pub struct Update {
    /// `--failing`: a test that passes is left alone.
    pub only_failing: bool,
    pub verifies: bool,
    pub force_update: bool,
    pub delegates: bool,
}

/// What a review compares with.
pub enum Baseline {
    /// `--since`: the tests' text in git. No command runs.
    Revision,
    /// `--against`: the code of another llc.
    Llc(OldLlc),
}

pub struct OldLlc {
    pub toolchains: Toolchains,
    /// `--why`.
    pub finds_passes: bool,
    /// `--diff`.
    pub keeps_code: bool,
}

/// What becomes of a change that needs the user's decision.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnHold {
    Report,
    /// `--accept`.
    Accept,
    /// `--interactive`, which also asks about each regenerated function that got worse.
    Ask,
}

/// What becomes of a test whose llc or other tool is older than its sources.
#[derive(Clone, Copy)]
pub enum OnOutdatedTool {
    Refuse,
    /// A hook lets the commit through, with a warning.
    Skip,
    /// The merge driver cannot have a newer one, and says so itself.
    Use,
}

pub struct Settings {
    pub task: Task,
    pub on_outdated_tool: OnOutdatedTool,
    pub requested: Requested,
    /// `--llvm-release`, which overrules what llc reports.
    pub release: Option<Release>,
    pub prefixes: prefixes::PrefixFlags,
    pub renames: Vec<Rename>,
    pub added_runs: Vec<AddRun>,
    pub prunes: bool,
    pub allows_loss: bool,
    pub on_hold: OnHold,
    pub update_only: bool,
    pub is_strict: bool,
    /// Whether a commit waits for the result.
    pub is_hook: bool,
    /// Whether the test is the only one, and named by the user.
    pub is_alone: bool,
    pub shows_commands: bool,
    pub detail: Detail,
}

impl Task {
    /// Whether each test first gets the verdict that lit would give, and stays as it is on a pass.
    pub fn judges_first(&self) -> bool {
        match self {
            Task::Update(update) => update.only_failing,
            Task::Mend => true,
            Task::Review(_) => false,
        }
    }

    /// The script that `--delegate` hands this test to, as its note names it.
    pub fn delegate_for(&self, bytes: &[u8]) -> Option<String> {
        match (self, Ownership::of_bytes(bytes)) {
            (Task::Update(update), Ownership::Foreign(script)) if update.delegates => Some(script),
            _ => None,
        }
    }
}
