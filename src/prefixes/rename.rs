//! `--rename-prefix`: gives prefixes other names, on the RUN lines and in all their checks.

use std::collections::HashSet;
use std::str::FromStr;

use regex::bytes::{Captures, regex};

use super::names;
use super::run_line::{self, PrefixOptions};
use crate::lit::directives;
use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::check_line::CheckLine;
use crate::testfile::edit::Edit;

/// One `OLD=NEW`.
#[derive(Clone, Debug)]
pub struct Rename {
    pub old: String,
    pub new: String,
}

impl FromStr for Rename {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let names = text.split_once('=').filter(|(old, _)| !old.is_empty());
        let (old, new) = names.ok_or("expected OLD=NEW, such as COMMON=GFX9")?;
        if !names::is_valid(new) {
            return Err(format!(
                "`{new}` cannot be a prefix: use a letter and then letters, digits, `-` and `_`, \
                 and no word of FileCheck's or lit's, such as NEXT or RUN"
            ));
        }
        Ok(Rename {
            old: old.to_owned(),
            new: new.to_owned(),
        })
    }
}

/// Whether a FileCheck of the test lists this prefix, or one that `%if` hides may.
pub fn is_listed(test: &Test, prefix: &str) -> bool {
    test.script.hidden_words.contains(prefix)
        || test.plan.file_checks().any(|check| check.lists(prefix))
}

/// Renames that happen at once, so that two prefixes can swap their names.
pub struct Renames<'a>(pub Vec<&'a Rename>);

impl Renames<'_> {
    fn new_name(&self, prefix: &str) -> Option<&str> {
        let rename = self.0.iter().find(|rename| rename.old == prefix)?;
        Some(&rename.new)
    }

    fn renamed_list(&self, file_check: &FileCheck) -> Vec<String> {
        let renamed = |prefix: &String| self.new_name(prefix).unwrap_or(prefix).to_owned();
        file_check.prefixes.iter().map(renamed).collect()
    }

    fn ensure_names_are_free(&self, test: &Test) -> Result<()> {
        let (mut olds, mut news) = (HashSet::new(), HashSet::new());
        for Rename { old, new } in &self.0 {
            let refusal = |cause: &str| {
                Diagnostic::error(format!("cannot rename {old} to {new}: {cause}"))
                    .help("choose another name")
            };
            if !olds.insert(old) || !news.insert(new) {
                return Err(refusal("another --rename-prefix has one of these names"));
            }
            if self.new_name(new).is_some() {
                continue;
            }
            if is_listed(test, new) {
                let user = test.plan.file_checks().find(|check| check.lists(new));
                let line = user.map(|check| check.line.number());
                return Err(Diagnostic {
                    line,
                    ..refusal(&format!("the test already uses {new}"))
                });
            }
            let mut lines = test.source.all().iter();
            let has_check =
                |line: &_| CheckLine::find(test.source.text(*line), |word| word == new).is_some();
            if let Some(line) = lines.find(has_check) {
                return Err(refusal(&format!(
                    "FileCheck would read this line as a check of {new}"
                ))
                .at(line));
            }
        }
        Ok(())
    }

    /// A RUN line or a definition, with new names in each `--check-prefixes=A,B`.
    fn renamed_in_options(&self, line: &[u8]) -> Vec<u8> {
        let in_list = |name: &Captures| {
            let new = str::from_utf8(&name[0])
                .ok()
                .and_then(|old| self.new_name(old));
            new.map_or(&name[0], str::as_bytes).to_vec()
        };
        let in_option = |option: &Captures| {
            [
                &option[1],
                &regex!(r"[^,]+").replace_all(&option[2], in_list),
            ]
            .concat()
        };
        let option = regex!(r#"(-check-prefix(?:es)?(?:=|[ \t]+)["']?)([-\w,]+)"#);
        option.replace_all(line, in_option).into_owned()
    }

    /// Spells out the prefix of each FileCheck that relies on the default, if that is renamed.
    fn name_default_prefix(&self, test: &Test, edit: &mut Edit) {
        let mut lists = Vec::new();
        for file_check in test.plan.file_checks() {
            let names_none = file_check
                .command
                .value(&["check-prefix", "check-prefixes"])
                .is_none();
            if names_none
                && self.new_name("CHECK").is_some()
                && let Some(options) = PrefixOptions::of(test, file_check)
            {
                lists.push((options, self.renamed_list(file_check)));
            }
        }
        run_line::rewrite(
            test,
            lists.iter().map(|(options, list)| (options, &list[..])),
            edit,
        );
    }

    /// The test's text with the new names.
    pub fn apply(&self, test: &Test) -> Result<Vec<u8>> {
        self.ensure_names_are_free(test)?;
        for file_check in test.plan.file_checks() {
            if file_check.check_file.is_none()
                && self.renamed_list(file_check) != file_check.prefixes
            {
                let cause =
                    "cannot rename a prefix of this RUN line: its checks are in another file";
                return Err(Diagnostic::error(cause)
                    .at(file_check.line)
                    .help("rename it by hand in both files"));
            }
        }
        let source = &test.source;
        let listed: HashSet<&str> = test.all_prefixes().collect();
        let is_prefix = |word: &str| listed.contains(word) || self.new_name(word).is_some();
        let mut edit = Edit::new(source);

        self.name_default_prefix(test, &mut edit);
        for line in source.all() {
            let (text, raw) = (source.text(line), source.raw(line));
            if let Some(check) = CheckLine::find(text, is_prefix) {
                if let Some(new) = self.new_name(check.prefix) {
                    let (before, after) = raw.split_at(source.raw_offset(line, check.column));
                    edit.replace(
                        line,
                        [before, new.as_bytes(), &after[check.prefix.len()..]].concat(),
                    );
                }
            } else if directives::keyword_in(text).is_some() && edit.line(source, line) == raw {
                edit.replace(line, self.renamed_in_options(raw));
            }
        }
        Ok(edit.apply(source))
    }

    /// Refuses a new text in which a FileCheck has not followed, since its line hides the prefix.
    pub fn ensure_complete(&self, old: &Test, new: &Test) -> Result<()> {
        let help = "spell its --check-prefixes out on the line itself, or rename by hand";
        for file_check in old.plan.file_checks() {
            let now = new
                .plan
                .file_checks()
                .find(|other| other.position == file_check.position);
            if now.is_none_or(|now| now.prefixes != self.renamed_list(file_check)) {
                let cause = "cannot rename a prefix that this RUN line does not spell out";
                return Err(Diagnostic::error(cause).at(file_check.line).help(help));
            }
        }
        let is_reused = |name: &str| self.0.iter().any(|rename| rename.new == name);
        for Rename { old, .. } in &self.0 {
            if new.script.hidden_words.contains(old) && !is_reused(old) {
                let cause = format!("cannot rename {old}, which a FileCheck under `%if` may use");
                return Err(Diagnostic::error(cause).help(help));
            }
        }
        Ok(())
    }
}
