//! Runs the real FileCheck on a test's text, against output that is already in hand.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use regex::{Regex, regex};

use super::cache::{Input, Record};
use super::cleanup::Scratch;
use super::execute::Executor;
use super::failure;
use super::paths::Paths;
use super::process::{Ending, Finished, Invocation};
use crate::plan::file_check::FileCheck;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines};
use crate::support::memo::Memo;

const SHOWN_LINES: usize = 9;
/// After it has reported an error, FileCheck looks for a similar line, in time that grows with the
/// square of the check's length. For a check beyond this length, that can take minutes.
const LONG_CHECK_BYTES: usize = 300;
const TIME_FOR_A_SIMILAR_LINE: Duration = Duration::from_secs(1);

/// FileCheck, ready to judge one text of a test.
pub struct Checker<'a> {
    executor: &'a Executor<'a>,
    program: PathBuf,
    has_long_lines: bool,
    /// The check files that have been written, by the test's lines that they hold.
    check_files: Memo<Lines, Result<Arc<Scratch>>>,
}

/// What FileCheck's messages call the check file.
const CHECK_FILE: &str = "checks";

/// The RUN line's arguments, less those that choose FileCheck's input or what it prints.
fn arguments(file_check: &FileCheck, paths: &Paths) -> Vec<OsString> {
    let mut args: Vec<OsString> = Vec::new();
    let mut words = file_check.command.arg_texts().enumerate().peekable();
    while let Some((index, word)) = words.next() {
        if file_check
            .check_file
            .is_some_and(|file| file.argument == index)
        {
            args.push(CHECK_FILE.into());
            continue;
        }
        let is_one_of = |pattern: &Regex| pattern.is_match(word);
        let next = words.peek().map_or("", |&(_, next)| next);
        // FileCheck must still see, and reject, a value that it does not know.
        let is_dump_choice = regex!(r"^(always|fail|never)$").is_match(next);
        if is_one_of(regex!(r"^--?input-file$"))
            || (is_one_of(regex!(r"^--?dump-input$")) && is_dump_choice)
        {
            words.next();
        } else if !is_one_of(regex!(
            r"^--?(vv?|input-file=.*|dump-input=(always|fail|never))$"
        )) {
            args.push(
                paths
                    .fill_late(word, paths.scratch)
                    .unwrap_or_else(|_| paths.fill(word)),
            );
        }
    }
    args.push("--dump-input=never".into());
    args
}

impl<'a> Checker<'a> {
    /// `None` if there is no FileCheck.
    pub fn new(executor: &'a Executor<'a>) -> Option<Self> {
        let mut lines = executor.text.input.bytes().lines();
        Some(Checker {
            executor,
            program: executor.toolchain.find("FileCheck")?,
            has_long_lines: lines.any(|line| line.len() > LONG_CHECK_BYTES),
            check_files: Memo::default(),
        })
    }

    /// A folder with these lines of the test as its check file. `@LINE` counts from their start.
    fn folder_with(&self, lines: Lines) -> Result<Arc<Scratch>> {
        self.check_files.get(&lines, || {
            let all = self.executor.text.input.bytes().lines_with_terminator();
            let text = bstr::concat(all.skip(lines.start.index()).take(lines.len()));
            let folder = Scratch::new()?;
            folder.write(CHECK_FILE, &text)?;
            Ok(Arc::new(folder))
        })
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

    /// Runs the RUN line's own FileCheck command. `None` if it passes, which is remembered.
    fn failure(&self, file_check: &FileCheck, output: &[u8]) -> Result<Option<Finished>> {
        let (executor, paths) = (self.executor, self.executor.shown_paths());
        let (lines, input) = (file_check.check_lines(), Input::new(output));
        let mut invocation = Invocation {
            env: paths.environment(executor.environment(), &file_check.command.env),
            ..Invocation::new(&self.program, arguments(file_check, &paths), &input)
        };
        let checks = format!("{} {lines:?}", executor.text.input.hash());
        let cache = executor.driver.cache.as_ref();
        let earlier_pass = cache.and_then(|cache| cache.pass_of_file_check(&invocation, &checks));
        if earlier_pass.as_ref().and_then(Record::load).is_some() {
            return Ok(None);
        }
        let folder = self.folder_with(lines)?;
        invocation.folder = Some(folder.path());
        let finished = self.run_to_verdict(&invocation).map_err(|error| {
            Diagnostic::error(format!("cannot start {}: {error}", self.program.display()))
                .help("repair FileCheck, or pass --no-verify")
        })?;
        if !finished.is_success() {
            return Ok(Some(finished));
        }
        earlier_pass.inspect(|record| record.store(&[]));
        Ok(None)
    }

    /// FileCheck's complaint, if it has one. `shown` is the test's path for the user.
    pub fn verify(
        &self,
        file_check: &FileCheck,
        output: &[u8],
        shown: &Path,
    ) -> Result<Option<Diagnostic>> {
        let Some(finished) = self.failure(file_check, output)? else {
            return Ok(None);
        };
        let location = regex!(r"^checks:([0-9]+)");
        let in_test = |found: &regex::Captures| {
            file_check.check_lines().start.index() + found[1].parse().unwrap_or(1)
        };
        let said: Vec<_> = finished
            .stderr
            .lines()
            .take(SHOWN_LINES)
            .map(failure::excerpt)
            .collect();
        let number = said
            .iter()
            .find_map(|line| Some(in_test(&location.captures(line)?)));
        let relocate = |found: &regex::Captures| format!("{}:{}", shown.display(), in_test(found));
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
