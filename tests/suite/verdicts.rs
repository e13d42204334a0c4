//! The verdict of `--mend` and `--failing` on a whole test, beside that of the real lit.

use serde_json::{Value, json};

use crate::support::*;

const LLC: &str = "llc -mtriple=riscv64";

fn with_script(script: &str) -> Project {
    let lines: String = script.lines().map(|line| format!("; {line}\n")).collect();
    Project::with(lines.replace("LLC", LLC) + &adder("inc", 1))
}

fn file_report(project: &Project, flags: &str) -> Value {
    project.run(&format!("{flags} --format json a.ll")).json()["files"][0].clone()
}

#[test]
fn the_verdict_is_lits() {
    let scripts = [
        (true, "RUN: LLC < %s"),
        (true, "RUN: LLC %s -o %t.s\nRUN: grep addiw %t.s | count 1"),
        (false, "RUN: LLC %s -o %t.s\nRUN: grep addiw %t.s | count 2"),
        (
            true,
            "RUN: not LLC -unheard-of < %s 2>&1 | FileCheck %s\nCHECK: Unknown command",
        ),
        (false, "RUN: not LLC < %s"),
        (true, "RUN: LLC < %s | not FileCheck %s\nCHECK: absent"),
        (false, "RUN: LLC < %s | not FileCheck %s\nCHECK: addiw"),
        (true, "RUN: LLC < %s | FileCheck %s || true\nCHECK: absent"),
        (
            false,
            "RUN: LLC < %s | FileCheck %s\nRUN: opt -passes=unheard-of %s\nCHECK: addiw",
        ),
        (
            true,
            "XFAIL: *\nRUN: LLC < %s | FileCheck %s\nCHECK: absent",
        ),
        (
            false,
            "XFAIL: *\nRUN: LLC < %s | FileCheck %s\nCHECK: addiw",
        ),
        (
            false,
            "XFAIL: elsewhere\nRUN: LLC < %s | FileCheck %s\nCHECK-NOT: addiw",
        ),
        (
            true,
            "RUN: %if never %{ LLC < %s | FileCheck %s %}\nCHECK: absent",
        ),
        (
            true,
            "RUN: export WORD=addiw\nRUN: printenv WORD | FileCheck %s\nCHECK: addiw",
        ),
        (
            true,
            "RUN: mkdir -p %t\nRUN: pushd %t\nRUN: LLC < %s\nRUN: popd",
        ),
        (false, "RUN: no-such-program"),
        (
            true,
            "RUN: LLC < %s | FileCheck %s -v --dump-input fail\nCHECK: ret",
        ),
        (
            false,
            "RUN: LLC < %s | FileCheck %s --dump-input=1\nCHECK: ret",
        ),
        (
            false,
            "RUN: LLC < %s | FileCheck %s --dump-input\nCHECK: ret",
        ),
        (false, "RUN: LLC < %s | FileCheck %s -v=3\nCHECK: ret"),
    ];
    for (passes, script) in scripts {
        let project = with_script(script);
        // Debian's lit exits 0 on an unexpected pass, and LLVM's own does not.
        let lit = project.lit("a.ll");
        let lit_passes = lit.code == Some(0) && !lit.stdout.contains("XPASS");
        assert_eq!(lit_passes, passes, "{script}");
        assert_eq!(
            file_report(&project, "--mend --check")["passes"],
            passes,
            "{script}"
        );
    }
}

#[test]
fn a_test_that_lit_would_not_run_is_not_judged() {
    let project = with_script("REQUIRES: unheard-of\nRUN: false");
    let report = file_report(&project, "--mend");
    assert_eq!(
        (&report["passes"], &report["status"]),
        (&Value::Null, &json!("skipped"))
    );

    let project = with_script("RUN: false");
    project.write(
        "lit.cfg",
        project.read("lit.cfg") + "config.unsupported = True\n",
    );
    project.run("--mend a.ll").exits(0);
}

#[test]
fn flags_that_lits_config_adds_to_llc_count() {
    let project = with_script("RUN: LLC < %s | FileCheck %s\nCHECK: c.addiw");
    let rule = r#"config.substitutions.append((r"\bllc\b", "llc -mattr=+c -M no-aliases"))"#;
    project.write("lit.cfg", project.read("lit.cfg") + rule);
    project.lit("a.ll").exits(0);
    assert_eq!(file_report(&project, "--mend --check")["passes"], true);
}

#[test]
fn failing_spares_a_loose_layout_and_updates_a_wrong_block() {
    let project = Project::with(stale_test());
    let fresh = project.update("");
    project.edit("a.ll", "NEXT:    ret", "NEXT: ret");
    project.run("--check a.ll").exits(1);
    project.run("--check --failing a.ll").exits(0);
    project.edit("a.ll", "a0, 1", "a0, 9");
    assert_eq!(file_report(&project, "--check --failing")["passes"], false);
    assert_eq!(file_report(&project, "--failing")["passes"], true);
    assert_eq!(project.read("a.ll"), fresh);
}

#[test]
fn prefixes_are_added_only_where_a_function_would_lose_its_checks() {
    let project = Project::with(stale_test());
    project.update("");
    project.edit("a.ll", RUN, &format!("{RUN}{}", RUN.replace("64", "32")));
    project.run("--mend a.ll").exits(0);
    project.lit("a.ll").exits(0);
    assert_has(&project.read("a.ll"), "RV32-NEXT:    addi a0, a0, 1");
}

#[test]
fn a_test_whose_feature_is_ignored_is_left_as_it_is() {
    let project = Project::with(stale_test());
    project.update("");
    project.edit("a.ll", "riscv64", "riscv64 -mattr=+mmm");
    project.edit("a.ll", "a0, 1", "a0, 9");
    for redirection in ["", "2>&1"] {
        project.edit("a.ll", "< %s", &format!("< %s {redirection}"));
        let before = project.read("a.ll");
        project.run("--mend a.ll").exits(1).says("mmm");
        assert_eq!(project.read("a.ll"), before);
    }
}

#[test]
fn another_scripts_checks_go_to_that_script_or_are_left() {
    let note = NOTE.replace("update_llc_test", "update_test");
    let run = "; RUN: opt -S < %s | FileCheck %s\n; CHECK: add i32 %x, 9\n";
    let project = Project::with(format!("{note}{run}{}", adder("inc", 1)));
    project.init_git();
    project
        .run("--mend a.ll")
        .exits(1)
        .says("update_test_checks.py");
    let script = "import pathlib, sys\ntest = pathlib.Path(sys.argv[1])\n\
                  test.write_text(test.read_text().replace('%x, 9', '%x, 1'))\n";
    project.write("llvm/utils/update_test_checks.py", script);
    project.run("--mend a.ll").exits(0);
    project.lit("a.ll").exits(0);
}

#[test]
fn conflict_markers_in_blocks_are_mended() {
    let project = Project::with(stale_test());
    let fresh = project.update("");
    let check = "; CHECK-NEXT:    ret\n";
    project.edit(
        "a.ll",
        check,
        &format!("<<<<<<< a\n{check}=======\n>>>>>>> b\n"),
    );
    project.run("--mend a.ll").exits(0);
    assert_eq!(project.read("a.ll"), fresh);
}
