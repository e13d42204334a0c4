//! Runs the real FileCheck on a test's text, against output that is already in hand.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use regex::regex;

use super::cache::Input;
use super::cleanup::Scratch;
use super::execute::Executor;
use super::failure;
use super::paths::Paths;
use super::process::{Ending, Environment, Finished, Invocation};
use crate::plan::file_check::FileCheck;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;

const SHOWN_LINES: usize = 9;
/// After it has reported an error, FileCheck looks for a similar line, in time that grows with the
/// square of the check's length. For a check beyond this length, that can take minutes.
const LONG_CHECK_BYTES: usize = 300;
const TIME_FOR_A_SIMILAR_LINE: Duration = Duration::from_secs(1);

/// FileCheck, with the text to check written out for it.
pub struct Checker<'a> {
    executor: &'a Executor<'a>,
    program: PathBuf,
    text: &'a [u8],
    scratch: Scratch,
    whole_file: PathBuf,
    has_long_lines: bool,
}

/// The RUN line's arguments, less those that choose FileCheck's input or what it prints.
fn arguments(file_check: &FileCheck, check_file: &Path, paths: &Paths) -> Vec<OsString> {
    let mut args: Vec<OsString> = Vec::new();
    let mut words = file_check.command.arg_texts().enumerate();
    while let Some((index, word)) = words.next() {
        if file_check
            .check_file
            .is_some_and(|file| file.argument == index)
        {
            args.push(check_file.file_name().unwrap_or_default().into());
            continue;
        }
        let option = word
            .trim_start_matches('-')
            .split('=')
            .next()
            .unwrap_or_default();
        match option {
            "input-file" | "dump-input" if !word.contains('=') => drop(words.next()),
            "input-file" | "dump-input" | "v" | "vv" => {}
            _ => args.push(
                paths
                    .fill_late(word, paths.scratch)
                    .unwrap_or_else(|_| paths.fill(word)),
            ),
        }
    }
    args.push("--dump-input=never".into());
    args
}

/// Our environment less `FILECHECK_OPTS`: how one user debugs must not change anyone's checks.
pub fn without_users_options() -> Environment {
    const NAME: &str = "FILECHECK_OPTS";
    let mut env = Environment::default();
    // Only an unchanged environment can use the fork server.
    if std::env::var_os(NAME).is_some() {
        env.variables.push((NAME.to_owned(), None));
    }
    env
}

impl<'a> Checker<'a> {
    /// `None` if there is no FileCheck.
    pub fn new(executor: &'a Executor<'a>, text: &'a [u8]) -> Result<Option<Self>> {
        let Some(program) = executor.toolchain.find("FileCheck") else {
            return Ok(None);
        };
        let scratch = Scratch::new()?;
        let whole_file = scratch.write("checks", text)?;
        Ok(Some(Checker {
            executor,
            program,
            text,
            scratch,
            whole_file,
            has_long_lines: text.lines().any(|line| line.len() > LONG_CHECK_BYTES),
        }))
    }

    /// A part is padded with blank lines, so that FileCheck's line numbers are the test's.
    fn check_file(&self, file_check: &FileCheck) -> Result<PathBuf> {
        let lines = file_check.check_lines();
        if lines.start == LineId::FIRST {
            return Ok(self.whole_file.clone());
        }
        let mut padded = vec![b'\n'; lines.start.index()];
        for line in self
            .text
            .lines_with_terminator()
            .skip(lines.start.index())
            .take(lines.len())
        {
            padded.extend_from_slice(line);
        }
        self.scratch.write(
            format!("{}.checks", file_check.position.step.index()),
            &padded,
        )
    }

    /// Does not wait for FileCheck to end once it has reported an error.
    fn run_to_verdict(&self, invocation: &Invocation) -> std::io::Result<Finished> {
        let driver = self.executor.driver;
        if self.has_long_lines && driver.timeout > TIME_FOR_A_SIMILAR_LINE {
            let finished = driver.run_within(invocation, TIME_FOR_A_SIMILAR_LINE)?;
            if finished.exit != Ending::TimedOut {
                return Ok(finished);
            }
            if finished.stderr.contains_str(": error: ") {
                let exit = Ending::Code(1);
                return Ok(Finished { exit, ..finished });
            }
        }
        driver.run(invocation)
    }

    /// Runs the RUN line's own FileCheck command. Its messages call the check file `checks`.
    pub fn run(&self, file_check: &FileCheck, output: &[u8], extra: &[&str]) -> Result<Finished> {
        let scratch = self.scratch.path();
        let paths = Paths {
            test: self.executor.path,
            copy: &self.whole_file,
            scratch,
        };
        let mut args = arguments(file_check, &self.check_file(file_check)?, &paths);
        args.extend(extra.iter().map(OsString::from));
        let input = Input::new(output);
        let invocation = Invocation {
            folder: Some(scratch),
            env: paths.environment(without_users_options(), &file_check.command.env),
            ..Invocation::new(&self.program, args, &input)
        };
        self.run_to_verdict(&invocation).map_err(|error| {
            Diagnostic::error(format!("cannot start {}: {error}", self.program.display()))
                .help("repair FileCheck, or pass --no-verify")
        })
    }

    /// FileCheck's complaint, if it has one. `shown` is the test's path for the user.
    pub fn verify(
        &self,
        file_check: &FileCheck,
        output: &[u8],
        shown: &Path,
    ) -> Result<Option<Diagnostic>> {
        let finished = self.run(file_check, output, &[])?;
        if finished.is_success() {
            return Ok(None);
        }
        let location = regex!(r"^(?:[0-9]+\.)?checks:([0-9]+)");
        let said: Vec<_> = finished
            .stderr
            .lines()
            .take(SHOWN_LINES)
            .map(failure::excerpt)
            .collect();
        let number = said
            .iter()
            .find_map(|line| location.captures(line)?[1].parse().ok());
        let relocate = |found: &regex::Captures| format!("{}:{}", shown.display(), &found[1]);
        let verdict = match finished.exit {
            Ending::Code(_) => "rejects the new checks".to_owned(),
            ending => failure::describe(ending, self.executor.driver.timeout),
        };
        let run_line = file_check.line.number();
        let help =
            "check the RUN line's FileCheck flags and prefixes, and that it reads one llc's output";
        let error = Diagnostic::error(format!(
            "FileCheck {verdict} for the RUN line at line {run_line}"
        ))
        .at(number.map_or(file_check.line, LineId::from_number))
        .details(said.iter().map(|line| location.replace(line, relocate)))
        .help(help);
        Ok(Some(error))
    }
}
