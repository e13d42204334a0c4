//! Turns raw flags into the values that the rest of the program works with.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory};

use super::flags::{Action, Flags, NAME, Prefixes};
use super::processor::{Mode, Processor};
use super::select::Selection;
use crate::config::Configs;
use crate::driver::Driver;
use crate::driver::cache::Cache;
use crate::driver::lit_config::LitConfigs;
use crate::driver::tools::Toolchains;
use crate::pipeline::Session;
use crate::pipeline::settings::Settings;
use crate::plan::test::Requested;
use crate::prefixes;
use crate::report::Format;
use crate::report::text::pasteable;
use crate::review::Detail;
use crate::support::git::{self, history::Revision};
use crate::target::release::Release;
use crate::testfile::options::{OptionFlags, Options};

impl Flags {
    pub fn mode(&self) -> Mode {
        if self.action.diff {
            Mode::Diff
        } else if self.action.check {
            Mode::Check
        } else if self.output.since.is_some() || self.output.against.is_some() {
            Mode::Review
        } else {
            Mode::Write
        }
    }

    pub fn reads_index(&self) -> bool {
        self.choosing.staged && self.mode() != Mode::Write
    }

    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.running
            .cache_dir
            .clone()
            .or_else(Cache::default_folder)
    }

    /// `None` if the flags name no source of tests.
    pub fn selection(&self) -> Option<Selection<'_>> {
        let choosing = &self.choosing;
        let has_other_source = !self.paths.is_empty() || choosing.lit_failed.is_some();
        let git = if choosing.staged {
            Some(git::Changes::Staged)
        } else if let Some(revision) = &choosing.changed {
            Some(git::Changes::Since(revision))
        } else if has_other_source {
            None
        } else {
            Some(git::Changes::Since(self.output.since.as_deref()?))
        };
        Some(Selection {
            paths: &self.paths,
            git,
            reads_index: self.reads_index(),
            lit_failed: choosing.lit_failed.as_deref(),
            test_root: choosing.test_root.as_deref(),
            takes_all_tests: self.action.mend || self.output.against.is_some(),
        })
    }

    /// The shell words that choose the same tests again. `None` if there are none, as for a pipe.
    pub fn selection_words(&self) -> Option<String> {
        let choosing = &self.choosing;
        let reports = choosing.lit_failed.as_deref().unwrap_or_default();
        let lists = self
            .paths
            .iter()
            .filter_map(|path| path.to_str()?.strip_prefix('@'));
        let mut sources = lists
            .map(Path::new)
            .chain(reports.iter().map(PathBuf::as_path));
        if sources.any(|path| !path.is_file() || path.starts_with("/dev")) {
            return None;
        }
        let option = |name: &str, value: &OsStr| format!("--{name}={}", pasteable(value));
        let mut words = Vec::new();
        match self.selection()?.git {
            Some(git::Changes::Staged) => words.push("--staged".to_owned()),
            Some(git::Changes::Since(revision)) => words.push(option("changed", revision.as_ref())),
            None => {}
        }
        words.extend(
            reports
                .iter()
                .map(|report| option("lit-failed", report.as_ref())),
        );
        words.extend(
            choosing
                .test_root
                .iter()
                .map(|root| option("test-root", root.as_ref())),
        );
        words.extend(choosing.update_only.then(|| "--update-only".to_owned()));
        // Shards go by the tests' sizes, which an update of another shard may have changed.
        if choosing.shard.is_some() {
            return None;
        }
        if self
            .paths
            .iter()
            .any(|path| path.to_string_lossy().starts_with('-'))
        {
            words.push("--".to_owned());
        }
        words.extend(self.paths.iter().map(|path| pasteable(path.as_ref())));
        Some(words.join(" "))
    }

    pub fn shows_summary(&self) -> bool {
        let reviews = self.output.since.is_some() || self.output.against.is_some();
        self.output.summary || (reviews && self.output.html.is_none())
    }

    fn detail(&self) -> Detail {
        if self.output.html.is_some() || self.output.format == Format::Markdown {
            Detail::Lines
        } else if self.shows_summary() || self.output.format == Format::Json {
            Detail::Kinds
        } else {
            Detail::Names
        }
    }

    fn settings(&self, matches: &ArgMatches, is_alone: bool) -> Settings {
        let mut options = Options::default();
        options.apply(&self.options, matches);
        let prefixes = &self.prefixes;
        Settings {
            requested: Requested {
                options,
                scrub_choices: self.options.scrub_choices(),
                style: self.action.style,
                converts: prefixes.convert,
                keeps_hand_written: self.action.mend,
            },
            release: self.action.llvm_release.map(Release),
            prefixes: prefixes::Request {
                fixes: prefixes.fix_prefixes || prefixes.convert,
                drops_unused: prefixes.convert,
                most_merged: prefixes.merge_prefixes.then_some(prefixes.max_new_prefixes),
            },
            renames: prefixes.rename_prefix.clone(),
            judges: self.action.mend || self.action.failing,
            mends: self.action.mend,
            update_only: self.choosing.update_only,
            force_update: self.choosing.force_update,
            delegate: self.choosing.delegate,
            allows_loss: self.action.allow_lost_checks,
            is_strict: self.action.strict,
            verifies: !self.action.no_verify,
            is_alone,
            shows_commands: self.output.verbose,
            detail: self.detail(),
        }
    }

    pub fn session(&self, matches: &ArgMatches, is_alone: bool) -> Session {
        let running = &self.running;
        let cache_folder = self.cache_folder().filter(|_| !running.no_cache);
        let cache = cache_folder.map(|folder| Cache::new(&folder));
        // As for LLVM's scripts, an empty `--llc-binary` is none.
        let llc = running.llc_binary.as_ref().filter(|path| !path.is_empty());
        let old_llc = self.output.against.clone();
        Session {
            settings: self.settings(matches, is_alone),
            driver: Driver::new(running.timeout, cache, !running.no_fork_server),
            lit_configs: LitConfigs::default(),
            toolchains: Toolchains::new(llc.map(PathBuf::from)),
            old_toolchains: old_llc.map(|llc| Toolchains::new(Some(llc))),
            configs: Configs::default(),
        }
    }

    pub fn processor(&self, session: Session, since: Option<Revision>) -> Processor {
        Processor {
            session,
            mode: self.mode(),
            since,
        }
    }
}

/// The ids of the flags that shape the new text, which a command that we print has to repeat.
fn shaping_flags() -> Vec<String> {
    let mut groups = clap::Command::new(NAME);
    groups = Action::augment_args(groups);
    groups = Prefixes::augment_args(groups);
    groups = OptionFlags::augment_args(groups);
    let mut ids: Vec<String> = groups
        .get_arguments()
        .map(|arg| arg.get_id().to_string())
        .collect();
    ids.retain(|id| id != "check" && id != "diff");
    ids.extend(["llc_binary", "delegate", "force_update"].map(str::to_owned));
    ids
}

/// The given flags that shape the new text, as shell words in their given order.
pub fn shaping_words(matches: &ArgMatches) -> Vec<String> {
    let shaping = shaping_flags();
    let mut words = Vec::new();
    for arg in Flags::command().get_arguments() {
        let id = arg.get_id().as_str();
        let is_given = matches.value_source(id) == Some(ValueSource::CommandLine);
        if !is_given || !shaping.iter().any(|shaping_id| shaping_id == id) {
            continue;
        }
        let positions = matches.indices_of(id).into_iter().flatten();
        for (position, value) in positions.zip(matches.get_raw(id).into_iter().flatten()) {
            let mut word = format!("--{}", arg.get_long().unwrap_or_default());
            if arg.get_action().takes_values() {
                word += &format!("={}", pasteable(value));
            }
            words.push((position, word));
        }
    }
    words.sort();
    words.into_iter().map(|(_, word)| word).collect()
}
