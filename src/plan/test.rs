//! A test with everything that can be known before a command runs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use crate::config::Config;
use crate::lit::Script;
use crate::lit::condition::Features;
use crate::lit::substitute::Substitutions;
use crate::plan::file_check::{self, Parts};
use crate::plan::flow::Flow;
use crate::plan::planner::{self, Plan, Planner};
use crate::support::diagnostic::{Result, comma_list};
use crate::testfile::Style;
use crate::testfile::blocks::{self, Block};
use crate::testfile::check_line::CheckLine;
use crate::testfile::note::{self, Ownership};
use crate::testfile::options::Options;
use crate::testfile::outline::Outline;
use crate::testfile::source::Source;

/// What the command line says about reading a test.
#[derive(Clone, Debug, Default)]
pub struct Requested {
    pub options: Options,
    /// `--scrub-labels` and `--scrub-registers`, or their negations, which overrule the file.
    pub scrub_choices: [Option<bool>; 2],
    pub style: Option<Style>,
    pub converts: bool,
}

pub struct Test<'a> {
    pub source: Source<'a>,
    pub ownership: Ownership,
    pub style: Style,
    /// The options for the new note.
    pub options: Options,
    /// `--function` from the command line.
    pub only_function: Option<String>,
    pub script: Script,
    pub outline: Outline,
    pub blocks: Vec<Block>,
    pub plan: Plan,
    /// For each line, whether it stands outside all disabled regions.
    pub enabled: Vec<bool>,
    /// For each function, whether it is to be updated.
    pub selected: Vec<bool>,
    /// The command names that count as llc.
    pub llc_names: Vec<String>,
    /// For each prefix whose checks we replace, the lines where that holds.
    managed: BTreeMap<String, Vec<Range<usize>>>,
}

/// Drops the options that have no effect in this style, since LLVM's script for it would reject them.
fn restrict(options: Options, style: Style) -> Options {
    match style {
        Style::Asm => Options {
            print_fixed_stack: false,
            ..options
        },
        _ => Options {
            extra_scrub: false,
            no_x86_scrub_sp: false,
            x86_scrub_rip: false,
            no_x86_scrub_mem_shuffle: false,
            default_march: None,
            scrub_labels: false,
            scrub_registers: false,
            ..options
        },
    }
}

/// Follows the `UTC_ARGS:` lines below the note. Returns the enabled lines and the selected functions.
fn follow_switches(
    source: &Source,
    outline: &Outline,
    mut options: Options,
) -> Result<(Vec<bool>, Vec<bool>)> {
    let (mut enabled, mut selected) = (Vec::with_capacity(source.len()), Vec::new());
    let mut switches = source
        .lines_at(memchr::memmem::find_iter(source.bytes, note::UTC_ARGS))
        .peekable();
    let mut functions = outline.functions.iter().peekable();
    for (index, line) in source.lines.iter().enumerate() {
        if switches.next_if_eq(&index).is_some() && !note::is_note(line) {
            options
                .apply_text(note::utc_args(line).unwrap_or_default())
                .map_err(|error| error.at(index + 1))?;
        }
        enabled.push(!options.disabled);
        if let Some(function) = functions.next_if(|function| function.header == index) {
            selected.push(
                !options.disabled
                    && options
                        .function
                        .as_ref()
                        .is_none_or(|name| *name == function.name),
            );
        }
    }
    Ok((enabled, selected))
}

impl<'a> Test<'a> {
    pub fn parse(
        path: &Path,
        bytes: &'a [u8],
        requested: &Requested,
        config: &Config,
        features: &Features,
    ) -> Result<Self> {
        let source = Source::parse(path, bytes)?;
        let ownership = Ownership::of(&source.lines);
        let mut options = Options {
            function: None,
            ..requested.options.clone()
        };
        if ownership.style().is_some() {
            // A note without `--version` means version 1, which only the command line can raise.
            options.version.get_or_insert(1);
        }
        note::apply_recorded(&source, &ownership, &mut options)?;
        options.scrub_labels = requested.scrub_choices[0].unwrap_or(options.scrub_labels);
        options.scrub_registers = requested.scrub_choices[1].unwrap_or(options.scrub_registers);

        let script = Script::parse(&source, features, Substitutions::new(&config.substitutions))?;
        let llc_names: Vec<String> = ["llc".to_owned()]
            .into_iter()
            .chain(options.tool.clone())
            .chain(config.tools.clone())
            .collect();
        let is_llc = |program: &str| llc_names.iter().any(|name| name == program);
        let (flow, parts) = (Flow::of(&script), Parts::of(&source, &script));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let file_checks = file_check::find(&script, &flow, &source, &parts, &name, &is_llc);
        let style = requested
            .style
            .or(ownership.style())
            .unwrap_or_else(|| planner::style_for(&file_checks));

        let options = restrict(options, style);
        let outline = Outline::of(&source, style);
        let appends = options.include_generated_funcs && style == Style::Asm;
        let blocks = blocks::find(
            &source,
            &outline,
            &Options {
                include_generated_funcs: appends,
                ..options.clone()
            },
        );
        let plan = Planner {
            source: &source,
            script: &script,
            flow: &flow,
            parts: &parts,
            outline: &outline,
            blocks: &blocks,
            options: &options,
            style,
            is_llc: &is_llc,
            converts: requested.converts,
        }
        .plan(file_checks);

        let only_function = requested
            .options
            .function
            .clone()
            .filter(|_| options.function.is_none());
        let function = only_function.clone().or(options.function.clone());
        let (enabled, selected) = follow_switches(
            &source,
            &outline,
            Options {
                function,
                ..options.clone()
            },
        )?;
        let managed = BTreeMap::new();
        let mut test = Test {
            source,
            ownership,
            style,
            options,
            only_function,
            script,
            outline,
            blocks,
            plan,
            enabled,
            selected,
            llc_names,
            managed,
        };
        for run in &test.plan.runs {
            for prefix in run.prefixes() {
                let ranges = test.managed.entry(prefix.clone()).or_default();
                ranges.extend(Some(run.check_lines()).filter(|lines| !ranges.contains(lines)));
            }
        }
        Ok(test)
    }

    /// Has the checks of a prefix replaced although no RUN line lists it any longer.
    pub fn retire(&mut self, prefix: &str) {
        if !self.is_read_elsewhere(prefix) {
            self.managed
                .entry(prefix.to_owned())
                .or_insert_with(|| Vec::from([0..self.source.len(); 1]));
        }
    }

    /// Whether a FileCheck that we do not manage, or that `%if` hides, reads this prefix.
    pub fn is_read_elsewhere(&self, prefix: &str) -> bool {
        self.script.hidden_words.contains(prefix)
            || self
                .plan
                .others
                .iter()
                .any(|file_check| file_check.lists(prefix))
    }

    pub fn managed_prefixes(&self) -> impl Iterator<Item = &str> {
        self.managed.keys().map(String::as_str)
    }

    pub fn manages(&self, prefix: &str, index: usize) -> bool {
        self.managed
            .get(prefix)
            .is_some_and(|ranges| ranges.iter().any(|lines| lines.contains(&index)))
    }

    pub fn managed_check(&self, index: usize) -> Option<CheckLine<'_>> {
        self.source
            .check(index)
            .filter(|check| self.manages(check.prefix, index))
    }

    /// A line for an error that leaves the whole test without blocks.
    pub fn functions_left(&self) -> Option<String> {
        let names = comma_list(
            self.outline
                .functions
                .iter()
                .map(|function| format!("`{}`", function.name)),
        );
        (!names.is_empty()).then(|| format!("so there is no block for {names}"))
    }

    /// Whether all blocks stand at the end of the file.
    pub fn appends_blocks(&self) -> bool {
        self.options.include_generated_funcs && self.style == Style::Asm
    }

    /// Whether an update replaces a managed check that stands on this line.
    pub fn regenerates(&self, index: usize) -> bool {
        let after = self
            .outline
            .functions
            .partition_point(|function| function.lines.start <= index);
        let in_selected = after > 0
            && self.selected[after - 1]
            && self.outline.functions[after - 1].lines.contains(&index);
        self.enabled.get(index) != Some(&false) && (in_selected || self.appends_blocks())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::testfile::conflicts;

    const SAMPLES: [(&str, &str); 5] = [
        (
            "a.ll",
            include_str!("../../testdata/generated/lit-language.ll"),
        ),
        (
            "a.ll",
            include_str!("../../testdata/generated/split-file.ll"),
        ),
        ("a.ll", include_str!("../../testdata/generated/filters.ll")),
        (
            "a.ll",
            include_str!("../../testdata/generated/disabled-region.ll"),
        ),
        (
            "a.mir",
            include_str!("../../testdata/generated/generic.mir"),
        ),
    ];
    /// What the RUN lexer, the note parser and the test parser react to, between `~`.
    const TOKENS: &str = "\"~'~\\~\\\n~\n~\r~|~||~&&~&~;~<~>~2>&~>>~%~%{~%}~%if ~%else~%(line-~%t~(~)~!~{{~}~{~@~é~\u{e000}~ \
        ~RUN:~DEFINE:~END.~UTC_ARGS:~--filter~--version~---~...~name:~body: |~define ~not ~env ~cd ~-o~\n<<<<<<< a\n~\n=======\n";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_mutated_test_is_parsed_or_refused_with_its_line(
            (name, text) in select(&SAMPLES[..]),
            edits in prop::collection::vec((any::<Index>(), 0..12usize, select(TOKENS.split('~').collect::<Vec<_>>())), 1..6),
        ) {
            let mut bytes = text.as_bytes().to_vec();
            for (at, removed, token) in edits {
                let at = at.index(bytes.len().min(900));
                bytes.splice(at..bytes.len().min(at + removed), token.bytes());
            }
            let lines = 1..=bytes.split(|&byte| byte == b'\n').count();
            let parse = || Test::parse(Path::new(name), &bytes, &Requested::default(), &Config::default(), &Features::default());
            match conflicts::resolve(&bytes).and_then(|_| parse()) {
                Ok(test) => prop_assert!(test.outline.functions.iter().all(|function| function.lines.contains(&function.header))),
                Err(error) => prop_assert!(error.line.is_some_and(|line| lines.contains(&line)), "{error:?}"),
            }
        }
    }
}
