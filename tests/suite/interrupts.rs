//! Signals leave each file wholly old or wholly new.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::*;

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// An llc whose own child hangs, after writing its process id to `../pid`.
fn hang(project: &Project) {
    project.fake_llc(&format!(
        "sleep 600 & echo $! > '{0}.new'; mv '{0}.new' '{0}'; wait",
        project.path("../pid").display()
    ));
}

fn has_ended(project: &Project) -> bool {
    matches!(
        project
            .shell("ps -o stat= -p $(cat ../pid)")
            .stdout
            .trim()
            .chars()
            .next(),
        None | Some('Z')
    )
}

#[test]
fn ctrl_c_ends_the_children_and_leaves_no_temporary_file() {
    let project = Project::with(stale_test());
    hang(&project);
    let mut child = project.command(BINARY).arg("a.ll").spawn().unwrap();
    wait_until(|| project.path("../pid").exists());
    assert!(!has_ended(&project));
    project.shell(&format!("kill -INT {}", child.id())).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    wait_until(|| has_ended(&project));
    assert_eq!(project.read("a.ll"), stale_test());
    assert_eq!(project.names_in("../tmp"), [""; 0]);
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let project = Project::with(stale_test());
    hang(&project);
    project.refuses("--timeout 2").says("timed out");
    wait_until(|| has_ended(&project));
}

#[test]
fn fifty_kills_at_random_moments_tear_no_file() {
    let old = stale_test()
        + &(0..40)
            .map(|number| adder(&format!("f{number}"), number))
            .collect::<String>();
    let project = Project::with(&old);
    let new = project.update("");
    let names: Vec<String> = (0..8).map(|number| format!("{number}.ll")).collect();
    let start = || {
        names.iter().for_each(|name| project.write(name, &old));
        project
            .command(BINARY)
            .args(&names)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let started = Instant::now();
    assert!(start().wait().unwrap().success());
    let whole_run = started.elapsed();
    for round in 0..50 {
        let mut child = start();
        // Multiples of the golden ratio spread evenly, in no order.
        std::thread::sleep(whole_run.mul_f64((f64::from(round) * 0.618_034).fract()));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(
            names
                .iter()
                .all(|name| [&old, &new].contains(&&project.read(name))),
            "round {round}"
        );
    }
}
