//! The work that several RUN lines of one test have in common, which is done once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::cleanup::Scratch;
use super::process::Finished;
use super::shell::{Halt, State};
use crate::lit::shell::Command;
use crate::plan::flow::Step;
use crate::support::diagnostic::Result;
use crate::support::ids::LineId;
use crate::support::memo::Memo;

type SetUpResult = std::result::Result<Arc<SetUp>, Halt>;

#[derive(Default)]
pub struct Shared {
    /// By the command, and the digest of what was piped into it.
    commands: Memo<(Command, blake3::Hash), Result<Finished>>,
    set_ups: Memo<(Vec<Step>, Vec<LineId>), SetUpResult>,
    /// A copy of the test in a folder of its own, unless its file holds the same text.
    pub(super) copy: OnceLock<Result<Option<(Scratch, PathBuf)>>>,
}

impl Shared {
    pub(super) fn finished(
        &self,
        command: &Command,
        piped: &[u8],
        start: impl FnOnce() -> Result<Finished>,
    ) -> Result<Finished> {
        self.commands
            .get(&(command.clone(), blake3::hash(piped)), start)
    }

    pub(super) fn set_up(
        &self,
        steps: &[Step],
        lines: &[LineId],
        run: impl FnOnce() -> std::result::Result<SetUp, Halt>,
    ) -> SetUpResult {
        self.set_ups
            .get(&(steps.to_vec(), lines.to_vec()), || run().map(Arc::new))
    }
}

/// The folder and the shell after steps such as `split-file %s %t`.
pub(super) struct SetUp {
    pub scratch: Scratch,
    pub state: State,
    turns: Memo<PathBuf, Arc<Mutex<()>>>,
}

impl SetUp {
    pub fn new(scratch: Scratch, state: State) -> Self {
        SetUp {
            scratch,
            state,
            turns: Memo::default(),
        }
    }

    /// The lock that a RUN line holds while this file is its own.
    pub fn turn_for(&self, file: &Path) -> Arc<Mutex<()>> {
        self.turns.get(file, Arc::default)
    }
}
