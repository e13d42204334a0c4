//! The selection DAGs that `-debug-only=isel` prints.

use super::{Context, Emitted, Functions, OutputSpan, asm, line};
use crate::support::diagnostic::Result;

const START: &str = "Selected selection DAG: %bb.0 '";
const END: &str = "Total amount of phi nodes to update:";

pub fn scrub(output: &str, context: &Context) -> Result<Functions> {
    let lines = line::split(output);
    let mut functions = Functions::new();
    for dag in lines.split_inclusive(|line| line.text.starts_with(END)) {
        let Some(header) = dag.iter().position(|line| line.text.starts_with(START)) else {
            continue;
        };
        let Some((name, _block)) = dag[header].text[START.len()..].rsplit_once(':') else {
            continue;
        };
        let Some((_, body)) = dag[header + 1..]
            .split_last()
            .filter(|(last, _)| last.text.starts_with(END))
        else {
            continue;
        };
        // Releases differ in how many blank lines follow a DAG.
        let body = &body[..body
            .iter()
            .rposition(|line| !line.text.is_empty())
            .map_or(0, |last| body.len().min(last + 2))];
        let raw_label = format!("{name}:");
        let at = dag[header].at;
        let emitted = Emitted {
            body: asm::lay_out(&raw_label, asm::draft(name, body, context)?, context),
            // Every earlier dump of the function repeats its name, so a label can match there.
            place: OutputSpan {
                start: dag[0].at,
                label: at,
                body: line::span(body, at),
            },
            raw_label,
            label_lead: Some("'".to_owned()),
            ..Emitted::default()
        };
        functions.insert(name.to_owned(), emitted);
    }
    Ok(functions)
}
