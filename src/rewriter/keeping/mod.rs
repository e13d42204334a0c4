//! For `--mend`: renews blocks where they stand, and keeps the hand-written checks around them.
//!
//! ```text
//! survey: what each run has for each function ──► here: which blocks go where ──► in_place
//! ```
//!
//! A function that has nothing but blocks, and fails, is left to the plain update.

pub mod in_place;
mod reading;
mod stretches;
mod survey;

use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;

use super::merge::{Choice, Chosen};
use super::table::{Row, View, Views};
use super::{Selection, anchors};
use crate::support::ids::{LineId, PrefixId, RowId, RunId};
use reading::OldBlock;
use survey::Old;

type Olds<'a> = IndexVec<RunId, Old<'a>>;

/// The old lines that a new block's label and its body take the place of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot {
    pub label: LineId,
    pub body: LineId,
}

impl Spot {
    fn of(block: &OldBlock) -> Self {
        Spot {
            label: block.label.line,
            body: block.body_start,
        }
    }

    /// Whether a line is below the label, and whether it is below the start of the body.
    fn side_of(self, line: LineId) -> (bool, bool) {
        (line > self.label, line > self.body)
    }
}

/// The default keeps nothing, as a plain update does.
#[derive(Default)]
pub struct Keeping {
    pub is_on: bool,
    /// The rows that the plain update must not touch.
    rows: HashSet<RowId>,
    /// Their checks that stay.
    staying: HashSet<LineId>,
    /// The old blocks of theirs that go, by their labels.
    replaced: HashMap<LineId, Vec<LineId>>,
    /// Those of these labels that keep their wording.
    own_labels: HashSet<LineId>,
    /// A new block that replaces no old one has no spot.
    spots: HashMap<(RowId, PrefixId), Spot>,
    /// The hand-written checks, of any row, that a block covers in other words.
    pub reworded: Vec<LineId>,
}

impl Keeping {
    pub fn has_row(&self, row: RowId) -> bool {
        self.rows.contains(&row)
    }

    pub fn has_rows(&self) -> bool {
        !self.rows.is_empty()
    }

    pub fn keeps(&self, line: LineId) -> bool {
        self.staying.contains(&line)
    }

    pub fn spot(&self, row: RowId, block: Chosen) -> Option<Spot> {
        self.spots.get(&(row, block.prefix)).copied()
    }

    /// Whether the block on this line is renewed or kept here.
    pub fn has_block_at(&self, label: LineId) -> bool {
        self.keeps(label) || self.replaced.contains_key(&label)
    }
}

/// The lines that some run needs as they are.
fn staying_lines(olds: &Olds) -> HashSet<LineId> {
    let mut lines = HashSet::new();
    for old in olds {
        match old {
            Old::Nothing => {}
            Old::Block(block) => lines.extend(&block.kept),
            Old::Frozen(frozen) => lines.extend(frozen),
        }
    }
    lines
}

/// Freezes the runs that would replace a line which another run needs.
fn spread_frost(olds: &mut Olds) {
    loop {
        let staying = staying_lines(olds);
        let is_needed = |block: &OldBlock| block.replaced.iter().any(|it| staying.contains(it));
        let Some(old) = olds.iter_mut().find(|it| it.block().is_some_and(is_needed)) else {
            return;
        };
        old.freeze();
    }
}

/// The blocks of one function, and the spot of each.
struct Arrangement {
    choice: Choice,
    spots: Vec<Option<Spot>>,
}

/// A spot for each block at which all who read it meet their kept checks in the same order.
fn arrange(selection: &Selection, row: &Row, olds: &Olds, choice: Choice) -> Option<Arrangement> {
    let Selection { test, lists, .. } = selection;
    let mut spots = Vec::new();
    for block in &choice.blocks {
        let name = lists.names[block.prefix];
        let viewers = lists.viewers(block.prefix, &row.views);
        let mut seen: Vec<&OldBlock> = viewers.filter_map(|run| olds[run].block()).collect();
        seen.sort_by_key(|old| (old.label.check.prefix != name, old.label.line));
        let Some(first) = seen.first() else {
            spots.push(None);
            continue;
        };
        if first.label.check.prefix != name && test.is_read_elsewhere(name) {
            return None;
        }
        let suits = |spot: Spot, old: &OldBlock| {
            let is_same_side = |&line: &LineId| spot.side_of(line) == Spot::of(old).side_of(line);
            old.kept.iter().all(is_same_side)
        };
        let mut candidates = seen.iter().map(|old| Spot::of(old));
        spots.push(Some(
            candidates.find(|&spot| seen.iter().all(|old| suits(spot, old)))?,
        ));
    }
    Some(Arrangement { choice, spots })
}

/// The blocks under the prefixes that they had, if those still serve every run.
fn old_choice(selection: &Selection, views: &Views, olds: &Olds) -> Option<Choice> {
    let lists = &selection.lists;
    let mut choice = Choice {
        blocks: Vec::new(),
        seen: vec![0; views.len()].into(),
    };
    for (run, old) in olds.iter_enumerated() {
        let Some(old) = old.block().filter(|_| choice.seen[run] == 0) else {
            continue;
        };
        let is_named = |prefix: &&PrefixId| lists.names[**prefix] == old.label.check.prefix;
        let prefix = *lists.by_run[run].iter().find(is_named)?;
        for viewer in lists.viewers(prefix, views) {
            if views[viewer] != views[run] || choice.seen[viewer] > 0 {
                return None;
            }
            choice.seen[viewer] += 1;
        }
        choice.blocks.push(Chosen { prefix, run });
    }
    Some(choice)
}

/// The blocks for the runs that are not frozen. `None` if no choice keeps every check.
fn settle(selection: &Selection, row: &Row, olds: &Olds) -> Option<Arrangement> {
    // To the choice of prefixes, a frozen run is one that must not see any block.
    let mut views = row.views.clone();
    for (view, old) in views.iter_mut().zip(olds) {
        if old.is_frozen() && *view != View::Unseen {
            *view = View::Absent;
        }
    }
    let mut choices = vec![selection.choose(&views)];
    choices.extend(old_choice(selection, &views, olds));
    if !selection.test.ownership.is_ours() {
        choices.reverse();
    }
    let serves_all = |choice: &Choice| {
        let mut runs = olds.iter_enumerated();
        runs.all(|(run, old)| old.block().is_none() || choice.seen[run] > 0)
    };
    if !choices.iter().any(serves_all) && !olds.iter().any(Old::is_frozen) {
        // The prefixes conflict, which is reported as a loss.
        return arrange(selection, row, olds, selection.choose(&views));
    }
    let mut whole = choices.into_iter().filter(serves_all);
    whole.find_map(|choice| arrange(selection, row, olds, choice))
}

/// Whether a function needs no new blocks.
fn passes(row: &Row, olds: &Olds) -> bool {
    olds.iter().zip(&row.views).all(|(old, view)| match old {
        Old::Nothing => !view.is_body(),
        Old::Block(block) => block.passes,
        Old::Frozen(_) => true,
    })
}

fn has_only_blocks(olds: &Olds) -> bool {
    let is_special = |old: &Old| old.is_frozen() || old.block().is_some_and(|it| it.has_own_label);
    !olds.iter().any(is_special) && staying_lines(olds).is_empty()
}

/// Whether a check outside the appended blocks would go with them in a plain update.
fn has_loose_checks(selection: &Selection, rows: &IndexVec<RowId, Olds>) -> bool {
    let test = selection.test;
    let generated = test.generated_blocks().flat_map(|block| block.lines);
    let generated: HashSet<LineId> = generated.collect();
    let mut others = test
        .source
        .all()
        .iter()
        .filter(|it| !generated.contains(it));
    !rows.iter().all(has_only_blocks)
        || others.any(|line| test.managed_check(line).is_some_and(|it| !it.is_stub()))
}

/// The selection without the blocks that must not be written, and with the spots of the others.
pub(super) fn revise(mut selection: Selection) -> Selection {
    let Selection { test, table, .. } = selection;
    let mut rows: IndexVec<RowId, Olds> = vec![Olds::new(); table.rows.len()].into();
    for run in test.plan.runs.indices() {
        for (olds, old) in rows.iter_mut().zip(survey::of_run(test, table, run)) {
            olds.push(old);
        }
    }
    let early = anchors::find(&selection);
    let may_need_anchor: HashSet<RowId> = early.iter().map(|&(_, row, _)| row).collect();
    let is_ours = test.ownership.is_ours();
    // Appended blocks are renewed all together or each in its place, as their order may change.
    let are_all_in_place =
        !is_ours || (test.appends_blocks() && has_loose_checks(&selection, &rows));
    let mut keeping = Keeping {
        is_on: true,
        ..Keeping::default()
    };
    if test.appends_blocks() && !are_all_in_place {
        selection.keeping = keeping;
        return selection;
    }
    for (id, mut olds) in rows.into_iter_enumerated() {
        let row = &table.rows[id];
        spread_frost(&mut olds);
        let is_left = passes(row, &olds) && !may_need_anchor.contains(&id);
        let has_checks = olds.iter().any(|old| !matches!(old, Old::Nothing));
        if !are_all_in_place && has_only_blocks(&olds) && !(is_left && has_checks) {
            let blocks = olds.iter().filter_map(Old::block);
            keeping
                .reworded
                .extend(blocks.flat_map(|old| &old.reworded));
            continue;
        }
        let settled = if is_left {
            None
        } else {
            settle(&selection, row, &olds)
        };
        let Arrangement { mut choice, spots } = settled.unwrap_or_else(|| {
            olds.iter_mut().for_each(Old::freeze);
            let (blocks, seen) = (Vec::new(), vec![0; olds.len()].into());
            Arrangement {
                choice: Choice { blocks, seen },
                spots: Vec::new(),
            }
        });
        for (block, spot) in choice.blocks.iter().zip(spots) {
            keeping
                .spots
                .extend(spot.map(|spot| ((id, block.prefix), spot)));
        }
        for (run, old) in olds.iter_enumerated() {
            // A run that keeps its checks has lost none.
            choice.seen[run] += usize::from(old.is_frozen());
            if let Some(old) = old.block() {
                let replaced = keeping.replaced.entry(old.label.line).or_default();
                replaced.extend(&old.replaced);
                if old.has_own_label && !may_need_anchor.contains(&id) {
                    keeping.own_labels.insert(old.label.line);
                }
                keeping.reworded.extend(&old.reworded);
            }
        }
        keeping.staying.extend(staying_lines(&olds));
        keeping.rows.insert(id);
        selection.choices[id] = choice;
    }
    keeping.reworded.sort();
    keeping.reworded.dedup();
    selection.keeping = keeping;
    selection
}
