//! Runs pipelines as lit's shell would.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::built_ins;
use super::cache::Input;
use super::cleanup::{self, Scratch};
use super::execute::Executor;
use super::failure::{Failure, is_ignored_request};
use super::paths::Paths;
use super::process::{Ending, Environment, Finished, Invocation, Route};
use crate::lit::shell::{Command, EnvChanges, Expect, Sink, When};
use crate::lit::substitute::{self, SCRATCH, TEST};
use crate::plan::flow::ShellStep;
use crate::plan::source_tree_writes::writes_beside_input;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::limits;

const NULL_DEVICE: &str = "/dev/null";

/// What a pipeline printed.
#[derive(Clone, Default)]
pub struct StepOutput {
    pub bytes: Arc<[u8]>,
    pub messages: Vec<ToolMessage>,
}

/// What a command that succeeded printed to standard error, where the RUN line lets that go.
#[derive(Clone)]
pub struct ToolMessage {
    pub program: String,
    pub text: Vec<u8>,
}

/// Why steps did not run to their end.
#[derive(Clone)]
pub enum Halt {
    /// A command did not end as its RUN line expects.
    Failed(Failure),
    /// A program or a file is missing, which lit may be able to find.
    CannotRun(Diagnostic),
}

pub(super) struct Shell<'a> {
    executor: &'a Executor<'a>,
    paths: Paths<'a>,
    /// `None` while the commands need no folder of their own.
    folder: Option<PathBuf>,
    exported: Environment,
    has_failed: bool,
    /// The slowest route that any command took.
    pub route: Route,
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

impl<'a> Shell<'a> {
    pub fn new(executor: &'a Executor<'a>, paths: Paths<'a>, folder: Option<&Path>) -> Self {
        Shell {
            executor,
            paths,
            folder: folder.map(Path::to_owned),
            exported: executor.environment(),
            has_failed: false,
            route: Route::Cached,
        }
    }

    fn current_folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or(self.paths.scratch)
    }

    fn resolve(&self, word: &str) -> PathBuf {
        self.current_folder().join(self.paths.fill(word))
    }

    pub fn read(&self, word: &str) -> Result<Vec<u8>> {
        if word == NULL_DEVICE {
            return Ok(Vec::new());
        }
        read_within_limit(&self.resolve(word)).map_err(|error| file_error("read", word, error))
    }

    /// Respells the temporary paths in an output as in [`Executor::shown_paths`].
    pub fn with_shown_paths(&self, mut output: Arc<[u8]>) -> Arc<[u8]> {
        let shown = self.executor.shown_paths();
        for paths in [
            [self.paths.copy, shown.copy],
            [self.paths.scratch, shown.scratch],
        ] {
            let [real, shown] = paths.map(|path| path.as_os_str().as_encoded_bytes());
            if !real.is_empty() && real != shown && output.contains_str(real) {
                output = output.replace(real, shown).into();
            }
        }
        output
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

    /// llc without `-o` writes beside its input, so it gets a copy of what is in the source tree.
    fn copy_inputs(&self, command: &Command, args: &mut [OsString]) -> Result<Option<Scratch>> {
        if !self.executor.llc_names.contains(&command.program) || !writes_beside_input(command) {
            return Ok(None);
        }
        let folder = Scratch::new()?;
        let source_folder = self.paths.test.parent().unwrap_or(self.paths.test);
        for arg in args {
            let input = Path::new(arg);
            if input.starts_with(source_folder) && input.is_file() {
                let copy = folder.path().join(input.file_name().unwrap_or_default());
                std::fs::copy(input, &copy).map_err(cleanup::scratch_error)?;
                *arg = copy.into();
            }
        }
        Ok(Some(folder))
    }

    fn start(&self, command: &Command, stdin: &Input) -> Result<Finished> {
        let mut args = self.arguments(command)?;
        let _copies = self.copy_inputs(command, &mut args)?;
        // Without a folder of its own, a relative path would be one of ours.
        let is_placed =
            self.folder.is_some() || args.iter().all(|arg| Path::new(arg).is_absolute());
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
        let mut env = self.exported.clone();
        if command.expect == Expect::Crash {
            // As `not --crash` does. The symbolizer would take longer than llc.
            let names = ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"];
            env.variables
                .extend(names.map(|name| (name.to_owned(), Some("1".into()))));
        }
        let invocation = Invocation {
            program: &program,
            args,
            input_file: opens_test.then_some((self.paths.copy, self.executor.text.input)),
            test_folder: self.paths.copy.parent(),
            env: self.paths.environment(env, &command.env),
            folder: self.folder.as_deref(),
            stdin,
            merges_stderr: command.merges_stderr(),
            is_stderr_checked: command.stderr != Sink::Log,
        };
        self.executor.driver.run(&invocation).map_err(|error| {
            Diagnostic::error(format!("cannot start {}: {error}", program.display()))
                .help("check that it is a program for this machine")
        })
    }

    /// Without a folder, nothing can change between two runs of a command, so one will do.
    fn start_once(&self, command: &Command, piped: &[u8]) -> Result<Finished> {
        let file = command.stdin.as_deref().filter(|&file| file != TEST);
        let content = file.map(|file| self.read(file)).transpose()?;
        let stdin = match command.stdin.as_deref() {
            Some(TEST) => self.executor.text.input,
            _ => &Input::new(content.as_deref().unwrap_or(piped)),
        };
        let results = self.executor.results;
        let start = || results.admit(self.start(command, stdin)?);
        if self.folder.is_some() {
            return start();
        }
        results.get(self.executor, command, stdin, start)
    }

    /// Runs `cd`, `export` or `:`, and says whether the command was one of them.
    fn run_built_in(&mut self, command: &Command) -> bool {
        match command.program.as_str() {
            "cd" => self.folder = Some(self.resolve(command.arg_texts().next().unwrap_or("."))),
            "export" => {
                let mut changes = EnvChanges::default();
                changes.export(command);
                self.exported = self.paths.environment(self.exported.clone(), &changes);
            }
            ":" => {}
            _ => return false,
        }
        true
    }

    /// Commands run one after another, so that each can be cached on its own.
    fn pipeline(&mut self, step: &ShellStep) -> std::result::Result<StepOutput, Halt> {
        let mut piped = Vec::new();
        let mut messages = Vec::new();
        for command in &step.commands {
            if self.run_built_in(command) {
                continue;
            }
            let finished = self.start_once(command, &piped)?;
            if finished.route != Route::Cached && self.route != Route::Started {
                self.route = finished.route;
            }
            let has_failed = !is_as_expected(command.expect, finished.exit);
            let failure =
                has_failed.then(|| Failure::new(command, &finished, self.executor.driver.timeout));
            piped = self.deliver(&command.stdout, finished.stdout)?;
            if command.stderr == Sink::Log && command.expect == Expect::Success && !has_failed {
                messages.push(ToolMessage {
                    program: substitute::display(&command.program),
                    text: finished.stderr,
                });
            } else if !command.merges_stderr() {
                messages.extend(discarded_requests(command, &finished.stderr));
                piped.extend(self.deliver(&command.stderr, finished.stderr)?);
            }
            if let Some(failure) = failure {
                return Err(Halt::Failed(failure));
            }
        }
        Ok(StepOutput {
            bytes: piped.into(),
            messages,
        })
    }

    /// Runs a step as `;`, `&&` and `||` say. `None` if it is skipped, or fails where it may.
    pub fn step(&mut self, step: &ShellStep) -> std::result::Result<Option<StepOutput>, Halt> {
        let skipped = if self.has_failed {
            When::AfterSuccess
        } else {
            When::AfterFailure
        };
        if step.when == skipped {
            return Ok(None);
        }
        let output = self.pipeline(step);
        self.has_failed = output.is_err();
        match output {
            Err(Halt::Failed(failure)) if step.may_fail && !failure.hit_limit() => Ok(None),
            output => output.map(Some),
        }
    }
}

/// What llc says that it ignores matters even if the RUN line throws the message away.
fn discarded_requests(command: &Command, stderr: &[u8]) -> Option<ToolMessage> {
    let is_discarded = matches!(&command.stderr, Sink::File { path, .. } if path == NULL_DEVICE);
    let lines = stderr.lines_with_terminator().filter(|_| is_discarded);
    let text = bstr::concat(lines.filter(|line| is_ignored_request(&line.to_str_lossy())));
    (!text.is_empty()).then(|| ToolMessage {
        program: substitute::display(&command.program),
        text,
    })
}

impl From<Diagnostic> for Halt {
    fn from(error: Diagnostic) -> Self {
        Halt::CannotRun(error)
    }
}
