//! Takes an option, with its value, off the commands of the tool that rejects it.

use std::ops::Range;

use regex::regex;

use super::RejectedOption;
use crate::lit::directives::{self, Keyword, LitDirective};
use crate::lit::tokens;
use crate::plan::test::Test;
use crate::support::ids::LineId;
use crate::testfile::edit::Edit;

/// A word or a redirection of a command, without the `%{` and `%}` of an `%if`.
struct WrittenWord {
    line: LineId,
    /// With the blanks before it.
    bytes: Range<usize>,
    /// Without quotes. Empty for a redirection.
    text: String,
    /// Whether a `%}` follows, so that the next word is no value of this one.
    ends_branch: bool,
}

/// Where a line's part of the commands starts: behind the keyword, or a definition's `=`.
fn start_of_commands(directive: &LitDirective, line: LineId, text: &str) -> Option<usize> {
    let (keyword, start) = directives::keyword_in(text)?;
    if keyword != directive.keyword {
        return None;
    }
    if keyword != Keyword::Run && line == directive.lines.start {
        return Some(start + text[start..].find('=')? + 1);
    }
    Some(start)
}

/// The words of each command of a directive, less the conditions of its `%if`s. An `%else` starts
/// another command.
fn commands_of(test: &Test, directive: &LitDirective, edit: &Edit) -> Vec<Vec<WrittenWord>> {
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let mut is_in_condition = false;
    for line in directive.lines.iter().filter(|&it| !edit.is_dropped(it)) {
        let text = str::from_utf8(edit.line(&test.source, line)).unwrap_or_default();
        let Some(start) = start_of_commands(directive, line, text) else {
            continue;
        };
        for token in tokens::split(text[start..].trim_end_matches('\\')) {
            let mut word = token.word().unwrap_or_default();
            let mut bytes = start + token.span.start..start + token.span.end;
            bytes.start = text[..bytes.start].trim_end().len();
            if is_in_condition && let Some(rest) = word.strip_prefix("%{") {
                (word, bytes.start) = (rest, start + token.span.start + "%{".len());
                is_in_condition = false;
            }
            let ends_branch = word.ends_with("%}") && text[bytes.clone()].ends_with("%}");
            if ends_branch {
                word = &word[..word.len() - "%}".len()];
                bytes.end -= "%}".len();
            }
            if word == "%else" || (token.is_separator() && !is_in_condition) {
                commands.push(std::mem::take(&mut words));
            }
            is_in_condition |= word == "%if" || word == "%else";
            let is_empty = word.is_empty() && token.word().is_some();
            if !is_in_condition && !is_empty && !token.is_separator() {
                let text = word.to_owned();
                words.push(WrittenWord {
                    line,
                    bytes,
                    text,
                    ends_branch,
                });
            }
            if let Some(last) = words.last_mut() {
                last.ends_branch |= ends_branch;
            }
        }
    }
    commands.push(words);
    commands
}

/// A definition that holds only options, or a substitution, may stand for any tool.
fn may_run(test: &Test, command: &[WrittenWord], tool: &str) -> bool {
    let is_wrapper =
        |word: &&WrittenWord| regex!(r"^(not|--crash|env|!|\w+=.*)$").is_match(&word.text);
    let Some(program) = command.iter().find(|word| !is_wrapper(word)) else {
        return false;
    };
    let is_llc = tool == "llc" && test.plan.llc_names.contains(&program.text);
    is_llc || program.text == tool || program.text.starts_with(['-', '%'])
}

/// Whether the word after an option is its value, and neither another option nor the input.
fn is_value(word: &WrittenWord) -> bool {
    let is_file = regex!(r"\.(ll|mir|bc)$").is_match(&word.text);
    regex!(r"^\w[-\w.,]*$").is_match(&word.text) && !is_file
}

fn words_to_drop<'a>(command: &'a [WrittenWord], name: &str) -> Vec<&'a WrittenWord> {
    let mut dropped = Vec::new();
    for (index, word) in command.iter().enumerate() {
        let Some(option) = word.text.strip_prefix('-') else {
            continue;
        };
        let option = option.strip_prefix('-').unwrap_or(option);
        if option == name {
            dropped.push(word);
            dropped.extend(
                command
                    .get(index + 1)
                    .filter(|next| !word.ends_branch && is_value(next)),
            );
        } else if option.split_once('=').is_some_and(|(own, _)| own == name) {
            dropped.push(word);
        }
    }
    dropped
}

pub fn drop(test: &Test, option: &RejectedOption, edit: &mut Edit) {
    let mut directives = directives::scan(&test.source).unwrap_or_default();
    directives.retain(|it| {
        matches!(
            it.keyword,
            Keyword::Run | Keyword::Define | Keyword::Redefine
        )
    });
    for directive in &directives {
        let mut commands = commands_of(test, directive, edit);
        commands.retain(|command| may_run(test, command, &option.tool));
        let dropped = commands
            .iter()
            .flat_map(|it| words_to_drop(it, &option.name));
        // From the right, so that the other words keep their places.
        for word in dropped.rev() {
            let mut text = edit.line(&test.source, word.line).to_vec();
            text.drain(word.bytes.clone());
            edit.replace(word.line, text);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::mend::input::{InputEdit, RejectedOption, edited};

    #[test]
    fn an_option_goes_with_its_value_and_nothing_else() {
        for (before, after) in [
            ("RUN: llc -old < %s", "RUN: llc < %s"),
            ("RUN: not llc --old=a,b -older", "RUN: not llc -older"),
            ("RUN: llc -old 3 -O1 -old in.ll", "RUN: llc -O1 in.ll"),
            ("RUN: llc -old %s '-old=1' -o -", "RUN: llc %s -o -"),
            (
                "RUN: llc -old='a b'| FileCheck -old",
                "RUN: llc| FileCheck -old",
            ),
            (
                "RUN: opt -old | llc -old | grep -old",
                "RUN: opt -old | llc | grep -old",
            ),
            (
                "RUN: %if a || b %{ llc -old=1%}",
                "RUN: %if a || b %{ llc%}",
            ),
            ("RUN: llc %if a %{-old%}", "RUN: llc %if a %{%}"),
            (
                "RUN: %if a %{ llc -old %} %else %{ llc -old %}",
                "RUN: %if a %{ llc %} %else %{ llc %}",
            ),
            (
                "RUN: %if a %{ true %} %else %{ llc -old %} b",
                "RUN: %if a %{ true %} %else %{ llc %} b",
            ),
            (
                "DEFINE: %{o} = -O1 \\\n; DEFINE: -old",
                "DEFINE: %{o} = -O1",
            ),
            ("DEFINE: %{o} =-old -O1", "DEFINE: %{o} = -O1"),
            (
                "RUN: llc \\\n; RUN: -old \\\n; RUN: 3 -O1",
                "RUN: llc \\\n; RUN: -O1",
            ),
            ("RUN: llc \\\n; RUN: -old", "RUN: llc"),
        ] {
            let drop = InputEdit::DropOption(RejectedOption {
                tool: "llc".to_owned(),
                name: "old".to_owned(),
            });
            let text = edited("a.ll", &format!("; {before}\n"), drop);
            assert_eq!(text, format!("; {after}\n"));
        }
    }
}
