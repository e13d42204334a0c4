//! Which RUN line printed which body for each function.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::plan::test::Test;
use crate::scrubber::{Body, Emitted, Functions};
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
    Absent,
    /// Runs with the same number printed the same body.
    Body(usize),
}

/// A function to write blocks for.
pub struct Row<'a> {
    pub name: &'a str,
    /// `None` for a function that only the output has.
    pub function: Option<&'a Function>,
    /// The line whose check file will hold its blocks.
    pub line: usize,
    pub views: Vec<View>,
}

pub struct Table<'a> {
    /// One for each run.
    pub outputs: Vec<&'a Output>,
    pub rows: Vec<Row<'a>>,
}

fn views(
    test: &Test,
    outputs: &[&Output],
    name: &str,
    line: usize,
    is_in_place: bool,
) -> Vec<View> {
    // Sizes tell most bodies apart, which is cheaper than hashing their text.
    let mut by_size: HashMap<usize, Vec<(&Body, usize)>> = HashMap::new();
    let mut views = Vec::with_capacity(outputs.len());
    for (index, (run, output)) in test.plan.runs.iter().zip(outputs).enumerate() {
        views.push(
            match output
                .functions
                .get(name)
                .filter(|_| !is_in_place || run.input_lines.contains(&line))
            {
                _ if !run.file_check.sees(line) => View::Unseen,
                None => View::Absent,
                Some(Emitted { body, .. }) => {
                    let known = by_size
                        .entry(body.checks.iter().map(|check| check.text.len() + 1).sum())
                        .or_default();
                    let same = known
                        .iter()
                        .find(|(other, _)| *other == body)
                        .map(|&(_, number)| number);
                    known.extend(same.is_none().then_some((body, index)));
                    View::Body(same.unwrap_or(index))
                }
            },
        );
    }
    views
}

impl<'a> Table<'a> {
    pub fn new(test: &'a Test, outputs: Vec<&'a Output>) -> Self {
        let functions = test.outline.functions.iter().zip(&test.selected);
        let row = |name, function: Option<&'a Function>, line| Row {
            name,
            function,
            line,
            views: views(test, &outputs, name, line, !test.appends_blocks()),
        };
        let rows = if test.appends_blocks() {
            let by_name: HashMap<&str, _> =
                functions.map(|pair| (pair.0.name.as_str(), pair)).collect();
            let mut names: IndexSet<(&str, usize)> = IndexSet::new();
            for (run, output) in test.plan.runs.iter().zip(&outputs) {
                let last_line = run.check_lines().end.saturating_sub(1);
                names.extend(
                    output
                        .functions
                        .keys()
                        .map(|name| (name.as_str(), last_line)),
                );
            }
            let defined = |name: &str| by_name.get(name).map(|&(function, _)| function);
            let is_enabled =
                |name: &str| defined(name).is_none_or(|function| test.enabled[function.header]);
            names
                .into_iter()
                .filter(|(name, _)| is_enabled(name))
                .map(|(name, line)| row(name, defined(name), line))
                .collect()
        } else {
            let selected = functions.filter(|(_, is_selected)| **is_selected);
            selected
                .map(|(function, _)| row(&function.name, Some(function), function.header))
                .collect()
        };
        Table { outputs, rows }
    }

    /// The function as a run printed it. The run's view must be a body.
    pub fn emitted(&self, row: &Row, run: usize) -> &'a Emitted {
        &self.outputs[run].functions[row.name]
    }
}
