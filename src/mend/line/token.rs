//! A check as a row of tokens: literal words, punctuation and blanks, and whole patterns.

use std::ops::Range;
use std::rc::Rc;

use super::wildcard::Wildcard;
use super::words::{CharClass, tokens};
use crate::filecheck::numeric::Numeric;
use crate::filecheck::pattern::{PartKind, PatternPart};
use crate::filecheck::variables::{Value, Variables};

pub enum TokenForm {
    Literal(CharClass),
    Regex(Rc<Wildcard>),
    /// Must match the same text as the token with this index.
    Repeat(Rc<Wildcard>, usize),
    Variable(String),
    Expression(Numeric),
}

pub struct CheckToken {
    pub shape: TokenForm,
    /// Where it stands in the check's text.
    pub span: Range<usize>,
    pub weight: f64,
    /// Whether it forms one word with the token before it, as the regex does in `r{{[0-9]+}}`.
    pub is_glued: bool,
}

impl CheckToken {
    /// A pattern has none.
    pub fn class(&self) -> Option<CharClass> {
        match self.shape {
            TokenForm::Literal(class) => Some(class),
            _ => None,
        }
    }

    pub fn is_word(&self) -> bool {
        self.class() == Some(CharClass::Word)
    }

    pub fn takes_anything(&self) -> bool {
        matches!(&self.shape, TokenForm::Regex(wildcard) if wildcard.takes_anything)
    }

    /// The one text that a variable or an expression stands for, if it has a value.
    pub fn value(&self, variables: &Variables) -> Option<Vec<u8>> {
        match &self.shape {
            TokenForm::Variable(name) => match variables.get(name)? {
                Value::Text(text) => Some(text.clone()),
                Value::Number(_) => None,
            },
            TokenForm::Expression(numeric) => {
                let number = numeric.evaluate(variables).ok()??;
                Some(number.spelling().ok()?.into_bytes())
            }
            _ => None,
        }
    }

    pub fn needs_value(&self) -> bool {
        matches!(
            self.shape,
            TokenForm::Variable(_) | TokenForm::Expression(_)
        )
    }
}

/// The tokens of a check's parts. There are none if a regex is too large.
pub fn tokens_of(text: &str, parts: &[PatternPart], ignores_case: bool) -> Option<Vec<CheckToken>> {
    let compiled = |regex: &str| Wildcard::shared(regex, ignores_case);
    let mut row: Vec<CheckToken> = Vec::new();
    for part in parts {
        let shape = match &part.kind {
            PartKind::Literal(_) => {
                let start = part.span.start;
                for (class, span) in tokens(text[part.span.clone()].as_bytes()) {
                    let span = start + span.start..start + span.end;
                    row.push(token(TokenForm::Literal(class), span));
                }
                continue;
            }
            PartKind::Regex(regex) | PartKind::Define { regex, .. } => {
                TokenForm::Regex(compiled(regex)?)
            }
            PartKind::Use(name) => TokenForm::Variable(name.clone()),
            PartKind::Repeat(definition) => {
                let is_definition = |token: &CheckToken| token.span == parts[*definition].span;
                let index = row.iter().position(is_definition)?;
                let TokenForm::Regex(wildcard) = &row[index].shape else {
                    return None;
                };
                TokenForm::Repeat(Rc::clone(wildcard), index)
            }
            PartKind::Numeric(numeric) if numeric.has_expression() => {
                TokenForm::Expression(numeric.clone())
            }
            PartKind::Numeric(numeric) => {
                TokenForm::Regex(compiled(&numeric.own_format().wildcard())?)
            }
        };
        row.push(token(shape, part.span.clone()));
    }
    Some(glued(row))
}

fn token(shape: TokenForm, span: Range<usize>) -> CheckToken {
    let weight = match &shape {
        TokenForm::Literal(class) => class.weight(),
        TokenForm::Regex(wildcard) if wildcard.takes_anything => 0.0,
        TokenForm::Regex(_) => 0.5,
        TokenForm::Repeat(..) | TokenForm::Variable(_) | TokenForm::Expression(_) => 1.0,
    };
    CheckToken {
        shape,
        span,
        weight,
        is_glued: false,
    }
}

/// Marks each word and pattern that touch. Such a pattern weighs as much as a word.
fn glued(mut row: Vec<CheckToken>) -> Vec<CheckToken> {
    for index in 1..row.len() {
        let pattern = match (row[index - 1].class(), row[index].class()) {
            (Some(CharClass::Word), None) => index,
            (None, Some(CharClass::Word)) => index - 1,
            _ => continue,
        };
        row[index].is_glued = true;
        if !row[pattern].takes_anything() {
            row[pattern].weight = 1.0;
        }
    }
    row
}
