//! What `--mend` and `--failing` tell the user, in every format.

use serde_json::json;

use crate::support::*;

const OLD: &str = "; CHECK: addiw [[R:a[0-9]]], a5, 1";
const NEW: &str = "; CHECK: addiw [[R:a[0-9]]], a0, 1";

fn hand_written(check: &str) -> String {
    format!("{RUN}{check}\n{}", adder("inc", 1))
}

/// A folder `t` with a test that passes, and three that are left to a person.
fn with_leftovers() -> Project {
    let project = Project::new();
    project.write("t/fine.ll", hand_written(NEW));
    project.write("t/forbidden.ll", hand_written("; CHECK-NOT: addiw"));
    for name in ["t/syntax1.ll", "t/syntax2.ll"] {
        project.write(name, hand_written(NEW).replace("add i32", "addd i32"));
    }
    project
}

/// Each test case of a JUnit report as a real parser reads it: name, first element and all text.
fn junit_cases(project: &Project, ran: Ran) -> String {
    project.write("report.xml", ran.stdout);
    let script = "import xml.etree.ElementTree as t\n\
                  for c in t.parse('report.xml').iter('testcase'):\n \
                  print(c.get('name'), [e.tag for e in c][:1], ''.join(c.itertext()).strip())";
    Ran::of(project.command("python3").args(["-c", script]))
        .exits(0)
        .stdout
}

#[test]
fn a_repair_is_shown_even_when_quiet() {
    let project = Project::with(hand_written(OLD));
    let ran = project.run("--mend --quiet a.ll").exits(0);
    let shown = format!("mended a.ll\n  a.ll:2\n    - {OLD}\n    + {NEW}\n");
    assert_eq!(ran.stdout, shown);
    project.lit("a.ll").exits(0);
}

#[test]
fn check_says_what_can_be_mended_and_prints_the_command() {
    let project = Project::with(hand_written(OLD));
    project
        .run("--mend --check a.ll")
        .exits(1)
        .prints(&format!(
            "    - {OLD}\n    + {NEW}\n1 test: 1 can be mended\n"
        ))
        .says("  update-llc-checks --mend a.ll\n");
    assert_eq!(project.read("a.ll"), hand_written(OLD));
}

#[test]
fn diff_keeps_standard_output_for_a_patch_that_mends() {
    let project = with_leftovers();
    project.write("t/a.ll", hand_written(OLD));
    let ran = project
        .run("--mend --diff t")
        .exits(1)
        .says(&format!("    - {OLD}\n"))
        .says("5 tests: 1 passes, 1 can be mended, 3 left to you\n")
        .says("t/forbidden.ll:2");
    assert!(ran.stdout.starts_with("--- a/t/a.ll\n"), "{}", ran.stdout);
    project.write("mend.patch", ran.stdout);
    project.shell("git apply mend.patch").exits(0);
    project.lit("t/a.ll").exits(0);
}

#[test]
fn the_run_ends_with_what_is_left_and_equal_causes_count_once() {
    let project = with_leftovers();
    let ran = project.run("--mend t").exits(1);
    assert_eq!(ran.stdout, "4 tests: 1 passes, 3 left to you\n");
    let (_using, list) = ran.stderr.split_once("\n\n").unwrap();
    let manual = std::fs::read_to_string(in_repository("docs/mending.md")).unwrap();
    assert_has(&manual, &format!("{}\n{list}```", ran.stdout));
    assert_has(list, "  2 tests: expected instruction opcode\n");
    assert_has(
        list,
        "  t/forbidden.ll:2\n    | nearest output: addiw a0, a0, 1\n",
    );
    project.lit("t").exits(1).prints("Failed: 3");
}

#[test]
fn quiet_keeps_what_is_left_and_verbose_adds_what_llc_said() {
    let project = with_leftovers();
    let quiet = project.run("--mend -q t").exits(1).says("t/syntax2.ll:");
    assert_lacks(&quiet.stderr, "addd");
    project.run("--mend -v t").exits(1).says("%r = addd i32");
}

#[test]
fn a_failure_of_lits_is_named_once_and_not_if_it_passes_now() {
    let project = with_leftovers();
    project.lit("-o results.json t").exits(1);
    project.write("t/syntax1.ll", hand_written(NEW));
    let ran = project.run("--mend --lit-failed results.json --test-root .");
    let ran = ran.exits(1).prints("3 tests: 1 passes, 2 left to you");
    assert_lacks(&ran.stderr, "syntax1");
    assert_eq!(ran.stderr.matches("syntax2").count(), 1, "{}", ran.stderr);
}

#[test]
fn failing_counts_the_tests_that_pass() {
    let project = Project::with(stale_test());
    let fresh = project.update("");
    project.write("b.ll", fresh.replace("a0, 1", "a0, 9"));
    project
        .run("--failing .")
        .exits(0)
        .prints("updated ./b.ll\n2 tests: 1 passes, 1 updated\n");
}

#[test]
fn json_has_verdicts_repairs_and_leftovers() {
    let project = with_leftovers();
    project.write("t/a.ll", hand_written(OLD));
    let checked = project.run("--mend --check --format json t/a.ll").exits(1);
    assert_eq!(checked.json()["files"][0]["passes"], false);

    let report = project.run("--mend --format json t").exits(1).json();
    let [mended, fine, left] = [0, 1, 2].map(|index| &report["files"][index]);
    let repair = &mended["repairs"][0];
    assert_eq!(
        json!([repair["line"], repair["old"], repair["new"], repair["held"]]),
        json!([2, OLD, NEW, null])
    );
    assert_eq!(
        [&mended["passes"], &fine["passes"], &left["passes"]],
        [true, true, false]
    );
    assert_eq!(fine["left"], json!(null));
    assert_eq!(left["left"]["cause"], "forbidden_text");
    assert_eq!(
        [&left["left"]["line"], &left["messages"][0]["line"]],
        [2, 2]
    );
    assert_has(left["left"]["nearest"].as_str().unwrap(), "addiw");
    let totals = json!({
        "updated": 1, "stale": 0, "unchanged": 4, "skipped": 0, "failed": 0, "held": 0,
        "fail_verification": 0, "already_pass": 1, "left": 3, "repaired": 1,
    });
    assert_eq!(report["totals"], totals);
}

#[test]
fn a_plain_update_gives_no_verdict() {
    let ran = Project::with(stale_test()).run("--format json a.ll");
    let file = &ran.exits(0).json()["files"][0];
    assert_eq!(file.get("passes"), Some(&json!(null)));
    assert_eq!(file["repairs"], json!([]));
}

#[test]
fn junit_fails_what_is_left_and_shows_repairs() {
    let project = with_leftovers();
    project.write("t/<a>.ll", hand_written(OLD));
    let cases = junit_cases(&project, project.run("--mend --format junit t").exits(1));
    assert_has(
        &cases,
        "t/<a>.ll ['system-err'] t/<a>.ll:2: warning: repaired",
    );
    assert_has(&cases, &format!("\n- {OLD}\n+ {NEW}\n"));
    assert_has(&cases, "t/fine.ll [] \n");
    assert_has(
        &cases,
        "t/forbidden.ll ['failure'] t/forbidden.ll:2: error:",
    );
}

#[test]
fn github_annotates_what_is_left_and_each_repair() {
    let project = with_leftovers();
    project.write("t/a,b.ll", hand_written(OLD));
    project
        .run("--mend --format github t")
        .exits(1)
        .prints("::warning file=t/a%2Cb.ll,line=2::repaired a hand-written line%0A")
        .prints(&format!("%0A- {OLD}%0A+ {NEW}\n"))
        .prints("::error file=t/forbidden.ll,line=2::")
        .prints("5 tests: 1 passes, 1 mended, 3 left to you\n");
}

#[test]
fn names_cannot_drive_the_terminal() {
    let project = Project::new();
    project.write("t/a\u{1b}[2J.ll", hand_written(OLD));
    project.write("t/b\u{1b}[2J.ll", hand_written("; CHECK-NOT: addiw"));
    let ran = project
        .run("--mend --color always t")
        .exits(1)
        .prints(r"t/a\u{1b}[2J.ll:2")
        .says(r"t/b\u{1b}[2J.ll:2");
    assert_lacks(&(ran.stdout + &ran.stderr), "\u{1b}[2J");
}
