//! `--changed`, `--staged` and `--since` in unusual repositories, with the real git.

use crate::support::*;

/// `test/a.ll` is committed up to date, and then made stale.
fn with_stale_test() -> Project {
    let project = Project::with(stale_test());
    project.write("test/a.ll", project.update(""));
    project.init_git();
    project.edit("test/a.ll", "%x, 1", "%x, 2");
    project
}

#[test]
fn files_outside_a_sparse_checkout_are_no_error() {
    let project = with_stale_test();
    project.write("far/b.ll", stale_test());
    project.write("far/b.cpp", "int b;");
    project.commit();
    project.shell("git sparse-checkout set test").exits(0);
    let ran = project.run("--check --changed=HEAD~").exits(1);
    ran.prints("stale test/a.ll").says("far/b.ll: note");
}

#[test]
fn tests_in_a_submodule_are_compared_with_the_recorded_commit() {
    let (library, project) = (with_stale_test(), with_stale_test());
    let source = library.path("");
    let add = format!("git -c protocol.file.allow=always submodule -q add {source:?} vendor");
    project.shell(&add).exits(0);
    project.commit();
    project.run("--check --changed").exits(0);
    project.edit("vendor/test/a.ll", "%x, 1", "%x, 2");
    project.shell("git -C vendor add -A").exits(0);
    project.run("--check --staged vendor/test").exits(1);
    let commit = "git -C vendor -c user.name=t -c user.email=t@example.invalid commit -qm x";
    project.shell(commit).exits(0);
    for paths in ["", ".", "vendor", "vendor/test", "vendor/test/*.ll"] {
        let ran = project.run(&format!("--check --changed {paths}"));
        ran.exits(1).prints("stale vendor/test/a.ll");
    }
    project.run("vendor/test/a.ll").exits(0);
    project
        .run("--since HEAD --format json")
        .exits(0)
        .prints("\"operands\"");
}

#[test]
fn a_lost_object_is_an_error_and_not_a_new_file() {
    let project = with_stale_test();
    let lose = |name: &str| {
        let line = format!("rm -f .git/objects/$(git rev-parse {name} | sed 's|..|&/|')");
        project.shell(&line).exits(0);
    };
    project.write("new.ll", project.read("a.ll"));
    project
        .run("--since HEAD --format json new.ll")
        .exits(0)
        .prints("\"added\"");
    lose("HEAD:test/a.ll");
    project
        .run("--since HEAD test/a.ll")
        .exits(2)
        .says("git failed");
    project.shell("git add test").exits(0);
    lose(":test/a.ll");
    project.run("--staged --check").exits(2);
}

#[test]
fn an_exported_git_dir_does_not_move_the_top() {
    let project = with_stale_test();
    project.shell("git worktree add -q ../linked").exits(0);
    project.edit("../linked/test/a.ll", "%x, 1", "%x, 2");
    let line = "cd ../linked; export GIT_DIR=$(git rev-parse --absolute-git-dir); cd test
                update-llc-checks a.ll; update-llc-checks --since HEAD --format json";
    project.shell(line).exits(0).prints("\"operands\"");
}

#[test]
fn paths_narrow_the_selection_and_a_mistyped_one_is_an_error() {
    let project = with_stale_test();
    project.write("../empty", "");
    project
        .shell("git add -A; ln -s work/test ../link")
        .exits(0);
    for flags in ["--check --changed", "--check --staged"] {
        let run = |path: &str| project.run(&format!("{flags} {path}"));
        run("@../empty").exits(0);
        run("../link").exits(1);
        run("test/*.ll").exits(1);
        run("tset").exits(2).says("no file or folder tset");
        run("test tset/*.ll").exits(2).says("tset/*.ll");
    }
    project.shell("rm -r test").exits(0);
    project.run("--check --staged test/a.ll").exits(1);
}

#[test]
fn a_new_llc_test_without_a_note_is_named() {
    let project = with_stale_test();
    project.write("new.ll", RUN);
    project.write("new.cpp", "// RUN: %clang %s\n");
    let ran = project.run("--changed").exits(0);
    assert_lacks(&ran.says("new.ll: note: this new test").stderr, "new.cpp");
    assert_eq!(project.read("new.ll"), RUN);
}
