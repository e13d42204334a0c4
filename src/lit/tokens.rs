//! Splits RUN text into words and operators, as lit's internal shell does.
//!
//! Whatever reads or edits a RUN line starts here. Each token keeps its place in the text.

use std::iter::Peekable;
use std::ops::Range;
use std::str::CharIndices;

use crate::testfile::check_line::is_prefix_byte;

const OPERATOR_CHARS: &str = ";|&<>";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    /// Without quotes and escapes.
    pub text: String,
    /// Whether it has an unquoted `*` or `?`.
    pub is_glob: bool,
}

impl Word {
    pub fn plain(text: &str) -> Self {
        Word {
            text: text.to_owned(),
            is_glob: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    Word(Word),
    /// What ends a command: `|`, `;`, `&&`, `||` or `&`.
    Separator(String),
    /// Such as `<`, `>>` or `2>&`. The next word is its target.
    Redirection(String),
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// Its bytes in the text, quotes included.
    pub span: Range<usize>,
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            TokenKind::Word(word) => Some(&word.text),
            _ => None,
        }
    }

    pub fn is_separator(&self) -> bool {
        matches!(self.kind, TokenKind::Separator(_))
    }
}

struct Scanner<'a> {
    chars: Peekable<CharIndices<'a>>,
    length: usize,
}

impl Scanner<'_> {
    fn position(&mut self) -> usize {
        self.chars.peek().map_or(self.length, |&(at, _)| at)
    }

    fn take_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        self.chars.next_if(|&(_, c)| is_wanted(c)).map(|(_, c)| c)
    }

    fn take(&mut self) -> Option<char> {
        self.take_if(|_| true)
    }

    fn operator(&mut self) -> Option<String> {
        let first = self.take_if(|c| OPERATOR_CHARS.contains(c))?;
        let mut operator = String::from(first);
        let completes = |c| matches!((first, c), ('|', '|') | ('&' | '>', '&' | '>') | ('<', '&'));
        operator.extend(self.take_if(completes));
        Some(operator)
    }

    /// Reads up to the closing quote. An open quote runs to the end of the line, as under lit.
    fn quoted(&mut self, quote: char, text: &mut String) {
        while let Some(c) = self.take() {
            if c == quote {
                return;
            }
            if c == '\\' && quote == '"' {
                let escaped = self.take_if(|next| matches!(next, '"' | '\\' | '$'));
                text.push(escaped.unwrap_or(c));
            } else {
                text.push(c);
            }
        }
    }

    fn word(&mut self) -> Word {
        let mut word = Word::plain("");
        let mut is_first = true;
        while let Some(c) = self.take_if(|c| !c.is_whitespace() && !OPERATOR_CHARS.contains(c)) {
            match c {
                '"' | '\'' => self.quoted(c, &mut word.text),
                // lit takes a word's first character as it is, even a backslash.
                '\\' if !is_first && !cfg!(windows) => word.text.extend(self.take()),
                _ => {
                    word.is_glob |= c == '*' || c == '?';
                    word.text.push(c);
                }
            }
            is_first = false;
        }
        word
    }

    fn token(&mut self) -> TokenKind {
        if let Some(operator) = self.operator() {
            if ["|", ";", "&&", "||", "&"].contains(&operator.as_str()) {
                return TokenKind::Separator(operator);
            }
            return TokenKind::Redirection(operator);
        }
        let word = self.word();
        let is_number = !word.text.is_empty() && word.text.bytes().all(|b| b.is_ascii_digit());
        if is_number && matches!(self.chars.peek(), Some((_, '<' | '>'))) {
            // The 2 of `2>` is a file descriptor, not an argument.
            return TokenKind::Redirection(word.text + &self.operator().unwrap_or_default());
        }
        TokenKind::Word(word)
    }
}

pub fn split(text: &str) -> Vec<Token> {
    let mut cursor = Scanner {
        chars: text.char_indices().peekable(),
        length: text.len(),
    };
    let mut tokens = Vec::new();
    loop {
        while cursor.take_if(char::is_whitespace).is_some() {}
        let start = cursor.position();
        if start == text.len() {
            return tokens;
        }
        let kind = cursor.token();
        tokens.push(Token {
            kind,
            span: start..cursor.position(),
        });
    }
}

/// Every part of a word that could be a check prefix: `A` and `B` in `--check-prefixes=A,B`.
pub fn names(text: &str) -> Vec<String> {
    let is_boundary = |c: char| !u8::try_from(c).is_ok_and(is_prefix_byte);
    let mut names = Vec::new();
    for token in split(text) {
        let spelled = &text[token.span];
        names.extend(spelled.split(is_boundary).map(str::to_owned));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_token_knows_its_place() {
        let text = r#"llc -a='x y'<%s 2>&1|FileCheck "é\"""#;
        let tokens = split(text);
        let spelled: Vec<&str> = tokens
            .iter()
            .map(|token| &text[token.span.clone()])
            .collect();
        let wanted = [
            "llc",
            "-a='x y'",
            "<",
            "%s",
            "2>&",
            "1",
            "|",
            "FileCheck",
            r#""é\"""#,
        ];
        assert_eq!(spelled, wanted);
        assert_eq!(tokens[1].word(), Some("-a=x y"));
        assert_eq!(tokens[8].word(), Some("é\""));
    }

    #[test]
    fn only_an_unquoted_star_is_a_glob() {
        let is_glob = |text| matches!(&split(text)[0].kind, TokenKind::Word(word) if word.is_glob);
        assert!(is_glob("*.s"));
        assert!(!is_glob("'*'.s"));
    }
}
