//! A digest of a program and the libraries it loads, remembered by file metadata.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::store::Store;

/// The titles that llc and opt carry for `--help`. No wrapper, in whatever language, has them.
const TOOL_TITLES: [&str; 2] = ["llvm system compiler", "modular optimizer"];
/// A file this young could change again within the same tick of a coarse file-system clock.
const SETTLED_SECONDS: i64 = 2;

/// A path, and the state that its file was in.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub path: PathBuf,
    /// `None` if there is no such file.
    state: Option<FileState>,
}

/// What changes whenever a file is written or replaced. Times are seconds and nanoseconds.
#[derive(PartialEq, Serialize, Deserialize)]
struct FileState {
    device: u64,
    inode: u64,
    size: u64,
    changed: (i64, i64),
    modified: (i64, i64),
}

impl FileState {
    #[cfg(unix)]
    fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let file = path.metadata().ok()?;
        Some(FileState {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
            modified: (file.mtime(), file.mtime_nsec()),
        })
    }

    #[cfg(not(unix))]
    fn of(_path: &Path) -> Option<Self> {
        None
    }
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Stamp {
            path: path.to_owned(),
            state: FileState::of(path),
        }
    }

    /// Whether the file is still as it was.
    pub fn is_current(&self) -> bool {
        self.state == FileState::of(&self.path)
    }

    /// Whether the file is old enough for any further change to show in its stamp.
    fn has_settled(&self) -> bool {
        let Some(state) = &self.state else {
            return true;
        };
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        let (changed, _nanoseconds) = state.changed;
        now - changed > SETTLED_SECONDS
    }
}

/// What a program's behaviour depends on.
#[derive(Serialize, Deserialize)]
pub struct Identity {
    /// Covers content only, so it holds on another machine. It is empty for a program that is not
    /// llc or opt, so that this finding is remembered too.
    pub digest: String,
    /// The program and its libraries.
    pub stamps: Vec<Stamp>,
    /// Where a new file could change which library is loaded.
    search_places: Vec<Stamp>,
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
        key.add("identity");
        key.add(program.as_os_str().as_encoded_bytes());
        key.add(library_path.as_encoded_bytes());
        let key = key.finish();

        let identity = match Self::recall(store, &key) {
            Some(identity) => identity,
            None => {
                let identity = Self::measure(program, &library_path)?;
                if identity.all_stamps().all(Stamp::has_settled) {
                    store.write(&key, [&serde_json::to_vec(&identity).ok()?]);
                }
                identity
            }
        };
        if identity.digest.is_empty() {
            return None;
        }
        Some(identity)
    }

    /// The identity from an earlier run, if none of its files has changed since.
    fn recall(store: &Store, key: &blake3::Hash) -> Option<Self> {
        let [json] = store.read(key)?;
        let identity: Identity = serde_json::from_slice(&json).ok()?;
        let is_current = identity.all_stamps().all(Stamp::is_current);
        is_current.then_some(identity)
    }

    fn all_stamps(&self) -> impl Iterator<Item = &Stamp> {
        self.stamps.iter().chain(&self.search_places)
    }

    /// Reads the program and all its libraries, which is slow. Each is stamped before it is read.
    fn measure(program: &Path, library_path: &OsStr) -> Option<Self> {
        let mut stamps = vec![Stamp::of(program)];
        let scanned = scan(program, &TOOL_TITLES)?;
        if !scanned.has_title {
            return Some(Identity {
                digest: String::new(),
                stamps,
                search_places: Vec::new(),
            });
        }
        let mut key = Key::default();
        key.add(scanned.digest.as_bytes());
        let libraries = libraries(program)?;
        for library in &libraries {
            stamps.push(Stamp::of(library));
            key.add(scan(library, &[])?.digest.as_bytes());
        }
        Some(Identity {
            digest: key.finish().to_hex().to_string(),
            stamps,
            search_places: search_places(program, &libraries, library_path)?,
        })
    }
}

/// The digest of the running program. Linux's link leads to it even if its file has been replaced.
pub fn of_this_program() -> Option<blake3::Hash> {
    Some(scan(Path::new("/proc/self/exe"), &[])?.digest)
}

/// Whether the file is a compiled program, and not a script.
fn is_elf(program: &Path) -> bool {
    let mut magic = [0; 4];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && magic == *b"\x7fELF"
}

struct Scanned {
    digest: blake3::Hash,
    has_title: bool,
}

/// Hashes a file and looks for any of `titles` in it, in one pass and in little memory.
fn scan(path: &Path, titles: &[&str]) -> Option<Scanned> {
    const CHUNK_BYTES: usize = 1 << 17;
    /// The end of each chunk stays before the next one, since a title may span the two.
    const OVERLAP: usize = 32;

    let mut file = File::open(path).ok()?;
    let mut buffer = vec![0; OVERLAP + CHUNK_BYTES];
    let mut hasher = blake3::Hasher::new();
    let mut has_title = false;
    loop {
        let length = file.read(&mut buffer[OVERLAP..]).ok()?;
        if length == 0 {
            let digest = hasher.finalize();
            return Some(Scanned { digest, has_title });
        }
        let window = &buffer[..OVERLAP + length];
        hasher.update(&window[OVERLAP..]);
        if !has_title {
            let is_there = |title: &&str| memmem::find(window, title.as_bytes()).is_some();
            has_title = titles.iter().any(is_there);
        }
        buffer.copy_within(length..length + OVERLAP, 0);
    }
}

/// The libraries that a program loads, or `None` if that is in doubt. A static program has none.
///
/// This asks the system's loader, which alone knows its search rules.
fn libraries(program: &Path) -> Option<Vec<PathBuf>> {
    // `ldd` would resolve `$ORIGIN` from a symlink's folder; a real start uses the target's.
    let real = dunce::canonicalize(program).ok()?;
    let output = Command::new("ldd").arg(real).env("LC_ALL", "C").output();
    let output = output.ok()?;
    let listing = String::from_utf8(output.stdout).ok()?;
    let is_static = String::from_utf8_lossy(&output.stderr).contains("not a dynamic executable");
    if !(output.status.success() || is_static) || listing.contains("not found") {
        return None;
    }
    let mut libraries = Vec::new();
    for path in listing.lines().filter_map(library_in) {
        if path.starts_with('/') {
            libraries.push(PathBuf::from(path));
        } else if path.contains('/') {
            // It depends on the folder that the program runs in.
            return None;
        }
        // A bare name, such as `linux-vdso.so.1`, is the kernel's and has no file.
    }
    Some(libraries)
}

/// The `PATH` in ldd's line `NAME => PATH (0x...)` or `PATH (0x...)`.
fn library_in(line: &str) -> Option<&str> {
    let (entry, _address) = line.rsplit_once(" (0x")?;
    let entry = entry.trim();
    match entry.split_once(" => ") {
        Some((_name, path)) => Some(path),
        None => Some(entry),
    }
}

/// The folders in which the loader looks for this program's libraries, and the loader's own index.
fn search_places(
    program: &Path,
    libraries: &[PathBuf],
    library_path: &OsStr,
) -> Option<Vec<Stamp>> {
    let mut places: Vec<PathBuf> = std::env::split_paths(library_path).collect();
    places.retain(|place| place.is_absolute());
    places.push(PathBuf::from("/etc/ld.so.cache"));
    places.push(
        dunce::canonicalize(program)
            .ok()?
            .parent()?
            .with_file_name("lib"),
    );
    for library in libraries {
        places.extend(library.parent().map(Path::to_owned));
    }
    places.sort();
    places.dedup();
    Some(places.iter().map(|place| Stamp::of(place)).collect())
}
