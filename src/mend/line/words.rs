//! Cuts text into words, punctuation and blanks, and says how alike two words are.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CharClass {
    Word,
    Punctuation,
    Blank,
}

impl CharClass {
    pub fn of(byte: u8) -> Self {
        match byte {
            b' ' | b'\t' => CharClass::Blank,
            b'_' | 0x80.. => CharClass::Word,
            _ if byte.is_ascii_alphanumeric() => CharClass::Word,
            _ => CharClass::Punctuation,
        }
    }

    pub fn weight(self) -> f64 {
        match self {
            CharClass::Word => 1.0,
            CharClass::Punctuation => 0.25,
            CharClass::Blank => 0.02,
        }
    }
}

/// The end of the token that holds the byte at `start`. Each mark of punctuation is a token.
pub fn token_end(text: &[u8], start: usize) -> usize {
    let class = CharClass::of(text[start]);
    if class == CharClass::Punctuation {
        return start + 1;
    }
    let same = text[start..]
        .iter()
        .take_while(|&&b| CharClass::of(b) == class);
    start + same.count()
}

pub fn tokens(text: &[u8]) -> impl Iterator<Item = (CharClass, Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let class = CharClass::of(*text.get(start)?);
        end = token_end(text, start);
        Some((class, start..end))
    })
}

pub fn words_of(line: &[u8]) -> Vec<&[u8]> {
    let words = tokens(line).filter(|(class, _)| *class == CharClass::Word);
    words.map(|(_, span)| &line[span]).collect()
}

pub fn weight_of(text: &[u8]) -> f64 {
    tokens(text).map(|(class, _)| class.weight()).sum()
}

pub fn is_inside_word(text: &[u8], at: usize) -> bool {
    let is_word = |at: usize| CharClass::of(text[at]) == CharClass::Word;
    at > 0 && at < text.len() && is_word(at - 1) && is_word(at)
}

pub fn is_inside_number(text: &[u8], at: usize) -> bool {
    at > 0 && at < text.len() && text[at - 1].is_ascii_digit() && text[at].is_ascii_digit()
}

pub fn is_number(word: &[u8]) -> bool {
    match word {
        [b'0', b'x' | b'X' | b'f' | b'd', digits @ ..] => digits.iter().all(u8::is_ascii_hexdigit),
        _ => word.iter().all(u8::is_ascii_digit),
    }
}

fn without_digits(word: &[u8]) -> impl Iterator<Item = &u8> {
    word.iter().filter(|byte| !byte.is_ascii_digit())
}

/// Longer words, such as mangled names, are compared by this many of their first bytes.
const MOST_COMPARED: usize = 128;

/// The share of both words' bytes that is in their longest common subsequence.
fn shared_share(old: &[u8], new: &[u8]) -> f64 {
    let old = &old[..old.len().min(MOST_COMPARED)];
    let new = &new[..new.len().min(MOST_COMPARED)];
    let mut lengths = [0_u8; MOST_COMPARED + 1];
    for old_byte in old {
        let mut diagonal = 0;
        for (at, new_byte) in new.iter().enumerate() {
            let above = lengths[at + 1];
            lengths[at + 1] = if old_byte == new_byte {
                diagonal + 1
            } else {
                above.max(lengths[at])
            };
            diagonal = above;
        }
    }
    2.0 * f64::from(lengths[new.len()]) / (old.len() + new.len()) as f64
}

/// How much of its weight a word earns when another replaces it.
pub fn likeness(old: &[u8], new: &[u8]) -> f64 {
    if (is_number(old) && is_number(new)) || without_digits(old).eq(without_digits(new)) {
        return 0.6;
    }
    let share = shared_share(old, new);
    if share >= 0.5 { 0.7 * share } else { 0.0 }
}

/// Where the line ends without its trailing comment and blanks. A line that is all comment stays.
pub fn code_end(line: &[u8]) -> usize {
    const MARKERS: [&[u8]; 6] = [b"#", b"##", b";", b"//", b"@", b"!"];
    let mut is_quoted = false;
    let mut at = line.len() - line.trim_ascii_start().len();
    while at < line.len() {
        match line[at] {
            b'\\' if is_quoted => at += 1,
            b'"' => is_quoted = !is_quoted,
            b' ' | b'\t' if !is_quoted => {
                let next = line[at + 1..].split(u8::is_ascii_whitespace).next();
                if next.is_some_and(|next| MARKERS.contains(&next)) {
                    return line[..at].trim_ascii_end().len();
                }
            }
            _ => {}
        }
        at += 1;
    }
    line.trim_ascii_end().len()
}
