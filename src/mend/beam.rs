//! Searches one section for the cheapest way to place all its checks.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::answer::{Answer, Change, Learnt, Section};
use super::cursor::{Cursor, Matcher};
use super::steps::{Step, Stepper};
use crate::filecheck::variables::Variables;

/// How many partial answers are kept for their cost, and how many more for being further up.
const CHEAPEST_KEPT: usize = 10;
const EARLIER_KEPT: usize = 10;
/// A partial answer is dropped if it costs so much more than one that is no further down.
const HOPELESS: f64 = 8.0;

/// A place in [`Trails`], or none for no change yet.
type Trail = Option<usize>;

/// The changes of all partial answers, each with the one before it.
#[derive(Default)]
struct Trails(Vec<(Trail, Change)>);

impl Trails {
    fn extend(&mut self, trail: Trail, change: Change) -> Trail {
        self.0.push((trail, change));
        Some(self.0.len() - 1)
    }

    fn changes(&self, trail: Trail) -> Vec<Change> {
        let places = std::iter::successors(trail, |&place| self.0[place].0);
        let mut changes: Vec<Change> = places.map(|place| self.0[place].1.clone()).collect();
        changes.reverse();
        changes
    }
}

/// A partial answer with other text that ended in the same place.
#[derive(Clone, Copy)]
struct Rival {
    extra_cost: f64,
    trail: Trail,
}

struct Partial {
    cursor: Cursor,
    cost: f64,
    trail: Trail,
    rival: Option<Rival>,
}

impl Partial {
    /// Takes note of one that costs no less and has the same future.
    fn absorb(&mut self, other: &Partial) {
        let extra_cost = other.cost - self.cost;
        let rival = if other.cursor.fingerprint == self.cursor.fingerprint {
            other.rival.map(|rival| Rival {
                extra_cost: extra_cost + rival.extra_cost,
                ..rival
            })
        } else {
            let trail = other.trail;
            Some(Rival { extra_cost, trail })
        };
        let rivals = self.rival.into_iter().chain(rival);
        self.rival = rivals.min_by(|a, b| a.extra_cost.total_cmp(&b.extra_cost));
    }
}

/// The partial answers that are worth going on with, cheapest first.
fn pruned(mut partials: Vec<Partial>) -> Vec<Partial> {
    partials.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut kept: Vec<Partial> = Vec::new();
    let mut earliest = usize::MAX;
    for partial in partials {
        let is_twin = |other: &&mut Partial| other.cursor.has_future_of(&partial.cursor);
        if let Some(twin) = kept.iter_mut().find(is_twin) {
            twin.absorb(&partial);
            continue;
        }
        let reach = partial.cursor.reach();
        let outdoes =
            |other: &Partial| other.cost + HOPELESS < partial.cost && other.cursor.reach() <= reach;
        let has_room = kept.len() < CHEAPEST_KEPT
            || (kept.len() < CHEAPEST_KEPT + EARLIER_KEPT && reach < earliest);
        if has_room && !kept.iter().any(outdoes) {
            earliest = earliest.min(reach);
            kept.push(partial);
        }
    }
    kept
}

/// The check that no partial answer got past, and where the cheapest of them stood.
pub struct DeadEnd {
    pub entry: usize,
    pub at: usize,
}

/// The best answer, and the variables that it leaves for later sections.
pub fn search(
    matcher: &Matcher,
    section: &Section,
    start: Cursor,
    learnt: &Learnt,
) -> Result<(Answer, Rc<Variables>), DeadEnd> {
    let mut dead_end = DeadEnd {
        entry: section.entries.start,
        at: start.at,
    };
    let first = Partial {
        cursor: start,
        cost: 0.0,
        trail: None,
        rival: None,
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
                let Step {
                    cursor,
                    length,
                    actions,
                } = step;
                let mut next = Partial {
                    cursor: matcher.settle(cursor, entry + length),
                    ..partial
                };
                for action in actions {
                    next.cost += action.cost(learnt);
                    next.trail = trails.extend(next.trail, Change { entry, action });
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
    section: &Section,
) -> Option<(Answer, Rc<Variables>)> {
    complete.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let (best, others) = complete.split_first_mut()?;
    for other in others {
        best.absorb(other);
    }
    let as_changes = |rival: Rival| (rival.extra_cost, trails.changes(rival.trail));
    let answer = Answer {
        section: section.clone(),
        changes: trails.changes(best.trail),
        runner_up: best.rival.map(as_changes),
    };
    Some((answer, best.cursor.variables.clone()))
}
