//! Runs one program to its end, within the limits on time and output.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use super::cache::Input;
use super::cleanup;
use super::pipes::{self, Streams};
use super::watchdog::Watch;
use crate::support::limits;

/// How a program's variables differ from ours.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Environment {
    /// As with `env -i`.
    pub clear: bool,
    /// `None` removes the variable.
    pub variables: Vec<(String, Option<OsString>)>,
}

impl Environment {
    /// Whether the program gets our variables as they are.
    pub fn is_inherited(&self) -> bool {
        !self.clear && self.variables.is_empty()
    }

    /// All variables that the program gets.
    pub fn values(&self) -> BTreeMap<OsString, OsString> {
        let ours = std::env::vars_os().filter(|_| !self.clear);
        let mut values: BTreeMap<_, _> = ours.collect();
        for (name, value) in &self.variables {
            match value {
                Some(value) => values.insert(name.into(), value.clone()),
                None => values.remove(OsStr::new(name)),
            };
        }
        values
    }

    pub fn apply_to(&self, command: &mut std::process::Command) {
        if !self.is_inherited() {
            command.env_clear().envs(self.values());
        }
    }
}

/// One run of one program.
pub struct Invocation<'a> {
    pub program: &'a Path,
    pub args: Vec<OsString>,
    pub env: Environment,
    /// `None` is an empty temporary folder.
    pub folder: Option<&'a Path>,
    pub stdin: &'a Input<'a>,
    /// The file that an argument names as the input, with what it holds.
    pub input_file: Option<(&'a Path, &'a Input<'a>)>,
    /// The folder of the test that the command belongs to.
    pub test_folder: Option<&'a Path>,
    /// As with `2>&1`.
    pub merges_stderr: bool,
    /// Whether a test goes on to read its standard error.
    pub is_stderr_checked: bool,
}

impl<'a> Invocation<'a> {
    /// A run with our environment, in an empty folder.
    pub fn new(program: &'a Path, args: Vec<OsString>, stdin: &'a Input<'a>) -> Self {
        Invocation {
            program,
            args,
            env: Environment::default(),
            folder: None,
            stdin,
            input_file: None,
            test_folder: None,
            merges_stderr: false,
            is_stderr_checked: false,
        }
    }

    /// The folder that the program runs in.
    pub fn working_folder(&self) -> io::Result<PathBuf> {
        match self.folder {
            Some(folder) => Ok(folder.to_owned()),
            None => cleanup::scratch_root(),
        }
    }
}

/// How a program came to its end.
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

/// What a program printed, and how it ended.
#[derive(Clone)]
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
    /// Does not block. Once this is true, the program has been reaped.
    fn has_exited(&mut self) -> bool;
    fn wait(self: Box<Self>) -> io::Result<ExitStatus>;
}

impl Child for std::process::Child {
    fn id(&self) -> u32 {
        std::process::Child::id(self)
    }

    fn route(&self) -> Route {
        Route::Started
    }

    fn has_exited(&mut self) -> bool {
        !matches!(self.try_wait(), Ok(None))
    }

    fn wait(mut self: Box<Self>) -> io::Result<ExitStatus> {
        std::process::Child::wait(&mut self)
    }
}

/// Starts a program plainly, as the leader of a new process group.
pub fn spawn(invocation: &Invocation, streams: Streams) -> io::Result<std::process::Child> {
    let mut command = std::process::Command::new(invocation.program);
    command
        .args(&invocation.args)
        .current_dir(invocation.working_folder()?)
        .stdin(streams.stdin)
        .stdout(streams.stdout)
        .stderr(streams.stderr);
    invocation.env.apply_to(&mut command);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn()
}

/// Has `start` start the program on fresh pipes, feeds it, and waits for its end.
pub fn run<'a>(
    invocation: &Invocation,
    timeout: Duration,
    start: impl FnOnce(Streams) -> io::Result<Box<dyn Child + 'a>>,
) -> io::Result<Finished> {
    let (streams, ends) = pipes::open(invocation.merges_stderr)?;
    // Ctrl-C must not come between these two steps, or the child would outlive us.
    let (mut child, watch) = cleanup::uninterrupted(|| {
        let child = start(streams)?;
        let watch = Watch::start(child.id(), timeout);
        io::Result::Ok((child, watch))
    })?;
    let input = invocation.stdin.bytes();
    // Others in the group, such as a wrapper's filter, may still have output to pass on.
    // A process that has left the group is not waited for.
    let mut is_over = || child.has_exited() && (watch.has_timed_out() || !watch.has_members());
    let collected = pipes::exchange(ends, input, limits::OUTPUT_BYTES, &mut is_over);
    if !matches!(collected, Ok(Some(_))) {
        watch.kill();
    }
    let route = child.route();
    // The child is reaped even if the exchange has failed.
    let status = child.wait();
    // If Ctrl-C has ended the child, we stay here, and do not report it as a crash.
    cleanup::uninterrupted(|| ());
    let status = status?;
    let collected = collected?;

    let exit = if watch.has_timed_out() {
        Ending::TimedOut
    } else if collected.is_none() {
        Ending::TooMuchOutput
    } else if let Some(code) = status.code() {
        Ending::Code(code)
    } else {
        Ending::Crashed(status)
    };
    let [stdout, stderr] = collected.unwrap_or_default();
    Ok(Finished {
        exit,
        stdout,
        stderr,
        route,
    })
}
