//! Warns of checks that nothing reads.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::lit::tokens;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, comma_list};
use crate::support::ids::LineId;
use crate::testfile::check_line::Directive;
use crate::testfile::edit::Edit;

/// Checks whose prefix no RUN line uses.
pub fn unknown_prefixes(test: &Test, edit: &Edit) -> Option<Diagnostic> {
    let mentioned = tokens::names(&test.script.all_text);
    let mut known: HashSet<&str> = mentioned.iter().map(String::as_str).collect();
    known.extend(test.all_prefixes());
    let mut unknown: IndexMap<&str, LineId> = IndexMap::new();
    for line in test
        .source
        .all()
        .iter()
        .filter(|&line| !edit.is_dropped(line))
    {
        let Some(check) = test.source.check(line) else {
            continue;
        };
        // `PREFIX:` alone could be prose, so it takes a suffix to tell.
        let is_surely_check = check.directive != Directive::Plain || check.prefix == "CHECK";
        if is_surely_check && !known.contains(check.prefix) {
            unknown.entry(check.prefix).or_insert(line);
        }
    }
    let (_, &first) = unknown.first()?;
    let message = format!(
        "no RUN line uses the checks of {}",
        comma_list(unknown.keys())
    );
    let help = "delete them, or add the prefix to a RUN line";
    Some(Diagnostic::warning(message).at(first).help(help))
}
