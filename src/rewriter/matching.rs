//! The FileCheck flags that change what a pattern must look like.

use std::borrow::Cow;

use index_vec::IndexVec;
use regex::regex;

use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::support::ids::RunId;
use crate::testfile::segments::map_literals;

const ANY_BLANKS: &str = "{{[[:blank:]]*}}";

#[derive(Clone, Copy, Default)]
pub struct Matching {
    /// `--match-full-lines`: a pattern has to cover its whole line.
    pub full_lines: bool,
    /// `--strict-whitespace`: a space no longer matches a tab, or two spaces.
    pub strict_whitespace: bool,
}

pub type Matchings = IndexVec<RunId, Matching>;

/// Replaces each run of blanks with a regex for any such run.
fn loosen_blanks(literal: &str) -> String {
    // A brace directly before `{{` would be read as part of it, so it moves inside.
    let as_regex =
        |found: &regex::Captures| ["{{", &regex::escape(&found[1]), "[[:blank:]]+}}"].concat();
    regex!(r"(\{?)[ \t]+")
        .replace_all(literal, as_regex)
        .into_owned()
}

impl Matching {
    pub fn of_runs(test: &Test) -> Matchings {
        let runs = test.plan.runs.iter();
        runs.map(|run| Matching::of(&run.file_check)).collect()
    }

    /// Whether a plain block may fail because of these flags.
    pub fn is_demanding(self) -> bool {
        self.full_lines || self.strict_whitespace
    }

    fn of(file_check: &FileCheck) -> Self {
        Matching {
            full_lines: file_check.has_flag("match-full-lines"),
            strict_whitespace: file_check.has_flag("strict-whitespace"),
        }
    }

    /// What a block needs if two FileChecks read it.
    pub fn and(self, other: Matching) -> Matching {
        Matching {
            full_lines: self.full_lines || other.full_lines,
            strict_whitespace: self.strict_whitespace || other.strict_whitespace,
        }
    }

    /// Makes a check, whose blanks are squeezed, hold whatever blanks the output has.
    pub fn adapt(self, text: &str) -> Cow<'_, str> {
        if !self.strict_whitespace {
            return Cow::Borrowed(text);
        }
        let pattern = text.trim_ascii_start();
        if pattern.is_empty() {
            return Cow::Borrowed(text);
        }
        let loose = map_literals(pattern, loosen_blanks);
        if self.full_lines {
            // With both flags, FileCheck takes even the padding for part of the pattern.
            let whole_line = [ANY_BLANKS, &loose, ANY_BLANKS].concat();
            return Cow::Owned(whole_line.replace("{{{", r"{{\{}}{{"));
        }
        let padding = &text[..text.len() - pattern.len()];
        Cow::Owned(format!("{padding}{loose}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strict_whitespace_loosens_only_literal_blanks() {
        let matching = Matching {
            full_lines: false,
            strict_whitespace: true,
        };
        let adapted = matching.adapt("  ld { {{a b}}");
        assert_eq!(adapted, r"  ld{{[[:blank:]]+}}{{\{[[:blank:]]+}}{{a b}}");
    }
}
