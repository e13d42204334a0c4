//! Searches one section for the cheapest way to place all its checks.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::cursor::{Cursor, Matcher};
use super::solution::{CheckEdit, LabelRange, Learnt, Repair, Solution};
use super::steps::{Stepper, Transition};
use crate::filecheck::variables::Variables;

/// How many partial solutions are kept for their cost, and how many more for being further up.
const CHEAPEST_KEPT: usize = 10;
const EARLIER_KEPT: usize = 10;
/// A partial solution is dropped if it costs so much more than one that is no further down.
const MOST_EXTRA_COST: f64 = 8.0;

/// A place in [`Trails`], or none for no change yet.
type Trail = Option<usize>;

/// The changes of all partial solutions, each with the one before it.
#[derive(Default)]
struct Trails(Vec<(Trail, CheckEdit)>);

impl Trails {
    fn extend(&mut self, trail: Trail, change: CheckEdit) -> Trail {
        self.0.push((trail, change));
        Some(self.0.len() - 1)
    }

    fn changes(&self, trail: Trail) -> Vec<CheckEdit> {
        let places = std::iter::successors(trail, |&place| self.0[place].0);
        let mut changes: Vec<CheckEdit> = places.map(|place| self.0[place].1.clone()).collect();
        changes.reverse();
        changes
    }
}

/// A partial solution with other text that ended in the same place.
#[derive(Clone, Copy)]
struct RunnerUp {
    extra_cost: f64,
    trail: Trail,
}

struct Partial {
    cursor: Cursor,
    cost: f64,
    trail: Trail,
    runner_up: Option<RunnerUp>,
}

impl Partial {
    /// Records `other` as the runner-up. It reached the same position and variables at no lower
    /// cost.
    fn record_runner_up(&mut self, other: &Partial) {
        let extra_cost = other.cost - self.cost;
        let runner_up = if other.cursor.fingerprint == self.cursor.fingerprint {
            other.runner_up.map(|runner_up| RunnerUp {
                extra_cost: extra_cost + runner_up.extra_cost,
                ..runner_up
            })
        } else {
            let trail = other.trail;
            Some(RunnerUp { extra_cost, trail })
        };
        let runners_up = self.runner_up.into_iter().chain(runner_up);
        self.runner_up = runners_up.min_by(|a, b| a.extra_cost.total_cmp(&b.extra_cost));
    }
}

/// The partial solutions that are worth going on with, cheapest first.
fn pruned(mut partials: Vec<Partial>) -> Vec<Partial> {
    partials.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut kept: Vec<Partial> = Vec::new();
    let mut earliest = usize::MAX;
    for partial in partials {
        let has_same_state = |other: &&mut Partial| other.cursor.has_same_state(&partial.cursor);
        if let Some(same) = kept.iter_mut().find(has_same_state) {
            same.record_runner_up(&partial);
            continue;
        }
        let reach = partial.cursor.reach();
        let is_far_cheaper = |other: &Partial| {
            other.cost + MOST_EXTRA_COST < partial.cost && other.cursor.reach() <= reach
        };
        let has_room = kept.len() < CHEAPEST_KEPT
            || (kept.len() < CHEAPEST_KEPT + EARLIER_KEPT && reach < earliest);
        if has_room && !kept.iter().any(is_far_cheaper) {
            earliest = earliest.min(reach);
            kept.push(partial);
        }
    }
    kept
}

/// The check that no partial solution got past, and where the cheapest of them stood.
pub struct DeadEnd {
    pub entry: usize,
    pub at: usize,
}

/// The best solution, and the variables that it leaves for later sections.
pub fn search(
    matcher: &Matcher,
    section: &LabelRange,
    start: Cursor,
    learnt: &Learnt,
) -> Result<(Solution, Rc<Variables>), DeadEnd> {
    let mut dead_end = DeadEnd {
        entry: section.entries.start,
        at: start.at,
    };
    let first = Partial {
        cursor: start,
        cost: 0.0,
        trail: None,
        runner_up: None,
    };
    // By the index of the entry that they face.
    let mut waiting = BTreeMap::from([(section.entries.start, vec![first])]);
    let mut trails = Trails::default();
    while let Some((entry, partials)) = waiting.pop_first() {
        if matcher.budget.is_spent() {
            break;
        }
        if entry == section.entries.end {
            return conclude(partials, &trails, section).ok_or(dead_end);
        }
        let partials = pruned(partials);
        let at = partials[0].cursor.at;
        dead_end = DeadEnd { entry, at };
        let stepper = Stepper::new(matcher, entry, section.entries.end);
        for partial in partials {
            for step in stepper.steps(&partial.cursor) {
                let Transition {
                    cursor,
                    length,
                    actions,
                    line,
                } = step;
                let mut next = Partial {
                    cursor: matcher.settle(cursor, entry + length),
                    ..partial
                };
                for action in actions {
                    next.cost += action.cost(learnt);
                    let output_line = match action {
                        Repair::Rewrite(_) | Repair::Move(_) => line,
                        _ => matcher.output.line_at(partial.cursor.at) + 1,
                    };
                    next.trail = trails.extend(
                        next.trail,
                        CheckEdit {
                            entry,
                            action,
                            output_line,
                        },
                    );
                }
                waiting.entry(entry + length).or_default().push(next);
            }
        }
    }
    Err(dead_end)
}

fn conclude(
    mut complete: Vec<Partial>,
    trails: &Trails,
    section: &LabelRange,
) -> Option<(Solution, Rc<Variables>)> {
    complete.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let (best, others) = complete.split_first_mut()?;
    for other in others {
        best.record_runner_up(other);
    }
    let as_changes = |runner_up: RunnerUp| (runner_up.extra_cost, trails.changes(runner_up.trail));
    let solution = Solution {
        section: section.clone(),
        changes: trails.changes(best.trail),
        runner_up: best.runner_up.map(as_changes),
    };
    Some((solution, best.cursor.variables.clone()))
}
