//! What became of one test. Every report, and the exit code, is a view of these values.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

use super::evidence::Evidence;
use super::leftover::Leftover;
use crate::driver::tools::Toolchain;
use crate::mend::LineEdit;
use crate::review::{BlockChange, StaleFunction};
use crate::support::diagnostic::{Diagnostic, Severity};
use crate::support::diff;
use crate::support::ids::LineId;

#[derive(Clone)]
pub enum Conclusion {
    /// An update changes nothing. Whether lit would pass the test is not known.
    UpToDate,
    /// lit would pass it as it is.
    Passes,
    Changed(Box<NewText>),
    /// There is a new text, but it is not written unless the user accepts it.
    Held(Box<Leftover>),
    /// lit would fail it, and only a person can change that.
    StillFails(Box<Leftover>),
    Reviewed,
    /// It is not ours to update, or not with this llc.
    Skipped(Diagnostic),
    /// The messages, of which the last is the reason. The file stays as it was.
    Error(Vec<Diagnostic>),
}

/// A step goes on with its value, or ends the work on the test.
pub type OrConclusion<T> = Result<T, Conclusion>;

#[derive(Clone, Default)]
pub struct NewText {
    /// Empty once it is saved or shown.
    pub bytes: Vec<u8>,
    pub is_saved: bool,
    /// For `--diff`.
    pub patch: Vec<u8>,
    /// Whether lit would pass it, if every RUN line was judged.
    pub passes: Option<bool>,
    /// Why it fails all the same, with its own line numbers.
    pub failure: Option<Diagnostic>,
}

/// The exit codes. They are part of the stable interface.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Success = 0,
    /// A test is stale or in conflict, or is known to fail.
    NeedsAttention = 1,
    Error = 2,
}

impl Conclusion {
    pub fn skip(reason: impl Into<String>) -> Self {
        Conclusion::Skipped(Diagnostic::note(reason))
    }

    pub fn exit(&self) -> Exit {
        match self {
            Conclusion::Changed(new) if new.is_saved && new.failure.is_none() => Exit::Success,
            Conclusion::Changed(_) | Conclusion::Held(_) | Conclusion::StillFails(_) => {
                Exit::NeedsAttention
            }
            Conclusion::Error(_) => Exit::Error,
            Conclusion::UpToDate
            | Conclusion::Passes
            | Conclusion::Reviewed
            | Conclusion::Skipped(_) => Exit::Success,
        }
    }

    /// What there is to say of it. The reason comes last.
    pub fn messages(&self) -> &[Diagnostic] {
        match self {
            Conclusion::Changed(new) => new.failure.as_slice(),
            Conclusion::Held(left) | Conclusion::StillFails(left) => {
                std::slice::from_ref(&left.message)
            }
            Conclusion::Skipped(reason) => std::slice::from_ref(reason),
            Conclusion::Error(messages) => messages,
            Conclusion::UpToDate | Conclusion::Passes | Conclusion::Reviewed => &[],
        }
    }

    pub fn messages_mut(&mut self) -> &mut [Diagnostic] {
        match self {
            Conclusion::Changed(new) => new.failure.as_mut_slice(),
            Conclusion::Held(left) | Conclusion::StillFails(left) => {
                std::slice::from_mut(&mut left.message)
            }
            Conclusion::Skipped(reason) => std::slice::from_mut(reason),
            Conclusion::Error(messages) => messages,
            Conclusion::UpToDate | Conclusion::Passes | Conclusion::Reviewed => &mut [],
        }
    }
}

impl From<Diagnostic> for Conclusion {
    fn from(error: Diagnostic) -> Self {
        Conclusion::Error(vec![error])
    }
}

impl From<Leftover> for Conclusion {
    fn from(left: Leftover) -> Self {
        Conclusion::StillFails(Box::new(left))
    }
}

pub struct Outcome {
    /// As the user gave it.
    pub path: PathBuf,
    pub conclusion: Conclusion,
    /// Warnings and notes, with the line numbers of the old text.
    pub warnings: Vec<Diagnostic>,
    /// Warnings about the machine rather than the test, which a batch shows once.
    pub machine_warnings: Vec<Diagnostic>,
    /// Whether lit would pass the test as it was, if that was judged.
    pub passed: Option<bool>,
    /// Whether `--lit-failed` chose it.
    pub failed_in_lit: bool,
    pub stale_functions: Vec<StaleFunction>,
    pub changes: Vec<BlockChange>,
    /// The repairs of hand-written checks, whether made or held.
    pub repairs: Vec<LineEdit>,
    pub evidence: Vec<Evidence>,
    /// By `--merge-prefixes`.
    pub lines_saved: Option<i64>,
    pub toolchain: Option<Arc<Toolchain>>,
    /// For `-v`.
    pub commands: Vec<String>,
}

impl Outcome {
    pub fn new(path: PathBuf, conclusion: Conclusion) -> Self {
        Outcome {
            path,
            conclusion,
            warnings: Vec::new(),
            machine_warnings: Vec::new(),
            passed: None,
            failed_in_lit: false,
            stale_functions: Vec::new(),
            changes: Vec::new(),
            repairs: Vec::new(),
            evidence: Vec::new(),
            lines_saved: None,
            toolchain: None,
            commands: Vec::new(),
        }
    }

    /// Drops what was found, since the test ends otherwise after all. How it was run is kept.
    pub fn overruled(self, conclusion: Conclusion) -> Self {
        Outcome {
            machine_warnings: self.machine_warnings,
            passed: self.passed,
            toolchain: self.toolchain,
            commands: self.commands,
            ..Outcome::new(self.path, conclusion)
        }
    }

    /// `--strict`: any warning makes an error of a test that is not skipped.
    pub fn with_warnings_as_errors(mut self) -> Self {
        let is_warning = |message: &Diagnostic| message.severity == Severity::Warning;
        let has_warning = self
            .warnings
            .iter()
            .chain(&self.machine_warnings)
            .any(is_warning);
        if !has_warning
            || matches!(
                self.conclusion,
                Conclusion::Skipped(_) | Conclusion::Error(_)
            )
        {
            return self;
        }
        let mut messages: Vec<_> = self.warnings.drain(..).filter(is_warning).collect();
        messages.extend_from_slice(self.conclusion.messages());
        messages.extend(self.machine_warnings.extract_if(.., |it| is_warning(it)));
        let reason = "--strict makes warnings errors, so the file is left as it was";
        messages.push(Diagnostic::error(reason));
        let errors = messages.into_iter().map(Diagnostic::into_error).collect();
        self.overruled(Conclusion::Error(errors))
    }

    pub fn new_text(&self) -> Option<&NewText> {
        match &self.conclusion {
            Conclusion::Changed(new) => Some(new),
            _ => None,
        }
    }

    pub fn leftover(&self) -> Option<&Leftover> {
        match &self.conclusion {
            Conclusion::Held(left) | Conclusion::StillFails(left) => Some(left),
            _ => None,
        }
    }

    pub fn is_held(&self) -> bool {
        matches!(self.conclusion, Conclusion::Held(_))
    }

    /// Gives the repairs, and the notes about them, the lines that they have in the saved text.
    pub fn move_repairs_to(&mut self, old: &[u8], new: &[u8]) {
        if self.repairs.is_empty() {
            return;
        }
        let lines = diff::line_map(old, new);
        let in_new = |line: LineId| lines.get(line.index()).map_or(line, |&it| LineId::new(it));
        let mut places: HashMap<&[u8], Vec<LineId>> = HashMap::new();
        for (index, text) in new.lines().enumerate() {
            let same_text = places.entry(text.trim_ascii_end()).or_default();
            same_text.push(LineId::new(index));
        }
        let mut moved = HashMap::new();
        for repair in &mut self.repairs {
            // The map is only a guess among lines that changed, so the text itself decides.
            let guess = in_new(repair.line);
            let text = repair.new.as_ref().map(|it| it.trim_ascii_end().as_bytes());
            let same_text = text
                .and_then(|it| places.get(it))
                .map_or(&[][..], Vec::as_slice);
            let after = same_text.partition_point(|&line| line < guess);
            let around = same_text.iter().skip(after.saturating_sub(1)).take(2);
            let nearest = around.min_by_key(|line| line.index().abs_diff(guess.index()));
            let line = nearest.copied().unwrap_or(guess);
            moved.entry(repair.line).or_insert(line);
            repair.line = line;
        }
        let of_warnings = self.warnings.iter_mut().flat_map(|it| &mut it.line);
        for number in of_warnings.chain(self.evidence.iter_mut().map(|it| &mut it.line)) {
            let line = LineId::from_number(*number);
            *number = moved.get(&line).copied().unwrap_or(in_new(line)).number();
        }
    }

    /// Whether there is a new text that was not written.
    pub fn is_stale(&self) -> bool {
        self.new_text().is_some_and(|new| !new.is_saved)
    }

    /// Whether there is a new text that fails all the same.
    pub fn fails_when_updated(&self) -> bool {
        self.new_text().is_some_and(|new| new.failure.is_some())
    }

    /// Whether lit would pass the file as it is left on disk, if that is known.
    pub fn passes(&self) -> Option<bool> {
        match self.new_text() {
            Some(new) if new.is_saved => new.passes,
            _ => self.passed,
        }
    }

    /// Whether lit failed it and there is no update for it, so that it will fail again.
    pub fn still_fails_in_lit(&self) -> bool {
        self.failed_in_lit
            && !matches!(self.conclusion, Conclusion::Changed(_) | Conclusion::Passes)
    }
}
