//! One long-lived lit, which loads `serve.py` as a config and then answers requests.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::driver::cleanup::{self, Scratch};
use crate::driver::failure;
use crate::driver::process::Ending;
use crate::driver::watchdog::Watch;

const SCRIPTS: [(&str, &str); 3] = [
    ("lit.site.cfg.py", include_str!("serve.py")),
    ("llc_checks_ask.py", include_str!("ask.py")),
    ("llc_checks_run.py", include_str!("run.py")),
];
/// `serve.py` has the same.
const REPLY_MARK: &[u8] = b"update-llc-checks: ";

pub struct LitServer {
    program: PathBuf,
    process: Child,
    watch: Watch,
    replies: BufReader<ChildStdout>,
    /// Its standard error, read up to the last request.
    log: File,
    _scripts: Scratch,
}

impl LitServer {
    pub fn start(lit: &Path) -> Result<Self, String> {
        let scripts = Scratch::new().map_err(|error| error.message)?;
        for (name, text) in SCRIPTS {
            let written = scripts.write(name, text.as_bytes());
            written.map_err(|error| error.message)?;
        }
        let started = cleanup::uninterrupted(|| Self::spawn(lit, scripts));
        started.map_err(|error| format!("cannot start {}: {error}", lit.display()))
    }

    fn spawn(lit: &Path, scripts: Scratch) -> io::Result<Self> {
        let log = scripts.path().join("log");
        let mut command = Command::new(lit);
        command
            .arg(scripts.path())
            .current_dir(scripts.path())
            // Python would leave a `__pycache__` beside each module that a config imports.
            .env("PYTHONDONTWRITEBYTECODE", "1")
            // lit passes it on, but how one user debugs must not change anyone's checks.
            .env_remove("FILECHECK_OPTS")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&log)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let log = File::open(log)?;
        let mut process = command.spawn()?;
        Ok(LitServer {
            program: lit.to_owned(),
            watch: Watch::start(process.id(), Duration::MAX),
            replies: BufReader::new(process.stdout.take().expect("it is piped")),
            process,
            log,
            _scripts: scripts,
        })
    }

    /// The reply, or why there is none.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &serde_json::Value,
        timeout: Duration,
    ) -> Result<T, String> {
        self.watch.allow(timeout);
        let reply = self.exchange(request);
        let lit = self.program.display().to_string();
        if self.watch.has_timed_out() {
            return Err(format!(
                "{lit} {}",
                failure::describe(Ending::TimedOut, timeout)
            ));
        }
        self.watch.allow(Duration::MAX);
        match reply.and_then(|reply| serde_json::from_slice(&reply).ok()) {
            Some(reply) => Ok(reply),
            None => Err(format!("{lit} did not answer: {}", self.complaint())),
        }
    }

    fn exchange(&mut self, request: &serde_json::Value) -> Option<Vec<u8>> {
        let requests = self.process.stdin.as_mut()?;
        requests.write_all(format!("{request}\n").as_bytes()).ok()?;
        let mut lines = (&mut self.replies).split(b'\n').map_while(Result::ok);
        lines.find_map(|line| line.strip_prefix(REPLY_MARK).map(<[u8]>::to_vec))
    }

    /// The last new line of its standard error, where Python puts the cause of a failure.
    pub fn complaint(&mut self) -> String {
        let mut printed = Vec::new();
        let _ = self.log.read_to_end(&mut printed);
        failure::tail(&printed).pop().unwrap_or_default()
    }
}

impl Drop for LitServer {
    fn drop(&mut self) {
        self.watch.kill();
        let _ = self.process.wait();
    }
}
