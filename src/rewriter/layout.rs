//! Writes one block as lines of checks:
//!
//! ```text
//! ; GFX9-LABEL: f:
//! ; GFX9:       ; %bb.0:
//! ; GFX9-NEXT:    s_endpgm
//! ```

use std::borrow::Cow;

use bstr::ByteVec;

use super::Selection;
use super::departures::Departures;
use super::instruction_numbers::InstructionNumbers;
use super::keeping::Side;
use super::keeping::beside::Attachments;
use super::matching::{Matching, Matchings};
use super::merge::Chosen;
use super::wording::Wording;
use crate::support::ids::RowId;
use crate::testfile::check_line::Directive;

pub struct Layout<'a> {
    selection: &'a Selection<'a>,
    departures: Departures,
    pub attachments: Attachments,
    matchings: Matchings,
    numbers: InstructionNumbers,
}

impl<'a> Layout<'a> {
    pub fn new(selection: &'a Selection, departures: Departures, attachments: Attachments) -> Self {
        Layout {
            selection,
            departures,
            attachments,
            matchings: Matching::of_runs(selection.test),
            numbers: InstructionNumbers::default(),
        }
    }

    /// The indentation that a block's style asks for.
    pub fn indent(&self, row: RowId, block: Chosen) -> usize {
        let table = self.selection.table;
        table.emitted(&table.rows[row], block.run).body.indent
    }

    /// Appends a block, and the kept checks that go with it, to `lines`. `lead` is the indentation
    /// and the comment marker.
    pub fn write(&mut self, row: RowId, block: Chosen, lead: &str, lines: &mut Vec<u8>) {
        let Selection { test, lists, .. } = self.selection;
        let id = (row, block.prefix);
        let wording = Wording::new(self.selection, &self.matchings, row, block);
        let departure = self.departures.of(id);
        let head = format!("{lead} {}", lists.names[block.prefix]);
        let push_check = |directive: Directive, text: &str, lines: &mut Vec<u8>| {
            for part in [&head, directive.suffix(), ":", text, "\n"] {
                lines.push_str(part);
            }
        };
        let push_kept = |side: Side, lines: &mut Vec<u8>| {
            for check in self.attachments.on(id, side) {
                lines.extend([lead.as_bytes(), b" ", check, b"\n"].concat());
            }
        };

        push_kept(Side::Above, lines);
        let old_label = self.attachments.labels.get(&id);
        match old_label.and_then(|&line| test.source.check(line)) {
            Some(old) if !departure.label => push_check(Directive::Label, old.pattern, lines),
            _ => push_check(Directive::Label, &wording.label(departure), lines),
        }
        push_kept(Side::Head, lines);
        let shows_instructions = test.plan.runs[block.run].llc.has_flag("asm-show-inst");
        for (directive, text) in wording.checks() {
            let text = if shows_instructions {
                self.numbers.capture(block.prefix, text)
            } else {
                Cow::Borrowed(text)
            };
            push_check(directive, &wording.with_blanks(&text, departure), lines);
        }
        push_kept(Side::Below, lines);
    }
}
