//! A block differs from that of LLVM's scripts only where theirs would fail.

use crate::support::*;

const AMDGPU: &str = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n";

fn with_flag(run: &str, flag: &str) -> String {
    run.replace("FileCheck", &format!("FileCheck {flag}"))
}

/// A function whose code holds this label.
fn holding(name: &str, label: &str) -> String {
    let code = format!("call void asm sideeffect \"{label}:\", \"\"()");
    format!("\ndefine void @{name}() nounwind {{\n  {code}\n  ret void\n}}\n")
}

/// A function that no block covers, so that a label can match in it and do no harm.
fn unchecked(name: &str) -> String {
    let function = adder(name, 9);
    format!("\n; UTC_ARGS: --disable{function}; UTC_ARGS: --enable\n")
}

/// WebAssembly prints `__original_main:` before `main:`.
fn wasm_main() -> String {
    RUN.replace("riscv64", "wasm32") + "\ndefine i32 @main() {\n  ret i32 3\n}\n"
}

#[test]
fn a_label_that_matches_early_stays_plain_if_all_checks_pass() {
    assert_has(&Project::with(wasm_main()).update(""), "-LABEL: main:\n");
}

#[test]
fn a_label_is_anchored_if_it_cuts_the_block_above_short() {
    let text = [RUN, &holding("first", "my_inc"), &adder("inc", 1)].concat();
    let updated = Project::with(text).update("--no-verify");
    assert_has(&updated, "-LABEL: first:\n");
    assert_has(&updated, "-LABEL: {{^}}inc:\n");
}

#[test]
fn a_label_is_anchored_if_its_own_block_fails() {
    let text = [RUN, &unchecked("wide_inc"), &adder("inc", 1)].concat();
    assert_has(&Project::with(text).update(""), "-LABEL: {{^}}inc:\n");
}

#[test]
fn a_label_is_anchored_if_it_cuts_a_hand_written_check_off() {
    let check = "; CHECK: i32.const 3\n\ndefine";
    let text = wasm_main().replace("\ndefine", check);
    assert_has(&Project::with(text).update(""), "-LABEL: {{^}}main:\n");
}

#[test]
fn a_label_is_anchored_if_the_model_cannot_tell() {
    let check = "; CHECK-NOT: x[[#mul(2,3)]]\n\ndefine";
    let text = wasm_main().replace("\ndefine", check);
    assert_has(&Project::with(text).update(""), "-LABEL: {{^}}main:\n");
}

#[test]
fn a_needless_anchor_is_read_as_generated_and_goes() {
    let project = Project::with(wasm_main());
    let plain = project.update("");
    project.edit("a.ll", "-LABEL: main:", "-LABEL: {{^}}main:");
    assert_lacks(&project.run("a.ll").exits(0).stderr, "warning");
    assert_eq!(project.read("a.ll"), plain);
}

#[test]
fn only_the_block_that_fails_strict_whitespace_spells_out_its_blanks() {
    let run = with_flag(AMDGPU, "--strict-whitespace");
    let tabbed = holding("g", r"x\09= 1 ;");
    let project = Project::with([run, adder("f", 1), tabbed, adder("h", 2)].concat());
    let updated = project.update("");
    assert_has(&updated, "v_add_u32_e32 v0, 1, v0\n");
    assert_has(&updated, "x{{[[:blank:]]+}}=");
    assert_has(&updated, "v_add_u32_e32 v0, 2, v0\n");

    project.edit("a.ll", "v0, 1, v0", "v0,{{[[:blank:]]+}}1, v0");
    assert_eq!(project.update(""), updated);
}

#[test]
fn a_block_departs_if_one_of_its_readers_needs_it() {
    let runs = RUN.to_owned() + &with_flag(RUN, "--strict-whitespace");
    let updated = Project::with(runs + &adder("inc", 1)).update("");
    assert_has(&updated, "addiw{{[[:blank:]]+}}a0,");
}

#[test]
fn a_label_that_is_a_full_line_stays_plain() {
    let run = with_flag(RUN, "--match-full-lines");
    let quiet = run.replace(" <", " -asm-verbose=false <");
    let label = |run: String| Project::with(run + &adder("inc", 1)).update("");
    assert_has(&label(quiet), "-LABEL: inc:\n");
    assert_has(&label(run), "-LABEL: inc:{{.*}}\n");
}

#[test]
fn both_flags_together_give_checks_that_pass() {
    let run = with_flag(RUN, "--match-full-lines --strict-whitespace");
    let updated = Project::with(run + &adder("f", 1) + &adder("g", 2)).update("");
    assert_has(&updated, "-LABEL:{{[[:blank:]]*}}g:");
}

#[test]
fn updating_one_function_writes_what_updating_all_does() {
    let run = with_flag(AMDGPU, "--strict-whitespace");
    let project = Project::with(run + &adder("f", 1) + &adder("g", 2));
    let updated = project.update("");
    project.edit("a.ll", "v0, 2, v0", "stale");
    assert_eq!(project.update("--function g"), updated);
}

#[test]
fn an_internal_ptx_function_has_the_plain_label() {
    let internal = |name| adder(name, 1).replace("define", "define internal");
    let caller = adder("caller", 1).replace("add i32 %x, 1", "call i32 @callee(i32 %x)");
    let run = RUN.replace("riscv64", "nvptx64");
    let text = [run, internal("first"), caller, internal("callee")].concat();
    let updated = Project::with(text).update("");
    assert_has(&updated, "-LABEL: first(\n");
    assert_has(&updated, "-LABEL: callee(\n");
}
