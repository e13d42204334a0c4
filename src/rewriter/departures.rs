//! Decides which blocks depart from the bytes of LLVM's scripts: only those that would fail, or
//! would make the checks above them fail.
//!
//! A block is *suspect* if its label may match early, or if FileCheck has a flag that makes
//! matching stricter. Only suspects are put to the model of FileCheck, each with its neighbours.
//! Where the model has no answer, a suspect departs.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::Selection;
use super::anchors::{self, EarlyLabels};
use super::matching::Matching;
use super::sections::{self, BlockId, Head, LabelSection};
use super::wording::Departure;
use crate::filecheck::{self, CheckInput, FailedCheck, MatchFlags, Mismatch, Problem};
use crate::support::ids::RunId;
use crate::testfile::edit::Edit;

/// What one run needs can move a label for another, so the runs are asked until none needs more.
const MOST_ROUNDS: usize = 4;

/// Every form that a block can take, from the plain one on.
const FORMS: [Departure; 4] = [
    Departure {
        label: false,
        blanks: false,
    },
    Departure {
        label: true,
        blanks: false,
    },
    Departure {
        label: false,
        blanks: true,
    },
    SAFEST,
];
const SAFEST: Departure = Departure {
    label: true,
    blanks: true,
};

/// The blocks that are not plain.
#[derive(Clone, Default, PartialEq)]
pub struct Departures(HashMap<BlockId, Departure>);

impl Departures {
    pub fn of(&self, block: BlockId) -> Departure {
        self.0.get(&block).copied().unwrap_or_default()
    }

    fn add(&mut self, block: BlockId, departure: Departure) {
        if departure != Departure::default() {
            self.0.insert(block, self.of(block).and(departure));
        }
    }

    fn of_section(&self, section: &LabelSection) -> Departure {
        match section.head {
            Head::Block(block, _) => self.of(block),
            _ => Departure::default(),
        }
    }
}

/// A run that has suspects.
struct SuspectRun<'a> {
    run: RunId,
    matching: Matching,
    early: &'a EarlyLabels,
    sections: Vec<LabelSection<'a>>,
    /// `None` if the model does not know FileCheck's arguments.
    model: Option<Model>,
}

struct Model {
    options: MatchFlags,
    input: CheckInput,
}

/// A suspect with its neighbours, and the stretch of the input that is theirs.
struct Surroundings<'a> {
    above: &'a LabelSection<'a>,
    above_form: Departure,
    suspect: &'a LabelSection<'a>,
    below: Option<&'a LabelSection<'a>>,
    stretch: Range<usize>,
}

impl Model {
    fn new(selection: &Selection, run: RunId) -> Option<Self> {
        let file_check = &selection.test.plan.runs[run].file_check;
        let mut options = MatchFlags::parse(file_check.arguments()).ok()?;
        // What these patterns find between the checks, no departure mends.
        options.implicit_check_not.clear();
        let input = CheckInput::new(selection.table.outputs[run].text.as_bytes(), &options);
        Some(Model { options, input })
    }

    /// Where FileCheck, searching `from` there on, finds a section's label in this form.
    fn locate(&self, section: &LabelSection, form: Departure, from: usize) -> Option<Range<usize>> {
        let Some(label) = section.label(form, &self.options).ok()? else {
            return Some(from..from);
        };
        let input = self.input.bytes();
        let found = label.find(input, from..input.len(), &self.options.defined);
        Some(found.ok()??.span)
    }

    /// What fails if the suspect takes this form, and whether only kept checks do.
    fn try_form(
        &self,
        around: &Surroundings,
        form: Departure,
    ) -> filecheck::Result<(Vec<FailedCheck>, bool)> {
        let mut checks = around.above.checks(around.above_form, &self.options)?;
        let kept_above = checks.len() - around.above.kept.len()..checks.len();
        checks.extend(around.suspect.checks(form, &self.options)?);
        let kept_below = checks.len() - around.suspect.kept.len()..checks.len();
        if let Some(below) = around.below {
            // The next label gets its own trial, so here it has the benefit of the doubt.
            checks.extend(below.label(SAFEST, &self.options)?);
        }
        let input = &self.input.bytes()[around.stretch.clone()];
        let failures = filecheck::run(&checks, input, &self.options)?;
        if failures
            .iter()
            .any(|failure| failure.cause == Mismatch::NoValue)
        {
            return Err(Problem::Unsupported("a variable from outside the trial"));
        }
        let is_kept = |index| kept_above.contains(&index) || kept_below.contains(&index);
        let only_kept = failures
            .iter()
            .all(|failure| failure.check.is_some_and(is_kept));
        Ok((failures, only_kept))
    }

    /// Whether a form is as good as any. A kept check that is stale fails under all of them.
    fn accepts(&self, around: &Surroundings, form: Departure) -> bool {
        let Ok((failures, only_kept)) = self.try_form(around, form) else {
            return false;
        };
        let fail_anyway = || {
            self.try_form(around, SAFEST)
                .is_ok_and(|(left, _)| left == failures)
        };
        failures.is_empty() || (only_kept && fail_anyway())
    }
}

impl SuspectRun<'_> {
    /// The departure that guards a block against all that it is suspected of.
    fn precaution(&self, (row, prefix): BlockId) -> Departure {
        Departure {
            label: self.matching.full_lines || self.early.contains(&(self.run, row, prefix)),
            blanks: self.matching.strict_whitespace,
        }
    }

    /// Adds the precautions for the blocks of these sections.
    fn guard(&self, sections: &[LabelSection], mut departures: Departures) -> Departures {
        for section in sections {
            if let Head::Block(block, _) = section.head {
                departures.add(block, self.precaution(block));
            }
        }
        departures
    }

    /// Adds what this run needs, going through its labels as FileCheck does.
    fn revise(&self, mut departures: Departures) -> Departures {
        let Some(model) = &self.model else {
            return self.guard(&self.sections, departures);
        };
        // Where the label above has matched, and whether that was before its own function.
        let mut above_label = 0..0;
        let mut is_astray = false;
        for (index, section) in self.sections.iter().enumerate().skip(1) {
            let mut own_place = None;
            if let Head::Block(block, _) = section.head
                && (is_astray || self.precaution(block) != Departure::default())
            {
                own_place = model.locate(section, SAFEST, above_label.end);
                let Some(own_place) = &own_place else {
                    return self.guard(&self.sections[index..], departures);
                };
                let below = self.sections.get(index + 1);
                let end = match below.map(|below| model.locate(below, SAFEST, own_place.end)) {
                    None => model.input.bytes().len(),
                    Some(Some(label)) => label.end,
                    Some(None) => return self.guard(&self.sections[index..], departures),
                };
                let above = &self.sections[index - 1];
                let around = Surroundings {
                    above,
                    above_form: departures.of_section(above),
                    suspect: section,
                    below,
                    stretch: above_label.start..end,
                };
                let mut forms = FORMS.iter().map(|form| form.and(departures.of(block)));
                let mut fallback = self.precaution(block);
                fallback.label |= is_astray;
                let form = forms.find(|&form| model.accepts(&around, form));
                departures.add(block, form.unwrap_or(fallback));
            }
            let form = departures.of_section(section);
            let Some(label) = model.locate(section, form, above_label.end) else {
                return self.guard(&self.sections[index..], departures);
            };
            is_astray = own_place.is_some_and(|own| label.end <= own.start);
            above_label = label;
        }
        departures
    }
}

/// `decided` holds the changes to the test so far.
pub fn find(selection: &Selection, decided: &Edit) -> Departures {
    let early = anchors::find(selection);
    let matchings = Matching::of_runs(selection.test);
    let mut runs: BTreeSet<RunId> = early.iter().map(|&(run, ..)| run).collect();
    runs.extend(
        matchings
            .indices()
            .filter(|&run| matchings[run].is_demanding()),
    );
    let reader = |run| SuspectRun {
        run,
        matching: matchings[run],
        early: &early,
        sections: sections::of_run(selection, &matchings, run, decided),
        model: Model::new(selection, run),
    };
    let readers: Vec<SuspectRun> = runs.into_iter().map(reader).collect();

    let mut departures = Departures::default();
    for _ in 0..MOST_ROUNDS {
        let before = departures.clone();
        for reader in &readers {
            departures = reader.revise(departures);
        }
        if departures == before || readers.len() == 1 {
            return departures;
        }
    }
    for reader in &readers {
        departures = reader.guard(&reader.sections, departures);
    }
    departures
}
