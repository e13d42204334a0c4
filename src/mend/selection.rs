//! The checks that a repair may edit, and those that it passes over although they fail.

use std::collections::HashSet;
use std::rc::Rc;

use super::cursor::{Budget, Cursor, Matcher};
use super::listing::CheckList;
use super::output::LlcOutput;
use super::owners::CheckOwners;
use super::sections;
use crate::support::ids::LineId;
use crate::testfile::check_line::Directive;

pub struct WantedChecks<'a> {
    pub owners: &'a CheckOwners,
    pub wanted: &'a dyn Fn(Option<&str>) -> bool,
}

/// The checks of functions that are not wanted, and that would keep the others from passing.
/// Those that match stay, since they may define variables or end the range of a `-NOT`.
pub fn obstacles(listing: &CheckList, output: &LlcOutput) -> HashSet<LineId> {
    let unwanted = listing.entries.iter().filter(|entry| !entry.is_wanted);
    if unwanted.clone().next().is_none() {
        return HashSet::new();
    }
    let nots = unwanted.filter(|entry| entry.directive() == Directive::Not);
    let mut obstacles: HashSet<LineId> = nots.map(|entry| entry.line).collect();
    let budget = Budget::full();
    let mut variables = Rc::new(listing.options.defined.clone());
    for section in sections::cut_at_found_labels(listing, output) {
        let matcher = Matcher::new(listing, output, &budget, section.within.end);
        let mut cursor = Cursor::new(section.within.start, variables);
        let entries = &listing.entries[section.entries.clone()];
        let mut start = section.entries.start;
        for run in entries.chunk_by(|a, b| a.function == b.function) {
            match matcher.follow(&cursor, start..start + run.len()) {
                Some(next) => cursor = next,
                None if run[0].is_wanted => {}
                None => obstacles.extend(run.iter().map(|entry| entry.line)),
            }
            start += run.len();
        }
        variables = cursor.variables;
    }
    obstacles
}
