//! Choosing tests and finding llc.

use crate::support::*;

fn hand_written() -> String {
    format!("{RUN}; CHECK: never printed\n{}", adder("inc", 1))
}

fn selected(project: &Project, args: &str) -> Vec<String> {
    let report = project.run(&format!("--check --format json {args}")).json();
    report["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn folders_globs_and_lists_select_tests() {
    let project = Project::new();
    for name in ["t/a.ll", "t/deep/b.ll", "t/Inputs/c.ll", "t/a.ll.orig"] {
        project.write(name, stale_test());
    }
    project.write("t/mine.ll", hand_written());
    project.write("list", "t/deep/b.ll\r\n\r\nt/a.ll\r\n");
    assert_eq!(selected(&project, "t"), ["t/a.ll", "t/deep/b.ll"]);
    assert_eq!(selected(&project, "t/*/b.ll"), ["t/deep/b.ll"]);
    assert_eq!(selected(&project, "@list"), ["t/deep/b.ll", "t/a.ll"]);
}

#[test]
fn globs_visit_a_folder_once_whatever_links_lead_to_it() {
    let project = Project::new();
    project.write("t/deep/a.ll", stale_test());
    project.write("elsewhere/b.ll", stale_test());
    project
        .shell("ln -s . t/a; ln -s .. t/deep/up; ln -s ../elsewhere t/out")
        .exits(0);
    assert_eq!(
        selected(&project, "t/**/*.ll"),
        ["t/deep/a.ll", "t/out/b.ll"]
    );
    assert_eq!(
        selected(&project, &format!("t/{}a.ll", "*/".repeat(30))).len(),
        1
    );
}

#[test]
fn git_selects_changed_generated_tests() {
    let project = Project::with(stale_test());
    project.write("same.ll", stale_test());
    project.init_git();
    project.edit("a.ll", "%x, 1", "%x, 2");
    project.write("new.ll", stale_test());
    project.write("mine.ll", hand_written());
    assert_eq!(selected(&project, "--changed"), ["a.ll", "new.ll"]);
    project.shell("git add new.ll").exits(0);
    assert_eq!(selected(&project, "--staged"), ["new.ll"]);
    project.commit();
    assert_eq!(selected(&project, "--changed=HEAD~"), ["a.ll", "new.ll"]);
}

#[test]
fn lit_failed_reads_all_three_reports_and_leaves_hand_written_tests() {
    let project = Project::with(stale_test());
    project.write("fine.ll", project.update(""));
    project.write("a.ll", stale_test());
    project.write("mine.ll", hand_written());
    project.write("../log", project.lit(". -o ../report.json").exits(1).stdout);
    for report in ["../log", "../report.json", "../lit/.lit_test_times.txt"] {
        project.write("a.ll", stale_test());
        let ran = project.run(&format!("--lit-failed {report}")).exits(0);
        ran.prints("2 tests: 1 updated, 1 skipped")
            .says("mine.ll: note: skipped: it has no note");
    }
    project.lit("a.ll").exits(0);
    assert_eq!(project.read("mine.ll"), hand_written());
}

#[test]
fn lits_update_tests_calls_us() {
    let project = Project::with(stale_test());
    project.write("mine.ll", hand_written());
    std::fs::copy(
        in_repository("docs/examples/llc_checks_lit.py"),
        project.path("llc_checks_lit.py"),
    )
    .unwrap();
    let guide = std::fs::read_to_string(in_repository("docs/mending.md")).unwrap();
    let snippet = guide
        .split_once("```python\n")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0;
    project.write("lit.cfg", project.read("lit.cfg") + snippet);
    // Only lit's substitution leads to an llc that works.
    project.fake_llc("exit 1");
    project.script("../built/llc", "exec \"$REAL\" \"$@\"");
    let llc = project.path("../built/llc");
    let substitution = format!(
        "config.substitutions.append((r'\\bllc ', '{} '))\n",
        llc.display()
    );
    project.write("lit.cfg", project.read("lit.cfg") + &substitution);
    project
        .lit("--update-tests .")
        .exits(1)
        .prints("update-llc-checks: updated");
    project.lit("a.ll").exits(0);
    assert_eq!(project.read("mine.ll"), hand_written());
}

fn mock_checkout() -> Project {
    let project = Project::new();
    project.write(
        "cmake/Modules/LLVMVersion.cmake",
        "if(NOT DEFINED LLVM_VERSION_MAJOR)\n  set(LLVM_VERSION_MAJOR 7)\nendif()\n",
    );
    project.write("llvm/test/a.ll", stale_test());
    project
}

#[test]
fn llc_comes_from_the_flag_the_variable_the_config_the_checkout_then_path() {
    let project = mock_checkout();
    let uses = |prelude: &str, flags: &str, llc: &str| {
        project
            .shell(&format!("{prelude} update-llc-checks {flags} llvm/test"))
            .exits(0)
            .says(&format!("{llc} (LLVM 2"))
    };
    uses("", "", &LLVM.join("llc").to_string_lossy())
        .says("warning: the checkout is LLVM 7, but llc is version 2");
    for name in [
        "build-debug/bin/llc",
        "configured/llc",
        "variable/llc",
        "flag/llc",
    ] {
        project.script(name, "exec \"$REAL\" \"$@\"");
    }
    uses("", "", "build-debug/bin/llc");
    project.write(".update-llc-checks.toml", "llc = 'configured/llc'");
    uses("", "", "configured/llc");
    uses("LLC=variable/llc", "", "variable/llc");
    uses("LLC=variable/llc", "--llc-binary flag/llc", "flag/llc");
}

#[test]
fn a_versioned_llc_is_the_last_resort() {
    let project = Project::with(stale_test());
    project.script("../bin/llc-22", "exec \"$REAL\" \"$@\"");
    Ran::of(
        project
            .command(BINARY)
            .arg("a.ll")
            .env("PATH", project.path("../bin")),
    )
    .exits(0)
    .says("bin/llc-22 (LLVM");
}

#[test]
fn delegate_hands_other_scripts_tests_to_the_checkouts_script() {
    let project = mock_checkout();
    let foreign = "; NOTE: Assertions have been autogenerated by utils/update_test_checks.py\n";
    project.write("llvm/test/opt.ll", foreign);
    project.write(
        "llvm/utils/update_test_checks.py",
        "import sys\nopen(sys.argv[1], 'a').write('; done\\n')\n",
    );
    project
        .run("llvm/test")
        .exits(0)
        .prints("1 updated, 1 skipped");
    project
        .run("--delegate --check llvm/test")
        .exits(1)
        .prints("stale llvm/test/opt.ll");
    project
        .run("--delegate llvm/test")
        .exits(0)
        .prints("1 updated, 1 unchanged");
    assert_eq!(
        project.read("llvm/test/opt.ll"),
        format!("{foreign}; done\n")
    );
}

#[test]
fn a_delegated_script_that_is_killed_leaves_no_temporary_file() {
    let project = mock_checkout();
    let foreign = "; NOTE: Assertions have been autogenerated by utils/update_test_checks.py\n";
    project.write("llvm/test/opt.ll", foreign);
    project.write(
        "llvm/utils/update_test_checks.py",
        "import os, tempfile\ntempfile.mkdtemp()\nos.kill(os.getpid(), 9)\n",
    );
    project
        .run("--delegate llvm/test/opt.ll")
        .exits(2)
        .says("crashed");
    assert_eq!(project.names_in("../tmp"), [""; 0]);
}

#[test]
fn the_patches_of_all_shards_equal_a_plain_update_even_from_a_subfolder() {
    let project = Project::new();
    let names = ["sub/a.ll", "sub/b c.ll", "sub/deep/d.ll"];
    names
        .iter()
        .for_each(|name| project.write(name, stale_test().trim_end()));
    project.init_git();
    let shards = "for k in 1 2 3 4; \
                  do update-llc-checks --diff --shard $k/4 \"$PWD\" > ../../$k.patch \
                  || [ $? = 1 ]; done";
    project
        .shell(&format!("cd sub; {shards}; cat ../../?.patch | git apply"))
        .exits(0);
    assert_eq!(project.read("../4.patch"), "");
    let updated = Project::with(stale_test()).update("");
    assert_eq!(names.map(|name| project.read(name)), [&*updated; 3]);
}
