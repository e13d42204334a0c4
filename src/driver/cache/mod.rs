//! Remembers what llc and opt printed, and what FileCheck passed.
//! Whatever cannot be known to repeat is not cached.
//!
//! A command's key covers the program and its libraries (`identity`), the variables that LLVM
//! reads, the arguments and the files that they name (`arguments`), and standard input (`input`).
//! `slot` puts it together, `home` keeps the test's folder out of it, and `store` keeps the
//! entries on disk.

mod arguments;
mod home;
mod identity;
mod input;
mod key;
pub(super) mod loader;
mod slot;
mod stamp;
mod store;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;

use super::process::{Environment, Invocation};
use crate::plan::flow::is_file_check_name;
use crate::support::memo::Memo;

use identity::Identity;
pub use input::Input;
use key::Key;
use slot::Slot;
pub use slot::cites_input_lines;
use store::Store;

/// Variables that LLVM's tools read.
const VARIABLE_PREFIXES: [&str; 6] = [
    "FILECHECK_",
    "LLVM_",
    "LLC_",
    "OPT_",
    "AMD_",
    "SOURCE_DATE_EPOCH",
];
/// Variables that bring in code or arguments which we cannot see.
const OPAQUE_VARIABLES: [&str; 4] = ["LD_PRELOAD", "LD_AUDIT", "LLC_OPTIONS", "OPT_OPTIONS"];

pub struct Cache {
    store: Store,
    identities: Memo<PathBuf, Option<Arc<Identity>>>,
    /// The digest of the variables that matter, or `None` if one of them is opaque.
    environments: Memo<Environment, Option<blake3::Hash>>,
    /// The digest of this very program.
    own_digest: OnceLock<Option<Vec<u8>>>,
    /// How many tests this run has, as far as is known.
    tests: AtomicUsize,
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
            environments: Memo::default(),
            own_digest: OnceLock::new(),
            tests: AtomicUsize::new(1),
        }
    }

    pub fn expect_tests(&self, count: usize) {
        self.tests.store(count, Relaxed);
    }

    /// Removes every entry.
    pub fn clear(folder: &Path) -> io::Result<()> {
        store::clear(folder)
    }

    /// The place for what this very build computes from `fields`.
    pub fn record<'f>(&self, fields: impl Iterator<Item = &'f [u8]>) -> Option<Record<'_>> {
        let own_digest = self
            .own_digest
            .get_or_init(|| identity::of_this_program(&self.store));
        let mut key = Key::default();
        key.add("record");
        key.add(own_digest.as_ref()?);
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
        // To FileCheck a test's comments are not to be passed over.
        if is_file_check_name(invocation.program.to_str()?) {
            return None;
        }
        let mut key = Key::default();
        key.add(self.environment(&invocation.env)?.as_bytes());
        // This comes first even for a command that is not cached, since a fork server that the
        // command starts must not be older than the stamps.
        let identity = self.identity(invocation.program)?;
        Slot::new(
            &self.store,
            key,
            invocation,
            identity,
            self.tests.load(Relaxed),
        )
    }

    /// The place for the fact that this FileCheck command passes. `checks` stands for its file.
    pub fn pass_of_file_check(&self, invocation: &Invocation, checks: &str) -> Option<Record<'_>> {
        let identity = self.identity(invocation.program)?;
        let digests = [
            identity.digest(&self.store, self.tests.load(Relaxed))?,
            self.environment(&invocation.env)?,
            invocation.stdin.hash(),
        ];
        let args = invocation.args.iter().map(|arg| arg.as_encoded_bytes());
        let fields = digests.iter().map(|digest| &digest.as_bytes()[..]);
        let record = self.record(fields.chain([checks.as_bytes()]).chain(args));
        record.filter(|_| identity.is_current())
    }

    fn environment(&self, env: &Environment) -> Option<blake3::Hash> {
        self.environments.get(env, || environment_digest(env))
    }

    /// A program's identity, which is looked up once in a batch.
    fn identity(&self, program: &Path) -> Option<Arc<Identity>> {
        let look_up = || Identity::of(program, &self.store).map(Arc::new);
        self.identities.get(program, look_up)
    }
}

/// A digest of the variables that LLVM's tools read, and of those that the suite or the test has
/// set for a reason of its own. `None` if one brings in code that we cannot see.
fn environment_digest(env: &Environment) -> Option<blake3::Hash> {
    let values = env.values();
    // A program's libraries are looked up with our own value.
    let library_path = OsStr::new("LD_LIBRARY_PATH");
    if values.get(library_path) != std::env::var_os(library_path).as_ref() {
        return None;
    }
    let mut key = Key::default();
    for (name, value) in values.iter().filter(|(_, value)| !value.is_empty()) {
        let is_own = std::env::var_os(name).as_ref() != Some(value) && name != "PATH";
        let name = &*name.to_string_lossy();
        if OPAQUE_VARIABLES.contains(&name) {
            return None;
        }
        let is_read = VARIABLE_PREFIXES
            .iter()
            .any(|start| name.starts_with(start));
        if is_read || is_own {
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
