//! The merge driver is never worse than git, over random pairs of branches.

use std::cell::Cell;
use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::*;

const FUNCTIONS: usize = 3;
const FIRST_RUN: &str = "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n";

/// A kind of edit, and the function that it is near.
type Edit = (u8, usize);

const KINDS: u8 = 14;
const ADD_CHECK: u8 = 5;
const RENAME: u8 = 13;

/// A function with a constant in a pool, a remark and a check of that constant.
fn with_constant(id: i32) -> String {
    let bits = f64::from(id).to_bits();
    format!(
        "\n; About c{id}.\n; CHECK: .quad {bits:#x}\n\
         define double @c{id}(double %x) {{\n  %y = fadd double %x, {id}.0\n  ret double %y\n}}\n"
    )
}

/// Makes one edit. `id` is a number that no other edit has. Some kinds do without it, so that
/// both sides can make the same edit.
fn apply(text: &str, (kind, function): Edit, id: i32) -> String {
    let heading = format!("define i32 @f{function}(i32 %x) {{\n");
    let body = format!("  %r{function} = add");
    let above = |line: &str, new: String| text.replacen(line, &(new + line), 1);
    match kind {
        0 => format!("{text}{}", adder(&format!("new{id}"), id)),
        1 => text.to_owned() + &with_constant(id),
        2 => above(&heading, format!("; Remark {id}.\n")),
        3 => above(&heading, format!("@global{id} = global i32 0\n")),
        4 => text.replace(&format!("%x, 10{function}\n"), &format!("%x, {id}\n")),
        ADD_CHECK => above(&body, format!("; CHECK-NOT: absent{id}\n")),
        6 => above(
            FIRST_RUN,
            RUN.replace("64", "32")
                .replace('\n', &format!(" --check-prefix=P{id}\n")),
        ),
        7 => replace(
            text,
            &format!(r"(?s)define i32 @f{function}\(.*?\n\}}\n"),
            "",
        ),
        8 => format!("{text}attributes #0 = {{ \"key\"=\"{id}\" }}\n"),
        9 | 10 if !text.contains("@c77(") => text.to_owned() + &with_constant(77),
        11 if !text.contains("Shared") => above(&heading, "; Shared remark.\n".into()),
        12 => above(&heading, adder(&format!("new{id}"), id) + "\n"),
        _ => text.to_owned(),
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
            if (edit.0 == ADD_CHECK) == are_checks {
                project.write("a.ll", apply(&project.read("a.ll"), edit, id));
            }
        }
        if !are_checks {
            project.run("--no-verify a.ll").exits(0);
        }
    }
    if edits.iter().any(|edit| edit.0 == RENAME) {
        project.run("--rename-prefix CHECK=WIDE a.ll").exits(0);
    }
    project.shell("git commit -qam edit --allow-empty").exits(0);
    project.read("a.ll")
}

fn is_generated(line: &str) -> bool {
    regex::regex!(r"^;$|^; (CHECK|WIDE|P[0-9]+)(-LABEL:|-NEXT:|:  )").is_match(line)
}

/// The comments and checks that people wrote, each with the function that holds it or follows it.
fn hand_written(text: &str) -> Vec<(String, String)> {
    let (mut found, mut waiting) = (Vec::new(), Vec::new());
    let mut function = "";
    for line in text.lines() {
        if line.starts_with("define") {
            function = line;
        } else if line.starts_with(';') && !is_generated(line) && !line.contains("RUN:") {
            waiting.push(line.replace("WIDE", "CHECK"));
        } else if line == "}" {
            found.extend(waiting.drain(..).map(|line| (line, function.to_owned())));
        }
    }
    found.extend(waiting.into_iter().map(|line| (line, String::new())));
    // The note is about the file.
    found.retain(|(line, _)| !line.contains("NOTE:"));
    found
}

/// What must hold if the driver has merged what git could not.
fn assert_sound(project: &Project, sides: [&str; 2], merged: &str) {
    let in_sides = sides.map(hand_written).concat();
    let mut seen = HashSet::new();
    for placed in hand_written(merged) {
        assert!(
            in_sides.contains(&placed),
            "{placed:?} has moved in {merged}"
        );
        assert!(
            seen.insert(placed.clone()),
            "{placed:?} is twice in {merged}"
        );
    }
    if merged.contains("WIDE") {
        assert_lacks(merged, "; CHECK");
    }
    project.write("a.ll", merged);
    project.lit("a.ll").exits(0);
    project.write("a.ll", replace(merged, "; [A-Z]+-NOT.*\n", ""));
    project.run("--diff a.ll").exits(0);
}

#[test]
fn a_clean_merge_stands_and_no_added_line_is_lost_doubled_moved_or_failing() {
    let function =
        |n: usize| adder(&format!("f{n}"), 100 + n as i32).replace("%r", &format!("%r{n}"));
    let functions: String = (0..FUNCTIONS).map(function).collect();
    let project = Project::with(format!("{FIRST_RUN}{functions}"));
    project.run("a.ll").exits(0);
    project.init_git();
    project.write(".git/info/attributes", "*.ll merge=x\n");
    let base = project.read("a.ll");

    // How often git was clean, only the driver was, and neither was.
    let seen = [Cell::new(0), Cell::new(0), Cell::new(0)];
    let edits = || prop::collection::vec((0..KINDS, 0..FUNCTIONS), 1..5);
    let mut runner = TestRunner::new(seeded(36));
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
        let as_before = |line: &str| {
            line.replace(" --check-prefix=WIDE", "")
                .replace("WIDE", "CHECK")
        };
        for line in ours.lines().chain(theirs.lines()) {
            let is_in = |text: &str| {
                text.lines()
                    .any(|other| as_before(other) == as_before(line))
            };
            prop_assert!(
                is_generated(line) || is_in(&base) || is_in(&merged),
                "{line} is not in {merged}"
            );
        }
        if ran.code == Some(0) {
            assert_sound(&project, [&ours, &theirs], &merged);
        }
        Ok(())
    });
    result.unwrap();
    assert!(seen.iter().all(|times| times.get() > 0), "{seen:?}");
}
