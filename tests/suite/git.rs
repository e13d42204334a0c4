//! Hooks, with the real git and pre-commit.

use crate::support::*;

fn repository() -> Project {
    let project = Project::with(stale_test().replace("%s\n", "%s --check-prefixes=CHECK,SPARE\n"));
    project.update("");
    project.init_git();
    project
}

#[test]
fn the_hook_blocks_a_stale_commit_until_the_printed_command_has_run() {
    let project = repository();
    project
        .run("--install-hook")
        .exits(0)
        .prints(".git/hooks/pre-commit");
    project.edit("a.ll", "%x, 1", "%x, 2");
    let blocked = project
        .shell("git commit -qam change")
        .exits(1)
        .says("stale a.ll: inc");
    project.shell("git add a.ll").exits(0);
    project
        .shell(blocked.stderr.lines().last().unwrap())
        .exits(0);
    // Only the work tree is mended so far.
    project.shell("git commit -qm change").exits(1);
    project.shell("git commit -qam change").exits(0);
}

#[test]
fn another_hook_is_never_overwritten() {
    let project = repository();
    project.write(".git/hooks/pre-commit", "mine");
    project
        .run("--install-hook")
        .exits(2)
        .says("add this line to it");
    assert_eq!(project.read(".git/hooks/pre-commit"), "mine");
}

#[test]
fn pre_commit_checks_and_fixes_only_generated_tests() {
    let (hooks, project) = (Project::new(), repository());
    // Our built binary stands in for the one that pre-commit would spend minutes building.
    let manifest = std::fs::read_to_string(in_repository(".pre-commit-hooks.yaml")).unwrap();
    hooks.write(
        ".pre-commit-hooks.yaml",
        manifest.replace("language: rust", "language: system"),
    );
    hooks.init_git();
    project.edit("a.ll", "%x, 1", "%x, 2");
    project.write("mine.ll", RUN);
    project.shell("git add -A").exits(0);
    let pre_commit = installed("python-tool", &["pre-commit"]);
    let run = |hook: &str| {
        Ran::of(
            project
                .command(&pre_commit)
                .arg("try-repo")
                .arg(hooks.path(""))
                .arg(hook),
        )
    };
    run("check-llc-checks").exits(1).prints("stale a.ll: inc");
    run("update-llc-checks")
        .exits(1)
        .prints("files were modified");
    project.shell("git add -A").exits(0);
    run("check-llc-checks").exits(0).prints("Passed");
    assert_eq!(project.read("mine.ll"), RUN);
}
