//! `.update-llc-checks.toml`.

use crate::support::*;

const CONFIG: &str = ".update-llc-checks.toml";

#[test]
fn a_made_up_target_works_through_the_config_file_alone() {
    let project = Project::new();
    project.script(
        "tools/toycc",
        "printf 'proc inc:\\n  begin\\n  load r4, [sp+24] -- spill\\n  done\\nendproc\\n'",
    );
    let config = r#"
        llc = "tools/toycc"
        tools = ["toycc"]
        features = ["toy"]
        substitutions = { "%toyflags" = "-mtriple=plaything" }
        triple-aliases = { plaything = "toy" }

        [[target]]
        name = "toy"
        triples = ["toy"]
        comment = "--"
        header = 'proc (?<symbol>\w+):'
        start-after = 'begin'
        end-before = 'endproc'
        steps = [{ find = 'sp\+[0-9]+', replace = 'sp+{{[0-9]+}}' }]
    "#;
    project.write(CONFIG, config);
    project.write(
        "deep/a.ll",
        format!(
            "; RUN: %if toy %{{ toycc %toyflags < %s | FileCheck %s %}}\n{}",
            adder("inc", 1)
        ),
    );
    project.run("--strict deep/a.ll").exits(0);
    let block = "; CHECK-LABEL: inc:\n; CHECK:         load r4, [sp+{{[0-9]+}}] -- spill\n\
                 ; CHECK-NEXT:    done\n  %r";
    assert_has(&project.read("deep/a.ll"), block);
}

#[test]
fn excluded_paths_are_left_alone() {
    let project = Project::with(stale_test());
    project.write("vendor/b.ll", stale_test());
    project.write(CONFIG, "exclude = ['vendor']\n");
    project.run(".").exits(0).prints("1 test: 1 updated");
    project.run("vendor/b.ll").exits(0).prints("1 skipped");
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    let project = Project::with(stale_test());
    project.write(CONFIG, "features = []\nfeatuers = []\n");
    project
        .refuses("")
        .says(".toml:2: unknown field `featuers`");
    project.write(
        CONFIG,
        "[[target]]\nname = 'a'\ntriples = ['a']\nskip = '(oops'\n",
    );
    project
        .refuses("")
        .says(".toml:4: `(oops` is not a valid regex");
}
