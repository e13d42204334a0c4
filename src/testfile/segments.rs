//! Finds the `{{regex}}` and `[[variable]]` blocks of a check's pattern, as FileCheck does.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Literal,
    /// `{{regex}}`
    Regex,
    /// `[[NAME]]`, `[[NAME:regex]]` or `[[#...]]`
    Variable,
    /// A block that does not end, with the rest of the pattern. FileCheck rejects it.
    Malformed(&'static str),
}

/// A block of a pattern, or the text between two blocks.
#[derive(Clone, Debug)]
pub struct Segment<'a> {
    pub syntax: Syntax,
    /// With the brackets of a block.
    pub text: &'a str,
    /// Where `text` stands in the pattern.
    pub span: Range<usize>,
}

impl<'a> Segment<'a> {
    pub fn is_block(&self) -> bool {
        matches!(self.syntax, Syntax::Regex | Syntax::Variable)
    }

    /// The text without the brackets of a block.
    pub fn inner(&self) -> &'a str {
        if self.is_block() {
            &self.text[2..self.text.len() - 2]
        } else {
            self.text
        }
    }
}

/// The length of the variable that `text` starts with. Its regex may hold brackets.
fn variable_length(text: &[u8]) -> Result<usize, &'static str> {
    let mut depth = 0_usize;
    let mut at = "[[".len();
    while at < text.len() {
        match text[at..] {
            [b']', b']', ..] if depth == 0 => return Ok(at + "]]".len()),
            [b'\\', ..] => at += 1,
            [b'[', ..] => depth += 1,
            [b']', ..] => depth = depth.checked_sub(1).ok_or("a stray `]`")?,
            _ => {}
        }
        at += 1;
    }
    Err("a `[[` without its `]]`")
}

/// Where each `{{` and `[[` starts.
pub fn block_openers(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'{', b'[', bytes).filter(|&at| bytes.get(at + 1) == Some(&bytes[at]))
}

/// The syntax and the length of the segment that `text` starts with.
fn first_segment(text: &str) -> Result<(Syntax, usize), &'static str> {
    if text.starts_with("{{") {
        let end = text.find("}}").ok_or("a `{{` without its `}}`")?;
        return Ok((Syntax::Regex, end + "}}".len()));
    }
    // Of three brackets, the first is plain text.
    if text.starts_with("[[") && !text.starts_with("[[[") {
        return Ok((Syntax::Variable, variable_length(text.as_bytes())?));
    }
    let next_block = block_openers(text).find(|&at| at > 0);
    Ok((Syntax::Literal, next_block.unwrap_or(text.len())))
}

/// The whole pattern, from left to right. The caller minds `{LITERAL}`.
pub fn segments(pattern: &str) -> impl Iterator<Item = Segment<'_>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let rest = Some(&pattern[done..]).filter(|rest| !rest.is_empty())?;
        let (syntax, length) =
            first_segment(rest).unwrap_or_else(|why| (Syntax::Malformed(why), rest.len()));
        let (text, span) = (&rest[..length], done..done + length);
        done = span.end;
        Some(Segment { syntax, text, span })
    })
}

/// The pattern with `filler` in place of each block.
pub fn replace_blocks(pattern: &str, filler: &str) -> String {
    segments(pattern)
        .map(|one| if one.is_block() { filler } else { one.text })
        .collect()
}

/// Applies `change` to the text between the blocks.
pub fn map_literals(pattern: &str, mut change: impl FnMut(&str) -> String) -> String {
    let mut mapped = String::new();
    for segment in segments(pattern) {
        if segment.is_block() {
            mapped += segment.text;
        } else {
            mapped += &change(segment.text);
        }
    }
    mapped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_end_where_file_check_ends_them() {
        assert_eq!(replace_blocks("a{{b}}}[[[c:[d]]]]e[[f", "_"), "a_}[_]e[[f");
        let mapped = map_literals("a{{[[:blank:]]}}c[[d:[e]+]]f", str::to_uppercase);
        assert_eq!(mapped, "A{{[[:blank:]]}}C[[d:[e]+]]F");
    }
}
