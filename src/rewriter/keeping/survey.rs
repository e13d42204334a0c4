//! What each run has for each function before the update.

use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;
use regex::regex;

use super::reading::{OldBlock, Reader};
use super::stretches::{Read, Stretches};
use crate::filecheck::Options;
use crate::plan::test::Test;
use crate::rewriter::table::{Row, Table, View};
use crate::support::ids::{LineId, RowId, RunId};
use crate::testfile::check_line::{CheckLine, Directive};

/// What one run has for one function.
#[derive(Clone)]
pub enum Old<'a> {
    /// No checks, so it can get a block.
    Nothing,
    Block(OldBlock<'a>),
    /// The checks on these lines stay as they are, and no block joins them.
    Frozen(Vec<LineId>),
}

impl<'a> Old<'a> {
    pub fn block(&self) -> Option<&OldBlock<'a>> {
        match self {
            Old::Block(block) => Some(block),
            _ => None,
        }
    }

    pub fn is_frozen(&self) -> bool {
        matches!(self, Old::Frozen(_))
    }

    pub fn freeze(&mut self) {
        match self {
            Old::Nothing => *self = Old::Frozen(Vec::new()),
            Old::Block(block) => *self = Old::Frozen([&block.replaced[..], &block.kept].concat()),
            Old::Frozen(_) => {}
        }
    }
}

fn checks_of<'a>(test: &'a Test, run: RunId) -> Vec<Read<'a>> {
    let file_check = &test.plan.runs[run].file_check;
    let mut checks = Vec::new();
    for line in file_check.check_lines() {
        let text = test.source.text(line);
        if let Some(check) = CheckLine::find(text, |prefix| file_check.lists(prefix))
            && !check.is_stub()
        {
            let leading = test.source.check(line);
            let starts_comment = leading.is_some_and(|first| first.column == check.column);
            checks.push(Read {
                line,
                text,
                check,
                is_replaceable: starts_comment && test.scope.enabled[line],
            });
        }
    }
    checks
}

/// A run's checks by the row that they belong to, and the rows that have a hand-written label
/// between the functions.
fn by_row<'a>(
    test: &Test,
    table: &Table,
    run: RunId,
    checks: &[Read<'a>],
) -> (IndexVec<RowId, Vec<Read<'a>>>, HashSet<RowId>) {
    let mut by_name: HashMap<&str, RowId> = HashMap::new();
    let mut by_header: HashMap<LineId, RowId> = HashMap::new();
    for (id, row) in table.rows.iter_enumerated() {
        if row.views[run] == View::Unseen {
            continue;
        }
        by_name.insert(row.name, id);
        if let Some(emitted) = table.outputs[run].functions.get(row.name) {
            by_name.insert(emitted.raw_label.trim_end_matches([':', '(']), id);
        }
        by_header.extend(row.function.map(|function| (function.header, id)));
    }
    let loose_blocks = test.blocks_outside_functions();
    let loose_blocks: HashMap<_, _> = loose_blocks.map(|it| (it.lines.start, it)).collect();

    let mut rows: IndexVec<RowId, Vec<Read>> = vec![Vec::new(); table.rows.len()].into();
    let mut labelled_outside = HashSet::new();
    // The row of the last label outside the functions, and the line where its checks end.
    let mut loose = (None, LineId::FIRST);
    for &read in checks {
        if let Some(block) = loose_blocks.get(&read.line) {
            let row = by_name.get(block.function.as_str()).copied();
            if !test.appends_blocks() {
                loose = (row, block.lines.end);
            } else if row.is_some() || block.is_generated {
                loose = (row, test.source.end());
            }
        }
        let row = match test.outline.function_at(read.line) {
            _ if read.line < loose.1 => loose.0,
            Some(function) if !test.appends_blocks() => by_header.get(&function.header).copied(),
            _ => {
                let label = regex!(r#"([\w.$]+)"?:|name: +([\w.$]+)"#).captures(read.check.pattern);
                let name = label.and_then(|found| found.get(1).or(found.get(2)));
                if read.check.directive != Directive::Next {
                    labelled_outside.extend(name.and_then(|name| by_name.get(name.as_str())));
                }
                None
            }
        };
        if let Some(row) = row {
            rows[row].push(read);
        }
    }
    (rows, labelled_outside)
}

/// Freezes each block that defines a variable which a check outside it uses.
fn freeze_definers(checks: &[Read], olds: &mut IndexVec<RowId, Old>) {
    let mut replacers: HashMap<LineId, RowId> = HashMap::new();
    for (row, old) in olds.iter_enumerated() {
        let lines = old.block().into_iter().flat_map(|block| &block.replaced);
        replacers.extend(lines.map(|&line| (line, row)));
    }
    let mut definers: HashMap<&str, Option<RowId>> = HashMap::new();
    for read in checks.iter().filter(|read| !read.check.is_literal) {
        let row = replacers.get(&read.line).copied();
        let variable = regex!(r"\[\[(?:#(?:%[^,\]]*,)?)? *(?:([$\w]+) *:)?([^\]]*)");
        for found in variable.captures_iter(read.check.pattern) {
            let defined = found.get(1);
            if defined.is_none() || found[0].starts_with("[[#") {
                for name in regex!(r"[$\w]+").find_iter(&found[2]) {
                    if let Some(&Some(definer)) = definers.get(name.as_str())
                        && row != Some(definer)
                    {
                        olds[definer].freeze();
                    }
                }
            }
            definers.extend(defined.map(|name| (name.as_str(), row)));
        }
    }
}

/// What a run has for each function.
pub fn of_run<'a>(test: &'a Test, table: &Table, run: RunId) -> IndexVec<RowId, Old<'a>> {
    let managed = &test.plan.runs[run];
    let options = Options::parse(managed.file_check.arguments());
    let is_modelled = options.is_ok();
    let options = options.unwrap_or_default();
    let read = |row: &Row, checks: &[Read<'a>]| {
        let reader = Reader {
            test,
            style: managed.style,
            options: &options,
            stretches: Stretches::of(table.outputs[run], row.name)?,
        };
        let mut block = reader.read(checks)?;
        block.passes &= is_modelled;
        Some(Old::Block(block))
    };

    let checks = checks_of(test, run);
    let (rows, labelled_outside) = by_row(test, table, run, &checks);
    let mut olds: IndexVec<RowId, Old> = IndexVec::new();
    for (id, checks) in rows.iter_enumerated() {
        let frozen = || Old::Frozen(checks.iter().map(|read| read.line).collect());
        olds.push(if !checks.is_empty() {
            read(&table.rows[id], checks).unwrap_or_else(frozen)
        } else if labelled_outside.contains(&id) {
            frozen()
        } else {
            Old::Nothing
        });
    }
    // New blocks among hand-written checks could take the lines that those match.
    let is_hand_written = !checks.is_empty() && olds.iter().all(|old| old.block().is_none());
    if is_hand_written || !test.ownership.is_ours() {
        let unchecked = olds.iter_mut().filter(|old| matches!(old, Old::Nothing));
        unchecked.for_each(Old::freeze);
    }
    freeze_definers(&checks, &mut olds);
    olds
}
