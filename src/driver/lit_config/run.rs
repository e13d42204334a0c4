//! Runs one test under the real lit, which loads `run.py` as a config.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regex::regex;
use serde::{Deserialize, Serialize};

use super::launch;
use crate::driver::cleanup::Scratch;
use crate::driver::process::Ending;
use crate::driver::tools::Toolchain;
use crate::driver::{Driver, failure};
use crate::lit::condition::Features;
use crate::lit::suite::Suite;

const SCRIPT: &str = include_str!("run.py");

/// What lit says of one test.
#[derive(Deserialize)]
pub struct LitRun {
    /// PASS, FAIL, XFAIL, XPASS, UNSUPPORTED, UNRESOLVED or TIMEOUT.
    pub code: String,
    /// The log, as `lit -v` shows it. It names the test by its real path.
    pub output: String,
}

/// A test for lit to run.
pub struct LitTest<'a> {
    /// Absolute.
    pub path: &'a Path,
    pub bytes: &'a [u8],
    /// Whether the file at `path` holds these bytes. If not, lit gets a copy.
    pub is_on_disk: bool,
    pub suite: &'a Suite,
    /// What holds with the llc in use, which need not be the suite's.
    pub features: &'a Features,
}

/// What `run.py` reads.
#[derive(Serialize)]
struct Request<'a> {
    test: &'a Path,
    /// A file to run in the test's place.
    text: Option<PathBuf>,
    features: Vec<&'a String>,
    /// The programs that overrule the suite's, by name.
    programs: BTreeMap<String, PathBuf>,
    /// As `Suite::tools`.
    suite_tools: &'a BTreeMap<String, String>,
}

/// lit's result, or `None` if there is no lit that gives one. The timeout is the whole test's.
pub fn run_test(driver: &Driver, toolchain: &Toolchain, test: &LitTest) -> Option<LitRun> {
    let lit = toolchain.lit()?;
    let scratch = Scratch::new().ok()?;
    let text = if test.is_on_disk {
        None
    } else {
        Some(scratch.write("text", test.bytes).ok()?)
    };
    let request = Request {
        test: test.path,
        text,
        features: test.features.0.iter().collect(),
        programs: programs_for(test, toolchain),
        suite_tools: &test.suite.tools,
    };
    let request = serde_json::to_vec(&request).ok()?;
    scratch.write("request.json", &request).ok()?;

    let finished = launch::with_config(driver, &lit, &scratch, SCRIPT, Vec::new()).ok()?;
    if finished.exit == Ending::TimedOut {
        return Some(LitRun {
            code: "TIMEOUT".to_owned(),
            output: format!("lit {}", failure::describe(finished.exit, driver.timeout)),
        });
    }
    serde_json::from_slice(&launch::reply(&scratch)).ok()
}

/// Our llc, FileCheck and `not`, and whatever else the test may name that stands beside llc.
fn programs_for(test: &LitTest, toolchain: &Toolchain) -> BTreeMap<String, PathBuf> {
    let mut commands = Vec::new();
    for line in test.bytes.lines() {
        if line.contains_str("RUN:") || line.contains_str("DEFINE:") {
            commands.push(line.to_str_lossy());
        }
    }
    let rules = test.suite.substitutions.iter();
    commands.extend(rules.map(|rule| rule.template.as_str().into()));
    let word = regex!(r"[A-Za-z][A-Za-z0-9_.+-]*");
    let words = commands.iter().flat_map(|command| word.find_iter(command));
    let names: BTreeSet<&str> = words.map(|word| word.as_str()).collect();

    let mut programs = BTreeMap::new();
    for name in names {
        programs.extend(toolchain.beside_llc(name).map(|path| (name.into(), path)));
    }
    for name in ["llc", "FileCheck", "not"] {
        if let Ok(path) = toolchain.program(name, false) {
            programs.insert(name.to_owned(), path);
        }
    }
    programs
}
