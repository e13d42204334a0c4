//! Runs commands: finding the tools, processes, the fork server and the cache.

mod built_ins;
pub mod cache;
pub mod checkout;
pub mod cleanup;
pub mod execute;
pub mod failure;
#[cfg(fork_server)]
mod fork_server;
pub mod lit_config;
pub mod open_files;
mod paths;
mod pipes;
pub mod play;
pub mod process;
pub mod replacement;
#[cfg(unix)]
pub mod signals;
mod spell;
pub mod tools;
pub mod verify;
mod watchdog;

use std::io;
use std::time::Duration;

use cache::Cache;
use pipes::Streams;
use process::{Child, Finished, Invocation};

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

    pub fn run(&self, invocation: &Invocation) -> io::Result<Finished> {
        self.run_within(invocation, self.timeout)
    }

    pub fn run_within(&self, invocation: &Invocation, timeout: Duration) -> io::Result<Finished> {
        let slot = self.cache.as_ref().and_then(|cache| cache.slot(invocation));
        if let Some(finished) = slot.as_ref().and_then(|slot| slot.load()) {
            return Ok(finished);
        }
        let finished = process::run(invocation, timeout, |streams| {
            self.start(invocation, streams)
        })?;
        if let Some(slot) = slot {
            slot.store(&finished);
        }
        Ok(finished)
    }

    fn start(&self, invocation: &Invocation, streams: Streams) -> io::Result<Box<dyn Child + '_>> {
        #[cfg(fork_server)]
        if let Some(child) = self
            .servers
            .as_ref()
            .and_then(|servers| servers.fork(invocation, &streams))
        {
            return Ok(Box::new(child));
        }
        Ok(Box::new(process::spawn(invocation, streams)?))
    }
}
