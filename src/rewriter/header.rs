//! The notes that open a test.

use crate::plan::ownership::Ownership;
use crate::plan::test::Test;
use crate::style;
use crate::support::ids::LineId;
use crate::target::release::Release;
use crate::testfile::edit::Edit;
use crate::testfile::note;

/// Puts the new note where ours stood, or first, and drops the old ones.
pub fn replace_note(test: &Test, release: Release, edit: &mut Edit) {
    let source = &test.source;
    let (place, header_end) = match test.ownership {
        Ownership::Ours { line, .. } => {
            let end = source.find(source.all(), |text| !note::is_header_line(text));
            (line, end.unwrap_or(source.end()))
        }
        _ => (LineId::FIRST, LineId::FIRST),
    };
    for line in source
        .all()
        .iter()
        .filter(|&line| note::is_header_line(source.text(line)))
    {
        let text = source.text(line);
        let is_other_scripts = note::is_note(text) && style::of_note(text) != Some(test.style);
        if line >= header_end || !is_other_scripts {
            edit.drop(line);
        }
    }
    // The note may follow other text on the first line, as in `;; NOTE: ...`.
    if test.ownership != Ownership::New {
        edit.drop(place);
    }
    let mut options = test.options.clone();
    options.version.get_or_insert(release.format_version());
    let script = test.style.script().unwrap_or_default();
    edit.insert_first(place, note::render(source.comment, script, &options));
}
