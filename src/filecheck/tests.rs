//! Compares the model with the real FileCheck.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::testfile::check_line::{CheckLine, Directive};

static FILE_CHECK: LazyLock<PathBuf> = LazyLock::new(|| {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/llvm-tools");
    let folder = Command::new(script).output().unwrap().stdout;
    Path::new(String::from_utf8(folder).unwrap().trim()).join("FileCheck")
});

const FLAGS: [&str; 6] = [
    "--strict-whitespace",
    "--match-full-lines",
    "--ignore-case",
    "--enable-var-scope",
    "--allow-deprecated-dag-overlap",
    "--implicit-check-not=b{{ +}}7",
];
const DEFINITIONS: [&str; 3] = ["-DX=a", "-D#N=7", "-D$G=ab"];
const DIRECTIVES: [&str; 12] = [
    "",
    "",
    "",
    "-NEXT",
    "-NEXT",
    "-SAME",
    "-LABEL",
    "-NOT",
    "-DAG",
    "-DAG",
    "-COUNT-2",
    "{LITERAL}",
];
/// Bits of input, each with patterns that may match it.
const WORDS: [(&str, &[&str]); 9] = [
    (
        "a",
        &["a", "A", "[[X]]", "[[X:[a-b]+]]", "{{a|ab}}", "{{^}}a"],
    ),
    (
        "ab",
        &[
            "ab",
            "[[$G]]",
            "[[X:a|ab]]",
            "{{(a|b){1,2} ?}}",
            "{{[^ 7]+}}",
        ],
    ),
    (
        "b b",
        &[
            "b b",
            "[[Y:[ab]+]] [[Y]]",
            "[[Y:.*]] [[Y]]",
            "b{{[[:space:]]}}b",
        ],
    ),
    (
        "7",
        &[
            "7",
            "[[#N]]",
            "[[#M:]]",
            "[[#]]",
            "[[#%d,@LINE+5]]",
            "7{{$}}",
        ],
    ),
    (
        "08",
        &[
            "08",
            "[[#%.2u,N+1]]",
            "[[#%.2x,H:]]",
            "[[#N - 8]]",
            "0[[#K:N+1]]",
        ],
    ),
    ("[a]", &["[a]", "[[[X]]]", r"{{\[.]}}", "{{[][a]*}}"]),
    (" ", &[" ", "  ", "{{.*}}"]),
    (" \t", &[" ", " \t", "{{[[:blank:]]+}}"]),
    ("f:", &["f:", "{{f?}}:", "{{g|f}}:"]),
];

fn failures(checks: &str, input: &str, flags: &[&str]) -> Result<Vec<FailedCheck>> {
    let options = MatchFlags::parse(flags.iter().copied())?;
    let mut parsed = Vec::new();
    for (index, line) in checks.lines().enumerate() {
        let found = CheckLine::find(line, |prefix| prefix == "CHECK").unwrap();
        parsed.push(Check::read(line, found, index + 1, &options)?);
    }
    run(
        &parsed,
        CheckInput::new(input.as_bytes(), &options).bytes(),
        &options,
    )
}

/// The lines of the checks that the real FileCheck complains of; `None` if it passes.
fn real_failures(checks: &str, input: &str, flags: &[&str]) -> Option<Vec<usize>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("checks"), checks).unwrap();
    std::fs::write(folder.path().join("input"), input).unwrap();
    let mut command = Command::new(&*FILE_CHECK);
    command.current_dir(&folder).env_clear().args(flags);
    command.args(["checks", "--input-file=input", "--dump-input=never"]);
    let output = command.output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let errors = regex::regex!(r"(?m)^checks:([0-9]+):[0-9]+: error").captures_iter(&messages);
    let lines = errors.map(|error| error[1].parse().unwrap()).collect();
    (!output.status.success()).then_some(lines)
}

/// A line of input, and mostly a check that is made from it.
fn line_and_check() -> impl Strategy<Value = (String, String)> {
    let word = select(&WORDS[..]).prop_flat_map(|(text, patterns)| (Just(text), select(patterns)));
    let words = prop::collection::vec(word, 0..4);
    let end = select(&["\n", "\n", "\r\n", " \n"][..]);
    (words, select(&DIRECTIVES[..]), end, 0..5).prop_map(|(words, directive, end, chance)| {
        let (text, pattern): (String, String) = words.into_iter().unzip();
        let check = if chance == 0 || (pattern.trim().is_empty() && !text.is_empty()) {
            String::new()
        } else if text.is_empty() {
            "CHECK-EMPTY:\n".to_owned()
        } else {
            format!("CHECK{directive}:{pattern}\n")
        };
        (text + end, check)
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_model_fails_the_checks_that_filecheck_fails(
        lines in prop::collection::vec(line_and_check(), 1..6),
        flags in subsequence(&FLAGS[..], 0..3),
    ) {
        let (input, checks): (String, String) = lines.into_iter().unzip();
        let (input, checks) = (format!("top\n{input}"), format!("CHECK:top\n{checks}"));
        let flags = [&flags[..], &DEFINITIONS].concat();
        let real = real_failures(&checks, &input, &flags);
        match failures(&checks, &input, &flags) {
            Ok(failures) => {
                prop_assert_eq!(failures.is_empty(), real.is_none());
                for index in failures.iter().filter_map(|failure| failure.check) {
                    prop_assert!(real.as_ref().unwrap().contains(&(index + 1)));
                }
            }
            Err(Problem::Invalid(_)) => prop_assert!(real.is_some()),
            Err(problem) => prop_assert!(false, "{problem:?}"),
        }
    }
}

#[test]
fn parts_know_where_they_stand() {
    let text = "  ld  [[[A:x[0-9]]], {{.*}}[[#N+1]] ";
    let check = Check::new(Directive::Next, text, &MatchFlags::default()).unwrap();
    let parts = check.pattern.parts.iter();
    let spelled: Vec<&str> = parts.map(|part| &text[part.span.clone()]).collect();
    assert_eq!(spelled.join("|"), "ld  |[|[[A:x[0-9]]]|, |{{.*}}|[[#N+1]]");
}

#[test]
fn what_the_model_does_not_know_is_unsupported() {
    let long_line = "a".repeat(500) + "b";
    for (check, flag) in [
        ("CHECK: [[#mul(2,3)]]", "-v"),
        (r"CHECK: {{(a)\1}}", "-v"),
        ("CHECK: a", "--new-flag"),
        ("CHECK: [[A:.+]]{{.*}}{{.*}}[[A]]{{$}}", "-v"),
    ] {
        let result = failures(check, &long_line, &[flag]);
        assert!(matches!(result, Err(Problem::Unsupported(_))), "{check}");
    }
}
