//! Who wrote each check. That is settled here, once, from the check's place in a block.
//!
//! ```text
//! ; CHECK-LABEL: f:            generated
//! ; CHECK:       # %bb.0:      generated
//! ; CHECK-NEXT: ret            edited: a block's line, but padded otherwise
//! ; CHECK:       .size f       hand-written: no updater starts afresh there
//! ```

use indexmap::IndexMap;

use crate::style::{Fit, StyleRef};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::{CheckLine, Directive, comment_text};
use crate::testfile::options::Options;
use crate::testfile::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// A line of a block, laid out exactly as by an updater. An update replaces it.
    Generated,
    /// A line of a block in a test with a note, laid out otherwise. An update replaces it if its
    /// block fails, or if the new block covers it.
    Edited,
    HandWritten,
}

/// Reads the blocks of one test.
pub struct BlockReader<'a> {
    pub source: &'a Source<'a>,
    pub options: &'a Options,
    /// Whether the test has any script's note.
    pub has_note: bool,
}

type Numbered<'a> = (LineId, CheckLine<'a>);

impl<'a> BlockReader<'a> {
    /// The checks up to the next label or line of code, by their prefixes.
    fn checks_below(&self, label: LineId, within: Lines) -> IndexMap<&'a str, Vec<Numbered<'a>>> {
        let mut checks: IndexMap<&str, Vec<Numbered>> = IndexMap::new();
        for line in (label + 1).until(within.end) {
            let text = self.source.text(line);
            match self.source.check(line) {
                Some(check) if check.directive == Directive::Label => break,
                Some(check) if !check.is_stub() => match checks.last_mut() {
                    // A block repeats its prefix, and comparing is cheaper than hashing.
                    Some((&last, same)) if last == check.prefix => same.push((line, check)),
                    _ => checks.entry(check.prefix).or_default().push((line, check)),
                },
                None if !text.is_empty() && comment_text(text).is_none() => break,
                _ => {}
            }
        }
        checks
    }

    /// Which check is for the body's first line. People put checks of their own above it.
    fn first_of_body(&self, style: StyleRef, checks: &[Numbered]) -> Option<usize> {
        let fit = |index: usize, is_first: bool| match checks.get(index) {
            Some((_, check)) => style.fit(check, is_first, self.options),
            None => Fit::None,
        };
        let follows_nots = checks
            .iter()
            .position(|(_, check)| check.directive != Directive::Not)?;
        let may_open = |&index: &usize| {
            checks[index].1.directive == Directive::Plain && fit(index, true) == Fit::Exact
        };
        let opens_exactly = |index: &usize| may_open(index) && fit(index + 1, false) == Fit::Exact;
        let later = || (0..checks.len()).find(opens_exactly);
        let any_later = || later().or_else(|| (0..checks.len()).find(may_open));
        let is_plain = checks[follows_nots].1.directive == Directive::Plain;
        let is_chain = fit(follows_nots + 1, false) == Fit::Exact;
        match fit(follows_nots, true) {
            Fit::Exact => Some(follows_nots),
            Fit::Loose if is_plain && is_chain => Some(follows_nots),
            Fit::Loose if is_plain => later().or(Some(follows_nots)),
            Fit::Loose => any_later().or(Some(follows_nots)),
            Fit::None => any_later(),
        }
    }

    /// The lines of the body's checks, and how well each fits.
    fn body(&self, style: StyleRef, checks: &[Numbered]) -> Vec<(LineId, Fit)> {
        let Some(first) = self.first_of_body(style, checks) else {
            return Vec::new();
        };
        let later = &checks[first + 1..];
        // Older scripts wrote no `-NEXT` in the styles without padding.
        let is_plain = |(_, check): &Numbered| check.directive != Directive::Next;
        let is_old_layout = !style.habits().pads_checks && later.iter().all(is_plain);
        let mut best = style.fit(&checks[first].1, true, self.options);
        let mut body = vec![(checks[first].0, best)];
        for (line, check) in later {
            match (style.fit(check, false, self.options), check.directive) {
                (Fit::None, Directive::Not | Directive::Dag) => best = Fit::Loose,
                (Fit::None, Directive::Plain) if is_old_layout => body.push((*line, Fit::Loose)),
                (Fit::None, _) => break,
                (fit, _) => body.push((*line, fit.min(best))),
            }
        }
        body
    }

    /// The lines of the block that starts at this label, with their authors. The checks among
    /// them that are left out are hand-written.
    pub fn read(&self, label: LineId, style: StyleRef, within: Lines) -> Vec<(LineId, Author)> {
        let Some(check) = self.source.check(label) else {
            return Vec::new();
        };
        let below = self.checks_below(label, within);
        let body: Vec<(LineId, Fit)> = match below.get(check.prefix) {
            Some(checks) => self.body(style, checks),
            // People give the bodies of several prefixes one label.
            None => {
                let bodies = below.values().flat_map(|checks| self.body(style, checks));
                bodies.map(|(line, _)| (line, Fit::Loose)).collect()
            }
        };
        let is_filtered = !self.options.filters.is_empty();
        let is_exact = |&(_, fit): &(LineId, Fit)| fit == Fit::Exact;
        if !self.has_note && !(body.iter().all(is_exact) && (body.len() > 1 || is_filtered)) {
            return Vec::new();
        }
        let label_fit = match body.first() {
            Some(&(_, fit)) => fit,
            None if is_filtered => Fit::Exact,
            None => Fit::Loose,
        };
        let author = |(line, fit)| match fit {
            Fit::Exact => (line, Author::Generated),
            _ => (line, Author::Edited),
        };
        let lines = std::iter::once((label, label_fit)).chain(body);
        lines.map(author).collect()
    }
}
