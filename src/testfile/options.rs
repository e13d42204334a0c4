//! The options that a note records. Nothing else can reach a note.

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser};

use super::quoting::{quote, split_words, word};
use crate::support::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterKind {
    Keep,
    Drop,
    DropAfter,
}

impl FilterKind {
    pub fn flag(self) -> &'static str {
        match self {
            FilterKind::Keep => "--filter",
            FilterKind::Drop => "--filter-out",
            FilterKind::DropAfter => "--filter-out-after",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub function: Option<String>,
    pub extra_scrub: bool,
    pub no_x86_scrub_sp: bool,
    pub x86_scrub_rip: bool,
    pub no_x86_scrub_mem_shuffle: bool,
    pub tool: Option<String>,
    pub default_march: Option<String>,
    pub print_fixed_stack: bool,
    pub filters: Vec<(FilterKind, String)>,
    pub include_generated_funcs: bool,
    pub disabled: bool,
    pub replace_value_regex: Option<Vec<String>>,
    pub prefix_filecheck_ir_name: Option<String>,
    pub global_value_regex: Option<Vec<String>>,
    pub global_hex_value_regex: Option<Vec<String>>,
    pub no_unused_list: bool,
    pub version: Option<i64>,
    pub scrub_labels: bool,
    pub scrub_registers: bool,
}

/// `--scrub-labels` and `--scrub-registers`, or their negations. `None` leaves it to the test.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScrubChoices {
    pub labels: Option<bool>,
    pub registers: Option<bool>,
}

impl ScrubChoices {
    pub fn turns_any_on(self) -> bool {
        self.labels == Some(true) || self.registers == Some(true)
    }
}

/// The flags behind [`Options`], shared by the command line and the note.
#[derive(Args)]
#[command(next_help_heading = "Checks (recorded in the test's note)")]
#[command(about = None, long_about = None)]
pub struct OptionFlags {
    /// Take only this function, in this run; can be repeated
    #[arg(long, value_name = "NAME")]
    pub function: Vec<String>,
    /// Check only the lines that match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    filter: Vec<String>,
    /// Do not check the lines that match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    filter_out: Vec<String>,
    /// Check nothing after the first line that matches
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    filter_out_after: Vec<String>,
    /// Also check functions that llc creates; the blocks go to the end of the file
    #[arg(long)]
    include_generated_funcs: bool,
    /// Check MIR's fixedStack section too
    #[arg(long)]
    print_fixed_stack: bool,
    /// Turn labels into FileCheck variables
    #[arg(long, overrides_with = "no_scrub_labels")]
    scrub_labels: bool,
    /// Write literal labels again
    #[arg(long)]
    no_scrub_labels: bool,
    /// Turn temporary registers into FileCheck variables
    #[arg(long, overrides_with = "no_scrub_registers")]
    scrub_registers: bool,
    /// Write literal registers again
    #[arg(long)]
    no_scrub_registers: bool,
    /// Match any x86 stack offset (default)
    #[arg(long = "x86_scrub_sp", overrides_with = "no_x86_scrub_sp")]
    x86_scrub_sp: bool,
    /// Keep x86 stack offsets
    #[arg(long = "no_x86_scrub_sp")]
    no_x86_scrub_sp: bool,
    /// Match any symbol before (%rip)
    #[arg(long = "x86_scrub_rip", overrides_with = "no_x86_scrub_rip")]
    x86_scrub_rip: bool,
    /// Keep symbols before (%rip) (default)
    #[arg(long = "no_x86_scrub_rip")]
    no_x86_scrub_rip: bool,
    /// Keep the operands of x86 shuffles that read memory
    #[arg(long = "no_x86_scrub_mem_shuffle")]
    no_x86_scrub_mem_shuffle: bool,
    /// One more command name that counts as llc
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The -march to assume for a RUN line that names no target
    #[arg(long, value_name = "ARCH")]
    default_march: Option<String>,
    /// Leave the text as it is, up to a `UTC_ARGS: --enable` line
    #[arg(long, overrides_with = "enable")]
    disable: bool,
    /// Undo --disable
    #[arg(long)]
    enable: bool,
    /// Do not list the prefixes that got no block
    #[arg(long)]
    no_generate_body_for_unused_prefixes: bool,
    /// Set the note's format version; without N, print this tool's version
    #[arg(long = "version", value_name = "N", allow_negative_numbers = true)]
    pub format_version: Option<Option<i64>>,
    /// Recorded, no effect
    #[arg(long = "extra_scrub")]
    extra_scrub: bool,
    /// Recorded, no effect
    #[arg(long, value_name = "REGEX", num_args = 1.., action = clap::ArgAction::Set)]
    replace_value_regex: Option<Vec<String>>,
    /// Recorded, no effect
    #[arg(long, value_name = "PREFIX")]
    prefix_filecheck_ir_name: Option<String>,
    /// Recorded, no effect
    #[arg(long, value_name = "REGEX", num_args = 1.., action = clap::ArgAction::Set)]
    global_value_regex: Option<Vec<String>>,
    /// Recorded, no effect
    #[arg(long, value_name = "REGEX", num_args = 1.., action = clap::ArgAction::Set)]
    global_hex_value_regex: Option<Vec<String>>,
}

/// What a note may hold: the recorded flags, and those that LLVM's scripts accept there but drop.
#[derive(Parser)]
#[command(
    no_binary_name = true,
    infer_long_args = true,
    args_override_self = true,
    disable_help_flag = true
)]
struct NoteFlags {
    #[command(flatten)]
    flags: OptionFlags,
    #[arg(long)]
    llc_binary: Option<String>,
    #[arg(short, long)]
    verbose: bool,
    #[arg(short, long)]
    update_only: bool,
    #[arg(long)]
    force_update: bool,
}

fn switch(value: &mut bool, on: bool, off: bool) {
    *value = on || (*value && !off);
}

fn replace<T: Clone>(value: &mut Option<T>, given: &Option<T>) {
    *value = given.clone().or(value.take());
}

impl OptionFlags {
    pub fn scrub_choices(&self) -> ScrubChoices {
        let choice = |on: bool, off: bool| (on || off).then_some(on);
        ScrubChoices {
            labels: choice(self.scrub_labels, self.no_scrub_labels),
            registers: choice(self.scrub_registers, self.no_scrub_registers),
        }
    }
}

impl Options {
    /// Applies flags on top of these options. `matches` gives the order of the filters.
    pub fn apply(&mut self, flags: &OptionFlags, matches: &ArgMatches) {
        replace(&mut self.function, &flags.function.last().cloned());
        replace(&mut self.tool, &flags.tool);
        replace(&mut self.default_march, &flags.default_march);
        replace(
            &mut self.prefix_filecheck_ir_name,
            &flags.prefix_filecheck_ir_name,
        );
        replace(&mut self.replace_value_regex, &flags.replace_value_regex);
        replace(&mut self.global_value_regex, &flags.global_value_regex);
        replace(
            &mut self.global_hex_value_regex,
            &flags.global_hex_value_regex,
        );
        self.version = flags.format_version.flatten().or(self.version);
        self.extra_scrub |= flags.extra_scrub;
        self.no_x86_scrub_mem_shuffle |= flags.no_x86_scrub_mem_shuffle;
        self.print_fixed_stack |= flags.print_fixed_stack;
        self.include_generated_funcs |= flags.include_generated_funcs;
        self.no_unused_list |= flags.no_generate_body_for_unused_prefixes;
        switch(
            &mut self.no_x86_scrub_sp,
            flags.no_x86_scrub_sp,
            flags.x86_scrub_sp,
        );
        switch(
            &mut self.x86_scrub_rip,
            flags.x86_scrub_rip,
            flags.no_x86_scrub_rip,
        );
        switch(&mut self.disabled, flags.disable, flags.enable);
        switch(
            &mut self.scrub_labels,
            flags.scrub_labels,
            flags.no_scrub_labels,
        );
        switch(
            &mut self.scrub_registers,
            flags.scrub_registers,
            flags.no_scrub_registers,
        );

        let mut filters = Vec::new();
        for (id, kind, patterns) in [
            ("filter", FilterKind::Keep, &flags.filter),
            ("filter_out", FilterKind::Drop, &flags.filter_out),
            (
                "filter_out_after",
                FilterKind::DropAfter,
                &flags.filter_out_after,
            ),
        ] {
            let positions = matches.indices_of(id).into_iter().flatten();
            filters.extend(
                positions
                    .zip(patterns)
                    .map(|(at, pattern)| (at, (kind, pattern.clone()))),
            );
        }
        filters.sort_by_key(|(at, _)| *at);
        for (_, filter) in filters {
            if !self.filters.contains(&filter) {
                self.filters.push(filter);
            }
        }
    }

    /// Applies the text that follows `UTC_ARGS:`.
    pub fn apply_text(&mut self, text: &str) -> Result<()> {
        let invalid = |cause: &str| {
            Diagnostic::error(format!("cannot read the options on this line: {cause}"))
                .help("correct them; --help lists the options that a note can hold")
        };
        let words = split_words(text).ok_or_else(|| invalid("a quote is not closed"))?;
        let parse = || {
            let matches = NoteFlags::command().try_get_matches_from(words)?;
            Ok((NoteFlags::from_arg_matches(&matches)?.flags, matches))
        };
        let (flags, matches) = parse().map_err(|error: clap::Error| {
            invalid(
                error
                    .to_string()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: "),
            )
        })?;
        self.apply(&flags, &matches);
        Ok(())
    }

    /// The words for `UTC_ARGS:`, in the order that LLVM's scripts write them.
    pub fn utc_args(&self) -> Vec<String> {
        let flag = |name: &str, set: bool| set.then(|| name.to_owned());
        let value = |name: &str, value: &Option<String>| {
            value.as_ref().map(|text| format!("{name} {}", word(text)))
        };
        let list = |name: &str, values: &Option<Vec<String>>| {
            let quoted: Vec<_> = values.iter().flatten().map(|text| quote(text)).collect();
            (!quoted.is_empty()).then(|| format!("{name} {}", quoted.join(" ")))
        };
        let before_filters = [
            flag("--print-fixed-stack", self.print_fixed_stack),
            value("--function", &self.function),
            flag("--extra_scrub", self.extra_scrub),
            flag("--no_x86_scrub_sp", self.no_x86_scrub_sp),
            flag("--x86_scrub_rip", self.x86_scrub_rip),
            flag("--no_x86_scrub_mem_shuffle", self.no_x86_scrub_mem_shuffle),
            value("--tool", &self.tool),
            value("--default-march", &self.default_march),
        ];
        let filters = self
            .filters
            .iter()
            .map(|(kind, pattern)| Some(format!("{} {}", kind.flag(), quote(pattern))));
        let after_filters = [
            flag("--include-generated-funcs", self.include_generated_funcs),
            flag("--disable", self.disabled),
            list("--replace-value-regex", &self.replace_value_regex),
            value("--prefix-filecheck-ir-name", &self.prefix_filecheck_ir_name),
            list("--global-value-regex", &self.global_value_regex),
            list("--global-hex-value-regex", &self.global_hex_value_regex),
            flag(
                "--no-generate-body-for-unused-prefixes",
                self.no_unused_list,
            ),
            self.version
                .filter(|&version| version != 1)
                .map(|version| format!("--version {version}")),
        ];
        before_filters
            .into_iter()
            .chain(filters)
            .chain(after_filters)
            .flatten()
            .collect()
    }

    /// The words for `LLC_CHECKS_ARGS:`: flags that LLVM's scripts would reject.
    pub fn own_args(&self) -> Vec<&'static str> {
        [
            ("--scrub-labels", self.scrub_labels),
            ("--scrub-registers", self.scrub_registers),
        ]
        .into_iter()
        .filter_map(|(flag, set)| set.then_some(flag))
        .collect()
    }
}
