//! What a command's arguments mean for the cache: which files they name, and whether they bring in
//! something that no key can cover.

use std::path::{Path, PathBuf};

use super::identity::Stamp;
use super::input::Input;
use super::key::Key;
use crate::driver::process::Invocation;
use crate::support::limits;

/// The arguments of a command that can be cached.
pub struct Arguments<'a> {
    /// Each with the digests of the files that it is the first to name.
    words: Vec<(&'a str, Vec<blake3::Hash>)>,
    /// Those files, as they were before we read them.
    pub named_files: Vec<Stamp>,
    /// Whether `-x mir` says that standard input is MIR.
    pub is_mir: bool,
}

impl<'a> Arguments<'a> {
    /// Reads the files that the arguments name. `None` if the command cannot be cached.
    pub fn of(invocation: &'a Invocation) -> Option<Self> {
        let scratch = invocation.folder.and_then(Path::to_str);
        let mut words = Vec::new();
        let mut named_files: Vec<Stamp> = Vec::new();
        let mut is_mir = false;
        let mut previous = "";
        for arg in &invocation.args {
            let arg = arg.to_str()?;
            // The scratch folder has a new name each time, and the command may write there.
            let names_scratch = scratch.is_some_and(|scratch| arg.contains(scratch));
            if names_scratch || is_opaque(arg, previous) {
                return None;
            }
            is_mir |= selects_mir(arg, previous);

            if let Some((path, input)) = invocation.input_file
                && path == Path::new(arg)
            {
                named_files.push(Stamp::of(path));
                is_mir |= arg.ends_with(".mir");
                // Like standard input, it counts without its comments, so an update keeps its key.
                words.push((arg, vec![input.digest(is_mir)?]));
                previous = arg;
                continue;
            }
            let mut digests = Vec::new();
            for path in possible_paths(arg, invocation.folder) {
                if named_files.iter().any(|stamp| stamp.path == path) {
                    continue;
                }
                let Ok(metadata) = path.metadata() else {
                    continue;
                };
                if !metadata.is_file() || metadata.len() > limits::TEST_BYTES as u64 {
                    return None;
                }
                named_files.push(Stamp::of(&path));
                let bytes = std::fs::read(&path).ok()?;
                digests.push(Input::new(&bytes).exact_digest()?);
            }
            words.push((arg, digests));
            previous = arg;
        }
        Some(Arguments {
            words,
            named_files,
            is_mir,
        })
    }

    /// Makes a key depend on the arguments, and on the content of the files that they name.
    pub fn add_to(&self, key: &mut Key) {
        for (word, digests) in &self.words {
            key.add(word);
            for digest in digests {
                key.add(digest.as_bytes());
            }
        }
    }
}

fn selects_mir(arg: &str, previous: &str) -> bool {
    matches!(arg, "-x=mir" | "--x=mir") || (matches!(previous, "-x" | "--x") && arg == "mir")
}

/// Whether an argument makes the result depend on the machine or on unseen code, or writes a file.
fn is_opaque(arg: &str, previous: &str) -> bool {
    let is_option = arg.starts_with('-');
    // Any other word may be the value of the option before it, as in `-mcpu native`.
    let (name, value) = if is_option {
        split_option(arg)
    } else {
        (split_option(previous).0, Some(arg))
    };
    let is_response_file = arg.starts_with('@');
    let loads_plugin = name.starts_with("load");
    if is_response_file || loads_plugin || value == Some("native") {
        return true;
    }
    // In `-o=/dev/null a.ll`, the option has its value already.
    let is_its_value = is_option || !previous.contains('=');
    let names_output = name == "o" || name.ends_with("-output") || name.ends_with("-output-file");
    names_output && is_its_value && value.is_some_and(|path| path != "/dev/null")
}

/// `--name=value` as its name and value.
fn split_option(option: &str) -> (&str, Option<&str>) {
    let option = option.trim_start_matches('-');
    match option.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (option, None),
    }
}

/// Each part of an argument that could name a file, as an absolute path. Most name none.
///
/// A path can be the whole argument, follow `=` or `-I`, or stand in a list such as `pass<a;b>`.
fn possible_paths(arg: &str, folder: Option<&Path>) -> Vec<PathBuf> {
    let separators = arg.match_indices(['=', ',', '<']);
    let mut starts: Vec<usize> = separators.map(|(at, _)| at + 1).collect();
    starts.push(0);
    starts.extend(arg.find('/'));

    let mut paths = Vec::new();
    for start in starts {
        let rest = &arg[start..];
        let list_item = rest.split([',', ';', '>']).next().unwrap_or(rest);
        for word in [rest, list_item] {
            // Without a folder the command runs in an empty one, where a relative path is no file.
            let path = folder.unwrap_or(Path::new("")).join(word);
            if !word.is_empty() && word != "/dev/null" && path.is_absolute() {
                paths.push(path);
            }
        }
    }
    paths
}
