//! From llc's YAML documents to MIR checks.

use super::filters::{Filters, Kept};
use super::line::{self, Line};
use super::{Body, Check, Context, Emitted, Functions, OutputSpan, escape, vregs};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::Directive;
use crate::testfile::outline::Form;
use crate::testfile::yaml;

/// The indented lines under a top-level key.
fn section<'a>(document: &'a [Line<'a>], key: &str) -> Option<&'a [Line<'a>]> {
    let lines = &document[document
        .iter()
        .position(|line| line.text.starts_with(key))?
        + 1..];
    let length = lines
        .iter()
        .take_while(|line| line.text.is_empty() || line.text.starts_with(' '))
        .count();
    let length = lines[..length]
        .iter()
        .rposition(|line| !line.text.is_empty())
        .map_or(0, |last| last + 1);
    Some(&lines[..length])
}

fn instruction_checks(kept: &[Kept], indent: usize, context: &Context) -> Vec<Check> {
    let mut names = vregs::Names::new(context.release);
    let mut checks = Vec::with_capacity(kept.len());
    let (mut has_started, mut has_gap) = (false, false);
    for &Kept { line, after_gap } in kept {
        has_gap |= after_gap;
        if line::is_blank(line.text) {
            if has_started && !has_gap {
                checks.push(Check {
                    directive: Directive::Next,
                    text: format!(" {{{{{}$}}}}", line.text),
                });
            }
            continue;
        }
        // The cut removes characters, not only blanks, and LLVM's tests depend on that.
        let cut = line
            .text
            .get(indent..)
            .unwrap_or(line.text)
            .trim_ascii_end();
        let text = format!(
            " {}",
            names.apply(&escape::literal(cut.to_owned(), context.prefixes))
        );
        checks.push(Check {
            directive: if has_started && !has_gap {
                Directive::Next
            } else {
                Directive::Plain
            },
            text,
        });
        (has_started, has_gap) = (true, false);
    }
    checks
}

fn function(document: &[Line], context: &Context) -> Result<Option<(String, Emitted)>> {
    let header = document.iter().find(|line| line.text.starts_with("name:"));
    let (Some(header), Some(all_lines)) = (header, section(document, "body:")) else {
        return Ok(None);
    };
    let Some(name) = yaml::name_in(header.text) else {
        return Ok(None);
    };
    let form = context
        .functions
        .get(name.as_str())
        .map(|function| &function.form);
    let omitted =
        usize::from(form == Some(&Form::Yaml { single_block: true })).min(all_lines.len());
    let (first_label, lines) = all_lines.split_at(omitted);
    let indent = lines
        .iter()
        .find(|line| !line::is_blank(line.text))
        .map_or(4, |first| yaml::indentation(first.text));

    let fixed_stack = section(document, "fixedStack:");
    let mut checks = Vec::new();
    if let Some(objects) = fixed_stack.filter(|_| context.options.print_fixed_stack) {
        checks.push(Check {
            directive: Directive::Plain,
            text: " fixedStack:".to_owned(),
        });
        checks.extend(objects.iter().map(|line| Check {
            directive: Directive::Next,
            text: format!(" {}", line.text),
        }));
    }
    let no_filters = Filters::default();
    let filters = if context.is_asm_style {
        &no_filters
    } else {
        context.filters
    };
    checks.extend(instruction_checks(
        &filters.apply(lines, yaml::is_block_label)?,
        indent,
        context,
    ));

    let spelled = header.text["name:".len()..].trim_ascii();
    let body = Body {
        label: escape::literal(format!("name: {spelled}"), context.prefixes),
        indent: if context.is_asm_style {
            2 * usize::from(context.is_mir_file)
        } else {
            indent
        },
        checks,
        unchecked: first_label
            .iter()
            .chain(fixed_stack.unwrap_or_default())
            .map(|line| line.text)
            .collect(),
    };
    let place = OutputSpan {
        start: header.at,
        label: header.at,
        body: line::span(all_lines, header.end()),
    };
    Ok(Some((
        name,
        Emitted {
            body,
            place,
            raw_label: spelled.to_owned(),
            ..Emitted::default()
        },
    )))
}

pub fn scrub(output: &str, context: &Context) -> Result<Functions> {
    let lines = line::split(output);
    let documents = lines.split(|line| line.text == "---").skip(1);
    documents
        .filter_map(|document| function(document, context).transpose())
        .collect()
}
