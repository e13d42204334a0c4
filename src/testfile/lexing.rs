//! Follows IR's strings and comments, which may span lines and hold anything.

use std::collections::BTreeMap;

use super::check_line::comment_text;
use super::yaml;
use crate::support::ids::LineId;

/// What a place in IR belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Within {
    Code,
    String,
    /// `/* ... */`
    BlockComment,
    LineComment,
}

/// A line with a block comment, or with a part of a string that spans lines.
pub struct Interrupted {
    pub starts: Within,
    /// The line without its comments, and with `""` for such a string.
    pub code: String,
}

/// Reads a line, or its first part: what its end belongs to, and its code.
pub fn read(starts: Within, text: &str) -> (Within, String) {
    let mut code = String::new();
    let mut rest = text;
    if starts != Within::Code {
        let closer = if starts == Within::String { "\"" } else { "*/" };
        let Some((_, after)) = rest.split_once(closer) else {
            return (starts, code);
        };
        rest = after;
    }
    while let Some(at) = memchr::memchr3(b'"', b';', b'/', rest.as_bytes()) {
        code.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some(string) = rest.strip_prefix('"') {
            let Some((content, after)) = string.split_once('"') else {
                return (Within::String, code + "\"\"");
            };
            code.extend(["\"", content, "\""]);
            rest = after;
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let Some((_, after)) = comment.split_once("*/") else {
                return (Within::BlockComment, code);
            };
            code.push(' ');
            rest = after;
        } else if rest.starts_with(';') {
            return (Within::LineComment, code);
        } else {
            code.push('/');
            rest = &rest[1..];
        }
    }
    (Within::Code, code + rest)
}

/// Whether a line that starts in code may hold more than whole strings and a `;` comment.
/// Nearly none does, and this test is cheaper than reading it.
fn may_be_interrupted(text: &str) -> bool {
    comment_text(text).is_none() && memchr::memchr2(b'"', b'/', text.as_bytes()).is_some()
}

/// The name of the file that `split-file` starts on this line.
pub fn split_file_part(text: &str) -> Option<&str> {
    let after_marker = text.strip_prefix("//").or(text.get(1..))?;
    Some(after_marker.strip_prefix("--- ")?.trim_start_matches(' '))
}

/// The interrupted lines of a test. Of a MIR file, only the IR document is read.
pub fn interrupted_lines<'a>(
    texts: impl Iterator<Item = &'a str>,
    is_mir: bool,
) -> BTreeMap<LineId, Interrupted> {
    let mut found = BTreeMap::new();
    // These count only once all is closed. What never closes is not IR, or llc will say so.
    let mut pending = Vec::new();
    let mut starts = Within::Code;
    let mut is_ir = !is_mir;
    for (index, text) in texts.enumerate() {
        let is_yaml_marker = is_mir && (text.starts_with("---") || text.starts_with("..."));
        if is_yaml_marker || split_file_part(text).is_some() {
            is_ir = !is_mir || yaml::starts_module(text);
            starts = Within::Code;
            pending.clear();
            continue;
        }
        if !is_ir || (starts == Within::Code && !may_be_interrupted(text)) {
            continue;
        }
        let (ends, code) = read(starts, text);
        let is_open = matches!(ends, Within::String | Within::BlockComment);
        if is_open || starts != Within::Code || text.contains("/*") {
            pending.push((LineId::new(index), Interrupted { starts, code }));
        }
        if is_open {
            starts = ends;
        } else {
            starts = Within::Code;
            found.extend(pending.drain(..));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_closed_again_interrupts_the_code() {
        let text = "a \"/*\" b ; \"\nc \"d\n; e\nf\" g /* \"\n*/ h\ni \"never closed\nj";
        let found = interrupted_lines(text.lines(), false);
        let found: Vec<_> = found
            .values()
            .map(|line| (line.starts, &*line.code))
            .collect();
        let wanted = [
            (Within::Code, "a \"/*\" b "),
            (Within::Code, "c \"\""),
            (Within::String, ""),
            (Within::String, " g "),
            (Within::BlockComment, " h"),
        ];
        assert_eq!(found, wanted);
    }
}
