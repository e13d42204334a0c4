//! The parts of the comment that tell of whole tests: failures, repairs, deletions and warnings.

use super::Share;
use super::document::{Document, List, code, code_block};
use crate::pipeline::outcome::{Conclusion, Outcome};
use crate::report::overview::Overview;
use crate::report::{STILL_FAILS, messages_of, only_failed_in_lit, problem_of};
use crate::support::diagnostic::{Diagnostic, Severity, count};

/// The failures that are shown without a fold.
const MOST_UNFOLDED: usize = 3;

/// Whether we could not process a test, or it fails and we cannot mend it.
pub fn needs_a_person(test: &Outcome) -> bool {
    problem_of(test).is_some()
}

/// What became of a test, unless that is nothing.
pub fn state_of(test: &Outcome) -> Option<&'static str> {
    if let Some(problem) = problem_of(test) {
        return Some(problem);
    }
    Some(match (test.new_text()?.is_saved, test.repairs.is_empty()) {
        (true, true) => "updated",
        (true, false) => "repaired",
        (false, true) => "stale",
        (false, false) => "can be repaired",
    })
}

/// A test's path, and its messages as a compiler would print them.
fn messages(test: &Outcome, messages: &[Diagnostic]) -> String {
    let path = test.path.to_string_lossy();
    let mut lines = Vec::new();
    for message in messages {
        let line = message.line.map(|line| format!("line {line}: "));
        let (severity, text) = (message.severity.name(), message.full_text());
        let whole = format!("{}{severity}: {text}", line.unwrap_or_default());
        lines.extend(whole.lines().map(str::to_owned));
    }
    format!("In {}:\n\n{}", code(&path), code_block("text", &lines))
}

pub fn failures(document: &mut Document, overview: &Overview) {
    let failed = Vec::from_iter(overview.outcomes.iter().filter(|test| needs_a_person(test)));
    if !failed.is_empty() {
        document.paragraph("### Failed tests");
    }
    let fold = format!("{}, with their causes", count(failed.len(), "test"));
    let list = List {
        fold: (failed.len() > MOST_UNFOLDED).then_some(&fold),
        noun: "more failed test",
        share: Share::FAILURES,
        ..List::default()
    };
    document.list(list, &failed, |test| {
        let mut causes = messages_of(test);
        if only_failed_in_lit(test) {
            causes.push(Diagnostic::warning(STILL_FAILS));
        }
        // The reason must not be what is cut.
        causes.sort_by_key(|message| message.severity != Severity::Error);
        messages(test, &causes)
    });
}

pub fn repairs(document: &mut Document, overview: &Overview) {
    let mut repaired = Vec::from_iter(&overview.outcomes);
    repaired.retain(|test| !test.repairs.is_empty());
    if !repaired.is_empty() {
        let lines = repaired.iter().map(|test| test.repairs.len());
        let lines = count(lines.sum(), "hand-written line");
        let tests = count(repaired.len(), "test");
        document.paragraph(&format!("### Repairs\n\n{lines} in {tests}."));
    }
    let list = List {
        fold: Some("The repaired lines"),
        noun: "more repaired test",
        share: Share::REPAIRS,
        ..List::default()
    };
    document.list(list, &repaired, |test| {
        let mut lines = Vec::new();
        for edit in &test.repairs {
            let why = edit.hold.as_ref().map(|hold| format!(" {}", hold.why));
            let why = why.unwrap_or_default();
            lines.push(format!("@@ line {} @@{why}", edit.line.number()));
            lines.extend(edit.old.iter().map(|line| format!("-{line}")));
            lines.extend(edit.new.iter().map(|line| format!("+{line}")));
        }
        let path = code(&test.path.to_string_lossy());
        let state = if test.is_held() { ", held" } else { "" };
        format!("In {path}{state}:\n\n{}", code_block("diff", &lines))
    });
}

pub fn deleted(document: &mut Document, overview: &Overview) {
    let list = List {
        head: "### Deleted tests\n\n",
        noun: "more deleted test",
        share: Share::DELETED,
        ..List::default()
    };
    document.list(list, &overview.deleted, |path| {
        format!("- {}\n", code(&path.to_string_lossy()))
    });
}

/// The warnings of the tests that did not fail, and why tests were skipped.
pub fn warnings(document: &mut Document, overview: &Overview) {
    let mut noted = Vec::new();
    for test in overview
        .outcomes
        .iter()
        .filter(|test| !needs_a_person(test))
    {
        let mut shown = messages_of(test);
        let is_skipped = matches!(test.conclusion, Conclusion::Skipped(_));
        shown.retain(|message| message.severity != Severity::Note || is_skipped);
        if !shown.is_empty() {
            noted.push((test, shown));
        }
    }
    let list = List {
        fold: Some(&format!(
            "{} skipped or with warnings",
            count(noted.len(), "test")
        )),
        noun: "more test",
        share: Share::WARNINGS,
        ..List::default()
    };
    document.list(list, &noted, |(test, shown)| messages(test, shown));
}
