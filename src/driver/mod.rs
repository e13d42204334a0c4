//! Runs commands: finding the tools, processes, the fork server and the cache.

pub mod baselines;
pub mod build;
mod built_ins;
pub mod cache;
pub mod checkout;
pub mod cleanup;
pub mod execute;
pub mod failure;
#[cfg(fork_server)]
mod fork_server;
pub mod known_names;
pub mod lit_config;
pub mod open_files;
mod paths;
mod pipes;
pub mod process;
pub mod replacement;
pub mod results;
pub mod shell;
#[cfg(unix)]
pub mod signals;
mod spell;
pub mod tools;
pub mod verify;
mod watchdog;

use std::io;
use std::time::Duration;

use cache::Cache;

use process::{Finished, Invocation};

/// Runs single commands: from the cache, through a fork server, or plainly.
pub struct Driver {
    pub timeout: Duration,
    pub cache: Option<Cache>,
    #[cfg(fork_server)]
    servers: Option<fork_server::Servers>,
}

impl Driver {
    pub fn new(timeout: Duration, cache: Option<Cache>, use_fork_server: bool) -> Self {
        #[cfg(not(fork_server))]
        let _ = use_fork_server;
        Driver {
            timeout,
            cache,
            #[cfg(fork_server)]
            servers: use_fork_server.then(fork_server::Servers::default),
        }
    }

    /// Tells how far a batch has come, so that a costly set-up is made only if it will pay.
    pub fn note_progress(&self, started_tests: usize, waiting_tests: usize) {
        if let Some(cache) = &self.cache {
            cache.expect_tests(started_tests + waiting_tests);
        }
        #[cfg(fork_server)]
        if let Some(servers) = &self.servers {
            servers.note_progress(started_tests, waiting_tests);
        }
    }

    pub fn run(&self, invocation: &Invocation) -> io::Result<Finished> {
        self.run_within(invocation, self.timeout)
    }

    pub fn run_within(&self, invocation: &Invocation, timeout: Duration) -> io::Result<Finished> {
        let slot = self.cache.as_ref().and_then(|cache| cache.slot(invocation));
        if let Some(finished) = slot.as_ref().and_then(|slot| slot.load()) {
            return Ok(finished);
        }
        let finished = self.start_and_wait(invocation, timeout)?;
        if let Some(slot) = slot {
            slot.store(&finished);
        }
        Ok(finished)
    }

    fn start_and_wait(&self, invocation: &Invocation, timeout: Duration) -> io::Result<Finished> {
        #[cfg(fork_server)]
        let prepared = self
            .servers
            .as_ref()
            .and_then(|servers| servers.prepare(invocation));
        process::run(invocation, timeout, |streams| {
            #[cfg(fork_server)]
            if let Some(child) = prepared.and_then(|prepared| prepared.fork(&streams)) {
                return Ok(Box::new(child));
            }
            Ok(Box::new(process::spawn(invocation, streams)?))
        })
    }
}
