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
fn the_hooks_command_works_in_the_folder_where_git_was_run() {
    let project = repository();
    project.run("--install-hook").exits(0);
    project.write("sub/b.ll", stale_test());
    project.edit("a.ll", "%x, 1", "%x, 2");
    let commit = "cd sub; git add -A ..; git commit -qm change";
    let blocked = project.shell(commit).exits(1).says(" ../a.ll b.ll\n");
    let command = blocked.stderr.lines().last().unwrap();
    project.shell(&format!("cd sub; {command}")).exits(0);
    project.shell(commit).exits(0);
}

#[test]
fn the_hook_of_a_tool_that_is_gone_warns_and_lets_the_commit_through() {
    let project = repository();
    project
        .shell(&format!(
            "cp '{BINARY}' ../tool; ../tool --install-hook; rm ../tool"
        ))
        .exits(0);
    project
        .shell("git commit -q --allow-empty -m change")
        .exits(0)
        .says("is gone; install it again, or delete .git/hooks/pre-commit");
}

#[test]
fn the_hook_outlives_the_folder_that_it_was_installed_from() {
    let project = repository();
    project.script("../saved/llc", "exec \"$REAL\" \"$@\"");
    let install = "update-llc-checks --install-hook --llc-binary ../../saved/llc";
    project
        .shell(&format!("mkdir sub; cd sub; {install}; rmdir ../sub"))
        .exits(0);
    project.edit("a.ll", "%x, 1", "%x, 2");
    project
        .shell("git commit -qam change")
        .exits(1)
        .says("stale a.ll");
}

#[test]
fn a_hook_that_is_installed_again_runs_with_flags_that_rule_out_failing() {
    let project = repository();
    project.run("--install-hook").exits(0);
    project.shell("chmod -x .git/hooks/pre-commit").exits(0);
    project.run("--install-hook --prune").exits(0);
    project
        .shell("git commit -q --allow-empty -m none")
        .exits(0);
    project.write("b.ll", project.read("a.ll"));
    let commit = "git add b.ll; git commit -qm spare";
    project.shell(commit).exits(1).says("--prune b.ll");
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

/// `main` and `upstream` conflict in `notes`. Upstream's `a.ll` comes from an llc that we lack.
fn diverged() -> Project {
    let project = Project::with(stale_test() + &adder("other", 5) + &adder("last", 9));
    project.update("");
    project.write("mine.ll", project.read("a.ll"));
    project.write("notes", "base");
    project.init_git();
    project.shell("git checkout -qb upstream").exits(0);
    project.edit("a.ll", "addiw a0, a0, 1", "newer a0, a0, 1");
    project.write("notes", "theirs");
    project.commit();
    project.shell("git checkout -q main").exits(0);
    project.write("notes", "ours");
    project.commit();
    project.run("--install-hook").exits(0);
    project
}

#[test]
fn the_hook_judges_only_what_the_user_changed_in_an_operation() {
    for start in [
        "git merge upstream",
        "git merge --squash upstream",
        "git cherry-pick upstream",
        "git checkout -q upstream; git rebase main",
        "git checkout -q upstream; git checkout main .; git commit -qm undo
         echo later >notes; git commit -qam later; git revert HEAD~",
        "git checkout -qb third main~; echo >third; git add third; git commit -qm third
         git checkout -qb fourth main~; echo >fourth; git add fourth; git commit -qm fourth
         git merge --no-commit third upstream; false",
    ] {
        let project = diverged();
        project.shell(start).exits(1);
        project.write("notes", "resolved");
        project.edit("mine.ll", "%x, 1", "%x, 2");
        let blocked = project.shell("git commit -qam end").exits(1);
        assert_lacks(&blocked.says("stale mine.ll").stderr, "a.ll");
        project
            .shell("git checkout -q HEAD mine.ll; git commit -qam end")
            .exits(0);
        assert_has(&project.read("a.ll"), "newer");
    }
}

#[test]
fn the_hook_never_advises_to_undo_the_other_sides_checks() {
    let project = diverged();
    project.write("a.ll", project.read("a.ll") + "; ours\n");
    project.commit();
    project.shell("git merge upstream").exits(1);
    project.shell("git add notes").exits(0);
    assert_eq!(project.run("--staged --check -q").exits(0).stderr, "");

    project.edit("a.ll", "; ours", "; edited");
    project.shell("git add a.ll").exits(0);
    project.run("--staged --check").exits(0).says("not judged");

    project.edit("a.ll", "%x, 5", "%x, 6");
    let blocked = project.shell("git commit -qam end").exits(1);
    assert_lacks(&blocked.says("`other` is stale").stderr, "to update them");
}

#[test]
fn the_hook_reads_the_index_that_git_commits() {
    let project = repository();
    project.run("--install-hook").exits(0);
    project.shell("git worktree add -q ../linked").exits(0);
    project.edit("../linked/a.ll", "%x, 1", "%x, 2");
    for commit in [
        "commit -am x",
        "commit -m x a.ll",
        "--literal-pathspecs commit -am x",
    ] {
        let line = format!("cd ../linked; git {commit}");
        project.shell(&line).exits(1).says("stale a.ll: inc");
    }
}

#[test]
fn a_global_folder_of_hooks_is_left_alone() {
    let project = repository();
    project
        .shell("git config --global core.hooksPath '~/hooks'")
        .exits(0);
    project.run("--install-hook").exits(2).says("hooksPath");
    assert!(!project.path("../hooks").exists());
    project
        .shell("git config core.hooksPath .git/hooks")
        .exits(0);
    project.run("--install-hook").exits(0);
}

#[test]
fn staged_files_are_read_in_one_batch_through_the_checkout_filters() {
    let project = repository();
    project.write(".gitattributes", "*.ll text eol=crlf\n");
    project.edit("a.ll", "%x, 1", "%x, 2");
    project.edit("a.ll", "\n", "\r\n");
    let git = project.shell("command -v git").stdout;
    let counting = format!("echo >>\"$HOME/calls\"; exec {} \"$@\"", git.trim());
    project.script("../bin/git", &counting);
    let calls_with = |sources: usize| {
        for number in 0..sources {
            project.write(&format!("{number}.cpp"), format!("int x{number};"));
        }
        project.shell("git add -A; : >../calls").exits(0);
        project
            .run("--staged --diff")
            .exits(1)
            .prints("a0, a0, 2\r\n");
        project.read("../calls").len()
    };
    assert_eq!(calls_with(1), calls_with(40));
}

#[test]
fn a_missing_target_is_a_skip_for_a_hook_with_one_file() {
    let project = Project::with(stale_test().replace("riscv64", "csky"));
    project.run("--update-only --check a.ll").exits(0);
    project.refuses("").says("built without the target");
}

#[test]
fn only_the_strict_hook_stops_a_test_that_is_laid_out_otherwise() {
    let project = repository();
    project.edit("a.ll", "NEXT:    ret", "NEXT: ret");
    project.run("--install-hook --check").exits(0);
    project
        .shell("git commit -qam loose")
        .exits(1)
        .says("stale a.ll");
    project.run("--install-hook").exits(0);
    project.shell("git commit -qam loose").exits(0);
}

#[test]
fn the_first_releases_hook_works_and_is_replaced_unless_someone_added_to_it() {
    let project = repository();
    let hook = ".git/hooks/pre-commit";
    let released = format!(
        "#!/bin/sh\n# Blocks a commit whose generated llc tests are stale.\n\
         exec '{BINARY}' --staged --check --quiet --llc-binary=llc"
    );
    project.script(hook, "");
    for addition in [" | tee log\n", "\nlint\n"] {
        project.write(hook, format!("{released}{addition}"));
        project.run("--install-hook").exits(2).says("left as it is");
        assert_eq!(project.read(hook), format!("{released}{addition}"));
    }
    project.write(hook, released + "\n");
    project.edit("a.ll", "NEXT:    ret", "NEXT: ret");
    project.shell("git commit -qam loose").exits(1);
    project.run("--install-hook").exits(0);
    project.shell("git commit -qam loose").exits(0);
    project.edit("a.ll", "%x, 1", "%x, 2");
    project.shell("git commit -qam fails").exits(1);
}

#[test]
fn a_hook_warns_of_what_it_cannot_judge_and_lets_the_commit_through() {
    for flags in ["", "--mend"] {
        let project = repository();
        let commit = || project.shell("echo '; More.' >>a.ll; git commit -qam more");
        project.edit("a.ll", "%x, 1", "%x, 2");
        project
            .run(&format!("--install-hook {flags} --llc-binary unbuilt/llc"))
            .exits(0);
        commit().exits(0).says("warning: a test is not checked");

        project.run(&format!("--install-hook {flags}")).exits(0);
        commit().exits(1);
        project.write("lit.local.cfg", "lit_config.fatal('no llvm-config')");
        commit()
            .exits(0)
            .says("not checked, because the verdict needs lit's config");
        project.run("--failing --check a.ll").exits(1);
    }
}

#[test]
fn a_hook_lets_a_test_through_whose_tool_is_not_built() {
    let project = repository();
    project.run("--install-hook").exits(0);
    project.edit("a.ll", "; RUN", "; RUN: llvm-unbuilt\n; RUN");
    project
        .shell("git commit -qam tool")
        .exits(0)
        .says("not checked")
        .says("llvm-unbuilt");
}

#[test]
fn the_mending_hooks_skip_a_missing_target_and_a_file_that_is_no_test() {
    let project = repository();
    project.run("--install-hook --mend").exits(0);
    let by_hand = format!("{RUN}; CHECK: addi16\n{}", adder("f", 1));
    project.write("target.ll", by_hand.replace("riscv64", "csky"));
    let expects_error = by_hand.replace("llc", "not llc").replace(" |", " 2>&1 |");
    project.write("error.ll", expects_error.replace("riscv64", "csky"));
    project.write("library.ll", adder("f", 1));
    let as_pre_commit = "PRE_COMMIT=1 update-llc-checks --quiet --mend";
    for files in ["target.ll", "library.ll", "target.ll library.ll"] {
        project.shell(&format!("{as_pre_commit} {files}")).exits(0);
    }
    project.commit();
    project.edit("target.ll", "csky", "nonsense");
    project.shell("git commit -qam typo").exits(1);
}

#[test]
fn a_test_is_committed_before_its_change_with_the_hook_installed() {
    let project = repository();
    project.run("--install-hook").exits(0);
    project.script("../old/bin/llc", "exec \"$REAL\" -O0 \"$@\"");
    project.write("new.ll", stale_test().replace("riscv64", "x86_64"));
    let script = "update-llc-checks --llc-binary ../old/bin/llc new.ll
        git add new.ll && git commit --no-verify -m 'Add a test' new.ll
        update-llc-checks new.ll
        git commit -am 'Improve the code'
        git show";
    project
        .shell(script)
        .exits(0)
        .prints("+; CHECK-NEXT:    leal 1");
}
