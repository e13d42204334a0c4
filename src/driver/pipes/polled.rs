//! The cheap way on Linux: one thread, which sleeps while llc writes. Waking for each of llc's
//! small writes would cost more than scrubbing them.

use std::io::{self, ErrorKind, PipeReader, Read, Write};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionbio, retry_on_intr};

use super::{Collected, Ends};

/// Room for a nap's output. Linux shrinks all new pipes of a user who holds 64 MiB of them.
const PIPE_BYTES: usize = 256 << 10;
/// With this much output the program may fill a pipe during a nap, so the naps end.
const BUSY_BYTES: usize = 48 << 10;
const NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 40_000_000 };

/// Takes what the pipe holds, and closes it at its end. Returns the number of bytes.
fn drain(pipe: &mut Option<PipeReader>, bytes: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
    let (Some(open), before) = (&pipe, bytes.len()) else { return Ok(0) };
    bytes.reserve(rustix::io::ioctl_fionread(open)? as usize);
    match open.take((limit - before) as u64).read_to_end(bytes) {
        Ok(_) => *pipe = None,
        Err(error) if error.kind() == ErrorKind::WouldBlock => {}
        Err(error) => return Err(error),
    }
    Ok(bytes.len() - before)
}

fn serve(ends: Ends, mut unsent: &[u8], limit: usize) -> io::Result<Collected> {
    let _ = rustix::pipe::fcntl_setpipe_size(&ends.outputs[0], PIPE_BYTES);
    ioctl_fionbio(&ends.input, true)?;
    ends.outputs.iter().try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
    let (mut input, mut outputs) = (Some(ends.input), ends.outputs.map(Some));
    let (mut collected, mut is_busy) = ([Vec::new(), Vec::new()], false);
    while input.is_some() || outputs.iter().any(Option::is_some) {
        match input.as_mut().map(|pipe| pipe.write(unsent)) {
            Some(Ok(sent)) if sent < unsent.len() => unsent = &unsent[sent..],
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            // A program may exit without reading its input, so a failed write is no error.
            _ => input = None,
        }
        // `poll` reports a closed pipe whatever it is asked for.
        let wanted = if is_busy { PollFlags::IN } else { PollFlags::empty() };
        let readers = outputs.iter().flatten().map(|pipe| PollFd::new(pipe, wanted));
        let mut watched: Vec<_> = readers.chain(input.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT))).collect();
        if !watched.is_empty() {
            retry_on_intr(|| poll(&mut watched, (!is_busy).then_some(&NAP)))?;
        }
        for (pipe, bytes) in outputs.iter_mut().zip(&mut collected) {
            is_busy |= drain(pipe, bytes, limit)? >= BUSY_BYTES;
            if bytes.len() == limit {
                return Ok(None);
            }
        }
    }
    Ok(Some(collected))
}

/// `kill` ends the program, if it passes the limit or cannot be served.
pub fn exchange(ends: Ends, bytes: &[u8], limit: usize, kill: &(dyn Fn() + Sync)) -> io::Result<Collected> {
    let collected = serve(ends, bytes, limit);
    if !matches!(collected, Ok(Some(_))) {
        kill();
    }
    collected
}
