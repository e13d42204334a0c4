use std::path::Path;

use super::*;
use crate::config::Config;
use crate::lit::condition::Features;
use crate::lit::suite::Answer;
use crate::plan::test::{Requested, Test};

/// Each row has a triple, an old line, a new line, and why that is held. `mir` marks the syntax.
const ROWS: &str = "\
aarch64 | ldar w0, [x0] | ldr w0, [x0] | the operation changes: ldar -> ldr
aarch64 | ldr w8, [sp, #12] | ldr w9, [sp] |
aarch64 | ldr w8, [x0, #12] | ldr w8, [x0, #16] | an immediate changes: 12 -> 16
aarch64 | ldr w8, [x0] | ldr x8, [x0] | an operand changes: w8 -> x8
aarch64 | cset w0, eq | cset w0, ne | an operand changes: eq -> ne
aarch64 | cmp w0, w1 | cmp w1, w0 | an operand changes: w0 w1 -> w1 w0
aarch64 | b.eq .LBB0_2 | b.eq .LBB0_5 |
x86_64 | lock addl %esi, (%rdi) | addl %esi, (%rdi) | the operation changes: lock addl -> addl
x86_64 | movl %eax, 8(%rsp) | movl %ecx, 12(%rsp) |
x86_64 | movl $1, %eax | movl $2, %eax | an immediate changes: 1 -> 2
x86_64 | addl %esi, %eax | addl (%rsi), %eax | an operand changes: %esi -> (%rsi)
x86_64 | callq old_name | callq renamed |
x86_64 | callq __divti3 | callq __udivti3 | an operand changes: __divti3 -> __udivti3
x86_64 | .p2align 4, 0x90 | .p2align 4 |
x86_64 | .p2align 5 | .p2align 4 | .p2align gets worse: 5 -> 4
x86_64 | .long 7 | .long 8 | .long changes: 7 -> 8
unknown | movl $1, %eax | movl $2, %eax | an operand changes: $1 -> $2
riscv32 | sw a3, 28(sp) | sw s1, 12(sp) |
riscv32 | mv a0, a1 | mv a0, zero | an operand changes: a1 -> zero
hexagon | r0 = mpyi(r0,r1) | r0 = add(r0,r1) | the operation changes: mpyi -> add
hexagon | r1:0 = memd(r2+#8) | r3:2 = memd(r4+#8) |
bpfel | r0 *= r2 | r0 += r2 | the operation changes: *= -> +=
bpfel | r0 = *(u32 *)(r1 + 0) | r0 = *(u16 *)(r1 + 0) | an operand changes: *(u32 -> *(u16
wasm32 | i64.mul $2=, $0, $1 | i64.add $2=, $0, $1 | the operation changes: i64.mul -> i64.add
mips | addu $2, $4, $5 | addu $3, $4, $6 |
nvptx64 | ld.param.f32 %f1, [a+0]; | ld.param.b32 %r1, [a]; |
nvptx64 | ld.s8 %r1, [a]; | ld.b8 %r1, [a]; | the operation changes: ld.s8 -> ld.b8
spirv64 | %4 = OpIMul %2 %3 | %5 = OpIAdd %2 %3 | the operation changes: OpIMul -> OpIAdd
amdgcn | ds_read_b32 v0, v1 offset:4 | ds_read_b32 v0, v1 | an operand is removed: offset:4
amdgcn | ; ScratchSize: 0 | ; ScratchSize: 8 | ScratchSize gets worse: 0 -> 8
amdgcn | ; Occupancy: 8 | ; Occupancy: 10 |
amdgcn | ; NumVgprs: 32 | ; NumVgprs: 24 |
amdgcn | ; NumVgprs: 32 | ; NumVgprs: 1 | NumVgprs falls by half or more: 32 -> 1
riscv64 mir | %2:gprnox0 = ADD %0, %1 | %3:gpr = ADD killed %0, %1 |
riscv64 mir | %2:gpr = nsw ADD %0 | %2:gpr = nsw ADDW %0 | the operation changes: ADD -> ADDW
riscv64 mir | %sum = add i32 %a, 1 | %total = add i32 %a, 1 |
riscv64 mir | %c = icmp slt i32 %a, 1 | %c = icmp ult i32 %a, 1 | an operand changes: slt -> ult
";

fn why(target: &str, old: &str, new: &str) -> String {
    let (triple, output) = match target.strip_suffix(" mir") {
        Some(triple) => (triple, "body: |"),
        None => (target, ""),
    };
    let text =
        format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s\ndeclare void @renamed()\n");
    let (config, features) = (Config::default(), Features::default());
    let (path, requested) = (Path::new("a.ll"), Requested::default());
    let test = Test::parse(
        path,
        text.as_bytes(),
        &requested,
        &config,
        &features,
        Answer::NotAsked,
    );
    let test = test.unwrap();
    let file_check = test.plan.file_checks().next().unwrap();
    let dialect = Dialect::of(&test, &config, file_check, output.as_bytes());
    let hold = rewrites::hold(&dialect, &format!(" {old}"), &format!(" {new}"));
    hold.map_or(String::new(), |hold| hold.why)
}

#[test]
fn a_change_of_the_code_is_held_and_a_new_spelling_is_not() {
    let mut wrong = Vec::new();
    for row in ROWS.lines() {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let found = why(cells[0], cells[1], cells[2]);
        if found != cells[3] {
            wrong.push(format!("{row}, but found `{found}`"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
