//! The notes that open a test.

use std::collections::HashSet;

use crate::plan::ownership::Ownership;
use crate::plan::test::Test;
use crate::style;
use crate::support::ids::LineId;
use crate::target::release::Release;
use crate::testfile::check_line::Directive;
use crate::testfile::edit::Edit;
use crate::testfile::note;

/// Whether the edit leaves any check that we do not manage, and that another script may own.
fn keeps_other_checks(test: &Test, edit: &Edit) -> bool {
    let listed: HashSet<&str> = test.all_prefixes().collect();
    for line in test.source.all() {
        let Some(check) = test.source.check(line) else {
            continue;
        };
        // `WORD:` alone could be prose.
        let is_check = check.directive != Directive::Plain || listed.contains(check.prefix);
        if is_check && !edit.is_dropped(line) && !test.manages(check.prefix, line) {
            return true;
        }
    }
    false
}

/// The notes among the leading comments that stay, since their scripts still have checks here.
fn staying_notes(test: &Test, edit: &Edit) -> Vec<LineId> {
    let mut of_other_styles = Vec::new();
    let mut foreign = Vec::new();
    for line in note::leading_comments(&test.source) {
        let text = test.source.text(line);
        if !note::is_note_at(line, text) {
            continue;
        }
        let is_replaced =
            matches!(test.ownership, Ownership::Ours { line: ours, .. } if ours == line);
        match style::of_note(text) {
            None => foreign.push(line),
            Some(style) if style != test.style && !is_replaced => of_other_styles.push(line),
            Some(_) => {}
        }
    }
    if !foreign.is_empty() && keeps_other_checks(test, edit) {
        of_other_styles.extend(foreign);
    }
    of_other_styles
}

/// Writes the new note and drops the old ones.
pub fn replace_note(test: &Test, release: Release, edit: &mut Edit) {
    let source = &test.source;
    let staying: HashSet<LineId> = staying_notes(test, edit).into_iter().collect();
    for line in source.all() {
        let text = source.text(line);
        let is_old = note::is_note_at(line, text) || note::own_args(text).is_some();
        if is_old && !staying.contains(&line) {
            edit.drop(line);
        }
    }
    let place = match test.ownership {
        Ownership::Ours {
            line,
            is_pushed_down: false,
            ..
        } => line,
        // Another script finds its note, and its options, only on the first line.
        _ if staying.contains(&LineId::FIRST) => LineId::FIRST + 1,
        _ => LineId::FIRST,
    };
    let mut options = test.options.clone();
    options.version.get_or_insert(release.format_version());
    let script = test.style.script().unwrap_or_default();
    edit.insert_first(place, note::render(source.comment, script, &options));
}
