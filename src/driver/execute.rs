//! Runs a producer, with the folder and the copy of the test that it needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Driver;
use super::cache::Input;
use super::cleanup::Scratch;
use super::paths::Paths;
use super::process::Route;
use super::shared::{SetUp, Shared};
use super::shell::{Halt, Shell, State};
use super::tools::Toolchain;
use crate::lit::shell::Command;
use crate::lit::substitute::TEST;
use crate::plan::file_check::{FileCheck, LlcNames};
use crate::plan::flow::{Producer, Step, mentions_scratch, written_by};
use crate::plan::set_up;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::support::memo::lock;

/// What the commands of one test share.
pub struct Executor<'a> {
    pub driver: &'a Driver,
    pub toolchain: &'a Toolchain,
    /// The test's absolute path.
    pub path: &'a Path,
    pub bytes: &'a Input<'a>,
    /// Whether the file at `path` holds `bytes`. If not, commands get a copy.
    pub is_on_disk: bool,
    pub llc_names: &'a LlcNames,
    pub shared: Shared,
}

/// What a command that succeeded printed to standard error, where the RUN line lets that go.
#[derive(Clone)]
pub struct Remark {
    pub program: String,
    /// Where its RUN line starts.
    pub line: LineId,
    pub text: Vec<u8>,
}

/// What FileCheck would read.
pub struct Produced {
    pub remarks: Vec<Remark>,
    pub bytes: Vec<u8>,
    pub route: Route,
}

/// Most producers are one pipeline that touches no file, and save the making of a folder.
fn needs_scratch(producer: &Producer) -> bool {
    let writes = |command: &Command| !written_by(command).is_empty();
    producer.steps.len() > 1
        || producer.file.is_some()
        || producer
            .commands()
            .any(|command| mentions_scratch(command) || writes(command))
}

impl Executor<'_> {
    /// The program that a command's name stands for.
    pub fn program(&self, command: &Command) -> Result<PathBuf> {
        self.toolchain
            .program(&command.program, self.llc_names.contains(&command.program))
    }

    /// The file for `%s`: a copy if these steps open it, and the test's file holds other bytes.
    fn file_for(&self, steps: &[Step]) -> Result<&Path> {
        let commands = steps.iter().flat_map(|step| &step.commands);
        let mut words = commands.flat_map(Command::arg_texts);
        if self.is_on_disk || !words.any(|word| word.contains(TEST)) {
            return Ok(self.path);
        }
        match self.shared.copy.get_or_init(|| self.copy()) {
            Ok(Some((_folder, copy))) => Ok(copy),
            Ok(None) => Ok(self.path),
            Err(error) => Err(error.clone()),
        }
    }

    fn copy(&self) -> Result<Option<(Scratch, PathBuf)>> {
        // A staged test is mostly the same as its file, whose path is the one that lit will pass.
        if std::fs::read(self.path).is_ok_and(|bytes| bytes == self.bytes.bytes()) {
            return Ok(None);
        }
        let folder = Scratch::new()?;
        let name = self.path.file_name().unwrap_or_default();
        let copy = folder.write(name, self.bytes.bytes())?;
        Ok(Some((folder, copy)))
    }

    /// The target of a RUN line that spells it so, or names none.
    pub fn triple(&self, spelled: Option<&str>) -> String {
        let Some(spelled) = spelled else {
            return self.toolchain.default_triple.clone().unwrap_or_default();
        };
        let nowhere = Path::new("");
        let paths = Paths {
            test: self.path,
            copy: self.path,
            scratch: nowhere,
        };
        let filled = paths.fill_late(spelled, nowhere).unwrap_or_default();
        filled.to_string_lossy().into_owned()
    }

    /// Runs the commands that make a FileCheck's input.
    pub fn produce(&self, file_check: &FileCheck) -> Result<Produced> {
        if let Some(produced) = self.produce_after_set_up(file_check)? {
            return Ok(produced);
        }
        self.in_shell(&file_check.producer, |shell| {
            self.finish(shell, file_check, 0)
        })
    }

    /// Works in the folder of a set-up that runs once for all RUN lines. `None` if it cannot.
    fn produce_after_set_up(&self, file_check: &FileCheck) -> Result<Option<Produced>> {
        let Some(split) = set_up::split(&file_check.producer, self.llc_names) else {
            return Ok(None);
        };
        let (steps, rest) = file_check.producer.steps.split_at(split.set_up_steps);
        let lines = &file_check.step_lines[..steps.len()];
        let set_up = self
            .shared
            .set_up(steps, lines, || self.run_set_up(steps, lines));
        let set_up = set_up.map_err(|halt| self.explain(halt, file_check))?;
        let shell = self.shell(rest, Some(&set_up.scratch), set_up.state.clone())?;

        // RUN lines that write the same file take turns, and each leaves the folder as it was.
        let outputs: BTreeSet<PathBuf> = split
            .outputs
            .iter()
            .map(|path| shell.resolve(path))
            .collect();
        let turns: Vec<_> = outputs.iter().map(|path| set_up.turn_for(path)).collect();
        let _guards: Vec<_> = turns.iter().map(|turn| lock(turn)).collect();
        let is_new = |path: &PathBuf| path.starts_with(set_up.scratch.path()) && !path.exists();
        if !outputs.iter().all(is_new) {
            return Ok(None);
        }
        let produced = self.finish(shell, file_check, steps.len());
        for path in &outputs {
            // A file that stays only makes the next RUN line run its own set-up.
            let _ = std::fs::remove_file(path);
        }
        produced.map(Some)
    }

    fn run_set_up(&self, steps: &[Step], lines: &[LineId]) -> std::result::Result<SetUp, Halt> {
        let scratch = Scratch::new().map_err(Halt::CannotRun)?;
        let shell = self.shell(steps, Some(&scratch), State::new(Some(scratch.path())));
        let mut shell = shell.map_err(Halt::CannotRun)?;
        shell.steps(steps, lines)?;
        let state = shell.state;
        Ok(SetUp::new(scratch, state))
    }

    /// Runs the producer from the step at `start` on.
    fn finish(&self, mut shell: Shell, file_check: &FileCheck, start: usize) -> Result<Produced> {
        let Producer { steps, file } = &file_check.producer;
        let output = shell.steps(&steps[start..], &file_check.step_lines[start..]);
        let mut bytes = output.map_err(|halt| self.explain(halt, file_check))?;
        if let Some(file) = file {
            bytes = shell
                .read(file)
                .map_err(|error| error.at(file_check.line))?;
        }
        let State { remarks, route, .. } = shell.state;
        Ok(Produced {
            remarks,
            bytes,
            route,
        })
    }

    fn explain(&self, halt: Halt, file_check: &FileCheck) -> Diagnostic {
        match halt {
            Halt::Failed(line, failure) => failure.explain(self, file_check).at(line),
            Halt::CannotRun(error) => error,
        }
    }

    /// Gives `work` a fresh shell, with a folder of its own if these steps need one.
    pub(super) fn in_shell<T>(
        &self,
        producer: &Producer,
        work: impl FnOnce(Shell) -> Result<T>,
    ) -> Result<T> {
        let scratch = needs_scratch(producer).then(Scratch::new).transpose()?;
        let state = State::new(scratch.as_ref().map(Scratch::path));
        work(self.shell(&producer.steps, scratch.as_ref(), state)?)
    }

    fn shell<'s>(
        &'s self,
        steps: &[Step],
        scratch: Option<&'s Scratch>,
        state: State,
    ) -> Result<Shell<'s>> {
        let paths = Paths {
            test: self.path,
            copy: self.file_for(steps)?,
            scratch: scratch.map_or(Path::new(""), Scratch::path),
        };
        Ok(Shell {
            executor: self,
            paths,
            state,
        })
    }
}
