//! Which FileChecks we write the checks for.

use std::collections::HashMap;
use std::ops::Range;

use super::file_check::{FileCheck, Parts};
use super::flow::{Flow, Producer, read_by};
use crate::lit::Script;
use crate::lit::shell::{Command, Word};
use crate::lit::substitute::TEST;
use crate::scrubber::Kind;
use crate::support::diagnostic::Diagnostic;
use crate::testfile::blocks::Block;
use crate::testfile::check_line::CheckLine;
use crate::testfile::options::Options;
use crate::testfile::outline::Outline;
use crate::testfile::source::Source;
use crate::testfile::{Style, ir};

/// A FileCheck that we manage.
pub struct ManagedRun {
    pub file_check: FileCheck,
    pub kind: Kind,
    pub llc: Command,
    /// `None` leaves it to llc's default.
    pub triple: Option<String>,
    /// The lines that hold llc's input: the test, or one part of it.
    pub input_lines: Range<usize>,
    pub producer: Producer,
    /// For each step of the producer, the number of its RUN line.
    pub step_numbers: Vec<usize>,
}

impl ManagedRun {
    pub fn prefixes(&self) -> &[String] {
        &self.file_check.prefixes
    }

    pub fn check_lines(&self) -> Range<usize> {
        self.file_check
            .check_file
            .as_ref()
            .map_or(0..0, |(_, lines)| lines.clone())
    }
}

#[derive(Default)]
pub struct Plan {
    pub runs: Vec<ManagedRun>,
    /// The FileChecks whose checks we leave alone.
    pub others: Vec<FileCheck>,
    pub warnings: Vec<Diagnostic>,
    /// The first hand-written check that kept a RUN line from being ours, as a line number.
    pub hand_written_at: Option<usize>,
}

/// The style of the LLVM script that would serve a file without a note.
pub fn style_for(file_checks: &[FileCheck]) -> Style {
    let has_plain = file_checks
        .iter()
        .any(|file_check| file_check.has_plain_shape && file_check.prints.is_some());
    let deciding = file_checks
        .iter()
        .filter(|file_check| file_check.has_plain_shape || !has_plain);
    let kinds: Vec<Kind> = deciding
        .filter_map(|file_check| file_check.prints)
        .collect();
    match kinds.first() {
        _ if kinds.contains(&Kind::KnownBits) => Style::KnownBits,
        Some(_) if kinds.iter().all(|&kind| kind == Kind::Mir) => Style::Mir,
        _ => Style::Asm,
    }
}

pub struct Planner<'a> {
    pub source: &'a Source<'a>,
    pub script: &'a Script,
    pub flow: &'a Flow,
    pub parts: &'a Parts,
    pub outline: &'a Outline,
    pub blocks: &'a [Block],
    pub options: &'a Options,
    pub style: Style,
    pub is_llc: &'a dyn Fn(&str) -> bool,
    /// Whether to take over lines whose checks are hand-written.
    pub converts: bool,
}

impl Planner<'_> {
    /// For each prefix, the lines that use it outside the blocks and stubs that an updater writes.
    fn hand_written(&self, file_checks: &[FileCheck]) -> HashMap<String, Vec<usize>> {
        let mut lines: HashMap<String, Vec<usize>> = HashMap::new();
        lines.extend(
            file_checks
                .iter()
                .flat_map(|file_check| &file_check.prefixes)
                .map(|prefix| (prefix.clone(), Vec::new())),
        );
        let mut is_generated = vec![false; self.source.len()];
        for block in self.blocks.iter().filter(|block| block.is_generated) {
            is_generated[block.lines.clone()].fill(true);
        }
        for (index, line) in self
            .source
            .lines
            .iter()
            .enumerate()
            .filter(|&(index, _)| !is_generated[index])
        {
            let check = CheckLine::find(line, |prefix| lines.contains_key(prefix))
                .filter(|check| !check.is_stub());
            if let Some(uses) = check.and_then(|check| lines.get_mut(check.prefix)) {
                uses.push(index);
            }
        }
        lines
    }

    fn is_managed_by_llvm(&self, file_check: &FileCheck) -> bool {
        file_check.has_plain_shape && (self.style == Style::Asm || file_check.position.1 == 1)
    }

    /// How to read the output in this file's style.
    fn kind(&self, file_check: &FileCheck, any_prints_mir: bool) -> Option<Kind> {
        match (self.style, file_check.prints) {
            (Style::Asm, Some(kind @ (Kind::Asm | Kind::Isel | Kind::Mir)))
            | (Style::Mir, Some(kind @ Kind::Mir))
            | (Style::KnownBits, Some(kind @ Kind::KnownBits)) => Some(kind),
            // LLVM's script counts the prefixes of such a line as unused ones.
            (Style::Asm, _) if file_check.has_plain_shape => Some(Kind::Asm),
            // A printer pass can write MIR to stderr. Then nothing else explains the note.
            (Style::Mir, None) if file_check.has_plain_shape && !any_prints_mir => Some(Kind::Mir),
            _ => None,
        }
    }

    /// Gives llc the test on standard input, as LLVM's scripts do: its path then cannot reach the output.
    fn feed_test(&self, llc: &mut Command, is_first: bool) {
        let count = llc.args.len();
        llc.args.retain(|word| word.text != TEST);
        let names_test = llc.args.len() < count || llc.stdin.as_deref() == Some(TEST);
        if names_test || (is_first && llc.stdin.is_none()) {
            llc.stdin = Some(TEST.to_owned());
        }
        if names_test && self.source.is_mir && llc.value(&["x"]).is_none() {
            llc.args.extend(["-x", "mir"].map(Word::plain));
        }
    }

    fn run(
        &self,
        file_check: FileCheck,
        kind: Kind,
        llc: Command,
        triples: &mut HashMap<Range<usize>, Option<String>>,
    ) -> ManagedRun {
        let (mut producer, origins) = self
            .flow
            .slice(file_check.position.0, file_check.input_file.as_deref());
        let llc_step = file_check
            .llc
            .map_or(file_check.position.0, |(step, _)| step);
        let inputs = self.flow.steps[llc_step]
            .commands
            .iter()
            .take(file_check.llc.map_or(0, |(_, place)| place + 1));
        let input_part = inputs
            .flat_map(read_by)
            .find_map(|path| self.parts.named_by(path));
        let input_lines = input_part.unwrap_or(0..self.source.len());
        for (step, _) in producer
            .steps
            .iter_mut()
            .zip(&origins)
            .filter(|&(_, &origin)| origin == llc_step)
        {
            for (place, command) in step.commands.iter_mut().enumerate() {
                if (self.is_llc)(&command.program) {
                    self.feed_test(command, place == 0);
                }
            }
        }
        let in_ir = triples.entry(input_lines.clone()).or_insert_with(|| {
            ir::target_triple(self.source, input_lines.clone()).map(str::to_owned)
        });
        let march = llc.value(&["march"]);
        let triple = llc.value(&["mtriple", "triple"]).or(in_ir.as_deref());
        let triple = triple
            .or(march)
            .or(self.options.default_march.as_deref())
            .map(str::to_owned);
        let step_numbers = origins
            .iter()
            .map(|&step| self.script.runs[self.flow.run_lines[step]].number())
            .collect();
        ManagedRun {
            file_check,
            kind,
            llc,
            triple,
            input_lines,
            producer,
            step_numbers,
        }
    }

    pub fn plan(&self, file_checks: Vec<FileCheck>) -> Plan {
        let may_adopt = |file_check: &FileCheck| {
            file_check.prints.is_some() && !self.is_managed_by_llvm(file_check)
        };
        let hand_written = if file_checks.iter().any(may_adopt) {
            self.hand_written(&file_checks)
        } else {
            HashMap::new()
        };
        let first_hand_written = |file_check: &FileCheck| {
            // Beside blocks, checks outside the functions are those that --convert keeps and no update touches.
            let has_blocks = !hand_written.is_empty()
                && self.has_blocks(file_check)
                && !self.options.include_generated_funcs;
            let counts = |&&index: &&usize| {
                file_check.sees(index) && (!has_blocks || self.outline.function_at(index).is_some())
            };
            let uses = file_check
                .prefixes
                .iter()
                .filter_map(|prefix| hand_written.get(prefix));
            uses.filter_map(|lines| lines.iter().find(counts))
                .min()
                .map(|index| index + 1)
        };
        let (mut plan, mut triples) = (Plan::default(), HashMap::new());
        let any_prints_mir = file_checks
            .iter()
            .any(|file_check| file_check.prints == Some(Kind::Mir));
        for file_check in file_checks {
            let (Some(kind), Some(llc), Some(_)) = (
                self.kind(&file_check, any_prints_mir),
                file_check.llc,
                &file_check.check_file,
            ) else {
                plan.others.push(file_check);
                continue;
            };
            match first_hand_written(&file_check)
                .filter(|_| !self.is_managed_by_llvm(&file_check) && !self.converts)
            {
                None => plan.runs.push(self.run(
                    file_check,
                    kind,
                    self.flow.command(llc).clone(),
                    &mut triples,
                )),
                Some(line) => {
                    plan.hand_written_at.get_or_insert(line);
                    plan.warnings.extend(self.frozen_blocks(&file_check, line));
                    plan.others.push(file_check);
                }
            }
        }
        plan
    }

    fn has_blocks(&self, file_check: &FileCheck) -> bool {
        self.blocks
            .iter()
            .any(|block| block.is_generated && file_check.lists(&block.prefix))
    }

    /// Warns if one hand-written line keeps generated blocks from being updated.
    fn frozen_blocks(&self, file_check: &FileCheck, line: usize) -> Option<Diagnostic> {
        let message = format!(
            "this check is hand-written, so the RUN line at line {} is left alone",
            file_check.number
        );
        let warning = Diagnostic::warning(message)
            .at(line)
            .help("give the check a prefix and RUN line of its own, or use --convert");
        self.has_blocks(file_check).then_some(warning)
    }
}
