//! Runs a sequence of steps, with the folder and the copy of the test that it needs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indexmap::IndexMap;

use super::Driver;
use super::cache::Input;
use super::cleanup::Scratch;
use super::paths::Paths;
use super::process::{Environment, Route};
use super::results::CommandResults;
use super::shell::{Halt, Shell, StepOutput};
use super::tools::{Toolchain, is_llvm_tool};
use crate::lit::shell::Command;
use crate::lit::substitute::TEST;
use crate::lit::suite::Suite;
use crate::plan::file_check::LlcNames;
use crate::plan::flow::Producer;
use crate::plan::sequence::{Sequence, StepPlace};
use crate::support::diagnostic::Result;
use crate::support::ids::StepId;

/// What stands for the folder of `%t` in the input of a FileCheck.
pub const SHOWN_SCRATCH: &str = "/update-llc-checks-output";

/// Runs commands on one text of one test.
pub struct Executor<'a> {
    pub driver: &'a Driver,
    pub toolchain: &'a Toolchain,
    /// The test's absolute path.
    pub path: &'a Path,
    pub text: TestText<'a>,
    pub llc_names: &'a LlcNames,
    pub suite: Option<&'a Suite>,
    pub results: &'a CommandResults,
}

/// What the commands get for `%s`.
#[derive(Clone, Copy)]
pub struct TestText<'a> {
    pub input: &'a Input<'a>,
    /// `None` if the test's file holds this text. Otherwise a copy is made when first needed.
    pub copy: Option<&'a TestCopy>,
}

pub type TestCopy = OnceLock<Result<Option<(Scratch, PathBuf)>>>;

/// What came of a sequence.
#[derive(Clone)]
pub struct SequenceOutput {
    /// Of the steps that ran. For one that feeds a FileCheck, it holds what that would read.
    pub steps: IndexMap<StepId, StepOutput>,
    /// The step at which it stopped, and why.
    pub halt: Option<(StepId, Halt)>,
    /// The slowest route that any command took.
    pub route: Route,
}

impl Executor<'_> {
    /// The program that a command's name stands for.
    pub fn program(&self, command: &Command) -> Result<PathBuf> {
        let (name, is_llc) = (&command.program, self.llc_names.contains(&command.program));
        // lit looks for the system's programs on the suite's PATH.
        if let Some(Some(path)) = self.suite.and_then(|suite| suite.environment.get("PATH"))
            && !is_llc
            && !is_llvm_tool(name)
            && let Ok(program) = which::which_in(name, Some(path), self.path)
        {
            return Ok(program);
        }
        self.toolchain.program(name, is_llc)
    }

    /// What a command starts with: the suite's variables, or else ours. The user's
    /// `FILECHECK_OPTS` is in neither: how one user debugs must not change anyone's checks.
    pub fn environment(&self) -> Environment {
        let Some(suite) = self.suite else {
            let is_set = std::env::var_os("FILECHECK_OPTS").is_some();
            return Environment {
                clear: false,
                variables: Vec::from_iter(is_set.then(|| ("FILECHECK_OPTS".to_owned(), None))),
            };
        };
        let variable = |(name, value): (&String, &Option<String>)| {
            let own = value.as_ref().map(OsString::from);
            (name.clone(), own.or_else(|| std::env::var_os(name)))
        };
        Environment {
            clear: true,
            variables: suite.environment.iter().map(variable).collect(),
        }
    }

    /// The paths as FileCheck gets them, in its input and its arguments. They are the same for
    /// every draft, unlike those of a copy of the test and of a sequence's own folder.
    pub fn shown_paths(&self) -> Paths<'_> {
        Paths {
            test: self.path,
            copy: self.path,
            scratch: Path::new(SHOWN_SCRATCH),
        }
    }

    /// The test's name, which a copy has too.
    pub fn file_name(&self) -> &Path {
        self.path.file_name().unwrap_or_default().as_ref()
    }

    /// The file for `%s`: a copy if these commands open it, and the test's file holds other bytes.
    fn file_for(&self, producer: &Producer) -> Result<&Path> {
        let mut words = producer.commands().flat_map(Command::arg_texts);
        let opens_test = words.any(|word| word.contains(TEST));
        let Some(copy) = self.text.copy.filter(|_| opens_test) else {
            return Ok(self.path);
        };
        match copy.get_or_init(|| self.copy()) {
            Ok(Some((_folder, copy))) => Ok(copy),
            Ok(None) => Ok(self.path),
            Err(error) => Err(error.clone()),
        }
    }

    fn copy(&self) -> Result<Option<(Scratch, PathBuf)>> {
        let bytes = self.text.input.bytes();
        // A staged test is mostly the same as its file, whose path is the one that lit will pass.
        if std::fs::read(self.path).is_ok_and(|on_disk| on_disk == bytes) {
            return Ok(None);
        }
        let folder = Scratch::new()?;
        let copy = folder.write(self.file_name(), bytes)?;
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

    /// Runs the steps in a fresh shell, up to the first that fails.
    pub fn run(&self, sequence: &Sequence) -> SequenceOutput {
        self.run_in_new_shell(sequence)
            .unwrap_or_else(|error| SequenceOutput {
                steps: IndexMap::new(),
                halt: Some((sequence.places[0].id, error.into())),
                route: Route::Started,
            })
    }

    fn run_in_new_shell(&self, sequence: &Sequence) -> Result<SequenceOutput> {
        let scratch = sequence.needs_folder().then(Scratch::new).transpose()?;
        let folder = scratch.as_ref().map(Scratch::path);
        let paths = Paths {
            test: self.path,
            copy: self.file_for(&sequence.producer)?,
            scratch: folder.unwrap_or(Path::new("")),
        };
        let mut shell = Shell::new(self, paths, folder);
        let mut steps = IndexMap::new();
        let mut halt = None;
        for (step, place) in sequence.producer.steps.iter().zip(&sequence.places) {
            let output = match shell.step(step) {
                Ok(Some(output)) => with_file_check_input(output, place, &shell),
                Ok(None) => continue,
                Err(halt) => Err(halt),
            };
            match output {
                Ok(output) => drop(steps.insert(place.id, output)),
                Err(cause) => {
                    halt = Some((place.id, cause));
                    break;
                }
            }
        }
        Ok(SequenceOutput {
            steps,
            halt,
            route: shell.route,
        })
    }
}

/// Keeps what the step's FileCheck would read, which may be a file, and no other output.
fn with_file_check_input(
    output: StepOutput,
    place: &StepPlace,
    shell: &Shell,
) -> std::result::Result<StepOutput, Halt> {
    let bytes = match place.file_check.map(|check| &check.producer.file) {
        Some(Some(file)) => shell.with_shown_paths(shell.read(file)?.into()),
        Some(None) => shell.with_shown_paths(output.bytes),
        None => Default::default(),
    };
    Ok(StepOutput { bytes, ..output })
}
