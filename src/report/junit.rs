//! `--format junit`: a test case for each file.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Reporter, Totals, stale_message};
use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::{Diagnostic, Severity};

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
}

impl Reporter for Junit {
    fn file(&mut self, outcome: &Outcome, _: &mut dyn Write) -> io::Result<()> {
        let path = outcome.path.to_string_lossy();
        let describe = |message: &Diagnostic| {
            let line = message
                .line
                .map(|line| format!(":{line}"))
                .unwrap_or_default();
            format!(
                "{path}{line}: {}: {}\n",
                message.severity.name(),
                message.full_text()
            )
        };
        let text: String = outcome.all_messages().map(describe).collect();
        let cause = outcome
            .messages
            .iter()
            .find(|message| message.severity == Severity::Error)
            .or(outcome.messages.last());
        let cause = cause
            .map(|message| message.message.clone())
            .unwrap_or_default();
        let (mut status, message) = match outcome.status {
            Status::Failed => (TestCaseStatus::non_success(NonSuccessKind::Error), cause),
            Status::Stale => (
                TestCaseStatus::non_success(NonSuccessKind::Failure),
                stale_message(outcome, &self.mend_command),
            ),
            _ if outcome.fails_verification => {
                (TestCaseStatus::non_success(NonSuccessKind::Failure), cause)
            }
            Status::Skipped => (TestCaseStatus::skipped(), cause),
            Status::Unchanged | Status::Updated => (TestCaseStatus::success(), String::new()),
        };
        status.set_message(message).set_description(&text);
        let mut case = TestCase::new(&*path, status);
        case.set_classname(NAME);
        if !text.is_empty() {
            case.set_system_err(text);
        }
        self.cases.push(case);
        Ok(())
    }

    fn finish(&mut self, _: &Totals, out: &mut dyn Write) -> io::Result<()> {
        let (mut report, mut suite) = (Report::new(NAME), TestSuite::new(NAME));
        suite.add_test_cases(self.cases.drain(..));
        report.add_test_suite(suite);
        out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
    }
}
