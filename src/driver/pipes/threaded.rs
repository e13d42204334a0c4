//! The portable way: a thread for each pipe.

use std::io::{self, PipeReader, Read, Write};
use std::thread;

use super::{Collected, Ends};

const STACK_BYTES: usize = 128 << 10;

/// Sends `bytes` to the program, and collects its output until it closes its pipes.
///
/// `kill` ends the program, if it passes the limit or cannot be served.
pub fn exchange(
    ends: Ends,
    bytes: &[u8],
    limit: usize,
    kill: &(dyn Fn() + Sync),
) -> io::Result<Collected> {
    let mut stdin = ends.stdin;
    let small_thread = || thread::Builder::new().stack_size(STACK_BYTES);
    thread::scope(|scope| {
        // A program may exit without reading its input, so a failed write is no error.
        small_thread()
            .spawn_scoped(scope, move || stdin.write_all(bytes))
            .inspect_err(|_| kill())?;
        let stderr_reader = small_thread()
            .spawn_scoped(scope, || drain(ends.stderr, limit, kill))
            .inspect_err(|_| kill())?;
        let stdout = drain(ends.stdout, limit, kill);
        let stderr = stderr_reader.join().unwrap_or_default();
        match (stdout, stderr) {
            (Some(stdout), Some(stderr)) => Ok(Some([stdout, stderr])),
            _ => Ok(None),
        }
    })
}

/// Reads a pipe to its end. At the limit or an error, it ends the program and returns `None`.
fn drain(pipe: PipeReader, limit: usize, kill: &dyn Fn()) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    match pipe.take(limit as u64).read_to_end(&mut bytes) {
        Ok(length) if length < limit => Some(bytes),
        _ => {
            kill();
            None
        }
    }
}
