//! Decides what becomes of each hand-written check, in every mode.
//!
//! ```text
//! survey ──► locate: where it matches ──► finding: its fate ──► moving, beside: its new place
//! ```

pub(super) mod beside;
mod finding;
mod landmarks;
mod locate;
mod moving;
mod survey;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::table::Table;
use crate::plan::authors::Author;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result, count};
use crate::support::ids::{LineId, RowId, RunId};
use crate::testfile::check_line::Directive;
use crate::testfile::edit::Edit;
use beside::Neighbour;
use finding::{Fate, Finding, MOST_COPIES, Occasion, Spot};
use locate::Located;
pub(super) use locate::Side;
use survey::Case;
pub use survey::{Repairs, Survey};

/// What the command line says about hand-written checks.
#[derive(Clone, Copy, Default)]
pub struct Policy {
    pub converts: bool,
    /// `--mend` renews only the blocks that fail, and those only if every check can stay.
    pub mends: bool,
    /// `--allow-lost-checks`
    pub allows_loss: bool,
}

/// What the new blocks have to respect.
#[derive(Default)]
pub struct Kept {
    pub(super) mends: bool,
    /// The functions whose checks all stay as they are.
    pub(super) untouched: HashSet<RowId>,
    /// The runs that get no block for a function.
    pub(super) blockless: HashSet<(RowId, RunId)>,
    /// For each function, the checks that stay next to its blocks, in order.
    neighbours: HashMap<RowId, Vec<Neighbour>>,
}

impl Kept {
    /// A new block ends the reach of a `-NOT`, so a copy takes over on its other side.
    fn copy_not(&mut self, test: &Test, line: LineId, case: &Case, text: &str) {
        for (row, side) in case.further_reach() {
            let mut copy = Neighbour::new(test, line, case, side, text);
            copy.is_copy = true;
            self.neighbours.entry(row).or_default().push(copy);
        }
    }
}

pub struct Sorted {
    /// It drops the checks that go, and has those that stay marked as kept.
    pub edit: Edit,
    pub kept: Kept,
    pub warnings: Vec<Diagnostic>,
}

/// Where a check that stays is written.
enum Destination {
    InPlace,
    Beside(RowId, Side),
    /// Between the functions, before this line.
    Before(LineId),
}

enum Decision {
    Drop,
    List(&'static str),
    /// With its text from the prefix on.
    Keep(Destination, String),
    Lose(&'static str),
}

struct Sorter<'a> {
    test: &'a Test<'a>,
    table: &'a Table<'a>,
    occasion: Occasion,
    rows_by_header: HashMap<LineId, RowId>,
    /// For the checks in the block of a function that only the output has, that function.
    added_rows: HashMap<LineId, RowId>,
    staying: HashSet<LineId>,
    /// The variables whose definitions go.
    undefined: HashSet<&'a str>,
    /// The variables that the new blocks define.
    redefined: &'a HashSet<String>,
}

impl<'a> Sorter<'a> {
    /// The function that holds a line, if it is updated.
    fn row_at(&self, line: LineId) -> Option<RowId> {
        if self.test.is_in_added_block(line) {
            return self.added_rows.get(&line).copied();
        }
        let function = self.test.outline.function_at(line)?;
        self.rows_by_header.get(&function.header).copied()
    }

    fn fate(&self, case: &Case) -> Fate {
        let is_unknown = case.located().any(|located| located.is_unknown);
        if case.author == Author::Edited && !is_unknown {
            let block_fails = case.located().any(|located| located.block_fails);
            return match finding::fate_in_block(case.finding(), block_fails) {
                Fate::Goes if case.finding() == Finding::Fails && self.test.ownership.is_new() => {
                    Fate::IsListed("it is laid out like a generated check, and is out of date")
                }
                fate => fate,
            };
        }
        // With filters, a `-NOT` at either end of a block reaches into the body, and still will.
        let is_at_an_end = |located: &Located| match located.beside {
            Some((row, Side::Head | Side::Below)) => located
                .reach
                .iter()
                .all(|spot| spot.function() == Some(row)),
            _ => false,
        };
        if case.finding() == Finding::Uncovered
            && case.check.directive == Directive::Not
            && case.located().all(is_at_an_end)
        {
            return Fate::Stays(None);
        }
        finding::fate(case.finding(), case.check.pattern, self.occasion)
    }

    /// The side of its function's blocks on which a check stands now.
    fn present_place(&self, line: LineId, case: &Case) -> Option<Destination> {
        let beside = case.located().find_map(|located| located.beside);
        let home = self.row_at(line);
        match (beside, home) {
            (Some((row, side)), _) if self.test.appends_blocks() || home == Some(row) => {
                (side != Side::Amid).then_some(Destination::Beside(row, side))
            }
            _ => Some(Destination::InPlace),
        }
    }

    fn place_at(&self, line: LineId, case: &Case, spot: Spot) -> Option<Destination> {
        let (above, below) = match spot {
            Spot::Head(row) => return Some(Destination::Beside(row, Side::Head)),
            Spot::Between { above, below } => (above, below),
        };
        let test = self.test;
        let is_free = |row: &RowId| {
            let is_at_home = self.row_at(line) == Some(*row);
            test.appends_blocks() || (is_at_home && self.occasion != Occasion::Conversion)
        };
        if let Some(row) = above.filter(is_free) {
            return Some(Destination::Beside(row, Side::Below));
        }
        if let Some(row) = below.filter(is_free) {
            return Some(Destination::Beside(row, Side::Above));
        }
        let lines_of = |row: RowId| Some(self.table.rows[row].function?.lines);
        let check_lines = test.plan.runs[case.by_run[0].0].check_lines();
        let first = above
            .and_then(lines_of)
            .map_or(check_lines.start, |lines| lines.end);
        let last = below
            .and_then(lines_of)
            .map_or(check_lines.end, |lines| lines.start);
        (first <= last).then(|| Destination::Before(moving::place_in(test, line, &(first..=last))))
    }

    fn keep_at(&self, case: &Case, destination: Destination) -> Decision {
        if case.further_reach().len() > MOST_COPIES {
            return Decision::Lose(
                "it applies to many functions, so end it with a -LABEL or use --implicit-check-not",
            );
        }
        // An update rewords no pattern. Its new blocks name their variables as the old ones did.
        let is_update = self.occasion == Occasion::Update;
        let is_undefined = |name: &str| {
            self.undefined.contains(name) && !(is_update && self.redefined.contains(name))
        };
        // Unless both leave their functions, a new block comes between checks of two functions.
        let stays_above = |above: LineId| {
            let is_together = self.row_at(above) == self.row_at(case.by_run[0].1.line);
            self.staying.contains(&above) && (is_together || self.occasion == Occasion::Conversion)
        };
        let text = moving::standalone(case, stays_above, is_undefined);
        let Some(text) = text.filter(|text| !is_update || text.ends_with(case.check.pattern))
        else {
            return Decision::Lose(
                "it needs a variable or a position from a check that a block replaces",
            );
        };
        let text = match destination {
            Destination::Beside(row, side) => {
                let is_there = |located: &Located| located.beside == Some((row, side));
                if is_update && case.located().all(is_there) {
                    Some(text)
                } else {
                    moving::unlike_block(self.test, case, side, text)
                }
            }
            _ => Some(text),
        };
        match text {
            Some(text) => Decision::Keep(destination, text),
            None => Decision::Lose("the next update would take it for a line of the new block"),
        }
    }

    fn decide(&mut self, line: LineId, case: &'a Case) -> Decision {
        let destination = match self.fate(case) {
            Fate::Goes => Err(Decision::Drop),
            Fate::IsListed(reason) => Err(Decision::List(reason)),
            Fate::IsLost(reason) => Err(Decision::Lose(reason)),
            Fate::Stays(None) => self.present_place(line, case).ok_or(Decision::Lose(
                "it fails, and stands among the lines of a block",
            )),
            Fate::Stays(Some(spot)) => self
                .place_at(line, case, spot)
                .ok_or(Decision::Lose("llc prints the functions in another order")),
        };
        let decision = match destination {
            Ok(destination) => self.keep_at(case, destination),
            Err(decision) => decision,
        };
        let defined = case.by_run[0].1.defines.iter().map(String::as_str);
        if matches!(decision, Decision::Keep(..)) {
            self.staying.insert(line);
            defined.for_each(|name| _ = self.undefined.remove(name));
        } else {
            self.undefined.extend(defined);
        }
        decision
    }
}

/// Checks, each with the reason why it cannot stay.
type Reasons = Vec<(LineId, &'static str)>;

/// Gives each reason once, above its checks.
fn quoted(test: &Test, message: Diagnostic, checks: &Reasons) -> Option<Diagnostic> {
    let mut by_reason: IndexMap<&str, Vec<String>> = IndexMap::new();
    for &(line, reason) in checks {
        let quote = format!(
            "  line {}: {}",
            line.number(),
            test.source.text(line).trim()
        );
        let heading = || vec![format!("{reason}:")];
        by_reason.entry(reason).or_insert_with(heading).push(quote);
    }
    let details = by_reason.into_values().flatten();
    Some(message.at(checks.first()?.0).details(details))
}

fn describe_dropped(test: &Test, dropped: &Reasons) -> Option<Diagnostic> {
    let checks = count(dropped.len(), "check");
    let message = Diagnostic::warning(format!("the update drops {checks} that no block repeats"))
        .help("make sure that the new blocks show what the test is for");
    quoted(test, message, dropped)
}

fn describe_lost(test: &Test, lost: &Reasons) -> Option<Diagnostic> {
    let checks = count(lost.len(), "hand-written check");
    let message = Diagnostic::error(format!("this update would lose {checks}"))
        .help("correct or delete such checks; --allow-lost-checks goes ahead without them");
    quoted(test, message, lost)
}

impl Survey<'_> {
    /// The fate of each check, or the error that names those which would be lost.
    pub fn sort(self, test: &Test, table: &Table, policy: Policy) -> Result<Sorted> {
        let rows = table.rows.iter_enumerated();
        let added = self.cases.iter().filter(|it| test.is_in_added_block(*it.0));
        let mut sorter = Sorter {
            test,
            table,
            occasion: match policy {
                Policy { converts: true, .. } => Occasion::Conversion,
                Policy { mends, .. } if mends || test.ownership.is_ours() => Occasion::Update,
                _ => Occasion::FirstUpdate,
            },
            rows_by_header: rows
                .filter_map(|(id, row)| Some((row.function?.header, id)))
                .collect(),
            added_rows: added
                .filter_map(|(&line, case)| {
                    Some((line, case.located().find_map(|it| it.beside)?.0))
                })
                .collect(),
            staying: HashSet::new(),
            undefined: self.old_variables.iter().map(String::as_str).collect(),
            redefined: &self.new_variables,
        };
        let mut decisions = Vec::new();
        for (&line, case) in &self.cases {
            decisions.push((line, case, sorter.decide(line, case)));
        }

        let mut edit = Edit::new(&test.source);
        let mut kept = Kept {
            mends: policy.mends,
            blockless: self.blockless.clone(),
            ..Kept::default()
        };
        for (line, case, decision) in &decisions {
            if let Decision::Keep(_, text) = decision {
                kept.copy_not(test, *line, case, text);
            }
        }
        // Appended blocks are renewed all together, as their order may change.
        if policy.mends && !test.appends_blocks() {
            let rows = sorter.rows_by_header.values().copied();
            kept.untouched
                .extend(rows.filter(|row| !self.stale.contains(row)));
            for (line, _, decision) in &decisions {
                if matches!(decision, Decision::Lose(_)) && !policy.allows_loss {
                    kept.untouched.extend(sorter.row_at(*line));
                }
            }
            let functions = kept
                .untouched
                .iter()
                .filter_map(|&row| table.rows[row].function);
            functions
                .flat_map(|function| function.lines)
                .filter(|&line| !test.is_in_added_block(line))
                .for_each(|line| edit.keep(line));
            decisions.retain(|(line, ..)| !edit.is_kept(*line));
        }

        let (mut listed, mut lost) = (Reasons::new(), Reasons::new());
        for (line, case, decision) in decisions {
            match decision {
                Decision::Keep(Destination::InPlace, _) => edit.keep(line),
                Decision::Keep(Destination::Before(place), text) => {
                    moving::keep(test, line, &case.check, &text, place, &mut edit);
                }
                Decision::Keep(Destination::Beside(row, side), text) => {
                    edit.keep(line);
                    let neighbour = Neighbour::new(test, line, case, side, &text);
                    kept.neighbours.entry(row).or_default().push(neighbour);
                }
                Decision::Drop => {}
                Decision::List(reason) => listed.push((line, reason)),
                Decision::Lose(reason) => lost.push((line, reason)),
            }
            if !edit.is_kept(line) {
                moving::cut(test, line, case.check.column, &mut edit);
            }
        }
        for neighbours in kept.neighbours.values_mut() {
            neighbours.sort_by_key(|neighbour| neighbour.line);
        }
        if !policy.allows_loss
            && let Some(error) = describe_lost(test, &lost)
        {
            return Err(error);
        }
        if policy.converts {
            moving::close_holes(test, &mut edit);
        }
        listed.append(&mut lost);
        let warnings = Vec::from_iter(describe_dropped(test, &listed));
        Ok(Sorted {
            edit,
            kept,
            warnings,
        })
    }
}
