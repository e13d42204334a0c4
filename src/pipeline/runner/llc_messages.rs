//! Passes on what llc prints to standard error although it succeeds.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::driver::failure::{excerpt, is_ignored_request};
use crate::driver::shell::ToolMessage;
use crate::support::diagnostic::{Diagnostic, count};
use crate::support::ids::LineId;

/// A flag such as `-print-after-all` fills standard error with thousands of lines.
const MOST_SHOWN_LINES: usize = 20;

fn ignored_request(program: &str, text: &str) -> Diagnostic {
    Diagnostic::warning(format!("{program} says: {text}"))
        .help("the code is compiled without it; correct the name, which may have changed")
}

fn other_lines(program: &str, mut lines: Vec<String>) -> Diagnostic {
    let left_out = lines.len().saturating_sub(MOST_SHOWN_LINES);
    if left_out > 0 {
        lines.truncate(MOST_SHOWN_LINES);
        lines.push(format!(
            "... and {}; -v shows the command",
            count(left_out, "more line")
        ));
    }
    let message = format!("{program} also printed this for the RUN line");
    Diagnostic::note(message).details(lines)
}

/// Each distinct line once, under the first RUN line that printed it.
pub fn messages(printed: &[(LineId, ToolMessage)]) -> Vec<Diagnostic> {
    let mut said: HashSet<&[u8]> = HashSet::new();
    let mut messages = Vec::new();
    for (run_line, ToolMessage { program, text }) in printed {
        let mut others = Vec::new();
        for line in text.lines() {
            if line.trim_ascii().is_empty() || !said.insert(line) {
                continue;
            }
            let text = excerpt(line);
            if is_ignored_request(&text) {
                messages.push(ignored_request(program, &text).at(*run_line));
            } else {
                others.push(text);
            }
        }
        if !others.is_empty() {
            messages.push(other_lines(program, others).at(*run_line));
        }
    }
    messages
}
