//! Parses an expanded RUN line as lit's internal shell does.

use std::iter::Peekable;
use std::str::Chars;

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
pub struct Word {
    pub text: String,
    /// Whether it has an unquoted `*` or `?`.
    pub is_glob: bool,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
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

enum Token {
    Word(Word),
    Operator(String),
}

impl Word {
    pub fn plain(text: &str) -> Self {
        Word {
            text: text.to_owned(),
            is_glob: false,
        }
    }
}

impl EnvChanges {
    /// Takes the leading `NAME=value`, `-u NAME` and `-i` from `words`.
    pub fn take_from(&mut self, words: &mut Peekable<impl Iterator<Item = Word>>) {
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

fn operator(chars: &mut Peekable<Chars>) -> Option<String> {
    let first = chars.next_if(|c| ";|&<>".contains(*c))?;
    let second =
        chars.next_if(|&c| matches!((first, c), ('|', '|') | ('&' | '>', '&' | '>') | ('<', '&')));
    Some([first].into_iter().chain(second).collect())
}

/// An open quote runs to the end of the line, as under lit.
fn quoted(chars: &mut Peekable<Chars>, quote: char, text: &mut String) {
    while let Some(c) = chars.next().filter(|&c| c != quote) {
        let escaped = (c == '\\' && quote == '"')
            .then(|| chars.next_if(|next| matches!(next, '"' | '\\' | '$')));
        text.push(escaped.flatten().unwrap_or(c));
    }
}

fn lex(line: &str) -> Vec<Token> {
    let mut chars = line.chars().peekable();
    let mut tokens = Vec::new();
    loop {
        while chars.next_if(|c| c.is_whitespace()).is_some() {}
        if let Some(operator) = operator(&mut chars) {
            tokens.push(Token::Operator(operator));
            continue;
        }
        if chars.peek().is_none() {
            return tokens;
        }
        let mut word = Word::plain("");
        let mut is_first = true;
        while let Some(c) = chars.next_if(|&c| !c.is_whitespace() && !";|&<>".contains(c)) {
            match c {
                '"' | '\'' => quoted(&mut chars, c, &mut word.text),
                // lit takes a word's first character as it is, even a backslash.
                '\\' if !is_first && !cfg!(windows) => word.text.extend(chars.next()),
                _ => {
                    word.is_glob |= c == '*' || c == '?';
                    word.text.push(c);
                }
            }
            is_first = false;
        }
        let is_descriptor =
            !word.text.is_empty() && word.text.bytes().all(|byte| byte.is_ascii_digit());
        tokens.push(match chars.peek() {
            Some('<' | '>') if is_descriptor => {
                Token::Operator(word.text + &operator(&mut chars).unwrap_or_default())
            }
            _ => Token::Word(word),
        });
    }
}

/// Reads one command, and the operator that ends it.
fn command(tokens: &mut impl Iterator<Item = Token>) -> Result<(Command, Option<String>)> {
    let (mut words, mut stdin, mut stdout, mut stderr) = (Vec::new(), None, Sink::Pipe, Sink::Log);
    let terminator = loop {
        let operator = match tokens.next() {
            None => break None,
            Some(Token::Word(word)) => {
                words.push(word);
                continue;
            }
            Some(Token::Operator(operator))
                if ["|", ";", "&&", "||", "&"].contains(&&*operator) =>
            {
                break Some(operator);
            }
            Some(Token::Operator(operator)) => operator,
        };
        let Some(Token::Word(Word { text: path, .. })) = tokens.next() else {
            return Err(syntax_error(format_args!(
                "a file name is missing after `{operator}`"
            )));
        };
        let file = Sink::File {
            path: path.clone(),
            append: operator.ends_with(">>"),
        };
        match (operator.as_str(), path.as_str()) {
            ("<", _) => stdin = Some(path),
            (">" | ">>" | "1>" | "1>>", _) => stdout = file,
            ("2>" | "2>>", _) => stderr = file,
            ("2>&", "1") => stderr = stdout.clone(),
            (">&" | "&>", _) => (stdout, stderr) = (file.clone(), file),
            _ => {
                return Err(syntax_error(format_args!(
                    "the redirection `{operator}{path}` is not supported"
                )));
            }
        }
    };
    let (mut env, mut expect) = (EnvChanges::default(), Expect::Success);
    let mut words = words.into_iter().peekable();
    let program = loop {
        let word = words
            .next()
            .ok_or_else(|| syntax_error("a command is missing"))?;
        match word.text.as_str() {
            "env" if words.peek().is_some() => env.take_from(&mut words),
            "not" if words.next_if(|next| next.text == "--crash").is_some() => {
                expect = Expect::Crash
            }
            "not" | "!" if expect == Expect::Success => expect = Expect::Failure,
            "not" | "!" => expect = Expect::Success,
            _ => break word.text,
        }
    };
    Ok((
        Command {
            program,
            args: words.collect(),
            env,
            expect,
            stdin,
            stdout,
            stderr,
        },
        terminator,
    ))
}

/// The pipelines of a line. A line that `%if` has emptied has none.
pub fn parse(line: &str) -> Result<Vec<Pipeline>> {
    let mut tokens = lex(line).into_iter().peekable();
    let mut pipelines = Vec::new();
    let mut current = Pipeline {
        when: When::Always,
        commands: Vec::new(),
    };
    while tokens.peek().is_some() || !current.commands.is_empty() || current.when != When::Always {
        let (command, terminator) = command(&mut tokens)?;
        current.commands.push(command);
        let when = match terminator.as_deref() {
            Some("|") => continue,
            Some("&&") => When::AfterSuccess,
            Some("||") => When::AfterFailure,
            Some("&") => return Err(syntax_error("`&` is not supported")),
            _ => When::Always,
        };
        pipelines.push(std::mem::replace(
            &mut current,
            Pipeline {
                when,
                commands: Vec::new(),
            },
        ));
    }
    Ok(pipelines)
}
