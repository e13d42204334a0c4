//! Names an edit. Edits with one name are one pattern.

use std::borrow::Cow;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use regex::regex;

use super::matching::{NEW, OLD, Sides};
use super::shape::CodeLine;
use super::split::CodeEdit;
use crate::lexer::{CodeToken, TokenClass};
use crate::style::StyleRef;

/// Tells what a line does, apart from its operands.
pub struct Opcodes(pub StyleRef);

impl Opcodes {
    pub fn of<'a>(&self, line: &CodeLine<'a>) -> Cow<'a, str> {
        if line.defined_label().is_some() {
            return Cow::Borrowed("label");
        }
        let first_word = || line.text.split(' ').next().unwrap_or_default().into();
        self.0.operation(line.text).unwrap_or_else(first_word)
    }
}

/// An edit has one name, unless it renames several words: then it has one for each.
pub fn names(edit: &CodeEdit, sides: Sides, opcodes: &Opcodes) -> Vec<String> {
    let Some(renamed) = renamed_words(edit, sides) else {
        return vec![name(edit, sides, opcodes)];
    };
    let names: IndexSet<String> = renamed.into_iter().map(name_of_renaming).collect();
    names.into_iter().collect()
}

/// Each old word with the new one in its place, if nothing else differs in shape.
pub fn renamed_words<'a>(edit: &CodeEdit, sides: Sides<'a>) -> Option<Vec<[&'a str; 2]>> {
    let (old, new) = edit.as_pair()?;
    let (old, new) = (&sides[OLD][old].tokens, &sides[NEW][new].tokens);
    let mut renamed = Vec::new();
    for (before, after) in old.iter().zip(new) {
        if before.operand != after.operand {
            return None;
        }
        if before.shape() != after.shape() {
            let are_words = before.kind == TokenClass::Word && after.kind == TokenClass::Word;
            renamed.push(are_words.then_some([before.text, after.text])?);
        }
    }
    (old.len() == new.len() && !renamed.is_empty()).then_some(renamed)
}

/// Such as `s32 → i32`. Of `ld.u32` and `ld.b32`, only the suffix is renamed. The same goes for a
/// type or width at either end, as in `v_or_b32_e32` and `i32.add`.
fn name_of_renaming([old, new]: [&str; 2]) -> String {
    let is_type = |part: &str| regex!(r"^[a-z][0-9]+$").is_match(part);
    let differ_at_end = |sign| {
        let ((stem, old), (same, new)) = (old.rsplit_once(sign)?, new.rsplit_once(sign)?);
        let is_suffix = sign == '.' || (is_type(old) && is_type(new));
        (stem == same && is_suffix).then(|| format!("{sign}{old} → {sign}{new}"))
    };
    let differ_at_start = || {
        let ((old, rest), (new, same)) = (old.split_once('.')?, new.split_once('.')?);
        (rest == same && is_type(old) && is_type(new)).then(|| format!("{old}. → {new}."))
    };
    let part = differ_at_end('.')
        .or_else(|| differ_at_end('_'))
        .or_else(differ_at_start);
    part.unwrap_or_else(|| format!("{old} → {new}"))
}

fn name(edit: &CodeEdit, sides: Sides, opcodes: &Opcodes) -> String {
    if let Some((old, new)) = edit.as_pair() {
        let (old, new) = (&sides[OLD][old], &sides[NEW][new]);
        if let Some(words) = extra_words(&old.tokens, &new.tokens) {
            return format!("+ {words}");
        }
        if let Some(words) = extra_words(&new.tokens, &old.tokens) {
            return format!("- {words}");
        }
        if opcodes.of(old) == opcodes.of(new) {
            return by_shapes(old, new);
        }
    }
    let counts = [OLD, NEW].map(|side| {
        let mut counts = BTreeMap::new();
        for &line in &edit.lines[side] {
            *counts.entry(opcodes.of(&sides[side][line])).or_insert(0) += 1;
        }
        counts
    });
    let all_counts = counts.iter().flat_map(BTreeMap::values);
    let divisor = all_counts.fold(0, |divisor, &count| common_divisor(divisor, count));
    let [old, new] = counts.map(|counts| {
        let repeated = counts.iter().map(|(opcode, count)| match count / divisor {
            few @ ..=3 => vec![&**opcode; few].join(", "),
            many => format!("{many}× {opcode}"),
        });
        repeated.collect::<Vec<_>>().join(", ")
    });
    match (&*old, &*new) {
        ("", _) => format!("+ {new}"),
        (_, "") => format!("- {old}"),
        _ => format!("{old} → {new}"),
    }
}

fn common_divisor(left: usize, right: usize) -> usize {
    match right {
        0 => left,
        _ => common_divisor(right, left % right),
    }
}

/// The words that `longer` has more, if nothing else differs in shape.
fn extra_words(shorter: &[CodeToken], longer: &[CodeToken]) -> Option<String> {
    let mut expected = shorter.iter().peekable();
    let mut words = Vec::new();
    for token in longer {
        if expected
            .next_if(|next| next.shape() == token.shape())
            .is_some()
        {
            continue;
        }
        if token.kind != TokenClass::Word {
            return None;
        }
        words.push(token.text);
    }
    words.dedup();
    (expected.peek().is_none() && !words.is_empty()).then(|| words.join(" "))
}

fn by_shapes(old: &CodeLine, new: &CodeLine) -> String {
    let (before, after) = (shown_shape(old), shown_shape(new));
    if before == after {
        format!("other operands in {before}")
    } else {
        format!("{before} → {after}")
    }
}

/// Such as `ldr x, [sp, #N]`.
fn shown_shape(line: &CodeLine) -> String {
    if line.is_respelled {
        let text = regex!(r"(\b[xyz]mm)[0-9]+|(%)[a-w][a-z0-9]+").replace_all(line.text, "$1$2");
        let text = regex!(r"%([^xyz]|$)").replace_all(&text, "%reg$1");
        return regex!(r"-?\b[0-9]\w*").replace_all(&text, "N").into_owned();
    }
    let mut shown = String::new();
    let mut copied = 0;
    for token in &line.tokens {
        shown.push_str(&line.text[copied..token.start]);
        copied = token.end;
        let (prefix, suffix, width) = token.shape();
        match token.kind {
            TokenClass::Number(_) => shown.push('N'),
            _ if width > 1 => shown.push_str(&format!("{prefix}[{width}]{suffix}")),
            _ => shown.extend([prefix, suffix]),
        }
    }
    shown
}
