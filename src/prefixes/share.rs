//! Gives the runs that often agree a shared prefix, the most valuable first.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::scheme::{PrefixProblem, Runs, Scheme, Score};
use crate::support::ids::PrefixId;

/// A prefix that saves less is more to read than it is worth.
const LEAST_LINES_SAVED: usize = 8;
/// A name that says nothing has to earn its place.
const LEAST_LINES_SAVED_UNNAMED: usize = 100;
/// These bound the search in tests with dozens of RUN lines.
const SETS_TO_INTERSECT: usize = 24;
const SETS_TO_TRY: usize = 120;

/// For each set of runs that print the same body, the lines that repeat among their blocks.
fn repeated_lines(problem: &PrefixProblem, scheme: &Scheme) -> IndexMap<Runs, usize> {
    let mut repeats: IndexMap<Runs, usize> = IndexMap::new();
    for (agreement, choice) in problem.choices(scheme) {
        for mut class in agreement.classes() {
            class.retain(|&run| problem.is_editable[run] && !problem.is_followed[run]);
            let blocks = choice
                .blocks
                .iter()
                .filter(|block| class.contains(&block.run));
            let repeated: usize = blocks.skip(1).map(|block| agreement.lines[block.run]).sum();
            if repeated > 0 {
                *repeats.entry(class).or_default() += repeated;
            }
        }
    }
    repeats.sort_by_cached_key(|_, lines| Reverse(*lines));
    repeats
}

/// The sets of runs whose blocks repeat most, and what the best of them have in common.
fn candidates(problem: &PrefixProblem, scheme: &Scheme) -> Vec<Runs> {
    let mut repeats = repeated_lines(problem, scheme);
    let best: Vec<(Runs, usize)> = repeats
        .clone()
        .into_iter()
        .take(SETS_TO_INTERSECT)
        .collect();
    for (index, (first, first_lines)) in best.iter().enumerate() {
        for (second, second_lines) in &best[..index] {
            let common = first & second;
            let lines_per_run = first_lines / first.len() + second_lines / second.len();
            let estimate = lines_per_run * common.len();
            if common.len() > 1 {
                repeats.entry(common).or_insert(estimate);
            }
        }
    }
    repeats.sort_by_cached_key(|_, lines| Reverse(*lines));
    repeats.into_keys().take(SETS_TO_TRY).collect()
}

/// The scheme with a prefix for `runs`, if need be without those that overlap it only in part.
fn with_prefix(
    problem: &PrefixProblem,
    scheme: &Scheme,
    runs: &Runs,
    old: &Score,
) -> Option<(Scheme, Score)> {
    let crosses = |&prefix: &PrefixId| {
        let listers = scheme.listers(prefix);
        !listers.is_disjoint(runs) && !listers.is_subset(runs) && !listers.is_superset(runs)
    };
    let mut crossing = scheme.prefixes().into_iter().filter(crosses);
    let mut shared = problem.with_shared(scheme, runs);
    loop {
        let score = problem.score(&shared);
        if score.is_as_sound_as(old) {
            return Some((shared, score));
        }
        if score.gaps > old.gaps {
            return None;
        }
        shared = shared.without(crossing.find(|&prefix| problem.can_drop(&shared, prefix))?);
    }
}

/// Sorts the lists, if that does no harm.
fn sort_safely(problem: &PrefixProblem, scheme: Scheme) -> Scheme {
    let sorted = problem.sorted_where(&scheme, |run| !problem.is_followed[run]);
    let (old, new) = (problem.score(&scheme), problem.score(&sorted));
    if new.is_as_sound_as(&old) && new.lines <= old.lines {
        sorted
    } else {
        scheme
    }
}

pub fn drop_unused(problem: &PrefixProblem, mut scheme: Scheme) -> Scheme {
    for prefix in &scheme.prefixes() - &problem.score(&scheme).used {
        if problem.can_drop(&scheme, prefix) {
            scheme = scheme.without(prefix);
        }
    }
    scheme
}

/// Adds up to `most` shared prefixes.
pub fn share(
    problem: &PrefixProblem,
    scheme: Scheme,
    most: usize,
    has_name: &dyn Fn(&Runs) -> bool,
) -> Scheme {
    let mut scheme = sort_safely(problem, scheme);
    for _ in 0..most {
        let old = problem.score(&scheme);
        let candidates = candidates(problem, &scheme);
        let tried = candidates.iter().filter_map(|runs| {
            let (shared, score) = with_prefix(problem, &scheme, runs, &old)?;
            let saved = old
                .lines
                .checked_sub(score.lines)
                .filter(|&saved| saved >= LEAST_LINES_SAVED)?;
            let cost = if has_name(runs) {
                LEAST_LINES_SAVED
            } else {
                LEAST_LINES_SAVED_UNNAMED
            };
            Some((shared, saved.checked_sub(cost)?))
        });
        match tried.min_by_key(|&(_, gain)| Reverse(gain)) {
            Some((shared, _)) => scheme = shared,
            None => break,
        }
    }
    // Dropping changes which order is best, and the new order can leave more prefixes unused.
    let sorted = sort_safely(problem, drop_unused(problem, scheme));
    drop_unused(problem, sorted)
}
