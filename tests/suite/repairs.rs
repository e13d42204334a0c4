//! `--mend` on hand-written checks: each edit that it may make, and each reason for making none.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::*;

const ONE_RUN: &str = "; RUN: cat %S/output.txt | FileCheck %s\n";
const TWO_RUNS: &str = "; RUN: cat %S/output.txt | FileCheck %s --check-prefixes=CHECK,A\n\
                        ; RUN: cat %S/other.txt | FileCheck %s --check-prefixes=CHECK,B\n";

/// In the texts of this file, ` / ` separates lines.
fn lines(margin: &str, text: &str) -> String {
    let lines = text.split(" / ").map(|line| [margin, line, "\n"].concat());
    lines.collect()
}

/// A project whose `a.ll` has these checks, and fails on this output.
#[track_caller]
fn failing(runs: &str, checks: &str, outputs: &[&str]) -> Project {
    let project = Project::with(runs.to_owned() + &lines("; ", checks));
    for (name, output) in ["output.txt", "other.txt"].into_iter().zip(outputs) {
        project.write(name, lines("", output));
    }
    project.lit("a.ll").exits(1);
    project
}

#[track_caller]
fn assert_mended(project: &Project, expected: &str) {
    project.run("--mend --accept a.ll").exits(0);
    assert_eq!(project.read("a.ll"), expected);
    project.lit("a.ll").exits(0);
}

#[track_caller]
fn mends(checks: &str, output: &str, expected: &str) {
    let project = failing(ONE_RUN, checks, &[output]);
    assert_mended(&project, &(ONE_RUN.to_owned() + &lines("; ", expected)));
}

#[track_caller]
fn assert_refused(project: &Project, cause: &str) {
    let before = project.read("a.ll");
    let ran = project.run("--mend --accept a.ll");
    assert_eq!(project.read("a.ll"), before);
    let ran = ran.exits(1);
    assert_has(&(ran.stdout + &ran.stderr), cause);
}

#[track_caller]
fn refuses(checks: &str, output: &str, cause: &str) {
    assert_refused(&failing(ONE_RUN, checks, &[output]), cause);
}

#[test]
fn a_check_on_llcs_output_is_repaired_and_shown() {
    let test = |constant: i32| {
        let checks = format!("CHECK-LABEL: f: / CHECK: addiw [[R:a[0-9]]], [[R]], {constant}");
        format!("{RUN}{}{}", lines("; ", &checks), adder("f", 7))
    };
    let project = Project::with(test(5));
    let ran = project.run("--mend --accept a.ll").exits(0);
    let said = ran.stdout + &ran.stderr;
    assert_has(&said, "[[R]], 5");
    assert_has(&said, "[[R]], 7");
    assert_eq!(project.read("a.ll"), test(7));
    project.lit("a.ll").exits(0);
}

#[test]
fn a_rewrite_keeps_spacing_and_captures() {
    mends(
        "CHECK: ldr   [[V:w[0-9]+]], [sp, #12] / CHECK: str [[V]], [x0]",
        "\tldr\tw8, [sp, #28] / \tstr\tw8, [x0]",
        "CHECK: ldr   [[V:w[0-9]+]], [sp, #28] / CHECK: str [[V]], [x0]",
    );
}

#[test]
fn a_number_is_rewritten() {
    mends(
        "CHECK: StackSize: 32",
        "StackSize: 48",
        "CHECK: StackSize: 48",
    );
}

#[test]
fn an_end_is_dropped_where_the_line_ends() {
    mends("CHECK: .balign 8, 0", "\t.balign 8", "CHECK: .balign 8");
}

#[test]
fn a_line_is_inserted_into_a_chain() {
    mends(
        "CHECK: push r4 / CHECK-NEXT: call g",
        "\tpush r4 / \tpush r5 # spill / \tcall g",
        "CHECK: push r4 / CHECK-NEXT: push r5 / CHECK-NEXT: call g",
    );
}

#[test]
fn an_inserted_blank_line_is_checked_as_empty() {
    mends(
        "CHECK: push r4 / CHECK-NEXT: call g",
        "push r4 /  / call g",
        "CHECK: push r4 / CHECK-EMPTY: / CHECK-NEXT: call g",
    );
}

#[test]
fn a_line_is_removed_from_a_chain() {
    mends(
        "CHECK: call g / CHECK-NEXT: nop / CHECK-NEXT: ret",
        "call g / ret",
        "CHECK: call g / CHECK-NEXT: ret",
    );
}

#[test]
fn lines_of_a_chain_change_places() {
    mends(
        "CHECK: li a0, 1 / CHECK-NEXT: lui a1, 4 / CHECK-NEXT: ret",
        "lui a1, 4 / li a0, 1 / ret",
        "CHECK: lui a1, 4 / CHECK-NEXT: li a0, 1 / CHECK-NEXT: ret",
    );
}

#[test]
fn a_shared_check_is_split_into_existing_prefixes() {
    let rest = "CHECK: call g / A: ret / B: ret";
    let outputs = ["sub sp, 16 / call g / ret", "sub sp, 32 / call g / ret"];
    let project = failing(TWO_RUNS, &format!("CHECK: sub sp, 16 / {rest}"), &outputs);
    let split = lines("; ", &format!("A: sub sp, 16 / B: sub sp, 32 / {rest}"));
    assert_mended(&project, &(TWO_RUNS.to_owned() + &split));
}

#[test]
fn a_split_that_leaves_a_prefix_without_checks_is_refused() {
    let checks = "CHECK: sub sp, 16 / A: ret / B: ret";
    let project = failing(TWO_RUNS, checks, &["sub sp, 16 / ret", "sub sp, 32 / ret"]);
    assert_refused(&project, UNUSED_PREFIX);
}

#[test]
fn a_prefix_without_checks_is_named_as_the_cause() {
    let project = failing(TWO_RUNS, "CHECK: ret / B: ret", &["ret", "ret / ret"]);
    assert_refused(&project, UNUSED_PREFIX);
}

#[test]
fn filecheck_is_not_waited_for_once_it_has_rejected_a_long_check() {
    let words = "a, ".repeat(150);
    let (check, output) = (format!("CHECK: {words}16"), format!("{words}32"));
    // A plain RUN line, since lit would wait.
    let run = ONE_RUN.replace("cat", "grep a");
    let project = failing(&run, &check, &[&output]);
    project.fake_llc("exec \"$REAL\" \"$@\"");
    let real = LLVM.join("FileCheck");
    let lingers = format!(
        "'{}' \"$@\" || {{ sleep 20; touch \"$HOME/waited\"; false; }}",
        real.display()
    );
    project.script("../bin/FileCheck", &lingers);
    project.run("--mend --accept a.ll").exits(0);
    assert_has(&project.read("a.ll"), "a, 32");
    assert!(!project.path("../waited").exists());
}

const UNUSED_PREFIX: &str = "a prefix of the RUN line is left without checks";
const NO_PLACEMENT: &str = "no line of the output is like the check";
const STALE_NOT: &str = "a -NOT check would no longer forbid anything";

#[test]
fn a_line_that_is_gone_is_refused() {
    let checks = "CHECK: call g / CHECK: fence rw, rw / CHECK: ret";
    refuses(checks, "call g / ret", NO_PLACEMENT);
}

#[test]
fn the_last_line_of_a_chain_is_not_removed() {
    refuses("CHECK: call g / CHECK-NEXT: nop", "call g", NO_PLACEMENT);
}

#[test]
fn a_capture_that_no_longer_fits_is_refused() {
    refuses(
        "CHECK: ldr [[V:w[0-9]+]], [sp]",
        "ldr x8, [sp]",
        NO_PLACEMENT,
    );
}

#[test]
fn variables_that_changed_places_are_refused() {
    refuses(
        "CHECK: ld [[A:r[0-9]]] / CHECK: li [[B:r[0-9]]] / CHECK: sub [[A]], [[B]]",
        "ld r1 / li r2 / sub r2, r1",
        NO_PLACEMENT,
    );
}

#[test]
fn a_rewrite_of_too_much_is_refused() {
    refuses(
        "CHECK: call g / CHECK-NEXT: store left, right",
        "call g / store up, down",
        "the nearest line is too unlike the check",
    );
}

#[test]
fn a_check_that_fits_two_lines_is_refused() {
    let cause = "a check fails, and two repairs are about as likely";
    refuses("CHECK: .long 7", ".long 8 / .long 9", cause);
}

#[test]
fn another_instruction_is_refused() {
    let cause = "the nearest line is another instruction";
    refuses("CHECK: mul a0, a1, a2", "add a0, a1, a2", cause);
}

#[test]
fn a_first_word_that_goes_while_others_come_is_refused() {
    let cause = "the nearest line is another instruction";
    refuses("CHECK: lock inc a0, a1, a2", "inc a0, x, a1, a2", cause);
}

#[test]
fn a_not_with_the_old_text_of_a_rewritten_check_is_refused() {
    let checks = "CHECK: sub sp, 16 / CHECK-NOT: sub sp, 16";
    refuses(checks, "sub sp, 32 / ret", STALE_NOT);
}

#[test]
fn a_not_with_a_word_that_the_output_has_lost_is_refused() {
    let checks = "CHECK: ld.param.u32 r1, [a] / CHECK-NOT: st.u32";
    refuses(checks, "ld.param.b32 r1, [a] / ret", STALE_NOT);
}

#[test]
fn run_lines_that_no_prefix_tells_apart_are_refused() {
    let runs = ONE_RUN.to_owned() + &ONE_RUN.replace("output", "other");
    let project = failing(&runs, "CHECK: sub sp, 16", &["sub sp, 16", "sub sp, 32"]);
    assert_refused(&project, "RUN lines that share a check now differ");
}

#[test]
fn a_move_past_a_plain_check_is_refused() {
    refuses(
        "CHECK: store a0, (a1) / CHECK: fence rw / CHECK: ret",
        "fence rw / store a0, (a1) / ret",
        "the lines have changed their order",
    );
}

#[test]
fn a_not_that_matches_is_refused() {
    let checks = "CHECK: call g / CHECK-NOT: spill / CHECK: ret";
    refuses(checks, "call g / spill r4 / ret", "A -NOT check matches");
}

#[test]
fn a_not_that_matches_after_the_repair_is_refused() {
    let checks = "CHECK: sub sp, 16 / CHECK-NOT: spill / CHECK: ret";
    refuses(
        checks,
        "sub sp, 32 / spill r4 / ret",
        "A -NOT check matches",
    );
}

#[test]
fn a_missing_label_is_refused() {
    let cause = "a -LABEL is not in the output";
    refuses("CHECK-LABEL: func1: / CHECK: ret", "func2: / ret", cause);
}

#[test]
fn a_removal_beside_an_insertion_is_refused() {
    refuses(
        "CHECK: call g / CHECK-NEXT: nop / CHECK-NEXT: ret",
        "call g / fence rw, rw / ret",
        "a checked line was replaced by a different one",
    );
}

#[test]
fn a_repair_that_the_real_filecheck_rejects_is_not_written() {
    let project = failing(ONE_RUN, "CHECK: sub sp, 16", &["sub sp, 32"]);
    project.fake_llc("exec \"$REAL\" \"$@\"");
    project.script("../bin/FileCheck", "echo 'error: no' >&2; exit 1");
    assert_refused(&project, "a.ll");
}

#[test]
fn one_refusal_leaves_the_whole_file() {
    refuses(
        "CHECK-LABEL: f: / CHECK: sub sp, 16 / CHECK-LABEL: g: / CHECK: mul a0, a1, a2",
        "f: / sub sp, 32 / g: / add a0, a1, a2",
        "the nearest line is another instruction",
    );
}

#[test]
fn a_repair_does_not_also_match_the_old_instruction() {
    for (old, output, new) in [
        ("ld v0, v1 offset:4", " ld v0, v1", "ld v0, v1{{$}}"),
        ("ld v0, v1 offset:4", " ld v0, v1 ; why", "ld v0, v1 ;"),
        ("ldrd", " ldr r0, [r1]", "ldr{{ }}"),
        ("li a0, 16", " li a0, 1", "li a0, 1{{$}}"),
        ("lock add a, b", " add a, b", "{{^ *}}add a, b"),
    ] {
        mends(&format!("CHECK: {old}"), output, &format!("CHECK: {new}"));
    }
}

#[test]
fn a_capture_does_not_come_to_match_nothing() {
    let checks = "CHECK: t: / CHECK-NEXT: .set [[D:.*]], end-begin / CHECK-NEXT: .quad [[D]]";
    let project = failing(ONE_RUN, checks, &["t: / inset = end-begin / .quad inset"]);
    assert_refused(&project, "no safe repair");
}

#[test]
fn a_label_keeps_its_colon_however_far_down_it_stands() {
    let output = format!(" j .LBB0_2 / {}.LBB0_2:", " nop / ".repeat(30));
    mends(
        "CHECK: .LBB{{[0-9]+}}_7:",
        &output,
        "CHECK: .LBB{{[0-9]+}}_2:",
    );
}

#[test]
fn a_right_check_is_not_cut_to_the_rest_of_its_line() {
    let checks = "CHECK: .text / CHECK: .section .text.work,ax,progbits";
    let project = failing(ONE_RUN, checks, &[" .section .text.work,ax,progbits"]);
    assert_refused(&project, "no safe repair");
}

#[test]
fn a_wildcard_swallows_no_operand_when_the_blank_before_it_goes() {
    mends("CHECK: stg 2, {{.*}}", " stg 2,0(1)", "CHECK: stg 2,{{.*}}");
}

#[test]
fn no_absolute_path_goes_into_a_check() {
    let output = "start / File: /tmp/scratch/a.o / Format: elf";
    refuses(
        "CHECK: start / CHECK-NEXT: Format: elf",
        output,
        NO_PLACEMENT,
    );
}

#[test]
fn a_line_behind_a_comment_prefix_is_no_check() {
    let run = ONE_RUN.replace("%s", "%s --comment-prefixes=RUN,WAS");
    let checks = |size| format!("WAS: CHECK: size 7 / CHECK: size {size}");
    let project = failing(&run, &checks(3), &["size 2"]);
    assert_mended(&project, &(run + &lines("; ", &checks(2))));
}

#[test]
fn a_check_is_not_repaired_with_another_functions_line() {
    let unlabelled = "; CHECK: addiw a0, a0, 3\ndefine void @f() {\n  ret void\n}\n";
    let project = Project::with(format!("{RUN}{unlabelled}{}", adder("g", 5)));
    assert_refused(&project, "no safe repair");
}

/// Mends without `--accept`.
#[track_caller]
fn follows(test: &str, old: &str, new: &str) {
    let project = Project::with(test.replace("TEXT", old));
    project.run("--mend a.ll").exits(0);
    assert_eq!(project.read("a.ll"), test.replace("TEXT", new));
}

#[test]
fn a_register_class_is_no_opcode() {
    let run = RUN.replace("llc", "llc -stop-after=finalize-isel");
    let test = format!(
        "{run}; CHECK: [[R:%[0-9]+]]:TEXT = ADDIW %0, 1\n{}",
        adder("f", 1)
    );
    follows(&test, "sreg_64", "gpr");
}

#[test]
fn a_label_that_still_names_its_function_is_reworded() {
    let run = RUN.replace("llc", "llc -stop-after=finalize-isel");
    let test = format!("{run}; CHECK-LABEL: define i32 @f(i32 TEXT)\n");
    follows(
        &(test + "define i32 @f(i32 %b) {\n  ret i32 %b\n}\n"),
        "%a",
        "%b",
    );
}

#[test]
fn the_only_error_is_reworded() {
    let test = "; RUN: not llc < %s 2>&1 | FileCheck %s\n; CHECK: TEXT instruction opcode\n\
                define void @f() {\n  bad\n}\n";
    follows(test, "missing", "expected");
}

/// A check and a line that it matches, in which `N` stands for a number.
const PAIRS: [(&str, &str); 7] = [
    ("ldr [[V:w[0-9]+]], [sp, #N]", "ldr w8, [sp, #N]"),
    ("add x{{[0-9]+}}, x1, N", "add x3, x1, N"),
    ("store {{.*}} offset:N", "store a, b offset:N"),
    ("size [[#S:]], N", "size 12, N"),
    ("call fN{{$}}", "call fN"),
    ("{{push|pop}} rN", "push rN"),
    ("nop", "nop"),
];

/// For each check: its pair, its suffix, and what becomes of its line in the output.
type Recipe = Vec<((&'static str, &'static str), &'static str, u8)>;

fn recipes() -> impl Strategy<Value = Vec<Recipe>> {
    let suffix = select(&["", "-NEXT", "-NEXT", "-NEXT", "-DAG", "-NOT"][..]);
    let check = (select(&PAIRS[..]), suffix, 0..12_u8);
    prop::collection::vec(prop::collection::vec(check, 2..7), 40)
}

/// The checks, and an output in which lines are changed, gone, new or out of order.
fn checks_and_output(recipe: &Recipe) -> (String, String) {
    let mut checks = "; CHECK: start\n".to_owned();
    let mut output = vec!["start".to_owned()];
    for (number, ((check, line), suffix, fate)) in recipe.iter().enumerate() {
        if *suffix == "-NOT" {
            checks += &format!("; CHECK-NOT: trap {number}\n");
            continue;
        }
        let numbered = |text: &str| text.replace('N', &number.to_string());
        checks += &format!("; CHECK{suffix}: {}\n", numbered(check));
        match fate {
            0 | 1 => output.push(line.replace('N', "96")),
            2 => {}
            3 => output.extend(["fence rw".to_owned(), numbered(line)]),
            4 => output.insert((output.len() - 1).max(1), numbered(line)),
            _ => output.push(numbered(line)),
        }
    }
    (
        checks + "; CHECK-NEXT: end\n",
        output.join("\n") + "\nend\n",
    )
}

/// Each pattern, capture and `-NOT` line, sorted.
fn protected(test: &str) -> Vec<&str> {
    let found = regex::regex!(r".*-NOT:.*|\{\{.*?\}\}|\[\[.*?\]\]").find_iter(test);
    let mut texts: Vec<&str> = found.map(|found| found.as_str()).collect();
    texts.sort();
    texts
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn a_repair_deletes_no_pattern_capture_or_not(recipes in recipes()) {
        let project = Project::new();
        let mut originals = Vec::new();
        for (number, recipe) in recipes.iter().enumerate() {
            let (checks, output) = checks_and_output(recipe);
            originals.push(ONE_RUN.to_owned() + &checks);
            project.write(&format!("t/{number}/a.ll"), &originals[number]);
            project.write(&format!("t/{number}/output.txt"), output);
        }
        project.run("--mend --accept t").exits(1);
        let mut repaired = Vec::new();
        for (number, original) in originals.iter().enumerate() {
            let name = format!("t/{number}/a.ll");
            let mended = project.read(&name);
            // A repair may add an anchor. Both lists are sorted.
            let mut kept = protected(&mended).into_iter();
            let is_kept = |old: &&str| kept.any(|new| new == *old);
            assert!(protected(original).iter().all(is_kept), "{original}\n{mended}");
            if mended != *original {
                repaired.push(name);
            }
        }
        assert!(repaired.len() >= 5, "too few repairs to tell: {repaired:?}");
        project.lit(&repaired.join(" ")).exits(0);
    }
}

#[test]
fn a_repaired_check_of_data_does_not_match_the_old_data_too() {
    let run = RUN.replace("riscv64", "x86_64-linux");
    let code = "@v = external global i8\n@p = global ptr @v\n@n = global i32 1\n";
    for (old, new) in [(".quad v+8", ".quad v{{$}}"), (".long 16", ".long 1 #")] {
        let project = Project::with(format!("{run}; CHECK: {old}\n{code}"));
        project.run("--mend --accept a.ll").exits(0);
        assert_has(&project.read("a.ll"), &format!("; CHECK: {new}\n"));
    }
}
