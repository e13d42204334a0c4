//! Takes one test from its bytes to a conclusion. It saves nothing and prints nothing.
//!
//! ```text
//! bytes ──► Draft ──► steps, in order ──► verification ──► Conclusion
//!                     (each asks the Runner)
//! ```

mod against;
mod draft;
pub mod evidence;
mod hook;
pub mod leftover;
mod lit_config;
pub mod outcome;
mod outdated;
mod runner;
mod steps;
pub mod task;
mod verification;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::config::{self, Config, Configs};
use crate::driver::Driver;
use crate::driver::lit_config::LitConfigs;
use crate::driver::tools::{Toolchain, Toolchains};
use crate::lit::condition::Features;
use crate::lit::suite::Answer;
use crate::plan::ownership::Ownership;
use crate::plan::test::{Requested, Test};
use crate::review::{self, BlockChange};
use crate::support::diagnostic::{Diagnostic, Result, quoted_list};
use crate::support::memo::lock;
use outcome::{Conclusion, Outcome};
use runner::{Reach, Runner};
use task::{Baseline, OnHold, Settings, Task};

/// What all tests of one invocation share.
pub struct Session {
    pub settings: Settings,
    pub driver: Driver,
    pub toolchains: Toolchains,
    pub configs: Configs,
    pub lit_configs: LitConfigs,
    /// The names given to `--function` that some test has.
    pub found_functions: Mutex<HashSet<String>>,
}

/// Where a test stands, and what applies there.
pub struct Site {
    /// Absolute, with the test's own name even if it is a symlink.
    pub path: PathBuf,
    /// As the user gave it, for messages.
    pub shown_path: PathBuf,
    pub config: Arc<Config>,
}

/// A test's content.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    /// Whether the test's file holds these bytes, unlike when they are staged or merged.
    pub is_on_disk: bool,
}

impl Site {
    pub fn of(shown_path: &Path, configs: &Configs) -> Result<Self> {
        let path = std::path::absolute(shown_path)
            .map_err(|error| Diagnostic::error(format!("cannot locate the file: {error}")))?;
        let folder = path.parent().unwrap_or(&path);
        // A merge may bring a test whose folder does not exist yet.
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        Ok(Site {
            config: configs.for_folder(&folder)?,
            path: folder.join(path.file_name().unwrap_or_default()),
            shown_path: shown_path.to_owned(),
        })
    }

    pub fn outcome(&self, conclusion: Conclusion) -> Outcome {
        Outcome::new(self.shown_path.clone(), conclusion)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

impl Session {
    pub fn toolchain(&self, site: &Site) -> Arc<Toolchain> {
        self.toolchains
            .for_folder(&self.driver, site.folder(), &site.config)
    }

    /// Why the task leaves this test out, if it does. `needs_note` is for one that a search found.
    pub fn reason_to_skip(&self, site: &Site, bytes: &[u8], needs_note: bool) -> Option<String> {
        let Settings {
            task, update_only, ..
        } = &self.settings;
        if site.config.excludes(&site.path) {
            return Some(format!("{} excludes it", config::FILE_NAME));
        }
        // To these, only the RUN lines matter, whoever wrote the checks.
        if matches!(task, Task::Mend | Task::Review(Baseline::Llc(_))) && !update_only {
            return None;
        }
        let takes_other_scripts = match task {
            Task::Update(update) => update.delegates || (update.force_update && !needs_note),
            Task::Mend => true,
            Task::Review(_) => false,
        };
        let reads_hand_written = matches!(task, Task::Review(_)) && !update_only;
        match Ownership::of_bytes(bytes) {
            Ownership::DoNotGenerate | Ownership::New if reads_hand_written => None,
            Ownership::DoNotGenerate => Some("its first line says not to autogenerate it".into()),
            Ownership::New if needs_note || *update_only => {
                Some("it has no note, so it counts as hand-written".into())
            }
            Ownership::Foreign(script) if !takes_other_scripts => Some(format!(
                "it belongs to {script}; --delegate runs that script"
            )),
            _ => None,
        }
    }

    /// Does the task for one test.
    pub fn process(&self, site: &Site, text: Text) -> Outcome {
        if let Some(conclusion) = outdated::before_running(self, site) {
            return site.outcome(conclusion);
        }
        let outcome = match &self.settings.task {
            Task::Update(_) | Task::Mend => steps::run(&Runner::new(self, site), text),
            Task::Review(Baseline::Llc(old)) => against::run(self, old, site, text),
            Task::Review(Baseline::Revision) => site.outcome(Conclusion::Reviewed),
        };
        match outdated::after_running(self, site, text, &outcome.conclusion) {
            Some(conclusion) => site.outcome(conclusion),
            None => self.strictly(outcome),
        }
    }

    /// After a batch: a name that no test has is mistyped, and must not pass for "all is well".
    pub fn ensure_named_functions_were_found(&self) -> Result<()> {
        let found = lock(&self.found_functions);
        let named = self.settings.requested.functions.named.iter();
        let missing: Vec<&String> = named.filter(|name| !found.contains(*name)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let error = Diagnostic::error(format!("no test has a function {}", quoted_list(missing)));
        Err(error.help("check the name given to --function"))
    }

    /// Whether lit would pass this text as the test at this site, if that can be told.
    pub fn passes(&self, site: &Site, bytes: &[u8]) -> Option<bool> {
        let runner = Runner::new(self, site);
        let judgement = runner.judge(&runner.draft(bytes), Reach::All).ok()?;
        judgement.verdict.passes()
    }

    /// As `process`, once the user has decided. The `declined` functions keep their checks.
    pub fn process_decided(&self, site: &Site, text: Text, declined: &[Option<String>]) -> Outcome {
        let mut runner = Runner::new(self, site);
        runner.requested.functions.declined = declined.to_vec();
        runner.on_hold = OnHold::Accept;
        self.strictly(steps::run(&runner, text))
    }

    fn strictly(&self, outcome: Outcome) -> Outcome {
        if self.settings.is_strict {
            return outcome.with_warnings_as_errors();
        }
        outcome
    }

    /// The checks that differ between two versions of a test. No command runs.
    pub fn changes_between(&self, site: &Site, old: &[u8], new: &[u8]) -> Result<Vec<BlockChange>> {
        if old == new {
            return Ok(Vec::new());
        }
        let parse = |bytes| self.parse_for_review(site, bytes);
        // To a reviewer, a test that could not be read before is all new.
        let old = parse(old).or_else(|_| parse(b""))?;
        let new = parse(new)?;
        let mut changes = review::all_changes(&old, &new, &site.config, self.settings.detail);
        let chosen = &self.settings.requested.functions;
        changes.retain(|change| chosen.includes(Some(&change.function)));
        Ok(changes)
    }

    /// Hand-written checks are compared as text, so it does not matter what their commands mean.
    fn parse_for_review<'a>(&self, site: &Site, bytes: &'a [u8]) -> Result<Test<'a>> {
        if Ownership::of_bytes(bytes).is_ours() {
            return self.parse_for_its_blocks(site, bytes);
        }
        let (requested, features) = (Requested::default(), Features::default());
        Test::parse(
            &site.path,
            bytes,
            &requested,
            &site.config,
            &features,
            Answer::NotAsked,
        )
    }
}
