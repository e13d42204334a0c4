//! Parses an expanded RUN line as lit's internal shell does.

use std::iter::Peekable;

use super::tokens::{Token, TokenKind, Word};
use crate::support::diagnostic::{Diagnostic, Result};

/// Where an output stream goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    /// To the next command.
    Pipe,
    /// To the user, if the command fails.
    Log,
    File {
        path: String,
        append: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expect {
    Success,
    /// `not`
    Failure,
    /// `not --crash`
    Crash,
}

/// What `env` or `export` changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct EnvChanges {
    pub clear: bool,
    /// `None` removes the variable.
    pub variables: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    /// With any `env` and `not` in front taken off.
    pub program: String,
    pub args: Vec<Word>,
    pub env: EnvChanges,
    pub expect: Expect,
    pub stdin: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
}

/// When a pipeline runs, by the operator before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum When {
    #[default]
    Always,
    AfterSuccess,
    AfterFailure,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub when: When,
    /// Never empty.
    pub commands: Vec<Command>,
}

impl EnvChanges {
    /// Adds what an `export` command sets.
    pub fn export(&mut self, command: &Command) {
        self.take_from(&mut command.args.iter().cloned().peekable());
    }

    /// Takes the leading `NAME=value`, `-u NAME` and `-i` from `words`.
    fn take_from(&mut self, words: &mut Peekable<impl Iterator<Item = Word>>) {
        while let Some(word) =
            words.next_if(|word| word.text.contains('=') || ["-u", "-i"].contains(&&*word.text))
        {
            match word.text.split_once('=') {
                Some((name, value)) => self
                    .variables
                    .push((name.to_owned(), Some(value.to_owned()))),
                None if word.text == "-u" => self
                    .variables
                    .extend(words.next().map(|name| (name.text, None))),
                None => {
                    *self = EnvChanges {
                        clear: true,
                        variables: Vec::new(),
                    }
                }
            }
        }
    }
}

impl Command {
    pub fn arg_texts(&self) -> impl Iterator<Item = &str> {
        self.args.iter().map(|word| word.text.as_str())
    }

    /// Every value of `-name=VALUE` or `-name VALUE`, with one or two dashes, in order.
    pub fn values<'a>(&'a self, names: &[&str]) -> Vec<&'a str> {
        let mut args = self.arg_texts();
        let mut values = Vec::new();
        while let Some(arg) = args.next() {
            let (name, value) = arg
                .split_once('=')
                .map_or((arg, None), |(name, value)| (name, Some(value)));
            if name.starts_with('-') && names.contains(&name.trim_start_matches('-')) {
                values.extend(value.or_else(|| args.next()));
            }
        }
        values
    }

    pub fn value(&self, names: &[&str]) -> Option<&str> {
        self.values(names).pop()
    }

    pub fn has_flag(&self, name: &str) -> bool {
        is_flag_on(self.arg_texts(), name)
    }

    /// Whether both output streams go to one place, as with `2>&1`.
    pub fn merges_stderr(&self) -> bool {
        self.stderr == self.stdout
    }

    /// The files that its output streams are redirected to.
    pub fn redirected_to(&self) -> impl Iterator<Item = &str> {
        [&self.stdout, &self.stderr]
            .into_iter()
            .filter_map(|sink| match sink {
                Sink::File { path, .. } => Some(path.as_str()),
                _ => None,
            })
    }
}

/// Whether these arguments turn a boolean LLVM option on.
pub fn is_flag_on<'a>(args: impl Iterator<Item = &'a str>, name: &str) -> bool {
    let settings = args.filter_map(|arg| {
        arg.strip_prefix('-')?
            .trim_start_matches('-')
            .strip_prefix(name)
    });
    let last = settings
        .filter(|rest| rest.is_empty() || rest.starts_with('='))
        .last();
    last.is_some_and(|rest| !matches!(rest, "=0" | "=false" | "=False" | "=FALSE"))
}

fn syntax_error(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read the RUN line: {cause}"))
        .help("correct the line; lit cannot run it either")
}

impl Command {
    /// Applies one redirection, such as `2>` and `%t.err`.
    fn redirect(&mut self, operator: &str, target: String) -> Result<()> {
        let file = Sink::File {
            path: target.clone(),
            append: operator.ends_with(">>"),
        };
        match operator {
            "<" => self.stdin = Some(target),
            ">" | ">>" | "1>" | "1>>" => self.stdout = file,
            "2>" | "2>>" => self.stderr = file,
            "2>&" if target == "1" => self.stderr = self.stdout.clone(),
            ">&" | "&>" => {
                self.stdout = file.clone();
                self.stderr = file;
            }
            _ => {
                let cause = format!("the redirection `{operator}{target}` is not supported");
                return Err(syntax_error(cause));
            }
        }
        Ok(())
    }
}

/// Takes `env`, `not` and the program off the front of a command's words.
fn with_program(mut command: Command) -> Result<Command> {
    let mut expect = Expect::Success;
    let mut words = command.args.into_iter().peekable();
    command.program = loop {
        let word = words
            .next()
            .ok_or_else(|| syntax_error("a command is missing"))?;
        match word.text.as_str() {
            "env" if words.peek().is_some() => command.env.take_from(&mut words),
            "not" if words.next_if(|next| next.text == "--crash").is_some() => {
                expect = Expect::Crash;
            }
            "not" | "!" if expect == Expect::Success => expect = Expect::Failure,
            "not" | "!" => expect = Expect::Success,
            _ => break word.text,
        }
    };
    command.args = words.collect();
    command.expect = expect;
    Ok(command)
}

/// Reads one command, and the operator that ends it.
fn read_command(tokens: &mut impl Iterator<Item = Token>) -> Result<(Command, Option<String>)> {
    let mut command = Command {
        program: String::new(),
        args: Vec::new(),
        env: EnvChanges::default(),
        expect: Expect::Success,
        stdin: None,
        stdout: Sink::Pipe,
        stderr: Sink::Log,
    };
    while let Some(token) = tokens.next() {
        match token.kind {
            TokenKind::Word(word) => command.args.push(word),
            TokenKind::Separator(operator) => {
                return Ok((with_program(command)?, Some(operator)));
            }
            TokenKind::Redirection(operator) => {
                let Some(TokenKind::Word(target)) = tokens.next().map(|token| token.kind) else {
                    return Err(syntax_error(format!(
                        "a file name is missing after `{operator}`"
                    )));
                };
                command.redirect(&operator, target.text)?;
            }
        }
    }
    Ok((with_program(command)?, None))
}

/// The pipelines of a line. A line that `%if` has emptied has none.
pub fn parse(line: &[Token]) -> Result<Vec<Pipeline>> {
    let mut tokens = line.iter().cloned().peekable();
    let mut pipelines = Vec::new();
    let mut commands = Vec::new();
    let mut when = When::Always;
    // After `|`, `&&` or `||`, a command has to follow.
    while tokens.peek().is_some() || !commands.is_empty() || when != When::Always {
        let (command, separator) = read_command(&mut tokens)?;
        commands.push(command);
        let next = match separator.as_deref() {
            Some("|") => continue,
            Some("&&") => When::AfterSuccess,
            Some("||") => When::AfterFailure,
            Some("&") => return Err(syntax_error("`&` is not supported")),
            _ => When::Always,
        };
        pipelines.push(Pipeline {
            when,
            commands: std::mem::take(&mut commands),
        });
        when = next;
    }
    Ok(pipelines)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Vec<Pipeline>> {
        super::parse(&crate::lit::tokens::split(line))
    }

    fn only_command(line: &str) -> Command {
        parse(line).unwrap().remove(0).commands.remove(0)
    }

    #[test]
    fn env_and_not_come_off_the_front() {
        let command = only_command("env A=1 not --crash llc -O0");
        assert_eq!(command.program, "llc");
        assert_eq!(command.expect, Expect::Crash);
        assert_eq!(
            command.env.variables,
            [("A".to_owned(), Some("1".to_owned()))]
        );
    }

    #[test]
    fn the_order_of_redirections_matters() {
        assert_eq!(only_command("llc 2>&1 >out").stderr, Sink::Pipe);
        let file = Sink::File {
            path: "out".to_owned(),
            append: false,
        };
        assert_eq!(only_command("llc >out 2>&1").stderr, file);
    }

    #[test]
    fn an_option_has_its_last_value_in_any_spelling() {
        let command = only_command("llc -mcpu=a --mcpu b -fast -fast=0");
        assert_eq!(command.value(&["mcpu"]), Some("b"));
        assert!(!command.has_flag("fast"));
    }

    #[test]
    fn a_dangling_operator_is_an_error() {
        for line in ["llc |", "llc &&", "llc >", "llc & opt"] {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
