//! A type for each kind of index, so that a line cannot be passed where a prefix is meant.

use index_vec::define_index_type;

define_index_type! {
    /// A line of a test, counted from 0. People count from 1: see [`LineId::number`].
    pub struct LineId = u32;
}

define_index_type! {
    /// A RUN line with its continuations, in the order of the script.
    pub struct RunLineId = u32;
}

define_index_type! {
    /// One pipeline of the script. `a | b && c` is a RUN line with two steps.
    pub struct StepId = u32;
}

define_index_type! {
    /// A FileCheck command whose checks we write.
    pub struct RunId = u32;
}

define_index_type! {
    /// A check prefix, such as `GFX9`.
    pub struct PrefixId = u32;
}

define_index_type! {
    /// A function that blocks are written for.
    pub struct RowId = u32;
}

impl LineId {
    pub const FIRST: LineId = LineId::from_raw_unchecked(0);

    /// The line with this number in a message or an editor.
    pub fn from_number(number: usize) -> Self {
        LineId::new(number.saturating_sub(1).min(LineId::MAX_INDEX))
    }

    pub fn number(self) -> usize {
        self.index() + 1
    }

    /// The line above, or the first line itself.
    pub fn previous(self) -> Self {
        LineId::new(self.index().saturating_sub(1))
    }

    /// The lines from this one up to, but without, `end`.
    pub fn until(self, end: LineId) -> Lines {
        Lines { start: self, end }
    }
}

/// Consecutive lines of a test. `end` is the first line that is not among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lines {
    pub start: LineId,
    pub end: LineId,
}

type LineIter = std::iter::Map<std::ops::Range<usize>, fn(usize) -> LineId>;

impl Lines {
    pub const NONE: Lines = Lines {
        start: LineId::FIRST,
        end: LineId::FIRST,
    };

    pub fn iter(self) -> LineIter {
        (self.start.index()..self.end.index()).map(LineId::new)
    }

    pub fn contains(self, line: LineId) -> bool {
        self.start <= line && line < self.end
    }

    pub fn len(self) -> usize {
        self.end.index().saturating_sub(self.start.index())
    }

    pub fn without_first(self) -> Lines {
        (self.start + 1).until(self.end)
    }
}

impl IntoIterator for Lines {
    type Item = LineId;
    type IntoIter = LineIter;

    fn into_iter(self) -> LineIter {
        self.iter()
    }
}
