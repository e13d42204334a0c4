//! Gives the runs that often agree a shared prefix, the most valuable first.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::scheme::{Problem, Runs, Scheme, Score};

/// A prefix that saves less is more to read than it is worth.
const LEAST_LINES_SAVED: usize = 8;
/// These bound the search in tests with dozens of RUN lines.
const SETS_TO_INTERSECT: usize = 24;
const SETS_TO_TRY: usize = 120;

/// The sets of runs whose blocks repeat most.
fn candidates(problem: &Problem, scheme: &Scheme) -> Vec<Runs> {
    let mut repeats: IndexMap<Runs, usize> = IndexMap::new();
    for (pattern, choice) in problem.patterns.iter().zip(problem.choices(scheme)) {
        for mut class in pattern.classes() {
            class.retain(|&run| problem.is_editable[run] && !problem.is_followed[run]);
            let blocks = choice
                .blocks
                .iter()
                .filter(|block| class.contains(&block.run));
            let repeated: usize = blocks.skip(1).map(|block| pattern.lines[block.run]).sum();
            if repeated > 0 {
                *repeats.entry(class).or_default() += repeated;
            }
        }
    }
    repeats.sort_by_cached_key(|_, lines| Reverse(*lines));
    let best: Vec<(Runs, usize)> = repeats
        .iter()
        .take(SETS_TO_INTERSECT)
        .map(|(runs, lines)| (runs.clone(), *lines))
        .collect();
    for (index, (first, first_lines)) in best.iter().enumerate() {
        for (second, second_lines) in &best[..index] {
            let common = first & second;
            let estimate = (first_lines / first.len() + second_lines / second.len()) * common.len();
            if common.len() > 1 {
                repeats.entry(common).or_insert(estimate);
            }
        }
    }
    repeats.sort_by_cached_key(|_, lines| Reverse(*lines));
    repeats.into_keys().take(SETS_TO_TRY).collect()
}

fn is_as_sound(new: &Score, old: &Score) -> bool {
    new.doubles <= old.doubles && new.gaps <= old.gaps
}

/// The scheme with a prefix for `runs`, if need be without the prefixes that overlap it only in part.
fn with_prefix(
    problem: &Problem,
    scheme: &Scheme,
    runs: &Runs,
    old: &Score,
) -> Option<(Scheme, Score)> {
    let mut shared = problem.with_shared(scheme, runs);
    let crosses = |&prefix: &usize| {
        let listers = scheme.listers(prefix);
        !listers.is_disjoint(runs) && !listers.is_subset(runs) && !listers.is_superset(runs)
    };
    let mut crossing = scheme.prefixes().into_iter().filter(crosses);
    loop {
        let score = problem.score(&shared);
        if is_as_sound(&score, old) {
            return Some((shared, score));
        }
        shared = shared.without(
            crossing.find(|&prefix| score.gaps <= old.gaps && problem.can_drop(&shared, prefix))?,
        );
    }
}

/// Sorts the lists, if that does no harm.
fn sort_safely(problem: &Problem, mut scheme: Scheme) -> Scheme {
    let (old, mut sorted) = (problem.score(&scheme), problem.sorted(&scheme));
    (0..scheme.0.len())
        .filter(|&run| problem.is_followed[run])
        .for_each(|run| sorted.0[run].clone_from(&scheme.0[run]));
    let new = problem.score(&sorted);
    if is_as_sound(&new, &old) && new.lines <= old.lines {
        scheme = sorted;
    }
    scheme
}

fn drop_unused(problem: &Problem, mut scheme: Scheme) -> Scheme {
    for prefix in &scheme.prefixes() - &problem.score(&scheme).used {
        if problem.can_drop(&scheme, prefix) {
            scheme = scheme.without(prefix);
        }
    }
    scheme
}

pub fn share(problem: &Problem, scheme: Scheme, most: usize) -> Scheme {
    let mut scheme = sort_safely(problem, scheme);
    for _ in 0..most {
        let old = problem.score(&scheme);
        let tried = candidates(problem, &scheme)
            .into_iter()
            .filter_map(|runs| with_prefix(problem, &scheme, &runs, &old));
        match tried.min_by_key(|(_, score)| score.lines) {
            Some((shared, score)) if score.lines + LEAST_LINES_SAVED <= old.lines => {
                scheme = shared
            }
            _ => break,
        }
    }
    drop_unused(problem, sort_safely(problem, drop_unused(problem, scheme)))
}
