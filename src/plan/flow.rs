//! The commands that it takes to make one FileCheck's input, and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use index_vec::IndexVec;

use crate::lit::Script;
use crate::lit::shell::{Command, Sink, When};
use crate::lit::substitute::SCRATCH;
use crate::support::ids::{RunLineId, StepId};

/// One pipeline of the script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShellStep {
    pub commands: Vec<Command>,
    pub when: When,
    /// Whether `;` or `||` follows it.
    pub may_fail: bool,
}

/// The steps that make one FileCheck's input. Equal producers give equal output, so they run once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Producer {
    pub steps: Vec<ShellStep>,
    /// The file that FileCheck reads, if it does not read the last step's output.
    pub file: Option<String>,
}

impl Producer {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.steps.iter().flat_map(|step| &step.commands)
    }
}

/// Where a command stands in the script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub step: StepId,
    /// How many commands stand before it in its pipeline.
    pub place: usize,
}

/// All steps of a script, and which of them write which files.
#[derive(Default)]
pub struct Flow {
    pub steps: IndexVec<StepId, ShellStep>,
    pub run_lines: IndexVec<StepId, RunLineId>,
    writers: BTreeMap<String, Vec<Position>>,
    /// Steps whose effect their words do not show, such as `split-file` and `mkdir`.
    opaque: Vec<StepId>,
    /// `cd` and `export`.
    stateful: Vec<StepId>,
}

/// Whether a program is FileCheck, in any folder and with any version suffix.
pub fn is_file_check_name(program: &str) -> bool {
    let stem = Path::new(program)
        .file_stem()
        .and_then(|stem| stem.to_str());
    stem.is_some_and(|stem| stem == "FileCheck" || stem.starts_with("FileCheck-"))
}

pub fn is_file_check(command: &Command) -> bool {
    is_file_check_name(&command.program)
}

/// The files that a command writes, as far as its words show.
pub fn written_by(command: &Command) -> Vec<&str> {
    let mut paths: Vec<&str> = command.redirected_to().collect();
    // grep's `-o` takes no file.
    if !command.program.ends_with("grep") {
        paths.extend(command.value(&["o"]));
    }
    if command.program == "tee" {
        paths.extend(command.arg_texts());
    }
    paths.retain(|path| !path.starts_with('-') && *path != "/dev/null");
    paths
}

/// The words of a command that may name a file it reads.
pub fn read_by(command: &Command) -> impl Iterator<Item = &str> {
    let written = written_by(command);
    let words = command.arg_texts().chain(command.stdin.as_deref());
    // A temporary file may stand inside a word: `-profile=%t.prof`, or in `%{readfile:%t}`.
    let paths = words.map(|word| {
        word.find(SCRATCH)
            .map_or(word, |start| word[start..].trim_end_matches('}'))
    });
    paths.filter(move |path| !written.contains(path))
}

/// Whether a command has `%t` or `%T` anywhere.
pub fn mentions_scratch(command: &Command) -> bool {
    let variables = command
        .env
        .variables
        .iter()
        .filter_map(|(_, value)| value.as_deref());
    let files = command
        .stdin
        .as_deref()
        .into_iter()
        .chain(command.redirected_to());
    let mut words = command.arg_texts().chain(files).chain(variables);
    command.program.contains(SCRATCH) || words.any(|word| word.contains(SCRATCH))
}

fn only_inspects(command: &Command) -> bool {
    let program = command.program.as_str();
    is_file_check(command) || ["count", "diff", "cmp", "test", "grep"].contains(&program)
}

/// Whether a command adds to its file, as with `>>` or `tee -a`.
fn appends(command: &Command) -> bool {
    let is_appended = |sink: &Sink| matches!(sink, Sink::File { append: true, .. });
    is_appended(&command.stdout) || is_appended(&command.stderr) || command.has_flag("a")
}

fn before(steps: &[StepId], limit: StepId) -> &[StepId] {
    &steps[..steps.partition_point(|&step| step < limit)]
}

impl Flow {
    pub fn of(script: &Script) -> Self {
        let mut flow = Flow::default();
        let mut has_moved = false;
        for (id, run_line) in script.run_lines.iter_enumerated() {
            for (index, pipeline) in run_line.pipelines.iter().enumerate() {
                let next = run_line.pipelines.get(index + 1);
                let step = ShellStep {
                    commands: pipeline.commands.clone(),
                    when: pipeline.when,
                    may_fail: next.is_some_and(|next| next.when != When::AfterSuccess),
                };
                has_moved |= step.commands[0].program == "cd";
                flow.add(step, id, has_moved);
            }
        }
        flow
    }

    /// After a `cd`, which `has_moved` tells of, any word may name a temporary file.
    fn add(&mut self, step: ShellStep, run_line: RunLineId, has_moved: bool) {
        let id = self.steps.next_idx();
        let mut writes = false;
        for (place, command) in step.commands.iter().enumerate() {
            for path in written_by(command) {
                self.writers
                    .entry(path.to_owned())
                    .or_default()
                    .push(Position { step: id, place });
                writes = true;
            }
        }
        let touches_scratch = has_moved || step.commands.iter().any(mentions_scratch);
        if ["cd", "export"].contains(&step.commands[0].program.as_str()) {
            self.stateful.push(id);
        } else if touches_scratch && !writes && !step.commands.iter().any(only_inspects) {
            self.opaque.push(id);
        }
        self.steps.push(step);
        self.run_lines.push(run_line);
    }

    pub fn command(&self, position: Position) -> &Command {
        &self.steps[position.step].commands[position.place]
    }

    /// Whether a `cd` or an `export` comes before this step.
    pub fn changes_shell_before(&self, step: StepId) -> bool {
        !before(&self.stateful, step).is_empty()
    }

    /// The writers of a file before a step, latest first.
    pub fn writers_before(&self, path: &str, step: StepId) -> impl Iterator<Item = Position> {
        let all = self.writers.get(path).map_or(&[][..], Vec::as_slice);
        all[..all.partition_point(|writer| writer.step < step)]
            .iter()
            .rev()
            .copied()
    }

    /// The steps before `step` that give `path`, or the files below it, their content.
    fn sources(&self, path: &str, step: StepId) -> Vec<StepId> {
        let folder = format!("{path}/");
        let later_names = self
            .writers
            .range(folder.clone()..)
            .map(|(file, _)| file.as_str());
        let files_below = later_names.take_while(|file| file.starts_with(&folder));
        let mut sources = Vec::new();
        for file in std::iter::once(path).chain(files_below) {
            for writer in self.writers_before(file, step) {
                sources.push(writer.step);
                if !appends(self.command(writer)) {
                    break;
                }
            }
        }
        sources
    }

    /// The commands of a step that stand before any FileCheck.
    fn producing(&self, step: StepId) -> &[Command] {
        let commands = &self.steps[step].commands;
        &commands[..commands
            .iter()
            .position(is_file_check)
            .unwrap_or(commands.len())]
    }

    /// The steps that the FileCheck in `last` depends on. It reads `file`, or else a pipe.
    fn needed_steps(&self, last: StepId, file: Option<&str>) -> BTreeSet<StepId> {
        let mut pending = before(&self.stateful, last).to_vec();
        let uses_files = file.is_some() || self.producing(last).iter().any(mentions_scratch);
        if uses_files || !pending.is_empty() {
            pending.extend(before(&self.opaque, last));
        }
        match file {
            Some(file) => pending.extend(self.sources(file, last)),
            None => pending.push(last),
        }
        let mut needed = BTreeSet::new();
        while let Some(step) = pending.pop() {
            if !needed.insert(step) {
                continue;
            }
            for path in self.producing(step).iter().flat_map(read_by) {
                pending.extend(self.sources(path, step));
            }
            // The two sides of `||` only make sense together.
            if self.steps[step].when == When::AfterFailure {
                pending.push(step - 1);
            }
            if step + 1 < last && self.steps[step + 1].when == When::AfterFailure {
                pending.push(step + 1);
            }
        }
        needed
    }

    /// The producer for the FileCheck in `last`, and the step that each of its steps came from.
    pub fn slice(&self, last: StepId, file: Option<&str>) -> (Producer, Vec<StepId>) {
        let origins: Vec<StepId> = self.needed_steps(last, file).into_iter().collect();
        let copy = |&step: &StepId| ShellStep {
            commands: self.producing(step).to_vec(),
            when: self.steps[step].when,
            may_fail: self.steps[step].may_fail && step != last,
        };
        let steps = origins.iter().map(copy).collect();
        (
            Producer {
                steps,
                file: file.map(str::to_owned),
            },
            origins,
        )
    }
}
