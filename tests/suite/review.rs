//! `--summary` and `--since`. Each case edits the checks of a committed test, as a new llc would.

use serde_json::{Value, json};

use crate::support::*;

fn test_with(triple: &str, comment: &str, body: &str) -> String {
    let checks: String = body
        .split('|')
        .map(|line| format!("; CHECK-NEXT:    {line}\n"))
        .collect();
    let block = format!("; CHECK-LABEL: f:\n; CHECK:       {comment} %bb.0:\n{checks}  %r =");
    format!(
        "{NOTE}{}{}",
        RUN.replace("riscv64", triple),
        adder("f", 1).replace("  %r =", &block)
    )
}

fn changes(old: &str, new: &str) -> Value {
    let project = Project::with(old);
    project.init_git();
    project.write("a.ll", new);
    let report = project.run("--since HEAD --format json").exits(0).json();
    assert_eq!(project.read("a.ll"), new);
    report["files"][0]["changes"].clone()
}

#[track_caller]
fn assert_kinds(triple: &str, comment: &str, body: &str, edits: &[(&str, &str, &str)]) {
    for (from, to, kind) in edits {
        let [old, new] =
            [body, &replace(body, from, to)].map(|body| test_with(triple, comment, body));
        assert_eq!(changes(&old, &new)[0]["kind"], *kind, "{from} -> {to}");
    }
}

#[test]
fn a_block_is_classed_by_its_most_serious_difference() {
    let body = "li a2, 1|li a3, 2 # two|.LBB0_1:|add a2, a2, a3|.LBB0_2:|bnez a2, .LBB0_1|\
                sub a0, a2, a1|ret";
    let edits = [
        ("# two", "# 2", "comments"),
        ("BB0_", "BB7_", "labels"),
        ("a3", "a4", "registers"),
        (r"(li a2, 1)\|(li a3, 2) # two", "$2|$1", "order"),
        ("a2, 1", "a2, 9", "operands"),
        (r"a2, \.LBB0_1", "a2, .LBB0_2", "operands"),
        ("sub a0", "sub a5", "operands"),
        ("a2, a1", "a2, a6", "operands"),
        ("a3", "a2", "operands"),
        ("add", "xor", "instructions"),
    ];
    assert_kinds("riscv64", "#", body, &edits);
}

#[test]
fn what_only_looks_like_a_comment_or_an_operand_is_not_classed_mildly() {
    assert_kinds(
        "aarch64",
        "//",
        "add w0, w0, #1|ret",
        &[("#1", "#2", "operands")],
    );
    assert_kinds(
        "hexagon",
        "//",
        "r0 = add(r0,#1)",
        &[("add", "sub", "instructions")],
    );
    assert_kinds(
        "amdgcn",
        ";",
        ";;#ASMSTART|; use v0|;;#ASMEND",
        &[("v0", "v1", "operands")],
    );
    assert_kinds(
        "amdgcn",
        ";",
        "v_mov_b32 v0, 1|; return to shader part epilog",
        &[("v0", "v1", "operands")],
    );
    assert_kinds(
        "x86_64",
        "#",
        "pshufd {{.*#+}} xmm0 = xmm0[1,0]|lock addl $1, (%rdi)",
        &[("1,0", "0,1", "operands"), ("addl", "subl", "instructions")],
    );
}

#[test]
fn checks_that_are_no_generated_block_count_as_instructions() {
    let generated = test_with("riscv64", "#", "ret");
    assert_eq!(
        changes(
            &generated.replace("CHECK-NEXT:    ret", "CHECK-DAG: ret"),
            &generated
        )[0]["kind"],
        "instructions"
    );
}

#[test]
fn a_block_can_come_and_go() {
    let generated = test_with("riscv64", "#", "ret");
    let renamed = changes(
        &generated,
        &generated.replace("@f", "@g").replace("f:", "g:"),
    );
    assert_eq!(
        [&renamed[0]["kind"], &renamed[1]["kind"]],
        ["added", "removed"]
    );
}

#[test]
fn the_summary_of_a_check_gives_totals_and_growth() {
    let project = Project::with(test_with("riscv64", "#", "ret"));
    let ran = project
        .run("--check --summary a.ll")
        .exits(1)
        .prints("1 block changed");
    ran.prints("+1  f (CHECK, 1 -> 2) in a.ll")
        .prints("\nriscv ")
        .prints("\nCHECK ");
    let wanted = json!([{
        "function": "f", "prefix": "CHECK", "kind": "instructions", "target": "riscv",
        "instructions_before": 1, "instructions_after": 2
    }]);
    assert_eq!(
        project.run("--summary --format json a.ll").exits(0).json()["files"][0]["changes"],
        wanted
    );
}

#[test]
fn x86_temporaries_are_told_from_arguments_results_and_widths() {
    let body = "movl %edi, %ecx|xorl %r8d, %r8d|addl %ecx, %r8d|movb %cl, (%rsi)|\
                leal 1(%r8,%rcx), %eax|retq";
    let edits = [
        ("%r8", "%r11", "registers"),
        ("%edi", "%edx", "operands"),
        ("%rsi", "%rdx", "operands"),
        ("%eax", "%edx", "operands"),
        ("%cl", "%ch", "operands"),
    ];
    assert_kinds("x86_64", "#", body, &edits);
}

#[test]
fn constants_and_callee_saved_registers_are_not_classed_mildly() {
    let edits = [
        ("23,23", "29,29", "operands"),
        (r" # \[.*\]", "", "comments"),
    ];
    assert_kinds(
        "x86_64",
        "#",
        "pmullw .LCPI0_0(%rip), %xmm0 # [23,23]|retq",
        &edits,
    );
    assert_kinds(
        "x86_64",
        "#",
        "movq %rdi, %rcx|movq %rcx, (%rsi)|xorl %eax, %eax|retq",
        &[("%rcx", "%rbx", "operands")],
    );
    assert_kinds(
        "aarch64",
        "//",
        "mov x8, #5|str x8, [x1]|ret",
        &[("x8", "x9", "registers"), ("x8", "x19", "operands")],
    );
    let edits = [
        ("CPI0", "CPI4", "labels"),
        (r"_0(.*)_1", "_1${1}_0", "operands"),
    ];
    assert_kinds(
        "riscv64",
        "#",
        "lui a0, %hi(.LCPI0_0)|lui a1, %hi(.LCPI0_1)|ret",
        &edits,
    );
}
