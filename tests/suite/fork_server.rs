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

#[test]
fn a_program_built_for_coverage_or_profiling_is_started_plainly() {
    let profile_data = r#"static volatile int counter __attribute__((section("__llvm_prf_cnts")));
                          counter++;"#;
    for (more, flags) in [("", "--coverage"), ("", "-pg"), (profile_data, "")] {
        let project = project_with_llc(&format!(r#"{more} puts("inc:\n\tret");"#), flags);
        assert_lacks(&project.run("-v a.ll").exits(0).stderr, "# forked");
    }
}

#[test]
fn a_fork_sees_the_environment_of_a_plain_run() {
    let body =
        r#"printf("inc:\n\tret %d %d\n", !getenv("GLIBC_TUNABLES"), !getenv("LD_PRELOAD"));"#;
    let project = project_with_llc(body, "");
    project.run("-v a.ll").exits(0).says("# forked");
    assert_has(&project.read("a.ll"), "ret 1 1\n");
}

/// Prints the sum of 8 MiB of constants, and whether their middle is mapped from its file.
const LARGE_LLC: &str = r#"
    static const char table[8 << 20] = {1, [4 << 20] = 2, [(8 << 20) - 1] = 4};
    int sum = 0;
    for (size_t at = 0; at < sizeof table; at++) sum += ((volatile const char *)table)[at];
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned long start, end, inode, middle = (unsigned long)table + (4 << 20);
    while (fscanf(maps, "%lx-%lx %*s %*s %*s %lu%*[^\n]", &start, &end, &inode) == 3)
        if (start <= middle && middle < end)
            printf("inc:\n\tret %d, %s\n", sum, inode ? "file" : "copy");"#;

/// How many of so many tests ran on a copy of llc. `launcher` starts our binary.
fn runs_on_a_copy(tests: usize, launcher: &str) -> usize {
    let project = project_with_llc(LARGE_LLC, "");
    for number in 0..tests {
        project.write(&format!("t/{number}.ll"), stale_test());
    }
    let command = format!("{launcher} update-llc-checks -j2 --no-cache --no-verify t");
    project.shell(&command).exits(0);
    let texts = project.shell("cat t/*.ll").stdout;
    assert_eq!(texts.matches("ret 7, ").count(), tests);
    texts.matches("ret 7, copy").count()
}

#[test]
fn only_a_long_batch_moves_llc_onto_huge_pages() {
    let setting = std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    let has_huge_pages = setting.is_ok_and(|setting| !setting.contains("[never]"));
    assert_eq!(runs_on_a_copy(12, ""), 0);
    assert_eq!(runs_on_a_copy(80, "") > 0, has_huge_pages);
}

#[test]
fn without_huge_pages_there_is_no_copy() {
    // 41 is PR_SET_THP_DISABLE, which children inherit.
    let launcher = "python3 -c 'import ctypes, os, sys; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0); \
                    os.execvp(sys.argv[1], sys.argv[1:])'";
    assert_eq!(runs_on_a_copy(80, launcher), 0);
}
