//! Spells a check line like the one next to it.

use super::listing::TestCheck;
use crate::testfile::check_line::Directive;

/// The blanks between a check's colon and its text.
fn padding<'a>(entry: &TestCheck<'a>) -> &'a str {
    let pattern = entry.written.pattern;
    &pattern[..pattern.len() - pattern.trim_ascii_start().len()]
}

/// What stands from a check's prefix to its colon, such as `GFX9-NEXT:`.
fn head<'a>(entry: &TestCheck<'a>) -> &'a str {
    &entry.whole[entry.written.column..entry.whole.len() - entry.written.pattern.len()]
}

/// The blanks after another head that keep the text in the model's column, if that is aligned.
fn padding_after(new_head: &str, model: &TestCheck) -> String {
    let old = padding(model);
    if old.len() < 2 || old.contains('\t') {
        return old.to_owned();
    }
    let width = (head(model).len() + old.len()).saturating_sub(new_head.len());
    " ".repeat(width.max(1))
}

/// The indent and the comment mark for a new line next to this check.
fn fresh_lead(model: &TestCheck) -> String {
    let lead = &model.whole[..model.written.column];
    if model.stands_alone() {
        return lead.to_owned();
    }
    let indent = &lead[..lead.len() - lead.trim_ascii_start().len()];
    let marks = regex::regex!(r"//|[;#]").find_iter(lead);
    let mark = marks.last().map_or("", |mark| mark.as_str());
    format!("{indent}{mark} ")
}

/// All after the colon, for the text of `source` in the place of `target`.
pub fn moved(source: &TestCheck, target: &TestCheck, blanks_count: bool) -> String {
    if blanks_count {
        return source.written.pattern.to_owned();
    }
    format!("{}{}", padding(target), source.text())
}

/// A check with this prefix and pattern. Only the first of its copies keeps what stood before it.
pub fn respelt(entry: &TestCheck, prefix: &str, pattern: &str, is_first: bool) -> String {
    let lead = match is_first {
        true => entry.whole[..entry.written.column].to_owned(),
        false => fresh_lead(entry),
    };
    let head = format!("{prefix}{}", &head(entry)[entry.written.prefix.len()..]);
    match pattern.strip_prefix(padding(entry)) {
        Some(text) => format!("{lead}{head}{}{text}", padding_after(&head, entry)),
        None => format!("{lead}{head}{pattern}"),
    }
}

/// A new `-NEXT` or `-EMPTY`, before `follower`. An empty text stands for a blank line.
pub fn inserted(follower: &TestCheck, prefix: &str, text: &str) -> String {
    let lead = fresh_lead(follower);
    if text.is_empty() {
        return format!("{lead}{prefix}-EMPTY:");
    }
    let head = format!("{prefix}-NEXT:");
    let padding = match follower.directive() {
        Directive::Empty => " ".to_owned(),
        _ => padding_after(&head, follower),
    };
    format!("{lead}{head}{padding}{text}")
}
