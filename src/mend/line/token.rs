//! A check as a row of tokens: literal words, punctuation and blanks, and whole patterns.

use std::ops::Range;
use std::rc::Rc;

use super::wildcard::Wildcard;
use super::words::{Class, tokens};
use crate::filecheck::numeric::Numeric;
use crate::filecheck::pattern::{Kind, Part};
use crate::filecheck::variables::{Value, Variables};

pub enum Shape {
    Literal(Class),
    Regex(Rc<Wildcard>),
    /// Must match the same text as the token with this index.
    Repeat(Rc<Wildcard>, usize),
    Variable(String),
    Expression(Numeric),
}

pub struct Token {
    pub shape: Shape,
    /// Where it stands in the check's text.
    pub span: Range<usize>,
    pub weight: f64,
    /// Whether it forms one word with the token before it, as the regex does in `r{{[0-9]+}}`.
    pub is_glued: bool,
}

impl Token {
    /// A pattern has none.
    pub fn class(&self) -> Option<Class> {
        match self.shape {
            Shape::Literal(class) => Some(class),
            _ => None,
        }
    }

    pub fn is_word(&self) -> bool {
        self.class() == Some(Class::Word)
    }

    pub fn takes_anything(&self) -> bool {
        matches!(&self.shape, Shape::Regex(wildcard) if wildcard.takes_anything)
    }

    /// The one text that a variable or an expression stands for, if it has a value.
    pub fn value(&self, variables: &Variables) -> Option<Vec<u8>> {
        match &self.shape {
            Shape::Variable(name) => match variables.get(name)? {
                Value::Text(text) => Some(text.clone()),
                Value::Number(_) => None,
            },
            Shape::Expression(numeric) => {
                let number = numeric.evaluate(variables).ok()??;
                Some(number.spelling().ok()?.into_bytes())
            }
            _ => None,
        }
    }

    pub fn needs_value(&self) -> bool {
        matches!(self.shape, Shape::Variable(_) | Shape::Expression(_))
    }
}

/// The tokens of a check's parts. There are none if a regex is too large.
pub fn tokens_of(text: &str, parts: &[Part], ignores_case: bool) -> Option<Vec<Token>> {
    let compiled = |regex: &str| Wildcard::shared(regex, ignores_case);
    let mut row: Vec<Token> = Vec::new();
    for part in parts {
        let shape = match &part.kind {
            Kind::Literal(_) => {
                let start = part.span.start;
                for (class, span) in tokens(text[part.span.clone()].as_bytes()) {
                    let span = start + span.start..start + span.end;
                    row.push(token(Shape::Literal(class), span));
                }
                continue;
            }
            Kind::Regex(regex) | Kind::Define { regex, .. } => Shape::Regex(compiled(regex)?),
            Kind::Use(name) => Shape::Variable(name.clone()),
            Kind::Repeat(definition) => {
                let is_definition = |token: &Token| token.span == parts[*definition].span;
                let index = row.iter().position(is_definition)?;
                let Shape::Regex(wildcard) = &row[index].shape else {
                    return None;
                };
                Shape::Repeat(Rc::clone(wildcard), index)
            }
            Kind::Numeric(numeric) if numeric.has_expression() => {
                Shape::Expression(numeric.clone())
            }
            Kind::Numeric(numeric) => Shape::Regex(compiled(&numeric.own_format().wildcard())?),
        };
        row.push(token(shape, part.span.clone()));
    }
    Some(glued(row))
}

fn token(shape: Shape, span: Range<usize>) -> Token {
    let weight = match &shape {
        Shape::Literal(class) => class.weight(),
        Shape::Regex(wildcard) if wildcard.takes_anything => 0.0,
        Shape::Regex(_) => 0.5,
        Shape::Repeat(..) | Shape::Variable(_) | Shape::Expression(_) => 1.0,
    };
    Token {
        shape,
        span,
        weight,
        is_glued: false,
    }
}

/// Marks each word and pattern that touch. Such a pattern weighs as much as a word.
fn glued(mut row: Vec<Token>) -> Vec<Token> {
    for index in 1..row.len() {
        let pattern = match (row[index - 1].class(), row[index].class()) {
            (Some(Class::Word), None) => index,
            (None, Some(Class::Word)) => index - 1,
            _ => continue,
        };
        row[index].is_glued = true;
        if !row[pattern].takes_anything() {
            row[pattern].weight = 1.0;
        }
    }
    row
}
