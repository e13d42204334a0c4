//! Temporary files, and leaving none behind on Ctrl-C.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};

use tempfile::TempDir;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::lock;

/// The folder that holds all scratch folders. Dropping it removes them.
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

/// Removes every temporary file. Nothing drops a static, so the program calls this at its end.
pub fn remove_scratch_root() {
    lock(&ROOT).take();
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

/// Makes Ctrl-C, TERM and HUP end our children and remove our temporary files.
///
/// Children lead their own process groups, so the terminal's Ctrl-C does not reach them.
#[cfg(unix)]
pub fn handle_interrupts() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGXFSZ]) else {
        return;
    };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            // Merely catching SIGXFSZ turns a file-size limit into an ordinary failed write.
            if signal != SIGXFSZ {
                clean_up_and_exit(signal);
            }
        }
    });
}

/// Both locks are held to the end, so that no worker starts a child or makes a folder meanwhile.
#[cfg(unix)]
fn clean_up_and_exit(signal: i32) -> ! {
    let _no_more_steps = BUSY.write();
    super::watchdog::kill_all();
    let mut root = lock(&ROOT);
    drop(root.take());
    std::process::exit(128 + signal);
}

/// On Windows, children share our console and get Ctrl-C themselves.
#[cfg(not(unix))]
pub fn handle_interrupts() {}
