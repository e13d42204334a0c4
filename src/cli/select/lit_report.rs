//! Reads which tests failed from each kind of report that lit writes.

use indexmap::IndexMap;
use quick_xml::events::{BytesStart, Event};
use regex::regex;
use serde::Deserialize;

/// A lit config may add codes of its own, so any other code counts as a failure.
const HARMLESS_CODES: [&str; 6] = [
    "PASS",
    "FLAKYPASS",
    "XFAIL",
    "UNSUPPORTED",
    "SKIPPED",
    "EXCLUDED",
];

/// How a report names a test.
#[derive(Debug, PartialEq)]
pub enum Name {
    /// From the root of its suite. Not every report says which suite that is.
    InSuite { suite: Option<String>, path: String },
    /// xunit writes `-` for a dot in the suite's name, and `_` for a dot in a folder's.
    Xunit {
        suite: String,
        folder: String,
        file: String,
    },
    /// `--relative-paths`: from the folder in which lit ran.
    Relative(String),
}

pub struct Report {
    pub failures: Vec<Name>,
    /// False if more tests may have failed than it names.
    pub is_complete: bool,
}

/// `None` for text that is not from lit, and for JSON or XML that is damaged.
pub fn parse(text: &str) -> Option<Report> {
    let start = text.trim_start();
    if start.starts_with('{') {
        from_json(text)
    } else if start.starts_with("<?xml") || start.starts_with("<testsuite") {
        from_xunit(text)
    } else {
        from_times(text).or_else(|| from_log(text))
    }
}

/// Reads `LLVM :: a.ll`.
fn full_name(text: &str) -> Option<Name> {
    let (suite, path) = text.split_once(" :: ")?;
    Some(Name::InSuite {
        suite: Some(suite.trim().to_owned()),
        path: path.to_owned(),
    })
}

#[derive(Deserialize)]
struct JsonReport {
    tests: Vec<JsonTest>,
}

/// `-o` writes `name` and `code`; `--resultdb-output` writes `testId` and `expected`.
#[derive(Deserialize)]
struct JsonTest {
    #[serde(alias = "testId")]
    name: String,
    code: Option<String>,
    expected: Option<bool>,
}

fn from_json(text: &str) -> Option<Report> {
    let report: JsonReport = serde_json::from_str(text).ok()?;
    let mut failures = Vec::new();
    for test in &report.tests {
        let is_harmless = match &test.code {
            Some(code) => HARMLESS_CODES.contains(&code.as_str()),
            None => test.expected?,
        };
        if !is_harmless {
            failures.push(full_name(&test.name)?);
        }
    }
    Some(Report {
        failures,
        is_complete: !report.tests.is_empty(),
    })
}

/// Reads `--xunit-xml-output`.
fn from_xunit(text: &str) -> Option<Report> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut failures = Vec::new();
    let mut open_case = None;
    let mut has_cases = false;
    let mut is_closed = false;
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => {
                is_closed = false;
                match tag.name().as_ref() {
                    b"testcase" => {
                        has_cases = true;
                        open_case = Some(xunit_name(&tag)?);
                    }
                    b"failure" | b"error" => failures.extend(open_case.take()),
                    _ => {}
                }
            }
            Event::End(tag) => is_closed = tag.name().as_ref() == b"testsuites",
            Event::Eof => {
                return is_closed.then_some(Report {
                    failures,
                    is_complete: has_cases,
                });
            }
            _ => {}
        }
    }
}

/// Reads `<testcase classname="LLVM.CodeGen/X86" name="a.ll">`.
fn xunit_name(case: &BytesStart) -> Option<Name> {
    let attribute = |key: &str| {
        let raw = case.try_get_attribute(key).ok()??.value;
        let value = quick_xml::escape::unescape(str::from_utf8(&raw).ok()?).ok()?;
        Some(value.into_owned())
    };
    let class = attribute("classname")?;
    let (suite, folder) = class.split_once('.')?;
    Some(Name::Xunit {
        suite: suite.to_owned(),
        folder: folder.to_owned(),
        file: attribute("name")?,
    })
}

/// Reads lines such as `-1.0e-02 a.ll`. lit marks a failure with a negative time.
fn from_times(text: &str) -> Option<Report> {
    let mut latest_times: IndexMap<&str, f64> = IndexMap::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (time, path) = line.split_once(' ')?;
        // A log whose lines start with the seconds that have passed is not this file.
        if path.contains(" :: ") || path.starts_with("-- Testing:") {
            return None;
        }
        latest_times.insert(path.trim(), time.parse().ok()?);
    }
    let is_complete = !latest_times.is_empty() && text.ends_with('\n');
    latest_times.retain(|_, time| time.is_sign_negative());
    let name = |path: &str| Name::InSuite {
        suite: None,
        path: path.to_owned(),
    };
    Some(Report {
        failures: latest_times.into_keys().map(name).collect(),
        is_complete,
    })
}

/// Reads what lit printed. A pasted log may have colours, and time stamps before each line.
fn from_log(text: &str) -> Option<Report> {
    let text = regex!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(text, "");
    // lit quotes what a test printed after `# |`.
    let is_lits_own = |line: &&str| !line.is_empty() && !line.contains("# | ");
    let lines: Vec<&str> = text
        .split(['\n', '\r'])
        .map(str::trim_end)
        .filter(is_lits_own)
        .collect();

    let mut failures: Vec<Name> = lines.iter().filter_map(|line| failure_in(line)).collect();
    let announced = failures.len();
    let (listed, are_lists_whole) = closing_lists(&lines);
    let is_complete = are_lists_whole && is_whole_log(&lines, announced.max(listed.len()));
    failures.extend(listed);
    if !text.contains(" Tests (") {
        failures.extend(lines.iter().filter_map(|line| pasted_name(line)));
    }
    let signs_of_lit =
        regex!(r"Testing Time:|Discovered Tests:|-- Testing:|\b(PASS|XFAIL|UNSUPPORTED): .* :: ");
    if failures.is_empty() && !signs_of_lit.is_match(&text) {
        return None;
    }
    Some(Report {
        failures,
        is_complete,
    })
}

/// The test in `FAIL: LLVM :: a.ll (1 of 2)`.
fn failure_in(line: &str) -> Option<Name> {
    let result =
        regex!(r"\b(?:FAIL|XPASS|UNRESOLVED|TIMEOUT): (.*? :: .+?)(?: \([0-9]+ of [0-9]+.*\))?$");
    let banner = regex!(r"TEST '(.*? :: .+)' FAILED");
    full_name(&result.captures(line).or_else(|| banner.captures(line))?[1])
}

/// A line such as `LLVM :: a.ll`, pasted without its heading.
fn pasted_name(line: &str) -> Option<Name> {
    let found = regex!(r#"^[^:'"]*?([^\s:'"]+ :: \S+)$"#).captures(line)?;
    full_name(&found[1])
}

/// The tests under headings such as `Failed Tests (2):`, and whether each list has them all.
fn closing_lists(lines: &[&str]) -> (Vec<Name>, bool) {
    let heading = regex!(
        r"(?x) ^(.*?) (Expectedly\ )?
          (?:Failed|Failing|Unresolved|Timed\ Out|Unexpectedly\ Passed|Unexpected\ Passing)
          \ Tests\ \(([0-9]+)\):$"
    );
    let mut names = Vec::new();
    let mut are_whole = true;
    let mut lines = lines.iter().peekable();
    while let Some(line) = lines.next() {
        let Some(found) = heading
            .captures(line)
            .filter(|found| found.get(2).is_none())
        else {
            continue;
        };
        let stamp_words = found[1].split_whitespace().count();
        let mut missing: usize = found[3].parse().unwrap_or(usize::MAX);
        while let Some(line) = lines.peek() {
            let entry = without_words(line, stamp_words);
            if let Some(name) = full_name(entry).filter(|_| failure_in(line).is_none()) {
                names.push(name);
            } else if missing > 0 && !regex!(r"^$|^\*{20}|^Testing Time:|Tests[ :]").is_match(entry)
            {
                names.push(Name::Relative(entry.to_owned()));
            } else {
                break;
            }
            missing = missing.saturating_sub(1);
            lines.next();
        }
        are_whole &= missing == 0;
    }
    (names, are_whole)
}

/// A line without its first words, and without the space around the rest.
fn without_words(line: &str, count: usize) -> &str {
    let mut rest = line.trim_start();
    for _ in 0..count {
        let Some((_, after)) = rest.split_once(char::is_whitespace) else {
            return "";
        };
        rest = after.trim_start();
    }
    rest
}

/// A line such as `PASS: LLVM :: a.ll (7 of 7)`, after which only the summary is missing.
fn is_last_result(line: &str) -> bool {
    let Some((_, progress)) = line.rsplit_once(" (") else {
        return false;
    };
    let counts = progress
        .strip_suffix(')')
        .and_then(|counts| counts.split_once(" of "));
    counts.is_some_and(|(done, all)| done == all) && line.contains(" :: ") && !line.contains("# | ")
}

/// Whether each run in the log came to its end, and counts no more failures than were `named`.
fn is_whole_log(lines: &[&str], named: usize) -> bool {
    let tally = regex!(
        r"(?x) (Expectedly\ )? (?:Failed|Unresolved|Timed\ Out|Unexpectedly\ Passed)
          \ *:\ +([0-9]+) (?:\ \([0-9.]+%\))? $"
    );
    let mut has_ended = false;
    let mut counted: usize = 0;
    for line in lines {
        if line.ends_with(", skipping remaining tests") {
            return false;
        } else if line.contains("-- Testing:") {
            has_ended = false;
        } else if line.contains("Testing Time:")
            || line.contains("Discovered Tests:")
            || is_last_result(line)
        {
            has_ended = true;
        } else if has_ended
            && let Some(found) = tally.captures(line)
            && found.get(1).is_none()
        {
            counted = counted.saturating_add(found[2].parse().unwrap_or(usize::MAX));
        }
    }
    has_ended && counted <= named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_from_ci_gives_its_failures_only() {
        let log = "10:01 PASS: LLVM :: a.ll (1 of 4)\n\
                   10:01 XFAIL: LLVM :: b.ll (2 of 4)\r\n\
                   10:02 \x1b[31mFAIL\x1b[0m: LLVM :: with space.ll (3 of 4)\n\
                   10:02 # | FAIL: inner :: c.ll (1 of 1)\n\
                   10:03 Expectedly Failed Tests (1):\n\
                   10:03   LLVM :: b.ll\n\
                   10:03 Failed Tests (1):\n\
                   10:03   LLVM :: d.ll\n";
        let wanted = ["LLVM :: with space.ll", "LLVM :: d.ll"].map(|name| full_name(name).unwrap());
        assert_eq!(parse(log).unwrap().failures, wanted);
    }

    #[test]
    fn a_log_without_a_summary_is_whole_once_its_last_test_has_ended() {
        assert!(is_whole_log(&["PASS: LLVM :: a.ll (2 of 2)"], 0));
        assert!(!is_whole_log(&["PASS: LLVM :: a.ll (1 of 2)"], 0));
    }

    #[test]
    fn the_latest_time_of_a_test_counts() {
        let report = parse("-1.0e-02 a.ll\n2e-01 b.ll\n1.5e-02 a.ll\n-0.0e+00 c.ll\n").unwrap();
        assert_eq!(
            report.failures,
            [Name::InSuite {
                suite: None,
                path: "c.ll".to_owned()
            }]
        );
    }
}
