//! Reads the failed tests from lit's JSON report, its log, or `.lit_test_times.txt`.
//!
//! Each reader returns the tests' paths below the test root, or `None` for text of another kind.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use regex::regex;

use super::Job;
use super::lists::read_text;
use crate::driver::checkout::Checkout;
use crate::pipeline::proposal::Stop;
use crate::support::diagnostic::{Diagnostic, Result};

const FAILING_CODES: [&str; 3] = ["FAIL", "UNRESOLVED", "TIMEOUT"];
const FAILING_HEADINGS: [&str; 4] = ["Failed", "Failing", "Unresolved", "Timed Out"];

/// A job for each test that failed. It is an error if none of them is under the test root.
pub fn jobs(report: &Path, test_root: Option<&Path>) -> Result<Vec<Job>> {
    let names = failed_tests(report)?;
    let root = match test_root {
        Some(root) => root.to_owned(),
        None => default_root(report),
    };
    let mut jobs = Vec::new();
    for name in names {
        let mut job = Job::found(root.join(name));
        if !job.path.is_file() {
            let note = "lit's report names it, but it is not under the test root";
            job.problem = Some(Stop::skip(note));
        }
        jobs.push(job);
    }
    if let Some(first) = jobs.first()
        && jobs.iter().all(|job| job.problem.is_some())
    {
        let example = first.path.display();
        let message = format!("none of lit's failed tests exists, such as {example}");
        let help = "pass --test-root with the folder that lit's test names are relative to";
        return Err(Diagnostic::error(message).help(help));
    }
    Ok(jobs)
}

/// The failed tests in a report of any kind, each once.
fn failed_tests(report: &Path) -> Result<IndexSet<String>> {
    let text = read_text(report, "lit report")?;
    let names = if text.trim_start().starts_with('{') {
        from_json(&text)
    } else {
        from_times(&text).or_else(|| from_log(&text))
    };
    let Some(names) = names else {
        let report = report.display();
        let message =
            format!("{report} is not lit's JSON report, its log or a .lit_test_times.txt");
        return Err(Diagnostic::error(message).help("write a report with `lit -o FILE`"));
    };
    Ok(names.into_iter().collect())
}

/// `llvm/test` in the checkout of the current folder or of the report; else the current folder.
fn default_root(report: &Path) -> PathBuf {
    let current = std::env::current_dir().unwrap_or_default();
    for start in [current.clone(), current.join(report)] {
        let Some(checkout) = Checkout::holding(&start) else {
            continue;
        };
        let tests = checkout.root.join("llvm/test");
        if tests.is_dir() {
            return tests.strip_prefix(&current).unwrap_or(&tests).to_owned();
        }
    }
    PathBuf::new()
}

/// Reads `{"tests": [{"code": "FAIL", "name": "LLVM :: a.ll"}]}`.
fn from_json(text: &str) -> Option<Vec<String>> {
    let report: serde_json::Value = serde_json::from_str(text).ok()?;
    let mut paths = Vec::new();
    for test in report["tests"].as_array()? {
        let code = test["code"].as_str().unwrap_or_default();
        if FAILING_CODES.contains(&code) {
            let (_suite, path) = test["name"].as_str()?.split_once(" :: ")?;
            paths.push(path.to_owned());
        }
    }
    Some(paths)
}

/// Reads lines such as `-1.0e-02 a.ll`. lit marks a failure with a negative time.
fn from_times(text: &str) -> Option<Vec<String>> {
    let mut latest_times: IndexMap<&str, f64> = IndexMap::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (time, path) = line.split_once(' ')?;
        latest_times.insert(path.trim(), time.parse().ok()?);
    }
    latest_times.retain(|_, time| time.is_sign_negative());
    Some(latest_times.into_keys().map(str::to_owned).collect())
}

/// Reads what lit printed. A pasted log may have colours, and time stamps before each line.
fn from_log(text: &str) -> Option<Vec<String>> {
    let text = regex!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(text, "");
    let has_headings = text.contains(" Tests (");
    let lines = text.split(['\n', '\r']).map(str::trim_end);

    let mut paths = Vec::new();
    let mut is_under_failing_heading = false;
    for line in lines.filter(|line| !line.is_empty()) {
        if let Some(is_failing) = heading_is_failing(line) {
            is_under_failing_heading = is_failing;
        } else if let Some(path) = failure_in(line) {
            paths.push(path.to_owned());
        } else if let Some((suite, path)) = line.split_once(" :: ") {
            // Lines such as `LLVM :: a.ll`, pasted without their heading, are failures too.
            let is_bare_name = !suite.contains([':', '\'', '"']) && !path.contains(' ');
            if is_under_failing_heading || (is_bare_name && !has_headings) {
                paths.push(path.to_owned());
            }
        } else {
            is_under_failing_heading = false;
        }
    }
    if paths.is_empty() && !is_from_lit(&text) {
        return None;
    }
    Some(paths)
}

/// For a heading such as `Failed Tests (2):`, whether failures follow. `None` for any other line.
fn heading_is_failing(line: &str) -> Option<bool> {
    let heading = regex!(r"(Expectedly )?(\w+(?: Out)?) Tests \([0-9]+\):$").captures(line)?;
    let is_expected = heading.get(1).is_some();
    Some(!is_expected && FAILING_HEADINGS.contains(&&heading[2]))
}

/// The path in `FAIL: LLVM :: a.ll (1 of 2)` or in `TEST 'LLVM :: a.ll' FAILED`.
fn failure_in(line: &str) -> Option<&str> {
    let failure = regex!(
        r"(?x) \b(?:FAIL|UNRESOLVED|TIMEOUT):\ .*?\ ::\ (.+?) (?:\ \([0-9]+\ of\ [0-9]+.*\))? $
             | TEST\ '.*?\ ::\ (.+)'\ FAILED"
    );
    let found = failure.captures(line)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

/// Whether a log without failures is lit's all the same.
fn is_from_lit(text: &str) -> bool {
    regex!(r"Testing Time:|Discovered Tests:|-- Testing:|\b(PASS|XFAIL|UNSUPPORTED): .* :: ")
        .is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_from_ci_gives_its_failures_only() {
        let log = "10:01 PASS: LLVM :: a.ll (1 of 4)\n\
                   10:01 XFAIL: LLVM :: b.ll (2 of 4)\r\n\
                   10:02 \x1b[31mFAIL\x1b[0m: LLVM :: with space.ll (3 of 4)\n\
                   10:03 Expectedly Failed Tests (1):\n\
                   10:03   LLVM :: b.ll\n\
                   10:03 Failed Tests (1):\n\
                   10:03   LLVM :: d.ll\n";
        assert_eq!(from_log(log).unwrap(), ["with space.ll", "d.ll"]);
    }

    #[test]
    fn the_latest_time_of_a_test_counts() {
        assert_eq!(
            from_times("-1.0e-02 a.ll\n2e-01 b.ll\n1.5e-02 a.ll\n-0.0e+00 c.ll\n").unwrap(),
            ["c.ll"]
        );
    }
}
