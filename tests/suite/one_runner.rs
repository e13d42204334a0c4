//! Every mode runs commands in the same way, and comes to the same kind of conclusion.

use crate::support::*;

/// How often llc runs for a failing test with this RUN line for each of two targets.
fn llc_runs(set_up: &str, line: &str, flags: &str) -> usize {
    let mut test = format!("{NOTE}{set_up}");
    for target in ["riscv32", "riscv64"] {
        test += &format!("; RUN: {}\n", line.replace("TARGET", target));
    }
    if !set_up.is_empty() {
        test += ";--- part.ll";
    }
    let project = Project::with(test + &adder("inc", 1).replace("add", "xor"));
    project.run("a.ll").exits(0);
    // The two targets now differ, so that the test needs new prefixes too.
    project.edit("a.ll", "xor i32", "add i32");
    let log = project.path("../runs");
    project.fake_llc(&format!(
        "echo >> '{}'; exec \"$REAL\" \"$@\"",
        log.display()
    ));
    project.run(&format!("--no-cache {flags} a.ll")).exits(0);
    let runs = project.read("../runs").len();
    project.lit("a.ll").exits(0);
    runs
}

#[test]
fn without_a_cache_each_distinct_llc_command_runs_once_in_every_mode() {
    let split = "; RUN: split-file %s %t\n";
    for (set_up, line) in [
        ("", "llc -mtriple=TARGET < %s | FileCheck %s"),
        ("", "llc -mtriple=TARGET %s -o - | FileCheck %s"),
        (
            "",
            "sed s/%%x/%%y/g %s | llc -mtriple=TARGET | FileCheck %s",
        ),
        ("", "llc -mtriple=TARGET %s -o %t.s && FileCheck < %t.s %s"),
        (
            split,
            "llc -mtriple=TARGET < %t/part.ll | FileCheck %t/part.ll",
        ),
    ] {
        for flags in [
            "--mend",
            "--fix-prefixes",
            "--failing --fix-prefixes",
            "--convert",
            "--merge-prefixes --fix-prefixes",
            "--fix-prefixes --rename-prefix RV32=NARROW",
        ] {
            assert_eq!(llc_runs(set_up, line, flags), 2, "{flags}: {line}");
        }
    }
}

#[test]
fn failing_reports_a_test_that_still_fails_on_another_run_line() {
    let other = "; RUN: opt -S < %s | FileCheck %s --check-prefix=IR\n; IR: mul\n";
    let project = Project::with(format!("{NOTE}{RUN}{other}{}", adder("inc", 1)));
    let ran = project.run("--failing --format junit a.ll").exits(1);
    ran.prints("failures=\"1\"");
    assert_has(&project.read("a.ll"), "CHECK-LABEL: inc:");
}

#[test]
fn an_update_that_breaks_a_run_line_which_it_does_not_manage_is_refused() {
    let other = "; RUN: not grep 'add[i]w' %s\n";
    let loose = "; CHECK-LABEL: inc:\n; CHECK:       # %bb.0:\n  %r";
    let project = Project::with(format!("{NOTE}{RUN}{other}{}", adder("inc", 1)));
    project.edit("a.ll", "  %r", loose);
    project.lit("a.ll").exits(0);
    project.refuses("").says("the old checks pass");
}

#[test]
fn a_tool_that_takes_a_file_and_prints_its_code_counts_as_llc() {
    for (program, flags) in [("cat", "--tool cat"), ("llc", "--llc-binary cat")] {
        let run = format!("; RUN: {program} %S/code.s | FileCheck %s\n");
        let project = Project::with(run + &adder("inc", 1));
        project
            .shell("llc -mtriple=riscv32 < a.ll > code.s")
            .exits(0);
        let ran = project.run(&format!("{flags} --default-march riscv32 a.ll"));
        ran.exits(0);
        assert_has(&project.read("a.ll"), "CHECK-NEXT:    addi a0, a0, 1");
    }
}

#[test]
fn an_llc_without_dash_o_is_refused_and_leaves_no_file_beside_the_test() {
    let run = "; RUN: llc -mtriple=riscv32 %s | FileCheck %s\n";
    let project = Project::with(format!("{run}{}", adder("inc", 1)));
    project.refuses("").says("add `-o -`");
    assert_eq!(project.names_in(""), ["a.ll", "lit.cfg"]);
}
