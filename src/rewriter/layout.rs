//! Writes one block as lines of checks:
//!
//! ```text
//! ; GFX9-LABEL: f:
//! ; GFX9:       ; %bb.0:
//! ; GFX9-NEXT:    s_endpgm
//! ```
//!
//! The scrubber has settled each line's text and padding. What is added here depends on the runs
//! that read the block, its *viewers*: their FileCheck flags, and how their outputs differ.

use std::borrow::Cow;
use std::collections::BTreeSet;

use index_vec::IndexVec;

use super::Selection;
use super::anchors::Anchored;
use super::instruction_numbers::InstructionNumbers;
use super::matching::Matching;
use super::merge::Chosen;
use crate::scrubber::Emitted;
use crate::support::ids::{RowId, RunId};
use crate::testfile::check_line::Directive;

const ANYTHING: &str = "{{.*}}";

/// For each viewer, a regex for what its output has before the label, such as `^` or `^_`.
/// `None` if one of them cannot tell.
type Leads<'a> = Option<BTreeSet<&'a str>>;

pub struct Layout<'a> {
    selection: &'a Selection<'a>,
    anchored: Anchored,
    matching: IndexVec<RunId, Matching>,
    numbers: InstructionNumbers,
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

impl<'a> Layout<'a> {
    pub fn new(selection: &'a Selection, anchored: Anchored) -> Self {
        let runs = selection.test.plan.runs.iter();
        Layout {
            selection,
            anchored,
            matching: runs.map(|run| Matching::of(&run.file_check)).collect(),
            numbers: InstructionNumbers::default(),
        }
    }

    fn emitted(&self, row: RowId, run: RunId) -> &'a Emitted {
        let table = self.selection.table;
        table.emitted(&table.rows[row], run)
    }

    /// The indentation that a block's style asks for.
    pub fn indent(&self, row: RowId, block: Chosen) -> usize {
        self.emitted(row, block.run).body.indent
    }

    /// The pattern of the `-LABEL` line.
    fn label(&self, row: RowId, block: Chosen, viewers: &[RunId], matching: Matching) -> String {
        let label = &self.emitted(row, block.run).body.label;
        let lead_of = |&run: &RunId| self.emitted(row, run).label_lead.as_deref();
        let leads: Leads = viewers.iter().map(lead_of).collect();
        let style = self.selection.test.plan.runs[block.run].style;
        let is_whole_line = style.habits().label_keyword.is_some();
        if matching.full_lines && !is_whole_line {
            full_line_label(label, leads)
        } else if !matching.full_lines && self.anchored.contains(&(row, block.prefix)) {
            anchored_label(label, leads)
        } else {
            label.clone()
        }
    }

    /// The text of each check: `retq` if all viewers agree on it, and else `ret{{[l|q]}}`.
    fn texts(&self, row: RowId, block: Chosen, viewers: &[RunId]) -> Vec<&'a str> {
        let emitted = self.emitted(row, block.run);
        let mut texts: Vec<&str> = emitted
            .body
            .checks
            .iter()
            .map(|check| &*check.text)
            .collect();
        if viewers
            .iter()
            .all(|&run| self.emitted(row, run).exact == emitted.exact)
        {
            for (index, exact) in &emitted.exact {
                texts[*index] = exact;
            }
        }
        texts
    }

    /// Appends a block to `lines`. `lead` is the indentation and the comment marker.
    pub fn write(&mut self, row: RowId, block: Chosen, lead: &str, lines: &mut String) {
        let Selection {
            test, table, lists, ..
        } = self.selection;
        let viewers: Vec<RunId> = lists
            .viewers(block.prefix, &table.rows[row].views)
            .collect();
        let flags = viewers.iter().map(|&run| self.matching[run]);
        let matching = flags.fold(Matching::default(), Matching::and);
        let head = format!("{lead} {}", lists.names[block.prefix]);
        let mut push_line = |directive: Directive, text: &str| {
            lines.extend([&head, directive.suffix(), ":", &matching.adapt(text), "\n"]);
        };

        push_line(
            Directive::Label,
            &format!(" {}", self.label(row, block, &viewers, matching)),
        );
        let shows_instructions = test.plan.runs[block.run].llc.has_flag("asm-show-inst");
        let checks = &self.emitted(row, block.run).body.checks;
        for (check, text) in checks.iter().zip(self.texts(row, block, &viewers)) {
            let text = if shows_instructions {
                self.numbers.capture(block.prefix, text)
            } else {
                Cow::Borrowed(text)
            };
            push_line(check.directive, &text);
        }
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
