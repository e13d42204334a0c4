//! Keeps output from being read as the syntax of FileCheck, lit or an updater.

use std::collections::HashSet;

use crate::lit::directives::keyword_ending;
use crate::testfile::check_line::{Directive, is_prefix_byte};
use crate::testfile::note;
use crate::testfile::segments::block_openers;
use regex::{Captures, regex};

/// A FileCheck pattern that matches this text, and in which neither lit nor FileCheck, with these
/// prefixes, sees a directive. A heap address matches any other.
pub fn literal(text: String, prefixes: &HashSet<&str>) -> String {
    let mut pattern = hide_directives(any_heap_address(escape_syntax(text)), prefixes);
    // lit stops reading a test at a line that ends in `END.`.
    if pattern.ends_with("END.") {
        pattern.pop();
        pattern.push_str(r"{{\.}}");
    }
    pattern
}

/// Makes a regex of each `{{` and `[[`, and of U+FFFD, which stands for bytes that are not UTF-8.
fn escape_syntax(text: String) -> String {
    // Few lines have any, and this test is far cheaper than the regex.
    if text.is_ascii() && block_openers(&text).next().is_none() {
        return text;
    }
    let escape = |found: &Captures| {
        if found[0].starts_with(['{', '[']) {
            ["{{", &regex::escape(&found[0]), "}}"].concat()
        } else {
            "{{.+}}".to_owned()
        }
    };
    regex!(r"\{\{+|\[\[+|\{?\x{fffd}+")
        .replace_all(&text, escape)
        .into_owned()
}

/// Makes a regex of each address such as `<0x55fc457b6588>`, which differs from run to run.
/// llc prints one for metadata that has no number.
pub fn any_heap_address(text: String) -> String {
    if !text.contains('<') || !text.contains("<0x") {
        return text;
    }
    regex!(r"<0x[0-9a-f]{6,16}>")
        .replace_all(&text, "<0x{{[0-9a-f]+}}>")
        .into_owned()
}

/// Makes a regex of each colon that would complete a directive: `RUN:` becomes `RUN{{:}}`.
fn hide_directives(mut text: String, prefixes: &HashSet<&str>) -> String {
    let colons: Vec<usize> = memchr::memchr_iter(b':', text.as_bytes())
        .filter(|&at| ends_in_directive(&text[..at], prefixes))
        .collect();
    for at in colons.into_iter().rev() {
        text.replace_range(at..=at, "{{:}}");
    }
    text
}

/// Whether the last word is a keyword of lit or an updater, or a check with one of these prefixes.
fn ends_in_directive(text: &str, prefixes: &HashSet<&str>) -> bool {
    let word_bytes = text.bytes().rev().take_while(|&byte| is_prefix_byte(byte));
    let word = &text[text.len() - word_bytes.count()..];
    if word.is_empty() {
        return false;
    }
    keyword_ending(word).is_some()
        || note::is_misread_before_colon(text)
        || prefixes.contains(Directive::split(word).0)
}

/// The pattern for the end of a line that the output spells as `raw`.
pub fn line_end(raw: &str) -> &'static str {
    if raw.ends_with([' ', '\t']) {
        "{{[[:blank:]]*$}}"
    } else {
        "{{$}}"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_be_read_as_syntax_is_escaped() {
        let escaped = |text: &str| literal(text.to_owned(), &HashSet::from(["X64"]));
        assert_eq!(escaped("ld {v0}, [x0] a:"), "ld {v0}, [x0] a:");
        assert_eq!(escaped("[[a]] {{b"), r"{{\[\[}}a]] {{\{\{}}b");
        assert_eq!(escaped("a\u{fffd}\u{fffd}b"), "a{{.+}}b");
        assert_eq!(escaped("RUN: X64-NOT: X86:"), "RUN{{:}} X64-NOT{{:}} X86:");
        assert_eq!(escaped("# END."), r"# END{{\.}}");
    }
}
