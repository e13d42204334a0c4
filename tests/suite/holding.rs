//! A change that says something else about the code waits for the user.

use crate::support::*;

/// A hand-written test whose functions each add 1, and are checked with these lines.
fn by_hand(checks: &[(&str, &str)]) -> String {
    let mut text = RUN.to_owned();
    for (name, check) in checks {
        text += &format!("\n; {name} adds one.\n; CHECK-LABEL: {name}:\n; CHECK: {check}");
        text += &adder(name, 1);
    }
    text
}

const OTHER_CONSTANT: &str = "addiw a0, a0, 9";
const OTHER_REGISTER: &str = "addiw a3, a0, 1";

/// Runs the tool on a pseudo-terminal, and types these answers.
pub fn answer(project: &Project, answers: &str, flags: &str) -> Ran {
    let on_terminal = "import os, pty, sys; \
                       sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    project.shell(&format!(
        "printf '%s\\n' {answers} q | python3 -c '{on_terminal}' \
         update-llc-checks --color never --interactive {flags}"
    ))
}

#[test]
fn a_held_change_is_shown_with_its_evidence_and_written_by_the_command_at_the_end() {
    let text = by_hand(&[("inc", OTHER_CONSTANT)]);
    let project = Project::with(&text);
    let ran = project.run("--mend a.ll").exits(1);
    assert_eq!(project.read("a.ll"), text);
    for wanted in [
        "held a.ll\na.ll:5: in inc\n  held: ",
        "; inc adds one.",
        "  ; CHECK-LABEL: inc:\n    - ; CHECK: addiw a0, a0, 9\n    + ; CHECK: addiw a0, a0, 1",
        "> addiw a0, a0, 1",
        "1 test: 1 held",
    ] {
        assert_has(&ran.stdout, wanted);
    }
    let command = ran.stderr.lines().last().unwrap();
    assert_eq!(command, "  update-llc-checks --mend --accept a.ll");
    project.shell(command).exits(0);
    project.lit("a.ll").exits(0);
}

#[test]
fn every_format_shows_a_held_change_and_no_patch_has_it() {
    let project = Project::with(by_hand(&[("inc", OTHER_CONSTANT)]));
    for format in ["json", "junit", "github", "markdown"] {
        let ran = project.run(&format!("--mend --format {format} a.ll"));
        ran.exits(1).prints("held").prints("addiw a0, a0, 1");
    }
    assert_eq!(project.run("--mend --diff a.ll").exits(1).stdout, "");
    let report = project.run("--mend --format json a.ll").json();
    let file = &report["files"][0];
    assert_eq!(file["left"]["cause"], "held");
    assert_eq!(file["repairs"][0]["function"], "inc");
    assert_eq!(report["totals"]["held"], 1);
    assert_eq!(report["totals"]["repaired"], 0);
}

#[test]
fn new_blocks_for_an_ignored_feature_are_held_in_every_mode() {
    let attributes = "attributes #0 = { \"target-features\"=\"+m,+gone\" }\n";
    let text = stale_test().replace(") {", ") #0 {") + attributes;
    let project = Project::with(&text);
    for flags in ["", "--failing", "--mend", "--convert", "--no-verify"] {
        let ran = project.run(&format!("{flags} a.ll")).exits(1);
        ran.prints("a.ll:8\n  held: llc says: '+gone' is not a recognized");
        assert_eq!(project.read("a.ll"), text, "{flags}");
    }
    project.run("--accept a.ll").exits(0);
    project.run("--rename-prefix CHECK=WIDE a.ll").exits(0);
}

#[test]
fn a_run_line_whose_blocks_stay_does_not_hold_the_others() {
    let other = "; RUN: llc -mtriple=x86_64 -mattr=+gone < %s | FileCheck %s --check-prefix=X\n";
    let project = Project::with(format!("{RUN}{other}{}", adder("inc", 1)));
    project.run("--accept a.ll").exits(0);
    project.edit("a.ll", "addiw a0, a0, 1", "addiw a0, a0, 2");
    project.run("a.ll").exits(0).says("'+gone'");
}

#[test]
fn hooks_and_the_merge_driver_never_accept() {
    let project = Project::with(stale_test());
    project.init_git();
    for flags in [
        "--install-hook --mend",
        "--install-merge-driver",
        "--merge-driver b o t p",
    ] {
        let ran = project.run(&format!("{flags} --accept")).exits(2);
        ran.says("only a person accepts");
    }
}

#[test]
fn functions_that_are_not_named_keep_their_checks_and_take_the_blame() {
    let checks = ["f", "g", "h"].map(|name| (name, OTHER_REGISTER));
    let project = Project::with(by_hand(&checks));
    let ran = project
        .run("--mend --function f --function h a.ll")
        .exits(1);
    assert_lacks(&ran.stderr, "new checks");
    ran.says("a.ll:13: error: the test still fails, since `g` keeps its old checks");
    assert_eq!(project.read("a.ll").matches(OTHER_REGISTER).count(), 1);
    project.run("--mend --function f a.ll").exits(1);
    project.run("--mend --function g a.ll").exits(0);
}

#[test]
fn a_function_that_no_test_has_is_an_error_and_the_other_tests_are_one_note() {
    let project = Project::with(stale_test());
    for name in ["b.ll", "c.ll"] {
        project.write(name, stale_test().replace("@inc", "@other"));
    }
    for flags in ["", "--mend"] {
        project
            .run(&format!("{flags} --function icn ."))
            .exits(2)
            .says("no test has a function `icn`");
    }
    let ran = project.run("--function inc .").exits(0);
    assert_eq!(ran.stderr.matches("`inc`").count(), 1);
    ran.prints("1 updated, 2 skipped");
}

#[test]
fn a_repair_has_its_line_in_the_saved_text() {
    let project = Project::with(stale_test());
    project.run("a.ll").exits(0);
    project.edit("a.ll", "; CHECK-NEXT:    addiw a0, a0, 1\n", "");
    project.write(
        "a.ll",
        project.read("a.ll") + "; CHECK: .size inc, .Lfunc_end7-inc\n",
    );
    let report = project
        .run("--mend --accept --format json a.ll")
        .exits(0)
        .json();
    let line = &report["files"][0]["repairs"][0]["line"];
    assert_eq!(*line, project.read("a.ll").lines().count());
}

#[test]
fn without_a_terminal_it_asks_nothing() {
    let project = Project::with(by_hand(&[("inc", OTHER_CONSTANT)]));
    project
        .refuses("--mend --interactive")
        .says("needs a terminal");
}

#[test]
fn each_answer_counts_at_once_and_stopping_loses_none() {
    let checks = ["f", "g", "h"].map(|name| (name, OTHER_CONSTANT));
    let project = Project::with(by_hand(&checks));
    let ran = answer(&project, "'?' n y", "--mend a.ll").exits(1);
    ran.prints("in g").prints("a - accept it, and the rest");
    let expected = [checks[0], ("g", "addiw a0, a0, 1"), checks[2]];
    assert_eq!(project.read("a.ll"), by_hand(&expected));
}

#[test]
fn the_rest_of_a_kind_is_accepted_across_tests_and_no_other_kind() {
    let project = Project::with(by_hand(&[("f", OTHER_CONSTANT)]));
    project.write("b.ll", by_hand(&[("g", OTHER_CONSTANT)]));
    let other_kind = by_hand(&[("h", "addiw a0, a0, 1\n; CHECK-NEXT: nop\n; CHECK-NEXT: ret")]);
    project.write("c.ll", &other_kind);
    let ran = answer(&project, "a n", "--mend a.ll b.ll c.ll").exits(1);
    assert_eq!(ran.stdout.matches("Accept this change").count(), 2);
    project.lit("a.ll b.ll").exits(0);
    assert_eq!(project.read("c.ll"), other_kind);
}

#[test]
fn the_editor_opens_at_the_line_and_the_test_is_judged_again() {
    let project = Project::with(by_hand(&[("inc", OTHER_CONSTANT)]));
    project.script("../bin/vi", r#"sed -i "${1#+}s/, 9/, {{[0-9]}}/" "$2""#);
    answer(&project, "e", "--mend a.ll").exits(0);
    assert_eq!(
        project.read("a.ll"),
        by_hand(&[("inc", "addiw a0, a0, {{[0-9]}}")])
    );
}

#[test]
fn a_regenerated_function_that_got_worse_is_asked_about() {
    let project = Project::with(stale_test() + &adder("other", 2));
    project.run("a.ll").exits(0);
    project.edit("a.ll", "%x, 1", "%x, 70000");
    project.edit("a.ll", "%x, 2", "%x, 3");
    let ran = answer(&project, "n", "a.ll").exits(1);
    assert_eq!(ran.stdout.matches("Accept this change").count(), 1);
    ran.prints("instructions 2 -> 4").prints("+   lui a1");
    assert_has(&project.read("a.ll"), "addiw a0, a0, 1\n");
    assert_has(&project.read("a.ll"), "addiw a0, a0, 3\n");
}

#[test]
fn not_even_accept_fits_a_hand_written_check_to_an_ignored_feature() {
    let text = by_hand(&[("inc", OTHER_CONSTANT)]).replace("llc", "llc -mattr=+gone");
    let project = Project::with(&text);
    project.run("--mend --accept a.ll").exits(1).says("'+gone'");
    assert_eq!(project.read("a.ll"), text);
}

#[test]
fn an_ignored_feature_is_held_although_the_run_line_discards_the_message() {
    let project = Project::with(stale_test().replace("< %s", "-mattr=+gone < %s 2>/dev/null"));
    project
        .run("a.ll")
        .exits(1)
        .says("'+gone' is not a recognized feature");
}
