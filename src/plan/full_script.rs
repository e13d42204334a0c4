//! All that lit would run for a test, cut into parts that need nothing from each other.

use std::collections::HashMap;

use super::file_check::FileCheck;
use super::flow::{Flow, Position, Producer, Step, mentions_scratch, written_by};
use super::source_tree_writes;
use super::test::Test;
use crate::lit::shell::{Expect, Sink, When};
use crate::support::ids::{LineId, StepId};

/// Steps that run in order, in one shell and one folder.
pub struct Part<'a> {
    pub producer: Producer,
    /// For each step, where its RUN line starts.
    pub step_lines: Vec<LineId>,
    /// For each step, the FileCheck that was taken off its end. It is run apart, so that it can
    /// judge several texts, and so that its failure does not hide the later lines' output.
    pub deferred: Vec<Option<&'a FileCheck>>,
}

/// Whether a FileCheck reads this test's checks, and has no effect but to pass or fail the test.
fn can_defer(file_check: &FileCheck, step: &Step) -> bool {
    let command = &file_check.command;
    file_check.check_file.is_some()
        && file_check.position.place + 1 == step.commands.len()
        && command.expect == Expect::Success
        && !matches!(command.stdout, Sink::File { .. })
        && !step.may_fail
        && step.when != When::AfterFailure
}

/// Whether a later RUN line could see an effect of this step.
fn leaves_traces(step: &Step) -> bool {
    step.commands.iter().any(|command| {
        mentions_scratch(command)
            || !written_by(command).is_empty()
            || ["cd", "export", "mkdir", "split-file"].contains(&command.program.as_str())
    })
}

fn part<'a>(test: &Test, flow: &Flow, ids: &[StepId], checks: &Checks<'a>) -> Part<'a> {
    let mut steps = Vec::new();
    let mut step_lines = Vec::new();
    let mut deferred = Vec::new();
    for &id in ids {
        let mut step = flow.steps[id].clone();
        let last = Position {
            step: id,
            place: step.commands.len() - 1,
        };
        let file_check = checks
            .get(&last)
            .copied()
            .filter(|check| can_defer(check, &step));
        if file_check.is_some() {
            step.commands.pop();
        }
        steps.push(step);
        step_lines.push(test.script.run_lines[flow.run_lines[id]].lines.start);
        deferred.push(file_check);
    }
    let producer =
        source_tree_writes::confined(Producer { steps, file: None }, &test.plan.llc_names);
    Part {
        producer,
        step_lines,
        deferred,
    }
}

type Checks<'a> = HashMap<Position, &'a FileCheck>;

/// One part for each RUN line, or one for all if any line leaves something to the others.
pub fn parts<'a>(test: &'a Test) -> Vec<Part<'a>> {
    let flow = Flow::of(&test.script);
    let checks: Checks = test
        .plan
        .file_checks()
        .map(|check| (check.position, check))
        .collect();
    let runs_here = |&id: &StepId| test.script.run_lines[flow.run_lines[id]].gate.is_none();
    let ids: Vec<StepId> = flow.steps.indices().filter(runs_here).collect();
    let are_linked = ids.iter().any(|&id| leaves_traces(&flow.steps[id]));
    let groups = ids.chunk_by(|&a, &b| are_linked || flow.run_lines[a] == flow.run_lines[b]);
    groups.map(|ids| part(test, &flow, ids, &checks)).collect()
}
