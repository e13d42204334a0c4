//! The FileChecks of a script: their prefixes, their check file, and whose output they read.

use std::ops::Range;

use super::flow::{Flow, Position, is_file_check, read_by};
use crate::lit::shell::{self, Command, EnvChanges, Expect, Sink, When};
use crate::lit::substitute::{SCRATCH, TEST, TEST_DIR, TEST_NAME};
use crate::lit::{RunLine, Script};
use crate::scrubber::Kind;
use crate::testfile::source::Source;

/// One FileCheck command.
#[derive(Clone)]
pub struct FileCheck {
    /// The index of its RUN line in the script.
    pub run_line: usize,
    /// That line's number, from 1.
    pub number: usize,
    pub position: Position,
    pub command: Command,
    pub prefixes: Vec<String>,
    /// The argument that names the check file, and the lines of the test which that file holds.
    pub check_file: Option<(usize, Range<usize>)>,
    /// The file that it reads instead of a pipe.
    pub input_file: Option<String>,
    /// The llc whose output reaches it.
    pub llc: Option<Position>,
    /// What that output is, if it is code.
    pub prints: Option<Kind>,
    /// Whether the line is `[commands |] llc ARGS | FileCheck ARGS`, which LLVM's scripts manage.
    pub has_plain_shape: bool,
}

impl FileCheck {
    pub fn sees(&self, index: usize) -> bool {
        self.check_file
            .as_ref()
            .is_some_and(|(_, lines)| lines.contains(&index))
    }

    /// Whether a flag is on, by the arguments or by `FILECHECK_OPTS`.
    pub fn has_flag(&self, name: &str) -> bool {
        let variable = self
            .command
            .env
            .variables
            .iter()
            .rfind(|(variable, _)| variable == "FILECHECK_OPTS");
        let options = variable
            .and_then(|(_, value)| value.as_deref())
            .unwrap_or_default();
        shell::is_flag_on(
            options.split_whitespace().chain(self.command.arg_texts()),
            name,
        )
    }

    pub fn lists(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|listed| listed == prefix)
    }
}

/// The parts that `split-file` makes of a test, by name.
pub struct Parts(Vec<(String, Range<usize>)>);

impl Parts {
    pub fn of(source: &Source, script: &Script) -> Self {
        Parts(if script.all_text.contains("split-file") {
            source.split_parts()
        } else {
            Vec::new()
        })
    }

    /// The lines of the part that a path names.
    pub fn named_by(&self, path: &str) -> Option<Range<usize>> {
        let is_named = |name: &str| {
            path.strip_suffix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let part = self
            .0
            .iter()
            .filter(|(name, _)| is_named(name))
            .max_by_key(|(name, _)| name.len());
        part.filter(|_| !path.contains(TEST_DIR))
            .map(|(_, lines)| lines.clone())
    }
}

/// What llc prints with these arguments, and whether that goes to stderr.
fn output_of(llc: &Command) -> Option<(Kind, bool)> {
    let passes = llc.values(&["passes", "p", "run-pass"]);
    if passes
        .iter()
        .any(|passes| passes.contains("print<gisel-value-tracking"))
    {
        Some((Kind::KnownBits, true))
    } else if llc.values(&["debug-only"]).contains(&"isel") {
        Some((Kind::Isel, true))
    } else if llc.value(&["filetype"]).is_some_and(|kind| kind != "asm") {
        None
    } else if !passes.is_empty() || llc.value(&["stop-after", "stop-before"]).is_some() {
        Some((Kind::Mir, false))
    } else {
        Some((Kind::Asm, false))
    }
}

/// Whether a program turns llc's text into something else, unlike `grep` or `sed`.
fn transforms(program: &str) -> bool {
    let is_llvm_tool = program.starts_with("llvm-") && program != "llvm-cxxfilt";
    is_llvm_tool
        || program.starts_with("spirv-")
        || ["opt", "ptxas", "wc", "sort", "obj2yaml"].contains(&program)
}

/// Follows a command's input back to an llc, and says what arrives from it.
fn trace(
    flow: &Flow,
    from: Position,
    file: Option<&str>,
    is_llc: &dyn Fn(&str) -> bool,
) -> Option<(Position, Option<Kind>)> {
    let (mut position, mut file) = (from, file);
    loop {
        position = match file {
            Some(file) => flow.writers_before(file, position.0).next()?,
            None => (position.0, position.1.checked_sub(1)?),
        };
        let command = flow.command(position);
        if is_llc(&command.program) {
            let arrives = |sink: &Sink| match sink {
                Sink::File { path, .. } => Some(path.as_str()) == file,
                sink => *sink == Sink::Pipe && file.is_none(),
            };
            let output = command.value(&["o"]).filter(|path| *path != "-");
            let prints = output_of(command).filter(|&(_, on_stderr)| match output {
                _ if on_stderr => arrives(&command.stderr),
                Some(path) => Some(path) == file,
                None => arrives(&command.stdout),
            });
            return Some((
                position,
                prints
                    .filter(|_| command.expect == Expect::Success)
                    .map(|(kind, _)| kind),
            ));
        }
        if transforms(&command.program) {
            return None;
        }
        file = read_by(command).find(|path| flow.writers_before(path, position.0).next().is_some());
    }
}

fn has_plain_shape(run: &RunLine, is_llc: &dyn Fn(&str) -> bool) -> bool {
    let mut programs = run
        .written
        .rsplit('|')
        .map(|command| command.split_whitespace().next().unwrap_or_default());
    let is_last_pair = programs.next() == Some("FileCheck") && programs.next().is_some_and(is_llc);
    is_last_pair && run.opens_comment && run.pipelines.len() == 1
}

fn prefixes_of(command: &Command) -> Vec<String> {
    let lists = command.values(&["check-prefix", "check-prefixes"]);
    let listed: indexmap::IndexSet<&str> =
        lists.into_iter().flat_map(|list| list.split(',')).collect();
    let prefixes: Vec<_> = listed
        .into_iter()
        .filter(|prefix| !prefix.is_empty())
        .map(str::to_owned)
        .collect();
    if prefixes.is_empty() {
        vec!["CHECK".to_owned()]
    } else {
        prefixes
    }
}

fn check_file_of(
    command: &Command,
    source: &Source,
    parts: &Parts,
    name: &str,
) -> Option<(usize, Range<usize>)> {
    let own_names = [
        TEST.to_owned(),
        format!("{TEST_DIR}/{name}"),
        format!("{TEST_DIR}/{TEST_NAME}"),
    ];
    let is_input =
        |index: usize| index > 0 && command.args[index - 1].text.ends_with("-input-file");
    let mut words = command
        .arg_texts()
        .enumerate()
        .filter(|&(index, word)| !word.starts_with('-') && !is_input(index));
    words.find_map(
        |(index, word)| match own_names.iter().any(|own| own == word) {
            true => Some((index, 0..source.len())),
            false => Some((
                index,
                parts
                    .named_by(word)
                    .filter(|_| word.contains(SCRATCH) || word.contains('.'))?,
            )),
        },
    )
}

fn with_exports(command: &Command, exported: &EnvChanges) -> Command {
    let mut command = command.clone();
    if !command.env.clear {
        command
            .env
            .variables
            .splice(..0, exported.variables.iter().cloned());
    }
    command
}

/// Every FileCheck of the script, in order. `name` is the test's file name.
pub fn find(
    script: &Script,
    flow: &Flow,
    source: &Source,
    parts: &Parts,
    name: &str,
    is_llc: &dyn Fn(&str) -> bool,
) -> Vec<FileCheck> {
    let (mut file_checks, mut exported) = (Vec::new(), EnvChanges::default());
    for (index, step) in flow.steps.iter().enumerate() {
        if step.commands[0].program == "export" {
            exported.take_from(&mut step.commands[0].args.iter().cloned().peekable());
        }
        let Some(place) = step.commands.iter().position(is_file_check) else {
            continue;
        };
        let (command, run_line) = (&step.commands[place], flow.run_lines[index]);
        let input_file = command
            .value(&["input-file"])
            .or(command.stdin.as_deref())
            .filter(|path| *path != "-");
        let must_pass = command.expect == Expect::Success && step.when != When::AfterFailure;
        let origin = trace(flow, (index, place), input_file, is_llc).filter(|_| must_pass);
        file_checks.push(FileCheck {
            run_line,
            number: script.runs[run_line].number(),
            position: (index, place),
            prefixes: prefixes_of(command),
            check_file: check_file_of(command, source, parts, name),
            input_file: input_file.map(str::to_owned),
            llc: origin.map(|(position, _)| position),
            prints: origin.and_then(|(_, kind)| kind),
            has_plain_shape: input_file.is_none()
                && has_plain_shape(&script.runs[run_line], is_llc),
            command: with_exports(command, &exported),
        });
    }
    file_checks
}
