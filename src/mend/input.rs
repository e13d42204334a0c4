//! Repairs of a test's input: the smallest edit of a name that llc rejects or ignores.

use std::collections::BTreeMap;

use regex::{Regex, regex};

use crate::lit::directives::keyword_in;
use crate::plan::test::Test;
use crate::support::ids::LineId;
use crate::testfile::check_line::comment_text;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum NameKind {
    Feature,
    Processor,
    Pass,
}

/// What llc does not know.
#[derive(Clone, PartialEq, Eq)]
pub enum Unknown {
    /// With one dash however it is written, and without its value.
    Option(String),
    /// A feature has no sign here.
    Name(NameKind, String),
    /// A MIR key at which llc reports an error, and whose value is empty.
    EmptyKey(String),
}

fn empty_key(line: &str) -> Option<&str> {
    let found = regex!(r#"^ *(\w+): *(?:''|""|\[ *\]|\{ *\})$"#).captures(line)?;
    Some(found.get(1)?.as_str())
}

/// All that these lines of llc's standard error complain of.
pub fn unknown_in(said: &[String]) -> Vec<Unknown> {
    let option = regex!(r"Unknown command line argument '-?(-[^'=]+)");
    let names = [
        (
            NameKind::Feature,
            regex!(r"'[-+]?([^']+)' is not a recognized feature"),
        ),
        (
            NameKind::Processor,
            regex!(r"'([^']+)' is not a recognized processor"),
        ),
        (
            NameKind::Pass,
            regex!(r#""([^"]+)" pass is not registered"#),
        ),
        (NameKind::Pass, regex!(r"run-pass (\S+) is not registered")),
        (
            NameKind::Pass,
            regex!(r"unknown (?:[a-z ]+ )?pass (?:name )?'([^']+)'"),
        ),
    ];
    let mut all = Vec::new();
    for (index, line) in said.iter().enumerate() {
        let name = |pattern: &Regex| Some(pattern.captures(line)?[1].to_owned());
        all.extend(name(option).map(Unknown::Option));
        for (kind, pattern) in names {
            all.extend(name(pattern).map(|name| Unknown::Name(kind, name)));
        }
        // Below its error, llc quotes the line.
        let follows_error = index > 0 && said[index - 1].contains("error:");
        let key = empty_key(line).filter(|_| follows_error);
        all.extend(key.map(|key| Unknown::EmptyKey(key.to_owned())));
    }
    all
}

/// The one known name that differs only by `experimental-`, dashes or case.
pub fn only_respelling<'k>(name: &str, known: &'k [String]) -> Option<&'k str> {
    let essence = |name: &str| {
        let name = name.to_lowercase().replace("experimental-", "");
        name.replace(['-', '_'], "")
    };
    let mut alike = known.iter().filter(|it| essence(it) == essence(name));
    let first = alike.next()?;
    (first != name && alike.all(|other| other == first)).then_some(first)
}

/// One edit, at every place in the test that needs it.
#[derive(Clone, PartialEq, Eq)]
pub enum InputEdit {
    DropOption(String),
    DropFeature(String),
    DropKey(String),
    Rename(NameKind, String, String),
}

/// For each edited line its new text, or `None` if it goes.
pub type NewLines = BTreeMap<LineId, Option<String>>;

fn pattern(template: &str, name: &str) -> Regex {
    let pattern = template.replace("NAME", &regex::escape(name));
    Regex::new(&pattern).expect("the name is escaped")
}

/// Applies `edit` to each item of the comma-separated values that follow a match of `opening`.
fn edit_lists(text: &str, opening: &Regex, edit: impl Fn(&str) -> Option<String>) -> String {
    let in_list = |found: &regex::Captures| {
        let items: Vec<String> = found["list"].split(',').filter_map(&edit).collect();
        if items.is_empty() && found["opening"].starts_with([' ', '\t']) {
            return String::new();
        }
        format!(
            "{}{}{}",
            &found["opening"],
            items.join(","),
            &found["closing"]
        )
    };
    opening.replace_all(text, in_list).into_owned()
}

/// Where a RUN line or an attribute lists names of this kind.
fn lists_of(kind: NameKind) -> Regex {
    let opening = match kind {
        NameKind::Feature => r#"\s--?mattr[= ]['"]?|"target-features"=""#,
        NameKind::Processor => r#"\s--?m(?:cpu|tune)[= ]['"]?|"(?:target|tune)-cpu"=""#,
        NameKind::Pass => r#"\s--?(?:run-pass|passes|(?:start|stop)-(?:after|before))[= ]['"]?"#,
    };
    let list = format!(r#"(?<opening>{opening})(?<list>[^\s'"|\\]+)(?<closing>['"]?)"#);
    Regex::new(&list).expect("a valid pattern")
}

impl InputEdit {
    pub fn drops_feature(&self) -> bool {
        matches!(self, InputEdit::DropFeature(_))
    }

    /// What it does, and the word that joins that to a number of tests.
    pub fn describe(&self) -> (String, &'static str) {
        match self {
            InputEdit::DropOption(option) => (format!("drop `{option}`"), "from"),
            InputEdit::DropFeature(name) => (format!("drop the feature `{name}`"), "from"),
            InputEdit::DropKey(key) => (format!("drop the empty key `{key}`"), "from"),
            InputEdit::Rename(_, old, new) => (format!("rename `{old}` to `{new}`"), "in"),
        }
    }

    /// The new form of one line; `None` if it goes.
    fn applied_to(&self, text: &str) -> Option<String> {
        let is_directive = keyword_in(text).is_some();
        let without_sign = |item: &'_ str| item.trim_start_matches(['+', '-']).to_owned();
        let edited = match self {
            InputEdit::DropKey(key) if empty_key(text) == Some(key) => return None,
            InputEdit::DropOption(option) if is_directive => {
                // A word after it that is neither an option, a path nor an operator is its value.
                let value = r#"=(?:'[^']*'|"[^"]*"|[^\s'"|;<>\\])*|\s+\w[-\w.,]*"#;
                let word = format!(r"\s+--?NAME(?:{value})?(?<after>[\s|;<>\\]|$)");
                let word = pattern(&word, option.trim_start_matches('-'));
                word.replace_all(text, "$after").into_owned()
            }
            InputEdit::DropFeature(name) => {
                let stays = |item: &str| (without_sign(item) != *name).then(|| item.to_owned());
                edit_lists(text, &lists_of(NameKind::Feature), stays)
            }
            InputEdit::Rename(kind, old, new) => edit_lists(text, &lists_of(*kind), |item| {
                let is_old = without_sign(item) == *old;
                Some(if is_old {
                    item.replacen(old, new, 1)
                } else {
                    item.to_owned()
                })
            }),
            InputEdit::DropKey(_) | InputEdit::DropOption(_) => text.to_owned(),
        };
        let only_continues = edited != text && regex!(r"^\W*RUN:\s*\\$").is_match(&edited);
        (!only_continues).then_some(edited)
    }

    /// Adds this edit to the earlier ones, and returns the lines that it changes.
    pub fn apply(&self, test: &Test, lines: &mut NewLines) -> Vec<LineId> {
        let (InputEdit::DropOption(name)
        | InputEdit::DropFeature(name)
        | InputEdit::DropKey(name)
        | InputEdit::Rename(_, name, _)) = self;
        let places = memchr::memmem::find_iter(test.source.bytes, name.trim_start_matches('-'));
        let mut changed = Vec::new();
        for line in test.source.lines_at(places) {
            let original = test.source.text(line);
            // Checks and prose may speak of the name, but llc does not read them.
            if comment_text(original).is_some() && keyword_in(original).is_none() {
                continue;
            }
            let Some(text) = lines.get(&line).map_or(Some(original), Option::as_deref) else {
                continue;
            };
            let new = self.applied_to(text);
            if new.as_deref() != Some(text) {
                lines.insert(line, new);
                changed.push(line);
            }
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_goes_with_its_value_and_nothing_else() {
        let drop = InputEdit::DropOption("-old".to_owned());
        for (before, after) in [
            ("llc -old < %s", "llc < %s"),
            ("llc --old=a,b -older %s", "llc -older %s"),
            ("llc -old 3 -O1", "llc -O1"),
            ("llc -old %s -o -", "llc %s -o -"),
            ("llc -old='a b'| FileCheck", "llc| FileCheck"),
        ] {
            let edited = drop.applied_to(&format!("; RUN: {before}"));
            assert_eq!(edited, Some(format!("; RUN: {after}")));
        }
        assert_eq!(drop.applied_to("; RUN:   -old \\"), None);
    }

    #[test]
    fn a_feature_is_edited_as_one_item_of_its_list() {
        let drop = InputEdit::DropFeature("f".to_owned());
        let rename = InputEdit::Rename(NameKind::Feature, "f".to_owned(), "F".to_owned());
        for (edit, before, after) in [
            (&drop, "llc -mattr=+f,+fp -O1", "llc -mattr=+fp -O1"),
            (&drop, "llc -mattr='-f' -O1", "llc -O1"),
            (
                &drop,
                r#"{ "target-features"="+f" }"#,
                r#"{ "target-features"="" }"#,
            ),
            (
                &rename,
                "llc -mattr +fp,-f -mcpu=f",
                "llc -mattr +fp,-F -mcpu=f",
            ),
        ] {
            assert_eq!(edit.applied_to(before).as_deref(), Some(after));
        }
    }

    #[test]
    fn a_name_is_respelled_only_if_just_one_fits() {
        let known = ["zbb", "a-b", "ab", "machine-cp"].map(str::to_owned);
        assert_eq!(only_respelling("experimental-Zbb", &known), Some("zbb"));
        assert_eq!(only_respelling("machinecp", &known), Some("machine-cp"));
        assert_eq!(only_respelling("A_B", &known), None);
        assert_eq!(only_respelling("zbc", &known), None);
    }
}
