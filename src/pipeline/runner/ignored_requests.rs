//! Finds a processor, feature or ABI that llc goes on without. Checks that are written for such a
//! RUN line would test something else than it says.

use std::collections::HashSet;

use bstr::ByteSlice;
use regex::regex;

use super::Runner;
use crate::driver::failure::{excerpt, is_ignored_request};
use crate::pipeline::draft::Draft;
use crate::plan::file_check::FileCheck;
use crate::plan::sequence;
use crate::plan::test::Test;
use crate::support::ids::LineId;

/// llc says it before it prints anything else.
pub(super) const SEARCHED_LINES: usize = 20;

pub struct IgnoredRequest {
    /// In llc's words.
    pub said: String,
    /// The RUN line or the attribute that names what is ignored.
    pub line: LineId,
}

fn said_in(text: &[u8]) -> impl Iterator<Item = String> {
    let first_lines = text.lines().take(SEARCHED_LINES).map(excerpt);
    first_lines.filter(|line| is_ignored_request(line))
}

/// The RUN line, unless only an attribute or a module flag has the name that llc quotes.
fn line_that_names(test: &Test, said: &str, run_line: LineId) -> LineId {
    let Some(quoted) = regex!(r"'[-+]?([^']+)'").captures(said) else {
        return run_line;
    };
    let has_name = |text: &str| {
        let words = text.split([' ', ',', '=', '"', '\'']);
        words
            .map(|word| word.trim_start_matches(['+', '-']))
            .any(|word| *word == quoted[1])
    };
    let mut run_lines = test.script.run_lines.iter();
    if run_lines.any(|line| line.lines.start == run_line && has_name(&line.written)) {
        return run_line;
    }
    let sets_it = |&line: &LineId| {
        let text = test.source.text(line);
        regex!(r#""(target|tune)-(features|cpu|abi)""#).is_match(text) && has_name(text)
    };
    test.source.all().iter().find(sets_it).unwrap_or(run_line)
}

impl Runner<'_> {
    /// The requests that llc ignores on the way to a FileCheck that `matters`. Only commands
    /// that the task has run are asked, so that none runs again.
    pub fn ignored_requests(
        &self,
        draft: &Draft,
        matters: impl Fn(&FileCheck) -> bool,
    ) -> Vec<IgnoredRequest> {
        let Ok(test) = draft.test() else {
            return Vec::new();
        };
        let managed: Vec<&FileCheck> = test.plan.runs.iter().map(|run| &run.file_check).collect();
        let sequences = if self.settings().task.judges_first() && draft.disputed.is_none() {
            sequence::for_whole_script(test)
        } else {
            sequence::for_file_checks(&managed)
        };
        let inputs = self.inputs(draft, &sequences).unwrap_or_default();

        let mut found = Vec::new();
        for (line, message) in &inputs.messages {
            found.extend(said_in(&message.text).map(|said| (*line, said)));
        }
        // With `2>&1` the message goes to FileCheck, which passes over it unless a check wants it.
        let mentions = |word| test.source.bytes.contains_str(word);
        if !mentions("ignoring") && !mentions("recognized") {
            for (file_check, input) in &inputs.of_file_checks {
                let mut commands = file_check.producer.commands();
                if commands.any(|command| command.merges_stderr()) {
                    found.extend(said_in(input).map(|said| (file_check.line, said)));
                }
            }
        }
        let mut seen = HashSet::new();
        found.retain(|(line, said)| {
            let is_fed = |check: &&FileCheck| check.steps.iter().any(|step| step.1 == *line);
            !seen.contains(said)
                && test.plan.file_checks().filter(is_fed).any(&matters)
                && seen.insert(said.clone())
        });
        let located = |(run_line, said): (LineId, String)| IgnoredRequest {
            line: line_that_names(test, &said, run_line),
            said,
        };
        found.into_iter().map(located).collect()
    }
}
