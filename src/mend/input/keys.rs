//! Removes a MIR key wherever its value is empty.

use regex::{Captures, regex};

use super::lines_with;
use crate::plan::test::Test;
use crate::support::ids::LineId;
use crate::testfile::check_line::comment_text;
use crate::testfile::edit::Edit;

/// The key of a line that holds nothing else, but for an empty value.
pub fn key_of_empty_line(line: &str) -> Option<&str> {
    let entry = regex!(r#"^ *([-\w]+): *(?:''|""|\[ *\]|\{ *\})? *,? *(?: #.*)?$"#);
    Some(entry.captures(line)?.get(1)?.as_str())
}

/// Whether the key's value stands on the lines below it.
fn has_value_below(test: &Test, key_line: LineId) -> bool {
    let indent = |text: &str| text.len() - text.trim_start().len();
    let own = test.source.text(key_line);
    let mut below = test.source.texts((key_line + 1).until(test.source.end()));
    let next = below.find(|text| !text.trim().is_empty() && comment_text(text).is_none());
    next.is_some_and(|next| {
        let is_list_item = next.trim_start().starts_with("- ") && indent(next) == indent(own);
        regex!(r": *(#.*)?$").is_match(own) && (indent(next) > indent(own) || is_list_item)
    })
}

/// For a line like `- { id: 0, key: '', size: 4 }`.
fn without_inline_entry(text: &str, key: &str) -> String {
    let entry = regex!(r#"([-\w]+): *(?:''|""|\[ *\]|\{ *\}) *(,|\}) *"#);
    let without = entry.replace_all(text, |found: &Captures| match (&found[1], &found[2]) {
        (name, _) if name != key => found[0].to_owned(),
        (_, "}") => "}".to_owned(),
        _ => String::new(),
    });
    if without == text {
        return text.to_owned();
    }
    without.replace(", }", " }").trim_end().to_owned()
}

pub fn drop(test: &Test, key: &str, edit: &mut Edit) {
    for (line, text) in lines_with(test, key, edit) {
        if key_of_empty_line(&text) != Some(key) {
            edit.replace(line, without_inline_entry(&text, key).into());
        } else if !has_value_below(test, line) {
            edit.drop(line);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::mend::input::{InputEdit, edited};

    #[test]
    fn a_key_goes_only_where_it_is_empty() {
        let stays = "old-key: 'x'\nold-key:\n  a: 1\nold-key:\n- a\nvery-old-key: ''\n";
        for (before, after) in [
            ("a:\n  old-key: '' # Why.\n  old-key:\nb: 1\n", "a:\nb: 1\n"),
            ("- { a: 1, old-key: [], b: '' }\n", "- { a: 1, b: '' }\n"),
            (
                "- { a: 1,\n    old-key: '',\n    b: 1, old-key: '' }\n",
                "- { a: 1,\n    b: 1 }\n",
            ),
            (stays, stays),
        ] {
            let drop = InputEdit::DropKey("old-key".to_owned());
            assert_eq!(edited("a.mir", before, drop), after);
        }
    }
}
