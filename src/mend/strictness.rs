//! Keeps a new check as strict as the old one, and true on other machines.

use bstr::ByteSlice;
use regex::regex;

use super::hold::LineKind;
use super::line::{Rewrite, code_end, words_of};
use super::listing::TestCheck;
use crate::filecheck::pattern::PartKind;
use crate::filecheck::variables::{Value, Variables};
use crate::filecheck::{Check, Match, MatchFlags};
use crate::lit::directives::contains_lit_directive;

/// Whether new text may stand in a test: it has no directive of lit's, and no absolute path that
/// the old text lacks.
pub fn may_be_written(new: &str, old: &str) -> bool {
    let paths = regex!(r#"(?:^|[\s"'(=:,<\[])(/[\w.+-]+/[\w./+-]*)"#).captures_iter(new);
    let mut paths = paths.filter_map(|found| found.get(1));
    !contains_lit_directive(new) && paths.all(|path| old.contains(path.as_str()))
}

/// The text as it is, and then with its ends pinned down in each way.
fn pinned_forms(text: &str, line: &[u8]) -> Vec<String> {
    let body = text.trim_ascii();
    let padding = &text[..text.len() - text.trim_ascii_start().len()];
    let comment = line[code_end(line)..].to_str_lossy();
    let mut ends = vec![String::new(), "{{$}}".to_owned()];
    ends.extend(
        comment
            .split_ascii_whitespace()
            .next()
            .map(|marker| format!(" {marker}")),
    );
    ends.extend(["{{ }}", ","].map(str::to_owned));
    let mut forms = vec![text.to_owned()];
    for start in ["", "{{^ *}}"] {
        forms.extend(
            ends.iter()
                .map(|end| format!("{padding}{start}{body}{end}")),
        );
    }
    forms
}

/// Whether a capture matches nothing, although it is not marked as optional.
fn has_empty_capture(text: &str, check: &Check, found: &Match) -> bool {
    check.pattern.parts.iter().any(|part| {
        let PartKind::Define { name, .. } = &part.kind else {
            return false;
        };
        let is_blank = |value: &Value| matches!(value, Value::Text(it) if it.trim().is_empty());
        let mut values = found.defined.iter();
        !text[part.span.clone()].ends_with("?]]")
            && values.any(|(own, value)| own == name && is_blank(value))
    })
}

/// The rewrite in a form that matches this line, but not the one that the check was for, as `ldr`
/// would match `ldrd`. There is none if a capture would be empty.
pub fn enforce(
    mut rewrite: Rewrite,
    entry: &TestCheck,
    line: &[u8],
    variables: &Variables,
    options: &MatchFlags,
) -> Option<(Rewrite, Check)> {
    if !may_be_written(&rewrite.text, entry.text()) {
        return None;
    }
    let old_line = rewrite.old_line(line);
    let is_instruction = LineKind::of(&line.to_str_lossy()) == LineKind::Instruction;
    // Another line may match in both spellings, as `.balign 8` does `.balign 8, 0`.
    let is_other_line = is_instruction || !rewrite.only_respells;
    let must_differ = is_other_line && words_of(&old_line) != words_of(line);
    for text in pinned_forms(&rewrite.text, line) {
        let check = Check::parse(&text, entry.check.origin, entry.check.count, options).ok()?;
        let find = |line: &[u8]| check.find(line, 0..line.len(), variables).ok().flatten();
        let Some(found) = find(line) else {
            continue;
        };
        if has_empty_capture(&text, &check, &found) {
            return None;
        }
        if !must_differ || find(&old_line).is_none() {
            rewrite.text = text;
            return Some((rewrite, check));
        }
    }
    None
}
