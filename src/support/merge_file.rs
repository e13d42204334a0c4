//! git's line merge.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git::run;

/// git's exit code for an option that it does not know.
const BAD_USAGE: i32 = 129;

/// git's histogram diff reads the rest of the file again for each hunk. This many lines take it
/// about a third of a second.
const MOST_HISTOGRAM_LINES: usize = 50_000_000;

/// The result of a three-way merge.
pub struct Merged {
    /// With conflict markers, unless the merge is clean.
    pub bytes: Vec<u8>,
    pub is_clean: bool,
}

/// How conflicts are marked.
pub struct Markers {
    pub size: usize,
    /// For the base, ours and theirs.
    pub labels: [OsString; 3],
    /// Whether to show the base whatever `merge.conflictStyle` says.
    pub shows_base: bool,
}

impl Default for Markers {
    fn default() -> Self {
        Markers {
            size: 7,
            labels: ["base", "ours", "theirs"].map(OsString::from),
            shows_base: false,
        }
    }
}

/// About how many hunks turn `old` into `new`: the stretches of neighbours that `old` lacks.
fn estimate_hunks(old: &[&[u8]], new: &[&[u8]]) -> usize {
    let mut unmatched: HashMap<&[&[u8]], isize> = HashMap::new();
    for neighbours in old.windows(2) {
        *unmatched.entry(neighbours).or_default() += 1;
    }
    let (mut hunks, mut was_new) = (0, false);
    for neighbours in new.windows(2) {
        let left = unmatched.entry(neighbours).or_default();
        *left -= 1;
        let is_new = *left < 0;
        hunks += usize::from(is_new && !was_new);
        was_new = is_new;
    }
    hunks
}

/// Whether git's histogram diff, whose time is quadratic, is quick on the base, ours and theirs.
pub fn suits_histogram(versions: [&[u8]; 3]) -> bool {
    let [base, ours, theirs] = versions.map(|bytes| Vec::from_iter(bytes.lines()));
    let hunks = estimate_hunks(&base, &ours) + estimate_hunks(&base, &theirs);
    hunks.saturating_mul(base.len()) <= MOST_HISTOGRAM_LINES
}

/// git's line merge of the base, ours and theirs. The files stay as they are.
///
/// `git merge` compares by histogram. Before git 2.44, `git merge-file` offers only Myers'
/// algorithm.
pub fn merge_file(files: [&Path; 3], markers: &Markers, tries_histogram: bool) -> Result<Merged> {
    if tries_histogram
        && let Some(merged) = merge_with(files, markers, &["--diff-algorithm=histogram"])?
    {
        return Ok(merged);
    }
    merge_with(files, markers, &[])?.ok_or_else(|| failure("it does not know our options"))
}

fn failure(cause: &str) -> Diagnostic {
    Diagnostic::error(format!("git merge-file failed: {cause}")).help("merge this file by hand")
}

/// `None` if this git lacks one of the options.
fn merge_with(files: [&Path; 3], markers: &Markers, options: &[&str]) -> Result<Option<Merged>> {
    let size = format!("--marker-size={}", markers.size);
    let mut args = Vec::from(["merge-file", "-p", &size].map(OsStr::new));
    args.extend(options.iter().map(OsStr::new));
    if markers.shows_base {
        args.push(OsStr::new("--diff3"));
    }
    let [base, ours, theirs] = &markers.labels;
    for label in [ours, base, theirs] {
        args.extend([OsStr::new("-L"), label]);
    }
    let [base, ours, theirs] = files;
    args.extend([ours, base, theirs].map(Path::as_os_str));
    let output = run(Path::new("."), args)?;
    match output.status.code() {
        // The exit code counts the conflicts, up to 127.
        Some(conflicts @ 0..=127) => Ok(Some(Merged {
            bytes: output.stdout,
            is_clean: conflicts == 0,
        })),
        Some(BAD_USAGE) => Ok(None),
        _ => Err(failure(&output.stderr.trim().to_str_lossy())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_hunks_in_a_long_file_rule_the_histogram_out() {
        let with_changes = |changed: usize| -> String {
            let block = |n| format!("f{n}:\nentry\nadd {}\nret\n", usize::from(n < changed));
            (0..10_000).map(block).collect()
        };
        let base = with_changes(0);
        let suits = |side: String| suits_histogram([&base, &base, &side].map(|it| it.as_bytes()));
        assert!(suits(with_changes(100)));
        assert!(suits(base.repeat(2)));
        assert!(!suits(with_changes(10_000)));
    }
}
