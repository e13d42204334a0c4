//! Writes one block as lines of checks:
//!
//! ```text
//! ; GFX9-LABEL: f:
//! ; GFX9:       ; %bb.0:
//! ; GFX9-NEXT:    s_endpgm
//! ```

use std::borrow::Cow;

use super::Selection;
use super::departures::Departures;
use super::instruction_numbers::InstructionNumbers;
use super::matching::{Matching, Matchings};
use super::merge::Chosen;
use super::wording::Wording;
use crate::support::ids::RowId;
use crate::testfile::check_line::Directive;

pub struct Layout<'a> {
    selection: &'a Selection<'a>,
    departures: Departures,
    matchings: Matchings,
    numbers: InstructionNumbers,
}

impl<'a> Layout<'a> {
    pub fn new(selection: &'a Selection, departures: Departures) -> Self {
        Layout {
            selection,
            departures,
            matchings: Matching::of_runs(selection.test),
            numbers: InstructionNumbers::default(),
        }
    }

    /// The indentation that a block's style asks for.
    pub fn indent(&self, row: RowId, block: Chosen) -> usize {
        let table = self.selection.table;
        table.emitted(&table.rows[row], block.run).body.indent
    }

    /// Appends a block to `lines`. `lead` is the indentation and the comment marker.
    pub fn write(&mut self, row: RowId, block: Chosen, lead: &str, lines: &mut String) {
        let Selection { test, lists, .. } = self.selection;
        let wording = Wording::new(self.selection, &self.matchings, row, block);
        let departure = self.departures.of((row, block.prefix));
        let head = format!("{lead} {}", lists.names[block.prefix]);
        let mut push_line = |directive: Directive, text: &str| {
            lines.extend([&head, directive.suffix(), ":", text, "\n"]);
        };

        push_line(Directive::Label, &wording.label(departure));
        let shows_instructions = test.plan.runs[block.run].llc.has_flag("asm-show-inst");
        for (directive, text) in wording.checks() {
            let text = if shows_instructions {
                self.numbers.capture(block.prefix, text)
            } else {
                Cow::Borrowed(text)
            };
            push_line(directive, &wording.with_blanks(&text, departure));
        }
    }
}
