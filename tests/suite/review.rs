//! `--summary` and `--since`. Each case edits the checks of a committed test, as a new llc would.

use serde_json::{Value, json};

use crate::support::*;

fn test_with(triple: &str, comment: &str, body: &str) -> String {
    let checks: String = body
        .split('|')
        .map(|line| format!("; CHECK-NEXT:    {line}\n"))
        .collect();
    let block = format!("; CHECK-LABEL: f:\n; CHECK:       {comment} %bb.0:\n{checks}  %r =");
    format!(
        "{NOTE}{}{}",
        RUN.replace("riscv64", triple),
        adder("f", 1).replace("  %r =", &block)
    )
}

fn changes(old: &str, new: &str) -> Value {
    let project = Project::with(old);
    project.init_git();
    project.write("a.ll", new);
    let report = project.run("--since HEAD --format json").exits(0).json();
    assert_eq!(project.read("a.ll"), new);
    report["files"][0]["changes"].clone()
}

#[track_caller]
fn assert_kinds(triple: &str, comment: &str, body: &str, edits: &[(&str, &str, &str)]) {
    for (from, to, kind) in edits {
        let [old, new] =
            [body, &replace(body, from, to)].map(|body| test_with(triple, comment, body));
        assert_eq!(changes(&old, &new)[0]["kind"], *kind, "{from} -> {to}");
    }
}

#[test]
fn a_block_is_classed_by_its_most_serious_difference() {
    let body = "li a2, 1|li a3, 2 # two|.LBB0_1:|add a2, a2, a3|.LBB0_2:|bnez a2, .LBB0_1|\
                sub a0, a2, a1|ret";
    let edits = [
        ("# two", "# 2", "comments"),
        ("BB0_", "BB7_", "labels"),
        ("a3", "a4", "registers"),
        (r"(li a2, 1)\|(li a3, 2) # two", "$2|$1", "order"),
        ("a2, 1", "a2, 9", "operands"),
        (r"a2, \.LBB0_1", "a2, .LBB0_2", "operands"),
        ("sub a0", "sub a5", "operands"),
        ("a2, a1", "a2, a6", "operands"),
        ("a3", "a2", "operands"),
        ("add", "xor", "instructions"),
    ];
    assert_kinds("riscv64", "#", body, &edits);
}

#[test]
fn what_only_looks_like_a_comment_or_an_operand_is_not_classed_mildly() {
    assert_kinds(
        "aarch64",
        "//",
        "add w0, w0, #1|ret",
        &[("#1", "#2", "operands")],
    );
    assert_kinds(
        "hexagon",
        "//",
        "r0 = add(r0,#1)",
        &[("add", "sub", "instructions")],
    );
    assert_kinds(
        "amdgcn",
        ";",
        ";;#ASMSTART|; use v0|;;#ASMEND",
        &[("v0", "v1", "operands")],
    );
    assert_kinds(
        "amdgcn",
        ";",
        "v_mov_b32 v0, 1|; return to shader part epilog",
        &[("v0", "v1", "operands")],
    );
    assert_kinds(
        "x86_64",
        "#",
        "pshufd {{.*#+}} xmm0 = xmm0[1,0]|lock addl $1, (%rdi)",
        &[("1,0", "0,1", "operands"), ("addl", "subl", "instructions")],
    );
}

#[test]
fn checks_that_are_no_generated_block_count_as_instructions() {
    let generated = test_with("riscv64", "#", "ret");
    assert_eq!(
        changes(
            &generated.replace("CHECK-NEXT:    ret", "CHECK-DAG: ret"),
            &generated
        )[0]["kind"],
        "instructions"
    );
}

#[test]
fn a_block_can_come_and_go() {
    let generated = test_with("riscv64", "#", "ret");
    let renamed = changes(
        &generated,
        &generated.replace("@f", "@g").replace("f:", "g:"),
    );
    assert_eq!(
        [&renamed[0]["kind"], &renamed[1]["kind"]],
        ["added", "removed"]
    );
}

#[test]
fn a_change_keeps_the_released_keys() {
    let project = Project::with(test_with("riscv64", "#", "ret"));
    let report = project.run("--summary --format json a.ll").exits(0).json();
    let wanted = json!({
        "function": "f", "prefix": "CHECK", "kind": "instructions", "target": "riscv",
        "instructions_before": 1, "instructions_after": 2
    });
    for (key, value) in wanted.as_object().unwrap() {
        assert_eq!(report["files"][0]["changes"][0][key], *value);
    }
}

#[test]
fn r600_is_kept_apart_from_amdgcn() {
    for (triple, target) in [("r600", "r600"), ("amdgcn", "amdgpu")] {
        let [old, new] = ["a", "b"].map(|body| test_with(triple, ";", body));
        assert_eq!(changes(&old, &new)[0]["target"], target);
    }
}

#[test]
fn a_kernel_may_rename_the_operands_of_an_atomic_without_a_result() {
    let kind = |data: &str, address: &str, last: &str| {
        let body = |data: &str, address: &str, last: &str| {
            let code = format!(
                "v_mov_b64_e32 {data}, s[6:7]|v_mov_b32_e32 {address}, s8|\
                 buffer_atomic_add_f64 {data}, {address}, s[0:3], 0 offen|{last}"
            );
            test_with("amdgcn", ";", &code)
        };
        changes(&body("v[0:1]", "v2", last), &body(data, address, last))[0]["kind"].clone()
    };
    assert_eq!(kind("v[2:3]", "v0", "s_endpgm"), "registers");
    assert_eq!(kind("v[2:3]", "v2", "s_endpgm"), "operands");
    // Here the atomic's result is the function's.
    assert_eq!(kind("v[2:3]", "v0", "s_setpc_b64 s[30:31]"), "operands");
}

/// A test of `f`. A run is like `riscv32 CHECK,A`, and a block like `A nop|ret`.
fn test_of(runs: &[&str], blocks: &[&str]) -> String {
    let mut text = NOTE.to_owned();
    for (llc, prefixes) in runs.iter().filter_map(|run| run.rsplit_once(' ')) {
        text +=
            &format!("; RUN: llc -mtriple={llc} < %s | FileCheck %s --check-prefixes={prefixes}\n");
    }
    let mut checks = String::new();
    for (prefix, body) in blocks.iter().filter_map(|block| block.split_once(' ')) {
        checks += &format!("; {prefix}-LABEL: f:\n; {prefix}:       # %bb.0:\n");
        checks.extend(
            body.split('|')
                .map(|line| format!("; {prefix}-NEXT:    {line}\n")),
        );
    }
    text + &adder("f", 1).replace("  %r =", &format!("{checks}  %r ="))
}

/// Each change, like `A instructions 1 2`.
fn told(old: &str, new: &str) -> Vec<String> {
    let describe = |change: &Value| {
        let keys = [
            "prefix",
            "kind",
            "instructions_before",
            "instructions_after",
        ];
        keys.map(|key| change[key].to_string().replace('"', ""))
            .join(" ")
    };
    changes(old, new)
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

const TWO_RUNS: [&str; 2] = ["riscv32 CHECK,A", "riscv64 CHECK,B"];

#[test]
fn a_run_line_is_followed_out_of_a_shared_prefix_and_into_one() {
    let shared = test_of(&TWO_RUNS, &["CHECK ret"]);
    let apart = test_of(&TWO_RUNS, &["A ret", "B nop|nop|ret"]);
    assert_eq!(told(&shared, &apart), ["B instructions 1 3"]);
    assert_eq!(told(&apart, &shared), ["CHECK instructions 3 1"]);
}

#[test]
fn an_equal_change_of_two_run_lines_counts_once() {
    let old = test_of(&TWO_RUNS, &["A ret", "B ret"]);
    let new = test_of(&TWO_RUNS, &["A nop|ret", "B nop|ret"]);
    assert_eq!(told(&old, &new), ["A instructions 1 2"]);
}

#[test]
fn run_lines_are_recognised_after_edits() {
    let old = test_of(&TWO_RUNS, &["A ret", "B nop|ret"]);
    let check = |runs: &[&str], blocks: &[&str], wanted: &[&str]| {
        assert_eq!(told(&old, &test_of(runs, blocks)), wanted, "{runs:?}");
    };
    let [first, second] = TWO_RUNS;
    check(&[second, first], &["B nop|ret", "A ret"], &[]);
    check(&["riscv32 B", "riscv64 A"], &["B ret", "A nop|ret"], &[]);
    check(
        &["riscv64 -O1 Y", "riscv32 -O1 X"],
        &["X ret", "Y nop|ret"],
        &[],
    );
    check(
        &["riscv64 Y", "riscv32 X"],
        &["X ret", "Y ret"],
        &["Y instructions 2 1"],
    );
    check(
        &[first, "riscv64 -O1 CHECK,B"],
        &["CHECK ret"],
        &["CHECK instructions 2 1"],
    );
    check(&[second], &["B nop|ret"], &["A removed 1 0"]);
    let added = ["riscv32 -O0 CHECK,C", first, second];
    check(
        &added,
        &["C ebreak", "A ret", "B nop|ret"],
        &["C added 0 1"],
    );
    check(
        &["riscv32 -O1 A", first, second],
        &["A ret", "B nop|ret"],
        &[],
    );
}

#[test]
fn a_line_is_that_of_the_file_on_disk() {
    let project = Project::with(format!("{NOTE}{RUN}{}{}", adder("f", 1), adder("g", 2)));
    project.update("");
    project.init_git();
    // The update of `f` moves the block of `g`.
    project.edit("a.ll", "add i32 %x, 1", "sdiv i32 %x, 7");
    project.edit("a.ll", "add i32 %x, 2", "add i32 %x, 3");
    for flags in ["--check", "--check --since HEAD", "", "--since HEAD"] {
        let report = project.run(&format!("{flags} --format json a.ll")).json();
        let line = report["files"][0]["changes"][1]["line"].as_u64().unwrap();
        let text = project.read("a.ll");
        assert_eq!(
            text.lines().nth(line as usize - 1),
            Some("; CHECK-LABEL: g:"),
            "{flags}"
        );
    }
}

/// A history whose last commit renames and changes `a.ll`, and deletes `old/gone.ll`.
fn renaming_history() -> Project {
    let project = Project::with(test_with("riscv64", "#", "ret"));
    project.write("old/gone.ll", "; RUN: llc < %s\n");
    project.write("notes.txt", "No test.\n");
    project.init_git();
    project
        .shell("git branch start; git rm -q a.ll old/gone.ll notes.txt")
        .exits(0);
    project.write("new/b.ll", test_with("riscv64", "#", "nop|ret"));
    project.commit();
    project
}

#[test]
fn since_follows_a_rename_and_names_a_deleted_test() {
    let project = renaming_history();
    project
        .run("--since start")
        .exits(0)
        .prints("Deleted: old/gone.ll\n");
    project
        .run("--since start --format markdown")
        .prints("- `old/gone.ll`");
    for (paths, deleted) in [("", json!(["old/gone.ll"])), ("new", json!([]))] {
        let report = project
            .run(&format!("--since start --format json {paths}"))
            .json();
        assert_eq!(report["files"][0]["changes"][0]["kind"], "instructions");
        assert_eq!(report["deleted"], deleted);
    }
}

#[test]
fn a_range_is_read_from_git_whatever_the_work_tree_holds() {
    let project = renaming_history();
    project.shell("git checkout -qb other start").exits(0);
    project.write("a.ll", test_with("riscv64", "#", "nop|nop|ret"));
    project.commit();
    for (range, before) in [("start..main", 1), ("other..main new", 3), ("...main", 1)] {
        let report = project
            .run(&format!("--format json --since {range}"))
            .exits(0)
            .json();
        let file = &report["files"][0];
        assert_eq!(file["path"], "new/b.ll");
        assert_eq!(file["changes"][0]["instructions_before"], before, "{range}");
        assert_eq!(file["changes"][0]["instructions_after"], 2);
    }
    project
        .run("--since start..nowhere")
        .exits(2)
        .says("no revision `nowhere`");
    project
        .run("--since start..main typo")
        .exits(2)
        .says("no file or folder typo");
    project
        .run("--since start..main --check")
        .exits(2)
        .says("compares two commits");
}

#[test]
fn x86_temporaries_are_told_from_arguments_results_and_widths() {
    let body = "movl %edi, %ecx|xorl %r8d, %r8d|addl %ecx, %r8d|movb %cl, (%rsi)|\
                leal 1(%r8,%rcx), %eax|retq";
    let edits = [
        ("%r8", "%r11", "registers"),
        ("%edi", "%edx", "operands"),
        ("%rsi", "%rdx", "operands"),
        ("%eax", "%edx", "operands"),
        ("%cl", "%ch", "operands"),
    ];
    assert_kinds("x86_64", "#", body, &edits);
}

#[test]
fn constants_and_callee_saved_registers_are_not_classed_mildly() {
    let edits = [
        ("23,23", "29,29", "operands"),
        (r" # \[.*\]", "", "comments"),
    ];
    assert_kinds(
        "x86_64",
        "#",
        "pmullw .LCPI0_0(%rip), %xmm0 # [23,23]|retq",
        &edits,
    );
    assert_kinds(
        "x86_64",
        "#",
        "movq %rdi, %rcx|movq %rcx, (%rsi)|xorl %eax, %eax|retq",
        &[("%rcx", "%rbx", "operands")],
    );
    assert_kinds(
        "aarch64",
        "//",
        "mov x8, #5|str x8, [x1]|ret",
        &[("x8", "x9", "registers"), ("x8", "x19", "operands")],
    );
    let edits = [
        ("CPI0", "CPI4", "labels"),
        (r"_0(.*)_1", "_1${1}_0", "operands"),
    ];
    assert_kinds(
        "riscv64",
        "#",
        "lui a0, %hi(.LCPI0_0)|lui a1, %hi(.LCPI0_1)|ret",
        &edits,
    );
}

#[test]
fn a_block_that_moves_to_another_prefix_names_the_old_one() {
    let shared = test_of(&TWO_RUNS, &["CHECK ret"]);
    let apart = test_of(&TWO_RUNS, &["A ret", "B nop|ret"]);
    assert_eq!(changes(&shared, &apart)[0]["old_prefix"], "CHECK");
    let longer = test_of(&TWO_RUNS, &["CHECK nop|ret"]);
    assert_eq!(
        changes(&shared, &longer)[0].get("old_prefix"),
        Some(&Value::Null)
    );
}

#[test]
fn the_page_gets_the_lines_of_the_first_rows() {
    let project = Project::with(test_with("riscv64", "#", "ret"));
    project.init_git();
    let new = test_with("riscv64", "#", "nop|ret").replace("define", "\ndefine");
    project.write("a.ll", new);
    project.run("--since HEAD --html page.html").exits(0);
    for key in [r#""old_line":6"#, r#""line":7"#, r#""rows_are_lines":true"#] {
        assert_has(&project.read("page.html"), key);
    }
    project.script("old-llc", r#""$REAL" "$@" | sed /addiw/d"#);
    project
        .run("--against ./old-llc --html page.html a.ll")
        .exits(0);
    assert_has(&project.read("page.html"), r#""rows_are_lines":false"#);
}

#[test]
fn since_lists_hand_written_checks_wherever_they_stand() {
    let other_run = "; RUN: not llc -bad 2>&1 | FileCheck %s --check-prefix=BAD\n; BAD: nknown\n";
    let inside = adder("g", 2).replace("  %r =", "; CHECK-COUNT-2: nop\n  %r =");
    let old = format!(
        "{RUN}{other_run}; CHECK-LABEL: f:\n; CHECK-NEXT: addiw\n{}{}",
        adder("f", 1),
        inside.replace("ret i32 %r", "ret i32 %r ; CHECK: jr")
    );
    for (from, to, function, prefix, line) in [
        ("nknown", "error", "(no function)", "BAD", 3),
        ("CHECK-NEXT: addiw", "CHECK: addiw", "f", "CHECK", 4),
        ("COUNT-2", "COUNT-1", "g", "CHECK", 13),
        ("CHECK: jr", "CHECK: ret", "g", "CHECK", 15),
        ("llc -bad", "llc -worse", "(RUN lines)", "RUN", 2),
        ("; BAD:", "; XFAIL: *\n; BAD:", "(RUN lines)", "XFAIL", 3),
    ] {
        let found = changes(&old, &old.replace(from, to));
        assert_eq!(found.as_array().unwrap().len(), 1, "{found}");
        let told = json!([found[0]["function"], found[0]["prefix"], found[0]["line"]]);
        assert_eq!(told, json!([function, prefix, line]));
    }
}

#[test]
fn a_range_shows_a_weakened_check_of_a_generated_test() {
    let generated = test_with("riscv64", "#", "ret");
    let project = Project::with(format!("{generated}; CHECK-NOT: .word\n"));
    project.write("b.ll", format!("{RUN}; CHECK-NEXT: ret\n"));
    project.init_git();
    project.write("a.ll", generated);
    project.edit("b.ll", "-NEXT", "");
    project.commit();
    let ran = project
        .run("--since HEAD~..HEAD --format markdown")
        .exits(0);
    ran.prints("2 blocks changed: 2 hand-written\n")
        .prints("-CHECK-NOT: .word\n")
        .prints("-CHECK-NEXT: ret\n+CHECK: ret\n");
}
