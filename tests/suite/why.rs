//! `--against --why`. The new llc is the real one with a flag that switches a pass off.

use serde_json::Value;

use crate::support::*;

const STORES: &str = "\
define void @f(ptr %p, i64 %a, i64 %b) {
  store i64 %a, ptr %p
  %q = getelementptr i64, ptr %p, i64 1
  store i64 %b, ptr %q
  ret void
}
";
/// It has no preheader, so `loop-simplify` changes it before `loop-reduce` does.
const LOOP: &str = "\
define void @f(ptr %p, i64 %n, <8 x float> %v, i1 %go) {
entry:
  br i1 %go, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr <8 x float>, ptr %p, i64 %i
  store <8 x float> %v, ptr %q
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
";
const NO_PAIRS: &str = "-aarch64-enable-ldst-opt=0";
const AVX: &str = "x86_64 -mattr=+avx";

fn project(triple: &str, code: &str, flag: &str) -> Project {
    let project = Project::with(format!("; RUN: llc -mtriple={triple} < %s\n{code}"));
    project.script("../old/llc", r#"exec "$REAL" "$@""#);
    project.fake_llc(&format!(r#"exec "$REAL" {flag} "$@""#));
    project
}

fn why(project: &Project, flags: &str) -> Ran {
    project
        .run(&format!("--against ../old/llc --why {flags} a.ll"))
        .exits(0)
}

fn pass(project: &Project) -> Value {
    let report = why(project, "--format json").json();
    let mut changes = report["files"][0]["changes"].as_array().unwrap().iter();
    let change = changes.find(|change| change["function"] == "f").unwrap();
    change.get("pass").unwrap().clone()
}

#[test]
fn each_kind_of_pass_is_named() {
    let twins = ["f", "g", "h"].map(|name| {
        let stores = (1..6).map(|it| format!("  store volatile i32 {it}, ptr %p\n"));
        format!(
            "define void @{name}(ptr %p) {{\n{}  ret void\n}}\n",
            String::from_iter(stores)
        )
    });
    for (triple, code, flag, name) in [
        ("aarch64", STORES, NO_PAIRS, "aarch64-ldst-opt"),
        // The flag gives the function its first attribute.
        ("x86_64", STORES, "-frame-pointer=all", "prologepilog"),
        ("riscv64", STORES, "-riscv-no-aliases", "asm-printer"),
        (AVX, LOOP, "-disable-lsr", "loop-reduce"),
        (
            "aarch64",
            &twins.concat(),
            "-enable-machine-outliner",
            "machine-outliner",
        ),
    ] {
        assert_eq!(pass(&project(triple, code, flag)), name, "{flag}");
    }
}

#[test]
fn a_pass_without_a_name_is_told_by_its_title_and_the_next_is_not_blamed() {
    let project = project(AVX, LOOP, "-x86-use-vzeroupper=0");
    assert_eq!(pass(&project), Value::Null);
    why(&project, "").prints("X86 vzeroupper inserter: 1 block, 0 worse");
}

#[test]
fn a_function_whose_name_reads_like_a_dumps_header_gets_its_pass() {
    let project = project("aarch64", &STORES.replace("@f", "@\"f on g\""), NO_PAIRS);
    why(&project, "").prints("aarch64-ldst-opt: 1 block");
}

#[test]
fn no_pass_is_named_if_the_input_differs() {
    let project = project("aarch64", STORES, "");
    project.fake_llc(r#"sed 's/i64 1$/i64 5/' | "$REAL" "$@""#);
    why(&project, "").prints("no pass found: 1 block");
}

#[test]
fn another_release_may_only_spell_a_dump_differently() {
    let project = project("aarch64", STORES, NO_PAIRS);
    let older = r#"[ "$1" = --version ] && echo 'LLVM version 20.1.0' && exit"#;
    project.script("../old/llc", &format!("{older}\nexec \"$REAL\" \"$@\""));
    assert_eq!(pass(&project), "aarch64-ldst-opt");
    let respelled = r#"{ "$REAL" "$@" 2>&1 >&3 | sed s/RET/RETURN/ >&2; } 3>&1"#;
    project.script("../old/llc", &format!("{older}\n{respelled}"));
    assert_eq!(pass(&project), Value::Null);
    why(&project, "").says("names no pass where two releases");
}

#[test]
fn an_llc_without_dumps_gives_a_warning_and_the_review() {
    let project = project("aarch64", STORES, NO_PAIRS);
    let old = "case $* in *-print-changed*) exit 1;; esac\nexec \"$REAL\" \"$@\"";
    project.script("../old/llc", old);
    why(&project, "")
        .says("--why has no dumps")
        .prints("no pass found");
}

#[test]
fn the_review_is_grouped_and_one_function_has_its_diff_and_commands() {
    let project = project("aarch64", STORES, NO_PAIRS);
    let ran = why(&project, "").prints("aarch64-ldst-opt: 1 block, 1 worse");
    assert_lacks(&ran.stdout, "STPXi");
    why(&project, "--format markdown").prints("`aarch64-ldst-opt`: 1 block, 1 worse");

    let ran = why(&project, "--function f")
        .prints("\n-STPXi")
        .prints("\n+STRXui");
    let command = ran
        .stdout
        .lines()
        .find(|line| line.contains("-print-after="));
    project.shell(command.unwrap()).exits(0).says("STPXi");
}

#[test]
fn a_mir_function_that_only_one_llc_has_changed_shows_the_diff_of_its_code() {
    let project = project("aarch64", STORES, NO_PAIRS);
    let run = "# RUN: llc -mtriple=aarch64 -start-after=prologepilog %s -o -\n";
    let stores = "STRXui $x1, $x0, 0 :: (store (s64))\n    STRXui $x2, $x0, 1 :: (store (s64))";
    let body = format!("bb.0:\n    liveins: $x0, $x1, $x2\n    {stores}\n    RET undef $lr");
    let function = format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n  {body}\n...\n");
    project.write("a.mir", run.to_owned() + &function);
    let ran = project.run("--against ../old/llc --why --function f a.mir");
    assert!(
        regex::regex!(r"(?s)\n-\s*stp.*\n\+\s*str").is_match(&ran.stdout),
        "{}",
        ran.stdout
    );
}

#[test]
fn a_comment_does_not_say_that_no_block_changed_if_nothing_was_compared() {
    let project = project("aarch64", "no IR", NO_PAIRS);
    let ran = project.run("--against ../old/llc --format markdown a.ll");
    assert!(ran.exits(2).stdout.starts_with("Nothing could be compared"));
}
