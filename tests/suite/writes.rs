//! How files are saved, and files as people save them.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::support::*;

#[test]
fn a_write_renames_keeps_the_mode_and_follows_symlinks() {
    let project = Project::with(stale_test());
    std::os::unix::fs::symlink("a.ll", project.path("link.ll")).unwrap();
    std::fs::set_permissions(project.path("a.ll"), std::fs::Permissions::from_mode(0o751)).unwrap();
    let stat = || {
        project
            .path("a.ll")
            .metadata()
            .map(|file| (file.ino(), file.mode() & 0o777, file.modified().unwrap()))
            .unwrap()
    };
    let before = stat();
    project
        .run("link.ll a.ll ./a.ll")
        .exits(0)
        .prints("1 test: 1 updated");
    let after = stat();
    assert_ne!(after.0, before.0);
    assert_eq!(after.1, 0o751);
    assert!(project.path("link.ll").is_symlink());
    project.run("a.ll").exits(0).prints("1 unchanged");
    assert_eq!(stat(), after);
}

#[test]
fn an_edit_made_while_llc_runs_is_not_overwritten() {
    let project = Project::with(stale_test());
    project.fake_llc(&format!(
        "echo '; mine' >> '{}'; exec \"$REAL\" \"$@\"",
        project.path("a.ll").display()
    ));
    project.run("a.ll").exits(2).says("edited while llc ran");
    assert_eq!(project.read("a.ll"), stale_test() + "; mine\n");
}

#[test]
fn splitting_a_hard_link_is_said() {
    let project = Project::with(stale_test());
    std::fs::hard_link(project.path("a.ll"), project.path("b.ll")).unwrap();
    project.run("a.ll").exits(0).says("split a hard link");
    assert_lacks(&project.run("b.ll").exits(0).stderr, "hard link");
}

#[test]
fn the_page_follows_symlinks_and_gets_the_usual_mode_or_keeps_its_own() {
    let project = Project::with(stale_test());
    let mode = || project.path("real.html").metadata().unwrap().mode() & 0o777;
    let review = "update-llc-checks --check --html link.html a.ll";
    project
        .shell(&format!("umask 027; ln -s real.html link.html; {review}"))
        .exits(1);
    assert_eq!(mode(), 0o640);
    project
        .shell(&format!("chmod 604 real.html; {review}"))
        .exits(1);
    assert_eq!(mode(), 0o604);
    assert!(project.path("link.html").is_symlink());
    assert_has(&project.read("real.html"), "addiw");

    project
        .shell(&format!("ln -sf a.ll link.html; {review}"))
        .exits(2);
    assert_eq!(project.read("a.ll"), stale_test());
}

#[test]
fn the_page_can_go_to_standard_output() {
    let project = Project::with(stale_test());
    let review = "update-llc-checks --check --html /dev/stdout a.ll";
    project
        .shell(&format!("{review} | cat"))
        .prints("</script>");
    project
        .shell(&format!("echo earlier > log; {review} >> log"))
        .exits(1);
    assert!(project.read("log").starts_with("earlier\n"));
    assert!(project.read("log").ends_with("</script>\n"));
}

#[test]
fn a_full_disk_leaves_the_file_whole() {
    let project = Project::with(stale_test());
    project
        .shell("ulimit -f 0; exec update-llc-checks --no-verify a.ll")
        .exits(2)
        .says("a.ll: error: cannot write the file");
    assert_eq!(project.read("a.ll"), stale_test());
    assert_eq!(project.names_in(""), ["a.ll", "lit.cfg"]);
}

#[test]
fn line_ends_blanks_and_encodings_give_the_same_checks() {
    let clean = Project::with(stale_test()).update("");
    assert_eq!(
        Project::with(stale_test().replace('\n', "\r\n")).update(""),
        clean.replace('\n', "\r\n")
    );
    assert_eq!(
        Project::with(stale_test().replace('\n', " \t\n").trim_end()).update(""),
        clean
    );
    let latin = Project::with([stale_test().as_bytes(), b"; 5 \xb5s\n"].concat());
    latin.run("a.ll").exits(0);
    assert_eq!(
        std::fs::read(latin.path("a.ll")).unwrap(),
        [clean.as_bytes(), b"; 5 \xb5s\n"].concat()
    );
}

#[test]
fn a_path_is_never_parsed_as_shell() {
    let (project, name) = (Project::new(), "a b/$(touch x);'&*.ll");
    project.write(
        name,
        format!(
            "; RUN: cat %s | llc -mtriple=riscv64 | FileCheck %s\n{}",
            adder("inc", 1)
        ),
    );
    Ran::of(project.command(BINARY).arg(name)).exits(0);
    assert_has(&project.read(name), "addiw a0, a0, 1");
    assert_eq!(project.names_in(""), ["a b", "lit.cfg"]);
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_update_is_finished() {
    let project = Project::with(stale_test());
    project.write("b.ll", stale_test());
    let (_, writer) = std::io::pipe().unwrap();
    assert_lacks(
        &Ran::of(project.command(BINARY).arg(".").stdout(writer))
            .exits(0)
            .stderr,
        "error",
    );
    project.run("--check .").exits(0).prints("2 unchanged");
}
