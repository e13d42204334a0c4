//! One target's rules: how its comments start, what bounds a body, and how lines are scrubbed.
//!
//! The fields are the keys of a `[[target]]` table, which `docs/configuration.md` explains.

use std::borrow::Cow;

use serde::Deserialize;

use super::catalog;
use super::lazy_regex::{Anywhere, InvalidPattern, LineStart};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Target {
    /// As in lit's `NAME-registered-target`.
    pub name: String,
    /// What a review calls it, if it shares its `name` with a target whose code is unlike its own.
    pub review_name: Option<String>,
    /// How its triples start.
    pub(super) triples: Vec<String>,
    /// If given, a later part of the triple has to start with this, as `zos` does.
    system: Option<String>,
    /// Whether this entry is only for Mach-O output.
    #[serde(default)]
    pub(super) mach_o: bool,
    /// The comment marker. If absent, it is guessed from the output.
    pub comment: Option<String>,
    /// The line that opens a function, if that is no label. It captures `symbol`, and perhaps
    /// the `end` of the label.
    pub header: Option<LineStart>,
    /// See [`Target::has_op_names`].
    pub(super) op_names: Option<bool>,
    /// The first line of a body.
    pub start_at: Option<LineStart>,
    /// The line before the first.
    pub start_after: Option<LineStart>,
    /// Lines to leave out at the start.
    pub skip: Option<LineStart>,
    /// Whether the indentation below a skipped line is left out too.
    #[serde(default)]
    pub skip_indentation: bool,
    /// The line after the last. This pattern sees the next line too.
    #[serde(default = "function_end_label")]
    pub end_before: LineStart,
    /// The last line of a body.
    pub end_after: Option<LineStart>,
    /// Lines to leave out at the end.
    pub trim_end: Option<LineStart>,
    /// A first line to leave out, unless it is the only one.
    pub drop_first: Option<LineStart>,
    /// Applied to each line, in order.
    #[serde(default)]
    pub steps: Vec<ScrubStep>,
    /// Applied only where it lets RUN lines share a block.
    pub alike: Option<ScrubStep>,
}

fn function_end_label() -> LineStart {
    LineStart::built_in(r"\.Lfunc_end[0-9]+:")
}

impl Target {
    /// Whether this is the entry for triples that no other one fits.
    pub fn is_fallback(&self) -> bool {
        self.triples.iter().any(String::is_empty)
    }

    /// Whether the triple names the system that this entry is for, if it is for one.
    pub(super) fn fits_system(&self, triple: &str) -> bool {
        let Some(system) = &self.system else {
            return true;
        };
        let mut parts = triple.split('-').skip(1);
        parts.any(|part| part.starts_with(system))
    }

    /// Whether `OpName` lines name the functions, as in SPIR-V, rather than labels.
    /// An entry that does not say so follows the built-in one whose triples it takes over.
    pub fn has_op_names(&self) -> bool {
        self.op_names.unwrap_or_else(|| {
            let mut replaced = self
                .triples
                .iter()
                .map(|triple| catalog::built_in_target(triple));
            replaced.any(|built_in| built_in.op_names == Some(true))
        })
    }

    /// Fails if a pattern lacks a group that it needs.
    pub(super) fn validate(&self) -> Result<(), InvalidPattern> {
        if let Some(header) = &self.header {
            let mut groups = header.regex().capture_names();
            if !groups.any(|group| group == Some("symbol")) {
                return Err(header.invalid("`header` needs a group `(?<symbol>...)`".to_owned()));
            }
        }
        Ok(())
    }
}

/// One replacement in a line, such as `16(%rsp)` by `{{[0-9]+}}(%rsp)`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScrubStep {
    /// Text that every match holds. It saves running the regex on most lines.
    #[serde(default)]
    needle: String,
    find: Anywhere,
    replace: String,
    pub except: Option<Exception>,
}

impl ScrubStep {
    /// The line after this step, or `None` if the step finds nothing in it.
    pub fn apply(&self, line: &str) -> Option<String> {
        if !line.contains(&self.needle) {
            return None;
        }
        match self.find.regex().replace_all(line, &self.replace) {
            Cow::Owned(replaced) => Some(replaced),
            Cow::Borrowed(_) => None,
        }
    }
}

/// When a step does not apply.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub option: Switch,
    /// Limits the exception to these lines.
    pub lines: Option<Anywhere>,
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

#[cfg(test)]
mod tests {
    use super::*;

    fn has_op_names(keys: &str) -> bool {
        let target: Target = toml::from_str(&format!("name = 'toy'\n{keys}")).unwrap();
        target.has_op_names()
    }

    #[test]
    fn op_names_default_to_those_of_the_replaced_target() {
        assert!(has_op_names("triples = ['spirv64']"));
        assert!(!has_op_names("triples = ['spirv64']\nop-names = false"));
        assert!(!has_op_names("triples = ['toy']"));
        assert!(has_op_names("triples = ['toy']\nop-names = true"));
    }
}
