//! Machine IR, as `update_mir_test_checks.py` checks it.

use std::borrow::Cow;

use regex::regex;

use super::placing::{OldText, Room};
use super::{Fit, Habits, Offer, Registered, Stream, Style, StyleRef};
use crate::lit::shell::Command;
use crate::scrubber::{self, Context, Functions};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::options::Options;
use crate::testfile::outline::{Form, Function, Outline};
use crate::testfile::source::Source;
use crate::testfile::yaml;

pub struct Mir;

inventory::submit!(Registered(&Mir));

pub const HABITS: Habits = Habits {
    tries_common_prefixes_first: true,
    omits_empty_blocks: true,
    label_keyword: Some("name:"),
    block_group: 1,
    ..Habits::NONE
};

/// Whether a check is for a field of the function's document, such as `stackSize: 0`.
fn checks_field(check: &CheckLine, options: &Options) -> bool {
    // The items of a field's list start with `-` or `{`.
    let key = regex!(r"^ *(?:([a-z][a-zA-Z-]*):|(-) |(\{) )").captures(check.pattern);
    key.is_some_and(|key| match key.extract::<1>().1[0] {
        "liveins" | "successors" => false,
        "fixedStack" => !options.print_fixed_stack,
        _ => true,
    })
}

impl Style for Mir {
    fn name(&self) -> &'static str {
        "mir"
    }

    fn output_name(&self) -> &'static str {
        "MIR"
    }

    fn script(&self) -> Option<&'static str> {
        Some("update_mir_test_checks.py")
    }

    fn rank(&self) -> u8 {
        10
    }

    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn recognise(&self, llc: &Command) -> Option<Stream> {
        let stops_early = llc.value(&["stop-after", "stop-before"]).is_some();
        let prints_mir = stops_early || !super::named_passes(llc).is_empty();
        (prints_mir && super::prints_text(llc)).then_some(Stream::Output)
    }

    fn accept(&self, offer: &Offer) -> Option<StyleRef> {
        let is_mir = match offer.prints {
            Some(style) => style.name() == self.name(),
            // A printer pass can write MIR to stderr. Then nothing else explains the note.
            None => offer.has_plain_shape && !offer.test_has_own_output,
        };
        is_mir.then_some(&Mir)
    }

    fn restrict(&self, options: Options) -> Options {
        Options {
            extra_scrub: false,
            no_x86_scrub_sp: false,
            x86_scrub_rip: false,
            no_x86_scrub_mem_shuffle: false,
            default_march: None,
            scrub_labels: false,
            scrub_registers: false,
            ..options
        }
    }

    fn outline(&self, source: &Source) -> Outline {
        yaml::outline(source)
    }

    fn scrub(&self, output: &str, context: &Context) -> Result<Functions> {
        scrubber::mir::scrub(output, context)
    }

    /// The checks of a lone basic block go inside it, below its label and its `liveins:`.
    fn make_room(&self, old: &OldText, function: &Function, _gets_blocks: bool) -> Room {
        let opens_block =
            |text: &str| yaml::is_block_label(text) || regex!(r"^ +[a-z]+:( |$)").is_match(text);
        let is_leading = |line| match function.form {
            Form::Yaml {
                single_block: false,
            } => false,
            Form::Yaml { single_block: true } => {
                old.is_blank_or_comment(line) || opens_block(old.source.text(line))
            }
            Form::Ir | Form::OneLineIr => old.is_blank_or_comment(line),
        };
        Room {
            dropped: old.checks_in(function.lines),
            place: old.first_after_header(function, is_leading),
        }
    }

    fn owns_label(&self, pattern: &str) -> bool {
        pattern
            .trim_ascii_start()
            .trim_start_matches("{{^}}")
            .starts_with("name:")
    }

    fn fit(&self, check: &CheckLine, is_first: bool, options: &Options) -> Fit {
        let may_start_afresh = is_first || !options.filters.is_empty() || options.print_fixed_stack;
        match check.directive {
            _ if check.is_literal => Fit::None,
            Directive::Plain if checks_field(check, options) => Fit::None,
            Directive::Next if is_first && checks_field(check, options) => Fit::None,
            // Older scripts started afresh at each basic block.
            Directive::Plain if may_start_afresh || check.pattern.starts_with(" bb.") => Fit::Exact,
            Directive::Next => Fit::Exact,
            Directive::Same if options.scrub_registers => Fit::Exact,
            Directive::Same | Directive::Empty => Fit::Loose,
            _ => Fit::None,
        }
    }

    fn is_instruction(&self, code: &str) -> bool {
        !regex!(r"^(%?bb\.|\.[0-9]|[a-zA-Z]+:|- |[{}]$)").is_match(code)
    }

    /// The opcode with its flags, and the name of an intrinsic.
    fn operation<'a>(&self, code: &'a str) -> Option<Cow<'a, str>> {
        if code.ends_with(':') || !self.is_instruction(code) {
            return None;
        }
        let after_results = code.split_once(" = ").map_or(code, |(_, rest)| rest);
        let opcode = regex!(r"^(?:[a-z-]+ )*[A-Za-z][A-Za-z0-9_]*(?: intrinsic\([^)]*\))?");
        Some(Cow::Borrowed(
            opcode
                .find(after_results)
                .map_or(code, |found| found.as_str()),
        ))
    }
}
