//! What a lit suite's config says about one folder. The driver gets it from the real lit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use regex::regex;
use serde::Deserialize;

use super::tokens::{Token, TokenKind};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::{limits, python_regex};

/// What came of asking lit about a folder.
#[derive(Clone, Default)]
pub enum Answer {
    #[default]
    NotAsked,
    /// No config file stands in the folder or above it.
    NoSuite,
    /// There is no lit, or it cannot load the config. The text says why.
    Unusable(String),
    Suite(Arc<Suite>),
}

impl Answer {
    pub fn suite(&self) -> Option<&Suite> {
        match self {
            Answer::Suite(suite) => Some(suite),
            _ => None,
        }
    }
}

/// The values of `config` after lit has run every config file that applies to a folder.
#[derive(Deserialize)]
pub struct Suite {
    /// The folder at the top of its tests.
    pub root: PathBuf,
    /// In the order in which lit applies them.
    pub substitutions: Vec<Substitution>,
    /// How many more times lit goes through them while the line still changes.
    pub recursion_limit: usize,
    /// The paths that the substitutions give to the suite's own tools, with those tools' names.
    pub tools: BTreeMap<String, String>,
    pub features: BTreeSet<String>,
    pub suffixes: Vec<String>,
    pub excludes: BTreeSet<String>,
    /// Whether lit runs no test in this folder.
    pub unsupported: bool,
    /// Whether RUN lines go to bash, and not to lit's internal shell.
    pub external_shell: bool,
    /// Whether lit does nothing to a test but expand its RUN lines once and run them.
    pub runs_tests_plainly: bool,
    /// All variables that a command gets. `None` is one that has the same value as for us.
    pub environment: BTreeMap<String, Option<String>>,
    /// Differs whenever any of the above does.
    #[serde(skip)]
    pub digest: String,
}

impl Suite {
    /// Whether we can expand a RUN line just as lit does.
    pub fn is_plain(&self) -> bool {
        self.runs_tests_plainly && self.substitutions.iter().all(|rule| rule.regex().is_some())
    }

    /// The substitutions that may start a tool which the test does not name, as `%llc_dwarf` does.
    /// LLVM's suite also has some hundred that only put a tool's path in place of its name.
    pub fn indirect_templates(&self) -> impl Iterator<Item = &str> {
        let is_indirect = |rule: &&Substitution| {
            rule.pattern.contains('%') || !self.tools.contains_key(&rule.template)
        };
        let indirect = self.substitutions.iter().filter(is_indirect);
        indirect.map(|rule| rule.template.as_str())
    }

    /// Whether lit takes this file, given by its absolute path, for a test.
    pub fn takes_for_test(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let below_root = path.strip_prefix(&self.root).unwrap_or(Path::new(&*name));
        let mut parts = below_root.iter().map(|part| part.to_string_lossy());
        let is_excluded = parts.any(|part| self.excludes.contains(&*part));
        !is_excluded && self.suffixes.iter().any(|suffix| name.ends_with(suffix))
    }

    /// Gives each command that is one of the suite's tools its plain name back.
    ///
    /// By that name it is recognised, and runs from the toolchain that the user chose.
    pub fn name_tools(&self, mut tokens: Vec<Token>) -> Vec<Token> {
        let mut expects_program = true;
        for token in &mut tokens {
            match &mut token.kind {
                TokenKind::Separator(_) => expects_program = true,
                TokenKind::Word(word) if expects_program => {
                    if let Some(name) = self.tools.get(&word.text) {
                        word.text.clone_from(name);
                    }
                    // `not` and `env`, with their own arguments, stand before the program.
                    expects_program = regex!(r"^(?:not$|env$|!$|-|\w+=)").is_match(&word.text);
                }
                TokenKind::Word(_) | TokenKind::Redirection(_) => {}
            }
        }
        tokens
    }
}

/// One entry of `config.substitutions`.
#[derive(Deserialize)]
pub struct Substitution {
    /// A Python regex.
    pub pattern: String,
    /// With `${1}` for a group and `$$` for a dollar sign.
    pub template: String,
    #[serde(skip)]
    compiled: OnceLock<Option<fancy_regex::Regex>>,
}

impl Substitution {
    /// `None` for a pattern that only Python can read. What it would replace then stays unknown.
    fn regex(&self) -> Option<&fancy_regex::Regex> {
        let compile = || python_regex::compile(&self.pattern).ok();
        self.compiled.get_or_init(compile).as_ref()
    }

    /// Whether the pattern matches all of this name.
    pub fn defines(&self, name: &str) -> bool {
        let found = self.regex().and_then(|regex| regex.find(name).ok()?);
        found.is_some_and(|found| found.as_str() == name)
    }

    /// The text with every match replaced by the template, which may be another than its own.
    pub fn apply(&self, text: &str, template: &str) -> Result<String> {
        let Some(regex) = self.regex() else {
            return Ok(text.to_owned());
        };
        let mut replaced = String::new();
        let mut copied_to = 0;
        for groups in regex.captures_iter(text) {
            let groups = groups.map_err(|error| self.failure(&error.to_string()))?;
            let Some(found) = groups.get(0) else { continue };
            replaced.push_str(&text[copied_to..found.start()]);
            groups.expand(template, &mut replaced);
            copied_to = found.end();
            if replaced.len() > limits::RUN_LINE_BYTES {
                let limit = limits::RUN_LINE_BYTES / limits::MIB;
                return Err(
                    self.failure(&format!("the line is longer than the limit of {limit} MiB"))
                );
            }
        }
        Ok(replaced + &text[copied_to..])
    }

    fn failure(&self, cause: &str) -> Diagnostic {
        let pattern = &self.pattern;
        Diagnostic::error(format!(
            "cannot apply lit's substitution `{pattern}`: {cause}"
        ))
        .help("shorten the line, or correct the substitution in lit's config")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(pattern: &str, text: &str) -> String {
        let rule = Substitution {
            pattern: pattern.to_owned(),
            template: String::new(),
            compiled: OnceLock::new(),
        };
        rule.apply(text, "X").unwrap()
    }

    #[test]
    fn patterns_mean_what_they_mean_in_python() {
        assert_eq!(replaced("%{a-b}", "%{a-b} c"), "X c");
        assert_eq!(replaced("a{2}", "aaa"), "Xa");
        assert_eq!(
            replaced(r"(?<!\<)\bllc\b(?!-)", "llc <llc llc-1"),
            "X <llc llc-1"
        );
    }
}
