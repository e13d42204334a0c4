//! `--prune`, and the prefixes that come and go without a flag.

use crate::support::*;

fn run_line(bits: u32, option: &str) -> String {
    format!("; RUN: llc -mtriple=riscv{bits} < %s | FileCheck %s{option}\n")
}

fn generated(text: &str) -> String {
    let project = Project::with(text);
    project.run("a.ll").exits(0);
    project.read("a.ll")
}

#[test]
fn the_blocks_of_a_deleted_run_line_go_wherever_they_stand() {
    let functions = "; FIXME: shorter\n".to_owned() + &adder("f", 1) + &adder("g", 2);
    for flags in ["< %s", "-stop-after=finalize-isel < %s"] {
        let runs = [(32, " --check-prefix=RV32"), (64, " --check-prefix=RV64")]
            .map(|(bits, option)| run_line(bits, option).replace("< %s", flags));
        let both = generated(&(runs.concat() + &functions));
        for (deleted, left) in [(&runs[0], &runs[1]), (&runs[1], &runs[0])] {
            let pruned = Project::with(both.replace(deleted, "")).update("--prune --strict");
            assert_eq!(pruned, generated(&format!("{left}{functions}")));
        }
    }
}

#[test]
fn a_prefix_without_checks_goes_with_its_stub() {
    let test = |common: &str| {
        let list = |bits| format!(" --check-prefixes={common}RV{bits}");
        generated(&(run_line(32, &list(32)) + &run_line(64, &list(64)) + &adder("f", 1)))
    };
    assert_eq!(Project::with(test("CHECK,")).update("--prune"), test(""));
}

#[test]
fn a_continuation_that_had_only_a_pruned_prefix_goes_too() {
    let continued = run_line(
        32,
        " --check-prefix=CHECK \\\n; RUN:   --check-prefix=SPARE",
    );
    let project = Project::with(generated(&(continued + &adder("f", 1))));
    let pruned = project.update("--prune");
    assert_has(&pruned, "--check-prefix=CHECK\n");
    assert_eq!(pruned.matches("RUN:").count(), 1);
}

#[test]
fn hand_written_checks_stay_and_a_mistyped_prefix_is_named() {
    let text = run_line(
        64,
        " --allow-unused-prefixes --check-prefixes=CHECK,RV64,SPARE",
    ) + "; TODO: more\n; CHECK: addiw\n; RV46: ret\n; GONE-NOT: mul\n"
        + &adder("f", 1);
    let project = Project::with(&text);
    let ran = project.run("--prune a.ll").exits(0);
    let ran = ran.says("line 4: ; RV46: ret").says("did you mean RV64?");
    let ran = ran.says("kept 1 hand-written check of GONE");
    assert_lacks(&ran.stderr, "TODO");
    assert_eq!(project.read("a.ll"), text.replace(",SPARE", ""));
}

/// A test whose RUN lines agree, until `attempt` makes them differ.
fn agreeing(option: &str) -> Project {
    let function = adder("f", 5).replace("add", "xor");
    let runs = run_line(32, option) + &run_line(64, option);
    Project::with(generated(&(runs + &function)))
}

/// Mends a change that needs prefixes, and then its undoing.
fn attempt(project: &Project, between: impl Fn()) -> Ran {
    project.edit("a.ll", "= xor", "= add");
    let ran = project.run("--mend a.ll").exits(0);
    ran.says("adding 2 prefixes for RUN lines that print different code: RV32, RV64");
    between();
    project.edit("a.ll", "= add", "= xor");
    project.run("--mend a.ll").exits(0)
}

#[test]
fn mend_takes_off_the_prefixes_of_an_abandoned_attempt() {
    for option in ["", " -check-prefix=ALL"] {
        let project = agreeing(option);
        project.init_git();
        let committed = project.read("a.ll");
        attempt(&project, || {}).says("taking off 2 prefixes");
        assert_eq!(project.read("a.ll"), committed);
    }
}

#[test]
fn mend_leaves_the_prefixes_that_head_has_or_cannot_tell_of() {
    let committed = agreeing("");
    committed.init_git();
    attempt(&committed, || committed.commit());
    let [moved, moved_by_git] = ["mv", "git mv"].map(|mv| {
        let project = agreeing("");
        project.init_git();
        attempt(&project, || {
            project.shell("git mv a.ll old.ll").exits(0);
            project.commit();
            project.shell(&format!("{mv} old.ll a.ll")).exits(0);
        });
        project
    });
    let outside_git = agreeing("");
    attempt(&outside_git, || {});
    for project in [committed, moved, moved_by_git, outside_git] {
        assert_has(&project.read("a.ll"), "=CHECK,RV64\n");
    }
}

#[test]
fn a_test_that_head_lacks_loses_only_the_prefixes_that_had_blocks() {
    let project = agreeing(" --check-prefixes=CHECK,MINE");
    project.write(".gitignore", "a.ll\n");
    project.init_git();
    let before = project.read("a.ll");
    attempt(&project, || {});
    assert_eq!(project.read("a.ll"), before);
}

#[test]
fn only_a_test_without_note_and_checks_gets_prefixes_unasked() {
    let text = run_line(32, "") + &run_line(64, "") + &adder("f", 1);
    let project = Project::with(&text);
    project
        .run("--strict a.ll")
        .exits(0)
        .says("adding 2 prefixes");
    assert_has(&project.update(""), "; RV64-NEXT:    addiw");

    for other in [format!("{NOTE}{text}"), format!("{text}; CHECK: .size\n")] {
        assert_lacks(&generated(&other), "RV64");
    }
}
