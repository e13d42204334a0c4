//! The bytes that we write.
//! Each file in `testdata/generated` is up to date and shows one behaviour.

use std::collections::BTreeMap;

use crate::support::*;

/// A project with those files, less their checks, and the files as they should be.
fn stripped() -> (Project, BTreeMap<String, String>) {
    let (project, mut expected) = (Project::new(), BTreeMap::new());
    for entry in in_repository("testdata/generated").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let text = testdata(&format!("generated/{name}"));
        let is_generated = |line: &&str| {
            let is_check = replace(line, r"^ *;( [-A-Z0-9]+:.*)?\n|^;; NOTE.*\n", "").is_empty();
            is_check
                && !["; RUN:", "; DEFINE:", "; REDEFINE:", "; NOTE:"]
                    .iter()
                    .any(|start| line.starts_with(start))
        };
        let bare: String = text
            .split_inclusive('\n')
            .filter(|line| !is_generated(line))
            .collect();
        assert_ne!(bare, text);
        project.write(&name, bare);
        expected.insert(name, text);
    }
    (project, expected)
}

fn regenerates(flags: &str, project: &Project, expected: &BTreeMap<String, String>) {
    project
        .run(&format!("{flags} --strict ."))
        .exits(0)
        .prints(&format!("{0} tests: {0} updated", expected.len()));
    for (name, text) in expected {
        assert_eq!(&project.read(name), text, "{name}");
    }
}

#[test]
fn one_command_regenerates_every_style_and_lit_passes() {
    let (project, expected) = stripped();
    regenerates("", &project, &expected);
    project.lit(".").exits(0);
    project.run("--check .").exits(0);
}

#[test]
fn the_plain_path_on_one_thread_gives_the_same_bytes() {
    let (project, expected) = stripped();
    regenerates("-j1 --no-cache --no-fork-server", &project, &expected);
}

#[test]
fn a_warm_cache_on_many_threads_gives_the_same_bytes() {
    let (project, expected) = stripped();
    let patch = project.run("--diff -j1 .").exits(1).stdout;
    assert_eq!(project.run("--diff -j9 .").stdout, patch);
    regenerates("-j9", &project, &expected);
}

#[test]
fn every_target_gets_a_block() {
    let text = Project::with(testdata("many-targets.ll")).update("--strict");
    assert_eq!(
        text.matches("-LABEL: nothing").count(),
        text.matches("RUN:").count()
    );
    for check in [
        "; WASM-NEXT:    # fallthrough-return\n",
        "; PTX-LABEL: nothing(\n",
        "; Z-NEXT:    br %r14\n",
        "; AIX-NEXT:    blr\n",
    ] {
        assert_has(&text, check);
    }
}

#[test]
fn a_new_file_gets_the_note_of_its_style_and_release() {
    for (name, script) in [
        ("mir-from-ir.ll", "mir"),
        ("mir-beside-assembly.ll", "llc"),
        ("known-bits.mir", "givaluetracking"),
    ] {
        let project = Project::new();
        project.write(
            name,
            testdata(&format!("generated/{name}"))
                .split_once('\n')
                .unwrap()
                .1,
        );
        project.run(&format!("--llvm-release 22 {name}")).exits(0);
        assert_has(
            &project.read(name),
            &format!(" by utils/update_{script}_test_checks.py UTC_ARGS: --version 6\n"),
        );
    }
}

const SELECTION_RUN: &str =
    "; RUN: llc -mtriple=riscv64 -debug-only=isel -o /dev/null < %s 2>&1 | FileCheck %s\n";

#[test]
fn instruction_selection_is_read_from_debug_output() {
    let project = Project::with(format!("{SELECTION_RUN}{}", adder("inc", 1)));
    project.fake_llc(&format!(
        "cat '{}' >&2",
        in_repository("testdata/isel-output.txt").display()
    ));
    let block = "; CHECK-LABEL: inc:\n; CHECK:       SelectionDAG has 4 nodes:\n\
                 ; CHECK-NEXT:    t0: ch,glue = EntryToken\n\
                 ; CHECK-NEXT:    t2: i32,ch = CopyFromReg t0, Register:i32 %0\n\
                 ; CHECK-NEXT:    t4: i32 = ADDIW t2, TargetConstant:i32<1>\n; CHECK-EMPTY:\n  %r";
    assert_has(&project.update(""), block);
}

#[test]
fn an_llc_without_assertions_is_named_as_the_cause() {
    let project = Project::with(format!("{SELECTION_RUN}{}", adder("inc", 1)));
    project.script(
        "../bin/llc",
        "echo \"llc: Unknown command line argument '$2'.\" >&2; exit 1",
    );
    project
        .refuses("")
        .says("needs an llc built with assertions");
}

#[test]
fn a_label_is_the_functions_own_even_if_its_comment_lands_on_another() {
    let code = "@g = global i32 0\ndefine ptr @f() nounwind {\n  ret ptr @g\n}\n";
    let project = Project::with(RUN.replace("riscv64", "powerpc -relocation-model=pic") + code);
    assert_has(&project.update(""), "; CHECK-LABEL: f:\n");
}

#[test]
fn mir_that_a_printer_pass_writes_to_stderr_is_checked() {
    let run = "# RUN: llc -mtriple=amdgcn -filetype=null -run-pass=amdgpu-print-rp %s 2>&1 \
               >/dev/null | FileCheck %s\n";
    let project = Project::new();
    project.write(
        "a.mir",
        format!(
            "{run}---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
        ),
    );
    project.run("--style mir a.mir").exits(0);
    assert_has(&project.read("a.mir"), "SGPR  VGPR\n");
    project.lit("a.mir").exits(0);
}

/// Updates `a.mir`, which must then pass lit and need no further update.
#[track_caller]
fn update_mir(flags: &str, text: &str) -> String {
    let project = Project::new();
    project.write("a.mir", text);
    project.run(&format!("--strict {flags} a.mir")).exits(0);
    project.lit("a.mir").exits(0);
    project.run("--check a.mir").exits(0);
    project.read("a.mir")
}

#[test]
fn checks_are_indented_so_that_the_yaml_stays_whole() {
    let run = "# RUN: llc -mtriple=aarch64 -run-pass=none -o - %s | FileCheck %s\n---\nname: f\n\
               body: |\n";
    let deep = update_mir(
        "",
        &format!("{run}      bb.0:\n        RET_ReallyLR\n...\n"),
    );
    assert_has(&deep, "bb.0:\n      ; CHECK-LABEL: name: f\n");
    let shallow = update_mir(
        "",
        &format!("{run} bb.0:\n  B %bb.1\n bb.1:\n  RET_ReallyLR\n...\n"),
    );
    assert_has(&shallow, "body: |\n ; CHECK-LABEL: name: f\n");

    let run = "# RUN: llc -mtriple=aarch64 -start-after=branch-relaxation -o - %s | FileCheck %s\n";
    let (module, body) = (
        "--- |\n    define void @f() {\n      ret void\n    }\n...\n",
        "body: |\n  bb.0:\n    RET undef $lr\n",
    );
    assert_has(
        &update_mir("", &format!("{run}{module}---\nname: f\n{body}...\n")),
        "{\n    ; CHECK-LABEL: f:\n",
    );
}

#[test]
fn assembly_from_mir_without_ir_is_refused_or_appended() {
    let assembly = "# RUN: llc -mtriple=aarch64 -start-after=branch-relaxation -o - %s \
                    | FileCheck %s --check-prefix=ASM\n";
    let text = format!("{assembly}---\nname: f\nbody: |\n  bb.0:\n    RET undef $lr\n...\n");
    let project = Project::new();
    project.write("a.mir", &text);
    project
        .run("a.mir")
        .exits(2)
        .says("a.mir:4: error: the test has no IR definition to hold the blocks of `f`");
    assert_has(
        &update_mir("--include-generated-funcs", &text),
        "# ASM-NEXT:    ret\n",
    );

    let note = "# NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py \
                UTC_ARGS: --version 5\n";
    project.write("a.mir", format!("{note}{text}"));
    project
        .run("a.mir")
        .exits(0)
        .says("a.mir:5: warning: the test has no IR definition to hold the blocks of `f`");
    assert_has(&project.read("a.mir"), "\n# ASM: {{.*}}\n");

    project.write(
        "a.mir",
        format!("# RUN: llc -mtriple=aarch64 -run-pass=none -o - %s | FileCheck %s\n{text}"),
    );
    project
        .run("--style mir a.mir")
        .exits(0)
        .says("a.mir:2: warning: this RUN line gets no checks");
}

#[test]
fn filecheck_options_from_the_environment_shape_the_checks() {
    let exported = format!("; RUN: export FILECHECK_OPTS=--match-full-lines\n{RUN}");
    for runs in [
        exported,
        RUN.replace(
            "FileCheck",
            "env FILECHECK_OPTS=--match-full-lines FileCheck",
        ),
    ] {
        assert_has(
            &Project::with(runs + &adder("inc", 1)).update(""),
            "; CHECK-LABEL: inc:{{.*}}\n",
        );
    }
}

#[test]
fn a_function_that_ptx_renames_is_found() {
    let text =
        RUN.replace("riscv64", "nvptx64") + &adder("a.b", 1).replace("define", "define internal");
    assert_has(
        &Project::with(text).update("--strict"),
        "; CHECK-LABEL: a_$_b(\n",
    );
}
