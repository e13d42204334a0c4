//! lit's RUN language: directives, substitutions, conditions and its small shell.

pub mod condition;
pub mod directives;
pub mod shell;
pub mod substitute;

use std::collections::HashSet;
use std::ops::RangeInclusive;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::source::Source;
use condition::Features;
use directives::Keyword;
use substitute::Substitutions;

pub struct RunLine {
    /// Line indices, continuations included.
    pub lines: RangeInclusive<usize>,
    /// As written, with continuations joined.
    pub written: String,
    /// Whether `RUN:` opens its comment, which is all that LLVM's scripts look for.
    pub opens_comment: bool,
    pub pipelines: Vec<shell::Pipeline>,
}

impl RunLine {
    pub fn number(&self) -> usize {
        self.lines.start() + 1
    }
}

#[derive(Default)]
pub struct Script {
    pub runs: Vec<RunLine>,
    pub expects_failure: bool,
    /// The `REQUIRES:` or `UNSUPPORTED:` condition that rules this llc out.
    pub ruled_out_by: Option<String>,
    /// The text of all RUN lines and definitions, with the branches that `%if` hides.
    pub all_text: String,
    /// The words of the FileChecks that `%if` hides, which include their prefixes.
    pub hidden_words: HashSet<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Script {
    pub fn parse(
        source: &Source,
        features: &Features,
        mut substitutions: Substitutions,
    ) -> Result<Self> {
        let mut script = Script::default();
        for directive in directives::scan(source)? {
            let line = directive.lines.start() + 1;
            script
                .add(directive, features, &mut substitutions)
                .map_err(|error| error.at(line))?;
        }
        Ok(script)
    }

    fn add(
        &mut self,
        directive: directives::Found,
        features: &Features,
        table: &mut Substitutions,
    ) -> Result<()> {
        let conditions = || {
            directive
                .text
                .split(',')
                .map(str::trim)
                .filter(|condition| !condition.is_empty())
        };
        // These three never stop an update, so one that lit would reject is simply not met.
        let holds =
            |condition: &&str| *condition == "*" || features.evaluate(condition).unwrap_or(false);
        match directive.keyword {
            Keyword::ExpectedFailure => self.expects_failure = true,
            Keyword::Requires => self.rule_out(
                "REQUIRES:",
                conditions().find(|condition| !holds(condition)),
            ),
            Keyword::Unsupported => self.rule_out("UNSUPPORTED:", conditions().find(holds)),
            Keyword::Define | Keyword::Redefine => {
                self.all_text.extend([&directive.text, "\n"]);
                table.define(&directive.text, directive.keyword == Keyword::Define)?;
            }
            Keyword::Run => {
                self.all_text.extend([&directive.text, "\n"]);
                let expanded = table.expand(&directive.text, features)?;
                self.warnings
                    .extend(expanded.hidden_by.iter().map(|condition| {
                        Diagnostic::warning(format!(
                            "`%if {condition}` hides a FileCheck, so its checks are not updated"
                        ))
                        .at(directive.lines.start() + 1)
                        .help("list the feature under `features` in .update-llc-checks.toml")
                    }));
                for branch in &expanded.hidden_branches {
                    self.hidden_words.extend(
                        branch
                            .split([' ', '\t', '=', ',', '"', '\''])
                            .map(str::to_owned),
                    );
                    self.hidden_words
                        .extend((!branch.contains("-check-prefix")).then(|| "CHECK".to_owned()));
                }
                let pipelines = shell::parse(&expanded.text)?;
                let directives::Found {
                    lines,
                    text: written,
                    opens_comment,
                    ..
                } = directive;
                self.runs.push(RunLine {
                    lines,
                    written,
                    opens_comment,
                    pipelines,
                });
            }
        }
        Ok(())
    }

    fn rule_out(&mut self, keyword: &str, condition: Option<&str>) {
        if let (None, Some(condition)) = (&self.ruled_out_by, condition) {
            self.ruled_out_by = Some(format!("{keyword} {condition}"));
        }
    }
}
