//! Whether the checks can do without the RUN lines whose shell syntax we cannot read.

use std::collections::HashSet;

use super::flow::{is_file_check_name, read_by};
use super::test::Test;
use crate::lit::RunLine;
use crate::lit::substitute::{SCRATCH, TEST};
use crate::lit::unreadable::Unreadable;
use crate::support::diagnostic::Result;

/// Refuses a test in which such a line takes part in bringing llc's output to a FileCheck.
pub fn ensure_unneeded(test: &Test) -> Result<()> {
    let is_unreadable = |line: &RunLine| line.unreadable.is_some();
    if !test.script.run_lines.iter().any(is_unreadable) {
        return Ok(());
    }
    let inputs = files_for_file_checks(test);
    let last_run = test.plan.runs.iter().map(|run| run.line()).max();
    let mut llc_has_run = false;
    for line in &test.script.run_lines {
        let mut commands = line
            .pipelines
            .iter()
            .flat_map(|pipeline| &pipeline.commands);
        llc_has_run |= commands.any(|command| test.plan.llc_names.contains(&command.program));
        let Some(unreadable) = &line.unreadable else {
            continue;
        };
        let has_word = |is_wanted: &dyn Fn(&str) -> bool| unreadable.words().any(is_wanted);
        let has_llc = has_word(&|word| test.plan.llc_names.contains(word));
        llc_has_run |= has_llc;
        let may_read_llc = has_llc || (llc_has_run && has_word(&|word| word.contains(SCRATCH)));
        let checks_llc = may_read_llc && has_word(&is_file_check_name);

        let prepares = last_run.is_some_and(|run| line.lines.start < run);
        let changes_state = prepares && matches!(unreadable.words().next(), Some("cd" | "export"));
        let writes_input = (prepares || has_llc) && writes_any(unreadable, &inputs);
        if checks_llc || changes_state || writes_input {
            let error = unreadable.error.clone().at(line.lines.start);
            if test
                .script
                .answer
                .suite()
                .is_some_and(|suite| suite.external_shell)
            {
                return Err(error.help("write it so that lit's internal shell can run it too"));
            }
            return Err(error);
        }
    }
    Ok(())
}

/// The words that may name a file on the way to a FileCheck that reads this test's checks.
fn files_for_file_checks(test: &Test) -> HashSet<String> {
    let mut files = HashSet::new();
    for file_check in test.plan.file_checks() {
        if file_check.check_file.is_none() {
            continue;
        }
        let producer = &file_check.producer;
        files.extend(producer.commands().flat_map(read_by).map(str::to_owned));
        files.extend(producer.file.clone());
    }
    files.retain(|word| !word.starts_with('-') && word != TEST && word != "/dev/null");
    files
}

/// Whether the line may write one of these files, or a folder that holds one.
fn writes_any(line: &Unreadable, files: &HashSet<String>) -> bool {
    line.written_files().into_iter().any(|path| {
        let mut below = files.iter().filter_map(|file| file.strip_prefix(path));
        below.any(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}
