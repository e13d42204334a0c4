//! `--diff`: a patch that `git apply` applies from the current folder. With `--against`, it
//! is the diff of each function's code.
//!
//! The hunks are written here and not by `similar`, whose writer takes a lone CR for the end of a
//! line. git does not, and would refuse the patch of such a file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use similar::{ChangeTag, DiffOp};

use super::{Reporter, Totals, text};
use crate::pipeline::outcome::Outcome;
use crate::support::diagnostic::Diagnostic;
use crate::support::diff::diff;

const CONTEXT_LINES: usize = 3;

/// Prints the patch. Standard output is for it alone, so the usual results go to standard error.
pub struct Patch {
    pub results: text::Results,
}

impl Reporter for Patch {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let _ = self.results.file(outcome, &mut anstream::stderr());
        for change in &outcome.changes {
            if let Some([old, new]) = &change.code {
                // No file has this name, so that the diff cannot be applied to the test.
                let mut name = name_of(&outcome.path).0.into_os_string();
                name.push(format!(
                    ":{}: {} ({})",
                    change.line, change.function, change.prefix
                ));
                out.write_all(&unified(name.as_ref(), old.as_bytes(), new.as_bytes()))?;
            }
        }
        out.write_all(outcome.new_text().map_or(&[], |new| &new.patch))
    }

    fn finish(&mut self, totals: &Totals, _: &mut dyn Write) -> io::Result<()> {
        let _ = self.results.finish(totals, &mut anstream::stderr());
        Ok(())
    }
}

/// The real file behind a path, relative to the current folder, and a warning if it lies outside.
pub fn name_of(path: &Path) -> (PathBuf, Option<Diagnostic>) {
    let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let current = dunce::canonicalize(".").unwrap_or_default();
    let name = pathdiff::diff_paths(&real, &current).unwrap_or_else(|| real.clone());
    if real.starts_with(&current) {
        return (name, None);
    }
    let message = "the file lies outside the current folder, where `git apply` will not patch it";
    let warning = Diagnostic::warning(message).help("run --diff from a folder above the tests");
    (name, Some(warning))
}

/// The patch that turns `old` into `new`.
///
/// It has plain `---` and `+++` headers: in a subfolder, git ignores one with `diff --git` headers.
pub fn unified(name: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let old: Vec<&[u8]> = old.lines_with_terminator().collect();
    let new: Vec<&[u8]> = new.lines_with_terminator().collect();
    let mut patch = Vec::new();
    for (marker, side) in [("--- ", "a"), ("+++ ", "b")] {
        patch.push_str(marker);
        patch.push_str(header_name(side, name));
        patch.push(b'\n');
    }
    for steps in similar::group_diff_ops(diff(&old, &new), CONTEXT_LINES) {
        patch.extend(hunk(&steps, &old, &new));
    }
    patch
}

/// `a/name` as git spells it in a header.
fn header_name(side: &str, name: &Path) -> Vec<u8> {
    let mut plain = Vec::from(side);
    for part in name {
        plain.push(b'/');
        plain.push_str(part.as_encoded_bytes());
    }
    if plain.iter().copied().any(needs_escape) {
        return quoted(&plain);
    }
    if plain.contains(&b' ') {
        // The tab tells git where such a name ends.
        plain.push(b'\t');
    }
    plain
}

fn needs_escape(byte: u8) -> bool {
    byte.is_ascii_control() || byte == b'"' || byte == b'\\'
}

/// The name in double quotes, with octal escapes.
fn quoted(name: &[u8]) -> Vec<u8> {
    let mut text = vec![b'"'];
    for &byte in name {
        if needs_escape(byte) {
            text.push_str(format!("\\{byte:03o}"));
        } else {
            text.push(byte);
        }
    }
    text.push(b'"');
    text
}

/// One `@@` line, and the lines that it counts.
fn hunk(steps: &[DiffOp], old: &[&[u8]], new: &[&[u8]]) -> Vec<u8> {
    let Some(first) = steps.first() else {
        return Vec::new();
    };
    let old_length = steps.iter().map(|step| step.old_range().len()).sum();
    let new_length = steps.iter().map(|step| step.new_range().len()).sum();
    let old_span = span(first.old_range().start, old_length);
    let new_span = span(first.new_range().start, new_length);

    let mut text = format!("@@ -{old_span} +{new_span} @@\n").into_bytes();
    for change in steps.iter().flat_map(|step| step.iter_changes(old, new)) {
        text.push(match change.tag() {
            ChangeTag::Equal => b' ',
            ChangeTag::Delete => b'-',
            ChangeTag::Insert => b'+',
        });
        text.push_str(change.value());
        if !text.ends_with(b"\n") {
            text.push_str("\n\\ No newline at end of file\n");
        }
    }
    text
}

/// `first,length` for lines from an index on. An empty span names the line before it.
fn span(index: usize, length: usize) -> String {
    let first = if length == 0 { index } else { index + 1 };
    format!("{first},{length}")
}
