//! The portable way: a thread for each pipe.
//!
//! The threads are not joined, since a detached process may keep them blocked for ever.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Instant;

use super::{CHECK_EVERY, Collected, Ends};

const STACK_BYTES: usize = 128 << 10;
const CHUNK_BYTES: usize = 64 << 10;

/// Which output was read, and what came of it.
type Chunk = (usize, io::Result<Vec<u8>>);

/// Sends `bytes` to the program, and collects its output until it closes its pipes or `is_over`.
pub fn exchange(
    ends: Ends,
    bytes: &[u8],
    limit: usize,
    is_over: &mut dyn FnMut() -> bool,
) -> io::Result<Collected> {
    let small_thread = || thread::Builder::new().stack_size(STACK_BYTES);
    let (mut stdin, input) = (ends.stdin, bytes.to_vec());
    // A program may exit without reading its input, so a failed write is no error.
    small_thread().spawn(move || stdin.write_all(&input))?;
    let (sender, receiver) = mpsc::channel();
    for (index, pipe) in [ends.stdout, ends.stderr].into_iter().enumerate() {
        let sender = sender.clone();
        small_thread().spawn(move || forward(pipe, index, &sender))?;
    }
    drop(sender);

    let mut outputs = [Vec::new(), Vec::new()];
    let mut last_check = Instant::now();
    let mut has_ended = false;
    loop {
        match receiver.recv_timeout(CHECK_EVERY) {
            Ok((index, chunk)) => {
                outputs[index].extend(chunk?);
                if outputs[index].len() >= limit {
                    return Ok(None);
                }
            }
            Err(RecvTimeoutError::Disconnected) => break,
            // The readers have had a whole quiet wait to pass on the program's last words.
            Err(RecvTimeoutError::Timeout) if has_ended => break,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if !has_ended && last_check.elapsed() >= CHECK_EVERY {
            has_ended = is_over();
            last_check = Instant::now();
        }
    }
    Ok(Some(outputs))
}

/// Passes on what comes from a pipe, until it ends or nobody listens.
fn forward(mut pipe: PipeReader, index: usize, sender: &Sender<Chunk>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let chunk = match pipe.read(&mut buffer) {
            Ok(0) => return,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            read => read.map(|length| buffer[..length].to_vec()),
        };
        let has_failed = chunk.is_err();
        if sender.send((index, chunk)).is_err() || has_failed {
            return;
        }
    }
}
