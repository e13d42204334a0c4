//! Asks llc which features, processors and passes it has.

use regex::regex;

use super::Driver;
use super::cache::Input;
use super::process::Invocation;
use super::tools::Toolchain;

const FEATURES_HEADING: &str = "Available features";

/// All that a tool prints, or nothing if it cannot run.
fn printed(driver: &Driver, toolchain: &Toolchain, tool: &str, args: &[&str]) -> String {
    let Ok(program) = toolchain.program(tool, false) else {
        return String::new();
    };
    let nothing = Input::default();
    let invocation = Invocation {
        merges_stderr: true,
        ..Invocation::new(&program, args.iter().map(Into::into).collect(), &nothing)
    };
    let finished = driver.run(&invocation);
    finished.map_or(String::new(), |it| {
        String::from_utf8_lossy(&it.stdout).into_owned()
    })
}

/// What llc lists for the target that these arguments choose: the processors, then the features.
fn target_help(driver: &Driver, toolchain: &Toolchain, target: &[&str]) -> String {
    let args = [target, &["-mattr=help"]].concat();
    printed(driver, toolchain, "llc", &args)
}

fn names_in(list: &str) -> Vec<String> {
    let entries = regex!(r"(?m)^ +(\S+) +- ").captures_iter(list);
    entries.map(|entry| entry[1].to_owned()).collect()
}

pub fn processors(driver: &Driver, toolchain: &Toolchain, target: &[&str]) -> Vec<String> {
    let help = target_help(driver, toolchain, target);
    let (processors, _) = help.split_once(FEATURES_HEADING).unwrap_or_default();
    names_in(processors)
}

pub fn features(driver: &Driver, toolchain: &Toolchain, target: &[&str]) -> Vec<String> {
    let help = target_help(driver, toolchain, target);
    let (_, features) = help.split_once(FEATURES_HEADING).unwrap_or_default();
    names_in(features)
}

/// llc has no list of its passes, but it names those that it would run, and opt lists the others.
pub fn passes(driver: &Driver, toolchain: &Toolchain, target: &[&str]) -> Vec<String> {
    let mut names = Vec::new();
    for pipeline in ["-O3", "-O0", "-global-isel"] {
        let flags = [pipeline, "-debug-pass=Arguments", "-filetype=null"];
        let listing = printed(driver, toolchain, "llc", &[target, &flags].concat());
        let words = listing
            .split_whitespace()
            .filter_map(|it| it.strip_prefix('-'));
        names.extend(words.map(str::to_owned));
    }
    let listing = printed(driver, toolchain, "opt", &["--print-passes"]);
    let entries = regex!(r"(?m)^ +([-\w]+)").captures_iter(&listing);
    names.extend(entries.map(|entry| entry[1].to_owned()));
    names
}
