//! The test's text with some lines changed. Every other byte stays as it is.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::LineEdit;
use crate::support::ids::LineId;

/// The lines that take the place of one check.
#[derive(Default)]
pub struct Patch {
    pub before: Vec<String>,
    /// None if it is removed, and several if its prefix is split.
    pub instead: Vec<String>,
}

pub type Patches = BTreeMap<LineId, Patch>;

pub struct Original<'a> {
    bytes: &'a [u8],
    /// Without line ends, but with trailing blanks.
    texts: Vec<Cow<'a, str>>,
}

impl<'a> Original<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let texts = bytes.lines().map(|line| line.to_str_lossy()).collect();
        Original { bytes, texts }
    }

    pub fn is_utf8(&self, line: LineId) -> bool {
        matches!(self.texts[line.index()], Cow::Borrowed(_))
    }

    pub fn lines(&self) -> impl Iterator<Item = (LineId, &str)> {
        let numbered = self.texts.iter().enumerate();
        numbered.map(|(index, text)| (LineId::new(index), &**text))
    }

    /// The new lines, each with the old one that it stands at.
    pub fn patched_lines<'b>(&'b self, patches: &'b Patches) -> Vec<(LineId, &'b str)> {
        let mut lines = Vec::new();
        for (line, text) in self.lines() {
            match patches.get(&line) {
                None => lines.push((line, text)),
                Some(patch) => {
                    let texts = patch.before.iter().chain(&patch.instead);
                    lines.extend(texts.map(|text| (line, text.as_str())));
                }
            }
        }
        lines
    }

    /// New lines end as the line that they stand at, or with `newline` if that has no end.
    pub fn patched_bytes(&self, patches: &Patches, newline: &str) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.bytes.len());
        for (index, whole) in self.bytes.lines_with_terminator().enumerate() {
            let Some(patch) = patches.get(&LineId::new(index)) else {
                bytes.extend_from_slice(whole);
                continue;
            };
            let end = &whole[self.texts[index].len()..];
            let between = if end.is_empty() {
                newline.as_bytes()
            } else {
                end
            };
            let texts: Vec<&String> = patch.before.iter().chain(&patch.instead).collect();
            if !texts.is_empty() {
                bytes.extend(bstr::join(between, texts));
                bytes.extend_from_slice(end);
            }
        }
        bytes
    }

    pub fn edits(&self, patches: &Patches) -> Vec<LineEdit> {
        let mut edits = Vec::new();
        for (&line, patch) in patches {
            let insertion = |text: &String| LineEdit {
                line,
                old: None,
                new: Some(text.clone()),
            };
            edits.extend(patch.before.iter().map(insertion));
            let old = Some(self.texts[line.index()].to_string());
            let new = patch.instead.first().cloned();
            if old != new {
                edits.push(LineEdit { line, old, new });
            }
            edits.extend(patch.instead.iter().skip(1).map(insertion));
        }
        edits
    }
}
