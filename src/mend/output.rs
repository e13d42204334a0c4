//! What a FileCheck gets, as lines that can be looked up by their words.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::evidence::Code;
use super::functions::{self, PrintedFunction};
use super::hold::OutputDialect;
use super::line::words_of;
use super::owners::CheckOwners;
use crate::filecheck::{CheckInput, MatchFlags};

/// The lines that have a term, in order. See [`terms_of`].
type Index = HashMap<Vec<u8>, Vec<usize>>;

pub struct LlcOutput<'a> {
    pub dialect: OutputDialect<'a>,
    input: CheckInput,
    line_starts: Vec<usize>,
    index: OnceCell<Index>,
    functions: Vec<PrintedFunction>,
    /// The stretches of lines that edits show, which many of them share.
    excerpts: RefCell<HashMap<Range<usize>, Arc<[String]>>>,
}

/// Each word, and its shape without digits, so that `v1` counts half as much for `v2` as for `v1`.
fn terms_of(words: &[&[u8]]) -> Vec<Vec<u8>> {
    let mut terms = Vec::new();
    for word in words {
        let word = word.to_ascii_lowercase();
        let letters = word.iter().copied().filter(|byte| !byte.is_ascii_digit());
        terms.push(letters.chain([b' ']).collect());
        terms.push(word);
    }
    terms.sort_unstable();
    terms.dedup();
    terms
}

impl<'a> LlcOutput<'a> {
    pub fn new(
        text: &[u8],
        options: &MatchFlags,
        owners: &CheckOwners,
        dialect: OutputDialect<'a>,
    ) -> Self {
        let input = CheckInput::new(text, options);
        let later_starts = memchr::memchr_iter(b'\n', input.bytes()).map(|end| end + 1);
        let lines = input.bytes().lines().map(|line| line.to_str_lossy());
        LlcOutput {
            dialect,
            functions: functions::find(lines, owners.names()),
            excerpts: RefCell::default(),
            line_starts: [0].into_iter().chain(later_starts).collect(),
            input,
            index: OnceCell::new(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        self.input.bytes()
    }

    /// The line that holds this offset.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// A line without its line end. Lines past the last are empty.
    pub fn span(&self, line: usize) -> Range<usize> {
        let length = self.bytes().len();
        let start = self.line_starts.get(line).copied().unwrap_or(length);
        let next = self.line_starts.get(line + 1);
        start..next.map_or(length, |next| next - 1)
    }

    pub fn text(&self, line: usize) -> &[u8] {
        &self.bytes()[self.span(line)]
    }

    /// A line as a message shows it.
    pub fn shown(&self, line: usize) -> String {
        self.text(line).trim_ascii().to_str_lossy().into_owned()
    }

    pub fn function_at(&self, line: usize) -> Option<&PrintedFunction> {
        let begun = self.functions.partition_point(|it| it.lines.start <= line);
        let last = self.functions[..begun].last();
        last.filter(|function| function.lines.contains(&line))
    }

    /// The function that holds this line, or else the section `within` these offsets.
    pub fn code_around(&self, line: usize, within: &Range<usize>) -> Code {
        let lines = match self.function_at(line) {
            Some(function) => function.lines.clone(),
            None => self.line_at(within.start).min(line)..self.line_at(within.end).max(line) + 1,
        };
        let text_of = |line| self.text(line).to_str_lossy().into_owned();
        let mut excerpts = self.excerpts.borrow_mut();
        let excerpt = excerpts.entry(lines.clone());
        Code {
            at: line - lines.start,
            lines: Arc::clone(excerpt.or_insert_with(|| lines.map(text_of).collect())),
        }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::new();
            for line in 0..self.line_starts.len() {
                for term in terms_of(&words_of(self.text(line))) {
                    index.entry(term).or_default().push(line);
                }
            }
            index
        })
    }

    pub fn has_word(&self, word: &str) -> bool {
        let term = word.to_ascii_lowercase();
        self.index().contains_key(term.as_bytes())
    }

    /// Up to `most` of the lines that are not blank: first those that share most of these words,
    /// and among equals the earliest.
    pub fn likeliest(
        &self,
        words: &[&[u8]],
        lines: Range<usize>,
        most: usize,
        is_eligible: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut shared = vec![0_usize; lines.len()];
        for term in terms_of(words) {
            let holders = self.index().get(&term).map_or(&[][..], Vec::as_slice);
            let first = holders.partition_point(|&line| line < lines.start);
            for line in holders[first..].iter().take_while(|&&at| at < lines.end) {
                shared[line - lines.start] += 1;
            }
        }
        let mut ranked: Vec<_> = shared.into_iter().map(Reverse).zip(lines).collect();
        ranked.retain(|&(shared, line)| shared.0 > 0 || !self.text(line).trim_ascii().is_empty());
        ranked.retain(|&(_, line)| is_eligible(line));
        if ranked.len() > most {
            ranked.select_nth_unstable(most);
            ranked.truncate(most);
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, line)| line).collect()
    }

    /// The line `within` these offsets that is most like a check's text.
    pub fn nearest(&self, text: &str, within: Range<usize>) -> Option<String> {
        let lines = self.line_at(within.start)..self.line_at(within.end) + 1;
        let likeliest = self.likeliest(&words_of(text.as_bytes()), lines, 1, |_| true);
        likeliest.first().map(|&line| self.shown(line))
    }
}
