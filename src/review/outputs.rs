//! Compares what two compilers print for one RUN line, function by function.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;

use super::listing::Dialect;
use super::metrics::{self, Figures};
use super::{BlockChange, Detail};
use crate::config::Config;
use crate::plan::planner::ManagedRun;
use crate::scrubber::{BodyLine, Emitted, Functions, line};
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::outline::Function;

/// One function as one compiler printed it.
#[derive(Clone, Eq)]
struct FunctionCode {
    /// Unscrubbed, and only for showing: two versions are equal if the rest is.
    printed: String,
    checks: Vec<BodyLine>,
    /// What the output says of it outside its body, such as AMDGPU's occupancy.
    stated: Figures,
}

impl PartialEq for FunctionCode {
    fn eq(&self, other: &Self) -> bool {
        self.checks == other.checks && self.stated == other.stated
    }
}

impl Hash for FunctionCode {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.checks.hash(hasher);
    }
}

/// A function that the two compilers print differently. Either may lack it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Differing {
    pub function: String,
    old: Option<FunctionCode>,
    new: Option<FunctionCode>,
}

/// The whole body, with nothing loosened for the sake of other RUN lines.
fn exact_checks(emitted: Emitted, output: &str) -> Vec<BodyLine> {
    if emitted.is_cut_short {
        let check = |text| BodyLine::new(Directive::Next, line::squeeze(text));
        return output[emitted.place.body].lines().map(check).collect();
    }
    let mut checks = emitted.body.checks;
    for (index, text) in emitted.exact {
        checks[index].text = text;
    }
    checks
}

/// One compiler's functions, by name and in order.
pub struct Compiled(IndexMap<String, FunctionCode>);

impl Compiled {
    pub fn new(output: &str, functions: Functions, run: &ManagedRun, config: &Config) -> Self {
        let triple = run.triple.as_deref().unwrap_or_default();
        let rules = config.catalog().metrics(triple, run.style.name());
        let mut starts: Vec<usize> = functions.values().map(|it| it.place.start).collect();
        starts.sort_unstable();
        let version = |(name, emitted): (String, Emitted)| {
            // Comments on a function follow its end, so its text reaches to the next one.
            let start = emitted.place.start;
            let next = starts.get(starts.partition_point(|&other| other <= start));
            let text = &output[start..next.copied().unwrap_or(output.len())];
            let stated = metrics::stated(text, &rules);
            let printed = format!(
                "{}\n",
                output[emitted.place.body.clone()].trim_matches('\n')
            );
            let checks = exact_checks(emitted, output);
            (
                name,
                FunctionCode {
                    printed,
                    checks,
                    stated,
                },
            )
        };
        Compiled(functions.into_iter().map(version).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// In the order of the new output, and then those that only the old one has.
pub fn differing(old: Compiled, new: Compiled) -> Vec<Differing> {
    let mut unpaired: IndexMap<String, Option<FunctionCode>> = old
        .0
        .into_iter()
        .map(|(name, it)| (name, Some(it)))
        .collect();
    let mut pairs = Vec::new();
    for (function, version) in new.0 {
        let old = unpaired.get_mut(&function).and_then(Option::take);
        pairs.push((function, old, Some(version)));
    }
    pairs.extend(unpaired.into_iter().map(|(name, old)| (name, old, None)));
    pairs
        .into_iter()
        .filter(|(_, old, new)| old != new)
        .map(|(function, old, new)| Differing { function, old, new })
        .collect()
}

fn check_lines(version: &FunctionCode) -> Vec<CheckLine<'_>> {
    let lines = version.checks.iter().map(|check| CheckLine {
        prefix: "",
        directive: check.directive,
        is_literal: false,
        pattern: &check.text,
        column: 0,
    });
    lines.collect()
}

/// Where a differing function belongs in its test.
pub struct TestPlace<'a> {
    pub run: &'a ManagedRun,
    pub function: Option<&'a Function>,
    pub prefix: String,
    /// Counted from 1.
    pub line: usize,
}

impl Differing {
    pub fn is_in_both(&self) -> bool {
        self.old.is_some() && self.new.is_some()
    }

    /// As the old and the new llc print it. It is empty for one that lacks the function.
    pub fn code(&self) -> [&str; 2] {
        [&self.old, &self.new].map(|version| version.as_ref().map_or("", |it| &it.printed))
    }

    pub fn describe(&self, origin: TestPlace, config: &Config, detail: Detail) -> BlockChange {
        let dialect = Dialect::new(Some(origin.run), origin.function, false, config);
        let versions = [self.old.as_ref(), self.new.as_ref()];
        let checks = versions.map(|version| version.map(check_lines));
        let both = self.old.as_ref().zip(self.new.as_ref());
        let stated = both.map(|(old, new)| [old.stated.clone(), new.stated.clone()]);
        BlockChange {
            function: self.function.clone(),
            prefix: origin.prefix,
            line: origin.line,
            old_line: origin.line,
            ..BlockChange::between(
                checks.each_ref().map(Option::as_deref),
                stated,
                &dialect,
                detail,
            )
        }
    }
}
