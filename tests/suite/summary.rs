//! The two ways to tell a review in words: `--summary` and `--format markdown`.

use crate::support::*;

/// A test whose functions check for these lines where llc prints `addiw a0, a0, 1`.
fn stale(names: &[String], lines: impl Fn(usize) -> String) -> String {
    let mut text = format!("{NOTE}{RUN}");
    for (index, name) in names.iter().enumerate() {
        let block = format!(
            "; CHECK-LABEL: {name}:\n; CHECK:       # %bb.0:\n{}; CHECK-NEXT:    ret\n  %r =",
            lines(index)
        );
        text += &adder(name, 1).replace("  %r =", &block);
    }
    text
}

fn names(number: usize) -> Vec<String> {
    (0..number).map(|index| format!("f{index}")).collect()
}

/// `a.ll` has three blocks that gain the same instruction.
fn grown() -> Project {
    Project::with(stale(&names(3), |_| String::new()))
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        assert_has(rest, part);
        rest = rest.split_once(part).unwrap().1;
    }
}

#[test]
fn the_summary_leads_with_what_got_worse() {
    let project = grown();
    let summary = project.run("--check --summary a.ll").exits(1).stdout;
    let wanted = [
        "3 blocks changed: 3 with a worse figure",
        "\na.ll:5: instructions 3 → 6 in total, rose in 3 blocks; most in f0 (CHECK): 1 → 2\n",
        "Same: branches, calls",
        "\na.ll:5: + addiw: 3× in 3 blocks, as in f0\n",
    ];
    assert_in_order(&summary, &wanted);
    project.run("a.ll").exits(0);
    project.run("--summary a.ll").prints("No block changed");
}

#[test]
fn checks_that_show_more_of_the_code_are_no_regression() {
    let project = Project::with(stale(&names(1), |_| String::new()).replace("-NEXT", "-DAG"));
    project.init_git();
    project.write(
        "a.ll",
        stale(&names(1), |_| "; CHECK-NEXT:    nop\n".repeat(3)),
    );
    let ran = project.run("--since HEAD").exits(0);
    ran.prints("1 block changed: 1 hand-written (")
        .prints("a.ll:5: f0 (CHECK): hand-written checks changed");
}

#[test]
fn the_comment_tells_the_same_in_every_mode() {
    let project = grown();
    project.init_git();
    let wanted = [
        "3 blocks changed: 3 with a worse figure\n\n- Worse: `instructions` 3 → 6\n",
        "| `instructions` | 3 → 6 | 3 blocks | 0 blocks | `a.ll:5`: `f0` (`CHECK`): 1 → 2 |",
        "### Patterns",
        "- `a.ll`: ",
    ];
    for (flags, code) in [
        ("--check", 1),
        ("--check --mend", 1),
        ("--summary", 0),
        ("--since HEAD", 0),
    ] {
        let ran = project
            .run(&format!("{flags} --format markdown a.ll"))
            .exits(code);
        assert!(ran.stdout.starts_with(wanted[0]));
        assert_in_order(&ran.stdout, &wanted);
    }
    project.script("old-llc", r#""$REAL" "$@" | sed /addiw/d"#);
    let ran = project.run("--against ./old-llc --format markdown a.ll");
    assert_in_order(&ran.stdout, &wanted);
}

#[test]
fn the_comment_tells_of_failures_and_repairs() {
    let project = Project::with(format!("{RUN}; CHECK: addiw a0, a0, 7\n{}", adder("f", 1)));
    project.write("b.ll", format!("{RUN}; CHECK: ret\nnonsense\n"));
    let comment = project
        .run("--mend --accept --format markdown a.ll b.ll")
        .exits(1)
        .stdout;
    let wanted = [
        "; 1 test failed; 1 test with repairs\n",
        "### Failed tests\n\nIn `b.ll`",
        "error",
        "-; CHECK: addiw a0, a0, 7\n+; CHECK: addiw a0, a0, 1\n",
        "- `a.ll`: repaired",
        "- `b.ll`: left to you",
    ];
    assert_in_order(&comment, &wanted);
}

#[test]
fn a_name_stays_text_in_the_comment() {
    let project = Project::new();
    project.write("@me|<b>`\n# x.ll", stale(&names(1), |_| String::new()));
    let comment = project.run("--check --format markdown .").exits(1).stdout;
    assert_has(&comment, r"@me\|<b>`\n# x.ll:5 ``");
    assert_lacks(&replace(&comment, "`` .*? ``", ""), "@me");
}

#[test]
fn a_large_change_fits_a_comment_and_a_screen() {
    let project = Project::new();
    let names: Vec<String> = names(6).iter().map(|name| name.repeat(200)).collect();
    let write_all = |opcode: &str| {
        for test in 0..60 {
            // Half of the edits occur twice, and half only once.
            let line = |index: usize| {
                let number = test * 6 + index.max(2);
                format!("; CHECK-NEXT:    {opcode}{number} {}\n", "é".repeat(300))
                    .repeat(opcode.len())
            };
            project.write(
                &format!("{}{test}.ll", "t".repeat(200)),
                stale(&names, line),
            );
        }
    };
    write_all("a");
    project.init_git();
    write_all("bb");
    let ran = project.run("--since HEAD --format markdown").exits(0);
    let comment = &ran.stdout;
    assert!(comment.len() <= 65_536, "{}", comment.len());
    assert_in_order(
        comment,
        &["360 blocks changed", "*Cut to fit: ", "more tests.*"],
    );
    assert_eq!(
        comment.matches("<details>").count(),
        comment.matches("</details>").count()
    );
    assert!(ran.stderr.lines().count() <= 24, "{}", ran.stderr);
}

/// The review of a commit that gives each function of these tests other lines before its `ret`.
fn committed(
    tests: usize,
    functions: usize,
    lines: impl Fn(bool, usize) -> Vec<String>,
) -> Project {
    let project = Project::new();
    for is_new in [false, true] {
        for test in 0..tests {
            let checks = |index| {
                let lines = lines(is_new, test * functions + index).into_iter();
                lines.map(|it| format!("; CHECK-NEXT:    {it}\n")).collect()
            };
            project.write(&format!("t{test}.ll"), stale(&names(functions), checks));
        }
        if !is_new {
            project.init_git();
        }
    }
    project
}

#[test]
fn alarms_come_first_and_a_sum_that_fell_says_where_it_rose() {
    let project = committed(1, 2, |is_new, index| {
        let lengths = if is_new { [0, 2] } else { [4, 1] };
        vec!["neg a0, a0".to_owned(); lengths[index]]
    });
    let verdict = "2 blocks changed: 1 with an alarm, 1 with a worse figure";
    let summary = project.run("--since HEAD").exits(0).stdout;
    let wanted = [
        verdict,
        "\nAlarms:\nt0.ll:5: f0 (CHECK): the body became empty\n",
        "Better: instructions 7 → 4 (but rose in 1 block)\n",
    ];
    assert_in_order(&summary, &wanted);
    assert_lacks(&summary, "Worse:");
    let comment = project.run("--since HEAD --format markdown").stdout;
    let opening = format!(
        "{verdict}\n\n- Alarms: `f0`\n- Better: `instructions` 7 → 4 (but rose in 1 block)\n\n\
         ### Alarms"
    );
    assert!(comment.starts_with(&opening), "{comment}");
}

#[test]
fn six_tests_need_a_few_kilobytes() {
    let project = committed(6, 30, |is_new, index| {
        let opcode = |line: usize| format!("op{is_new}{}x{line} a0, a0, a1", index.max(60) / 2);
        (0..40 + usize::from(is_new)).map(opcode).collect()
    });
    let comment = project
        .run("--since HEAD --format markdown")
        .exits(0)
        .stdout;
    assert_has(&comment, "180 blocks changed");
    assert!(comment.len() < 6_000, "{comment}");
}
