//! A wrong operand must not hide in an explained block. The blocks are the real llc's.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use regex::Regex;

use crate::support::*;

const FUNCTIONS: usize = 170;
const OPERATIONS: [&str; 6] = ["sub", "xor", "mul", "and", "shl", "lshr"];

/// A codegen change, as a flag of llc.
struct Change {
    llc: &'static str,
    flag: &'static str,
    /// An instruction that ends in two source registers.
    sources: &'static str,
}

const CHANGES: [Change; 4] = [
    Change {
        llc: "riscv64",
        flag: "-riscv-no-aliases",
        sources: r"^.*NEXT: +\w+ \w+, ([ast]\d+), ([ast]\d+)$",
    },
    Change {
        llc: "riscv64 -mattr=+m -mcpu=sifive-u74",
        flag: "-enable-misched=false -enable-post-misched=false",
        sources: r"^.*NEXT: +\w+ \w+, ([ast]\d+), ([ast]\d+)$",
    },
    Change {
        llc: "aarch64",
        flag: "-aarch64-enable-ldst-opt=0",
        sources: r"^.*NEXT: +\w+ \w+, ([wx]\d+), ([wx]\d+)$",
    },
    Change {
        llc: "amdgcn -mcpu=gfx1100",
        flag: "-amdgpu-enable-delay-alu=0",
        sources: r"^.*NEXT: +v_\w+ v\d+, (v\d+), (v\d+)$",
    },
];

fn draw<S: Strategy>(strategy: S, runner: &mut TestRunner) -> S::Value {
    strategy.new_tree(runner).unwrap().current()
}

/// Random arithmetic on four arguments, whose last two values are stored side by side.
fn function(number: usize, runner: &mut TestRunner) -> String {
    let mut text =
        format!("define i32 @f{number}(i32 %v0, i32 %v1, i32 %v2, i32 %v3, ptr %p) {{\n");
    let end = draw(7..12usize, runner);
    for value in 4..end {
        let operation = OPERATIONS[draw(0..OPERATIONS.len(), runner)];
        let (left, right) = (value - draw(1..3usize, runner), draw(0..value - 2, runner));
        text += &format!("  %v{value} = {operation} i32 %v{left}, %v{right}\n");
    }
    let (first, second, last) = (end - 3, end - 2, end - 1);
    text += &format!("  %q = getelementptr i32, ptr %p, i32 1\n  store i32 %v{first}, ptr %p\n");
    text + &format!("  store i32 %v{second}, ptr %q\n  ret i32 %v{last}\n}}\n")
}

fn explained_functions(project: &Project) -> HashSet<String> {
    let report = project.run("--since HEAD --format json").exits(0).json();
    let changes = report["files"][0]["changes"].as_array().unwrap().iter();
    let explained = changes.filter(|change| change["explained"] == true);
    explained
        .map(|change| change["function"].as_str().unwrap().to_owned())
        .collect()
}

/// The function's text with the sources of one instruction swapped, if any has two.
fn swapped(text: &str, sources: &Regex, runner: &mut TestRunner) -> Option<String> {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let mut swaps = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some(found) = sources.captures(line).filter(|it| it[1] != it[2]) {
            let head = &line[..found.get(1).unwrap().start()];
            swaps.push((index, format!("{head}{}, {}", &found[2], &found[1])));
        }
    }
    if swaps.is_empty() {
        return None;
    }
    let (index, line) = swaps.swap_remove(draw(0..swaps.len(), runner));
    lines[index] = line;
    Some(lines.join("\n") + "\n")
}

/// Makes the change and then the swaps. Returns how many blocks got one.
fn mutate(change: &Change, runner: &mut TestRunner) -> usize {
    let functions: String = (0..FUNCTIONS).map(|n| function(n, runner)).collect();
    let project = Project::with(RUN.replace("riscv64", change.llc) + &functions);
    project.run("--no-verify a.ll").exits(0);
    project.init_git();
    project.fake_llc(&format!("exec \"$REAL\" {} \"$@\"", change.flag));
    project.run("--no-verify a.ll").exits(0);
    let explained = explained_functions(&project);

    let sources = Regex::new(change.sources).unwrap();
    let mut mutated = HashSet::new();
    let mut parts: Vec<String> = Vec::new();
    for part in project.read("a.ll").split("define i32 @") {
        let name = part.split('(').next().unwrap().to_owned();
        match swapped(part, &sources, runner).filter(|_| explained.contains(&name)) {
            Some(text) => {
                parts.push(text);
                mutated.insert(name);
            }
            None => parts.push(part.to_owned()),
        }
    }
    project.write("a.ll", parts.join("define i32 @"));
    let hidden = &explained_functions(&project) & &mutated;
    assert_eq!(hidden, HashSet::new(), "with {}", change.flag);
    mutated.len()
}

#[test]
fn swapped_sources_leave_none_of_500_blocks_explained() {
    let mut runner = TestRunner::deterministic();
    let counts = CHANGES.each_ref().map(|change| mutate(change, &mut runner));
    assert!(counts.iter().sum::<usize>() >= 500, "only {counts:?}");
}
