//! Markdown that stays within a size, and in which the user's text stays text.

use regex::regex;

use crate::report::text::{clipped, printable};
use crate::support::diagnostic::count;

/// The characters of a name or a line of code that are shown.
const LONGEST_LINE: usize = 200;
const MOST_CODE_LINES: usize = 40;
/// A list with a smaller share still shows a first item of up to this many bytes.
pub const LARGEST_FIRST_ITEM: usize = 3_000;
/// Enough for the note on what a list leaves out, and the end of its fold.
const CLOSING_BYTES: usize = 150;

/// More backticks than the text has in a row, so that it cannot end the code.
fn fence_for(text: &str, least: usize) -> String {
    let runs = text.split(|character| character != '`').map(str::len);
    "`".repeat(least.max(runs.max().unwrap_or(0) + 1))
}

fn one_line(text: &str) -> String {
    let shown = printable(&clipped(text, LONGEST_LINE)).into_owned();
    // Escapes can make it longer again.
    clipped(&shown, LONGEST_LINE).into_owned()
}

/// Inline code, in which neither markup nor a mention has any effect.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    let fence = fence_for(&text, 1);
    // A reader drops one space on each side.
    let needs_padding = text.is_empty() || text.contains('`');
    let padding = if needs_padding { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A fenced block with the first of these lines. It says how many it leaves out.
pub fn code_block(language: &str, lines: &[String]) -> String {
    short_code_block(language, lines, MOST_CODE_LINES)
}

/// As [`code_block`], with at most this many lines.
pub fn short_code_block(language: &str, lines: &[String], most: usize) -> String {
    let (shown, rest) = lines.split_at(lines.len().min(most));
    let mut text: String = shown.iter().map(|line| one_line(line) + "\n").collect();
    if !rest.is_empty() {
        text += &format!("… {}\n", count(rest.len(), "more line"));
    }
    let fence = fence_for(&text, 3);
    format!("{fence}{language}\n{text}{fence}\n\n")
}

/// A line of a table. A pipe would end its cell even inside code.
pub fn row(cells: &[String]) -> String {
    let escape = |cell: &String| regex!(r"(\\*)\|").replace_all(cell, r"$1$1\|").into_owned();
    format!(
        "| {} |\n",
        Vec::from_iter(cells.iter().map(escape)).join(" | ")
    )
}

/// The first two lines of a table.
pub fn table_head(headings: &[&str]) -> String {
    format!(
        "| {} |\n|{}\n",
        headings.join(" | "),
        "---|".repeat(headings.len())
    )
}

/// Items of which as many are shown as fit.
#[derive(Default)]
pub struct List<'a> {
    /// If given, the list is folded under these words, which are ours and not the user's.
    pub fold: Option<&'a str>,
    /// What stands before the first item.
    pub head: &'a str,
    /// What one item is, for the note on those that are left out.
    pub noun: &'a str,
    /// The bytes that it may take.
    pub share: usize,
}

#[derive(Default)]
pub struct Document {
    pub text: String,
}

impl Document {
    /// Adds a few of our own words.
    pub fn paragraph(&mut self, text: &str) {
        self.text += text;
        self.text += "\n\n";
    }

    /// Adds the items that fit, and counts the others. An empty list leaves no trace.
    pub fn list<T>(&mut self, list: List, items: &[T], render: impl Fn(&T) -> String) {
        if items.is_empty() {
            return;
        }
        let mut text = match list.fold {
            Some(summary) => format!("<details><summary>{summary}</summary>\n\n{}", list.head),
            None => list.head.to_owned(),
        };
        let mut left_out = items.len();
        for item in items.iter().map(render) {
            let is_first = left_out == items.len();
            let least = if is_first { LARGEST_FIRST_ITEM } else { 0 };
            if text.len() + item.len() + CLOSING_BYTES > list.share.max(least) {
                break;
            }
            text += &item;
            left_out -= 1;
        }
        text.truncate(text.trim_end().len());
        text += "\n\n";
        if left_out > 0 {
            text += &format!("*Cut to fit: {}.*\n\n", count(left_out, list.noun));
        }
        if list.fold.is_some() {
            text += "</details>\n\n";
        }
        self.text += &text;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_ends_its_code_or_its_cell() {
        assert_eq!(code("@a <b>"), "`@a <b>`");
        assert_eq!(code("`a``\n# b"), r"``` `a``\n# b ```");
        assert_eq!(row(&[code(r"a|b\|c")]), "| `a\\|b\\\\\\|c` |\n");
        assert_eq!(code_block("", &["```".into()]), "````\n```\n````\n\n");
    }

    #[test]
    fn a_list_keeps_to_its_share_and_says_what_it_cuts() {
        let mut document = Document::default();
        let list = List {
            fold: Some("All"),
            noun: "more test",
            share: 500,
            ..List::default()
        };
        document.list(list, &[(); 100], |()| format!("- {}\n", "x".repeat(97)));
        assert!(document.text.len() <= 500);
        assert!(
            document
                .text
                .ends_with("*Cut to fit: 97 more tests.*\n\n</details>\n\n")
        );
    }
}
