//! Takes git's conflict markers out of a test, where only generated checks conflict.

use bstr::ByteSlice;

use super::check_line::{CheckLine, Directive, is_separator};
use super::note;
use crate::support::diagnostic::{Diagnostic, Result};

/// A check inside a conflict. The update has to replace it, or the conflict is a true one.
pub struct Disputed {
    pub prefix: String,
    /// Its place in the resolved text, as a line index.
    pub index: usize,
    pub is_stub: bool,
}

pub struct Resolved {
    /// The test with our side of each conflict.
    pub bytes: Vec<u8>,
    pub disputed: Vec<Disputed>,
    /// For each line of `bytes`, its number in the conflicted file.
    pub line_numbers: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Outside,
    Ours,
    Base,
    Theirs,
}

fn is_marker(line: &[u8], symbol: u8) -> bool {
    let length = line.iter().take_while(|&&byte| byte == symbol).count();
    length >= 7 && line.get(length).is_none_or(u8::is_ascii_whitespace)
}

pub fn true_conflict(line: usize) -> Diagnostic {
    Diagnostic::error("a merge conflict holds this line, which is not a generated check")
        .at(line)
        .help("resolve this conflict by hand and run again; conflicts in generated checks can stay")
}

/// `None` if the test has no conflict.
pub fn resolve(bytes: &[u8]) -> Result<Option<Resolved>> {
    if !bytes.starts_with(b"<<<<<<<") && bytes.find("\n<<<<<<<").is_none() {
        return Ok(None);
    }
    let mut resolved = Resolved {
        bytes: Vec::new(),
        disputed: Vec::new(),
        line_numbers: Vec::new(),
    };
    let (mut side, mut opened_at) = (Side::Outside, 0);
    for (number, line) in (1..).zip(bytes.lines_with_terminator()) {
        let next = match side {
            Side::Outside if is_marker(line, b'<') => Side::Ours,
            Side::Ours if is_marker(line, b'|') => Side::Base,
            Side::Ours | Side::Base if is_marker(line, b'=') => Side::Theirs,
            Side::Theirs if is_marker(line, b'>') => Side::Outside,
            _ => side,
        };
        if next != side {
            opened_at = if next == Side::Ours {
                number
            } else {
                opened_at
            };
            side = next;
            continue;
        }
        if matches!(side, Side::Ours | Side::Theirs) {
            let text = line.trim_ascii_end().to_str_lossy();
            match CheckLine::parse(&text) {
                _ if is_separator(&text) || note::is_unused_list_header(&text) => {}
                Some(check)
                    if !matches!(
                        check.directive,
                        Directive::Not | Directive::Dag | Directive::Count
                    ) =>
                {
                    let (prefix, index) = (check.prefix.to_owned(), resolved.line_numbers.len());
                    if ["RUN", "DEFINE", "REDEFINE", "NOTE"].contains(&check.prefix) {
                        return Err(true_conflict(number));
                    }
                    resolved.disputed.push(Disputed {
                        prefix,
                        index,
                        is_stub: check.is_stub(),
                    });
                }
                _ => return Err(true_conflict(number)),
            }
        }
        if matches!(side, Side::Outside | Side::Ours) {
            resolved.bytes.extend_from_slice(line);
            resolved.line_numbers.push(number);
        }
    }
    if side != Side::Outside {
        let error = Diagnostic::error("this merge conflict is never closed").at(opened_at);
        return Err(error.help("remove the leftover conflict markers"));
    }
    Ok(Some(resolved))
}
