//! lit's RUN language: directives, substitutions, conditions and its small shell.

pub mod condition;
pub mod directives;
pub mod shell;
pub mod substitute;
pub mod tokens;

use std::collections::HashSet;

use index_vec::IndexVec;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::{Lines, RunLineId};
use crate::testfile::source::Source;
use condition::Features;
use directives::{Entry, Keyword};
use substitute::Substitutions;

pub struct RunLine {
    /// Continuations included.
    pub lines: Lines,
    /// As written, with continuations joined.
    pub written: String,
    /// Whether `RUN:` opens its comment, which is all that LLVM's scripts look for.
    pub opens_comment: bool,
    pub pipelines: Vec<shell::Pipeline>,
    /// The `%if` condition that keeps lit from running this form of the line here.
    pub gate: Option<String>,
}

/// All that a test tells lit.
#[derive(Default)]
pub struct Script {
    pub run_lines: IndexVec<RunLineId, RunLine>,
    pub expects_failure: bool,
    /// The `REQUIRES:` or `UNSUPPORTED:` condition that rules this llc out.
    pub ruled_out_by: Option<String>,
    /// The text of all RUN lines and definitions, with the branches that `%if` hides.
    pub all_text: String,
    /// The words of the FileChecks that `%if` hides, which include their prefixes.
    pub hidden_words: HashSet<String>,
    pub warnings: Vec<Diagnostic>,
    /// Whether the FileChecks that `%if` hides are among the RUN lines, each with its gate.
    opens_gates: bool,
}

/// The comma-separated conditions of `REQUIRES:` and its like, each with whether it holds.
fn conditions<'a>(text: &'a str, features: &Features) -> impl Iterator<Item = (&'a str, bool)> {
    let conditions = text
        .split(',')
        .map(str::trim)
        .filter(|condition| !condition.is_empty());
    // These never stop an update, so one that lit would reject is simply not met.
    conditions.map(|condition| {
        (
            condition,
            condition == "*" || features.evaluate(condition).unwrap_or(false),
        )
    })
}

impl Script {
    pub fn parse(
        source: &Source,
        features: &Features,
        mut substitutions: Substitutions,
        opens_gates: bool,
    ) -> Result<Self> {
        let mut script = Script {
            opens_gates,
            ..Script::default()
        };
        for entry in directives::scan(source)? {
            let line = entry.lines.start;
            script
                .add(entry, features, &mut substitutions)
                .map_err(|error| error.at(line))?;
        }
        Ok(script)
    }

    fn add(&mut self, entry: Entry, features: &Features, table: &mut Substitutions) -> Result<()> {
        match entry.keyword {
            Keyword::AllowRetries => {}
            Keyword::ExpectedFailure => self.expects_failure = true,
            Keyword::Requires | Keyword::Unsupported => self.add_constraint(&entry, features),
            Keyword::Define | Keyword::Redefine => {
                self.all_text.extend([&entry.text, "\n"]);
                table.define(&entry.text, entry.keyword == Keyword::Define)?;
            }
            Keyword::Run => {
                self.all_text.extend([&entry.text, "\n"]);
                self.add_run_line(entry, features, table)?;
            }
        }
        Ok(())
    }

    /// Remembers the first `REQUIRES:` that fails, or `UNSUPPORTED:` that holds.
    fn add_constraint(&mut self, entry: &Entry, features: &Features) {
        let must_hold = entry.keyword == Keyword::Requires;
        let broken = conditions(&entry.text, features).find(|&(_, holds)| holds != must_hold);
        if let Some((condition, _)) = broken {
            let keyword = if must_hold { "REQUIRES" } else { "UNSUPPORTED" };
            self.ruled_out_by
                .get_or_insert(format!("{keyword}: {condition}"));
        }
    }

    fn add_run_line(
        &mut self,
        entry: Entry,
        features: &Features,
        table: &Substitutions,
    ) -> Result<()> {
        let expanded = table.expand(&entry.text, features)?;
        let gate = expanded.gate.filter(|_| self.opens_gates);
        for condition in expanded.hidden_by.iter().filter(|_| gate.is_none()) {
            let message =
                format!("`%if {condition}` hides a FileCheck, so its checks are not updated");
            let help = "list the feature under `features` in .update-llc-checks.toml";
            self.warnings.push(
                Diagnostic::warning(message)
                    .at(entry.lines.start)
                    .help(help),
            );
        }
        for branch in &expanded.hidden_branches {
            self.hidden_words.extend(tokens::names(branch));
            if !branch.contains("-check-prefix") {
                self.hidden_words.insert("CHECK".to_owned());
            }
        }
        self.run_lines.push(RunLine {
            pipelines: shell::parse(&expanded.text)?,
            lines: entry.lines,
            written: entry.text.clone(),
            opens_comment: entry.opens_comment,
            gate: None,
        });
        if gate.is_some() {
            // lit does not read this form here, so a fault in it is none of this build's.
            let opened = table.expand_first_branches(&entry.text, features);
            self.run_lines.push(RunLine {
                pipelines: opened
                    .and_then(|opened| shell::parse(&opened.text))
                    .unwrap_or_default(),
                lines: entry.lines,
                written: entry.text,
                opens_comment: entry.opens_comment,
                gate,
            });
        }
        Ok(())
    }
}
