//! The patterns in a target's data.
//!
//! A config file's compile as they are read, so that a mistake is reported with its line. The
//! built-in ones compile on first use, since a run needs few targets; the unit tests compile all.

use std::cell::Cell;
use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

thread_local! {
    /// serde passes no context down to a field, so [`read_built_in`] tells it this way.
    static IS_READING_BUILT_IN: Cell<bool> = const { Cell::new(false) };
}

/// Parses one of our own TOML files, and compiles none of its patterns yet.
pub fn read_built_in<T: DeserializeOwned>(text: &str) -> T {
    IS_READING_BUILT_IN.set(true);
    let data = toml::from_str(text);
    IS_READING_BUILT_IN.set(false);
    data.expect("the built-in data is valid")
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct LazyRegex<const ANCHORED: bool> {
    text: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

/// Searched anywhere in a line.
pub type Anywhere = LazyRegex<false>;

/// Matched at a line's first character that is not blank.
pub type LineStart = LazyRegex<true>;

/// A regex that lacks a group which its key needs.
pub struct InvalidPattern {
    pub pattern: String,
    pub cause: String,
}

impl<const ANCHORED: bool> TryFrom<String> for LazyRegex<ANCHORED> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let pattern = Self::built_in(&text);
        if (cfg!(test) || !IS_READING_BUILT_IN.get())
            && let Err(error) = pattern.compile()
        {
            // The regex crate draws the pattern first, and gives the cause on its last line.
            let drawing = error.to_string();
            let last_line = drawing.lines().last().unwrap_or_default();
            let cause = last_line.trim_start_matches("error: ");
            return Err(format!("`{text}` is not a valid regex: {cause}"));
        }
        Ok(pattern)
    }
}

impl<const ANCHORED: bool> LazyRegex<ANCHORED> {
    pub(super) fn built_in(text: &str) -> Self {
        LazyRegex {
            text: text.to_owned(),
            compiled: OnceLock::new(),
        }
    }

    fn compile(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| {
            if ANCHORED {
                Regex::new(&format!(r"\A[ \t]*(?m:{})", self.text))
            } else {
                Regex::new(&self.text)
            }
        })
    }

    /// Blames this pattern for `cause`.
    pub fn invalid(&self, cause: String) -> InvalidPattern {
        InvalidPattern {
            pattern: self.text.clone(),
            cause,
        }
    }

    pub fn regex(&self) -> &Regex {
        self.compile()
            .as_ref()
            .expect("it compiled when it was read")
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
        let pattern = LineStart::built_in("call|ret");
        assert!(pattern.is_match("\t ret"));
        assert!(!pattern.is_match("eret"));
        assert!(!pattern.is_match("nop\nret"));
    }
}
