//! Finds lit's directives and joins their continuations.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::regex;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::comment_text;
use crate::testfile::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    ExpectedFailure,
    AllowRetries,
}

/// What lit reacts to, anywhere in a line, if a colon follows.
const KEYWORDS: [(&str, Keyword); 7] = [
    ("RUN", Keyword::Run),
    ("DEFINE", Keyword::Define),
    ("REDEFINE", Keyword::Redefine),
    ("REQUIRES", Keyword::Requires),
    ("UNSUPPORTED", Keyword::Unsupported),
    ("XFAIL", Keyword::ExpectedFailure),
    ("ALLOW_RETRIES", Keyword::AllowRetries),
];

/// lit reads no directive below a line that ends in this.
const END: &str = "END.";

/// Finds any keyword with its colon, or [`END`].
static SEARCH: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
    let keywords = KEYWORDS.map(|(name, _)| name).join("|");
    let pattern = format!("(?:{keywords}):|{}", regex::escape(END));
    regex::bytes::Regex::new(&pattern).expect("the keywords are plain words")
});

/// The lines that may hold commands, also of a test that cannot be parsed.
pub fn command_text(test: &[u8]) -> String {
    let may_hold_command = |line: &&[u8]| line.contains_str("RUN:") || line.contains_str("DEFINE:");
    let lines = test.lines_with_terminator().filter(may_hold_command);
    lines.map(String::from_utf8_lossy).collect()
}

/// A directive with its continuation lines.
pub struct LitDirective {
    pub keyword: Keyword,
    pub lines: Lines,
    /// What follows the keyword, with continuations joined.
    pub text: String,
    /// Whether nothing but a comment marker stands before the keyword.
    pub opens_comment: bool,
}

/// The keyword that lit would find in `word:`, since it also looks inside words.
pub fn keyword_ending(word: &str) -> Option<&'static str> {
    KEYWORDS
        .into_iter()
        .map(|(name, _)| name)
        .find(|name| word.ends_with(name))
}

/// Whether lit would take a line with this text for one of its own.
pub fn contains_lit_directive(text: &str) -> bool {
    SEARCH.is_match(text.as_bytes())
}

/// The first keyword of a line, and the offset of the text behind its colon.
pub fn keyword_in(line: &str) -> Option<(Keyword, usize)> {
    let found = SEARCH.find(line.as_bytes())?;
    let spelled = line[found.range()].strip_suffix(':')?;
    let (_, keyword) = KEYWORDS.into_iter().find(|(name, _)| *name == spelled)?;
    Some((keyword, found.end()))
}

/// Expands `%(line)`, `%(line+1)` and `%(line-1)`.
fn with_line_numbers(text: &str, line: LineId) -> String {
    let number = |found: &regex::Captures| {
        let offset = found
            .get(1)
            .and_then(|it| it.as_str().replace(' ', "").parse().ok());
        (line.number() as i64)
            .saturating_add(offset.unwrap_or(0))
            .to_string()
    };
    regex!(r"%\(line( *[+-] *[0-9]+)?\)")
        .replace_all(text, number)
        .into_owned()
}

impl LitDirective {
    /// Adds a line's text, and says whether a backslash asks for another.
    fn extend(&mut self, line: LineId, text: &str) -> bool {
        self.lines.end = line + 1;
        if self.keyword == Keyword::Run {
            self.text.push_str(text);
        } else {
            self.text.truncate(self.text.trim_end().len());
            self.text.push(' ');
            self.text.push_str(text.trim_start());
        }
        let continues = self.text.ends_with('\\');
        if continues {
            self.text.pop();
        }
        continues
    }
}

/// The test's directives, in order.
pub fn scan(source: &Source) -> Result<Vec<LitDirective>> {
    let mut entries: Vec<LitDirective> = Vec::new();
    // For each keyword, the entry whose last line ended in a backslash.
    let mut unfinished: BTreeMap<Keyword, usize> = BTreeMap::new();
    for line in source.lines_at(SEARCH.find_iter(source.bytes).map(|found| found.start())) {
        let text = source.text(line);
        let Some(found) = SEARCH.find(text.as_bytes()) else {
            continue;
        };
        if &text[found.start()..] == END {
            break;
        }
        let Some((keyword, text_start)) = keyword_in(text) else {
            continue;
        };
        let position = unfinished.remove(&keyword).unwrap_or(entries.len());
        if position == entries.len() {
            entries.push(LitDirective {
                keyword,
                lines: line.until(line),
                text: String::new(),
                opens_comment: comment_text(text) == Some(&text[found.start()..]),
            });
        }
        if entries[position].extend(line, &with_line_numbers(&text[text_start..], line)) {
            unfinished.insert(keyword, position);
        }
    }
    if let Some(&position) = unfinished.values().next() {
        return Err(
            Diagnostic::error("this line ends in a backslash, but nothing continues it")
                .at(entries[position].lines.end.previous())
                .help("remove the backslash, or add the missing line"),
        );
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continuations_are_joined_and_end_stops_the_scan() {
        let text = b"; RUN: a \\\n; REQUIRES: x\n; RUN: %(line-1)\n; END.\n; RUN: b\n";
        let entries = scan(&Source::parse("a.ll".as_ref(), text).unwrap()).unwrap();
        let found: Vec<_> = entries
            .iter()
            .map(|entry| (entry.keyword, &*entry.text))
            .collect();
        assert_eq!(found, [(Keyword::Run, " a  2"), (Keyword::Requires, " x")]);
        assert_eq!(entries[0].lines.len(), 3);
    }
}
