//! Feeds a running program its input and collects its output.

#[cfg(target_os = "linux")]
mod polled;
#[cfg(any(test, not(target_os = "linux")))]
mod threaded;

use std::io::{self, PipeReader, PipeWriter};
use std::time::Duration;

#[cfg(target_os = "linux")]
pub use polled::exchange;
#[cfg(not(target_os = "linux"))]
pub use threaded::exchange;

/// How often an exchange asks whether the program is over, although its pipes are still open.
const CHECK_EVERY: Duration = Duration::from_millis(100);

/// The child's ends of its three pipes.
pub struct Streams {
    pub stdin: PipeReader,
    pub stdout: PipeWriter,
    pub stderr: PipeWriter,
}

/// Our ends.
pub struct Ends {
    stdin: PipeWriter,
    stdout: PipeReader,
    stderr: PipeReader,
}

/// Stdout and stderr, or `None` if one of them reached the limit.
pub type Collected = Option<[Vec<u8>; 2]>;

/// Makes the pipes for one program. With `merges_stderr`, it writes both outputs into one of them.
pub fn open(merges_stderr: bool) -> io::Result<(Streams, Ends)> {
    let (their_stdin, our_stdin) = io::pipe()?;
    let (our_stdout, their_stdout) = io::pipe()?;
    let (our_stderr, mut their_stderr) = io::pipe()?;
    if merges_stderr {
        their_stderr = their_stdout.try_clone()?;
    }
    let streams = Streams {
        stdin: their_stdin,
        stdout: their_stdout,
        stderr: their_stderr,
    };
    let ends = Ends {
        stdin: our_stdin,
        stdout: our_stdout,
        stderr: our_stderr,
    };
    Ok((streams, ends))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const LIMIT: usize = 4 << 20;

    /// Runs a shell script under each way of exchanging, and wants the same result from both.
    fn collect(script: &str, input: &[u8]) -> Collected {
        let [native, portable] = [exchange, threaded::exchange].map(|exchange| {
            let (streams, ends) = open(false).unwrap();
            let child = std::process::Command::new("sh")
                .args(["-c", script])
                .stdin(streams.stdin)
                .stdout(streams.stdout)
                .stderr(streams.stderr)
                .spawn();
            let mut child = child.unwrap();
            let mut is_over = || child.try_wait().unwrap().is_some();
            let collected = exchange(ends, input, LIMIT, &mut is_over).unwrap();
            child.kill().unwrap();
            child.wait().unwrap();
            collected
        });
        assert!(native == portable);
        native
    }

    #[test]
    fn streams_larger_than_a_pipe_arrive_whole() {
        let input: Vec<u8> = (0..3_000_000u32)
            .map(|number| (number % 251) as u8)
            .collect();
        assert!(collect("cat; echo done >&2", &input) == Some([input.clone(), b"done\n".to_vec()]));
        assert!(collect("exec cat >&2", &input) == Some([Vec::new(), input]));
    }

    #[test]
    fn a_program_need_not_read_its_input() {
        assert_eq!(
            collect("echo a", &vec![0; LIMIT]),
            Some([b"a\n".to_vec(), Vec::new()])
        );
    }

    #[test]
    fn pipes_that_outlive_the_program_are_not_waited_for() {
        let collected = collect("(sleep 20; echo late) & echo a", b"");
        assert_eq!(collected, Some([b"a\n".to_vec(), Vec::new()]));
    }

    #[test]
    fn endless_output_ends_at_the_limit() {
        assert!(collect("exec yes", b"").is_none() && collect("exec yes >&2", b"").is_none());
    }
}
