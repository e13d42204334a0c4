//! Filtering, linking and moving about the `--html` page, in Chromium.

use crate::page::{checked, mixed_page, page_of};
use crate::page_browser::Tab;
use crate::support::*;

/// Blocks `f0`, `f1` and so on, each with two edits.
fn long_page(blocks: usize) -> (Project, Tab) {
    let test = |opcode: &str| {
        let code = format!("{opcode} a0, a0; addi a0, a0, 1; {opcode} a1, a1; ret");
        let functions = (0..blocks).map(|number| checked(&format!("f{number}"), &code));
        format!("{NOTE}{RUN}{}", functions.collect::<String>())
    };
    page_of(&[("a.ll", test("negw"), test("neg"))])
}

fn focused_function(tab: &mut Tab) -> String {
    tab.text(".block:focus-within .function")
}

#[test]
fn the_headline_chart_and_buttons_follow_the_filters() {
    let (_project, mut tab) = mixed_page();
    assert_eq!(tab.texts("#bars th"), ["riscv", "x86"]);
    assert_eq!(tab.texts("#kinds button"), ["instructions 4"]);
    tab.search("x86");
    assert_eq!(
        tab.text("#verdict"),
        "1 block changed among those that match"
    );
    assert_has(&tab.text("#totals"), "1 of 4 changed blocks in 1 test:");
    assert_eq!(tab.texts("#bars tr > *"), ["x86", "−2", "", "−2"]);
    assert_eq!(tab.texts("#kinds button"), ["instructions 1"]);
    assert_has(&tab.text("#prefix"), "CHECK (1)");
    assert!(tab.texts("#patterns, #figure-rows tr").is_empty());

    tab.search("nowhere");
    assert_eq!(tab.text("#verdict"), "No block matches");
    tab.click("#no-blocks a");
    assert_eq!(tab.text("#count"), "4 of 4 blocks");
}

#[test]
fn search_takes_targets_functions_code_and_several_words() {
    let (_project, mut tab) = mixed_page();
    for (words, found) in [
        ("RISC-V", "grows also_flip flip"),
        ("@f", "flip"),
        ("flip", "also_flip flip"),
        ("also  riscv", "also_flip"),
        ("b.ll decl", "shrinks"),
        ("b.ll flip", ""),
    ] {
        tab.search(words);
        let mut functions = tab.texts(".function");
        let mut wanted: Vec<_> = found.split_whitespace().collect();
        functions.sort();
        wanted.sort();
        assert_eq!(functions, wanted, "{words}");
    }
}

#[test]
fn reload_and_back_keep_the_filters() {
    let (_project, mut tab) = mixed_page();
    let shown = |tab: &mut Tab| {
        let search = tab.eval("document.getElementById('search').value");
        let pressed = tab.texts("[aria-pressed=true]").len();
        format!("{search}, {pressed} pressed, {}", tab.text("#count"))
    };
    tab.search("flip");
    tab.click("#kinds button");
    tab.reload();
    assert_eq!(shown(&mut tab), r#""flip", 1 pressed, 2 of 4 blocks"#);
    tab.back();
    assert_eq!(shown(&mut tab), r#""flip", 0 pressed, 2 of 4 blocks"#);
    tab.back();
    assert_eq!(shown(&mut tab), r#""", 0 pressed, 4 of 4 blocks"#);
}

#[test]
fn a_filter_applied_while_scrolled_shows_the_first_results() {
    let (_project, mut tab) = long_page(120);
    tab.eval("scrollTo(0, 5000)");
    tab.search("@f1");
    assert_eq!(tab.texts(".function")[0], "f1");
    assert!(tab.shows(".block summary"));
}

#[test]
fn reload_and_back_keep_the_place() {
    let (_project, mut tab) = long_page(120);
    tab.click("#blocks .more");
    tab.eval("scrollTo(0, 12000)");
    tab.wait_until("history.state?.position?.top === 12000");
    tab.reload();
    assert_eq!(tab.eval("scrollY"), 12000);
    tab.search("@f1");
    tab.back();
    assert_eq!(tab.eval("scrollY"), 12000);
}

#[test]
fn reload_and_back_keep_what_was_opened_and_closed_and_the_focus() {
    let filler: String = (1..=30).map(|n| format!("addi a0, a0, {n};")).collect();
    let test = |opcode: &str| {
        let code = format!("{filler}{opcode} a0, a0; ret");
        let functions = (0..20).map(|number| checked(&format!("f{number}"), &code));
        format!("{NOTE}{RUN}{}", functions.collect::<String>())
    };
    let (_project, mut tab) = page_of(&[("a.ll", test("negw"), test("neg"))]);
    tab.click(".folded button");
    for key in ["j", "Enter", "j", "j"] {
        tab.press(key);
    }
    let place = |tab: &mut Tab| {
        let top = tab.eval("document.activeElement.getBoundingClientRect().top");
        (focused_function(tab), top, tab.texts(".same").len())
    };
    let before = place(&mut tab);
    assert_eq!(before.0, "f3");
    tab.wait_until("history.state?.position?.card === 'a.ll:f3:CHECK'");
    tab.reload();
    assert_eq!(place(&mut tab), before);
    tab.press("u");
    tab.back();
    assert_eq!(place(&mut tab), before);
}

#[test]
fn failures_are_grouped_and_they_and_repairs_can_be_linked_stepped_to_and_searched() {
    let hand_written =
        |check: &str| format!("{RUN}; CHECK-LABEL: inc:\n{check}\n{}", adder("inc", 1));
    let project = Project::with(hand_written("; CHECK: addiw a0, a0, 9"));
    for name in ["b.ll", "d.ll"] {
        project.write(name, hand_written("; CHECK-NOT: addiw"));
    }
    project.write("c.ll", stale_test().replace("add i32", "addd i32"));
    project.write("e.ll", stale_test() + &checked("f", "nop; ret"));
    project.run("--mend --html page.html a.ll b.ll c.ll d.ll e.ll");
    let mut tab = Tab::open(&project.path("page.html"));
    tab.resize(1200, 400);
    let causes = tab.texts("#problems .group");
    assert_eq!(causes.len(), 3, "{causes:?}");
    assert_eq!(causes[0], "2 tests: a -NOT check matches");
    assert_eq!(tab.texts(".failure .check"), ["; CHECK-NOT: addiw"; 2]);

    let mut step = |key: &str| {
        tab.press(key);
        assert!(tab.shows(":focus"));
        tab.text(":focus h3")
    };
    let forward = ["j"; 5].map(&mut step);
    assert_eq!(forward, ["b.ll", "d.ll", "a.ll", "c.ll", "a.ll:3"]);
    step("j");
    assert_eq!(["k"; 2].map(step), ["a.ll:3", "c.ll"]);

    for card in [".failure", ".repair"] {
        let link = tab.eval(&format!("document.querySelector('{card} .permalink').href"));
        tab.visit(link.as_str().unwrap());
        assert!(tab.shows(&format!("{card} > summary:focus")), "{card}");
    }
    tab.eval("scrollTo(0, 100000)");
    tab.search("d.ll");
    assert!(tab.shows(".failure summary"));
    tab.press("Enter");
    tab.press("j");
    assert_eq!(tab.text(":focus h3"), "d.ll");
}

#[test]
fn a_link_shows_as_many_blocks_as_it_says_under_another_filter() {
    let test = |negate: &str, add: &str| {
        let (negate, add) = (format!("{negate} a0, a0;"), format!("{add} a1, a1, a2;"));
        let both = format!("{negate} nop; {add}");
        let codes = [&negate, &negate, &both, &add, &add]
            .into_iter()
            .enumerate();
        let functions = codes.map(|(n, code)| checked(&format!("f{n}"), &format!("{code} ret")));
        format!("{NOTE}{RUN}{}", functions.collect::<String>())
    };
    let (_project, mut tab) = page_of(&[("a.ll", test("negw", "addw"), test("neg", "add"))]);
    tab.click(".pattern .holders a");
    assert_eq!(tab.text("#count"), "3 of 5 blocks");
    tab.click(".pattern:last-child summary");
    assert_eq!(tab.text(".pattern:last-child .holders"), "Show 1 block");
    tab.click(".pattern:last-child .holders a");
    assert_eq!(tab.texts(".function"), ["f2"]);
    tab.click("#chips button");
    assert_eq!(tab.text("#count"), "3 of 5 blocks");
}

#[test]
fn a_file_name_counts_whole_and_a_click_on_a_path_or_a_target_filters() {
    let test = |path, triple: &str, name: &str| {
        let head = NOTE.to_owned() + &RUN.replace("riscv64", triple);
        let [old, new] = ["nop; ret", "nop; nop; ret"].map(|it| head.clone() + &checked(name, it));
        (path, old, new)
    };
    let (_project, mut tab) = page_of(&[
        test("r/and.ll", "riscv64", "first"),
        test("r/rand.ll", "riscv64", "second"),
        test("x/vec-and.ll", "x86_64", "third"),
    ]);
    for words in ["and.ll", "r/and.ll", "and.ll:4"] {
        tab.search(words);
        assert_eq!(tab.texts(".function"), ["first"], "{words}");
    }
    tab.search("and");
    for (link, chip, found) in [
        (".block .place a", "× r/and.ll", "first"),
        (".block:last-child .target a", "× x86", "third"),
        ("#bars a", "× riscv", "first\nsecond"),
    ] {
        tab.click(link);
        assert_eq!(tab.text(".function"), found);
        assert_eq!(tab.text("#chips button"), chip);
        tab.click("#chips button");
    }
}

#[test]
fn page_down_skips_no_line_under_the_bar() {
    let (_project, mut tab) = long_page(50);
    // Here the bar wraps, and is taller than the overlap that the browser leaves by itself.
    tab.resize(260, 300);
    tab.eval("scrollTo(0, 2000)");
    tab.press("PageDown");
    tab.wait_until("scrollY > 2000");
    let first_seen = tab.eval("scrollY + document.getElementById('bar').offsetHeight");
    assert!(first_seen.as_f64().unwrap() <= 2300.0, "{first_seen}");
}

#[test]
fn show_more_hands_the_focus_to_the_first_new_block() {
    let (_project, mut tab) = long_page(120);
    for (first_new, shown) in [("f50", 100), ("f100", 120)] {
        tab.eval("document.querySelector('#blocks .more').focus()");
        tab.press("Enter");
        assert_eq!(focused_function(&mut tab), first_new);
        assert!(tab.shows(":focus"));
        assert_eq!(tab.texts(".function").len(), shown);
    }
    assert!(tab.texts("#blocks .more").is_empty());
}

#[test]
fn keys_go_to_the_next_block_and_the_next_edit() {
    let (_project, mut tab) = long_page(60);
    for (key, function, text) in [
        ("j", "f0", "f0"),
        ("j", "f1", "f1"),
        ("n", "f1", "neg a0, a0"),
        ("n", "f1", "neg a1, a1"),
        ("n", "f2", "neg a0, a0"),
        ("p", "f1", "neg a1, a1"),
        ("k", "f1", "f1"),
        ("k", "f0", "f0"),
    ] {
        tab.press(key);
        assert_eq!(focused_function(&mut tab), function);
        assert_has(&tab.text(":focus"), text);
        assert!(tab.shows(":focus"));
    }
    tab.click(".block:last-child .permalink");
    tab.press("j");
    assert_eq!(focused_function(&mut tab), "f50");
    tab.click("#next");
    assert_eq!(focused_function(&mut tab), "f51");

    // In the search field, the same keys are letters.
    for key in ["/", "n", "e", "g", "Enter", "j"] {
        tab.press(key);
    }
    assert_eq!(tab.eval("location.hash"), "#search=neg");
    assert_eq!(focused_function(&mut tab), "f0");
}

#[test]
fn a_link_opens_one_of_ten_thousand_blocks_without_laying_out_the_rest() {
    let (_project, mut tab) = long_page(10_000);
    assert_eq!(tab.text("#count"), "10,000 of 10,000 blocks");
    assert_eq!(tab.texts(".function").len(), 50);
    tab.search("F990");
    assert_eq!(tab.text("#count"), "11 of 10,000 blocks");

    let link = tab.eval("document.querySelectorAll('.permalink')[1].href");
    tab.visit(&link.as_str().unwrap().replace("search=F990&", ""));
    assert_eq!(focused_function(&mut tab), "f9900");
    assert!(tab.shows(":focus"));
    assert_eq!(tab.texts(".function").len(), 50);
    tab.press("k");
    assert_eq!(focused_function(&mut tab), "f9899");
}
