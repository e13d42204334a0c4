//! The directives and the text of one block, plain or with departures.
//!
//! The scrubber has settled each line's text and padding. What is added here depends on the runs
//! that read the block, its *viewers*: their FileCheck flags, and how their outputs differ.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::Selection;
use super::matching::{Matching, Matchings};
use super::merge::Chosen;
use crate::scrubber::Emitted;
use crate::support::ids::RowId;
use crate::testfile::check_line::Directive;

const ANYTHING: &str = "{{.*}}";

/// For each viewer, a regex for what its output has before the label, such as `^` or `^_`.
/// `None` if one of them cannot tell.
type Leads<'a> = Option<BTreeSet<&'a str>>;

/// How a block differs from the *plain* one, which LLVM's scripts write.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Departure {
    /// The label is anchored or, for `--match-full-lines`, covers its line.
    pub label: bool,
    /// Blanks are spelled out for `--strict-whitespace`.
    pub blanks: bool,
}

impl Departure {
    pub fn and(self, other: Departure) -> Departure {
        Departure {
            label: self.label || other.label,
            blanks: self.blanks || other.blanks,
        }
    }
}

pub struct Wording<'a> {
    emitted: &'a Emitted,
    /// The same function, as each viewer printed it.
    viewed: Vec<&'a Emitted>,
    label_is_whole_line: bool,
    /// The flags of all viewers together.
    pub matching: Matching,
}

/// A label that cannot match inside a longer name: `{{^}}add:`, or else `name: add{{$}}`.
fn anchored_label(label: &str, leads: Leads) -> String {
    let Some(leads) = leads else {
        return [label, "{{$}}"].concat();
    };
    ["{{", &Vec::from_iter(leads).join("|"), "}}", label].concat()
}

/// A label for `--match-full-lines`, which has to cover `_f:  ; @f` from end to end.
fn full_line_label(label: &str, leads: Leads) -> String {
    // If each symbol starts its line, only a decoration such as `_` can come before the label.
    let decorations: Option<Vec<&str>> =
        leads.and_then(|leads| leads.iter().map(|lead| lead.strip_prefix('^')).collect());
    let Some(mut decorations) = decorations else {
        return [ANYTHING, label, ANYTHING].concat();
    };
    decorations.retain(|decoration| !decoration.is_empty());
    if decorations.is_empty() {
        return [label, ANYTHING].concat();
    }
    ["{{(", &decorations.join("|"), ")?}}", label, ANYTHING].concat()
}

impl<'a> Wording<'a> {
    pub fn new(
        selection: &Selection<'a>,
        matchings: &Matchings,
        row: RowId,
        block: Chosen,
    ) -> Self {
        let table = selection.table;
        let row = &table.rows[row];
        let viewers = || selection.lists.viewers(block.prefix, &row.views);
        let flags = viewers().map(|run| matchings[run]);
        let style = selection.test.plan.runs[block.run].style;
        Wording {
            emitted: table.emitted(row, block.run),
            viewed: viewers().map(|run| table.emitted(row, run)).collect(),
            label_is_whole_line: style.habits().label_keyword.is_some(),
            matching: flags.fold(Matching::default(), Matching::and),
        }
    }

    /// Spells out the blanks of a check, if the departure asks for that.
    pub fn with_blanks<'t>(&self, text: &'t str, departure: Departure) -> Cow<'t, str> {
        if departure.blanks {
            return self.matching.adapt(text);
        }
        Cow::Borrowed(text)
    }

    /// All that follows `-LABEL:`.
    pub fn label(&self, departure: Departure) -> String {
        let label = &self.emitted.body.label;
        let leads = || -> Leads {
            let viewed = self.viewed.iter();
            viewed.map(|other| other.label_lead.as_deref()).collect()
        };
        let pattern = if !departure.label {
            label.clone()
        } else if self.matching.full_lines && !self.label_is_whole_line {
            full_line_label(label, leads())
        } else {
            anchored_label(label, leads())
        };
        self.with_blanks(&format!(" {pattern}"), departure)
            .into_owned()
    }

    /// The plain checks below the label: `retq` if all viewers agree on it, else `ret{{[l|q]}}`.
    pub fn checks(&self) -> Vec<(Directive, &'a str)> {
        let Emitted { body, exact, .. } = self.emitted;
        let checks = body.checks.iter();
        let mut checks: Vec<_> = checks
            .map(|check| (check.directive, &*check.text))
            .collect();
        if self.viewed.iter().all(|other| other.exact == *exact) {
            for (index, text) in exact {
                checks[*index].1 = text;
            }
        }
        checks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_allows_for_each_viewers_decoration() {
        let leads = || Some(BTreeSet::from(["^", "^_"]));
        assert_eq!(anchored_label("f:", leads()), "{{^|^_}}f:");
        assert_eq!(anchored_label("name: f", None), "name: f{{$}}");
        assert_eq!(full_line_label("f:", leads()), "{{(_)?}}f:{{.*}}");
    }
}
