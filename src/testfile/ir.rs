//! Finds the function definitions in LLVM IR.

use std::ops::Range;

use super::check_line::{comment_text, is_separator};
use super::outline::{Form, Function};
use super::source::Source;
use regex::regex;

fn is_define(line: &str) -> bool {
    let rest = line.trim_ascii_start().strip_prefix("define");
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '<', '{', '[', '%']))
}

/// Removes the quotes and `\XX` escapes from a name as IR spells it.
pub fn decode_name(spelled: &str) -> String {
    let Some(quoted) = spelled
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    else {
        return spelled.to_owned();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    while let Some((&first, tail)) = rest.split_first() {
        let hex = |digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let (byte, skipped) = match (first, tail.get(..2).and_then(hex)) {
            (b'\\', Some(byte)) => (byte, 2),
            (b'\\', None) if tail.starts_with(b"\\") => (first, 1),
            _ => (first, 0),
        };
        bytes.push(byte);
        rest = &tail[skipped..];
    }
    // A leading \01 only tells llc not to decorate the name.
    String::from_utf8_lossy(bytes.strip_prefix(&[1]).unwrap_or(&bytes)).into_owned()
}

pub fn target_triple<'a>(source: &'a Source, lines: Range<usize>) -> Option<&'a str> {
    let mut candidates = source.lines[lines]
        .iter()
        .filter(|line| line.trim_ascii_start().starts_with("target"));
    candidates.find_map(|line| {
        Some(
            regex!(r#"triple\s*=\s*"([^"]+)""#)
                .captures(line)?
                .get(1)?
                .as_str(),
        )
    })
}

/// Follows the brackets of a definition, outside strings and comments.
#[derive(Default)]
struct Brackets {
    depth: i64,
}

impl Brackets {
    /// Whether the line ends the definition.
    fn closes(&mut self, line: &str) -> bool {
        let (mut in_string, mut last) = (false, b' ');
        for byte in line.bytes() {
            match byte {
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b';' => break,
                b' ' | b'\t' => continue,
                b'{' | b'(' => self.depth += 1,
                b'}' | b')' => self.depth -= 1,
                _ => {}
            }
            last = byte;
        }
        last == b'}' && self.depth <= 0
    }
}

/// Reads the definition that starts on `start` and ends by `limit`.
fn function_at(source: &Source, start: usize, limit: usize) -> Option<Function> {
    let is_code = |&index: &usize| comment_text(&source.lines[index]).is_none();
    let mut signature = String::new();
    let (header, name, rest) = (start..limit).filter(is_code).find_map(|index| {
        let line = &source.lines[index];
        let found = regex!(r#"@(?:"[^"]*"|[-a-zA-Z0-9$._]+)"#).find(line);
        signature.extend([
            &line[..found.map_or(line.len(), |found| found.start())],
            " ",
        ]);
        found.map(|found| {
            (
                index,
                decode_name(&found.as_str()[1..]),
                &line[found.end()..],
            )
        })
    })?;
    let mut brackets = Brackets::default();
    let (form, end) = if brackets.closes(rest) {
        let is_check =
            |index: usize| source.check(index).is_some() || is_separator(&source.lines[index]);
        (
            Form::OneLineIr,
            (header + 1..limit).find(|&index| !is_check(index)),
        )
    } else {
        let last = (header + 1..limit)
            .filter(is_code)
            .find(|&index| brackets.closes(&source.lines[index]));
        (Form::Ir, last.map(|last| last + 1))
    };
    Some(Function {
        name,
        form,
        lines: start..end.unwrap_or(limit),
        header,
        signature,
    })
}

pub fn functions(source: &Source, lines: Range<usize>) -> Vec<Function> {
    let starts: Vec<usize> = lines
        .clone()
        .filter(|&index| is_define(&source.lines[index]))
        .collect();
    let limits = starts.iter().skip(1).copied().chain([lines.end]);
    starts
        .iter()
        .zip(limits)
        .filter_map(|(&start, limit)| function_at(source, start, limit))
        .collect()
}
