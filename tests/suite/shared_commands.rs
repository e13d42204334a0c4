//! A command that several RUN lines need runs once.

use crate::support::*;

const TARGETS: [&str; 3] = ["riscv32", "riscv64", "x86_64"];

/// A test with `set_up`, and `line` for each target. The command `counted` counts its runs.
fn project(set_up: &str, line: &str) -> Project {
    let mut test = format!("; RUN: {set_up}\n");
    for target in TARGETS {
        test += &format!(
            "; RUN: {} --check-prefix={target}\n",
            line.replace("TARGET", target)
        );
    }
    let project = Project::with(test + &adder("inc", 1));
    let log = project.path("../runs");
    project.script(
        "../bin/counted",
        &format!("echo >> '{}'; exec cat \"$@\"", log.display()),
    );
    project
}

fn assert_each_target_has_its_own_code(project: &Project) {
    project.run("--no-cache --no-verify -j3 a.ll").exits(0);
    let updated = project.read("a.ll");
    for wanted in [
        "riscv32-NEXT:    addi a0",
        "riscv64-NEXT:    addiw a0",
        "x86_64-NEXT:    leal",
    ] {
        assert_has(&updated, wanted);
    }
}

#[test]
fn the_start_of_a_pipeline_runs_once() {
    let project = project("true", "counted < %s | llc -mtriple=TARGET | FileCheck %s");
    assert_each_target_has_its_own_code(&project);
    assert_eq!(project.read("../runs"), "\n");
}

#[test]
fn an_earlier_run_line_runs_once() {
    for line in [
        "llc -mtriple=TARGET < %t.ll | FileCheck %s",
        "llc -mtriple=TARGET %t.ll -o %t.s && FileCheck --input-file %t.s %s",
    ] {
        let project = project("counted < %s > %t.ll", line);
        assert_each_target_has_its_own_code(&project);
        assert_eq!(project.read("../runs"), "\n", "{line}");
    }
}

#[test]
fn a_run_line_that_overwrites_a_file_of_the_set_up_gets_its_own() {
    let line = "llc -mtriple=TARGET < %t.ll -o %t.s && FileCheck < %t.s %s";
    let project = project("counted < %s | tee %t.s > %t.ll", line);
    assert_each_target_has_its_own_code(&project);
}
