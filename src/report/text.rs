//! Results and messages for people.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use regex::{Captures, regex};

use super::evidence::{self, CODE_LINES_IN_A_LIST};
use super::leftovers::Leftovers;
use super::repairs::{self, Accepted};
use super::totals::change_in_lines;
use super::{Reporter, Totals, only_failed_in_lit, place, stale_names};
use crate::driver::tools::Toolchain;
use crate::pipeline::outcome::{Conclusion, Outcome};
use crate::support::diagnostic::{Diagnostic, Severity, comma_list, count, shell_word};
use crate::support::git;

pub const BOLD: Style = Style::new().bold();
const CYAN: Style = AnsiColor::Cyan.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// Shows control characters, so that a name or a tool's output cannot drive the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let escape = |found: &Captures| found[0].escape_default().to_string();
    regex!(r"[\p{Cc}&&[^\t]]").replace_all(text, escape)
}

/// A text of at most `most` characters. It loses its middle: both ends of a path or name matter.
pub fn clipped(text: &str, most: usize) -> Cow<'_, str> {
    let length = text.chars().count();
    if length <= most {
        return text.into();
    }
    let kept = most.saturating_sub(1) / 2;
    let (start, end) = (text.chars().take(kept), text.chars().skip(length - kept));
    start.chain(['…']).chain(end).collect()
}

fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// A path as an argument that neither the shell nor we will take for anything else.
pub fn argument(path: &Path) -> String {
    let path = &git::as_seen_by_user(path);
    if path.to_string_lossy().starts_with(['-', '@']) {
        return pasteable(Path::new(".").join(path).as_os_str());
    }
    pasteable(path.as_os_str())
}

/// A word that any POSIX shell reads back byte for byte, even after a terminal has shown it.
pub fn pasteable(word: &OsStr) -> String {
    if let Some(text) = word.to_str()
        && !text.contains(char::is_control)
    {
        return shell_word(text);
    }
    let bytes = word.as_encoded_bytes();
    if bytes.ends_with(b"\n") {
        // `$(...)` would drop that line end. bash has this form; an older sh does not.
        return format!("$'{}'", bytes.escape_ascii());
    }
    let mut escaped = String::new();
    for &byte in bytes {
        if byte.is_ascii_graphic() && !br"\'!".contains(&byte) {
            escaped.push(byte.into());
        } else {
            escaped += &format!(r"\0{byte:03o}");
        }
    }
    format!("\"$(printf %b '{escaped}')\"")
}

/// Writes a message to stderr. If that fails, there is nowhere left to say so.
pub fn print_message(path: Option<&Path>, message: &Diagnostic) {
    let _ = anstream::stderr().write_all(render(path, message).as_bytes());
}

/// Writes a line to stderr.
pub fn print_line(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", printable(text));
}

/// A message as a compiler would show it: `a.ll:3: error: ...`, then the evidence and the help.
fn render(path: Option<&Path>, message: &Diagnostic) -> String {
    let mut text = String::new();
    if let Some(path) = path {
        let place = place(&printable_path(path), message.line);
        text += &format!("{BOLD}{place}:{BOLD:#} ");
    }
    let colour = match message.severity {
        Severity::Note => CYAN,
        Severity::Warning => YELLOW,
        Severity::Error => RED,
    };
    text += &format!("{colour}{}:{colour:#} ", message.severity.name());
    text += &format!("{}\n", printable(&message.message));
    for detail in &message.details {
        text += &format!("  | {}\n", printable(detail));
    }
    if let Some(help) = &message.help {
        text += &format!("  {BOLD}help:{BOLD:#} {}\n", printable(help));
    }
    text
}

/// A line for each changed file, its repairs, and the closing count.
pub struct Results {
    pub is_quiet: bool,
    pub is_verbose: bool,
    pub mends: bool,
    /// Whether `--interactive` has shown the held changes.
    pub has_asked: bool,
    /// The repairs of the input that have been shown. Equal ones are shown once.
    pub shown_edits: HashSet<Vec<String>>,
}

impl Reporter for Results {
    fn file(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let (updated, stale) = match (self.mends, outcome.fails_when_updated()) {
            (true, false) => ("mended", "can mend"),
            (true, true) => ("partly mended", "can partly mend"),
            (false, _) => ("updated", "stale"),
        };
        if outcome.is_held() {
            return self.held(outcome, out);
        }
        let repairs = repairs::render(outcome);
        match &outcome.conclusion {
            Conclusion::Changed(new) if !new.is_saved => {
                writeln!(out, "{}", stale_line(stale, outcome))?
            }
            Conclusion::Changed(_) if !self.is_quiet || !repairs.is_empty() => {
                writeln!(out, "{}", updated_line(updated, outcome))?
            }
            _ => {}
        }
        out.write_all(repairs.as_bytes())
    }

    fn finish(&mut self, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        if self.is_quiet {
            return Ok(());
        }
        writeln!(out, "{totals}")
    }
}

impl Results {
    fn held(&mut self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{YELLOW}held{YELLOW:#} {}",
            printable_path(&outcome.path)
        )?;
        let most_code_lines = if self.is_verbose {
            usize::MAX
        } else {
            CODE_LINES_IN_A_LIST
        };
        for one in outcome.evidence.iter().filter(|_| !self.has_asked) {
            if let Some(repair) = &one.input_repair
                && !self.shown_edits.insert(repair.actions.clone())
                && !self.is_verbose
            {
                continue;
            }
            // What needs no decision is shown too, since --accept would write it.
            let most = if one.holds.is_empty() {
                0
            } else {
                most_code_lines
            };
            write!(out, "{}", evidence::render(&outcome.path, one, most))?;
        }
        Ok(())
    }
}

/// `updated a.ll`, with what merging prefixes has saved.
fn updated_line(verb: &str, outcome: &Outcome) -> String {
    let mut line = format!("{GREEN}{verb}{GREEN:#} {}", printable_path(&outcome.path));
    if let Some(change) = outcome.lines_saved.and_then(change_in_lines) {
        line += &format!(" ({change})");
    }
    line
}

/// One line for a test that failed, as soon as that is known.
pub fn failure_notice(outcome: &Outcome) -> String {
    let reason = outcome.leftover().map(|left| format!(": {}", left.gist));
    let line = format!(
        "fails {}{}",
        outcome.path.display(),
        reason.unwrap_or_default()
    );
    printable(&line).into_owned()
}

/// `stale a.ll: f, g`.
fn stale_line(word: &str, outcome: &Outcome) -> String {
    let mut line = format!("{YELLOW}{word}{YELLOW:#} {}", printable_path(&outcome.path));
    let names = comma_list(stale_names(outcome));
    if !names.is_empty() {
        line += &format!(": {}", printable(&names));
    }
    line
}

/// Beyond this many stale tests, the command for them repeats the selection if that is shorter.
const MOST_LISTED_TESTS: usize = 5;

/// What goes to stderr as the outcomes arrive.
#[derive(Default)]
pub struct Messages {
    pub is_quiet: bool,
    is_verbose: bool,
    /// Off for the formats that carry the messages themselves.
    pub shows_files: bool,
    /// Whether the warnings about an unchanged test are only counted, as they are in a batch.
    pub counts_old_warnings: bool,
    old_warnings: usize,
    tests_with_old_warnings: usize,
    /// What is said only once in a batch.
    said: HashSet<String>,
    stale: Vec<PathBuf>,
    held: Vec<PathBuf>,
    /// A line for each of lit's failures that has no update.
    still_failing: Vec<String>,
    accepted: Accepted,
    leftovers: Leftovers,
}

impl Messages {
    pub fn new(is_quiet: bool, is_verbose: bool, shows_files: bool) -> Self {
        Messages {
            is_quiet,
            is_verbose,
            shows_files,
            ..Messages::default()
        }
    }

    /// Prints what there is to say about one test.
    pub fn file(&mut self, outcome: &Outcome) {
        if let Some(toolchain) = &outcome.toolchain {
            self.introduce(toolchain);
        }
        for warning in &outcome.machine_warnings {
            let is_hidden = self.is_quiet && warning.severity == Severity::Note;
            if !is_hidden && self.said.insert(warning.message.clone()) {
                print_message(None, warning);
            }
        }
        for command in &outcome.commands {
            print_line(&format!("$ {command}"));
        }
        if self.shows_files {
            self.print_messages_of(outcome);
            self.accepted.add(outcome);
            if let Some(left) = outcome.leftover() {
                self.leftovers.add(&outcome.path, left);
            }
        }
        if outcome.is_stale() {
            self.stale.push(outcome.path.clone());
        }
        if outcome.is_held() {
            self.held.push(outcome.path.clone());
        }
        if only_failed_in_lit(outcome) {
            let reason = match outcome.conclusion {
                Conclusion::Skipped(_) => "skipped",
                Conclusion::Error(_) => "error",
                _ => "up to date",
            };
            self.still_failing
                .push(format!("  {reason}: {}", outcome.path.display()));
        }
    }

    /// Names an llc, the first time that a test uses it.
    fn introduce(&mut self, toolchain: &Toolchain) {
        let Ok(llc) = &toolchain.llc else {
            return;
        };
        let mut line = format!("using {}", llc.display());
        if let Some(version) = &toolchain.version {
            line += &format!(" (LLVM {version})");
        }
        if !self.is_quiet && self.said.insert(line.clone()) {
            print_line(&line);
        }
    }

    /// Prints a test's own messages. A skipped test's note is the reason, and says so.
    fn print_messages_of(&mut self, outcome: &Outcome) {
        let is_counted = |message: &&Diagnostic| {
            self.counts_old_warnings
                && outcome.new_text().is_none()
                && !outcome.failed_in_lit
                && message.severity == Severity::Warning
                && !message.may_be_news
        };
        let (counted, shown): (Vec<_>, Vec<_>) = outcome.warnings.iter().partition(is_counted);
        self.old_warnings += counted.len();
        self.tests_with_old_warnings += usize::from(!counted.is_empty());
        let closing = match &outcome.conclusion {
            // The list that closes the run has it.
            Conclusion::Held(_) | Conclusion::StillFails(_) => &[],
            conclusion => conclusion.messages(),
        };
        for message in shown.into_iter().chain(closing) {
            let is_note = message.severity == Severity::Note;
            if is_note && self.is_quiet {
                continue;
            }
            if message.is_said_once && !self.is_verbose {
                if self.said.insert(message.message.clone()) {
                    let mut shown = message.clone();
                    shown.line = None;
                    print_message(None, &shown);
                }
                continue;
            }
            let mut shown = message.clone();
            if is_note && matches!(outcome.conclusion, Conclusion::Skipped(_)) {
                shown.message.insert_str(0, "skipped: ");
            }
            print_message(Some(&outcome.path), &shown);
        }
    }

    /// Says what there is to review, to run, and to do by hand. `selection` has the words that
    /// choose the same tests again.
    pub fn finish(&self, mend_command: &str, selection: Option<&str>, reads_index: bool) {
        if self.old_warnings > 0 {
            let warnings = count(self.old_warnings, "warning");
            let tests = count(self.tests_with_old_warnings, "unchanged test");
            print_line(&format!("{warnings} about {tests} not shown; -v shows all"));
        }
        let _ = write!(anstream::stderr(), "{}", self.accepted.render());
        self.print_failures_of_lit();
        self.print_command(mend_command, selection, reads_index);
        let leftovers = self.leftovers.render(self.is_verbose);
        let _ = write!(anstream::stderr(), "{leftovers}");
        if !self.held.is_empty() && self.shows_files {
            let tests = arguments_for(&self.held, selection);
            print_line("to decide one by one, or to accept them all, run one of:");
            print_line(&format!("  {mend_command} --interactive {tests}"));
            print_line(&format!("  {mend_command} --accept {tests}"));
        }
    }

    fn print_failures_of_lit(&self) {
        if !self.still_failing.is_empty() {
            let tests = count(self.still_failing.len(), "test");
            print_line(&format!("{tests} failed in lit and did not change:"));
            self.still_failing.iter().for_each(|line| print_line(line));
        }
    }

    /// Prints the command that updates the stale tests.
    fn print_command(&self, mend_command: &str, selection: Option<&str>, reads_index: bool) {
        if self.stale.is_empty() || !self.shows_files {
            return;
        }
        if reads_index {
            print_line("to update them, run this and stage the result:");
        } else {
            print_line("to update them, run:");
        }
        let tests = arguments_for(&self.stale, selection);
        print_line(&format!("  {mend_command} {tests}"));
    }
}

/// The words that name these tests, or the `selection` that holds them if that is shorter.
fn arguments_for(tests: &[PathBuf], selection: Option<&str>) -> String {
    let paths: Vec<String> = tests.iter().map(|path| argument(path)).collect();
    let listed = paths.join(" ");
    let is_better = |words: &&str| paths.len() > MOST_LISTED_TESTS && words.len() < listed.len();
    selection.filter(is_better).map_or(listed, str::to_owned)
}
