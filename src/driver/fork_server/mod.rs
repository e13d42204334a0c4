//! Saves loading LLVM for every command, by forking a tool that is already loaded.
//! `preload.c` is the server and describes the protocol.

use std::collections::HashMap;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use rustix::fs::{MemfdFlags, SealFlags};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{self, SendAncillaryBuffer, SendAncillaryMessage};

use super::cache::identity::is_elf;
use super::cleanup;
use super::pipes::Streams;
use super::process::{Child, Invocation, Route};
use crate::support::memo::lock;
use regex::regex;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
const REQUEST_BYTES: usize = 1 << 16;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

/// A loaded tool that runs one request at a time.
struct Server {
    process: std::process::Child,
    socket: OwnedFd,
}

/// The library as a sealed file in memory, which nobody can alter.
fn library() -> io::Result<std::fs::File> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let mut file = std::fs::File::from(rustix::fs::memfd_create(
        "update-llc-checks-preload",
        flags,
    )?);
    file.write_all(LIBRARY)?;
    rustix::fs::fcntl_add_seals(
        &file,
        SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL,
    )?;
    Ok(file)
}

impl Server {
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

    fn receive(&self) -> io::Result<i32> {
        let mut bytes = [0; 4];
        match rustix::io::retry_on_intr(|| rustix::io::read(&self.socket, &mut bytes))? {
            4 => Ok(i32::from_ne_bytes(bytes)),
            _ => Err(io::Error::other(
                "its fork server has ended; try --no-fork-server",
            )),
        }
    }

    /// Returns the child's process id.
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

/// The idle servers of each program, or `None` for a program that cannot serve.
#[derive(Default)]
pub struct Servers(Mutex<HashMap<PathBuf, Option<Vec<Server>>>>);

pub struct Forked<'a> {
    servers: &'a Servers,
    program: PathBuf,
    server: Server,
    id: u32,
}

fn can_serve(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    regex!(r"^(llc|opt|FileCheck)(-[0-9.]+)?$").is_match(&name)
        && is_elf(program)
        && std::env::var_os("LD_PRELOAD").is_none()
}

impl Servers {
    /// `None` means that the caller has to start the program plainly.
    pub fn fork(&self, invocation: &Invocation, streams: &Streams) -> Option<Forked<'_>> {
        let (program, folder) = (
            invocation.program.to_owned(),
            invocation.working_folder().ok()?,
        );
        let words = [folder.as_os_str(), program.as_os_str()]
            .into_iter()
            .chain(invocation.args.iter().map(AsRef::as_ref));
        let request: Vec<u8> = words
            .flat_map(|word| word.as_bytes().iter().copied().chain([0]))
            .collect();
        if request.len() > REQUEST_BYTES || !invocation.env.is_inherited() || !folder.is_dir() {
            return None;
        }
        let idle = lock(&self.0)
            .entry(program.clone())
            .or_insert_with(|| can_serve(&program).then(Vec::new))
            .as_mut()?
            .pop();
        let server = idle.map_or_else(|| Server::start(&program), Ok);
        match server.and_then(|server| Ok((server.fork(&request, streams)?, server))) {
            Ok((id, server)) => Some(Forked {
                servers: self,
                program,
                server,
                id,
            }),
            Err(_) => {
                lock(&self.0).insert(program, None);
                None
            }
        }
    }
}

impl Child for Forked<'_> {
    fn id(&self) -> u32 {
        self.id
    }

    fn route(&self) -> Route {
        Route::Forked
    }

    fn wait(self: Box<Self>) -> io::Result<ExitStatus> {
        let status = self.server.receive()?;
        if let Some(Some(idle)) = lock(&self.servers.0).get_mut(&self.program) {
            idle.push(self.server);
        }
        Ok(ExitStatus::from_raw(status))
    }
}
