//! What a batch says, and what it leaves to `-v`.

use crate::support::*;

#[test]
fn old_warnings_about_unchanged_tests_are_one_line_in_a_batch() {
    let project = Project::with(stale_test() + "; OTHER-NEXT: ret\n");
    let warning = "no RUN line uses the checks of OTHER";
    project.write("b.ll", project.read("a.ll"));
    project.run("a.ll b.ll").exits(0).says(warning);

    let batch = project
        .run("a.ll b.ll")
        .exits(0)
        .says("2 warnings about 2 unchanged tests not shown");
    assert_lacks(&batch.stderr, warning);
    project.run("a.ll").says(warning);
    project.run("-v a.ll b.ll").says(warning);
    project.run("--strict a.ll b.ll").exits(2).says(warning);
    project.run("--format json a.ll b.ll").prints(warning);
}

#[test]
fn an_ignored_feature_shows_in_a_batch_of_unchanged_tests() {
    let project = Project::with(stale_test().replace("riscv64", "riscv64 -mattr=+gone"));
    project.write("b.ll", project.read("a.ll"));
    project.run("--accept a.ll b.ll").exits(0);
    project
        .run("a.ll b.ll")
        .prints("2 unchanged")
        .says("'+gone' is not a recognized feature");
}

#[test]
fn the_command_for_many_stale_tests_repeats_the_selection() {
    let project = Project::new();
    for number in 0..6 {
        project.write(&format!("tests/{number}.ll"), stale_test());
    }
    project
        .run("--check tests")
        .exits(1)
        .says("  update-llc-checks tests\n");
    project
        .run("--check --shard 1/1 tests")
        .says("tests/4.ll tests/5.ll\n");
    project.run("tests/0.ll").exits(0);
    project.run("--check tests").says("tests/4.ll tests/5.ll\n");
}

#[test]
fn the_help_opens_with_the_common_tasks() {
    let help = Project::new().run("--help").exits(0).stdout;
    let (opening, _) = help.split_once("Usage:").unwrap();
    assert_eq!(opening.matches("\n  update-llc-checks ").count(), 6);
}

#[test]
fn the_hand_written_line_in_a_block_is_the_one_that_is_named() {
    let run = "; RUN: llc -mtriple=riscv64 %s -o %t\n; RUN: FileCheck %s < %t\n";
    let project = Project::with(format!("{run}{}{}", adder("inc", 1), adder("dec", -1)));
    project.update("");
    project.edit("a.ll", "a0, a0, 1\n", "a0, a0, 1\n; CHECK-NOT: mul\n");
    project.refuses("").says("a.ll:9: error: every RUN line");
}
