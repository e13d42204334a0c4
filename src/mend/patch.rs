//! The new lines for each edited check. Every other byte of the test stays as it is.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::evidence::EditEvidence;
use super::{CheckOwners, LineEdit};
use crate::support::ids::LineId;
use crate::testfile::edit::Edit;
use crate::testfile::source::Source;

/// The test's lines without their line ends, but with trailing blanks.
pub type OldLines<'a> = [(LineId, Cow<'a, str>)];

pub struct NewLine {
    pub text: String,
    pub evidence: EditEvidence,
}

/// The lines that take the place of one check.
#[derive(Default)]
pub struct Replacement {
    pub before: Vec<NewLine>,
    /// None if it is removed, and several if its prefix is split.
    pub instead: Vec<String>,
    /// For the change from the old line to `instead`.
    pub evidence: EditEvidence,
}

impl Replacement {
    fn texts(&self) -> impl Iterator<Item = &str> {
        let before = self.before.iter().map(|line| &line.text);
        before.chain(&self.instead).map(String::as_str)
    }
}

pub type Patches = BTreeMap<LineId, Replacement>;

/// The new lines, each with the old one that it stands at.
pub fn lines<'a>(old: &'a OldLines, patches: &'a Patches) -> Vec<(LineId, &'a str)> {
    let mut lines = Vec::new();
    for (line, text) in old {
        match patches.get(line) {
            None => lines.push((*line, &**text)),
            Some(patch) => lines.extend(patch.texts().map(|text| (*line, text))),
        }
    }
    lines
}

pub fn apply(source: &Source, patches: &Patches) -> Vec<u8> {
    let mut edit = Edit::new(source);
    for (&line, patch) in patches {
        match bstr::join("\n", patch.texts()) {
            text if text.is_empty() => edit.drop(line),
            text => edit.replace(line, text),
        }
    }
    edit.apply_verbatim(source)
}

pub fn edits(old: &OldLines, patches: Patches, owners: &CheckOwners) -> Vec<LineEdit> {
    let mut edits = Vec::new();
    for (line, patch) in patches {
        let edit = |old, new, EditEvidence { hold, code }| LineEdit {
            line,
            old,
            new,
            hold,
            function: owners.function_at(line).map(str::to_owned),
            code,
        };
        let before = patch.before.into_iter();
        edits.extend(before.map(|new| edit(None, Some(new.text), new.evidence)));
        let mut instead = patch.instead.into_iter();
        let (old, new) = (Some(old[line.index()].1.to_string()), instead.next());
        if old != new {
            edits.push(edit(old, new, patch.evidence.clone()));
        }
        edits.extend(instead.map(|text| edit(None, Some(text), patch.evidence.clone())));
    }
    edits
}
