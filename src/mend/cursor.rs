//! Follows checks through a section one at a time, by FileCheck's rules but without the `-NOT`s.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use super::listing::CheckList;
use super::output::LlcOutput;
use crate::filecheck::variables::{Value, Variables};
use crate::filecheck::{Check, Match, Problem};
use crate::support::limits;
use crate::testfile::check_line::Directive;

/// How many lines the match of a `-NEXT` or `-SAME` may span.
const MOST_SPANNED_LINES: usize = 16;
/// What one search costs, apart from the bytes that it passes.
const SEARCH_WORK: usize = 200;

/// What is left of [`limits::REPAIR_WORK`]. A unit is about one byte that a search passes.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn full() -> Self {
        Budget(Cell::new(limits::REPAIR_WORK))
    }

    pub fn spend(&self, work: usize) {
        self.0.set(self.0.get().saturating_sub(work));
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

/// All that the next check's match depends on, and the text of the checks so far.
#[derive(Clone)]
pub struct Cursor {
    /// Where the next search starts. It stays put within a group of `-DAG`s.
    pub at: usize,
    /// What the `-DAG`s of the present group have matched, in the order of the output.
    pub taken: Vec<Range<usize>>,
    pub variables: Rc<Variables>,
    /// Equal for checks that differ only in blanks, or in the order within a group.
    pub fingerprint: u64,
}

impl Cursor {
    pub fn new(at: usize, variables: Rc<Variables>) -> Self {
        Cursor {
            at,
            taken: Vec::new(),
            variables,
            fingerprint: 0,
        }
    }

    /// The end of all that has been matched.
    pub fn reach(&self) -> usize {
        let ends = self.taken.iter().map(|span| span.end);
        ends.max().unwrap_or(self.at)
    }

    /// Whether the same checks match from here on.
    pub fn has_same_state(&self, other: &Cursor) -> bool {
        self.at == other.at && self.taken == other.taken && self.variables == other.variables
    }

    /// The values that a check depends on.
    pub fn values_for(&self, check: &Check) -> Vec<Option<Value>> {
        let names = check.pattern.used_names();
        names
            .map(|name| self.variables.get(name).cloned())
            .collect()
    }

    fn note_text(&mut self, directive: Directive, text: &str) {
        let mut hasher = DefaultHasher::new();
        for word in text.split_ascii_whitespace() {
            hasher.write(word.as_bytes());
        }
        if directive == Directive::Dag {
            self.fingerprint = self.fingerprint.wrapping_add(hasher.finish());
        } else {
            self.fingerprint.hash(&mut hasher);
            self.fingerprint = hasher.finish();
        }
    }
}

/// A pattern under a directive, which is its own unless it has moved.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub directive: Directive,
    pub text: &'a str,
    pub check: &'a Rc<Check>,
}

/// A check's address, the stretch of output, and the values of its variables.
type MatchKey = (*const Check, Range<usize>, Vec<Option<Value>>);
/// It holds on to the check, so that no other gets that address.
type CachedMatch = (Rc<Check>, Option<Rc<Match>>);

pub struct Matcher<'a> {
    pub listing: &'a CheckList<'a>,
    pub output: &'a LlcOutput<'a>,
    pub budget: &'a Budget,
    /// Where the section ends.
    pub end: usize,
    known: RefCell<HashMap<MatchKey, CachedMatch>>,
    /// The first pattern that the model could not decide.
    pub problem: RefCell<Option<Problem>>,
}

impl<'a> Matcher<'a> {
    pub fn new(
        listing: &'a CheckList,
        output: &'a LlcOutput,
        budget: &'a Budget,
        end: usize,
    ) -> Self {
        Matcher {
            listing,
            output,
            budget,
            end,
            known: RefCell::default(),
            problem: RefCell::default(),
        }
    }

    pub fn wanted(&self, index: usize) -> Wanted<'a> {
        let entry = &self.listing.entries[index];
        Wanted {
            directive: entry.directive(),
            text: entry.written.pattern,
            check: &entry.check,
        }
    }

    /// The end of the line that comes so many after the cursor's, within the section.
    pub fn end_after_lines(&self, cursor: &Cursor, lines: usize) -> usize {
        let line = self.output.line_at(cursor.at) + lines;
        self.output.span(line).end.min(self.end)
    }

    pub fn find(
        &self,
        check: &Rc<Check>,
        within: Range<usize>,
        cursor: &Cursor,
    ) -> Option<Rc<Match>> {
        if self.budget.is_spent() || within.start > within.end {
            return None;
        }
        let question = (Rc::as_ptr(check), within.clone(), cursor.values_for(check));
        if let Some((_, found)) = self.known.borrow().get(&question) {
            return found.clone();
        }
        let found = match check.find(self.output.bytes(), within.clone(), &cursor.variables) {
            Ok(found) => found.map(Rc::new),
            Err(Problem::NoValue) => None,
            Err(problem) => {
                self.problem.borrow_mut().get_or_insert(problem);
                None
            }
        };
        let passed = found.as_ref().map_or(within.end, |found| found.span.end) - within.start;
        // Plain text is found far faster than a regex.
        let speed = if check.pattern.has_regex() { 1 } else { 64 };
        self.budget.spend(SEARCH_WORK + passed / speed);
        let reply = (check.clone(), found.clone());
        self.known.borrow_mut().insert(question, reply);
        found
    }

    /// The first match that overlaps none of the group's.
    fn find_free(&self, check: &Rc<Check>, cursor: &Cursor) -> Option<Rc<Match>> {
        let mut found = self.find(check, cursor.at..self.end, cursor)?;
        if self.listing.options.allow_dag_overlap {
            return Some(found);
        }
        self.budget.spend(cursor.taken.len());
        for other in &cursor.taken {
            if found.span.start < other.end && other.start < found.span.end {
                found = self.find(check, other.end..self.end, cursor)?;
            }
        }
        Some(found)
    }

    /// The first match, if it is so many lines below the cursor.
    fn find_below(&self, check: &Rc<Check>, cursor: &Cursor, lines: usize) -> Option<Rc<Match>> {
        let end = self.end_after_lines(cursor, MOST_SPANNED_LINES);
        let found = self.find(check, cursor.at..end, cursor)?;
        let distance = self.output.line_at(found.span.start) - self.output.line_at(cursor.at);
        (distance == lines).then_some(found)
    }

    fn define(&self, cursor: &mut Cursor, found: &Match) -> Option<()> {
        for (name, value) in &found.defined {
            self.budget.spend(8 * cursor.variables.count());
            let variables = Rc::make_mut(&mut cursor.variables);
            variables.set(name.clone(), value.clone()).ok()?;
        }
        Some(())
    }

    /// The cursor behind a check that passes, and where its match starts.
    pub fn pass(&self, cursor: &Cursor, wanted: Wanted) -> Option<(Cursor, usize)> {
        let check = wanted.check;
        let mut found = match wanted.directive {
            Directive::Not => return Some((cursor.clone(), cursor.at)),
            Directive::Dag => self.find_free(check, cursor)?,
            Directive::Next | Directive::Empty => self.find_below(check, cursor, 1)?,
            Directive::Same => self.find_below(check, cursor, 0)?,
            _ => self.find(check, cursor.at..self.end, cursor)?,
        };
        let start = found.span.start;
        let mut next = cursor.clone();
        self.define(&mut next, &found)?;
        for _ in 1..check.count {
            if found.span.is_empty() {
                break;
            }
            found = self.find(check, found.span.end..self.end, &next)?;
            self.define(&mut next, &found)?;
        }
        if wanted.directive == Directive::Dag {
            let place = next.taken.partition_point(|other| other.start < start);
            next.taken.insert(place, found.span.clone());
        } else {
            next.at = found.span.end;
        }
        next.note_text(wanted.directive, wanted.text);
        Some((next, start))
    }

    /// Readies a cursor for the entry with this index: it leaves a group that has ended, and
    /// forgets the variables that no check will ask for, so that equal states compare equal.
    pub fn settle(&self, mut cursor: Cursor, index: usize) -> Cursor {
        if index > 0 && self.listing.ends_group(index - 1) {
            cursor.at = cursor.reach();
            cursor.taken.clear();
        }
        self.budget.spend(4 * cursor.variables.count());
        let is_needed = |name: &str| self.listing.needs(name, index);
        if !cursor.variables.names().all(is_needed) {
            Rc::make_mut(&mut cursor.variables).retain(is_needed);
        }
        cursor
    }

    /// The cursor behind these entries, if they pass as they are.
    pub fn follow(&self, cursor: &Cursor, entries: Range<usize>) -> Option<Cursor> {
        let mut cursor = cursor.clone();
        for index in entries {
            let (next, _) = self.pass(&cursor, self.wanted(index))?;
            cursor = self.settle(next, index + 1);
        }
        Some(cursor)
    }
}
