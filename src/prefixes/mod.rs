//! `--fix-prefixes`, `--merge-prefixes` and `--convert`: the only code that edits RUN lines.

mod convert;
mod fate;
mod matches;
mod names;
mod repair;
mod run_line;
mod scheme;
mod share;
mod vocabulary;

use std::collections::HashSet;

use crate::driver::execute::Executor;
use crate::pipeline::outcome::Outcome;
use crate::plan::test::Test;
use crate::rewriter::table::Table;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::check_line::CheckLine;
use crate::testfile::edit::Edit;
use run_line::PrefixOptions;
use scheme::{Problem, Scheme};

pub struct Request {
    pub fixes: bool,
    /// For `--merge-prefixes`: how many prefixes it may add.
    pub most_merged: Option<usize>,
    pub converts: bool,
}

impl Request {
    pub fn edits_run_lines(&self) -> bool {
        self.fixes || self.most_merged.is_some()
    }
}

/// The prefixes that something other than our blocks relies on.
fn pinned<'a>(test: &'a Test, edit: &Edit) -> HashSet<&'a str> {
    let managed: HashSet<&str> = test.managed_prefixes().collect();
    let is_replaced = |index: usize| test.regenerates(index) && test.managed_check(index).is_some();
    let stays =
        |&index: &usize| edit.is_moved(index) || !(edit.is_dropped(index) || is_replaced(index));
    let checks = (0..test.source.len()).filter(stays);
    let checks = checks.filter_map(|index| {
        CheckLine::find(&test.source.lines[index], |prefix| managed.contains(prefix))
    });
    let others = test
        .managed_prefixes()
        .filter(|prefix| test.is_read_elsewhere(prefix));
    checks
        .filter(|check| !check.is_stub())
        .map(|check| check.prefix)
        .chain(others)
        .collect()
}

fn solve(request: &Request, problem: &Problem, old: &Scheme) -> Scheme {
    let repaired = repair::repair(problem, old.clone());
    let Some(most) = request.most_merged else {
        return repaired;
    };
    let spent = if request.fixes {
        0
    } else {
        problem.new_prefixes(&repaired)
    };
    share::share(problem, repaired, most.saturating_sub(spent))
}

/// Each run's prefixes. Where they are new, `edit` gets the new RUN lines.
pub fn revise(
    request: &Request,
    test: &Test,
    table: &Table,
    executor: &Executor,
    edit: &mut Edit,
    outcome: &mut Outcome,
) -> Result<Vec<Vec<String>>> {
    let old_lists: Vec<Vec<String>> = test
        .plan
        .runs
        .iter()
        .map(|run| run.prefixes().to_vec())
        .collect();
    if !request.edits_run_lines() {
        return Ok(old_lists);
    }
    if request.converts {
        outcome
            .messages
            .extend(convert::convert(test, table, executor, edit)?);
    }
    let options: Vec<Option<PrefixOptions>> = test
        .plan
        .runs
        .iter()
        .map(|run| PrefixOptions::of(test, run))
        .collect();
    let pinned = pinned(test, edit);
    let (problem, old, old_names) = Problem::of(
        test,
        table,
        &old_lists,
        &pinned,
        options.iter().map(Option::is_some).collect(),
    );
    let new = solve(request, &problem, &old);

    let unhindered = Problem {
        is_editable: vec![true; options.len()],
        ..problem.clone()
    };
    if options.iter().any(Option::is_none) {
        let wanted = solve(request, &unhindered, &old);
        for (index, run) in test.plan.runs.iter().enumerate() {
            if options[index].is_none() && wanted.0[index] != old.0[index] {
                let warning = Diagnostic::warning(
                    "the prefixes of this RUN line cannot be edited safely, so they stay",
                );
                outcome.messages.push(
                    warning
                        .at(run.file_check.number)
                        .help("spell its --check-prefixes out on the line itself"),
                );
            }
        }
    }
    if request.most_merged.is_some() {
        outcome.lines_saved =
            Some(problem.written_lines(&old) as i64 - problem.written_lines(&new) as i64);
    }
    let lists = names::assign(test, table, &old_names, &new);
    let changed = options
        .iter()
        .zip(&lists)
        .zip(&old_lists)
        .filter(|((_, new), old)| new != old);
    run_line::rewrite(
        test,
        changed.filter_map(|((options, list), _)| Some((options.as_ref()?, &list[..]))),
        edit,
    );
    Ok(lists)
}

#[cfg(test)]
mod tests;
