//! Our end of the protocol that `preload.c` describes.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use regex::regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{self, SendAncillaryBuffer, SendAncillaryMessage};

use crate::driver::cleanup;
use crate::driver::pipes::Streams;
use crate::driver::process::{Environment, Invocation};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
/// `preload.c` has the same limit.
const REQUEST_BYTES: usize = 1 << 16;
/// LLVM frees small blocks by the thousand, and glibc keeps only seven of a size at hand.
/// `preload.c` takes this very text out of the environment again.
const TUNABLES: &str = "glibc.malloc.tcache_count=4001";
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

struct Socket(OwnedFd);

impl Socket {
    /// Our end, and the other.
    fn pair() -> io::Result<(Socket, OwnedFd)> {
        let (ours, theirs) = net::socketpair(
            net::AddressFamily::UNIX,
            net::SocketType::SEQPACKET,
            net::SocketFlags::CLOEXEC,
            None,
        )?;
        Ok((Socket(ours), theirs))
    }

    fn send(&self, message: &[u8], descriptors: &[BorrowedFd]) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(descriptors));
        let message = [IoSlice::new(message)];
        net::sendmsg(&self.0, &message, &mut attached, net::SendFlags::NOSIGNAL)?;
        Ok(())
    }

    /// Waits for the next number.
    fn receive(&self) -> io::Result<i32> {
        let mut bytes = [0; 4];
        let length = rustix::io::retry_on_intr(|| rustix::io::read(&self.0, &mut bytes))?;
        if length != bytes.len() {
            let cause = "its fork server has ended; try --no-fork-server";
            return Err(io::Error::other(cause));
        }
        Ok(i32::from_ne_bytes(bytes))
    }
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

/// A tool that is loaded once, and forks the servers.
pub struct Root {
    process: std::process::Child,
    socket: Socket,
}

impl Root {
    /// Starts the program with our library preloaded, and waits until it is ready.
    pub fn start(program: &Path, env: &Environment) -> io::Result<Self> {
        let tunables = env.values().remove(OsStr::new("GLIBC_TUNABLES"));
        let mut command = Command::new(program);
        env.apply_to(&mut command);
        let (socket, theirs) = Socket::pair()?;
        // Passing the two descriptors as standard streams needs no unsafe code. If the library
        // does not load, the tool fails to print its version and exits, which ends the handshake.
        let process = command
            .arg("--version")
            .env("LD_PRELOAD", "/proc/self/fd/1")
            .env("GLIBC_TUNABLES", tunables.unwrap_or(TUNABLES.into()))
            .stdin(theirs)
            .stdout(library()?)
            .stderr(Stdio::null())
            .current_dir(cleanup::scratch_root()?)
            .process_group(0)
            .spawn()?;
        let mut root = Root { process, socket };
        if let Err(error) = root.handshake() {
            let _ = root.process.kill();
            return Err(error);
        }
        Ok(root)
    }

    fn handshake(&self) -> io::Result<()> {
        set_socket_timeout(&self.socket.0, Timeout::Recv, Some(HANDSHAKE_TIMEOUT))?;
        self.socket.receive()?;
        Ok(set_socket_timeout(&self.socket.0, Timeout::Recv, None)?)
    }

    /// Moves the tool onto huge pages, for the servers to come. Says whether it got any.
    pub fn use_huge_pages(&self) -> io::Result<bool> {
        self.socket.send(b"H", &[])?;
        Ok(self.socket.receive()? > 0)
    }
}

impl Drop for Root {
    /// Its servers have all been dropped, so it ends as soon as it has reaped them.
    fn drop(&mut self) {
        let _ = net::shutdown(&self.socket.0, net::Shutdown::Both);
        let _ = self.process.wait();
    }
}

/// A fork of a root that runs one request at a time. It ends when its socket closes.
pub struct Server {
    socket: Socket,
    pub root: Arc<Root>,
}

impl Server {
    pub fn start(root: Arc<Root>) -> io::Result<Self> {
        let (socket, theirs) = Socket::pair()?;
        root.socket.send(b"S", &[theirs.as_fd()])?;
        Ok(Server { socket, root })
    }

    /// Has the server run a request on these streams. Returns the child's process id.
    pub fn fork(&self, request: &[u8], streams: &Streams) -> io::Result<u32> {
        let descriptors = [
            streams.stdin.as_fd(),
            streams.stdout.as_fd(),
            streams.stderr.as_fd(),
        ];
        self.socket.send(request, &descriptors)?;
        self.socket.receive().map(i32::unsigned_abs)
    }

    pub fn child_has_exited(&self) -> bool {
        // The server's next message is the exit status.
        let mut socket = [PollFd::new(&self.socket.0, PollFlags::IN)];
        poll(&mut socket, Some(&Timespec::default())) == Ok(1)
    }

    pub fn wait_for_child(&self) -> io::Result<ExitStatus> {
        self.socket.receive().map(ExitStatus::from_raw)
    }
}

/// Static destructors free thousands of options, which is slow in a fork. But some also print a
/// report to standard error. Standard output is a later static, and is closed before they run.
fn needs_static_destructors(invocation: &Invocation) -> bool {
    let asks_for_report = regex!(r"^--?(print|debug|stats|time)");
    let mut args = invocation.args.iter().map(|arg| arg.to_string_lossy());
    invocation.is_stderr_checked || args.any(|arg| asks_for_report.is_match(&arg))
}

/// A flag, then the folder, the program and its arguments, each ended by a NUL.
/// `None` if no server can run it.
pub fn request(invocation: &Invocation) -> Option<Vec<u8>> {
    let folder = invocation.working_folder().ok()?;
    if !folder.is_dir() {
        return None;
    }
    let mut words = vec![folder.as_os_str(), invocation.program.as_os_str()];
    words.extend(invocation.args.iter().map(|arg| arg.as_os_str()));
    let mut request = vec![if needs_static_destructors(invocation) {
        b'D'
    } else {
        b'-'
    }];
    for word in words {
        request.extend_from_slice(word.as_bytes());
        request.push(0);
    }
    if request.len() > REQUEST_BYTES {
        return None;
    }
    Some(request)
}
