//! Translates LLVM's extended POSIX regexes to the syntax of the `regex` crates, over bytes.

use super::Problem::{Invalid, Unsupported};
use super::Result;

const CLASSES: [&str; 12] = [
    "alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space",
    "upper", "xdigit",
];
pub const LINE_START: &str = "(?m:^)";
pub const LINE_END: &str = "(?m:$)";

/// A regex for exactly these bytes.
pub fn escape(bytes: &[u8]) -> String {
    let mut escaped = String::with_capacity(bytes.len());
    for &byte in bytes {
        if byte.is_ascii_alphanumeric() {
            escaped.push(char::from(byte));
        } else {
            escaped += &format!(r"\x{byte:02x}");
        }
    }
    escaped
}

/// Translates the bracket expression after a `[`, and returns what follows it too.
fn bracket(text: &[u8]) -> Result<(String, &[u8])> {
    // A negated class never matches a line's end.
    let (mut class, members) = match text.strip_prefix(b"^") {
        Some(members) => (r"[^\n".to_owned(), members),
        None => ("[".to_owned(), text),
    };
    let mut rest = members;
    loop {
        let is_first = rest.len() == members.len();
        rest = match rest {
            [] => return Err(Invalid("a `[` without its `]`")),
            [b']', after @ ..] if !is_first => return Ok((class + "]", after)),
            [b'[', b':', after @ ..] => {
                let is_named = |name: &&&str| after.starts_with(format!("{name}:]").as_bytes());
                let name = CLASSES.iter().find(is_named);
                let name = name.ok_or(Unsupported("an unusual character class"))?;
                class += &format!("[:{name}:]");
                &after[name.len() + 2..]
            }
            [b'[', b'.' | b'=', ..] | [_, b'-', b'[', b'.', ..] => {
                return Err(Unsupported("a collating element"));
            }
            [b'-', next, ..] if !is_first && *next != b']' => {
                return Err(Invalid("a `-` that is in no range"));
            }
            [low, b'-', high, after @ ..] if *high != b']' => {
                if b"]-".contains(low) || !high.is_ascii() || !low.is_ascii() {
                    return Err(Unsupported("an unusual range"));
                }
                if low > high {
                    return Err(Invalid("a range that runs backwards"));
                }
                class += &format!("{}-{}", escape(&[*low]), escape(&[*high]));
                after
            }
            [member, after @ ..] => {
                class += &escape(&[*member]);
                after
            }
        };
    }
}

/// Translates the `2,5}` after a `{`, and returns what follows it too.
fn bound(text: &[u8]) -> Result<(String, &[u8])> {
    let invalid = Invalid("a wrong count of repetitions");
    let end = memchr::memchr(b'}', text).ok_or(invalid.clone())?;
    let counts = String::from_utf8_lossy(&text[..end]);
    // LLVM's limit is 255 too.
    let count = |digits: &str| digits.parse::<u8>().or(Err(invalid.clone()));
    let translated = match counts.split_once(',') {
        None => format!("{{{}}}", count(&counts)?),
        Some((least, "")) => format!("{{{},}}", count(least)?),
        Some((least, most)) if count(least)? <= count(most)? => format!("{{{counts}}}"),
        Some(_) => return Err(invalid),
    };
    Ok((translated, &text[end + 1..]))
}

/// What one piece of a regex is to the piece after it.
#[derive(Clone, Copy, PartialEq)]
enum RegexToken {
    Open,
    Close,
    Bar,
    Repetition,
    LineStart,
    Atom,
}

/// Translates the piece that starts with `first`, and returns what follows it too.
fn token(first: u8, rest: &[u8]) -> Result<(RegexToken, String, &[u8])> {
    let (token, (translated, rest)) = match (first, rest) {
        (b'(', _) => (RegexToken::Open, ("(?:".to_owned(), rest)),
        (b')', _) => (RegexToken::Close, (")".to_owned(), rest)),
        (b'|', _) => (RegexToken::Bar, ("|".to_owned(), rest)),
        (b'*' | b'+' | b'?', _) => (RegexToken::Repetition, (char::from(first).into(), rest)),
        (b'{', [b'0'..=b'9', ..]) => (RegexToken::Repetition, bound(rest)?),
        (b'^', _) => (RegexToken::LineStart, (LINE_START.to_owned(), rest)),
        (b'$', _) => (RegexToken::Atom, (LINE_END.to_owned(), rest)),
        (b'.', _) => (RegexToken::Atom, (".".to_owned(), rest)),
        (b'[', _) => (RegexToken::Atom, bracket(rest)?),
        (b'\\', []) => return Err(Invalid("a `\\` at the end of a regex")),
        (b'\\', [b'1'..=b'9', ..]) => return Err(Unsupported("a numbered back-reference")),
        (b'\\', [escaped, after @ ..]) => (RegexToken::Atom, (escape(&[*escaped]), after)),
        _ => (RegexToken::Atom, (escape(&[first]), rest)),
    };
    Ok((token, translated, rest))
}

/// The same regex, as one group that captures nothing.
pub fn translate(regex: &[u8]) -> Result<String> {
    let mut translated = "(?:".to_owned();
    let mut depth = 0_usize;
    let mut previous = RegexToken::Bar;
    let mut rest = regex;
    while let [first, after @ ..] = rest {
        let (token, text, after) = token(*first, after)?;
        match (previous, token) {
            (RegexToken::Bar | RegexToken::Open, RegexToken::Bar)
            | (RegexToken::Bar, RegexToken::Close) => {
                return Err(Invalid("an empty alternative"));
            }
            (RegexToken::Atom | RegexToken::Close, RegexToken::Repetition) => {}
            (_, RegexToken::Repetition) => return Err(Invalid("a repetition of nothing")),
            (_, RegexToken::Open) => depth += 1,
            (_, RegexToken::Close) => depth = depth.checked_sub(1).ok_or(Invalid("a stray `)`"))?,
            _ => {}
        }
        translated += &text;
        (previous, rest) = (token, after);
    }
    if depth > 0 || previous == RegexToken::Bar {
        return Err(Invalid("an unfinished regex"));
    }
    Ok(translated + ")")
}
