//! Which build supplies the tools, and which tests are taken when none is named.

use crate::support::*;

const X86: &str = "llvm/test/CodeGen/X86/a.ll";
const USES_OPT: &str = "; RUN: opt -S < %s | llc -mtriple=riscv64 | FileCheck %s\n";

fn add_tools(project: &Project, folder: &str, tools: &[&str]) {
    for tool in tools {
        let body = format!("exec '{}' \"$@\"", LLVM.join(tool).display());
        project.script(&format!("{folder}/{tool}"), &body);
    }
}

fn add_build(project: &Project, folder: &str, sources: &str, tools: &[&str]) {
    let home = project.path(sources);
    let cache = format!("CMAKE_HOME_DIRECTORY:INTERNAL={}\n", home.display());
    project.write(&format!("{folder}/CMakeCache.txt"), cache);
    add_tools(project, &format!("{folder}/bin"), tools);
}

/// Three targets, each with a source and with tests that need an update.
fn checkout() -> Project {
    let project = Project::new();
    project.write(".gitignore", "build\n");
    for source in ["Target/X86", "Target/ARM", "Target/Sparc", "CodeGen"] {
        project.write(&format!("llvm/lib/{source}/a.cpp"), "");
    }
    for folder in ["X86", "MIR/X86", "ARM", "Thumb2", "SPARC", "../Other"] {
        project.write(&format!("llvm/test/CodeGen/{folder}/a.ll"), stale_test());
    }
    project.write(
        "llvm/test/CodeGen/Thumb2/lit.local.cfg",
        "config.unsupported = \"ARM\" not in [\"ARM\"]\n",
    );
    project.init_git();
    project
}

#[test]
fn a_build_is_found_in_and_beside_the_checkout_by_its_cmake_cache() {
    for folder in ["release", "build/debug", "llvm/obj", "../beside"] {
        let project = checkout();
        add_build(&project, folder, "llvm", &["llc", "FileCheck"]);
        project.write("../another/llvm/test/a.ll", "");
        add_build(&project, "../newer", "../another/llvm", &["llc"]);
        let llc = format!("{}/bin/llc", folder.trim_start_matches('.'));
        project.run(X86).exits(0).says(&llc);
    }
}

#[test]
fn the_build_that_the_user_is_in_comes_first_and_leads_to_its_checkout() {
    let project = checkout();
    add_build(&project, "../far/away", "llvm", &["llc", "FileCheck"]);
    add_build(&project, "build", "llvm", &["llc", "FileCheck"]);
    project.write("llvm/lib/Target/X86/a.cpp", "new");
    project
        .shell("cd ../far/away/bin; update-llc-checks --mend")
        .exits(0)
        .says("far/away/bin/llc")
        .prints("CodeGen/X86/a.ll");
}

#[test]
fn path_serves_beside_another_projects_build_but_not_for_an_unbuilt_llc() {
    let project = checkout();
    add_build(&project, "build", ".", &[]);
    project.run(&format!("--check {X86}")).exits(1);
    add_build(&project, "build", "llvm", &[]);
    project.run(X86).exits(2).says("build has no `llc`");
}

#[test]
fn a_tool_that_the_build_lacks_is_named_once_and_never_taken_from_path() {
    let project = checkout();
    add_build(&project, "build", "llvm", &["llc", "FileCheck"]);
    project.write("build/build.ninja", "");
    add_tools(&project, "../saved", &["llc"]);
    let test = format!("{NOTE}{USES_OPT}{}", adder("inc", 1));
    project.write("a.ll", &test);
    project.write("b.ll", &test);
    for flags in ["b.ll", "--llc-binary ../saved/llc b.ll"] {
        let ran = project.refuses(flags).says("run `ninja -C build opt`");
        assert_eq!(ran.stderr.matches("has no `opt`").count(), 1);
    }
    add_tools(&project, "build/bin", &["opt"]);
    project
        .run("-v --llc-binary ../saved/llc a.ll")
        .exits(0)
        .prints("updated a.ll");
}

#[test]
fn without_a_build_path_serves_only_with_llcs_own_release() {
    let project = Project::with(format!("{NOTE}{USES_OPT}{}", adder("inc", 1)));
    add_tools(&project, "../saved", &["llc"]);
    project
        .run("--check --llc-binary ../saved/llc a.ll")
        .exits(1);
    project.script("../bin/opt", "echo 'LLVM version 17.0.6'");
    project
        .refuses("--llc-binary ../saved/llc")
        .says("cannot find LLVM 21's `opt`");
}

#[test]
fn of_the_suites_tools_only_those_that_the_test_names_are_asked_for_their_release() {
    // `true` is no plain form, so lit runs the test.
    let run = "; RUN: true; llvm-nm --version\n";
    let project = Project::with(format!("{run}{RUN}; CHECK: ret\n{}", adder("inc", 1)));
    add_tools(&project, "../saved", &["llc"]);
    let mut config = project.read("lit.cfg");
    for tool in ["llvm-nm", "llvm-size"] {
        let log = project.path("../started");
        let body = format!("echo {tool} >>'{}'", log.display());
        project.script(&format!("../elsewhere/{tool}"), &body);
        let link = project.path(&format!("../saved/{tool}"));
        project
            .shell(&format!("ln -s ../elsewhere/{tool} ../saved"))
            .exits(0);
        config += &format!("config.substitutions.append(('{tool}', {link:?}))\n");
    }
    project.write("lit.cfg", config);
    project
        .run("--mend --llc-binary ../saved/llc a.ll")
        .exits(0);
    // Once for its release, and once by the test.
    assert_eq!(project.read("../started"), "llvm-nm\nllvm-nm\n");
}

/// The names of the folders whose tests these flags take.
fn folders_taken(project: &Project, flags: &str) -> String {
    let report = project
        .run(&format!("--check --format json {flags}"))
        .json();
    let folder = |file: &serde_json::Value| {
        let path = file["path"].as_str().unwrap();
        replace(path, "^llvm/test/(CodeGen/)?|/a.ll$", "")
    };
    let files = report["files"].as_array().unwrap();
    let folders: Vec<String> = files.iter().map(folder).collect();
    folders.join(" ")
}

#[test]
fn mend_alone_takes_the_tests_that_the_change_can_reach() {
    const ALL: &str = "ARM MIR/X86 SPARC Thumb2 X86";
    let project = checkout();
    for (change, folders) in [
        ("true", ALL),
        ("echo >>lib/Target/X86/a.cpp; touch notes", "MIR/X86 X86"),
        ("rm lib/Target/ARM/a.cpp", "ARM Thumb2"),
        (
            "touch lib/Target/Sparc/b.h; echo >>test/Other/a.ll",
            "SPARC Other",
        ),
        ("echo >>lib/Target/X86/a.cpp; rm lib/CodeGen/a.cpp", ALL),
        ("touch lib/Target/Shared.cpp", ALL),
    ] {
        let line = format!("git reset -q --hard; git clean -fdq; cd llvm; {change}");
        project.shell(&line).exits(0);
        assert_eq!(folders_taken(&project, "--mend"), folders, "{change}");
    }
}

#[test]
fn mend_alone_counts_from_where_the_branch_left_its_upstream() {
    let project = checkout();
    project.shell("git branch -q --track topic").exits(0);
    project.write("llvm/lib/CodeGen/a.cpp", "theirs");
    project.commit();
    project.shell("git checkout -q topic").exits(0);
    project.write("llvm/lib/Target/Sparc/a.cpp", "mine");
    project.commit();
    project.run("--mend").exits(0).says(
        "taking llvm/test/CodeGen/SPARC and every changed test: \
         only the sources of Sparc differ from main",
    );
}

#[test]
fn mend_alone_needs_a_checkout_of_llvm() {
    let project = Project::with(stale_test());
    project.init_git();
    project.run("--mend").exits(2).says("no test is named");
}

#[test]
fn lit_failed_alone_reads_the_builds_last_results_and_prints_a_command_that_works() {
    let project = checkout();
    project
        .run("--lit-failed")
        .exits(2)
        .says("cannot find a build");
    add_build(&project, "build", "llvm", &["llc", "FileCheck"]);
    project.run("--lit-failed").exits(2).says("no results");

    let config = testdata("lit.cfg").replace("scratch", "LLVM");
    project.write("llvm/test/lit.cfg", config);
    project.run("llvm/test/Other").exits(0);
    project
        .shell("LIT_OUTPUT=$PWD/build/test lit llvm/test")
        .exits(1);
    assert_lacks(&folders_taken(&project, "--lit-failed"), "Other");
    for index in 0..3 {
        project.write(&format!("llvm/test/CodeGen/X86/{index}.ll"), stale_test());
    }
    project
        .shell("LIT_OUTPUT=$PWD/build/test lit llvm/test/CodeGen/X86")
        .exits(1);
    let ran = project.run("llvm/test --check --lit-failed").exits(1);
    let command = ran.stderr.lines().find(|it| it.contains("--lit-failed"));
    project.shell(command.unwrap()).exits(0).prints("8 updated");
}

#[test]
fn names_as_lit_prints_them_are_paths() {
    let project = checkout();
    project.write("list", "  LLVM :: CodeGen/X86/a.ll\n");
    for name in [
        "'LLVM :: CodeGen/X86/a.ll'",
        "LLVM :: CodeGen/X86/a.ll",
        "FAIL: LLVM :: CodeGen/X86/a.ll",
        "'FAIL: LLVM :: CodeGen/X86/a.ll (3 of 7)'",
        "@list",
    ] {
        project
            .shell(&format!("update-llc-checks --check {name}"))
            .exits(1)
            .prints(&format!("stale {X86}"));
    }
    project
        .run("Clang :: CodeGen/X86/a.ll")
        .exits(2)
        .says("is no test of the suite LLVM");
}
