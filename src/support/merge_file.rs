//! git's line merge.

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git::run;

/// The result of a three-way merge.
pub struct Merged {
    /// With conflict markers, unless the merge is clean.
    pub bytes: Vec<u8>,
    pub is_clean: bool,
}

/// git's line merge of three files, which stay as they are.
///
/// Conflict markers are labelled `ours` and `theirs`, with `base` between them if `shows_base`.
pub fn merge_file([base, ours, theirs]: [&Path; 3], shows_base: bool) -> Result<Merged> {
    let mut args = vec!["merge-file", "-p"];
    args.extend(["-L", "ours", "-L", "base", "-L", "theirs"]);
    if shows_base {
        args.push("--diff3");
    }
    let files = [ours, base, theirs].map(Path::as_os_str);
    let args = args.into_iter().map(OsStr::new).chain(files);
    let output = run(Path::new("."), args)?;

    // The exit code counts the conflicts, up to 127.
    let Some(conflicts @ 0..=127) = output.status.code() else {
        let cause = output.stderr.trim().to_str_lossy();
        let error = Diagnostic::error(format!("git merge-file failed: {cause}"));
        return Err(error.help("merge this file by hand"));
    };
    Ok(Merged {
        bytes: output.stdout,
        is_clean: conflicts == 0,
    })
}
