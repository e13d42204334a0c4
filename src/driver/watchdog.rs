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

/// The running groups, by the process id of their leader.
static GROUPS: Mutex<BTreeMap<u32, Group>> = Mutex::new(BTreeMap::new());

/// Keeps a group under watch until dropped.
pub struct Watch {
    leader: u32,
}

impl Watch {
    /// Starts the group's clock.
    pub fn start(leader: u32, timeout: Duration) -> Self {
        static PATROL: Once = Once::new();
        PATROL.call_once(|| {
            std::thread::spawn(patrol);
        });
        let group = Group {
            started: Instant::now(),
            timeout,
            has_timed_out: false,
        };
        lock(&GROUPS).insert(leader, group);
        Watch { leader }
    }

    /// Ends the group at once.
    pub fn kill(&self) {
        end_group(self.leader, Manner::Force);
    }

    pub fn has_timed_out(&self) -> bool {
        let groups = lock(&GROUPS);
        groups
            .get(&self.leader)
            .is_some_and(|group| group.has_timed_out)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let group = lock(&GROUPS).remove(&self.leader);
        // The leader may have obeyed TERM while its children did not.
        if group.is_some_and(|group| group.has_timed_out) {
            self.kill();
        }
    }
}

/// Ends every group at once.
#[cfg(unix)]
pub fn kill_all() {
    for &leader in lock(&GROUPS).keys() {
        end_group(leader, Manner::Force);
    }
}

/// Asks each overdue group to end, and forces it once the grace is over. It runs on one thread.
fn patrol() {
    loop {
        std::thread::sleep(TICK);
        for (&leader, group) in lock(&GROUPS).iter_mut() {
            let Some(overdue) = group.started.elapsed().checked_sub(group.timeout) else {
                continue;
            };
            if !group.has_timed_out {
                group.has_timed_out = true;
                end_group(leader, Manner::Ask);
            } else if overdue > GRACE {
                end_group(leader, Manner::Force);
            }
        }
    }
}

/// How a group is ended.
enum Manner {
    Ask,
    Force,
}

#[cfg(unix)]
fn end_group(leader: u32, manner: Manner) {
    use rustix::process::{Pid, Signal, kill_process_group};
    let signal = match manner {
        Manner::Ask => Signal::TERM,
        Manner::Force => Signal::KILL,
    };
    if let Some(leader) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        // It may be gone already.
        let _ = kill_process_group(leader, signal);
    }
}

#[cfg(not(unix))]
fn end_group(leader: u32, _manner: Manner) {
    let _ = std::process::Command::new("taskkill")
        .args(["/T", "/F", "/PID", &leader.to_string()])
        .output();
}
