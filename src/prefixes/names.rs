//! Names a new prefix after what sets its RUN lines apart from the others.
//!
//! Each [`Term`] is true of some runs. A name combines terms so that it is true of exactly the
//! prefix's runs: by narrowing (`GFX11-GISEL` is both), or by listing (`GFX9-GFX10` is either).
//! [`Naming::candidates`] gives such names from best to worst, and the first free one is taken.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;
use regex::regex;

use super::scheme::{Runs, Scheme};
use super::terms::{self, Term};
use super::vocabulary::Rank;
use crate::lit::directives::keyword_ending;
use crate::plan::test::Test;
use crate::rewriter::merge::NamedLists;
use crate::rewriter::table::Table;
use crate::support::ids::PrefixId;
use crate::testfile::check_line::{Directive, comment_text};

const LONGEST_NAME: usize = 32;
const MOST_LISTED: usize = 3;
const NAMES_FOR_ALL_RUNS: [&str; 3] = ["CHECK", "ALL", "COMMON"];

/// Joins terms without repeating a part: `CHECK-A` and `CHECK-B` give `CHECK-A-B`.
fn join(terms: &[&Term]) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for term in terms {
        let fresh: Vec<&str> = term
            .text
            .split('-')
            .filter(|part| !parts.contains(part))
            .collect();
        parts.extend(fresh);
    }
    parts.join("-")
}

/// A general term, and a second one that narrows it down.
#[derive(Clone, Copy)]
struct Pair<'a> {
    parent: &'a Term,
    narrower: &'a Term,
}

impl Pair<'_> {
    fn name(&self) -> String {
        join(&[self.parent, self.narrower])
    }

    /// `AVX-NOFMA` says what its runs are not.
    fn is_negative(&self) -> bool {
        self.narrower.rank == Rank::Absence
    }

    /// `GFX9PLUS-PREGFX11` makes the reader work out who is meant.
    fn is_interval(&self) -> bool {
        self.parent.rank == Rank::Range && self.narrower.rank == Rank::Range
    }

    /// Lower is better. A selector reads better second, and an old prefix better first.
    fn awkwardness(&self) -> impl Ord + use<> {
        let (parent, narrower) = (self.parent.rank, self.narrower.rank);
        (
            self.is_negative(),
            parent == Rank::Selector,
            narrower == Rank::Prefix,
            parent,
            narrower,
        )
    }
}

/// The search for a name for one set of runs.
struct Naming<'a> {
    terms: &'a [Term],
    runs: &'a Runs,
    /// The terms that are true of all these runs, and perhaps of others.
    holding: Vec<&'a Term>,
    /// Those of them that can start a name, the most specific first.
    parents: Vec<&'a Term>,
}

impl<'a> Naming<'a> {
    fn new(terms: &'a [Term], runs: &'a Runs) -> Self {
        let holding: Vec<&Term> = terms
            .iter()
            .filter(|term| term.runs.is_superset(runs))
            .collect();
        let mut parents = holding.clone();
        // A qualifier, or anything ranked after it, cannot start a name.
        parents.retain(|term| term.rank < Rank::Qualifier);
        parents.sort_by_key(|term| term.runs.len());
        Naming {
            terms,
            runs,
            holding,
            parents,
        }
    }

    /// `GFX10`: one term that is true of just these runs.
    fn single_terms(&self) -> impl Iterator<Item = String> {
        let exact = self.parents.iter().filter(|term| term.runs == *self.runs);
        exact.map(|term| term.text.clone())
    }

    /// `GFX11-GISEL`: two terms that are both true of just these runs.
    fn pairs(&self) -> Vec<Pair<'a>> {
        let mut pairs = Vec::new();
        for &parent in self
            .parents
            .iter()
            .filter(|parent| parent.runs != *self.runs)
        {
            for &narrower in &self.holding {
                let is_paradox = narrower.text.strip_prefix("NO") == Some(&parent.text);
                if !is_paradox && &parent.runs & &narrower.runs == *self.runs {
                    pairs.push(Pair { parent, narrower });
                }
            }
        }
        pairs.sort_by_key(Pair::awkwardness);
        pairs
    }

    /// Up to [`MOST_LISTED`] terms, ranked before `limit`, that together cover exactly these runs.
    /// Empty if none are found.
    fn members(&self, limit: Rank) -> Vec<&'a Term> {
        let mut members: Vec<&Term> = Vec::new();
        let mut left: Runs = self.runs.clone();
        while !left.is_empty() {
            let fitting = self.terms.iter().filter(|term| {
                term.rank < limit && term.runs.is_subset(self.runs) && !term.runs.is_disjoint(&left)
            });
            let largest = fitting.min_by_key(|term| Reverse(term.runs.intersection(&left).count()));
            let Some(largest) = largest.filter(|_| members.len() < MOST_LISTED) else {
                return Vec::new();
            };
            left = &left - &largest.runs;
            members.push(largest);
        }
        members.sort_by_key(|term| term.runs.first());
        members
    }

    /// `GCN-COMMON`, `GCN-COMMON2`, ..., or `GCN-V1`, ... for a lone run: the last resort.
    fn numbered_names(&self) -> impl Iterator<Item = String> + use<> {
        let mut parents = self.parents.iter().map(|term| term.text.as_str());
        let has_room = |text: &&str| is_valid(&format!("{text}-COMMON100"));
        let stem = parents.find(has_room).unwrap_or("CHECK").to_owned();
        let is_shared = self.runs.len() > 1;
        (1..).map(move |number| match number {
            _ if !is_shared => format!("{stem}-V{number}"),
            1 => format!("{stem}-COMMON"),
            _ => format!("{stem}-COMMON{number}"),
        })
    }

    /// Names for these runs, best first and without end.
    fn candidates(&self, is_for_all_runs: bool) -> impl Iterator<Item = String> + use<> {
        let mut names: Vec<String> = Vec::new();
        if is_for_all_runs {
            names.extend(NAMES_FOR_ALL_RUNS.map(str::to_owned));
        }
        names.extend(self.single_terms());
        let (roundabout, plain): (Vec<Pair>, Vec<Pair>) = self
            .pairs()
            .into_iter()
            .partition(|pair| pair.is_negative() || pair.is_interval());
        names.extend(plain.iter().map(Pair::name));

        // Listing two members reads better than naming what they are not.
        let members = self.members(Rank::Qualifier);
        if members.len() == 2 {
            names.push(join(&members));
        }
        // With a qualifier among the two, `A-B` would read as both at once.
        if let [first, second] = self.members(Rank::Absence)[..] {
            names.push(format!("{}-OR-{}", first.text, second.text));
        }
        names.extend(
            roundabout
                .iter()
                .filter(|pair| pair.is_negative())
                .map(Pair::name),
        );
        if members.len() > 2 {
            names.push(join(&members));
        }
        names.extend(
            roundabout
                .iter()
                .filter(|pair| pair.is_interval())
                .map(Pair::name),
        );

        names.into_iter().chain(self.numbered_names())
    }
}

/// Whether FileCheck and lit will take it for a prefix and nothing else.
fn is_valid(name: &str) -> bool {
    let has_directive = Directive::split(name).1 != Directive::Plain
        || name.ends_with("-COUNT")
        || regex!(r"-(NEXT|SAME|EMPTY|LABEL|NOT|DAG|COUNT)-").is_match(name);
    let is_reserved = keyword_ending(name).is_some() || ["COM", "NOTE"].contains(&name);
    let is_word = regex!(r"^[A-Za-z][A-Za-z0-9_-]+$").is_match(name);
    is_word && name.len() <= LONGEST_NAME && !has_directive && !is_reserved
}

/// The words that a new prefix must not be: those of comments, and any before a colon.
fn taken_words<'a>(test: &'a Test) -> HashSet<&'a str> {
    let mut taken: HashSet<&str> = test.managed_prefixes().collect();
    for line in test
        .source
        .all()
        .iter()
        .filter(|&line| test.managed_check(line).is_none())
    {
        let text = test.source.text(line);
        if comment_text(text).is_some() || text.contains([';', ':', '#']) {
            let words = regex!(r"[A-Za-z0-9_-]+").find_iter(text);
            taken.extend(words.map(|word| Directive::split(word.as_str()).0));
        }
    }
    taken
}

/// Whether llc prints something that FileCheck would read as a check of this prefix.
fn is_printed(table: &Table, name: &str) -> bool {
    let forms = [format!("{name}:"), format!("{name}-")];
    table
        .outputs
        .iter()
        .any(|output| forms.iter().any(|form| output.text.contains(form)))
}

/// Each run's list, spelled out: old prefixes keep their names, new ones get the best free name.
pub fn assign(
    test: &Test,
    table: &Table,
    old_names: &IndexVec<PrefixId, &str>,
    scheme: &Scheme,
) -> NamedLists {
    let mut names: HashMap<PrefixId, String> = old_names
        .iter_enumerated()
        .map(|(prefix, &name)| (prefix, name.to_owned()))
        .collect();
    let mut unnamed: Vec<PrefixId> = scheme
        .prefixes()
        .range(old_names.next_idx()..)
        .copied()
        .collect();
    if !unnamed.is_empty() {
        // The most general prefix gets the first pick.
        unnamed.sort_by_key(|&prefix| Reverse(scheme.listers(prefix).len()));
        let terms = terms::of(&test.plan.runs);
        let taken = taken_words(test);
        for prefix in unnamed {
            let is_free = |name: &String| {
                is_valid(name)
                    && !taken.contains(name.as_str())
                    && !test.is_read_elsewhere(name)
                    && !names.values().any(|other| other == name)
                    && !is_printed(table, name)
            };
            let runs = scheme.listers(prefix);
            let is_for_all_runs = runs.len() == scheme.lists.len();
            let name = Naming::new(&terms, &runs)
                .candidates(is_for_all_runs)
                .find(is_free);
            names.insert(prefix, name.unwrap_or_default());
        }
    }
    let spell = |list: &Vec<PrefixId>| list.iter().map(|prefix| names[prefix].clone()).collect();
    scheme.lists.iter().map(spell).collect()
}
