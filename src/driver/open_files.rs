//! Fits the limit on open files and the number of jobs to each other.

/// Raises the limit on open files for this many jobs, and returns how many it has room for.
///
/// Children inherit the limit, and some programs slow down or fail under a huge one. So it is
/// raised no further than is needed.
#[cfg(unix)]
pub fn make_room_for(jobs: usize) -> usize {
    use rustix::process::{Resource, getrlimit, setrlimit};

    /// Three pipes, a socket for each tool's fork server, and what starting a program takes.
    const PER_JOB: u64 = 16;
    /// For reports, git and signals.
    const SPARE: u64 = 16;

    let already_open = std::fs::read_dir("/dev/fd").map_or(0, Iterator::count);
    let reserved = SPARE + already_open as u64;
    let needed = PER_JOB.saturating_mul(jobs as u64).saturating_add(reserved);

    let mut limit = getrlimit(Resource::Nofile);
    let mut allowed = limit.current.unwrap_or(u64::MAX);
    if allowed < needed {
        let raised = needed.min(limit.maximum.unwrap_or(u64::MAX));
        limit.current = Some(raised);
        if setrlimit(Resource::Nofile, limit).is_ok() {
            allowed = raised;
        }
    }
    let room = allowed.saturating_sub(reserved) / PER_JOB;
    room.min(jobs as u64).max(1) as usize
}

/// Windows has no such limit on handles.
#[cfg(not(unix))]
pub fn make_room_for(jobs: usize) -> usize {
    jobs
}
