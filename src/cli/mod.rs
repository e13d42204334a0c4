//! Reads the command line, does what it asks, and gives the exit code.

mod batch;
mod flags;
mod git;
pub mod save;
pub mod select;
mod settings;
mod update;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches};

use crate::cli::git::{hook, merge_driver};
use crate::config::Configs;
use crate::driver::cache::Cache;
use crate::driver::cleanup;
use crate::report::text;
use crate::support::diagnostic::{Diagnostic, Result};
use flags::{Flags, NAME};

/// The exit codes. They are part of the stable interface.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Success = 0,
    /// A test is stale or in conflict, or fails although updated.
    NeedsAttention = 1,
    Error = 2,
}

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
        .num_threads(jobs.map_or(1, usize::from))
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

fn dispatch(flags: &Flags, matches: &ArgMatches) -> Result<Exit> {
    let mut generated = Vec::new();
    if flags.tool_version || flags.options.format_version == Some(None) {
        return print(Flags::command().render_version());
    } else if let Some(shell) = flags.set_up.completions {
        clap_complete::generate(shell, &mut Flags::command(), NAME, &mut generated);
        return print(generated);
    } else if flags.set_up.man {
        finish_output(clap_mangen::Man::new(Flags::command()).render(&mut generated))?;
        return print(generated);
    }
    let shaping_words = settings::shaping_words(matches);
    if flags.set_up.install_hook {
        return print(format!(
            "installed {}\n",
            hook::install(&shaping_words)?.display()
        ));
    }
    if flags.running.clear_cache {
        clear_cache(flags)?;
    }
    let mend_command = [NAME.to_owned()]
        .into_iter()
        .chain(shaping_words)
        .collect::<Vec<_>>()
        .join(" ");
    if let Some([base, ours, theirs, path]) = flags.set_up.merge_driver.as_deref() {
        let session = flags.session(matches, Configs::default(), true);
        let merge = || merge_driver::run(&session, [base, ours, theirs], path, &mend_command);
        return Ok(if thread_pool(flags)?.install(merge)? {
            Exit::Success
        } else {
            Exit::NeedsAttention
        });
    }
    match flags.selection() {
        Some(selection) => update::run(flags, matches, &selection, &mend_command),
        None if flags.running.clear_cache => print("the cache is empty\n"),
        None => Err(Diagnostic::error("no test is named").help(
            "pass tests or folders, --changed, --staged or --lit-failed; --help shows examples",
        )),
    }
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let matches = Flags::command().get_matches();
    let flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match flags.output.color {
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        ColorChoice::Auto => {}
    }
    cleanup::handle_interrupts();
    let exit = dispatch(&flags, &matches).unwrap_or_else(|error| {
        text::print_message(None, &error);
        Exit::Error
    });
    cleanup::remove_scratch_root();
    ExitCode::from(exit as u8)
}
