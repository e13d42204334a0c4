//! Turns raw flags into the values that the rest of the program works with.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::ArgMatches;

use super::action::Action;
use super::flags::Flags;
use super::processor::Delivery;
use super::select::Selector;
use crate::config::Configs;
use crate::driver::Driver;
use crate::driver::cache::Cache;
use crate::driver::lit_config::LitConfigs;
use crate::driver::tools::Toolchains;
use crate::pipeline::Session;
use crate::pipeline::task::{Baseline, OldLlc, OnHold, OnOutdatedTool, Settings, Task, Update};
use crate::plan::scope::FunctionChoice;
use crate::plan::test::Requested;
use crate::prefixes;
use crate::report::Format;
use crate::report::text::pasteable;
use crate::review::Detail;
use crate::support::git;
use crate::target::release::Release;
use crate::testfile::options::Options;

impl Flags {
    pub fn delivery(&self) -> Delivery {
        if self.updating.diff {
            Delivery::Diff
        } else if self.updating.check || self.action().only_reviews() {
            Delivery::Report
        } else {
            Delivery::Write
        }
    }

    pub fn reads_index(&self) -> bool {
        self.choosing.staged && self.delivery() != Delivery::Write
    }

    pub fn is_hook(&self) -> bool {
        // git sets the first for commit hooks, and pre-commit the second for all of its own.
        let is_set = |name| std::env::var_os(name).is_some();
        self.choosing.staged || is_set("GIT_INDEX_FILE") || is_set("PRE_COMMIT")
    }

    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.running
            .cache_dir
            .clone()
            .or_else(Cache::default_folder)
    }

    pub fn names_tests(&self) -> bool {
        let choosing = &self.choosing;
        !self.paths.is_empty()
            || choosing.lit_failed.is_some()
            || choosing.staged
            || choosing.changed.is_some()
            || self.output.since.is_some()
    }

    /// `None` if the flags name no source of tests.
    pub fn selection(&self) -> Option<Selector<'_>> {
        let choosing = &self.choosing;
        let has_other_source = !self.paths.is_empty() || choosing.lit_failed.is_some();
        let git = if choosing.staged {
            Some(git::Changes::Staged)
        } else if let Some(revision) = &choosing.changed {
            Some(git::Changes::Since(revision))
        } else if has_other_source {
            None
        } else {
            self.output.since.as_deref().map(git::Changes::Since)
        };
        let follows_own_change = !self.names_tests();
        if follows_own_change && !self.updating.mend && self.output.against.is_none() {
            return None;
        }
        Some(Selector {
            paths: &self.paths,
            git,
            follows_own_change,
            sifts_named_files: self.updating.mend && self.is_hook(),
            reads_index: self.reads_index(),
            lit_failed: choosing.lit_failed.as_deref(),
            test_root: choosing.test_root.as_deref(),
            takes_all_tests: self.updating.mend || self.output.against.is_some(),
            takes_hand_written: self.action() == Action::Since && !choosing.update_only,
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
        let reads_last_results = choosing.lit_failed.as_ref().is_some_and(Vec::is_empty);
        words.extend(reads_last_results.then(|| "--lit-failed".to_owned()));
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
        // A bare `--lit-failed` would take the first path for its report.
        let is_misread =
            |path: &PathBuf| reads_last_results || path.to_string_lossy().starts_with('-');
        if self.paths.iter().any(is_misread) {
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
        let shows_lines = self.output.html.is_some() || self.updating.interactive;
        if shows_lines || self.output.format == Format::Markdown {
            Detail::Lines
        } else if self.shows_summary() || self.output.format == Format::Json {
            Detail::Kinds
        } else {
            Detail::Names
        }
    }

    fn task(&self) -> Task {
        match (self.action(), &self.output.against) {
            (_, Some(llc)) => Task::Review(Baseline::Llc(OldLlc {
                toolchains: Toolchains::new(Some(llc.clone())),
                finds_passes: self.output.why,
                keeps_code: self.updating.diff,
            })),
            (Action::Since, _) => Task::Review(Baseline::Revision),
            (Action::Mend, _) => Task::Mend,
            _ => Task::Update(Update {
                only_failing: self.updating.failing,
                verifies: !self.updating.no_verify,
                force_update: self.choosing.force_update,
                delegates: self.choosing.delegate,
            }),
        }
    }

    fn settings(&self, matches: &ArgMatches, is_alone: bool) -> Settings {
        let mut options = Options::default();
        options.apply(&self.options, matches);
        let prefixes = &self.prefixes;
        Settings {
            task: self.task(),
            on_outdated_tool: if self.action() == Action::MergeDriver {
                OnOutdatedTool::Use
            } else if self.is_hook() {
                OnOutdatedTool::Skip
            } else {
                OnOutdatedTool::Refuse
            },
            requested: Requested {
                options,
                scrub_choices: self.options.scrub_choices(),
                functions: FunctionChoice {
                    named: self.options.function.clone(),
                    declined: Vec::new(),
                },
                style: self.updating.style,
                converts: prefixes.convert,
                keeps_hand_written: self.updating.mend,
            },
            release: self.updating.llvm_release.map(Release),
            prefixes: prefixes::PrefixFlags {
                fixes: prefixes.fix_prefixes || prefixes.convert,
                drops_unused: prefixes.convert,
                most_merged: prefixes.merge_prefixes.then_some(prefixes.max_new_prefixes),
            },
            renames: prefixes.rename_prefix.clone(),
            added_runs: prefixes.add_run.clone(),
            prunes: prefixes.prune,
            update_only: self.choosing.update_only,
            allows_loss: self.updating.allow_lost_checks,
            on_hold: if self.updating.accept {
                OnHold::Accept
            } else if self.updating.interactive {
                OnHold::Ask
            } else {
                OnHold::Report
            },
            is_strict: self.updating.strict,
            is_hook: self.is_hook(),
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
        Session {
            settings: self.settings(matches, is_alone),
            driver: Driver::new(running.timeout, cache, !running.no_fork_server),
            lit_configs: LitConfigs::default(),
            toolchains: Toolchains::new(llc.map(PathBuf::from)),
            configs: Configs::default(),
            found_functions: Default::default(),
        }
    }
}
