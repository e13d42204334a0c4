//! `--save-baseline`, and the commands that use, list and remove what it saves.

use crate::support::*;

fn project() -> Project {
    Project::with(format!("{RUN}{}", adder("f", 1)))
}

#[test]
fn a_baseline_outlives_a_rebuild_and_the_cache_until_it_is_removed() {
    let project = project();
    assert_eq!(project.run("--list-baselines").exits(0).stdout, "");
    project.fake_llc(r#"exec "$REAL" -frame-pointer=all "$@""#);
    project
        .run("--save-baseline before")
        .exits(0)
        .says("what it starts is not saved");
    project.fake_llc(r#"exec "$REAL" "$@""#);
    project.run("--clear-cache").exits(0);
    let listed = project.run("--list-baselines").exits(0);
    listed
        .prints("before  ")
        .prints("/baselines/v1/before/bin/llc");
    let compare = "--against before --diff a.ll";
    project.run(compare).exits(0).prints("-\taddi\ts0, sp, 16");

    project.run("--save-baseline before").exits(0);
    assert_eq!(project.run(compare).exits(0).stdout, "");

    project.run("--remove-baseline before").exits(0);
    project
        .run(compare)
        .exits(2)
        .says("no such executable or baseline");
    project
        .run("--remove-baseline before")
        .exits(2)
        .says("no baseline `before`");
}

#[test]
fn a_name_is_never_a_path() {
    let project = project();
    for name in ["..", ".", "../a", "a/b", "", ".hidden"] {
        for flag in ["--save-baseline", "--remove-baseline"] {
            project
                .run(&format!("{flag}={name}"))
                .exits(2)
                .says("letters, digits");
        }
    }
}

#[test]
fn an_llc_that_does_not_work_leaves_the_saved_one_alone() {
    let project = project();
    project.fake_llc(r#"exec "$REAL" "$@""#);
    project.run("--save-baseline kept").exits(0);
    project.fake_llc("exit 127");
    project
        .run("--save-baseline kept")
        .exits(2)
        .says("is no llc");
    project.script("../bin/real", r#"exec "$REAL" "$@""#);
    project.fake_llc(r#"exec "$(dirname "$0")/real" "$@""#);
    project
        .run("--save-baseline kept")
        .exits(2)
        .says("outside its folder");
    project.run("--against kept a.ll").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_baseline_has_its_own_libraries_and_opt() {
    let project = project();
    project.run("--save-baseline real").exits(0);
    let saved = "../.local/share/update-llc-checks/baselines/v1/real";
    assert_eq!(project.names_in(&format!("{saved}/bin")), ["llc", "opt"]);
    let loaded = project.shell(&format!("ldd {saved}/bin/llc | grep libLLVM"));
    loaded.exits(0).prints("/baselines/v1/real/");
    assert_lacks(
        &project.names_in(&format!("{saved}/lib")).join(" "),
        "libc.so",
    );
    project
        .run("--against real a.ll")
        .exits(0)
        .prints("1 reviewed");
}
