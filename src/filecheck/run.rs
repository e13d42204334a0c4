//! Runs a list of checks over an input.

use std::ops::Range;

use super::input::count_line_ends;
use super::variables::Variables;
use super::{Check, MatchFlags, Problem, Result};
use crate::testfile::check_line::Directive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    NoMatch,
    /// `-NEXT`, `-EMPTY` or `-SAME` first matches on another line.
    WrongLine,
    /// `-NOT` matches.
    Excluded,
    /// See [`Problem::NoValue`].
    NoValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FailedCheck {
    /// The index of the check; `None` for a pattern of `--implicit-check-not`.
    pub check: Option<usize>,
    pub cause: Mismatch,
}

/// What ends the work on one region.
enum Abort {
    Failed(FailedCheck),
    Problem(Problem),
}

type Attempt<T> = std::result::Result<T, Abort>;

#[derive(Clone, Copy)]
struct Indexed<'a> {
    index: Option<usize>,
    check: &'a Check,
}

impl Indexed<'_> {
    fn fails(self, cause: Mismatch) -> Abort {
        let check = self.index;
        Abort::Failed(FailedCheck { check, cause })
    }

    fn is(self, directive: Directive) -> bool {
        self.check.directive == directive
    }
}

/// A check that matches in order, with the `-DAG` and `-NOT` checks before it.
struct CheckGroup<'a> {
    unordered: Vec<Indexed<'a>>,
    /// `None` stands for the end of the input.
    ordered: Option<Indexed<'a>>,
}

fn steps<'a>(checks: &'a [Check], implicit: &'a [Check]) -> Result<Vec<CheckGroup<'a>>> {
    let unnumbered = |check| Indexed { index: None, check };
    let implicit: Vec<Indexed> = implicit.iter().map(unnumbered).collect();
    let mut steps = Vec::new();
    let mut unordered = implicit.clone();
    for (index, check) in checks.iter().enumerate() {
        let index = Some(index);
        match check.directive {
            Directive::Dag | Directive::Not => unordered.push(Indexed { index, check }),
            Directive::Next | Directive::Same | Directive::Empty if steps.is_empty() => {
                return Err(Problem::Invalid("a first check that continues another"));
            }
            _ => steps.push(CheckGroup {
                unordered: std::mem::replace(&mut unordered, implicit.clone()),
                ordered: Some(Indexed { index, check }),
            }),
        }
    }
    let ordered = None;
    steps.push(CheckGroup { unordered, ordered });
    Ok(steps)
}

struct Scan<'a> {
    input: &'a [u8],
    options: &'a MatchFlags,
    variables: Variables,
}

impl Scan<'_> {
    /// Every match defines its variables, even one that then turns out to be in the wrong place.
    fn search(&mut self, wanted: Indexed, within: Range<usize>) -> Attempt<Option<Range<usize>>> {
        let found = match wanted.check.find(self.input, within, &self.variables) {
            Ok(Some(found)) => found,
            Ok(None) => return Ok(None),
            Err(Problem::NoValue) => return Err(wanted.fails(Mismatch::NoValue)),
            Err(problem) => return Err(Abort::Problem(problem)),
        };
        for (name, value) in found.defined {
            self.variables.set(name, value).map_err(Abort::Problem)?;
        }
        Ok(Some(found.span))
    }

    fn require(&mut self, wanted: Indexed, within: Range<usize>) -> Attempt<Range<usize>> {
        let found = self.search(wanted, within)?;
        found.ok_or(wanted.fails(Mismatch::NoMatch))
    }

    fn exclude(&mut self, nots: &[Indexed], within: Range<usize>) -> Attempt<()> {
        for &not in nots {
            if self.search(not, within.clone())?.is_some() {
                return Err(not.fails(Mismatch::Excluded));
            }
        }
        Ok(())
    }

    /// Matches adjacent `-DAG` checks, and returns the stretch that they cover.
    fn match_group(&mut self, dags: &[Indexed], within: Range<usize>) -> Attempt<Range<usize>> {
        // In order, and without overlaps unless those are allowed.
        let mut taken: Vec<Range<usize>> = Vec::new();
        let mut covered = within.end..within.start;
        for &dag in dags {
            let mut found = self.require(dag, within.clone())?;
            let mut place = 0;
            while !self.options.allow_dag_overlap {
                place += taken[place..].partition_point(|other| other.end <= found.start);
                let Some(other) = taken.get(place).filter(|other| other.start < found.end) else {
                    taken.insert(place, found.clone());
                    break;
                };
                found = self.require(dag, other.end..within.end)?;
                place += 1;
            }
            covered = covered.start.min(found.start)..covered.end.max(found.end);
        }
        Ok(covered)
    }

    /// Matches a check as often as it asks, and returns the stretch that this covers.
    fn match_repeatedly(&mut self, wanted: Indexed, within: Range<usize>) -> Attempt<Range<usize>> {
        let mut covered = self.require(wanted, within.clone())?;
        for _ in 1..wanted.check.count {
            let end = self.require(wanted, covered.end..within.end)?.end;
            if end == covered.end {
                // An empty match would only be found again.
                break;
            }
            covered.end = end;
        }
        Ok(covered)
    }

    /// Returns where the next step starts.
    fn take(&mut self, step: &CheckGroup, within: Range<usize>) -> Attempt<usize> {
        let mut at = within.start;
        let mut nots: &[Indexed] = &[];
        let are_alike = |a: &Indexed, b: &Indexed| a.is(b.check.directive);
        for group in step.unordered.chunk_by(are_alike) {
            if group[0].is(Directive::Not) {
                nots = group;
                continue;
            }
            let covered = self.match_group(group, at..within.end)?;
            self.exclude(std::mem::take(&mut nots), at..covered.start)?;
            at = covered.end;
        }
        let Some(ordered) = step.ordered else {
            self.exclude(nots, at..within.end)?;
            return Ok(within.end);
        };
        let found = self.match_repeatedly(ordered, at..within.end)?;
        let skipped = &self.input[at..found.start];
        let is_in_place = match ordered.check.directive {
            Directive::Next | Directive::Empty => count_line_ends(skipped) == 1,
            Directive::Same => count_line_ends(skipped) == 0,
            _ => true,
        };
        if !is_in_place {
            return Err(ordered.fails(Mismatch::WrongLine));
        }
        self.exclude(nots, at..found.start)?;
        Ok(found.end)
    }

    fn take_all(&mut self, steps: &[CheckGroup], within: Range<usize>) -> Attempt<()> {
        let mut at = within.start;
        for step in steps {
            at = self.take(step, at..within.end)?;
        }
        Ok(())
    }
}

/// The checks that fail on the bytes of a [`super::CheckInput`]; none if FileCheck passes.
///
/// Labels cut the input into regions, each of which ends with its label. As in FileCheck, a region
/// has at most one failure, and a label that is not found ends the run.
pub fn run(checks: &[Check], input: &[u8], options: &MatchFlags) -> Result<Vec<FailedCheck>> {
    let as_check = |text: &String| Check::new(Directive::Not, text, options);
    let implicit = options.implicit_check_not.iter().map(as_check);
    let implicit: Vec<Check> = implicit.collect::<Result<_>>()?;
    let mut scan = Scan {
        input,
        options,
        variables: options.defined.clone(),
    };
    let label_of =
        |step: &CheckGroup<'_>| step.ordered.is_some_and(|last| last.is(Directive::Label));
    let steps = steps(checks, &implicit)?;
    let mut failures = Vec::new();
    let mut start = 0;
    for (number, region) in steps.split_inclusive(label_of).enumerate() {
        let label = region.last().and_then(|step| step.ordered);
        let end = match label.map(|label| scan.require(label, start..input.len())) {
            None => input.len(),
            Some(Ok(found)) => found.end,
            Some(Err(Abort::Problem(problem))) => return Err(problem),
            Some(Err(Abort::Failed(failure))) => {
                failures.push(failure);
                break;
            }
        };
        if number > 0 && options.enable_var_scope {
            scan.variables.clear_locals();
        }
        match scan.take_all(region, start..end) {
            Ok(()) => {}
            Err(Abort::Failed(failure)) => failures.push(failure),
            Err(Abort::Problem(problem)) => return Err(problem),
        }
        start = end;
    }
    Ok(failures)
}
