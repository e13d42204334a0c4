//! The cache's files: checksummed, compressed and bounded in size.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::support::limits::MIB;

/// A new layout or key gets a new number, so that old entries are never read.
const ENTRIES: &str = "entries-v1";
const SHARDS: u8 = 64;
const SHARD_BYTES: u64 = 16 * MIB as u64;
/// A shard is measured about once for each this many bytes written to it.
const PRUNE_EVERY: u64 = MIB as u64;
/// How stale an entry's time of last use may get.
const TOUCH_AFTER: Duration = Duration::from_secs(3600);

pub struct Store {
    folder: PathBuf,
}

fn checksum(key: &blake3::Hash, payload: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), payload)
}

/// Removes the least recently used entries until the shard fits.
fn prune(shard: &Path, most_bytes: u64) -> io::Result<()> {
    let describe = |entry: io::Result<std::fs::DirEntry>| {
        let (path, metadata) = entry
            .and_then(|entry| Ok((entry.path(), entry.metadata()?)))
            .ok()?;
        Some((metadata.modified().ok()?, on_disk(metadata.len()), path))
    };
    let mut entries: Vec<_> = shard.read_dir()?.filter_map(describe).collect();
    entries.sort_unstable_by(|a, b| b.cmp(a));
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > most_bytes {
            // Another process may be pruning too.
            let _ = std::fs::remove_file(path);
        }
    }
    Ok(())
}

fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

impl Store {
    pub fn new(cache_folder: &Path) -> Self {
        Store {
            folder: cache_folder.join(ENTRIES),
        }
    }

    /// Leaves all else in the cache folder, which the user may have chosen badly.
    pub fn clear(&self) -> io::Result<()> {
        if self.folder.exists() {
            std::fs::remove_dir_all(&self.folder)
        } else {
            Ok(())
        }
    }

    fn shard(&self, key: &blake3::Hash) -> PathBuf {
        self.folder
            .join(format!("{:02}", key.as_bytes()[0] % SHARDS))
    }

    /// `None` if the entry is missing or damaged.
    pub fn read<const N: usize>(&self, key: &blake3::Hash) -> Option<[Vec<u8>; N]> {
        let path = self.shard(key).join(key.to_string());
        let metadata = path
            .metadata()
            .ok()
            .filter(|metadata| metadata.len() <= SHARD_BYTES)?;
        let bytes = std::fs::read(&path).ok()?;
        let (sum, mut rest) = bytes.split_first_chunk::<32>()?;
        if checksum(key, rest) != *sum {
            return None;
        }
        let mut fields = Vec::with_capacity(N);
        while let Some((length, tail)) = rest.split_first_chunk::<4>() {
            let (field, tail) = tail.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            fields.push(lz4_flex::decompress_size_prepended(field).ok()?);
            rest = tail;
        }
        if metadata
            .modified()
            .ok()?
            .elapsed()
            .is_ok_and(|age| age > TOUCH_AFTER)
        {
            let _ =
                std::fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        fields.try_into().ok()
    }

    /// A failure only costs time, so it is ignored.
    pub fn write<const N: usize>(&self, key: &blake3::Hash, fields: [&[u8]; N]) {
        let mut bytes = vec![0; 32];
        for field in fields.map(lz4_flex::compress_prepend_size) {
            bytes.extend((field.len() as u32).to_le_bytes());
            bytes.extend(field);
        }
        let sum = checksum(key, &bytes[32..]);
        bytes[..32].copy_from_slice(sum.as_bytes());
        let (shard, size) = (self.shard(key), on_disk(bytes.len() as u64));
        if size > SHARD_BYTES {
            return;
        }
        // No rename is needed: to a reader, a half-written entry is a damaged one.
        let write = || std::fs::write(shard.join(key.to_string()), &bytes);
        let _ = write().or_else(|_| std::fs::create_dir_all(&shard).and_then(|()| write()));
        // The checksum serves as a dice roll, so processes need not share a counter.
        let roll = sum
            .as_bytes()
            .first_chunk()
            .map_or(0, |chunk| u64::from_le_bytes(*chunk));
        if roll % PRUNE_EVERY < size {
            let _ = prune(&shard, SHARD_BYTES);
        }
    }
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
