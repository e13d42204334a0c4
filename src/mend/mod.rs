//! Repairs hand-written checks: the smallest edit that lets them pass, or the reason for none.
//!
//! ```text
//! checks + output ──► sections ──► beam search ──► safeguards ──► hold ──► combine ──► verify
//! ```
//!
//! Up to the safeguards, each failing FileCheck is on its own. The `-NOT`s are set aside until
//! `verify`, so that no check is edited to dodge one.

mod beam;
mod combine;
mod cursor;
mod evidence;
mod functions;
mod hold;
pub mod input;
mod labels;
mod layout;
mod line;
mod listing;
mod output;
mod owners;
mod patch;
mod refusal;
mod safeguards;
mod sections;
mod selection;
mod solution;
mod steps;
mod strictness;
mod verify;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;

use crate::config::Config;
use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::support::diagnostic::Diagnostic;
use crate::support::ids::LineId;
use crate::testfile::check_line::Directive;
use combine::{NeededEdits, Sharing};
use cursor::Budget;
pub use evidence::Code;
use evidence::EditEvidence;
pub use hold::Hold;
use hold::OutputDialect;
use listing::CheckList;
use output::LlcOutput;
pub use owners::CheckOwners;
use patch::{OldLines, Patches};
pub use refusal::{Reason, Refusal};
use safeguards::{Forbidden, Safeguards};
use selection::WantedChecks;
use solution::{CheckEdit, LEAST_SIMILARITY, Learnt, Solution};

/// One FileCheck that reads this test's checks, with the text that it gets.
pub struct Reading<'a> {
    pub file_check: &'a FileCheck,
    pub input: &'a [u8],
    pub passes: bool,
}

/// One whole line that is rewritten, inserted or removed.
pub struct LineEdit {
    /// Where it stands in the old text.
    pub line: LineId,
    pub old: Option<String>,
    pub new: Option<String>,
    /// `None` if only a spelling, a register, a label or a place in the frame changes.
    pub hold: Option<Hold>,
    /// The test's function that the check stands for.
    pub function: Option<String>,
    pub code: Code,
}

pub struct Repaired {
    pub bytes: Vec<u8>,
    pub edits: Vec<LineEdit>,
    /// What a reviewer should look at, such as the `-NOT`s of each edited section.
    pub notes: Vec<Diagnostic>,
}

/// A reading that the model of FileCheck understands.
struct CheckRun<'a> {
    /// Its index among the readings.
    reader: usize,
    file_check: &'a FileCheck,
    passes: bool,
    listing: CheckList<'a>,
    output: LlcOutput<'a>,
    /// The solutions for the labels, which `listing` already has in their new form.
    labels: Vec<Solution>,
    /// The checks that `listing` leaves out. See [`selection::obstacles`].
    passed_over: HashSet<LineId>,
}

impl CheckRun<'_> {
    /// The evidence for each line of a change.
    fn evidence(&self, solution: &Solution, change: &CheckEdit) -> Vec<EditEvidence> {
        let count = match &change.action {
            solution::Repair::Insert(lines) => lines.len(),
            _ => 1,
        };
        let evidence = |line| EditEvidence {
            hold: hold::of(&self.listing, &self.output, change, line),
            code: self.output.code_around(line, &solution.section.within),
        };
        (change.output_line..).take(count).map(evidence).collect()
    }
}

/// The solutions for all failing sections, each with its FileCheck.
type Solutions<'a> = Vec<(&'a CheckRun<'a>, Solution)>;

/// Leaves out a passing FileCheck that the model cannot read: the real one checks it afterwards.
fn cases<'a>(
    test: &'a Test,
    config: &'a Config,
    old: &'a OldLines,
    readings: &[Reading<'a>],
    selection: &WantedChecks<'a>,
) -> Result<Vec<CheckRun<'a>>, Refusal> {
    let mut cases = Vec::new();
    for (reader, reading) in readings.iter().enumerate() {
        let lines = old.iter().map(|(line, text)| (*line, &**text));
        let listing = match CheckList::read(reading.file_check, lines, selection) {
            Ok(listing) => listing,
            Err(_) if reading.passes => continue,
            Err(refusal) => return Err(refusal.under(reading.file_check)),
        };
        let dialect = OutputDialect::of(test, config, reading.file_check, reading.input);
        let output = LlcOutput::new(reading.input, &listing.options, selection.owners, dialect);
        let passed_over = match reading.passes {
            true => HashSet::new(),
            false => selection::obstacles(&listing, &output),
        };
        let (listing, labels) = labels::reword(listing.without(&passed_over), &output);
        cases.push(CheckRun {
            reader,
            file_check: reading.file_check,
            passes: reading.passes,
            listing,
            labels,
            output,
            passed_over,
        });
    }
    Ok(cases)
}

fn search<'a>(cases: &'a [CheckRun], learnt: &Learnt) -> Result<Solutions<'a>, Refusal> {
    let mut all = Vec::new();
    for case in cases.iter().filter(|case| !case.passes) {
        let refuse = |refusal: Refusal| refusal.under(case.file_check);
        let found = sections::solutions(&case.listing, &case.output, learnt, &Budget::full());
        let solutions = [case.labels.clone(), found.map_err(refuse)?].concat();
        if solutions.is_empty() {
            let run_line = case.file_check.line;
            verify::ensure_passes(&case.listing, &case.output, run_line).map_err(refuse)?;
            if !case.passed_over.is_empty() {
                continue;
            }
            let message = "FileCheck fails here, though each of its checks matches";
            return Err(refuse(Refusal::new(
                Reason::AllChecksMatch,
                run_line,
                message,
            )));
        }
        all.extend(solutions.into_iter().map(|solution| (case, solution)));
    }
    Ok(all)
}

/// The replacements that good rewrites make on more than one line.
fn learn(solutions: &Solutions) -> Learnt {
    let mut lines: HashMap<&(String, String), BTreeSet<LineId>> = HashMap::new();
    for (case, solution) in solutions {
        for (entry, rewrite, _) in solution.rewrites() {
            if rewrite.similarity < LEAST_SIMILARITY {
                continue;
            }
            for pair in &rewrite.replacements {
                let line = case.listing.entries[entry].line;
                lines.entry(pair).or_default().insert(line);
            }
        }
    }
    lines.retain(|_, lines| lines.len() > 1);
    lines.into_keys().cloned().collect()
}

fn apply_safeguards(cases: &[CheckRun], solutions: &Solutions) -> Result<(), Refusal> {
    // A -NOT of another RUN line often forbids just what this one checks for.
    let nots = cases
        .iter()
        .flat_map(|case| Forbidden::all_of(&case.listing));
    let nots: Vec<Forbidden> = nots.collect();
    for (case, solution) in solutions {
        let safeguards = Safeguards {
            listing: &case.listing,
            output: &case.output,
            solution,
        };
        let verdict = safeguards
            .apply()
            .and_then(|()| safeguards.ensure_nots_stay_fresh(&nots));
        verdict.map_err(|refusal| refusal.under(case.file_check))?;
    }
    Ok(())
}

/// The patches for these edits, if every FileCheck passes with them.
fn tried(
    old: &OldLines,
    cases: &[CheckRun],
    needs: &NeededEdits,
    sharing: Sharing,
    selection: &WantedChecks,
) -> Result<Patches, Refusal> {
    let patches = needs.patches(sharing)?;
    let lines = patch::lines(old, &patches);
    for case in cases {
        let refuse = |refusal: Refusal| refusal.under(case.file_check);
        let edited = case.listing.entries.iter().map(|entry| entry.line);
        let mut edited = edited.filter(|line| patches.contains_key(line)).peekable();
        if edited.peek().is_none() {
            continue;
        }
        if let Some(line) = edited.find(|line| matches!(old[line.index()].1, Cow::Owned(_))) {
            let message = "this check needs an edit, but its line is not UTF-8";
            return Err(refuse(Refusal::new(Reason::Unreadable, line, message)));
        }
        let listing = CheckList::read(case.file_check, lines.iter().copied(), selection);
        let listing = listing.map_err(refuse)?.without(&case.passed_over);
        verify::ensure_passes(&listing, &case.output, case.file_check.line).map_err(refuse)?;
    }
    Ok(patches)
}

/// Names the `-NOT`s of the edited sections, which may forbid a spelling that is now out of date.
fn notes(solutions: &Solutions) -> Vec<Diagnostic> {
    let mut nots = BTreeSet::new();
    for (case, solution) in solutions {
        for entry in &case.listing.entries[solution.section.entries.clone()] {
            if entry.directive() == Directive::Not {
                nots.insert((entry.line, entry.text()));
            }
        }
    }
    let note = |(line, text)| {
        let message = format!("checks near this -NOT changed: is `{text}` still what to forbid?");
        Diagnostic::note(message).at(line)
    };
    nots.into_iter().map(note).collect()
}

/// `readings` are all the FileChecks that read this test's checks, the passing ones too.
///
/// The checks of a function that is not `wanted` stay as they are, failing or not. `Ok`, perhaps
/// with no edits, means that all wanted ones then match.
pub fn repair(
    test: &Test,
    config: &Config,
    readings: &[Reading],
    wanted: &dyn Fn(Option<&str>) -> bool,
) -> Result<Repaired, Refusal> {
    let owners = &CheckOwners::of(test);
    let selection = WantedChecks { owners, wanted };
    let texts = test.source.bytes.lines().map(|line| line.to_str_lossy());
    let old: Vec<_> = test.source.all().iter().zip(texts).collect();
    let cases = cases(test, config, &old, readings, &selection)?;
    let mut solutions = search(&cases, &Learnt::new())?;
    let learnt = learn(&solutions);
    if !learnt.is_empty() {
        solutions = search(&cases, &learnt)?;
    }
    apply_safeguards(&cases, &solutions)?;

    let mut needs = NeededEdits::new(readings.iter().map(|reading| reading.file_check).collect());
    for (case, solution) in &solutions {
        for change in &solution.changes {
            let evidence = case.evidence(solution, change);
            needs.add(case.reader, &case.listing, change, evidence);
        }
    }
    let patches = tried(&old, &cases, &needs, Sharing::Keep, &selection)
        .or_else(|_| tried(&old, &cases, &needs, Sharing::Split, &selection))?;
    Ok(Repaired {
        bytes: patch::apply(&test.source, &patches),
        edits: patch::edits(&old, patches, owners),
        notes: notes(&solutions),
    })
}

/// What this output has for the function of the check on `line`. `at` is near `nearest`.
pub fn new_code(test: &Test, output: &[u8], line: LineId, nearest: Option<&str>) -> Option<Code> {
    let owners = CheckOwners::of(test);
    let name = owners.function_at(line)?;
    let texts = || output.lines().map(|line| line.to_str_lossy());
    let printed = functions::find(texts(), owners.names());
    let range = &printed.iter().find(|it| it.name == name)?.lines;
    let lines: Vec<String> = texts()
        .skip(range.start)
        .take(range.len())
        .map(Into::into)
        .collect();
    let is_nearest = |line: &String| {
        nearest.is_some_and(|nearest| line.split_whitespace().eq(nearest.split_whitespace()))
    };
    Some(Code {
        at: lines.iter().position(is_nearest).unwrap_or_default(),
        lines: lines.into(),
    })
}
