//! The little that can be told of a RUN line whose shell syntax lit's internal shell rejects.

use super::substitute::SCRATCH;
use super::tokens::{Token, TokenKind};
use crate::support::diagnostic::Diagnostic;

/// Programs that leave the files in their arguments as they are.
const READERS: [&str; 8] = ["cat", "cmp", "diff", "echo", "grep", "ls", "test", "wc"];

pub struct Unreadable {
    pub error: Diagnostic,
    /// Of the expanded line.
    pub tokens: Vec<Token>,
}

/// A word without the brackets of a subshell around it.
fn bare(word: &str) -> &str {
    word.trim_start_matches(['$', '(', '`'])
        .trim_end_matches([')', '`'])
}

impl Unreadable {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(Token::word).map(bare)
    }

    /// What it redirects to or names after `-o`, and each temporary file that it may change.
    pub fn written_files(&self) -> Vec<&str> {
        let mut files = Vec::new();
        for command in self.tokens.split(Token::is_separator) {
            let program = command.first().and_then(Token::word).map(bare);
            let only_reads = program.is_some_and(|program| READERS.contains(&program));
            for pair in command.windows(2) {
                let Some(word) = pair[1].word().map(bare) else {
                    continue;
                };
                match &pair[0].kind {
                    // `>&2` names a stream.
                    TokenKind::Redirection(_) if word.parse::<u8>().is_ok() => {}
                    TokenKind::Redirection(operator) if operator.contains('>') => files.push(word),
                    TokenKind::Word(option) if option.text == "-o" => files.push(word),
                    TokenKind::Word(_) if !only_reads => {
                        files.extend(word.find(SCRATCH).map(|start| &word[start..]));
                    }
                    _ => {}
                }
            }
        }
        files
    }
}
