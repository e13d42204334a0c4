//! The cache never gives a stale result.
#![cfg(target_os = "linux")]

use crate::support::*;

/// Updates `a.ll`, and says whether llc's result came from the cache.
fn hits(project: &Project, flags: &str) -> bool {
    project
        .run(&format!("-v {flags} a.ll"))
        .exits(0)
        .stderr
        .contains("# cached")
}

/// A program that passes for llc and prints `own` and `shared`, which comes from its library.
fn build_llc(project: &Project, own: Option<&str>, shared: &str) {
    project.write(
        "../lib.c",
        format!("const char *shared(void) {{ return \"{shared}\"; }}\n"),
    );
    project
        .shell("cc -shared -fPIC ../lib.c -o ../bin/libshared.so")
        .exits(0);
    let Some(own) = own else { return };
    let print = format!(r#"printf("llvm system compiler\ninc:\n\t{own} %s\n", shared());"#);
    project.write(
        "../llc.c",
        format!("#include <stdio.h>\nconst char *shared(void);\nint main(void) {{ {print} }}\n"),
    );
    project
        .shell("cc ../llc.c -L../bin -lshared -Wl,-rpath,'$ORIGIN' -o ../bin/llc")
        .exits(0);
}

#[test]
fn a_check_straight_after_an_update_hits() {
    let project = Project::with(stale_test());
    assert!(!hits(&project, ""));
    assert!(hits(&project, "--check"));
    assert!(!hits(&project, "--no-cache"));
    assert!(!hits(&project, "--clear-cache"));
    project
        .shell("cp -r ../cache/update-llc-checks ../carried")
        .exits(0);
    assert!(hits(&project, "--cache-dir ../carried"));
}

#[test]
fn a_new_llc_or_a_new_library_gives_a_fresh_result() {
    let project = Project::with(stale_test());
    for (own, shared, wanted) in [
        (Some("one"), "one", "one one"),
        (Some("two"), "one", "two one"),
        (None, "two", "two two"),
    ] {
        build_llc(&project, own, shared);
        assert!(!hits(&project, ""));
        assert_has(&project.read("a.ll"), wanted);
        assert!(hits(&project, ""));
    }
}

#[test]
fn a_remembered_digest_does_not_outlive_its_library() {
    let project = Project::with(stale_test());
    build_llc(&project, Some("own"), "one");
    // Digests are remembered only for files that are some seconds old.
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert!(!hits(&project, ""));
    project
        .shell("cp -p ../bin/libshared.so ../old.so")
        .exits(0);
    build_llc(&project, None, "two");
    project
        .shell("touch -r ../old.so ../bin/libshared.so")
        .exits(0);
    assert!(!hits(&project, ""));
    assert_has(&project.read("a.ll"), "own two");
}

#[test]
fn the_program_behind_a_wrapper_can_change() {
    let project = Project::with(stale_test());
    project.fake_llc(&format!(
        "exec '{}' \"$@\"",
        project.path("../inner").display()
    ));
    for (extra, wanted) in [("", "addiw a0"), ("-mtriple=riscv32", "addi a0")] {
        project.script("../inner", &format!("exec \"$REAL\" \"$@\" {extra}"));
        assert!(!hits(&project, ""));
        assert_has(&project.read("a.ll"), wanted);
    }
}

#[test]
fn a_changed_flag_or_named_file_gives_a_fresh_result() {
    let project = Project::with(stale_test().replace("< %s", "%S/Inputs/code.ll -o -"));
    project.write("Inputs/code.ll", adder("inc", 5));
    assert!(!hits(&project, "") && hits(&project, ""));
    project.write("Inputs/code.ll", adder("inc", 6));
    assert_has(&project.update(""), "addiw a0, a0, 6");
    project.edit("a.ll", "riscv64", "riscv32");
    assert_has(&project.update(""), "addi a0, a0, 6");
}

#[test]
fn a_file_that_inline_assembly_includes_can_change() {
    let project = Project::new();
    let included = project.path("included.s");
    let call = format!(
        "  call void asm sideeffect \".include \\22{}\\22\", \"\"()\n  %r",
        included.display()
    );
    project.write("a.ll", stale_test().replace("  %r =", &format!("{call} =")));
    for instruction in ["ebreak", "ecall"] {
        project.write("included.s", format!("{instruction}\n"));
        assert_has(&project.update(""), instruction);
    }
}

#[test]
fn a_damaged_or_unwritable_cache_only_costs_time() {
    let project = Project::with(stale_test());
    let right = project.update("");
    project
        .shell("find ../cache -type f -exec truncate -s -9 {} +")
        .exits(0);
    for flags in ["", "--cache-dir lit.cfg/cache"] {
        project.write("a.ll", stale_test());
        assert!(!hits(&project, flags));
        assert_eq!(project.read("a.ll"), right);
    }
}

#[test]
fn a_second_checkout_hits_and_gets_its_own_paths() {
    let run = "; RUN: opt -S %s | llc -mtriple=riscv64 -stop-after=finalize-isel | FileCheck %s";
    let test = format!("{run}\n{}", adder("inc", 1));
    let project = Project::with(&test);
    let updated = project.update("");
    project.write("other/a.ll", test);
    let second = project.run("-v other/a.ll").exits(0);
    assert_has(&second.stderr, "# cached");
    assert_eq!(project.read("other/a.ll"), updated);
}

#[test]
fn output_that_holds_the_folder_serves_only_that_folder() {
    let test = format!(
        "; RUN: llc -mtriple=powerpc-ibm-aix %s -o - | FileCheck %s\n{}",
        adder("inc", 1)
    );
    let project = Project::with(&test);
    assert!(!hits(&project, "") && hits(&project, ""));
    project.write("other/a.ll", test);
    assert_lacks(&project.run("-v other/a.ll").exits(0).stderr, "# cached");
}

#[test]
fn a_processor_that_the_kernel_chooses_is_not_cached() {
    for (processor, is_cached) in [("v3", true), ("probe", false)] {
        let target = format!("bpfel -mcpu={processor}");
        let project = Project::with(stale_test().replace("riscv64", &target));
        project.update("");
        assert_eq!(hits(&project, ""), is_cached);
    }
}

#[test]
fn a_library_in_an_earlier_folder_of_the_search_path_gives_a_fresh_result() {
    let project = Project::with(stale_test());
    build_llc(&project, Some("own"), "one");
    let link = "cc ../llc.c -L../bin -lshared -Wl,-rpath,'$ORIGIN/../first:$ORIGIN/../second'";
    project.shell(&format!("{link} -o ../bin/llc")).exits(0);
    project
        .shell("mkdir ../second && mv ../bin/libshared.so ../second")
        .exits(0);
    project.write(
        "../later.c",
        "const char *shared(void) { return \"two\"; }\n",
    );
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert!(!hits(&project, "") && hits(&project, ""));
    project
        .shell("mkdir ../first && cc -shared -fPIC ../later.c -o ../first/libshared.so")
        .exits(0);
    assert_has(&project.update(""), "own two");
}

#[test]
fn a_huge_llc_is_known_by_its_stamps_in_a_small_run() {
    let project = Project::with(stale_test());
    build_llc(&project, Some("own"), "one");
    // No run could read this much, and the file takes no room.
    project.shell("truncate -s 1T ../bin/llc").exits(0);
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert!(!hits(&project, "--no-fork-server") && hits(&project, "--no-fork-server"));
    project.shell("touch ../bin/llc").exits(0);
    assert!(!hits(&project, "--no-fork-server"));
}

#[test]
fn a_failure_is_not_cached() {
    let project = Project::with(stale_test().replace("add i32", "oops"));
    project.refuses("");
    assert_lacks(&project.refuses("-v").stderr, "# cached");
}

#[test]
fn a_test_known_to_be_up_to_date_keeps_its_warnings_and_notices_every_change() {
    let project = Project::with(stale_test() + "; OTHER-NEXT: ret\n");
    project.update("");
    let recalled = project
        .run("--check a.ll")
        .exits(0)
        .says("no RUN line uses the checks of OTHER");
    assert_eq!(
        recalled.stderr,
        project.run("--check --no-cache a.ll").stderr
    );
    project.run("--check --strict a.ll").exits(2);
    project.run("--check --filter addiw a.ll").exits(1);

    project.write(
        ".update-llc-checks.toml",
        "[[target]]\nname = 'a'\ntriples = ['riscv']\n",
    );
    project.run("--check a.ll").exits(1);
    project.write(".update-llc-checks.toml", "");
    project.fake_llc("\"$REAL\" \"$@\" | sed s/addiw/subiw/");
    project.run("--check a.ll").exits(1);
}
