//! Spells a producer as a shell command that the user can paste.

use std::path::Path;

use super::execute::Executor;
use super::paths::Paths;
use crate::lit::shell::{Command, EnvChanges, Expect, Sink, When};
use crate::plan::flow::Producer;
use crate::support::diagnostic::shell_word;

impl Executor<'_> {
    /// The producer as a shell command, with its temporary files in the current folder.
    pub fn spell(&self, producer: &Producer) -> String {
        let mut text = String::new();
        for step in producer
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
            let commands = step
                .commands
                .iter()
                .map(|command| self.spell_command(command));
            text.push_str(&commands.collect::<Vec<_>>().join(" | "));
        }
        text
    }

    fn spell_word(&self, word: &str) -> String {
        let paths = Paths {
            test: self.path,
            copy: self.path,
            scratch: Path::new("."),
        };
        shell_word(&paths.fill(word).to_string_lossy())
    }

    fn spell_env(&self, env: &EnvChanges) -> Vec<String> {
        if *env == EnvChanges::default() {
            return Vec::new();
        }
        let mut words = vec![if env.clear { "env -i" } else { "env" }.to_owned()];
        for (name, value) in &env.variables {
            words.push(match value {
                Some(value) => self.spell_word(&format!("{name}={value}")),
                None => format!("-u {}", self.spell_word(name)),
            });
        }
        words
    }

    /// `> file` or `>> file`, for a stream that goes to one.
    fn spell_sink(&self, sink: &Sink) -> Option<String> {
        let Sink::File { path, append } = sink else {
            return None;
        };
        Some(format!(
            "{} {}",
            if *append { ">>" } else { ">" },
            self.spell_word(path)
        ))
    }

    fn spell_redirections(&self, command: &Command) -> Vec<String> {
        let stdin = command
            .stdin
            .as_ref()
            .map(|path| format!("< {}", self.spell_word(path)));
        let stdout = self.spell_sink(&command.stdout);
        // `2>&1` means wherever standard output goes at that point of the line.
        let to_stdout = Some("2>&1".to_owned());
        let in_order = if command.merges_stderr() {
            [stdin, stdout, to_stdout]
        } else if command.stderr == Sink::Pipe {
            [stdin, to_stdout, stdout]
        } else {
            [
                stdin,
                self.spell_sink(&command.stderr)
                    .map(|sink| format!("2{sink}")),
                stdout,
            ]
        };
        in_order.into_iter().flatten().collect()
    }

    fn spell_command(&self, command: &Command) -> String {
        let mut words = self.spell_env(&command.env);
        if command.expect != Expect::Success {
            words.push("not".to_owned());
        }
        words.push(match self.program(command) {
            Ok(path) => shell_word(&path.to_string_lossy()),
            Err(_) => self.spell_word(&command.program),
        });
        words.extend(command.arg_texts().map(|word| self.spell_word(word)));
        words.extend(self.spell_redirections(command));
        words.join(" ")
    }
}
