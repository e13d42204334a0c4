//! `--diff`: a patch that `git apply` applies from the current folder.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, ChangeTag, DiffOp};

use super::{Reporter, Totals, text};
use crate::pipeline::outcome::Outcome;
use crate::support::diagnostic::Diagnostic;

const CONTEXT_LINES: usize = 3;
/// Past this, a diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Patch {
    pub is_quiet: bool,
}

impl Reporter for Patch {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        // Standard output is for the patch alone.
        let _ = text::Results {
            is_quiet: self.is_quiet,
        }
        .file(outcome, &mut anstream::stderr());
        out.write_all(&outcome.patch)
    }

    fn finish(&mut self, totals: &Totals, _: &mut dyn Write) -> io::Result<()> {
        let _ = text::Results {
            is_quiet: self.is_quiet,
        }
        .finish(totals, &mut anstream::stderr());
        Ok(())
    }
}

/// The real file behind a path, relative to the current folder, and a warning if it lies outside.
pub fn name_of(path: &Path) -> (PathBuf, Option<Diagnostic>) {
    let (real, current) = (
        path.canonicalize().unwrap_or_else(|_| path.to_owned()),
        Path::new(".").canonicalize(),
    );
    let current = current.unwrap_or_default();
    let shared = current
        .iter()
        .zip(&real)
        .take_while(|(a, b)| a == b)
        .count();
    let upward: PathBuf = current.iter().skip(shared).map(|_| "..").collect();
    let warning = (!real.starts_with(&current)).then(|| {
        Diagnostic::warning(
            "the file lies outside the current folder, where `git apply` will not patch it",
        )
        .help("run --diff from a folder above the tests")
    });
    (
        upward.iter().chain(real.iter().skip(shared)).collect(),
        warning,
    )
}

/// `a/name` as git spells it in a header.
fn header_name(side: &str, name: &Path) -> Vec<u8> {
    let parts = [side.as_bytes()]
        .into_iter()
        .chain(name.iter().map(|part| part.as_encoded_bytes()));
    let plain = bstr::join("/", parts);
    let needs_escape = |byte: &u8| byte.is_ascii_control() || b"\"\\".contains(byte);
    if !plain.iter().any(needs_escape) {
        return [&plain[..], if plain.contains(&b' ') { b"\t" } else { b"" }].concat();
    }
    let escaped = plain.iter().flat_map(|byte| {
        if needs_escape(byte) {
            format!("\\{byte:03o}").into_bytes()
        } else {
            vec![*byte]
        }
    });
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

pub fn diff<T: Eq + std::hash::Hash + Ord>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        old,
        new,
        Some(Instant::now() + PATIENCE),
    )
}

/// Plain `---` and `+++` headers: in a subfolder, git ignores a patch with `diff --git` ones.
pub fn unified(name: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new] = [old, new].map(|bytes| bytes.lines_with_terminator().collect::<Vec<_>>());
    let mut patch = bstr::concat([
        &b"--- "[..],
        &header_name("a", name),
        b"\n+++ ",
        &header_name("b", name),
        b"\n",
    ]);
    for hunk in similar::group_diff_ops(diff(&old, &new), CONTEXT_LINES) {
        let Some(first) = hunk.first() else { continue };
        let span =
            |start: usize, length: usize| format!("{},{length}", start + usize::from(length > 0));
        let old_span = span(
            first.old_range().start,
            hunk.iter().map(|step| step.old_range().len()).sum(),
        );
        let new_span = span(
            first.new_range().start,
            hunk.iter().map(|step| step.new_range().len()).sum(),
        );
        patch.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            patch.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            patch.extend_from_slice(change.value());
            if !patch.ends_with(b"\n") {
                patch.extend_from_slice(b"\n\\ No newline at end of file\n");
            }
        }
    }
    patch
}
