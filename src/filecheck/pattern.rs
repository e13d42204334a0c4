//! Parses the text of a check into its parts.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Problem::{Invalid, Unsupported};
use super::input::canonical;
use super::numeric::Numeric;
use super::program::Program;
use super::variables::split_name;
use super::{MatchFlags, Result, posix};
use crate::testfile::check_line::Directive;
use crate::testfile::segments::{Segment, Syntax, segments};

const BLANKS: [char; 2] = [' ', '\t'];

/// Regexes are held as [`posix::translate`] gives them.
#[derive(Clone, Debug)]
pub enum PartKind {
    /// With canonical blanks.
    Literal(Vec<u8>),
    /// `{{regex}}`
    Regex(String),
    /// `[[NAME:regex]]`
    Define { name: String, regex: String },
    /// `[[NAME]]`, of a variable from an earlier check.
    Use(String),
    /// `[[NAME]]`, of the variable that the part with this index defines.
    Repeat(usize),
    /// `[[#...]]` or `[[@LINE+1]]`
    Numeric(Numeric),
}

#[derive(Clone, Debug)]
pub struct PatternPart {
    /// Where it stands in the text that was parsed.
    pub span: Range<usize>,
    pub kind: PartKind,
}

/// What a pattern's meaning depends on, apart from FileCheck's options.
#[derive(Clone, Copy)]
pub struct CheckOrigin {
    pub directive: Directive,
    /// Whether the directive has `{LITERAL}`.
    pub is_literal: bool,
    /// The value of `@LINE`.
    pub line: Option<usize>,
}

/// How much of a line a match has to cover.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Anywhere,
    /// All but the spaces at its ends.
    TrimmedLine,
    WholeLine,
}

#[derive(Clone)]
pub struct Pattern {
    pub parts: Vec<PatternPart>,
    pub(super) extent: Extent,
    pub(super) ignores_case: bool,
    /// Compiled on first use, and kept only if no variable can change it.
    pub(super) program: OnceCell<Result<Program>>,
}

/// Reads the parts of one pattern from left to right.
struct PatternParser {
    strict_whitespace: bool,
    line: Option<usize>,
    parts: Vec<PatternPart>,
    /// For each text variable that the pattern has defined so far, the index of that part.
    texts: HashMap<String, usize>,
    numbers: HashSet<String>,
}

impl PatternParser {
    fn canonical(&self, text: &str) -> Vec<u8> {
        canonical(text.as_bytes(), self.strict_whitespace)
    }

    fn numeric(&mut self, text: &str) -> Result<PartKind> {
        let numeric = Numeric::parse(text, self.line)?;
        if numeric.uses().any(|name| self.numbers.contains(name)) {
            return Err(Invalid(
                "a number that is used in the check that defines it",
            ));
        }
        self.numbers.extend(numeric.defines.clone());
        Ok(PartKind::Numeric(numeric))
    }

    /// Reads what stands between `[[` and `]]`.
    fn variable(&mut self, text: &str) -> Result<PartKind> {
        if let Some(numeric) = text.strip_prefix('#') {
            return self.numeric(numeric);
        }
        if text.starts_with('@') {
            if !regex::regex!(r"^@LINE(?:[-+][0-9]+)?$").is_match(text) {
                return Err(Unsupported("an unusual use of @LINE"));
            }
            return self.numeric(text);
        }
        let (name, rest) = split_name(text).ok_or(Invalid("a variable without a valid name"))?;
        if rest.is_empty() {
            return Ok(match self.texts.get(name) {
                Some(&definition) => PartKind::Repeat(definition),
                None => PartKind::Use(name.to_owned()),
            });
        }
        let regex = match rest.strip_prefix(':') {
            None => return Err(Invalid("a variable without a valid name")),
            Some("") => String::new(),
            Some(regex) => posix::translate(&self.canonical(regex))?,
        };
        self.texts.insert(name.to_owned(), self.parts.len());
        let name = name.to_owned();
        Ok(PartKind::Define { name, regex })
    }

    fn kind(&mut self, segment: &Segment) -> Result<PartKind> {
        let text = segment.inner();
        match segment.syntax {
            Syntax::Literal => Ok(PartKind::Literal(self.canonical(text))),
            Syntax::Regex => posix::translate(&self.canonical(text)).map(PartKind::Regex),
            Syntax::Variable => self.variable(text),
            Syntax::Malformed(why) => Err(Invalid(why)),
        }
    }
}

impl Pattern {
    /// `text` is all that follows a directive's colon. Nothing is compiled yet.
    pub fn parse(text: &str, origin: CheckOrigin, options: &MatchFlags) -> Result<Self> {
        let (mut start, mut end) = (0, text.len());
        if !(options.strict_whitespace && options.match_full_lines) {
            end = text.trim_end_matches(BLANKS).len();
            start = end - text[..end].trim_start_matches(BLANKS).len();
        }
        let mut parser = PatternParser {
            strict_whitespace: options.strict_whitespace,
            line: origin.line,
            parts: Vec::new(),
            texts: HashMap::new(),
            numbers: HashSet::new(),
        };
        if origin.is_literal && start < end {
            let (span, kind) = (
                start..end,
                PartKind::Literal(parser.canonical(&text[start..end])),
            );
            parser.parts.push(PatternPart { span, kind });
        } else {
            for segment in segments(&text[start..end]) {
                let span = start + segment.span.start..start + segment.span.end;
                let kind = parser.kind(&segment)?;
                parser.parts.push(PatternPart { span, kind });
            }
        }
        let is_exempt = origin.is_literal || origin.directive == Directive::Not;
        let extent = if is_exempt || !options.match_full_lines {
            Extent::Anywhere
        } else if options.strict_whitespace {
            Extent::WholeLine
        } else {
            Extent::TrimmedLine
        };
        Ok(Pattern {
            parts: parser.parts,
            extent,
            ignores_case: options.ignore_case,
            program: OnceCell::new(),
        })
    }

    /// The variables of earlier checks that it reads.
    pub fn used_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|part| match &part.kind {
            PartKind::Use(name) => vec![name.as_str()],
            PartKind::Numeric(numeric) => numeric.uses().collect(),
            _ => Vec::new(),
        })
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match &part.kind {
            PartKind::Define { name, .. } => Some(name.as_str()),
            PartKind::Numeric(numeric) => numeric.defines.as_deref(),
            _ => None,
        })
    }

    /// Whether it has neither a regex nor a variable.
    pub fn is_plain_text(&self) -> bool {
        let mut kinds = self.parts.iter().map(|part| &part.kind);
        kinds.all(|kind| matches!(kind, PartKind::Literal(_)))
    }

    /// Whether it takes a regex to find it.
    pub fn has_regex(&self) -> bool {
        self.parts.iter().any(|part| match &part.kind {
            PartKind::Literal(_) | PartKind::Use(_) => false,
            PartKind::Numeric(numeric) => !numeric.has_expression(),
            _ => true,
        })
    }

    /// Whether what it matches depends on earlier checks.
    pub fn uses_variables(&self) -> bool {
        self.parts.iter().any(|part| match &part.kind {
            PartKind::Use(_) => true,
            PartKind::Numeric(numeric) => numeric.has_expression(),
            _ => false,
        })
    }
}
