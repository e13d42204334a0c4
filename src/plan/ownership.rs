//! Whose test it is, by its leading notes, and the options that they record.

use bstr::ByteSlice;

use crate::style::{self, StyleRef};
use crate::support::diagnostic::Result;
use crate::support::ids::LineId;
use crate::testfile::check_line::comment_text;
use crate::testfile::note;
use crate::testfile::options::Options;
use crate::testfile::source::Source;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// The file has no note.
    New,
    /// One of the leading notes, on this line, names a script that we stand in for.
    Ours {
        style: StyleRef,
        line: LineId,
    },
    /// The note names this other script.
    Foreign(String),
    DoNotGenerate,
}

impl Ownership {
    /// Reads the notes at the top of a test.
    pub fn of<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Self {
        let mut found = Ownership::New;
        for (index, text) in lines.into_iter().enumerate() {
            let (line, text) = (LineId::new(index), text.as_ref());
            let is_first = line == LineId::FIRST;
            if is_first && note::forbids_generating(text) {
                return Ownership::DoNotGenerate;
            }
            // On the first line, LLVM's scripts take a note whatever stands before it.
            let script = note::named_script(text);
            if !(note::is_header_line(text) || (is_first && script.is_some())) {
                break;
            }
            let Some(script) = script else { continue };
            match style::of_note(text) {
                Some(style) if style.habits().hosts_guests => {
                    return Ownership::Ours { style, line };
                }
                Some(style) if found.style().is_none() => found = Ownership::Ours { style, line },
                None if found == Ownership::New => found = Ownership::Foreign(script.to_owned()),
                _ => {}
            }
        }
        found
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        // A conflict may start on the very first line.
        let lines = bytes
            .lines()
            .skip_while(|line| line.starts_with(b"<<<<<<<"));
        Self::of(lines.map(String::from_utf8_lossy))
    }

    /// The style of our note, if the test has one.
    pub fn style(&self) -> Option<StyleRef> {
        match self {
            Ownership::Ours { style, .. } => Some(*style),
            _ => None,
        }
    }

    pub fn is_ours(&self) -> bool {
        self.style().is_some()
    }

    /// The line of the note that holds the test's options.
    fn note_line(&self, source: &Source) -> Option<LineId> {
        if let Ownership::Ours { line, .. } = self {
            return Some(*line);
        }
        // A note that a comment has pushed down still holds them.
        source.find(source.all(), |text| {
            note::is_note(text) && style::of_note(text).is_some()
        })
    }

    /// The given options, with those that the test's header records on top.
    pub fn recorded_options(&self, source: &Source, mut options: Options) -> Result<Options> {
        if self.is_ours() {
            // A note without `--version` means version 1, which only the command line can raise.
            options.version.get_or_insert(1);
        }
        let Some(note_line) = self.note_line(source) else {
            return Ok(options);
        };
        let given_version = options.version;
        if let Some(args) = note::utc_args(source.text(note_line)) {
            options
                .apply_text(args)
                .map_err(|error| error.at(note_line))?;
        }
        if !self.is_ours() {
            options.version = given_version;
        }
        // LLVM's script keeps our line but may move its own note, so look at the whole header.
        for line in source.all() {
            let text = source.text(line);
            if comment_text(text).is_none() {
                break;
            }
            if let Some(args) = note::own_args(text) {
                options.apply_text(args).map_err(|error| error.at(line))?;
            }
        }
        Ok(options)
    }
}
