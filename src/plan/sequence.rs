//! The steps that have to run, cut into sequences that need nothing from each other.

use std::collections::{BTreeMap, HashMap};

use super::file_check::FileCheck;
use super::flow::{Flow, Position, Producer, ShellStep, mentions_scratch, read_by, written_by};
use super::source_tree_writes;
use super::test::Test;
use crate::lit::shell::{Expect, Sink, When};
use crate::support::ids::{LineId, StepId};

/// Steps that run in order, in one shell and one folder.
pub struct Sequence<'a> {
    pub producer: Producer,
    /// One for each step of the producer.
    pub places: Vec<StepPlace<'a>>,
}

/// Where a step stands in the script.
#[derive(Clone, Copy)]
pub struct StepPlace<'a> {
    pub id: StepId,
    /// Where its RUN line starts.
    pub line: LineId,
    /// The FileCheck that was taken off its end. It is run apart, so that it can judge several
    /// texts, and so that its failure does not hide the later lines' output.
    pub file_check: Option<&'a FileCheck>,
}

type PlacedSteps<'a> = BTreeMap<StepId, (ShellStep, StepPlace<'a>)>;

impl<'a> Sequence<'a> {
    fn of(placed: PlacedSteps<'a>) -> Self {
        let (steps, places) = placed.into_values().unzip();
        Sequence {
            producer: Producer { steps, file: None },
            places,
        }
    }

    /// The steps that make the inputs of these FileChecks, each step once.
    pub fn feeding(file_checks: &[&'a FileCheck]) -> Self {
        let mut placed = PlacedSteps::new();
        for &file_check in file_checks {
            let place = |id, line| StepPlace {
                id,
                line,
                file_check: None,
            };
            for (step, &(id, line)) in file_check.producer.steps.iter().zip(&file_check.steps) {
                placed
                    .entry(id)
                    .or_insert_with(|| (step.clone(), place(id, line)));
            }
            // A FileCheck that reads a file has no command before it.
            let own = file_check.position.step;
            let without_commands = || (ShellStep::default(), place(own, file_check.line));
            placed
                .entry(own)
                .or_insert_with(without_commands)
                .1
                .file_check = Some(file_check);
        }
        Sequence::of(placed)
    }

    pub fn file_checks(&self) -> impl Iterator<Item = &'a FileCheck> {
        self.places.iter().filter_map(|place| place.file_check)
    }

    /// Where the RUN line of one of its steps starts.
    pub fn line_of(&self, id: StepId) -> LineId {
        self.places[self.places.partition_point(|place| place.id < id)].line
    }

    /// Most sequences are one pipeline that touches no file, and save the making of a folder.
    pub fn needs_folder(&self) -> bool {
        let steps = &self.producer.steps;
        steps.len() > 1 || steps.iter().any(leaves_traces)
    }

    /// Whether `%if` hides it from lit, so that it may fail.
    pub fn is_inactive(&self) -> bool {
        self.file_checks().any(|check| check.gate.is_some())
    }

    fn first_file_check(&self) -> Option<Position> {
        self.file_checks().next().map(|check| check.position)
    }
}

/// Whether a later RUN line could see an effect of this step.
fn leaves_traces(step: &ShellStep) -> bool {
    step.commands.iter().any(|command| {
        mentions_scratch(command)
            || !written_by(command).is_empty()
            || ["cd", "export", "mkdir", "split-file"].contains(&command.program.as_str())
    })
}

/// What it takes to feed these FileChecks. Those that go through files share one sequence.
pub fn for_file_checks<'a>(file_checks: &[&'a FileCheck]) -> Vec<Sequence<'a>> {
    let mut sequences = Vec::new();
    let mut through_files = Vec::new();
    for &file_check in file_checks {
        let alone = Sequence::feeding(&[file_check]);
        if alone.needs_folder() && !alone.is_inactive() {
            through_files.push(file_check);
        } else {
            sequences.push(alone);
        }
    }
    if !through_files.is_empty() {
        sequences.push(Sequence::feeding(&through_files));
    }
    sequences.sort_by_key(Sequence::first_file_check);
    sequences
}

/// Whether a FileCheck reads this test's checks, and has no effect but to pass or fail the test.
fn can_run_apart(file_check: &FileCheck, step: &ShellStep) -> bool {
    let command = &file_check.command;
    file_check.check_file.is_some()
        && command.expect == Expect::Success
        && !matches!(command.stdout, Sink::File { .. })
        && !step.may_fail
        && step.when != When::AfterFailure
}

/// Whether a step neither leaves a file to other RUN lines nor reads one of theirs.
fn is_independent(flow: &Flow, id: StepId) -> bool {
    let step = &flow.steps[id];
    let mut read = step.commands.iter().flat_map(read_by);
    !leaves_traces(step)
        && !flow.changes_shell_before(id)
        && read.all(|path| flow.writers_before(path, id).next().is_none())
}

/// All that lit would run. The RUN lines that go through files share one sequence.
pub fn for_whole_script<'a>(test: &'a Test) -> Vec<Sequence<'a>> {
    let flow = Flow::of(&test.script);
    let file_checks: HashMap<Position, &FileCheck> = test
        .plan
        .file_checks()
        .map(|check| (check.position, check))
        .collect();
    let run_line_of = |id: StepId| &test.script.run_lines[flow.run_lines[id]];
    let place = |&id: &StepId| {
        let mut step = flow.steps[id].clone();
        let last = Position {
            step: id,
            place: step.commands.len() - 1,
        };
        let file_check = file_checks.get(&last).copied();
        let file_check = file_check.filter(|check| can_run_apart(check, &step));
        if file_check.is_some() {
            step.commands.pop();
        }
        let place = StepPlace {
            id,
            line: run_line_of(id).lines.start,
            file_check,
        };
        (id, (step, place))
    };

    let is_active = |&id: &StepId| run_line_of(id).gate.is_none();
    let active: Vec<StepId> = flow.steps.indices().filter(is_active).collect();
    let mut sequences = Vec::new();
    let mut through_files = PlacedSteps::new();
    for run_line in active.chunk_by(|&a, &b| flow.run_lines[a] == flow.run_lines[b]) {
        if run_line.iter().all(|&id| is_independent(&flow, id)) {
            sequences.push(Sequence::of(run_line.iter().map(place).collect()));
        } else {
            through_files.extend(run_line.iter().map(place));
        }
    }
    if !through_files.is_empty() {
        sequences.push(Sequence::of(through_files));
    }
    sequences.sort_by_key(|sequence| sequence.places[0].id);
    for sequence in &mut sequences {
        source_tree_writes::confine(&mut sequence.producer, &test.plan.llc_names);
    }
    sequences
}
