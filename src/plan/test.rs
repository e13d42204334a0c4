//! A test with everything that can be known before a command runs.

use std::path::Path;

use index_vec::IndexVec;

use super::authors::Author;
use super::blocks::{self, Block};
use super::file_check::{LlcNames, Wiring};
use super::ownership::Ownership;
use super::planner::{self, Plan, Planner};
use super::scope::{FunctionChoice, ManagedPrefixes, Scope};
use crate::config::Config;
use crate::lit::condition::Features;
use crate::lit::suite::Answer;
use crate::lit::{LitContext, Script};
use crate::style::StyleRef;
use crate::style::placing::OldText;
use crate::support::diagnostic::{Result, quoted_list};
use crate::support::ids::{LineId, Lines};
use crate::target::{ScrubStep, Switch};
use crate::testfile::check_line::CheckLine;
use crate::testfile::options::{Options, ScrubChoices};
use crate::testfile::outline::Outline;
use crate::testfile::source::Source;

/// What the command line says about reading a test.
#[derive(Clone, Debug, Default)]
pub struct Requested {
    pub options: Options,
    /// Unlike the other options, these overrule the file.
    pub scrub_choices: ScrubChoices,
    pub functions: FunctionChoice,
    pub style: Option<StyleRef>,
    pub converts: bool,
    /// For `--mend`: no hand-written check may go unless a block says as much.
    pub keeps_hand_written: bool,
}

/// It never changes once it is parsed.
pub struct Test<'a> {
    pub source: Source<'a>,
    pub ownership: Ownership,
    pub style: StyleRef,
    /// The options for the new note.
    pub options: Options,
    pub script: Script,
    pub outline: Outline,
    pub blocks: Vec<Block>,
    pub plan: Plan,
    pub scope: Scope,
    managed: ManagedPrefixes,
    pub(super) authors: IndexVec<LineId, Author>,
}

/// The command line's options, then the note's, then the choices that overrule the note.
fn options_for(source: &Source, ownership: &Ownership, requested: &Requested) -> Result<Options> {
    let given = Options {
        function: None,
        ..requested.options.clone()
    };
    let recorded = ownership.recorded_options(source, given)?;
    let choices = requested.scrub_choices;
    Ok(Options {
        scrub_labels: choices.labels.unwrap_or(recorded.scrub_labels),
        scrub_registers: choices.registers.unwrap_or(recorded.scrub_registers),
        ..recorded
    })
}

/// Whether a check spells out a stack offset that a block would have a wildcard for.
fn checks_stack_offsets(source: &Source, plan: &Plan, config: &Config) -> bool {
    let hides_offsets = |step: &&ScrubStep| {
        let option = step.except.as_ref().map(|except| except.option);
        matches!(option, Some(Switch::KeepStackOffsets))
    };
    let mut runs = plan
        .runs
        .iter()
        .filter(|run| run.style.habits().is_target_syntax);
    runs.any(|run| {
        let triple = run.triple.as_deref().unwrap_or_default();
        let steps = config.catalog().target(triple, false).steps.iter();
        steps.filter(hides_offsets).any(|step| {
            let texts = source.texts(run.check_lines());
            let mut checks =
                texts.filter_map(|text| CheckLine::find(text, |it| run.file_check.lists(it)));
            checks.any(|check| step.apply(check.pattern).is_some())
        })
    })
}

fn appends_blocks(style: StyleRef, options: &Options) -> bool {
    options.include_generated_funcs && style.habits().can_append_blocks
}

impl<'a> Test<'a> {
    pub fn parse(
        path: &Path,
        bytes: &'a [u8],
        requested: &Requested,
        config: &Config,
        features: &Features,
        answer: Answer,
    ) -> Result<Self> {
        let source = Source::parse(path, bytes)?;
        let ownership = Ownership::of(source.texts(source.all()));
        let options = options_for(&source, &ownership, requested)?;
        let known_style = requested.style.or(ownership.style());
        let updates_inactive_if_lines =
            known_style.is_none_or(|style| style.habits().updates_inactive_if_lines);
        let context = LitContext {
            features,
            configured: &config.substitutions,
            answer,
            stem: &path.file_stem().unwrap_or_default().to_string_lossy(),
            updates_inactive_if_lines,
        };
        let script = Script::parse(&source, &context)?;

        let llc_names = LlcNames(options.tool.iter().chain(&config.tools).cloned().collect());
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let wiring = Wiring::new(&source, &script, llc_names, &file_name);
        let file_checks = wiring.file_checks();
        let style = known_style.unwrap_or_else(|| planner::style_for(&file_checks));
        let has_gates = script.run_lines.iter().any(|line| line.gate.is_some());
        if has_gates && !style.habits().updates_inactive_if_lines {
            // A new test has turned out to be of a style that leaves hidden lines alone.
            let requested = Requested {
                style: Some(style),
                ..requested.clone()
            };
            return Test::parse(path, bytes, &requested, config, features, script.answer);
        }

        let options = style.restrict(options);
        let outline = style.outline(&source);
        let (blocks, authors) =
            blocks::find(&source, &outline, &options, appends_blocks(style, &options));
        let planner = Planner {
            wiring: &wiring,
            outline: &outline,
            blocks: &blocks,
            authors: &authors,
            options: &options,
            style,
            converts: requested.converts,
            keeps_hand_written: requested.keeps_hand_written,
            has_our_note: ownership.is_ours(),
        };
        let plan = planner.plan(&file_checks);

        let mut options = options;
        if requested.converts && !ownership.is_ours() {
            options.no_x86_scrub_sp |= checks_stack_offsets(&source, &plan, config);
        }

        let scope = Scope::of(&source, &outline, &options, &requested.functions)?;
        let managed = ManagedPrefixes::of(&plan);
        Ok(Test {
            source,
            ownership,
            style,
            options,
            script,
            outline,
            blocks,
            plan,
            scope,
            managed,
            authors,
        })
    }

    /// Who wrote the check on this line. Any other line is hand-written.
    pub fn author(&self, line: LineId) -> Author {
        self.authors[line]
    }

    pub fn has_hand_written_check(&self, line: LineId) -> bool {
        self.author(line) == Author::HandWritten && self.source.check(line).is_some()
    }

    /// The blocks whose labels stand among these lines.
    pub fn blocks_in(&self, lines: Lines) -> &[Block] {
        let before = |line: LineId| self.blocks.partition_point(|it| it.lines.start < line);
        &self.blocks[before(lines.start)..before(lines.end)]
    }

    /// Whether a FileCheck that we do not manage, or that `%if` hides, reads this prefix.
    pub fn is_read_elsewhere(&self, prefix: &str) -> bool {
        self.script.hidden_words.contains(prefix)
            || self.plan.others.iter().any(|other| other.lists(prefix))
    }

    pub fn managed_prefixes(&self) -> impl Iterator<Item = &str> {
        self.managed.names()
    }

    /// The prefixes of all FileChecks, managed or not. Some may come twice.
    pub fn all_prefixes(&self) -> impl Iterator<Item = &str> {
        let others = self.plan.others.iter().flat_map(|other| &other.prefixes);
        self.managed_prefixes().chain(others.map(String::as_str))
    }

    /// Whether a managed FileCheck would read a check of this prefix on this line.
    pub fn manages(&self, prefix: &str, line: LineId) -> bool {
        self.managed.holds(prefix, line)
    }

    pub fn managed_check(&self, line: LineId) -> Option<CheckLine<'_>> {
        self.source
            .check(line)
            .filter(|check| self.manages(check.prefix, line))
    }

    /// A line for an error that leaves the whole test without blocks.
    pub fn functions_left(&self) -> Option<String> {
        let names = quoted_list(self.outline.functions.iter().map(|function| &function.name));
        (!names.is_empty()).then(|| format!("so there is no block for {names}"))
    }

    /// Whether all blocks stand at the end of the file.
    pub fn appends_blocks(&self) -> bool {
        appends_blocks(self.style, &self.options)
    }

    /// Whether the functions that only the output has get blocks between those of the test.
    pub fn adds_generated_functions(&self) -> bool {
        let updates_all = !self.scope.is_partial && self.options.function.is_none();
        self.options.include_generated_funcs && !self.appends_blocks() && updates_all
    }

    /// The blocks that only their label ties to a function, under `--include-generated-funcs`.
    pub fn blocks_outside_functions(&self) -> impl Iterator<Item = &Block> {
        self.blocks
            .iter()
            .filter(|block| self.appends_blocks() || self.renews_added(block))
    }

    /// Whether this is the block of a function that only the output has, and an update renews it.
    fn renews_added(&self, block: &Block) -> bool {
        block.is_added && self.adds_generated_functions() && self.scope.enabled[block.lines.start]
    }

    /// Whether this line is in such a block, unless a person wrote its label.
    pub fn is_in_added_block(&self, line: LineId) -> bool {
        let begun = self.blocks.partition_point(|it| it.lines.start <= line);
        self.blocks[..begun].last().is_some_and(|block| {
            block.lines.contains(line)
                && self.renews_added(block)
                && self.author(block.lines.start) != Author::HandWritten
        })
    }

    /// Whether an update replaces a managed check that stands on this line.
    pub fn regenerates(&self, line: LineId) -> bool {
        if self.scope.enabled.get(line) == Some(&false) {
            return false;
        }
        let function = self.outline.function_at(line);
        self.appends_blocks()
            || self.is_in_added_block(line)
            || function.is_some_and(|function| self.scope.updates(function))
    }

    /// The blocks that an updater wrote. Without a note, even one in our layout may be someone's
    /// own work.
    pub fn generated_blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks
            .iter()
            .filter(|block| block.is_generated && self.ownership.is_ours())
    }

    /// The test as its style needs to see it, to make room for new blocks.
    pub fn old_text(&self) -> OldText<'_> {
        OldText {
            source: &self.source,
            style: self.style,
            enabled: &self.scope.enabled,
            is_managed_check: Box::new(|line| self.managed_check(line).is_some()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::plan::conflicts;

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
    const TOKENS: &str = "\"~'~\\~\\\n~\n~\r~|~||~&&~&~;~<~>~2>&~>>~%~%{~%}~%if ~%else~%(line-~\
        %t~(~)~!~{{~}~{~@~é~\u{e000}~ ~RUN:~DEFINE:~END.~UTC_ARGS:~--filter~--version~---~...~\
        name:~body: |~define ~not ~env ~cd ~-o~\n<<<<<<< a\n~\n=======\n";

    /// Where to cut, how many bytes, and what to put there.
    fn mutations() -> impl Strategy<Value = Vec<(Index, usize, &'static str)>> {
        let token = select(TOKENS.split('~').collect::<Vec<_>>());
        prop::collection::vec((any::<Index>(), 0..12usize, token), 1..6)
    }

    fn parse<'a>(name: &str, bytes: &'a [u8]) -> Result<Test<'a>> {
        conflicts::resolve(bytes)?;
        let (config, features) = (Config::default(), Features::default());
        Test::parse(
            Path::new(name),
            bytes,
            &Requested::default(),
            &config,
            &features,
            Answer::NotAsked,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_mutated_test_is_parsed_or_refused_with_its_line(
            (name, text) in select(&SAMPLES[..]),
            mutations in mutations(),
        ) {
            let mut bytes = text.as_bytes().to_vec();
            for (at, removed, token) in mutations {
                let at = at.index(bytes.len().min(900));
                bytes.splice(at..bytes.len().min(at + removed), token.bytes());
            }
            let numbers = 1..=bytes.split(|&byte| byte == b'\n').count();
            match parse(name, &bytes) {
                Ok(test) => {
                    for function in &test.outline.functions {
                        prop_assert!(function.lines.contains(function.header));
                    }
                }
                Err(error) => {
                    prop_assert!(error.line.is_some_and(|line| numbers.contains(&line)));
                }
            }
        }
    }
}
