//! Text as FileCheck sees it.

use super::MatchFlags;

/// FileCheck's input in its canonical form. The offsets of matches count in this form.
pub struct CheckInput(Vec<u8>);

impl CheckInput {
    pub fn new(text: &[u8], options: &MatchFlags) -> Self {
        CheckInput(canonical(text, options.strict_whitespace))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Turns CRLF into LF and, unless blanks are strict, each run of them into one space.
pub fn canonical(text: &[u8], strict_whitespace: bool) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    for (at, &byte) in text.iter().enumerate() {
        if byte == b'\r' && text.get(at + 1) == Some(&b'\n') {
            continue;
        }
        if strict_whitespace || !matches!(byte, b' ' | b'\t') {
            result.push(byte);
        } else if result.last() != Some(&b' ') {
            result.push(b' ');
        }
    }
    result
}

/// How many line ends a text holds. To FileCheck a lone CR is one too, and so is LF with CR.
pub fn count_line_ends(text: &[u8]) -> usize {
    let mut count = 0;
    let mut rest = text;
    while let Some(at) = memchr::memchr2(b'\n', b'\r', rest) {
        let is_pair = matches!(rest[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        rest = &rest[at + 1 + usize::from(is_pair)..];
        count += 1;
    }
    count
}
