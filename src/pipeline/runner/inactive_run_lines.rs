//! RUN lines that `%if` hides, and that this llc cannot run. Other builds run them, so their
//! blocks have to come through an update as they are.
//!
//! Such a line takes part in the rewrite as if it had printed just what its blocks say. That keeps
//! each block in its place, and the prefixes that the line lists from getting any other.

use index_vec::IndexVec;

use crate::plan::blocks::Block;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::rewriter::table::Output;
use crate::scrubber::{Body, BodyLine, Emitted, OutputSpan};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::RunId;
use crate::testfile::yaml;

pub fn warning(run: &ManagedRun, gate: &str, failure: Diagnostic) -> Diagnostic {
    let message = format!(
        "`%if {gate}` hides this RUN line, and its checks are not updated: {}",
        failure.message
    );
    Diagnostic::warning(message)
        .at(run.line())
        .details(failure.details.last())
        .help("update the test with a build in which that condition holds")
}

fn blocks_read_by<'a>(test: &'a Test, run: &ManagedRun) -> impl Iterator<Item = &'a Block> {
    let file_check = &run.file_check;
    let blocks = test.blocks.iter();
    blocks.filter(|block| file_check.lists(&block.prefix) && file_check.sees(block.lines.start))
}

/// A block as the function that would give it.
fn as_written(test: &Test, block: &Block) -> Emitted {
    let mut lines = block
        .lines
        .iter()
        .filter_map(|line| test.source.check(line));
    let label = lines
        .next()
        .map_or("", |label| label.pattern.trim_ascii_start());
    let checks = lines.map(|line| BodyLine {
        directive: line.directive,
        text: line.pattern.into(),
    });
    let body = Body {
        label: label.to_owned(),
        indent: yaml::indentation(test.source.text(block.lines.start)),
        checks: checks.collect(),
        // No fresh body has this, so none can draw the block under a shared prefix.
        unchecked: block.prefix.clone(),
    };
    Emitted {
        body,
        raw_label: label.to_owned(),
        ..Emitted::default()
    }
}

/// What stands in for the output of a run. `outputs` are those of the runs that did run.
pub fn stand_in(
    test: &Test,
    run: &ManagedRun,
    outputs: &IndexVec<RunId, Option<&Output>>,
) -> Output {
    let mut output = Output {
        text: String::new(),
        functions: Default::default(),
    };
    for block in blocks_read_by(test, run) {
        // A shared block follows the lines that ran; `ensure_kept` then sees if it changed.
        let sharers = test.plan.runs.iter().zip(outputs);
        let mut sharers = sharers.filter(|(other, _)| other.file_check.lists(&block.prefix));
        let fresh = sharers.find_map(|(_, output)| output.as_ref()?.functions.get(&block.function));
        let emitted = match fresh {
            Some(fresh) => Emitted {
                place: OutputSpan::default(),
                ..fresh.clone()
            },
            None => as_written(test, block),
        };
        output.functions.insert(block.function.clone(), emitted);
    }
    output
}

/// Refuses a new text in which this run would read other blocks than before.
pub fn ensure_kept(old: &Test, new: &Test, run: &ManagedRun) -> Result<()> {
    let text_of = |test: &Test, block: &Block| -> Vec<String> {
        test.source.texts(block.lines).map(str::to_owned).collect()
    };
    let new_blocks = new
        .blocks
        .iter()
        .filter(|block| run.file_check.lists(&block.prefix));
    let mut new_blocks = new_blocks.map(|block| text_of(new, block));
    let mut old_blocks = old
        .blocks
        .iter()
        .filter(|block| run.file_check.lists(&block.prefix));
    let changed = old_blocks.find(|block| new_blocks.next() != Some(text_of(old, block)));
    if changed.is_none() && new_blocks.next().is_none() {
        return Ok(());
    }
    let cause = format!(
        "the update would change a block that the RUN line at line {} reads, \
         which `%if` hides and this llc cannot run",
        run.line().number()
    );
    Err(Diagnostic::error(cause)
        .at(changed.map_or(run.line(), |block| block.lines.start))
        .help("update the test with a build that runs that line, or give it prefixes of its own"))
}
