//! `--scrub-registers` keeps literal every register that carries a value in or out, or might.

use crate::support::*;

const A64: &str = "-mtriple=aarch64";
const GCN: &str = "-mtriple=amdgcn -mcpu=gfx900";
const RV64: &str = "-mtriple=riscv64";

/// The scrubbed checks for what llc makes of `ir`.
fn compiled(flags: &str, ir: &str) -> String {
    let test = format!("; RUN: llc {flags} < %s | FileCheck %s\n{ir}\n");
    Project::with(test).update("--scrub-registers")
}

/// A test in which `code`, whose lines `|` separates, replaces the body that llc prints.
fn with_code(flags: &str, result: &str, code: &str) -> Project {
    let project = Project::with(format!(
        "; RUN: llc {flags} < %s | sed -E '/v_mov/d; s/^\\s(ret|s_setpc).*/\\t{}/' \
         | FileCheck %s\n\
         define {result} @f() {{\n  ret {result} poison\n}}\n",
        code.replace('|', "\\n\\t")
    ));
    project.update("--scrub-registers");
    project
}

/// Asserts that the checks for `code` spell out `literal` wherever it stands, but not `temporary`.
#[track_caller]
fn assert_scrubs(flags: &str, result: &str, code: &str, literal: &str, temporary: &str) {
    let text = with_code(flags, result, code).read("a.ll");
    let checks = replace(&text, "; RUN.*", "");
    for register in literal.split(' ') {
        let wanted = code.matches(register).count();
        assert!(wanted > 0, "{register} is not in the code");
        assert_eq!(
            checks.matches(register).count(),
            wanted,
            "{register} in {checks}"
        );
    }
    assert_has(code, temporary);
    assert_lacks(&checks, temporary);
}

#[test]
fn an_unknown_instruction_keeps_its_registers_literal() {
    let code = "mov x11, x0|frob x9, x10|add x0, x9, x11|ret";
    assert_scrubs(A64, "i64", code, "x9 x10", "x11");
    let code = "li a4, 1|th.ldd a2, a3, (a0), 0, 4|add a0, a2, a4|ret";
    assert_scrubs(RV64, "i64", code, "a2 a3", "a4");
    let code = "v_mov_b32 v5, 1|v_frob_b32 v4, v0|v_or_b32 v0, v4, v5|s_setpc_b64 s[30:31]";
    assert_scrubs(GCN, "i32", code, "v4", "v5");
}

#[test]
fn aarch64_atomics_read_their_arguments() {
    for atomic in [
        "ldaddal x1, x9, [x0]",
        "swp x1, x9, [x0]",
        "ldumaxl x1, x9, [x0]",
    ] {
        assert_scrubs(
            A64,
            "i64",
            &format!("{atomic}|add x0, x9, x1|ret"),
            "x1",
            "x9",
        );
    }
    let code = "mov x9, x5|caspal x2, x3, x6, x7, [x0]|madd x0, x2, x3, x9|ret";
    assert_scrubs(A64, "i64", code, "x2 x3", "x9");
    let code = "mov x9, x5|ldclrp x2, x3, [x0]|madd x0, x2, x3, x9|ret";
    assert_scrubs(A64, "i64", code, "x2 x3", "x9");
    assert_scrubs(
        A64,
        "i32",
        "stxr w9, x1, [x0]|add x0, x1, w9, uxtw|ret",
        "x1",
        "w9",
    );
}

#[test]
fn aarch64_partial_writes_and_writeback_read_their_arguments() {
    assert_scrubs(
        A64,
        "i64",
        "ldr x9, [x1], #8|add x0, x1, x9|ret",
        "x1",
        "x9",
    );
    for partial in [
        "sqxtnt z1.b, z3.h",
        "uclamp z1.b, z3.b, z3.b",
        "xtn2.16b v1, v3",
    ] {
        let code = format!("mov z3.d, z0.d|{partial}|str q1, [x0]|ret");
        assert_scrubs(A64, "i64", &code, "q1", "z3");
    }
}

#[test]
fn riscv_vector_stores_read_their_first_operand() {
    for store in ["vsse32.v v9, (a0), a1", "vsoxei8.v v9, (a0), v8"] {
        let code = format!("{store}|vadd.vv v12, v9, v9|vse8.v v12, (a2)|ret");
        assert_scrubs(RV64, "i64", &code, "v9", "v12");
    }
    let code = "vmv.v.i v9, 0|li a4, 8|vssseg2e8.v v8, (a0), a4|vse8.v v9, (a1)|ret";
    assert_scrubs(RV64, "i64", code, "v8 v9", "a4");
}

#[test]
fn riscv_code_without_aliases_has_the_same_roles() {
    for exit in ["c.jr ra", "jalr zero, 0(ra)"] {
        let code = format!("c.li a4, 1|c.add a1, a4|c.ld a0, 0(a1)|c.sd a0, 8(a1)|{exit}");
        assert_scrubs(RV64, "i64", &code, "a0 a1", "a4");
    }
}

#[test]
fn riscv_pairs_stay_literal_on_32_bits_only() {
    let code = "ld a2, 0(a0)|sd a2, 0(a1)|fli.s fa5, 1.0|fsw fa5, 0(a1)|ret";
    assert_scrubs("-mtriple=riscv32", "i32", code, "a2", "fa5");
    assert_scrubs(RV64, "i32", code, "a1", "a2");
}

#[test]
fn a_callee_may_take_more_than_the_usual_arguments() {
    let code = "li t3, 1|sw t3, 0(a0)|call g|li a4, 1|sw a4, 0(sp)|ret";
    assert_scrubs(RV64, "i32", code, "t3", "a4");
}

#[test]
fn an_argument_that_is_read_behind_a_jump_table_stays_literal() {
    let code = "ldr x9, [x0]|br x9|.LBB0_1:|mov x2, #1|.LBB0_2:|mov x0, x2|ret";
    assert_scrubs(A64, "i64", code, "x2", "x9");
}

#[test]
fn an_amdgpu_argument_survives_in_lanes_that_are_off() {
    let code = "s_and_saveexec_b64 s[4:5], vcc|v_mov_b32 v2, 0|s_or_b64 exec, exec, s[4:5]|\
                v_mov_b32 v0, v2|s_setpc_b64 s[30:31]";
    assert_scrubs(GCN, "i32", code, "v2", "s[4:5]");
}

#[test]
fn an_amdgpu_swap_writes_both_operands() {
    let code = "v_mov_b32 v5, v0|v_swap_b32 v5, v1|flat_store_dword v[2:3], v5|\
                s_setpc_b64 s[30:31]";
    assert_scrubs(GCN, "i64", code, "v1", "v5");
}

#[test]
fn a_result_in_several_registers_stays_literal() {
    let copy = |flags: &str, result: &str| {
        let ir = format!(
            "define {result} @f(ptr %p, ptr %q) {{\n  %v = load volatile {result}, ptr %p\n  \
             store volatile {result} %v, ptr %q\n  ret {result} %v\n}}"
        );
        compiled(flags, &ir)
    };
    assert_has(&copy(A64, "<2 x i128>"), "ldp x2, x3, ");
    assert_has(
        &copy(&format!("{A64} -mattr=-neon"), "<4 x float>"),
        " s3, ",
    );
    assert_has(
        &copy(&format!("{RV64} -mattr=+d"), "<2 x float>"),
        "flw fa1, ",
    );
    let code = "v_mov_b32 v4, 0|v_mov_b32 v9, v4|flat_store_dword v[0:1], v9|s_setpc_b64 s[30:31]";
    assert_scrubs(GCN, "ptr addrspace(7)", code, "v4", "v9");
}

#[test]
fn an_unknown_calling_convention_keeps_all_registers_literal() {
    let function = "i64 @f(i64 %a) {\n  %b = xor i64 %a, 12345\n  ret i64 %b\n}";
    assert_has(&compiled(A64, &format!("define {function}")), "[[#X1:]]");
    assert_lacks(
        &compiled(A64, &format!("define preserve_nonecc {function}")),
        "[[",
    );
}

#[test]
fn a_model_without_one_result_takes_every_instruction_to_write_its_first_operand() {
    let project = with_code(A64, "i64", "frob x9, x0|add x0, x9, x9|ret");
    let model = "[[registers]]\ntriples = ['aarch64']\nreturns = 'ret'\n\
                 banks = [{ name = 'X', prefixes = ['x'], results = [[0, 0]] }]\n";
    project.write(".update-llc-checks.toml", model);
    assert_has(&project.update(""), "frob x[[#X1:]], x0");
    project.write(
        ".update-llc-checks.toml",
        format!("{model}one-result = 'add '\n"),
    );
    assert_has(&project.update(""), "frob x9, x0");
}
