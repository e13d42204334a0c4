//! Saves loading LLVM for every command, by forking a tool that is already loaded.
//! `preload.c` is the server and describes the protocol.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use regex::regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{self, SendAncillaryBuffer, SendAncillaryMessage};

use super::cache::identity::is_elf;
use super::cleanup;
use super::pipes::Streams;
use super::process::{Child, Invocation, Route};
use crate::support::memo::lock;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
/// `preload.c` has the same limit.
const REQUEST_BYTES: usize = 1 << 16;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

/// A loaded tool that runs one request at a time.
struct Server {
    process: std::process::Child,
    socket: OwnedFd,
}

/// The library as a sealed file in memory, which nobody can alter.
fn library() -> io::Result<File> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let descriptor = rustix::fs::memfd_create("update-llc-checks-preload", flags)?;
    let mut file = File::from(descriptor);
    file.write_all(LIBRARY)?;
    let seals = SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL;
    rustix::fs::fcntl_add_seals(&file, seals)?;
    Ok(file)
}

impl Server {
    /// Starts the program with our library preloaded, and waits until it is ready.
    fn start(program: &Path) -> io::Result<Self> {
        let (socket, theirs) = net::socketpair(
            net::AddressFamily::UNIX,
            net::SocketType::SEQPACKET,
            net::SocketFlags::CLOEXEC,
            None,
        )?;
        // Passing the two descriptors as standard streams needs no unsafe code. If the library
        // does not load, the tool fails to print its version and exits, which ends the handshake.
        let process = Command::new(program)
            .arg("--version")
            .env("LD_PRELOAD", "/proc/self/fd/1")
            .stdin(theirs)
            .stdout(library()?)
            .stderr(Stdio::null())
            .current_dir(cleanup::scratch_root()?)
            .process_group(0)
            .spawn()?;
        let server = Server { process, socket };
        set_socket_timeout(&server.socket, Timeout::Recv, Some(HANDSHAKE_TIMEOUT))?;
        server.receive()?;
        set_socket_timeout(&server.socket, Timeout::Recv, None)?;
        Ok(server)
    }

    /// Waits for the server's next number.
    fn receive(&self) -> io::Result<i32> {
        let mut bytes = [0; 4];
        let length = rustix::io::retry_on_intr(|| rustix::io::read(&self.socket, &mut bytes))?;
        if length != bytes.len() {
            let cause = "its fork server has ended; try --no-fork-server";
            return Err(io::Error::other(cause));
        }
        Ok(i32::from_ne_bytes(bytes))
    }

    /// Has the server run a request on these streams. Returns the child's process id.
    fn fork(&self, request: &[u8], streams: &Streams) -> io::Result<u32> {
        let descriptors = [
            streams.stdin.as_fd(),
            streams.stdout.as_fd(),
            streams.stderr.as_fd(),
        ];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&descriptors));
        net::sendmsg(
            &self.socket,
            &[IoSlice::new(request)],
            &mut attached,
            net::SendFlags::NOSIGNAL,
        )?;
        self.receive().map(i32::unsigned_abs)
    }
}

impl Drop for Server {
    /// Waiting also makes the tools' CPU time count as our children's.
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The servers of each program that has been run.
#[derive(Default)]
pub struct Servers(Mutex<HashMap<PathBuf, Pool>>);

/// The servers of one program. There are as many as have ever been needed at once.
enum Pool {
    Idle(Vec<Server>),
    /// The program cannot serve, or has failed to. It is not tried again.
    Unusable,
}

impl Pool {
    fn new(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let is_llvm_tool = regex!(r"^(llc|opt|FileCheck)(-[0-9.]+)?$").is_match(&name);
        // Our library would take the place of the user's.
        let has_other_preload = std::env::var_os("LD_PRELOAD").is_some();
        if is_llvm_tool && !has_other_preload && is_elf(program) {
            Pool::Idle(Vec::new())
        } else {
            Pool::Unusable
        }
    }
}

impl Servers {
    /// Starts a command as a fork. `None` means that the caller has to start it plainly.
    pub fn fork(&self, invocation: &Invocation, streams: &Streams) -> Option<Forked<'_>> {
        let program = invocation.program;
        let request = request(invocation)?;
        let forked = self.take_server(program)?.and_then(|server| {
            Ok(Forked {
                servers: self,
                program: program.to_owned(),
                id: server.fork(&request, streams)?,
                server,
            })
        });
        if forked.is_err() {
            lock(&self.0).insert(program.to_owned(), Pool::Unusable);
        }
        forked.ok()
    }

    /// An idle server, or else the attempt to start one. `None` if the program is unusable.
    fn take_server(&self, program: &Path) -> Option<io::Result<Server>> {
        let mut pools = lock(&self.0);
        let pool = pools.entry(program.to_owned());
        let Pool::Idle(idle) = pool.or_insert_with(|| Pool::new(program)) else {
            return None;
        };
        if let Some(server) = idle.pop() {
            return Some(Ok(server));
        }
        // Starting is slow, and other workers need not wait for it.
        drop(pools);
        Some(Server::start(program))
    }
}

/// The folder, the program and its arguments, each ended by a NUL. `None` if no server can run it.
fn request(invocation: &Invocation) -> Option<Vec<u8>> {
    let folder = invocation.working_folder().ok()?;
    if !invocation.env.is_inherited() || !folder.is_dir() {
        return None;
    }
    let mut words = vec![folder.as_os_str(), invocation.program.as_os_str()];
    words.extend(invocation.args.iter().map(|arg| arg.as_os_str()));
    let mut request = Vec::new();
    for word in words {
        request.extend_from_slice(word.as_bytes());
        request.push(0);
    }
    if request.len() > REQUEST_BYTES {
        return None;
    }
    Some(request)
}

/// A running fork. Its server is busy until it ends, and then goes back to the pool.
pub struct Forked<'a> {
    servers: &'a Servers,
    program: PathBuf,
    server: Server,
    id: u32,
}

impl Child for Forked<'_> {
    fn id(&self) -> u32 {
        self.id
    }

    fn route(&self) -> Route {
        Route::Forked
    }

    fn has_exited(&mut self) -> bool {
        // The server's next message is the exit status.
        let mut socket = [PollFd::new(&self.server.socket, PollFlags::IN)];
        poll(&mut socket, Some(&Timespec::default())) == Ok(1)
    }

    fn wait(self: Box<Self>) -> io::Result<ExitStatus> {
        let status = self.server.receive()?;
        if let Some(Pool::Idle(idle)) = lock(&self.servers.0).get_mut(&self.program) {
            idle.push(self.server);
        }
        Ok(ExitStatus::from_raw(status))
    }
}
