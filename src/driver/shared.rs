//! The work that several RUN lines of one test have in common, which is done once, and the
//! limits on what they print together.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::cleanup::Scratch;
use super::process::Finished;
use super::shell::{Halt, State};
use crate::lit::shell::Command;
use crate::plan::flow::Step;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::support::limits;
use crate::support::memo::Memo;

type SetUpResult = std::result::Result<Arc<SetUp>, Halt>;

#[derive(Default)]
pub struct Shared {
    /// By the command, and the digest of what was piped into it.
    commands: Memo<(Command, blake3::Hash), Result<Finished>>,
    set_ups: Memo<(Vec<Step>, Vec<LineId>), SetUpResult>,
    /// What the commands have printed so far.
    printed_bytes: AtomicUsize,
    printed_lines: AtomicUsize,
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

    /// Refuses output that would take more memory than the limits allow for.
    pub(super) fn admit(&self, finished: Finished) -> Result<Finished> {
        let lines = memchr::memchr_iter(b'\n', &finished.stdout).count();
        let bytes = finished.stdout.len() + finished.stderr.len();
        let all_lines = self.printed_lines.fetch_add(lines, Relaxed) + lines;
        let all_bytes = self.printed_bytes.fetch_add(bytes, Relaxed) + bytes;
        let cause = if lines > limits::OUTPUT_LINES {
            format!(
                "a command printed more lines than the limit of {}",
                limits::OUTPUT_LINES
            )
        } else if all_lines > limits::ALL_OUTPUT_LINES || all_bytes > limits::ALL_OUTPUT_BYTES {
            format!(
                "the test's commands together printed more than the limit of {} MiB or {} lines",
                limits::ALL_OUTPUT_BYTES / limits::MIB,
                limits::ALL_OUTPUT_LINES
            )
        } else {
            return Ok(finished);
        };
        Err(Diagnostic::error(cause).help("split the test"))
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
