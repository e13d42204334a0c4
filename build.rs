//! Cargo's build script: compiles the fork server's preload library, where there is a use for it.

use std::env;
use std::path::PathBuf;

const SOURCE: &str = "src/driver/fork_server/preload.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rustc-check-cfg=cfg(fork_server)");
    let target_is = |key: &str, value: &str| {
        env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|found| found == value)
    };
    // PowerPC's C library starts a program through another signature.
    if !target_is("OS", "linux")
        || !target_is("ENV", "gnu")
        || !["x86_64", "aarch64"]
            .iter()
            .any(|arch| target_is("ARCH", arch))
    {
        return;
    }
    let library =
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("preload.so");
    let compiled = cc::Build::new()
        .opt_level(2)
        .debug(false)
        .try_get_compiler()
        .is_ok_and(|compiler| {
            let mut command = compiler.to_command();
            command
                .args(["-shared", "-fPIC", SOURCE, "-ldl", "-o"])
                .arg(&library);
            command.status().is_ok_and(|status| status.success())
        });
    match compiled {
        true => println!("cargo::rustc-cfg=fork_server"),
        false => {
            println!("cargo::warning=cannot compile {SOURCE}; building without the fork server")
        }
    }
}
