//! What is verified is what lit will run, and nothing that llc says is hidden.

use crate::support::*;

fn with_run_line(line: &str) -> Project {
    Project::with(format!("; RUN: {line}\n{}", adder("inc", 1)))
}

#[test]
fn llc_gets_the_file_name_that_lit_gives_it() {
    let run = "; RUN: llc -mtriple=x86_64 %s -o - | FileCheck %s\n; CHECK: .file \"a.ll\"\n";
    let project = Project::with(format!("{run}{}", adder("inc", 1)));
    assert_has(&project.update(""), "CHECK-LABEL: inc:");
    project.run("--check -v a.ll").exits(0).says("# cached");
}

#[test]
fn the_usual_slips_are_named_and_leave_no_file() {
    let project = with_run_line("llc -mtriple=x86_64 %s | FileCheck %s");
    project
        .refuses("")
        .says("a.ll:1: error:")
        .says("add `-o -`");
    assert_eq!(project.names_in(""), ["a.ll", "lit.cfg"]);
    let merged = with_run_line("llc -mtriple=x86_64 %s 2>&1 | FileCheck %s");
    merged.refuses("").says("add `-o -`");
    assert_eq!(merged.names_in(""), ["a.ll", "lit.cfg"]);
    with_run_line("llc -mtriple=x86_64 | FileCheck %s")
        .refuses("")
        .says("add `< %s`");

    let run = "# RUN: llc -mtriple=x86_64 -run-pass=none < %s | FileCheck %s\n";
    project.write(
        "b.mir",
        format!("{run}---\nname: f\nbody: |\n  bb.0:\n    RET64\n...\n"),
    );
    project.run("b.mir").exits(2).says("add `-x mir`");
}

#[test]
fn a_file_that_a_run_line_writes_beside_the_test_is_not_left_there() {
    let project = with_run_line("llc -mtriple=x86_64 %s -o %S/out.s && FileCheck %s < %S/out.s");
    project.run("a.ll").exits(0).prints("1 updated");
    assert_eq!(project.names_in(""), ["a.ll", "lit.cfg"]);
}

#[test]
fn an_ignored_feature_is_one_warning_also_from_the_cache() {
    let line = "llc -mtriple=riscv64 -mattr=+zbbb < %s | FileCheck %s";
    let project = with_run_line(&format!(
        "{line}\n; RUN: {}",
        line.replace("llc", "llc -O1")
    ));
    project
        .refuses("--strict")
        .says("a.ll:1: error: llc says: '+zbbb' is not a recognized");
    project.run("--accept a.ll").exits(0);
    let ran = project.run("--check -v a.ll").exits(0).says("# cached");
    assert_eq!(ran.stderr.matches("warning: llc says").count(), 1);
}

#[test]
fn other_remarks_are_notes_unless_the_run_line_redirects_them() {
    let line = "llc -mtriple=x86_64 -pass-remarks-analysis=asm-printer < %s";
    let project = with_run_line(&format!("{line} | FileCheck %s"));
    project
        .run("--strict a.ll")
        .exits(0)
        .says("note: llc also printed")
        .says("instructions in");
    let project = with_run_line(&format!("{line} 2>/dev/null | FileCheck %s"));
    assert_lacks(&project.run("--strict a.ll").exits(0).stderr, "llc also");
}

#[test]
fn an_update_that_changes_what_llc_reads_is_refused() {
    // With the new checks in the file, sed hands llc a line that is no IR.
    let project = with_run_line("sed 's/^. CHECK-LABEL//' %s | llc -mtriple=x86_64 | FileCheck %s");
    project
        .refuses("")
        .says("the update would change what llc reads");
}

#[test]
fn a_hand_written_test_that_passes_is_not_broken() {
    let run = "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n";
    let project = Project::with(format!("{run}; CHECK: leal 1(\n{}", adder("inc", 1)));
    project
        .refuses("")
        .says("the old checks pass")
        .says("--convert");
}

#[test]
fn a_line_of_another_tool_is_judged_if_it_shares_our_checks_and_named_if_not() {
    let lines = "llc -mtriple=x86_64 < %s | FileCheck %s\n; RUN: opt -S < %s | FileCheck %s";
    let project = with_run_line(lines);
    project
        .run("a.ll")
        .exits(1)
        .says("FileCheck rejects the new checks for the RUN line at line 3");
    let project = with_run_line(&format!("{lines} --check-prefix=IR\n; IR: absent"));
    project
        .run("a.ll")
        .exits(0)
        .says("a.ll:2: note: the RUN line at line 2 got no checks");
}

#[test]
fn the_users_filecheck_options_change_nothing() {
    let project = Project::with(stale_test());
    project
        .shell("FILECHECK_OPTS=--match-full-lines update-llc-checks a.ll")
        .exits(0);
}

#[test]
fn readfile_is_read_anew_on_each_run() {
    let project = with_run_line("llc -mtriple=%{readfile:%S/triple} < %s | FileCheck %s");
    project.refuses("").says("cannot read %S/triple");
    project.write("triple", "riscv64");
    project.run("a.ll").exits(0);
    assert_has(
        &project.read("a.ll"),
        "CHECK:       # %bb.0:\n; CHECK-NEXT:    addiw a0, a0, 1",
    );
    project.write("triple", "riscv32");
    project.run("--check a.ll").exits(1);
}

/// A generated test with a line for riscv32 under `%if`, between two for riscv64.
fn with_gated_line() -> Project {
    let lines = [
        "llc -mtriple=riscv64 < %s | FileCheck %s --check-prefixes=ALL,A",
        "%if never %{ llc -mtriple=riscv32 < %s | FileCheck %s --check-prefixes=ALL,B %}",
        "llc -mtriple=x86_64 < %s | FileCheck %s --check-prefix=C",
    ];
    let script: String = lines
        .iter()
        .map(|line| format!("; RUN: {line}\n"))
        .collect();
    let same_everywhere = "\ndefine void @none() {\n  ret void\n}\n";
    let project = Project::with(format!(
        "{NOTE}{script}{}{same_everywhere}",
        adder("inc", 1)
    ));
    assert_has(&project.update(""), "; B-NEXT:    addi a0, a0, 1");
    project
}

#[test]
fn a_hidden_line_that_cannot_run_keeps_its_blocks() {
    let project = with_gated_line();
    project.edit("a.ll", "-mtriple=riscv32", "-mtriple=riscv32 -unheard-of");
    let fresh = project.read("a.ll");
    project.edit("a.ll", "addiw", "subw");
    project
        .run("a.ll")
        .exits(0)
        .says("a.ll:3: warning: `%if never` hides this RUN line");
    assert_eq!(project.read("a.ll"), fresh);

    project.write("a.ll", fresh + "\ndefine void @new() {\n  ret void\n}\n");
    let text = project.update("");
    assert_has(&text, "; A-LABEL: new:");
    assert_lacks(&text, "; ALL-LABEL: new:");
}

#[test]
fn a_block_that_a_hidden_line_shares_is_not_changed_without_it() {
    let project = with_gated_line();
    project.edit("a.ll", "-mtriple=riscv32", "-mtriple=riscv32 -unheard-of");
    project.edit(
        "a.ll",
        "  ret void",
        "  store volatile i8 0, ptr null\n  ret void",
    );
    project
        .refuses("")
        .says("would change a block that the RUN line at line 3 reads");
}

#[test]
fn mkdir_rm_and_cat_need_no_program() {
    let project = with_run_line(
        "rm -rf %t && mkdir -p %t/a && cat %s > %t/a/in.ll\n\
         ; RUN: llc -mtriple=x86_64 < %t/a/in.ll | FileCheck %s",
    );
    for name in ["rm", "mkdir", "cat"] {
        project.script(&format!("../tools/{name}"), "exit 1");
    }
    project
        .shell("PATH=$PWD/../tools:$PATH update-llc-checks a.ll")
        .exits(0);
    project.lit("a.ll").exits(0);
}
