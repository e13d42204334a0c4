//! The cheap way on Linux: one thread, which naps while llc writes into a large pipe. Waking for
//! each of llc's small writes would cost more than scrubbing them.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionbio, ioctl_fionread, retry_on_intr};
use rustix::pipe::{fcntl_getpipe_size, fcntl_setpipe_size};

use super::{CHECK_EVERY, Collected, Ends};
use crate::support::limits::MIB;

const NAP: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: CHECK_EVERY.subsec_nanos() as _,
};

/// Sends `bytes` to the program, and collects its output until it closes its pipes or `is_over`.
pub fn exchange(
    ends: Ends,
    bytes: &[u8],
    limit: usize,
    is_over: &mut dyn FnMut() -> bool,
) -> io::Result<Collected> {
    let mut input = Sender::new(ends.stdin, bytes)?;
    let mut outputs = [
        Receiver::new(ends.stdout, limit)?,
        Receiver::new(ends.stderr, 0)?,
    ];
    let mut may_nap = true;
    let mut last_check = Instant::now();
    while input.pipe.is_some() || outputs.iter().any(|output| output.pipe.is_some()) {
        input.send();
        wait(&input, &outputs, may_nap)?;
        // Asking before we read means that the last read gets all that the program wrote.
        let mut has_ended = false;
        if last_check.elapsed() >= CHECK_EVERY {
            has_ended = is_over();
            last_check = Instant::now();
        }
        for output in &mut outputs {
            let received = output.receive(limit)?;
            if output.bytes.len() == limit {
                return Ok(None);
            }
            // A program that can fill a pipe during a nap would have to wait for us.
            if received >= output.capacity / 2 {
                may_nap = false;
            }
        }
        if has_ended {
            break;
        }
    }
    Ok(Some(outputs.map(|output| output.bytes)))
}

/// Sleeps for one nap, or until a pipe closes or the input has room. Unless `may_nap`, output
/// wakes it too.
fn wait(input: &Sender, outputs: &[Receiver], may_nap: bool) -> io::Result<()> {
    // `poll` reports a closed pipe whatever it is asked for.
    let output_events = if may_nap {
        PollFlags::empty()
    } else {
        PollFlags::IN
    };
    let mut watched = Vec::new();
    for pipe in outputs.iter().filter_map(|output| output.pipe.as_ref()) {
        watched.push(PollFd::new(pipe, output_events));
    }
    if let Some(pipe) = &input.pipe {
        watched.push(PollFd::new(pipe, PollFlags::OUT));
    }
    if !watched.is_empty() {
        retry_on_intr(|| poll(&mut watched, Some(&NAP)))?;
    }
    Ok(())
}

/// Our end of the program's standard input.
struct Sender<'a> {
    /// `None` once it is closed.
    pipe: Option<PipeWriter>,
    unsent: &'a [u8],
}

impl<'a> Sender<'a> {
    fn new(pipe: PipeWriter, bytes: &'a [u8]) -> io::Result<Self> {
        prepare(&pipe, bytes.len())?;
        Ok(Sender {
            pipe: Some(pipe),
            unsent: bytes,
        })
    }

    /// Writes what the pipe has room for, and closes it after the last byte.
    fn send(&mut self) {
        let Some(pipe) = &mut self.pipe else {
            return;
        };
        match pipe.write(self.unsent) {
            Ok(sent) if sent < self.unsent.len() => self.unsent = &self.unsent[sent..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            // A program may exit without reading its input, so a failed write is no error.
            Ok(_) | Err(_) => self.pipe = None,
        }
    }
}

/// Our end of the program's standard output or error.
struct Receiver {
    /// `None` once it is closed.
    pipe: Option<PipeReader>,
    capacity: usize,
    bytes: Vec<u8>,
}

impl Receiver {
    fn new(pipe: PipeReader, wanted_capacity: usize) -> io::Result<Self> {
        Ok(Receiver {
            capacity: prepare(&pipe, wanted_capacity)?,
            pipe: Some(pipe),
            bytes: Vec::new(),
        })
    }

    /// Takes what the pipe holds, and closes it at its end. Returns the number of new bytes.
    fn receive(&mut self, limit: usize) -> io::Result<usize> {
        let Some(pipe) = &self.pipe else {
            return Ok(0);
        };
        let before = self.bytes.len();
        let allowed = (limit - before) as u64;
        self.bytes.reserve(ioctl_fionread(pipe)? as usize);
        match pipe.take(allowed).read_to_end(&mut self.bytes) {
            Ok(_) => self.pipe = None,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(self.bytes.len() - before)
    }
}

/// Makes our end of a pipe non-blocking, enlarges the pipe if it can, and returns its capacity.
fn prepare(pipe: impl AsFd, wanted_capacity: usize) -> io::Result<usize> {
    ioctl_fionbio(&pipe, true)?;
    // Linux shrinks all new pipes of a user who holds 64 MiB of them, so we stay well below that.
    let allowed = (8 * MIB / rayon::current_num_threads()).min(MIB);
    let wanted = wanted_capacity.min(allowed);
    let present = fcntl_getpipe_size(&pipe)?;
    if wanted <= present {
        return Ok(present);
    }
    Ok(fcntl_setpipe_size(&pipe, wanted).unwrap_or(present))
}
