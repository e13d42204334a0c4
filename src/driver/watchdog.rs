//! Ends process groups: when their time is up, and when we are interrupted.

use std::collections::BTreeMap;
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use crate::support::memo::lock;

/// How long a group has between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

struct Group {
    started: Instant,
    timeout: Duration,
    has_timed_out: bool,
}

static GROUPS: Mutex<BTreeMap<u32, Group>> = Mutex::new(BTreeMap::new());

#[cfg(unix)]
fn end_group(leader: u32, is_forced: bool) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(leader) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        // It may be gone already.
        let _ = kill_process_group(
            leader,
            if is_forced {
                Signal::KILL
            } else {
                Signal::TERM
            },
        );
    }
}

#[cfg(not(unix))]
fn end_group(leader: u32, _is_forced: bool) {
    let _ = std::process::Command::new("taskkill")
        .args(["/T", "/F", "/PID", &leader.to_string()])
        .output();
}

fn patrol() {
    loop {
        std::thread::sleep(TICK);
        for (&leader, group) in lock(&GROUPS).iter_mut() {
            let Some(overdue) = group.started.elapsed().checked_sub(group.timeout) else {
                continue;
            };
            if !group.has_timed_out || overdue > GRACE {
                end_group(leader, group.has_timed_out);
            }
            group.has_timed_out = true;
        }
    }
}

#[cfg(unix)]
pub fn kill_all() {
    lock(&GROUPS)
        .keys()
        .for_each(|&leader| end_group(leader, true));
}

/// Keeps a group under watch until dropped.
pub struct Watch(u32);

impl Watch {
    pub fn start(leader: u32, timeout: Duration) -> Self {
        static PATROL: Once = Once::new();
        PATROL.call_once(|| drop(std::thread::spawn(patrol)));
        lock(&GROUPS).insert(
            leader,
            Group {
                started: Instant::now(),
                timeout,
                has_timed_out: false,
            },
        );
        Watch(leader)
    }

    pub fn kill(&self) {
        end_group(self.0, true);
    }

    pub fn has_timed_out(&self) -> bool {
        lock(&GROUPS)
            .get(&self.0)
            .is_some_and(|group| group.has_timed_out)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // The leader may have obeyed TERM while its children did not.
        if lock(&GROUPS)
            .remove(&self.0)
            .is_some_and(|group| group.has_timed_out)
        {
            self.kill();
        }
    }
}
