//! Lines of output: splitting, blanks, and telling instructions from the rest.

use std::ops::Range;

/// A line of output, without its line ending.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// Its offset in the output.
    pub at: usize,
    pub text: &'a str,
}

impl Line<'_> {
    /// The offset just past its text.
    pub fn end(&self) -> usize {
        self.at + self.text.len()
    }
}

/// The output with each CRLF as a line feed, which is how FileCheck reads it too.
pub fn with_line_feeds(output: String) -> String {
    if output.contains('\r') {
        output.replace("\r\n", "\n")
    } else {
        output
    }
}

/// The lines of an output. The last one needs no line ending.
pub fn split(output: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut at = 0;
    for whole in output.split_inclusive('\n') {
        let text = whole.strip_suffix('\n').unwrap_or(whole);
        let text = text.strip_suffix('\r').unwrap_or(text);
        lines.push(Line { at, text });
        at += whole.len();
    }
    lines
}

/// The bytes that these lines cover, or an empty range at `fallback`.
pub fn span(lines: &[Line], fallback: usize) -> Range<usize> {
    match (lines.first(), lines.last()) {
        (Some(first), Some(last)) => first.at..last.end(),
        _ => fallback..fallback,
    }
}

pub fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

/// Makes each run of blanks one space, and drops those at the end.
///
/// As in LLVM's script, the first character is no part of a run, and a tab there counts as two
/// spaces. So an instruction and a deeply indented comment both start with two.
pub fn squeeze(text: &str) -> String {
    let text = text.trim_ascii_end();
    let (indent, mut rest) = match text.as_bytes().first() {
        Some(b'\t') => ("  ", &text[1..]),
        Some(b' ') => (" ", &text[1..]),
        _ => ("", text),
    };
    // The spare room is for the padding that a check gets later.
    let mut squeezed = String::with_capacity(text.len() + 10);
    squeezed.push_str(indent);
    while let Some(run) = next_run_to_squeeze(rest.as_bytes()) {
        squeezed.push_str(&rest[..run.start]);
        squeezed.push(' ');
        rest = &rest[run.end..];
    }
    squeezed + rest
}

/// The first run of blanks that is not a lone space. Lone spaces are most blanks, so it pays to
/// copy them with the words around them.
fn next_run_to_squeeze(bytes: &[u8]) -> Option<Range<usize>> {
    // `|` and `&` spare this hot loop the branches of `||` and `&&`.
    let is_blank = |byte: u8| (byte == b' ') | (byte == b'\t');
    let starts_run = |pair: &[u8]| (pair[0] == b'\t') | ((pair[0] == b' ') & is_blank(pair[1]));
    let start = bytes.windows(2).position(starts_run)?;
    let blanks = bytes[start..].iter().take_while(|&&byte| is_blank(byte));
    Some(start..start + blanks.count())
}

/// Splits a line into its code and its comment, marker included. A marker in quotes is code.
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

/// Follows llc's markers around inline assembly, such as `#APP` and `#NO_APP`.
#[derive(Default)]
pub struct InlineAsm {
    is_inside: bool,
}

impl InlineAsm {
    /// Whether this line, the next in order, is inside inline assembly. The opening marker is
    /// inside, and the closing one is not.
    pub fn holds(&mut self, text: &str) -> bool {
        // The last letters of the markers below rule out most lines cheaply.
        if !text.ends_with(['P', 'T', 'D', 't', 'd']) {
            return self.is_inside;
        }
        match text.trim_start_matches([' ', '\t', '#', ';', '/', '@', '!']) {
            "APP" | "ASMSTART" | "InlineAsm Start" | "begin inline asm" => self.is_inside = true,
            "NO_APP" | "ASMEND" | "InlineAsm End" | "end inline asm" => self.is_inside = false,
            _ => {}
        }
        self.is_inside
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_know_their_offsets_whatever_their_ending() {
        let lines = split("a\r\n\nb");
        let lines: Vec<_> = lines.iter().map(|line| (line.at, line.text)).collect();
        assert_eq!(lines, [(0, "a"), (3, ""), (4, "b")]);
        assert!(split("").is_empty());
    }

    #[test]
    fn squeezing_sets_the_first_character_apart() {
        assert_eq!(squeeze("\tmovl\t%edi,  %eax \t"), "  movl %edi, %eax");
        assert_eq!(squeeze("        # kill"), "  # kill");
        assert_eq!(squeeze("\t\tnop"), "   nop");
        assert_eq!(squeeze("f:   # @f"), "f: # @f");
    }

    #[test]
    fn a_quoted_marker_starts_no_comment() {
        assert_eq!(
            split_comment("call \"a#b\" # c", "#"),
            ("call \"a#b\" ", "# c")
        );
    }
}
