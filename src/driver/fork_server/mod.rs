//! Saves loading LLVM for every command, by forking a tool that is already loaded.
//! `preload.c` is the server and describes the protocol.

mod instrumented;
mod server;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use regex::regex;

use super::pipes::Streams;
use super::process::{Child, Environment, Invocation, Route};
use crate::support::memo::{Memo, lock};
use server::{Root, Server};

/// Moving llc onto huge pages costs about as much as it saves on this many commands.
const COMMANDS_THAT_PAY: usize = 40;
/// Until so many have run, one miss in a warm cache could pass for the start of a cold run.
const COMMANDS_TO_TELL: usize = 8;

/// Tests that each set variables of their own must not fill the memory with loaded tools.
const MOST_ROOTS: usize = 12;

/// The servers of each program that has been run.
#[derive(Default)]
pub struct Servers {
    /// A tool may read a variable as it loads, so each environment has a root of its own.
    pools: Memo<(PathBuf, Environment), Option<Arc<Pool>>>,
    roots: AtomicUsize,
    started_tests: AtomicUsize,
    waiting_tests: AtomicUsize,
    /// Only one program gets a copy, which bounds our memory.
    has_tried_huge_pages: AtomicBool,
}

/// The servers of one program. There are as many as have ever been needed at once.
struct Pool {
    is_llc: bool,
    commands_run: AtomicUsize,
    /// `None` once a server has failed. The program is not tried again.
    stock: Mutex<Option<Stock>>,
}

struct Stock {
    root: Arc<Root>,
    idle: Vec<Server>,
}

impl Stock {
    fn of(root: Root) -> Self {
        Stock {
            root: Arc::new(root),
            idle: Vec::new(),
        }
    }
}

impl Pool {
    /// `None` if the program cannot serve.
    fn start(program: &Path, env: &Environment) -> Option<Self> {
        let name = program.file_name()?.to_string_lossy();
        let is_llvm_tool = regex!(r"^(llc|opt|FileCheck)(-[0-9.]+)?$").is_match(&name);
        // Our library would take the place of the user's.
        let has_other_preload = env.values().contains_key(OsStr::new("LD_PRELOAD"));
        if !is_llvm_tool || has_other_preload || instrumented::is_instrumented(program)? {
            return None;
        }
        Some(Pool {
            is_llc: name.starts_with("llc"),
            commands_run: AtomicUsize::new(0),
            stock: Mutex::new(Some(Stock::of(Root::start(program, env).ok()?))),
        })
    }

    /// An idle server, or else a new one.
    fn take(&self) -> Option<Server> {
        let mut stock = lock(&self.stock);
        let Stock { root, idle } = stock.as_mut()?;
        idle.pop().or_else(|| Server::start(root.clone()).ok())
    }

    fn put_back(&self, server: Server) {
        if let Some(stock) = &mut *lock(&self.stock)
            && Arc::ptr_eq(&stock.root, &server.root)
        {
            stock.idle.push(server);
        }
    }

    /// Prepares a second root while the other workers go on with the first, and then switches.
    fn move_to_huge_pages(&self, program: &Path, env: &Environment) -> io::Result<()> {
        let root = Root::start(program, env)?;
        if root.use_huge_pages()? {
            let retired = lock(&self.stock).replace(Stock::of(root));
            // Its end is waited for, so this must not happen under the lock.
            drop(retired);
        }
        Ok(())
    }
}

impl Servers {
    pub fn note_progress(&self, started_tests: usize, waiting_tests: usize) {
        self.started_tests.store(started_tests, Relaxed);
        self.waiting_tests.store(waiting_tests, Relaxed);
    }

    /// Whether the waiting tests will run enough commands, to judge by those that have started.
    fn huge_pages_will_pay(&self, commands_run: usize) -> bool {
        let started = self.started_tests.load(Relaxed).max(1);
        let expected = commands_run * self.waiting_tests.load(Relaxed) / started;
        commands_run >= COMMANDS_TO_TELL && expected >= COMMANDS_THAT_PAY
    }

    /// Does what is slow about a command's start, before the command's time begins.
    pub fn prepare(&self, invocation: &Invocation) -> Option<Prepared> {
        let (program, env) = (invocation.program, &invocation.env);
        let request = server::request(invocation)?;
        let start = || {
            if self.roots.load(Relaxed) >= MOST_ROOTS {
                return None;
            }
            let pool = Pool::start(program, env)?;
            self.roots.fetch_add(1, Relaxed);
            Some(Arc::new(pool))
        };
        let pool = self.pools.get(&(program.to_owned(), env.clone()), start)?;
        let commands_run = pool.commands_run.fetch_add(1, Relaxed);
        if pool.is_llc
            && self.huge_pages_will_pay(commands_run)
            && !self.has_tried_huge_pages.swap(true, Relaxed)
        {
            // On a failure, the first root goes on serving.
            let _ = pool.move_to_huge_pages(program, env);
        }
        Some(Prepared { pool, request })
    }
}

/// A command that a server can run.
pub struct Prepared {
    pool: Arc<Pool>,
    request: Vec<u8>,
}

impl Prepared {
    /// `None` means that the caller has to start the command plainly.
    pub fn fork(self, streams: &Streams) -> Option<Forked> {
        let Prepared { pool, request } = self;
        let server = pool.take()?;
        let Ok(id) = server.fork(&request, streams) else {
            lock(&pool.stock).take();
            return None;
        };
        Some(Forked { pool, server, id })
    }
}

/// A running fork. Its server is busy until it ends, and then goes back to the pool.
pub struct Forked {
    pool: Arc<Pool>,
    server: Server,
    id: u32,
}

impl Child for Forked {
    fn id(&self) -> u32 {
        self.id
    }

    fn route(&self) -> Route {
        Route::Forked
    }

    fn has_exited(&mut self) -> bool {
        self.server.child_has_exited()
    }

    fn wait(self: Box<Self>) -> io::Result<ExitStatus> {
        let status = self.server.wait_for_child()?;
        self.pool.put_back(self.server);
        Ok(status)
    }
}
