//! The list of prefixes that got no block, which keeps FileCheck from rejecting them.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::Selection;
use crate::plan::test::Test;
use crate::support::ids::Lines;
use crate::testfile::check_line::CheckLine;
use crate::testfile::edit::Edit;
use crate::testfile::note;

/// The prefixes of one check file that got no block.
#[derive(Default)]
struct Unused<'a> {
    /// LLVM's script lists these, even if they have checks between the functions.
    always_listed: BTreeSet<&'a str>,
    /// These are listed only if they have no check at all, which FileCheck would reject.
    listed_if_needed: BTreeSet<&'a str>,
}

/// Whether `--mend` is at work under another script's note, whose list it only adds to.
fn is_anothers_list(selection: &Selection) -> bool {
    selection.kept.mends && !selection.test.ownership.is_ours()
}

fn unused_by_check_file<'a>(selection: &Selection<'a>) -> IndexMap<Lines, Unused<'a>> {
    let Selection { test, lists, .. } = selection;
    let mut has_block = HashSet::new();
    for (_, row, choice) in selection.rows() {
        for block in &choice.blocks {
            let viewers = lists.viewers(block.prefix, &row.views);
            has_block.extend(viewers.map(|run| (run, block.prefix)));
        }
    }
    let old_lists = note::unused_lists(&test.source).into_iter();
    let old_stubs = old_lists.flat_map(|list| list.without_first());
    let old_stubs = old_stubs.filter_map(|line| test.source.check(line));
    let was_listed: HashSet<&str> = old_stubs.map(|stub| stub.prefix).collect();
    let mut by_file: IndexMap<Lines, Unused> = IndexMap::new();
    for (id, run) in test.plan.runs.iter_enumerated() {
        let unused = by_file.entry(run.check_lines()).or_default();
        let prefixes = lists.by_run[id]
            .iter()
            .filter(|&&prefix| !has_block.contains(&(id, prefix)));
        let names = prefixes.map(|&prefix| lists.names[prefix]);
        let lists_all = run.style.habits().lists_unused_prefixes
            && !test.scope.is_partial
            && !is_anothers_list(selection);
        if lists_all {
            // A prefix whose checks were all kept has no new block, and yet is in use.
            let is_listed = |name: &&str| !selection.kept.mends || was_listed.contains(name);
            let (listed, others): (Vec<_>, Vec<_>) = names.partition(is_listed);
            unused.always_listed.extend(listed);
            unused.listed_if_needed.extend(others);
        } else if !run.file_check.has_flag("allow-unused-prefixes") {
            unused.listed_if_needed.extend(names);
        }
    }
    by_file
}

/// Those of `prefixes` that have no check among the lines that stay.
fn without_checks<'a>(
    test: &Test,
    edit: &Edit,
    lines: Lines,
    prefixes: &BTreeSet<&'a str>,
) -> BTreeSet<&'a str> {
    let mut left = prefixes.clone();
    for line in lines {
        if left.is_empty() {
            break;
        }
        let stays = !edit.is_dropped(line) || edit.is_kept(line);
        let is_wanted = |prefix: &str| prefixes.contains(prefix);
        if stays && let Some(check) = CheckLine::find(test.source.text(line), is_wanted) {
            left.remove(check.prefix);
        }
    }
    left
}

/// A script that writes the list writes it afresh. Any other keeps it, less the prefixes that
/// left the RUN lines.
fn drop_old(selection: &Selection, list: Lines, edit: &mut Edit) {
    let test = selection.test;
    let is_rewritten = test.style.habits().lists_unused_prefixes;
    let stubs = list.without_first();
    for line in stubs {
        let Some(stub) = test.source.check(line) else {
            continue;
        };
        let goes = if selection.lists.names.raw.contains(&stub.prefix) {
            is_rewritten
        } else {
            let serves_other = test
                .plan
                .others
                .iter()
                .any(|other| other.lists(stub.prefix));
            !serves_other && (is_rewritten || test.manages(stub.prefix, line))
        };
        if goes {
            edit.drop(line);
        }
    }
    if stubs.iter().all(|line| edit.is_dropped(line)) {
        edit.drop(list.start);
        // LLVM's script deletes all that is below the list; we follow it if that is no text.
        let below = list.end.until(test.source.end());
        if is_rewritten && test.source.texts(below).all(str::is_empty) {
            edit.drop_all(below);
        }
    }
}

/// The lines that list these prefixes. With `has_header`, they are a whole list.
pub fn list_text(comment: &str, prefixes: &BTreeSet<&str>, has_header: bool) -> String {
    let mut text = String::new();
    if has_header && !prefixes.is_empty() {
        text.extend([comment, comment, " ", note::UNUSED_LIST, "\n"]);
    }
    for prefix in prefixes {
        text.extend([comment, " ", prefix, ": {{.*}}\n"]);
    }
    text
}

pub(super) fn update(selection: &Selection, edit: &mut Edit) {
    let test = selection.test;
    let old_lists = note::unused_lists(&test.source);
    for &list in old_lists.iter().filter(|_| !is_anothers_list(selection)) {
        drop_old(selection, list, edit);
    }
    if test.options.no_unused_list {
        return;
    }
    let comment = test.source.comment;
    for (lines, unused) in unused_by_check_file(selection) {
        let mut listed = unused.always_listed;
        listed.extend(without_checks(test, edit, lines, &unused.listed_if_needed));
        if listed.is_empty() {
            continue;
        }
        let is_kept_here =
            |list: &&Lines| lines.contains(list.start) && !edit.is_dropped(list.start);
        if let Some(list) = old_lists.iter().rfind(is_kept_here) {
            edit.insert(list.end, list_text(comment, &listed, false));
        } else {
            edit.insert(lines.end, list_text(comment, &listed, true));
        }
    }
}
