//! Lines up a check's tokens with a line of output, so that as much as possible stays.
//!
//! The table has a row for each count of tokens done and a column for each byte of the line, since
//! a pattern may end inside a word.

use std::ops::Range;

use super::token::{CheckToken, TokenForm};
use super::words::{
    CharClass, code_end, is_inside_number, is_inside_word, likeness, token_end, weight_of,
};
use super::{OutputText, Subject};

/// What new text costs, for each unit of its weight.
const INSERTION_COST: f64 = 0.15;
/// Makes even an unlike word a replacement, and not a removal beside an insertion.
const REPLACEMENT_BONUS: f64 = 0.05;
/// What it costs to find a new end for the check in the line's trailing comment.
const COMMENT_COST: f64 = 0.2;
/// Decides between alignments that are otherwise equal.
const NUDGE: f64 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Keep,
    Replace,
    Remove,
    /// Puts text before the token. After the last token, its index is their count.
    Insert,
}

#[derive(Clone, Debug)]
pub struct TokenEdit {
    pub action: Operation,
    pub token: usize,
    /// The bytes of the line that it covers.
    pub span: Range<usize>,
}

/// The best way found to a place in the table, by its last step.
#[derive(Clone, Copy)]
struct Cell {
    score: f64,
    action: Operation,
    from: u32,
}

struct ScoreTable<'a> {
    subject: &'a Subject,
    candidate: OutputText<'a>,
    line: &'a [u8],
    /// For each token that is a variable, its text.
    values: &'a [Option<Vec<u8>>],
    cells: Vec<Option<Cell>>,
}

/// The steps, from left to right. There are none if a pattern does not fit the line.
pub fn align(
    subject: &Subject,
    candidate: OutputText,
    values: &[Option<Vec<u8>>],
) -> Option<Vec<TokenEdit>> {
    let (line, rows) = (candidate.text, subject.tokens.len());
    let mut table = ScoreTable {
        subject,
        candidate,
        line,
        values,
        cells: vec![None; (rows + 1) * (line.len() + 1)],
    };
    for at in 0..=line.len() {
        table.start_at(at);
    }
    for row in 1..rows {
        for at in 0..=line.len() {
            if let Some(cell) = table.cell(row, at) {
                table.advance(row, at, cell.score);
            }
        }
    }
    Some(table.steps_to(table.best_end()?))
}

impl ScoreTable<'_> {
    fn cell(&self, row: usize, at: usize) -> Option<Cell> {
        self.cells[row * (self.line.len() + 1) + at]
    }

    /// Records a step for the token of `row`, unless a better way leads to the same place.
    fn offer(&mut self, action: Operation, row: usize, span: Range<usize>, score: f64) {
        let row = row + usize::from(action != Operation::Insert);
        let cell = &mut self.cells[row * (self.line.len() + 1) + span.end];
        if cell.is_none_or(|cell| cell.score < score) {
            *cell = Some(Cell {
                score,
                action,
                from: span.start as u32,
            });
        }
    }

    /// The text before `at` that the check must take in, if its first step is this one.
    fn lead(&self, action: Operation, at: usize) -> Range<usize> {
        if action != Operation::Remove && !self.subject.covers_line {
            return at..at;
        }
        if self.subject.covers_blanks {
            return 0..at;
        }
        (at - self.line[..at].trim_ascii_start().len())..at
    }

    /// The text after `at` that the check must take in, if its last step is this one.
    fn tail(&self, action: Operation, at: usize) -> Range<usize> {
        let trimmed_end = self.line.trim_ascii_end().len();
        let end = if self.subject.covers_blanks {
            self.line.len()
        } else if self.subject.covers_line {
            trimmed_end
        } else if action == Operation::Remove {
            let code_end = code_end(self.line);
            if at <= code_end {
                code_end
            } else {
                trimmed_end
            }
        } else {
            at
        };
        at..end.max(at)
    }

    fn insertion_cost(&self, span: Range<usize>) -> f64 {
        INSERTION_COST * weight_of(&self.line[span])
    }

    fn start_at(&mut self, at: usize) {
        if self.subject.covers_line && is_inside_word(self.line, at) {
            return;
        }
        self.pair(0, at, -self.insertion_cost(self.lead(Operation::Keep, at)));
        // Text that comes before what is left of the check is inserted in the next row.
        let is_line_start =
            self.candidate.starts_line && self.lead(Operation::Remove, at).is_empty();
        let is_indent = self.line.get(at).is_some_and(u8::is_ascii_whitespace);
        if is_line_start && (!is_indent || self.subject.covers_blanks) && self.may_remove(0) {
            self.offer(Operation::Remove, 0, at..at, 0.0);
        }
    }

    fn advance(&mut self, row: usize, at: usize, score: f64) {
        self.pair(row, at, score);
        if is_inside_word(self.line, at) {
            return;
        }
        if self.may_remove(row) {
            self.offer(Operation::Remove, row, at..at, score);
        }
        if at < self.line.len() && !self.subject.tokens[row].is_glued {
            let cost = INSERTION_COST * CharClass::of(self.line[at]).weight();
            let span = at..token_end(self.line, at);
            self.offer(Operation::Insert, row, span, score - cost);
        }
    }

    fn neighbours(&self, row: usize) -> [Option<&CheckToken>; 2] {
        let tokens = &self.subject.tokens;
        [
            row.checked_sub(1).map(|row| &tokens[row]),
            tokens.get(row + 1),
        ]
    }

    /// A pattern stays, and so does what would leave it to match more.
    fn may_remove(&self, row: usize) -> bool {
        let token = &self.subject.tokens[row];
        let mut neighbours = self.neighbours(row).into_iter().flatten();
        match token.class() {
            None => false,
            Some(CharClass::Word) => neighbours.all(|other| other.class().is_some()),
            // A comma sets a `.*` apart as well as a blank does.
            Some(CharClass::Blank)
                if row > 0 && self.subject.bytes_of(&self.subject.tokens[row - 1]) == b"," =>
            {
                true
            }
            Some(_) => !neighbours.any(CheckToken::takes_anything),
        }
    }

    /// Offers each way to keep or replace the token of `row` with text that starts at `at`.
    fn pair(&mut self, row: usize, at: usize, score: f64) {
        let token = &self.subject.tokens[row];
        let kept = score + token.weight;
        match &token.shape {
            TokenForm::Regex(wildcard) | TokenForm::Repeat(wildcard, _) => {
                let per_byte = if wildcard.takes_anything { 0.0 } else { NUDGE };
                for end in wildcard.ends(self.line, at) {
                    let score = kept + per_byte * (end - at) as f64;
                    self.offer(Operation::Keep, row, at..end, score);
                }
            }
            TokenForm::Variable(_) | TokenForm::Expression(_) => {
                let value = self.values[row].as_deref().unwrap_or_default();
                // The value `v1` is not the start of `v12`.
                if let Some(end) = self.end_of(value, at)
                    && (token.is_glued || !is_inside_number(self.line, at))
                    && (row + 1 < self.values.len() || !is_inside_number(self.line, end))
                {
                    self.offer(Operation::Keep, row, at..end, kept);
                }
            }
            TokenForm::Literal(class)
                if self.line.get(at).map(|&b| CharClass::of(b)) != Some(*class) => {}
            TokenForm::Literal(CharClass::Word) => self.pair_word(row, at, score),
            TokenForm::Literal(class) => {
                let span = at..token_end(self.line, at);
                let is_any_blank = *class == CharClass::Blank && !self.subject.has_strict_blanks;
                if is_any_blank || self.subject.bytes_of(token) == &self.line[span.clone()] {
                    // Of two blanks the first stays, which may be the tab after a mnemonic.
                    self.offer(
                        Operation::Keep,
                        row,
                        span,
                        kept - NUDGE * NUDGE * row as f64,
                    );
                } else if *class == CharClass::Blank
                    || !self.neighbours(row).iter().any(Option::is_none)
                {
                    // At an end, other punctuation means that the end is lost.
                    self.offer(Operation::Replace, row, span, score);
                }
            }
        }
    }

    fn end_of(&self, text: &[u8], at: usize) -> Option<usize> {
        let there = self.line.get(at..at + text.len())?;
        let is_same =
            there == text || (self.subject.ignores_case && there.eq_ignore_ascii_case(text));
        is_same.then_some(at + text.len())
    }

    fn pair_word(&mut self, row: usize, at: usize, score: f64) {
        let (subject, line) = (self.subject, self.line);
        let old = subject.bytes_of(&subject.tokens[row]);
        let [before, after] = self.neighbours(row);
        let is_pattern = |other: Option<&CheckToken>| other.is_some_and(|it| it.class().is_none());
        let (follows_pattern, precedes_pattern) = (is_pattern(before), is_pattern(after));
        let follows_anything = before.is_some_and(CheckToken::takes_anything);
        let precedes_anything = after.is_some_and(CheckToken::takes_anything);
        let is_last = after.is_none();
        let is_key = before.is_none() && after.is_some_and(|it| subject.bytes_of(it) == b":");
        let starts_inside = is_inside_word(line, at);
        let word_end = token_end(line, at);

        if let Some(end) = self.end_of(old, at) {
            // A check may start or end inside a word, but `or` does not mean `xor`, nor `1` `16`.
            let is_telling = old.len() >= 4 && !old[0].is_ascii_digit();
            let may_start = !starts_inside || follows_pattern || is_telling || line[at - 1] == b'_';
            let may_end = end == word_end
                || precedes_pattern
                || (is_last && !old[0].is_ascii_digit() && !is_inside_number(line, end));
            if may_start && may_end {
                let is_partial = starts_inside || end < word_end;
                let score = score + 1.0 - NUDGE * f64::from(is_partial);
                self.offer(Operation::Keep, row, at..end, score);
            }
        }

        // A key, such as `error:`, stays if the line has it.
        if is_key && line.starts_with(&[old, b":"].concat()) {
            return;
        }
        // Beside `.*`, a piece of a word would check less than the old word did.
        if (starts_inside && (!follows_pattern || follows_anything)) || is_inside_number(line, at) {
            return;
        }
        let may_end_inside = precedes_pattern && !precedes_anything;
        let first_end = if may_end_inside { at + 1 } else { word_end };
        for end in first_end..=word_end {
            if is_inside_number(line, end) {
                continue;
            }
            let new = &line[at..end];
            let earned = likeness(old, new);
            // `v{{[0-9]+}}` may become `s{{[0-9]+}}`, but not `0x{{[0-9]+}}`.
            let is_register_class = |word: &[u8]| word.len() == 1 && word[0].is_ascii_alphabetic();
            let is_piece = starts_inside || end < word_end;
            if !is_piece || earned > 0.0 || (is_register_class(old) && is_register_class(new)) {
                let score = score + earned + REPLACEMENT_BONUS;
                self.offer(Operation::Replace, row, at..end, score);
            }
        }
    }

    fn best_end(&self) -> Option<usize> {
        let mut best: Option<(f64, usize)> = None;
        for at in 0..=self.line.len() {
            let Some(cell) = self.cell(self.subject.tokens.len(), at) else {
                continue;
            };
            if self.subject.covers_line && is_inside_word(self.line, at) {
                continue;
            }
            let tail = self.tail(cell.action, at);
            let mut score = cell.score - self.insertion_cost(tail.clone());
            if cell.action != Operation::Keep && tail.end > code_end(self.line) {
                score -= COMMENT_COST;
            }
            if best.is_none_or(|(best, _)| best < score) {
                best = Some((score, at));
            }
        }
        best.map(|(_, at)| at)
    }

    fn steps_to(&self, end: usize) -> Vec<TokenEdit> {
        let count = self.subject.tokens.len();
        let mut steps = Vec::with_capacity(count + 2);
        let (mut row, mut at) = (count, end);
        while let Some(Cell { action, from, .. }) = self.cell(row, at) {
            row -= usize::from(action != Operation::Insert);
            steps.push(TokenEdit {
                action,
                token: row,
                span: from as usize..at,
            });
            at = from as usize;
        }
        let inserted = |token, span| TokenEdit {
            action: Operation::Insert,
            token,
            span,
        };
        let tail = self.tail(steps[0].action, end);
        steps.push(inserted(0, self.lead(steps[steps.len() - 1].action, at)));
        steps.reverse();
        steps.push(inserted(count, tail));
        steps.retain(|step| step.action != Operation::Insert || !step.span.is_empty());
        steps
    }
}
