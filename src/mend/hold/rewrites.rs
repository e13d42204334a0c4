//! Compares the line that a check stood for with the line that it would stand for.

use std::collections::HashSet;

use regex::{Match, regex};

use super::Hold;
use super::dialect::{LineKind, OutputDialect};
use crate::lexer::CodeToken;
use crate::target::spellings::{Figure, Language};

/// The name of an instruction's operation, with prefixes such as `lock`. A copy, as in `r0 = r1`,
/// has none.
pub fn operation(code: &str) -> Option<&str> {
    let encoding = regex!(r"^\s*([0-9a-f]+: ([0-9a-f]{2} |[0-9a-f]{8} )*)?").find(code)?;
    let code = &code[encoding.end()..];
    if let Some(found) = regex!(r" ([-+*/%&|^]|s?>>|<<)= ").find(code) {
        return Some(found.as_str().trim_ascii());
    }
    let rest = code.split_once(" = ").map_or(code, |(_, rest)| rest);
    let in_mir = regex!(r"^(?:[a-z-]+ )*([A-Z]\w*)");
    let elsewhere =
        regex!(r"^(?:@!?%\w+ )?((?:(?:lock|rep\w*|notrack|tail|musttail) )?[A-Za-z_][\w.]*)");
    let is_mir = rest.len() < code.len() || code.contains('$') && !code.contains(['#', '(']);
    let found = in_mir
        .captures(rest)
        .filter(|_| is_mir)
        .or_else(|| elsewhere.captures(rest));
    let name = found?.get(1)?.as_str();
    let is_register = rest.len() < code.len() && regex!(r"^[a-z]\d+(\.|$)").is_match(name);
    (!is_register).then_some(name)
}

/// Each text without the words at its ends that the other has too.
fn difference<'a>(old: &'a str, new: &'a str) -> [&'a str; 2] {
    let words = |text: &'a str| Vec::from_iter(regex!("[^ ,]+").find_iter(text));
    let (mut old_words, mut new_words) = (&words(old)[..], &words(new)[..]);
    let are_equal = |a: Option<&Match>, b: Option<&Match>| {
        a.zip(b).is_some_and(|(a, b)| a.as_str() == b.as_str())
    };
    while are_equal(old_words.first(), new_words.first()) {
        (old_words, new_words) = (&old_words[1..], &new_words[1..]);
    }
    while are_equal(old_words.last(), new_words.last()) {
        old_words = &old_words[..old_words.len() - 1];
        new_words = &new_words[..new_words.len() - 1];
    }
    [(old, old_words), (new, new_words)].map(|(text, words)| match words {
        [] => "",
        [first, ..] => &text[first.start()..words[words.len() - 1].end()],
    })
}

/// As in `an operand changes: eq -> ne`.
fn changed(subject: &str, old: &str, new: &str) -> String {
    match difference(old, new) {
        ["", new] => format!("{subject} is added: {new}"),
        [old, ""] => format!("{subject} is removed: {old}"),
        [old, new] => format!("{subject} changes: {old} -> {new}"),
    }
}

/// Whether the registers are the same in another order, with or without the first, the result.
fn is_reordered(registers: [Vec<&str>; 2]) -> bool {
    [0, 1].into_iter().any(|skipped| {
        let [mut old, mut new] = registers
            .each_ref()
            .map(|all| Vec::from_iter(all.iter().skip(skipped)));
        let differs = old != new;
        old.sort_unstable();
        new.sort_unstable();
        differs && old == new
    })
}

fn is_denial(token: &CodeToken) -> bool {
    regex!(r"(?i)^(no|not|never|cannot)$").is_match(token.text)
}

/// An old and a new line without their comments, as written and as tokens.
struct OldAndNew<'a> {
    dialect: &'a OutputDialect<'a>,
    texts: [&'a str; 2],
    old: Vec<CodeToken<'a>>,
    new: Vec<CodeToken<'a>>,
}

impl<'a> OldAndNew<'a> {
    /// The tokens that differ, if both lines have as many.
    fn replaced(&self) -> Option<Vec<(&CodeToken<'a>, &CodeToken<'a>)>> {
        let pairs = self.old.iter().zip(&self.new);
        let unlike = pairs.filter(|(old, new)| !self.dialect.are_alike(old, new));
        (self.old.len() == self.new.len()).then(|| unlike.collect())
    }

    /// Whether the same registers stand in another order, which turns a comparison round.
    fn swaps_registers(&self) -> bool {
        let of_tokens = [&self.old, &self.new].map(|tokens| {
            let registers = tokens.iter().filter(|it| it.is_register());
            Vec::from_iter(registers.map(|it| it.text))
        });
        // The spellings have made these all alike in the tokens.
        let as_written = self.texts.map(|text| {
            let registers = regex!(r"[%$][a-z]*[0-9]+\b").find_iter(text);
            Vec::from_iter(registers.map(|it| it.as_str()))
        });
        [of_tokens, as_written].into_iter().any(is_reordered)
    }

    /// Whether several named values of IR give way to others, which is more than a renaming.
    fn has_other_values(&self) -> bool {
        let [old, new] = self.texts.map(|text| {
            let names = regex!(r"%[A-Za-z_][\w.]*").find_iter(text);
            HashSet::<&str>::from_iter(names.map(|name| name.as_str()))
        });
        self.dialect.syntax == Language::Ir && old.difference(&new).count() > 1
    }

    fn of_instruction(&self) -> Option<Hold> {
        let [old, new] = self.texts;
        let normal = |name| self.dialect.spellings.normalise(name).to_ascii_lowercase();
        if let (Some(before), Some(after)) = (operation(old), operation(new))
            && normal(before) != normal(after)
        {
            return Some(Hold::new(format!(
                "the operation changes: {before} -> {after}"
            )));
        }
        let (subject, old, new) = match self.replaced().as_deref() {
            Some([]) if !self.swaps_registers() && !self.has_other_values() => return None,
            Some([(old, new)]) if old.number().is_some() && new.number().is_some() => {
                ("an immediate", old.text, new.text)
            }
            _ => ("an operand", old, new),
        };
        Some(match operation(self.texts[1]) {
            Some(name) => Hold {
                why: changed(subject, old, new),
                kind: format!("{subject} of {name}"),
            },
            None if self.texts[1].contains(" = ") => Hold::new(changed(subject, old, new)),
            None => Hold::new(changed("the text", old, new)),
        })
    }

    /// Whether the new line says all that the old one did, and adds no number or denial.
    fn only_adds_words(&self) -> bool {
        let is_harmless = |token: &CodeToken| token.number().is_none() && !is_denial(token);
        let mut old = self.old.iter().enumerate().peekable();
        for new in &self.new {
            let is_kept = |&(index, old): &(usize, &CodeToken)| {
                let is_key = self.old.get(index + 1).is_some_and(|it| it.is_sign(":"));
                self.dialect.are_alike(old, new) || (is_key && new.text.contains(old.text))
            };
            if old.next_if(is_kept).is_none() && !is_harmless(new) {
                return false;
            }
        }
        old.next().is_none()
    }

    /// For a line in which only one number changes, and `name` stands before it.
    fn of_figure(&self, name: &str, old: &CodeToken, new: &CodeToken) -> Option<Hold> {
        let (before, after) = (old.number(), new.number());
        let halves = after.map(|it| 2 * it) <= before;
        let verb = match self.dialect.spellings.figure(name) {
            None => "changes",
            Some(Figure::HigherIsBetter) if after > before => return None,
            Some(Figure::LowerIsBetter) if after < before => return None,
            // The code that needed the registers may have been optimised away.
            Some(Figure::RegisterCount | Figure::ScalarCount) if halves => "falls by half or more",
            Some(Figure::RegisterCount) if after < before => return None,
            Some(Figure::ScalarCount) => return None,
            Some(_) => "gets worse",
        };
        Some(Hold {
            why: format!("{name} {verb}: {} -> {}", old.text, new.text),
            kind: format!("{name} {verb}"),
        })
    }

    fn of_text(&self, subject: &str) -> Option<Hold> {
        if self.only_adds_words() {
            return None;
        }
        self.of_other_words(subject)
    }

    /// In data every word counts, and in a string every letter.
    fn of_data(&self) -> Option<Hold> {
        let [old, new] = self
            .texts
            .map(|text| text.split_once('"').map(|(_, string)| string));
        if old == new && self.replaced().is_some_and(|tokens| tokens.is_empty()) {
            return None;
        }
        self.of_other_words("the data")
    }

    fn of_other_words(&self, subject: &str) -> Option<Hold> {
        if let Some([(old, new)]) = self.replaced().as_deref()
            && old.number().is_some()
            && new.number().is_some()
        {
            let before = self.new.iter().take_while(|it| it.start < new.start);
            let name = before
                .filter(|it| it.text.contains(char::is_alphabetic) && it.number().is_none())
                .last();
            return self.of_figure(name.map_or("a number", |it| it.text), old, new);
        }
        let [old, new] = self.texts;
        Some(Hold::new(changed(subject, old, new)))
    }

    /// An error may have any wording, but a number in it may be a figure.
    fn of_error(&self) -> Option<Hold> {
        let numbers =
            |tokens: &[CodeToken]| Vec::from_iter(tokens.iter().filter_map(CodeToken::number));
        let kept = numbers(&self.new);
        if numbers(&self.old).iter().all(|it| kept.contains(it)) {
            return None;
        }
        self.of_text("the message")
    }
}

fn compare(dialect: &OutputDialect, kind: LineKind, texts: [&str; 2]) -> Option<Hold> {
    let [old, new] = texts.map(|text| dialect.normalise(text, kind));
    let pair = OldAndNew {
        dialect,
        texts,
        old: dialect.tokens(&old),
        new: dialect.tokens(&new),
    };
    match kind {
        LineKind::Instruction => pair.of_instruction(),
        // A remark states what was done to the code.
        LineKind::Message if !texts[1].contains("remark:") => pair.of_error(),
        LineKind::Message => pair.of_text("the message"),
        LineKind::Data => pair.of_data(),
        LineKind::BlockLabel | LineKind::Other => pair.of_text("the text"),
    }
}

/// x86 spells a shuffle out only in a comment, as in `# xmm0 = xmm1[1,0],zero`.
fn of_shuffle_mask(old: &str, new: &str) -> Option<Hold> {
    let mask = |comment: &str| {
        let (_, mask) = comment.split_once(" = ")?;
        Some(regex!(r"[xyz]mm[0-9]+").replace_all(mask, "").into_owned())
    };
    (mask(old)? != mask(new)?).then(|| Hold::new(changed("the mask", old, new)))
}

/// Why the change from one line of output to the other is held, if it is.
pub fn hold(dialect: &OutputDialect, old: &str, new: &str) -> Option<Hold> {
    let kind = match [old, new].map(LineKind::of) {
        [LineKind::BlockLabel, LineKind::BlockLabel] if !old.contains("align") => return None,
        [_, LineKind::Message] => LineKind::Message,
        [LineKind::Instruction, _] => LineKind::Instruction,
        [_, kind] => kind,
    };
    let ((old, old_comment), (new, new_comment)) = (dialect.split(old), dialect.split(new));
    if old == new {
        // The check may spell out only the comment, such as a shuffle's mask.
        return compare(dialect, LineKind::Other, [&old_comment, &new_comment]);
    }
    compare(dialect, kind, [&old, &new]).or_else(|| of_shuffle_mask(&old_comment, &new_comment))
}
