//! Commands run as the suite's config says, and no fast path changes their result.

use crate::support::*;

fn with_config(config: &str, test: String) -> Project {
    let project = Project::with(test);
    project.write("lit.cfg", project.read("lit.cfg") + config + "\n");
    project
}

fn by_hand(run_lines: &str, checks: &str) -> String {
    format!("{run_lines}\n{checks}\n{}", adder("inc", 1))
}

#[test]
fn a_plain_update_gives_llc_the_suites_flags_and_variables() {
    let config = "config.substitutions.append((r'\\bllc\\b', 'llc -mattr=+c'))\n\
                  config.environment['ALIASES'] = '-M no-aliases'";
    let project = with_config(config, stale_test());
    project.fake_llc("exec \"$REAL\" $ALIASES \"$@\"");
    assert_has(&project.update(""), "c.addiw a0, 1");
}

#[test]
fn a_config_that_cannot_load_stops_verdicts_but_not_an_update() {
    let config = "if not os.path.exists(os.path.dirname(__file__) + '/built'):\n    \
                  lit_config.fatal('count is not built')";
    let project = with_config(config, stale_test());
    project.write("b.ll", stale_test());
    for flag in ["--mend", "--failing"] {
        let ran = project.run(&format!("{flag} a.ll b.ll")).exits(1);
        assert_eq!(ran.stderr.matches("count is not built").count(), 1);
        assert_eq!(project.read("a.ll"), stale_test());
    }
    let ran = project.run("--strict a.ll b.ll").exits(0);
    assert_eq!(ran.stderr.matches("without lit's config").count(), 1);
    project.write("built", "");
    project.run("--mend a.ll").exits(0).prints("1 passes");
    // lit's answer rests on a file that it only looked for.
    std::fs::remove_file(project.path("built")).unwrap();
    project.run("--mend a.ll").exits(1);
}

#[test]
fn one_lit_judges_all_tests_that_need_it() {
    let count = "open(os.path.dirname(__file__) + '/../loads', 'a').write('x')";
    let test = by_hand(
        "; RUN: true; llc -mtriple=riscv64 < %s | FileCheck %s",
        "; CHECK: ret",
    );
    let project = with_config(count, test.clone());
    for name in ["b.ll", "c/c.ll", "d/d.ll"] {
        project.write(name, &test);
    }
    project.write("d/lit.local.cfg", "");
    project.run("--mend -j4 .").exits(0).prints("4 pass");
    assert_eq!(project.read("../loads"), "x");
}

#[test]
fn a_relinked_llc_does_not_load_the_config_again() {
    let config = "import subprocess\nsubprocess.run(['llc', '--version'], capture_output=True)\n\
                  open(os.path.dirname(__file__) + '/../loads', 'a').write('x')";
    let project = with_config(config, by_hand(RUN.trim_end(), "; CHECK: ret"));
    for build in ["first", "second"] {
        project.fake_llc(&format!("exec \"$REAL\" \"$@\" # {build}"));
        project.run("--mend a.ll").exits(0);
    }
    assert_eq!(project.read("../loads"), "x");
}

#[test]
fn a_remembered_pass_of_filecheck_holds_only_for_the_same_checks_and_options() {
    let project = Project::with(by_hand(RUN.trim_end(), "; CHECK: addiw"));
    project.run("--mend a.ll").exits(0).prints("1 passes");
    let options = "config.environment['FILECHECK_OPTS'] = '--implicit-check-not=ret'\n";
    project.write("lit.local.cfg", options);
    project.run("--mend a.ll").exits(1);
    project.write("lit.local.cfg", "");
    project.edit("a.ll", "CHECK: addiw", "CHECK-NOT: addiw");
    project.run("--mend a.ll").exits(1);
}

#[test]
fn filecheck_gets_the_paths_and_line_numbers_that_lit_gives_it() {
    let of_part = "; RUN: split-file %s %t\n\
                   ; RUN: not llc %t/a.ll -o - 2>&1 | FileCheck %t/a.ll -DFILE=%t/a.ll\n\
                   ;--- a.ll\n; CHECK: [[FILE]]:[[#@LINE+1]]:1: error\nfrob\n";
    let of_test = "; RUN: not llc %s -o - 2>&1 | FileCheck %s -DFILE=%s\n\
                   ; CHECK: [[FILE]]:3:1: error\nfrob\n";
    for test in [of_part, of_test] {
        let project = Project::with(test);
        project.lit("a.ll").exits(0);
        project.run("--mend a.ll").exits(0).prints("1 passes");
    }
}

#[test]
fn a_command_that_writes_a_file_is_not_taken_from_the_cache() {
    let run_lines = "; RUN: sed '' %s > in.ll && llc -mtriple=riscv64 in.ll && \
                     sed '' in.s | FileCheck %s";
    let project = Project::with(format!(
        "{NOTE}{}",
        by_hand(run_lines, "; CHECK: addiw a3, a0, 1")
    ));
    for _ in 0..2 {
        project
            .run("--mend --check a.ll")
            .exits(1)
            .prints("can mend");
    }
}

#[test]
fn a_forked_llc_still_prints_from_its_static_destructors() {
    let run_line = "; RUN: llc -mtriple=riscv64 -print-debug-counter < %s 2>&1 | FileCheck %s";
    let project = Project::with(by_hand(run_line, "; CHECK: Counters and values"));
    project.run("--mend -v a.ll").exits(0).says("# forked");
}

#[test]
fn the_tests_that_failed_last_time_start_first() {
    let project = Project::with(by_hand(RUN.trim_end(), "; CHECK: ret") + &adder("larger", 1));
    project.write(
        "b.ll",
        by_hand(&RUN.trim_end().replace("64", "32"), "; CHECK-NOT: ret"),
    );
    let log = project.path("../runs");
    project.fake_llc(&format!(
        "echo $1 >> '{}'; exec \"$REAL\" \"$@\"",
        log.display()
    ));
    for _ in 0..2 {
        project.run("--mend -j1 a.ll b.ll").exits(1);
    }
    let order = project.read("../runs").replace("-mtriple=riscv", "");
    assert_eq!(order, "64\n32\n32\n64\n");
}
