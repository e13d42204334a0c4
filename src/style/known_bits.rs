//! The records of `print<gisel-value-tracking>`, as `update_givaluetracking_test_checks.py`
//! checks them. The tests are MIR files, so the blocks are placed and read as MIR's are.

use super::mir::{self, Mir};
use super::placing::{OldText, Room};
use super::{Habits, Registered, Stream, Style, StyleRef};
use crate::lit::shell::Command;
use crate::scrubber::line::{self, Line};
use crate::scrubber::{Body, BodyLine, Context, Emitted, Functions, OutputSpan, escape};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::Directive;
use crate::testfile::ir::decode_name;
use crate::testfile::options::Options;
use crate::testfile::outline::{Function, Outline};
use crate::testfile::source::Source;

const HEADER: &str = "name: @";

struct KnownBits;

inventory::submit!(Registered(&KnownBits));

fn is_record(text: &str) -> bool {
    text.trim_ascii_start().starts_with('%')
        && (text.contains(" KnownBits:") || text.contains(" FPClasses:"))
}

fn record_checks(records: &[Line], context: &Context) -> Result<Vec<BodyLine>> {
    let mut checks = Vec::new();
    for kept in context.filters.apply(records, |_| false)? {
        let text = escape::literal(line::squeeze(kept.line.text.trim_ascii()), context.prefixes);
        let directive = if kept.after_gap {
            Directive::Plain
        } else {
            Directive::Next
        };
        checks.push(BodyLine {
            directive,
            text: format!(" {text}"),
        });
    }
    Ok(checks)
}

impl Style for KnownBits {
    fn name(&self) -> &'static str {
        "known-bits"
    }

    fn output_name(&self) -> &'static str {
        "known bits"
    }

    fn script(&self) -> Option<&'static str> {
        Some("update_givaluetracking_test_checks.py")
    }

    fn rank(&self) -> u8 {
        30
    }

    fn habits(&self) -> &'static Habits {
        &Habits {
            omits_empty_blocks: false,
            ..mir::HABITS
        }
    }

    fn recognise(&self, llc: &Command) -> Option<Stream> {
        let passes = super::named_passes(llc);
        let prints = passes
            .iter()
            .any(|list| list.contains("print<gisel-value-tracking"));
        prints.then_some(Stream::Errors)
    }

    /// No other style can check such a line, so one is enough.
    fn suits_new_test(&self, printed: &[StyleRef]) -> bool {
        printed.iter().any(|style| style.name() == self.name())
    }

    fn restrict(&self, options: Options) -> Options {
        Mir.restrict(options)
    }

    fn outline(&self, source: &Source) -> Outline {
        Mir.outline(source)
    }

    fn scrub(&self, output: &str, context: &Context) -> Result<Functions> {
        let lines = line::split(output);
        let mut functions = Functions::new();
        for (index, header) in lines.iter().enumerate() {
            let Some(spelled) = header.text.trim_ascii().strip_prefix(HEADER) else {
                continue;
            };
            let below = &lines[index + 1..];
            let records = &below[..below.iter().take_while(|line| is_record(line.text)).count()];
            let body = Body {
                label: escape::literal(format!("{HEADER}{spelled}"), context.prefixes),
                indent: 2,
                checks: record_checks(records, context)?,
                unchecked: String::new(),
            };
            let emitted = Emitted {
                body,
                place: OutputSpan::below(header, records),
                raw_label: format!("@{spelled}"),
                ..Emitted::default()
            };
            functions.insert(decode_name(spelled), emitted);
        }
        Ok(functions)
    }

    fn make_room(&self, old: &OldText, function: &Function, gets_blocks: bool) -> Room {
        Mir.make_room(old, function, gets_blocks)
    }
}
