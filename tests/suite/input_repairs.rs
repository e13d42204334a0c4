//! `--mend` proposes an edit of what llc rejects or ignores, and says enough about what is left.

use crate::holding::answer;
use crate::support::*;

/// A test that passed until `old` took the place of `new`, and the text that it had.
fn broken(test: &str, new: &str, old: &str) -> (Project, String) {
    let project = Project::with(test);
    let right = project.update("");
    project.edit("a.ll", new, old);
    (project, right)
}

#[test]
fn a_name_that_llc_spells_otherwise_is_held_and_then_renamed() {
    let ctpop = adder("f", 1).replace("add i32 %x, 1", "call i32 @llvm.ctpop.i32(i32 %x)");
    let with_flags = |flags: &str| RUN.replace("llc", &format!("llc {flags}")) + &ctpop;
    let in_attribute =
        format!("{RUN}{ctpop}attributes #0 = {{ \"target-features\"=\"+m,+zbb\" }}\n");
    for (test, new, old) in [
        (with_flags("-mattr=+zbb"), "+zbb", "+experimental-zbb"),
        (
            with_flags("-mcpu=sifive-p450"),
            "sifive-p450",
            "SiFive_P450",
        ),
        (
            with_flags("-stop-after=finalize-isel"),
            "finalize-isel",
            "finalizeisel",
        ),
        (in_attribute.replace(") {", ") #0 {"), "+zbb", "+Zbb"),
    ] {
        let (project, right) = broken(&test, new, old);
        project
            .run("--mend a.ll")
            .exits(1)
            .says("1 then passes as it is");
        assert_has(&project.read("a.ll"), old);
        project.run("--mend --accept a.ll").exits(0);
        assert_eq!(project.read("a.ll"), right);
    }
}

#[test]
fn equal_edits_are_one_entry_and_one_question() {
    let (project, right) = broken(&stale_test(), "llc -m", "llc -gone=1 -m");
    project.write("b.ll", project.read("a.ll").replace("-gone", "--gone"));
    project.write("c.ll", project.read("a.ll").replace("a0, 1", "a0, 2"));
    let ran = project.run("--mend a.ll b.ll c.ll").exits(1);
    assert_eq!(ran.stdout.matches("held: drop").count(), 1);
    ran.says("drop `-gone` from 3 tests; 2 then pass as they are");
    for (letter, code) in [("n", 1), ("y", 0)] {
        let ran = answer(&project, letter, "--mend a.ll b.ll c.ll").exits(code);
        assert_eq!(ran.stdout.matches("Accept this change").count(), 1);
    }
    assert_eq!(project.read("c.ll"), right);
}

#[test]
fn a_test_gets_all_the_edits_that_it_needs_in_one_proposal() {
    let mut test = String::new();
    for name in "zba zbb zbc zbs zbkb zbkc zbkx zknd zkne zknh zksed zksh".split(' ') {
        test += &format!(
            "; RUN: llc -mtriple=riscv64 -mattr=+experimental-{name} < %s | \
             FileCheck %s --check-prefix=HAS-{name}\n; HAS-{name}: _{name}1p0\n"
        );
    }
    let project = Project::with(test.clone() + &adder("inc", 1));
    project
        .run("--mend a.ll")
        .exits(1)
        .says("to `zba` and make 11 more edits in 1 test; 1 then passes as it is");
    project.run("--mend --accept a.ll").exits(0);
    assert_has(&project.read("a.ll"), &test.replace("experimental-", ""));
}

#[test]
fn an_unknown_feature_is_dropped_only_if_the_checks_then_pass() {
    let run = "; RUN: llc -mtriple=riscv64 -mattr=+gone < %s 2>&1 | FileCheck %s --implicit-check-not=target\n";
    let project = Project::with(format!("{run}; CHECK: ret\n{}", adder("inc", 1)));
    project
        .run("--mend a.ll")
        .exits(1)
        .says("drop the feature `gone`");
    project.edit("a.ll", "CHECK: ret", "CHECK: cpop");
    let report = project
        .run("--mend --accept --format json a.ll")
        .exits(1)
        .json();
    assert_eq!(report["files"][0]["left"]["cause"], "ignored_request");
}

#[test]
fn a_hand_written_check_is_not_fitted_to_the_code_without_its_option() {
    let run = RUN.replace("llc", "llc -gone");
    let test = format!("{run}; CHECK: addiw a1, a0, 1\n{}", adder("inc", 1));
    let project = Project::with(&test);
    project
        .run("--mend --accept a.ll")
        .exits(1)
        .says("a.ll:2: a check does not match (after you drop `-gone`)");
    assert_eq!(project.read("a.ll"), test);
}

#[test]
fn an_option_is_dropped_only_from_the_tool_that_rejects_it() {
    let runs = "; RUN: opt -S -asm-verbose=0 %s | llc -mtriple=riscv64 -S -asm-verbose=0 \
                --match-full-lines | FileCheck %s --match-full-lines\n; CHECK: ret\n";
    let project = Project::with(runs.to_owned() + &adder("inc", 1));
    project
        .run("--mend a.ll")
        .exits(1)
        .prints("opt does not know it");
    project.run("--mend --accept a.ll").exits(0);
    assert_has(
        &project.read("a.ll"),
        "opt -S %s | llc -mtriple=riscv64 -asm-verbose=0 | FileCheck %s --match-full-lines\n",
    );
}

#[test]
fn a_complaint_that_filecheck_reads_gets_an_edit_only_if_the_test_then_passes() {
    let test = |command: &str, check: &str| {
        let run = format!("; RUN: {command} -mtriple=riscv64 < %s 2>&1 | FileCheck %s");
        Project::with(format!("{run}\n; {check}\n{}", adder("inc", 1)))
    };
    test("llc -mattr=+z-bb", "CHECK-NOT: not a recognized")
        .run("--mend a.ll")
        .exits(1)
        .says("rename `z-bb` to `zbb`");
    test("not llc -gone -O9", "CHECK: invalid optimization level")
        .run("--mend a.ll")
        .exits(1)
        .says("drop `-gone`");
    let about_it = test(
        "not llc -gone",
        "CHECK: Unknown command line option '-gone'",
    );
    about_it.run("--mend --accept a.ll").exits(0);
    assert_has(&about_it.read("a.ll"), "not llc -gone");
}

#[test]
fn an_edit_that_makes_two_run_lines_equal_says_so() {
    let other = RUN.replace("llc", "llc -gone");
    let project = Project::with(format!("{RUN}{other}; CHECK: ret\n{}", adder("inc", 1)));
    let ran = project.run("--mend a.ll").exits(1);
    ran.says("a.ll:2: warning: this RUN line then runs the same command as that at line 1");
}

#[test]
fn empty_mir_keys_go_and_one_with_a_value_stays() {
    let mir = |keys: &str| {
        format!(
            "# RUN: llc -mtriple=x86_64 -run-pass=none %s -o - | FileCheck %s\n# CHECK: RET64\n\
             ---\nname: f\nframeInfo:\n  maxAlignment: 1\n{keys}body: |\n  bb.0:\n    RET64\n...\n"
        )
    };
    let project = Project::new();
    project.write("a.mir", mir("  gone: ''\n  alsoGone: []\n"));
    project.write("b.mir", mir("  gone: '%bb.0'\n"));
    let second = mir("  gone: ''\n").replace("name: f", "name: g");
    let second = &second[second.find("---").unwrap()..];
    project.write("c.mir", mir("  gone: ''\n") + second);
    let ran = project.run("--mend c.mir").exits(1);
    ran.prints("-   gone: ''\n      ... and the same in 1 more line\n");
    project.run("--mend --accept a.mir b.mir").exits(1);
    assert_eq!(project.read("a.mir"), mir(""));
    assert_eq!(project.read("b.mir"), mir("  gone: '%bb.0'\n"));
}

#[test]
fn errors_give_the_verifiers_reason_and_are_grouped_whatever_their_paths() {
    let project = Project::new();
    let invalid = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n";
    for name in ["a", "b"] {
        project.write(
            &format!("t/{name}.ll"),
            format!("; RUN: llc %s -o -\n{invalid}"),
        );
        project.write(
            &format!("t/no-{name}.ll"),
            format!("; RUN: llc %S/{name}.bc -o -\n"),
        );
    }
    let ran = project.run("--mend t").exits(1);
    assert_eq!(ran.stderr.matches("2 tests: ").count(), 2, "{}", ran.stderr);
    ran.says("2 tests: Instruction does not dominate all uses!");
}

#[test]
fn a_failure_that_is_not_a_checks_is_named_for_what_it_is() {
    let checked = format!("; CHECK: ret\n{}", adder("inc", 1));
    let invalid = checked.replace("%x, 1", "%r, 1");
    for (from, to, rest, gist) in [
        (
            "Check %s",
            "Check %s --implicit-check-not=ret",
            &adder("inc", 1),
            "A -NOT check matches",
        ),
        ("llc", "llc", &adder("inc", 1), "the test has no checks yet"),
        (
            "Check %s",
            "Check %s -gone",
            &checked,
            "FileCheck says: Unknown",
        ),
        (
            "Check %s",
            "Check %s extra",
            &checked,
            "FileCheck says: Too many",
        ),
        (
            "llc",
            "llc -passes=machine-cp",
            &checked,
            "-passes is for .mir file only",
        ),
        ("llc", "opt %s | llc", &invalid, "Only PHI nodes may"),
    ] {
        let project = Project::with(RUN.replace(from, to) + rest);
        project.run("--mend a.ll").exits(1).says(gist);
    }
}

#[test]
fn a_check_behind_two_semicolons_counts_as_one() {
    let project = Project::with(format!(
        "{RUN};; CHECK: addiw a1, a0, 1\n{}",
        adder("inc", 1)
    ));
    project.run("--mend a.ll").exits(0);
    assert_has(&project.read("a.ll"), ";; CHECK: addiw a0, a0, 1\n");
}

#[test]
fn a_failing_check_comes_with_its_functions_new_code() {
    let checks = "; CHECK-LABEL: inc:\n; CHECK: fence rw, rw";
    let project = Project::with(format!("{RUN}{checks}{}{}", adder("inc", 1), adder("g", 2)));
    let ran = project.run("--mend -v a.ll").exits(1);
    ran.says("; CHECK: fence rw, rw").says("addiw a0, a0, 1");
    let left = &project.run("--mend --format json a.ll").json()["files"][0]["left"];
    assert_eq!(left["check"], "; CHECK: fence rw, rw");
    assert_has(&left["code"].to_string(), "a0, a0, 1");
    assert_lacks(&left["code"].to_string(), "a0, a0, 2");
}
