//! Writes a test: by rename, through symlinks, and never over an edit made in the meantime.

use std::io::{self, Write};
use std::path::Path;

use crate::driver::cleanup;
use crate::support::diagnostic::{Diagnostic, Result};

/// Readers see the file wholly old or wholly new.
/// Returns false, and leaves it, if it no longer is `old`.
fn swap(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let target = path.canonicalize()?;
    let metadata = target.metadata()?;
    let folder = target.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::with_prefix_in(".update-llc-checks-", folder)?;
    file.as_file_mut().write_all(new)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // Only root may give a file away; for anyone else the new file is their own.
        let _ =
            std::os::unix::fs::fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    if std::fs::read(&target)? != old {
        return Ok(false);
    }
    file.persist(&target)?;
    Ok(true)
}

/// Replaces the file's content, provided that it still is `old`.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    match cleanup::uninterrupted(|| swap(path, old, new)) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Diagnostic::error(
            "the file was edited while llc ran, so it was not overwritten",
        )
        .help("run the update again")),
        Err(error) => Err(Diagnostic::error(format!("cannot write the file: {error}"))
            .help("check the free space, and that you can write to its folder")),
    }
}
