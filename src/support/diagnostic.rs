//! Messages about a test. Workers return them as values; only reporters print them.

use serde::{Deserialize, Serialize};

use super::ids::LineId;

pub type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Counted from 1.
    pub line: Option<usize>,
    pub message: String,
    /// Quoted evidence, such as the tail of a tool's stderr.
    pub details: Vec<String>,
    /// The next step.
    pub help: Option<String>,
    /// Whether it can arise although the test is as it always was, so that a batch must show it.
    #[serde(skip)]
    pub may_be_news: bool,
    /// Whether the cause lies in the machine or the flags, and so is the same for many tests.
    #[serde(skip)]
    pub is_said_once: bool,
}

impl Diagnostic {
    fn new(severity: Severity, message: String) -> Self {
        Diagnostic {
            severity,
            line: None,
            message,
            details: Vec::new(),
            help: None,
            may_be_news: false,
            is_said_once: false,
        }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message.into())
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message.into())
    }

    pub fn note(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message.into())
    }

    /// Sets the line, unless a more precise one is already known.
    pub fn at(mut self, line: LineId) -> Self {
        self.line.get_or_insert(line.number());
        self
    }

    pub fn news(self) -> Self {
        Diagnostic {
            may_be_news: true,
            ..self
        }
    }

    pub fn said_once(self) -> Self {
        Diagnostic {
            is_said_once: true,
            ..self
        }
    }

    /// The same message, as the reason to leave a file alone.
    pub fn into_error(self) -> Self {
        Diagnostic {
            severity: Severity::Error,
            ..self
        }
    }

    pub fn details<S: Into<String>>(mut self, lines: impl IntoIterator<Item = S>) -> Self {
        self.details.extend(lines.into_iter().map(Into::into));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The message, evidence and help as one text, for formats that have a single field.
    pub fn full_text(&self) -> String {
        let mut lines = vec![self.message.clone()];
        lines.extend(self.details.iter().cloned());
        if let Some(help) = &self.help {
            lines.push(format!("help: {help}"));
        }
        lines.join("\n")
    }
}

/// `count(2, "file")` is "2 files".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

pub fn comma_list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// `` `f`, `g` ``: names as a message quotes them.
pub fn quoted_list<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    comma_list(names.into_iter().map(|name| format!("`{name}`")))
}

/// Quotes a word so that a POSIX shell reads it back as that one word.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
