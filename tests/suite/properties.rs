//! Seeded properties of whole updates, with the real llc.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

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

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_update_keeps_the_users_lines_and_a_second_changes_nothing(
        tests in prop::collection::vec((any::<bool>(), prop::collection::vec((0..100usize, select(&SCATTERED[..])), 0..14)), 20)
    ) {
        let project = Project::new();
        let mut originals = Vec::new();
        for (number, (is_mir, insertions)) in tests.iter().enumerate() {
            let run = if *is_mir { RUN.replace(" <", " -stop-after=finalize-isel <") } else { RUN.to_owned() };
            let code = run + &adder("f", 1) + "define void @g() { ret void }\n" + &adder("h", 2).replace("(i32 %x)", "(\n i32 %x\n)");
            let mut lines: Vec<&str> = code.lines().collect();
            insertions.iter().for_each(|(at, line)| lines.insert(at % (lines.len() + 1), line));
            originals.push(lines.join("\n"));
            project.write(&format!("t/{number}.ll"), &originals[number]);
        }
        project.run("--no-verify t/*.ll").exits(0).prints("20 updated");
        for (number, original) in originals.iter().enumerate() {
            let updated = project.read(&format!("t/{number}.ll"));
            prop_assert_eq!(users_lines(&updated), users_lines(original));
        }
        project.run("--diff t").exits(0).says("20 unchanged");
    }
}
