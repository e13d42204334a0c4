//! Keeps a directive well formed after an edit has taken words off its lines.

use bstr::ByteSlice;

use super::directives::keyword_in;
use crate::support::ids::{LineId, Lines};
use crate::testfile::edit::Edit;
use crate::testfile::source::Source;

/// Drops the lines of one directive that are left without a word. If that is the last one, the
/// line above loses its backslash.
pub fn drop_emptied(source: &Source, directive: Lines, edit: &mut Edit) {
    let keyword_of = |line: LineId| keyword_in(source.text(line)).map(|(keyword, _)| keyword);
    let mut above: Option<LineId> = None;
    for line in directive {
        if keyword_of(line) != keyword_of(directive.start) || edit.is_dropped(line) {
            continue;
        }
        let text = edit.line(source, line).to_str_lossy();
        let words = keyword_in(&text).map_or("", |(_, start)| text[start..].trim());
        let is_edited = edit.line(source, line) != source.raw(line);
        match (words, above) {
            ("\\", _) if is_edited => edit.drop(line),
            ("", Some(above)) if is_edited => {
                edit.drop(line);
                let continued = edit.line(source, above);
                let ended = continued.trim_end_with(|c| c == '\\').trim_end();
                edit.replace(above, ended.to_vec());
            }
            _ => above = Some(line),
        }
    }
}
