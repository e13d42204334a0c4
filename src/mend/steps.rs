//! The ways to get past one check: as it is, rewritten, behind new lines, removed or moved.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::cursor::{Cursor, Matcher, Wanted};
use super::line::{OutputText, Rewrite, Subject, check_for};
use super::listing::TestCheck;
use super::solution::Repair;
use super::{hold, strictness};
use crate::filecheck::Check;
use crate::filecheck::variables::Value;
use crate::testfile::check_line::Directive;
use crate::testfile::segments::replace_blocks;

const MOST_INSERTED: usize = 12;
/// A check is removed only if it matches none of so many lines.
const LINES_WITHOUT_MATCH: usize = 12;
const MOST_MOVED: usize = 5;

/// How many lines a check may be rewritten for.
const LINES_FOR_NEXT: usize = 7;
const LINES_FOR_MISSING: usize = 16;
const LINES_BEFORE_MATCH: usize = 4;

/// Poor rewrites are searched too: where one is the best solution, no other can be trusted.
const LEAST_TRIED: f64 = 0.45;
const LEAST_TRIED_IN_PLACE: f64 = 0.25;

/// What it costs to align one byte of a check with one of a line, as a divisor.
const BYTE_PAIRS_PER_WORK: usize = 2;

pub struct Transition {
    pub cursor: Cursor,
    /// How many entries it gets past.
    pub length: usize,
    pub actions: Vec<Repair>,
    /// The line of output that a rewrite or a move is about.
    pub line: usize,
}

impl Transition {
    fn over_one(cursor: Cursor, actions: impl IntoIterator<Item = Repair>) -> Self {
        Transition {
            cursor,
            length: 1,
            line: 0,
            actions: actions.into_iter().collect(),
        }
    }
}

type NewCheck = Option<(Rc<Rewrite>, Rc<Check>)>;
/// Where a candidate starts, and the values of the check's variables.
type RewriteKey = (usize, Vec<Option<Value>>);

/// Finds the steps over one entry, from any cursor.
pub struct Stepper<'a> {
    matcher: &'a Matcher<'a>,
    index: usize,
    entry: &'a TestCheck<'a>,
    /// The index behind the section's last entry.
    section_end: usize,
    subject: OnceCell<Option<Subject>>,
    rewrites: RefCell<HashMap<RewriteKey, NewCheck>>,
}

/// Whether one of two checks defines a variable that the other names.
fn depend(first: &Check, second: &Check) -> bool {
    let feeds = |from: &Check, to: &Check| {
        from.pattern.defined_names().any(|name| {
            let mut named = to.pattern.used_names().chain(to.pattern.defined_names());
            named.any(|other| other == name)
        })
    };
    feeds(first, second) || feeds(second, first)
}

impl<'a> Stepper<'a> {
    pub fn new(matcher: &'a Matcher<'a>, index: usize, section_end: usize) -> Self {
        Stepper {
            matcher,
            index,
            entry: &matcher.listing.entries[index],
            section_end,
            subject: OnceCell::new(),
            rewrites: RefCell::default(),
        }
    }

    pub fn steps(&self, cursor: &Cursor) -> Vec<Transition> {
        let passed = self.matcher.pass(cursor, self.matcher.wanted(self.index));
        let match_start = passed.as_ref().map(|&(_, start)| start);
        let mut steps = Vec::from_iter(passed.map(|(next, _)| Transition::over_one(next, None)));
        if !self.entry.is_wanted {
            return steps;
        }
        match self.entry.directive() {
            Directive::Not | Directive::Label => {}
            Directive::Next | Directive::Empty | Directive::Same if match_start.is_some() => {}
            Directive::Next | Directive::Empty => {
                steps.extend(self.in_chain(cursor));
                steps.extend(self.removal(cursor));
            }
            Directive::Same => {
                let line = self.matcher.output.line_at(cursor.at);
                steps.extend(self.rewritten_for(cursor, line, LEAST_TRIED_IN_PLACE));
            }
            Directive::Plain | Directive::Dag | Directive::Count => {
                for line in self.likely_lines(cursor, match_start) {
                    steps.extend(self.rewritten_for(cursor, line, LEAST_TRIED));
                }
            }
        }
        steps.extend(self.moves(cursor));
        steps
    }

    fn subject(&self) -> Option<&Subject> {
        let read = || self.entry.subject(&self.matcher.listing.options);
        self.subject.get_or_init(read).as_ref()
    }

    /// The lines to try for a check that may match anywhere. If it still matches, that may be too
    /// far down, at a line that is meant for another check.
    fn likely_lines(&self, cursor: &Cursor, match_start: Option<usize>) -> Vec<usize> {
        let output = self.matcher.output;
        let mut first = output.line_at(cursor.at);
        if output.span(first).end == cursor.at {
            first += 1;
        }
        let (end, most) = match match_start {
            Some(start) => (output.line_at(start), LINES_BEFORE_MATCH),
            None => (output.line_at(self.matcher.end) + 1, LINES_FOR_MISSING),
        };
        if first >= end {
            return Vec::new();
        }
        let Some(subject) = self.subject() else {
            return Vec::new();
        };
        // The values of its variables tell as much as its own words.
        let values = cursor.values_for(&self.entry.check);
        let mut words: Vec<&[u8]> = subject.words().map(str::as_bytes).collect();
        // So does the shape of a word with a pattern in it, such as `.LBB{{[0-9]+}}_7`.
        let filled = replace_blocks(self.entry.text(), "0");
        let is_glued = |word: &&[u8]| word.len() > 1 && word.contains(&b'0');
        words.extend(
            super::line::words_of(filled.as_bytes())
                .into_iter()
                .filter(is_glued),
        );
        for value in values.iter().flatten() {
            if let Value::Text(text) = value {
                words.extend(super::line::words_of(text));
            }
        }
        self.matcher.budget.spend((end - first) / 4);
        let is_eligible = |line| self.may_use(line) && !self.is_taken(cursor, line);
        output.likeliest(&words, first..end, most, is_eligible)
    }

    /// A check that stands for one function is not repaired with a line of another.
    fn may_use(&self, line: usize) -> bool {
        match (self.entry.function, self.matcher.output.function_at(line)) {
            (Some(own), Some(printed)) => own == printed.name,
            _ => true,
        }
    }

    /// Whether a `-DAG` of the present group has matched on this line.
    fn is_taken(&self, cursor: &Cursor, line: usize) -> bool {
        let span = self.matcher.output.span(line);
        let next = cursor.taken.partition_point(|it| it.start < span.start);
        !self.matcher.listing.options.allow_dag_overlap
            && cursor.taken.get(next).is_some_and(|it| it.start < span.end)
    }

    /// The check for this `span` of a line, which is all of it or its rest.
    fn rewrite(&self, cursor: &Cursor, line: usize, span: Range<usize>) -> NewCheck {
        let (output, options) = (self.matcher.output, &self.matcher.listing.options);
        let whole = output.span(line);
        let starts_line = span.start == whole.start;
        // A check that is right for the whole line is not cut down to what another leaves of it.
        let may_be_cut = starts_line || self.entry.directive() == Directive::Same;
        if !may_be_cut
            && self
                .matcher
                .find(&self.entry.check, whole.clone(), cursor)
                .is_some()
        {
            return None;
        }
        let text = &output.bytes()[span.start..whole.end];
        let pairs = text.len() * self.entry.text().len();
        self.matcher.budget.spend(pairs / BYTE_PAIRS_PER_WORK);
        let candidate = OutputText { text, starts_line };
        let variables = &cursor.variables;
        let mut rewrite = self
            .subject()?
            .rewrite(candidate, variables, LEAST_TRIED_IN_PLACE)?;
        rewrite.only_respells =
            rewrite.only_respells && hold::of_rewrite(output, &rewrite, line).is_none();
        let (rewrite, check) =
            strictness::enforce(rewrite, self.entry, output.text(line), variables, options)?;
        Some((Rc::new(rewrite), Rc::new(check)))
    }

    /// The step that rewrites the check, if its first match is then on this line.
    fn rewritten_for(&self, cursor: &Cursor, line: usize, least: f64) -> Option<Transition> {
        let whole = self.matcher.output.span(line);
        let span = whole.start.max(cursor.at)..whole.end.min(self.matcher.end);
        if span.is_empty() || !self.may_use(line) || self.matcher.budget.is_spent() {
            return None;
        }
        let key = (span.start, cursor.values_for(&self.entry.check));
        let mut known = self.rewrites.borrow_mut();
        let compute = || self.rewrite(cursor, line, span.clone());
        let (rewrite, check) = known.entry(key).or_insert_with(compute).as_ref()?;
        if rewrite.similarity < least {
            return None;
        }
        let wanted = Wanted {
            directive: self.entry.directive(),
            text: &rewrite.text,
            check,
        };
        let (next, start) = self.matcher.pass(cursor, wanted)?;
        let step = Transition::over_one(next, [Repair::Rewrite(rewrite.clone())]);
        let is_there = self.matcher.output.line_at(start) == line;
        is_there.then_some(Transition { line, ..step })
    }

    /// A new check for the line below the cursor, and the cursor behind it.
    fn new_next_check(&self, cursor: &Cursor) -> Option<(String, Cursor)> {
        let line = self.matcher.output.line_at(cursor.at) + 1;
        let (directive, text) = match self.matcher.output.text(line) {
            [] => (Directive::Empty, String::new()),
            text => (Directive::Next, check_for(text)),
        };
        if !strictness::may_be_written(&text, "") || !self.may_use(line) {
            return None;
        }
        let check = Check::new(directive, &text, &self.matcher.listing.options).ok()?;
        let wanted = Wanted {
            directive,
            text: &text,
            check: &Rc::new(check),
        };
        let (next, _) = self.matcher.pass(cursor, wanted)?;
        Some((text, next))
    }

    /// The steps for a `-NEXT` or `-EMPTY` that fails: on a later line, rewritten, or both.
    fn in_chain(&self, cursor: &Cursor) -> Vec<Transition> {
        let first = self.matcher.output.line_at(cursor.at) + 1;
        let mut steps = Vec::from_iter(self.rewritten_for(cursor, first, LEAST_TRIED_IN_PLACE));
        let mut cursor = cursor.clone();
        let mut inserted = Vec::new();
        for count in 1..=MOST_INSERTED {
            let Some((text, next)) = self.new_next_check(&cursor) else {
                break;
            };
            cursor = next;
            inserted.push(text);
            let insertion = Repair::Insert(inserted.clone());
            if let Some((next, _)) = self.matcher.pass(&cursor, self.matcher.wanted(self.index)) {
                steps.push(Transition::over_one(next, [insertion]));
            } else if count < LINES_FOR_NEXT
                && let Some(mut step) = self.rewritten_for(&cursor, first + count, LEAST_TRIED)
            {
                step.actions.insert(0, insertion);
                steps.push(step);
            }
        }
        steps
    }

    /// Removes a `-NEXT` of plain text, where the chain goes on and so proves its line gone.
    fn removal(&self, cursor: &Cursor) -> Option<Transition> {
        let follower = self.matcher.listing.entries[self.index + 1..self.section_end].first()?;
        let check = &self.entry.check;
        let may_go = self.entry.directive() == Directive::Next
            && matches!(follower.directive(), Directive::Next | Directive::Empty)
            && self.entry.stands_alone()
            && check.pattern.is_plain_text();
        let nearby = cursor.at..self.matcher.end_after_lines(cursor, LINES_WITHOUT_MATCH);
        let is_gone = may_go && self.matcher.find(check, nearby, cursor).is_none();
        is_gone.then(|| Transition::over_one(cursor.clone(), [Repair::Remove]))
    }

    /// The entries from this one on whose texts may change places.
    fn movable(&self) -> Range<usize> {
        let is_alike = |other: &&TestCheck| {
            let kinds_fit = match self.entry.directive() {
                Directive::Dag => other.directive() == Directive::Dag,
                _ => matches!(other.directive(), Directive::Plain | Directive::Next),
            };
            kinds_fit
                && other.function == self.entry.function
                && other.written.prefix == self.entry.written.prefix
                && other.written.is_literal == self.entry.written.is_literal
        };
        let entries = self.matcher.listing.entries[self.index..self.section_end].iter();
        self.index..self.index + entries.take(MOST_MOVED).take_while(is_alike).count()
    }

    /// The steps that move this check down, or a later one up to here.
    fn moves(&self, cursor: &Cursor) -> Vec<Transition> {
        let movable = self.movable();
        if movable.len() < 2 || self.matcher.follow(cursor, movable.clone()).is_some() {
            return Vec::new();
        }
        let mut steps = Vec::new();
        for last in movable.skip(1) {
            steps.extend(self.reordered(cursor, (self.index + 1..=last).chain([self.index])));
            if last > self.index + 1 {
                steps.extend(self.reordered(cursor, [last].into_iter().chain(self.index..last)));
            }
        }
        steps
    }

    fn reordered(&self, cursor: &Cursor, order: impl Iterator<Item = usize>) -> Option<Transition> {
        let order: Vec<usize> = order.collect();
        let entries = &self.matcher.listing.entries;
        let mut cursor = cursor.clone();
        for (place, &source) in order.iter().enumerate() {
            let mut overtaken = order[place..].iter().filter(|&&other| other < source);
            if overtaken.any(|&other| depend(&entries[other].check, &entries[source].check)) {
                return None;
            }
            let wanted = Wanted {
                directive: entries[self.index + place].directive(),
                ..self.matcher.wanted(source)
            };
            cursor = self.matcher.pass(&cursor, wanted)?.0;
        }
        Some(Transition {
            line: self.matcher.output.line_at(cursor.reach()),
            cursor,
            length: order.len(),
            actions: vec![Repair::Move(order)],
        })
    }
}
