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
