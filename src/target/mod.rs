//! A target as data: how its comments start, what bounds a body, and how lines are scrubbed.

mod att;
pub mod registers;
pub mod release;

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use registers::RegisterModel;

/// A regex that is compiled on first use, since a run needs few of the targets.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct LazyRegex<const ANCHORED: bool> {
    text: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

/// Searched anywhere in a line.
pub type Search = LazyRegex<false>;
/// Matched at a line's first character that is not blank.
pub type LineStart = LazyRegex<true>;

/// A pattern that does not compile, and why.
pub type Invalid = (String, String);

impl<const ANCHORED: bool> From<String> for LazyRegex<ANCHORED> {
    fn from(text: String) -> Self {
        LazyRegex {
            text,
            compiled: OnceLock::new(),
        }
    }
}

impl<const ANCHORED: bool> LazyRegex<ANCHORED> {
    fn compile(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| match ANCHORED {
            true => Regex::new(&format!(r"\A[ \t]*(?m:{})", self.text)),
            false => Regex::new(&self.text),
        })
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        let Err(error) = self.compile() else {
            return Ok(());
        };
        let error = error.to_string();
        let cause = error
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Err((
            self.text.clone(),
            format!("`{}` is not a valid regex: {cause}", self.text),
        ))
    }

    pub fn regex(&self) -> &Regex {
        self.compile().as_ref().expect("validated with its catalog")
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_match(text)
    }
}

pub fn matches<const ANCHORED: bool>(pattern: &Option<LazyRegex<ANCHORED>>, text: &str) -> bool {
    pattern
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(text))
}

/// An option that can turn a step off.
#[derive(Clone, Copy, Deserialize)]
pub enum Switch {
    #[serde(rename = "no_x86_scrub_sp")]
    KeepStackOffsets,
    #[serde(rename = "no_x86_scrub_rip")]
    KeepRipSymbols,
    #[serde(rename = "no_x86_scrub_mem_shuffle")]
    KeepMemoryShuffles,
    #[serde(rename = "literal-spills")]
    KeepSpillOffsets,
    #[serde(rename = "scrub-labels")]
    CaptureLabels,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub option: Switch,
    /// Limits the exception to these lines.
    pub lines: Option<Search>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScrubStep {
    /// Text that every match holds. It saves running the regex on most lines.
    #[serde(default)]
    needle: String,
    find: Search,
    replace: String,
    pub except: Option<Exception>,
}

impl ScrubStep {
    /// The line after this step, if that differs.
    pub fn apply(&self, line: &str) -> Option<String> {
        if !line.contains(&self.needle) {
            return None;
        }
        match self.find.regex().replace_all(line, &self.replace) {
            std::borrow::Cow::Owned(replaced) => Some(replaced),
            std::borrow::Cow::Borrowed(_) => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Target {
    /// As in lit's `NAME-registered-target`.
    pub name: String,
    triples: Vec<String>,
    #[serde(default)]
    mach_o: bool,
    pub comment: Option<String>,
    pub header: Option<LineStart>,
    pub start_at: Option<LineStart>,
    pub start_after: Option<LineStart>,
    pub skip: Option<LineStart>,
    #[serde(default = "function_end_label")]
    pub end_before: LineStart,
    pub end_after: Option<LineStart>,
    pub trim_end: Option<LineStart>,
    pub drop_first: Option<LineStart>,
    #[serde(default)]
    pub steps: Vec<ScrubStep>,
    /// Applied only where it lets RUN lines share a block.
    pub alike: Option<ScrubStep>,
}

fn function_end_label() -> LineStart {
    r"\.Lfunc_end[0-9]+:".to_owned().into()
}

impl Target {
    /// Whether this is the entry for triples that no other one fits.
    pub fn is_fallback(&self) -> bool {
        self.triples.iter().any(String::is_empty)
    }

    fn validate(&self) -> Result<(), Invalid> {
        let bounds = [&self.header, &self.start_at, &self.start_after, &self.skip];
        let bounds = bounds
            .into_iter()
            .chain([&self.end_after, &self.trim_end, &self.drop_first])
            .flatten();
        bounds
            .chain([&self.end_before])
            .try_for_each(LineStart::validate)?;
        for step in self.steps.iter().chain(&self.alike) {
            step.find.validate()?;
            step.except
                .iter()
                .flat_map(|except| &except.lines)
                .try_for_each(Search::validate)?;
        }
        match &self.header {
            Some(header)
                if !header
                    .regex()
                    .capture_names()
                    .any(|name| name == Some("symbol")) =>
            {
                Err((
                    header.text.clone(),
                    "`header` needs a group `(?<symbol>...)`".to_owned(),
                ))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Deserialize)]
struct BuiltIn {
    target: Vec<Target>,
    registers: Vec<RegisterModel>,
}

static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| {
    toml::from_str(include_str!("targets.toml")).expect("the built-in targets are valid")
});

/// What a config file adds. Lookups fall back on the built-in targets.
#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    pub aliases: &'a BTreeMap<String, String>,
    pub targets: &'a [Target],
    pub registers: &'a [RegisterModel],
}

fn fits(starts: &[String], triple: &str) -> bool {
    starts.iter().any(|start| triple.starts_with(start))
}

impl<'a> Catalog<'a> {
    pub fn validate(&self) -> Result<(), Invalid> {
        self.targets.iter().try_for_each(Target::validate)?;
        self.registers.iter().try_for_each(RegisterModel::validate)
    }

    fn resolve<'t>(&self, triple: &'t str) -> &'t str
    where
        'a: 't,
    {
        // In reverse order, an alias comes before those that are a prefix of it.
        self.aliases
            .iter()
            .rev()
            .find(|(alias, _)| triple.starts_with(*alias))
            .map_or(triple, |(_, known)| known)
    }

    pub fn target(&self, triple: &str, is_mach_o: bool) -> &'a Target {
        let triple = self.resolve(triple);
        let mut targets = self.targets.iter().chain(&BUILT_IN.target);
        let found =
            targets.find(|target| fits(&target.triples, triple) && (is_mach_o || !target.mach_o));
        found.expect("the last built-in target fits every triple")
    }

    /// The model with which `--scrub-registers` writes checks for this triple.
    pub fn registers(&self, triple: &str) -> Option<&'a RegisterModel> {
        self.models(triple).find(|model| !model.review_only)
    }

    /// The model with which a review compares code: that of `registers`, or else one that is
    /// good for review only.
    pub fn review_registers(&self, triple: &str) -> Option<&'a RegisterModel> {
        self.registers(triple)
            .or_else(|| self.models(triple).next())
    }

    /// Every register model that fits the triple, the config file's first.
    fn models<'s>(
        &'s self,
        triple: &'s str,
    ) -> impl Iterator<Item = &'a RegisterModel> + use<'a, 's> {
        let triple = self.resolve(triple);
        let models = self.registers.iter().chain(&BUILT_IN.registers);
        models.filter(move |model| fits(&model.triples, triple))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_pattern_compiles() {
        let catalog = Catalog {
            aliases: &BTreeMap::new(),
            targets: &BUILT_IN.target,
            registers: &BUILT_IN.registers,
        };
        assert_eq!(catalog.validate(), Ok(()));
    }
}
