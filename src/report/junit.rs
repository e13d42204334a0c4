//! `--format junit`: a test case for each file.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use regex::{Captures, regex};

use super::{Reporter, STILL_FAILS, Totals};
use super::{leftovers, messages_of, only_failed_in_lit, place, repairs, stale_message};
use crate::pipeline::outcome::{Conclusion, Outcome};
use crate::support::diagnostic::Severity;

const NAME: &str = "update-llc-checks";

pub struct Junit {
    mend_command: String,
    cases: Vec<TestCase>,
}

impl Junit {
    pub fn new(mend_command: &str) -> Self {
        Junit {
            mend_command: mend_command.to_owned(),
            cases: Vec::new(),
        }
    }

    /// The test's result in JUnit's terms, and the one line that goes with it.
    fn result(&self, outcome: &Outcome) -> (TestCaseStatus, String) {
        let error = TestCaseStatus::non_success(NonSuccessKind::Error);
        let failure = TestCaseStatus::non_success(NonSuccessKind::Failure);
        match &outcome.conclusion {
            Conclusion::Error(_) => (error, cause(outcome)),
            Conclusion::Held(left) | Conclusion::StillFails(left) => {
                (failure, leftovers::headline(left))
            }
            Conclusion::Changed(new) if !new.is_saved => {
                (failure, stale_message(outcome, &self.mend_command))
            }
            Conclusion::Changed(new) if new.failure.is_some() => (failure, cause(outcome)),
            Conclusion::Skipped(_) => (TestCaseStatus::skipped(), cause(outcome)),
            _ if outcome.still_fails_in_lit() => {
                (TestCaseStatus::skipped(), STILL_FAILS.to_owned())
            }
            Conclusion::Changed(_)
            | Conclusion::UpToDate
            | Conclusion::Passes
            | Conclusion::Reviewed => (TestCaseStatus::success(), String::new()),
        }
    }
}

impl Reporter for Junit {
    fn file(&mut self, outcome: &Outcome, _: &mut dyn Write) -> io::Result<()> {
        let text = xml_text(&all_messages(outcome));
        let (mut status, message) = self.result(outcome);
        status
            .set_message(xml_text(&message))
            .set_description(&text);
        let mut case = TestCase::new(xml_text(&outcome.path.to_string_lossy()), status);
        case.set_classname(NAME);
        if !text.is_empty() {
            case.set_system_err(text);
        }
        self.cases.push(case);
        Ok(())
    }

    fn finish(&mut self, _: &Totals, out: &mut dyn Write) -> io::Result<()> {
        let mut suite = TestSuite::new(NAME);
        suite.add_test_cases(self.cases.drain(..));
        let mut report = Report::new(NAME);
        report.add_test_suite(suite);
        let xml = report.to_string().map_err(io::Error::other)?;
        out.write_all(xml.as_bytes())
    }
}

/// Spells out control characters, and the two others that XML allows in no form.
fn xml_text(text: &str) -> String {
    let escape = |found: &Captures| found[0].escape_default().to_string();
    regex!(r"[\p{Cc}\x{FFFE}\x{FFFF}&&[^\t\n]]")
        .replace_all(text, escape)
        .into_owned()
}

/// The first error, or else the last message.
fn cause(outcome: &Outcome) -> String {
    let messages = outcome.conclusion.messages();
    let error = messages
        .iter()
        .find(|message| message.severity == Severity::Error);
    match error.or(messages.last()) {
        Some(cause) => cause.message.clone(),
        None => String::new(),
    }
}

/// Every repair and message in full, each after its place and severity.
fn all_messages(outcome: &Outcome) -> String {
    let mut text = String::new();
    let messages = [
        outcome.machine_warnings.clone(),
        repairs::as_messages(outcome),
        messages_of(outcome),
    ];
    for message in messages.concat() {
        let place = place(&outcome.path.to_string_lossy(), message.line);
        let severity = message.severity.name();
        text += &format!("{place}: {severity}: {}\n", message.full_text());
    }
    if only_failed_in_lit(outcome) {
        text += &format!("{}: warning: {STILL_FAILS}\n", outcome.path.display());
    }
    text
}
