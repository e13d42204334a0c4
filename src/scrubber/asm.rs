//! From the body of an assembly function to its checks.

use super::bodies::{self, Finder};
use super::filters::Kept;
use super::line::{self, Line};
use super::{Body, Check, Context, Emitted, Functions, OutputSpan, escape, labels, registers};
use crate::support::diagnostic::Result;
use crate::target::{ScrubStep, Switch, Target, matches};
use crate::testfile::check_line::Directive;

/// A line on its way to becoming a check.
pub struct Draft<'a> {
    pub raw: &'a str,
    pub text: String,
    /// `-SAME` checks that continue it.
    pub continued: Vec<String>,
}

/// LLVM's script keeps only the last line of such a function.
pub fn is_stress_test(name: &str) -> bool {
    name.starts_with("stress")
}

fn is_on(switch: Switch, context: &Context) -> bool {
    let options = context.options;
    match switch {
        Switch::KeepStackOffsets => options.no_x86_scrub_sp,
        Switch::KeepRipSymbols => !options.x86_scrub_rip,
        Switch::KeepMemoryShuffles => options.no_x86_scrub_mem_shuffle,
        Switch::KeepSpillOffsets => options.no_x86_scrub_sp && context.release.has_literal_spills(),
        Switch::CaptureLabels => options.scrub_labels,
    }
}

fn apply_steps(steps: &[ScrubStep], text: &mut String, context: &Context) {
    for step in steps {
        let exception = step
            .except
            .as_ref()
            .filter(|except| is_on(except.option, context));
        let is_excepted =
            exception.is_some_and(|except| except.lines.is_none() || matches(&except.lines, text));
        if !is_excepted && let Some(replaced) = step.apply(text) {
            *text = replaced;
        }
    }
}

/// Filters the lines, squeezes their blanks and escapes them.
pub fn draft<'a>(name: &str, lines: &[Line<'a>], context: &Context) -> Result<Vec<Draft<'a>>> {
    let mut kept = context.filters.apply(lines, |_| false)?;
    if is_stress_test(name) {
        kept.drain(..kept.len().saturating_sub(1));
    }
    let mut drafts: Vec<Draft> = Vec::with_capacity(kept.len());
    let mut follows_check = false;
    for Kept { line, after_gap } in kept {
        let text = match line.text {
            // `-EMPTY` only holds directly after the line that the check before it matched.
            raw if line::is_blank(raw) && (after_gap || !follows_check) => {
                follows_check = false;
                continue;
            }
            "" => String::new(),
            raw if line::is_blank(raw) => "{{^[[:blank:]]+$}}".to_owned(),
            raw => escape::literal(line::squeeze(raw), context.prefixes),
        };
        follows_check = true;
        drafts.push(Draft {
            raw: line.text,
            text,
            continued: Vec::new(),
        });
    }
    Ok(drafts)
}

pub fn lay_out(label: &str, drafts: Vec<Draft>, context: &Context) -> Body {
    let has_gaps = context.filters.leaves_gaps();
    let mut checks = Vec::with_capacity(drafts.len());
    for Draft {
        mut text,
        continued,
        ..
    } in drafts
    {
        let (directive, padding) = match () {
            () if text.is_empty() => (Directive::Empty, ""),
            () if has_gaps => (Directive::Plain, "  "),
            () if checks.is_empty() => (Directive::Plain, "       "),
            () => (Directive::Next, "  "),
        };
        text.insert_str(0, padding);
        checks.push(Check { directive, text });
        checks.extend(continued.into_iter().map(|text| Check {
            directive: Directive::Same,
            text: format!("    {text}"),
        }));
    }
    let label = escape::literal(label.to_owned(), context.prefixes);
    Body {
        label,
        indent: if context.is_mir_file { 2 } else { 0 },
        checks,
        unchecked: String::new(),
    }
}

/// Loosens the checks that the target counts as alike, and returns their strict text.
fn loosen(target: &Target, body: &mut Body) -> Vec<(usize, String)> {
    let Some(alike) = &target.alike else {
        return Vec::new();
    };
    let loosen = |(index, check): (usize, &mut Check)| {
        let loose = alike.apply(&check.text)?;
        Some((index, std::mem::replace(&mut check.text, loose)))
    };
    body.checks
        .iter_mut()
        .enumerate()
        .filter_map(loosen)
        .collect()
}

pub fn scrub(triple: &str, output: &str, context: &Context) -> Result<Functions> {
    let is_mach_o = memchr::memmem::find(output.as_bytes(), b"\n.subsections_via_symbols")
        .is_some()
        || output.starts_with("\t.section\t__TEXT,");
    let target = context.catalog.target(triple, is_mach_o);
    let model = context
        .catalog
        .registers(triple)
        .filter(|_| context.options.scrub_registers);
    let comment = target
        .comment
        .as_deref()
        .unwrap_or_else(|| bodies::guess_comment(output));
    let lines = line::split(output);
    let mut functions = Functions::new();
    for found in (Finder {
        output,
        lines: &lines,
        target,
        comment,
        context,
    })
    .functions()
    {
        let mut body_lines = lines[found.body.clone()].to_vec();
        if let Some(first) = body_lines
            .first_mut()
            .filter(|_| found.body.start == found.start)
        {
            // SPIR-V's body starts at the id, not at the line.
            first.text = first.text.trim_ascii_start();
        }
        let mut drafts = draft(&found.name, &body_lines, context)?;
        if drafts.len() > 1 && matches(&target.drop_first, &drafts[0].text) {
            drafts.remove(0);
        }
        for draft in &mut drafts {
            apply_steps(&target.steps, &mut draft.text, context);
        }
        if context.options.scrub_labels {
            labels::capture(&mut drafts);
        }
        if let Some(model) = model {
            let signature = context
                .functions
                .get(found.name.as_str())
                .map(|function| function.signature.as_str());
            let code = registers::Code {
                model,
                comment,
                triple,
                signature,
            };
            registers::capture(&code, &body_lines, &mut drafts);
        }
        let mut body = lay_out(&found.label, drafts, context);
        let header = lines[found.header];
        let place = OutputSpan {
            start: lines[found.start].at,
            label: header.at,
            body: line::span(&body_lines, header.end()),
        };
        let exact = loosen(target, &mut body);
        functions.insert(
            found.name,
            Emitted {
                body,
                exact,
                place,
                raw_label: found.label,
                label_lead: found.lead,
            },
        );
    }
    Ok(functions)
}
