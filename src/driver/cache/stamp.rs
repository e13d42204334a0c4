//! Tells from a file's metadata whether it has changed.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

/// A file this young could change again within the same tick of a coarse file-system clock.
const SETTLED_SECONDS: i64 = 2;
/// Linux gives up on a path after this many.
const MOST_LINKS: usize = 40;

/// A path, and the state that its file was in.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stamp {
    pub path: PathBuf,
    /// `None` if there is no such file.
    state: Option<FileState>,
    /// The symlinks on the way to it. One that was pointed elsewhere and back shows only here.
    links: Vec<(PathBuf, Option<FileState>)>,
}

/// What changes whenever a file is written or replaced. Times are seconds and nanoseconds.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct FileState {
    device: u64,
    inode: u64,
    size: u64,
    changed: (i64, i64),
    modified: (i64, i64),
}

impl FileState {
    #[cfg(unix)]
    fn of(file: std::io::Result<Metadata>) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let file = file.ok()?;
        Some(FileState {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
            modified: (file.mtime(), file.mtime_nsec()),
        })
    }

    #[cfg(not(unix))]
    fn of(_file: std::io::Result<Metadata>) -> Option<Self> {
        None
    }
}

/// The symlinks in a path, and in the paths that those lead to.
fn links_along(path: &Path) -> Vec<PathBuf> {
    let mut links: Vec<PathBuf> = Vec::new();
    let mut unread = vec![path.to_owned()];
    while let Some(path) = unread.pop()
        && links.len() < MOST_LINKS
    {
        for step in path.ancestors() {
            if !links.iter().any(|link| link == step)
                && let Ok(target) = step.read_link()
            {
                unread.push(step.with_file_name(target));
                links.push(step.to_owned());
            }
        }
    }
    links
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let with_state = |link: PathBuf| {
            let state = FileState::of(link.symlink_metadata());
            (link, state)
        };
        Stamp {
            links: links_along(path).into_iter().map(with_state).collect(),
            ..Stamp::without_links(path)
        }
    }

    /// A cheaper stamp, for a place where only what is there now matters.
    pub fn without_links(path: &Path) -> Self {
        Stamp {
            path: path.to_owned(),
            state: FileState::of(path.metadata()),
            links: Vec::new(),
        }
    }

    /// `None` if there was no such file.
    pub fn size(&self) -> Option<u64> {
        self.state.as_ref().map(|state| state.size)
    }

    /// A name for this version of the file, which holds on this machine only.
    pub fn version(&self) -> String {
        format!("{:?}", self.state)
    }

    /// Whether the file is still as it was.
    pub fn is_current(&self) -> bool {
        let mut links = self.links.iter();
        self.state == FileState::of(self.path.metadata())
            && links.all(|(link, state)| *state == FileState::of(link.symlink_metadata()))
    }

    /// Whether the file is old enough for any further change to show in its stamp.
    pub fn has_settled(&self) -> bool {
        let Some(state) = &self.state else {
            return true;
        };
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        let (changed, _nanoseconds) = state.changed;
        now - changed > SETTLED_SECONDS
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_behind_a_link_that_is_replaced_by_its_like_is_a_change() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        std::fs::create_dir(path("real")).unwrap();
        std::fs::write(path("real/llc"), "").unwrap();
        symlink("real", path("build")).unwrap();
        symlink("build/llc", path("llc")).unwrap();
        let stamp = Stamp::of(&path("llc"));
        assert!(stamp.is_current());

        symlink("real", path("new")).unwrap();
        std::fs::rename(path("new"), path("build")).unwrap();
        assert!(!stamp.is_current());
    }

    #[test]
    fn a_loop_of_links_is_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("a");
        symlink("a/b", &link).unwrap();
        assert_eq!(Stamp::of(&link).size(), None);
    }
}
