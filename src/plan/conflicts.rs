//! Takes git's conflict markers out of a test, where only generated checks conflict.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::authors::Author;
use super::test::Test;
use crate::lit::directives::keyword_ending;
use crate::style::{self, Fit, StyleRef};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::support::limits;
use crate::testfile::check_line::{CheckLine, Directive, is_separator};
use crate::testfile::note;
use crate::testfile::outline::{Form, Function};

/// git's default, and its least.
const MARKER_LENGTH: usize = 7;

/// A check inside a conflict. The update has to replace it, or the conflict is a true one.
pub struct Disputed {
    pub prefix: String,
    /// Its place in the resolved text.
    pub line: LineId,
    /// The whole line.
    pub text: String,
    side: ConflictSide,
    /// For a line of their side, whether ours has it too.
    is_on_both_sides: bool,
    /// Whether the line above it, on its side, is a `-LABEL` check.
    follows_label: bool,
}

impl Disputed {
    pub fn check(&self) -> Option<CheckLine<'_>> {
        CheckLine::parse(&self.text)
    }
}

#[derive(Default)]
pub struct Resolved {
    /// The test with our side of each conflict.
    pub bytes: Vec<u8>,
    pub disputed: Vec<Disputed>,
    /// How many lines `bytes` has.
    line_count: usize,
}

impl Resolved {
    /// Notes a line of either side, unless it is something that no update writes.
    fn dispute(&mut self, text: &str, origin: LineId, conflict: &Conflict) -> Result<()> {
        if is_separator(text) || note::is_unused_list_header(text) {
            return Ok(());
        }
        let is_check = |it: &CheckLine| it.prefix != "NOTE" && keyword_ending(it.prefix).is_none();
        let check = CheckLine::parse(text).filter(is_check);
        let check = check.ok_or_else(|| true_conflict(origin))?;
        self.disputed.push(Disputed {
            prefix: check.prefix.to_owned(),
            line: LineId::new(self.line_count),
            text: text.to_owned(),
            side: conflict.side,
            is_on_both_sides: conflict.our_lines.contains(text),
            follows_label: conflict.follows_label,
        });
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ConflictSide {
    Ours,
    Base,
    Theirs,
}

/// The conflict that is being read.
struct Conflict {
    opened_at: LineId,
    /// A criss-cross merge nests conflicts in the base, and tells them apart by this.
    marker_length: usize,
    side: ConflictSide,
    our_lines: HashSet<String>,
    /// Whether a label stands directly above the conflict, and above the line that comes next.
    opens_below_label: bool,
    follows_label: bool,
}

/// The symbol of a conflict marker, and how often it stands there.
fn marker(line: &[u8]) -> Option<(u8, usize)> {
    let symbol = *line.first().filter(|first| b"<|=>".contains(first))?;
    let length = line.iter().take_while(|&&byte| byte == symbol).count();
    let stands_alone = line.get(length).is_none_or(u8::is_ascii_whitespace);
    (length >= MARKER_LENGTH && stands_alone).then_some((symbol, length))
}

fn is_label(line: &[u8]) -> bool {
    CheckLine::parse(&line.to_str_lossy()).is_some_and(|check| check.directive == Directive::Label)
}

impl Resolved {
    fn keep(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.line_count += 1;
    }

    fn open(&self, opened_at: LineId, marker_length: usize) -> Conflict {
        let opens_below_label = self.bytes.lines().next_back().is_some_and(is_label);
        Conflict {
            opened_at,
            marker_length,
            side: ConflictSide::Ours,
            our_lines: HashSet::new(),
            opens_below_label,
            follows_label: opens_below_label,
        }
    }

    /// Reads a line inside a conflict, and gives the conflict back unless that line closes it.
    fn read(
        &mut self,
        mut conflict: Conflict,
        text: &[u8],
        line: LineId,
    ) -> Result<Option<Conflict>> {
        let own_marker = marker(text).filter(|&(_, length)| length == conflict.marker_length);
        match (own_marker.map(|(symbol, _)| symbol), conflict.side) {
            (Some(b'|'), ConflictSide::Ours) => conflict.side = ConflictSide::Base,
            (Some(b'='), ConflictSide::Ours | ConflictSide::Base) => {
                conflict.side = ConflictSide::Theirs;
                conflict.follows_label = conflict.opens_below_label;
            }
            (Some(b'>'), ConflictSide::Theirs) => return Ok(None),
            (Some(_), _) => {
                return Err(Diagnostic::error(
                    "this conflict marker is nested in another conflict",
                )
                .at(line)
                .help("resolve this conflict by hand and run again"));
            }
            (None, ConflictSide::Base) => {}
            (None, side) => {
                let trimmed = text.trim_ascii_end().to_str_lossy();
                self.dispute(&trimmed, line, &conflict)?;
                conflict.follows_label = is_label(text);
                if side == ConflictSide::Ours {
                    self.keep(text);
                    conflict.our_lines.insert(trimmed.into_owned());
                }
            }
        }
        Ok(Some(conflict))
    }
}

/// Whether an update replaces the checks that stand directly above this line.
fn regenerates_above(test: &Test, line: LineId) -> bool {
    let above = line.previous();
    let closes_ir = |function: &Function| function.form == Form::Ir && function.lines.end == line;
    // Below the line that closes a function, checks are between the functions.
    let closes_function = test.outline.function_at(above).is_some_and(|function| {
        closes_ir(function) || test.source.text(above).trim_ascii_start() == "..."
    });
    test.regenerates(above) && (test.appends_blocks() || !closes_function)
}

/// Refuses a merge conflict in checks that the update does not replace.
pub fn ensure_generated(test: &Test, disputed: &[Disputed]) -> Result<()> {
    // The style of their last label; that of the block above, where a conflict starts inside one.
    let mut style = test.style;
    for disputed in disputed {
        let Some(check) = disputed.check().filter(|check| !check.is_stub()) else {
            continue;
        };
        let above = test.blocks_in(LineId::FIRST.until(disputed.line)).last();
        if check.directive == Directive::Label {
            style = style::of_label(check.pattern);
        }
        let fits = |style: StyleRef| {
            check.directive == Directive::Label
                || style.fit(&check, disputed.follows_label, &test.options) == Fit::Exact
        };
        let is_generated = match disputed.side {
            ConflictSide::Ours => test.author(disputed.line) != Author::HandWritten,
            _ if disputed.is_on_both_sides => true,
            _ => {
                test.ownership.is_ours() && (fits(style) || above.is_some_and(|it| fits(it.style)))
            }
        };
        let is_replaced = test.manages(check.prefix, disputed.line.previous())
            && regenerates_above(test, disputed.line);
        if !is_generated || !is_replaced {
            return Err(true_conflict(disputed.line).details([&disputed.text]));
        }
    }
    Ok(())
}

fn true_conflict(line: LineId) -> Diagnostic {
    Diagnostic::error("a merge conflict holds this line, which is not a generated check")
        .at(line)
        .help("resolve this conflict by hand and run again; conflicts in generated checks can stay")
}

/// `None` if the test has no conflict.
pub fn resolve(bytes: &[u8]) -> Result<Option<Resolved>> {
    let has_marker = bytes.starts_with(b"<<<<<<<") || bytes.find("\n<<<<<<<").is_some();
    // A file that is too large is refused when it is parsed.
    if !has_marker || bytes.len() > limits::TEST_BYTES {
        return Ok(None);
    }
    let mut resolved = Resolved::default();
    let mut open: Option<Conflict> = None;
    for (index, text) in bytes.lines_with_terminator().enumerate() {
        let line = LineId::new(index);
        match (open.take(), marker(text)) {
            (Some(conflict), _) => open = resolved.read(conflict, text, line)?,
            (None, Some((b'<', length))) => open = Some(resolved.open(line, length)),
            (None, _) => resolved.keep(text),
        }
    }
    if let Some(Conflict { opened_at, .. }) = open {
        return Err(Diagnostic::error("this merge conflict is never closed")
            .at(opened_at)
            .help("remove the leftover conflict markers"));
    }
    Ok(Some(resolved))
}
