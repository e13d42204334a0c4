//! A test as lines, with the bytes kept so that any encoding passes through.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

use super::check_line::{CheckLine, Shape};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::limits;
use regex::regex;

pub struct Source<'a> {
    pub bytes: &'a [u8],
    /// Each line without its trailing blanks and line end.
    pub raw: Vec<&'a [u8]>,
    /// The same lines as text.
    pub lines: Vec<Cow<'a, str>>,
    /// Every stage asks which lines are checks, so each is read once.
    shapes: Vec<Option<Shape>>,
    pub newline: &'static str,
    pub is_mir: bool,
    /// How the note and other top-level comments start.
    pub comment: &'static str,
}

/// Reads a test, but no more of it than it takes to see that it is too large.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let attempt = || {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(std::io::Error::other("it is not a regular file"));
        }
        let most = limits::TEST_BYTES as u64 + 1;
        let mut bytes = Vec::with_capacity(metadata.len().min(most) as usize);
        std::fs::File::open(path)?
            .take(most)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    attempt().map_err(|error| {
        Diagnostic::error(format!("cannot read the file: {error}"))
            .help("check the path and its permissions")
    })
}

fn ensure_text(bytes: &[u8]) -> Result<()> {
    let refuse = |line, cause: &str, help: &str| Err(Diagnostic::error(cause).at(line).help(help));
    if bytes.len() > limits::TEST_BYTES {
        let cause = format!(
            "the file is larger than the limit of {} MiB",
            limits::TEST_BYTES / limits::MIB
        );
        return refuse(1, &cause, "split the test");
    }
    if [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"]
        .iter()
        .any(|mark| bytes.starts_with(mark))
    {
        let cause = "the file starts with a byte-order mark, which llc rejects";
        return refuse(1, cause, "save it as UTF-8 without a BOM");
    }
    if let Some(offset) = bytes.find_byte(0) {
        let line = bytes[..offset].find_iter("\n").count() + 1;
        return refuse(
            line,
            "the file is binary or UTF-16: it holds a NUL byte",
            "pass a test saved as UTF-8 text",
        );
    }
    if bytes
        .lines()
        .next()
        .is_some_and(|first| first.trim_ascii_end().contains(&b'\r'))
    {
        let cause = "lines end in a lone carriage return, which lit does not read as a line end";
        return refuse(1, cause, "save the file with LF or CRLF line ends");
    }
    Ok(())
}

impl<'a> Source<'a> {
    pub fn parse(path: &Path, bytes: &'a [u8]) -> Result<Self> {
        ensure_text(bytes)?;
        let mut raw = Vec::new();
        let mut crlf_lines = 0;
        for line in bytes.lines_with_terminator() {
            crlf_lines += usize::from(line.ends_with(b"\r\n"));
            raw.push(line.trim_ascii_end());
        }
        let extension = path.extension().and_then(|extension| extension.to_str());
        let lines: Vec<Cow<str>> = raw.iter().map(|line| line.to_str_lossy()).collect();
        Ok(Source {
            bytes,
            shapes: lines.iter().map(|line| Shape::of(line)).collect(),
            lines,
            newline: if crlf_lines * 2 > raw.len() {
                "\r\n"
            } else {
                "\n"
            },
            raw,
            is_mir: extension == Some("mir"),
            comment: match extension {
                Some("mir" | "txt") => "#",
                Some("s") => "//",
                _ => ";",
            },
        })
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn check(&self, index: usize) -> Option<CheckLine<'_>> {
        self.shapes[index].map(|shape| shape.read(&self.lines[index]))
    }

    /// The lines that hold these ascending offsets into `bytes`, each once. One search of the whole
    /// text is much faster than one for each line.
    pub fn lines_at(&self, offsets: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        let mut previous = None;
        let line_at = |offset| {
            self.raw
                .partition_point(|line| line.as_ptr() <= self.bytes[offset..].as_ptr())
                - 1
        };
        offsets
            .map(line_at)
            .filter(move |&index| previous.replace(index) != Some(index))
    }

    /// The parts that `split-file` would write, each without its `;--- name` line.
    pub fn split_parts(&self) -> Vec<(String, Range<usize>)> {
        let mut parts: Vec<(String, Range<usize>)> = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(found) = regex!(r"^(?:.|//)--- +(.+)$").captures(line) {
                if let Some((_, previous)) = parts.last_mut() {
                    previous.end = index;
                }
                parts.push((found[1].to_owned(), index + 1..self.len()));
            }
        }
        parts
    }
}
