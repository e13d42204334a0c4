//! A test as lines, with the bytes kept so that any encoding passes through.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteSlice;
use index_vec::IndexVec;

use super::check_line::{CheckLine, CheckSpans, comment_text};
use super::lexing::{self, Interrupted, Within};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines};
use crate::support::limits;

const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

pub struct Source<'a> {
    pub bytes: &'a [u8],
    /// Each line without its line end, and without trailing blanks unless those are data.
    raw: IndexVec<LineId, &'a [u8]>,
    /// The same lines as text.
    texts: IndexVec<LineId, Cow<'a, str>>,
    /// Every stage asks which lines are checks, so each is read once.
    shapes: IndexVec<LineId, Option<CheckSpans>>,
    interrupted: BTreeMap<LineId, Interrupted>,
    /// The line ends that stand inside a string or a block comment.
    inner_line_ends: BTreeMap<LineId, &'static str>,
    pub newline: &'static str,
    /// Whether the file's name ends in `.mir`.
    pub is_mir: bool,
    /// How the note and other top-level comments start.
    pub comment: &'static str,
}

fn read_up_to_limit(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let most = limits::TEST_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(metadata.len().min(most) as usize);
    std::fs::File::open(path)?
        .take(most)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a test, but no more of it than it takes to see that it is too large.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_up_to_limit(path).map_err(|error| {
        Diagnostic::error(format!("cannot read the file: {error}"))
            .help("check the path and its permissions")
    })
}

/// Refuses a file that llc or lit would not read as lines of text.
fn ensure_text(bytes: &[u8]) -> Result<()> {
    let refuse = |cause: &str, help| Err(Diagnostic::error(cause).at(LineId::FIRST).help(help));
    if bytes.len() > limits::TEST_BYTES {
        let limit = limits::TEST_BYTES / limits::MIB;
        let cause = format!("the file is larger than the limit of {limit} MiB");
        return refuse(&cause, "split the test");
    }
    let limit = limits::TEST_LINES;
    if bytes.len() > limit && memchr::memchr_iter(b'\n', bytes).count() > limit {
        let cause = format!("the file has more lines than the limit of {limit}");
        return refuse(&cause, "split the test");
    }
    if BYTE_ORDER_MARKS.iter().any(|mark| bytes.starts_with(mark)) {
        let cause = "the file starts with a byte-order mark, which llc rejects";
        return refuse(cause, "save it as UTF-8 without a BOM");
    }
    if let Some(offset) = bytes.find_byte(0) {
        let line = LineId::new(bytes[..offset].find_iter("\n").count());
        let error = Diagnostic::error("the file is binary or UTF-16: it holds a NUL byte");
        return Err(error.at(line).help("pass a test saved as UTF-8 text"));
    }
    let first_line = bytes.lines().next().unwrap_or_default();
    if first_line.trim_ascii_end().contains(&b'\r') {
        let cause = "lines end in a lone carriage return, which lit does not read as a line end";
        return refuse(cause, "save the file with LF or CRLF line ends");
    }
    Ok(())
}

impl<'a> Source<'a> {
    pub fn parse(path: &Path, bytes: &'a [u8]) -> Result<Self> {
        ensure_text(bytes)?;
        let mut raw: IndexVec<LineId, &[u8]> = IndexVec::new();
        let mut crlf_lines = 0;
        for line in bytes.lines_with_terminator() {
            crlf_lines += usize::from(line.ends_with(b"\r\n"));
            raw.push(line.trim_ascii_end());
        }
        let texts: IndexVec<_, Cow<str>> = raw.iter().map(|line| line.to_str_lossy()).collect();
        let extension = path.extension().and_then(|extension| extension.to_str());
        let is_mir = extension == Some("mir");
        let source = Source {
            bytes,
            interrupted: lexing::interrupted_lines(texts.iter().map(|text| &**text), is_mir),
            inner_line_ends: BTreeMap::new(),
            shapes: texts.iter().map(|line| CheckSpans::of(line)).collect(),
            texts,
            newline: if crlf_lines * 2 > raw.len() {
                "\r\n"
            } else {
                "\n"
            },
            raw,
            is_mir,
            comment: match extension {
                Some("mir" | "txt") => "#",
                Some("s") => "//",
                _ => ";",
            },
        };
        Ok(source.with_data_intact())
    }

    /// Gives the lines of strings and block comments their ends back, and sees no check in them.
    fn with_data_intact(mut self) -> Self {
        if self.data_lines().next().is_none() {
            return self;
        }
        let whole_lines: Vec<&[u8]> = self.bytes.lines().collect();
        let line_ends: Vec<&[u8]> = self.bytes.lines_with_terminator().collect();
        for line in self.data_lines().collect::<Vec<_>>() {
            self.shapes[line] = None;
            let above = line.previous();
            self.raw[above] = whole_lines[above.index()];
            let is_crlf = line_ends[above.index()].ends_with(b"\r\n");
            let line_end = if is_crlf { "\r\n" } else { "\n" };
            self.inner_line_ends.insert(above, line_end);
        }
        self
    }

    /// The lines that start inside an IR string or a block comment, in order.
    pub fn data_lines(&self) -> impl Iterator<Item = LineId> {
        let lines = self.interrupted.keys().copied();
        lines.filter(|&line| self.is_data(line))
    }

    /// Whether a line starts inside an IR string or a block comment.
    pub fn is_data(&self, line: LineId) -> bool {
        self.start_of(line) != Within::Code
    }

    fn start_of(&self, line: LineId) -> Within {
        let interrupted = self.interrupted.get(&line);
        interrupted.map_or(Within::Code, |interrupted| interrupted.starts)
    }

    /// What this column of a line's text belongs to.
    pub fn within(&self, line: LineId, column: usize) -> Within {
        let text = self.text(line);
        if !self.is_data(line) && comment_text(text).is_some() {
            return Within::LineComment;
        }
        lexing::read(self.start_of(line), &text[..column]).0
    }

    /// A line's text, less any block comment and any string that spans lines.
    pub fn code(&self, line: LineId) -> &str {
        let interrupted = self.interrupted.get(&line);
        interrupted.map_or(self.text(line), |interrupted| &interrupted.code)
    }

    /// The first place from this one on where a line can be inserted without becoming data.
    pub fn outside_data(&self, mut place: LineId) -> LineId {
        while self.is_data(place) {
            place += 1;
        }
        place
    }

    /// What is written at the end of a line.
    pub fn line_end(&self, line: LineId) -> &'static str {
        self.inner_line_ends.get(&line).unwrap_or(&self.newline)
    }

    /// The place behind the last line.
    pub fn end(&self) -> LineId {
        self.raw.len_idx()
    }

    pub fn all(&self) -> Lines {
        LineId::FIRST.until(self.end())
    }

    /// One value for each line.
    pub fn per_line<T: Clone>(&self, value: T) -> IndexVec<LineId, T> {
        IndexVec::from_vec(vec![value; self.raw.len()])
    }

    /// A line without its trailing blanks. Bytes that are not UTF-8 read as U+FFFD.
    pub fn text(&self, line: LineId) -> &str {
        &self.texts[line]
    }

    pub fn texts(&self, lines: Lines) -> impl Iterator<Item = &str> {
        lines.iter().map(|line| self.text(line))
    }

    /// A line's own bytes, without its trailing blanks unless those are data.
    pub fn raw(&self, line: LineId) -> &'a [u8] {
        self.raw[line]
    }

    /// The offset in [`Source::raw`] of a column of [`Source::text`].
    pub fn raw_offset(&self, line: LineId, column: usize) -> usize {
        let characters = self.text(line)[..column].chars().count();
        let raw = self.raw(line);
        let found = raw.char_indices().nth(characters);
        found.map_or(raw.len(), |(offset, _, _)| offset)
    }

    /// The check that a line holds, if it is a comment that starts with one.
    pub fn check(&self, line: LineId) -> Option<CheckLine<'_>> {
        self.shapes[line].map(|shape| shape.read(&self.texts[line]))
    }

    /// The first of these lines whose text passes the test.
    pub fn find(&self, lines: Lines, is_wanted: impl Fn(&str) -> bool) -> Option<LineId> {
        lines.iter().find(|&line| is_wanted(self.text(line)))
    }

    /// The lines that hold these ascending offsets into `bytes`, each once. One search of the
    /// whole text is much faster than one for each line.
    pub fn lines_at(&self, offsets: impl Iterator<Item = usize>) -> Vec<LineId> {
        let line_at = |offset: usize| {
            let address = self.bytes[offset..].as_ptr();
            let lines_begun = self
                .raw
                .raw
                .partition_point(|line| line.as_ptr() <= address);
            LineId::new(lines_begun - 1)
        };
        let mut lines: Vec<LineId> = offsets.map(line_at).collect();
        lines.dedup();
        lines
    }

    /// The parts that `split-file` would write, each without its `;--- name` line.
    pub fn split_parts(&self) -> Vec<(String, Lines)> {
        let mut parts: Vec<(String, Lines)> = Vec::new();
        for line in self.all() {
            let Some(name) = lexing::split_file_part(self.text(line)) else {
                continue;
            };
            if let Some((_, previous)) = parts.last_mut() {
                previous.end = line;
            }
            parts.push((name.to_owned(), (line + 1).until(self.end())));
        }
        parts
    }
}
