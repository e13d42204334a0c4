//! Signals, timeouts and limits: no torn file, and no process or folder left behind.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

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

/// An llc that writes its process id to `../pid`, and goes on once `../go` exists.
fn hold(project: &Project) {
    project.fake_llc(&format!(
        "(cd '{}'; echo $$ > pid.new; mv pid.new pid; \
         while [ -e pid ] && [ ! -e go ]; do sleep .05; done); exec \"$REAL\" \"$@\"",
        project.path("..").display()
    ));
}

/// The letter that ps gives for the process in `../pid`.
fn state(project: &Project) -> Option<char> {
    let listed = project.shell("ps -o stat= -p $(cat ../pid)");
    listed.stdout.trim().chars().next()
}

fn has_ended(project: &Project) -> bool {
    matches!(state(project), None | Some('Z'))
}

/// Starts an update after some shell commands, and waits until llc runs.
fn start(project: &Project, set_up: &str, flags: &str) -> Child {
    let line = format!("ulimit -c 0; {set_up}\nexec update-llc-checks {flags} a.ll");
    // The tests themselves may have been started with signals ignored.
    let mut command = project.command("env");
    command.args(["--default-signal", "bash", "-c", &line]);
    let child = command.process_group(0).stdout(Stdio::null()).spawn();
    wait_until(|| project.path("../pid").exists());
    child.unwrap()
}

fn send(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

#[test]
fn a_fatal_signal_cleans_up_keeps_the_page_and_is_the_cause_of_death() {
    for signal in [
        Signal::INT,
        Signal::TERM,
        Signal::HUP,
        Signal::QUIT,
        Signal::USR1,
    ] {
        let project = Project::with(stale_test());
        project.write("page.html", "earlier");
        hang(&project);
        let mut child = start(&project, "", "--html page.html");
        assert!(!has_ended(&project));
        send(&child, signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        wait_until(|| has_ended(&project));
        assert_eq!(project.read("a.ll"), stale_test());
        assert_eq!(project.read("page.html"), "earlier");
        assert_eq!(project.names_in(""), ["a.ll", "lit.cfg", "page.html"]);
        assert_eq!(project.names_in("../tmp"), [""; 0]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn ignored_signals_stay_ignored() {
    let project = Project::with(stale_test());
    hold(&project);
    let mut child = start(&project, "trap '' HUP INT QUIT TSTP CHLD", "");
    for signal in [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TSTP] {
        send(&child, signal);
    }
    project.write("../go", "");
    assert!(child.wait().unwrap().success());
    assert_has(&project.read("a.ll"), "addiw");
}

#[test]
fn suspended_time_does_not_count_and_ctrl_z_reaches_the_children() {
    for signal in [Signal::TSTP, Signal::STOP] {
        let project = Project::with(stale_test());
        hang(&project);
        let mut child = start(&project, "", "--timeout 4");
        send(&child, signal);
        if signal == Signal::TSTP {
            wait_until(|| state(&project) == Some('T'));
        }
        std::thread::sleep(Duration::from_millis(4200));
        send(&child, Signal::CONT);
        std::thread::sleep(Duration::from_millis(300));
        wait_until(|| state(&project) != Some('T'));
        assert!(!has_ended(&project));
        send(&child, Signal::TERM);
        child.wait().unwrap();
    }
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_forked_llc_does_not_outlive_even_sigkill() {
    let project = Project::with(stale_test());
    let source = format!(
        "#include <stdio.h>\n#include <unistd.h>\nint main(int n, char **a) {{ \
         if (a[1][1] == '-' || chdir({:?})) return 0; FILE *f = fopen(\"new\", \"w\"); \
         fprintf(f, \"%d\", getpid()); fclose(f); rename(\"new\", \"pid\"); sleep(600); }}",
        project.path("..")
    );
    project.write("../llc.c", source);
    project.shell("cc ../llc.c -o ../bin/llc").exits(0);
    let mut child = start(&project, "", "");
    send(&child, Signal::KILL);
    child.wait().unwrap();
    wait_until(|| has_ended(&project));
}

#[test]
#[cfg(target_os = "linux")]
fn a_detached_process_that_holds_the_pipes_is_not_waited_for() {
    for (rest, flags, code) in [
        ("exec \"$REAL\" \"$@\"", "", 0),
        ("sleep 600", "--timeout 2", 2),
    ] {
        let project = Project::with(stale_test());
        let pid = project.path("../pid");
        project.fake_llc(&format!("setsid sleep 100 & echo $! >> {pid:?}; {rest}"));
        project
            .run(&format!("--no-verify {flags} a.ll"))
            .exits(code);
        assert!(!has_ended(&project));
        project.shell("kill $(cat ../pid)").exits(0);
    }
}

#[test]
fn a_filter_in_the_group_is_waited_for_and_a_straggler_is_ended() {
    let project = Project::with(stale_test());
    let pid = project.path("../pid");
    project.fake_llc(&format!(
        "sleep 600 >/dev/null 2>&1 & echo $! > {pid:?}\n\
         text=$(\"$REAL\" \"$@\"); (sleep .5; echo \"$text\") &"
    ));
    project.run("a.ll").exits(0);
    assert_has(&project.read("a.ll"), "addiw");
    wait_until(|| has_ended(&project));
}

#[test]
fn another_run_may_write_the_same_bytes_first() {
    let wanted = Project::with(stale_test()).update("");
    let project = Project::with(stale_test());
    hold(&project);
    let mut child = start(&project, "", "");
    project.write("a.ll", &wanted);
    project.write("../go", "");
    assert!(child.wait().unwrap().success());
    assert_eq!(project.read("a.ll"), wanted);
}

#[test]
fn many_jobs_work_under_a_low_limit_on_open_files() {
    for limit in ["-Sn 40", "-n 70"] {
        let project = Project::new();
        for number in 0..24 {
            project.write(&format!("{number}.ll"), stale_test());
        }
        project.fake_llc("[ $(ulimit -n) -lt 1024 ] && sleep .3 && printf 'inc:\\n\\tret\\n'");
        let line = format!("ulimit {limit}; update-llc-checks -j24 --no-verify --no-cache .");
        project.shell(&line).exits(0).prints("24 updated");
    }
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
