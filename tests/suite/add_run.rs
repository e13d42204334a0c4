//! `--add-run`.

use crate::support::*;

const NOTHING: &str = "\ndefine void @nothing() {\n  ret void\n}\n";
const SCALED: &str = "\ndefine i32 @scaled(i32 %a, i32 %b) {\n  %s = shl i32 %a, 2\n  \
                      %r = add i32 %s, %b\n  ret i32 %r\n}\n";
const ZBA: &str = "--add-run +m=+m,+zba";

fn run_line(bits: u32, prefixes: &str) -> String {
    let llc = format!("llc -mtriple=riscv{bits} -mattr=+m < %s");
    format!("; RUN: {llc} | FileCheck %s --check-prefixes={prefixes}\n")
}

fn generated(parts: &[&str]) -> Project {
    let project = Project::with(parts.concat());
    project.run("a.ll").exits(0);
    project
}

/// The lines that these flags add to `a.ll`, which must pass lit and lose no line.
#[track_caller]
fn added(project: &Project, flags: &str) -> String {
    project.write("before", project.read("a.ll"));
    project.update(flags);
    let diff = project.shell("diff before a.ll").exits(1).stdout;
    assert_lacks(&diff, "\n<");
    diff
}

#[test]
fn copies_share_the_blocks_that_fit_and_get_prefixes_for_the_rest() {
    let runs = run_line(32, "CHECK,RV32") + &run_line(64, "CHECK,RV64");
    let project = generated(&[&runs, NOTHING, SCALED]);
    project
        .run(&format!("--diff {ZBA} a.ll"))
        .exits(1)
        .prints("+; RUN: llc");
    let diff = added(&project, ZBA);
    assert_has(
        &diff,
        "32 -mattr=+m,+zba < %s | FileCheck %s --check-prefixes=CHECK,RV32-ZBA\n",
    );
    assert_has(&diff, "; RV32-ZBA-NEXT:    sh2add a0, a0, a1\n");
    assert_lacks(&diff, "nothing");

    let once = project.read("a.ll");
    project
        .run(&format!("{ZBA} a.ll"))
        .exits(0)
        .says("such a RUN line already");
    assert_eq!(project.read("a.ll"), once);
}

#[test]
fn a_continued_line_is_copied_whole_and_needs_no_prefix_if_all_fits() {
    let run =
        "; RUN: llc -mtriple=riscv32 \\\n; RUN:   -mattr=+m < %s \\\n; RUN:   | FileCheck %s\n";
    let project = generated(&[run, NOTHING]);
    let before = project.read("a.ll");
    let both = run.to_owned() + &run.replace("+m", "+m,+zba");
    assert_eq!(project.update(ZBA), before.replace(run, &both));
}

#[test]
fn a_copy_takes_the_prefix_of_another_line_that_it_agrees_with() {
    let runs = run_line(32, "PLAIN") + &run_line(32, "ZBA").replace("+m", "+zba");
    let diff = added(&generated(&[&runs, SCALED]), ZBA);
    assert_has(&diff, "+m,+zba < %s | FileCheck %s --check-prefixes=ZBA\n");
    assert_lacks(&diff, "LABEL");
}

#[test]
fn a_hand_written_check_is_shared_only_if_it_holds() {
    for (check, prefixes) in [("rv32i", "=CHECK\n"), ("_zmmul1p0\"", "=ZBA\n")] {
        let project = generated(&[&run_line(32, "CHECK"), NOTHING]);
        project.edit("a.ll", "\ndefine", &format!("; CHECK: {check}\n\ndefine"));
        assert_has(&added(&project, ZBA), prefixes);
    }
}

#[test]
fn lines_that_go_through_a_file_are_copied_together_and_stay_above_a_definition() {
    let runs = "; DEFINE: %{triple} = riscv32\n\
                ; RUN: llc -mtriple=%{triple} -mattr=+m < %s -o %t\n\
                ; RUN: FileCheck %s --check-prefix=RV32 < %t\n\
                ; REDEFINE: %{triple} = riscv64\n\
                ; RUN: llc -mtriple=%{triple} < %s | FileCheck %s --check-prefix=RV64\n";
    let text = generated(&[runs, SCALED]).update(ZBA);
    assert_has(
        &text,
        "+zba < %s -o %t\n; RUN: FileCheck %s --check-prefix=ZBA < %t\n; REDEFINE",
    );
}

#[test]
fn a_copy_that_writes_a_file_follows_all_that_reads_the_originals() {
    let runs = "; RUN: llc -mtriple=riscv32 -mattr=+m < %s -o %t.s\n\
                ; RUN: FileCheck %s < %t.s\n\
                ; RUN: grep slli %t.s\n";
    let text = generated(&[runs, SCALED]).update(ZBA);
    assert_has(&text, "grep slli %t.s\n; RUN: llc");
}

#[test]
fn a_copy_makes_its_input_again_if_a_later_line_changes_that() {
    for later in ["sed s/N/2/ %s > %t.ll", "rm %t.ll"] {
        let runs = format!(
            "; RUN: sed s/N/1/ %s > %t.ll\n\
             ; RUN: llc -mtriple=riscv32 -mattr=+m < %t.ll | FileCheck %s --check-prefix=X\n\
             ; RUN: {later}\n\
             ; RUN: sed s/N/3/ %s | llc -mtriple=riscv32 | FileCheck %s --check-prefix=Y\n"
        );
        let code = adder("f", 7).replace('7', "N");
        let lines = added(&generated(&[&runs, &code]), ZBA);
        assert_has(&lines, "> ; RUN: sed s/N/1/");
        assert_has(&lines, "+zba < %t.ll | FileCheck %s --check-prefix=X\n");
    }
}

#[test]
fn a_line_that_makes_the_input_is_not_copied_for_the_sake_of_another_file() {
    let runs = "; RUN: opt -S %s -o %t.ll\n\
                ; RUN: llc -mtriple=riscv32 -mattr=+m < %t.ll | FileCheck %s\n\
                ; RUN: rm -f %t.other\n";
    assert_lacks(&added(&generated(&[runs, SCALED]), ZBA), "opt");
}

#[test]
fn a_line_whose_word_is_in_a_definition_is_named() {
    let hidden = run_line(32, "RV32").replace("+m", "%{m}");
    let project = generated(&[
        "; DEFINE: %{m} = +m\n",
        &hidden,
        &run_line(64, "RV64"),
        SCALED,
    ]);
    let ran = project.run(&format!("{ZBA} a.ll")).exits(0);
    ran.says("a.ll:3: warning: this RUN line is not copied");
}

#[test]
fn mir_gets_blocks_and_the_new_prefix_can_be_renamed() {
    let run = run_line(32, "CHECK").replace("< %s", "-stop-after=finalize-isel < %s");
    let project = generated(&[&run, SCALED]);
    let diff = added(&project, &format!("{ZBA} --rename-prefix ZBA=SCALED"));
    assert_has(&diff, "; SCALED-LABEL: name: scaled\n");
    assert_has(&diff, "SH2ADD");
}

#[test]
fn what_cannot_be_added_is_named_and_left() {
    let project = generated(&[&run_line(32, "CHECK"), SCALED]);
    project
        .refuses("--add-run riscv=arm")
        .says("no managed RUN line has the word `riscv`");
    project
        .refuses("--add-run riscv32=nonsense")
        .says("a.ll:2: error: in the copy of this RUN line");
    project
        .refuses("--add-run +m=+nonsense")
        .says("not a recognized feature");
    project.edit("a.ll", "%a, 2", "%a, 3");
    project.refuses(ZBA).says("the test is stale");
}

#[test]
fn a_batch_leaves_a_stale_test_without_the_word_alone() {
    let project = generated(&[&run_line(32, "CHECK"), SCALED]);
    project.write("b.ll", stale_test());
    project.run(&format!("{ZBA} a.ll b.ll")).exits(0);
    assert_has(&project.read("a.ll"), "sh2add");
    assert_eq!(project.read("b.ll"), stale_test());
}

#[test]
fn a_test_that_is_stale_only_by_its_blanks_is_refused_for_those() {
    let project = generated(&[&run_line(32, "CHECK"), SCALED]);
    project.edit("a.ll", "=CHECK\n", "=CHECK \n");
    project.refuses(ZBA).says("blanks or line ends");
}
