//! The key of one command, and the entry that belongs to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;

use super::arguments::Arguments;
use super::home::Home;
use super::identity::Identity;
use super::input::Input;
use super::key::Key;
use super::stamp::Stamp;
use super::store::Store;
use crate::driver::process::{Ending, Finished, Invocation, Route};

/// Where one command's result is, or would be, kept.
///
/// An entry has three fields: stdout, stderr, and the input's exact digest. The last is empty if
/// the entry serves every input with this key, whatever its comments.
pub struct Slot<'a> {
    store: &'a Store,
    /// For a result that is the same wherever the test and the program are.
    travelling_key: blake3::Hash,
    /// For any other result.
    local_key: blake3::Hash,
    /// `None` if the command never learns the test's folder.
    home: Option<Home<'a>>,
    program: &'a Path,
    /// The code that the command compiles, and its file unless it is standard input.
    input: &'a Input<'a>,
    input_path: Option<&'a Path>,
    identity: Arc<Identity>,
    named_files: Vec<Stamp>,
    /// The command's folder, with what it held. An entry could not repeat a change to it.
    folder: Option<(&'a Path, Vec<FolderEntry>)>,
}

type FolderEntry = (PathBuf, u64, Option<SystemTime>);

fn files_in(folder: &Path) -> Vec<FolderEntry> {
    let state = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((entry.into_path(), metadata.len(), metadata.modified().ok()))
    };
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name();
    entries.into_iter().flatten().filter_map(state).collect()
}

impl<'a> Slot<'a> {
    /// `key` covers the environment so far. `None` if the command cannot be cached.
    pub(super) fn new(
        store: &'a Store,
        mut key: Key,
        invocation: &Invocation<'a>,
        identity: Arc<Identity>,
        tests: usize,
    ) -> Option<Self> {
        let home = invocation.test_folder.and_then(Home::of);
        let arguments = Arguments::of(invocation, home)?;
        let hidden_stdin = home.and_then(|home| home.hidden_in_module(invocation.stdin.bytes()));
        let stdin = match &hidden_stdin {
            Some(bytes) => Input::new(bytes).digest(arguments.is_mir)?,
            None => invocation.stdin.digest(arguments.is_mir)?,
        };
        let home = home.filter(|_| arguments.names_home || hidden_stdin.is_some());

        key.add(identity.digest(store, tests)?.as_bytes());
        key.add(invocation.program.file_name()?.as_encoded_bytes());
        key.add([invocation.merges_stderr, home.is_some()].map(u8::from));
        if invocation.folder.is_some() {
            key.add("leaves its folder as it is");
        }
        arguments.add_to(&mut key);
        key.add(stdin.as_bytes());
        let travelling_key = key.finish();
        key.add(invocation.program.as_os_str().as_encoded_bytes());
        key.add(home.map_or("", Home::path));
        Some(Slot {
            store,
            travelling_key,
            local_key: key.finish(),
            home,
            program: invocation.program,
            input: invocation
                .input_file
                .map_or(invocation.stdin, |(_, input)| input),
            input_path: invocation.input_file.map(|(path, _)| path),
            identity,
            named_files: arguments.named_files,
            folder: invocation.folder.map(|folder| (folder, files_in(folder))),
        })
    }

    /// The remembered result, if there is one for this input.
    pub fn load(&self) -> Option<Finished> {
        let streams = match (self.streams_under(&self.travelling_key), self.home) {
            (Some(streams), Some(home)) => streams.map(|stream| home.restored_in_output(stream)),
            (Some(streams), None) => streams,
            (None, _) => self.streams_under(&self.local_key)?,
        };
        let [stdout, stderr] = streams;
        Some(Finished {
            exit: Ending::Code(0),
            stdout,
            stderr,
            route: Route::Cached,
        })
    }

    fn streams_under(&self, key: &blake3::Hash) -> Option<[Vec<u8>; 2]> {
        let [stdout, stderr, exact_input] = self.store.read(key)?;
        let fits = exact_input.is_empty() || exact_input == self.input.exact_digest()?.as_bytes();
        fits.then_some([stdout, stderr])
    }

    /// Remembers a result, if the command succeeded and the key still describes it.
    pub fn store(&self, finished: &Finished) {
        if !self.files_are_unchanged() || !finished.is_success() {
            return;
        }
        let Finished { stdout, stderr, .. } = finished;
        let path = self.input_path.unwrap_or(Path::new(""));
        let mut exact = Vec::new();
        if cites_input_lines(stdout, path) || cites_input_lines(stderr, path) {
            let Some(digest) = self.input.exact_digest() else {
                return;
            };
            exact.extend(digest.as_bytes());
        }
        // LLVM's tools start their messages with their own path.
        let program = self.program.as_os_str().as_encoded_bytes();
        let names_program = stdout.contains_str(program) || stderr.contains_str(program);
        if names_program {
            self.store.write(&self.local_key, [stdout, stderr, &exact]);
        } else if let Some(home) = self.home {
            match [stdout, stderr].map(|stream| home.hidden_in_output(stream)) {
                [Some(stdout), Some(stderr)] => {
                    self.store
                        .write(&self.travelling_key, [&stdout, &stderr, &exact]);
                }
                _ => self.store.write(&self.local_key, [stdout, stderr, &exact]),
            }
        } else {
            self.store
                .write(&self.travelling_key, [stdout, stderr, &exact]);
        }
    }

    /// Whether the program and the named files are as they were when the key was made.
    fn files_are_unchanged(&self) -> bool {
        // The input file may have been edited between our reading it and the making of the key.
        let holds_input = |path| std::fs::read(path).is_ok_and(|bytes| bytes == self.input.bytes());
        let is_as_before = |(folder, files): &(&Path, Vec<FolderEntry>)| files_in(folder) == *files;
        self.identity.is_current()
            && self.folder.as_ref().is_none_or(is_as_before)
            && self.named_files.iter().all(Stamp::is_current)
            && self.input_path.is_none_or(holds_input)
    }
}

/// Whether the output points at a line of standard input or of this file, which comments move.
pub fn cites_input_lines(output: &[u8], file: &Path) -> bool {
    let cites = |name: &[u8]| {
        output
            .find_iter(name)
            .any(|at| match output[at + name.len()..] {
                [b':', next, ..] => next.is_ascii_digit(),
                _ => false,
            })
    };
    let path = file.as_os_str().as_encoded_bytes();
    cites(b"<stdin>") || (!path.is_empty() && cites(path))
}
