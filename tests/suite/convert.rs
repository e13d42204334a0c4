//! `--convert`.

use crate::support::*;

#[test]
fn body_checks_go_and_the_others_move_to_where_they_match() {
    let project = Project::with(testdata("hand-written.ll"));
    project.lit("a.ll").exits(0);
    let ran = project.run("--convert a.ll").exits(0);
    ran.says("do not cover 1 dropped check")
        .says("; GCN-NOT: v_mul_f32");
    let text = project.update("--strict");
    let by_hand = replace(
        &text,
        r"(?m)^; GCN-LABEL: \w+:\n; GCN: {7}.*\n(; GCN-NEXT:    .*\n)+",
        "; (block)\n",
    );
    assert_eq!(
        by_hand.split_once('\n').unwrap().1,
        testdata("hand-written.converted.txt")
    );
}

#[test]
fn a_kept_check_gets_the_value_of_a_variable_whose_definition_is_dropped() {
    let run = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n@g = global i32 77\n";
    let checks =
        "; CHECK: lui a0, %hi([[NAME:[a-z]+]])\n; CHECK: {{^}}[[NAME]]:\n; CHECK-NEXT: .word 77\n";
    let text = Project::with(format!(
        "{run}{checks}define ptr @f() {{\n  ret ptr @g\n}}\n"
    ))
    .update("--strict --convert");
    assert!(
        text.ends_with("}\n; CHECK: {{^}}g:\n; CHECK-NEXT: .word 77\n"),
        "{text}"
    );
}

#[test]
fn conflicting_prefixes_are_fixed_on_the_way() {
    let text = Project::with(format!(
        "{RUN}{}; CHECK: addi\n{}",
        RUN.replace("64", "32"),
        adder("inc", 1)
    ))
    .update("--strict --convert");
    assert_has(&text, "; RV32-NEXT:    addi a0, a0, 1\n");
    assert_lacks(&text, "; CHECK: addi");
}

#[test]
fn mir_is_converted_too() {
    let project = Project::new();
    let bare = replace(
        &testdata("generated/generic.mir"),
        r"(?m)^( *; CHECK|# NOTE).*\n",
        "",
    );
    project.write(
        "a.mir",
        bare.replacen(
            "---\n",
            "# CHECK-LABEL: name: one_block\n# CHECK: G_ADD\n---\n",
            1,
        ),
    );
    project.run("--strict --convert --version 5 a.mir").exits(0);
    assert_eq!(project.read("a.mir"), testdata("generated/generic.mir"));
}

#[test]
fn a_result_that_would_fail_is_not_written() {
    let project = Project::with(format!(
        "{}; CHECK: addiw\n{}",
        RUN.replace("%s\n", "%s --implicit-check-not=.size\n"),
        adder("inc", 1)
    ));
    project
        .refuses("--convert")
        .says("the file is left as it was");
}

#[test]
fn a_line_that_llvms_script_skips_stays_ours_beside_the_checks_that_it_keeps() {
    let run = "; RUN: llc -mtriple=riscv64 %s -o %t\n; RUN: FileCheck %s < %t\n";
    let checks = "; CHECK: inc\n; CHECK-LABEL: .type inc,@function\n; CHECK: addiw\n";
    let project = Project::with(format!("{run}{checks}{}", adder("inc", 1)));
    assert_has(
        &project.update("--convert"),
        "< %t\n; CHECK-LABEL: .type inc,@function\n\ndefine",
    );
    project.edit("a.ll", "%x, 1", "%x, 2");
    assert_has(&project.update("--strict"), "addiw a0, a0, 2");
}

#[test]
fn a_check_on_a_line_that_a_filter_leaves_out_is_listed() {
    let project = Project::with(format!(
        "{RUN}; CHECK: addiw\n; CHECK: ret\n{}",
        adder("inc", 1)
    ));
    let ran = project
        .run("--convert --filter=addiw a.ll")
        .exits(0)
        .says("do not cover 1 dropped check");
    ran.says("line 3: ; CHECK: ret (a filter leaves its line out)");
}
