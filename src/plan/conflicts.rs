//! Takes git's conflict markers out of a test, where only generated checks conflict.

use bstr::ByteSlice;
use index_vec::IndexVec;

use crate::lit::directives::keyword_ending;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive, is_separator};
use crate::testfile::note;

/// git's default, and its least.
const MARKER_LENGTH: usize = 7;

/// A check inside a conflict. The update has to replace it, or the conflict is a true one.
pub struct Disputed {
    pub prefix: String,
    /// Its place in the resolved text.
    pub line: LineId,
    pub is_stub: bool,
}

#[derive(Default)]
pub struct Resolved {
    /// The test with our side of each conflict.
    pub bytes: Vec<u8>,
    pub disputed: Vec<Disputed>,
    /// For each line of `bytes`, its place in the conflicted file.
    origins: IndexVec<LineId, LineId>,
}

impl Resolved {
    /// A message about the resolved text, with the line number that the user sees.
    pub fn relocate(&self, mut message: Diagnostic) -> Diagnostic {
        let line = message.line.map(LineId::from_number);
        if let Some(origin) = line.and_then(|line| self.origins.get(line)) {
            message.line = Some(origin.number());
        }
        message
    }

    /// Notes a line of either side, unless it is something that no update writes.
    fn dispute(&mut self, text: &str, origin: LineId) -> Result<()> {
        if is_separator(text) || note::is_unused_list_header(text) {
            return Ok(());
        }
        let check = CheckLine::parse(text).filter(may_be_generated);
        let check = check.ok_or_else(|| true_conflict(origin))?;
        self.disputed.push(Disputed {
            prefix: check.prefix.to_owned(),
            line: self.origins.len_idx(),
            is_stub: check.is_stub(),
        });
        Ok(())
    }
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
    length >= MARKER_LENGTH && line.get(length).is_none_or(u8::is_ascii_whitespace)
}

impl Side {
    /// The side that this line opens, if it is the marker that can come next.
    fn opened_by(self, line: &[u8]) -> Option<Side> {
        match self {
            Side::Outside if is_marker(line, b'<') => Some(Side::Ours),
            Side::Ours if is_marker(line, b'|') => Some(Side::Base),
            Side::Ours | Side::Base if is_marker(line, b'=') => Some(Side::Theirs),
            Side::Theirs if is_marker(line, b'>') => Some(Side::Outside),
            _ => None,
        }
    }
}

fn may_be_generated(check: &CheckLine) -> bool {
    let is_hand_written = matches!(
        check.directive,
        Directive::Not | Directive::Dag | Directive::Count
    );
    !is_hand_written && check.prefix != "NOTE" && keyword_ending(check.prefix).is_none()
}

pub fn true_conflict(line: LineId) -> Diagnostic {
    Diagnostic::error("a merge conflict holds this line, which is not a generated check")
        .at(line)
        .help("resolve this conflict by hand and run again; conflicts in generated checks can stay")
}

/// `None` if the test has no conflict.
pub fn resolve(bytes: &[u8]) -> Result<Option<Resolved>> {
    if !bytes.starts_with(b"<<<<<<<") && bytes.find("\n<<<<<<<").is_none() {
        return Ok(None);
    }
    let mut resolved = Resolved::default();
    let mut side = Side::Outside;
    let mut opened_at = LineId::FIRST;
    for (index, text) in bytes.lines_with_terminator().enumerate() {
        let line = LineId::new(index);
        if let Some(next) = side.opened_by(text) {
            if next == Side::Ours {
                opened_at = line;
            }
            side = next;
            continue;
        }
        if matches!(side, Side::Ours | Side::Theirs) {
            resolved.dispute(&text.trim_ascii_end().to_str_lossy(), line)?;
        }
        if matches!(side, Side::Outside | Side::Ours) {
            resolved.bytes.extend_from_slice(text);
            resolved.origins.push(line);
        }
    }
    if side != Side::Outside {
        return Err(Diagnostic::error("this merge conflict is never closed")
            .at(opened_at)
            .help("remove the leftover conflict markers"));
    }
    Ok(Some(resolved))
}
