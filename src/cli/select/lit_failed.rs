//! Reads the failed tests from lit's JSON report, its log, or `.lit_test_times.txt`.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::{Job, read_text};
use crate::driver::checkout::Checkout;
use crate::pipeline::proposal::Stop;
use crate::support::diagnostic::{Diagnostic, Result};
use regex::regex;

const FAILING_CODES: [&str; 3] = ["FAIL", "UNRESOLVED", "TIMEOUT"];

fn from_json(text: &str) -> Option<Vec<String>> {
    let report: serde_json::Value = serde_json::from_str(text).ok()?;
    let has_failed = |test: &&serde_json::Value| {
        test["code"]
            .as_str()
            .is_some_and(|code| FAILING_CODES.contains(&code))
    };
    let path =
        |test: &serde_json::Value| Some(test["name"].as_str()?.split_once(" :: ")?.1.to_owned());
    report["tests"]
        .as_array()?
        .iter()
        .filter(has_failed)
        .map(path)
        .collect()
}

fn from_times(text: &str) -> Option<Vec<String>> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let times = lines.map(|line| {
        line.split_once(' ')
            .and_then(|(time, path)| Some((path.trim(), time.parse::<f64>().ok()?)))
    });
    let latest: IndexMap<&str, f64> = times.collect::<Option<_>>()?;
    Some(
        latest
            .into_iter()
            .filter(|(_, time)| time.is_sign_negative())
            .map(|(path, _)| path.to_owned())
            .collect(),
    )
}

/// A pasted log may have colours, and time stamps before each line.
fn from_log(text: &str) -> Option<Vec<String>> {
    let text = regex!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(text, "");
    let result = regex!(
        r"\b(?:FAIL|UNRESOLVED|TIMEOUT): .*? :: (.+?)(?: \([0-9]+ of [0-9]+.*\))?$|TEST '.*? :: (.+)' FAILED"
    );
    let (mut paths, mut in_failures) = (Vec::new(), false);
    for line in text
        .split(['\n', '\r'])
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
    {
        if let Some(heading) =
            regex!(r"(Expectedly )?(\w+(?: Out)?) Tests \([0-9]+\):$").captures(line)
        {
            in_failures = heading.get(1).is_none()
                && ["Failed", "Failing", "Unresolved", "Timed Out"].contains(&&heading[2]);
        } else if let Some(found) = result.captures(line) {
            paths.extend(
                found
                    .get(1)
                    .or(found.get(2))
                    .map(|path| path.as_str().to_owned()),
            );
        } else if let Some((before, path)) = line.split_once(" :: ") {
            // Lines pasted without their heading are failures too.
            let is_bare = !text.contains(" Tests (")
                && !before.contains([':', '\'', '"'])
                && !path.contains(' ');
            paths.extend((in_failures || is_bare).then(|| path.to_owned()));
        } else {
            in_failures = false;
        }
    }
    let is_from_lit =
        regex!(r"Testing Time:|Discovered Tests:|-- Testing:|\b(PASS|XFAIL|UNSUPPORTED): .* :: ")
            .is_match(&text);
    (is_from_lit || !paths.is_empty()).then_some(paths)
}

/// `llvm/test` in the checkout of the current folder or of the report; else the current folder.
fn default_root(report: &Path) -> PathBuf {
    let current = std::env::current_dir().unwrap_or_default();
    let tests = |start: PathBuf| {
        Some(Checkout::holding(&start)?.root.join("llvm/test")).filter(|tests| tests.is_dir())
    };
    let root = tests(current.clone())
        .or_else(|| tests(current.join(report)))
        .unwrap_or_default();
    root.strip_prefix(&current)
        .map_or_else(|_| root.clone(), Path::to_owned)
}

pub fn jobs(report: &Path, test_root: Option<&Path>) -> Result<Vec<Job>> {
    let text = read_text(report, "lit report")?;
    let names = if text.trim_start().starts_with('{') {
        from_json(&text)
    } else {
        from_times(&text).or_else(|| from_log(&text))
    };
    let names: IndexSet<String> = names
        .ok_or_else(|| {
            Diagnostic::error(format!(
                "{} is not lit's JSON report, its log or a .lit_test_times.txt",
                report.display()
            ))
            .help("write a report with `lit -o FILE`")
        })?
        .into_iter()
        .collect();
    let root = test_root.map_or_else(|| default_root(report), Path::to_owned);
    let job = |name: &String| {
        let path = root.join(name);
        let problem = (!path.is_file())
            .then(|| Stop::skip("lit's report names it, but it is not under the test root"));
        Job {
            problem,
            ..Job::found(path)
        }
    };
    let jobs: Vec<Job> = names.iter().map(job).collect();
    match jobs
        .first()
        .filter(|_| jobs.iter().all(|job| job.problem.is_some()))
    {
        Some(first) => Err(Diagnostic::error(format!(
            "none of lit's failed tests exists, such as {}",
            first.path.display()
        ))
        .help("pass --test-root with the folder that lit's test names are relative to")),
        None => Ok(jobs),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_from_ci_gives_its_failures_only() {
        let log = "10:01 PASS: LLVM :: a.ll (1 of 4)\n10:01 XFAIL: LLVM :: b.ll (2 of 4)\r\n\
                   10:02 \x1b[31mFAIL\x1b[0m: LLVM :: with space.ll (3 of 4)\n\
                   10:03 Expectedly Failed Tests (1):\n10:03   LLVM :: b.ll\n10:03 Failed Tests (1):\n10:03   LLVM :: d.ll\n";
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
