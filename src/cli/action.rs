//! What the command line asks for, and which flags go with that. No flag is accepted and ignored.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, CommandFactory};

use super::flags::{Choosing, Flags, NAME, Prefixes, Running, Updating};
use crate::report::text::pasteable;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::options::OptionFlags;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Update,
    Mend,
    Since,
    Against,
    MergeDriver,
    InstallHook,
    InstallMergeDriver,
    SaveBaseline,
    ListBaselines,
    RemoveBaseline,
    ClearCache,
    Completions,
    ManPage,
}

impl Flags {
    pub fn action(&self) -> Action {
        let runs_llc = self.updating.check || self.updating.diff;
        if self.set_up.completions.is_some() {
            Action::Completions
        } else if self.set_up.man {
            Action::ManPage
        } else if self.set_up.install_hook {
            Action::InstallHook
        } else if self.set_up.install_merge_driver {
            Action::InstallMergeDriver
        } else if self.set_up.merge_driver.is_some() {
            Action::MergeDriver
        } else if self.set_up.save_baseline.is_some() {
            Action::SaveBaseline
        } else if self.set_up.list_baselines {
            Action::ListBaselines
        } else if self.set_up.remove_baseline.is_some() {
            Action::RemoveBaseline
        } else if self.output.against.is_some() {
            Action::Against
        } else if self.output.since.is_some() && !runs_llc {
            Action::Since
        } else if self.updating.mend {
            Action::Mend
        } else if self.running.clear_cache && !self.names_tests() {
            Action::ClearCache
        } else {
            Action::Update
        }
    }
}

/// The ids of the flags in one group of the help.
fn group<T: Args>() -> Vec<String> {
    let command = T::augment_args(Command::new(NAME));
    let ids = command.get_arguments().map(|arg| arg.get_id().to_string());
    ids.collect()
}

fn ids(list: &str) -> Vec<String> {
    list.split_whitespace().map(str::to_owned).collect()
}

/// The flags that decide what the new text is.
fn shaping_flags(mends: bool) -> Vec<String> {
    if mends {
        // It writes no note, which would have to record the other options.
        return ids(
            "mend failing delegate fix_prefixes style llvm_release strict tool default_march \
             function",
        );
    }
    let mut flags = [
        group::<Updating>(),
        group::<Prefixes>(),
        group::<OptionFlags>(),
    ]
    .concat();
    flags.retain(|id| !ids("check diff accept interactive").contains(id));
    [flags, ids("delegate force_update")].concat()
}

/// The flags that have an effect on a merge.
fn merging_flags() -> Vec<String> {
    let own = ids("allow_lost_checks llvm_release strict no_verify tool default_march verbose");
    [group::<Running>(), own].concat()
}

impl Action {
    pub fn only_reviews(self) -> bool {
        matches!(self, Action::Since | Action::Against)
    }

    fn flag(self) -> &'static str {
        match self {
            Action::Update => "an update",
            Action::Mend => "--mend",
            Action::Since => "--since",
            Action::Against => "--against",
            Action::MergeDriver => "--merge-driver",
            Action::InstallHook => "--install-hook",
            Action::InstallMergeDriver => "--install-merge-driver",
            Action::SaveBaseline => "--save-baseline",
            Action::ListBaselines => "--list-baselines",
            Action::RemoveBaseline => "--remove-baseline",
            Action::ClearCache => "--clear-cache alone",
            Action::Completions => "--completions",
            Action::ManPage => "--man",
        }
    }

    /// The ids of the flags that have an effect on it.
    fn uses(self, flags: &Flags) -> Vec<String> {
        let mut choosing = [group::<Choosing>(), ids("paths")].concat();
        choosing.retain(|id| id != "delegate" && id != "force_update");
        let batch = [
            choosing,
            group::<Running>(),
            ids("summary html format verbose"),
        ]
        .concat();
        let own = match self {
            Action::Update | Action::Mend => {
                let shaping = shaping_flags(flags.updating.mend);
                [batch, shaping, ids("check diff accept interactive since")].concat()
            }
            Action::Since => [batch, ids("since function")].concat(),
            Action::Against => [
                batch,
                ids("against why diff function tool default_march strict"),
            ]
            .concat(),
            Action::MergeDriver => [merging_flags(), ids("merge_driver paths")].concat(),
            Action::InstallMergeDriver => [merging_flags(), ids("install_merge_driver")].concat(),
            Action::InstallHook => {
                let mut shaping = shaping_flags(flags.updating.mend);
                // A prefix is renamed once, not at each commit.
                shaping.retain(|id| id != "rename_prefix");
                [
                    group::<Running>(),
                    shaping,
                    ids("install_hook check update_only verbose"),
                ]
                .concat()
            }
            Action::SaveBaseline => ids("save_baseline llc_binary"),
            Action::ListBaselines => ids("list_baselines"),
            Action::RemoveBaseline => ids("remove_baseline"),
            Action::ClearCache => ids("clear_cache cache_dir"),
            Action::Completions => ids("completions"),
            Action::ManPage => ids("man"),
        };
        [own, ids("color quiet")].concat()
    }

    /// Refuses a flag that would have no effect.
    pub fn ensure_uses_all(self, flags: &Flags, matches: &ArgMatches) -> Result<()> {
        let (command, used) = (Flags::command(), self.uses(flags));
        let is_unused = |arg: &&Arg| !used.iter().any(|id| arg.get_id() == id);
        let Some(unused) = given(&command, matches).find(is_unused) else {
            return Ok(());
        };
        let name = unused
            .get_long()
            .map_or("a path".into(), |long| format!("--{long}"));
        let is_for_update = shaping_flags(false).iter().any(|id| unused.get_id() == id);
        let help = match self {
            Action::Since if is_for_update => {
                "--since alone writes nothing; add --check or --diff, \
                 or choose the tests with --changed=REV"
            }
            Action::Mend if is_for_update => "pass it to an update without --mend",
            Action::InstallHook | Action::InstallMergeDriver | Action::MergeDriver
                if unused.get_id() == "accept" =>
            {
                "only a person accepts a held change; leave it out"
            }
            _ => "leave it out",
        };
        Err(Diagnostic::error(format!("{name} cannot be used with {}", self.flag())).help(help))
    }
}

fn given<'a>(command: &'a Command, matches: &ArgMatches) -> impl Iterator<Item = &'a Arg> {
    let is_given =
        |arg: &&Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    command.get_arguments().filter(is_given)
}

/// Those of the wanted flags that were given, as shell words in their given order.
fn words(
    matches: &ArgMatches,
    wanted: &[String],
    spell: fn(&str, &OsStr) -> String,
) -> Vec<String> {
    let mut words = Vec::new();
    for arg in given(&Flags::command(), matches) {
        let id = arg.get_id().as_str();
        if !wanted.iter().any(|wanted| wanted == id) {
            continue;
        }
        let positions = matches.indices_of(id).into_iter().flatten();
        for (position, value) in positions.zip(matches.get_raw(id).into_iter().flatten()) {
            let mut word = format!("--{}", arg.get_long().unwrap_or_default());
            if arg.get_action().takes_values() {
                word += &format!("={}", spell(id, value));
            }
            words.push((position, word));
        }
    }
    words.sort();
    words.into_iter().map(|(_, word)| word).collect()
}

/// The command that writes the same new texts, without the tests to run it on.
pub fn update_command(matches: &ArgMatches) -> String {
    let wanted = [shaping_flags(false), ids("llc_binary accept")].concat();
    let words = words(matches, &wanted, |_, value| pasteable(value));
    [vec![NAME.to_owned()], words].concat().join(" ")
}

/// Whether a new hook stops only the tests that fail. Flags like `--prune` ask for more.
pub fn hook_needs_failing(flags: &Flags, matches: &ArgMatches) -> bool {
    let mut command = Flags::command();
    command.build();
    let excludes = |one: &Arg, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    let mut all = command.get_arguments();
    let failing = all
        .find(|arg| arg.get_id() == "failing")
        .expect("one of our flags");
    let rules_it_out = |arg: &Arg| excludes(arg, failing) || excludes(failing, arg);
    let updating = &flags.updating;
    let has_chosen = updating.check || updating.failing || updating.mend;
    !has_chosen && !given(&command, matches).any(rules_it_out)
}

/// Absolute, and without `..`, which would lead through a folder that may go.
fn lasting_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let Some(with_dots) = path.ancestors().find(|it| it.ends_with("..")) else {
        return Ok(path);
    };
    let rest = path.strip_prefix(with_dots).expect("it is an ancestor");
    Ok(dunce::canonicalize(with_dots)?.join(rest))
}

/// The flags for a command that git will run, at the top of the work tree.
pub fn flags_for_git(matches: &ArgMatches) -> Vec<String> {
    let mut wanted = [
        shaping_flags(false),
        group::<Running>(),
        ids("update_only verbose color"),
    ]
    .concat();
    wanted.retain(|id| id != "clear_cache");
    words(matches, &wanted, |id, value| {
        // An llc without a folder is one on PATH.
        let has_folder = Path::new(value).components().count() > 1;
        let is_path = id == "cache_dir" || (id == "llc_binary" && has_folder);
        match lasting_path(Path::new(value)) {
            Ok(path) if is_path => pasteable(path.as_os_str()),
            _ => pasteable(value),
        }
    })
}
