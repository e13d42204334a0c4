//! No check is lost without a word, and exit 0 means that FileCheck passes.

use crate::support::*;

/// Two RUN lines under one prefix, which agree on `xor` but not on `add`.
fn shared_prefix(operation: &str) -> String {
    format!(
        "{NOTE}{RUN}{}{}{}",
        RUN.replace("64", "32"),
        adder("kept", 0),
        adder("f", 1).replace("add", operation)
    )
}

#[test]
fn a_function_that_would_lose_its_block_is_refused() {
    let project = Project::with(shared_prefix("xor"));
    project.update("");
    project.edit("a.ll", "= xor", "= add");
    let refusal = project
        .refuses("")
        .says("lose the checks of `f`")
        .says("--fix-prefixes");
    refusal
        .says("line 2: addiw a0, a0, 1")
        .says("line 3: addi a0, a0, 1");
    project
        .run("--allow-lost-checks a.ll")
        .exits(0)
        .says("warning: checks are lost in `f`");
    assert_lacks(&project.read("a.ll"), "LABEL: f:");
}

#[test]
fn a_pair_that_was_unchecked_is_a_warning_and_strict_makes_it_an_error() {
    let project = Project::with(shared_prefix("add"));
    project
        .refuses("--strict")
        .says("error: some RUN lines get no block for 1 function");
    project
        .run("a.ll")
        .exits(0)
        .says("warning: some RUN lines get no block for 1 function");
}

#[test]
fn a_not_stays_and_a_check_that_nothing_reads_is_named() {
    let project =
        Project::with(stale_test().replace("  %r", "; CHECK-NOT: call\n; GONE-NEXT: nop\n  %r"));
    project
        .run("a.ll")
        .exits(0)
        .says("a.ll:6: warning: no RUN line uses the checks of GONE");
    assert_has(
        &project.read("a.ll"),
        "ret\n; CHECK-NOT: call\n; GONE-NEXT: nop\n",
    );
}

#[test]
fn a_result_that_fails_filecheck_is_written_with_exit_1() {
    let failing = stale_test() + "; CHECK: never printed\n";
    let project = Project::with(&failing);
    project
        .run("a.ll")
        .exits(1)
        .says("a.ll:12: error: FileCheck rejects")
        .says("never printed");
    assert_has(&project.read("a.ll"), "addiw");
    Project::with(&failing).run("--no-verify a.ll").exits(0);
    Project::with(failing + "; XFAIL: *\n").run("a.ll").exits(0);
}

#[test]
fn a_failing_hand_written_test_gets_no_blocks_and_can_still_be_mended() {
    let checks = "; CHECK-LABEL: inc:\n; CHECK: addiw a1, a0, 1\n  %r =";
    let project = Project::with(RUN.to_owned() + &adder("inc", 1).replace("  %r =", checks));
    project.refuses("").says("--mend repairs its checks");
    project.run("--mend a.ll").exits(0);
    assert_has(&project.read("a.ll"), "; CHECK: addiw a0, a0, 1\n");
}

#[test]
fn a_missing_filecheck_is_one_warning() {
    let project = Project::with(stale_test());
    project.write("b.ll", stale_test());
    project.fake_llc("exec \"$REAL\" \"$@\"");
    let ran = Ran::of(
        project
            .command(BINARY)
            .arg(".")
            .env("PATH", project.path("../bin")),
    )
    .exits(0);
    assert_eq!(
        ran.stderr.matches("cannot find FileCheck").count(),
        1,
        "{}",
        ran.stderr
    );
}

#[test]
fn hand_written_checks_of_a_line_that_llvms_script_skips_stay() {
    let run = "; RUN: llc -mtriple=riscv64 < %s -o %t && FileCheck %s --check-prefix=MINE < %t\n";
    let text = Project::with(format!(
        "{RUN}{run}{}",
        adder("inc", 1).replace("  ret", "; MINE-NOT: call\n  ret")
    ))
    .update("--strict");
    assert_has(&text, "; MINE-NOT: call\n");
    assert_lacks(&text, "MINE-LABEL");
}

#[test]
fn messages_that_need_another_build_of_llc_are_not_verified() {
    let debug = "; RUN: llc -mtriple=riscv64 -o /dev/null < %s 2>&1 \
                 | FileCheck %s --check-prefix=DEBUG\n; DEBUG: trace\n";
    Project::with(stale_test() + debug).run("a.ll").exits(1);
    Project::with(stale_test() + debug + "; REQUIRES: tracing\n")
        .run("a.ll")
        .exits(0);
}

/// A test without a note, with these checks inside its function.
fn hand_written(checks: &str) -> Project {
    let checks = format!("; CHECK-LABEL: inc:\n{checks}  %r =");
    Project::with(RUN.to_owned() + &adder("inc", 1).replace("  %r =", &checks))
}

#[test]
fn without_a_note_a_dropped_check_is_named_even_in_our_layout() {
    hand_written("; CHECK:       # %bb.0:\n; CHECK-NEXT:    nop\n")
        .run("a.ll")
        .exits(0)
        .says("drops 1 check")
        .says("line 6: ; CHECK-NEXT:    nop");
}

#[test]
fn a_first_update_keeps_what_its_block_does_not_cover_and_so_do_later_ones() {
    let project = hand_written(
        "; CHECK:       .cfi_startproc\n; CHECK-NOT: mul\n; CHECK: ret\n\
         ; CHECK-NEXT:  .Lfunc_end0:\n",
    );
    let text = project.update("--strict");
    assert_has(
        &text,
        "inc:\n; CHECK: .cfi_startproc\n; CHECK-NOT: mul\n; CHECK:       # %bb.0:",
    );
    assert_has(&text, "; CHECK-NEXT:    ret\n; CHECK-NEXT: .Lfunc_end0:\n");
    project.edit("a.ll", "%x, 1", "%x, 2");
    assert_eq!(project.update("--strict"), text.replace(", 1\n", ", 2\n"));
}

#[test]
fn a_check_that_cannot_stand_beside_its_block_refuses_the_file() {
    let cases = [
        ("; CHECK: addiw\n; CHECK: ret\n", "line 7: ; CHECK: ret"),
        ("; CHECK-NOT: addiw\n; CHECK: ret\n", "has what it forbids"),
    ];
    for (checks, message) in cases {
        let project = hand_written(checks);
        project.write("a.ll", NOTE.to_owned() + &project.read("a.ll"));
        project
            .refuses("")
            .says(message)
            .says("--allow-lost-checks");
        project
            .run("--allow-lost-checks a.ll")
            .exits(0)
            .says(message);
        project.lit("a.ll").exits(0);
    }
}

#[test]
fn a_stale_body_below_a_shared_label_is_replaced() {
    let project = hand_written("; A: mul\n; A-NEXT: ret\n");
    let text = project.read("a.ll");
    let text = text.replace("FileCheck %s", "FileCheck %s --check-prefixes=CHECK,A");
    project.write("a.ll", NOTE.to_owned() + &text);
    assert_lacks(&project.update("--strict"), "mul");
}

#[test]
fn a_prefix_that_an_untouched_line_reads_gets_no_new_block() {
    let runs = "; DEFINE: %{llc} = llc < %s\n\
                ; RUN: %{llc} -mtriple=riscv32 | FileCheck %s --check-prefixes=CHECK,A\n\
                ; RUN: %{llc} -mtriple=riscv64 | FileCheck %s --check-prefixes=CHECK,B\n";
    let project = Project::with(runs.to_owned() + &adder("inc", 1));
    project.update("");
    project.edit(
        "a.ll",
        "; A-NEXT:    ret\n",
        "; A-NEXT:    ret\n; A-NOT: mul\n",
    );
    project.run("a.ll").exits(0);
    assert_lacks(&project.read("a.ll"), "CHECK-LABEL");
    project.lit("a.ll").exits(0);
}

/// A generated test with a `-NOT` below its last block, and so many new functions after that.
fn new_functions_below_a_not(flags: &str, count: i32) -> Project {
    let project = Project::with(stale_test());
    let text = project.update(flags);
    let text = text.replace("  %r =", "; CHECK-NOT: call\n  %r =");
    let added = (0..count).map(|index| adder(&format!("new{index}"), 2));
    project.write("a.ll", text + &added.collect::<String>());
    project
}

#[test]
fn a_not_that_reaches_over_a_new_block_stands_on_both_sides_of_it() {
    for flags in ["", "--mend"] {
        let project = new_functions_below_a_not("", 1);
        if flags == "--mend" {
            project.edit("a.ll", "%x, 1", "%x, 3");
        }
        let text = project.update(flags);
        let below_blocks = text.matches("ret\n; CHECK-NOT: call\n  %r =");
        assert_eq!(below_blocks.count(), 2, "{text}");
    }
}

#[test]
fn a_not_that_copies_cannot_keep_whole_refuses_the_file() {
    new_functions_below_a_not("", 9)
        .refuses("")
        .says("it applies to many functions");
    new_functions_below_a_not("--filter=addiw", 1)
        .refuses("")
        .says("; CHECK-NOT: call");
}

#[test]
fn a_not_for_a_directive_still_applies_above_the_first_instruction() {
    let text = hand_written("; CHECK-NOT: .cfi_personality\n").update("");
    assert_has(&text, "inc:\n; CHECK-NOT: .cfi_personality\n; CHECK: ");
    assert_has(&text, "ret\n; CHECK-NOT: .cfi_personality\n");
}

#[test]
fn a_second_label_below_a_block_stays_although_it_has_the_functions_name() {
    for flags in ["", "--mend", "--convert"] {
        let project = Project::with(stale_test());
        project.update("");
        project.edit("a.ll", "    ret\n", "    ret\n; CHECK-LABEL: .size inc,\n");
        project.edit("a.ll", "%x, 1", "%x, 2");
        assert_has(&project.update(flags), "; CHECK-LABEL: .size inc,\n");
    }
}
