//! The records that `print<gisel-value-tracking>` prints.

use super::{Body, Check, Context, Emitted, Functions, OutputSpan, escape, line};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::Directive;
use crate::testfile::ir::decode_name;

const HEADER: &str = "name: @";

fn is_record(text: &str) -> bool {
    text.trim_ascii_start().starts_with('%')
        && (text.contains(" KnownBits:") || text.contains(" FPClasses:"))
}

pub fn scrub(output: &str, context: &Context) -> Result<Functions> {
    let lines = line::split(output);
    let mut functions = Functions::new();
    for (index, header) in lines.iter().enumerate() {
        let Some(spelled) = header.text.trim_ascii().strip_prefix(HEADER) else {
            continue;
        };
        let count = lines[index + 1..]
            .iter()
            .take_while(|line| is_record(line.text))
            .count();
        let records = &lines[index + 1..][..count];
        let checks = context
            .filters
            .apply(records, |_| false)?
            .into_iter()
            .map(|kept| Check {
                directive: if kept.after_gap {
                    Directive::Plain
                } else {
                    Directive::Next
                },
                text: format!(
                    " {}",
                    escape::literal(line::squeeze(kept.line.text.trim_ascii()), context.prefixes)
                ),
            });
        let label = escape::literal(format!("{HEADER}{spelled}"), context.prefixes);
        let emitted = Emitted {
            body: Body {
                label,
                indent: 2,
                checks: checks.collect(),
                unchecked: String::new(),
            },
            place: OutputSpan {
                start: header.at,
                label: header.at,
                body: line::span(records, header.end()),
            },
            raw_label: format!("@{spelled}"),
            ..Emitted::default()
        };
        functions.insert(decode_name(spelled), emitted);
    }
    Ok(functions)
}
