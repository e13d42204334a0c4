//! The selection DAGs that `-debug-only=isel` prints. They are guests in assembly tests.

use super::{Habits, Registered, Stream, Style, assembly};
use crate::lit::shell::Command;
use crate::scrubber::line::{self, Line};
use crate::scrubber::{Context, Emitted, Functions, OutputSpan, asm};
use crate::support::diagnostic::Result;

const START: &str = "Selected selection DAG: %bb.0 '";
const END: &str = "Total amount of phi nodes to update:";

struct InstructionSelection;

inventory::submit!(Registered(&InstructionSelection));

/// The body with at most one blank line at its end. Releases differ in how many follow a DAG.
fn with_one_blank_line<'a>(body: &'a [Line<'a>]) -> &'a [Line<'a>] {
    let Some(last) = body.iter().rposition(|line| !line.text.is_empty()) else {
        return &[];
    };
    &body[..body.len().min(last + 2)]
}

/// The selected DAG of a function's first basic block, among the dumps that end in [`END`].
fn selected_dag(dumps: &[Line], context: &Context) -> Result<Option<(String, Emitted)>> {
    let header = dumps.iter().position(|line| line.text.starts_with(START));
    let is_complete = dumps.last().is_some_and(|line| line.text.starts_with(END));
    let Some(header) = header.filter(|_| is_complete) else {
        return Ok(None);
    };
    let Some((name, _block)) = dumps[header].text[START.len()..].rsplit_once(':') else {
        return Ok(None);
    };
    let body = with_one_blank_line(&dumps[header + 1..dumps.len() - 1]);
    let raw_label = format!("{name}:");
    let label = dumps[header].at;
    let emitted = Emitted {
        body: asm::lay_out(&raw_label, asm::draft(name, body, context)?, context),
        // Every earlier dump of the function repeats its name, so a label can match there.
        place: OutputSpan {
            start: dumps[0].at,
            label,
            body: line::span(body, label),
        },
        raw_label,
        label_lead: Some("'".to_owned()),
        is_cut_short: asm::is_stress_test(name),
        ..Emitted::default()
    };
    Ok(Some((name.to_owned(), emitted)))
}

impl Style for InstructionSelection {
    fn name(&self) -> &'static str {
        "isel"
    }

    fn output_name(&self) -> &'static str {
        "selection DAG"
    }

    fn script(&self) -> Option<&'static str> {
        None
    }

    fn rank(&self) -> u8 {
        20
    }

    fn habits(&self) -> &'static Habits {
        &Habits {
            is_target_syntax: false,
            ..assembly::HABITS
        }
    }

    fn recognise(&self, llc: &Command) -> Option<Stream> {
        llc.values(&["debug-only"])
            .contains(&"isel")
            .then_some(Stream::Errors)
    }

    fn scrub(&self, output: &str, context: &Context) -> Result<Functions> {
        let lines = line::split(output);
        let mut functions = Functions::new();
        for dumps in lines.split_inclusive(|line| line.text.starts_with(END)) {
            functions.extend(selected_dag(dumps, context)?);
        }
        Ok(functions)
    }
}
