//! What a commit hook lets through: the tests that this machine cannot judge.

use regex::regex;

use super::draft::Draft;
use super::outcome::Conclusion;
use super::runner::{Reach, Runner, Verdict, lacks_target};
use crate::support::diagnostic::{Diagnostic, Severity};

/// A skip with a warning, in place of an error.
pub fn let_through(consequence: &str, reason: Diagnostic) -> Conclusion {
    Conclusion::Skipped(Diagnostic {
        severity: Severity::Warning,
        message: format!("{consequence}, because {}", reason.message),
        ..reason
    })
}

/// Whether llc fails for want of a target. A triple that nobody knows is a mistake in the test.
fn is_missing_target(runner: &Runner, said: &[String]) -> bool {
    let catalog = runner.site.config.catalog();
    let is_known = |line: &String| {
        let quoted = regex!(r#"(?:target|target for|triple) ['"]([^'"]+)"#).captures(line);
        quoted.is_some_and(|triple| !catalog.target(&triple[1], false).is_fallback())
    };
    lacks_target(said) && said.iter().any(is_known)
}

/// The skip for a test that gets no verdict here, through no fault of its own.
pub fn skip_if_not_judged(runner: &Runner, draft: &Draft) -> Option<Conclusion> {
    let not_checked = |reason| Some(let_through("a test is not checked", reason));
    if let Err(error) = &runner.toolchain.llc {
        return not_checked(error.clone().said_once());
    }
    let judgement = runner.judge(draft, Reach::All).ok()?;
    let said = match &judgement.verdict {
        Verdict::Unknown(left) => return not_checked(left.message.clone()),
        Verdict::Broken(left) => left.message.details.clone(),
        // Under `not`, llc's error goes to FileCheck.
        _ => judgement.start_of_failing_inputs(),
    };
    is_missing_target(runner, &said)
        .then(|| Conclusion::skip("this llc was built without its target"))
}
