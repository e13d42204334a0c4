//! Takes one test from its bytes to a proposal. It saves nothing and prints nothing.

mod against;
mod causes;
mod conversion;
mod delegate;
mod freshness;
mod inactive_run_lines;
mod inspect;
mod judge;
mod lit_config;
mod llc_arguments;
mod llc_messages;
mod mending;
pub mod outcome;
mod outputs;
pub mod proposal;
mod regenerate;
mod renaming;
pub mod settings;
pub mod verdict;
mod verification;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::{self, Config, Configs};
use crate::driver::Driver;
use crate::driver::lit_config::LitConfigs;
use crate::driver::tools::{Toolchain, Toolchains};
use crate::plan::ownership::Ownership;
use crate::plan::test::Requested;
use crate::review::{self, Change};
use crate::support::diagnostic::{Diagnostic, Result};
use proposal::{Attempt, Stop};
use settings::Settings;

/// What all tests of one invocation share.
pub struct Session {
    pub settings: Settings,
    pub driver: Driver,
    pub toolchains: Toolchains,
    /// With `--against`, those of the old llc.
    pub old_toolchains: Option<Toolchains>,
    pub configs: Configs,
    pub lit_configs: LitConfigs,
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

/// Who writes a test's checks.
pub enum Updater {
    Us,
    /// This script of LLVM's, as the note names it.
    Script(String),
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

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

impl Session {
    pub fn toolchain(&self, site: &Site) -> Arc<Toolchain> {
        self.toolchains
            .for_folder(&self.driver, site.folder(), &site.config)
    }

    /// Who updates this test, or why nobody does. `needs_note` is for a test that a search found.
    pub fn updater(
        &self,
        site: &Site,
        bytes: &[u8],
        needs_note: bool,
    ) -> std::result::Result<Updater, Stop> {
        let settings = &self.settings;
        if site.config.excludes(&site.path) {
            return Err(Stop::skip(format!("{} excludes it", config::FILE_NAME)));
        }
        if settings.mends {
            // Which checks are whose is settled once the test is known to fail.
            return Ok(Updater::Us);
        }
        if self.old_toolchains.is_some() && !settings.update_only {
            // Only the RUN lines matter, whoever wrote the checks.
            return Ok(Updater::Us);
        }
        match Ownership::of_bytes(bytes) {
            Ownership::DoNotGenerate => {
                Err(Stop::skip("its first line says not to autogenerate it"))
            }
            Ownership::New if needs_note || settings.update_only => {
                Err(Stop::skip("it has no note, so it counts as hand-written"))
            }
            Ownership::Foreign(script) if settings.delegate => Ok(Updater::Script(script)),
            Ownership::Foreign(script) if needs_note || !settings.force_update => Err(Stop::skip(
                format!("it belongs to {script}; --delegate runs that script"),
            )),
            _ => Ok(Updater::Us),
        }
    }

    /// The test's text with fresh checks, whether or not it passes as it is.
    fn update(&self, site: &Site, text: Text, updater: &Updater) -> Attempt {
        match updater {
            Updater::Us => regenerate::run(self, &self.settings, site, text),
            Updater::Script(script) => delegate::run(self, site, script, text.bytes),
        }
    }

    /// The test's new text, or why there is none.
    pub fn propose(&self, site: &Site, text: Text, updater: &Updater) -> Attempt {
        let attempt = if let Some(old) = &self.old_toolchains {
            against::run(self, old, site, text)
        } else if self.settings.judges {
            mending::run(self, site, text, updater)
        } else if !self.settings.renames.is_empty() {
            renaming::run(self, site, text, updater)
        } else {
            self.update(site, text, updater)
        };
        if self.settings.is_strict {
            attempt.with_warnings_as_errors()
        } else {
            attempt
        }
    }

    /// The blocks that differ between two versions of a test. No command runs.
    pub fn changes_between(&self, site: &Site, old: &[u8], new: &[u8]) -> Result<Vec<Change>> {
        if old == new {
            return Ok(Vec::new());
        }
        let parse = |bytes| self.parse(site, bytes, &Requested::default());
        // To a reviewer, a test that could not be read before is all new.
        let old = parse(old).or_else(|_| parse(b""))?;
        Ok(review::compare(&old, &parse(new)?, &site.config, self.settings.detail).changes)
    }
}
