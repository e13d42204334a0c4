//! What the `--html` page tells, in Chromium.

use serde_json::json;

use crate::page_browser::Tab;
use crate::support::*;

/// A function whose checks hold these lines, which `;` separates.
pub fn checked(name: &str, code: &str) -> String {
    let check = |line: &str| format!("; CHECK-NEXT:    {}\n", line.trim());
    let checks: String = code.split(';').map(check).collect();
    format!(
        "define void @{name}() {{\n; CHECK-LABEL: {name}:\n; CHECK:       # %bb.0:\n\
         {checks}  ret void\n}}\n"
    )
}

/// The page for a commit that changed these tests, each given as path, old text and new text.
pub fn page_of(tests: &[(&str, String, String)]) -> (Project, Tab) {
    let project = Project::new();
    for (path, old, _) in tests {
        project.write(path, old);
    }
    project.init_git();
    for (path, _, new) in tests {
        project.write(path, new);
    }
    project.run("--since HEAD --html page.html").exits(0);
    let tab = Tab::open(&project.path("page.html"));
    (project, tab)
}

/// Two blocks that hold only a pattern, one that gains a load, and one on x86 that shrinks.
pub fn mixed_page() -> (Project, Tab) {
    let filler: String = (1..=9).map(|n| format!("addi a0, a0, {n};")).collect();
    let riscv = |negate: &str, load: &str| {
        format!(
            "{NOTE}{RUN}{}{}{}",
            checked("flip", &format!("{negate} a0, a0; ret")),
            checked("also_flip", &format!("{negate} a0, a1; ret")),
            checked("grows", &format!("{filler}{load} ret")),
        )
    };
    let x86 =
        |code| NOTE.to_owned() + &RUN.replace("riscv64", "x86_64") + &checked("shrinks", code);
    page_of(&[
        ("a.ll", riscv("negw", ""), riscv("neg", "lw a0, 0(a0);")),
        (
            "b.ll",
            x86("incl %eax; decl %eax; notl %eax; retq"),
            x86("notl %eax; retq"),
        ),
    ])
}

#[test]
fn it_leads_with_what_got_worse() {
    let (_project, mut tab) = mixed_page();
    assert_eq!(tab.text("#verdict"), "1 block got worse");
    let figures = tab.texts("#figure-rows tr:last-child > *");
    assert_eq!(figures, ["loads", "0 → 1", "1 block", "0 → 1 grows"]);
    assert_has(&tab.text("#other-figures"), "spills");
    assert_eq!(tab.texts(".function")[0], "grows");
    assert_eq!(
        tab.texts(".block .worse"),
        ["instructions 10 → 11, worse", "loads 0 → 1, worse"]
    );
    tab.click("#figure-rows tr:last-child a");
    assert_eq!(tab.texts(".function"), ["grows"]);
    assert_eq!(tab.text("#chips button"), "× worse loads");
    tab.click("#chips button");
    assert_eq!(tab.text("#count"), "4 of 4 blocks");
}

#[test]
fn patterns_have_examples_and_one_control_leaves_the_unexplained_blocks() {
    let (_project, mut tab) = mixed_page();
    assert_has(&tab.text("#totals"), "2 explained by patterns, 2 left");
    assert_eq!(
        tab.texts(".pattern summary > *"),
        ["negw → neg", "2× in 2 blocks"]
    );
    assert_has(&tab.text(".pattern ins"), "neg a0, a");
    tab.click(".pattern .holders a");
    assert_eq!(tab.texts(".function"), ["flip", "also_flip"]);
    tab.back();
    tab.click(".pattern .example a");
    assert_has(&tab.text("summary:focus .function"), "flip");

    tab.click("#unexplained");
    assert_eq!(tab.texts(".function"), ["grows", "shrinks"]);
    assert_has(&tab.text(".standing"), "an edit that occurs nowhere else");
    tab.press("u");
    assert_eq!(tab.text("#count"), "4 of 4 blocks");
}

#[test]
fn rows_have_the_numbers_of_their_lines_in_the_old_and_the_new_test() {
    let filler: String = (1..=9).map(|n| format!("addi a0, a0, {n};")).collect();
    let test = |first: &str, last: &str| {
        let second = checked("g", &format!("{filler}{last}; ret"));
        format!("{NOTE}{RUN}{}{second}", checked("f", first))
    };
    let old = test("ret", "negw a0, a0");
    let new = test("nop; nop; ret", "li a1, 2; neg a0, a0");
    let (_project, mut tab) = page_of(&[("a.ll", old.clone(), new.clone())]);
    tab.search("@g");
    tab.click(".folded button");
    for (column, text) in [(1, old), (2, new)] {
        let cells = tab.eval(&format!(
            "[...document.querySelectorAll('.diff td:nth-child({column}):not(.absent)')].map(
                (td) => [getComputedStyle(td, '::before').content, td.lastChild.textContent])"
        ));
        let cells: Vec<[String; 2]> = serde_json::from_value(cells).unwrap();
        assert_eq!(cells.len(), 11 + column);
        for [number, code] in cells {
            let number: usize = number.trim_matches('"').parse().unwrap();
            let line = text.lines().nth(number - 1).unwrap();
            assert!(line.ends_with(&code), "{number}: {line} is not {code}");
        }
    }
    assert_eq!(tab.text(".block .place"), "a.ll:12");
}

#[test]
fn alarms_come_first_and_no_headline_says_that_nothing_got_worse() {
    let test = |store: &str, more: &str| {
        let emptied = checked("emptied", &format!("{store} ret"));
        let grows = checked("grows", &format!("neg a0, a0; {more} ret"));
        format!("{NOTE}{RUN}{grows}{emptied}")
    };
    let (old, new) = (test("sw a0, 0(a1);", ""), test("", "not a0, a0;"));
    let (_project, mut tab) = page_of(&[("a.ll", old, new)]);
    assert_eq!(
        tab.text("#verdict"),
        "1 block raises an alarm, 1 block got worse"
    );
    assert_eq!(tab.texts("h2")[0], "Alarms");
    assert_eq!(tab.texts("#alarm-list code"), ["emptied"]);
    assert_eq!(tab.texts(".function"), ["emptied", "grows"]);
    assert_has(&tab.text(".block:first-child .alarm"), "alarm: ");
    assert!(tab.texts("#passes, #grouped").is_empty());
    tab.click("#verdict a");
    assert_eq!(tab.texts(".function"), ["emptied"]);
    assert_eq!(
        tab.text("#verdict"),
        "1 block raises an alarm among those that match"
    );
}

#[test]
fn blocks_are_grouped_and_filtered_by_pass() {
    let project = Project::with(testdata("screenshot/pairs.ll"));
    let nine = "define i32 @nine(i32 %x) {\n  %r = udiv i32 %x, 9\n  ret i32 %r\n}\n";
    let run = "; RUN: llc -O1 -mtriple=aarch64 < %s | FileCheck %s\n";
    project.write("b.ll", format!("{run}{nine}"));
    project.run("a.ll b.ll").exits(0);
    project.script(
        "old/llc",
        r#"case "$*" in *-O1*) set -- -combiner-disabled "$@"; esac
        exec "$REAL" -aarch64-enable-ldst-opt=0 "$@""#,
    );
    project.run("--against old/llc --why --html page.html a.ll b.ll");
    let mut tab = Tab::open(&project.path("page.html"));
    let passes = [
        "aarch64-ldst-opt: 4 blocks",
        "aarch64-isel: 1 block, 1 worse",
    ];
    assert_eq!(tab.texts("#pass-list li"), passes);
    tab.click("#grouped");
    assert_eq!(tab.texts("#blocks .group"), passes);
    assert_eq!(tab.texts(".function")[4], "nine");
    tab.click("#pass-list li:last-child a");
    assert_eq!(tab.texts(".function"), ["nine"]);
    assert_eq!(tab.text(".block .pass"), "pass: aarch64-isel");
    assert_eq!(tab.text("#chips button"), "× aarch64-isel");
}

#[test]
fn a_block_whose_prefix_changed_shows_both_and_is_found_by_both() {
    let test = |prefix: &str, code: &str| {
        let run = RUN.replace("FileCheck %s", "FileCheck %s --check-prefixes=BOTH,RV64");
        format!("{NOTE}{run}{}", checked("f", code).replace("CHECK", prefix))
    };
    let (old, new) = (
        test("BOTH", "negw a0, a0; ret"),
        test("RV64", "neg a0, a0; ret"),
    );
    let (_project, mut tab) = page_of(&[("a.ll", old, new)]);
    for prefix in ["BOTH", "RV64"] {
        tab.search(prefix);
        assert_eq!(tab.text(".block .prefix"), "BOTH → RV64");
        assert_has(&tab.text("#prefix"), &format!("{prefix} (1)"));
    }
}

#[test]
fn columns_have_headings_and_signs_and_folded_lines_open() {
    let (_project, mut tab) = mixed_page();
    tab.search("@flip");
    assert_eq!(tab.texts(".diff th[scope=col]"), ["Old", "New"]);
    assert_eq!(tab.texts(".edit td"), ["−negw a0, a0", "+neg a0, a0"]);
    assert_eq!(tab.texts(".diff mark"), ["negw", "neg"]);

    tab.search("@grows");
    assert_eq!(tab.text(".folded"), "Show 6 unchanged lines");
    assert_lacks(&tab.text(".diff"), "addi a0, a0, 1");
    tab.click(".folded button");
    assert_eq!(tab.texts(".same td:first-child").len(), 11);
    assert_eq!(tab.texts("tr:focus td"), ["# %bb.0:", "# %bb.0:"]);
}

#[test]
fn failed_tests_keep_their_cause_and_differ_from_updated_ones() {
    let project = Project::with(stale_test());
    project.write("bad.ll", stale_test().replace("add i32", "addd i32"));
    project.run("--html page.html a.ll bad.ll").exits(2);
    let mut tab = Tab::open(&project.path("page.html"));
    assert_eq!(tab.text("#alerts"), "1 test needs you");
    assert_eq!(
        tab.texts(".failure summary > *"),
        ["bad.ll", "failed, not updated"]
    );
    assert_has(&tab.text(".failure pre"), "expected instruction opcode");
    assert_has(&tab.text(".failure .place"), "bad.ll:");
    assert_has(&tab.text(".block .place"), "a.ll:");
    assert!(tab.texts(".block .problem").is_empty());

    tab.search("@inc");
    assert!(tab.texts(".failure").is_empty());
    tab.click("#alerts a");
    assert!(tab.shows(".failure"));
}

#[test]
fn repairs_and_what_is_left_of_a_mend_are_shown() {
    let hand_written = |check: &str| format!("{RUN}{check}\n{}", adder("inc", 1));
    let checks = "; Adds one.\n; CHECK-LABEL: inc:\n; CHECK: addiw a0, a0, 9\n; CHECK-NOT: mul";
    let project = Project::with(hand_written(checks));
    project.write("left.ll", hand_written("; CHECK-NOT: addiw"));
    project.run("--mend --html page.html a.ll left.ll").exits(1);
    let mut tab = Tab::open(&project.path("page.html"));
    assert_eq!(
        tab.texts("#alerts a"),
        ["2 tests need you", "1 repair to read"]
    );
    assert_eq!(tab.texts(".repair summary > *"), ["a.ll:4", "inc", "held"]);
    let evidence = tab.text(".repair .message");
    for wanted in [
        "held: ",
        "; Adds one.",
        "CHECK-LABEL: inc:",
        "is `mul` still",
        "> addiw a0, a0, 1",
    ] {
        assert_has(&evidence, wanted);
    }
    assert_eq!(
        tab.texts(".failure summary > *"),
        [
            "a.ll",
            "held",
            "left.ll",
            "left to you",
            "; CHECK-NOT: addiw"
        ]
    );
    assert_has(&tab.text(".failure .message"), "help: ");
}

#[test]
fn a_run_line_that_was_not_compared_is_named() {
    let project = Project::with(stale_test().replace("add i32", "addd i32"));
    project.write("b.ll", stale_test());
    let old_llc = LLVM.join("llc");
    project.run(&format!(
        "--against {} --html page.html a.ll b.ll",
        old_llc.display()
    ));
    let mut tab = Tab::open(&project.path("page.html"));
    assert_eq!(tab.text("#alerts"), "1 test has a warning");
    assert_has(&tab.text(".warning"), "not compared");
}

#[test]
fn deleted_tests_are_named() {
    let project = Project::with(format!("{NOTE}{RUN}{}", checked("f", "ret")));
    project.init_git();
    std::fs::remove_file(project.path("a.ll")).unwrap();
    project.run("--since HEAD --html page.html").exits(0);
    let mut tab = Tab::open(&project.path("page.html"));
    assert_eq!(tab.text("#alerts"), "1 test was deleted");
    assert_eq!(tab.text("#deleted li"), "a.ll");
}

#[test]
fn names_stay_text_and_nothing_else_is_loaded() {
    let name = "</script><script>window.ran=1</script><!--&at=#%";
    let project = Project::with(stale_test() + &adder(&format!("\"{name}\""), 5));
    project.update("");
    project.edit("a.ll", "%x, 5", "%x, 70000");
    project.write("<img src=x>.ll", stale_test().replace("add i32", "<b>"));
    project.run("--html page.html .").exits(2);
    assert_lacks(&project.read("page.html"), "://");
    let mut tab = Tab::open(&project.path("page.html"));
    assert_eq!(tab.text(".function"), name);
    assert_has(&tab.text(".failure h3"), "<img src=x>.ll");
    assert_has(&tab.text(".failure pre"), "<b>");
    tab.click(".block .permalink");
    assert_eq!(tab.text("summary:focus .function"), name);
    let traces = tab.eval("[window.ran, document.querySelector('img, b')]");
    assert_eq!(traces, json!([null, null]));
    tab.requests
        .retain(|address| !address.ends_with("page.html") && !address.starts_with("data:"));
    assert_eq!(tab.requests, [""; 0]);
}

#[test]
fn a_batch_without_changes_says_so() {
    let project = Project::with(stale_test());
    project.update("");
    project.run("--html page.html a.ll").exits(0);
    let mut tab = Tab::open(&project.path("page.html"));
    assert_eq!(tab.text("#verdict"), "No block changed");
    assert!(tab.texts("section").is_empty());
}

#[test]
fn long_names_are_not_cut_and_do_not_widen_the_page() {
    let name = "a_function_with_a_long_name".repeat(3);
    let path = format!("{}/a.ll", "a_long_folder".repeat(6));
    let test = |code: &str| {
        let functions = [1, 2].map(|n| checked(&format!("{name}{n}"), code));
        format!("{NOTE}{RUN}{}", functions.concat())
    };
    let loads = "ld a0, 0(sp) # 8-byte Folded Reload;".repeat(120);
    let (old, new) = (test("sw a0, 0(a1); ret"), test(&format!("{loads} ret")));
    let (_project, mut tab) = page_of(&[(&path, old, new)]);
    tab.click(".block .place a");
    for width in [960, 320] {
        tab.resize(width, 700);
        let too_wide = tab.eval(
            "[...document.querySelectorAll('html, body *:not(.spoken, input)')]
                .filter((node) => node.clientWidth > 0 && node.scrollWidth > node.clientWidth + 1)
                .map((node) => `${node.tagName}#${node.id}.${node.className}`)",
        );
        assert_eq!(too_wide, json!([]), "at {width} px");
    }
}

#[test]
fn it_fits_a_narrow_window_and_follows_the_colour_scheme() {
    let (_project, mut tab) = mixed_page();
    tab.resize(320, 700);
    let overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
    assert_eq!(tab.eval(overflow), 0);
    tab.search("@flip");
    assert_eq!(
        tab.texts(".diff td"),
        ["# %bb.0:", "−negw a0, a0", "+neg a0, a0", "ret"]
    );
    for (scheme, colour) in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(19, 22, 28)")] {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        tab.call("Emulation.setEmulatedMedia", features);
        let background = tab.eval("getComputedStyle(document.body).backgroundColor");
        assert_eq!(background, colour);
    }
}

#[test]
fn a_screen_reader_gets_a_name_for_each_control_and_a_heading_for_each_block() {
    let (_project, mut tab) = mixed_page();
    let tree = tab.call("Accessibility.getFullAXTree", json!({}));
    let names_of = |role: &str| -> Vec<&str> {
        let nodes = tree["nodes"].as_array().unwrap().iter();
        let with_role = nodes.filter(|node| node["role"]["value"] == role);
        with_role
            .map(|node| node["name"]["value"].as_str().unwrap())
            .collect()
    };
    for role in ["button", "link", "checkbox", "searchbox", "combobox"] {
        let names = names_of(role);
        assert!(!names.is_empty() && !names.contains(&""), "{role}");
    }
    assert!(names_of("heading").contains(&"grows"));
    assert!(names_of("columnheader").contains(&"Old"));
}
