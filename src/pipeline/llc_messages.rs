//! Passes on what llc prints to standard error although it succeeds.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::driver::execute::Remark;
use crate::driver::failure::{excerpt, is_ignored_request};
use crate::support::diagnostic::{Diagnostic, count};

/// A flag such as `-print-after-all` fills standard error with thousands of lines.
const MOST_SHOWN_LINES: usize = 20;

fn ignored_request(remark: &Remark, text: &str) -> Diagnostic {
    Diagnostic::warning(format!("{} says: {text}", remark.program))
        .at(remark.line)
        .help("the code is compiled without it; correct the name, which may have changed")
}

fn other_lines(remark: &Remark, mut lines: Vec<String>) -> Diagnostic {
    let left_out = lines.len().saturating_sub(MOST_SHOWN_LINES);
    if left_out > 0 {
        lines.truncate(MOST_SHOWN_LINES);
        lines.push(format!(
            "... and {}; -v shows the command",
            count(left_out, "more line")
        ));
    }
    let message = format!("{} also printed this for the RUN line", remark.program);
    Diagnostic::note(message).at(remark.line).details(lines)
}

/// Each distinct line once, under the first RUN line that printed it.
pub fn messages<'a>(remarks: impl Iterator<Item = &'a Remark>) -> Vec<Diagnostic> {
    let mut said: HashSet<&[u8]> = HashSet::new();
    let mut messages = Vec::new();
    for remark in remarks {
        let mut others = Vec::new();
        for line in remark.text.lines() {
            if line.trim_ascii().is_empty() || !said.insert(line) {
                continue;
            }
            let text = excerpt(line);
            if is_ignored_request(&text) {
                messages.push(ignored_request(remark, &text));
            } else {
                others.push(text);
            }
        }
        if !others.is_empty() {
            messages.push(other_lines(remark, others));
        }
    }
    messages
}
