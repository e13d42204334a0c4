//! Runs a producer as lit's shell would, in a scratch folder of its own.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::Driver;
use super::built_ins;
use super::cache::Input;
use super::cleanup::Scratch;
use super::failure::Failure;
use super::paths::Paths;
use super::process::{Ending, Environment, Finished, Invocation, Route};
use super::tools::Toolchain;
use super::verify;
use crate::lit::shell::{Command, EnvChanges, Expect, Sink, When};
use crate::lit::substitute::{self, SCRATCH, TEST};
use crate::plan::file_check::{FileCheck, LlcNames};
use crate::plan::flow::{Producer, Step, is_file_check, mentions_scratch, written_by};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::support::limits;

const NULL_DEVICE: &str = "/dev/null";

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
}

/// What a command that succeeded printed to standard error, where the RUN line lets that go.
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

/// How a pipeline ended.
pub(super) enum Piped {
    Output(Vec<u8>),
    Failed(Failure),
}

/// The state of lit's shell while it runs one producer.
pub(super) struct Shell<'a> {
    executor: &'a Executor<'a>,
    paths: Paths<'a>,
    /// `None` while the commands need no folder of their own.
    folder: Option<PathBuf>,
    exported: Environment,
    remarks: Vec<Remark>,
    /// The slowest route that any command took.
    route: Route,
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
            "it passes the limit of {limit} MiB"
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
        if is_file_check(command) {
            env.variables
                .splice(..0, verify::without_users_options().variables);
        }
        let invocation = Invocation {
            program: &program,
            args,
            input_file: opens_test.then_some((self.paths.copy, self.executor.bytes)),
            env: self.paths.environment(env, &command.env),
            folder: self.folder.as_deref(),
            stdin,
            merges_stderr: command.merges_stderr(),
        };
        self.executor.driver.run(&invocation).map_err(|error| {
            Diagnostic::error(format!("cannot start {}: {error}", program.display()))
                .help("check that it is a program for this machine")
        })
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
    pub fn pipeline(&mut self, step: &Step, line: LineId) -> Result<Piped> {
        let mut piped = Vec::new();
        for command in &step.commands {
            if self.run_built_in(command) {
                continue;
            }
            let finished = match command.stdin.as_deref() {
                Some(TEST) => self.start(command, self.executor.bytes)?,
                Some(file) => self.start(command, &Input::new(&self.read(file)?))?,
                None => self.start(command, &Input::new(&piped))?,
            };
            if finished.route != Route::Cached && self.route != Route::Started {
                self.route = finished.route;
            }
            let has_failed = !is_as_expected(command.expect, finished.exit);
            let failure =
                has_failed.then(|| Failure::new(command, &finished, self.executor.driver.timeout));
            piped = self.deliver(&command.stdout, finished.stdout)?;
            if command.stderr == Sink::Log && command.expect == Expect::Success && !has_failed {
                let program = substitute::display(&command.program);
                self.remarks.push(Remark {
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

    pub fn into_remarks(self) -> Vec<Remark> {
        self.remarks
    }

    /// Runs the steps as `;`, `&&` and `||` say, and gives FileCheck's input.
    fn run(mut self, file_check: &FileCheck) -> Result<Produced> {
        let mut bytes = Vec::new();
        let mut has_failed = false;
        for (step, &line) in file_check.producer.steps.iter().zip(&file_check.step_lines) {
            let skipped = if has_failed {
                When::AfterSuccess
            } else {
                When::AfterFailure
            };
            if step.when == skipped {
                continue;
            }
            match self.pipeline(step, line).map_err(|error| error.at(line))? {
                Piped::Output(output) => {
                    bytes = output;
                    has_failed = false;
                }
                Piped::Failed(failure) if step.may_fail && !failure.hit_limit() => {
                    has_failed = true
                }
                Piped::Failed(failure) => {
                    return Err(failure.explain(self.executor, file_check).at(line));
                }
            }
        }
        if let Some(file) = &file_check.producer.file {
            bytes = self.read(file).map_err(|error| error.at(file_check.line))?;
        }
        Ok(Produced {
            remarks: self.remarks,
            bytes,
            route: self.route,
        })
    }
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

    /// A copy of the test for the commands that open `%s`, if the file holds other bytes.
    fn copy_for(&self, producer: &Producer) -> Result<Option<(Scratch, PathBuf)>> {
        let mut words = producer.commands().flat_map(Command::arg_texts);
        if self.is_on_disk || !words.any(|word| word.contains(TEST)) {
            return Ok(None);
        }
        // A staged test is mostly the same as its file, whose path is the one that lit will pass.
        if std::fs::read(self.path).is_ok_and(|bytes| bytes == self.bytes.bytes()) {
            return Ok(None);
        }
        let folder = Scratch::new()?;
        let copy = folder.write(
            self.path.file_name().unwrap_or_default(),
            self.bytes.bytes(),
        )?;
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
        self.in_shell(&file_check.producer, |shell| shell.run(file_check))
    }

    /// Gives `work` a fresh shell, with the folder and the copy of the test that these steps need.
    pub(super) fn in_shell<T>(
        &self,
        producer: &Producer,
        work: impl FnOnce(Shell) -> Result<T>,
    ) -> Result<T> {
        let scratch = needs_scratch(producer).then(Scratch::new).transpose()?;
        let folder = scratch.as_ref().map(Scratch::path);
        let copy = self.copy_for(producer)?;
        let shell = Shell {
            executor: self,
            paths: Paths {
                test: self.path,
                copy: copy.as_ref().map_or(self.path, |(_, path)| path),
                scratch: folder.unwrap_or(Path::new("")),
            },
            folder: folder.map(Path::to_owned),
            exported: Environment::default(),
            remarks: Vec::new(),
            route: Route::Cached,
        };
        work(shell)
    }
}
