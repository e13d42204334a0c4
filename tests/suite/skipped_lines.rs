//! RUN lines that get no checks are named, and prefixes that FileCheck rejects are refused.

use crate::support::*;

/// A test whose line 1 is sound, and whose line 2 is this one.
fn beside_a_sound_line(line: &str) -> Project {
    Project::with(format!("{RUN}; {line}\n{}", adder("inc", 1)))
}

/// Each line, and what its warning says.
const SLIPS: [(&str, &str); 17] = [
    (
        "RUN: llc < %s | Filecheck %s --check-prefix=B",
        "`Filecheck` is not",
    ),
    ("RUN: llc < %s | FielCheck %s", "`FielCheck` is not"),
    (
        "RUN: llc < %s | check %s --check-prefix=B",
        "`check` is not",
    ),
    ("RUN: llc < %s FileCheck %s", "no pipe leads"),
    ("RUN: llc < %s > FileCheck %s", "no pipe leads"),
    (
        "RUN: llc < %s || FileCheck %s --check-prefix=B",
        "no pipe leads",
    ),
    ("RUN: llc -mattr='+m < %s | FileCheck %s", "close the quote"),
    ("RUN: llc < %s | FileCheck --check-prefix=B", "pass it `%s`"),
    (
        "RUN: lcc < %s | FileCheck %s --check-prefix=B",
        "`lcc` is not `llc`",
    ),
    (
        "RUN: LLC < %s | FileCheck %s --check-prefix=B",
        "`LLC` is not `llc`",
    ),
    (
        "RUN: %wide < %s | FileCheck %s --check-prefix=B",
        "`%wide` is unknown",
    ),
    (
        "RUN: %ppc_llc < %s | FileCheck %s --check-prefix=B",
        "`%ppc_llc` is unknown",
    ),
    (
        "RUN: %{cg} < %s | FileCheck %s --check-prefix=B",
        "[substitutions]",
    ),
    ("RUN: llc < %s | %fc %s", "`%fc` is unknown"),
    (
        "RUN llc < %s | FileCheck %s --check-prefix=B",
        "`RUN` is not `RUN:`",
    ),
    (
        "Run: llc < %s | FileCheck %s --check-prefix=B",
        "`Run:` is not",
    ),
    (
        "RNU: llc < %s | FileCheck %s --check-prefix=B",
        "`RNU:` is not",
    ),
];

#[test]
fn a_slip_is_named_with_its_line() {
    for (line, said) in SLIPS {
        let project = beside_a_sound_line(line);
        project.refuses("--strict").says("a.ll:2").says(said);
    }
}

#[test]
fn with_no_line_left_the_error_names_the_slip() {
    for (line, said) in SLIPS {
        let project = Project::with(format!("; {line}\n{}", adder("inc", 1)));
        project.refuses("").says("a.ll:1").says(said);
    }
}

#[test]
fn a_line_with_another_purpose_raises_no_alarm() {
    for line in [
        "RUN: llc -mtriple=riscv64 < %s -o /dev/null",
        "RUN: llc -mtriple=riscv64 < %s | grep FileCheck.cpp | count 0",
        "RUN: opt -S < %s | FileCheck %s --check-prefix=B\n; B: define",
        "RUN: %python gen.py | FileCheck %s --check-prefix=B\n; B: done",
        "RUN: lli %s | FileCheck %s --check-prefix=B\n; B: 1",
        "XUN: llc < %s | FileCheck %s --check-prefix=B",
        "Run llc by hand to see it.",
    ] {
        beside_a_sound_line(line).run("--strict a.ll").exits(0);
    }
}

#[test]
fn a_skipped_reader_of_generated_blocks_is_named() {
    let project = Project::with(stale_test());
    project.update("");
    let reader = "; RUN: cat %S/saved.s | FileCheck %s\n";
    project.edit("a.ll", RUN, &format!("{RUN}{reader}"));
    let ran = project.refuses("--strict");
    ran.says("a.ll:3").says("generated blocks of CHECK");
}

#[test]
fn padded_checks_of_disassembly_are_not_taken_for_generated_blocks() {
    let reader = "; RUN: llc -filetype=obj < %s | llvm-objdump -d - | FileCheck %s -check-prefix=O";
    let function = "define void @f() {\n; O-LABEL: <f>:\n; O:       ret\n  ret void\n}\n";
    let project = Project::with(format!("{NOTE}{RUN}{reader}\n{function}"));
    project.run("--strict a.ll").exits(0);
}

#[test]
fn a_prefix_list_is_refused_just_if_file_check_rejects_it() {
    let with_options = |options: &str| {
        let run = RUN.replace('\n', &format!(" {options}\n"));
        Project::with(run + &adder("inc", 1))
    };
    for options in [
        "--check-prefix=SSE4.1",
        "--check-prefix=",
        "--check-prefix=A,B",
        "--check-prefixes=A,",
        "--check-prefixes=A,B,A",
        "--check-prefix=A --check-prefix A",
        "--check-prefix=COM",
        "--comment-prefixes=CHECK",
        "--comment-prefixes=Z.",
    ] {
        let project = with_options(options);
        project.refuses("--no-verify").says("FileCheck rejects");
        project.lit("a.ll").exits(1).prints("error: supplied");
    }
    for options in [
        "--check-prefix=64_b-",
        "--check-prefix=A --comment-prefixes=CHECK",
    ] {
        with_options(options).update("");
    }
}
