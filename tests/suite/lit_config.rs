//! What the real lit says about a suite's config, and when it is asked.

use crate::support::*;

const WIDE: &str = "config.substitutions.append(('%wide', '-mtriple=riscv64'))\n";
const WIDE_RUN: &str = "llc %wide < %s | FileCheck %s";

/// A project whose `a.ll` has these RUN lines, with this `lit.local.cfg`.
fn project(local_config: &str, run_lines: &[&str]) -> Project {
    let lines: String = run_lines
        .iter()
        .map(|line| format!("; RUN: {line}\n"))
        .collect();
    let project = Project::with(lines + &adder("inc", 1));
    project.write("lit.local.cfg", local_config);
    project
}

/// Makes the config count its loads in `../loads`, one character each.
fn count_loads(project: &Project) {
    project.write("../loads", "");
    let count = format!(
        "\nwith open({:?}, 'a') as f: f.write('x')\n",
        project.path("../loads")
    );
    project.write("lit.cfg", project.read("lit.cfg") + &count);
}

#[test]
fn substitutions_are_regexes_that_apply_in_order() {
    let config = r"
from lit.TestingConfig import SubstituteCaptures
config.substitutions += [
    ('%compile', 'llc %rv64 %{tuning}'),
    (r'%rv(\d+)', SubstituteCaptures(r'-mtriple=riscv\1')),
    ('%{tuning}', ''),
    ('%check', 'FileCheck --check-prefix=WIDE'),
]";
    let project = project(config, &["%compile < %s | %check %s"]);
    assert_has(&project.update("--strict"), "WIDE-NEXT:    addiw a0, a0, 1");
    let redefined = "; REDEFINE: %{tuning} = -mattr=+c -M no-aliases\n; RUN:";
    project.edit("a.ll", "; RUN:", redefined);
    assert_has(&project.update("--strict"), "c.addiw a0, 1");
}

#[test]
fn a_recursion_limit_lets_a_value_use_an_earlier_name() {
    let later = "config.substitutions.append(('%cc', 'llc %wide'))\n";
    let config = format!("{WIDE}{later}config.recursiveExpansionLimit = 3");
    assert_has(
        &project(&config, &["%cc < %s | FileCheck %s"]).update(""),
        "addiw",
    );
}

#[test]
fn a_plain_word_can_stand_for_llc() {
    let config = r"config.substitutions.append((r'\bwidecc\b', 'llc -mtriple=riscv64'))";
    assert_has(
        &project(config, &["widecc < %s | FileCheck %s"]).update(""),
        "addiw",
    );
}

#[test]
fn the_chosen_llc_runs_in_place_of_the_suites_with_the_suites_flags() {
    let config = r"
from lit.llvm.subst import ToolSubst
config.substitutions += [
    (ToolSubst('llc').regex, '/gone/bin/llc -mattr=+c -M no-aliases'),
    (ToolSubst('FileCheck').regex, '/gone/bin/FileCheck'),
]";
    let project = project(&format!("{WIDE}{config}"), &[WIDE_RUN]);
    project.run("--strict a.ll").exits(0);
    assert_has(&project.read("a.ll"), "c.addiw a0, 1");
}

#[test]
fn a_builds_lit_brings_its_site_config() {
    let project = project("", &[WIDE_RUN]);
    let source = project.path("lit.cfg").canonicalize().unwrap();
    let site = project.path("../build/lit.site.cfg.py");
    let root = "config.test_source_root = os.path.dirname(__file__)\n";
    project.write("lit.cfg", project.read("lit.cfg") + root + "config.built\n");
    let load = format!("config.built = True\n{WIDE}lit_config.load_config(config, {source:?})");
    project.write("../build/lit.site.cfg.py", load);
    project
        .refuses("")
        .says("nothing defines `%wide`")
        .says("no attribute 'built'");

    let real_lit = std::fs::read_to_string(LLVM.join("lit")).unwrap();
    let main = format!("main({{'config_map': {{{source:?}: {site:?}}}}})");
    project.write("../build/text", real_lit.replace("main()", &main));
    project
        .shell("install ../build/text ../build/llvm-lit")
        .exits(0);
    project.script("../build/llc", "exec \"$REAL\" \"$@\"");
    project.run("--llc-binary ../build/llc a.ll").exits(0);
    assert_has(&project.read("a.ll"), "addiw");
}

#[test]
fn our_config_file_wins() {
    let project = project(WIDE, &["llc %wide %other < %s | FileCheck %s"]);
    project.write(
        "lit.local.cfg",
        format!("{WIDE}config.substitutions.append(('%other', ''))"),
    );
    project.write(
        ".update-llc-checks.toml",
        "substitutions = { '%wide' = '-mtriple=riscv32' }",
    );
    project.run("a.ll").exits(0);
    assert_has(&project.read("a.ll"), "addi a0, a0, 1");
}

#[test]
fn lit_is_asked_once_and_again_when_what_it_read_changes() {
    let config = "import os, sys\nsys.path.append(os.path.dirname(__file__))\nimport flags\n\
                  config.substitutions.append(('%wide', os.getenv('WIDE', flags.WIDE)))";
    let project = project(config, &[WIDE_RUN]);
    project.write("flags.py", "WIDE = '-mtriple=riscv64'");
    project.write("sub/b.ll", project.read("a.ll"));
    count_loads(&project);
    let files = project.names_in("");
    project.run("a.ll sub/b.ll").exits(0);
    project.run("--check .").exits(0);
    assert_eq!(project.read("../loads"), "x");
    assert_eq!(project.names_in(""), files);

    project.edit("flags.py", "64", "32");
    project.run("--check a.ll").exits(1);
    project
        .shell("WIDE=-mtriple=riscv64 update-llc-checks --check a.ll")
        .exits(0);
    project.write(
        "sub/lit.local.cfg",
        "config.substitutions = [('%wide', '-mtriple=riscv64')]",
    );
    project.run("--check sub/b.ll").exits(0);
}

#[test]
fn conditions_see_the_suites_features() {
    let line = "llc -mtriple=riscv64 %if small %{ -mattr=+c -M no-aliases %} < %s | FileCheck %s";
    let project = project("config.available_features.add('small')", &[line]);
    assert_has(&project.update("--strict"), "c.addiw");
}

#[test]
fn a_failure_is_a_skip_only_where_lit_would_not_run_the_test() {
    let project = Project::with(format!(
        "; REQUIRES: board\n{RUN}broken\n{}",
        adder("inc", 1)
    ));
    project.run("a.ll").exits(0).prints("1 skipped");
    let board = "config.available_features.add('board')\n";
    project.write("lit.local.cfg", board);
    project.refuses("").says("broken");
    project.write("lit.local.cfg", format!("{board}config.unsupported = True"));
    project.run("a.ll").exits(0).prints("1 skipped");
}

#[test]
fn xfail_turns_verification_off_only_where_it_holds() {
    let line = "llc -mtriple=riscv64 < %s | FileCheck %s --implicit-check-not=.size";
    let passes = |config: Option<&str>, condition: &str| {
        let project = project(config.unwrap_or_default(), &[line]);
        if config.is_none() {
            std::fs::remove_file(project.path("lit.cfg")).unwrap();
        }
        project.write(
            "a.ll",
            format!("; XFAIL: {condition}\n{}", project.read("a.ll")),
        );
        project.run("a.ll").code == Some(0)
    };
    let aix = Some("config.available_features.add('target=powerpc-ibm-aix')");
    assert!(passes(aix, "target={{.*}}-aix"));
    assert!(!passes(aix, "target={{.*}}-zos"));
    assert!(passes(None, "target={{.+}}"));
    assert!(!passes(None, "target={{.*}}-aix"));
}

#[test]
fn a_search_takes_the_suites_suffixes_but_not_its_excludes() {
    let project = Project::new();
    project.write(
        "lit.local.cfg",
        "config.suffixes = ['.shader']\nconfig.excludes = ['b.shader']",
    );
    for name in ["a.shader", "b.shader", "a.shader.orig"] {
        project.write(name, stale_test());
    }
    project.run(".").exits(0).prints("1 test: 1 updated");
    assert_has(&project.read("a.shader"), "addiw");
}

#[test]
fn an_unknown_substitution_is_named_whole_with_the_config_key() {
    for (name, line) in [
        (
            "%topdown",
            "llc -mtriple=riscv64 %topdown < %s | FileCheck %s",
        ),
        (
            "%python",
            "%python %s | llc -mtriple=riscv64 | FileCheck %s",
        ),
    ] {
        let project = project("", &[line]);
        project
            .refuses("")
            .says(&format!("`{name}`"))
            .says("[substitutions]");
        project.script("../bin/llvm-lit", "echo 'No module named lit' >&2; exit 1");
        project.fake_llc("exec \"$REAL\" \"$@\"");
        project.refuses("").says(name).says("No module named lit");
    }
}

#[test]
fn the_stem_is_text_and_not_shell_syntax() {
    let project = project("", &["llc -mtriple=%{s:stem} < %s | FileCheck %s"]);
    project.write("riscv64-a;b.ll", project.read("a.ll"));
    project.run("--strict riscv64-a;b.ll").exits(0);
    assert_has(&project.read("riscv64-a;b.ll"), "addiw");
}

#[test]
fn unreadable_shell_syntax_is_an_error_only_where_the_checks_depend_on_it() {
    let bash = "import lit.formats\nconfig.test_format = lit.formats.ShTest(True)";
    let unrelated = ["llc -mtriple=riscv64 < %s | FileCheck %s", "echo done 1>&2"];
    project(bash, &unrelated).run("--strict a.ll").exits(0);
    let internal = project("", &unrelated);
    internal
        .run("a.ll")
        .exits(0)
        .says("a.ll:2: warning: cannot read the RUN line");

    let needed: [&[&str]; 3] = [
        &["llc -mtriple=riscv64 < %s 3>&1 | FileCheck %s"],
        &[
            "cp %s %t.ll 1>&2",
            "llc -mtriple=riscv64 < %t.ll | FileCheck %s",
        ],
        &["llc -mtriple=riscv64 < %s -o %t 1>&2", "FileCheck %s < %t"],
    ];
    for lines in needed {
        let project = project(bash, lines);
        project
            .refuses("")
            .says("a.ll:1: error: cannot read the RUN line");
    }
}
