//! A change of one function's checks for a terminal, with what it takes to judge it.

use std::path::Path;

use super::place;
use super::text::{BOLD, GREEN, RED, YELLOW, printable};
use crate::mend::Code;
use crate::pipeline::evidence::Evidence;
use crate::support::diagnostic::count;

pub const CODE_LINES_IN_A_LIST: usize = 12;
pub const CODE_LINES_OF_A_QUESTION: usize = 30;

/// At most so many lines around the one that the change is about, which gets a `>`.
pub fn code_lines(code: &Code, most: usize) -> Vec<String> {
    let end = code
        .lines
        .len()
        .min(most.max(code.at.saturating_add(most / 2)));
    let start = end.saturating_sub(most);
    // To leave out one line would save none.
    let start = if start == 1 { 0 } else { start };
    let end = if end + 1 == code.lines.len() {
        end + 1
    } else {
        end
    };
    let left_out = |lines: usize| (lines > 0).then(|| format!(" ... {}", count(lines, "line")));
    let mut shown = Vec::from_iter(left_out(start));
    for index in start..end {
        let mark = if index == code.at { '>' } else { ' ' };
        shown.push(format!("{mark}{}", code.lines[index].replace('\t', " ")));
    }
    shown.extend(left_out(code.lines.len() - end));
    shown
}

pub fn render(path: &Path, evidence: &Evidence, most_code_lines: usize) -> String {
    let mut title = place(&path.to_string_lossy(), Some(evidence.line));
    if let Some(function) = &evidence.function {
        title += &format!(": in {function}");
    }
    let mut text = format!("{BOLD}{}{BOLD:#}\n", printable(&title));
    for hold in &evidence.holds {
        text += &format!("  {YELLOW}held:{YELLOW:#} {}\n", printable(&hold.why));
    }
    for line in &evidence.comment {
        text += &format!("      {}\n", printable(line));
    }
    for line in &evidence.diff {
        let (sign, line) = line.split_at(1);
        let line = printable(line);
        text += &match sign {
            "-" => format!("    {RED}-{RED:#} {line}\n"),
            "+" => format!("    {GREEN}+{GREEN:#} {line}\n"),
            _ => format!("      {line}\n"),
        };
    }
    for note in &evidence.notes {
        text += &format!("  note: {}\n", printable(note));
    }
    if !evidence.code.lines.is_empty() && most_code_lines > 0 {
        text += "  llc now prints:\n";
        for line in code_lines(&evidence.code, most_code_lines) {
            text += &format!("    {}\n", printable(&line));
        }
    }
    text
}
