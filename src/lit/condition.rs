//! The boolean expressions of `%if`, `REQUIRES:` and `UNSUPPORTED:`.

use std::collections::BTreeSet;
use std::iter::Peekable;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::limits;
use crate::testfile::segments::{Segment, segments};
use regex::regex;

/// How much of a condition a message repeats.
const MOST_SHOWN: usize = 200;

/// The lit features that hold. All others are false.
#[derive(Clone, Debug, Default)]
pub struct Features(pub BTreeSet<String>);

struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
    features: &'a Features,
}

/// Whether `llc --version` shows if this feature holds.
pub fn is_told_by_llc(name: &str) -> bool {
    name == "asserts" || name.ends_with("-registered-target")
}

impl Features {
    /// Whether one of them is a `target=TRIPLE`.
    pub fn names_target(&self) -> bool {
        self.0.iter().any(|name| name.starts_with("target="))
    }

    /// Whether llc and our config file speak of every feature in the condition.
    pub fn settles(&self, condition: &str) -> bool {
        let is_known = |name: &str| {
            // The `target=` here may be only llc's default, which lit's config overrules.
            let is_listed = self.0.contains(name) && !name.starts_with("target=");
            is_listed || is_told_by_llc(name) || matches!(name, "true" | "false")
        };
        let mut names = regex!(r"(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+").find_iter(condition);
        names.all(|name| is_known(name.as_str()))
    }

    pub fn evaluate(&self, condition: &str) -> Result<bool> {
        let token = regex!(r"&&|\|\||(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+|\S");
        let tokens: Vec<_> = token
            .find_iter(condition)
            .map(|token| token.as_str())
            .collect();
        let mut parser = Parser {
            tokens: tokens.into_iter().peekable(),
            features: self,
        };
        parser
            .any(0)
            .filter(|_| parser.tokens.next().is_none())
            .ok_or_else(|| {
                let shown: String = condition.trim().chars().take(MOST_SHOWN).collect();
                Diagnostic::error(format!("cannot read the condition `{shown}`")).help(format!(
                    "join feature names with `&&`, `||`, `!` and at most {} levels of brackets",
                    limits::NESTING
                ))
            })
    }

    /// Whether a feature has this name, in which `{{...}}` is a regex.
    fn has(&self, name: &str) -> Option<bool> {
        if !name.contains("{{") {
            let is_name =
                name.starts_with(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            return is_name.then(|| name == "true" || self.0.contains(name));
        }
        let as_regex = |part: Segment| match part.is_block() {
            true => format!("(?:{})", part.inner()),
            false => regex::escape(part.text),
        };
        let pattern: String = segments(name).map(as_regex).collect();
        let pattern = fancy_regex::Regex::new(&format!("^(?:{pattern})$")).ok()?;
        Some(
            self.0
                .iter()
                .any(|feature| pattern.is_match(feature).unwrap_or(false)),
        )
    }
}

impl Parser<'_> {
    fn accept(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.all(depth)?;
        while self.accept("||") {
            value |= self.all(depth)?;
        }
        Some(value)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.term(depth)?;
        while self.accept("&&") {
            value &= self.term(depth)?;
        }
        Some(value)
    }

    fn term(&mut self, depth: usize) -> Option<bool> {
        match self.tokens.next().filter(|_| depth < limits::NESTING)? {
            "!" => self.term(depth + 1).map(|value| !value),
            "(" => self.any(depth + 1).filter(|_| self.accept(")")),
            name => self.features.has(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_lit_and_braces_hold_a_regex() {
        let features = Features(["a".to_owned(), "target=x86-linux".to_owned()].into());
        let holds = |condition: &str| features.evaluate(condition).ok();
        assert_eq!(holds("a || b && c"), Some(true));
        assert_eq!(holds("!(a || b)"), Some(false));
        assert_eq!(holds("target={{.*}}-linux"), Some(true));
        assert_eq!(holds("a b"), None);
    }
}
