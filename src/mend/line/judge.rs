//! What an alignment is worth, and what it does to the check's meaning.

use super::Subject;
use super::align::{Operation, TokenEdit};
use super::token::{CheckToken, TokenForm};
use super::words::{CharClass, is_number, likeness, weight_of, words_of};
use crate::testfile::segments::{Syntax, segments};

/// A first word that earns less has become another instruction.
const LEAST_FIRST_WORD_LIKENESS: f64 = 0.5;

pub struct Alignment<'a> {
    pub subject: &'a Subject,
    pub line: &'a [u8],
    pub steps: Vec<TokenEdit>,
}

impl Alignment<'_> {
    /// The token that a step keeps, replaces or removes.
    pub fn token(&self, step: &TokenEdit) -> Option<&CheckToken> {
        (step.action != Operation::Insert).then(|| &self.subject.tokens[step.token])
    }

    pub fn old_text(&self, step: &TokenEdit) -> &[u8] {
        self.token(step)
            .map_or(&[], |token| self.subject.bytes_of(token))
    }

    pub fn new_text(&self, step: &TokenEdit) -> &[u8] {
        &self.line[step.span.clone()]
    }

    fn is_on_word(&self, step: &TokenEdit) -> bool {
        self.token(step).is_some_and(CheckToken::is_word)
    }

    fn steps_that(&self, action: Operation) -> impl Iterator<Item = &TokenEdit> {
        self.steps.iter().filter(move |step| step.action == action)
    }

    /// Twice the weight earned, over the weight of both sides. Inserted text counts half.
    pub fn similarity(&self) -> f64 {
        let (mut earned, mut total) = (0.0, 0.0);
        for step in &self.steps {
            let weight = self.token(step).map_or(0.0, |token| token.weight);
            total += match step.action {
                Operation::Keep | Operation::Replace => 2.0 * weight,
                Operation::Remove => weight,
                Operation::Insert => weight_of(self.new_text(step)) / 2.0,
            };
            if step.action == Operation::Keep {
                earned += weight;
            } else if step.action == Operation::Replace && self.is_on_word(step) {
                earned += likeness(self.old_text(step), self.new_text(step));
            }
        }
        if total > 0.0 {
            2.0 * earned / total
        } else {
            0.0
        }
    }

    /// Whether a variable that the check defines and uses has one text in both places.
    pub fn repeats_agree(&self) -> bool {
        self.steps_that(Operation::Keep).all(|step| {
            let TokenForm::Repeat(_, definition) = self.subject.tokens[step.token].shape else {
                return true;
            };
            let mut kept = self.steps_that(Operation::Keep);
            kept.any(|it| it.token == definition && self.new_text(it) == self.new_text(step))
        })
    }

    /// Whether a `.*` now stands for a word that the check spelled out, or for its successor.
    pub fn swallows_a_word(&self) -> bool {
        let is_removed_word =
            |step: &TokenEdit| step.action == Operation::Remove && self.is_on_word(step);
        let is_no_anchor = |step: &&TokenEdit| {
            let class = self.token(step).map(CheckToken::class);
            step.action != Operation::Keep || !matches!(class, Some(None | Some(CharClass::Word)))
        };
        for (index, step) in self.steps.iter().enumerate() {
            if !self.token(step).is_some_and(CheckToken::takes_anything) {
                continue;
            }
            let swallowed = words_of(self.new_text(step));
            if swallowed.is_empty() {
                continue;
            }
            let before = self.steps[..index].iter().rev().take_while(is_no_anchor);
            let after = self.steps[index + 1..].iter().take_while(is_no_anchor);
            let mut removed = self.steps_that(Operation::Remove);
            if before.chain(after).any(is_removed_word)
                || removed.any(|step| swallowed.contains(&self.old_text(step)))
            {
                return true;
            }
        }
        false
    }

    /// Whether a label's check would no longer ask for the label's definition.
    pub fn loses_its_colon(&self) -> bool {
        // What starts in the first column is a definition in any syntax, such as `f DS 0H`.
        let is_indented = self.line.first().is_some_and(u8::is_ascii_whitespace);
        if !is_indented
            && self
                .steps
                .first()
                .is_some_and(|it| it.span.start == 0 && it.action == Operation::Keep)
        {
            return false;
        }
        let class = |step: &TokenEdit| self.token(step).and_then(CheckToken::class);
        let literals = self.steps.iter().filter(|step| class(step).is_some());
        let first_word = literals
            .clone()
            .take_while(|it| class(it) != Some(CharClass::Blank));
        let mut ends = first_word
            .last()
            .into_iter()
            .chain(literals.clone().next_back());
        ends.any(|step| self.old_text(step) == b":" && step.action != Operation::Keep)
    }

    pub fn replaces_no_word(&self) -> bool {
        !self
            .steps_that(Operation::Replace)
            .any(|step| self.is_on_word(step))
    }

    /// The old check with the line's text for its patterns.
    pub fn old_match(&self) -> Vec<u8> {
        let text = |step: &TokenEdit| match step.action {
            Operation::Keep => self.new_text(step),
            _ => self.old_text(step),
        };
        bstr::concat(self.steps.iter().map(text))
    }

    /// Old and new words, apart from a number that becomes another.
    pub fn replacements(&self) -> Vec<(String, String)> {
        let mut pairs = Vec::new();
        for step in self.steps_that(Operation::Replace) {
            let (old, new) = (self.old_text(step), self.new_text(step));
            if self.is_on_word(step) && !(is_number(old) && is_number(new)) {
                pairs.push((owned(old), owned(new)));
            }
        }
        pairs
    }

    pub fn only_replaces(&self) -> bool {
        self.steps.iter().all(|step| match step.action {
            Operation::Keep | Operation::Replace => true,
            Operation::Remove => self.old_text(step).trim_ascii().is_empty(),
            Operation::Insert => self.new_text(step).trim_ascii().is_empty(),
        })
    }

    /// The words that are removed or replaced.
    pub fn removed_words(&self) -> Vec<String> {
        let changed = self
            .steps
            .iter()
            .filter(|step| step.action != Operation::Keep);
        let words = changed.filter(|step| self.is_on_word(step));
        words.map(|step| owned(self.old_text(step))).collect()
    }

    /// Whether a word that names the instruction becomes an unlike one, or goes while other words
    /// come in.
    pub fn swaps_first_word(&self) -> bool {
        // Before an assigned operation stand only the names and classes of its results.
        let first = self.steps.iter().find(|step| self.is_on_word(step));
        let name = self.assigned_operation().or(first);
        name.is_some_and(|name| match name.action {
            Operation::Replace => is_other_instruction(self.old_text(name), self.new_text(name)),
            Operation::Remove => self.steps.iter().any(|step| self.brings_in_a_word(step)),
            Operation::Keep | Operation::Insert => false,
        })
    }

    fn brings_in_a_word(&self, step: &TokenEdit) -> bool {
        let (old, new) = (self.old_text(step), self.new_text(step));
        let is_new_number = self.is_on_word(step) && is_number(old) && is_number(new);
        step.action != Operation::Keep && !is_new_number && !words_of(new).is_empty()
    }

    /// In MIR and IR the instruction follows its results: `%1:gpr = nsw ADD`, or `%x = add`.
    fn assigned_operation(&self) -> Option<&TokenEdit> {
        let (results, _) = self.subject.text.split_once(" = ")?;
        let has_variable = segments(results).any(|it| it.syntax == Syntax::Variable);
        if !results.contains(['%', '$']) && !has_variable {
            return None;
        }
        let is_after = |token: &CheckToken| token.is_word() && token.span.start > results.len();
        let steps = self.steps.iter();
        let mut words = steps.filter(|step| self.token(step).is_some_and(is_after));
        let first = words.clone().next();
        let opcode = words.find(|step| self.old_text(step).iter().any(u8::is_ascii_uppercase));
        opcode.or(first)
    }
}

/// The rest of a long name must not hide the change from `v_mul_f32_e32` to `v_add_f32_e32`.
fn is_other_instruction(old: &[u8], new: &[u8]) -> bool {
    let is_unlike = |old, new| likeness(old, new) < LEAST_FIRST_WORD_LIKENESS;
    let is_name = |piece: &[u8]| piece.len() >= 3 && piece.iter().all(u8::is_ascii_alphabetic);
    let pieces = |word| <[u8]>::split(word, |&byte| byte == b'_');
    let only_in = |word, other| {
        pieces(word).filter(move |&piece| is_name(piece) && pieces(other).all(|it| it != piece))
    };
    let has_successor = |gone| only_in(new, old).any(|come| !is_unlike(gone, come));
    let gains_a_name = only_in(new, old).next().is_some();
    is_unlike(old, new) || (gains_a_name && !only_in(old, new).all(has_successor))
}

fn owned(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
