//! Sorts the checks that no longer match: is each about an instruction, or about something else?
//!
//! A block replaces the first kind. The second, such as `ScratchSize: 16`, may be what the test is
//! for, so it has to be repaired.

use std::collections::HashSet;

use regex::regex;

use super::fate::Landmarks;
use crate::testfile::check_line::{CheckLine, Directive};

/// The first word of each line of one run's output, by where the line stands.
#[derive(Default)]
pub struct Openers<'a> {
    in_bodies: HashSet<&'a str>,
    elsewhere: HashSet<&'a str>,
}

/// The first word, with a dot before it and a colon or `=` after it, which tell a directive or key.
fn opener(text: &str) -> Option<&str> {
    Some(regex!(r"\.?[A-Za-z_][\w.]*(:| ?=)?").find(text)?.as_str())
}

impl<'a> Openers<'a> {
    pub fn of(landmarks: &Landmarks<'a>) -> Self {
        let mut openers = Openers::default();
        let mut offset = 0;
        for line in landmarks.output.split_inclusive('\n') {
            if landmarks.is_in_body(offset) {
                openers.in_bodies.extend(opener(line));
            } else {
                openers.elsewhere.extend(opener(line));
            }
            offset += line.len();
        }
        openers
    }

    /// Whether a check that has no match was most likely written for a line of a body.
    pub fn is_about_code(&self, check: &CheckLine) -> bool {
        if check.directive == Directive::Label {
            return false;
        }
        let literal = regex!(r"\{\{.*?\}\}+|\[\[.*?\]\]+").replace_all(check.pattern, " ");
        let Some(word) = opener(&literal) else {
            return true;
        };
        if self.elsewhere.contains(word) {
            return false;
        }
        let is_local_label = regex!(r"^\.?L|BB|bb").is_match(word);
        let is_directive_or_key = word.starts_with('.') || word.ends_with([':', '=']);
        self.in_bodies.contains(word) || is_local_label || !is_directive_or_key
    }
}
