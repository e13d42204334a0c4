//! Works out what one block's change consists of.

use std::borrow::Cow;
use std::cell::LazyCell;

use indexmap::IndexMap;

use super::Standing;
use super::example::BlockDiff;
use super::matching::{KeptLines, NEW, OLD, Sides};
use super::name::{Opcodes, names};
use super::shape::CodeLine;
use super::split::{CodeEdit, split};
use super::verify::{Proof, verify};
use crate::lexer::Lexer;
use crate::review::listing::{Dialect, Listing};
use crate::scrubber::registers::Convention;

/// The edits of one name in one block.
pub struct Occurrences {
    pub count: usize,
    /// Distinct, and empty unless the block is verified.
    pub wirings: Vec<u64>,
    pub example: Vec<String>,
}

/// What one block's change consists of. Each test works this out for itself, in parallel.
#[derive(Default)]
pub struct BlockEdits {
    /// What it is if other blocks have all its edits too.
    pub(super) best_standing: Standing,
    pub(super) by_name: IndexMap<String, Occurrences>,
}

/// One way to see a change.
struct Analysis {
    edits: Vec<CodeEdit>,
    proof: Option<Proof>,
}

impl BlockEdits {
    pub fn between(old: &Listing, new: &Listing, dialect: &Dialect) -> Self {
        let mut edits = if old.code == new.code {
            let example = BlockDiff::between(&old.shown, &new.shown).first_hunk();
            BlockEdits::only("other comments", Standing::Exact, example)
        } else {
            let spelled = [old, new].map(|listing| respell(listing, dialect));
            let before = read_lines(old, &spelled[OLD], dialect);
            let after = read_lines(new, &spelled[NEW], dialect);
            BlockEdits::in_code([&before, &after], [old, new], dialect)
        };
        if old.has_other_constants_than(new) {
            edits.best_standing = Standing::KnownEdits;
        }
        edits
    }

    /// A change without edits gets a name as a whole.
    fn only(name: &str, best_standing: Standing, example: Vec<String>) -> Self {
        let whole = Occurrences {
            count: 1,
            wirings: Vec::new(),
            example,
        };
        BlockEdits {
            best_standing,
            by_name: IndexMap::from([(name.to_owned(), whole)]),
        }
    }

    fn in_code(sides: Sides, listings: [&Listing; 2], dialect: &Dialect) -> Self {
        let opcodes = Opcodes(dialect.style);
        // Few blocks need it.
        let convention = LazyCell::new(|| {
            dialect
                .code()
                .map(|code| Convention::of(&code, &listings[NEW].code))
        });
        let read = |kept: KeptLines| {
            let edits = split(sides, &kept, &opcodes);
            let proof = verify(sides, &kept.pairs(), &edits, &|| convention.as_ref());
            Analysis { edits, proof }
        };
        let mut reading = read(KeptLines::by_text(sides));
        if reading.proof.is_none() {
            let second = read(KeptLines::by_inputs(sides));
            if second.proof.is_some() {
                reading = second;
            }
        }
        let diff = BlockDiff::between(&listings[OLD].code, &listings[NEW].code);
        if let Some(proof) = reading.proof.as_ref().filter(|_| reading.edits.is_empty()) {
            let name = match proof.standing {
                Standing::Reordered => "other order",
                Standing::Renamed => "other registers",
                _ if proof.renames_labels => "other labels",
                _ => "other spacing",
            };
            return BlockEdits::only(name, proof.standing, diff.first_hunk());
        }
        BlockEdits::named(&reading, sides, &opcodes, &diff)
    }

    fn named(reading: &Analysis, sides: Sides, opcodes: &Opcodes, diff: &BlockDiff) -> Self {
        let proof = reading.proof.as_ref();
        let mut by_name = IndexMap::new();
        for (index, edit) in reading.edits.iter().enumerate() {
            for name in names(edit, sides, opcodes) {
                let same = by_name.entry(name).or_insert_with(|| Occurrences {
                    count: 0,
                    wirings: Vec::new(),
                    example: diff.around(&edit.lines),
                });
                same.count += 1;
                same.wirings.extend(proof.map(|proof| proof.wirings[index]));
            }
        }
        for same in by_name.values_mut() {
            same.wirings.sort_unstable();
            same.wirings.dedup();
        }
        BlockEdits {
            best_standing: proof.map_or(Standing::KnownEdits, |proof| proof.standing),
            by_name,
        }
    }
}

fn respell<'a>(listing: &'a Listing, dialect: &Dialect) -> Vec<Cow<'a, str>> {
    let respell = |line: &'a String| match dialect.registers {
        Some(model) => model.respell(line),
        None => Cow::Borrowed(line.as_str()),
    };
    listing.code.iter().map(respell).collect()
}

fn read_lines<'a>(
    listing: &'a Listing,
    spelled: &'a [Cow<str>],
    dialect: &Dialect<'a>,
) -> Vec<CodeLine<'a>> {
    let is_assembly = dialect.style.habits().is_target_syntax;
    let lexer = Lexer::new(&listing.code, dialect.registers, is_assembly);
    let lines = listing.code.iter().zip(spelled);
    lines
        .map(|(text, spelled)| CodeLine::read(text, spelled, &lexer, dialect.registers))
        .collect()
}
