//! A digest of a program and the libraries it loads. Each file is read once for each version of it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::Builder;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::loader;
use super::stamp::Stamp;
use super::store::Store;
use crate::driver::tools::LLC_TITLE;
use crate::plan::flow::is_file_check_name;
use crate::support::limits::MIB;

/// The titles that llc and opt carry for `--help`. No wrapper, in whatever language, has them.
const TOOL_TITLES: [&str; 2] = [LLC_TITLE, "modular optimizer"];
/// FileCheck has no title, but no wrapper explains its flags.
const FILE_CHECK_HELP: [&str; 1] = ["Prefix to use from check file"];

/// Any run may hash this much, which covers a release build of llc.
const BYTES_ALWAYS_HASHED: u64 = 512 * MIB as u64;
/// A build that is larger has debug info, and takes longer for one test than this takes to hash.
const BYTES_HASHED_FOR_A_TEST: u64 = 32 * MIB as u64;

const MOST_PIECES: u64 = 8;
const LEAST_PIECE_BYTES: u64 = 8 * MIB as u64;

/// The files that a program's behaviour depends on.
#[derive(Serialize, Deserialize)]
struct Files {
    /// The program and its libraries.
    loaded: Vec<Stamp>,
    /// Where a new file could change which library is loaded.
    search_places: Vec<Stamp>,
}

impl Files {
    /// As an earlier run found them, or else as the loader tells.
    fn of(program: &Path, store: &Store) -> Option<Self> {
        let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let mut key = Key::default();
        key.add("files");
        key.add(program.as_os_str().as_encoded_bytes());
        key.add(library_path.as_encoded_bytes());
        let key = key.finish();

        if let Some([json]) = store.read(&key)
            && let Ok(files) = serde_json::from_slice::<Files>(&json)
            && files.all().all(Stamp::is_current)
        {
            return Some(files);
        }
        let files = Files::find(program, store)?;
        if files.all().all(Stamp::has_settled) {
            store.write(&key, [&serde_json::to_vec(&files).ok()?]);
        }
        Some(files)
    }

    /// `None` for a program that is not llc, opt or FileCheck.
    fn find(program: &Path, store: &Store) -> Option<Self> {
        let stamp = Stamp::of(program);
        let title = Fact::about(&stamp, "title", store);
        if title.recall_or(|| Some(vec![u8::from(has_title(program)?)]))? == [0] {
            return None;
        }
        let found = loader::ask(program)?;
        let mut loaded = vec![stamp];
        loaded.extend(found.libraries.iter().map(|library| Stamp::of(library)));
        let places = found.search_places.iter();
        Some(Files {
            loaded,
            search_places: places.map(|place| Stamp::without_links(place)).collect(),
        })
    }

    fn all(&self) -> impl Iterator<Item = &Stamp> {
        self.loaded.iter().chain(&self.search_places)
    }
}

/// Something that follows from one version of a file, and is slow to find out.
struct Fact<'a> {
    stamp: &'a Stamp,
    store: &'a Store,
    key: blake3::Hash,
}

impl<'a> Fact<'a> {
    fn about(stamp: &'a Stamp, kind: &str, store: &'a Store) -> Self {
        let mut key = Key::default();
        key.add(kind);
        key.add(stamp.version());
        let key = key.finish();
        Fact { stamp, store, key }
    }

    fn recall(&self) -> Option<Vec<u8>> {
        let [value] = self.store.read(&self.key)?;
        Some(value)
    }

    /// `None` if the file has changed since it was stamped.
    fn recall_or(&self, find_out: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        if let Some(value) = self.recall() {
            return Some(value);
        }
        let has_settled = self.stamp.has_settled();
        let value = find_out().filter(|_| self.stamp.is_current())?;
        if has_settled {
            self.store.write(&self.key, [&value]);
        }
        Some(value)
    }
}

/// What a program's behaviour depends on.
pub struct Identity {
    files: Files,
    /// Whether the files were old enough for their stamps to be trusted.
    has_settled: bool,
    digest: OnceLock<Option<blake3::Hash>>,
    has_changed: AtomicBool,
}

impl Identity {
    /// `None` for a program whose behaviour its files do not determine.
    pub fn of(program: &Path, store: &Store) -> Option<Self> {
        if !cfg!(target_os = "linux") || !is_elf(program) {
            return None;
        }
        let files = Files::of(program, store)?;
        Some(Identity {
            has_settled: files.loaded.iter().all(Stamp::has_settled),
            files,
            digest: OnceLock::new(),
            has_changed: AtomicBool::new(false),
        })
    }

    /// Stands for the program in a run of this many tests.
    pub fn digest(&self, store: &Store, tests: usize) -> Option<blake3::Hash> {
        *self
            .digest
            .get_or_init(|| self.compute_digest(store, tests))
    }

    /// By content, which holds on another machine, unless reading it costs more than it can save.
    fn compute_digest(&self, store: &Store, tests: usize) -> Option<blake3::Hash> {
        let stamps = self.files.loaded.iter();
        let digests: Vec<Fact> = stamps
            .map(|stamp| Fact::about(stamp, "digest", store))
            .collect();
        let unknown = digests.iter().filter(|digest| digest.recall().is_none());
        let unread_bytes: u64 = unknown.filter_map(|digest| digest.stamp.size()).sum();

        let mut key = Key::default();
        if unread_bytes > BYTES_ALWAYS_HASHED + BYTES_HASHED_FOR_A_TEST * tests as u64 {
            for stamp in &self.files.loaded {
                key.add(stamp.version());
            }
            return self.has_settled.then(|| key.finish());
        }
        for digest in &digests {
            key.add(digest.recall_or(|| hash(digest.stamp))?);
        }
        Some(key.finish())
    }

    /// Whether the program has been this one all along. A change counts even if it is undone.
    pub fn is_current(&self) -> bool {
        if !self.has_changed.load(Relaxed) && !self.files.all().all(Stamp::is_current) {
            self.has_changed.store(true, Relaxed);
        }
        !self.has_changed.load(Relaxed)
    }
}

/// Hashes the pieces of a large file side by side, since every worker waits for this.
fn hash(stamp: &Stamp) -> Option<Vec<u8>> {
    let size = stamp.size()?;
    // It follows from the size alone, so that each machine gets the same digest.
    let piece_bytes = size.div_ceil(MOST_PIECES).max(LEAST_PIECE_BYTES);
    let hash_piece = |number: u64| -> io::Result<blake3::Hash> {
        let mut file = File::open(&stamp.path)?;
        file.seek(SeekFrom::Start(number * piece_bytes))?;
        Ok(blake3::Hasher::new()
            .update_reader(file.take(piece_bytes))?
            .finalize())
    };
    // These are not the pool's threads, which may all be waiting for the result.
    std::thread::scope(|scope| {
        let start = |number| Builder::new().spawn_scoped(scope, move || hash_piece(number));
        let others: Vec<_> = (1..size.div_ceil(piece_bytes)).map(start).collect();
        let mut key = Key::default();
        key.add(hash_piece(0).ok()?.as_bytes());
        for other in others {
            key.add(other.ok()?.join().ok()?.ok()?.as_bytes());
        }
        Some(key.finish().as_bytes().to_vec())
    })
}

/// The digest of the running program. Linux's link leads to it even if its file has been replaced.
pub fn of_this_program(store: &Store) -> Option<Vec<u8>> {
    let stamp = Stamp::without_links(Path::new("/proc/self/exe"));
    Fact::about(&stamp, "digest", store).recall_or(|| hash(&stamp))
}

/// Whether the file is a compiled program, and not a script.
fn is_elf(program: &Path) -> bool {
    let mut magic = [0; 4];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && magic == *b"\x7fELF"
}

/// Reads only as far as the title, which stands before any debug info.
fn has_title(program: &Path) -> Option<bool> {
    const CHUNK_BYTES: usize = 1 << 17;
    /// The end of each chunk stays before the next one, since a title may span the two.
    const OVERLAP: usize = 32;

    let is_file_check = is_file_check_name(program.to_str()?);
    let titles: &[&str] = if is_file_check {
        &FILE_CHECK_HELP
    } else {
        &TOOL_TITLES
    };
    let mut file = File::open(program).ok()?;
    let mut buffer = vec![0; OVERLAP + CHUNK_BYTES];
    loop {
        let length = file.read(&mut buffer[OVERLAP..]).ok()?;
        if length == 0 {
            return Some(false);
        }
        let window = &buffer[..OVERLAP + length];
        let is_there = |title: &&str| memmem::find(window, title.as_bytes()).is_some();
        if titles.iter().any(is_there) {
            return Some(true);
        }
        buffer.copy_within(length..length + OVERLAP, 0);
    }
}
