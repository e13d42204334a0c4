//! Keeps output from being read as FileCheck or lit syntax.

use std::collections::HashSet;

use crate::lit::directives::keyword_ending;
use crate::testfile::check_line::{Directive, is_prefix_byte};
use regex::regex;

fn starts_directive(before_colon: &str, prefixes: &HashSet<&str>) -> bool {
    let length = before_colon
        .bytes()
        .rev()
        .take_while(|&byte| is_prefix_byte(byte))
        .count();
    let word = &before_colon[before_colon.len() - length..];
    !word.is_empty()
        && (keyword_ending(word).is_some() || prefixes.contains(Directive::split(word).0))
}

/// A FileCheck pattern that matches this text.
pub fn literal(mut text: String, prefixes: &HashSet<&str>) -> String {
    let bytes = text.as_bytes();
    let is_doubled = |at: usize| bytes.get(at + 1) == Some(&bytes[at]);
    if !text.is_ascii() || memchr::memchr2_iter(b'{', b'[', bytes).any(is_doubled) {
        // U+FFFD stands for bytes that are not UTF-8.
        let escape = |found: &regex::Captures| match found[0].starts_with(['{', '[']) {
            true => format!("{{{{{}}}}}", regex::escape(&found[0])),
            false => "{{.+}}".to_owned(),
        };
        text = regex!(r"\{\{+|\[\[+|\{?\x{fffd}+")
            .replace_all(&text, escape)
            .into_owned();
    }
    let colons = memchr::memchr_iter(b':', text.as_bytes());
    let dangerous: Vec<usize> = colons
        .filter(|&at| starts_directive(&text[..at], prefixes))
        .collect();
    for at in dangerous.into_iter().rev() {
        text.replace_range(at..=at, "{{:}}");
    }
    if text.ends_with("END.") {
        text.replace_range(text.len() - 1.., r"{{\.}}");
    }
    text
}

/// Applies `change` to the parts of a pattern that are outside `{{...}}` and `[[...]]`.
pub fn map_literal_parts(pattern: &str, mut change: impl FnMut(&str) -> String) -> String {
    if !pattern.contains("{{") && !pattern.contains("[[") {
        return change(pattern);
    }
    let (mut mapped, mut done) = (String::new(), 0);
    for syntax in regex!(r"\{\{.*?\}\}|\[\[[^\[\]]*(?:\[[^\]]*\][^\[\]]*)*\]\]").find_iter(pattern)
    {
        mapped.push_str(&change(&pattern[done..syntax.start()]));
        mapped.push_str(syntax.as_str());
        done = syntax.end();
    }
    mapped + &change(&pattern[done..])
}

/// The pattern for the end of a line that the output spells as `raw`.
pub fn line_end(raw: &str) -> &'static str {
    if raw.ends_with([' ', '\t']) {
        "{{[[:blank:]]*$}}"
    } else {
        "{{$}}"
    }
}
