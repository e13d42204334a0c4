//! Whose test it is, by its leading notes, and the options that they record.

use std::io::BufRead;

use bstr::ByteSlice;

use crate::style::{self, StyleRef};
use crate::support::diagnostic::Result;
use crate::support::ids::LineId;
use crate::testfile::note::{self, LeadingComments};
use crate::testfile::options::Options;
use crate::testfile::source::Source;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// The file has no note.
    New,
    /// A note among the leading comments, on this line, names a script that we stand in for.
    Ours {
        style: StyleRef,
        line: LineId,
        /// Whether other comments stand above it. LLVM's scripts then take the test for a new one.
        is_pushed_down: bool,
    },
    /// The note names this other script.
    Foreign(String),
    DoNotGenerate,
}

impl Ownership {
    /// Reads the notes at the top of a test.
    pub fn of<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Self {
        let mut found = Ownership::New;
        let mut leading = LeadingComments::default();
        let mut is_pushed_down = false;
        for (index, text) in lines.into_iter().enumerate() {
            let (line, text) = (LineId::new(index), text.as_ref());
            if line == LineId::FIRST && note::forbids_generating(text) {
                return Ownership::DoNotGenerate;
            }
            let is_comment = leading.continue_with(text);
            if !note::is_note_at(line, text) {
                if !is_comment {
                    break;
                }
                is_pushed_down |= note::own_args(text).is_none();
                continue;
            }
            let ours = |style| Ownership::Ours {
                style,
                line,
                is_pushed_down,
            };
            match style::of_note(text) {
                Some(_) if found.is_ours() && is_pushed_down => {}
                Some(style) if style.habits().checks_other_output_kinds => return ours(style),
                Some(style) if !found.is_ours() => found = ours(style),
                None if found == Ownership::New && !is_pushed_down => {
                    let script = note::named_script(text).unwrap_or_default();
                    found = Ownership::Foreign(script.to_owned());
                }
                _ => {}
            }
        }
        found
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::of_reader(bytes)
    }

    /// Reads no further than the leading comments.
    pub fn of_reader(reader: impl BufRead) -> Self {
        let lines = reader.split(b'\n').map_while(std::io::Result::ok);
        // A conflict may start on the very first line.
        let lines = lines.skip_while(|line| line.starts_with(b"<<<<<<<"));
        Self::of(lines.map(|line| line.to_str_lossy().into_owned()))
    }

    /// The style of our note, if the test has one.
    pub fn style(&self) -> Option<StyleRef> {
        match self {
            Ownership::Ours { style, .. } => Some(*style),
            _ => None,
        }
    }

    /// Whether the test has no note.
    pub fn is_new(&self) -> bool {
        matches!(self, Ownership::New)
    }

    pub fn is_ours(&self) -> bool {
        self.style().is_some()
    }

    /// The line of the note that holds the test's options.
    fn note_line(&self, source: &Source) -> Option<LineId> {
        if let Ownership::Ours { line, .. } = self {
            return Some(*line);
        }
        // A note that code has pushed down still holds them.
        source.all().iter().find(|&line| {
            let text = source.text(line);
            note::is_note(text) && style::of_note(text).is_some() && !source.is_data(line)
        })
    }

    /// The given options, with those that the test's header records on top.
    pub fn recorded_options(&self, source: &Source, mut options: Options) -> Result<Options> {
        let keeps_version = matches!(
            self,
            Ownership::Ours {
                is_pushed_down: false,
                ..
            }
        );
        if keeps_version {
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
        if !keeps_version {
            options.version = given_version;
        }
        // LLVM's script keeps our line but may move its own note, so look at the whole header.
        for line in note::leading_comments(source) {
            if let Some(args) = note::own_args(source.text(line)) {
                options.apply_text(args).map_err(|error| error.at(line))?;
            }
        }
        Ok(options)
    }
}
