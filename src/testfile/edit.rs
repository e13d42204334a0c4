//! Changes to a test, in terms of its original lines.
//!
//! No line of an IR string or a block comment is dropped, and none is inserted among them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use index_vec::IndexVec;

use super::source::Source;
use crate::support::ids::LineId;

#[derive(Clone)]
pub struct Edit {
    dropped: IndexVec<LineId, bool>,
    /// Whole lines that go before a line, or at the end.
    inserted: BTreeMap<LineId, Vec<Vec<u8>>>,
    replaced: HashMap<LineId, Vec<u8>>,
    /// The checks that stay, here or elsewhere.
    kept: HashSet<LineId>,
    /// The lines that a string or a block comment spans.
    protected: BTreeSet<LineId>,
}

impl Edit {
    /// An edit that changes nothing yet.
    pub fn new(source: &Source) -> Self {
        Edit {
            dropped: source.per_line(false),
            inserted: BTreeMap::new(),
            replaced: HashMap::new(),
            kept: HashSet::new(),
            protected: source
                .data_lines()
                .flat_map(|line| [line.previous(), line])
                .collect(),
        }
    }

    pub fn drop(&mut self, line: LineId) {
        self.dropped[line] = !self.protected.contains(&line);
    }

    pub fn drop_all(&mut self, lines: impl IntoIterator<Item = LineId>) {
        for line in lines {
            self.drop(line);
        }
    }

    pub fn is_dropped(&self, line: LineId) -> bool {
        self.dropped[line]
    }

    /// `lines` ends in a line feed, and follows what has been inserted there so far.
    pub fn insert(&mut self, before: LineId, lines: impl Into<Vec<u8>>) {
        self.inserted.entry(before).or_default().push(lines.into());
    }

    /// As [`Edit::insert`], but ahead of what has been inserted there so far.
    pub fn insert_first(&mut self, before: LineId, lines: impl Into<Vec<u8>>) {
        self.inserted
            .entry(before)
            .or_default()
            .insert(0, lines.into());
    }

    /// Drops a line, and inserts its new form before another.
    pub fn relocate(&mut self, line: LineId, before: LineId, text: &[u8]) {
        self.drop(line);
        self.keep(line);
        self.insert(before, [text, b"\n"].concat());
    }

    pub fn inserts_before(&self, line: LineId) -> bool {
        self.inserted.contains_key(&line)
    }

    /// Marks a line as one that no block replaces. It may still move.
    pub fn keep(&mut self, line: LineId) {
        self.kept.insert(line);
    }

    pub fn is_kept(&self, line: LineId) -> bool {
        self.kept.contains(&line)
    }

    /// `text` may be several lines, but has no line feed at its end.
    pub fn replace(&mut self, line: LineId, text: Vec<u8>) {
        self.replaced.insert(line, text);
    }

    /// A line as it reads after the replacements so far.
    pub fn line<'a>(&'a self, source: &'a Source, line: LineId) -> &'a [u8] {
        self.replaced
            .get(&line)
            .map_or(source.raw(line), Vec::as_slice)
    }

    /// The lines that have been dropped or given another text since an earlier state.
    pub fn changed_since(&self, earlier: &Edit, source: &Source) -> impl Iterator<Item = LineId> {
        source.all().iter().filter(move |&line| {
            self.is_dropped(line) != earlier.is_dropped(line)
                || self.line(source, line) != earlier.line(source, line)
        })
    }

    /// The edited test, with the line ends that most of its lines had.
    pub fn apply(&self, source: &Source) -> Vec<u8> {
        self.apply_to(source, |line| {
            (source.raw(line), source.line_end(line).as_bytes())
        })
    }

    /// As [`Edit::apply`], but each line keeps its trailing blanks and its own line end.
    pub fn apply_verbatim(&self, source: &Source) -> Vec<u8> {
        let ends = source.bytes.lines_with_terminator();
        let lines: Vec<_> = source.bytes.lines().zip(ends).collect();
        self.apply_to(source, |line| {
            let (text, with_end) = lines[line.index()];
            with_end.split_at(text.len())
        })
    }

    /// `split` gives an old line's text and its line end.
    fn apply_to<'a>(
        &self,
        source: &Source,
        split: impl Fn(LineId) -> (&'a [u8], &'a [u8]),
    ) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(source.bytes.len());
        let mut insertions = self.inserted.iter().peekable();
        for line in LineId::FIRST.until(source.end() + 1) {
            let is_due = |&(&place, _): &(&LineId, _)| place <= line && !source.is_data(line);
            while let Some((_, texts)) = insertions.next_if(is_due) {
                for text in texts {
                    text.replace_into("\n", source.newline, &mut bytes);
                }
            }
            if line < source.end() && !self.is_dropped(line) {
                let (text, end) = split(line);
                let inner_end = if end.is_empty() {
                    source.newline.as_bytes()
                } else {
                    end
                };
                match self.replaced.get(&line) {
                    Some(new) => new.replace_into("\n", inner_end, &mut bytes),
                    None => bytes.extend_from_slice(text),
                }
                bytes.extend_from_slice(end);
            }
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_refer_to_the_old_lines_and_keep_the_line_ends() {
        let source = Source::parse("a.ll".as_ref(), b"a \r\nb\r\nc\xff").unwrap();
        let mut edit = Edit::new(&source);
        edit.drop(LineId::new(1));
        edit.insert(LineId::new(1), "second\n");
        edit.insert_first(LineId::new(1), "first\n");
        edit.insert(source.end(), "end\n");
        assert_eq!(
            edit.apply(&source),
            b"a\r\nfirst\r\nsecond\r\nc\xff\r\nend\r\n"
        );
    }
}
