//! Temporary files, and leaving none behind on Ctrl-C.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};

use tempfile::TempDir;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::lock;

static ROOT: Mutex<Option<TempDir>> = Mutex::new(None);
/// Held for reading by steps that must not be cut in half, and for writing on the way out.
static BUSY: RwLock<()> = RwLock::new(());

/// Runs a short step that Ctrl-C waits for. Steps must not nest.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    let _busy = BUSY.read().unwrap_or_else(PoisonError::into_inner);
    step()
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

pub fn remove_scratch_root() {
    lock(&ROOT).take();
}

pub fn scratch_error(error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write a temporary file: {error}"))
        .help("free some space, or set TMPDIR to a folder that you can write")
}

/// A temporary folder for one job.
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

    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.path().join(name);
        uninterrupted(|| std::fs::write(&path, bytes)).map_err(scratch_error)?;
        Ok(path)
    }
}

/// Children lead their own process groups, so the terminal's Ctrl-C does not reach them.
#[cfg(unix)]
pub fn handle_interrupts() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    // Catching SIGXFSZ turns a file-size limit into an ordinary failed write.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGXFSZ])
    else {
        return;
    };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let _no_more_steps = BUSY.write();
            super::watchdog::kill_all();
            let mut root = lock(&ROOT);
            root.take();
            std::process::exit(128 + signal);
        }
    });
}

/// On Windows, children share our console and get Ctrl-C themselves.
#[cfg(not(unix))]
pub fn handle_interrupts() {}
