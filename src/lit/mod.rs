//! lit's RUN language: directives, substitutions, conditions and its small shell.

mod built_in;
pub mod condition;
pub mod constraints;
pub mod continuations;
pub mod directives;
mod plain;
pub mod shell;
pub mod substitute;
pub mod suite;
pub mod tokens;
pub mod unreadable;

use std::collections::{BTreeMap, HashSet};

use index_vec::IndexVec;
use indexmap::IndexSet;

use crate::support::diagnostic::{Diagnostic, Result, quoted_list};
use crate::support::ids::{LineId, Lines, RunLineId};
use crate::support::limits;
use crate::testfile::source::Source;
use condition::Features;
use constraints::Constraints;
use directives::{Keyword, LitDirective};
use substitute::{Substitutions, TEST_STEM};
use suite::Answer;
use tokens::{Token, TokenKind};
use unreadable::Unreadable;

pub struct RunLine {
    /// Continuations included.
    pub lines: Lines,
    /// As written, with continuations joined.
    pub written: String,
    /// Whether `RUN:` opens its comment, which is all that LLVM's scripts look for.
    pub opens_comment: bool,
    pub pipelines: Vec<shell::Pipeline>,
    /// Set if lit's internal shell rejects the line, which then has no pipelines.
    pub unreadable: Option<Unreadable>,
    /// The `%if` condition that keeps lit from running this form of the line here.
    pub gate: Option<String>,
}

/// All that a test tells lit.
#[derive(Default)]
pub struct Script {
    pub run_lines: IndexVec<RunLineId, RunLine>,
    pub constraints: Constraints,
    pub unknown_substitutions: Vec<UnknownSubstitution>,
    /// Whether it has any syntax but the few forms that we are sure to read as lit does.
    pub has_unusual_syntax: bool,
    /// The config that they were read with.
    pub answer: Answer,
    /// The text of all RUN lines and definitions, with the branches that `%if` hides.
    pub all_text: String,
    /// The words of the FileChecks that `%if` hides, which include their prefixes.
    pub hidden_words: HashSet<String>,
    /// The length of the RUN lines so far, after substitution.
    expanded_bytes: usize,
    pub warnings: Vec<Diagnostic>,
}

/// A `%name` that neither lit, the test nor a config defines.
pub struct UnknownSubstitution {
    pub name: String,
    /// Where its RUN line starts.
    pub line: LineId,
}

/// What a test's RUN lines are read against.
pub struct LitContext<'a> {
    pub features: &'a Features,
    /// The `substitutions` of our config file.
    pub configured: &'a BTreeMap<String, String>,
    pub answer: Answer,
    /// The test's file name without its last extension.
    pub stem: &'a str,
    /// Whether the FileChecks that `%if` hides are among the RUN lines, each with its gate.
    pub updates_inactive_if_lines: bool,
}

impl LitContext<'_> {
    /// The tokens of an expanded line. The stem comes in last, so that it is never shell syntax.
    fn split(&self, line: &str) -> Vec<Token> {
        let mut tokens = tokens::split(line);
        for token in &mut tokens {
            if let TokenKind::Word(word) = &mut token.kind
                && word.text.contains(TEST_STEM)
            {
                word.text = word.text.replace(TEST_STEM, self.stem);
            }
        }
        match self.answer.suite() {
            Some(suite) => suite.name_tools(tokens),
            None => tokens,
        }
    }
}

impl Script {
    pub fn parse(source: &Source, context: &LitContext) -> Result<Self> {
        let entries = directives::scan(source)?;
        let texts: Vec<&str> = entries.iter().map(|entry| entry.text.as_str()).collect();
        let mut substitutions = Substitutions::new(
            context.configured,
            context.answer.suite(),
            &texts.join("\n"),
        );
        let mut script = Script {
            answer: context.answer.clone(),
            ..Script::default()
        };
        for entry in entries {
            let line = entry.lines.start;
            script
                .add(entry, context, &mut substitutions)
                .map_err(|error| error.at(line))?;
        }
        Ok(script)
    }

    fn ensure_within_limits(&self) -> Result<()> {
        let cause = if self.run_lines.len() >= limits::RUN_LINES {
            format!(
                "the test has more RUN lines than the limit of {}",
                limits::RUN_LINES
            )
        } else if self.expanded_bytes > limits::ALL_RUN_LINE_BYTES {
            let limit = limits::ALL_RUN_LINE_BYTES / limits::MIB;
            format!("the RUN lines together expand to more than the limit of {limit} MiB")
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(cause).help("split the test"))
    }

    fn add(
        &mut self,
        entry: LitDirective,
        context: &LitContext,
        table: &mut Substitutions,
    ) -> Result<()> {
        self.has_unusual_syntax |= !plain::is_plain_directive(&entry);
        match entry.keyword {
            Keyword::AllowRetries => {}
            Keyword::ExpectedFailure | Keyword::Requires | Keyword::Unsupported => {
                self.constraints.add(entry.keyword, &entry.text)?;
            }
            Keyword::Define | Keyword::Redefine => {
                self.all_text.extend([&entry.text, "\n"]);
                table.define(&entry.text, entry.keyword == Keyword::Define)?;
            }
            Keyword::Run => {
                self.all_text.extend([&entry.text, "\n"]);
                self.add_run_line(entry, context, table)?;
            }
        }
        Ok(())
    }

    /// Adds to a command's failure that its RUN line has a name that nothing defines.
    pub fn with_unknown_substitutions(&self, failure: Diagnostic) -> Diagnostic {
        let unknown = self.unknown_substitutions.iter();
        let on_line = unknown.filter(|unknown| Some(unknown.line.number()) == failure.line);
        let names: IndexSet<&str> = on_line.map(|unknown| unknown.name.as_str()).collect();
        if names.is_empty() {
            return failure;
        }
        let names = quoted_list(names);
        let message = format!("{}, and nothing defines {names}", failure.message);
        let mut help = self.help_for_unknown_substitution();
        if let Some(own) = failure
            .help
            .as_deref()
            .filter(|own| !own.contains("[substitutions]"))
        {
            help = format!("{help}; otherwise, {own}");
        }
        Diagnostic { message, ..failure }.help(help)
    }

    /// Where a missing name can be defined, and why lit's config was of no use.
    pub fn help_for_unknown_substitution(&self) -> String {
        let help = "define it under `[substitutions]` in .update-llc-checks.toml";
        match &self.answer {
            Answer::NotAsked | Answer::NoSuite => help.to_owned(),
            Answer::Suite(_) => format!("{help}, or in lit's config"),
            Answer::Unusable(cause) => format!("{help} (lit's config was not read: {cause})"),
        }
    }

    /// The pipelines of an expanded line; or none, and what is wrong with it.
    fn read_commands(
        text: &str,
        context: &LitContext,
    ) -> (Vec<shell::Pipeline>, Option<Unreadable>) {
        let tokens = context.split(text);
        match shell::parse(&tokens) {
            Ok(pipelines) => (pipelines, None),
            Err(error) => (Vec::new(), Some(Unreadable { error, tokens })),
        }
    }

    fn add_run_line(
        &mut self,
        entry: LitDirective,
        context: &LitContext,
        table: &Substitutions,
    ) -> Result<()> {
        let features = context.features;
        let expanded = table.expand(&entry.text, features, false)?;
        let gate = expanded.gate.filter(|_| context.updates_inactive_if_lines);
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
        self.expanded_bytes += expanded.text.len();
        self.ensure_within_limits()?;
        for branch in &expanded.hidden_branches {
            self.hidden_words.extend(tokens::names(branch));
            if !branch.contains("-check-prefix") {
                self.hidden_words.insert("CHECK".to_owned());
            }
        }
        let line = entry.lines.start;
        let unknown = expanded.unknown.into_iter();
        self.unknown_substitutions
            .extend(unknown.map(|name| UnknownSubstitution { name, line }));
        let (pipelines, unreadable) = Self::read_commands(&expanded.text, context);
        self.has_unusual_syntax |=
            !expanded.is_plain || !plain::is_plain_shell(&expanded.text) || unreadable.is_some();
        if let Some(unreadable) = &unreadable
            && context
                .answer
                .suite()
                .is_some_and(|suite| !suite.external_shell)
        {
            let warning = Diagnostic::warning(&unreadable.error.message).at(line);
            self.warnings
                .push(warning.help("correct the line; it fails the test under lit"));
        }
        self.run_lines.push(RunLine {
            pipelines,
            unreadable,
            lines: entry.lines,
            written: entry.text.clone(),
            opens_comment: entry.opens_comment,
            gate: None,
        });
        if gate.is_some() {
            // lit does not read this form here, so a fault in it is none of this build's.
            let opened = table.expand(&entry.text, features, true);
            self.run_lines.push(RunLine {
                pipelines: opened
                    .and_then(|opened| shell::parse(&context.split(&opened.text)))
                    .unwrap_or_default(),
                unreadable: None,
                lines: entry.lines,
                written: entry.text,
                opens_comment: entry.opens_comment,
                gate,
            });
        }
        Ok(())
    }
}
