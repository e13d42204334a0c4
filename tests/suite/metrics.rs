//! The metrics of changed blocks, from the real llc's code for a function that grows.

use serde_json::{Value, json};

use crate::support::*;

const EMPTY: &str = "  ret void\n";
/// One call, load, store and fence, in a frame.
const BUSY: &str = "  %slot = alloca [64 x i8]\n  call void @g(ptr %slot)\n  \
                    %v = load volatile i32, ptr %p\n  store volatile i32 %v, ptr %p\n  \
                    fence seq_cst\n  ret void\n";
const LOOP: &str = "  br label %again\nagain:\n  %v = load volatile i32, ptr %p\n  \
                    %c = icmp eq i32 %v, 0\n  br i1 %c, label %again, label %out\nout:\n  \
                    store volatile i32 %v, ptr %p\n  ret void\n";

/// The metrics that change when a generated test's function gets this body.
fn growth_in(project: &Project, llc_flags: &str, our_flags: &str, body: &str) -> Value {
    let run = RUN.replace("-mtriple=riscv64", llc_flags);
    let code = format!("declare void @g(ptr)\ndefine void @f(ptr %p) nounwind {{\n{EMPTY}}}\n");
    project.write("a.ll", run + &code);
    project.run(&format!("{our_flags} a.ll")).exits(0);
    project.edit("a.ll", EMPTY, body);
    let report = project.run("--format json a.ll").exits(0).json();
    let change = &report["files"][0]["changes"][0];
    assert_eq!(change["function"], "f");
    change["metrics"].clone()
}

fn growth(llc_flags: &str, body: &str) -> Value {
    growth_in(&Project::new(), llc_flags, "", body)
}

/// What llc itself knows the frame to be.
fn frame_size(project: &Project, llc_flags: &str) -> u64 {
    let command = format!("llc {llc_flags} -stop-after=prologepilog <a.ll | grep stackSize:");
    let line = project.shell(&command).exits(0).stdout;
    line.split_whitespace().last().unwrap().parse().unwrap()
}

#[test]
fn each_target_counts_its_calls_frame_memory_and_branches() {
    for (triple, memory) in [
        ("x86_64-linux", "memory"),
        ("aarch64", "loads"),
        ("armv7-linux-gnueabi", "loads"),
        ("riscv64", "loads"),
        ("powerpc64le-linux", "loads"),
        ("loongarch64", "loads"),
        ("s390x-linux", "memory"),
        ("mips-linux", "loads"),
    ] {
        let flags = format!("-mtriple={triple}");
        let project = Project::new();
        let busy = growth_in(&project, &flags, "", BUSY);
        let stack = frame_size(&project, &flags);
        assert_eq!(busy["calls"], json!([0, 1]), "{triple}: {busy}");
        assert_eq!(busy["stack"], json!([0, stack]), "{triple}: {busy}");
        assert!(busy["branches"].is_null(), "{triple}: {busy}");

        let mut expected = json!({"branches": [0, 1], "memory": [0, 2]});
        if memory == "loads" {
            expected = json!({"branches": [0, 1], "loads": [0, 1], "stores": [0, 1]});
        }
        assert_eq!(growth(&flags, LOOP), expected, "{triple}");
    }
}

#[test]
fn spelling_riscv_without_aliases_changes_no_metric() {
    let indirect = "  call void %p()\n  tail call void %p()\n  ret void\n";
    for (body, name) in [(BUSY, "spills"), (LOOP, "branches"), (indirect, "calls")] {
        let plain = growth("-mtriple=riscv64", body);
        assert!(plain[name].is_array(), "{plain}");
        for flags in ["-riscv-no-aliases", "-riscv-no-aliases -mattr=+c"] {
            assert_eq!(growth(&format!("-mtriple=riscv64 {flags}"), body), plain);
        }
    }
}

#[test]
fn waiting_for_a_load_is_no_load() {
    let metrics = growth("-mtriple=amdgcn -mcpu=gfx1200", LOOP);
    assert_eq!(metrics["loads"], json!([0, 1]));
    assert_eq!(metrics["stores"], json!([0, 1]));
    assert!(metrics["waits"].is_array());
}

#[test]
fn a_large_aarch64_frame_is_shifted() {
    let metrics = growth("-mtriple=aarch64", &BUSY.replace("[64 x", "[8192 x"));
    assert_eq!(metrics["stack"], json!([0, 8192 + 32]));
}

#[test]
fn mir_counts_memory_operands_calls_and_branches() {
    let flags = "-mtriple=riscv64 -stop-after=finalize-isel";
    let busy = growth(
        flags,
        &BUSY.replace("%p", "%store").replace(
            "  %slot =",
            "  %store = getelementptr i8, ptr %p, i64 4\n  %slot =",
        ),
    );
    for name in ["calls", "loads", "stores"] {
        assert_eq!(busy[name], json!([0, 1]), "{busy}");
    }
    assert_eq!(growth(flags, LOOP)["branches"], json!([0, 2]));
}

#[test]
fn a_filtered_block_has_no_metrics() {
    let metrics = growth_in(
        &Project::new(),
        "-mtriple=riscv64",
        "--filter call|ret",
        BUSY,
    );
    assert_eq!(metrics, json!({}));
}

#[test]
fn a_config_adds_metrics_and_opcodes_and_takes_lines_out() {
    let project = Project::new();
    let config = r"
        [[metrics]]
        triples = ['riscv']
        count.fences = '^fence'
        count.calls = '^(call|fence)'
        except.loads = 'Reload'
        sum.bytes = [{ find = '^[ls]w ', times = 4 }]
        [[metrics]]
        triples = ['x86']
        count.other = '.'
    ";
    project.write(".update-llc-checks.toml", config);
    let metrics = growth_in(&project, "-mtriple=riscv64", "", BUSY);
    let values = ["fences", "calls", "loads", "bytes", "reloads"].map(|name| &metrics[name][1]);
    assert_eq!(values, [1, 2, 1, 8, 2]);
    assert!(metrics["other"].is_null());
}

#[test]
fn a_mistake_in_the_metrics_is_an_error_with_its_line() {
    let project = Project::with(stale_test());
    for (key, cause) in [
        ("count.loads = '^(l'", "not a valid regex"),
        ("read.size = 'Size'", "needs a group"),
        ("loads = '^l'", "unknown field"),
        ("style = 'elf'", "unknown variant"),
    ] {
        project.write(".update-llc-checks.toml", format!("[[metrics]]\n{key}\n"));
        project.refuses("").says(".toml:2").says(cause);
    }
}

#[test]
fn each_target_counts_multiplications_and_divisions() {
    let body = "  %v = load volatile i32, ptr %p\n  %w = load volatile i32, ptr %p\n  \
                %m = mul i32 %v, %w\n  %d = udiv i32 %m, %w\n  store i32 %d, ptr %p\n  ret void\n";
    for target in [
        "x86_64",
        "aarch64",
        "armv8a-linux-gnueabi",
        "riscv64 -mattr=+m",
        "powerpc64le",
        "loongarch64",
        "s390x",
        "mips",
        "aarch64 -global-isel -stop-after=irtranslator",
    ] {
        let metrics = growth(&format!("-mtriple={target}"), body);
        for name in ["multiplications", "divisions"] {
            assert_eq!(metrics[name], json!([0, 1]), "{target}: {metrics}");
        }
    }
}

#[test]
fn a_shuffle_mask_in_the_constant_pool_is_memory() {
    for (shuffle, memory) in [
        ("vpshufb {{.*#+}} xmm0 = xmm0[7,5,6,1]", json!([0, 1])),
        (
            "vpermilps {{.*#+}} ymm0 = ymm0[1,0,2,3,4,5,6,7]",
            json!([0, 1]),
        ),
        (
            "vpermilps {{.*#+}} ymm0 = ymm0[1,0,2,3,5,4,6,7]",
            Value::Null,
        ),
        ("vpshufd {{.*#+}} xmm0 = xmm0[1,0,3,2]", Value::Null),
    ] {
        let report = crate::patterns::review("x86_64", &[("retq", &format!("{shuffle}|retq"))]);
        assert_eq!(
            report["files"][0]["changes"][0]["metrics"]["memory"], memory,
            "{shuffle}"
        );
    }
}

#[test]
fn mir_counts_a_targets_own_division_and_multiplication() {
    let body = "  %v = load i32, ptr %p\n  %w = sdiv i32 7, %v\n  %x = mul i32 %w, %v\n  \
                store i32 %x, ptr %p\n  ret void\n";
    for triple in ["aarch64", "x86_64", "riscv64 -mattr=+m"] {
        let grown = growth(
            &format!("-mtriple={triple} -stop-after=finalize-isel"),
            body,
        );
        for metric in ["divisions", "multiplications"] {
            assert_eq!(grown[metric], json!([0, 1]), "{triple}: {grown}");
        }
    }
}
