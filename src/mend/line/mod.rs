//! Scores one check against one line of output, and rewrites it for that line.
//!
//! ```text
//! check ──► [Token] ──► align with the line ──► judge ──► spell ──► Rewrite
//! ```
//!
//! Only literal text changes. Each pattern stays as it is written, and has to match.

mod align;
mod judge;
mod spell;
#[cfg(test)]
mod tests;
mod token;
mod wildcard;
mod words;

use bstr::ByteSlice;

use crate::filecheck::MatchFlags;
use crate::filecheck::pattern::{CheckOrigin, Pattern};
use crate::filecheck::variables::Variables;
use judge::Alignment;
use token::CheckToken;
pub use words::{code_end, words_of};

/// No check is rewritten for a longer line, since a `.*` takes time with the square of its length.
const MOST_LINE_BYTES: usize = 2048;
const MOST_TOKENS: usize = 512;

/// A check that may be rewritten.
pub struct Subject {
    text: String,
    tokens: Vec<CheckToken>,
    is_literal: bool,
    ignores_case: bool,
    has_strict_blanks: bool,
    /// Whether it has to match a whole line.
    covers_line: bool,
    /// Whether it has to match the blanks at that line's ends too.
    covers_blanks: bool,
}

#[derive(Clone, Copy)]
pub struct OutputText<'a> {
    /// One canonical line of output, or the rest of one.
    pub text: &'a [u8],
    pub starts_line: bool,
}

#[derive(Clone, Debug)]
pub struct Rewrite {
    /// All that follows the colon.
    pub text: String,
    pub similarity: f64,
    /// Old and new words, apart from a number that becomes another.
    pub replacements: Vec<(String, String)>,
    /// Whether nothing but blanks is inserted or removed.
    pub only_replaces: bool,
    /// Whether it is about another instruction now, as when `mul` becomes `add`.
    pub swaps_first_word: bool,
    /// The words that are removed or replaced.
    pub removed_words: Vec<String>,
    /// Whether no word is replaced by another. The search clears it if the code changes.
    pub only_respells: bool,
    /// What the old check would have matched, with this line's text for its patterns.
    old_text: Vec<u8>,
    /// How far from the line's end the new check's match starts and ends.
    from_end: [usize; 2],
}

impl Rewrite {
    /// The line as it would be if the old check matched it.
    pub fn old_line(&self, line: &[u8]) -> Vec<u8> {
        let [start, end] = self.from_end.map(|distance| line.len() - distance);
        [&line[..start], &self.old_text, &line[end..]].concat()
    }
}

impl Subject {
    /// `text` is all that follows the colon. An empty, unreadable or huge check is no subject.
    pub fn new(text: &str, origin: CheckOrigin, options: &MatchFlags) -> Option<Subject> {
        let pattern = Pattern::parse(text, origin, options).ok()?;
        let tokens = token::tokens_of(text, &pattern.parts, options.ignore_case)?;
        if tokens.is_empty() || tokens.len() > MOST_TOKENS {
            return None;
        }
        let covers_line = options.match_full_lines && !origin.is_literal;
        Some(Subject {
            text: text.to_owned(),
            tokens,
            is_literal: origin.is_literal,
            ignores_case: options.ignore_case,
            has_strict_blanks: options.strict_whitespace,
            covers_line,
            covers_blanks: covers_line && options.strict_whitespace,
        })
    }

    /// Its literal words.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.tokens.iter().filter(|token| token.is_word());
        words.map(|token| &self.text[token.span.clone()])
    }

    fn bytes_of(&self, token: &CheckToken) -> &[u8] {
        &self.text.as_bytes()[token.span.clone()]
    }

    /// The text of each token that is a variable, if the line holds them all.
    fn values_in(&self, line: &[u8], variables: &Variables) -> Option<Vec<Option<Vec<u8>>>> {
        let mut values = Vec::with_capacity(self.tokens.len());
        for token in &self.tokens {
            let value = token.value(variables);
            if token.needs_value() && !line.contains_str(value.as_ref()?) && !self.ignores_case {
                return None;
            }
            values.push(value);
        }
        Some(values)
    }

    /// The check with the fewest changes that matches the candidate. There is none if it needs no
    /// change, if a pattern does not fit, or if it would check less than the line shows.
    pub fn rewrite(
        &self,
        candidate: OutputText,
        variables: &Variables,
        least_similarity: f64,
    ) -> Option<Rewrite> {
        let line = candidate.text;
        if line.len() > MOST_LINE_BYTES || line.trim_ascii().is_empty() {
            return None;
        }
        let values = self.values_in(line, variables)?;
        let alignment = Alignment {
            subject: self,
            line,
            steps: align::align(self, candidate, &values)?,
        };
        let alignment = alignment.with_an_end().with_closed_brackets();
        let similarity = alignment.similarity();
        if similarity < least_similarity
            || !alignment.repeats_agree()
            || alignment.swallows_a_word()
            || alignment.loses_its_colon()
        {
            return None;
        }
        let text = alignment.spelling()?;
        if text == self.text || text.trim().is_empty() {
            return None;
        }
        let (first, last) = (alignment.steps.first()?, alignment.steps.last()?);
        Some(Rewrite {
            only_respells: alignment.replaces_no_word(),
            old_text: alignment.old_match(),
            from_end: [first.span.start, last.span.end].map(|at| line.len() - at),
            text,
            similarity,
            replacements: alignment.replacements(),
            only_replaces: alignment.only_replaces(),
            swaps_first_word: alignment.swaps_first_word(),
            removed_words: alignment.removed_words(),
        })
    }
}

/// The pattern for an inserted line, without its indent and its trailing comment.
pub fn check_for(output_line: &[u8]) -> String {
    spell::escaped(output_line[..code_end(output_line)].trim_ascii())
}
