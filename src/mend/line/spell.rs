//! Writes the check that an alignment leads to.

use std::collections::HashSet;

use super::align::{Operation, TokenEdit};
use super::judge::Alignment;
use super::words::{code_end, likeness, words_of};
use crate::scrubber::escape;

/// A pattern that matches just this text.
pub fn escaped(text: &[u8]) -> String {
    escape::literal(String::from_utf8_lossy(text).into_owned(), &HashSet::new())
}

/// How many more brackets the text opens than it closes.
fn opened(text: &[u8]) -> isize {
    let change = |byte: &u8| match byte {
        b'(' | b'[' | b'{' => 1,
        b')' | b']' | b'}' => -1,
        _ => 0,
    };
    text.iter().map(change).sum()
}

impl Alignment<'_> {
    /// A check whose last word gives way to an unlike one has lost its end, and so takes the
    /// line's.
    pub fn with_an_end(mut self) -> Self {
        let Some(last) = self
            .steps
            .last()
            .filter(|it| it.action == Operation::Replace)
        else {
            return self;
        };
        let rest = last.span.end..code_end(self.line).max(last.span.end);
        let is_unlike = likeness(self.old_text(last), self.new_text(last)) == 0.0;
        if is_unlike && !words_of(&self.line[rest.clone()]).is_empty() {
            self.steps.push(TokenEdit {
                action: Operation::Insert,
                token: self.subject.tokens.len(),
                span: rest,
            });
        }
        self
    }

    /// Extends the check to where the line closes the brackets that the rewrite has opened.
    pub fn with_closed_brackets(mut self) -> Self {
        let (mut before, mut after) = (0, 0);
        for step in &self.steps {
            if self.token(step).is_none_or(|token| token.class().is_some()) {
                before += opened(self.old_text(step));
                after += opened(self.new_text(step));
            }
        }
        let mut unclosed = after - before.max(0);
        let start = self.steps.last().map_or(0, |step| step.span.end);
        let mut end = start;
        while unclosed > 0 && end < self.line.len() {
            unclosed += opened(&self.line[end..=end]);
            end += 1;
        }
        if unclosed == 0 && end > start {
            self.steps.push(TokenEdit {
                action: Operation::Insert,
                token: self.subject.tokens.len(),
                span: start..end,
            });
        }
        self
    }

    /// All that follows the colon. There is none if `{LITERAL}` leaves no way to write it.
    pub fn spelling(&self) -> Option<String> {
        let (old, tokens) = (&self.subject.text, &self.subject.tokens);
        let mut body = String::new();
        let is_pattern = |step: &TokenEdit| self.token(step).is_some_and(|it| it.class().is_none());
        for stretch in self.steps.split_inclusive(is_pattern) {
            match stretch.split_last() {
                Some((pattern, literals)) if is_pattern(pattern) => {
                    let pattern = &old[tokens[pattern.token].span.clone()];
                    body += &self.literal_text(literals, pattern)?;
                    body += pattern;
                }
                _ => body += &self.literal_text(stretch, "")?,
            }
        }
        let body = if self.subject.covers_blanks {
            &body
        } else {
            body.trim_matches([' ', '\t'])
        };
        let (start, end) = (tokens.first()?.span.start, tokens.last()?.span.end);
        Some([&old[..start], body, &old[end..]].concat())
    }

    /// The text of steps that hold no pattern, safe to stand before `next_pattern`.
    fn literal_text(&self, steps: &[TokenEdit], next_pattern: &str) -> Option<String> {
        let mut text = Vec::new();
        for step in steps {
            text.extend(match step.action {
                Operation::Keep => self.old_text(step),
                _ => self.new_text(step),
            });
        }
        if steps.iter().all(|step| step.action == Operation::Keep) {
            return String::from_utf8(text).ok();
        }
        if self.subject.is_literal {
            // Brackets are plain text here, but nothing could hide a `RUN:` from lit.
            let hides_directive = escaped(&text).contains("{{:}}");
            return String::from_utf8(text).ok().filter(|_| !hides_directive);
        }
        let text = escaped(&text);
        // Of three braces, FileCheck takes the first two as the start of the regex.
        Some(match text.strip_suffix('{') {
            Some(rest) if next_pattern.starts_with('{') => [rest, "{{[{]}}"].concat(),
            _ => text,
        })
    }
}
