//! Each flag has its effect or is refused, whatever it is combined with.

use crate::support::*;

/// A stale, failing test in a repository.
fn stale_project() -> Project {
    let project = Project::with(stale_test());
    project.run("a.ll").exits(0);
    project.init_git();
    project.edit("a.ll", "add i32 %x, 1", "add i32 %x, 7");
    project
}

/// What shows that a flag had its effect on the stale test.
fn had_effect(flag: &str, writes: bool, ran: &Ran, project: &Project) -> bool {
    let text = project.read("a.ll");
    let new_text = if writes { &text } else { &ran.stdout };
    let is_updated = text.contains("a0, a0, 7");
    let is_named = ran.stdout.contains("a.ll") || ran.stderr.contains("a.ll");
    match flag {
        "--check" => !is_updated && is_named && ran.code == Some(1),
        "--diff" => !is_updated && ran.stdout.contains("+++ b/a.ll"),
        "--since=HEAD" | "--against=../old-llc" => !is_updated && !ran.stdout.contains("1 updated"),
        "--summary" => (ran.stdout.clone() + &ran.stderr).contains("block"),
        // Without --diff, a run that writes nothing does not show the new text.
        _ if !writes && !ran.stdout.contains("+++") => is_named && ran.code == Some(1),
        "--rename-prefix=CHECK=NEW" => new_text.contains("NEW-LABEL"),
        "--filter=addi" => new_text.contains("--filter \"addi\""),
        _ => new_text.contains("a0, a0, 7"),
    }
}

#[test]
fn each_pair_of_action_flags_has_both_effects_or_is_refused() {
    let flags = [
        "--check",
        "--diff",
        "--since=HEAD",
        "--against=../old-llc",
        "--mend",
        "--failing",
        "--convert",
        "--fix-prefixes",
        "--merge-prefixes",
        "--rename-prefix=CHECK=NEW",
        "--filter=addi",
        "--summary",
    ];
    let project = stale_project();
    project.script("../old-llc", r#"exec "$REAL" -frame-pointer=all "$@""#);
    let stale = project.read("a.ll");
    for (index, first) in flags.iter().enumerate() {
        for second in &flags[index + 1..] {
            project.write("a.ll", &stale);
            let ran = project.run(&format!("{first} {second} a.ll"));
            let said = format!("{first} {second}:\n{}{}", ran.stdout, ran.stderr);
            if ran.code == Some(2) {
                assert_has(&said, "cannot be used with");
                assert_eq!(project.read("a.ll"), stale, "{said}");
                continue;
            }
            let writes = !flags[..4].contains(first);
            for flag in [first, second] {
                assert!(had_effect(flag, writes, &ran, &project), "{flag} in {said}");
            }
        }
    }
}

#[test]
fn a_flag_that_the_action_does_not_use_is_refused() {
    let project = stale_project();
    for flags in [
        "--mend --no-verify",
        "--mend --force-update",
        "--mend --scrub-labels",
        "--since HEAD --strict",
        "--against llc --no-verify",
        "--install-hook",
        "--man",
        "--merge-driver b o t p --mend",
    ] {
        project.refuses(flags).says("cannot be used with");
    }
    let ran = project.run("--clear-cache --check").exits(2);
    ran.says("--check cannot be used with --clear-cache");
}

#[test]
fn mending_with_update_only_skips_a_test_without_a_note() {
    let by_hand = format!("{RUN}; CHECK: addiw a1, a0, 1\n{}", adder("inc", 1));
    let project = Project::with(&by_hand);
    let ran = project.run("--mend --update-only a.ll").exits(0);
    ran.prints("1 skipped");
    assert_eq!(project.read("a.ll"), by_hand);
}

#[test]
fn a_review_since_a_revision_takes_only_the_named_function() {
    let project = Project::with(stale_test() + &adder("other", 1));
    project.run("a.ll").exits(0);
    project.init_git();
    project.edit("a.ll", "add i32 %x, 1", "add i32 %x, 7");
    project.run("a.ll").exits(0);
    let report = project.run("--since HEAD --function other --format json");
    let changes = &report.json()["files"][0]["changes"];
    assert_eq!(changes.as_array().unwrap().len(), 1);
    assert_eq!(changes[0]["function"], "other");
}

#[test]
fn a_hook_gets_the_flags_for_running_with_paths_that_work_from_the_top() {
    let project = stale_project();
    project
        .shell("mkdir sub; cd sub; update-llc-checks --install-hook --cache-dir own -j1")
        .exits(0);
    assert_has(&project.read(".git/hooks/pre-commit"), "--jobs=1");
    project.run("a.ll").exits(0);
    project.commit();
    assert!(project.path("sub/own").is_dir());
}

#[test]
fn only_the_flags_of_llvms_scripts_can_be_abbreviated() {
    let project = stale_project();
    project.run("--llc-bin=llc --func inc --upd a.ll").exits(0);
    assert_has(&project.read("a.ll"), "a0, a0, 7");
    for flag in ["--men", "--scrub-reg", "--fi"] {
        project.refuses(flag).says("unexpected argument");
    }
}

#[test]
fn the_short_help_fits_a_screen_and_the_long_one_has_the_rest() {
    let project = Project::new();
    let short = project.run("-h").exits(0).prints("--mend").stdout;
    assert!(short.lines().count() <= 50, "{short}");
    assert_has(&short, "--add-run");
    assert_has(&short, "--prune");
    assert_lacks(&short, "x86_scrub");
    project.run("--help").exits(0).prints("--x86_scrub_rip");
}
