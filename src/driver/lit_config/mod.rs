//! Has the real lit evaluate a suite's config files, which are programs, and run a test.

mod ask;
mod memory;
mod run;
mod server;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::Driver;
use super::tools::Toolchain;
use crate::lit::suite::{Answer, Suite};
use crate::support::memo::{Memo, lock};
use ask::LitReply;
use memory::Memory;
pub use run::{LitRun, LitTest};
use server::LitServer;

/// A folder with one of these is the top of a suite.
const SUITE_FILES: [&str; 4] = ["lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"];
const LOCAL_FILES: [&str; 2] = ["lit.local.cfg.py", "lit.local.cfg"];

const NO_LIT: &str = "there is no llvm-lit beside llc, and no lit on PATH";

/// lit's answer for each folder that was asked about.
#[derive(Default)]
pub struct LitConfigs {
    config_files: Memo<PathBuf, Arc<[PathBuf]>>,
    /// Folders under the same config files share an answer, if they share a lit.
    answers: Memo<(Arc<[PathBuf]>, Option<PathBuf>), Answer>,
    /// Each lit is started once, when it is first needed.
    servers: Memo<PathBuf, Result<Arc<Mutex<LitServer>>, String>>,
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
                return Answer::Unusable(NO_LIT.to_owned());
            };
            let reply = self.recall_or_ask(driver, toolchain, lit, nearest, &files);
            match reply.and_then(|reply| suite_from(reply, toolchain)) {
                Ok(suite) => Answer::Suite(Arc::new(suite)),
                Err(cause) => Answer::Unusable(cause),
            }
        })
    }

    fn server(&self, lit: &Path) -> Result<Arc<Mutex<LitServer>>, String> {
        let start = || LitServer::start(lit).map(|server| Arc::new(Mutex::new(server)));
        self.servers.get(lit, start)
    }

    /// A failure is not remembered, since anything may mend it.
    fn recall_or_ask(
        &self,
        driver: &Driver,
        toolchain: &Toolchain,
        lit: &Path,
        folder: &Path,
        config_files: &[PathBuf],
    ) -> Result<LitReply, String> {
        let ask = || ask::describe(&mut lock(&*self.server(lit)?), folder, driver.timeout);
        let cache = driver.cache.as_ref();
        let Some(memory) = cache.and_then(|cache| Memory::of(cache, lit, toolchain, config_files))
        else {
            return ask();
        };
        match memory.recall() {
            Some(reply) => Ok(reply),
            None => Ok(memory.remember(ask()?)),
        }
    }

    /// lit's result, or why there is none. The timeout is the whole test's.
    pub fn run_test(
        &self,
        driver: &Driver,
        toolchain: &Toolchain,
        test: &LitTest,
    ) -> Result<LitRun, String> {
        let server = self.server(&toolchain.lit().ok_or(NO_LIT)?)?;
        run::run_test(&server, driver.timeout, toolchain, test)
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

fn suite_from(reply: LitReply, toolchain: &Toolchain) -> Result<Suite, String> {
    let digest = blake3::hash(reply.suite.to_string().as_bytes()).to_string();
    let mut suite: Suite = serde_json::from_value(reply.suite)
        .map_err(|error| format!("it has a value of the wrong type: {error}"))?;
    // A tool that does not come with our llc keeps its path. One on PATH is no stand-in for it.
    suite.tools.retain(|_, name| {
        ["llc", "FileCheck", "not"].contains(&name.as_str()) || toolchain.comes_with(name)
    });
    Ok(Suite { digest, ..suite })
}
