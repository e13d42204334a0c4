//! One regex of a check, asked for every way in which it matches at a place.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::NFA;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

const MOST_NFA_BYTES: usize = 1 << 18;
const MOST_KEPT: usize = 256;

pub struct Wildcard {
    automaton: DFA,
    cache: RefCell<Cache>,
    /// Whether it is like `.*`, and so could stand for any words.
    pub takes_anything: bool,
}

thread_local! {
    /// A test repeats a few regexes, such as `[0-9]+`, in most of its checks.
    static COMPILED: RefCell<HashMap<(String, bool), Rc<Wildcard>>> = RefCell::default();
}

impl Wildcard {
    /// `regex` is in the syntax of the `regex` crates. There is none if it is too large.
    pub fn shared(regex: &str, ignores_case: bool) -> Option<Rc<Self>> {
        COMPILED.with_borrow_mut(|compiled| {
            let key = (regex.to_owned(), ignores_case);
            if let Some(known) = compiled.get(&key) {
                return Some(Rc::clone(known));
            }
            if compiled.len() >= MOST_KEPT {
                compiled.clear();
            }
            let wildcard = Rc::new(Wildcard::compile(regex, ignores_case)?);
            compiled.insert(key, Rc::clone(&wildcard));
            Some(wildcard)
        })
    }

    fn compile(regex: &str, ignores_case: bool) -> Option<Self> {
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let limits = NFA::config().nfa_size_limit(Some(MOST_NFA_BYTES));
        let automaton = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All))
            .syntax(syntax.case_insensitive(ignores_case))
            .thompson(limits.utf8(false))
            .build(regex)
            .ok()?;
        let mut wildcard = Wildcard {
            cache: RefCell::new(automaton.create_cache()),
            automaton,
            takes_anything: false,
        };
        let any_words = b"some 2 words";
        wildcard.takes_anything = wildcard.ends(any_words, 0).contains(&any_words.len());
        Some(wildcard)
    }

    /// The end of each match that starts at `start`, in rising order.
    pub fn ends(&self, line: &[u8], start: usize) -> Vec<usize> {
        let cache = &mut *self.cache.borrow_mut();
        let input = Input::new(line).range(start..).anchored(Anchored::Yes);
        let mut ends = Vec::new();
        let Ok(mut state) = self.automaton.start_state_forward(cache, &input) else {
            return ends;
        };
        // The automaton reports a match one step after its end.
        for at in start..=line.len() {
            let next = match line.get(at) {
                Some(&byte) => self.automaton.next_state(cache, state, byte),
                None => self.automaton.next_eoi_state(cache, state),
            };
            match next {
                Ok(next) if !next.is_dead() => state = next,
                _ => break,
            }
            if state.is_match() {
                ends.push(at);
            }
        }
        ends
    }
}
