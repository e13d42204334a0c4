//! Writes a test: by rename, through symlinks, and never over an edit made in the meantime.

use std::io;
use std::path::Path;

use crate::diagnostic::{Diagnostic, Result};
use crate::driver::cleanup;

/// Replaces the file's content, provided that it still is `old`.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    let mut was_edited = false;
    let written = path.canonicalize().and_then(|target| {
        let metadata = target.metadata()?;
        cleanup::replace_file(&target, new, |file| {
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                // Only root may give a file away; for anyone else the new file is their own.
                let _ = std::os::unix::fs::fchown(file, Some(metadata.uid()), Some(metadata.gid()));
            }
            file.set_permissions(metadata.permissions())?;
            was_edited = std::fs::read(&target)? != old;
            if was_edited { Err(io::ErrorKind::Other.into()) } else { Ok(()) }
        })
    });
    written.map_err(|error| match was_edited {
        true => Diagnostic::error("the file was edited while llc ran, so it was not overwritten")
            .help("run the update again"),
        false => Diagnostic::error(format!("cannot write the file: {error}"))
            .help("check the free space, and that you can write to its folder"),
    })
}
