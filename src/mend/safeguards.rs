//! Refuses a solution that would pass, but may not check what the test's author meant.

use super::hold::LineKind;
use super::line::{Rewrite, words_of};
use super::listing::{CheckList, TestCheck};
use super::output::LlcOutput;
use super::refusal::{Reason, Refusal};
use super::solution::{CheckEdit, LEAST_SIMILARITY, Repair, Solution};
use crate::testfile::check_line::Directive;

/// How much cheaper the best solution has to be than any with other text.
const LEAST_MARGIN: f64 = 0.3;
/// Sums of costs are not exact.
const ROUNDING: f64 = 1e-9;

pub struct Safeguards<'a> {
    pub listing: &'a CheckList<'a>,
    pub output: &'a LlcOutput<'a>,
    pub solution: &'a Solution,
}

impl Safeguards<'_> {
    pub fn apply(&self) -> Result<(), Refusal> {
        let message = "the line that fits this check best is too different from it";
        let is_unlike = |it: &Rewrite| it.similarity + ROUNDING < LEAST_SIMILARITY;
        self.refuse_rewrite(Reason::TooDifferent, message, is_unlike)?;
        self.ensure_margin()?;
        let message = "the line that fits this check best has another instruction";
        let is_error = |(_, _, line)| LineKind::of(&self.output.shown(line)) == LineKind::Message;
        if !(self.output.dialect.has_one_error && self.solution.rewrites().all(is_error)) {
            self.refuse_rewrite(Reason::OtherInstruction, message, |it| it.swaps_first_word)?;
        }
        self.ensure_order_is_free()?;
        self.ensure_no_remove_and_insert()
    }

    fn refuse(&self, reason: Reason, entry: usize, message: impl Into<String>) -> Refusal {
        let entry = &self.listing.entries[entry];
        let within = self.solution.section.within.clone();
        Refusal::new(reason, entry.line, message).near(self.output.nearest(entry.text(), within))
    }

    /// Refuses the first rewrite that `is_refused`, and shows its line of output.
    fn refuse_rewrite(
        &self,
        reason: Reason,
        message: &str,
        is_refused: fn(&Rewrite) -> bool,
    ) -> Result<(), Refusal> {
        match self
            .solution
            .rewrites()
            .find(|(_, rewrite, _)| is_refused(rewrite))
        {
            Some((entry, _, line)) => Err(self
                .refuse(reason, entry, message)
                .near(Some(self.output.shown(line)))),
            None => Ok(()),
        }
    }

    /// What a list of changes does to one entry, as the end of "it could ...".
    fn new_text(changes: &[CheckEdit], entry: usize) -> String {
        let first = changes.partition_point(|change| change.entry < entry);
        let own = changes[first..].iter().take_while(|it| it.entry == entry);
        let described = own.map(|change| match &change.action {
            Repair::Insert(lines) => format!("follow a new `{}`", lines.join("`, `")),
            Repair::Rewrite(rewrite) => format!("become `{}`", rewrite.text.trim_ascii()),
            Repair::Remove => "be removed".to_owned(),
            Repair::Move(order) => format!("move down by {}", moved_by(order, entry)),
        });
        let described: Vec<String> = described.collect();
        if described.is_empty() {
            return "stay while another check changes".to_owned();
        }
        described.join(" and ")
    }

    fn ensure_margin(&self) -> Result<(), Refusal> {
        let Some((margin, others)) = &self.solution.runner_up else {
            return Ok(());
        };
        if margin + ROUNDING >= LEAST_MARGIN {
            return Ok(());
        }
        let ours = &self.solution.changes;
        let changed = ours.iter().chain(others).map(|change| change.entry);
        let disputed = changed.filter(|&at| Self::new_text(ours, at) != Self::new_text(others, at));
        let entry = disputed
            .min()
            .unwrap_or(self.solution.section.entries.start);
        let message = format!(
            "two repairs are about as likely: this check could {}, or {}",
            Self::new_text(ours, entry),
            Self::new_text(others, entry)
        );
        let mut refusal = self.refuse(Reason::Ambiguous, entry, message);
        if let Some((_, _, line)) = self.solution.rewrites().find(|it| it.0 == entry) {
            refusal = refusal.near(Some(self.output.shown(line)));
        }
        Err(refusal)
    }

    fn ensure_order_is_free(&self) -> Result<(), Refusal> {
        for CheckEdit { entry, action, .. } in &self.solution.changes {
            let Repair::Move(order) = action else {
                continue;
            };
            let mut passed = self.listing.entries[entry + 1..entry + order.len()].iter();
            if passed.any(|other| other.directive() == Directive::Plain) {
                let message = "the output has this line and a later check's in another order, \
                    and the order may be what is tested";
                return Err(self.refuse(Reason::OrderMatters, *entry, message));
            }
        }
        Ok(())
    }

    fn ensure_no_remove_and_insert(&self) -> Result<(), Refusal> {
        for pair in self.solution.changes.windows(2) {
            if let (Repair::Remove, Repair::Insert(lines)) = (&pair[0].action, &pair[1].action)
                && pair[0].entry + 1 == pair[1].entry
            {
                let message =
                    "the line that this check matched has been replaced by a very different one";
                let refusal = self.refuse(Reason::DisguisedRewrite, pair[0].entry, message);
                return Err(refusal.near(lines.first().cloned()));
            }
        }
        Ok(())
    }

    /// Refuses a rewrite after which one of these `-NOT`s would look for a spelling that is gone.
    pub fn ensure_nots_stay_fresh(&self, nots: &[Forbidden]) -> Result<(), Refusal> {
        for (entry, rewrite, line) in self.solution.rewrites() {
            let entry = &self.listing.entries[entry];
            let is_gone = |word: &&String| {
                !word.starts_with(|c: char| c.is_ascii_digit()) && !self.output.has_word(word)
            };
            let gone: Vec<&String> = rewrite.removed_words.iter().filter(is_gone).collect();
            let old_text = squeezed(entry.text());
            for not in nots {
                let stale = if not.squeezed == old_text {
                    entry.text()
                } else if let Some(word) = gone.iter().find(|word| not.has_word(word)) {
                    word
                } else {
                    continue;
                };
                let message = format!(
                    "`{stale}` is now spelt otherwise, so {} would check nothing",
                    not.name
                );
                let refusal = Refusal::new(Reason::StaleNot, entry.line, message);
                return Err(refusal.near(Some(self.output.shown(line))));
            }
        }
        Ok(())
    }
}

/// How many lines the first of some reordered checks goes down.
fn moved_by(order: &[usize], entry: usize) -> usize {
    order.iter().take_while(|&&other| other != entry).count()
}

fn squeezed(text: &str) -> String {
    text.split_ascii_whitespace().collect()
}

/// The pattern of a `-NOT` or of `--implicit-check-not`.
pub struct Forbidden<'a> {
    /// What a message calls it.
    name: String,
    squeezed: String,
    words: Vec<&'a [u8]>,
}

impl<'a> Forbidden<'a> {
    pub fn all_of(listing: &'a CheckList) -> impl Iterator<Item = Self> {
        let named = |entry: &'a TestCheck| {
            let name = format!("the -NOT on line {}", entry.line.number());
            (name, entry.text())
        };
        let implicit = listing.options.implicit_check_not.iter();
        let implicit = implicit.map(|text| ("--implicit-check-not".to_owned(), text.as_str()));
        let all = listing.nots().map(named).chain(implicit);
        all.map(|(name, text)| Forbidden {
            name,
            squeezed: squeezed(text),
            words: words_of(text.as_bytes()),
        })
    }

    fn has_word(&self, word: &str) -> bool {
        self.words.contains(&word.as_bytes())
    }
}
