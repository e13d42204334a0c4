//! What a style sees of a test when it makes room for new blocks.

use index_vec::IndexVec;

use super::StyleRef;
use crate::support::ids::{LineId, Lines};
use crate::testfile::outline::Function;
use crate::testfile::source::Source;

/// A test before its update.
pub struct OldText<'a> {
    pub source: &'a Source<'a>,
    pub style: StyleRef,
    /// For each line, whether it stands outside all `--disable` regions.
    pub enabled: &'a IndexVec<LineId, bool>,
    /// Whether a line is a check that an update replaces.
    pub is_managed_check: Box<dyn Fn(LineId) -> bool + 'a>,
}

/// How one function is cleared.
#[derive(Default)]
pub struct Room {
    pub dropped: Vec<LineId>,
    /// The line before which the blocks go; `None` if the rest of the function is disabled.
    pub place: Option<LineId>,
}

impl OldText<'_> {
    /// The managed checks and the separators among these lines.
    pub fn checks_in(&self, lines: Lines) -> Vec<LineId> {
        let is_ours =
            |line| self.style.is_separator(self.source.text(line)) || (self.is_managed_check)(line);
        lines
            .iter()
            .filter(|&line| self.enabled[line] && is_ours(line))
            .collect()
    }

    pub fn is_blank_or_comment(&self, line: LineId) -> bool {
        let text = self.source.text(line);
        text.is_empty() || text.trim_ascii_start().starts_with(';')
    }

    /// The first enabled line below the header that `is_leading` does not take, or the end.
    pub fn first_after_header(
        &self,
        function: &Function,
        is_leading: impl Fn(LineId) -> bool,
    ) -> Option<LineId> {
        let end = function.lines.end;
        for line in (function.header + 1).until(end) {
            if self.enabled[line] && !is_leading(line) {
                return Some(line);
            }
        }
        self.enabled[end.previous()].then_some(end)
    }
}
