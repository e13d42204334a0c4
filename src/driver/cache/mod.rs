//! Remembers what llc and opt printed. Whatever cannot be known to repeat is not cached.
//!
//! A command's key covers the program and its libraries (`identity`), the variables that LLVM
//! reads, the arguments and the files that they name (`arguments`), and standard input (`input`).
//! `store` keeps the entries on disk.

mod arguments;
pub mod identity;
mod input;
mod key;
mod store;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;

use super::process::{Ending, Finished, Invocation, Route};
use crate::support::memo::Memo;
use arguments::Arguments;
use identity::{Identity, Stamp};
pub use input::Input;
use key::Key;
use store::Store;

/// Variables that LLVM's tools read.
const VARIABLE_PREFIXES: [&str; 5] = ["LLVM_", "LLC_", "OPT_", "AMD_", "SOURCE_DATE_EPOCH"];
/// Variables that bring in code or arguments which we cannot see.
const OPAQUE_VARIABLES: [&str; 4] = ["LD_PRELOAD", "LD_AUDIT", "LLC_OPTIONS", "OPT_OPTIONS"];

pub struct Cache {
    store: Store,
    identities: Memo<PathBuf, Option<Arc<Identity>>>,
    /// The digest of the variables that matter, or `None` if one of them is opaque.
    environment: Option<blake3::Hash>,
    /// The digest of this very program.
    own_digest: OnceLock<Option<blake3::Hash>>,
}

impl Cache {
    /// Our folder in the user's cache. `XDG_CACHE_HOME` counts on every system.
    pub fn default_folder() -> Option<PathBuf> {
        let base = match std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
            Some(folder) if folder.is_absolute() => folder,
            _ => choose_native_strategy().ok()?.cache_dir(),
        };
        Some(base.join("update-llc-checks"))
    }

    pub fn new(folder: &Path) -> Self {
        Cache {
            store: Store::new(folder),
            identities: Memo::default(),
            environment: environment_digest(),
            own_digest: OnceLock::new(),
        }
    }

    /// Removes every entry.
    pub fn clear(folder: &Path) -> io::Result<()> {
        Store::new(folder).clear()
    }

    /// The place for what this very build computes from `fields`.
    pub fn record<'f>(&self, fields: impl Iterator<Item = &'f [u8]>) -> Option<Record<'_>> {
        let own_digest = (*self.own_digest.get_or_init(identity::of_this_program))?;
        let mut key = Key::default();
        key.add("record");
        key.add(own_digest.as_bytes());
        for field in fields {
            // BLAKE3 is fastest on a long field that starts its input.
            key.add(blake3::hash(field).as_bytes());
        }
        Some(Record {
            store: &self.store,
            key: key.finish(),
        })
    }

    /// The place for a command's result, or `None` if the command cannot be cached.
    pub fn slot<'a>(&'a self, invocation: &Invocation<'a>) -> Option<Slot<'a>> {
        if !invocation.env.is_inherited() {
            return None;
        }
        let environment = self.environment?;
        let identity = self.identity(invocation.program)?;
        let arguments = Arguments::of(invocation)?;
        let stdin = invocation.stdin.digest(arguments.is_mir)?;

        let mut key = Key::default();
        key.add(&identity.digest);
        key.add(invocation.program.file_name()?.as_encoded_bytes());
        key.add(environment.as_bytes());
        key.add([u8::from(invocation.merges_stderr)]);
        arguments.add_to(&mut key);
        key.add(stdin.as_bytes());
        Some(Slot {
            store: &self.store,
            key: key.finish(),
            input: invocation
                .input_file
                .map_or(invocation.stdin, |(_, input)| input),
            input_path: invocation.input_file.map(|(path, _)| path),
            identity,
            named_files: arguments.named_files,
        })
    }

    /// A program's identity, which is looked up once in a batch.
    fn identity(&self, program: &Path) -> Option<Arc<Identity>> {
        let look_up = || Identity::of(program, &self.store).map(Arc::new);
        self.identities.get(program, look_up)
    }
}

/// A digest of the variables that LLVM's tools read, or `None` if an opaque one is set.
fn environment_digest() -> Option<blake3::Hash> {
    let sorted: BTreeMap<_, _> = std::env::vars_os().collect();
    let mut key = Key::default();
    for (name, value) in sorted.iter().filter(|(_, value)| !value.is_empty()) {
        let name = &*name.to_string_lossy();
        if OPAQUE_VARIABLES.contains(&name) {
            return None;
        }
        let is_read = VARIABLE_PREFIXES
            .iter()
            .any(|start| name.starts_with(start));
        if is_read {
            key.add(name);
            key.add(value.as_encoded_bytes());
        }
    }
    Some(key.finish())
}

/// Where a result of our own is, or would be, kept.
pub struct Record<'a> {
    store: &'a Store,
    key: blake3::Hash,
}

impl Record<'_> {
    pub fn load(&self) -> Option<Vec<u8>> {
        let [value] = self.store.read(&self.key)?;
        Some(value)
    }

    pub fn store(&self, value: &[u8]) {
        self.store.write(&self.key, [value]);
    }
}

/// Where one command's result is, or would be, kept.
///
/// An entry has three fields: stdout, stderr, and the input's exact digest. The last is empty if
/// the entry serves every input with this key, whatever its comments.
pub struct Slot<'a> {
    store: &'a Store,
    key: blake3::Hash,
    /// The code that the command compiles, and its file unless it is standard input.
    input: &'a Input<'a>,
    input_path: Option<&'a Path>,
    identity: Arc<Identity>,
    named_files: Vec<Stamp>,
}

impl Slot<'_> {
    /// The remembered result, if there is one for this input.
    pub fn load(&self) -> Option<Finished> {
        let [stdout, stderr, exact_input] = self.store.read(&self.key)?;
        if !exact_input.is_empty() && exact_input != self.input.exact_digest()?.as_bytes() {
            return None;
        }
        Some(Finished {
            exit: Ending::Code(0),
            stdout,
            stderr,
            route: Route::Cached,
        })
    }

    /// Remembers a result, if the command succeeded and the key still describes it.
    pub fn store(&self, finished: &Finished) {
        if !finished.is_success() || !self.files_are_unchanged() {
            return;
        }
        let Finished { stdout, stderr, .. } = finished;
        let path = self.input_path.unwrap_or(Path::new(""));
        let mut exact_input = Vec::new();
        if (cites_input_lines(stdout, path) || cites_input_lines(stderr, path))
            && let Some(digest) = self.input.exact_digest()
        {
            exact_input.extend(digest.as_bytes());
        }
        self.store.write(&self.key, [stdout, stderr, &exact_input]);
    }

    /// Whether the program and the named files are as they were when the key was made.
    fn files_are_unchanged(&self) -> bool {
        let mut stamps = self.identity.stamps.iter().chain(&self.named_files);
        // The input file may have been edited between our reading it and the making of the key.
        let holds_input = |path| std::fs::read(path).is_ok_and(|bytes| bytes == self.input.bytes());
        stamps.all(Stamp::is_current) && self.input_path.is_none_or(holds_input)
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
