//! git's line merge.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git::run;

/// git's exit code for an option that it does not know.
const BAD_USAGE: i32 = 129;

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

/// git's line merge of the base, ours and theirs. The files stay as they are.
///
/// `git merge` compares by histogram, and `git merge-file` by Myers' algorithm, which is also all
/// that it offers before git 2.44. The merge is clean if either finds it so.
pub fn merge_file(files: [&Path; 3], markers: &Markers) -> Result<Merged> {
    let by_histogram = match merge_with(files, markers, &["--diff-algorithm=histogram"])? {
        Some(merged) if merged.is_clean => return Ok(merged),
        other => other,
    };
    let merged = match merge_with(files, markers, &[])? {
        Some(merged) if merged.is_clean => Some(merged),
        by_myers => by_histogram.or(by_myers),
    };
    merged.ok_or_else(|| failure("it does not know our options"))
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
