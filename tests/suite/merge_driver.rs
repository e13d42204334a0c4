//! Merges, rebases and cherry-picks through the merge driver, with the real git.

use crate::support::*;

fn repository() -> Project {
    let project = Project::with(stale_test().replace("%s\n", "%s --check-prefixes=CHECK,SPARE\n"));
    project.update("");
    project.init_git();
    project
}

/// Two branches, `topic` and `main`, that each edit and regenerate `a.ll`.
fn diverged(topic: impl Fn(&Project), main: impl Fn(&Project)) -> Project {
    let project = repository();
    project.shell("git checkout -qb topic").exits(0);
    topic(&project);
    project.run("a.ll").exits(0);
    project
        .shell("git commit -qam topic; git checkout -q main")
        .exits(0);
    main(&project);
    project.run("a.ll").exits(0);
    project.commit();
    project
}

fn use_driver(project: &Project) {
    project.write(".git/info/attributes", "*.ll merge=llc-checks\n");
    project
        .shell("git config merge.llc-checks.driver 'update-llc-checks --merge-driver %O %A %B %P'")
        .exits(0);
}

fn append(name: &str) -> impl Fn(&Project) {
    move |project| {
        project.edit(
            "a.ll",
            ";; NOTE",
            &format!("\ndeclare void @common()\n{};; NOTE", adder(name, 7)),
        )
    }
}

#[test]
fn two_branches_that_each_append_a_function_merge_and_rebase_cleanly() {
    for command in ["git merge -q --no-edit topic", "git rebase -q topic"] {
        let project = diverged(append("left"), append("right"));
        use_driver(&project);
        project
            .shell(command)
            .exits(0)
            .says("using ")
            .says("after rebuilding, run: update-llc-checks a.ll");
        let merged = project.read("a.ll");
        assert_eq!(merged.matches("CHECK-LABEL").count(), 3, "{merged}");
        assert_eq!(project.update(""), merged);
    }
}

fn change_code_and_target() -> Project {
    diverged(
        |project| project.edit("a.ll", "%x, 1", "%x, 2"),
        |project| project.edit("a.ll", "riscv64", "riscv32"),
    )
}

#[test]
fn a_conflict_in_generated_checks_is_regenerated_with_or_without_the_driver() {
    let (with, without) = (change_code_and_target(), change_code_and_target());
    use_driver(&with);
    with.shell("git merge -q --no-edit topic").exits(0);
    assert_has(&with.read("a.ll"), "; CHECK-NEXT:    addi a0, a0, 2\n");
    without.shell("git merge -q topic").exits(1);
    assert_eq!(without.update(""), with.read("a.ll"));
}

#[test]
fn a_true_conflict_leaves_markers_and_both_sides() {
    let project = diverged(
        |project| project.edit("a.ll", "%x, 1", "%x, 2"),
        |project| project.edit("a.ll", "%x, 1", "%x, 3"),
    );
    use_driver(&project);
    project.shell("git merge topic").exits(1);
    let text = project.read("a.ll");
    ["<<<<<<< ours", "%x, 2", "%x, 3"]
        .iter()
        .for_each(|wanted| assert_has(&text, wanted));
    let line = text
        .lines()
        .position(|line| line.ends_with("%x, 3"))
        .unwrap()
        + 1;
    project.refuses("").says(&format!(
        "a.ll:{line}: error: a merge conflict holds this line"
    ));
}

#[test]
fn a_failing_llc_leaves_markers_and_both_sides() {
    let project = diverged(append("left"), append("right"));
    use_driver(&project);
    project.fake_llc("exit 1");
    project.shell("git merge topic").exits(1).says("llc failed");
    ["<<<<<<<", "@left", "@right"]
        .iter()
        .for_each(|wanted| assert_has(&project.read("a.ll"), wanted));
}

#[test]
fn deleting_a_function_that_the_other_side_edits_is_a_conflict() {
    let replace_function = |project: &Project| {
        project.write(
            "a.ll",
            replace(
                &project.read("a.ll"),
                r"(?s)\ndefine.*\n\}\n",
                &adder("other", 9),
            ),
        )
    };
    let project = diverged(replace_function, |project| {
        project.edit("a.ll", "%x, 1", "%x, 3")
    });
    use_driver(&project);
    project.shell("git merge topic").exits(1);
    assert_has(&project.read("a.ll"), "%x, 3");
}
