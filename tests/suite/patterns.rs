//! Patterns: how edits are named, and when a block counts as explained.

use serde_json::Value;

use crate::support::*;

/// A test with one function for each body. `|` separates a body's lines.
fn test_with(triple: &str, bodies: &[String]) -> String {
    let comment = if triple == "aarch64" { "//" } else { "#" };
    let mut text = format!("{NOTE}{}", RUN.replace("riscv64", triple));
    for (index, body) in bodies.iter().enumerate() {
        let mut block = format!("; CHECK-LABEL: f{index}:\n; CHECK:       {comment} %bb.0:\n");
        for line in body.split('|') {
            block += &format!("; CHECK-NEXT:    {line}\n");
        }
        text += &adder(&format!("f{index}"), 1).replace("  %r =", &(block + "  %r ="));
    }
    text
}

/// The report on blocks that each change from the first body to the second.
pub fn review(triple: &str, blocks: &[(&str, &str)]) -> Value {
    let old: Vec<String> = blocks.iter().map(|(old, _)| old.to_string()).collect();
    let new: Vec<String> = blocks.iter().map(|(_, new)| new.to_string()).collect();
    let project = Project::with(test_with(triple, &old));
    project.init_git();
    project.write("a.ll", test_with(triple, &new));
    project.run("--since HEAD --format json").exits(0).json()
}

fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[key].as_str().unwrap()).collect()
}

fn standings(report: &Value) -> Vec<&str> {
    texts(&report["files"][0]["changes"], "standing")
}

const NEGATION: (&str, &str) = ("negw a0, a0|ret", "neg a0, a0|ret");

#[test]
fn an_edit_in_two_blocks_is_a_pattern_with_a_count_and_an_example() {
    let twice = (
        "negw a1, a1|negw a2, a3|add a0, a1, a2|ret",
        "neg a1, a1|neg a2, a3|add a0, a1, a2|ret",
    );
    let alone = ("negw a0, a0|ret", "neg a0, a0|fence|ret");
    let report = review("riscv64", &[NEGATION, twice, alone]);
    let pattern = &report["patterns"][0];
    assert_eq!(texts(&report["patterns"], "name"), ["negw → neg"]);
    assert_eq!([&pattern["count"], &pattern["blocks"]], [4, 3]);
    let diff = serde_json::json!(["-negw a0, a0", "+neg a0, a0", " ret"]);
    assert_eq!(pattern["example"]["diff"], diff);
    assert_eq!(standings(&report), ["exact", "exact", "unique_edit"]);
}

#[test]
fn edits_are_named_by_opcodes_words_or_shapes() {
    let cases = [
        ("ret", "nop|ret", "+ nop"),
        ("nop|ret", "ret", "- nop"),
        (
            "fadd.s fa0, fa0, fa1|ret",
            "fadd.s fa0, fa0, fa1, dyn|ret",
            "+ dyn",
        ),
        ("li a0, 1|ret", "li a0, 2|ret", "other operands in li a, N"),
        ("li a0, 1 # one|ret", "li a0, 1|ret", "other comments"),
    ];
    for (old, new, name) in cases {
        let report = review("riscv64", &[(old, new); 2]);
        assert_eq!(texts(&report["patterns"], "name"), [name]);
    }
}

#[test]
fn the_other_lines_may_be_renamed_or_reordered_if_they_compute_the_same() {
    let old = "negw a2, a0|slli a3, a1, 1|sub a0, a2, a3|ret";
    let cases = [
        ("neg a4, a0|slli a5, a1, 1|sub a0, a4, a5|ret", "renamed"),
        ("slli a3, a1, 1|neg a2, a0|sub a0, a2, a3|ret", "reordered"),
        // The operands of `sub` have changed places.
        (
            "neg a3, a0|slli a2, a1, 1|sub a0, a2, a3|ret",
            "known_edits",
        ),
        // Another argument is read.
        (
            "neg a2, a6|slli a3, a1, 1|sub a0, a2, a3|ret",
            "known_edits",
        ),
        // The result is left in another register.
        (
            "neg a2, a0|slli a3, a1, 1|sub a5, a2, a3|ret",
            "known_edits",
        ),
    ];
    for (new, standing) in cases {
        let report = review("riscv64", &[NEGATION, NEGATION, (old, new)]);
        assert_eq!(standings(&report)[2], standing, "{new}");
    }
}

#[test]
fn no_line_may_cross_a_call_and_no_branch_may_go_elsewhere() {
    let crosses = (
        "li s1, 1|call g|negw a0, s1|ret",
        "call g|li s1, 1|neg a0, s1|ret",
    );
    let elsewhere = (
        ".LBB0_1:|negw a0, a0|.LBB0_2:|bnez a0, .LBB0_1|ret",
        ".LBB0_1:|neg a0, a0|.LBB0_2:|bnez a0, .LBB0_2|ret",
    );
    let report = review("riscv64", &[NEGATION, NEGATION, crosses, elsewhere]);
    assert_eq!(standings(&report)[2..], ["known_edits", "known_edits"]);
}

#[test]
fn an_edit_of_several_lines_needs_its_wiring_in_a_second_block() {
    let old = "stp x0, x1, [x2, #16]|ret";
    let right = (old, "str x0, [x2, #16]|str x1, [x2, #24]|ret");
    let also_right = (
        "stp x3, x4, [x0, #32]|ret",
        "str x3, [x0, #32]|str x4, [x0, #40]|ret",
    );
    let crossed = (old, "str x1, [x2, #16]|str x0, [x2, #24]|ret");
    let report = review("aarch64", &[right, also_right, crossed]);
    assert_eq!(texts(&report["patterns"], "name"), ["stp → str, str"]);
    assert_eq!(standings(&report), ["exact", "exact", "known_edits"]);
}

#[test]
fn an_example_is_a_hunk_of_the_real_code() {
    let block = (
        "lw a0, 0(a1)|negw a0, a0|sw a0, 0(a1)|ret",
        "lw a0, 0(a1)|nop|neg a0, a0|sw a0, 0(a1)|ret",
    );
    let report = review("riscv64", &[block; 2]);
    let hunk = [
        " lw a0, 0(a1)",
        "-negw a0, a0",
        "+nop",
        "+neg a0, a0",
        " sw a0, 0(a1)",
        " ret",
    ];
    assert_eq!(
        report["patterns"][0]["example"]["diff"],
        serde_json::json!(hunk)
    );
}

#[test]
fn a_renamed_width_is_one_pattern_at_either_end_of_the_opcode() {
    for (triple, line, old, new) in [
        ("amdgcn", "v_OP_b32WIDTH v0, v0, v1", "_e32", "_e64"),
        ("wasm32", "WIDTHOP", "i32.", "w32."),
    ] {
        let lines = ["and", "or"]
            .map(|op| [old, new].map(|it| line.replace("OP", op).replace("WIDTH", it)));
        let report = review(triple, &lines.each_ref().map(|[old, new]| (&**old, &**new)));
        assert_eq!(
            texts(&report["patterns"], "name"),
            [format!("{old} → {new}")]
        );
    }
}

#[test]
fn a_renamed_word_is_one_pattern_whatever_the_opcode() {
    let blocks = [
        (
            "fadd.s fa0, fa0, fa1, rne|ret",
            "fadd.s fa0, fa0, fa1, even|ret",
        ),
        ("fsqrt.s fa0, fa0, rne|ret", "fsqrt.s fa0, fa0, even|ret"),
        (
            "fsub.s fa0, fa0, fa1, rne|ret",
            "fsub.s fa0, fa1, fa0, even|ret",
        ),
        (
            "fmul.s fa0, fa0, fa1, rne|ret",
            "fdiv.s fa0, fa0, fa1, even|ret",
        ),
    ];
    let report = review("riscv64", &blocks);
    assert_eq!(texts(&report["patterns"], "name"), ["rne → even"]);
    assert_eq!(
        standings(&report),
        ["exact", "exact", "known_edits", "unique_edit"]
    );

    let suffixes = [
        ("ld.u32 a0|ret", "ld.b32 a0|ret"),
        ("st.u32 a0|ret", "st.b32 a0|ret"),
    ];
    assert_eq!(
        texts(&review("riscv64", &suffixes)["patterns"], "name"),
        [".u32 → .b32"]
    );
}

#[test]
fn a_pattern_that_explains_no_block_is_left_out() {
    let swapped = ("subw a0, a0, a1|ret", "sub a0, a1, a0|ret");
    let report = review("riscv64", &[NEGATION, NEGATION, swapped, swapped]);
    assert_eq!(texts(&report["patterns"], "name"), ["negw → neg"]);
    assert_eq!(standings(&report)[2..], ["known_edits", "known_edits"]);
}
