//! What one test's commands have printed so far. It serves all drafts of the test, so that each
//! distinct command runs once, with or without the cache on disk.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cache::{Input, cites_input_lines};
use super::execute::Executor;
use super::process::Finished;
use crate::lit::shell::Command;
use crate::lit::substitute::TEST;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::limits;
use crate::support::memo::Memo;

/// The digests of a command's standard input, and of the test if an argument names it.
type Digests = (blake3::Hash, Option<blake3::Hash>);

#[derive(Default)]
pub struct CommandResults {
    /// Each with the digests of all the bytes that the command read.
    finished: Memo<(Command, Digests), (Digests, Result<Finished>)>,
    printed_bytes: AtomicUsize,
    printed_lines: AtomicUsize,
}

impl CommandResults {
    /// The result of a command that reads and writes no temporary file.
    pub(super) fn get(
        &self,
        executor: &Executor,
        command: &Command,
        stdin: &Input,
        start: impl Fn() -> Result<Finished>,
    ) -> Result<Finished> {
        let names_test = command.arg_texts().any(|word| word.contains(TEST));
        let test = names_test.then_some(executor.text.input);
        let exact = (stdin.hash(), test.map(Input::hash));
        let look_up = |digests| {
            self.finished
                .get(&(command.clone(), digests), || (exact, start()))
        };
        if !executor.llc_names.skips_comments(&command.program) {
            return look_up(exact).1;
        }

        // A draft with other checks holds the same code.
        let is_mir = command.value(&["x"]).is_some()
            || (names_test && executor.path.extension().is_some_and(|end| end == "mir"));
        let code_of = |input: &Input| input.code_digest(is_mir);
        let (read, finished) = look_up((code_of(stdin), test.map(code_of)));
        let cites_lines = |finished: &Finished| {
            [&finished.stdout, &finished.stderr]
                .iter()
                .any(|stream| cites_input_lines(stream, executor.file_name()))
        };
        if read != exact && finished.as_ref().is_ok_and(cites_lines) {
            return look_up(exact).1;
        }
        finished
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
}
