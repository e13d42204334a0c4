//! Reads the command line, does what it asks, and gives the exit code.

mod batch;
mod flags;
mod git;
mod processor;
mod save;
mod select;
mod settings;
mod update;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches};

use crate::cli::git::{hook, merge_driver};

use crate::driver::cache::Cache;
#[cfg(unix)]
use crate::driver::signals;
use crate::driver::{cleanup, open_files};
use crate::report::text;
use crate::support::diagnostic::{Diagnostic, Result};
use flags::{Flags, NAME};

/// The exit codes. They are part of the stable interface.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Conclusion {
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

fn print(bytes: impl AsRef<[u8]>) -> Result<Conclusion> {
    finish_output(io::stdout().write_all(bytes.as_ref())).map(|()| Conclusion::Success)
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

/// Answers the flags that ask about the tool itself, if one is given.
fn describe_tool(flags: &Flags) -> Result<Option<Vec<u8>>> {
    let mut text = Vec::new();
    if flags.tool_version || flags.options.format_version == Some(None) {
        text = Flags::command().render_version().into_bytes();
    } else if let Some(shell) = flags.set_up.completions {
        clap_complete::generate(shell, &mut Flags::command(), NAME, &mut text);
    } else if flags.set_up.man {
        finish_output(clap_mangen::Man::new(Flags::command()).render(&mut text))?;
    } else {
        return Ok(None);
    }
    Ok(Some(text))
}

fn dispatch(flags: &Flags, matches: &ArgMatches) -> Result<Conclusion> {
    if let Some(text) = describe_tool(flags)? {
        return print(text);
    }
    let shaping_words = settings::shaping_words(matches);
    if flags.set_up.install_hook {
        let hook = hook::install(&shaping_words)?;
        return print(format!("installed {}\n", hook.display()));
    }
    if flags.running.clear_cache {
        clear_cache(flags)?;
    }
    let mend_command = [vec![NAME.to_owned()], shaping_words].concat().join(" ");
    if let Some([base, ours, theirs, path]) = flags.set_up.merge_driver.as_deref() {
        let session = flags.session(matches, true);
        let (files, markers) = ([base, ours, theirs], merge_driver::markers(&flags.paths)?);
        let merge = || merge_driver::run(&session, files, path, &markers, &mend_command);
        let is_clean = thread_pool(flags)?.install(merge)?;
        return Ok(if is_clean {
            Conclusion::Success
        } else {
            Conclusion::NeedsAttention
        });
    }
    if let Some(selection) = flags.selection() {
        return update::run(flags, matches, &selection, &mend_command);
    }
    if flags.running.clear_cache {
        return print("the cache is empty\n");
    }
    let help = "pass tests or folders, --changed, --staged or --lit-failed; --help shows examples";
    Err(Diagnostic::error("no test is named").help(help))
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
    // On Windows, children share our console and get Ctrl-C themselves.
    #[cfg(unix)]
    signals::handle();
    let exit = dispatch(&flags, &matches).unwrap_or_else(|error| {
        text::print_message(None, &error);
        Conclusion::Error
    });
    drop(cleanup::remove_scratch_root());
    #[cfg(unix)]
    signals::die_if_received();
    ExitCode::from(exit as u8)
}
