//! The portable way: a thread for each pipe.

use std::io::{self, PipeReader, Read, Write};

use super::{Collected, Ends};

/// `kill` ends the program, if it passes the limit or cannot be served.
pub fn exchange(
    ends: Ends,
    bytes: &[u8],
    limit: usize,
    kill: &(dyn Fn() + Sync),
) -> io::Result<Collected> {
    let Ends {
        mut input,
        outputs: [output, errors],
    } = ends;
    let drain = |pipe: PipeReader| {
        let mut bytes = Vec::new();
        let is_whole = pipe
            .take(limit as u64)
            .read_to_end(&mut bytes)
            .is_ok_and(|length| length < limit);
        if !is_whole {
            kill();
        }
        is_whole.then_some(bytes)
    };
    std::thread::scope(|scope| {
        let thread = || std::thread::Builder::new().stack_size(128 << 10);
        // A program may exit without reading its input, so a failed write is no error.
        let writer = thread().spawn_scoped(scope, move || input.write_all(bytes));
        let reader = writer
            .and_then(|_| thread().spawn_scoped(scope, || drain(errors)))
            .inspect_err(|_| kill())?;
        Ok(drain(output)
            .zip(reader.join().unwrap_or_default())
            .map(Into::into))
    })
}
