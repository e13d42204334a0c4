//! Runs the real FileCheck on a test's text, against output that is already in hand.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::cache::Input;
use super::cleanup::Scratch;
use super::execute::{Executor, Paths};
use super::failure;
use super::process::{Ending, Finished, Invocation};
use crate::plan::planner::ManagedRun;
use crate::support::diagnostic::{Diagnostic, Result};
use regex::regex;

const SHOWN_LINES: usize = 9;

/// FileCheck, with the text to check written out for it.
pub struct Checker<'a> {
    executor: &'a Executor<'a>,
    program: PathBuf,
    text: &'a [u8],
    scratch: Scratch,
    whole_file: PathBuf,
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
        }))
    }

    /// A part is padded with blank lines, so that FileCheck's line numbers are the test's.
    fn check_file(&self, run: &ManagedRun) -> Result<PathBuf> {
        let lines = run.check_lines();
        if lines.start == 0 {
            return Ok(self.whole_file.clone());
        }
        let part = self
            .text
            .lines_with_terminator()
            .skip(lines.start)
            .take(lines.len());
        let padded = bstr::concat(std::iter::repeat_n(&b"\n"[..], lines.start).chain(part));
        self.scratch
            .write(format!("{}.checks", run.file_check.position.0), &padded)
    }

    /// Runs the RUN line's own FileCheck command. Its messages call the check file `checks`.
    pub fn run(&self, run: &ManagedRun, output: &[u8], extra: &[&str]) -> Result<Finished> {
        let (command, check_file) = (&run.file_check.command, self.check_file(run)?);
        let paths = Paths {
            test: self.executor.path,
            copy: &self.whole_file,
            scratch: self.scratch.path(),
        };
        let mut args: Vec<OsString> = Vec::new();
        let mut words = command.arg_texts().enumerate();
        while let Some((index, word)) = words.next() {
            match word
                .trim_start_matches('-')
                .split_once('=')
                .map_or(word.trim_start_matches('-'), |(name, _)| name)
            {
                _ if run
                    .file_check
                    .check_file
                    .as_ref()
                    .is_some_and(|(place, _)| *place == index) =>
                {
                    args.push(check_file.file_name().unwrap_or_default().into());
                }
                "input-file" | "dump-input" if !word.contains('=') => drop(words.next()),
                "input-file" | "dump-input" | "v" | "vv" => {}
                _ => args.push(paths.fill(word)),
            }
        }
        args.extend(
            ["--dump-input=never"]
                .iter()
                .chain(extra)
                .map(OsString::from),
        );
        let input = Input::new(output);
        let mut invocation = Invocation::new(&self.program, args, &input);
        invocation.folder = Some(self.scratch.path());
        paths.apply(&command.env, &mut invocation.env);
        self.executor.driver.run(&invocation).map_err(|error| {
            Diagnostic::error(format!("cannot start {}: {error}", self.program.display()))
                .help("repair FileCheck, or pass --no-verify")
        })
    }

    /// FileCheck's complaint, if it has one. `shown` is the test's path for the user.
    pub fn verify(
        &self,
        run: &ManagedRun,
        output: &[u8],
        shown: &Path,
    ) -> Result<Option<Diagnostic>> {
        let finished = self.run(run, output, &[])?;
        if finished.is_success() {
            return Ok(None);
        }
        let location = regex!(r"^(?:[0-9]+\.)?checks:([0-9]+)");
        let lines: Vec<String> = finished
            .stderr
            .lines()
            .take(SHOWN_LINES)
            .map(failure::excerpt)
            .collect();
        let line = lines
            .iter()
            .find_map(|line| location.captures(line)?[1].parse().ok());
        let relocate = |found: &regex::Captures| format!("{}:{}", shown.display(), &found[1]);
        let verdict = match finished.exit {
            Ending::Code(_) => "rejects the new checks".to_owned(),
            exit => failure::describe(exit, self.executor.driver.timeout),
        };
        let error = Diagnostic::error(format!(
            "FileCheck {verdict} for the RUN line at line {}",
            run.file_check.number
        ))
        .at(line.unwrap_or(run.file_check.number))
        .details(lines.iter().map(|line| location.replace(line, relocate)))
        .help(
            "check the RUN line's FileCheck flags and prefixes, and that it reads one llc's output",
        );
        Ok(Some(error))
    }
}
