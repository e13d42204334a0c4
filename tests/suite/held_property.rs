//! One changed opcode, immediate or condition in a hand-written test is never followed unasked.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::*;

const TRIPLES: [&str; 8] = [
    "x86_64", "aarch64", "riscv64", "armv7", "hexagon", "bpfel", "wasm32", "nvptx64",
];
const OPCODES: [&str; 5] = ["add", "mul", "and", "or", "xor"];
const CONDITIONS: [&str; 6] = ["eq", "ne", "slt", "sgt", "ult", "ugt"];

#[derive(Clone, Copy, Debug)]
struct Program {
    opcode: &'static str,
    immediate: u8,
    condition: &'static str,
}

impl Program {
    fn text(self) -> String {
        let Program {
            opcode,
            immediate,
            condition,
        } = self;
        format!(
            "define i32 @f(i32 %a, i32 %b, i32 %c) nounwind {{\n  %x = {opcode} i32 %a, %b\n  \
             %y = add i32 %c, {immediate}\n  %t = icmp {condition} i32 %x, %y\n  \
             %r = select i1 %t, i32 %a, i32 %b\n  ret i32 %r\n}}\n"
        )
    }
}

/// A program, and one that differs in each of its three parts.
fn programs() -> impl Strategy<Value = (Program, Program)> {
    let program = || {
        let parts = (select(&OPCODES[..]), 2..100_u8, select(&CONDITIONS[..]));
        parts.prop_map(|(opcode, immediate, condition)| Program {
            opcode,
            immediate,
            condition,
        })
    };
    (program(), program()).prop_filter("a part is the same", |(a, b)| {
        a.opcode != b.opcode && a.immediate != b.immediate && a.condition != b.condition
    })
}

/// A RUN line, and a plain check for each instruction of the program.
fn checks_for(project: &Project, triple: &str, program: Program) -> String {
    project.write("input.txt", program.text());
    let llc = format!("llc -mtriple={triple} -asm-verbose=false");
    let output = project.shell(&format!("{llc} < input.txt")).exits(0).stdout;
    let instructions = output
        .lines()
        .filter(|it| regex::regex!(r"^\t+[a-z]").is_match(it));
    let checks = instructions.map(|line| format!("; CHECK: {}\n", line.trim()));
    format!(
        "; RUN: {llc} < %s | FileCheck %s\n{}",
        checks.collect::<String>()
    )
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn a_plain_mend_writes_no_change_of_the_code((old, other) in programs()) {
        let project = Project::new();
        let mutants = [
            Program { opcode: other.opcode, ..old },
            Program { immediate: other.immediate, ..old },
            Program { condition: other.condition, ..old },
        ];
        let mut tests = Vec::new();
        for triple in TRIPLES {
            let checks = checks_for(&project, triple, old);
            project.write(&format!("passing/{triple}.ll"), checks.clone() + &old.text());
            for (number, mutant) in mutants.iter().enumerate() {
                tests.push((format!("t/{triple}-{number}.ll"), checks.clone() + &mutant.text()));
            }
        }
        for (name, text) in &tests {
            project.write(name, text);
        }
        project.run("--mend --check passing").exits(0);
        let report = project.run("--mend --format json t").exits(1).json();
        for (name, text) in &tests {
            assert_eq!(project.read(name), *text, "{name}");
        }
        let files = report["files"].as_array().unwrap().iter();
        let held = files.filter(|file| file["left"]["cause"] == "held").count();
        assert!(held >= TRIPLES.len(), "too few repairs to tell: {held}");
    }
}
