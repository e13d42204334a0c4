//! Seeded properties of whole updates, with the real llc.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::*;

/// Lines to scatter through a test. Those that start with `; CHECK`, and `;`, are ours to drop.
const SCATTERED: [&str; 10] = [
    "; prose",
    "  ; indented prose: with a colon",
    ";; doubled",
    "; OTHER: not ours",
    "; CHECK-NEXT:    stale",
    "; CHECK-LABEL: stale:",
    "; CHECK-NOT: stale",
    ";",
    "",
    "; größer",
];

fn users_lines(text: &str) -> Vec<&str> {
    let is_ours = |line: &str| {
        ["", ";"].contains(&line.trim())
            || line.contains("CHECK-")
            || line.contains("; CHECK:")
            || line.contains("NOTE:")
    };
    text.lines().filter(|line| !is_ours(line)).collect()
}

/// A test to be made: whether it stops at MIR, and the lines to insert, each with its place.
type Recipe = (bool, Vec<(usize, &'static str)>);

fn recipes() -> impl Strategy<Value = Vec<Recipe>> {
    let insertion = (0..100usize, select(&SCATTERED[..]));
    let insertions = prop::collection::vec(insertion, 0..14);
    prop::collection::vec((any::<bool>(), insertions), 20)
}

/// Three functions of different shapes, with the recipe's lines scattered through them.
fn test_from((is_mir, insertions): &Recipe) -> String {
    let mut code = RUN.to_owned();
    if *is_mir {
        code = code.replace(" <", " -stop-after=finalize-isel <");
    }
    code += &adder("f", 1);
    code += "define void @g() { ret void }\n";
    code += &adder("h", 2).replace("(i32 %x)", "(\n i32 %x\n)");
    let mut lines: Vec<&str> = code.lines().collect();
    for (at, line) in insertions {
        lines.insert(at % (lines.len() + 1), line);
    }
    lines.join("\n")
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn an_update_keeps_the_users_lines_and_a_second_changes_nothing(recipes in recipes()) {
        let project = Project::new();
        let originals: Vec<String> = recipes.iter().map(test_from).collect();
        for (number, original) in originals.iter().enumerate() {
            project.write(&format!("t/{number}.ll"), original);
        }
        project.run("--no-verify --allow-lost-checks t/*.ll").exits(0).prints("20 updated");
        for (number, original) in originals.iter().enumerate() {
            let updated = project.read(&format!("t/{number}.ll"));
            prop_assert_eq!(users_lines(&updated), users_lines(original));
        }
        project.run("--diff t").exits(0).says("20 unchanged");
    }
}
