//! Which FileChecks we write the checks for.

use std::cell::LazyCell;
use std::collections::HashMap;

use index_vec::IndexVec;

use super::authors::Author;
use super::blocks::Block;
use super::file_check::{FileCheck, LlcNames, Wiring};
use super::flow::{Position, read_by};
use crate::lit::shell::Command;

use crate::style::{self, Offer, StyleRef};
use crate::support::diagnostic::Diagnostic;
use crate::support::ids::{LineId, Lines, RunId};
use crate::testfile::check_line::CheckLine;
use crate::testfile::ir;
use crate::testfile::options::Options;
use crate::testfile::outline::Outline;

/// A FileCheck whose checks we write. "Run", for short.
pub struct ManagedRun {
    pub file_check: FileCheck,
    pub style: StyleRef,
    pub llc: Command,
    /// `None` leaves it to llc's default.
    pub triple: Option<String>,
    /// The lines that hold llc's input: the test, or one part of it.
    pub input_lines: Lines,
}

impl ManagedRun {
    pub fn prefixes(&self) -> &[String] {
        &self.file_check.prefixes
    }

    pub fn check_lines(&self) -> Lines {
        self.file_check.check_lines()
    }

    /// Where its RUN line starts.
    pub fn line(&self) -> LineId {
        self.file_check.line
    }
}

#[derive(Default)]
pub struct Plan {
    pub runs: IndexVec<RunId, ManagedRun>,
    /// The FileChecks whose checks we leave alone.
    pub others: Vec<FileCheck>,
    pub llc_names: LlcNames,
    pub warnings: Vec<Diagnostic>,
    /// The first hand-written check that kept a RUN line from being ours.
    pub hand_written_at: Option<LineId>,
}

/// What an llc command compiles for, if the test says so.
pub fn triple_of<'a>(
    llc: &'a Command,
    in_ir: Option<&'a str>,
    options: &'a Options,
) -> Option<&'a str> {
    llc.value(&["mtriple", "triple"])
        .or(in_ir)
        .or(llc.value(&["march"]))
        .or(options.default_march.as_deref())
}

impl Plan {
    /// The FileChecks that we manage, then the others.
    pub fn file_checks(&self) -> impl Iterator<Item = &FileCheck> {
        self.runs
            .iter()
            .map(|run| &run.file_check)
            .chain(&self.others)
    }
}

/// The style of the LLVM script that would serve a file without a note.
pub fn style_for(file_checks: &[FileCheck]) -> StyleRef {
    let printed = |only_plain: bool| -> Vec<StyleRef> {
        let deciding = file_checks
            .iter()
            .filter(|check| check.has_plain_shape || !only_plain);
        deciding.filter_map(|check| check.prints).collect()
    };
    // The lines that LLVM's scripts can read decide, if there are any.
    let by_plain_lines = printed(true);
    if by_plain_lines.is_empty() {
        return style::for_new_test(&printed(false));
    }
    style::for_new_test(&by_plain_lines)
}

/// For each prefix, the lines that use it outside the blocks and stubs that an updater writes.
type HandWritten<'a> = HashMap<&'a str, Vec<LineId>>;

pub struct Planner<'a> {
    pub wiring: &'a Wiring<'a>,
    pub outline: &'a Outline,
    pub blocks: &'a [Block],
    pub authors: &'a IndexVec<LineId, Author>,
    pub options: &'a Options,
    pub style: StyleRef,
    /// Whether to take over lines whose checks are hand-written.
    pub converts: bool,
    /// For `--mend`, which renews blocks around hand-written checks.
    pub keeps_hand_written: bool,
    /// Whether the note names a script that we stand in for.
    pub has_our_note: bool,
}

impl Planner<'_> {
    pub fn plan(&self, file_checks: &[FileCheck]) -> Plan {
        let mut plan = Plan {
            llc_names: self.wiring.llc_names.clone(),
            ..Plan::default()
        };
        let hand_written = LazyCell::new(|| self.hand_written(file_checks));
        let test_has_own_output = file_checks
            .iter()
            .any(|check| check.prints == Some(self.style));
        let mut triples = HashMap::new();
        for file_check in file_checks {
            let style = self.style.accept(&Offer {
                prints: file_check.prints,
                has_plain_shape: file_check.has_plain_shape,
                test_has_own_output,
            });
            let (Some(style), Some(llc), Some(_)) = (style, file_check.llc, file_check.check_file)
            else {
                plan.others.push(file_check.clone());
                continue;
            };
            let is_mended = self.keeps_hand_written && self.has_traces_of_blocks(file_check);
            let is_left_to_people = || {
                !self.has_our_note || self.first_hand_written(file_check, &hand_written).is_some()
            };
            if self.keeps_hand_written && !is_mended && !self.converts && is_left_to_people() {
                plan.others.push(file_check.clone());
                continue;
            }
            let replaces_any_check =
                self.converts || is_mended || self.is_managed_by_llvm(file_check);
            if !replaces_any_check
                && let Some(line) = self.first_hand_written(file_check, &hand_written)
            {
                plan.hand_written_at.get_or_insert(line);
                plan.warnings.extend(self.frozen_blocks(file_check, line));
                plan.others.push(file_check.clone());
                continue;
            }
            let input_lines = self.input_lines(llc);
            let triple_in_ir = triples
                .entry(input_lines)
                .or_insert_with(|| ir::target_triple(self.wiring.source, input_lines));
            plan.runs
                .push(self.managed_run(file_check, style, llc, *triple_in_ir));
        }
        plan
    }

    fn is_managed_by_llvm(&self, file_check: &FileCheck) -> bool {
        let has_leading_commands = file_check.position.place > 1;
        file_check.has_plain_shape
            && (self.style.habits().runs_leading_commands || !has_leading_commands)
    }

    fn hand_written<'f>(&self, file_checks: &'f [FileCheck]) -> HandWritten<'f> {
        let source = self.wiring.source;
        let prefixes = file_checks
            .iter()
            .flat_map(|file_check| &file_check.prefixes);
        let mut uses: HandWritten = prefixes
            .map(|prefix| (prefix.as_str(), Vec::new()))
            .collect();
        let is_not_generated = |&line: &LineId| self.authors[line] != Author::Generated;
        for line in source.all().iter().filter(is_not_generated) {
            if let Some(check) = CheckLine::find(source.text(line), |word| uses.contains_key(word))
                && !check.is_stub()
                && let Some(lines) = uses.get_mut(check.prefix)
            {
                lines.push(line);
            }
        }
        uses
    }

    /// The first check that an update would lose if it took this FileCheck over.
    fn first_hand_written(&self, file_check: &FileCheck, uses: &HandWritten) -> Option<LineId> {
        // Once a prefix has blocks, its checks between the functions are those that --convert
        // kept, and no update touches them.
        let appends = self.options.include_generated_funcs && self.style.habits().can_append_blocks;
        let spares_outside = self.has_blocks(file_check) && !appends;
        let is_at_risk = |line: &LineId| {
            file_check.sees(*line) && (!spares_outside || self.outline.function_at(*line).is_some())
        };
        let lines = file_check
            .prefixes
            .iter()
            .filter_map(|prefix| uses.get(prefix.as_str()));
        lines
            .filter_map(|lines| lines.iter().copied().find(is_at_risk))
            .min()
    }

    fn has_blocks(&self, file_check: &FileCheck) -> bool {
        self.blocks
            .iter()
            .any(|block| block.is_generated && file_check.lists(&block.prefix))
    }

    /// As [`Planner::has_blocks`], but hand-written checks may have been added to all of them.
    fn has_traces_of_blocks(&self, file_check: &FileCheck) -> bool {
        let mut listed = self.blocks.iter().filter(|it| file_check.lists(&it.prefix));
        listed.any(|block| {
            let has_label = self.authors[block.lines.start] != Author::HandWritten;
            block.is_generated || block.starts_as_generated || (self.has_our_note && has_label)
        })
    }

    /// Warns if one hand-written line keeps generated blocks from being updated.
    fn frozen_blocks(&self, file_check: &FileCheck, line: LineId) -> Option<Diagnostic> {
        if !self.has_blocks(file_check) {
            return None;
        }
        let number = file_check.line.number();
        let message =
            format!("this check is hand-written, so the RUN line at line {number} is left alone");
        let help = "give the check a prefix and RUN line of its own, or use --convert";
        Some(Diagnostic::warning(message).at(line).help(help))
    }

    /// The `split-file` part that this llc, or a command before it, reads; else the whole test.
    pub(super) fn input_lines(&self, llc: Position) -> Lines {
        let up_to_llc = &self.wiring.flow.steps[llc.step].commands[..=llc.place];
        let mut paths = up_to_llc.iter().flat_map(read_by);
        let part = paths.find_map(|path| self.wiring.parts.named_by(path));
        part.unwrap_or(self.wiring.source.all())
    }

    pub(super) fn managed_run(
        &self,
        file_check: &FileCheck,
        style: StyleRef,
        llc_position: Position,
        triple_in_ir: Option<&str>,
    ) -> ManagedRun {
        let llc = self.wiring.flow.command(llc_position);
        let triple = triple_of(llc, triple_in_ir, self.options);
        ManagedRun {
            file_check: file_check.clone(),
            style,
            llc: llc.clone(),
            triple: triple.map(str::to_owned),
            input_lines: self.input_lines(llc_position),
        }
    }
}
