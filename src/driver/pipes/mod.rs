//! Feeds a running program its input and collects its output.

#[cfg(target_os = "linux")]
mod polled;
#[cfg(any(test, not(target_os = "linux")))]
mod threaded;

use std::io::{self, PipeReader, PipeWriter};

#[cfg(target_os = "linux")]
pub use polled::exchange;
#[cfg(not(target_os = "linux"))]
pub use threaded::exchange;

/// The child's ends of its three pipes.
pub struct Streams {
    pub stdin: PipeReader,
    pub stdout: PipeWriter,
    pub stderr: PipeWriter,
}

/// Our ends.
pub struct Ends {
    input: PipeWriter,
    outputs: [PipeReader; 2],
}

/// Stdout and stderr, or `None` if one of them reached the limit.
pub type Collected = Option<[Vec<u8>; 2]>;

pub fn open(merges_stderr: bool) -> io::Result<(Streams, Ends)> {
    let ((stdin, input), (output, stdout), (errors, stderr)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    let stderr = if merges_stderr {
        stdout.try_clone()?
    } else {
        stderr
    };
    Ok((
        Streams {
            stdin,
            stdout,
            stderr,
        },
        Ends {
            input,
            outputs: [output, errors],
        },
    ))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const LIMIT: usize = 4 << 20;

    /// Runs a shell script under each way of exchanging, and wants the same result from both.
    fn collect(script: &str, input: &[u8]) -> Collected {
        let [native, portable] = [exchange, threaded::exchange].map(|exchange| {
            let (
                Streams {
                    stdin,
                    stdout,
                    stderr,
                },
                ends,
            ) = open(false).unwrap();
            let child = std::process::Command::new("sh")
                .args(["-c", script])
                .stdin(stdin)
                .stdout(stdout)
                .stderr(stderr)
                .spawn();
            let child = std::sync::Mutex::new(child.unwrap());
            let collected = exchange(ends, input, LIMIT, &|| {
                child.lock().unwrap().kill().unwrap()
            })
            .unwrap();
            child.lock().unwrap().wait().unwrap();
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
    fn endless_output_ends_at_the_limit() {
        assert!(collect("exec yes", b"").is_none() && collect("exec yes >&2", b"").is_none());
    }
}
