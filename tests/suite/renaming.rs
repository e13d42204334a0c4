//! `--rename-prefix`.

use crate::support::*;

const TWO_TARGETS: &str = "\
; RUN: llc -mtriple=riscv32 < %s | FileCheck %s --check-prefix=RV
; RUN: llc -mtriple=riscv64 < %s | FileCheck %s -check-prefixes 'RV-WIDE'
; The RV line comes first.
; COM: RV: off
; RV: .attribute 4, 16
";

fn generated(header: &str) -> Project {
    let project = Project::with(format!("{header}{}", adder("inc", 1)));
    project.update("");
    project
}

#[test]
fn run_lines_and_checks_change_but_not_prose_or_longer_prefixes() {
    let project = generated(TWO_TARGETS);
    let old = project.read("a.ll");
    let wanted = replace(&old, r"(?m)^; RV(-LABEL|-NEXT)?:", "; NARROW$1:");
    let renamed = project.update("--rename-prefix RV=NARROW");
    assert_eq!(renamed, wanted.replace("=RV\n", "=NARROW\n"));
}

#[test]
fn two_prefixes_can_swap_their_names() {
    let project = generated(TWO_TARGETS);
    let text = project.update("--rename-prefix RV=RV-WIDE --rename-prefix RV-WIDE=RV");
    assert_has(&text, "; RV-NEXT:    addiw");
    assert_has(&text, "; RV-WIDE: .attribute");
}

#[test]
fn a_name_in_use_or_unfit_is_refused() {
    let project = generated(&format!("{TWO_TARGETS}; TODO: more\n"));
    project
        .refuses("--rename-prefix RV=RV-WIDE")
        .says("a.ll:3: error: cannot rename RV to RV-WIDE");
    project
        .refuses("--rename-prefix RV=TODO")
        .says("would read this line as a check of TODO");
    project
        .refuses("--rename-prefix RV=A --rename-prefix RV-WIDE=A")
        .says("another --rename-prefix");
    project
        .refuses("--rename-prefix RV=A-NEXT")
        .says("cannot be a prefix");
    project
        .refuses("--rename-prefix TYPO=A")
        .says("no RUN line has the prefix TYPO");
}

#[test]
fn a_hand_written_test_is_renamed_and_not_regenerated() {
    let test = format!(
        "{RUN}; RUN: opt -S %s | FileCheck %s\r\n; CHECK: inc\n{}",
        adder("inc", 1)
    );
    let project = Project::with(&test);
    project.run("--rename-prefix CHECK=BOTH a.ll").exits(0);
    let wanted = test.replace("FileCheck %s", "FileCheck %s --check-prefix=BOTH");
    assert_eq!(
        project.read("a.ll").replace('\r', ""),
        wanted.replace("CHECK:", "BOTH:").replace('\r', "")
    );
    project.lit("a.ll").exits(0);
}

#[test]
fn a_definition_follows_unless_it_hides_the_option() {
    let header = |value: &str, usage: &str| {
        format!(
            "; DEFINE: %{{p}} = {value}\n{}",
            RUN.replace("%s\n", &format!("%s {usage}\n"))
        )
    };
    let project = generated(&header("--check-prefix=OLD", "%{p}"));
    assert_has(
        &project.update("--rename-prefix OLD=NEW"),
        "= --check-prefix=NEW\n",
    );
    let project = generated(&header("OLD", "--check-prefix=%{p}"));
    project
        .refuses("--rename-prefix OLD=NEW")
        .says("does not spell out");
}

#[test]
fn a_renaming_that_breaks_another_run_line_is_refused() {
    let project = generated(&format!("{TWO_TARGETS}; RUN: grep '^; RV-NEXT' %s\n"));
    project
        .refuses("--rename-prefix RV=NARROW")
        .says("a.ll:7: error: grep failed with exit code 1; the old checks pass");
}

#[test]
fn a_prefix_that_the_same_run_adds_can_be_renamed() {
    let project = Project::with(format!(
        "{RUN}{}{}",
        RUN.replace("64", "32"),
        adder("inc", 1)
    ));
    let text =
        project.update("--fix-prefixes --rename-prefix RV32=NARROW --rename-prefix CHECK=ALL");
    assert_has(&text, "--check-prefixes=ALL,NARROW\n");
    assert_has(&text, "; NARROW-NEXT:    addi a0");
}
