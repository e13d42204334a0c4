//! Spares a sequence that goes through files, if an earlier one has run the same steps on the same
//! code. The driver cannot do so command by command, since the files would be missing.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use crate::driver::cache::{Input, cites_input_lines};
use crate::driver::execute::{Executor, SequenceOutput};
use crate::lit::shell::Command;
use crate::lit::substitute::TEST;
use crate::plan::flow::{Producer, read_by};
use crate::plan::sequence::Sequence;
use crate::plan::test::Test;
use crate::support::ids::{Lines, StepId};
use crate::support::memo::lock;

#[derive(Default)]
pub struct EarlierRuns(Mutex<Vec<EarlierRun>>);

struct EarlierRun {
    /// Each step's commands, and whether a FileCheck's input was kept.
    steps: HashMap<StepId, (Vec<Command>, bool)>,
    text: blake3::Hash,
    /// `None` if the output points at lines of the test, which comments move.
    code: Option<blake3::Hash>,
    output: SequenceOutput,
}

fn split_parts(test: &Test) -> Vec<(String, Lines)> {
    if !test.script.all_text.contains("split-file") {
        return Vec::new();
    }
    test.source.split_parts()
}

/// Whether a command that sees comments too, such as `sed`, reads the test or a part of it.
pub fn reads_comments(producer: &Producer, test: &Test) -> bool {
    let parts = split_parts(test);
    let names_part = |word: &str| parts.iter().any(|(name, _)| word.ends_with(name));
    producer.commands().any(|command| {
        let program = command.program.as_str();
        let may_name_part = !parts.is_empty() && command.args.iter().any(|word| word.is_glob);
        let reads_test = read_by(command).any(|word| word.contains(TEST) || names_part(word));
        let skips_comments = test.plan.llc_names.skips_comments(program) || program == "split-file";
        !skips_comments && (reads_test || may_name_part)
    })
}

/// A digest of the test, and of each part that `split-file` makes of it, without comments.
fn code_digest(executor: &Executor, test: &Test) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    let whole = executor.text.input.code_digest(test.source.is_mir);
    hasher.update(whole.as_bytes());
    for (name, lines) in split_parts(test) {
        let text = bstr::join("\n", test.source.texts(lines));
        let part = Input::new(&text).code_digest(name.ends_with(".mir"));
        hasher.update(name.as_bytes()).update(part.as_bytes());
    }
    hasher.finalize()
}

fn cites_lines(output: &SequenceOutput, executor: &Executor, test: &Test) -> bool {
    let parts = split_parts(test);
    let mut files: Vec<&Path> = parts.iter().map(|(name, _)| Path::new(name)).collect();
    files.push(executor.file_name());
    let mut inputs = output.steps.values().map(|step| &step.bytes);
    inputs.any(|input| files.iter().any(|file| cites_input_lines(input, file)))
}

impl EarlierRun {
    /// The part of the output that `wanted` would print, if this run has shown that.
    fn output_for(&self, wanted: &Sequence) -> Option<SequenceOutput> {
        let mut output = SequenceOutput {
            steps: Default::default(),
            halt: None,
            route: self.output.route,
        };
        for (step, place) in wanted.producer.steps.iter().zip(&wanted.places) {
            let (commands, has_input) = self.steps.get(&place.id)?;
            if *commands != step.commands || (place.file_check.is_some() && !has_input) {
                return None;
            }
            if let Some((halted_at, _)) = &self.output.halt
                && *halted_at <= place.id
            {
                output.halt.clone_from(&self.output.halt);
                return (*halted_at == place.id).then_some(output);
            }
            let printed = self.output.steps.get(&place.id).cloned();
            output.steps.extend(printed.map(|step| (place.id, step)));
        }
        Some(output)
    }
}

impl EarlierRuns {
    pub fn recall_or_run(
        &self,
        executor: &Executor,
        test: &Test,
        sequence: &Sequence,
    ) -> SequenceOutput {
        if !sequence.needs_folder() {
            return executor.run(sequence);
        }
        let (text, code) = (executor.text.input.hash(), code_digest(executor, test));
        let only_code_counts = !reads_comments(&sequence.producer, test);
        let has_same_input = |earlier: &&EarlierRun| {
            earlier.text == text || (only_code_counts && earlier.code == Some(code))
        };
        let recall = |earlier: &EarlierRun| earlier.output_for(sequence);
        if let Some(output) = lock(&self.0).iter().filter(has_same_input).find_map(recall) {
            return output;
        }

        let output = executor.run(sequence);
        let mut steps = HashMap::new();
        for (step, place) in sequence.producer.steps.iter().zip(&sequence.places) {
            let has_input = place.file_check.is_some();
            steps.insert(place.id, (step.commands.clone(), has_input));
        }
        let moves_with_comments = output.halt.is_some() || cites_lines(&output, executor, test);
        lock(&self.0).push(EarlierRun {
            steps,
            text,
            code: (!moves_with_comments).then_some(code),
            output: output.clone(),
        });
        output
    }
}
