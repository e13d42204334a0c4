//! The FileChecks of a script: their prefixes, their check file, and whose output they read.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::flow::{Flow, Position, Producer, is_file_check, read_by};
use super::source_tree_writes;
use crate::lit::shell::{self, Command, EnvChanges, Expect, Sink, When};
use crate::lit::substitute::{SCRATCH, TEST, TEST_DIR, TEST_NAME};
use crate::lit::tokens::{self, Token};
use crate::lit::{RunLine, Script};
use crate::style::{self, Stream, StyleRef};
use crate::support::ids::{LineId, Lines, RunLineId, StepId};
use crate::testfile::source::Source;

/// The command names that count as llc.
#[derive(Clone, Default)]
pub struct LlcNames(pub Vec<String>);

impl LlcNames {
    pub fn contains(&self, program: &str) -> bool {
        program == "llc" || self.0.iter().any(|name| name == program)
    }

    /// Whether a program parses its input as IR or MIR, and so passes over comments.
    pub fn skips_comments(&self, program: &str) -> bool {
        self.contains(program) || program == "opt"
    }
}

/// The part of the test that a FileCheck takes its checks from.
#[derive(Clone, Copy)]
pub struct CheckFile {
    /// The index of the argument that names it.
    pub argument: usize,
    pub lines: Lines,
}

/// One FileCheck command.
#[derive(Clone)]
pub struct FileCheck {
    pub run_line: RunLineId,
    /// Where that RUN line starts.
    pub line: LineId,
    pub position: Position,
    /// With the variables that earlier RUN lines export.
    pub command: Command,
    pub prefixes: Vec<String>,
    /// `None` if its checks are in another file.
    pub check_file: Option<CheckFile>,

    /// The llc whose output reaches it.
    pub llc: Option<Position>,
    /// What that output is, if it is code.
    pub prints: Option<StyleRef>,
    /// Whether the line is `[commands |] llc ARGS | FileCheck ARGS`, which LLVM's scripts manage.
    pub has_plain_shape: bool,
    /// The `%if` condition that keeps lit from running it here.
    pub gate: Option<String>,
    /// The commands that make its input.
    pub producer: Producer,
    /// For each step of the producer, which of the script's it is, and where its RUN line starts.
    pub steps: Vec<(StepId, LineId)>,
}

impl FileCheck {
    /// The lines of the test that it takes its checks from.
    pub fn check_lines(&self) -> Lines {
        self.check_file.map_or(Lines::NONE, |file| file.lines)
    }

    pub fn sees(&self, line: LineId) -> bool {
        self.check_lines().contains(line)
    }

    /// Its arguments, after those in `FILECHECK_OPTS`.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let mut variables = self.command.env.variables.iter();
        let variable = variables.rfind(|(variable, _)| variable == "FILECHECK_OPTS");
        let options = variable
            .and_then(|(_, value)| value.as_deref())
            .unwrap_or_default();
        options.split_whitespace().chain(self.command.arg_texts())
    }

    pub fn has_flag(&self, name: &str) -> bool {
        shell::is_flag_on(self.arguments(), name)
    }

    pub fn lists(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|listed| listed == prefix)
    }
}

/// The parts that `split-file` makes of a test, by name.
pub struct Parts(HashMap<String, Lines>);

impl Parts {
    fn of(source: &Source, script: &Script) -> Self {
        if script.all_text.contains("split-file") {
            return Parts(source.split_parts().into_iter().collect());
        }
        Parts(HashMap::new())
    }

    /// The lines of the part that a path names.
    pub fn named_by(&self, path: &str) -> Option<Lines> {
        if path.contains(TEST_DIR) {
            return None;
        }
        // The longest name wins: the whole path, or else what follows one of its slashes.
        let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        let mut names = std::iter::once(path).chain(tails);
        names.find_map(|name| self.0.get(name)).copied()
    }
}

/// Whether a program turns llc's text into something else, unlike `grep` or `sed`.
fn transforms(program: &str) -> bool {
    let is_llvm_tool = program.starts_with("llvm-") && program != "llvm-cxxfilt";
    is_llvm_tool
        || program.starts_with("spirv-")
        || ["opt", "ptxas", "wc", "sort", "obj2yaml"].contains(&program)
}

/// The style of the code that llc sends to this file, or else down its pipe.
fn code_arriving(llc: &Command, file: Option<&str>) -> Option<StyleRef> {
    let (style, stream) = style::printed_by(llc)?;
    let is_wanted = |sink: &Sink| match sink {
        Sink::File { path, .. } => Some(path.as_str()) == file,
        Sink::Pipe => file.is_none(),
        Sink::Log => false,
    };
    let arrives = match (stream, llc.value(&["o"])) {
        (Stream::Errors, _) => is_wanted(&llc.stderr),
        (Stream::Output, None | Some("-")) => is_wanted(&llc.stdout),
        (Stream::Output, output) => output == file,
    };
    (arrives && llc.expect == Expect::Success).then_some(style)
}

fn prefixes_of(command: &Command) -> Vec<String> {
    let lists = command.values(&["check-prefix", "check-prefixes"]);
    let mut listed: IndexSet<&str> = lists.into_iter().flat_map(|list| list.split(',')).collect();
    listed.shift_remove("");
    if listed.is_empty() {
        listed.insert("CHECK");
    }
    listed.into_iter().map(str::to_owned).collect()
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

/// A test's script, and what it takes to follow data through it.
pub struct Wiring<'a> {
    pub source: &'a Source<'a>,
    pub script: &'a Script,
    pub flow: Flow,
    pub parts: Parts,
    pub llc_names: LlcNames,
    file_name: String,
}

impl<'a> Wiring<'a> {
    pub fn new(source: &'a Source, script: &'a Script, llc_names: LlcNames, name: &str) -> Self {
        Wiring {
            source,
            script,
            flow: Flow::of(script),
            parts: Parts::of(source, script),
            llc_names,
            file_name: name.to_owned(),
        }
    }

    /// Follows a command's input back to an llc, and says what arrives from it.
    fn trace(&self, from: Position, file: Option<&str>) -> Option<(Position, Option<StyleRef>)> {
        let mut position = from;
        let mut file = file;
        loop {
            position = match file {
                Some(file) => self.flow.writers_before(file, position.step).next()?,
                None => Position {
                    place: position.place.checked_sub(1)?,
                    ..position
                },
            };
            let command = self.flow.command(position);
            if self.llc_names.contains(&command.program) {
                return Some((position, code_arriving(command, file)));
            }
            if transforms(&command.program) {
                return None;
            }
            let is_written =
                |path: &&str| self.flow.writers_before(path, position.step).count() > 0;
            file = read_by(command).find(is_written);
        }
    }

    /// Whether LLVM's scripts would take the line for theirs. They expand nothing first.
    fn has_plain_shape(&self, run_line: &RunLine) -> bool {
        let tokens = tokens::split(&run_line.written);
        let mut commands = tokens.rsplit(Token::is_separator);
        let mut next_program = || {
            let command = commands.next()?;
            // The scripts cut the line at every `|`, even a quoted one.
            let is_cut = command
                .iter()
                .filter_map(Token::word)
                .any(|word| word.contains('|'));
            command.first()?.word().filter(|_| !is_cut)
        };
        run_line.opens_comment
            && run_line.pipelines.len() == 1
            && next_program() == Some("FileCheck")
            && next_program().is_some_and(|program| self.llc_names.contains(program))
    }

    fn check_file_of(&self, command: &Command) -> Option<CheckFile> {
        let own_names = [
            TEST.to_owned(),
            format!("{TEST_DIR}/{}", self.file_name),
            format!("{TEST_DIR}/{TEST_NAME}"),
        ];
        for (argument, word) in command.arg_texts().enumerate() {
            let is_input = argument > 0 && command.args[argument - 1].text.ends_with("-input-file");
            if word.starts_with('-') || is_input {
                continue;
            }
            if own_names.iter().any(|own| own == word) {
                return Some(CheckFile {
                    argument,
                    lines: self.source.all(),
                });
            }
            let looks_like_path = word.contains(SCRATCH) || word.contains('.');
            if looks_like_path && let Some(lines) = self.parts.named_by(word) {
                return Some(CheckFile { argument, lines });
            }
        }
        None
    }

    /// Each step with the start of its RUN line.
    pub fn with_lines(&self, steps: &[StepId]) -> Vec<(StepId, LineId)> {
        let line_of = |step: StepId| self.script.run_lines[self.flow.run_lines[step]].lines.start;
        steps.iter().map(|&step| (step, line_of(step))).collect()
    }

    fn file_check_at(&self, position: Position, exported: &EnvChanges) -> FileCheck {
        let command = self.flow.command(position);
        let run_line_id = self.flow.run_lines[position.step];
        let run_line = &self.script.run_lines[run_line_id];
        let input = command.value(&["input-file"]).or(command.stdin.as_deref());
        let input_file = input.filter(|path| *path != "-");
        let must_pass = command.expect == Expect::Success
            && self.flow.steps[position.step].when != When::AfterFailure;
        let origin = if must_pass {
            self.trace(position, input_file)
        } else {
            None
        };
        let (mut producer, origins) = self.flow.slice(position.step, input_file);
        source_tree_writes::confine(&mut producer, &self.llc_names);
        FileCheck {
            run_line: run_line_id,
            line: run_line.lines.start,
            position,
            command: with_exports(command, exported),
            prefixes: prefixes_of(command),
            check_file: self.check_file_of(command),

            llc: origin.map(|(position, _)| position),
            prints: origin.and_then(|(_, style)| style),
            has_plain_shape: input_file.is_none() && self.has_plain_shape(run_line),
            gate: run_line.gate.clone(),
            producer,
            steps: self.with_lines(&origins),
        }
    }

    /// Every FileCheck of the script, in order.
    pub fn file_checks(&self) -> Vec<FileCheck> {
        let mut file_checks = Vec::new();
        let mut exported = EnvChanges::default();
        // Of the suite's variables, only this one says how the checks are read.
        let suite = self.script.answer.suite();
        let options = suite.and_then(|it| it.environment.get_key_value("FILECHECK_OPTS"));
        exported
            .variables
            .extend(options.map(|(name, value)| (name.clone(), value.clone())));
        for (id, step) in self.flow.steps.iter_enumerated() {
            if step.commands[0].program == "export" {
                exported.export(&step.commands[0]);
            }
            if let Some(place) = step.commands.iter().position(is_file_check) {
                file_checks.push(self.file_check_at(Position { step: id, place }, &exported));
            }
        }
        file_checks
    }
}
