//! Replacing a file by rename, so that readers see it wholly old or wholly new.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::cleanup;

/// As many as Linux follows.
const MOST_SYMLINKS: usize = 40;

/// A temporary file beside `target`, with the content given and the target's owner and mode.
///
/// Make it and rename it within one [`cleanup::uninterrupted`] step.
pub fn stage(target: &Path, mut content: impl Read) -> io::Result<NamedTempFile> {
    let old = target.metadata().ok();
    let mut builder = tempfile::Builder::new();
    builder.prefix(".update-llc-checks-");
    #[cfg(unix)]
    if old.is_none() {
        // The umask narrows this, as for any new file.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut file = builder.tempfile_in(folder_of(target))?;
    io::copy(&mut content, file.as_file_mut())?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, but anyone may keep a group that they are in.
            let _ = fchown(file.as_file(), None, Some(old.gid()));
            let _ = fchown(file.as_file(), Some(old.uid()), None);
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if folder != Path::new("") => folder,
        _ => Path::new("."),
    }
}

/// The end of a path's symlinks, which need not exist. `None` if it names an open descriptor.
fn follow_symlinks(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MOST_SYMLINKS {
        let folder = dunce::canonicalize(folder_of(&path))?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match path.read_link() {
            Ok(next) => path = folder.join(next),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// How finished output gets to its place.
enum WayOfWriting {
    Rename(PathBuf),
    /// For a file whose folder we cannot write.
    Overwrite(File),
    /// For a pipe, a device or `/dev/stdout`, which a rename would destroy or miss.
    Append(File),
}

/// Output that reaches its path only once it is complete.
pub struct Pending {
    /// It has no name, so that nothing is left of it however we end.
    pub draft: File,
    delivery: WayOfWriting,
}

impl Pending {
    /// Fails if the path cannot be written. What is there stays as it is.
    pub fn new(path: &Path) -> io::Result<Self> {
        let existing = match OpenOptions::new().append(true).open(path) {
            Ok(file) => Ok(file),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(error),
            Err(error) => return Err(error),
        };
        let is_special = existing.is_ok() && !path.is_file();
        let target = if is_special {
            None
        } else {
            follow_symlinks(path)?
        };
        let delivery = match target {
            None => WayOfWriting::Append(existing?),
            Some(target) => {
                match cleanup::uninterrupted(|| stage(&target, io::empty()).map(drop)) {
                    Ok(()) => WayOfWriting::Rename(target),
                    Err(error) => WayOfWriting::Overwrite(existing.map_err(|_| error)?),
                }
            }
        };
        let draft = cleanup::uninterrupted(|| match &delivery {
            WayOfWriting::Rename(target) => tempfile::tempfile_in(folder_of(target)),
            _ => tempfile::tempfile(),
        })?;
        Ok(Pending { draft, delivery })
    }

    /// Puts all that was written to the draft in its place.
    pub fn deliver(mut self) -> io::Result<()> {
        self.draft.rewind()?;
        match self.delivery {
            WayOfWriting::Rename(target) => cleanup::uninterrupted(|| {
                stage(&target, self.draft)?.persist(&target)?;
                Ok(())
            }),
            WayOfWriting::Overwrite(mut file) => cleanup::uninterrupted(|| {
                file.set_len(0)?;
                io::copy(&mut self.draft, &mut file).map(drop)
            }),
            // A pipe may block for ever, so Ctrl-C does not wait for this.
            WayOfWriting::Append(mut file) => io::copy(&mut self.draft, &mut file).map(drop),
        }
    }
}
