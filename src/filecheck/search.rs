//! Finds the first match of one pattern.

use std::ops::Range;

use bstr::ByteSlice;

use super::Problem::{NoValue, Unsupported};
use super::Result;
use super::pattern::{Extent, PartKind, Pattern};
use super::posix::{LINE_END, LINE_START, escape};
use super::program::Program;
use super::variables::{Value, Variables};

pub struct Match {
    pub span: Range<usize>,
    /// What each part of the pattern has matched. Empty if it took no regex to find it.
    pub parts: Vec<Range<usize>>,
    /// The variables that it defines, from left to right.
    pub defined: Vec<(String, Value)>,
}

/// A part whose variables have been filled in.
enum Piece {
    Text(Vec<u8>),
    Regex(String),
}

impl Pattern {
    /// The first match that lies `within` these offsets. As in FileCheck, `^` and `$` match at
    /// their two ends too.
    pub fn find(
        &self,
        input: &[u8],
        within: Range<usize>,
        variables: &Variables,
    ) -> Result<Option<Match>> {
        let text = &input[within.clone()];
        let pieces = self
            .parts
            .iter()
            .map(|part| self.piece(&part.kind, variables));
        let pieces: Vec<Piece> = pieces.collect::<Result<_>>()?;
        // The whole match comes first. After a regex, each part's match follows.
        let groups = if let Some(literal) = self.as_literal(&pieces) {
            self.find_literal(text, &literal).map(|span| vec![span])
        } else if self.lacks_text(text, &pieces) {
            None
        } else if self.uses_variables() {
            self.compile(&pieces)?.find(text)?
        } else {
            let program = self.program.get_or_init(|| self.compile(&pieces));
            program.as_ref().map_err(Clone::clone)?.find(text)?
        };
        let Some(groups) = groups else {
            return Ok(None);
        };

        let mut defined = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let matched = || &text[groups[index + 1].clone()];
            if let PartKind::Define { name, .. } = &part.kind {
                defined.push((name.clone(), Value::Text(matched().to_vec())));
            } else if let PartKind::Numeric(numeric) = &part.kind
                && let Some(name) = &numeric.defines
            {
                let number = match numeric.evaluate(variables)? {
                    Some(number) => number,
                    None => numeric.own_format().read(matched())?,
                };
                defined.push((name.clone(), Value::Number(number)));
            }
        }
        let in_input = |group: &Range<usize>| within.start + group.start..within.start + group.end;
        Ok(Some(Match {
            span: in_input(&groups[0]),
            parts: groups[1..].iter().map(in_input).collect(),
            defined,
        }))
    }

    fn piece(&self, kind: &PartKind, variables: &Variables) -> Result<Piece> {
        Ok(match kind {
            PartKind::Literal(text) => Piece::Text(text.clone()),
            PartKind::Regex(regex) | PartKind::Define { regex, .. } => Piece::Regex(regex.clone()),
            PartKind::Use(name) => match variables.get(name) {
                Some(Value::Text(text)) => Piece::Text(text.clone()),
                _ => return Err(NoValue),
            },
            // The definition's regex finds the candidates, and the program compares their text.
            PartKind::Repeat(definition) => match self
                .piece(&self.parts[*definition].kind, variables)?
            {
                Piece::Regex(regex) if regex.contains(LINE_START) || regex.contains(LINE_END) => {
                    return Err(Unsupported("a repeated variable with an anchor"));
                }
                piece => piece,
            },
            PartKind::Numeric(numeric) => match numeric.evaluate(variables)? {
                Some(number) => Piece::Text(number.spelling()?.into_bytes()),
                None => Piece::Regex(numeric.own_format().wildcard()),
            },
        })
    }

    /// Whether some fixed text is missing, which is far cheaper to see than to compile a regex.
    fn lacks_text(&self, text: &[u8], pieces: &[Piece]) -> bool {
        let is_missing = |piece: &Piece| match piece {
            Piece::Text(fixed) => !text.contains_str(fixed),
            Piece::Regex(_) => false,
        };
        !self.ignores_case && pieces.iter().any(is_missing)
    }

    /// The text to look for, if that takes no regex.
    fn as_literal(&self, pieces: &[Piece]) -> Option<Vec<u8>> {
        let mut literal = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => literal.extend(text),
                Piece::Regex(_) => return None,
            }
        }
        // Only a variable's value can bring these in.
        let is_odd_line = match self.extent {
            Extent::Anywhere => false,
            Extent::WholeLine => literal.contains(&b'\n'),
            Extent::TrimmedLine => literal.contains(&b'\n') || literal.trim_ascii() != literal,
        };
        (!is_odd_line && !literal.is_empty()).then_some(literal)
    }

    fn find_literal(&self, text: &[u8], literal: &[u8]) -> Option<Range<usize>> {
        let is_literal = |other: &[u8]| {
            other == literal || (self.ignores_case && other.eq_ignore_ascii_case(literal))
        };
        if self.extent == Extent::Anywhere {
            let start = if self.ignores_case {
                text.windows(literal.len()).position(is_literal)?
            } else {
                memchr::memmem::find(text, literal)?
            };
            return Some(start..start + literal.len());
        }
        let is_ignored = |edge: char| edge == ' ' && self.extent == Extent::TrimmedLine;
        let mut start = 0;
        for line in text.split_str("\n") {
            if is_literal(line.trim_with(is_ignored)) {
                return Some(start..start + line.len());
            }
            start += line.len() + 1;
        }
        None
    }

    /// One regex, with a group for each part.
    fn compile(&self, pieces: &[Piece]) -> Result<Program> {
        let mut regex = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => regex.extend(["(", &escape(text), ")"]),
                Piece::Regex(inner) => regex.extend(["(", inner, ")"]),
            }
        }
        let regex = match self.extent {
            Extent::Anywhere => regex,
            Extent::TrimmedLine => format!("{LINE_START} *{regex} *{LINE_END}"),
            Extent::WholeLine => format!("{LINE_START}{regex}{LINE_END}"),
        };
        let prefix: &[u8] = match pieces.first() {
            Some(Piece::Text(text)) if self.extent != Extent::TrimmedLine => text,
            _ => &[],
        };
        let mut repeats = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            if let PartKind::Repeat(definition) = part.kind {
                repeats.push((definition + 1, index + 1));
            }
        }
        Program::new(&regex, prefix, repeats, self.ignores_case)
    }
}
