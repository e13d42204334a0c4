//! Names a new prefix after what sets its RUN lines apart from the others.
//!
//! Each [`NameTerm`] is true of some runs. A telling name is true of exactly the prefix's runs: it
//! is one term (`GFX10`), or one narrowed by a second (`GFX11-GISEL`). Any other name is neutral.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;
use regex::regex;

use super::scheme::{Runs, Scheme};
use super::terms::{self, NameTerm, TermSource};
use crate::lit::directives::keyword_ending;
use crate::plan::test::Test;
use crate::rewriter::merge::NamedLists;
use crate::rewriter::table::Table;
use crate::support::ids::{PrefixId, RunId};
use crate::testfile::check_line::{Directive, comment_text};

const LONGEST_NAME: usize = 20;
const MOST_WORDS: usize = 3;
const NAMES_FOR_ALL_RUNS: [&str; 3] = ["CHECK", "ALL", "COMMON"];

/// Joins two terms without repeating a part: `CHECK-A` and `CHECK-B` give `CHECK-A-B`.
fn join(parent: &str, narrower: &str) -> String {
    let mut parts: Vec<&str> = parent.split('-').collect();
    for part in narrower.trim_start_matches("CHECK-").split('-') {
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    parts.join("-")
}

/// Whether FileCheck and lit will take it for a prefix and nothing else.
pub fn is_valid(name: &str) -> bool {
    let has_directive = Directive::split(name).1 != Directive::Plain
        || name.ends_with("-COUNT")
        || regex!(r"-(NEXT|SAME|EMPTY|LABEL|NOT|DAG|COUNT)-").is_match(name);
    let is_reserved = keyword_ending(name).is_some() || ["COM", "NOTE"].contains(&name);
    let is_word = regex!(r"^[A-Za-z][A-Za-z0-9_-]*$").is_match(name);
    is_word && !has_directive && !is_reserved
}

/// The words that a new prefix must not be: any that FileCheck would then read as a check.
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
            let words = regex!(r"([A-Za-z0-9_-]+)[:{]").captures_iter(text);
            let words = words.filter_map(|found| found.get(1));
            taken.extend(words.map(|word| Directive::split(word.as_str()).0));
        }
    }
    taken
}

/// The search for names in one test.
pub struct Namer<'a> {
    test: &'a Test<'a>,
    table: &'a Table<'a>,
    terms: Vec<NameTerm>,
    taken: HashSet<&'a str>,
    /// Whether the test spells its prefixes as `CHECK-THIS`.
    starts_with_check: bool,
    /// Copies need a word for what is new, beside those that tell their originals apart.
    joins_three_terms: bool,
}

/// The names of a scheme's prefixes.
pub struct Named {
    pub lists: NamedLists,
    /// The new names that say nothing, each with the first run that lists it.
    pub neutral: Vec<(String, RunId)>,
}

impl<'a> Namer<'a> {
    pub fn new(test: &'a Test, table: &'a Table) -> Self {
        let mut others = test
            .managed_prefixes()
            .filter(|&name| name != "CHECK")
            .peekable();
        Namer {
            test,
            table,
            terms: terms::of(&test.plan.runs, &Runs::new()),
            joins_three_terms: false,
            taken: taken_words(test),
            starts_with_check: others.peek().is_some()
                && others.all(|name| name.starts_with("CHECK-")),
        }
    }

    /// For `--add-run`. An original's prefixes also describe a copy that only `extend`s it.
    pub fn for_copies(test: &'a Test, table: &'a Table, copies: &Runs, extend: bool) -> Self {
        let mut namer = Namer::new(test, table);
        namer.joins_three_terms = true;
        if !extend {
            namer.terms = terms::of(&test.plan.runs, copies);
        }
        namer
    }

    /// The terms that are true of all these runs.
    fn holding(&self, runs: &Runs) -> Vec<&NameTerm> {
        let terms = self.terms.iter();
        terms.filter(|term| term.runs.is_superset(runs)).collect()
    }

    /// `GFX10`: one term that is true of just these runs.
    fn single_terms(&self, runs: &Runs) -> Vec<String> {
        let mut names = Vec::new();
        for term in self.terms.iter().filter(|term| term.runs == *runs) {
            let stands_alone = term.can_start_name() && !self.starts_with_check;
            if stands_alone || term.kind == TermSource::Stem {
                names.push(term.text.clone());
            } else if self.starts_with_check && term.kind != TermSource::Prefix {
                names.push(join("CHECK", &term.text));
            }
        }
        names
    }

    /// `GFX11-GISEL`: two terms that are both true of just these runs.
    fn pairs(&self, runs: &Runs) -> Vec<String> {
        let holding = self.holding(runs);
        let mut pairs = Vec::new();
        for parent in holding
            .iter()
            .filter(|term| term.can_start_name() && term.runs != *runs)
        {
            let unwanted = &parent.runs - runs;
            // Two prefixes in a row would read as a list.
            for narrower in holding.iter().filter(|term| term.kind > TermSource::Stem) {
                let repeats = |word: &str| is_same_sort(word, &narrower.text);
                if unwanted.is_disjoint(&narrower.runs) && !parent.text.split('-').any(repeats) {
                    let is_negative = narrower.kind == TermSource::Absence;
                    pairs.push((is_negative, join(&parent.text, &narrower.text)));
                }
            }
        }
        pairs.sort_by_key(|(is_negative, _)| *is_negative);
        pairs.into_iter().map(|(_, name)| name).collect()
    }

    /// `GFX11-GISEL-TRUE16`: a pair that is true of more runs, narrowed once more.
    fn triples(&self, runs: &Runs) -> Vec<String> {
        if !self.joins_three_terms {
            return Vec::new();
        }
        let holding = self.holding(runs);
        let mut names = Vec::new();
        for (index, first) in holding.iter().enumerate() {
            let seconds = holding[index + 1..].iter();
            for second in seconds.filter(|it| first.can_start_name() && it.kind > TermSource::Stem)
            {
                let unwanted = &(&first.runs & &second.runs) - runs;
                let pair = join(&first.text, &second.text);
                let narrows = |third: &&&NameTerm| {
                    third.kind >= second.kind
                        && unwanted.is_disjoint(&third.runs)
                        && !pair.split('-').any(|word| is_same_sort(word, &third.text))
                };
                if !is_same_sort(&first.text, &second.text) {
                    names.extend(
                        holding
                            .iter()
                            .filter(narrows)
                            .map(|it| join(&pair, &it.text)),
                    );
                }
            }
        }
        names
    }

    /// `CHECK-FMA`: an ending that is true of just these runs, after the default prefix.
    fn lone_endings(&self, runs: &Runs) -> Vec<String> {
        let endings = self
            .terms
            .iter()
            .filter(|term| !term.can_start_name() && term.runs == *runs);
        endings.map(|term| join("CHECK", &term.text)).collect()
    }

    /// The names that say what these runs have in common, best first.
    fn telling_names(&self, runs: &Runs) -> impl Iterator<Item = String> {
        let is_for_all = runs.len() == self.test.plan.runs.len();
        let for_all = NAMES_FOR_ALL_RUNS.iter().filter(move |_| is_for_all);
        let ways = [
            Self::single_terms,
            Self::pairs,
            Self::lone_endings,
            Self::triples,
        ];
        let names = ways.into_iter().flat_map(move |way| way(self, runs));
        let is_short = |name: &String| {
            (2..=LONGEST_NAME).contains(&name.len()) && name.split('-').count() <= MOST_WORDS
        };
        for_all
            .map(|&name| name.to_owned())
            .chain(names.filter(is_short))
    }

    fn is_unused(&self, name: &str) -> bool {
        is_valid(name) && !self.taken.contains(name) && !self.test.is_read_elsewhere(name)
    }

    /// Whether llc prints something that FileCheck would read as a check of this prefix.
    fn is_printed(&self, name: &str) -> bool {
        let forms = [format!("{name}:"), format!("{name}-")];
        let mut outputs = self.table.outputs.iter();
        outputs.any(|output| forms.iter().any(|form| output.text.contains(form)))
    }

    pub fn has_telling_name(&self, runs: &Runs) -> bool {
        self.telling_names(runs).any(|name| self.is_unused(&name))
    }

    /// Each run's list, spelled out. Old prefixes keep their names; new ones get the best free one.
    pub fn assign(&self, old_names: &IndexVec<PrefixId, &str>, scheme: &Scheme) -> Named {
        let old = old_names.iter_enumerated();
        let mut names: HashMap<PrefixId, String> = old
            .map(|(prefix, &name)| (prefix, name.to_owned()))
            .collect();
        let prefixes = scheme.prefixes();
        let new = prefixes.range(old_names.next_idx()..);
        let mut unnamed: Vec<(PrefixId, Runs)> = new
            .map(|&prefix| (prefix, scheme.listers(prefix)))
            .collect();
        // The most general prefix gets the first pick.
        unnamed.sort_by_key(|(_, runs)| Reverse(runs.len()));

        let mut given: HashSet<String> = HashSet::new();
        let mut neutral = Vec::new();
        for (prefix, runs) in unnamed {
            let is_free = |name: &String| {
                !given.contains(name) && self.is_unused(name) && !self.is_printed(name)
            };
            let before = runs.iter().flat_map(|&run| {
                scheme.lists[run]
                    .iter()
                    .take_while(|&&other| other != prefix)
            });
            let before: Vec<&String> = before.filter_map(|other| names.get(other)).collect();
            let reads_in_order =
                |name: &String| !before.iter().any(|earlier| is_special_case(earlier, name));
            let telling = self
                .telling_names(&runs)
                .find(|name| is_free(name) && reads_in_order(name));
            let name = telling.unwrap_or_else(|| {
                let name = neutral_names(&runs).find(is_free).unwrap_or_default();
                if name != "CHECK" {
                    neutral.extend(runs.first().map(|&run| (name.clone(), run)));
                }
                name
            });
            given.insert(name.clone());
            names.insert(prefix, name);
        }
        let spell =
            |list: &Vec<PrefixId>| list.iter().map(|prefix| names[prefix].clone()).collect();
        Named {
            lists: scheme.lists.iter().map(spell).collect(),
            neutral,
        }
    }
}

/// Whether two words differ only after their first letters, as `GFX9PLUS` and `PREGFX11` do.
/// Together they would make the reader work out who is meant.
fn is_same_sort(first: &str, second: &str) -> bool {
    let letters = |word| {
        regex!(r"^(?:PRE|NO)?([A-Z]{2,})[0-9]*")
            .captures(word)?
            .get(1)
    };
    matches!((letters(first), letters(second)), (Some(a), Some(b)) if a.as_str() == b.as_str())
}

/// Whether `name` reads as a case of `other`, as `GFX1100` does of `GFX11`.
fn is_special_case(name: &str, other: &str) -> bool {
    name.strip_prefix(other)
        .is_some_and(|rest| rest != "PLUS" && !rest.starts_with("OR"))
}

/// `COMMON`, `COMMON2` and so on, or `CHECK2` and so on for the second run alone.
fn neutral_names(runs: &Runs) -> impl Iterator<Item = String> {
    let (stem, first_number) = match runs.first() {
        Some(run) if runs.len() == 1 => ("CHECK", run.index() + 1),
        _ => ("COMMON", 2),
    };
    // The default prefix suits the group that the first line is in.
    let is_main_group = runs.len() > 1 && runs.contains(&RunId::new(0));
    let plain = [("CHECK", is_main_group), ("COMMON", runs.len() > 1)].into_iter();
    let plain = plain
        .filter(|&(_, suits)| suits)
        .map(|(name, _)| name.to_owned());
    plain.chain((first_number..).map(move |number| format!("{stem}{number}")))
}
