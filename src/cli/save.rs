//! Writes a test: by rename, through symlinks, and never over an edit made in the meantime.

use std::io;
use std::path::Path;

use crate::driver::{cleanup, replacement};
use crate::support::diagnostic::{Diagnostic, Result};

/// Returns whether the file now holds `new`. One that no longer is `old` is left as it is.
fn swap(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let target = dunce::canonicalize(path)?;
    let file = replacement::stage(&target, new)?;
    let present = std::fs::read(&target)?;
    if present != old {
        // Another instance may have done the same work.
        return Ok(present == new);
    }
    file.persist(&target)?;
    Ok(true)
}

/// The warning for a file with further names, which [`replace`] will leave with the old text.
#[cfg(unix)]
pub fn hard_link_warning(path: &Path) -> Option<Diagnostic> {
    let names = std::os::unix::fs::MetadataExt::nlink(&path.metadata().ok()?);
    if names < 2 {
        return None;
    }
    let message = "the update split a hard link: the file's other names did not get the new text";
    Some(Diagnostic::warning(message).help("update them too, or link them again with `ln -f`"))
}

/// Stable Rust cannot count a file's names on Windows.
#[cfg(not(unix))]
pub fn hard_link_warning(_path: &Path) -> Option<Diagnostic> {
    None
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
