//! Remembers what llc and opt printed. Whatever cannot be known to repeat is not cached.

pub mod identity;
mod input;
mod store;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use etcetera::BaseStrategy;

use super::process::{Ending, Finished, Invocation, Route};
use crate::support::limits;
use crate::support::memo::Memo;
use identity::{Identity, Stamp};
pub use input::Input;
use store::Store;

/// Variables that LLVM's tools read.
const VARIABLE_PREFIXES: [&str; 5] = ["LLVM_", "LLC_", "OPT_", "AMD_", "SOURCE_DATE_EPOCH"];

pub struct Cache {
    store: Store,
    identities: Memo<PathBuf, Option<Arc<Identity>>>,
    /// The digest of the variables that matter, or `None` if they bring in what we cannot see.
    environment: Option<blake3::Hash>,
    own_digest: OnceLock<Option<blake3::Hash>>,
}

/// A hasher in which no two sequences of fields collide.
#[derive(Default)]
struct Key(blake3::Hasher);

impl Key {
    fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        self.0
            .update(&(field.as_ref().len() as u64).to_le_bytes())
            .update(field.as_ref());
        self
    }
}

fn environment_digest() -> Option<blake3::Hash> {
    let variables: std::collections::BTreeMap<_, _> = std::env::vars_os().collect();
    let mut key = Key::default();
    for (name, value) in variables.iter().filter(|(_, value)| !value.is_empty()) {
        let name = name.to_string_lossy();
        if ["LD_PRELOAD", "LD_AUDIT", "LLC_OPTIONS", "OPT_OPTIONS"].contains(&&*name) {
            return None;
        }
        if VARIABLE_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
        {
            key.add(&*name).add(value.as_encoded_bytes());
        }
    }
    Some(key.0.finalize())
}

/// Whether an argument makes the result depend on the machine or on unseen code, or writes a file.
fn is_opaque(arg: &str, previous: &str) -> bool {
    let option = if arg.starts_with('-') { arg } else { previous };
    let name = option
        .trim_start_matches('-')
        .split('=')
        .next()
        .unwrap_or_default();
    let value = if arg.starts_with('-') {
        arg.split_once('=').map(|(_, value)| value)
    } else {
        Some(arg)
    };
    let is_value = arg.starts_with('-') || !previous.contains('=');
    let writes = name == "o" || name.ends_with("-output") || name.ends_with("-output-file");
    arg.starts_with('@')
        || value == Some("native")
        || name.starts_with("load")
        || (writes && is_value && value.is_some_and(|path| path != "/dev/null"))
}

/// Where one command's result is, or would be, kept.
pub struct Slot<'a> {
    store: &'a Store,
    key: blake3::Hash,
    stdin: &'a Input<'a>,
    identity: Arc<Identity>,
    named_files: Vec<Stamp>,
}

/// Where a result of our own is, or would be, kept.
pub struct Record<'a> {
    store: &'a Store,
    key: blake3::Hash,
}

impl Record<'_> {
    pub fn load(&self) -> Option<Vec<u8>> {
        self.store.read(&self.key).map(|[value]| value)
    }

    pub fn store(&self, value: &[u8]) {
        self.store.write(&self.key, [value]);
    }
}

impl Cache {
    pub fn default_folder() -> Option<PathBuf> {
        let base = std::env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
        let base = base.or_else(|| {
            Some(
                etcetera::base_strategy::choose_native_strategy()
                    .ok()?
                    .cache_dir(),
            )
        })?;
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

    pub fn clear(folder: &Path) -> io::Result<()> {
        Store::new(folder).clear()
    }

    /// The place for what this very build computes from `fields`.
    pub fn record<'f>(&self, fields: impl Iterator<Item = &'f [u8]>) -> Option<Record<'_>> {
        let mut key = Key::default();
        key.add("record").add(
            self.own_digest
                .get_or_init(identity::of_this_program)
                .as_ref()?
                .as_bytes(),
        );
        // BLAKE3 is fastest on a long field that starts its input.
        fields.for_each(|field| _ = key.add(blake3::hash(field).as_bytes()));
        Some(Record {
            store: &self.store,
            key: key.0.finalize(),
        })
    }

    /// `None` if the command cannot be cached.
    pub fn slot<'a>(&'a self, invocation: &Invocation<'a>) -> Option<Slot<'a>> {
        let program = invocation.program;
        let environment = self.environment.filter(|_| invocation.env.is_inherited())?;
        let identity = self
            .identities
            .get(program, || Identity::of(program, &self.store).map(Arc::new))?;
        let mut key = Key::default();
        key.add(&identity.digest)
            .add(program.file_name()?.as_encoded_bytes())
            .add(environment.as_bytes());
        key.add([u8::from(invocation.merges_stderr)]);

        let (mut named_files, mut previous, mut is_mir) = (Vec::new(), "", false);
        let scratch = invocation.folder.and_then(Path::to_str);
        for arg in &invocation.args {
            let arg = arg.to_str()?;
            if is_opaque(arg, previous) || scratch.is_some_and(|scratch| arg.contains(scratch)) {
                return None;
            }
            is_mir |= matches!(
                (previous, arg),
                ("-x" | "--x", "mir") | (_, "-x=mir" | "--x=mir")
            );
            key.add(arg);
            // A path can be the whole argument, follow `=` or `-I`, or stand in a list.
            let starts = arg
                .match_indices(['=', ',', '<'])
                .map(|(at, _)| at + 1)
                .chain([0])
                .chain(arg.find('/'));
            let tails = starts.map(|start| &arg[start..]);
            for word in
                tails.flat_map(|tail| [tail].into_iter().chain(tail.split([',', ';', '>']).next()))
            {
                let path = invocation
                    .folder
                    .map_or_else(|| PathBuf::from(word), |folder| folder.join(word));
                if word.is_empty()
                    || !path.is_absolute()
                    || word == "/dev/null"
                    || named_files.iter().any(|stamp: &Stamp| stamp.path == path)
                {
                    continue;
                }
                let Ok(metadata) = path.metadata() else {
                    continue;
                };
                if !metadata.is_file() || metadata.len() > limits::TEST_BYTES as u64 {
                    return None;
                }
                named_files.push(Stamp::of(&path));
                key.add(
                    Input::new(&std::fs::read(&path).ok()?)
                        .exact_digest()?
                        .as_bytes(),
                );
            }
            previous = arg;
        }
        key.add(invocation.stdin.digest(is_mir)?.as_bytes());
        Some(Slot {
            store: &self.store,
            key: key.0.finalize(),
            stdin: invocation.stdin,
            identity,
            named_files,
        })
    }
}

/// Whether the output points at a line of the input, which comments would move.
fn cites_input_lines(output: &[u8]) -> bool {
    output
        .find_iter("<stdin>:")
        .any(|at| output.get(at + 8).is_some_and(u8::is_ascii_digit))
}

impl Slot<'_> {
    pub fn load(&self) -> Option<Finished> {
        let [stdout, stderr, exact_input] = self.store.read(&self.key)?;
        let fits = exact_input.is_empty() || exact_input == self.stdin.exact_digest()?.as_bytes();
        fits.then_some(Finished {
            exit: Ending::Code(0),
            stdout,
            stderr,
            route: Route::Cached,
        })
    }

    pub fn store(&self, finished: &Finished) {
        // A file that changed during the run may not be the one that the key describes.
        if !finished.is_success()
            || !self
                .identity
                .stamps
                .iter()
                .chain(&self.named_files)
                .all(Stamp::is_current)
        {
            return;
        }
        let needs_exact =
            cites_input_lines(&finished.stdout) || cites_input_lines(&finished.stderr);
        let exact_input = needs_exact.then(|| self.stdin.exact_digest()).flatten();
        let exact_input = exact_input
            .as_ref()
            .map_or(&[][..], |digest| digest.as_bytes());
        self.store
            .write(&self.key, [&finished.stdout, &finished.stderr, exact_input]);
    }
}
