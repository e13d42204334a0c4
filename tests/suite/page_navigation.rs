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
    assert_has(&tab.text("#verdict"), "No metric got worse among those");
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
    tab.wait_until("history.state?.position.top === 12000");
    tab.reload();
    assert_eq!(tab.eval("scrollY"), 12000);
    tab.search("@f1");
    tab.back();
    assert_eq!(tab.eval("scrollY"), 12000);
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
