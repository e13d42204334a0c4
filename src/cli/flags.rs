//! The command line. One definition gives the parser, `--help`, the man page and the completions.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, PossibleValuesParser, StyledStr, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Args, ColorChoice, CommandFactory, Parser};

use crate::cli::baselines;
use crate::cli::select::shard::Shard;
use crate::driver::baselines::BaselineName;
use crate::prefixes::add_run::AddRun;
use crate::prefixes::rename::Rename;
use crate::report::Format;
use crate::style::{self, StyleRef};
use crate::testfile::options::OptionFlags;

pub const NAME: &str = env!("CARGO_PKG_NAME");

const COMMON_TASKS: &str = "\
Common tasks:
  update-llc-checks --mend                          Make the tests pass that your change affects
  update-llc-checks --mend llvm/test/CodeGen/RISCV  Make a folder's failing tests pass
  update-llc-checks AMDGPU/add.ll AMDGPU/sub.mir    Generate or regenerate the checks of two tests
  update-llc-checks --check --changed=origin/main   Name the stale tests of a branch
  update-llc-checks --fix-prefixes X86/add.ll       Add prefixes for RUN lines that now differ
  update-llc-checks --since HEAD~ --html out.html   Review a committed regeneration";

const LAYOUT: &str =
    "{about-with-newline}\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

const EXIT_CODES: &str = "\
Exit codes:
  0  All is well
  1  A test is stale (--check, --diff), is held, or still fails
  2  An error";

/// The flags of LLVM's scripts. As there, any start of a name will do that no other one shares.
const FLAGS_OF_LLVM: &str = "\
    default-march disable enable extra_scrub filter filter-out filter-out-after force-update \
    function global-hex-value-regex global-value-regex include-generated-funcs llc-binary \
    no-generate-body-for-unused-prefixes no_x86_scrub_mem_shuffle no_x86_scrub_rip \
    no_x86_scrub_sp prefix-filecheck-ir-name print-fixed-stack replace-value-regex tool \
    update-only verbose version x86_scrub_rip x86_scrub_sp";

/// The abbreviation that clap did not know, and the flag of LLVM's that it stands for.
fn abbreviation_in(error: &clap::Error) -> Option<(&'static str, &'static str)> {
    if error.kind() != ErrorKind::UnknownArgument {
        return None;
    }
    let given = error.get(ContextKind::InvalidArg)?.to_string();
    let start = given.strip_prefix("--")?;
    let names = FLAGS_OF_LLVM.split_whitespace();
    let names: Vec<&str> = names.filter(|name| name.starts_with(start)).collect();
    match names[..] {
        [name] => Some((&name[..start.len()], name)),
        _ => None,
    }
}

/// Reads this process's arguments, or exits. Our own flags cannot be abbreviated, so that a new
/// one never breaks a command that works.
pub fn read() -> ArgMatches {
    let mut abbreviations: Vec<(&'static str, &'static str)> = Vec::new();
    loop {
        let command = Flags::command().mut_args(|arg| {
            let own = abbreviations
                .iter()
                .filter(|(_, name)| arg.get_long() == Some(name));
            let aliases: Vec<&'static str> = own.map(|&(short, _)| short).collect();
            arg.aliases(aliases)
        });
        let error = match command.try_get_matches() {
            Ok(matches) => return matches,
            Err(error) => error,
        };
        match abbreviation_in(&error) {
            Some(found) if !abbreviations.contains(&found) => abbreviations.push(found),
            _ => error.exit(),
        }
    }
}

/// The flags that `-h` lists. `--help` has all.
const COMMON_FLAGS: &str = "\
    paths changed staged lit_failed mend accept interactive failing check diff fix_prefixes \
    add_run prune convert function llc_binary jobs summary html since against format quiet \
    verbose install_hook install_merge_driver help";

pub fn short_help() -> StyledStr {
    let in_one_list = |arg: Arg| {
        let place = COMMON_FLAGS
            .split_whitespace()
            .position(|id| arg.get_id() == id);
        arg.hide(place.is_none())
            .display_order(place.unwrap_or_default())
            .help_heading(None)
    };
    Flags::command().mut_args(in_one_list).render_help()
}

/// Regenerates the FileCheck blocks of LLVM's llc tests
#[derive(Parser)]
#[command(
    name = NAME,
    version,
    before_help = COMMON_TASKS,
    after_help = EXIT_CODES,
    help_template = LAYOUT,
    disable_help_flag = true,
    disable_version_flag = true,
    args_override_self = true,
    max_term_width = 120
)]
pub struct Flags {
    /// Tests, folders, globs, names as lit prints them, or @FILE with one of these a line
    // Unlike clap's parser for paths, this takes the empty label that git may give a merge driver.
    #[arg(value_name = "PATH", value_parser = OsStringValueParser::new().map(PathBuf::from))]
    pub paths: Vec<PathBuf>,
    /// List the common flags
    #[arg(short = 'h')]
    pub short_help: bool,
    /// List all flags
    #[arg(long, action = ArgAction::HelpShort)]
    help: (),
    /// Print this tool's version
    #[arg(short = 'V')]
    pub tool_version: bool,
    #[command(flatten)]
    pub choosing: Choosing,
    #[command(flatten)]
    pub updating: Updating,
    #[command(flatten)]
    pub prefixes: Prefixes,
    #[command(flatten)]
    pub options: OptionFlags,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub output: Reporting,
    #[command(flatten)]
    pub set_up: SetUp,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing tests")]
pub struct Choosing {
    /// Generated tests that differ from a git revision [default: HEAD]
    #[arg(long, value_name = "REV", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "HEAD")]
    pub changed: Option<String>,
    /// Generated tests that are staged in git
    #[arg(long, conflicts_with = "changed")]
    pub staged: bool,
    /// The failures in a report or log of lit's (- is standard input) [default: the build's last]
    #[arg(long, value_name = "PATH", num_args = 0..=1)]
    pub lit_failed: Option<Vec<PathBuf>>,
    /// The folder that lit's test names are relative to [default: the checkout's llvm/test]
    #[arg(long, value_name = "DIR", requires = "lit_failed")]
    pub test_root: Option<PathBuf>,
    /// Only part K of N parts of about equal cost, counted from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Skip tests that have no note yet
    #[arg(short, long)]
    pub update_only: bool,
    /// Update a named test even if its note names another script
    #[arg(long)]
    pub force_update: bool,
    /// Hand other scripts' tests to those scripts, in the checkout's llvm/utils
    #[arg(long)]
    pub delegate: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Updating and checking")]
pub struct Updating {
    /// Make the failing tests pass, hand-written ones too [default: those your change reaches]
    #[arg(long)]
    pub mend: bool,
    /// Write the held changes too: those that say something else of the code
    #[arg(long)]
    pub accept: bool,
    /// Ask about each held change, and each function that got worse
    #[arg(long, conflicts_with_all = ["accept", "check", "diff", "format"])]
    pub interactive: bool,
    /// Leave alone the tests that lit would pass as they are
    #[arg(long)]
    pub failing: bool,
    /// Write nothing; name the stale tests and exit 1 if there are any
    #[arg(long)]
    pub check: bool,
    /// As --check, but print a patch; with --against, the diff of the code
    #[arg(long, conflicts_with = "format")]
    pub diff: bool,
    /// The kind of checks to write [default: from the note, else from the RUN lines]
    #[arg(long, value_parser = style_parser())]
    pub style: Option<StyleRef>,
    /// Write what this LLVM release's scripts write [default: llc's release]
    #[arg(long, value_name = "N")]
    pub llvm_release: Option<u32>,
    /// Go ahead even if a function loses its checks under a RUN line
    #[arg(long)]
    pub allow_lost_checks: bool,
    /// Make warnings errors
    #[arg(long)]
    pub strict: bool,
    /// Do not run FileCheck on the result
    #[arg(long)]
    pub no_verify: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Editing RUN lines")]
pub struct Prefixes {
    /// Add prefixes so that every RUN line checks every function
    #[arg(long)]
    pub fix_prefixes: bool,
    /// Also give RUN lines that often agree a shared prefix, and drop unused prefixes
    #[arg(long)]
    pub merge_prefixes: bool,
    /// The most prefixes that --merge-prefixes adds to a test
    #[arg(
        long,
        value_name = "N",
        default_value_t = 3,
        requires = "merge_prefixes"
    )]
    pub max_new_prefixes: usize,
    /// Rename a prefix on the RUN lines and in all its checks; can be repeated
    #[arg(long, value_name = "OLD=NEW", conflicts_with = "failing")]
    pub rename_prefix: Vec<Rename>,
    /// Copy the RUN lines with the word OLD, as NEW, and only add checks
    #[arg(long, value_name = "OLD=NEW", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["fix_prefixes", "merge_prefixes", "convert", "prune"])]
    #[arg(conflicts_with_all = ["failing", "function", "delegate"])]
    pub add_run: Vec<AddRun>,
    /// Remove blocks that no RUN line reads, and prefixes without checks
    #[arg(long, conflicts_with_all = ["failing", "function", "delegate"])]
    pub prune: bool,
    /// Turn a hand-written test into a generated one
    #[arg(long, conflicts_with = "function")]
    pub convert: bool,
}

fn style_parser() -> impl TypedValueParser<Value = StyleRef> {
    let names = style::with_scripts().rev().map(|style| style.name());
    let named = |name: String| style::all().find(|style| style.name() == name);
    PossibleValuesParser::new(names).try_map(move |name| named(name).ok_or("no such style"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0")
}

#[derive(Args)]
#[command(next_help_heading = "Running llc")]
pub struct Running {
    /// The llc to run [default: $LLC, the checkout's build, then PATH]
    #[arg(long, value_name = "PATH")]
    pub llc_binary: Option<OsString>,
    /// How many commands run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The time that one command may take
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    pub timeout: Duration,
    /// Neither read nor write the cache of llc's results
    #[arg(long)]
    pub no_cache: bool,
    /// Where the cache is [default: update-llc-checks in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Empty the cache first
    #[arg(long)]
    pub clear_cache: bool,
    /// Start each llc afresh instead of forking one that is already loaded
    #[arg(long)]
    pub no_fork_server: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Reporting {
    /// Print what got worse, the edits that recur, and what is left to read
    #[arg(long)]
    pub summary: bool,
    /// Write a page for reviewing the changed blocks
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Review the tests since a git revision, or in A..B; write no test
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
    /// Review the code against a baseline's or another llc's; write no test
    #[arg(long, value_name = "OLD_LLC")]
    #[arg(value_parser = OsStringValueParser::new().try_map(baselines::old_llc))]
    pub against: Option<PathBuf>,
    /// With --against, name the first pass after which each function differs
    #[arg(long, requires = "against")]
    pub why: bool,
    /// Print text, json, junit, github or markdown
    #[arg(long, value_enum, default_value_t = Format::Text, hide_possible_values = true)]
    pub format: Format,
    /// Print only stale tests, warnings and errors
    #[arg(short, long, overrides_with = "verbose")]
    pub quiet: bool,
    /// Also print the commands, all warnings and all of the summary
    #[arg(short, long)]
    pub verbose: bool,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
}

#[derive(Args)]
#[command(next_help_heading = "Git and set-up")]
pub struct SetUp {
    /// Act as git's merge driver: pass %O %A %B %P %L %S %X %Y
    // The last four are optional and arrive as paths, so that flags can follow the first four.
    #[arg(long, num_args = 4, value_names = ["BASE", "OURS", "THEIRS", "PATH"])]
    #[arg(allow_hyphen_values = true)]
    pub merge_driver: Option<Vec<PathBuf>>,
    /// Make git merge this repository's tests function by function
    #[arg(long)]
    pub install_merge_driver: bool,
    /// Write a git hook that stops the commit of a failing test; with --check, of a stale one
    #[arg(long)]
    pub install_hook: bool,
    /// Keep a copy of this llc, its opt and their libraries, for --against NAME
    #[arg(long, value_name = "NAME")]
    pub save_baseline: Option<BaselineName>,
    /// List the saved baselines
    #[arg(long)]
    pub list_baselines: bool,
    /// Delete a saved baseline
    #[arg(long, value_name = "NAME")]
    pub remove_baseline: Option<BaselineName>,
    /// Print completions for a shell
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
    /// Print the man page
    #[arg(long)]
    pub man: bool,
}
