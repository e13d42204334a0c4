//! Reads the command line, does what it asks, and gives the exit code.

mod action;
mod baselines;
mod batch;
mod flags;
mod git;
mod interactive;
mod last_failures;
mod processor;
mod reporting;
mod save;
mod select;
mod settings;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches};

use crate::cli::git::{install, merge_driver};

use crate::driver::cache::Cache;
#[cfg(unix)]
use crate::driver::signals;
use crate::driver::{cleanup, open_files};
use crate::pipeline::outcome::Exit;
use crate::report::text::{self, Messages};
use crate::support::diagnostic::{Diagnostic, Result};
use action::Action;
use flags::{Flags, NAME};

/// A reader that has gone away, such as `head`, is no error.
fn finish_output(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Diagnostic::error(format!(
            "cannot write to standard output: {error}"
        ))
        .help("check the free space")),
        _ => Ok(()),
    }
}

fn print(bytes: impl AsRef<[u8]>) -> Result<Exit> {
    finish_output(io::stdout().write_all(bytes.as_ref())).map(|()| Exit::Success)
}

fn thread_pool(flags: &Flags) -> Result<rayon::ThreadPool> {
    let jobs = flags
        .running
        .jobs
        .or_else(|| std::thread::available_parallelism().ok());
    rayon::ThreadPoolBuilder::new()
        .num_threads(open_files::make_room_for(jobs.map_or(1, usize::from)))
        .build()
        .map_err(|error| {
            Diagnostic::error(format!("cannot start the worker threads: {error}"))
                .help("pass a smaller -j")
        })
}

fn clear_cache(flags: &Flags) -> Result<()> {
    let Some(folder) = flags.cache_folder() else {
        return Ok(());
    };
    Cache::clear(&folder).map_err(|error| {
        Diagnostic::error(format!(
            "cannot clear the cache in {}: {error}",
            folder.display()
        ))
        .help("check its permissions")
    })
}

fn merge(flags: &Flags, matches: &ArgMatches, files: &[PathBuf]) -> Result<Exit> {
    let session = flags.session(matches, true);
    let merge = merge_driver::Merge {
        session: &session,
        files: [&files[0], &files[1], &files[2]],
        path: &files[3],
        markers: merge_driver::markers(&flags.paths)?,
        messages: Messages::new(flags.output.quiet, flags.output.verbose, true),
        update_command: action::update_command(matches),
    };
    thread_pool(flags)?.install(|| merge.run())
}

fn dispatch(flags: &Flags, matches: &ArgMatches) -> Result<Exit> {
    if flags.tool_version || flags.options.format_version == Some(None) {
        return print(Flags::command().render_version());
    }
    if flags.short_help {
        let written = write!(anstream::stdout(), "{}", flags::short_help().ansi());
        return finish_output(written).map(|()| Exit::Success);
    }
    let action = flags.action();
    action.ensure_uses_all(flags, matches)?;
    if flags.running.clear_cache {
        clear_cache(flags)?;
    }
    let mut text = Vec::new();
    match action {
        Action::Update | Action::Mend | Action::Since | Action::Against => {
            let selection = flags.selection().ok_or_else(select::no_test_is_named)?;
            return reporting::run(flags, matches, &selection, &action::update_command(matches));
        }
        Action::MergeDriver => {
            let files = flags.set_up.merge_driver.as_deref().unwrap_or_default();
            return merge(flags, matches, files);
        }
        Action::InstallHook => {
            let mut words = action::flags_for_git(matches);
            if action::hook_needs_failing(flags, matches) {
                words.insert(0, "--failing".to_owned());
            }
            let hook = install::hook(words)?;
            text = format!("installed {}\n", hook.display()).into();
        }
        Action::InstallMergeDriver => {
            let attributes = install::merge_driver(&action::flags_for_git(matches))?;
            let shown = attributes.display();
            text = format!("installed the merge driver for the files that {shown} names\n").into();
        }
        Action::SaveBaseline => {
            let name = flags
                .set_up
                .save_baseline
                .as_ref()
                .expect("the action's own flag");
            text = baselines::save(name, &flags.session(matches, false))?.into();
        }
        Action::ListBaselines => text = baselines::list()?.into(),
        Action::RemoveBaseline => {
            let name = flags
                .set_up
                .remove_baseline
                .as_ref()
                .expect("the action's own flag");
            text = baselines::remove(name)?.into();
        }
        Action::ClearCache => text = "the cache is empty\n".into(),
        Action::Completions => {
            let shell = flags.set_up.completions.expect("the action's own flag");
            clap_complete::generate(shell, &mut Flags::command(), NAME, &mut text);
        }
        Action::ManPage => {
            finish_output(clap_mangen::Man::new(Flags::command()).render(&mut text))?
        }
    }
    print(text)
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let matches = flags::read();
    let flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match flags.output.color {
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        ColorChoice::Auto => {}
    }
    // On Windows, children share our console and get Ctrl-C themselves.
    #[cfg(unix)]
    signals::handle();
    let exit = dispatch(&flags, &matches).unwrap_or_else(|error| {
        text::print_message(None, &error);
        Exit::Error
    });
    drop(cleanup::remove_scratch_root());
    #[cfg(unix)]
    signals::die_if_received();
    ExitCode::from(exit as u8)
}
