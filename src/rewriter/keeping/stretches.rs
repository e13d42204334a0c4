//! One function in one run's output, with what stands around its body.
//!
//! A check that still holds is located by the model of FileCheck. One that is out of date is
//! located by its first word, less its digits.

use std::cell::OnceCell;
use std::collections::HashSet;

use regex::regex;

use crate::filecheck::{Check, Input, Options};
use crate::rewriter::leftovers::words;
use crate::rewriter::table::Output;
use crate::scrubber::Emitted;
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive};

/// A function with more checks to search for than this has the rest located by their words alone.
const MOST_SEARCHES: usize = 256;

/// A check that one run reads.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub line: LineId,
    pub text: &'a str,
    pub check: CheckLine<'a>,
    /// Whether it starts its comment and is enabled. No other check is ever replaced.
    pub is_replaceable: bool,
}

impl Read<'_> {
    pub fn parse(&self, options: &Options) -> Option<Check> {
        Check::read(self.text, self.check, self.line.number(), options).ok()
    }

    /// Whether it is tied to the line of the check above it.
    pub fn continues(&self) -> bool {
        use Directive::{Empty, Next, Same};
        matches!(self.check.directive, Next | Same | Empty)
    }
}

/// The words of a line or a pattern without digits, regexes and variables. Comment markers and
/// other bare punctuation are left out.
fn stems(text: &str) -> Vec<String> {
    let bare = regex!(r"\{\{.*?\}\}|\[\[.*?\]\]+|0x[0-9a-fA-F]+|[0-9]+").replace_all(text, "");
    let parts = bare.split(|c: char| c.is_whitespace() || ":=,".contains(c));
    let named = parts.filter(|word| word.contains(char::is_alphabetic));
    named.map(str::to_owned).collect()
}

pub fn first_stem(text: &str) -> Option<String> {
    stems(text).into_iter().next()
}

/// Consecutive lines of the output.
pub struct Stretch<'a> {
    pub text: &'a str,
    input: OnceCell<Input>,
    stems: OnceCell<HashSet<String>>,
    searches: std::cell::Cell<usize>,
}

impl<'a> Stretch<'a> {
    fn new(output: &'a str, start: usize, end: usize) -> Self {
        Stretch {
            text: output.get(start..end).unwrap_or_default(),
            input: OnceCell::new(),
            stems: OnceCell::new(),
            searches: 0.into(),
        }
    }

    pub fn input(&self, options: &Options) -> &[u8] {
        let canonical = || Input::new(self.text.as_bytes(), options);
        self.input.get_or_init(canonical).bytes()
    }

    /// Whether the check is known to match here.
    pub fn matches(&self, read: &Read, options: &Options) -> bool {
        if self.searches.replace(self.searches.get() + 1) >= MOST_SEARCHES {
            return false;
        }
        let Some(check) = read.parse(options) else {
            return false;
        };
        let input = self.input(options);
        let found = check.find(input, 0..input.len(), &options.defined);
        matches!(found, Ok(Some(_)))
    }

    /// Whether the check starts with a word that occurs here.
    pub fn resembles(&self, read: &Read) -> bool {
        let collect = || self.text.lines().flat_map(stems).collect();
        first_stem(read.check.pattern)
            .is_some_and(|stem| self.stems.get_or_init(collect).contains(&stem))
    }
}

pub struct Stretches<'a> {
    pub emitted: &'a Emitted,
    /// From the previous function's label to this one.
    pub above: Stretch<'a>,
    /// Between the label and the body.
    pub head: Stretch<'a>,
    pub body: Stretch<'a>,
    /// From the body to the next function's label.
    pub tail: Stretch<'a>,
    /// From the previous function's body to the next function's label.
    pub whole: Stretch<'a>,
    new_lines: HashSet<String>,
}

impl<'a> Stretches<'a> {
    /// `None` if the output lacks the function.
    pub fn of(output: &'a Output, name: &str) -> Option<Self> {
        let (position, _, emitted) = output.functions.get_full(name)?;
        let place_at = |at: usize| Some(&output.functions.get_index(at)?.1.place);
        let previous = position.checked_sub(1).and_then(place_at);
        let end = place_at(position + 1).map_or(output.text.len(), |next| next.label);
        let place = &emitted.place;
        let stretch = |start, end| Stretch::new(&output.text, start, end);
        let label_length = stretch(place.label, end).text.find('\n').unwrap_or(0);
        let loose = emitted.body.checks.iter().map(|check| &check.text);
        let exact = emitted.exact.iter().map(|(_, text)| text);
        Some(Stretches {
            emitted,
            above: stretch(previous.map_or(0, |above| above.label), place.label),
            head: stretch(place.label + label_length, place.body.start),
            body: stretch(place.body.start, place.body.end),
            tail: stretch(place.body.end, end),
            whole: stretch(previous.map_or(0, |above| above.body.end), end),
            new_lines: loose.chain(exact).map(|text| words(text)).collect(),
        })
    }

    /// Whether the new block has this check word for word.
    pub fn comes_back(&self, read: &Read) -> bool {
        self.new_lines.contains(&words(read.check.pattern))
    }
}
