//! Cargo's build script: compiles the fork server's preload library, where there is a use for it.

use std::env;
use std::path::{Path, PathBuf};

const SOURCES: [&str; 2] = [
    "src/driver/fork_server/preload.c",
    "src/driver/fork_server/huge_pages.c",
];

fn main() {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rustc-check-cfg=cfg(fork_server)");
    if !target_can_fork() {
        return;
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if compile(&folder.join("preload.so")) {
        println!("cargo::rustc-cfg=fork_server");
    } else {
        println!("cargo::warning=cannot compile the fork server; building without it");
    }
}

/// Whether the target's C library starts a program in the way that the preload library expects.
/// PowerPC's, for one, uses another signature. `tests/suite/fork_server.rs` has the same list.
fn target_can_fork() -> bool {
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    target("OS") == "linux"
        && target("ENV") == "gnu"
        && matches!(target("ARCH").as_str(), "x86_64" | "aarch64")
}

/// Builds the shared library, and says whether that worked.
fn compile(library: &Path) -> bool {
    let mut build = cc::Build::new();
    let Ok(compiler) = build.opt_level(2).debug(false).try_get_compiler() else {
        return false;
    };
    let mut command = compiler.to_command();
    command
        .args(SOURCES)
        .args(["-shared", "-fPIC", "-ldl", "-o"]);
    command.arg(library);
    command.status().is_ok_and(|status| status.success())
}
