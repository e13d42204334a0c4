//! The cache's files: checksummed, compressed and bounded in size.
//!
//! An entry is a file named after its key, in one of 64 folders, the shards. It holds a checksum
//! and then its fields, each as a 32-bit length and that many bytes of LZ4.

use std::fs::{self, DirEntry, File};
use std::io;
use std::io::ErrorKind::{DirectoryNotEmpty, NotADirectory, NotFound};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::support::limits::MIB;

/// A new layout or key gets a new number, so that old entries are never read.
const ENTRIES: &str = "entries-v2";
/// The start of a folder's name while it is being removed.
const TRASH: &str = "entries-cleared-";
const SHARDS: u8 = 64;
const SHARD_BYTES: u64 = 16 * MIB as u64;
const CHECKSUM_BYTES: usize = blake3::OUT_LEN;
/// A shard is measured about once for each this many bytes written to it.
const PRUNE_EVERY: u64 = MIB as u64;
/// How stale an entry's time of last use may get.
const TOUCH_AFTER: Duration = Duration::from_secs(3600);

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(cache_folder: &Path) -> Self {
        Store {
            folder: cache_folder.join(ENTRIES),
        }
    }

    fn shard(&self, key: &blake3::Hash) -> PathBuf {
        let number = key.as_bytes()[0] % SHARDS;
        self.folder.join(format!("{number:02}"))
    }

    /// An entry's fields, or `None` if it is missing or damaged.
    pub fn read<const N: usize>(&self, key: &blake3::Hash) -> Option<[Vec<u8>; N]> {
        let path = self.shard(key).join(key.to_string());
        let metadata = path.metadata().ok()?;
        if metadata.len() > SHARD_BYTES {
            return None;
        }
        let fields = decode(key, &fs::read(&path).ok()?)?;

        // The time of modification serves as the time of last use.
        let last_use = metadata.modified().ok()?;
        if last_use.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        fields.try_into().ok()
    }

    /// Writes an entry. A failure only costs time, so it is ignored.
    pub fn write<const N: usize>(&self, key: &blake3::Hash, fields: [&[u8]; N]) {
        let entry = encode(key, &fields);
        if size_on_disk(entry.len() as u64) > SHARD_BYTES {
            return;
        }
        let shard = self.shard(key);
        let path = shard.join(key.to_string());
        // No rename is needed: to a reader, a half-written entry is a damaged one.
        if fs::write(&path, &entry).is_err() && fs::create_dir_all(&shard).is_ok() {
            let _ = fs::write(&path, &entry);
        }
        if is_time_to_prune(&entry) {
            let _ = prune(&shard, SHARD_BYTES);
        }
    }
}

/// Removes the entries, and nothing else in a cache folder that the user may have chosen badly.
///
/// They are moved away first, so that running instances go on in a new folder.
pub fn clear(cache_folder: &Path) -> io::Result<()> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let trash = cache_folder.join(format!("{TRASH}{}-{now}", std::process::id()));
    despite_others(fs::rename(cache_folder.join(ENTRIES), trash))?;
    for entry in cache_folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(TRASH) {
            despite_others(fs::remove_dir_all(entry.path()))?;
        }
    }
    Ok(())
}

/// Another instance may have removed a file, or put a last one into the trash for the next time.
fn despite_others(result: io::Result<()>) -> io::Result<()> {
    match result.as_ref().map_err(io::Error::kind) {
        Err(NotFound | NotADirectory | DirectoryNotEmpty) => Ok(()),
        _ => result,
    }
}

/// It depends on the key too, so that an entry under another name counts as damaged.
fn checksum(key: &blake3::Hash, payload: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), payload)
}

/// The bytes of an entry's file.
fn encode(key: &blake3::Hash, fields: &[&[u8]]) -> Vec<u8> {
    let mut entry = vec![0; CHECKSUM_BYTES];
    for field in fields {
        let compressed = lz4_flex::compress_prepend_size(field);
        entry.extend((compressed.len() as u32).to_le_bytes());
        entry.extend(compressed);
    }
    let (sum, payload) = entry.split_at_mut(CHECKSUM_BYTES);
    sum.copy_from_slice(checksum(key, payload).as_bytes());
    entry
}

/// The fields in an entry's file, or `None` if it is damaged.
fn decode(key: &blake3::Hash, entry: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (sum, mut unread) = entry.split_first_chunk::<CHECKSUM_BYTES>()?;
    if checksum(key, unread) != *sum {
        return None;
    }
    let mut fields = Vec::new();
    while let Some((length, rest)) = unread.split_first_chunk() {
        let (compressed, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        fields.push(lz4_flex::decompress_size_prepended(compressed).ok()?);
        unread = rest;
    }
    Some(fields)
}

/// A file takes up whole blocks.
fn size_on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

/// True about once in `PRUNE_EVERY` bytes of entries.
///
/// The entry's checksum serves as a roll of the dice, so that processes need not share a counter.
fn is_time_to_prune(entry: &[u8]) -> bool {
    let roll = u64::from_le_bytes(entry.first_chunk().copied().unwrap_or_default());
    roll % PRUNE_EVERY < size_on_disk(entry.len() as u64)
}

/// An entry as pruning sees it. These sort by their time of last use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Usage {
    last_use: SystemTime,
    size: u64,
    path: PathBuf,
}

impl Usage {
    fn of(entry: DirEntry) -> Option<Self> {
        let metadata = entry.metadata().ok()?;
        Some(Usage {
            last_use: metadata.modified().ok()?,
            size: size_on_disk(metadata.len()),
            path: entry.path(),
        })
    }
}

/// Removes the least recently used entries until the shard fits.
fn prune(shard: &Path, most_bytes: u64) -> io::Result<()> {
    let mut entries: Vec<Usage> = shard.read_dir()?.flatten().filter_map(Usage::of).collect();
    entries.sort_unstable();
    let mut total = 0;
    for entry in entries.iter().rev() {
        total += entry.size;
        if total > most_bytes {
            // Another process may be pruning too.
            let _ = fs::remove_file(&entry.path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_keeps_the_most_recently_used_entries() {
        let shard = tempfile::tempdir().unwrap();
        for age in 1..=5 {
            let path = shard.path().join(age.to_string());
            std::fs::write(&path, [0; 4096]).unwrap();
            std::fs::File::open(path)
                .unwrap()
                .set_modified(SystemTime::now() - TOUCH_AFTER * age)
                .unwrap();
        }
        prune(shard.path(), 2 * 4096).unwrap();
        let mut left: Vec<_> = shard
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name())
            .collect();
        left.sort();
        assert_eq!(left, ["1", "2"]);
    }

    #[test]
    fn clearing_works_beside_writers_and_other_clearers() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        let old = blake3::hash(b"old");
        store.write(&old, [b"output"]);
        fs::write(folder.path().join("notes"), "the user's").unwrap();
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| (0..50).for_each(|_| clear(folder.path()).unwrap()));
            }
            for number in 0..1000_u32 {
                store.write(&blake3::hash(&number.to_le_bytes()), [b"output"]);
            }
        });
        assert_eq!(store.read::<1>(&old), None);
        clear(folder.path()).unwrap();
        let left: Vec<_> = folder.path().read_dir().unwrap().flatten().collect();
        assert_eq!(left.len(), 1);
        assert_eq!(left[0].file_name(), "notes");
    }

    #[test]
    fn an_entry_under_another_key_is_not_read() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        let (right, wrong) = (blake3::hash(b"right"), blake3::hash(b"wrong"));
        store.write(&right, [b"output"]);
        std::fs::create_dir_all(store.shard(&wrong)).unwrap();
        std::fs::copy(
            store.shard(&right).join(right.to_string()),
            store.shard(&wrong).join(wrong.to_string()),
        )
        .unwrap();
        assert_eq!(store.read(&right), Some([b"output".to_vec()]));
        assert_eq!(store.read::<1>(&wrong), None);
    }
}
