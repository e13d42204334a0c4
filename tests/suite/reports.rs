//! `--check` and the formats for machines.

use serde_json::json;

use crate::support::*;

const ODD_NAME: &str = "<b>&,%:.ll";

fn project() -> Project {
    let project = Project::with(stale_test());
    project.write(ODD_NAME, "nothing\n");
    project
}

#[test]
fn check_writes_nothing_and_prints_the_command_that_mends() {
    let project = project();
    let ran = project
        .run("--check --filter-out r.t$ -j1 --filter add --scrub-labels a.ll")
        .exits(1)
        .prints("stale a.ll: inc\n");
    ran.says("  update-llc-checks --filter-out='r.t$' --filter=add --scrub-labels a.ll\n");
    assert_eq!(project.read("a.ll"), stale_test());
}

#[test]
fn json_gives_each_path_as_given_with_its_status_and_messages() {
    let report = project()
        .run(&format!("--check --format json ./a.ll {ODD_NAME}"))
        .exits(2)
        .json();
    assert_eq!(report["version"], 1);
    let [stale, failed] = [&report["files"][0], &report["files"][1]];
    assert_eq!(
        [&stale["path"], &stale["status"], &stale["functions"]],
        [&json!("./a.ll"), &json!("stale"), &json!(["inc"])]
    );
    assert_eq!(
        [
            &failed["path"],
            &failed["status"],
            &failed["messages"][0]["line"]
        ],
        [&json!(ODD_NAME), &json!("failed"), &json!(1)]
    );
}

#[test]
fn junit_is_xml_with_users_text_escaped() {
    let project = project();
    project.write(
        "report.xml",
        project
            .run(&format!("--check --format junit a.ll {ODD_NAME}"))
            .exits(2)
            .stdout,
    );
    let script = "import xml.etree.ElementTree as t\n\
                  for c in t.parse('report.xml').iter('testcase'): print(c.get('name'), c[0].tag)";
    let cases = Ran::of(project.command("python3").args(["-c", script]))
        .exits(0)
        .stdout;
    assert_eq!(cases, format!("a.ll failure\n{ODD_NAME} error\n"));
}

#[test]
fn github_annotations_escape_their_properties_and_line_ends() {
    let ran = project()
        .run(&format!("--check --format github a.ll {ODD_NAME}"))
        .exits(2);
    ran.prints("::error file=a.ll,line=4::stale checks in inc;")
        .prints("::error file=<b>&%2C%25%3A.ll,line=1::the test has no RUN line%0Ahelp:");
}

#[test]
fn junit_spells_out_what_xml_forbids() {
    let project = Project::new();
    project.write("a\u{ffff}\u{1}.ll", stale_test());
    let ran = project
        .run("--check --format junit .")
        .exits(1)
        .prints(r"a\u{ffff}\u{1}.ll");
    assert_lacks(&ran.stdout, "\u{ffff}");
}

#[test]
fn the_printed_command_works_in_bash_with_any_name() {
    let project = Project::with(stale_test());
    let script = r#"for name in $'caf\xe9' $'it\'s\n"\\' $'-\t1' '@!x'; do cp a.ll "./$name.ll"; done
        update-llc-checks --check . 2>&1 | tail -n 1 | bash"#;
    Ran::of(project.command("bash").args(["-c", script]))
        .exits(0)
        .prints("5 tests: 5 updated");
    project.run("--check .").exits(0);
}

#[test]
fn github_gets_ten_errors_with_paths_from_the_root_and_the_worst_first() {
    let project = Project::new();
    for number in 0..11 {
        project.write(&format!("sub/t/{number}.ll"), stale_test());
    }
    project.write("sub/z.ll", "nothing\n");
    project.init_git();
    let ran = project.shell("cd sub; update-llc-checks --check --format github t ../sub/z.ll");
    assert!(
        ran.stdout.starts_with("::error file=sub/z.ll,"),
        "{}",
        ran.stdout
    );
    assert_eq!(ran.stdout.matches("::error").count(), 10);
    ran.exits(2)
        .prints("::error::3 more errors")
        .prints("\nerror: sub/t/9.ll:4: stale checks");
}
