//! What signals do to us and to our children.
//!
//! Children lead their own process groups, so the terminal's Ctrl-C and Ctrl-Z do not reach them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::signal::*;
use signal_hook::flag;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::{cleanup, watchdog};

/// The signals that end a process, other than those that report its own faults.
const FATAL: [i32; 10] = [
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGPROF,
];

/// The last fatal signal that has arrived, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Starts to handle signals. Those that our parent has set to be ignored, as nohup does, stay so.
pub fn handle() {
    let ignored = ignored_mask().unwrap_or(0);
    let is_ignored = |signal: i32| ignored & (1 << (signal - 1)) != 0;

    let mut caught = FATAL.to_vec();
    // Merely catching SIGXFSZ turns a file-size limit into an ordinary failed write.
    caught.extend([SIGTSTP, SIGXFSZ]);
    caught.retain(|&signal| !is_ignored(signal));
    // The exception: while SIGCHLD is ignored, the system discards our children's exit codes.
    if is_ignored(SIGCHLD) {
        let _ = flag::register(SIGCHLD, Arc::default());
    }
    let Ok(mut signals) = Signals::new(&caught) else {
        return;
    };

    // Which of SIGTSTP and SIGCONT came last.
    let job_control = Arc::new(AtomicUsize::new(0));
    let record = |signal: i32, place: &Arc<AtomicUsize>| {
        let _ = flag::register_usize(signal, Arc::clone(place), signal as usize);
    };
    record(SIGCONT, &job_control);
    for signal in caught {
        if signal == SIGTSTP {
            record(signal, &job_control);
        } else if FATAL.contains(&signal) {
            record(signal, &RECEIVED);
        }
    }

    std::thread::spawn(move || {
        for signal in signals.forever() {
            if signal == SIGTSTP {
                suspend(&job_control);
            } else if FATAL.contains(&signal) {
                die_by(signal);
            }
        }
    });
}

/// Dies if a fatal signal has arrived, so that an ordinary exit cannot overtake its handling.
pub fn die_if_received() {
    let signal = RECEIVED.load(Ordering::SeqCst);
    if signal != 0 {
        die_by(signal as i32);
    }
}

/// A bit for each ignored signal, from signal 1 up. Only Linux tells this to safe code.
fn ignored_mask() -> Option<u128> {
    let status = std::fs::read("/proc/self/status").ok()?;
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    u128::from_str_radix(mask?.trim(), 16).ok()
}

/// Stops our children and ourselves, and returns once we are continued.
fn suspend(job_control: &AtomicUsize) {
    let _no_more_steps = cleanup::hold_steps();
    watchdog::with_all_suspended(|| {
        // Nothing would wake us if SIGCONT has come already.
        if job_control.load(Ordering::SeqCst) != SIGCONT as usize {
            let _ = emulate_default_handler(SIGTSTP);
        }
    });
}

/// Cleans up and dies. A shell stops its loop only for a command that the signal itself has ended.
fn die_by(signal: i32) -> ! {
    let _no_more_steps = cleanup::hold_steps();
    watchdog::kill_all();
    let _no_more_folders = cleanup::remove_scratch_root();
    let _ = emulate_default_handler(signal);
    std::process::exit(128 + signal);
}
