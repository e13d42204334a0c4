//! The words that a test's prefixes can be named with, each with the runs that it is true of.

use std::collections::BTreeSet;

use index_vec::IndexVec;
use indexmap::IndexMap;

use super::scheme::Runs;
use super::vocabulary::{self, Rank};
use crate::plan::planner::ManagedRun;
use crate::support::ids::RunId;

type AllRuns = IndexVec<RunId, ManagedRun>;

/// Such as `GFX10`, with the runs whose `-mcpu` is of that generation.
pub struct Term {
    pub rank: Rank,
    pub text: String,
    pub runs: Runs,
}

/// The words that the RUN lines themselves give.
fn spoken(runs: &AllRuns) -> Vec<Term> {
    let mut holders: IndexMap<(Rank, String), Runs> = IndexMap::new();
    for (id, run) in runs.iter_enumerated() {
        for word in vocabulary::of(run) {
            holders.entry(word).or_default().insert(id);
        }
    }
    let mut terms = Vec::new();
    for ((rank, text), mut holding) in holders {
        // `GFX9`, as the stem of `GFX9-SDAG`, also describes the runs that list `GFX9` itself.
        if rank == Rank::Stem {
            holding.extend(
                runs.indices()
                    .filter(|&id| runs[id].file_check.lists(&text)),
            );
        }
        terms.push(Term {
            rank,
            text,
            runs: holding,
        });
    }
    terms
}

/// `GFX10PLUS` and `PREGFX10`, for each GPU generation of the test.
fn generation_ranges(runs: &AllRuns) -> Vec<Term> {
    let generation = |id: RunId| Some((id, vocabulary::generation(&runs[id])?));
    let generations: Vec<(RunId, u32)> = runs.indices().filter_map(generation).collect();
    let mut terms = Vec::new();
    for number in generations
        .iter()
        .map(|&(_, number)| number)
        .collect::<BTreeSet<_>>()
    {
        let later = generations
            .iter()
            .filter(|(_, own)| *own >= number)
            .map(|&(id, _)| id);
        let earlier = generations
            .iter()
            .filter(|(_, own)| *own < number)
            .map(|&(id, _)| id);
        let rank = Rank::Range;
        terms.push(Term {
            rank,
            text: format!("GFX{number}PLUS"),
            runs: later.collect(),
        });
        terms.push(Term {
            rank,
            text: format!("PREGFX{number}"),
            runs: earlier.collect(),
        });
    }
    terms
}

/// `NOFMA`, for the runs that lack the qualifier `FMA`.
fn absences(terms: &[Term], all: &Runs) -> Vec<Term> {
    let qualifiers = terms.iter().filter(|term| term.rank == Rank::Qualifier);
    let absence = |term: &Term| Term {
        rank: Rank::Absence,
        text: format!("NO{}", term.text),
        runs: all - &term.runs,
    };
    qualifiers
        .filter(|term| !term.text.starts_with("NO"))
        .map(absence)
        .collect()
}

/// All terms for these runs, best first.
pub fn of(runs: &AllRuns) -> Vec<Term> {
    let all: Runs = runs.indices().collect();
    let mut terms = spoken(runs);
    terms.extend(generation_ranges(runs));
    // A target or flag that all lines share says nothing about some of them.
    terms.retain(|term| term.runs != all || matches!(term.rank, Rank::Prefix | Rank::Stem));
    terms.push(Term {
        rank: Rank::Stem,
        text: "CHECK".to_owned(),
        runs: all.clone(),
    });
    terms.extend(absences(&terms, &all));
    terms.retain(|term| !term.runs.is_empty());
    terms.sort_by_key(|term| term.rank);
    terms
}
