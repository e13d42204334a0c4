//! Has the real lit evaluate a suite's config files, which are programs, and run a test.

mod ask;
mod launch;
mod memory;
mod run;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Driver;
use super::tools::Toolchain;
use crate::lit::suite::{Answer, Suite};
use crate::support::memo::Memo;
use ask::Reply;
use memory::Memory;
pub use run::{LitRun, LitTest, run_test};

/// A folder with one of these is the top of a suite.
const SUITE_FILES: [&str; 4] = ["lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"];
const LOCAL_FILES: [&str; 2] = ["lit.local.cfg.py", "lit.local.cfg"];

/// lit's answer for each folder that was asked about.
#[derive(Default)]
pub struct LitConfigs {
    config_files: Memo<PathBuf, Arc<[PathBuf]>>,
    /// Folders under the same config files share an answer, if they share a lit.
    answers: Memo<(Arc<[PathBuf]>, Option<PathBuf>), Answer>,
}

impl LitConfigs {
    /// What lit's config says about an absolute folder. Outside a suite, nothing is started.
    pub fn for_folder(&self, driver: &Driver, toolchain: &Toolchain, folder: &Path) -> Answer {
        let files = self
            .config_files
            .get(folder, || config_files(folder).into());
        let Some(nearest) = files.first().and_then(|file| file.parent()) else {
            return Answer::NoSuite;
        };
        let lit = toolchain.lit();
        self.answers.get(&(Arc::clone(&files), lit.clone()), || {
            let Some(lit) = &lit else {
                let cause = "there is no llvm-lit beside llc, and no lit on PATH";
                return Answer::Unusable(cause.to_owned());
            };
            let reply = recall_or_ask(driver, toolchain, lit, nearest, &files);
            match reply.and_then(|reply| suite_from(reply, toolchain)) {
                Ok(suite) => Answer::Suite(Arc::new(suite)),
                Err(cause) => Answer::Unusable(cause),
            }
        })
    }
}

/// The config files from a folder up to the top of its suite, nearest first; none outside a suite.
fn config_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in folder.ancestors() {
        let existing = |name: &&str| Some(folder.join(name)).filter(|file| file.exists());
        files.extend(LOCAL_FILES.iter().filter_map(existing));
        let suite_files: Vec<PathBuf> = SUITE_FILES.iter().filter_map(existing).collect();
        if !suite_files.is_empty() {
            return [files, suite_files].concat();
        }
    }
    Vec::new()
}

fn recall_or_ask(
    driver: &Driver,
    toolchain: &Toolchain,
    lit: &Path,
    folder: &Path,
    config_files: &[PathBuf],
) -> Result<Reply, String> {
    let cache = driver.cache.as_ref();
    let Some(memory) = cache.and_then(|cache| Memory::of(cache, lit, toolchain, config_files))
    else {
        return ask::run(driver, lit, folder);
    };
    match memory.recall() {
        Some(reply) => Ok(reply),
        None => Ok(memory.remember(ask::run(driver, lit, folder)?)),
    }
}

fn suite_from(reply: Reply, toolchain: &Toolchain) -> Result<Suite, String> {
    let Some(fields) = reply.suite else {
        return Err(format!("lit cannot load it: {}", reply.complaint));
    };
    let digest = blake3::hash(fields.to_string().as_bytes()).to_string();
    let mut suite: Suite = serde_json::from_value(fields)
        .map_err(|error| format!("it has a value of the wrong type: {error}"))?;
    // A tool that its name would not lead us to keeps its path.
    suite.tools.retain(|_, name| {
        ["llc", "FileCheck", "not"].contains(&name.as_str()) || toolchain.find(name).is_some()
    });
    Ok(Suite { digest, ..suite })
}
