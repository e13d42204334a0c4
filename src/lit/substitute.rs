//! Expands `%if`, `DEFINE`d names and our config file's, then the suite's, then lit's own.
//!
//! Paths become private-use characters, which the driver fills in after the line has been split
//! into words. That way no path is ever read as shell syntax.

use std::collections::{BTreeMap, HashSet};

use super::condition::Features;
use super::suite::Suite;
use super::{built_in, plain};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::limits;
use regex::regex;

/// `%s`
pub const TEST: &str = "\u{f0000}";
/// `%S`
pub const TEST_DIR: &str = "\u{f0001}";
/// `%basename_t`
pub const TEST_NAME: &str = "\u{f0002}";
/// The folder of `%t`.
pub const SCRATCH: &str = "\u{f0003}";
/// `%t`
pub const TEMP: &str = "\u{f0003}/\u{f0002}.tmp";

/// `%{s:stem}`, until the line has been split into words.
pub const TEST_STEM: &str = "\u{f0010}";
/// `%%`, while the suite's patterns must not see it.
const PERCENT: &str = "\u{f0011}";

/// Puts lit's spelling back, for messages.
pub fn display(word: &str) -> String {
    [
        (TEMP, "%t"),
        (TEST, "%s"),
        (TEST_DIR, "%S"),
        (TEST_NAME, "%basename_t"),
        (SCRATCH, "%T"),
    ]
    .iter()
    .fold(word.to_owned(), |word, (placeholder, spelling)| {
        word.replace(placeholder, spelling)
    })
}

#[derive(Default)]
pub struct Expanded {
    pub text: String,
    /// The conditions on unknown features that hid a FileCheck.
    pub hidden_by: Vec<String>,
    /// Every branch not taken that holds a FileCheck.
    pub hidden_branches: Vec<String>,
    /// The first condition that does not hold, and whose own branch has a FileCheck.
    pub gate: Option<String>,
    /// The `%name`s that nothing defines. They are still in the text.
    pub unknown: Vec<String>,
    /// Whether lit's own substitutions in it are only the common ones.
    pub is_plain: bool,
}

pub struct Substitutions<'a> {
    configured: &'a BTreeMap<String, String>,
    defined: BTreeMap<String, String>,
    suite: Option<&'a Suite>,
    temporary_names: HashSet<String>,
}

/// The state of expanding one RUN line.
struct Expansion<'a> {
    table: &'a Substitutions<'a>,
    features: &'a Features,
    /// Whether every `%if` takes its first branch, as in LLVM 24's scripts.
    updates_inactive_if_lines: bool,
    result: Expanded,
    /// Bytes read so far. Counting output would miss definitions that expand to nothing.
    work: usize,
    is_first_pass: bool,
}

fn malformed(cause: impl Into<String>) -> Diagnostic {
    Diagnostic::error(cause).help("correct the line; lit cannot run it either")
}

impl<'a> Substitutions<'a> {
    /// `script` is the text of all the test's directives.
    pub fn new(
        configured: &'a BTreeMap<String, String>,
        suite: Option<&'a Suite>,
        script: &str,
    ) -> Self {
        Substitutions {
            configured,
            defined: BTreeMap::new(),
            suite,
            temporary_names: built_in::temporary_names(script),
        }
    }

    /// Applies the text of a `DEFINE:` (`is_new`) or `REDEFINE:`.
    pub fn define(&mut self, text: &str, is_new: bool) -> Result<()> {
        let found = regex!(r"^\s*(%\{[_a-zA-Z][-_:0-9a-zA-Z]*\})\s*=\s*(.*)$").captures(text);
        let found =
            found.ok_or_else(|| malformed("a definition has the form `%{name} = value`"))?;
        // A REDEFINE of an unknown name is fine: a lit config that we cannot see may define it.
        match self
            .defined
            .insert(found[1].to_owned(), found[2].to_owned())
        {
            Some(_) if is_new => Err(malformed(format!(
                "`{}` is already defined; use REDEFINE:",
                &found[1]
            ))),
            _ => Ok(()),
        }
    }

    /// If `updates_inactive_if_lines`, every `%if` takes its first branch.
    pub fn expand(
        &self,
        text: &str,
        features: &Features,
        updates_inactive_if_lines: bool,
    ) -> Result<Expanded> {
        let result = Expanded::default();
        let mut expansion = Expansion {
            table: self,
            features,
            updates_inactive_if_lines,
            result,
            work: 0,
            is_first_pass: true,
        };
        let mut text = expansion.pass(text)?;
        let passes = self.suite.map_or(0, |suite| suite.recursion_limit);
        for _ in 0..passes.min(limits::NESTING) {
            // Only a `%` can start something new. Our wrapper of a command must not apply twice.
            if built_in::fill(&text, &self.temporary_names)
                .unknown
                .is_empty()
            {
                break;
            }
            expansion.is_first_pass = false;
            text = expansion.pass(&text)?;
        }
        let filled = built_in::fill(&text, &self.temporary_names);
        Ok(Expanded {
            text: filled.text.replace(PERCENT, "%"),
            unknown: filled.unknown,
            is_plain: plain::has_plain_substitutions(&text),
            ..expansion.result
        })
    }

    /// The name that `text` starts with, and its value.
    fn lookup<'t>(&self, text: &'t str) -> Option<(&'t str, &str)> {
        if self.configured.is_empty() && !text.starts_with('%') {
            return None;
        }
        let braced = regex!(r"^%\{[-_:0-9a-zA-Z]+\}")
            .find(text)
            .map(|name| name.as_str());
        let defined = braced.and_then(|name| Some((name, self.defined.get(name)?.as_str())));
        defined.or_else(|| {
            // In reverse order, a name comes before those that are a prefix of it.
            let (name, value) = self
                .configured
                .iter()
                .rev()
                .find(|(name, _)| text.starts_with(*name))?;
            Some((&text[..name.len()], value.as_str()))
        })
    }
}

/// Splits `A %} B` at the `%}` that closes an open `%{`.
fn split_branch(text: &str) -> Result<(&str, &str)> {
    let mut depth = 0;
    for token in regex!(r"%%|%if |%else|%\}").find_iter(text) {
        match token.as_str() {
            "%}" if depth == 0 => return Ok((&text[..token.start()], &text[token.end()..])),
            "%}" => depth -= 1,
            "%%" => {}
            _ => depth += 1,
        }
    }
    Err(malformed("`%}` is missing after `%if`"))
}

/// The depth inside the substitution `name`, unless that is past the limit.
fn deeper(depth: usize, name: &str) -> Result<usize> {
    if depth < limits::NESTING {
        return Ok(depth + 1);
    }
    let limit = limits::NESTING;
    let cause = format!(
        "`{name}` refers to itself, or substitutions nest deeper than the limit of {limit}"
    );
    Err(Diagnostic::error(cause).help("correct the DEFINE: line"))
}

impl Expansion<'_> {
    /// Goes once through everything but lit's own substitutions.
    fn pass(&mut self, text: &str) -> Result<String> {
        let mut expanded = self.expand_alone(text)?;
        let table = self.table;
        let Some(suite) = table.suite else {
            return Ok(expanded);
        };
        for rule in &suite.substitutions {
            // What the test or our config file says about a name wins over the suite's value.
            let redefined = table.defined.get(&rule.pattern);
            let configured = table.configured.iter().find(|(name, _)| rule.defines(name));
            let template = match (redefined, configured) {
                (None, Some((name, _))) if !name.starts_with('%') => continue,
                (Some(value), _) | (None, Some((_, value))) => {
                    self.expand_alone(value)?.replace('$', "$$")
                }
                (None, None) => rule.template.clone(),
            };
            expanded = rule.apply(&expanded, &template)?.replace("%%", PERCENT);
        }
        Ok(expanded)
    }

    /// The text with `%if`, and the names of the test and of our config file, expanded.
    fn expand_alone(&mut self, text: &str) -> Result<String> {
        self.expand(text, 0)?;
        Ok(std::mem::take(&mut self.result.text))
    }

    fn expand(&mut self, mut text: &str, depth: usize) -> Result<()> {
        self.work += text.len() + 1;
        if self.work > limits::RUN_LINE_BYTES {
            let limit = limits::RUN_LINE_BYTES / limits::MIB;
            let cause = format!("the RUN line expands to more than the limit of {limit} MiB");
            return Err(Diagnostic::error(cause).help("shorten the line or its definitions"));
        }
        while let Some(first) = text.chars().next() {
            if let Some(rest) = text.strip_prefix("%if ") {
                text = self.conditional(rest, deeper(depth, "%if")?)?;
            } else if let Some(rest) = text.strip_prefix("%%") {
                self.result.text.push_str(PERCENT);
                text = rest;
            } else if (self.is_first_pass || first == '%')
                && let Some((name, value)) = self.table.lookup(text)
            {
                self.named(name, value, deeper(depth, name)?)?;
                text = &text[name.len()..];
            } else {
                self.result.text.push(first);
                text = &text[first.len_utf8()..];
            }
        }
        Ok(())
    }

    /// Expands the value of a defined or configured name.
    fn named(&mut self, name: &str, value: &str, depth: usize) -> Result<()> {
        // `FileCheck = "FileCheck --flag"` wraps a command and is not a cycle.
        if !name.starts_with('%')
            && let Some(added) = value.strip_prefix(name)
        {
            self.result.text.push_str(name);
            return self.expand(added, depth);
        }
        self.expand(value, depth)
    }

    /// Expands `COND %{ A %} %else %{ B %}` and returns what follows it.
    fn conditional<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str> {
        let Some((condition, rest)) = text.split_once("%{") else {
            return Err(malformed("`%{` is missing after `%if`"));
        };
        let (if_true, mut rest) = split_branch(rest)?;
        let mut if_false = "";
        if let Some(after_else) = rest.trim_start().strip_prefix("%else") {
            let Some(branch) = after_else.trim_start().strip_prefix("%{") else {
                return Err(malformed("`%{` is missing after `%else`"));
            };
            (if_false, rest) = split_branch(branch)?;
        }
        let holds = self.updates_inactive_if_lines || self.features.evaluate(condition)?;
        if !holds && if_true.contains("FileCheck") {
            self.result.gate.get_or_insert(condition.trim().to_owned());
        }
        let (taken, hidden) = if holds {
            (if_true, if_false)
        } else {
            (if_false, if_true)
        };
        let is_guess = self.table.suite.is_none() && !self.features.settles(condition);
        if hidden.contains("FileCheck") {
            if is_guess {
                self.result.hidden_by.push(condition.trim().to_owned());
            }
            self.result.hidden_branches.push(hidden.to_owned());
        }
        self.expand(taken, depth)?;
        Ok(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(definitions: &[&str], text: &str) -> Result<String> {
        let configured = BTreeMap::new();
        let mut table = Substitutions::new(&configured, None, text);
        for definition in definitions {
            table.define(definition, true)?;
        }
        let features = Features(["asserts".to_owned()].into());
        Ok(table.expand(text, &features, false)?.text)
    }

    #[test]
    fn definitions_nest_and_paths_stay_placeholders() {
        let text = expand(&["%{a} = llc %{b}", "%{b} = < %s"], "%{a} 100%%").unwrap();
        assert_eq!(text, format!("llc < {TEST} 100%"));
    }

    #[test]
    fn a_condition_picks_one_branch() {
        let text = expand(&[], "%if asserts %{a%if x %{b%} %else %{c%}%} %else %{d%}");
        assert_eq!(text.unwrap(), "ac");
    }

    #[test]
    fn a_cycle_is_an_error() {
        let error = expand(&["%{a} = %{a}"], "%{a}").unwrap_err();
        assert!(error.message.contains("refers to itself"), "{error:?}");
    }
}
