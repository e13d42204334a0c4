//! Runs each case of `testdata/golden/` through the real binary, with recorded llc output.
//! The README there says how to add and renew cases.

mod case;
mod sandbox;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use libtest_mimic::{Arguments, Trial};
use snapbox::{Assert, Data};

use case::{Case, section};
use sandbox::Sandbox;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/golden");
/// Set to `overwrite`, it renews the case files.
const RENEW_VARIABLE: &str = "SNAPSHOTS";
const HAND_WRITTEN: &str = "hand-written";

fn main() -> ExitCode {
    let mut trials = Vec::new();
    let pattern = format!("{}/*/*.case", glob::Pattern::escape(CASES));
    for path in glob::glob(&pattern).unwrap() {
        let path = path.unwrap();
        let name = path.strip_prefix(CASES).unwrap().with_extension("");
        trials.push(Trial::test(name.to_string_lossy(), move || {
            check(&path);
            Ok(())
        }));
    }
    assert!(!trials.is_empty(), "there are no cases in {CASES}");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Runs a case, writes its file anew from what happened, and compares that with the old one.
fn check(path: &Path) {
    let mut case = Case::parse(&fs::read_to_string(path).unwrap());
    if let Some(llc) = llc_to_record(case.setting("llc")) {
        let sandbox = sandbox_for(&case);
        sandbox.run(&case, Some(&llc));
        case.recordings.extend(sandbox.new_recordings());
    }
    let sandbox = sandbox_for(&case);
    let output = sandbox.run(&case, None);

    let actual = case.render() + &render_result(&case, &sandbox, &output);
    let expected = Data::read_from(path, None).raw();
    Assert::new()
        .action_env(RENEW_VARIABLE)
        .eq(actual, expected);
}

fn sandbox_for(case: &Case) -> Sandbox {
    let sandbox = Sandbox::new(case);
    let release = case.setting("llc");
    if release != HAND_WRITTEN {
        sandbox.add_version(fs::read_to_string(format!("{CASES}/llc-{release}.version")).unwrap());
    }
    sandbox
}

/// The real llc of this release, if cases are being renewed and it is on PATH.
fn llc_to_record(release: &str) -> Option<PathBuf> {
    if release == HAND_WRITTEN || std::env::var(RENEW_VARIABLE).ok()? != "overwrite" {
        return None;
    }
    for name in [format!("llc-{release}"), "llc".to_owned()] {
        let Ok(llc) = which::which(name) else {
            continue;
        };
        let report = Command::new(&llc).arg("--version").output().unwrap().stdout;
        if String::from_utf8_lossy(&report).contains(&format!("LLVM version {release}.")) {
            return Some(llc);
        }
    }
    None
}

/// The `expect` sections: the exit code, the streams that are not empty, and every file.
fn render_result(case: &Case, sandbox: &Sandbox, output: &Output) -> String {
    let code = output.status.code().expect("a signal ended the tool");
    let mut text = section(&format!("expect exit {code}"), "");
    for (name, bytes) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
        if !bytes.is_empty() {
            text += &section(&format!("expect {name}"), &sandbox.normalise(bytes));
        }
    }
    for (name, before) in &case.files {
        let after = sandbox.read(name);
        if after == case::unspell(before) {
            text += &section(&format!("expect unchanged {name}"), "");
        } else {
            text += &section(&format!("expect file {name}"), &case::spell(&after));
        }
    }
    text
}
