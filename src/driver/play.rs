//! Runs one part of a test's whole script, and keeps what each FileCheck would read.

use super::execute::{Executor, Remark};
use super::shell::{Halt, Shell};
use crate::plan::flow::Position;
use crate::plan::full_script::Part;

#[derive(Default)]
pub struct Played {
    /// The input of each deferred FileCheck that was reached.
    pub inputs: Vec<(Position, Vec<u8>)>,
    pub remarks: Vec<Remark>,
    pub halt: Option<Halt>,
}

fn play_steps(shell: &mut Shell, part: &Part) -> (Vec<(Position, Vec<u8>)>, Option<Halt>) {
    let mut inputs = Vec::new();

    for (index, step) in part.producer.steps.iter().enumerate() {
        let line = part.step_lines[index];
        let output = match shell.step(step, line) {
            Ok(Some(output)) => output,
            Ok(None) => continue,
            Err(halt) => return (inputs, Some(halt)),
        };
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
                remarks: shell.state.remarks,
                halt,
            })
        });
        played.unwrap_or_else(|error| Played {
            halt: Some(Halt::CannotRun(error)),
            ..Played::default()
        })
    }
}
