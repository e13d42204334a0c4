//! Makes every run see exactly one block for each function, with few new prefixes.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::scheme::{Problem, Runs, Scheme};
use crate::rewriter::table::View;

/// The runs of the first pattern with a second block that print the body in question, and their blocks' prefixes.
fn first_double(problem: &Problem, scheme: &Scheme) -> Option<(Runs, BTreeSet<usize>)> {
    problem
        .patterns
        .iter()
        .zip(problem.choices(scheme))
        .find_map(|(pattern, choice)| {
            let run = choice.seen.iter().position(|&seen| seen > 1)?;
            let mut class = pattern
                .classes()
                .into_iter()
                .find(|class| class.contains(&run))?;
            let prefixes = choice
                .blocks
                .iter()
                .map(|block| block.prefix)
                .filter(|prefix| scheme.0[run].contains(prefix))
                .collect();
            class.retain(|&run| problem.is_editable[run]);
            Some((class, prefixes))
        })
}

/// Puts a prefix of the run's own before `prefix`, which then is never chosen.
fn shielded(problem: &Problem, scheme: &Scheme, prefix: usize) -> Scheme {
    let unused = problem.unused_number(scheme);
    problem.edited(scheme, |run, list| {
        if list.contains(&prefix) {
            let has_own = list
                .iter()
                .any(|&other| other != prefix && scheme.listers(other).len() == 1);
            list.retain(|&other| other != prefix);
            list.extend(
                (!has_own)
                    .then_some(unused + run)
                    .into_iter()
                    .chain([prefix]),
            );
        }
    })
}

/// Runs that lack a block for the same functions, and agree on those, share one new prefix.
/// It goes last, where only they reach it.
fn fill_gaps(problem: &Problem, mut scheme: Scheme) -> Scheme {
    let choices = problem.choices(&scheme);
    let mut groups: IndexMap<Vec<(usize, View)>, Runs> = IndexMap::new();
    for run in (0..scheme.0.len()).filter(|&run| problem.is_editable[run]) {
        let views = problem
            .patterns
            .iter()
            .map(|pattern| pattern.views[run])
            .enumerate();
        let needs: Vec<_> = views
            .filter(|&(pattern, view)| {
                matches!(view, View::Body(_)) && choices[pattern].seen[run] == 0
            })
            .collect();
        if !needs.is_empty() {
            groups.entry(needs).or_default().insert(run);
        }
    }
    let doubles = problem.score(&scheme).doubles;
    for runs in groups.values() {
        let unused = problem.unused_number(&scheme);
        let append = |is_shared: bool| {
            problem.edited(&scheme, |run, list| {
                list.extend(runs.contains(&run).then_some(if is_shared {
                    unused
                } else {
                    unused + run
                }))
            })
        };
        // MIR style tries a shared prefix early, wherever it is listed.
        scheme = Some(append(true))
            .filter(|shared| problem.score(shared).doubles <= doubles)
            .unwrap_or_else(|| append(false));
    }
    scheme
}

/// The cheapest single change that leaves fewer second blocks.
fn best_step(
    problem: &Problem,
    scheme: &Scheme,
    class: &Runs,
    prefixes: &BTreeSet<usize>,
) -> Option<Scheme> {
    let mut steps = vec![problem.sorted(scheme), problem.with_shared(scheme, class)];
    for &prefix in prefixes {
        steps.push(problem.edited(scheme, |_, list| list.sort_by_key(|&other| other == prefix)));
        steps.push(problem.edited(scheme, |_, list| list.sort_by_key(|&other| other != prefix)));
        steps.push(shielded(problem, scheme, prefix));
    }
    let doubles = problem.score(scheme).doubles;
    let rank = |step: &Scheme| {
        let filled = fill_gaps(problem, step.clone());
        let score = problem.score(&filled);
        (problem.new_prefixes(&filled), score.doubles, score.lines)
    };
    steps
        .into_iter()
        .filter(|step| problem.score(step).doubles < doubles)
        .min_by_key(rank)
}

/// In sorted lists, a prefix for all runs that print a body is the first usable one of each, for good.
fn cover_classes(problem: &Problem, scheme: &Scheme) -> Scheme {
    let mut scheme = problem.sorted(scheme);
    while let Some((class, _)) = first_double(problem, &scheme) {
        if class.is_empty()
            || scheme
                .prefixes()
                .into_iter()
                .any(|prefix| scheme.listers(prefix) == class)
        {
            break;
        }
        scheme = problem.sorted(&problem.with_shared(&scheme, &class));
    }
    scheme
}

pub fn repair(problem: &Problem, old: Scheme) -> Scheme {
    let mut scheme = old.clone();
    while let Some((class, prefixes)) = first_double(problem, &scheme) {
        let Some(step) = best_step(problem, &scheme, &class, &prefixes) else {
            let covered = cover_classes(problem, &scheme);
            // Only lines that cannot be edited make this fail; then reordering would be churn for nothing.
            scheme = if problem.score(&covered).doubles == 0 {
                covered
            } else {
                old
            };
            break;
        };
        scheme = step;
    }
    scheme = fill_gaps(problem, scheme);
    let score = problem.score(&scheme);
    for &prefix in scheme.prefixes().range(problem.old_prefixes..) {
        let leaner = scheme.without(prefix);
        let leaner_score = problem.score(&leaner);
        if leaner_score.doubles <= score.doubles && leaner_score.gaps <= score.gaps {
            scheme = leaner;
        }
    }
    scheme
}
