//! `--lit-failed`, with the reports of the real lit.

use crate::support::*;

/// Runs lit, and leaves its log and its three reports beside the project.
fn write_reports(project: &Project, args: &str) {
    let reports = "-o ../json --resultdb-output ../db --xunit-xml-output ../xml";
    project
        .shell(&format!("lit {reports} {args} > ../log || true"))
        .exits(0);
}

#[test]
fn every_report_gives_the_failures_and_the_rest_is_named() {
    let project = Project::with(stale_test());
    let current = project.update("");
    project.write("z.ll", format!("{current}; RUN: false\n"));
    project.write(
        "xfail.ll",
        format!("{}; XFAIL: *\n; RUN: false\n", stale_test()),
    );
    let stale = "v8.1/b & c.ll";
    for flags in [
        "-v",
        "-q",
        "-s",
        "-a --relative-paths",
        "-q --relative-paths",
    ] {
        project.write(stale, stale_test());
        write_reports(&project, &format!("{flags} ."));
        for report in ["log", "json", "db", "xml", "lit/.lit_test_times.txt"] {
            project.write(stale, stale_test());
            let ran = project
                .run(&format!("-q --lit-failed ../{report}"))
                .exits(0);
            let closing = "1 test failed in lit and did not change:\n  up to date: z.ll\n";
            assert_eq!(ran.stderr, closing, "{flags} {report}");
            assert_eq!(project.read(stale), current);
        }
    }
    let run = |format: &str| project.run(&format!("--lit-failed ../json --format {format}"));
    assert_eq!(run("json").json()["files"][1]["still_fails_in_lit"], true);
    run("junit").prints("<skipped message=\"it failed in lit");
    run("github").prints("::warning file=z.ll::it failed in lit");
}

#[test]
fn only_a_whole_report_may_have_no_failures() {
    let project = Project::with(stale_test());
    project.update("");
    write_reports(&project, ".");
    for report in ["log", "json", "db", "xml", "lit/.lit_test_times.txt"] {
        project.run(&format!("--lit-failed ../{report}")).exits(0);
        let text = project.read(&format!("../{report}"));
        for length in [0, text.len() / 3] {
            project.write("cut", &text[..length]);
            project.run("--lit-failed cut").exits(2).says("error: cut ");
        }
    }
    project.write("a.ll", stale_test());
    project
        .shell("lit . | tail -n 4 | update-llc-checks --lit-failed -")
        .exits(2);
}

#[test]
fn reports_add_up_and_another_suites_test_is_not_taken_for_ours() {
    let project = Project::with(stale_test());
    project.write("b.ll", stale_test());
    project.write("../other/b.ll", stale_test());
    project.write(
        "../other/lit.cfg",
        project.read("lit.cfg") + "config.name = 'Other'\n",
    );
    project.lit("a.ll -o ../first").exits(1);
    project.lit("../other -o ../second").exits(1);
    let ran = project
        .run("--lit-failed ../first --lit-failed ../second")
        .exits(0);
    ran.prints("1 updated, 1 skipped")
        .says("skipped: Other :: b.ll");
    assert_eq!(project.read("b.ll"), stale_test());
}

/// Debian's lit does not count these as failures, so only its log and `-o` can name them.
#[test]
fn an_unexpected_pass_is_named() {
    let project = Project::with(stale_test());
    project.write("a.ll", project.update("") + "; XFAIL: *\n");
    write_reports(&project, ".");
    for report in ["log", "json"] {
        project
            .run(&format!("--lit-failed ../{report}"))
            .exits(0)
            .says("up to date: a.ll");
    }
}
