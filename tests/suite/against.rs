//! `--against`. The old llc is the real one with another flag, or one that fails on purpose.

use serde_json::{Value, json};

use crate::support::*;

/// Without the M extension, RISC-V multiplies by a call.
const SQUARE: &str = "define i32 @square(i32 %x) {\n  %r = mul i32 %x, %x\n  ret i32 %r\n}\n";
const WITH_M: &str = r#"exec "$REAL" -mattr=+m "$@""#;

fn project(run_lines: &str, code: &str, old_llc: &str) -> Project {
    let project = Project::with(format!("{run_lines}{code}"));
    set_old_llc(&project, old_llc);
    project
}

/// It answers `--help` as an llc, whatever else it does.
fn set_old_llc(project: &Project, body: &str) {
    let help = r#"[ "$1" = --help ] && exec "$REAL" --help"#;
    project.script("../old/llc", &format!("{help}\n{body}"));
}

/// The only test is skipped, which leaves nothing to review.
#[track_caller]
fn skipped(project: &Project, args: &str) -> Ran {
    let ran = against(project, args).exits(2).prints("1 skipped");
    assert_lacks(&ran.stdout, "No block changed");
    ran.says("nothing could be compared")
}

fn against(project: &Project, args: &str) -> Ran {
    project.run(&format!("--against ../old/llc {args}"))
}

/// The JSON entry of `a.ll`, which must stay as it is, with nothing new beside it.
#[track_caller]
fn review(project: &Project, flags: &str) -> Value {
    let before = (project.read("a.ll"), project.names_in(""));
    let ran = against(project, &format!("--format json {flags} a.ll"));
    assert_eq!((project.read("a.ll"), project.names_in("")), before);
    ran.exits(0).json()["files"][0].clone()
}

#[track_caller]
fn only_change(project: &Project) -> Value {
    let file = review(project, "");
    assert_eq!(file["changes"].as_array().unwrap().len(), 1, "{file}");
    file["changes"][0].clone()
}

#[test]
fn a_hand_written_test_that_passes_is_found_and_reviewed() {
    let code = format!("; CHECK: ret\n{SQUARE}{}", adder("same", 1));
    let project = project(RUN, &code, WITH_M);
    project.lit("a.ll").exits(0);
    let change = only_change(&project);
    assert_eq!(change["function"], "square");
    assert_eq!(change["line"], 3);
    assert_eq!(change["metrics"]["calls"], json!([0, 1]));
    against(&project, ".").exits(0).prints("square");
    skipped(&project, "--update-only .");
}

#[test]
fn a_generated_test_is_compared_in_full_whatever_its_filters() {
    let project = project(RUN, SQUARE, WITH_M);
    let text = project.update("--filter ret");
    let change = only_change(&project);
    assert_eq!(change["metrics"]["calls"], json!([0, 1]));
    let label = text.lines().position(|line| line.contains("-LABEL"));
    assert_eq!(change["line"], label.unwrap() + 1);
}

#[test]
fn the_code_is_compared_whatever_the_run_line_does_with_it() {
    for command in [
        "llc -mtriple=riscv64 %s",
        "llc -mtriple=riscv64 %s -o /dev/null",
        "llc -mtriple=riscv64 -filetype=null < %s",
        "llc -mtriple=riscv64 -filetype obj -o=%t.o %s && llvm-objdump -d %t.o | FileCheck %s",
        "llc -mtriple=riscv64 < %s 2>&1 | grep ret | count 1",
        "cat %s > %t.ll\n; RUN: llc -mtriple=riscv64 -asm-verbose=false %t.ll -o %t.s",
        "opt -passes=verify %s | llc -mtriple=riscv64 | FileCheck %s",
    ] {
        let change = only_change(&project(&format!("; RUN: {command}\n"), SQUARE, WITH_M));
        assert_eq!(change["metrics"]["calls"], json!([0, 1]), "{command}");
    }
}

#[test]
fn the_old_llc_uses_its_own_tools_and_borrows_the_rest() {
    let run = "; RUN: prepare < %s | llc -mtriple=riscv64\n";
    let project = project(run, &adder("f", 1), r#"exec "$REAL" "$@""#);
    project.script("../new/llc", r#"exec "$REAL" "$@""#);
    project.script("../new/prepare", "cat");
    let file = review(&project, "--llc-binary ../new/llc");
    assert_eq!(
        (&file["changes"], &file["messages"]),
        (&json!([]), &json!([]))
    );

    project.script("../old/prepare", "sed s/@f/@g/");
    let changes = &review(&project, "--llc-binary ../new/llc")["changes"];
    let kind_of = |name: &str| {
        let mut changes = changes.as_array().unwrap().iter();
        changes.find(|it| it["function"] == name).unwrap()["kind"].clone()
    };
    assert_eq!([kind_of("f"), kind_of("g")], ["added", "removed"]);
}

#[test]
fn an_equal_difference_counts_once_and_each_other_has_its_own_prefix() {
    let line = |flags, prefix| {
        format!("; RUN: llc {flags} < %s | FileCheck %s --check-prefixes={prefix},ALL\n")
    };
    let lines = line("-mtriple=riscv64", "A")
        + &line("-mtriple=riscv64 -O3", "B")
        + &line("-mtriple=riscv32", "C");
    let code = format!("; ALL-LABEL: square:\n; ALL: ret\n{SQUARE}");
    let file = review(&project(&lines, &code, WITH_M), "");
    let changes = file["changes"].as_array().unwrap();
    let prefixes: Vec<&Value> = changes.iter().map(|change| &change["prefix"]).collect();
    assert_eq!(prefixes, ["A", "C"]);
}

#[test]
fn amdgpu_has_the_figures_that_follow_each_function() {
    let kernel = |name, register| {
        format!(
            "define amdgpu_kernel void @{name}() {{\n  \
             call void asm sideeffect \"\", \"~{{{register}}},~{{s20}}\"()\n  ret void\n}}\n"
        )
    };
    let code = kernel("first", "v3") + &kernel("second", "v99") + &kernel("third", "v5");
    let run = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s\n";
    let project = project(
        run,
        &code,
        r#"sed 's/v99},~{s20/v9},~{s10/' | "$REAL" "$@""#,
    );
    let change = only_change(&project);
    assert_eq!(change["function"], "second");
    assert_eq!(change["metrics"]["vgprs"], json!([10, 100]));
    assert_eq!(change["metrics"]["occupancy"][1], 2);
    assert!(change["metrics"]["sgprs"].is_array());

    let code = "define void @f() {\n  %p = alloca [8 x i32], addrspace(5)\n  \
                store volatile i32 1, ptr addrspace(5) %p\n  ret void\n}\n";
    project.write("a.ll", format!("{run}{code}"));
    project.script("../old/llc", r#"grep -v volatile | "$REAL" "$@""#);
    let metrics = &only_change(&project)["metrics"];
    assert_eq!(metrics["scratch"][0], 0);
    assert!(metrics["code-size"].is_array());
}

#[test]
fn mir_has_its_stack_size() {
    let run = "; RUN: llc -mtriple=riscv64 -stop-after=prologepilog < %s\n";
    let metrics = &only_change(&project(run, SQUARE, WITH_M))["metrics"];
    assert_eq!(metrics["stack"], json!([0, 16]));
    assert_eq!(metrics["calls"], json!([0, 1]));
}

#[test]
fn a_line_that_the_old_llc_cannot_serve_is_named_and_the_others_are_compared() {
    let lines = format!("{RUN}; RUN: llc -mtriple=riscv32 < %s\n");
    for (fault, message) in [
        ("echo 'no such flag' >&2; exit 1", "with the old llc"),
        (r#"exec "$REAL" -mattr=+newer "$@""#, "the old llc ignores"),
    ] {
        let old = format!("case $1 in *riscv32) {fault};; esac\n{WITH_M}");
        let project = project(&lines, SQUARE, &old);
        against(&project, "a.ll")
            .exits(0)
            .says("a.ll:2: warning: this RUN line is not compared")
            .says(message)
            .prints("square");
        against(&project, "--strict a.ll").exits(2);
    }
}

#[test]
fn a_test_that_the_old_llc_rejects_is_skipped_in_a_batch_and_an_error_alone() {
    let lines = format!("{RUN}; RUN: llc -mtriple=riscv32 < %s\n");
    let project = project(&lines, SQUARE, "echo 'unknown type' >&2; exit 1");
    against(&project, "a.ll").exits(2).says("unknown type");
    skipped(&project, ".").says("with the old llc, llc failed with exit code 1 (also at line 2)");

    project.write(
        "b.ll",
        format!("; RUN: llc -mtriple=aarch64 < %s\n{SQUARE}"),
    );
    set_old_llc(
        &project,
        r#"case $1 in *riscv*) exit 1;; esac; exec "$REAL" "$@""#,
    );
    against(&project, ".")
        .exits(0)
        .prints("1 reviewed, 1 skipped");
}

#[test]
fn a_failure_of_the_new_llc_alone_is_an_error_unless_the_test_rules_it_out() {
    let project = project(RUN, SQUARE, WITH_M);
    project.fake_llc("echo 'cannot select' >&2; exit 1");
    against(&project, ".")
        .exits(2)
        .says("with the new llc, but not with the old")
        .says("cannot select");
    project.write("a.ll", format!("; REQUIRES: toy\n{RUN}{SQUARE}"));
    skipped(&project, ".");

    project.write("a.ll", format!("{RUN}{SQUARE}"));
    project.fake_llc("echo 'unable to get target' >&2; exit 1");
    skipped(&project, ".").says("lacks the target");
    set_old_llc(&project, "exit 1");
    skipped(&project, ".").says("with both compilers");
}

#[test]
fn a_test_without_code_to_compare_is_skipped() {
    for (lines, code) in [
        ("; RUN: not llc -mtriple=none < %s\n", SQUARE),
        (RUN, "@g = global i32 1\n"),
    ] {
        let ran = against(&project(lines, code, WITH_M), "--format json a.ll");
        let file = &ran.exits(2).json()["files"][0];
        assert_eq!(file["status"], "skipped", "{file}");
    }
}

#[test]
fn a_bad_path_or_a_flag_about_checks_is_refused() {
    let project = project(RUN, SQUARE, WITH_M);
    project
        .refuses("--against ./missing")
        .says("./missing")
        .says("no such executable");
    for flag in ["--mend", "--check", "--since HEAD", "--filter x"] {
        project
            .refuses(&format!("--against ../old/llc {flag}"))
            .says("cannot be used with");
    }
}

#[test]
fn it_works_with_each_way_to_choose_tests_and_to_report() {
    let code = format!("{SQUARE}{}", SQUARE.replace("square", "other"));
    let project = project(RUN, &code, WITH_M);
    project.write("b.ll", project.read("a.ll"));
    project.init_git();
    project.edit("b.ll", "@other", "@edited");
    against(&project, "--changed").exits(0).prints("1 test:");
    project.shell("git add b.ll; echo broken >>b.ll").exits(0);
    against(&project, "--staged --format json")
        .exits(0)
        .prints("edited");
    project.shell("git checkout b.ll").exits(0);
    against(&project, "--shard 1/2 .")
        .exits(0)
        .prints("1 test:");
    let changes = &review(&project, "--function other")["changes"];
    assert_eq!(changes.as_array().unwrap().len(), 1);

    against(&project, "--function typo a.ll")
        .exits(2)
        .says("no function `typo`");

    against(&project, "--html ../page.html a.ll").exits(0);
    assert_has(&project.read("../page.html"), "__muldi3");
    against(&project, "--format junit a.ll")
        .exits(0)
        .prints("a.ll");
    against(&project, "--format github a.ll")
        .exits(0)
        .says("square");
}

#[cfg(target_os = "linux")]
#[test]
fn the_old_results_come_from_the_cache_after_a_rebuild() {
    let project = Project::with(format!("{RUN}{SQUARE}"));
    let args = format!("-v --against {} a.ll", LLVM.join("llc").display());
    project.fake_llc(WITH_M);
    assert_lacks(&project.run(&args).exits(0).stderr, "# cached");
    project.fake_llc(r#"exec "$REAL" -mattr=+zmmul "$@""#);
    let ran = project.run(&args).exits(0).prints("square");
    assert_eq!(ran.stderr.matches("# cached").count(), 1);
}

#[test]
fn a_program_that_is_no_llc_is_refused() {
    let project = project(RUN, SQUARE, WITH_M);
    project.refuses("--against opt").says("is no llc");
    project.script("../old/llc", "echo 'libLLVM.so is missing' >&2; exit 127");
    against(&project, ".")
        .exits(2)
        .says("libLLVM.so is missing");
}

#[test]
fn diff_prints_the_code_and_writes_no_test() {
    let project = project(RUN, &format!("{SQUARE}{}", adder("same", 7)), WITH_M);
    let before = project.read("a.ll");
    let ran = against(&project, "--diff a.ll").exits(0);
    let ran = ran
        .prints("+++ b/a.ll:2: square")
        .prints("\n-\tmulw\ta0, a0, a0\n");
    assert_lacks(&ran.prints("\n+\tcall\t__muldi3\n").stdout, "same");
    assert_eq!(project.read("a.ll"), before);
}
