//! Bad input and failing tools: a clear error, the file as it was, and the batch goes on.

use crate::support::*;

#[test]
fn bad_files_name_their_line_and_cause() {
    let inc = adder("inc", 1);
    let cases = [
        (inc.clone(), "a.ll:1: error: the test has no RUN line"),
        (
            format!("\u{feff}{RUN}{inc}"),
            "a.ll:1: error: the file starts with a byte-order mark",
        ),
        (format!("{RUN}\0"), "a.ll:2: error: the file is binary"),
        (
            format!("{RUN}{inc}").replace('\n', "\r"),
            "a.ll:1: error: lines end in a lone carriage return",
        ),
        (
            format!("{RUN}; RUN: llc \\\n{inc}"),
            "a.ll:2: error: this line ends in a backslash",
        ),
        (
            NOTE.replace("--version", "--bogus") + RUN + &inc,
            "a.ll:1: error: cannot read the options",
        ),
        (
            NOTE.replace("--version 5", "--filter (") + RUN + &inc,
            "a.ll:1: error:",
        ),
        (
            format!("{RUN}declare void @f()\n"),
            "a.ll:1: error: no function's assembly can be found",
        ),
        (
            format!("{RUN}{inc}<<<<<<< a\n"),
            "a.ll:7: error: this merge conflict is never closed",
        ),
    ];
    for (text, message) in cases {
        Project::with(text).refuses("").says(message).says("help:");
    }
}

#[test]
fn a_failing_llc_shows_its_stderr_and_a_command_that_reproduces_it() {
    let project = Project::with(stale_test().replace("add i32", "frobnicate i32"));
    project.write("b.ll", stale_test());
    let ran = project
        .refuses("absent.ll b.ll")
        .says("a.ll:2: error: llc failed")
        .says("absent.ll: error: cannot read");
    let ran = ran
        .says("frobnicate")
        .prints("3 tests: 1 updated, 2 failed");
    let command = ran
        .stderr
        .lines()
        .find_map(|line| line.split_once("to reproduce it: "))
        .unwrap()
        .1;
    project.shell(command).exits(1).says("frobnicate");
}

#[test]
fn a_crash_and_a_missing_llc_are_errors() {
    let project = Project::with(stale_test());
    project
        .refuses("--llc-binary absent/llc")
        .says("cannot run `absent/llc`");
    project.fake_llc("echo last words >&2; kill -SEGV $$");
    project.refuses("").says("llc crashed").says("last words");
}

#[test]
fn runaway_input_and_output_end_in_an_error_under_a_memory_cap() {
    let capped = |project: &Project, flags: &str| {
        let cap = if cfg!(target_os = "linux") {
            "ulimit -v 1000000;"
        } else {
            ""
        };
        project
            .shell(&format!("{cap} exec update-llc-checks -j2 {flags} a.ll"))
            .exits(2)
    };
    let project = Project::with(stale_test());
    project.fake_llc("sleep 600");
    capped(&project, "--timeout 1").says("timed out after 1 s");
    project.fake_llc("yes");
    capped(&project, "").says("more output than the limit");
    project.write(
        "a.ll",
        "; DEFINE: %{a} = %{a} %{a}\n; RUN: llc %{a} | FileCheck %s\n",
    );
    capped(&project, "").says("a.ll:2: error:");
    std::fs::File::options()
        .write(true)
        .open(project.path("a.ll"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    capped(&project, "").says("larger than the limit of 64 MiB");
}

#[test]
fn a_target_that_llc_lacks_is_an_error_alone_and_a_skip_in_a_batch() {
    let project = Project::with(stale_test());
    project.write("b.ll", stale_test());
    project.fake_llc("echo \"llc: error: unable to get target for 'riscv64'\" >&2; exit 1");
    project.refuses("").says("built without the target");
    project.run("a.ll b.ll").exits(0).prints("2 skipped");
}

#[test]
fn requires_excuses_a_failure_but_stops_no_update() {
    let text = format!("{NOTE}; REQUIRES: unheard-of\n{RUN}{}", adder("inc", 1));
    Project::with(&text)
        .run("a.ll")
        .exits(0)
        .prints("1 updated");
    Project::with(text.replace("llc -m", "llc -bogus -m"))
        .run("a.ll")
        .exits(0)
        .says("skipped: `REQUIRES: unheard-of`");
}

#[test]
fn bad_selections_are_exit_2() {
    let project = Project::with(stale_test());
    project.init_git();
    let cases = [
        ("--changed=nowhere", "nowhere"),
        ("--since nowhere", "nowhere"),
        ("@absent", "cannot read the list"),
        ("--lit-failed a.ll", "is not lit's JSON report"),
        ("--shard 0/3 .", "K from 1 to N"),
        ("--shard 4/3 .", "K from 1 to N"),
        ("--html a.ll .", "named like a test"),
        ("", "no test is named"),
    ];
    for (flags, cause) in cases {
        project.run(flags).exits(2).says(cause);
    }
    project
        .run("--changed")
        .exits(0)
        .prints("no tests selected");
}

#[test]
fn a_prefix_that_lit_would_execute_is_refused() {
    let project =
        Project::with(stale_test().replace("FileCheck %s", "FileCheck %s --check-prefix=DRY-RUN"));
    project
        .refuses("")
        .says("a.ll:2: error: lit would read checks of the prefix DRY-RUN as `RUN:` lines");
}

#[test]
fn a_revision_in_the_place_of_a_path_is_no_empty_selection() {
    let project = Project::with(stale_test());
    project.init_git();
    project
        .run("--check --changed main")
        .exits(2)
        .says("no file or folder main")
        .says("--changed=main");
}

#[test]
fn a_test_with_too_many_lines_is_refused() {
    let project = Project::with(stale_test() + &"\n".repeat(1_000_000));
    project
        .refuses("")
        .says("more lines than the limit of 1000000");
}

#[test]
fn a_condition_that_cannot_be_read_excuses_nothing() {
    let deep = format!("{}true{}", "(".repeat(100), ")".repeat(100));
    for condition in [deep.as_str(), "asserts &&"] {
        let project = Project::with(format!("; REQUIRES: {condition}\n{RUN}{}", adder("f", 1)));
        project
            .refuses("")
            .says("a.ll:1: error: cannot read the condition");
    }
}

#[test]
fn too_many_run_lines_or_lines_of_output_are_refused() {
    let project = Project::with(RUN.repeat(10_001) + &adder("inc", 1));
    project
        .refuses("")
        .says("a.ll:10001: error: the test has more RUN lines than the limit");

    let project = Project::with(stale_test());
    project.fake_llc("yes '' | head -n 1000001");
    project
        .refuses("")
        .says("a command printed more lines than the limit");

    let run = |number| RUN.replace("<", &format!("-n{number} <"));
    project.write(
        "a.ll",
        (0..5).map(run).collect::<String>() + &adder("inc", 1),
    );
    project.fake_llc("yes '' | head -n 1000000");
    project
        .refuses("")
        .says("commands together printed more than the limit");
}
