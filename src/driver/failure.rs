//! Explains a command that did not end as its RUN line expects.

use std::time::Duration;

use bstr::ByteSlice;

use super::execute::Executor;
use super::process::{Ending, Finished};
use crate::lit::shell::Command;
use crate::lit::substitute;
use crate::plan::file_check::FileCheck;
use crate::support::diagnostic::Diagnostic;
use crate::support::limits;
use regex::regex;

const TAIL_LINES: usize = 12;
const LINE_CHARS: usize = 300;

#[derive(Clone)]
pub struct Failure {
    pub program: String,
    pub exit: Ending,
    /// The end of what it printed.
    pub tail: Vec<String>,
    timeout: Duration,
}

/// A line of a tool's output, cut to a length that a message can hold.
pub fn excerpt(line: &[u8]) -> String {
    let mut chars = line.trim_ascii_end().chars();
    let shown: String = chars.by_ref().take(LINE_CHARS).collect();
    if chars.next().is_some() {
        shown + "..."
    } else {
        shown
    }
}

/// Whether llc says here that it goes on without a processor, feature or ABI that was asked for.
pub fn is_ignored_request(line: &str) -> bool {
    let pattern = regex!(
        r"(?x) is\ not\ a\ recognized\ (processor|feature|ABI)
             | \(ignoring\ [a-z -]*(processor|feature|abi)[a-z]*\)
             | \b(ABI|abi)\b.*\bignor(ing|ed)\b"
    );
    pattern.is_match(line)
}

/// What a verifier objects to, which llc says before its own error that the code is invalid.
pub fn reason_of_verifier(said: &[String]) -> Option<&str> {
    let of_machine_code = regex!(r"^\*\*\* (Bad machine code: .*) \*\*\*");
    if let Some(found) = said.iter().find_map(|line| of_machine_code.captures(line)) {
        return Some(found.get(1)?.as_str());
    }
    let rejects_ir =
        regex!(r"cannot be verified|input module is broken|Broken (module|function) found");
    let end = said.iter().position(|line| rejects_ir.is_match(line))?;
    let is_reason = |line: &&String| !line.starts_with([' ', '!']) && !is_ignored_request(line);
    said[..end].iter().find(is_reason).map(String::as_str)
}

/// The last lines, without the stack trace that would push a crash's cause out of them.
pub fn tail(stderr: &[u8]) -> Vec<String> {
    let noise = regex!(
        r"(?x) ^\ *\#?[0-9]+\ +(\S+\ +)?0x[0-9a-f]+
             | ^PLEASE\ submit
             | ^Stack\ dump\ without\ symbol\ names
             | ^$"
    );
    let useful = || {
        stderr
            .lines()
            .rev()
            .map(excerpt)
            .filter(|line| !noise.is_match(line))
    };
    let mut lines: Vec<String> = useful().take(TAIL_LINES).collect();
    let is_cause = |line: &String| line.contains("error:") || line.contains("ERROR:");
    if !lines.iter().any(is_cause) {
        lines.extend(useful().take(10_000).find(is_cause));
    }
    // A verifier gives its reason first, and then prints the code.
    let start: Vec<String> = stderr.lines().take(10_000).map(excerpt).collect();
    if let Some(reason) = reason_of_verifier(&start) {
        let said = start.iter().find(|line| line.contains(reason));
        let missing = said.filter(|line| !lines.contains(line)).cloned();
        lines.extend(missing);
    }
    // That llc went on without a feature comes first, and is often why it then fails.
    for line in stderr.lines().take(TAIL_LINES).map(excerpt) {
        if is_ignored_request(&line) && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.reverse();
    lines
}

/// How a program ended, as the rest of a sentence about it.
pub fn describe(exit: Ending, timeout: Duration) -> String {
    match exit {
        Ending::Code(0) => "succeeded, but `not` expects it to fail".to_owned(),
        Ending::Code(code) => format!("failed with exit code {code}"),
        Ending::Crashed(status) => format!("crashed with {status}"),
        Ending::TimedOut => format!(
            "timed out after {} s (see --timeout)",
            timeout.as_secs_f64()
        ),
        Ending::TooMuchOutput => {
            format!(
                "printed more output than the limit of {} MiB",
                limits::OUTPUT_BYTES / limits::MIB
            )
        }
    }
}

impl Failure {
    pub fn new(command: &Command, finished: &Finished, timeout: Duration) -> Self {
        let messages = if command.merges_stderr() {
            &finished.stdout
        } else {
            &finished.stderr
        };
        Failure {
            program: substitute::display(&command.program),
            exit: finished.exit,
            tail: tail(messages),
            timeout,
        }
    }

    pub fn hit_limit(&self) -> bool {
        matches!(self.exit, Ending::TimedOut | Ending::TooMuchOutput)
    }

    /// Such as "llc failed with exit code 1".
    pub fn summary(&self) -> String {
        format!("{} {}", self.program, describe(self.exit, self.timeout))
    }

    pub fn explain(self, executor: &Executor, file_check: &FileCheck) -> Diagnostic {
        let mut message = self.summary();
        let rejects_debug_flag = |line: &String| {
            line.contains("Unknown command line argument") && line.contains("-debug")
        };
        if self.tail.iter().any(rejects_debug_flag) && !executor.toolchain.has_assertions {
            message.push_str(
                ": -debug-only needs an llc built with assertions (LLVM_ENABLE_ASSERTIONS=ON)",
            );
        }
        Diagnostic::error(message).details(self.tail).help(format!(
            "to reproduce it: {}",
            executor.spell(&file_check.producer)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ignored_feature_is_not_pushed_out_of_a_failures_tail() {
        let ignored = "'+x' is not a recognized feature for this target (ignoring feature)";
        let stderr = format!("{ignored}\n{ignored}\n{}", "error: no x\n".repeat(50));
        let tail = tail(stderr.as_bytes());
        assert_eq!(tail[..2], [ignored, "error: no x"]);
    }

    #[test]
    fn an_ignored_request_is_told_from_other_remarks() {
        for line in [
            "'x' is not a recognized processor for this target (ignoring processor)",
            "Hard-float 'd' ABI can't be used for a target without D (ignoring target-abi)",
            "warning: the 'x' is not a recognized ABI for this target, ignoring and using another",
        ] {
            assert!(is_ignored_request(line), "{line}");
        }
        assert!(!is_ignored_request(
            "warning: ignoring debug info with an invalid version (0)"
        ));
    }
}
