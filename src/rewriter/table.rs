//! Which RUN line printed which body for each function.

use std::collections::HashMap;

use index_vec::IndexVec;
use indexmap::IndexSet;

use super::generated;
use crate::plan::test::Test;
use crate::scrubber::{Body, Emitted, Functions};
use crate::support::ids::{LineId, RowId, RunId};
use crate::testfile::outline::Function;

/// What one FileCheck reads, and the functions in it.
pub struct Output {
    pub text: String,
    pub functions: Functions,
}

/// How one run relates to one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// Its FileCheck reads another part of the file.
    Unseen,
    /// Its output lacks the function.
    Absent,
    /// It printed the same body as this run, the first to print that body.
    Body(RunId),
}

impl View {
    pub fn is_body(self) -> bool {
        matches!(self, View::Body(_))
    }
}

pub type Views = IndexVec<RunId, View>;

/// A function to write blocks for.
pub struct Row<'a> {
    pub name: &'a str,
    /// `None` for a function that only the output has.
    pub function: Option<&'a Function>,
    /// The line whose check file will hold its blocks.
    pub line: LineId,
    pub views: Views,
}

/// A row for each function, and a column for each run.
pub struct Table<'a> {
    pub outputs: IndexVec<RunId, &'a Output>,
    pub rows: IndexVec<RowId, Row<'a>>,
}

/// Tells which run first printed each distinct body of one function.
#[derive(Default)]
struct DistinctBodies<'a> {
    /// Sizes tell most bodies apart, which is cheaper than hashing their text.
    by_size: HashMap<usize, Vec<(&'a Body, RunId)>>,
}

impl<'a> DistinctBodies<'a> {
    fn first_printer(&mut self, body: &'a Body, run: RunId) -> RunId {
        let size = body.checks.iter().map(|check| check.text.len() + 1).sum();
        let known = self.by_size.entry(size).or_default();
        if let Some(&(_, first)) = known.iter().find(|(other, _)| *other == body) {
            return first;
        }
        known.push((body, run));
        run
    }
}

impl<'a> Table<'a> {
    pub fn new(test: &'a Test, outputs: IndexVec<RunId, &'a Output>) -> Self {
        let mut table = Table {
            outputs,
            rows: IndexVec::new(),
        };
        if test.appends_blocks() {
            table.add_printed_functions(test);
            return table;
        }
        let mut added = generated::find(test, &table.outputs).into_iter().peekable();
        for function in &test.outline.functions {
            while let Some(earlier) = added.next_if(|added| added.place <= function.lines.start) {
                table.add_row(test, earlier.name, None, earlier.neighbour);
            }
            if test.scope.updates(function) {
                table.add_row(test, &function.name, Some(function), function.header);
            }
        }
        for last in added {
            table.add_row(test, last.name, None, last.neighbour);
        }
        table
    }

    /// For `--include-generated-funcs`: whatever llc prints, at the end of each check file.
    fn add_printed_functions(&mut self, test: &'a Test) {
        let defined = test.outline.functions.iter();
        let defined: HashMap<&str, &Function> = defined.map(|f| (f.name.as_str(), f)).collect();
        let mut printed: IndexSet<(&str, LineId)> = IndexSet::new();
        for (run, &output) in test.plan.runs.iter().zip(&self.outputs) {
            let last_line = run.check_lines().end.previous();
            printed.extend(
                output
                    .functions
                    .keys()
                    .map(|name| (name.as_str(), last_line)),
            );
        }
        for (name, line) in printed {
            let function = defined.get(name).copied();
            if function.is_none_or(|function| test.scope.enabled[function.header]) {
                self.add_row(test, name, function, line);
            }
        }
    }

    fn add_row(
        &mut self,
        test: &Test,
        name: &'a str,
        function: Option<&'a Function>,
        line: LineId,
    ) {
        let mut bodies = DistinctBodies::default();
        let mut views = Views::with_capacity(self.outputs.len());
        for (id, run) in test.plan.runs.iter_enumerated() {
            // Two `split-file` parts may each define a function of this name.
            let is_this_one = test.appends_blocks() || run.input_lines.contains(line);
            let emitted = self.outputs[id].functions.get(name).filter(|_| is_this_one);
            views.push(match emitted {
                _ if !run.file_check.sees(line) => View::Unseen,
                None => View::Absent,
                Some(emitted) => View::Body(bodies.first_printer(&emitted.body, id)),
            });
        }
        self.rows.push(Row {
            name,
            function,
            line,
            views,
        });
    }

    /// The function as a run printed it. The run's view must be a body.
    pub fn emitted(&self, row: &Row, run: RunId) -> &'a Emitted {
        &self.outputs[run].functions[row.name]
    }
}
