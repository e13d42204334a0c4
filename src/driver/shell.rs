//! Runs pipelines as lit's shell would.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::built_ins;
use super::cache::Input;
use super::execute::{Executor, Remark};
use super::failure::Failure;
use super::paths::Paths;
use super::process::{Ending, Environment, Finished, Invocation, Route};
use super::verify;
use crate::lit::shell::{Command, EnvChanges, Expect, Sink, When};
use crate::lit::substitute::{self, SCRATCH, TEST};
use crate::plan::flow::{Step, is_file_check};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::support::limits;

const NULL_DEVICE: &str = "/dev/null";

/// How a pipeline ended.
enum Piped {
    Output(Vec<u8>),
    Failed(Failure),
}

/// Why steps did not run to their end.
#[derive(Clone)]
pub enum Halt {
    /// A command on this RUN line did not end as the line expects.
    Failed(LineId, Failure),
    /// A program or a file is missing, which lit may be able to find.
    CannotRun(Diagnostic),
}

/// What the steps so far have left behind, apart from files.
#[derive(Clone)]
pub(super) struct State {
    /// `None` while the commands need no folder of their own.
    folder: Option<PathBuf>,
    exported: Environment,
    has_failed: bool,
    pub remarks: Vec<Remark>,
    /// The slowest route that any command took.
    pub route: Route,
}

impl State {
    pub fn new(folder: Option<&Path>) -> Self {
        State {
            folder: folder.map(Path::to_owned),
            exported: Environment::default(),
            has_failed: false,
            remarks: Vec::new(),
            route: Route::Cached,
        }
    }
}

pub(super) struct Shell<'a> {
    pub executor: &'a Executor<'a>,
    pub paths: Paths<'a>,
    pub state: State,
}

/// Like lit, gives a program on Windows something that it can open in the place of `/dev/null`.
fn with_null_device(word: &str) -> Cow<'_, str> {
    if cfg!(windows) {
        word.replace(NULL_DEVICE, "NUL").into()
    } else {
        word.into()
    }
}

fn file_error(action: &str, word: &str, error: io::Error) -> Diagnostic {
    Diagnostic::error(format!(
        "cannot {action} {}: {error}",
        substitute::display(word)
    ))
    .help("check the RUN lines that make this file, and the free space in TMPDIR")
}

fn read_within_limit(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(limits::OUTPUT_BYTES as u64)
        .read_to_end(&mut bytes)?;
    if bytes.len() == limits::OUTPUT_BYTES {
        let limit = limits::OUTPUT_BYTES / limits::MIB;
        return Err(io::Error::other(format!(
            "it is larger than the limit of {limit} MiB"
        )));
    }
    Ok(bytes)
}

fn write_file(path: &Path, bytes: &[u8], append: bool) -> io::Result<()> {
    let mut options = std::fs::File::options();
    options
        .create(true)
        .write(true)
        .append(append)
        .truncate(!append);
    options.open(path)?.write_all(bytes)
}

fn is_as_expected(expect: Expect, ending: Ending) -> bool {
    match expect {
        Expect::Success => ending == Ending::Code(0),
        Expect::Failure => matches!(ending, Ending::Code(code) if code != 0),
        Expect::Crash => matches!(ending, Ending::Crashed(_)),
    }
}

impl Shell<'_> {
    fn current_folder(&self) -> &Path {
        self.state.folder.as_deref().unwrap_or(self.paths.scratch)
    }

    pub fn resolve(&self, word: &str) -> PathBuf {
        self.current_folder().join(self.paths.fill(word))
    }

    pub fn read(&self, word: &str) -> Result<Vec<u8>> {
        if word == NULL_DEVICE {
            return Ok(Vec::new());
        }
        read_within_limit(&self.resolve(word)).map_err(|error| file_error("read", word, error))
    }

    /// Sends a stream to its sink, and returns what the next command gets of it.
    fn deliver(&self, sink: &Sink, bytes: Vec<u8>) -> Result<Vec<u8>> {
        match sink {
            Sink::Pipe => return Ok(bytes),
            Sink::File { path, append } if path != NULL_DEVICE => {
                let written = write_file(&self.resolve(path), &bytes, *append);
                written.map_err(|error| file_error("write", path, error))?;
            }
            Sink::File { .. } | Sink::Log => {}
        }
        Ok(Vec::new())
    }

    /// A glob that matches nothing stays as it is, as under lit.
    fn arguments(&self, command: &Command) -> Result<Vec<OsString>> {
        let mut args = Vec::with_capacity(command.args.len());
        for word in &command.args {
            let mut matches = Vec::new();
            if word.is_glob {
                matches = self.paths.glob(&word.text, self.current_folder());
            }
            if matches.is_empty() {
                let text = with_null_device(&word.text);
                args.push(self.paths.fill_late(&text, self.current_folder())?);
            }
            args.append(&mut matches);
        }
        Ok(args)
    }

    fn start(&self, command: &Command, stdin: &Input) -> Result<Finished> {
        let args = self.arguments(command)?;
        // Without a folder of its own, a relative path would be one of ours.
        let is_placed =
            self.state.folder.is_some() || args.iter().all(|arg| Path::new(arg).is_absolute());
        if is_placed
            && !command.merges_stderr()
            && let Some(finished) = built_ins::run(&command.program, &args, self.current_folder())
        {
            return Ok(finished);
        }
        let is_path = command.program.contains(['/', '\\']) || command.program.contains(SCRATCH);
        let program = if is_path {
            self.resolve(&command.program)
        } else {
            self.executor.program(command)?
        };
        let mentions: Vec<&str> = command
            .arg_texts()
            .filter(|word| word.contains(TEST))
            .collect();
        let opens_test = mentions == [TEST] && stdin.bytes().is_empty();
        let mut env = self.state.exported.clone();
        if is_file_check(command) {
            env.variables
                .splice(..0, verify::without_users_options().variables);
        }
        let invocation = Invocation {
            program: &program,
            args,
            input_file: opens_test.then_some((self.paths.copy, self.executor.bytes)),
            test_folder: self.paths.copy.parent(),
            env: self.paths.environment(env, &command.env),
            folder: self.state.folder.as_deref(),
            stdin,
            merges_stderr: command.merges_stderr(),
        };
        self.executor.driver.run(&invocation).map_err(|error| {
            Diagnostic::error(format!("cannot start {}: {error}", program.display()))
                .help("check that it is a program for this machine")
        })
    }

    /// Without a folder, nothing can change between two runs of a command, so one will do.
    fn start_once(&self, command: &Command, piped: &[u8]) -> Result<Finished> {
        let start = || {
            let finished = match command.stdin.as_deref() {
                Some(TEST) => self.start(command, self.executor.bytes)?,
                Some(file) => self.start(command, &Input::new(&self.read(file)?))?,
                None => self.start(command, &Input::new(piped))?,
            };
            self.executor.shared.admit(finished)
        };
        if self.state.folder.is_some() {
            return start();
        }
        self.executor.shared.finished(command, piped, start)
    }

    /// Runs `cd`, `export` or `:`, and says whether the command was one of them.
    fn run_built_in(&mut self, command: &Command) -> bool {
        match command.program.as_str() {
            "cd" => {
                self.state.folder = Some(self.resolve(command.arg_texts().next().unwrap_or(".")))
            }
            "export" => {
                let mut changes = EnvChanges::default();
                changes.export(command);
                self.state.exported = self
                    .paths
                    .environment(self.state.exported.clone(), &changes);
            }
            ":" => {}
            _ => return false,
        }
        true
    }

    /// Commands run one after another, so that each can be cached on its own.
    fn pipeline(&mut self, step: &Step, line: LineId) -> Result<Piped> {
        let mut piped = Vec::new();
        for command in &step.commands {
            if self.run_built_in(command) {
                continue;
            }
            let finished = self.start_once(command, &piped)?;
            if finished.route != Route::Cached && self.state.route != Route::Started {
                self.state.route = finished.route;
            }
            let has_failed = !is_as_expected(command.expect, finished.exit);
            let failure =
                has_failed.then(|| Failure::new(command, &finished, self.executor.driver.timeout));
            piped = self.deliver(&command.stdout, finished.stdout)?;
            if command.stderr == Sink::Log && command.expect == Expect::Success && !has_failed {
                let program = substitute::display(&command.program);
                self.state.remarks.push(Remark {
                    program,
                    line,
                    text: finished.stderr,
                });
            } else if !command.merges_stderr() {
                piped.extend(self.deliver(&command.stderr, finished.stderr)?);
            }
            if let Some(failure) = failure {
                return Ok(Piped::Failed(failure));
            }
        }
        Ok(Piped::Output(piped))
    }

    /// Runs a step as `;`, `&&` and `||` say. `None` if it is skipped, or fails where it may.
    pub fn step(
        &mut self,
        step: &Step,
        line: LineId,
    ) -> std::result::Result<Option<Vec<u8>>, Halt> {
        let skipped = if self.state.has_failed {
            When::AfterSuccess
        } else {
            When::AfterFailure
        };
        if step.when == skipped {
            return Ok(None);
        }
        let piped = self.pipeline(step, line);
        self.state.has_failed = !matches!(piped, Ok(Piped::Output(_)));
        match piped {
            Ok(Piped::Output(output)) => Ok(Some(output)),
            Ok(Piped::Failed(failure)) if step.may_fail && !failure.hit_limit() => Ok(None),
            Ok(Piped::Failed(failure)) => Err(Halt::Failed(line, failure)),
            Err(error) => Err(Halt::CannotRun(error.at(line))),
        }
    }

    /// Gives the output of the last step that has any.
    pub fn steps(
        &mut self,
        steps: &[Step],
        lines: &[LineId],
    ) -> std::result::Result<Vec<u8>, Halt> {
        let mut last_output = Vec::new();
        for (step, &line) in steps.iter().zip(lines) {
            last_output = self.step(step, line)?.unwrap_or(last_output);
        }
        Ok(last_output)
    }
}
