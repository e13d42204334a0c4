//! The few forms of lit's language that mean the same to us, to lit's own shell and to bash.
//! A verdict on anything else is the real lit's.

use std::collections::HashSet;

use regex::regex;

use super::directives::{Keyword, LitDirective};
use super::substitute::{SCRATCH, TEST, TEST_DIR};
use super::tokens::{self, Token, TokenKind};

pub fn is_plain_directive(directive: &LitDirective) -> bool {
    let text = directive.text.trim();
    match directive.keyword {
        Keyword::Run => text.is_ascii() && text.matches("%if").count() <= 1,
        Keyword::ExpectedFailure if text == "*" => true,
        Keyword::ExpectedFailure | Keyword::Requires | Keyword::Unsupported => {
            let conditions = regex!(r"(?-u)^(?:[-+=.\w !&|(),]|\{\{[-.*+?|()\w]+\}\})*$");
            directive.lines.len() == 1 && conditions.is_match(text)
        }
        Keyword::Define | Keyword::Redefine | Keyword::AllowRetries => false,
    }
}

/// Whether all that is left for lit to replace is `%s`, `%S`, `%p` and `%t`.
pub fn has_plain_substitutions(text: &str) -> bool {
    let mut after_percent = text.split('%').skip(1);
    after_percent.all(|rest| regex!(r"^(?:[sSp]\b|t(?:\b|[0-9_]))").is_match(rest))
}

/// No escape, glob, variable or open quote, and nothing else that one of the shells acts on.
fn is_plain_word(spelled: &str) -> bool {
    let word = regex!(r#"^(?:[-+=,./:@%\w\p{Private_Use}]|'[^']+'|"[^"\\$`]+")+$"#);
    word.is_match(spelled)
}

fn is_plain_redirection(operator: &str, target: &str) -> bool {
    match operator {
        "<" => [TEST, TEST_DIR, SCRATCH]
            .iter()
            .any(|it| target.starts_with(it)),
        ">" | "2>" => target.starts_with(SCRATCH) || target == "/dev/null",
        "2>&" => target == "1",
        _ => false,
    }
}

fn is_plain_command(text: &str, command: &[Token]) -> bool {
    let mut files = HashSet::new();
    for (index, token) in command.iter().enumerate() {
        let spelled = &text[token.span.clone()];
        let is_plain = match (&token.kind, command.get(index + 1).and_then(Token::word)) {
            (TokenKind::Redirection(_), Some(target)) => {
                is_plain_redirection(spelled, target)
                    && (files.insert(target) || target == "/dev/null")
            }
            (TokenKind::Word(_), _) => is_plain_word(spelled),
            _ => false,
        };
        if !is_plain {
            return false;
        }
    }
    // lit wants a word first, and takes `not` and `env` in more ways than we do.
    let words: Vec<&str> = command.iter().map_while(Token::word).collect();
    let (["not", "--crash", program, ..] | ["not", program, ..] | [program, ..]) = words[..] else {
        return false;
    };
    !["not", "env", "!"].contains(&program)
}

/// Whether an expanded line is only plain commands, joined by `|` and `&&`.
pub fn is_plain_shell(text: &str) -> bool {
    let tokens = tokens::split(text);
    let joins =
        |token: &Token| token.is_separator() && ["|", "&&"].contains(&&text[token.span.clone()]);
    let mut commands = tokens.split(joins);
    tokens.is_empty() || commands.all(|command| is_plain_command(text, command))
}
