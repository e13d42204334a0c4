//! The usual mistakes in llc's arguments. LLVM's scripts forgive them, and lit does not.

use crate::lit::shell::Command;
use crate::lit::substitute::{SCRATCH, TEST, TEST_DIR};
use crate::plan::planner::ManagedRun;
use crate::plan::source_tree_writes::writes_beside_input;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};

const ADD_DASH_O: &str = "add `-o -` to llc's arguments, or write `< %s` in place of `%s`";

fn names_a_file(word: &str) -> bool {
    [TEST, TEST_DIR, SCRATCH]
        .iter()
        .any(|path| word.contains(path))
        || [".ll", ".mir", ".bc"]
            .iter()
            .any(|extension| word.ends_with(extension))
}

fn has_no_input(run: &ManagedRun) -> bool {
    let is_piped_into = run
        .file_check
        .llc
        .is_some_and(|position| position.place > 0);
    !is_piped_into && run.llc.stdin.is_none() && !run.llc.arg_texts().any(names_a_file)
}

/// For a run that printed no function: refuses it if llc got no code, or FileCheck none of llc's.
pub fn ensure_input_and_output(run: &ManagedRun, output: &str) -> Result<()> {
    if has_no_input(run) {
        let cause = "this RUN line gives llc no input, so it fails under lit";
        let help = "add `< %s` to llc's arguments";
        return Err(Diagnostic::error(cause).at(run.line()).help(help));
    }
    // With `2>&1`, the line may be meant for llc's messages alone.
    if output.is_empty() && !run.llc.merges_stderr() && writes_beside_input(&run.llc) {
        let cause = "llc writes a file beside the test here, and FileCheck reads nothing";
        return Err(Diagnostic::error(cause).at(run.line()).help(ADD_DASH_O));
    }
    Ok(())
}

/// llc tells MIR by the name of its file, which standard input does not have.
fn reads_mir_as_ir(test: &Test, llc: &Command) -> bool {
    test.source.is_mir && !llc.arg_texts().any(names_a_file) && llc.value(&["x"]).is_none()
}

/// The error for a run that printed no function, with the mistake that explains it if there is one.
pub fn explain_silence(error: Diagnostic, run: &ManagedRun) -> Diagnostic {
    if writes_beside_input(&run.llc) {
        error.help(ADD_DASH_O)
    } else {
        error
    }
}

/// A failure of this run's commands, with the mistake that explains it if there is one.
pub fn explain_failure(error: Diagnostic, test: &Test, run: &ManagedRun) -> Diagnostic {
    let cites_stdin = error.details.iter().any(|line| line.contains("<stdin>:"));
    if cites_stdin && reads_mir_as_ir(test, &run.llc) {
        return error.help("llc reads its standard input as IR; add `-x mir` to its arguments");
    }
    error
}
