//! A digest of a program and the libraries it loads, remembered by file metadata.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Key;
use super::store::Store;

/// The titles that llc and opt carry for `--help`. A wrapper, whatever it is written in, lacks them.
const TOOL_TITLES: [&str; 2] = ["llvm system compiler", "modular optimizer"];
/// A file this young could change again within the same tick of a coarse file-system clock.
const SETTLED_SECONDS: i64 = 2;

/// What changes whenever a file is written or replaced.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub path: PathBuf,
    /// Device, inode, size and the times of the last change; `None` if there is no such file.
    state: Option<([u64; 3], [i64; 4])>,
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(path: &Path) -> Self {
        use std::os::unix::fs::MetadataExt;
        let state = path.metadata().ok().map(|file| {
            (
                [file.dev(), file.ino(), file.size()],
                [
                    file.ctime(),
                    file.ctime_nsec(),
                    file.mtime(),
                    file.mtime_nsec(),
                ],
            )
        });
        Stamp {
            path: path.to_owned(),
            state,
        }
    }

    #[cfg(not(unix))]
    pub fn of(path: &Path) -> Self {
        Stamp {
            path: path.to_owned(),
            state: None,
        }
    }

    pub fn is_current(&self) -> bool {
        *self == Stamp::of(&self.path)
    }

    fn has_settled(&self) -> bool {
        let now = std::time::UNIX_EPOCH
            .elapsed()
            .map_or(0, |time| time.as_secs() as i64);
        self.state
            .is_none_or(|(_, [changed, ..])| now - changed > SETTLED_SECONDS)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Identity {
    /// Covers content only, so it holds on another machine.
    pub digest: String,
    pub stamps: Vec<Stamp>,
    /// Where a new file could change which library is loaded.
    search_places: Vec<Stamp>,
}

/// The digest of a file, and whether it holds a tool's title.
fn scan(path: &Path, wants_title: bool) -> Option<(blake3::Hash, bool)> {
    const OVERLAP: usize = 32;
    let mut file = std::fs::File::open(path).ok()?;
    let (mut hasher, mut has_title, mut buffer) =
        (blake3::Hasher::new(), false, vec![0; OVERLAP + (1 << 17)]);
    loop {
        let length = file.read(&mut buffer[OVERLAP..]).ok()?;
        if length == 0 {
            return Some((hasher.finalize(), has_title));
        }
        hasher.update(&buffer[OVERLAP..][..length]);
        let holds = |title: &&str| {
            memchr::memmem::find(&buffer[..OVERLAP + length], title.as_bytes()).is_some()
        };
        has_title = has_title || (wants_title && TOOL_TITLES.iter().any(holds));
        buffer.copy_within(length..length + OVERLAP, 0);
    }
}

/// Linux's link leads to the running program even if its file has since been replaced.
pub fn of_this_program() -> Option<blake3::Hash> {
    scan(Path::new("/proc/self/exe"), false).map(|(digest, _)| digest)
}

pub fn is_elf(program: &Path) -> bool {
    let mut magic = [0; 4];
    std::fs::File::open(program)
        .and_then(|mut file| file.read_exact(&mut magic))
        .is_ok()
        && magic == *b"\x7fELF"
}

/// Asks the system's loader, which alone knows its search rules. A static program has none.
fn libraries(program: &Path) -> Option<Vec<PathBuf>> {
    // `ldd` would resolve `$ORIGIN` from a symlink's folder; a real start uses the target's.
    let output = std::process::Command::new("ldd")
        .arg(program.canonicalize().ok()?)
        .env("LC_ALL", "C")
        .output()
        .ok()?;
    let listing = String::from_utf8(output.stdout).ok()?;
    let is_static = String::from_utf8_lossy(&output.stderr).contains("not a dynamic executable");
    if !(output.status.success() || is_static) || listing.contains("not found") {
        return None;
    }
    let entries = listing
        .lines()
        .filter_map(|line| Some(line.rsplit_once(" (0x")?.0.trim()));
    let paths = entries.map(|entry| entry.split_once(" => ").map_or(entry, |(_, path)| path));
    paths
        .filter(|path| path.contains('/'))
        .map(|path| path.starts_with('/').then(|| PathBuf::from(path)))
        .collect()
}

impl Identity {
    /// `None` for a program whose behaviour its files do not determine.
    pub fn of(program: &Path, store: &Store) -> Option<Self> {
        let name = program.file_name()?.to_str()?;
        if !cfg!(target_os = "linux") || name.starts_with("FileCheck") || !is_elf(program) {
            return None;
        }
        let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let mut key = Key::default();
        key.add("identity")
            .add(program.as_os_str().as_encoded_bytes())
            .add(library_path.as_encoded_bytes());
        let key = key.0.finalize();
        let remembered = store
            .read(&key)
            .and_then(|[json]| serde_json::from_slice::<Identity>(&json).ok());
        let identity = remembered
            .filter(|identity| identity.all_stamps().all(Stamp::is_current))
            .or_else(|| {
                let identity = Self::measure(program, &library_path)?;
                if identity.all_stamps().all(Stamp::has_settled) {
                    store.write(&key, [&serde_json::to_vec(&identity).ok()?]);
                }
                Some(identity)
            });
        identity.filter(|identity| !identity.digest.is_empty())
    }

    fn all_stamps(&self) -> impl Iterator<Item = &Stamp> {
        self.stamps.iter().chain(&self.search_places)
    }

    /// The digest is empty for a program that is not llc or opt.
    fn measure(program: &Path, library_path: &std::ffi::OsStr) -> Option<Self> {
        let mut identity = Identity {
            digest: String::new(),
            stamps: vec![Stamp::of(program)],
            search_places: Vec::new(),
        };
        let (digest, has_title) = scan(program, true)?;
        if !has_title {
            return Some(identity);
        }
        let real = program.canonicalize().ok()?;
        let mut places: Vec<PathBuf> = std::env::split_paths(library_path)
            .filter(|place| place.is_absolute())
            .collect();
        places.extend([
            PathBuf::from("/etc/ld.so.cache"),
            real.parent()?.with_file_name("lib"),
        ]);
        let mut key = Key::default();
        key.add(digest.as_bytes());
        for library in libraries(program)? {
            identity.stamps.push(Stamp::of(&library));
            key.add(scan(&library, false)?.0.as_bytes());
            places.extend(library.parent().map(Path::to_owned));
        }
        places.sort();
        places.dedup();
        identity.search_places = places.iter().map(|place| Stamp::of(place)).collect();
        identity.digest = key.0.finalize().to_hex().to_string();
        Some(identity)
    }
}
