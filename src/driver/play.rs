//! Runs one part of a test's whole script, and keeps what each FileCheck would read.

use super::execute::{Executor, Piped, Remark, Shell};
use super::failure::Failure;
use crate::lit::shell::When;
use crate::plan::flow::Position;
use crate::plan::whole::Part;
use crate::support::diagnostic::Diagnostic;
use crate::support::ids::LineId;

/// Why a part did not run to its end.
pub enum Halt {
    /// A command on this RUN line did not end as the line expects.
    Failed(LineId, Failure),
    /// A program or a file is missing, which lit may be able to find.
    CannotRun(Diagnostic),
}

#[derive(Default)]
pub struct Played {
    /// The input of each deferred FileCheck that was reached.
    pub inputs: Vec<(Position, Vec<u8>)>,
    pub remarks: Vec<Remark>,
    pub halt: Option<Halt>,
}

fn play_steps(shell: &mut Shell, part: &Part) -> (Vec<(Position, Vec<u8>)>, Option<Halt>) {
    let mut inputs = Vec::new();
    let mut has_failed = false;
    for (index, step) in part.producer.steps.iter().enumerate() {
        let line = part.step_lines[index];
        let skipped = if has_failed {
            When::AfterSuccess
        } else {
            When::AfterFailure
        };
        if step.when == skipped {
            continue;
        }
        let output = match shell.pipeline(step, line) {
            Ok(Piped::Output(output)) => output,
            Ok(Piped::Failed(failure)) if step.may_fail && !failure.hit_limit() => {
                has_failed = true;
                continue;
            }
            Ok(Piped::Failed(failure)) => return (inputs, Some(Halt::Failed(line, failure))),
            Err(error) => return (inputs, Some(Halt::CannotRun(error.at(line)))),
        };
        has_failed = false;
        let Some(file_check) = part.deferred[index] else {
            continue;
        };
        let file = file_check.producer.file.as_deref();
        match file.map_or(Ok(output), |file| shell.read(file)) {
            Ok(input) => inputs.push((file_check.position, input)),
            Err(error) => return (inputs, Some(Halt::CannotRun(error.at(line)))),
        }
    }
    (inputs, None)
}

impl Executor<'_> {
    pub fn play(&self, part: &Part) -> Played {
        let played = self.in_shell(&part.producer, |mut shell| {
            let (inputs, halt) = play_steps(&mut shell, part);
            Ok(Played {
                inputs,
                remarks: shell.into_remarks(),
                halt,
            })
        });
        played.unwrap_or_else(|error| Played {
            halt: Some(Halt::CannotRun(error)),
            ..Played::default()
        })
    }
}
