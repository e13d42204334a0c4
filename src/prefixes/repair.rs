//! Makes every run see exactly one block for each function, with few new prefixes.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::scheme::{PrefixProblem, Runs, Scheme};
use crate::rewriter::table::View;
use crate::support::ids::PrefixId;

/// A run that would see two blocks for one function.
struct Double {
    /// The editable runs that print the same body as it does.
    class: Runs,
    /// The prefixes of the blocks that it sees.
    prefixes: BTreeSet<PrefixId>,
}

fn first_double(problem: &PrefixProblem, scheme: &Scheme) -> Option<Double> {
    problem
        .choices(scheme)
        .into_iter()
        .find_map(|(agreement, choice)| {
            let run = choice.seen.position(|&seen| seen > 1)?;
            let mut class = agreement
                .classes()
                .into_iter()
                .find(|class| class.contains(&run))?;
            class.retain(|&run| problem.is_editable[run]);
            let written = choice.blocks.iter().map(|block| block.prefix);
            let prefixes = written
                .filter(|prefix| scheme.lists[run].contains(prefix))
                .collect();
            Some(Double { class, prefixes })
        })
}

/// Puts a prefix of the run's own before `prefix`, which then is never chosen.
fn shielded(problem: &PrefixProblem, scheme: &Scheme, prefix: PrefixId) -> Scheme {
    let unused = problem.unused_prefix(scheme);
    problem.edited(scheme, |run, list| {
        if !list.contains(&prefix) {
            return;
        }
        list.retain(|&other| other != prefix);
        if !list.iter().any(|&other| scheme.listers(other).len() == 1) {
            list.push(unused + run.index());
        }
        list.push(prefix);
    })
}

/// The sets of runs that lack a block for the same functions, and agree on those.
fn groups_with_gaps(problem: &PrefixProblem, scheme: &Scheme) -> Vec<Runs> {
    let choices = problem.choices(scheme);
    let mut groups: IndexMap<Vec<(usize, View)>, Runs> = IndexMap::new();
    for run in scheme
        .lists
        .indices()
        .filter(|&run| problem.is_editable[run])
    {
        let mut needs = Vec::new();
        for (index, (agreement, choice)) in choices.iter().enumerate() {
            if agreement.views[run].is_body() && choice.seen[run] == 0 {
                needs.push((index, agreement.views[run]));
            }
        }
        if !needs.is_empty() {
            groups.entry(needs).or_default().insert(run);
        }
    }
    groups.into_values().collect()
}

/// Gives each group with gaps one new prefix. It goes last, where only that group reaches it.
pub fn fill_gaps(problem: &PrefixProblem, mut scheme: Scheme) -> Scheme {
    let doubles = problem.score(&scheme).doubles;
    for runs in groups_with_gaps(problem, &scheme) {
        let unused = problem.unused_prefix(&scheme);
        let appended = |is_shared: bool| {
            problem.edited(&scheme, |run, list| {
                if runs.contains(&run) {
                    list.push(if is_shared {
                        unused
                    } else {
                        unused + run.index()
                    });
                }
            })
        };
        // MIR style tries a shared prefix early, wherever it is listed, which can make a double.
        let shared = appended(true);
        scheme = if problem.score(&shared).doubles <= doubles {
            shared
        } else {
            appended(false)
        };
    }
    scheme
}

/// The cheapest single change that leaves fewer second blocks.
fn best_step(problem: &PrefixProblem, scheme: &Scheme, double: &Double) -> Option<Scheme> {
    let mut steps = vec![
        problem.sorted(scheme),
        problem.with_shared(scheme, &double.class),
    ];
    for &prefix in &double.prefixes {
        let moved_last = problem.edited(scheme, |_, list| list.sort_by_key(|&p| p == prefix));
        let moved_first = problem.edited(scheme, |_, list| list.sort_by_key(|&p| p != prefix));
        steps.extend([moved_last, moved_first, shielded(problem, scheme, prefix)]);
    }
    let doubles = problem.score(scheme).doubles;
    steps.retain(|step| problem.score(step).doubles < doubles);
    steps.into_iter().min_by_key(|step| {
        let filled = fill_gaps(problem, step.clone());
        let score = problem.score(&filled);
        (problem.new_prefixes(&filled), score.doubles, score.lines)
    })
}

/// In sorted lists, a prefix for all runs that print a body is the first usable one of each.
fn cover_classes(problem: &PrefixProblem, scheme: &Scheme) -> Scheme {
    let mut scheme = problem.sorted(scheme);
    while let Some(Double { class, .. }) = first_double(problem, &scheme) {
        let is_covered = scheme
            .prefixes()
            .into_iter()
            .any(|prefix| scheme.listers(prefix) == class);
        if class.is_empty() || is_covered {
            break;
        }
        scheme = problem.sorted(&problem.with_shared(&scheme, &class));
    }
    scheme
}

fn remove_doubles(problem: &PrefixProblem, old: Scheme) -> Scheme {
    let mut scheme = old.clone();
    while let Some(double) = first_double(problem, &scheme) {
        let Some(step) = best_step(problem, &scheme, &double) else {
            let covered = cover_classes(problem, &scheme);
            // Only lines that cannot be edited make this fail; then reordering would be churn.
            return if problem.score(&covered).doubles == 0 {
                covered
            } else {
                old
            };
        };
        scheme = step;
    }
    scheme
}

pub fn repair(problem: &PrefixProblem, old: Scheme) -> Scheme {
    let mut scheme = fill_gaps(problem, remove_doubles(problem, old.clone()));
    // A later step may have made the prefix of an earlier one needless.
    let score = problem.score(&scheme);
    for &prefix in scheme.prefixes().range(problem.first_new..) {
        let leaner = scheme.without(prefix);
        if problem.score(&leaner).is_as_sound_as(&score) {
            scheme = leaner;
        }
    }
    with_changed_lists_sorted(problem, &old, scheme)
}

/// Sorts the lists that have a new prefix from general to specific, if that does no harm.
fn with_changed_lists_sorted(problem: &PrefixProblem, old: &Scheme, scheme: Scheme) -> Scheme {
    let is_changed = |run| scheme.lists[run] != old.lists[run];
    let sorted = problem.sorted_where(&scheme, |run| is_changed(run) && !problem.is_followed[run]);
    if problem
        .score(&sorted)
        .is_as_sound_as(&problem.score(&scheme))
    {
        sorted
    } else {
        scheme
    }
}
