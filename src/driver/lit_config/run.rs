//! Runs one test under the real lit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use regex::regex;
use serde::{Deserialize, Serialize};

use super::server::LitServer;
use crate::driver::cleanup::Scratch;
use crate::driver::failure;
use crate::driver::process::Ending;
use crate::driver::tools::Toolchain;
use crate::driver::watchdog::Watch;
use crate::lit::condition::Features;
use crate::lit::directives;
use crate::lit::suite::Suite;
use crate::support::memo::lock;

/// How often we look whether a test has ended. Under lit, the shortest takes ten times as long.
const POLL: Duration = Duration::from_millis(2);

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
    pub suite: Option<&'a Suite>,
    /// Those of our config file.
    pub substitutions: &'a BTreeMap<String, String>,
    /// What holds with the llc in use, which need not be the suite's.
    pub features: &'a Features,
}

/// What `run.py` reads.
#[derive(Serialize)]
struct LitRequest<'a> {
    /// For the result, and all that the test writes.
    folder: &'a Path,
    /// A longer name comes before the names that start it.
    substitutions: Vec<(&'a String, &'a String)>,
    test: &'a Path,
    /// A file to run in the test's place.
    text: Option<PathBuf>,
    features: Vec<&'a String>,
    /// The programs that overrule the suite's, by name.
    programs: BTreeMap<String, PathBuf>,
    /// As `Suite::tools`.
    suite_tools: BTreeMap<String, String>,
}

pub fn run_test(
    lit: &Mutex<LitServer>,
    timeout: Duration,
    toolchain: &Toolchain,
    test: &LitTest,
) -> Result<LitRun, String> {
    let scratch = Scratch::new().map_err(|error| error.message)?;
    let text = (!test.is_on_disk).then(|| scratch.write("text", test.bytes));
    let request = LitRequest {
        folder: scratch.path(),
        substitutions: test.substitutions.iter().rev().collect(),
        test: test.path,
        text: text.transpose().map_err(|error| error.message)?,
        features: test.features.0.iter().collect(),
        programs: programs_for(test, toolchain),
        suite_tools: test.suite.map(|it| it.tools.clone()).unwrap_or_default(),
    };
    let request = serde_json::to_value(request).map_err(|error| error.to_string())?;
    let group: Option<u32> = lock(lit).ask(&serde_json::json!({"run": request}), timeout)?;

    let watch = group.map(|group| Watch::start(group, timeout));
    let result = scratch.path().join("result.json");
    while !result.exists() {
        if watch.as_ref().is_none_or(Watch::has_timed_out) {
            return Ok(LitRun {
                code: "TIMEOUT".to_owned(),
                output: format!("lit {}", failure::describe(Ending::TimedOut, timeout)),
            });
        }
        std::thread::sleep(POLL);
    }
    let json = std::fs::read(result).map_err(|error| error.to_string())?;
    serde_json::from_slice(&json).map_err(|error| error.to_string())
}

/// Our llc, FileCheck and `not`, and whatever else the test may name that stands beside llc.
fn programs_for(test: &LitTest, toolchain: &Toolchain) -> BTreeMap<String, PathBuf> {
    let mut commands = directives::command_text(test.bytes);
    for template in test
        .suite
        .iter()
        .flat_map(|suite| suite.indirect_templates())
    {
        commands += template;
        commands.push('\n');
    }
    let words = regex!(r"[A-Za-z][A-Za-z0-9_.+-]*").find_iter(&commands);
    let names: BTreeSet<&str> = words.map(|word| word.as_str()).collect();

    let mut programs = BTreeMap::new();
    for name in names {
        programs.extend(toolchain.own_tool(name).map(|path| (name.into(), path)));
    }
    for name in ["llc", "FileCheck", "not"] {
        if let Ok(path) = toolchain.program(name, false) {
            programs.insert(name.to_owned(), path);
        }
    }
    programs
}
