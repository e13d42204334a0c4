//! Expands `%if`, `DEFINE`d names, configured substitutions and lit's own.
//!
//! Paths become private-use characters, which the driver fills in after the line has been split
//! into words. That way no path is ever read as shell syntax.

use std::collections::BTreeMap;

use super::condition::Features;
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
}

pub struct Substitutions<'a> {
    configured: &'a BTreeMap<String, String>,
    defined: BTreeMap<String, String>,
}

/// The state of expanding one RUN line.
struct Expansion<'a> {
    table: &'a Substitutions<'a>,
    features: &'a Features,
    result: Expanded,
    /// Bytes read so far. Counting output would miss definitions that expand to nothing.
    work: usize,
}

fn malformed(cause: impl Into<String>) -> Diagnostic {
    Diagnostic::error(cause).help("correct the line; lit cannot run it either")
}

impl<'a> Substitutions<'a> {
    pub fn new(configured: &'a BTreeMap<String, String>) -> Self {
        Substitutions {
            configured,
            defined: BTreeMap::new(),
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

    pub fn expand(&self, text: &str, features: &Features) -> Result<Expanded> {
        let result = Expanded::default();
        let mut expansion = Expansion {
            table: self,
            features,
            result,
            work: 0,
        };
        expansion.expand(text, 0)?;
        Ok(expansion.result)
    }

    /// The name that `text` starts with, and its value.
    fn lookup<'t>(&self, text: &'t str) -> Option<(&'t str, &str)> {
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

/// The length and value of the substitution of lit's own that `text` starts with.
fn built_in(text: &str) -> Option<(usize, &'static str)> {
    let fixed = [
        ("%%", "%"),
        ("%{pathsep}", if cfg!(windows) { "';'" } else { ":" }),
        ("%{fs-sep}", "/"),
        ("%{fs-src-root}", "/"),
        ("%{fs-tmp-root}", "/"),
        ("%basename_t", TEST_NAME),
        ("%{s:basename}", TEST_NAME),
        ("%{t:stem}", TEST_NAME),
        ("%T", SCRATCH),
    ];
    if let Some((name, value)) = fixed.into_iter().find(|(name, _)| text.starts_with(name)) {
        return Some((name.len(), value));
    }
    let name = regex!(r"^%(?:/?[sSpt]|\{/?[sSpt]:(?:real|regex_replacement)\})")
        .find(text)?
        .as_str();
    let value = match name.trim_start_matches(['%', '{', '/']).as_bytes()[0] {
        b's' => TEST,
        b't' => TEMP,
        _ => TEST_DIR,
    };
    Some((name.len(), value))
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

impl Expansion<'_> {
    fn expand(&mut self, mut text: &str, depth: usize) -> Result<()> {
        self.work += text.len() + 1;
        if self.work > limits::RUN_LINE_BYTES {
            let error = Diagnostic::error(format!(
                "the RUN line expands to more than the limit of {} MiB",
                limits::RUN_LINE_BYTES / limits::MIB
            ));
            return Err(error.help("shorten the line or its definitions"));
        }
        while let Some(first) = text.chars().next() {
            let is_deeper = |name: &str| match depth < limits::NESTING {
                true => Ok(depth + 1),
                false => Err(Diagnostic::error(format!(
                    "`{name}` refers to itself, or substitutions nest deeper than the limit of {}",
                    limits::NESTING
                ))
                .help("correct the DEFINE: line")),
            };
            let named = (first == '%' || !self.table.configured.is_empty())
                .then(|| self.table.lookup(text));
            if let Some(rest) = text.strip_prefix("%if ") {
                text = self.conditional(rest, is_deeper("%if")?)?;
            } else if let Some((name, value)) = named.flatten() {
                // `FileCheck = "FileCheck --flag"` wraps a command and is not a cycle.
                let wrapped = value.strip_prefix(name).filter(|_| first != '%');
                self.result.text.push_str(wrapped.map_or("", |_| name));
                self.expand(wrapped.unwrap_or(value), is_deeper(name)?)?;
                text = &text[name.len()..];
            } else if let Some((length, value)) = (first == '%').then(|| built_in(text)).flatten() {
                self.result.text.push_str(value);
                text = &text[length..];
            } else {
                self.result.text.push(first);
                text = &text[first.len_utf8()..];
            }
        }
        Ok(())
    }

    /// Expands `COND %{ A %} %else %{ B %}` and returns what follows it.
    fn conditional<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str> {
        let (condition, rest) = text
            .split_once("%{")
            .ok_or_else(|| malformed("`%{` is missing after `%if`"))?;
        let (if_true, mut rest) = split_branch(rest)?;
        let mut if_false = "";
        if let Some(after) = rest.trim_start().strip_prefix("%else") {
            let after = after
                .trim_start()
                .strip_prefix("%{")
                .ok_or_else(|| malformed("`%{` is missing after `%else`"))?;
            (if_false, rest) = split_branch(after)?;
        }
        let (taken, hidden) = if self.features.evaluate(condition)? {
            (if_true, if_false)
        } else {
            (if_false, if_true)
        };
        let is_unknown = |name: &str| {
            !matches!(name, "asserts" | "true" | "false")
                && !name.ends_with("-registered-target")
                && !self.features.0.contains(name)
        };
        let guessed = regex!(r"[-+=._a-zA-Z0-9]+")
            .find_iter(condition)
            .any(|name| is_unknown(name.as_str()));
        if hidden.contains("FileCheck") {
            self.result
                .hidden_by
                .extend(guessed.then(|| condition.trim().to_owned()));
            self.result.hidden_branches.push(hidden.to_owned());
        }
        self.expand(taken, depth)?;
        Ok(rest)
    }
}
