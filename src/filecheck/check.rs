//! One directive with its pattern.

use std::ops::Range;

use super::Problem::Invalid;
use super::pattern::{CheckOrigin, PartKind, Pattern};
use super::search::Match;
use super::variables::Variables;
use super::{MatchFlags, Result};
use crate::testfile::check_line::{CheckLine, Directive};

#[derive(Clone)]
pub struct Check {
    pub directive: Directive,
    /// How often the pattern has to match: 1, except for `-COUNT-n`.
    pub count: u32,
    pub origin: CheckOrigin,
    pub pattern: Pattern,
}

impl Check {
    /// A check that stands on no line yet. `text` is all that follows its colon.
    pub fn new(directive: Directive, text: &str, options: &MatchFlags) -> Result<Self> {
        let origin = CheckOrigin {
            directive,
            is_literal: false,
            line: None,
        };
        Self::parse(text, origin, 1, options)
    }

    /// The check that was `found` in a `line` with this number, counted from 1.
    pub fn read(line: &str, found: CheckLine, number: usize, options: &MatchFlags) -> Result<Self> {
        let suffix = &line[found.column + found.prefix.len()..line.len() - found.pattern.len()];
        let count = match suffix.strip_prefix("-COUNT-") {
            Some(rest) => rest.trim_end_matches(|c: char| !c.is_ascii_digit()),
            None => "1",
        };
        let count = count.parse().ok().filter(|&count| count > 0);
        let origin = CheckOrigin {
            directive: found.directive,
            is_literal: found.is_literal,
            line: Some(number),
        };
        let count = count.ok_or(Invalid("a wrong count"))?;
        Self::parse(found.pattern, origin, count, options)
    }

    /// `text` is all that follows the colon, and has to match `count` times.
    pub fn parse(
        text: &str,
        origin: CheckOrigin,
        count: u32,
        options: &MatchFlags,
    ) -> Result<Self> {
        let directive = origin.directive;
        let pattern = Pattern::parse(text, origin, options)?;
        match (directive, pattern.parts.is_empty()) {
            (Directive::Empty, true) => {}
            (Directive::Empty, false) => return Err(Invalid("a pattern after -EMPTY")),
            (_, true) => return Err(Invalid("an empty pattern")),
            (_, false) => {}
        }
        let mut kinds = pattern.parts.iter().map(|part| &part.kind);
        let defines_text = kinds.any(|kind| matches!(kind, PartKind::Define { .. }));
        if directive == Directive::Label && (defines_text || pattern.uses_variables()) {
            return Err(Invalid("a variable in a label"));
        }
        Ok(Check {
            directive,
            count,
            origin,
            pattern,
        })
    }

    /// Its first match `within` these offsets, on whatever line. For `-EMPTY` that is the start of
    /// an empty line.
    pub fn find(
        &self,
        input: &[u8],
        within: Range<usize>,
        variables: &Variables,
    ) -> Result<Option<Match>> {
        if self.directive != Directive::Empty {
            return self.pattern.find(input, within, variables);
        }
        let text = &input[within.clone()];
        let mut line_starts = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
        let empty = line_starts.find(|&start| matches!(text.get(start), None | Some(b'\n')));
        Ok(empty.map(|start| Match {
            span: within.start + start..within.start + start,
            parts: Vec::new(),
            defined: Vec::new(),
        }))
    }
}
