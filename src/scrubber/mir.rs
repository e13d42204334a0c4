//! From llc's YAML documents to MIR checks.

use super::filters::{Filters, KeptLine};
use super::line::{self, Line};
use super::{Body, BodyLine, Context, Emitted, Functions, OutputSpan, escape, vregs};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::Directive;
use crate::testfile::outline::Form;
use crate::testfile::yaml;

/// The indentation of an instruction in llc's output.
const INSTRUCTION_INDENT: usize = 4;

/// The indented lines under a top-level key, less the blank ones at their end.
fn section<'a>(document: &'a [Line<'a>], key: &str) -> Option<&'a [Line<'a>]> {
    let below = &document[document
        .iter()
        .position(|line| line.text.starts_with(key))?
        + 1..];
    let is_inside = |line: &&Line| line.text.is_empty() || line.text.starts_with(' ');
    let mut length = below.iter().take_while(is_inside).count();
    while length > 0 && below[length - 1].text.is_empty() {
        length -= 1;
    }
    Some(&below[..length])
}

/// The lines that the filters leave. As in LLVM 24's script, they see the registers by name.
fn filtered<'a>(lines: &[Line<'a>], context: &Context) -> Result<Vec<KeptLine<'a>>> {
    // LLVM's assembly script does not filter MIR output.
    if context.has_other_style || context.filters.is_empty() {
        return Filters::default().apply(lines, |_| true);
    }
    let mut names = vregs::Names::new(context.release);
    let texts: Vec<String> = lines.iter().map(|line| names.apply(line.text)).collect();
    let mut named = Vec::with_capacity(lines.len());
    for (line, text) in lines.iter().zip(&texts) {
        named.push(Line { at: line.at, text });
    }
    let mut kept = Vec::new();
    for KeptLine { line, after_gap } in context.filters.apply(&named, yaml::is_block_label)? {
        let line = lines[lines.partition_point(|original| original.at < line.at)];
        kept.push(KeptLine { line, after_gap });
    }
    Ok(kept)
}

/// The checks for the `kept` ones among a body's `lines`. `indent` characters are cut from each.
fn instruction_checks(
    lines: &[Line],
    kept: &[KeptLine],
    indent: usize,
    context: &Context,
) -> Vec<BodyLine> {
    let mut names = vregs::Names::new(context.release);
    let mut unread = lines.iter();
    let mut checks = Vec::with_capacity(kept.len());
    // Whether the check before matches the line before, so that `-NEXT` holds.
    let mut is_chained = false;
    for &KeptLine { line, after_gap } in kept {
        for dropped in unread.by_ref().take_while(|other| other.at < line.at) {
            names.pass_over(dropped.text);
        }
        is_chained &= !after_gap;
        if line::is_blank(line.text) {
            if is_chained {
                let text = [" {{", line.text, "$}}"].concat();
                checks.push(BodyLine::new(Directive::Next, text));
            }
            continue;
        }
        // The cut removes characters, not only blanks, and LLVM's tests depend on that.
        let cut = line
            .text
            .get(indent..)
            .unwrap_or(line.text)
            .trim_ascii_end();
        let named = names.apply(&escape::literal(cut.to_owned(), context.prefixes));
        let directive = if is_chained {
            Directive::Next
        } else {
            Directive::Plain
        };
        checks.push(BodyLine::new(directive, format!(" {named}")));
        is_chained = true;
    }
    checks
}

fn fixed_stack_checks(objects: &[Line]) -> Vec<BodyLine> {
    let mut checks = vec![BodyLine::new(Directive::Plain, " fixedStack:".to_owned())];
    for object in objects {
        checks.push(BodyLine::new(
            Directive::Next,
            escape::any_heap_address(format!(" {}", object.text)),
        ));
    }
    checks
}

/// The indentation of a block whose first line llc indents by `first_line_indent`.
fn block_indent(first_line_indent: usize, context: &Context) -> usize {
    if !context.has_other_style {
        return first_line_indent;
    }
    // In a test of another style, these blocks stand where assembly blocks do.
    if context.is_mir_file { 2 } else { 0 }
}

/// The function of one YAML document, if it has one.
fn function(document: &[Line], context: &Context) -> Result<Option<(String, Emitted)>> {
    let Some(header) = document.iter().find(|line| line.text.starts_with("name:")) else {
        return Ok(None);
    };
    let (Some(name), Some(all_lines)) = (yaml::name_in(header.text), section(document, "body:"))
    else {
        return Ok(None);
    };
    // The checks of a lone basic block stand inside it, so its label is left out.
    let form = context
        .functions
        .get(name.as_str())
        .map(|function| &function.form);
    let omits_label = form == Some(&Form::Yaml { single_block: true }) && !all_lines.is_empty();
    let all_kept = filtered(all_lines, context)?;
    let (omitted, kept) = all_kept.split_at(usize::from(omits_label).min(all_kept.len()));
    let first = kept.iter().find(|kept| !line::is_blank(kept.line.text));
    let indent = first.map_or(INSTRUCTION_INDENT, |first| {
        yaml::indentation(first.line.text)
    });
    let is_filtered = !context.has_other_style && !context.filters.is_empty();

    let fixed_stack = section(document, "fixedStack:");
    let mut checks = match fixed_stack {
        Some(objects) if context.options.print_fixed_stack => fixed_stack_checks(objects),
        _ => Vec::new(),
    };
    checks.extend(instruction_checks(all_lines, kept, indent, context));

    let mut unchecked: String = omitted.iter().map(|label| label.line.text).collect();
    // LLVM's script compares the gaps too, and no check shows one before the first line.
    if kept.first().is_some_and(|first| first.after_gap) {
        unchecked.push_str(" (then lines that the filters drop)");
    }
    unchecked.extend(fixed_stack.unwrap_or_default().iter().map(|line| line.text));

    let spelled = header.text["name:".len()..].trim_ascii();
    let emitted = Emitted {
        body: Body {
            label: escape::literal(format!("name: {spelled}"), context.prefixes),
            indent: block_indent(indent, context),
            checks,
            unchecked: escape::any_heap_address(unchecked),
        },
        place: OutputSpan::below(header, all_lines),
        raw_label: spelled.to_owned(),
        is_filtered_away: is_filtered && first.is_none(),
        ..Emitted::default()
    };
    Ok(Some((name, emitted)))
}

pub fn scrub(output: &str, context: &Context) -> Result<Functions> {
    let lines = line::split(output);
    let mut functions = Functions::new();
    for document in lines.split(|line| line.text == "---").skip(1) {
        functions.extend(function(document, context)?);
    }
    Ok(functions)
}
