//! The cheap way on Linux: one thread, which sleeps while llc writes. Waking for each of llc's
//! small writes would cost more than scrubbing them.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionbio, retry_on_intr};
use rustix::pipe::{fcntl_getpipe_size, fcntl_setpipe_size};

use super::{Collected, Ends};
use crate::support::limits::MIB;

const NAP: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 100_000_000,
};

/// Enlarges a pipe towards `wanted`, and returns its capacity.
fn enlarge(pipe: impl AsFd, wanted: usize) -> io::Result<usize> {
    // Linux shrinks all new pipes of a user who holds 64 MiB of them, so all jobs stay well below that.
    let allowed = (8 * MIB / rayon::current_num_threads()).min(MIB);
    let (present, wanted) = (fcntl_getpipe_size(&pipe)?, wanted.min(allowed));
    Ok(if wanted > present {
        fcntl_setpipe_size(&pipe, wanted).unwrap_or(present)
    } else {
        present
    })
}

/// Takes what the pipe holds, and closes it at its end. Returns the number of bytes.
fn drain(pipe: &mut Option<PipeReader>, bytes: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
    let (Some(open), before) = (&pipe, bytes.len()) else {
        return Ok(0);
    };
    bytes.reserve(rustix::io::ioctl_fionread(open)? as usize);
    match open.take((limit - before) as u64).read_to_end(bytes) {
        Ok(_) => *pipe = None,
        Err(error) if error.kind() == ErrorKind::WouldBlock => {}
        Err(error) => return Err(error),
    }
    Ok(bytes.len() - before)
}

fn serve(ends: Ends, mut unsent: &[u8], limit: usize) -> io::Result<Collected> {
    enlarge(&ends.input, unsent.len())?;
    let capacities = [
        enlarge(&ends.outputs[0], limit)?,
        enlarge(&ends.outputs[1], 0)?,
    ];
    ioctl_fionbio(&ends.input, true)?;
    ends.outputs
        .iter()
        .try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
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
        let wanted = if is_busy {
            PollFlags::IN
        } else {
            PollFlags::empty()
        };
        let file_checks = outputs
            .iter()
            .flatten()
            .map(|pipe| PollFd::new(pipe, wanted));
        let mut watched: Vec<_> = file_checks
            .chain(input.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)))
            .collect();
        if !watched.is_empty() {
            retry_on_intr(|| poll(&mut watched, (!is_busy).then_some(&NAP)))?;
        }
        for ((pipe, bytes), capacity) in outputs.iter_mut().zip(&mut collected).zip(capacities) {
            // A program that can fill a pipe during a nap would have to wait for us, so the naps end.
            is_busy |= drain(pipe, bytes, limit)? >= capacity / 2;
            if bytes.len() == limit {
                return Ok(None);
            }
        }
    }
    Ok(Some(collected))
}

/// `kill` ends the program, if it passes the limit or cannot be served.
pub fn exchange(
    ends: Ends,
    bytes: &[u8],
    limit: usize,
    kill: &(dyn Fn() + Sync),
) -> io::Result<Collected> {
    let collected = serve(ends, bytes, limit);
    if !matches!(collected, Ok(Some(_))) {
        kill();
    }
    collected
}
