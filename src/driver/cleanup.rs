//! Temporary files, and leaving none behind on Ctrl-C.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use tempfile::TempDir;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::lock;

/// The folder that holds all scratch folders. Dropping it removes them.
static ROOT: Mutex<Option<TempDir>> = Mutex::new(None);
/// Held for reading by steps that must not be cut in half, and for writing by a signal.
static BUSY: RwLock<()> = RwLock::new(());

/// Runs a short step that Ctrl-C waits for. Steps must not nest.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    let _busy = BUSY.read().unwrap_or_else(PoisonError::into_inner);
    step()
}

/// Waits for the running steps, and lets no other start until the result is dropped.
#[cfg(unix)]
pub fn hold_steps() -> impl Sized {
    BUSY.write().unwrap_or_else(PoisonError::into_inner)
}

/// The folder that holds all scratch folders, made on first use.
pub fn scratch_root() -> io::Result<PathBuf> {
    let mut root = lock(&ROOT);
    let folder = match &mut *root {
        Some(folder) => folder,
        empty => empty.insert(TempDir::with_prefix("update-llc-checks-")?),
    };
    Ok(folder.path().to_owned())
}

/// Removes every temporary file. Nothing drops a static, so the program calls this at its end.
///
/// No new folder can be made until the result is dropped.
pub fn remove_scratch_root() -> MutexGuard<'static, Option<TempDir>> {
    let mut root = lock(&ROOT);
    root.take();
    root
}

/// The message for a temporary file that cannot be written.
pub fn scratch_error(error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write a temporary file: {error}"))
        .help("free some space, or set TMPDIR to a folder that you can write")
}

/// A temporary folder for one job, which is removed when this is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        uninterrupted(|| TempDir::new_in(scratch_root()?))
            .map(Scratch)
            .map_err(scratch_error)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file into the folder, and returns its path.
    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.path().join(name);
        uninterrupted(|| std::fs::write(&path, bytes)).map_err(scratch_error)?;
        Ok(path)
    }
}
