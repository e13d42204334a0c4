//! Results and messages for people.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

use super::{Reporter, Totals};
use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::{Diagnostic, Severity, comma_list, shell_word};
use regex::regex;

const BOLD: Style = Style::new().bold();

fn coloured(colour: AnsiColor) -> Style {
    colour.on_default().bold()
}

/// Shows control characters, so that a name or a tool's output cannot drive the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    regex!(r"[\p{Cc}&&[^\t]]").replace_all(text, |found: &regex::Captures| {
        found[0].escape_default().to_string()
    })
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// A path as an argument that neither the shell nor we will take for anything else.
pub fn argument(path: &Path) -> String {
    let text = path.to_string_lossy();
    shell_word(&if text.starts_with(['-', '@']) {
        Cow::Owned(format!("./{text}"))
    } else {
        text
    })
}

/// Writes a message to stderr. If that fails, there is nowhere left to say so.
pub fn print_message(path: Option<&Path>, message: &Diagnostic) {
    let style = coloured(match message.severity {
        Severity::Note => AnsiColor::Cyan,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Error => AnsiColor::Red,
    });
    let line = message
        .line
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    let place = path
        .map(|path| format!("{BOLD}{}{line}:{BOLD:#} ", shown(path)))
        .unwrap_or_default();
    let mut text = format!(
        "{place}{style}{}:{style:#} {}\n",
        message.severity.name(),
        printable(&message.message)
    );
    text.extend(
        message
            .details
            .iter()
            .map(|detail| format!("  | {}\n", printable(detail))),
    );
    text.extend(
        message
            .help
            .iter()
            .map(|help| format!("  {BOLD}help:{BOLD:#} {}\n", printable(help))),
    );
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn print_line(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", printable(text));
}

/// A line for each changed file, and the closing count.
pub struct Results {
    pub is_quiet: bool,
}

impl Reporter for Results {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let (word, style, detail) = match outcome.status {
            Status::Updated if !self.is_quiet => {
                let saved = outcome
                    .lines_saved
                    .map(|saved| format!(" ({saved} check lines saved)"));
                (
                    "updated",
                    coloured(AnsiColor::Green),
                    saved.unwrap_or_default(),
                )
            }
            Status::Stale => {
                let names = comma_list(
                    outcome
                        .stale_functions
                        .iter()
                        .map(|function| printable(&function.name)),
                );
                (
                    "stale",
                    coloured(AnsiColor::Yellow),
                    if names.is_empty() {
                        names
                    } else {
                        format!(": {names}")
                    },
                )
            }
            _ => return Ok(()),
        };
        writeln!(
            out,
            "{style}{word}{style:#} {}{detail}",
            shown(&outcome.path)
        )
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        if self.is_quiet {
            Ok(())
        } else {
            writeln!(out, "{totals}")
        }
    }
}

/// What goes to stderr as the outcomes arrive.
#[derive(Default)]
pub struct Messages {
    pub is_quiet: bool,
    /// Off for the formats that carry the messages themselves.
    pub shows_files: bool,
    said: HashSet<String>,
    stale: Vec<PathBuf>,
}

impl Messages {
    pub fn new(is_quiet: bool, shows_files: bool) -> Self {
        Messages {
            is_quiet,
            shows_files,
            ..Messages::default()
        }
    }

    pub fn file(&mut self, outcome: &Outcome) {
        if let Some(toolchain) = outcome.toolchain.as_ref().filter(|_| !self.is_quiet)
            && let Ok(llc) = &toolchain.llc
        {
            let version = toolchain
                .version
                .as_ref()
                .map(|version| format!(" (LLVM {version})"));
            let line = format!("using {}{}", llc.display(), version.unwrap_or_default());
            if self.said.insert(line.clone()) {
                print_line(&line);
            }
        }
        for warning in outcome
            .shared_warnings
            .iter()
            .filter(|warning| self.said.insert(warning.message.clone()))
        {
            print_message(None, warning);
        }
        outcome
            .commands
            .iter()
            .for_each(|command| print_line(&format!("$ {command}")));
        self.stale
            .extend((outcome.status == Status::Stale).then(|| outcome.path.clone()));
        for message in outcome.messages.iter().filter(|_| self.shows_files) {
            match message.severity {
                Severity::Note if self.is_quiet => {}
                Severity::Note if outcome.status == Status::Skipped => {
                    print_message(
                        Some(&outcome.path),
                        &Diagnostic {
                            message: format!("skipped: {}", message.message),
                            ..message.clone()
                        },
                    );
                }
                _ => print_message(Some(&outcome.path), message),
            }
        }
    }

    /// Prints the command that mends the stale tests, once.
    pub fn finish(&self, mend_command: &str, reads_index: bool) {
        if self.stale.is_empty() || !self.shows_files {
            return;
        }
        let paths = self
            .stale
            .iter()
            .map(|path| argument(path))
            .collect::<Vec<_>>()
            .join(" ");
        print_line(if reads_index {
            "to update them, run this and stage the result:"
        } else {
            "to update them, run:"
        });
        print_line(&format!("  {mend_command} {paths}"));
    }
}
