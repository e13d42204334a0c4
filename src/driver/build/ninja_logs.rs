//! Reads what ninja has noted while it built: the headers of each object, and when commands ran.

use std::collections::HashMap;
use std::path::Path;

use super::graph::{BuildGraph, FileIndex, FileTime};

/// The format of ninja 1.9 and later.
const DEPS_HEADER: &[u8] = b"# ninjadeps\n";
const DEPS_VERSION: u32 = 4;
/// Set in the size of a record that lists headers. Any other record names a file.
const LISTS_HEADERS: u32 = 1 << 31;
/// Such a list starts with its object's id, and two words for a time.
const WORDS_BEFORE_HEADERS: usize = 3;

type DepsWord = [u8; 4];

/// `.ninja_deps`.
#[derive(Default)]
pub struct HeaderLog<'a> {
    /// By ninja's ids, which count the records that name a file.
    files: Vec<FileIndex>,
    headers: HashMap<FileIndex, &'a [DepsWord]>,
}

impl<'a> HeaderLog<'a> {
    /// Adds the log's files to the graph. As for ninja, a log that is cut off counts up to there.
    pub fn parse(bytes: &'a [u8], graph: &mut BuildGraph) -> Self {
        let mut log = HeaderLog::default();
        let (words, _) = bytes.strip_prefix(DEPS_HEADER).unwrap_or(&[]).as_chunks();
        let Some(mut words) = words.strip_prefix(&[DEPS_VERSION.to_ne_bytes()]) else {
            return log;
        };
        while let Some(rest) = log.add_record(words, graph) {
            words = rest;
        }
        log
    }

    /// Takes in the first record, and returns what follows it.
    fn add_record(
        &mut self,
        words: &'a [DepsWord],
        graph: &mut BuildGraph,
    ) -> Option<&'a [DepsWord]> {
        let (head, rest) = words.split_first()?;
        let head = u32::from_ne_bytes(*head);
        let length = (head & !LISTS_HEADERS) as usize / size_of::<DepsWord>();
        let (record, rest) = rest.split_at_checked(length)?;
        if head & LISTS_HEADERS == 0 {
            let (_checksum, padded) = record.split_last()?;
            let name = String::from_utf8_lossy(padded.as_flattened());
            self.files.push(graph.add(name.trim_end_matches('\0')));
        } else {
            let object = self.file(record.first()?)?;
            let headers = record.get(WORDS_BEFORE_HEADERS..)?;
            self.headers.insert(object, headers);
        }
        Some(rest)
    }

    fn file(&self, id: &DepsWord) -> Option<FileIndex> {
        self.files.get(u32::from_ne_bytes(*id) as usize).copied()
    }

    pub fn headers_of(&self, object: FileIndex) -> impl Iterator<Item = FileIndex> {
        let ids = self.headers.get(&object).copied().unwrap_or_default();
        ids.iter().filter_map(|id| self.file(id))
    }
}

/// From `.ninja_log`: for each output, the time up to which its inputs have been taken in.
pub fn times_of_commands(build: &Path) -> HashMap<String, FileTime> {
    let bytes = std::fs::read(build.join(".ninja_log")).unwrap_or_default();
    let entry = |line: &str| {
        // The start and the end of the command come first.
        let mut fields = line.split('\t').skip(2);
        let time = fields.next()?.parse().ok()?;
        Some((fields.next()?.to_owned(), time))
    };
    let text = String::from_utf8_lossy(&bytes);
    text.lines().filter_map(entry).collect()
}
