//! Repairs of a test's input: the smallest edit of a name that llc rejects or ignores.

mod keys;
mod names;
mod options;
mod unknown;

use crate::lit::{continuations, directives};
use crate::plan::test::Test;
use crate::support::ids::LineId;
use crate::testfile::check_line::comment_text;
use crate::testfile::edit::Edit;
pub use names::only_respelling;
pub use unknown::{NameKind, RejectedOption, Unknown, unknown_in};

/// One edit, at every place in the test that needs it.
#[derive(Clone, PartialEq, Eq)]
pub enum InputEdit {
    DropOption(RejectedOption),
    DropFeature(String),
    DropKey(String),
    Rename(NameKind, String, String),
}

/// The lines that have this name and that llc or lit reads, as they stand after the edits so far.
fn lines_with(test: &Test, name: &str, edit: &Edit) -> Vec<(LineId, String)> {
    let places = memchr::memmem::find_iter(test.source.bytes, name);
    let mut lines = Vec::new();
    for line in test.source.lines_at(places) {
        let Ok(text) = str::from_utf8(edit.line(&test.source, line)) else {
            continue;
        };
        // Checks and prose may speak of the name too.
        let is_read = comment_text(text).is_none() || directives::keyword_in(text).is_some();
        if is_read && !edit.is_dropped(line) {
            lines.push((line, text.to_owned()));
        }
    }
    lines
}

fn rewrite_lines(test: &Test, name: &str, rewrite: impl Fn(&str) -> String, edit: &mut Edit) {
    for (line, text) in lines_with(test, name, edit) {
        edit.replace(line, rewrite(&text).into());
    }
}

impl InputEdit {
    pub fn drops_feature(&self) -> bool {
        matches!(self, InputEdit::DropFeature(_))
    }

    /// What it does, and the word that joins that to a number of tests.
    pub fn describe(&self) -> (String, &'static str) {
        match self {
            InputEdit::DropOption(option) => (format!("drop `-{}`", option.name), "from"),
            InputEdit::DropFeature(name) => (format!("drop the feature `{name}`"), "from"),
            InputEdit::DropKey(key) => (format!("drop the empty key `{key}`"), "from"),
            InputEdit::Rename(_, old, new) => (format!("rename `{old}` to `{new}`"), "in"),
        }
    }

    /// The tool that does not know the name.
    pub fn tool(&self) -> &str {
        match self {
            InputEdit::DropOption(option) => &option.tool,
            _ => "llc",
        }
    }

    /// Adds this edit to the earlier ones.
    pub fn apply(&self, test: &Test, edit: &mut Edit) {
        match self {
            InputEdit::DropOption(option) => options::drop(test, option, edit),
            InputEdit::DropKey(key) => keys::drop(test, key, edit),
            InputEdit::DropFeature(name) => {
                rewrite_lines(test, name, names::dropping_feature(name), edit);
            }
            InputEdit::Rename(kind, old, new) => {
                rewrite_lines(test, old, names::renaming(*kind, old, new), edit);
            }
        }
        for directive in directives::scan(&test.source).unwrap_or_default() {
            continuations::drop_emptied(&test.source, directive.lines, edit);
        }
    }
}

#[cfg(test)]
fn edited(name: &str, text: &str, input_edit: InputEdit) -> String {
    use crate::lit::suite::Answer;
    let (requested, config, features) = Default::default();
    let (path, bytes) = (name.as_ref(), text.as_bytes());
    let test = Test::parse(
        path,
        bytes,
        &requested,
        &config,
        &features,
        Answer::NotAsked,
    )
    .unwrap();
    let mut edit = Edit::new(&test.source);
    input_edit.apply(&test, &mut edit);
    String::from_utf8(edit.apply_verbatim(&test.source)).unwrap()
}
