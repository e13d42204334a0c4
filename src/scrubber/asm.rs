//! From the body of an assembly function to its checks.

use super::bodies::{self, Finder, Found};
use super::filters::KeptLine;
use super::line::{self, Line};
use super::{Body, BodyLine, Context, Emitted, Functions, OutputSpan, escape, labels, registers};
use crate::support::diagnostic::Result;
use crate::target::{ScrubStep, Switch, Target, matches};
use crate::testfile::check_line::Directive;

/// These line the text of `CHECK:` up with that of `CHECK-NEXT:`.
pub const FIRST_PADDING: &str = "       ";
pub const LATER_PADDING: &str = "  ";

/// A line on its way to becoming a check.
pub struct CheckText<'a> {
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

/// Whether an option turns a step off for this line.
fn is_excepted(step: &ScrubStep, text: &str, context: &Context) -> bool {
    let Some(except) = &step.except else {
        return false;
    };
    is_on(except.option, context) && (except.lines.is_none() || matches(&except.lines, text))
}

fn apply_steps(steps: &[ScrubStep], text: &mut String, context: &Context) {
    for step in steps {
        if !is_excepted(step, text, context)
            && let Some(replaced) = step.apply(text)
        {
            *text = replaced;
        }
    }
}

/// Filters the lines, squeezes their blanks and escapes them.
pub fn draft<'a>(name: &str, lines: &[Line<'a>], context: &Context) -> Result<Vec<CheckText<'a>>> {
    let mut kept = context.filters.apply(lines, |_| false)?;
    if is_stress_test(name) {
        kept.drain(..kept.len().saturating_sub(1));
    }
    let mut drafts: Vec<CheckText> = Vec::with_capacity(kept.len());
    let mut follows_check = false;
    for KeptLine { line, after_gap } in kept {
        let is_blank = line::is_blank(line.text);
        // `-EMPTY` only holds directly after the line that the check before it matched.
        if is_blank && (after_gap || !follows_check) {
            follows_check = false;
            continue;
        }
        let text = if line.text.is_empty() {
            String::new()
        } else if is_blank {
            "{{^[[:blank:]]+$}}".to_owned()
        } else {
            escape::literal(line::squeeze(line.text), context.prefixes)
        };
        follows_check = true;
        drafts.push(CheckText {
            raw: line.text,
            text,
            continued: Vec::new(),
        });
    }
    Ok(drafts)
}

/// Gives each draft its directive and its padding.
pub fn lay_out(label: &str, drafts: Vec<CheckText>, context: &Context) -> Body {
    let has_gaps = context.filters.leaves_gaps();
    let mut checks = Vec::with_capacity(drafts.len());
    for CheckText {
        mut text,
        continued,
        ..
    } in drafts
    {
        let (directive, padding) = if text.is_empty() {
            (Directive::Empty, "")
        } else if has_gaps {
            (Directive::Plain, LATER_PADDING)
        } else if checks.is_empty() {
            (Directive::Plain, FIRST_PADDING)
        } else {
            (Directive::Next, LATER_PADDING)
        };
        text.insert_str(0, padding);
        checks.push(BodyLine { directive, text });
        for text in continued {
            checks.push(BodyLine::new(Directive::Same, format!("    {text}")));
        }
    }
    Body {
        label: escape::literal(label.to_owned(), context.prefixes),
        // In a MIR file the blocks go into the embedded IR, which YAML wants indented.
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
    let mut exact = Vec::new();
    for (index, check) in body.checks.iter_mut().enumerate() {
        if let Some(loose) = alike.apply(&check.text) {
            exact.push((index, std::mem::replace(&mut check.text, loose)));
        }
    }
    exact
}

/// The triple does not tell: `arm64-apple-iphoneos` gives ELF.
fn is_mach_o(output: &str) -> bool {
    output.starts_with("\t.section\t__TEXT,")
        || memchr::memmem::find(output.as_bytes(), b"\n.subsections_via_symbols").is_some()
}

/// Applies the target's rules, then `--scrub-labels` and `--scrub-registers`.
fn scrubbed_drafts<'a>(
    name: &str,
    body: &[Line<'a>],
    finder: &Finder,
) -> Result<Vec<CheckText<'a>>> {
    let Finder {
        target,
        context,
        comment,
        ..
    } = *finder;
    let mut drafts = draft(name, body, context)?;
    // LLVM's script means to drop all `# kill:` comments, but its pattern finds only a first line.
    if drafts.len() > 1 && matches(&target.drop_first, &drafts[0].text) {
        drafts.remove(0);
    }
    for draft in &mut drafts {
        apply_steps(&target.steps, &mut draft.text, context);
    }
    if context.options.scrub_labels {
        labels::capture(&mut drafts);
    }
    if context.options.scrub_registers
        && let Some(model) = context.catalog.registers(context.triple)
    {
        let signature = context
            .functions
            .get(name)
            .map(|function| function.signature.as_str());
        let code = registers::RegisterContext {
            model,
            comment,
            triple: context.triple,
            signature,
        };
        registers::capture(&code, body, &mut drafts);
    }
    Ok(drafts)
}

/// Whether LLVM's script starts the body at the first line's text, not at its indentation.
fn starts_inside_line(found: &Found, finder: &Finder) -> bool {
    // SPIR-V's body starts at the id.
    if found.body.start == found.start {
        return true;
    }
    let Target {
        skip,
        skip_indentation,
        ..
    } = finder.target;
    let above = finder.lines[..found.body.start].last();
    *skip_indentation && above.is_some_and(|line| matches(skip, line.text))
}

fn emitted(found: &Found, finder: &Finder) -> Result<Emitted> {
    let mut body_lines = finder.lines[found.body.clone()].to_vec();
    if starts_inside_line(found, finder)
        && let Some(first) = body_lines.first_mut()
    {
        first.text = first.text.trim_ascii_start();
    }
    let drafts = scrubbed_drafts(&found.name, &body_lines, finder)?;
    let mut body = lay_out(&found.label, drafts, finder.context);
    let exact = loosen(finder.target, &mut body);
    Ok(Emitted {
        body,
        exact,
        place: OutputSpan {
            start: finder.lines[found.start].at,
            ..OutputSpan::below(&finder.lines[found.header], &body_lines)
        },
        raw_label: found.label.clone(),
        label_lead: found.lead.clone(),
        is_cut_short: is_stress_test(&found.name),
        ..Emitted::default()
    })
}

pub fn scrub(output: &str, context: &Context) -> Result<Functions> {
    let is_mach_o = is_mach_o(output);
    let target = context.catalog.target(context.triple, is_mach_o);
    let comment = target
        .comment
        .as_deref()
        .unwrap_or_else(|| bodies::guess_comment(output));
    let lines = line::split(output);
    let finder = Finder {
        output,
        lines: &lines,
        target,
        comment,
        is_mach_o,
        context,
    };
    let mut functions = Functions::new();
    for found in finder.functions() {
        let emitted = emitted(&found, &finder)?;
        functions.insert(found.name, emitted);
    }
    Ok(functions)
}
