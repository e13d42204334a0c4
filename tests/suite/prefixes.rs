//! `--fix-prefixes` and `--merge-prefixes`.

use crate::support::*;

fn run_lines(text: &str) -> Vec<&str> {
    text.lines()
        .filter_map(|line| line.strip_prefix("; RUN: "))
        .collect()
}

fn lists(text: &str) -> Vec<&str> {
    run_lines(text)
        .into_iter()
        .map(|line| line.rsplit('=').next().unwrap())
        .collect()
}

fn test(runs: &[(&str, &str)], functions: i32) -> String {
    let runs = runs.iter().map(|(flags, prefixes)| {
        format!("; RUN: llc {flags} < %s | FileCheck %s --check-prefixes={prefixes}\n")
    });
    runs.chain((0..functions).map(|number| adder(&format!("f{number}"), number + 1)))
        .collect()
}

#[test]
fn fix_adds_one_prefix_for_each_group_of_runs_that_agree() {
    let runs = [
        ("-mtriple=riscv32", "CHECK"),
        ("-mtriple=riscv64", "CHECK"),
        ("-mtriple=riscv64 -mattr=+m", "CHECK"),
    ];
    assert_eq!(
        lists(&Project::with(test(&runs, 1)).update("--strict --fix-prefixes")),
        ["CHECK,RV32", "CHECK,RV64", "CHECK,RV64"]
    );
}

#[test]
fn fix_reorders_where_that_is_enough() {
    let runs = [
        ("-mtriple=riscv64", "PLAIN,CHECK"),
        ("-mtriple=riscv64 -mattr=+m", "CHECK"),
    ];
    assert_eq!(
        lists(&Project::with(test(&runs, 1)).update("--strict --fix-prefixes")),
        ["CHECK,PLAIN", "CHECK"]
    );
}

#[test]
fn edits_keep_layout_and_spelling_and_names_avoid_the_files_words() {
    let runs = "; RUN: llc -mtriple=riscv32 < %s \\\n\
                ; RUN:   | FileCheck  -check-prefix 'CHECK' %s\n\
                ; RUN: llc -mtriple=aarch64 < %s | FileCheck %s -DX=1\n; RV32: a remark\n";
    let text = Project::with(runs.to_owned() + &adder("inc", 1)).update("--fix-prefixes");
    let wanted = [
        "llc -mtriple=riscv32 < %s \\",
        "  | FileCheck  -check-prefixes 'CHECK,RISCV32' %s",
        "llc -mtriple=aarch64 < %s | FileCheck %s -check-prefixes=CHECK,AARCH64 -DX=1",
    ];
    assert_eq!(run_lines(&text), wanted);
}

#[test]
fn a_line_whose_prefixes_come_from_a_define_is_named_and_left() {
    let defined = "; DEFINE: %{check} = FileCheck %s --check-prefix=CHECK\n\
                   ; RUN: llc -mtriple=riscv32 < %s | %{check}\n";
    let project = Project::with(format!("{defined}{RUN}{}", adder("inc", 1)));
    project
        .run("--fix-prefixes a.ll")
        .exits(0)
        .says("a.ll:2: warning: the prefixes of this RUN line cannot be edited");
    assert_has(&project.read("a.ll"), defined);
    assert_has(&project.read("a.ll"), "; RV64-LABEL: inc:");
}

const GPUS: [(&str, &str); 3] = [
    ("-mtriple=amdgcn -mcpu=gfx900", "GFX9,IDLE"),
    ("-mtriple=amdgcn -mcpu=gfx1010", "GFX10"),
    ("-mtriple=amdgcn -mcpu=gfx1100", "GFX11"),
];

#[test]
fn merge_shares_blocks_drops_unused_prefixes_and_reports_the_saving() {
    let project = Project::with(test(&GPUS, 3));
    project
        .run("--merge-prefixes a.ll")
        .exits(0)
        .prints("15 check lines saved");
    assert_eq!(
        lists(&project.update("")),
        ["GFX9", "GFX10PLUS", "GFX10PLUS"]
    );
}

#[test]
fn merge_adds_no_prefix_for_a_few_lines_or_past_the_limit() {
    for (functions, flags) in [(1, ""), (3, "--max-new-prefixes 0")] {
        let text =
            Project::with(test(&GPUS, functions)).update(&format!("--merge-prefixes {flags}"));
        assert_eq!(lists(&text), ["GFX9", "GFX10", "GFX11"]);
    }
}

#[test]
fn a_hand_written_check_keeps_its_prefix_on_its_run_line() {
    let text = Project::with(test(&GPUS, 3) + "; GFX11: NumVgprs: 1\n").update("--merge-prefixes");
    assert_eq!(lists(&text), ["GFX9", "GFX10PLUS", "GFX10PLUS,GFX11"]);
}

#[test]
fn mir_is_fixed_too_and_diff_shows_it() {
    let runs = [
        ("-mtriple=riscv32 -stop-after=finalize-isel", "CHECK"),
        ("-mtriple=riscv64 -stop-after=finalize-isel", "CHECK"),
    ];
    let project = Project::with(test(&runs, 1));
    project
        .run("--fix-prefixes --diff a.ll")
        .exits(1)
        .prints("+  ; RV64-LABEL: name: f0");
    assert_eq!(
        lists(&project.update("--fix-prefixes")),
        ["CHECK,RV32", "CHECK,RV64"]
    );
}

#[test]
fn a_name_comes_from_what_sets_its_run_lines_apart() {
    let named = |prefixes: [&str; 4]| {
        let flags = [
            "-mtriple=riscv32",
            "-mtriple=riscv32 -O1",
            "-mtriple=riscv32 -mattr=+zba -O0",
            "-mtriple=riscv64",
        ];
        let text = Project::with(test(
            &flags.into_iter().zip(prefixes).collect::<Vec<_>>(),
            5,
        ))
        .update("--merge-prefixes");
        lists(&text)[0].to_owned()
    };
    assert_eq!(
        named(["A-SOFT-ABI", "B-SOFT-ABI", "C-SOFT-ABI", "RV32"]),
        "SOFT-ABI"
    );
    assert_eq!(named(["A1", "B1", "C1", "D1"]), "RV32");
}

#[test]
fn blocks_stay_with_a_prefix_that_a_hidden_line_reads() {
    let hidden =
        "; RUN: %if other %{ llc -mtriple=riscv32 < %s | FileCheck %s --check-prefix=B %}\n";
    let runs = [("-mtriple=riscv32", "A"), ("-mtriple=riscv32 -O1", "B")];
    assert_has(
        &Project::with(hidden.to_owned() + &test(&runs, 5)).update("--merge-prefixes"),
        "; B-LABEL: f0:",
    );
}

#[test]
fn a_quoted_list_at_the_end_of_a_line_is_edited() {
    let runs = [
        ("-mtriple=riscv32", "'CHECK'"),
        ("-mtriple=riscv64", "\"CHECK\""),
    ];
    let text = Project::with(test(&runs, 1)).update("--strict --fix-prefixes");
    assert_eq!(lists(&text), ["'CHECK,RV32'", "\"CHECK,RV64\""]);
}

#[test]
fn runs_with_nothing_in_common_get_a_neutral_name_and_advice() {
    let runs = [
        ("-mtriple=riscv32", "CHECK"),
        ("-mtriple=riscv64", "CHECK"),
        ("-mtriple=riscv64", "CHECK"),
    ];
    // Only `sed` sets the last line apart.
    let (start, end) = test(&runs, 1)
        .rsplit_once("| FileCheck")
        .map(|(a, b)| (a.to_owned(), b.to_owned()))
        .unwrap();
    let project = Project::with(format!("{start}| sed s/a0/t0/ | FileCheck{end}"));
    project
        .run("--fix-prefixes a.ll")
        .exits(0)
        .says("pass --rename-prefix CHECK2=NAME");
    assert_eq!(
        lists(&project.read("a.ll")),
        ["CHECK,RV32", "CHECK,CHECK2", "CHECK,CHECK3"]
    );
}
