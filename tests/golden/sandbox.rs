//! A scratch folder in which the real binary meets the stand-ins of `bin/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use regex::regex;

use crate::case::{self, Case, Recording};

const BINARY: &str = env!("CARGO_BIN_EXE_update-llc-checks");
const STAND_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/bin");
const GIT_CONFIG: &str = "[user]\nname = test\nemail = test@example.invalid\n";

/// The folder of the real FileCheck.
static LLVM: LazyLock<PathBuf> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/llvm-tools");
    let output = Command::new(script).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
});

pub struct Sandbox {
    root: PathBuf,
    _remover: tempfile::TempDir,
}

impl Sandbox {
    /// Lays out the case's files in `work/`, and its recordings in `llc/`.
    pub fn new(case: &Case) -> Sandbox {
        let folder = tempfile::tempdir().unwrap();
        let sandbox = Sandbox {
            root: folder.path().canonicalize().unwrap(),
            _remover: folder,
        };
        fs::create_dir(sandbox.root.join("work")).unwrap();
        sandbox.write(".gitconfig", GIT_CONFIG);
        for (name, content) in &case.files {
            sandbox.write(&format!("work/{name}"), content);
        }
        for (index, (args, recording)) in case.recordings.iter().enumerate() {
            sandbox.add_recording(&index.to_string(), args, recording);
        }
        sandbox
    }

    /// Has the stand-in llc answer `--version` with this text.
    pub fn add_version(&self, report: String) {
        let recording = Recording {
            stdout: report,
            ..Recording::default()
        };
        self.add_recording(".version", "--version", &recording);
    }

    fn add_recording(&self, id: &str, args: &str, recording: &Recording) {
        let write = |name: &str, text: &str| self.write(&format!("llc/call{id}/{name}"), text);
        write("args", &format!("{args}\n"));
        write("stdout", &recording.stdout);
        write("stderr", &recording.stderr);
        write("exit", &format!("{}\n", recording.exit_code));
    }

    fn write(&self, name: &str, spelled: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, case::unspell(spelled)).unwrap();
    }

    /// Runs the case's set-up, and then the binary. `real_llc` answers what has no recording.
    pub fn run(&self, case: &Case, real_llc: Option<&Path>) -> Output {
        if let Some(commands) = case.optional_setting("before") {
            let output = self.shell(commands, real_llc);
            assert!(output.status.success(), "`{commands}` failed: {output:?}");
        }
        self.shell(&format!("exec \"$0\" {}", case.setting("args")), real_llc)
    }

    /// In `commands`, `$0` is the binary.
    fn shell(&self, commands: &str, real_llc: Option<&Path>) -> Output {
        let output = Command::new("/bin/sh")
            .args(["-ec", commands, BINARY])
            .current_dir(self.root.join("work"))
            .env_clear()
            .env("PATH", format!("{STAND_INS}:/usr/bin:/bin"))
            .env("HOME", &self.root)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("REAL_FILECHECK", LLVM.join("FileCheck"))
            .env("RECORDINGS", self.root.join("llc"))
            .env("REAL_LLC", real_llc.unwrap_or(Path::new("")))
            .output()
            .unwrap();
        if let Ok(commands) = fs::read_to_string(self.root.join("missing")) {
            panic!("no recording (see testdata/golden/README.md) of:\n{commands}");
        }
        output
    }

    /// The commands that the real llc answered. Its messages call it `llc`, without the folder.
    pub fn new_recordings(&self) -> BTreeMap<String, Recording> {
        let mut recordings = BTreeMap::new();
        for entry in self.root.join("llc").read_dir().unwrap() {
            let entry = entry.unwrap();
            if entry.file_name().to_string_lossy().starts_with("call") {
                continue;
            }
            let read = |name| {
                let text = self.normalise(&fs::read(entry.path().join(name)).unwrap());
                regex!(r"/[^ \n]*/llc\b")
                    .replace_all(&text, "llc")
                    .into_owned()
            };
            let recording = Recording {
                stdout: read("stdout"),
                stderr: read("stderr"),
                exit_code: read("exit").trim().parse().unwrap(),
            };
            recordings.insert(read("args").trim_end().to_owned(), recording);
        }
        recordings
    }

    /// The bytes of a file in `work/`.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.root.join("work").join(name)).unwrap()
    }

    /// Spells a program's output without the paths and times that differ from run to run.
    pub fn normalise(&self, output: &[u8]) -> String {
        let text = case::spell(output)
            .replace(self.root.to_str().unwrap(), "[ROOT]")
            .replace(STAND_INS, "[BIN]");
        let text = regex!(r#"\btime="[0-9.]+""#).replace_all(&text, r#"time="[TIME]""#);
        regex!(r"\b[0-9]+\.[0-9]+ ?s\b")
            .replace_all(&text, "[TIME]")
            .into_owned()
    }
}
