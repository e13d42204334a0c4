//! Turns raw flags into the values that the rest of the program works with.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory};

use super::flags::{Action, Flags, NAME, Prefixes};
use crate::cli::select::Selection;
use crate::config::Configs;
use crate::driver::Driver;
use crate::driver::cache::Cache;
use crate::driver::tools::Toolchains;
use crate::pipeline::Session;
use crate::pipeline::settings::{Detail, Mode, Settings};
use crate::plan::test::Requested;
use crate::prefixes;
use crate::report::Format;
use crate::support::diagnostic::shell_word;
use crate::support::git;
use crate::target::release::Release;
use crate::testfile::options::{OptionFlags, Options};

impl Flags {
    pub fn mode(&self) -> Mode {
        match () {
            () if self.action.diff => Mode::Diff,
            () if self.action.check => Mode::Check,
            () if self.output.since.is_some() => Mode::Review,
            () => Mode::Write,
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
        let has_source = !self.paths.is_empty() || choosing.lit_failed.is_some();
        let revision = choosing.changed.as_deref().or(self
            .output
            .since
            .as_deref()
            .filter(|_| !has_source));
        let git = if choosing.staged {
            Some(git::Changes::Staged)
        } else {
            revision.map(git::Changes::Since)
        };
        (has_source || git.is_some()).then(|| Selection {
            paths: &self.paths,
            git,
            reads_index: self.reads_index(),
            lit_failed: choosing.lit_failed.as_deref(),
            test_root: choosing.test_root.as_deref(),
        })
    }

    fn settings(&self, matches: &ArgMatches, is_alone: bool) -> Settings {
        let mut options = Options::default();
        options.apply(&self.options, matches);
        let Prefixes {
            fix_prefixes,
            merge_prefixes,
            max_new_prefixes,
            convert: converts,
        } = self.prefixes;
        Settings {
            mode: self.mode(),
            requested: Requested {
                options,
                scrub_choices: self.options.scrub_choices(),
                style: self.action.style,
                converts,
            },
            release: self.action.llvm_release.map(Release),
            prefixes: prefixes::Request {
                fixes: fix_prefixes || converts,
                most_merged: merge_prefixes.then_some(max_new_prefixes),
                converts,
            },
            update_only: self.choosing.update_only,
            force_update: self.choosing.force_update,
            delegate: self.choosing.delegate,
            allows_loss: self.action.allow_lost_checks,
            is_strict: self.action.strict,
            verifies: !self.action.no_verify,
            reads_index: self.reads_index(),
            is_alone,
            shows_commands: self.output.verbose,
            detail: match () {
                () if self.output.html.is_some() => Detail::Lines,
                () if self.shows_summary() || self.output.format == Format::Json => Detail::Kinds,
                () => Detail::Names,
            },
            since: self.output.since.clone(),
        }
    }

    pub fn shows_summary(&self) -> bool {
        self.output.summary || (self.output.since.is_some() && self.output.html.is_none())
    }

    pub fn session(&self, matches: &ArgMatches, configs: Configs, is_alone: bool) -> Session {
        let running = &self.running;
        let cache = self
            .cache_folder()
            .filter(|_| !running.no_cache)
            .map(|folder| Cache::new(&folder));
        Session {
            settings: self.settings(matches, is_alone),
            driver: Driver::new(running.timeout, cache, !running.no_fork_server),
            toolchains: Toolchains::new(
                running
                    .llc_binary
                    .clone()
                    .filter(|path| !path.is_empty())
                    .map(PathBuf::from),
            ),
            configs,
        }
    }
}

/// The given flags that shape the new text, as shell words in their given order.
pub fn shaping_words(matches: &ArgMatches) -> Vec<String> {
    let shaping = OptionFlags::augment_args(Prefixes::augment_args(Action::augment_args(
        clap::Command::new(NAME),
    )));
    let shapes = |id: &str| match id {
        "check" | "diff" => false,
        "llc_binary" | "delegate" | "force_update" => true,
        _ => shaping.get_arguments().any(|arg| arg.get_id() == id),
    };
    let mut words = Vec::new();
    for arg in Flags::command().get_arguments() {
        let (id, name) = (arg.get_id().as_str(), arg.get_long().unwrap_or_default());
        if !shapes(id) || matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        let values = matches.get_raw(id).into_iter().flatten();
        words.extend(
            matches
                .indices_of(id)
                .into_iter()
                .flatten()
                .zip(values)
                .map(|(position, value)| {
                    let value = arg
                        .get_action()
                        .takes_values()
                        .then(|| format!("={}", shell_word(&value.to_string_lossy())));
                    (position, format!("--{name}{}", value.unwrap_or_default()))
                }),
        );
    }
    words.sort();
    words.into_iter().map(|(_, word)| word).collect()
}
