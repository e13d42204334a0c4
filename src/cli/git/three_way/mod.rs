//! Merges a test function by function.
//!
//! Each version is taken apart (`pieces`). The text is merged without the blocks (`text`), and
//! must define no name twice (`names`). Each block is then taken from a side or from llc
//! (`blocks`), and the test is put together again (`assemble`).

mod assemble;
mod blocks;
pub mod names;
mod pieces;
mod text;

use std::path::Path;

use bstr::ByteSlice;

use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, count};
pub use assemble::Choices;
use pieces::Key;
pub use pieces::Pieces;
pub use text::merge_file;

/// Why the versions cannot be merged.
pub enum Refusal {
    Error(Diagnostic),
    Clashes(Vec<names::Clash>),
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Self {
        Refusal::Error(error)
    }
}

/// The value of the side that changed it, or `None` if both did and they disagree.
fn one_sided<T: PartialEq>([base, ours, theirs]: [T; 3]) -> Option<T> {
    if ours == theirs || theirs == base {
        Some(ours)
    } else if ours == base {
        Some(theirs)
    } else {
        None
    }
}

/// If a side has changed the file's line ends, gives those to the other versions too.
pub fn with_one_newline(versions: [&[u8]; 3]) -> [Vec<u8>; 3] {
    let is_crlf = |bytes: &[u8]| bytes.find_iter("\r\n").count() * 2 > bytes.lines().count();
    let wants_crlf = one_sided(versions.map(is_crlf)) == Some(true);
    versions.map(|bytes| match (is_crlf(bytes), wants_crlf) {
        (true, false) => bytes.replace("\r\n", "\n"),
        (false, true) => bytes.replace("\r\n", "\n").replace("\n", "\r\n"),
        _ => bytes.to_vec(),
    })
}

/// A merge whose text is settled, but not yet its blocks.
pub struct Draft {
    /// The base, ours and theirs.
    versions: [Pieces; 3],
    text: text::MergedText,
}

impl Draft {
    /// `tests` are the base, ours and theirs.
    pub fn of(tests: &[Test; 3], path: &Path) -> Result<Self, Refusal> {
        let [base, ours, theirs] = tests.each_ref().map(Pieces::of);
        let versions = [base?, ours?, theirs?];
        let text = text::merge(&versions)?;
        let mut draft = Draft { versions, text };
        let sides = tests.each_ref().map(|test| test.source.bytes);
        let (repeats, clashes): (Vec<_>, Vec<_>) = names::clashes(path, sides, &draft.skeleton())?
            .into_iter()
            .partition(names::Clash::is_plain_repeat);
        if !clashes.is_empty() {
            return Err(Refusal::Clashes(clashes));
        }
        draft.text.frame = names::without_repeats(&draft.text.frame, &repeats);
        Ok(draft)
    }

    /// The merged test without any block.
    pub fn skeleton(&self) -> Vec<u8> {
        self.text.fill(|_, text| pieces::with_checks(text, b""))
    }

    /// Whether no version defines this function, so that only llc's output has it.
    fn is_generated_function(&self, key: &Key) -> bool {
        let defines = |version: &Pieces| version.functions.contains_key(key);
        !self.versions.iter().any(defines)
    }

    /// Names the hand-written checks that a line merge would keep, and that `merged` lacks.
    pub fn lost_checks(&self, merged: &Test) -> Option<Diagnostic> {
        let kept = pieces::checks_by_content(merged, |_| true);
        let mut lost = indexmap::IndexSet::new();
        for (check, lines) in self.versions[1..]
            .iter()
            .flat_map(|side| &side.hand_written)
        {
            let times = |side: &Pieces| side.hand_written.get(check).map_or(0, Vec::len);
            let times = self.versions.each_ref().map(times);
            let wanted = one_sided(times).unwrap_or(times[1].max(times[2]));
            if kept.get(check).map_or(0, Vec::len) < wanted {
                lost.extend(lines.iter().map(|line| format!("in `{}`: {line}", check.0)));
            }
        }
        if lost.is_empty() {
            return None;
        }
        let message = format!(
            "the merge drops {}",
            count(lost.len(), "hand-written check")
        );
        let help = "add them again, between `UTC_ARGS: --disable` and `--enable` lines";
        Some(Diagnostic::warning(message).details(lost).help(help))
    }
}
