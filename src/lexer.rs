//! Cuts a line of code into registers, labels, numbers, words and signs.

use std::collections::HashSet;

use regex::regex;

use crate::filecheck::variables::split_name;
use crate::target::metrics;
use crate::target::registers::{Mention, Register, RegisterModel};
use crate::testfile::segments::{Segment, Syntax, segments};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenClass {
    /// A register of the target's model, or a tuple of `width` of them.
    Register {
        first: Register,
        width: u32,
    },
    /// A register whose name means nothing: MIR's `%4`, or a FileCheck variable.
    Virtual,
    /// Looks like a register, on a target that has no model.
    Unmodelled,
    Label,
    Number(i128),
    Word,
    Sign,
}

#[derive(Clone, Copy)]
pub struct CodeToken<'a> {
    pub kind: TokenClass,
    /// For a register, its name without a suffix such as `.4s`.
    pub text: &'a str,
    /// What a renaming leaves of a register: its prefix and its suffix.
    pub class: (&'a str, &'a str),
    pub start: usize,
    pub end: usize,
    /// Which operand it is part of, counted from 0.
    pub operand: usize,
    pub is_read: bool,
    pub is_written: bool,
    /// Whether it must keep its name.
    pub is_pinned: bool,
}

impl<'a> CodeToken<'a> {
    pub fn is_register(&self) -> bool {
        matches!(
            self.kind,
            TokenClass::Register { .. } | TokenClass::Virtual | TokenClass::Unmodelled
        )
    }

    pub fn number(&self) -> Option<i128> {
        match self.kind {
            TokenClass::Number(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_sign(&self, sign: &str) -> bool {
        self.kind == TokenClass::Sign && self.text == sign
    }

    /// What stays of it when registers and labels are renamed.
    pub fn shape(&self) -> (&'a str, &'a str, u32) {
        match self.kind {
            TokenClass::Register { width, .. } => (self.class.0, self.class.1, width),
            TokenClass::Virtual | TokenClass::Unmodelled => (self.class.0, self.class.1, 1),
            TokenClass::Label => ("", "L", 0),
            TokenClass::Number(_) | TokenClass::Word | TokenClass::Sign => (self.text, "", 0),
        }
    }
}

/// What it takes to tell the tokens of one listing apart.
pub struct Lexer<'a> {
    model: Option<&'a RegisterModel>,
    is_assembly: bool,
    /// The labels that the listing defines.
    pub labels: HashSet<&'a str>,
    /// The stems of the registers that it declares, as `.reg .b32 %r<5>;` does.
    declared: HashSet<&'a str>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$".contains(&byte) || !byte.is_ascii()
}

fn end_of_word(line: &str, from: usize) -> usize {
    from + line[from..]
        .bytes()
        .take_while(|&b| is_word_byte(b))
        .count()
}

fn stem(name: &str) -> &str {
    name.trim_end_matches(|letter: char| letter.is_ascii_digit())
}

fn number(text: &str) -> Option<i128> {
    let size = metrics::number(text.trim_start_matches('-'))?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Some(sign * i128::from(size))
}

/// `bb.1` in MIR's `%bb.1` and `bb.1.entry`.
fn basic_block(word: &str) -> Option<&str> {
    let name = word.trim_start_matches('%');
    let digits = name.strip_prefix("bb.")?.bytes();
    Some(&name[.."bb.".len() + digits.take_while(u8::is_ascii_digit).count()])
}

impl<'a> Lexer<'a> {
    pub fn new(code: &'a [String], model: Option<&'a RegisterModel>, is_assembly: bool) -> Self {
        let definitions = code.iter().filter(|line| line.ends_with(':'));
        let names = definitions.map(|line| &line[..end_of_word(line, 0)]);
        let declarations = code.iter().filter(|line| line.starts_with(".reg "));
        Lexer {
            model,
            is_assembly,
            labels: names
                .filter_map(|name| basic_block(name).or(is_assembly.then_some(name)))
                .collect(),
            declared: declarations
                .filter_map(|line| line.rsplit(' ').next()?.split('<').next())
                .collect(),
        }
    }

    /// Blanks and commas make no tokens.
    pub fn tokens(&self, line: &'a str) -> Vec<CodeToken<'a>> {
        let mentions = self.model.map(|model| model.mentions(line));
        let mut mentions = mentions.iter().flatten().peekable();
        let mut tokens: Vec<CodeToken> = Vec::with_capacity(8);
        let (mut at, mut operand, mut depth) = (0, 0, 0usize);
        while let Some(&byte) = line.as_bytes().get(at) {
            if byte == b',' || byte.is_ascii_whitespace() {
                operand += usize::from(byte == b',' && depth == 0);
                at += 1;
                continue;
            }
            while mentions.next_if(|mention| mention.start < at).is_some() {}
            let mut token = match mentions.next_if(|mention| mention.start == at) {
                Some(mention) => self.register(line, mention),
                None => self.other(line, at),
            };
            token.operand = operand;
            if token.kind == TokenClass::Sign {
                match token.text {
                    "(" | "[" | "{" => depth += 1,
                    ")" | "]" | "}" => depth = depth.saturating_sub(1),
                    // AMDGPU's ` :: ` starts a second operation.
                    ":" if line[at..].starts_with(":: ") => operand = 0,
                    _ => {}
                }
            }
            at = token.end;
            tokens.push(token);
        }
        tokens
    }

    fn register(&self, line: &'a str, mention: &Mention) -> CodeToken<'a> {
        let spelled: Vec<_> = mention.spelled().collect();
        let (first, digits) = spelled[0].clone();
        let mut prefix = &line[mention.start..digits.start];
        let mut name_end = spelled[spelled.len() - 1].1.end;
        if prefix.ends_with('[') && line[name_end..].starts_with(']') {
            name_end += 1;
        }
        let bank = self.model.map(|model| &model.banks[first.bank]);
        if let Some(bank) = bank.filter(|bank| bank.distinct) {
            prefix = &bank.prefixes[0];
        }
        let has_suffix = line[name_end..].starts_with(['.', '\'']);
        let end = if has_suffix {
            end_of_word(line, name_end + 1)
        } else {
            name_end
        };
        let width = mention.registers().count() as u32;
        CodeToken {
            text: &line[mention.start..name_end],
            class: (prefix.trim_end_matches('['), &line[name_end..end]),
            is_pinned: bank.is_some_and(|bank| bank.fixed.holds(first)),
            ..plain(
                TokenClass::Register { first, width },
                line,
                mention.start,
                end,
            )
        }
    }

    fn other(&self, line: &'a str, at: usize) -> CodeToken<'a> {
        let rest = &line[at..];
        if rest.starts_with(['{', '['])
            && let Some(token) = block(line, at)
        {
            return token;
        }
        let starts_word = match rest.as_bytes() {
            [b'-', next, ..] => next.is_ascii_digit(),
            [b'%' | b'$', ..] => self.model.is_none(),
            [first, ..] => is_word_byte(*first),
            [] => false,
        };
        if !starts_word {
            return plain(TokenClass::Sign, line, at, at + 1);
        }
        let first_length = rest.chars().next().map_or(1, char::len_utf8);
        let word = plain(
            TokenClass::Word,
            line,
            at,
            end_of_word(line, at + first_length),
        );
        self.classify(word)
    }

    fn classify(&self, word: CodeToken<'a>) -> CodeToken<'a> {
        let text = word.text;
        let as_kind = |kind| CodeToken { kind, ..word };
        let as_register = |kind| CodeToken {
            kind,
            class: (stem(text), ""),
            ..word
        };
        if let Some(value) = number(text) {
            return as_kind(TokenClass::Number(value));
        }
        if let Some(name) = basic_block(text) {
            return CodeToken {
                text: name,
                ..as_kind(TokenClass::Label)
            };
        }
        let is_numbered = stem(text).len() < text.len();
        let local = regex!(r"^[.$]?[Ll]?_*(BB|CPI|JTI|tmp|func_end|func_begin)[0-9_]+$");
        let may_be_local = is_numbered && text.starts_with(['.', '$', 'L', 'l', 'B']);
        if self.labels.contains(text) || (may_be_local && local.is_match(text)) {
            return as_kind(TokenClass::Label);
        }
        if self.model.is_some() {
            return word;
        }
        if is_numbered && (self.declared.contains(stem(text)) || stem(text) == "%") {
            return as_register(TokenClass::Virtual);
        }
        let is_short_name = || word.start > 0 && regex!(r"^%?[a-z]{1,3}[0-9]+$").is_match(text);
        if text.starts_with('$') || (self.is_assembly && is_short_name()) {
            return as_register(TokenClass::Unmodelled);
        }
        word
    }
}

fn plain(kind: TokenClass, line: &str, start: usize, end: usize) -> CodeToken<'_> {
    CodeToken {
        kind,
        text: &line[start..end],
        class: ("", ""),
        start,
        end,
        operand: 0,
        is_read: false,
        is_written: false,
        is_pinned: false,
    }
}

/// A FileCheck regex or variable. `[[X:%[0-9]+]]`, `[[X]]` and `[[X+1]]` all name `X`.
fn block(line: &str, at: usize) -> Option<CodeToken<'_>> {
    let block = segments(&line[at..]).next().filter(Segment::is_block)?;
    let word = plain(TokenClass::Word, line, at, at + block.text.len());
    if block.syntax == Syntax::Regex {
        return Some(word);
    }
    let (name, rest) = split_name(block.inner())?;
    let is_definition = rest.starts_with(':');
    (is_definition || rest.is_empty() || number(rest.trim_start_matches('+')).is_some()).then_some(
        CodeToken {
            kind: TokenClass::Virtual,
            text: name,
            class: ("%", if is_definition { "" } else { rest }),
            ..word
        },
    )
}
