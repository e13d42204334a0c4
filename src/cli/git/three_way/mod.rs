//! Merges a test function by function.
//!
//! Each version is taken apart (`pieces`). The text is merged without the blocks (`text`), and
//! must define no name twice (`names`). Each block is then taken from a side or from llc
//! (`block_merge`, and for one function `blocks`), and the test is put together again
//! (`assemble`). A hand-written line that is then missing, doubled, with another function or no
//! longer read makes a conflict (`hand_written`).

mod assemble;
mod block_merge;
mod blocks;
pub mod hand_written;
pub mod labels;
pub mod names;
mod pieces;
mod text;

use std::path::Path;

use bstr::ByteSlice;

use crate::plan::test::Test;
use crate::support::diagnostic::Diagnostic;
pub use block_merge::BlockMerge;
use blocks::RenamedVersion;
use pieces::FunctionKey;
pub use pieces::Pieces;
pub use text::merge_file;

/// Why the versions cannot be merged.
pub enum Unmergeable {
    Error(Diagnostic),
    Clashes(Vec<names::Clash>),
}

impl From<Diagnostic> for Unmergeable {
    fn from(error: Diagnostic) -> Self {
        Unmergeable::Error(error)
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
pub struct TextMerge {
    /// The base, ours and theirs.
    versions: [Pieces; 3],
    text: text::MergedText,
}

impl TextMerge {
    /// `tests` are the base, ours and theirs.
    pub fn of(tests: &[Test; 3], path: &Path) -> Result<Self, Unmergeable> {
        let [base, ours, theirs] = tests.each_ref().map(Pieces::of);
        let versions = [base?, ours?, theirs?];
        let text = text::merge(&versions)?;
        let mut text_merge = TextMerge { versions, text };
        let sides = tests.each_ref().map(|test| test.source.bytes);
        let (repeats, clashes): (Vec<_>, Vec<_>) =
            names::clashes(path, sides, &text_merge.skeleton())?
                .into_iter()
                .partition(names::Clash::is_plain_repeat);
        if !clashes.is_empty() {
            return Err(Unmergeable::Clashes(clashes));
        }
        text_merge.text.frame = names::without_repeats(&text_merge.text.frame, &repeats);
        Ok(text_merge)
    }

    /// Gives one side's hand-written checks the prefixes that the other side has renamed.
    /// `merged` is the skeleton so far.
    pub fn follow_renames(&mut self, merged: &Test) {
        let runs = pieces::runs(merged);
        for pieces in &self.versions[1..] {
            let side = RenamedVersion::new(pieces, &runs);
            let functions = self.text.functions.values_mut();
            for text in functions.chain([&mut self.text.frame]) {
                *text = side.renamed_checks(text);
            }
        }
    }

    /// The merged test without any block.
    pub fn skeleton(&self) -> Vec<u8> {
        self.text.fill(|_, text| pieces::with_checks(text, b""))
    }

    /// Whether no version defines this function, so that only llc's output has it.
    fn is_generated_function(&self, key: &FunctionKey) -> bool {
        let defines = |version: &Pieces| version.functions.contains_key(key);
        !self.versions.iter().any(defines)
    }
}
