//! Runs a producer as lit's shell would, in a scratch folder of its own.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Driver;
use super::cache::Input;
use super::cleanup::Scratch;
use super::failure::Failure;
use super::process::{Ending, Environment, Finished, Invocation, Route};
use super::tools::Toolchain;
use crate::lit::shell::{Command, EnvChanges, Expect, Sink, When};
use crate::lit::substitute::{self, SCRATCH, TEST, TEST_DIR, TEST_NAME};
use crate::plan::flow::{Step, mentions_scratch};
use crate::plan::planner::ManagedRun;
use crate::support::diagnostic::{Diagnostic, Result, shell_word};
use crate::support::limits;

/// What the commands of one test share.
pub struct Executor<'a> {
    pub driver: &'a Driver,
    pub toolchain: &'a Toolchain,
    /// The test's absolute path.
    pub path: &'a Path,
    pub bytes: &'a Input<'a>,
    /// Whether the file at `path` holds `bytes`. If not, commands get a copy.
    pub is_on_disk: bool,
    pub is_llc: &'a (dyn Fn(&str) -> bool + Sync),
}

/// The values of lit's path substitutions.
pub struct Paths<'a> {
    pub test: &'a Path,
    /// The file for `%s`.
    pub copy: &'a Path,
    pub scratch: &'a Path,
}

impl Paths<'_> {
    pub fn fill(&self, word: &str) -> OsString {
        let mut filled = OsString::new();
        for c in word.chars() {
            match &*c.encode_utf8(&mut [0; 4]) {
                TEST => filled.push(self.copy),
                TEST_DIR => filled.push(self.test.parent().unwrap_or(self.test)),
                TEST_NAME => filled.push(self.test.file_name().unwrap_or_default()),
                SCRATCH => filled.push(self.scratch),
                text => filled.push(text),
            }
        }
        filled
    }

    pub fn apply(&self, changes: &EnvChanges, env: &mut Environment) {
        if changes.clear {
            *env = Environment {
                clear: true,
                variables: Vec::new(),
            };
        }
        let fill = |(name, value): &(String, Option<String>)| {
            (name.clone(), value.as_ref().map(|text| self.fill(text)))
        };
        env.variables.extend(changes.variables.iter().map(fill));
    }
}

/// The state of lit's shell while it runs one producer.
struct Shell<'a> {
    executor: &'a Executor<'a>,
    paths: Paths<'a>,
    folder: Option<PathBuf>,
    exported: Environment,
    /// The slowest route that any command took.
    route: Route,
}

fn file_error(action: &str, word: &str, error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!(
        "cannot {action} {}: {error}",
        substitute::display(word)
    ))
    .help("check the RUN lines that make this file, and the free space in TMPDIR")
}

impl Shell<'_> {
    fn resolve(&self, word: &str) -> PathBuf {
        self.folder
            .as_deref()
            .unwrap_or(self.paths.scratch)
            .join(self.paths.fill(word))
    }

    fn read(&self, word: &str) -> Result<Vec<u8>> {
        let attempt = || {
            let mut bytes = Vec::new();
            let file = std::fs::File::open(self.resolve(word))?;
            std::io::Read::read_to_end(
                &mut std::io::Read::take(file, limits::OUTPUT_BYTES as u64),
                &mut bytes,
            )?;
            let too_large = || {
                std::io::Error::other(format!(
                    "it passes the limit of {} MiB",
                    limits::OUTPUT_BYTES / limits::MIB
                ))
            };
            if bytes.len() < limits::OUTPUT_BYTES {
                Ok(bytes)
            } else {
                Err(too_large())
            }
        };
        if word == "/dev/null" {
            Ok(Vec::new())
        } else {
            attempt().map_err(|error| file_error("read", word, error))
        }
    }

    /// Sends a stream to its sink, and returns what the next command gets of it.
    fn deliver(&self, sink: &Sink, bytes: &mut Vec<u8>) -> Result<Vec<u8>> {
        match sink {
            Sink::Pipe => return Ok(std::mem::take(bytes)),
            Sink::File { path, append } if path != "/dev/null" => {
                let mut options = std::fs::File::options();
                let file = options
                    .create(true)
                    .write(true)
                    .append(*append)
                    .truncate(!append)
                    .open(self.resolve(path));
                file.and_then(|mut file| file.write_all(bytes))
                    .map_err(|error| file_error("write", path, error))?;
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    fn arguments(&self, command: &Command) -> Vec<OsString> {
        let mut args = Vec::with_capacity(command.args.len());
        for word in &command.args {
            let count = args.len();
            if word.is_glob {
                let folder = self.folder.as_deref().unwrap_or(self.paths.scratch);
                let escape =
                    |path: &Path| PathBuf::from(glob::Pattern::escape(&path.to_string_lossy()));
                let [test, copy, scratch] =
                    [self.paths.test, self.paths.copy, self.paths.scratch].map(escape);
                let pattern = escape(folder).join(
                    Paths {
                        test: &test,
                        copy: &copy,
                        scratch: &scratch,
                    }
                    .fill(&word.text),
                );
                args.extend(
                    glob::glob(&pattern.to_string_lossy())
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(OsString::from),
                );
            }
            if args.len() == count {
                args.push(self.paths.fill(&word.text));
            }
        }
        args
    }

    fn start(&self, command: &Command, stdin: &Input) -> Result<Finished> {
        let program =
            match command.program.contains(['/', '\\']) || command.program.contains(SCRATCH) {
                true => self.resolve(&command.program),
                false => self.executor.program(command)?,
            };
        let mut env = self.exported.clone();
        self.paths.apply(&command.env, &mut env);
        let (args, folder) = (self.arguments(command), self.folder.as_deref());
        let merges_stderr = command.stderr == command.stdout;
        self.executor
            .driver
            .run(&Invocation {
                program: &program,
                args,
                env,
                folder,
                stdin,
                merges_stderr,
            })
            .map_err(|error| {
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
                changes.take_from(&mut command.args.iter().cloned().peekable());
                self.paths.apply(&changes, &mut self.exported);
            }
            name => return name == ":",
        }
        true
    }

    /// Commands run one after another, so that each can be cached on its own.
    fn pipeline(&mut self, step: &Step) -> Result<std::result::Result<Vec<u8>, Failure>> {
        let mut piped = Vec::new();
        for command in &step.commands {
            if self.run_built_in(command) {
                continue;
            }
            let mut finished = match command.stdin.as_deref() {
                Some(TEST) => self.start(command, self.executor.bytes)?,
                Some(file) => self.start(command, &Input::new(&self.read(file)?))?,
                None => self.start(command, &Input::new(&piped))?,
            };
            if finished.route != Route::Cached && self.route != Route::Started {
                self.route = finished.route;
            }
            let is_expected = match (command.expect, finished.exit) {
                (Expect::Success, Ending::Code(code)) => code == 0,
                (Expect::Failure, Ending::Code(code)) => code != 0,
                (expect, exit) => expect == Expect::Crash && matches!(exit, Ending::Crashed(_)),
            };
            let failure = (!is_expected).then(|| Failure::new(command, &finished));
            piped = self.deliver(&command.stdout, &mut finished.stdout)?;
            if command.stderr != command.stdout {
                piped.extend(self.deliver(&command.stderr, &mut finished.stderr)?);
            }
            if let Some(failure) = failure {
                return Ok(Err(failure));
            }
        }
        Ok(Ok(piped))
    }
}

/// What FileCheck would read.
pub struct Produced {
    pub bytes: Vec<u8>,
    pub route: Route,
}

impl Executor<'_> {
    fn program(&self, command: &Command) -> Result<PathBuf> {
        self.toolchain
            .program(&command.program, (self.is_llc)(&command.program))
    }

    pub fn produce(&self, run: &ManagedRun) -> Result<Produced> {
        let producer = &run.producer;
        let writes = |command: &Command| command.redirected_to().any(|path| path != "/dev/null");
        let needs_scratch = producer.steps.len() > 1
            || producer.file.is_some()
            || producer
                .commands()
                .any(|command| mentions_scratch(command) || writes(command));
        let scratch = needs_scratch.then(Scratch::new).transpose()?;
        let names_test = producer
            .commands()
            .flat_map(Command::arg_texts)
            .any(|word| word.contains(TEST));
        let copy_folder = (names_test && !self.is_on_disk)
            .then(Scratch::new)
            .transpose()?;
        let name = self.path.file_name().unwrap_or_default();
        let copy = copy_folder
            .as_ref()
            .map(|folder| folder.write(name, self.bytes.bytes()))
            .transpose()?;
        let folder = scratch.as_ref().map(Scratch::path);
        let paths = Paths {
            test: self.path,
            copy: copy.as_deref().unwrap_or(self.path),
            scratch: folder.unwrap_or(Path::new("")),
        };
        let folder = folder.map(Path::to_owned);
        let mut shell = Shell {
            executor: self,
            paths,
            folder,
            exported: Environment::default(),
            route: Route::Cached,
        };

        let (mut bytes, mut has_failed) = (Vec::new(), false);
        for (step, &number) in producer.steps.iter().zip(&run.step_numbers) {
            if step.when
                == if has_failed {
                    When::AfterSuccess
                } else {
                    When::AfterFailure
                }
            {
                continue;
            }
            match shell.pipeline(step).map_err(|error| error.at(number))? {
                Ok(output) => (bytes, has_failed) = (output, false),
                Err(failure) if step.may_fail && !failure.hit_limit() => has_failed = true,
                Err(failure) => return Err(failure.explain(self, run).at(number)),
            }
        }
        if let Some(file) = &producer.file {
            bytes = shell
                .read(file)
                .map_err(|error| error.at(run.file_check.number))?;
        }
        Ok(Produced {
            bytes,
            route: shell.route,
        })
    }

    fn spell_command(&self, command: &Command) -> String {
        let paths = Paths {
            test: self.path,
            copy: self.path,
            scratch: Path::new("."),
        };
        let word = |text: &str| shell_word(&paths.fill(text).to_string_lossy());
        let mut words: Vec<String> = Vec::new();
        if command.env != EnvChanges::default() {
            words.extend(
                ["env".to_owned()]
                    .into_iter()
                    .chain(command.env.clear.then(|| "-i".to_owned())),
            );
            words.extend(
                command
                    .env
                    .variables
                    .iter()
                    .map(|(name, value)| match value {
                        Some(value) => word(&format!("{name}={value}")),
                        None => format!("-u {}", word(name)),
                    }),
            );
        }
        words.extend((command.expect != Expect::Success).then(|| "not".to_owned()));
        words.push(self.program(command).map_or_else(
            |_| word(&command.program),
            |path| shell_word(&path.to_string_lossy()),
        ));
        words.extend(command.arg_texts().map(word));
        words.extend(
            command
                .stdin
                .as_deref()
                .map(|path| format!("< {}", word(path))),
        );
        let redirect = |descriptor: &str, sink: &Sink| match sink {
            Sink::File { path, append } => Some(format!(
                "{descriptor}>{} {}",
                if *append { ">" } else { "" },
                word(path)
            )),
            Sink::Pipe if descriptor == "2" => Some("2>&1".to_owned()),
            _ => None,
        };
        match command.stderr == command.stdout {
            true => words.extend(
                redirect("", &command.stdout)
                    .into_iter()
                    .chain(["2>&1".to_owned()]),
            ),
            false => words.extend(
                redirect("2", &command.stderr)
                    .into_iter()
                    .chain(redirect("", &command.stdout)),
            ),
        }
        words.join(" ")
    }

    /// The producer as a shell command, with its temporary files in the current folder.
    pub fn spell(&self, run: &ManagedRun) -> String {
        let mut text = String::new();
        for step in run
            .producer
            .steps
            .iter()
            .filter(|step| !step.commands.is_empty())
        {
            if !text.is_empty() {
                text.push_str(if step.when == When::AfterFailure {
                    " || "
                } else {
                    " && "
                });
            }
            text.push_str(
                &step
                    .commands
                    .iter()
                    .map(|command| self.spell_command(command))
                    .collect::<Vec<_>>()
                    .join(" | "),
            );
        }
        text
    }
}
