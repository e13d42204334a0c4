//! Assembly, as `update_llc_test_checks.py` checks it.

use std::borrow::Cow;

use regex::{Regex, regex};

use super::placing::{OldText, Room};
use super::{Fit, Habits, Offer, Registered, Stream, Style, StyleRef};
use crate::lit::shell::Command;
use crate::scrubber::asm::{self, FIRST_PADDING, LATER_PADDING};
use crate::scrubber::{Context, Functions};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::{self, CheckLine, Directive};
use crate::testfile::options::Options;
use crate::testfile::outline::Function;

pub struct Assembly;

inventory::submit!(Registered(&Assembly));

pub const HABITS: Habits = Habits {
    checks_other_output_kinds: true,
    runs_leading_commands: true,
    updates_inactive_if_lines: true,
    can_append_blocks: true,
    lists_unused_prefixes: true,
    pads_checks: true,
    is_target_syntax: true,
    ..Habits::NONE
};

/// The mnemonic of a line with its prefixes, such as `lock addl`. A label has none.
pub fn operation(code: &str) -> Option<Cow<'_, str>> {
    if code.ends_with(':') {
        return None;
    }
    // Hexagon, BPF and SPIR-V spell an instruction as an expression.
    if (code.contains("= ") && !code.contains("{{.*#+}}")) || code.starts_with("if ") {
        return Some(regex!(r"\b[a-z]{0,2}[0-9]+\b").replace_all(code, ""));
    }
    let mnemonic = regex!(r"^(?:(?:lock|rep[a-z]*|notrack|data16|rex64|[@{;#/]\S*) +)*\S+");
    // AMDGPU issues two operations on one line.
    let mnemonics = code
        .split(" :: ")
        .filter_map(|part| Some(mnemonic.find(part)?.as_str()));
    Some(Cow::Owned(mnemonics.collect::<Vec<_>>().join(" ")))
}

/// Checks for `--strict-whitespace` with `--match-full-lines` start with a regex instead.
fn fit_of_padding(check: &CheckLine, padding: &str) -> Fit {
    if check.pattern.starts_with(padding) || check.pattern.starts_with("{{") {
        Fit::Exact
    } else {
        Fit::Loose
    }
}

impl Style for Assembly {
    fn name(&self) -> &'static str {
        "asm"
    }

    fn output_name(&self) -> &'static str {
        "assembly"
    }

    fn script(&self) -> Option<&'static str> {
        Some("update_llc_test_checks.py")
    }

    fn rank(&self) -> u8 {
        0
    }

    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn recognise(&self, llc: &Command) -> Option<Stream> {
        super::prints_text(llc).then_some(Stream::Output)
    }

    fn accept(&self, offer: &Offer) -> Option<StyleRef> {
        // The script reads llc's standard output, and of standard error only the styles that
        // have no script of their own.
        let served: [StyleRef; 2] = [&Assembly, &super::mir::Mir];
        match offer.prints {
            Some(style) if served.contains(&style) || style.script().is_none() => Some(style),
            // LLVM's script counts the prefixes of such a line as unused ones.
            _ if offer.has_plain_shape => Some(&Assembly),
            _ => None,
        }
    }

    fn restrict(&self, options: Options) -> Options {
        Options {
            print_fixed_stack: false,
            ..options
        }
    }

    fn scrub(&self, output: &str, context: &Context) -> Result<Functions> {
        asm::scrub(output, context)
    }

    /// `;.` frames the checks of globals, which opt's script writes.
    fn is_separator(&self, line: &str) -> bool {
        check_line::is_separator(line) || line.trim_ascii_start() == ";."
    }

    /// Like LLVM's script, it keeps leading comments, lone `;` included, but not blank lines.
    fn make_room(&self, old: &OldText, function: &Function, gets_blocks: bool) -> Room {
        let is_text = |line| old.is_blank_or_comment(line);
        let is_users_text = |line| is_text(line) && !(old.is_managed_check)(line);
        let Some(place) = old.first_after_header(function, is_users_text) else {
            return Room::default();
        };
        // With no block to end them, the leading lines of the next update would reach further.
        let leading_end = if gets_blocks {
            Some(place)
        } else {
            old.first_after_header(function, is_text)
        };
        let Some(leading_end) = leading_end else {
            return Room::default();
        };

        let mut dropped = old.checks_in(function.lines.start.until(function.header));
        let leading = (function.header + 1).until(leading_end).iter();
        dropped
            .extend(leading.filter(|&line| old.enabled[line] && old.source.text(line).is_empty()));
        dropped.extend(old.checks_in(place.until(function.lines.end)));
        Room {
            dropped,
            place: Some(place),
        }
    }

    fn owns_label(&self, _pattern: &str) -> bool {
        true
    }

    fn fit(&self, check: &CheckLine, is_first: bool, options: &Options) -> Fit {
        let is_filtered = !options.filters.is_empty();
        match check.directive {
            _ if check.is_literal => Fit::None,
            Directive::Plain if is_filtered => fit_of_padding(check, LATER_PADDING),
            Directive::Plain if is_first => fit_of_padding(check, FIRST_PADDING),
            Directive::Next | Directive::Empty | Directive::Same if is_first => Fit::Loose,
            Directive::Next => fit_of_padding(check, LATER_PADDING),
            Directive::Empty => Fit::Exact,
            Directive::Same if options.scrub_registers => Fit::Exact,
            Directive::Same => Fit::Loose,
            _ => Fit::None,
        }
    }

    /// `%0` is a register or a relocation here, so only FileCheck's variables count.
    fn variables(&self) -> &'static Regex {
        regex!(r"\[\[[A-Za-z_][A-Za-z0-9_]*")
    }
}
