//! Watches over process groups: ends them when their time is up, and stops or ends them with us.

use std::collections::BTreeMap;
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::support::memo::lock;

/// How long a group has between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
/// A longer gap between two ticks means that we were suspended, and the rest of it does not count.
/// Nothing else tells us of SIGSTOP.
const LONGEST_TICK: Duration = Duration::from_millis(200);

struct Group {
    /// Its time so far, as of `last_tick`.
    spent: Duration,
    last_tick: Instant,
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
            spent: Duration::ZERO,
            last_tick: Instant::now(),
            timeout,
            has_timed_out: false,
        };
        lock(&GROUPS).insert(leader, group);
        Watch { leader }
    }

    /// Starts the clock again, for a process that does one job after another.
    pub fn allow(&self, timeout: Duration) {
        if let Some(group) = lock(&GROUPS).get_mut(&self.leader) {
            (group.spent, group.timeout) = (Duration::ZERO, timeout);
        }
    }

    /// Ends the group at once.
    pub fn kill(&self) {
        end_group(self.leader, Manner::Force);
    }

    /// Whether any process is left in the group. The leader counts until it is reaped.
    pub fn has_members(&self) -> bool {
        has_members(self.leader)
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
        // The leader may have left children behind. Windows finds them only through a live leader.
        if cfg!(unix) || group.is_some_and(|group| group.has_timed_out) {
            self.kill();
        }
    }
}

/// Ends every group, and gives them a moment to go, so that none still writes a file.
#[cfg(unix)]
pub fn kill_all() {
    let leaders: Vec<u32> = lock(&GROUPS).keys().copied().collect();
    for &leader in &leaders {
        end_group(leader, Manner::Force);
    }
    let started = Instant::now();
    while leaders.iter().any(|&leader| has_members(leader)) && started.elapsed() < TICK * 3 {
        std::thread::sleep(TICK / 50);
    }
}

/// Stops every group and its clock while `pause` runs.
#[cfg(unix)]
pub fn with_all_suspended(pause: impl FnOnce()) {
    let mut groups = lock(&GROUPS);
    for &leader in groups.keys() {
        signal_group(leader, Signal::STOP);
    }
    pause();
    for (&leader, group) in groups.iter_mut() {
        group.last_tick = Instant::now();
        signal_group(leader, Signal::CONT);
    }
}

/// Asks each overdue group to end, and forces it once the grace is over. It runs on one thread.
fn patrol() {
    loop {
        std::thread::sleep(TICK);
        for (&leader, group) in lock(&GROUPS).iter_mut() {
            group.spent += group.last_tick.elapsed().min(LONGEST_TICK);
            group.last_tick = Instant::now();
            let Some(overdue) = group.spent.checked_sub(group.timeout) else {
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
    let signal = match manner {
        Manner::Ask => Signal::TERM,
        Manner::Force => Signal::KILL,
    };
    signal_group(leader, signal);
}

#[cfg(unix)]
fn signal_group(leader: u32, signal: Signal) {
    if let Some(leader) = pid(leader) {
        // It may be gone already.
        let _ = kill_process_group(leader, signal);
    }
}

#[cfg(unix)]
fn has_members(leader: u32) -> bool {
    pid(leader).is_some_and(|leader| test_kill_process_group(leader).is_ok())
}

#[cfg(unix)]
fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok()?)
}

#[cfg(not(unix))]
fn has_members(_leader: u32) -> bool {
    false
}

#[cfg(not(unix))]
fn end_group(leader: u32, _manner: Manner) {
    let _ = std::process::Command::new("taskkill")
        .args(["/T", "/F", "/PID", &leader.to_string()])
        .output();
}
