//! The patterns in a target's data. Each compiles on first use, since a run needs few targets.

use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct LazyRegex<const ANCHORED: bool> {
    text: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

/// Searched anywhere in a line.
pub type Search = LazyRegex<false>;
/// Matched at a line's first character that is not blank.
pub type LineStart = LazyRegex<true>;

/// A pattern that cannot be used.
#[derive(Debug, PartialEq)]
pub struct InvalidPattern {
    pub pattern: String,
    pub cause: String,
}

impl<const ANCHORED: bool> From<String> for LazyRegex<ANCHORED> {
    fn from(text: String) -> Self {
        LazyRegex {
            text,
            compiled: OnceLock::new(),
        }
    }
}

impl<const ANCHORED: bool> LazyRegex<ANCHORED> {
    fn compile(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| {
            if ANCHORED {
                Regex::new(&format!(r"\A[ \t]*(?m:{})", self.text))
            } else {
                Regex::new(&self.text)
            }
        })
    }

    /// Fails if the pattern does not compile.
    pub fn validate(&self) -> Result<(), InvalidPattern> {
        let Err(error) = self.compile() else {
            return Ok(());
        };
        // The regex crate draws the pattern first, and gives the cause on its last line.
        let drawing = error.to_string();
        let last_line = drawing.lines().last().unwrap_or_default();
        let cause = last_line.trim_start_matches("error: ");
        Err(self.invalid(format!("`{}` is not a valid regex: {cause}", self.text)))
    }

    /// Blames this pattern for `cause`.
    pub fn invalid(&self, cause: String) -> InvalidPattern {
        InvalidPattern {
            pattern: self.text.clone(),
            cause,
        }
    }

    /// The compiled pattern. A config's are validated when it loads, the built-in ones by a test.
    pub fn regex(&self) -> &Regex {
        self.compile().as_ref().expect("validated with its catalog")
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_match(text)
    }
}

/// Whether an optional pattern is given and matches.
pub fn matches<const ANCHORED: bool>(pattern: &Option<LazyRegex<ANCHORED>>, text: &str) -> bool {
    pattern
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alternative_of_a_line_start_is_anchored_after_the_indentation() {
        let pattern = LineStart::from("call|ret".to_owned());
        assert!(pattern.is_match("\t ret"));
        assert!(!pattern.is_match("eret"));
        assert!(!pattern.is_match("nop\nret"));
    }
}
