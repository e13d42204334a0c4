//! Lines of output: splitting, blanks, and telling instructions from the rest.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// Its offset in the output.
    pub at: usize,
    pub text: &'a str,
}

impl Line<'_> {
    pub fn end(&self) -> usize {
        self.at + self.text.len()
    }
}

pub fn split(output: &str) -> Vec<Line<'_>> {
    let unterminated = (!output.ends_with('\n') && !output.is_empty()).then_some(output.len());
    let mut at = 0;
    let line_to = |end: usize| {
        let text = &output[at..end];
        Line {
            at: std::mem::replace(&mut at, end + 1),
            text: text.strip_suffix('\r').unwrap_or(text),
        }
    };
    memchr::memchr_iter(b'\n', output.as_bytes())
        .chain(unterminated)
        .map(line_to)
        .collect()
}

/// The bytes that these lines cover, or an empty range at `fallback`.
pub fn span(lines: &[Line], fallback: usize) -> Range<usize> {
    lines
        .first()
        .zip(lines.last())
        .map_or(fallback..fallback, |(first, last)| first.at..last.end())
}

pub fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

/// Keeps the first character, a tab as two spaces, and makes every later run of blanks one space.
pub fn squeeze(text: &str) -> String {
    let text = text.trim_ascii_end();
    let mut squeezed = String::with_capacity(text.len() + 10);
    let rest = match text.as_bytes().first() {
        Some(&blank @ (b'\t' | b' ')) => {
            squeezed.push_str(if blank == b'\t' { "  " } else { " " });
            &text[1..]
        }
        _ => text,
    };
    // Lone spaces are most blanks, and are copied with the words around them.
    let (bytes, mut copied) = (rest.as_bytes(), 0);
    let is_blank = |byte: u8| (byte == b' ') | (byte == b'\t');
    let needs_change = |pair: &[u8]| (pair[0] == b'\t') | ((pair[0] == b' ') & is_blank(pair[1]));
    while let Some(offset) = bytes[copied..].windows(2).position(needs_change) {
        let at = copied + offset;
        squeezed.push_str(&rest[copied..at]);
        squeezed.push(' ');
        copied = at
            + bytes[at..]
                .iter()
                .take_while(|&&byte| is_blank(byte))
                .count();
    }
    squeezed + &rest[copied..]
}

/// Splits a line into its code and its comment, marker included.
pub fn split_comment<'a>(text: &'a str, marker: &str) -> (&'a str, &'a str) {
    // `{{.*#+}}` stands for an x86 shuffle's operands, and what follows it describes them.
    if marker == "#" && text.contains("{{.*#+}}") {
        return (text, "");
    }
    let mut quotes = 0;
    let mut searched = 0;
    for (at, _) in text.match_indices(marker) {
        quotes += text[searched..at].matches('"').count();
        searched = at;
        if quotes % 2 == 0 {
            return text.split_at(at);
        }
    }
    (text, "")
}

/// Whether code, which has no comment, is more than a label or a directive.
pub fn is_instruction(code: &str) -> bool {
    let code = code.trim_ascii();
    !code.is_empty() && !code.starts_with('.') && !code.ends_with(':')
}

/// Follows llc's markers around inline assembly.
#[derive(Default)]
pub struct InlineAsm(bool);

impl InlineAsm {
    /// Whether this line, the next in order, is inside inline assembly.
    pub fn holds(&mut self, text: &str) -> bool {
        if !text.ends_with(['P', 'T', 'D', 't', 'd']) {
            return self.0;
        }
        match text.trim_start_matches([' ', '\t', '#', ';', '/', '@', '!']) {
            "APP" | "ASMSTART" | "InlineAsm Start" | "begin inline asm" => self.0 = true,
            "NO_APP" | "ASMEND" | "InlineAsm End" | "end inline asm" => self.0 = false,
            _ => {}
        }
        self.0
    }
}
