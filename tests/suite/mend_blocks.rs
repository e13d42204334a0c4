//! `--mend` renews blocks, and keeps the hand-written checks around them.

use crate::support::{NOTE, Project, RUN, adder, assert_has, assert_lacks, replace};

const AMDGPU: &str = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s | FileCheck %s\n";
const RET: &str = "; CHECK-NEXT:    ret\n";
const LABEL: &str = "; CHECK-LABEL: f:\n";

/// A project with a freshly generated `a.ll`.
fn generated(head: &str, functions: &[String]) -> Project {
    let project = Project::with(format!("{head}{}", functions.concat()));
    project.update("");
    project
}

/// Puts `stale` for `fresh` in a passing test. `--mend` must bring back the very same bytes.
#[track_caller]
fn assert_restored(project: &Project, fresh: &str, stale: &str) {
    project.lit("a.ll").exits(0);
    let right = project.read("a.ll");
    project.edit("a.ll", fresh, stale);
    project.lit("a.ll").exits(1);
    for _ in 0..2 {
        project.run("--mend a.ll").exits(0);
        assert_eq!(project.read("a.ll"), right);
    }
}

#[test]
fn checks_above_and_below_a_block_stay_however_they_are_padded() {
    let below = [
        "; CHECK: .size f\n",
        "; CHECK:       .Lfunc_end0:\n; CHECK-NEXT:    .size f, .Lfunc_end0-f\n",
        "; CHECK-NEXT: .Lfunc_end0:\n; CHECK-NEXT: .size f, .Lfunc_end0-f\n",
        "; CHECK-NEXT: .Lfunc_end{{[0-9]+}}:\n",
        "; CHECK-NOT: call\n",
    ];
    for below in below {
        let project = generated(RUN, &[adder("f", 1)]);
        project.edit("a.ll", LABEL, &format!("; CHECK:       .p2align\n{LABEL}"));
        project.edit("a.ll", RET, &format!("{RET}{below}"));
        assert_restored(
            &project,
            "addiw a0, a0, 1\n",
            "li a1, 2\n; CHECK-NEXT:    mul\n",
        );
    }
}

#[test]
fn a_check_between_the_label_and_the_body_stays() {
    let project = generated(RUN, &[adder("f", 1)]);
    project.edit("a.ll", LABEL, &format!("{LABEL}; CHECK: .cfi_startproc\n"));
    assert_restored(&project, "a0, a0, 1", "a0, a0, 2");
}

#[test]
fn kept_checks_keep_their_side_when_blocks_move_to_other_prefixes() {
    let runs = "; RUN: llc -mtriple=riscv32 < %s | FileCheck %s --check-prefixes=CHECK,A\n\
                ; RUN: llc -mtriple=riscv64 < %s | FileCheck %s --check-prefixes=CHECK,B\n";
    let project = generated(runs, &[adder("f", 1).replace("add", "xor")]);
    project.edit("a.ll", LABEL, &format!("; B: .p2align\n{LABEL}"));
    project.edit("a.ll", RET, &format!("{RET}; CHECK: .size f\n"));
    project.edit("a.ll", "xor i32", "add i32");
    project.run("--mend a.ll").exits(0);
    project.lit("a.ll").exits(0);
    let text = project.read("a.ll");
    assert_has(&text, "; B: .p2align\n; A-LABEL: f:\n");
    assert_has(&text, "; A-NEXT:    ret\n;\n; B-LABEL: f:\n");
    assert_has(&text, "; B-NEXT:    ret\n; CHECK: .size f\n");

    project.edit("a.ll", "add i32", "xor i32");
    project.run("--mend a.ll").exits(0);
    project.lit("a.ll").exits(0);
    let text = project.read("a.ll");
    assert_has(&text, &format!("; B: .p2align\n{LABEL}"));
    assert_has(&text, &format!("{RET}; CHECK: .size f\n"));
}

#[test]
fn mir_keeps_the_checks_of_a_functions_fields() {
    let run = "; RUN: llc -mtriple=riscv64 -stop-after=finalize-isel < %s | FileCheck %s\n";
    let project = generated(run, &[adder("f", 1)]);
    let fields = "name: f\n  ; CHECK: registers:\n  ; CHECK-NEXT: - { id: 0, class: gpr\n  \
                  ; CHECK: frameInfo:\n  ; CHECK: stackSize: 0\n";
    project.edit("a.ll", "name: f\n", fields);
    assert_restored(&project, "ADDIW [[COPY]], 1", "SUBW [[COPY]], [[COPY]]");
}

#[test]
fn appended_blocks_keep_the_checks_among_them() {
    let project = Project::with(format!("{RUN}{}{}", adder("f", 1), adder("g", 2)));
    project.update("--include-generated-funcs");
    project.edit("a.ll", LABEL, &format!("; CHECK: .p2align\n{LABEL}"));
    project.edit("a.ll", RET, &format!("{RET}; CHECK: .size\n"));
    assert_restored(
        &project,
        "addiw a0, a0, 2",
        "li a1, 2\n; CHECK-NEXT:    mul",
    );

    project.edit(
        "a.ll",
        "\ndefine i32 @g",
        &(adder("new", 3) + "\ndefine i32 @g"),
    );
    project.edit("a.ll", "%x, 1", "%x, 4");
    project.run("--mend a.ll").exits(0);
    project.lit("a.ll").exits(0);
    assert_has(&project.read("a.ll"), "; CHECK-LABEL: new:");
}

#[test]
fn a_stale_block_is_replaced_however_it_is_padded() {
    let project = generated(RUN, &[adder("f", 1)]);
    let right = project.read("a.ll");
    project.edit(
        "a.ll",
        "NEXT:    addiw a0, a0, 1",
        "NEXT: addiw a0, {{a[0-9]}}, 2",
    );
    project.edit("a.ll", RET, "; CHECK-NEXT: ret\n");
    project.run("--mend a.ll").exits(0);
    assert_eq!(project.read("a.ll"), right);
}

#[test]
fn another_scripts_note_checks_and_separators_stay() {
    let runs = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n";
    let project = generated(runs, &[adder("f", 1), adder("unchecked", 2)]);
    project.edit("a.ll", "update_llc_test", "update_test");
    let others = "; RUN: opt -S < %s | FileCheck %s --check-prefix=IR\n\
                  ; RUN: llc -mtriple=x86_64 < %s | FileCheck %s --check-prefix=HAND\n;.\n";
    project.edit("a.ll", runs, &format!("{runs}{others}"));
    project.edit("a.ll", LABEL, &format!("; IR-LABEL: @f(\n;\n{LABEL}"));
    project.edit("a.ll", RET, &format!("{RET};\n; HAND: leal\n;.\n"));
    let unchecked = r"(?s); CHECK-LABEL: unchecked:.*?ret\n";
    project.write("a.ll", replace(&project.read("a.ll"), unchecked, ""));
    assert_restored(
        &project,
        "addiw a0, a0, 1",
        "li a1, 2\n; CHECK-NEXT:    mul",
    );
}

#[test]
fn the_note_and_the_blocks_that_pass_keep_their_bytes() {
    let project = generated(&format!("{NOTE}{RUN}"), &[adder("f", 1), adder("g", 2)]);
    project.edit("a.ll", "by utils/update", "by update");
    project.edit("a.ll", "   addiw a0, a0, 1", "     addiw a0, a0, 1");
    assert_restored(&project, "a0, a0, 2", "a0, a0, 9");
    assert_lacks(&project.read("a.ll"), "are unused");
}

#[test]
fn a_label_that_was_made_stricter_stays() {
    let project = generated(RUN, &[adder("f", 1)]);
    project.edit("a.ll", LABEL, "; CHECK-LABEL: {{^}}f: # @f\n");
    assert_restored(&project, "a0, a0, 1", "a0, a0, 2");
}

#[test]
fn a_block_under_another_scripts_note_is_known_despite_checks_directly_below() {
    let project = generated(RUN, &[adder("f", 1)]);
    project.edit("a.ll", "update_llc_test", "update_test");
    project.edit("a.ll", RET, &format!("{RET}; CHECK: .size f\n"));
    assert_restored(
        &project,
        "addiw a0, a0, 1",
        "li a1, 2\n; CHECK-NEXT:    mul",
    );
}

#[test]
fn a_figure_that_is_out_of_date_is_not_taken_for_part_of_the_block() {
    let project = generated(AMDGPU, &[adder("f", 1)]);
    project.edit("a.ll", "  %r =", "; CHECK:       ; NumVgprs: 1\n  %r =");
    let right = project.read("a.ll");
    project.edit("a.ll", "NumVgprs: 1", "NumVgprs: 77");
    project.edit("a.ll", "v0, 1, v0", "v0, 2, v0");
    project.run("--mend --accept a.ll").exits(0);
    assert_eq!(project.read("a.ll"), right);
}

const MUL_BLOCK: &str =
    "; CHECK:       # %bb.0:\n; CHECK-NEXT:    mul a0, a0, a0\n; CHECK-NEXT:    ret\n";

/// A test in which `f` has these checks below its label, and the block of `g` is stale.
fn with_checks_for_f(checks: &str) -> Project {
    let project = generated(RUN, &[adder("f", 1), adder("g", 2)]);
    let block = r"(?s)LABEL: f:\n.*?ret\n";
    let new = format!("LABEL: f:\n{checks}");
    project.write("a.ll", replace(&project.read("a.ll"), block, &new));
    project.edit("a.ll", "a0, a0, 2", "a0, a0, 9");
    project
}

#[test]
fn a_test_whose_checks_would_lose_their_meaning_is_left_as_it_was() {
    let unfit = [
        MUL_BLOCK.replace("; CHECK-NEXT:    ret", "; CHECK-NOT: call\n; CHECK:    ret"),
        MUL_BLOCK.replace("%bb.0", "%bb.[[N:[0-9]+]]") + "; CHECK: .Lfunc_end[[N]]\n",
    ];
    for checks in unfit {
        let project = with_checks_for_f(&checks);
        let before = project.read("a.ll");
        project.run("--mend a.ll").exits(1);
        assert_eq!(project.read("a.ll"), before);
    }
}

#[test]
fn a_block_that_was_cut_to_one_failing_line_is_regenerated() {
    let project = with_checks_for_f("; CHECK: mul\n");
    project.run("--mend a.ll").exits(0);
    let right = generated(RUN, &[adder("f", 1), adder("g", 2)]);
    assert_eq!(project.read("a.ll"), right.read("a.ll"));
}

#[test]
fn a_chain_that_follows_a_hand_written_check_is_repaired_and_not_regenerated() {
    let mul = "; CHECK-NEXT:    mul a0, a0, a0\n";
    let project = with_checks_for_f(&MUL_BLOCK.replace(mul, &format!("; CHECK-DAG: a0\n{mul}")));
    let right = project.read("a.ll").replace(mul, "");
    project.run("--mend --accept a.ll").exits(0);
    assert_eq!(project.read("a.ll"), right.replace("a0, 9", "a0, 2"));
}
