//! `--scrub-labels` and `--scrub-registers`: the real FileCheck judges mutations of llc's output.

use crate::support::*;

const BOTH: &str = "--scrub-labels --scrub-registers";

/// `renamings` and `faults` are lists of a regex and its replacement.
#[track_caller]
fn judge(prefix: &str, renamings: &[(&str, &str)], faults: &[(&str, &str)]) {
    let project = Project::with(testdata("loop.ll"));
    let text = project.update(BOTH);
    let run = text
        .lines()
        .find(|line| line.ends_with(&format!("={prefix}")))
        .unwrap();
    let llc = run
        .trim_start_matches("; RUN: ")
        .split_once(" <")
        .unwrap()
        .0;
    let check = |output: &str| {
        project.write("output.s", output);
        project
            .shell(&format!(
                "FileCheck a.ll --check-prefix={prefix} < output.s"
            ))
            .code
    };
    let output = project.shell(&format!("{llc} < a.ll")).exits(0).stdout;
    let another_block = (r"(?m)(\s\.LBB1)_2$", "${1}_4");
    let longer_label = (r"(?m)(\s\.LBB1_2)$", "${1}0");
    let faults = faults.iter().chain([&another_block, &longer_label]);
    for ((from, to), wanted) in renamings
        .iter()
        .map(|edit| (edit, 0))
        .chain(faults.map(|edit| (edit, 1)))
    {
        let mutated = replace(&output, from, to);
        assert_ne!(mutated, output, "{from} matches nothing");
        assert_eq!(check(&mutated), Some(wanted), "{from} -> {to}");
    }
    project.write("inserted.ll", adder("first", 1) + &text);
    let renumbered = project
        .shell(&format!("{llc} < inserted.ll"))
        .exits(0)
        .stdout;
    assert_has(&renumbered, ".LBB2_2");
    assert_eq!(check(&renumbered), Some(0));
}

#[test]
fn amdgpu_checks_accept_renamings_and_reject_wrong_code() {
    let renamings = [(r"\bv3\b", "v13"), (r"s\[6:7\]", "s[40:41]")];
    let faults = [
        ("v_sub_u32_e32 v0, v0, v1", "v_sub_u32_e32 v0, v1, v1"),
        (r"exec, exec, s\[4:5\]", "exec, exec, s[5:6]"),
        (r"s\[6:7\]", "s[6:9]"),
        ("v_mov_b32_e32 v0, v3", "v_mov_b32_e32 v5, v3"),
        (
            r"v0, 3, v0(\s+)v_xor_b32_e32 v1,",
            "v1, 3, v0${1}v_xor_b32_e32 v0,",
        ),
        ("v_mul_lo_u32 v3,", "v_mul_lo_u32 v5,"),
        ("v0, v3", "v0, v30"),
    ];
    judge("GCN", &renamings, &faults);
}

#[test]
fn aarch64_checks_accept_renamings_and_reject_wrong_code() {
    let renamings = [(r"\b([wx])8\b", "${1}12"), (r"\b([dvs])0\b", "${1}5")];
    let faults = [
        ("w9, s0", "w9, s1"),
        (r"\bx8\b, x0", "x10, x0"),
        ("w0, w9, w8", "w3, w9, w8"),
        (r"w0, w0, #3(\s+eor\s+)w1,", "w1, w0, #3${1}w0,"),
        ("w1, w1, #1", "w2, w1, #1"),
    ];
    judge("A64", &renamings, &faults);
}

#[test]
fn riscv_checks_accept_renamings_and_reject_wrong_code() {
    let renamings = [(r"\ba3\b", "t1"), (r"\ba2\b", "a5")];
    let faults = [
        (r"(subw\s+)a0", "${1}a2"),
        (r"a0, a0, 3(\s+xori\s+)a1,", "a1, a0, 3${1}a0,"),
        (r"(mulw\s+)a0", "${1}a4"),
        (r"a3, 0\(a2\)", "a3, 0(a3)"),
    ];
    judge("RV", &renamings, &faults);
}

#[test]
fn the_flags_stand_on_a_line_of_their_own_and_can_be_undone() {
    let project = Project::with(testdata("loop.ll"));
    let literal = project.update("");
    assert_eq!(
        project.update(BOTH).lines().nth(1),
        Some("; LLC_CHECKS_ARGS: --scrub-labels --scrub-registers")
    );
    assert_eq!(
        project.update("--no-scrub-registers").lines().nth(1),
        Some("; LLC_CHECKS_ARGS: --scrub-labels")
    );
    assert_eq!(project.update("--no-scrub-labels"), literal);
}

#[test]
fn run_lines_that_differ_only_in_numbering_share_a_block() {
    let runs = format!(
        "{RUN}{}",
        RUN.replace("| File", "| sed 's/a3/a4/; s/BB1_/BB5_/' | File")
    );
    let code = replace(&testdata("loop.ll"), "; RUN.*\n", "").replace("mul i32", "xor i32");
    let project = Project::with(runs + &code);
    assert_eq!(
        project
            .update(&format!("--strict {BOTH}"))
            .matches("CHECK-LABEL")
            .count(),
        3
    );
}

#[test]
fn a_config_file_adds_a_register_model() {
    let project = Project::with(replace(
        &testdata("loop.ll"),
        "(; RUN.*\n)+",
        &RUN.replace("riscv64", "armv7-linux-gnueabi"),
    ));
    let model = "[[registers]]\ntriples = ['arm']\nreturns = 'bx lr'\ntail-calls = 'b '\n\
                 no-result = 'str|cmp'\n\
                 banks = [{ name = 'R', prefixes = ['r'], \
                 arguments = [[0, 3]], results = [[0, 1]] }]\n";
    project.write(".update-llc-checks.toml", model);
    assert_has(&project.update("--scrub-registers"), " r[[#R1:]], ");
}

#[test]
fn a_scalable_result_keeps_no_scalar_register_literal() {
    let runs = ["32", "64"]
        .map(|bits| format!("; RUN: llc -mtriple=riscv{bits} -mattr=+v < %s | FileCheck %s\n"));
    let function = "define <vscale x 1 x i64> @f(<vscale x 1 x i64> %x, i32 %unused) {
  %r = xor <vscale x 1 x i64> %x, splat (i64 99)\n  ret <vscale x 1 x i64> %r\n}\n";
    let text = Project::with(runs.concat() + function).update("--strict --scrub-registers");
    assert_has(&text, "li [[R1:(a|t)[0-9]+]], 99");
}
