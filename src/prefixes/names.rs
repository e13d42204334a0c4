//! Names a new prefix after what sets its RUN lines apart from the others.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::scheme::{Runs, Scheme};
use super::vocabulary::{self, Rank};
use crate::lit::directives::keyword_ending;
use crate::plan::test::Test;
use crate::rewriter::table::Table;
use crate::testfile::check_line::{Directive, comment_text};
use regex::regex;

const LONGEST_NAME: usize = 32;
const MOST_JOINED: usize = 3;

/// A word, and the runs that it describes.
struct Term {
    rank: Rank,
    text: String,
    runs: Runs,
}

/// Best first.
fn vocabulary(test: &Test) -> Vec<Term> {
    let runs = &test.plan.runs;
    let mut holders: IndexMap<(Rank, String), Runs> = IndexMap::new();
    for (index, run) in runs.iter().enumerate() {
        vocabulary::of(run)
            .into_iter()
            .for_each(|key| _ = holders.entry(key).or_default().insert(index));
    }
    // A stem also describes the runs that list it as a whole prefix.
    let whole = |text: &str| {
        (0..runs.len())
            .filter(|&run| runs[run].file_check.lists(text))
            .collect::<Runs>()
    };
    holders
        .iter_mut()
        .filter(|((rank, _), _)| *rank == Rank::Stem)
        .for_each(|((_, text), runs)| runs.extend(whole(text)));
    let mut words: Vec<Term> = holders
        .into_iter()
        .map(|((rank, text), runs)| Term { rank, text, runs })
        .collect();
    let generations: Vec<Option<u32>> = runs.iter().map(vocabulary::generation).collect();
    for number in generations.iter().flatten().collect::<BTreeSet<_>>() {
        let select = |is_later: bool| {
            (0..runs.len())
                .filter(|&run| generations[run].is_some_and(|own| (own >= *number) == is_later))
                .collect()
        };
        words.push(Term {
            rank: Rank::Range,
            text: format!("GFX{number}PLUS"),
            runs: select(true),
        });
        words.push(Term {
            rank: Rank::Range,
            text: format!("PREGFX{number}"),
            runs: select(false),
        });
    }
    let all: Runs = (0..runs.len()).collect();
    // A target or flag that all lines share says nothing about some of them.
    words.retain(|word| word.runs != all || matches!(word.rank, Rank::Prefix | Rank::Stem));
    words.push(Term {
        rank: Rank::Stem,
        text: "CHECK".to_owned(),
        runs: all.clone(),
    });
    let deniable = words
        .iter()
        .filter(|word| word.rank == Rank::Qualifier && !word.text.starts_with("NO"));
    let absences: Vec<Term> = deniable
        .map(|word| Term {
            rank: Rank::Absence,
            text: format!("NO{}", word.text),
            runs: &all - &word.runs,
        })
        .collect();
    words.extend(absences);
    words.retain(|word| !word.runs.is_empty());
    words.sort_by_key(|word| word.rank);
    words
}

fn join(parts: &[&Term]) -> String {
    parts
        .iter()
        .enumerate()
        .fold(String::new(), |name, (index, part)| {
            // `CHECK-A` and `CHECK-B` give `CHECK-A-B`.
            let known: Vec<&str> = name.split('-').collect();
            let fresh: Vec<&str> = part
                .text
                .split('-')
                .filter(|piece| !known.contains(piece))
                .collect();
            if index == 0 {
                part.text.clone()
            } else {
                [known, fresh].concat().join("-")
            }
        })
}

/// Up to three words that together describe exactly these runs.
fn union<'a>(words: &[&'a Term], runs: &Runs) -> Option<Vec<&'a Term>> {
    let (mut parts, mut left): (Vec<&Term>, Runs) = (Vec::new(), runs.clone());
    while !left.is_empty() && parts.len() < MOST_JOINED {
        let fitting = words
            .iter()
            .filter(|word| word.runs.is_subset(runs) && !word.runs.is_disjoint(&left));
        let best = fitting.min_by_key(|word| Reverse(word.runs.intersection(&left).count()))?;
        left = &left - &best.runs;
        parts.push(best);
    }
    parts.sort_by_key(|word| word.runs.first());
    left.is_empty().then_some(parts)
}

/// Names for these runs, best first and without end.
fn proposals(words: &[Term], runs: &Runs, is_all: bool) -> impl Iterator<Item = String> + use<> {
    let holding: Vec<&Term> = words
        .iter()
        .filter(|word| word.runs.is_superset(runs))
        .collect();
    let mut parents: Vec<&Term> = holding
        .iter()
        .copied()
        .filter(|word| word.rank < Rank::Qualifier)
        .collect();
    parents.sort_by_key(|word| word.runs.len());
    let mut names: Vec<String> = Vec::new();
    names.extend(
        ["CHECK", "ALL", "COMMON"]
            .into_iter()
            .filter(|_| is_all)
            .map(str::to_owned),
    );
    names.extend(
        parents
            .iter()
            .filter(|word| word.runs == *runs)
            .map(|word| word.text.clone()),
    );
    let mut pairs: Vec<[&Term; 2]> = parents
        .iter()
        .flat_map(|&parent| holding.iter().map(move |&word| [parent, word]))
        .collect();
    let is_paradox =
        |parent: &Term, word: &Term| word.text.strip_prefix("NO") == Some(&parent.text);
    pairs.retain(|[parent, word]| {
        parent.runs != *runs && &parent.runs & &word.runs == *runs && !is_paradox(parent, word)
    });
    pairs.sort_by_key(|[parent, word]| {
        (
            word.rank == Rank::Absence,
            parent.rank == Rank::Selector,
            word.rank == Rank::Prefix,
            parent.rank,
            word.rank,
        )
    });
    // Listing the members reads better than naming what they are not.
    let is_direct = |[parent, word]: &[&Term; 2]| {
        word.rank != Rank::Absence && [parent.rank, word.rank] != [Rank::Range; 2]
    };
    let (direct, indirect): (Vec<_>, Vec<_>) = pairs.into_iter().partition(is_direct);
    names.extend(direct.iter().map(|pair| join(pair)));
    let standalone: Vec<&Term> = words
        .iter()
        .filter(|word| word.rank < Rank::Qualifier)
        .collect();
    let members = union(&standalone, runs).filter(|parts| parts.len() > 1);
    let affirmative: Vec<&Term> = words
        .iter()
        .filter(|word| word.rank < Rank::Absence)
        .collect();
    let either = union(&affirmative, runs).filter(|parts| parts.len() == 2);
    names.extend(
        members
            .iter()
            .filter(|parts| parts.len() == 2)
            .map(|parts| join(parts)),
    );
    // `A-B` with a qualifier would read as both at once.
    names.extend(either.map(|parts| format!("{}-OR-{}", parts[0].text, parts[1].text)));
    names.extend(
        indirect
            .iter()
            .filter(|[_, word]| word.rank == Rank::Absence)
            .map(|pair| join(pair)),
    );
    names.extend(members.map(|parts| join(&parts)));
    names.extend(indirect.iter().map(|pair| join(pair)));
    if let Some(&parent) = parents.first() {
        let rest: Vec<&Term> = holding
            .iter()
            .copied()
            .filter(|word| !word.runs.is_superset(&parent.runs))
            .collect();
        let triples = rest.iter().enumerate().flat_map(|(index, &second)| {
            rest[..index]
                .iter()
                .map(move |&first| [parent, first, second])
        });
        names.extend(
            triples
                .filter(|[parent, first, second]| {
                    &(&parent.runs & &first.runs) & &second.runs == *runs
                })
                .map(|parts| join(&parts)),
        );
    }
    let stem = parents
        .iter()
        .map(|word| &word.text)
        .find(|text| is_valid(&format!("{text}-COMMON100")));
    let stem = format!(
        "{}-{}",
        stem.map_or("CHECK", |stem| stem),
        if runs.len() > 1 { "COMMON" } else { "V" }
    );
    names.extend((runs.len() > 1).then(|| stem.clone()));
    names
        .into_iter()
        .chain((1 + usize::from(runs.len() > 1)..).map(move |number| format!("{stem}{number}")))
}

/// Whether FileCheck and lit will take it for a prefix and nothing else.
fn is_valid(name: &str) -> bool {
    let ends_like_directive =
        Directive::split(name).1 != Directive::Plain || name.ends_with("-COUNT");
    let is_reserved = keyword_ending(name).is_some() || ["COM", "NOTE"].contains(&name);
    let has_inner_directive = regex!(r"-(NEXT|SAME|EMPTY|LABEL|NOT|DAG|COUNT)-").is_match(name);
    regex!(r"^[A-Za-z][A-Za-z0-9_-]+$").is_match(name)
        && name.len() <= LONGEST_NAME
        && !(ends_like_directive || is_reserved || has_inner_directive)
}

/// The words that a new prefix must not be: those of comments, and any before a colon.
fn taken_words<'a>(test: &'a Test) -> HashSet<&'a str> {
    let mut taken = HashSet::new();
    for (index, line) in test.source.lines.iter().enumerate() {
        if let Some(check) = test.managed_check(index) {
            taken.insert(check.prefix);
        } else if comment_text(line).is_some() || line.contains([';', ':', '#']) {
            taken.extend(
                regex!(r"[A-Za-z0-9_-]+")
                    .find_iter(line)
                    .map(|word| Directive::split(word.as_str()).0),
            );
        }
    }
    taken.extend(test.managed_prefixes());
    taken
}

/// The scheme's lists by name.
pub fn assign(
    test: &Test,
    table: &Table,
    old_names: &[String],
    scheme: &Scheme,
) -> Vec<Vec<String>> {
    let mut names: HashMap<usize, String> = old_names.iter().cloned().enumerate().collect();
    let mut new: Vec<(usize, Runs)> = scheme
        .prefixes()
        .range(old_names.len()..)
        .map(|&prefix| (prefix, scheme.listers(prefix)))
        .collect();
    if !new.is_empty() {
        new.sort_by_key(|(_, runs)| Reverse(runs.len()));
        let (words, taken) = (vocabulary(test), taken_words(test));
        let is_printed = |name: &str| {
            table.outputs.iter().any(|output| {
                [':', '-']
                    .iter()
                    .any(|end| output.text.contains(&format!("{name}{end}")))
            })
        };
        for (prefix, runs) in new {
            let is_free = |name: &String| {
                is_valid(name)
                    && !taken.contains(name.as_str())
                    && !test.is_read_elsewhere(name)
                    && !names.values().any(|other| other == name)
                    && !is_printed(name)
            };
            let name = proposals(&words, &runs, runs.len() == scheme.0.len()).find(is_free);
            names.insert(prefix, name.unwrap_or_default());
        }
    }
    scheme
        .0
        .iter()
        .map(|list| list.iter().map(|prefix| names[prefix].clone()).collect())
        .collect()
}
