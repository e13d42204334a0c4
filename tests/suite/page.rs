//! `--html`, in headless Chromium.

use crate::support::*;

/// Loads `page.html`, and returns the value of the expression `probe` after the page's script.
fn evaluate(project: &Project, probe: &str) -> serde_json::Value {
    let script =
        format!("<script>document.title = encodeURIComponent(JSON.stringify({probe}))</script>");
    project.write("probed.html", project.read("page.html") + &script);
    let mut chromium = project.command(std::env::var("CHROMIUM").unwrap_or("chromium".to_owned()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--user-data-dir=../browser",
    ]);
    // Chromium refuses to sandbox itself as root.
    chromium.args((project.shell("id -u").stdout == "0\n").then_some("--no-sandbox"));
    let dom = Ran::of(chromium.arg(project.path("probed.html")))
        .exits(0)
        .stdout;
    let title = dom
        .split_once("<title>")
        .unwrap()
        .1
        .split_once("</title>")
        .unwrap()
        .0;
    let decode = "import sys, urllib.parse; print(urllib.parse.unquote(sys.argv[1]))";
    Ran::of(project.command("python3").args(["-c", decode, title]))
        .exits(0)
        .json()
}

const TEXTS: &str =
    "(selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent)";

#[test]
fn names_are_text_regressions_come_first_and_changed_tokens_are_marked() {
    let hostile = "</script><script>window.ran=1</script><!--";
    let project = Project::with(stale_test() + &adder(&format!("\"{hostile}\""), 5));
    project.update("");
    project.edit("a.ll", "%x, 1", "%x, 2");
    project.edit("a.ll", "%x, 5", "%x, 70000");
    project.run("--html page.html a.ll").exits(0);
    assert_lacks(&project.read("page.html"), "://");
    let selectors = "['.function', 'details:last-child mark', '#bars > span']";
    let probe = format!("[window.ran ?? 0, ...{selectors}.map({TEXTS})]");
    assert_eq!(
        evaluate(&project, &probe),
        serde_json::json!([0, [hostile, "inc"], ["1", "2"], ["riscv", "+2 in 2 blocks"]])
    );
}

#[test]
fn ten_thousand_blocks_are_paged_and_can_be_filtered() {
    let test = |register: &str| {
        let function = |number| {
            let block = format!(
                "; CHECK-LABEL: f{number}:\n; CHECK:       # %bb.0:\n\
                 ; CHECK-NEXT:    jr {register}\n"
            );
            format!("define void @f{number}() {{\n{block}  ret void\n}}\n")
        };
        format!(
            "{NOTE}{RUN}{}",
            (0..10_000).map(function).collect::<String>()
        )
    };
    let project = Project::with(test("ra"));
    project.init_git();
    project.write("a.ll", test("t0"));
    project.run("--since HEAD --html page.html").exits(0);
    let probe = "[
        () => 0,
        () => more.click(),
        () => { byId('name').value = 'F999'; byId('name').dispatchEvent(new Event('input')) },
    ].map((act) => (act(), [byId('count').textContent, byId('blocks').children.length]))";
    let wanted = [
        ("10,000 of 10,000 blocks", 50),
        ("10,000 of 10,000 blocks", 100),
        ("11 of 10,000 blocks", 11),
    ];
    assert_eq!(evaluate(&project, probe), serde_json::json!(wanted));
}
