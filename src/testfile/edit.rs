//! Changes to a test, in terms of its original lines.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::testfile::source::Source;

pub struct Edit {
    dropped: Vec<bool>,
    /// Whole lines that go before a line, or at the end.
    inserted: BTreeMap<usize, Vec<Vec<u8>>>,
    replaced: HashMap<usize, Vec<u8>>,
    moved: HashSet<usize>,
}

impl Edit {
    pub fn new(source: &Source) -> Self {
        Edit {
            dropped: vec![false; source.len()],
            inserted: BTreeMap::new(),
            replaced: HashMap::new(),
            moved: HashSet::new(),
        }
    }

    pub fn drop(&mut self, index: usize) {
        self.dropped[index] = true;
    }

    pub fn is_dropped(&self, index: usize) -> bool {
        self.dropped[index]
    }

    pub fn dropped_lines(&self) -> Vec<bool> {
        self.dropped.clone()
    }

    /// `lines` ends in a line feed, and follows what has been inserted there so far.
    pub fn insert(&mut self, before: usize, lines: impl Into<Vec<u8>>) {
        self.inserted.entry(before).or_default().push(lines.into());
    }

    pub fn insert_first(&mut self, before: usize, lines: impl Into<Vec<u8>>) {
        self.inserted
            .entry(before)
            .or_default()
            .insert(0, lines.into());
    }

    /// Drops a line, and inserts its new form before another.
    pub fn relocate(&mut self, index: usize, before: usize, line: &[u8]) {
        self.drop(index);
        self.moved.insert(index);
        self.insert(before, [line, b"\n"].concat());
    }

    pub fn inserts_before(&self, index: usize) -> bool {
        self.inserted.contains_key(&index)
    }

    pub fn is_moved(&self, index: usize) -> bool {
        self.moved.contains(&index)
    }

    pub fn replace(&mut self, index: usize, line: Vec<u8>) {
        self.replaced.insert(index, line);
    }

    pub fn line<'a>(&'a self, source: &'a Source, index: usize) -> &'a [u8] {
        self.replaced
            .get(&index)
            .map_or(source.raw[index], Vec::as_slice)
    }

    pub fn apply(mut self, source: &Source) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(source.bytes.len());
        let mut inserted = std::mem::take(&mut self.inserted).into_iter().peekable();
        for index in 0..=source.len() {
            for lines in inserted
                .next_if(|(before, _)| *before == index)
                .into_iter()
                .flat_map(|(_, lines)| lines)
            {
                bytes.extend(lines);
            }
            if self.dropped.get(index) == Some(&false) {
                bytes.extend_from_slice(self.line(source, index));
                bytes.push(b'\n');
            }
        }
        if source.newline == "\n" {
            bytes
        } else {
            bstr::ByteSlice::replace(bytes.as_slice(), "\n", source.newline)
        }
    }
}
