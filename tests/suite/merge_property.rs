//! The merge driver is never worse than git, over random pairs of branches.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

const FUNCTIONS: usize = 3;

/// A kind of edit, and the function that it is near.
type Edit = (u8, usize);

/// Makes one edit. `id` is a number that no other edit has.
fn apply(text: &str, (kind, function): Edit, id: i32) -> String {
    let heading = format!("define i32 @f{function}(i32 %x) {{\n");
    let body = format!("  %r{function} = add");
    let above = |line: &str, new: String| text.replacen(line, &(new + line), 1);
    match kind {
        0 | 1 => format!("{text}{}", adder(&format!("new{id}"), id)),
        2 => above(&heading, format!("; Remark {id}.\n")),
        3 => above(&heading, format!("@global{id} = global i32 0\n")),
        4 => text.replace(&format!("%x, 10{function}\n"), &format!("%x, {id}\n")),
        5 => above(&body, format!("; CHECK-NOT: absent{id}\n")),
        6 => above(
            RUN,
            RUN.replace("64", "32")
                .replace('\n', &format!(" --check-prefix=P{id}\n")),
        ),
        7 => replace(
            text,
            &format!(r"(?s)define i32 @f{function}\(.*?\n\}}\n"),
            "",
        ),
        _ => format!("{text}attributes #0 = {{ \"key\"=\"{id}\" }}\n"),
    }
}

/// Commits the edits on a new branch, and returns its test.
fn branch(project: &Project, name: &str, edits: &[Edit], first_id: i32) -> String {
    project
        .shell(&format!("git checkout -qfB {name} main"))
        .exits(0);
    // Hand-written checks come after the update, which would drop them.
    for are_checks in [false, true] {
        for (id, &edit) in (first_id..).zip(edits) {
            if (edit.0 == 5) == are_checks {
                project.write("a.ll", apply(&project.read("a.ll"), edit, id));
            }
        }
        if !are_checks {
            project.run("--no-verify a.ll").exits(0);
        }
    }
    project.shell("git commit -qam edit --allow-empty").exits(0);
    project.read("a.ll")
}

fn is_generated(line: &str) -> bool {
    regex::regex!(r"^;$|^; (CHECK|P[0-9]+)(-LABEL|-NEXT)?:").is_match(line)
}

#[test]
fn a_clean_merge_stands_and_no_added_line_is_lost() {
    let function =
        |n: usize| adder(&format!("f{n}"), 100 + n as i32).replace("%r", &format!("%r{n}"));
    let functions: String = (0..FUNCTIONS).map(function).collect();
    let project = Project::with(format!("{RUN}{functions}"));
    project.run("a.ll").exits(0);
    project.init_git();
    project.write(".git/info/attributes", "*.ll merge=x\n");
    let base = project.read("a.ll");

    // How often git was clean, only the driver was, and neither was.
    let seen = [Cell::new(0), Cell::new(0), Cell::new(0)];
    let edits = || prop::collection::vec((0..9u8, 0..FUNCTIONS), 1..5);
    let mut runner = TestRunner::new(Config {
        cases: 24,
        max_shrink_iters: 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let result = runner.run(&(edits(), edits()), |(ours, theirs)| {
        let theirs = branch(&project, "theirs", &theirs, 200);
        let ours = branch(&project, "ours", &ours, 300);
        let by_git = project.shell("git merge --no-commit theirs");
        let wanted = project.read("a.ll");
        let driver = "merge.x.driver='update-llc-checks --merge-driver %O %A %B %P %L'";
        let ran = project.shell(&format!(
            "git reset -q --hard; git -c {driver} merge --no-commit theirs"
        ));
        let merged = project.read("a.ll");
        project.shell("git reset -q --hard").exits(0);
        let kind = [&by_git, &ran]
            .iter()
            .filter(|ran| ran.code != Some(0))
            .count();
        seen[kind].set(seen[kind].get() + 1);

        if by_git.code == Some(0) {
            prop_assert_eq!((ran.code, merged), (Some(0), wanted));
            return Ok(());
        }
        prop_assert_eq!(
            ran.code != Some(0),
            merged.contains("\n======="),
            "{}",
            ran.stderr
        );
        for line in ours.lines().chain(theirs.lines()) {
            let is_in = |text: &str| text.lines().any(|other| other == line);
            prop_assert!(
                is_generated(line) || is_in(&base) || is_in(&merged),
                "{line} is not in {merged}"
            );
        }
        if ran.code == Some(0) {
            project.write("a.ll", replace(&merged, "; CHECK-NOT.*\n", ""));
            project.run("--diff a.ll").exits(0);
        }
        Ok(())
    });
    result.unwrap();
    assert!(seen.iter().all(|times| times.get() > 0), "{seen:?}");
}
