//! Forked runs behave like plain ones.
//!
//! These tests exist wherever `build.rs` should build the fork server, so they fail if it has not.
#![cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use crate::support::*;

#[test]
fn llc_is_forked_unless_it_is_a_script_or_the_user_objects() {
    let project = Project::with(stale_test());
    project.run("-v --no-cache a.ll").exits(0).says("# forked");
    assert_lacks(
        &project
            .run("-v --no-cache --no-fork-server --check a.ll")
            .exits(0)
            .stderr,
        "# forked",
    );
    project.fake_llc("exec \"$REAL\" \"$@\"");
    assert_lacks(&project.run("-v --check a.ll").exits(0).stderr, "# forked");
}

#[test]
fn no_option_passes_from_one_run_to_the_next() {
    let first = "; RUN: llc -mtriple=riscv64 -mattr=+c -riscv-no-aliases < %s \
                 | FileCheck %s --check-prefix=RAW\n";
    let text = Project::with(format!("{first}{RUN}{}", adder("inc", 1))).update("-j1");
    assert_has(&text, "; RAW-NEXT:    c.addiw a0, 1\n");
    assert_has(&text, "; CHECK-NEXT:    addiw a0, a0, 1\n");
}

fn project_with_llc(body: &str, link_flags: &str) -> Project {
    let project = Project::with(stale_test());
    let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";
    project.write(
        "../llc.c",
        format!("{headers}int main(int n, char **a) {{ if (a[1][1] == '-') return 0; {body} }}\n"),
    );
    project
        .shell(&format!("cc {link_flags} ../llc.c -o ../bin/llc"))
        .exits(0);
    project
}

#[test]
fn a_crash_or_a_hang_reads_the_same_either_way() {
    for (body, message) in [
        ("abort();", "llc crashed"),
        ("pause();", "timed out after 1 s"),
    ] {
        let project = project_with_llc(body, "");
        let plain = project
            .refuses("--timeout 1 --no-fork-server")
            .says(message);
        assert_eq!(project.refuses("--timeout 1").stderr, plain.stderr);
    }
}

#[test]
fn a_static_program_is_started_plainly() {
    let project = project_with_llc(r#"puts("inc:\n\tret");"#, "-static");
    assert_lacks(&project.run("-v a.ll").exits(0).stderr, "# forked");
    assert_has(&project.read("a.ll"), "; CHECK:         ret\n");
}
