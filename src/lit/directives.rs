//! Finds lit's directives and joins their continuations.

use std::ops::RangeInclusive;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::check_line::comment_text;
use crate::testfile::source::Source;
use regex::regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    ExpectedFailure,
}

pub struct Found {
    pub keyword: Keyword,
    pub lines: RangeInclusive<usize>,
    pub text: String,
    pub opens_comment: bool,
}

/// What lit reacts to, anywhere in a line.
const KEYWORDS: [&str; 7] = [
    "RUN",
    "DEFINE",
    "REDEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
    "ALLOW_RETRIES",
];

/// The keyword that lit would find in `word:`, since it also looks inside words.
pub fn keyword_ending(word: &str) -> Option<&'static str> {
    KEYWORDS.into_iter().find(|keyword| word.ends_with(keyword))
}

fn with_line_numbers(text: &str, line: usize) -> String {
    let replace = |found: &regex::Captures| {
        let offset = found
            .get(2)
            .and_then(|offset| offset.as_str().parse::<i64>().ok())
            .unwrap_or(0);
        let sign = if found.get(1).is_some_and(|sign| sign.as_str() == "-") {
            -1
        } else {
            1
        };
        (line as i64).saturating_add(sign * offset).to_string()
    };
    regex!(r"%\(line(?: *([+-]) *([0-9]+))?\)")
        .replace_all(text, replace)
        .into_owned()
}

pub fn scan(source: &Source) -> Result<Vec<Found>> {
    let mut directives: Vec<Found> = Vec::new();
    // The directive of each keyword whose last line ended in a backslash.
    let mut open = [None::<usize>; 6];
    for index in source.lines_at(
        regex::bytes::regex!(r"RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.")
            .find_iter(source.bytes)
            .map(|found| found.start()),
    ) {
        let line = &source.lines[index];
        let Some(found) =
            regex!(r"RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.").find(line)
        else {
            continue;
        };
        let text = with_line_numbers(&line[found.end()..], index + 1);
        let keyword = match found.as_str() {
            "RUN:" => Keyword::Run,
            "DEFINE:" => Keyword::Define,
            "REDEFINE:" => Keyword::Redefine,
            "REQUIRES:" => Keyword::Requires,
            "UNSUPPORTED:" => Keyword::Unsupported,
            "XFAIL:" => Keyword::ExpectedFailure,
            _ if text.is_empty() => break,
            _ => continue,
        };
        let position = open[keyword as usize].take().unwrap_or_else(|| {
            let opens_comment = comment_text(line)
                .is_some_and(|comment| comment.len() == line.len() - found.start());
            directives.push(Found {
                keyword,
                lines: index..=index,
                text: String::new(),
                opens_comment,
            });
            directives.len() - 1
        });
        let directive = &mut directives[position];
        directive.lines = *directive.lines.start()..=index;
        if keyword == Keyword::Run {
            directive.text.push_str(&text);
        } else {
            directive.text.truncate(directive.text.trim_end().len());
            directive.text.extend([" ", text.trim_start()]);
        }
        if directive.text.ends_with('\\') {
            directive.text.pop();
            open[keyword as usize] = Some(position);
        }
    }
    match open.into_iter().flatten().next() {
        Some(position) => Err(Diagnostic::error(
            "this line ends in a backslash, but nothing continues it",
        )
        .at(directives[position].lines.end() + 1)
        .help("remove the backslash, or add the missing line")),
        None => Ok(directives),
    }
}
