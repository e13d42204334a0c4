//! Our verdict is the real lit's, on RUN lines that are put together from odd pieces.
//!
//! `VERDICT_CASES=2000 cargo test --test suite verdict_property` tries more of them.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

/// Each list starts with its usual form, which is chosen about half of the time.
const HEADERS: &[&str] = &[
    "",
    "; REQUIRES: yes\n",
    "; REQUIRES: no\n",
    "; REQUIRES: yes && !(no || target={{.*}}-aix{{.*}}), true\n",
    "; REQUIRES: yes &&\n",
    "; REQUIRES: x86-registered-target, hexagon-registered-target\n",
    "; UNSUPPORTED: no\n",
    "; UNSUPPORTED: {{y.s}}\n",
    "; UNSUPPORTED: *\n",
    "; XFAIL: *\n",
    "; XFAIL: no, yes\n",
    "; XFAIL: no\n",
    "; ALLOW_RETRIES: 1\n",
    "; DEFINE: %{a} = -O1\n",
    "; DEFINE: %{b} = %{a}\n; DEFINE: %{a} = -O1\n",
    "; DEFINE: %{a} = -O1\n; DEFINE: %{b} = %{a}\n",
    "; REDEFINE: %{a} = -O1\n",
    "; RUN: rm -rf %t && mkdir -p %t.d && cd %t.d\n",
    "; RUN: export FILECHECK_OPTS=--match-full-lines\n",
    "; RUN: opt %s -o %t.bc\n",
    "; RUN: true; false\n",
    "; RUN: false || true\n",
    "; RUN:\n",
    "; END.\n",
];
const PREFIXES: &[&str] = &[
    "",
    "not ",
    "not not ",
    "not --crash ",
    "! ",
    "env A=1 ",
    "A=1 ",
    "env -u A not ",
    "%if no %{ not %} ",
    "%if yes %{ not %} %else %{ %} ",
];
const FLAGS: &[&str] = &[
    "",
    "'-O1'",
    "\"-O\"1",
    "-O\\1",
    "''",
    "-O9",
    "%{a}",
    "%{b}",
    "%flags",
    "%sp",
    "%%",
    "$A",
    "\"$A\"",
    "#",
    "-O1 \\\n; RUN: -g",
    "-mattr=+m,*",
    "{-O1,-O2}",
    "~",
    "'-O1",
    "-O%(line)",
    "%if yes %{ -O1 %}",
    "-print-debug-counter",
];
const INPUTS: &[&str] = &[
    "< %s",
    "%s -o -",
    "<%s",
    "< '%s'",
    "< %S/%basename_t",
    "< %t.bc",
    "< %s 2>&1",
    "< /dev/null",
    "< %s 2> %t.err",
    "< %s 2>&1 > /dev/null",
    "< %s > /dev/null 2>&1",
    "%s -o %t.s",
    "< %s > %t.s",
    "< %s >> %T/x",
    "< %s &> %t.s",
    "< %s 1>&2",
    "< %s > %t.s 2> %t.s",
    "< %p/missing.ll",
];
const CHECKERS: &[&str] = &[
    "| FileCheck %s",
    "| FileCheck %s --check-prefix=BAD",
    "| not FileCheck %s --check-prefix=BAD",
    "| FileCheck %s --check-prefixes CHECK,BAD",
    "| FileCheck %s --check-prefixes=CHECK,NONE",
    "| FileCheck %s --check-prefix=CHECK,BAD",
    "| FileCheck %s --check-prefix=ERR",
    "| FileCheck %s --check-prefix=FILE -DF=%s",
    "| FileCheck %s --implicit-check-not 'ret'",
    "| FileCheck %s --implicit-check-not=\"a b\"",
    "| FileCheck %s 2>&1",
    "| FileCheck %s > /dev/null",
    "| FileCheck %s -v --dump-input always",
    "| FileCheck %s;",
    "| FileCheck %s || true",
    "| FileCheck %s &",
    "| FileCheck",
    "| grep addi | count 1",
    "| grep 'addi[w]' | FileCheck %s",
    "| not grep mul",
    "| grep a0, \\",
    "| sed -e 's/a\\(0\\)/b\\1/' | FileCheck %s",
    "| cat | FileCheck %s",
    "&& FileCheck %s < %t.s",
    "&& FileCheck %s --input-file %t.s",
    "\n; RUN: FileCheck --input-file=%t.s %s",
    "; FileCheck %s < %t.s",
    "",
];
const CHECKS: &str = "\
; CHECK: addiw a0, a0, 1
; BAD: mul
; ERR: Counters and values
; FILE-NOT: [[F]]
; FILE: ret
";

fn piece(choices: &'static [&'static str]) -> impl Strategy<Value = &'static str> {
    prop_oneof![Just(choices[0]), select(choices)]
}

fn any_test() -> impl Strategy<Value = String> {
    let pieces = [HEADERS, PREFIXES, FLAGS, INPUTS, CHECKERS].map(piece);
    pieces.prop_map(|[header, prefix, flag, input, checker]| {
        let run = format!("; RUN: {prefix}llc -mtriple=riscv64 {flag} {input} {checker}");
        format!("{header}{run}\n{CHECKS}{}", adder("inc", 1))
    })
}

#[test]
fn the_verdict_on_odd_run_lines_is_lits_in_both_shells() {
    let cases = std::env::var("VERDICT_CASES").map_or(100, |cases| cases.parse().unwrap());
    let project = Project::new();
    let config = "config.available_features.add('yes')\n\
                  config.substitutions.append(('%flags', '-O1 -mattr=+m'))\n\
                  config.environment['LLVM_DISABLE_SYMBOLIZATION'] = '1'\n";
    project.write("lit.cfg", project.read("lit.cfg") + config);
    let with_bash = "import lit.formats\nconfig.test_format = lit.formats.ShTest(True)\n";
    project.write("bash/lit.local.cfg", with_bash);
    let mut runner = TestRunner::deterministic();
    let mut names = Vec::new();
    for case in 0..cases {
        let name = format!("{}/{case}.ll", ["own", "bash"][case % 2]);
        project.write(&name, any_test().new_tree(&mut runner).unwrap().current());
        names.push(name);
    }

    let names = names.join(" ");
    let ours = project.run(&format!("--mend --check --format json {names}"));
    project.lit(&format!("-o ../lit.json {names}"));
    let report: serde_json::Value = serde_json::from_str(&project.read("../lit.json")).unwrap();
    let mut of_lit = HashMap::new();
    for test in report["tests"].as_array().unwrap() {
        let (_suite, name) = test["name"].as_str().unwrap().split_once(" :: ").unwrap();
        of_lit.insert(name, test["code"].as_str().unwrap());
    }
    let mut passing = 0;
    let mut wrong = Vec::new();
    for file in ours.json()["files"].as_array().unwrap() {
        let name = file["path"].as_str().unwrap();
        let agrees = match of_lit.remove(name).unwrap() {
            "PASS" | "XFAIL" => file["passes"] == true,
            "UNSUPPORTED" => file["status"] == "skipped",
            // A test that cannot be read is an error.
            _ => file["passes"] == false || file["status"] == "failed",
        };
        passing += usize::from(file["passes"] == true);
        if !agrees {
            let text = project.read(name);
            wrong.push(format!("{}{file}", text.split_once(CHECKS).unwrap().0));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(of_lit.is_empty() && passing > cases / 5 && passing < cases * 4 / 5);
}
