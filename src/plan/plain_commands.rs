//! The tests that we can judge as lit would, without it.

use std::collections::HashSet;

use super::flow::{is_file_check, written_by};
use super::sequence;
use super::test::Test;
use crate::lit::shell::Command;
use crate::lit::suite::Suite;

/// Besides LLVM's tools. lit has versions of its own of most other common commands.
const FILTERS: [&str; 2] = ["grep", "sed"];

/// Under lit a pipeline's commands run side by side, so a file between them is a race.
fn is_plain_pipeline(commands: &[Command]) -> bool {
    let reads_pipe = |it: &Command| it.stdin.is_none() && it.value(&["input-file"]).is_none();
    match commands {
        [] | [_] => true,
        [before @ .., _] => {
            commands[1..].iter().all(reads_pipe)
                && before.iter().all(|it| written_by(it).is_empty())
        }
    }
}

/// `is_llvm_tool` says which programs come with llc.
pub fn has_only_plain_forms(test: &Test, is_llvm_tool: impl Fn(&str) -> bool) -> bool {
    if test.script.has_unusual_syntax || !test.script.answer.suite().is_none_or(Suite::is_plain) {
        return false;
    }
    let run_lines = test.script.run_lines.iter().filter(|it| it.gate.is_none());
    let mut pipelines = run_lines.flat_map(|line| &line.pipelines);
    if !pipelines.all(|pipeline| is_plain_pipeline(&pipeline.commands)) {
        return false;
    }
    // A FileCheck that is left among these commands does not simply pass or fail the test.
    let mut programs = HashSet::new();
    for sequence in sequence::for_whole_script(test) {
        if sequence.producer.commands().any(is_file_check) {
            return false;
        }
        programs.extend(sequence.producer.commands().map(|it| it.program.clone()));
    }
    programs.iter().all(|program| {
        test.plan.llc_names.contains(program)
            || is_llvm_tool(program)
            || FILTERS.contains(&&**program)
    })
}
