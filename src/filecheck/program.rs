//! Runs a regex by POSIX's rule: of the matches that start first, the longest wins.

use std::ops::Range;

use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

use super::Problem::Unsupported;
use super::{Problem, Result};

const MOST_NFA_BYTES: usize = 1 << 22;
/// Back-references need backtracking. It gets so many steps, and so many for each byte passed.
const FREE_STEPS: usize = 1 << 16;
const STEPS_PER_BYTE: usize = 256;

/// Where each group has matched. Group 0 is the whole match.
pub type Groups = Vec<Range<usize>>;

/// Two groups that must match the same text.
pub type BackReference = (usize, usize);

#[derive(Clone)]
pub struct Program {
    finds_start: PikeVM,
    finds_longest: PikeVM,
    repeats: Vec<BackReference>,
}

fn too_large(_: impl std::error::Error) -> Problem {
    Unsupported("a regex that is too large")
}

impl Program {
    /// Every match starts with `prefix`, and passes through every group.
    pub fn new(
        regex: &str,
        prefix: &[u8],
        repeats: Vec<BackReference>,
        ignores_case: bool,
    ) -> Result<Self> {
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let limits = NFA::config().nfa_size_limit(Some(MOST_NFA_BYTES));
        let nfa = NFA::compiler()
            .syntax(syntax.case_insensitive(ignores_case))
            .configure(limits.utf8(false))
            .build(regex)
            .map_err(too_large)?;
        let mut prefilter = None;
        if !prefix.is_empty() && !ignores_case {
            prefilter = Prefilter::new(MatchKind::LeftmostFirst, &[prefix]);
        }
        let machine = |config| {
            let built = PikeVM::builder()
                .configure(config)
                .build_from_nfa(nfa.clone());
            built.map_err(too_large)
        };
        Ok(Program {
            finds_start: machine(PikeVM::config().prefilter(prefilter))?,
            finds_longest: machine(PikeVM::config().match_kind(MatchKind::All))?,
            repeats,
        })
    }

    pub fn find(&self, text: &[u8]) -> Result<Option<Groups>> {
        let mut from = 0;
        let mut steps = 0;
        while let Some(groups) = self.find_candidate(text, from) {
            if self.repeats_agree(text, &groups) {
                return Ok(Some(groups));
            }
            let allowed = (FREE_STEPS + STEPS_PER_BYTE * groups[0].end).saturating_sub(steps);
            let (found, taken) = self.backtrack(text, groups[0].start, allowed)?;
            if found.is_some() {
                return Ok(found);
            }
            steps += taken;
            from = groups[0].start + 1;
        }
        Ok(None)
    }

    fn repeats_agree(&self, text: &[u8], groups: &Groups) -> bool {
        let matched = |group: usize| &text[groups[group].clone()];
        let mut repeats = self.repeats.iter();
        repeats.all(|&(first, second)| matched(first) == matched(second))
    }

    fn find_candidate(&self, text: &[u8], from: usize) -> Option<Groups> {
        if from > text.len() {
            return None;
        }
        let mut cache = self.finds_start.create_cache();
        let anywhere = Input::new(text).range(from..);
        let start = self.finds_start.find(&mut cache, anywhere)?.start();

        let mut cache = self.finds_longest.create_cache();
        let mut captures = self.finds_longest.create_captures();
        let there = Input::new(text).range(start..).anchored(Anchored::Yes);
        self.finds_longest.search(&mut cache, &there, &mut captures);
        captures.get_match()?;
        captures.iter().map(|span| Some(span?.range())).collect()
    }

    /// Tries every way to match at `start`. Returns the longest whose back-references hold, and
    /// the steps that this took.
    fn backtrack(
        &self,
        text: &[u8],
        start: usize,
        allowed_steps: usize,
    ) -> Result<(Option<Groups>, usize)> {
        let nfa = self.finds_longest.get_nfa();
        let no_groups: Groups = vec![0..0; nfa.group_info().all_group_len()];
        let mut pending = vec![(nfa.start_anchored(), start, no_groups)];
        let mut best: Option<Groups> = None;
        let mut steps = 0;
        while let Some((state, at, mut groups)) = pending.pop() {
            steps += groups.len();
            if steps > allowed_steps {
                return Err(Unsupported(
                    "a repeated variable with too many ways to match",
                ));
            }
            let consumed = |next: Option<_>| (Vec::from_iter(next), at + 1);
            let (successors, next_at) = match nfa.state(state) {
                State::ByteRange { trans } => {
                    consumed(trans.matches(text, at).then_some(trans.next))
                }
                State::Sparse(transitions) => consumed(transitions.matches(text, at)),
                State::Dense(transitions) => consumed(transitions.matches(text, at)),
                State::Look { look, next } if nfa.look_matcher().matches(*look, text, at) => {
                    (vec![*next], at)
                }
                State::Look { .. } | State::Fail => continue,
                State::Union { alternates } => (alternates.to_vec(), at),
                State::BinaryUnion { alt1, alt2 } => (vec![*alt1, *alt2], at),
                State::Capture { next, slot, .. } => {
                    // Each group has a slot for its start, and then one for its end.
                    let group = &mut groups[slot.as_usize() / 2];
                    if slot.as_usize() % 2 == 0 {
                        group.start = at;
                    }
                    group.end = at;
                    (vec![*next], at)
                }
                State::Match { .. } => {
                    let is_longer = best.as_ref().is_none_or(|best| best[0].end < at);
                    if is_longer && self.repeats_agree(text, &groups) {
                        best = Some(groups);
                    }
                    continue;
                }
            };
            for &next in successors.iter().rev() {
                pending.push((next, next_at, groups.clone()));
            }
        }
        Ok((best, steps))
    }
}
