//! `--convert`.

use crate::support::*;

#[test]
fn body_checks_go_and_the_others_move_to_where_they_match() {
    let project = Project::with(testdata("hand-written.ll"));
    project.lit("a.ll").exits(0);
    let ran = project.run("--convert a.ll").exits(0);
    ran.says("drops 1 check that no block repeats")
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
fn a_check_on_a_line_that_a_filter_leaves_out_stays() {
    let test = format!("{RUN}; CHECK: addiw\n; CHECK: ret\n{}", adder("inc", 1));
    let text = Project::with(test).update("--convert --filter=addiw");
    assert!(text.ends_with("}\n; CHECK: ret\n"), "{text}");
}

fn x86_test(check: &str, function: &str) -> Project {
    let run = "; RUN: llc -mtriple=i686 -mattr=+sse2 < %s | FileCheck %s\n";
    Project::with(format!("{run}; CHECK-LABEL: f:\n{check}\n{function}"))
}

#[test]
fn a_checked_stack_offset_stays_checked() {
    let function = "define i32 @f(i32 %a, i32 %b) {\n  ret i32 %b\n}\n";
    let text = x86_test("; CHECK: movl 8(%esp), %eax", function).update("--convert");
    assert_has(&text, "--no_x86_scrub_sp");
    assert_has(&text, "; CHECK-NEXT:    movl 8(%esp), %eax\n");
    let text = x86_test("; CHECK: movl {{[0-9]+}}(%esp)", function).update("--convert");
    assert_lacks(&text, "--no_x86_scrub_sp");
}

#[test]
fn a_check_that_the_block_has_a_wildcard_for_refuses_the_file() {
    let function = "define <4 x i32> @f(<4 x i32> %a) {\n  \
        %r = add <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>\n  ret <4 x i32> %r\n}\n";
    x86_test("; CHECK: paddd .LCPI0_0, %xmm0", function)
        .refuses("--convert")
        .says("a.ll:3: error")
        .says("has a wildcard there");
}

const GPU: &str = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n";

fn gpu_test(checks: &str) -> Project {
    Project::with(format!(
        "{GPU}; CHECK-LABEL: inc:\n{checks}{}",
        adder("inc", 1)
    ))
}

#[test]
fn a_failing_check_of_an_instruction_goes_only_if_losses_are_allowed() {
    let project = gpu_test("; CHECK: v_sub_u32\n; CHECK-NEXT: s_setpc\n; CHECK: ScratchSize: 0\n");
    project
        .refuses("--convert")
        .says("line 3: ; CHECK: v_sub_u32");
    project
        .run("--convert --allow-lost-checks a.ll")
        .exits(0)
        .says("line 3: ; CHECK: v_sub_u32");
    assert!(project.update("").ends_with("; CHECK: ScratchSize: 0\n"));
}

#[test]
fn a_resource_check_that_is_out_of_date_is_repaired_and_shown() {
    let project = gpu_test("; CHECK: v_add_u32\n; CHECK: ; ScratchSize: 16\n");
    project
        .run("--convert --accept a.ll")
        .exits(0)
        .prints("+ ; CHECK: ; ScratchSize: 0");
    assert!(project.update("").ends_with("; CHECK: ; ScratchSize: 0\n"));
}

#[test]
fn a_check_that_can_be_neither_kept_nor_repaired_refuses_the_file() {
    let project = gpu_test("; CHECK: v_add_u32\n; CHECK: .gone_directive 7\n");
    project
        .refuses("--convert")
        .says("a.ll:4: error")
        .says("has no safe repair");
    project
        .run("--convert --allow-lost-checks a.ll")
        .exits(0)
        .says("line 4: ; CHECK: .gone");
}

#[test]
fn a_check_of_frame_info_stays_below_the_label() {
    let run = RUN.replace("llc", "llc -stop-after=prologepilog");
    let checks = "; CHECK-LABEL: name: inc\n; CHECK: stackSize: 0\n; CHECK: ADDIW\n";
    let project = Project::with(format!("{run}{checks}{}", adder("inc", 1)));
    let text = project.update("--convert");
    assert_has(&text, "name: inc\n  ; CHECK: stackSize: 0\n  ; CHECK: bb.0");
    assert_eq!(project.update(""), text);
}

#[test]
fn forbidden_text_in_the_output_refuses_the_file() {
    let project = gpu_test("; CHECK-NOT: v_add\n; CHECK: s_setpc\n");
    project
        .refuses("--convert")
        .says("a.ll:3: error")
        .says("llc's output has what it forbids");
}

#[test]
fn a_prefix_without_a_block_comes_off_the_run_lines_unless_it_keeps_a_check() {
    let runs = "; RUN: llc -mtriple=riscv32 < %s | FileCheck %s --check-prefixes=BOTH,RV32\n\
                ; RUN: llc -mtriple=riscv64 < %s | FileCheck %s --check-prefixes=BOTH,RV64\n";
    let checks = "; BOTH-LABEL: inc:\n; RV32: addi a0\n; RV64: addiw a0\n";
    let text = Project::with(format!("{runs}{checks}{}", adder("inc", 1))).update("--convert");
    assert_lacks(&text, "BOTH");
    let test = format!("{runs}{checks}; BOTH: .size inc\n{}", adder("inc", 1));
    let text = Project::with(test).update("--convert");
    assert!(text.ends_with("}\n; BOTH: .size inc\n"), "{text}");
}

#[test]
fn a_test_without_a_function_stays_as_it_is() {
    let test = format!("{RUN}; CHECK: .word 7\n@g = global i32 7\n");
    let project = Project::with(&test);
    project
        .run("--convert a.ll")
        .exits(0)
        .says("it has no function");
    assert_eq!(project.read("a.ll"), test);
}
