//! Runs one program to its end, within the limits on time and output.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use super::cache::Input;
use super::cleanup;
use super::pipes::{self, Streams};
use super::watchdog::Watch;
use crate::support::limits;

#[derive(Clone, Default)]
pub struct Environment {
    pub clear: bool,
    /// `None` removes the variable.
    pub variables: Vec<(String, Option<OsString>)>,
}

impl Environment {
    pub fn is_inherited(&self) -> bool {
        !self.clear && self.variables.is_empty()
    }
}

pub struct Invocation<'a> {
    pub program: &'a Path,
    pub args: Vec<OsString>,
    pub env: Environment,
    /// `None` is an empty temporary folder.
    pub folder: Option<&'a Path>,
    pub stdin: &'a Input<'a>,
    /// As with `2>&1`.
    pub merges_stderr: bool,
}

impl<'a> Invocation<'a> {
    pub fn new(program: &'a Path, args: Vec<OsString>, stdin: &'a Input<'a>) -> Self {
        Invocation {
            program,
            args,
            env: Environment::default(),
            folder: None,
            stdin,
            merges_stderr: false,
        }
    }

    pub fn working_folder(&self) -> io::Result<PathBuf> {
        self.folder
            .map_or_else(cleanup::scratch_root, |folder| Ok(folder.to_owned()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Code(i32),
    Crashed(ExitStatus),
    TimedOut,
    TooMuchOutput,
}

/// How a result came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Started,
    #[cfg_attr(not(fork_server), allow(dead_code))]
    Forked,
    Cached,
}

pub struct Finished {
    pub exit: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub route: Route,
}

impl Finished {
    pub fn is_success(&self) -> bool {
        self.exit == Ending::Code(0)
    }
}

/// A running program that leads a process group of its own.
pub trait Child {
    fn id(&self) -> u32;
    fn route(&self) -> Route;
    fn wait(self: Box<Self>) -> io::Result<ExitStatus>;
}

impl Child for std::process::Child {
    fn id(&self) -> u32 {
        std::process::Child::id(self)
    }

    fn route(&self) -> Route {
        Route::Started
    }

    fn wait(mut self: Box<Self>) -> io::Result<ExitStatus> {
        std::process::Child::wait(&mut self)
    }
}

pub fn spawn(invocation: &Invocation, streams: Streams) -> io::Result<std::process::Child> {
    let mut command = std::process::Command::new(invocation.program);
    command
        .args(&invocation.args)
        .current_dir(invocation.working_folder()?);
    command
        .stdin(streams.stdin)
        .stdout(streams.stdout)
        .stderr(streams.stderr);
    if invocation.env.clear {
        command.env_clear();
    }
    for (name, value) in &invocation.env.variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn()
}

pub fn run<'a>(
    invocation: &Invocation,
    timeout: Duration,
    start: impl FnOnce(Streams) -> io::Result<Box<dyn Child + 'a>>,
) -> io::Result<Finished> {
    let (streams, ends) = pipes::open(invocation.merges_stderr)?;
    let (child, watch) = cleanup::uninterrupted(|| {
        let child = start(streams)?;
        let watch = Watch::start(child.id(), timeout);
        io::Result::Ok((child, watch))
    })?;
    let drained = pipes::exchange(
        ends,
        invocation.stdin.bytes(),
        limits::OUTPUT_BYTES,
        &|| watch.kill(),
    );
    let route = child.route();
    let status = child.wait()?;
    let drained = drained?;
    let exit = match status.code() {
        _ if watch.has_timed_out() => Ending::TimedOut,
        _ if drained.is_none() => Ending::TooMuchOutput,
        Some(code) => Ending::Code(code),
        None => Ending::Crashed(status),
    };
    let [stdout, stderr] = drained.unwrap_or_default();
    Ok(Finished {
        exit,
        stdout,
        stderr,
        route,
    })
}
