//! Alarms: code that vanished, and what only looks so.

use serde_json::json;

use crate::patterns::review;

const EMPTY: &str = "the body became empty";
const STORE: &str = "the last store is gone";
const CALL: &str = "the last call is gone";
const FENCE: &str = "the last fence is gone";

/// Each case has the old and the new body of a function that returns an `i32`.
#[track_caller]
fn assert_alarms(triple: &str, cases: &[(&str, &str, &[&str])]) {
    let blocks = Vec::from_iter(cases.iter().map(|&(old, new, _)| (old, new)));
    let report = review(triple, &blocks);
    for (index, (old, new, alarms)) in cases.iter().enumerate() {
        let change = &report["files"][0]["changes"][index];
        assert_eq!(change["alarms"], json!(alarms), "{old} -> {new}");
    }
}

#[test]
fn vanished_work_raises_an_alarm() {
    let unread = "an argument is no longer read: a1";
    assert_alarms(
        "riscv64",
        &[
            ("neg a0, a0|ret", "ret", &[EMPTY]),
            (
                "sw zero, 0(a1)|lw a0, 4(a1)|ret",
                "lw a0, 4(a1)|ret",
                &[STORE],
            ),
            ("call g|li a0, 1|ret", "li a0, 1|ret", &[CALL]),
            ("fence rw, rw|li a0, 1|ret", "li a0, 1|ret", &[FENCE]),
            ("add a0, a0, a1|ret", "add a0, a0, a0|ret", &[unread]),
        ],
    );
    let unread = "an argument is no longer read: %esi";
    assert_alarms(
        "x86_64",
        &[
            (
                "movl $1, (%rdi)|movl 4(%rdi), %eax|retq",
                "movl 4(%rdi), %eax|retq",
                &[STORE],
            ),
            (
                "movl %edi, %eax|addl %esi, %eax|retq",
                "movl %edi, %eax|retq",
                &[unread],
            ),
        ],
    );
    assert_alarms("powerpc64", &[("stw 3, 0(4)|blr", "blr", &[EMPTY, STORE])]);
}

#[test]
fn better_code_raises_none() {
    assert_alarms(
        "riscv64",
        &[
            ("li a1, 7|add a0, a0, a1|ret", "addi a0, a0, 7|ret", &[]),
            ("sw a0, 0(a1)|sw a0, 4(a1)|ret", "sd a0, 0(a1)|ret", &[]),
            (
                "sd s1, 8(sp) # 8-byte Spill|li a0, 1|ret",
                "li a0, 1|ret",
                &[],
            ),
            ("sext.w a1, a1|call g|ret", "call g|ret", &[]),
            ("sext.w a0, a0|sw a2, 0(a1)|ret", "sw a2, 0(a1)|ret", &[]),
        ],
    );
    assert_alarms(
        "aarch64",
        &[
            ("bl g|ret", "b g", &[]),
            (
                "ld1 { v1.b }[0], [x0]|fmov w0, s1|ret",
                "ldrb w0, [x0]|ret",
                &[],
            ),
            (
                "// implicit-def: $w1|add w0, w0, w1|ret",
                "neg w0, w0|ret",
                &[],
            ),
        ],
    );
    assert_alarms(
        "x86_64",
        &[
            (
                "pushq %rax|movl %edi, %eax|popq %rcx|retq",
                "movl %edi, %eax|retq",
                &[],
            ),
            (
                "movl %edi, %eax|xorl %esi, %eax|xorl $4, %eax|retq",
                "xorl %esi, %edi|leal 4(%rdi), %eax|retq",
                &[],
            ),
            (
                "movaps (%rdi), %xmm0|retq",
                "movss {{.*#+}} xmm0 = mem[0],zero|retq",
                &[],
            ),
        ],
    );
}

#[test]
fn each_target_knows_its_frame_its_tail_calls_and_its_return_value() {
    let framed = |work: &str| {
        format!("stp x29, x30, [sp, #-16]!|mov x29, sp|{work}ldp x29, x30, [sp], #16|ret")
    };
    assert_alarms(
        "aarch64",
        &[(&framed("mul w0, w0, w0|"), &framed(""), &[EMPTY])],
    );
    let squared = "local.get 0|local.get 0|i32.mul";
    assert_alarms("wasm32", &[(squared, "local.get 0", &[EMPTY])]);
    let [jump, back] =
        ["16:17", "30:31"].map(|to| format!("s_getpc_b64 s[16:17]|s_setpc_b64 s[{to}]"));
    assert_alarms("amdgcn", &[(&jump, &back, &[CALL])]);
    let result = "st.param.b32 [func_retval0], %r1;|ret;";
    let stores = format!("st.global.b32 [g], 5;|{result}");
    assert_alarms("nvptx64", &[(&stores, result, &[STORE])]);
}

#[test]
fn intel_syntax_has_the_result_first() {
    assert_alarms(
        "x86_64",
        &[
            (
                "push rax|mov rdi, rsp|call g|ret",
                "sub rsp, 808|lea rdi, [rsp + 8]|call g|ret",
                &[],
            ),
            ("mov dword ptr [rdi], 1|call g|ret", "call g|ret", &[STORE]),
        ],
    );
}
