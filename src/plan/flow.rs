//! The commands that it takes to make one FileCheck's input, and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::lit::Script;
use crate::lit::shell::{Command, Sink, When};
use crate::lit::substitute::SCRATCH;

/// One pipeline of the script.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub commands: Vec<Command>,
    pub when: When,
    /// Whether `;` or `||` follows it.
    pub may_fail: bool,
}

/// Equal producers give equal output, so they run once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Producer {
    pub steps: Vec<Step>,
    /// The file that FileCheck reads, if it does not read the last step's output.
    pub file: Option<String>,
}

impl Producer {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.steps.iter().flat_map(|step| &step.commands)
    }
}

/// A command, by the index of its step and its place in the pipeline.
pub type Position = (usize, usize);

/// All steps of a script, and which of them write which files.
pub struct Flow {
    pub steps: Vec<Step>,
    /// For each step, the index of its RUN line.
    pub run_lines: Vec<usize>,
    writers: BTreeMap<String, Vec<Position>>,
    /// Steps whose effect their words do not show, such as `split-file` and `mkdir`.
    opaque: Vec<usize>,
    /// `cd` and `export`.
    stateful: Vec<usize>,
}

pub fn is_file_check(command: &Command) -> bool {
    Path::new(&command.program)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .is_some_and(|stem| {
            stem.strip_prefix("FileCheck")
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        })
}

fn written_by(command: &Command) -> impl Iterator<Item = &str> {
    let output = command
        .value(&["o"])
        .filter(|_| !command.program.ends_with("grep"));
    let copies = command.arg_texts().filter(|_| command.program == "tee");
    command
        .redirected_to()
        .chain(output)
        .chain(copies)
        .filter(|path| !path.starts_with('-') && *path != "/dev/null")
}

/// The words of a command that may name a file it reads.
pub fn read_by(command: &Command) -> impl Iterator<Item = &str> {
    let words = command.arg_texts().chain(command.stdin.as_deref());
    let paths = words.map(|word| word.find(SCRATCH).map_or(word, |start| &word[start..]));
    paths.filter(|path| !written_by(command).any(|written| written == *path))
}

pub fn mentions_scratch(command: &Command) -> bool {
    let values = command
        .env
        .variables
        .iter()
        .filter_map(|(_, value)| value.as_deref());
    let words = command
        .arg_texts()
        .chain(command.stdin.as_deref())
        .chain(command.redirected_to());
    words
        .chain(values)
        .chain([command.program.as_str()])
        .any(|word| word.contains(SCRATCH))
}

fn only_inspects(command: &Command) -> bool {
    is_file_check(command)
        || ["count", "diff", "cmp", "test", "grep"].contains(&command.program.as_str())
}

impl Flow {
    pub fn of(script: &Script) -> Self {
        let mut flow = Flow {
            steps: vec![],
            run_lines: vec![],
            writers: BTreeMap::new(),
            opaque: vec![],
            stateful: vec![],
        };
        let mut has_moved = false;
        for (run_line, run) in script.runs.iter().enumerate() {
            for (index, pipeline) in run.pipelines.iter().enumerate() {
                let (step, commands) = (flow.steps.len(), &pipeline.commands);
                let mut writes = false;
                for (place, command) in commands.iter().enumerate() {
                    for path in written_by(command) {
                        flow.writers
                            .entry(path.to_owned())
                            .or_default()
                            .push((step, place));
                        writes = true;
                    }
                }
                has_moved |= commands[0].program == "cd";
                if ["cd", "export"].contains(&commands[0].program.as_str()) {
                    flow.stateful.push(step);
                } else if !writes
                    && !commands.iter().any(only_inspects)
                    && (has_moved || commands.iter().any(mentions_scratch))
                {
                    flow.opaque.push(step);
                }
                let may_fail = run
                    .pipelines
                    .get(index + 1)
                    .is_some_and(|next| next.when != When::AfterSuccess);
                flow.steps.push(Step {
                    commands: commands.clone(),
                    when: pipeline.when,
                    may_fail,
                });
                flow.run_lines.push(run_line);
            }
        }
        flow
    }

    pub fn command(&self, (step, place): Position) -> &Command {
        &self.steps[step].commands[place]
    }

    /// The writers of a file before a step, latest first.
    pub fn writers_before(&self, path: &str, step: usize) -> impl Iterator<Item = Position> {
        let all = self.writers.get(path).map_or(&[][..], Vec::as_slice);
        all[..all.partition_point(|&(writer, _)| writer < step)]
            .iter()
            .rev()
            .copied()
    }

    /// The steps before `step` that give `path`, or the files below it, their content.
    fn sources(&self, path: &str, step: usize) -> Vec<usize> {
        let folder = format!("{path}/");
        let below = self
            .writers
            .range(folder.clone()..)
            .map(|(file, _)| file.as_str());
        let mut sources = Vec::new();
        for file in [path]
            .into_iter()
            .chain(below.take_while(|file| file.starts_with(&folder)))
        {
            for writer in self.writers_before(file, step) {
                sources.push(writer.0);
                let command = self.command(writer);
                let appends = |sink: &Sink| matches!(sink, Sink::File { append: true, .. });
                if !appends(&command.stdout) && !appends(&command.stderr) && !command.has_flag("a")
                {
                    break;
                }
            }
        }
        sources
    }

    /// The commands of a step that stand before any FileCheck.
    fn producing(&self, step: usize) -> &[Command] {
        let commands = &self.steps[step].commands;
        &commands[..commands
            .iter()
            .position(is_file_check)
            .unwrap_or(commands.len())]
    }

    /// The producer for the FileCheck in `last`, and the step that each of its steps came from.
    pub fn slice(&self, last: usize, file: Option<&str>) -> (Producer, Vec<usize>) {
        let earlier =
            |steps: &[usize]| steps[..steps.partition_point(|&step| step < last)].to_vec();
        let mut pending = earlier(&self.stateful);
        if !pending.is_empty()
            || file.is_some()
            || self.producing(last).iter().any(mentions_scratch)
        {
            pending.extend(earlier(&self.opaque));
        }
        pending.extend(file.map_or_else(|| vec![last], |file| self.sources(file, last)));
        let mut needed = BTreeSet::new();
        while let Some(step) = pending.pop() {
            if !needed.insert(step) {
                continue;
            }
            for path in self.producing(step).iter().flat_map(read_by) {
                pending.extend(self.sources(path, step));
            }
            // The two sides of `||` only make sense together.
            pending.extend((self.steps[step].when == When::AfterFailure).then(|| step - 1));
            pending.extend(
                (step + 1 < last && self.steps[step + 1].when == When::AfterFailure)
                    .then_some(step + 1),
            );
        }
        let copy = |&step: &usize| Step {
            commands: self.producing(step).to_vec(),
            when: self.steps[step].when,
            may_fail: self.steps[step].may_fail && step != last,
        };
        (
            Producer {
                steps: needed.iter().map(copy).collect(),
                file: file.map(str::to_owned),
            },
            needed.into_iter().collect(),
        )
    }
}
